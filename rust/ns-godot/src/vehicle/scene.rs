//! An `NsVehicle`'s node, as the vehicle's rules see it: its modules, scripts, parts and joints.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use godot::prelude::*;
use ns_core::{ObjectId, Variables};
use ns_net::{Controller, NetworkHandle};
use ns_vehicle::ai::Orders;
use ns_vehicle::collision::Collision;
use ns_vehicle::{Hitch, Module, VehicleEvent};
use ns_world::vehicle::{VehicleNode, VehicleSimulation};
use ns_world::{Phase, ScheduleHandle, Stepped, WorldSpace};

use super::attachments::{AttachmentCache, HOOK};
use super::body::{GodotBody, RigidBodyNode};
use super::class::NsVehicle;
use super::joints::{Joints, sort_in_scene_order};
use super::resources::ModuleSlots;
use super::set_up;
use crate::network;
use crate::stepper::{self, Membership, Space};
use crate::support::convert::ToEngine;
use crate::support::ids::find_object;
use crate::support::report::{self, Once};
use crate::support::tree::is_running;
use crate::support::variables;

/// The simulation behind an `NsVehicle`. The node and the tick share it, so the tick binds no node.
pub type GodotVehicle = VehicleSimulation<VehicleScene>;

/// Godot's side of a [`GodotVehicle`].
#[derive(Default)]
pub struct VehicleScene {
    body: Rc<GodotBody>,
    pub modules: ModuleSlots,
    attachments: AttachmentCache,
    joints: Joints,
    pub membership: RefCell<Option<Membership>>,
    /// The module whose script is running.
    pub running_module: Cell<Option<Module>>,
    /// The vehicle's script when it was last looked at.
    script: Cell<Option<InstanceId>>,
    has_checked_wheels: Cell<bool>,
}

impl VehicleScene {
    /// The vehicle's node, unless it has been freed.
    pub fn node(&self) -> Option<Gd<NsVehicle>> {
        self.body.engine.node()?.try_cast().ok()
    }

    pub fn once(&self) -> &Once {
        &self.body.engine.once
    }

    /// Warns once that `call` does nothing on a client, and says what to do instead.
    pub fn warn_of_server_call(&self, call: &str, advice: &str) {
        if let Some(node) = self.node() {
            network::warn_of_server_call(self.once(), &node, call, advice);
        }
    }

    /// The physics space, while the node is in one.
    pub fn godot_space(&self) -> Option<Rc<Space>> {
        Some(self.membership.borrow().as_ref()?.space().clone())
    }
}

/// Whether a change by `call` would last. If not, this warns once that the server must make it.
pub fn may_call(vehicle: &GodotVehicle, call: &str) -> bool {
    let keeps_changes = vehicle.keeps_changes();
    if !keeps_changes {
        let advice = "do it on the server, or in _vehicle_step(), which is predicted and can read \
                      what the driver's script passes to set_custom_input()";
        vehicle.node.warn_of_server_call(call, advice);
    }
    keeps_changes
}

impl VehicleNode for VehicleScene {
    type Body = RigidBodyNode;

    fn body(&self) -> &Rc<GodotBody> {
        &self.body
    }

    fn space(&self) -> Option<Rc<dyn WorldSpace>> {
        Some(self.godot_space()?)
    }

    fn join_followers(&self, member: Weak<dyn Stepped>) -> Option<ScheduleHandle> {
        stepper::schedule(&self.body.engine.node()?.upcast(), Phase::Followers, member)
    }

    fn is_local(&self, controller: Controller, network: &NetworkHandle) -> bool {
        self.body.engine.with_node(|node| network::is_controlled_here(network, controller, node))
    }

    fn find_assembly(&self) -> Option<Vec<Rc<GodotBody>>> {
        self.joints.find_assembly(&self.body)
    }

    fn may_have_new_joints(&self) -> bool {
        self.joints.take_has_new()
    }

    fn hitches(&self, bodies: &[ObjectId]) -> Vec<Hitch> {
        self.joints.hitches(bodies)
    }

    fn add_carried_bodies(&self, towed: &mut Vec<Rc<GodotBody>>) {
        let wheels = &self.attachments.find(&self.body).wheels;
        for trailer in wheels.iter().filter_map(|wheel| wheel.plain_body()) {
            if !towed.iter().any(|known| Rc::ptr_eq(known, &trailer)) {
                towed.push(trailer);
            }
        }
        towed.retain(|body| body.engine.node().is_some());
        sort_in_scene_order(towed);
    }

    fn copy_settings(&self) {
        if self.modules.edits.take_edited() {
            self.modules.copy_to(&mut self.body.vehicle.borrow_mut().settings);
        }
    }

    fn refresh(&self) {
        self.copy_settings();
        for module in Module::ALL {
            if let Some(resource) = self.modules.take_changed_script(module) {
                let variables = declared_by(resource.upcast());
                self.body.vehicle.borrow_mut().state.module_variables[module as usize] = variables;
            }
        }
        if !self.attachments.may_have_new_script() {
            return;
        }
        let script = self.body.engine.with_node(|node| Some(node.get_script()?.instance_id()));
        if self.script.replace(script) != script
            && let Some(node) = self.node()
        {
            self.attachments.changes.note_edit();
            let variables = declared_by(node.upcast());
            self.body.vehicle.borrow_mut().state.variables = variables;
        }
    }

    fn check_set_up(&self) {
        let vehicle = self.body.vehicle.borrow();
        let is_first_check = !self.has_checked_wheels.replace(true);
        let no_wheels = (is_first_check && vehicle.wheels.is_empty()).then_some(set_up::NO_WHEELS);
        let fault =
            self.body.engine.with_node(|node| set_up::fault_of_vehicle(node, &vehicle.settings));
        drop(vehicle);
        if let Some(fault) = fault.or(no_wheels)
            && let Some(node) = self.body.engine.node()
        {
            self.once().warning(fault, &node, fault);
        }
    }

    fn find_parts(&self) {
        self.attachments.find(&self.body);
    }

    fn driver_orders(&self) -> Vec<Orders<ObjectId>> {
        self.attachments.last_found().parts.iter().filter_map(|part| part.orders()).collect()
    }

    fn give_driver_orders(&self, orders: Vec<Orders<ObjectId>>) {
        let attachments = self.attachments.last_found();
        let drivers = attachments.parts.iter().filter(|part| part.orders().is_some());
        drivers.zip(orders).for_each(|(driver, orders)| driver.give_orders(orders));
    }

    fn restore_parts(&self) {
        let attachments = self.attachments.last_found();
        for part in &attachments.parts {
            part.restore(&self.body);
        }
        // The state may have come from a vehicle with other parts.
        attachments.register_parts(&self.body);
    }

    fn step_parts(&self, delta: f32) {
        for part in &self.attachments.last_found().parts {
            part.step(&self.body, delta);
        }
    }

    fn has_trailer_wheels(&self) -> bool {
        self.attachments.last_found().wheels.iter().any(|wheel| wheel.plain_body().is_some())
    }

    fn has_step_scripts(&self) -> bool {
        let attachments = self.attachments.last_found();
        !attachments.hooks.is_empty()
            || attachments.has_predicted_script
            || Module::ALL.into_iter().any(|module| self.modules.scripted(module).is_some())
    }

    fn run_hooks(&self, delta: f32) {
        for hook in &self.attachments.find(&self.body).hooks {
            if is_running(hook) && hook.clone().try_call(HOOK, &[delta.to_variant()]).is_err() {
                self.once().error(HOOK, hook, format_args!("{HOOK} must take a delta"));
            }
        }
    }

    fn run_module_script(&self, module: Module, delta: f32) -> bool {
        let Some(mut resource) = self.modules.scripted(module) else { return false };
        let Some(node) = self.node() else { return false };
        self.running_module.set(Some(module));
        let result = resource.try_call("_step", &[node.to_variant(), delta.to_variant()]);
        self.running_module.set(None);
        if result.is_err() {
            self.once().error("_step", &resource, "_step must take a vehicle and a delta");
        }
        // A scripted gearbox changes gear at once, whoever is in control.
        let mut vehicle = self.body.vehicle.borrow_mut();
        if let Some(gear) = vehicle.state.input.gear.take() {
            vehicle.shift_to(gear);
        }
        result.is_ok()
    }

    fn emit(&self, event: VehicleEvent) {
        let Some(node) = self.node() else { return };
        match event {
            VehicleEvent::GearChanged(gear) => node.signals().gear_changed().emit(gear),
            VehicleEvent::TookOff => node.signals().took_off().emit(),
            VehicleEvent::Landed => node.signals().landed().emit(),
            VehicleEvent::Collided(Collision { body, point, impulse }) => {
                // The point goes with the node, which a client may draw apart from its body.
                let pose = self.body.engine.with_node(|node| {
                    node.is_inside_tree().then(|| node.get_global_transform().orthonormalized())
                });
                let Some(pose) = pose else { return };
                let body = body.and_then(find_object::<Node3D>);
                node.signals().collided().emit(
                    body.as_ref(),
                    pose * point.to_engine(),
                    impulse.to_engine(),
                );
            }
            VehicleEvent::ControllerChanged => node.signals().controller_changed().emit(),
        }
    }

    fn draw(&self, delta: f32) {
        self.body.engine.draw_wheels();
        for part in &self.attachments.find(&self.body).parts {
            part.draw(&self.body, delta);
        }
    }
}

/// The variables that the script of `object` declares in `_get_state_defaults`.
fn declared_by(object: Gd<Object>) -> Variables {
    let call = |name: &StringName| Some(object.clone().try_call(name, &[]).unwrap_or_default());
    variables::declared_by(&object, variables::STATE_DEFAULTS, call).unwrap_or_else(|message| {
        report::error(&object, message);
        Variables::default()
    })
}
