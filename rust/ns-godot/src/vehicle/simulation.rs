//! What runs behind an `NsVehicle`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::prelude::*;
use ns_core::Variables;
use ns_vehicle::{Module, VehicleEvent, VehicleInput};

use super::attachments::Attachments;
use super::class::NsVehicle;
use super::modules::Modules;
use super::network::Network;
use super::rig::{Integrator, Rig};
use super::set_up;

use crate::network::NodeHandle;
use crate::stepper::{Membership, Space};
use ns_world::Entity;

use crate::support::convert::ToEngine;
use crate::support::{report, variables};

#[derive(Default)]
pub struct Simulation {
    pub rig: Rc<Rig>,
    pub modules: Modules,
    pub attachments: Attachments,
    pub entity: Entity<Self>,
    pub membership: RefCell<Option<Membership>>,
    /// The module whose script is running.
    pub running: Cell<Option<Module>>,
    pub network: Network,
    /// Its input comes over the network, so that none can be given here.
    pub is_remote: Cell<bool>,
    /// The input that counts in this step, whatever scripts set.
    imposed: Cell<Option<VehicleInput>>,
    /// Meanwhile, the input of this machine's driver.
    set_aside: Cell<Option<VehicleInput>>,
    has_run: Cell<bool>,
    /// The vehicle's script when it was last looked at.
    script: Cell<Option<InstanceId>>,
    /// Whether the body was frozen before animation mode froze it.
    was_frozen: Cell<Option<bool>>,
}

impl Simulation {
    pub fn node(&self) -> Option<Gd<NsVehicle>> {
        self.rig.body()?.try_cast().ok()
    }

    pub fn space(&self) -> Option<Rc<Space>> {
        self.membership.borrow().as_ref().map(|membership| membership.space().clone())
    }

    /// Whether some of its wheels carry another body.
    pub fn tows(&self) -> bool {
        self.attachments.has_trailer_wheels()
    }

    /// Brings the core's settings and script variables up to date. Scripts may run.
    pub fn refresh(&self) {
        self.copy_settings();
        for module in Module::ALL {
            if let Some(resource) = self.modules.take_changed_script(module) {
                let variables = declared_by(resource.upcast());
                self.rig.core.borrow_mut().state.module_variables[module as usize] = variables;
            }
        }
        let script = self.rig.with_body(|body| Some(body.get_script()?.instance_id())).flatten();
        if self.script.replace(script) != script
            && let Some(body) = self.rig.body()
        {
            self.attachments.invalidate();
            let variables = declared_by(body.upcast());
            self.rig.core.borrow_mut().state.variables = variables;
        }
    }

    /// Copies the modules' values into the core, if any may have changed.
    pub fn copy_settings(&self) {
        if self.modules.edits.take_edited() {
            self.modules.copy_to(&mut self.rig.core.borrow_mut().settings);
        }
    }

    /// As [`Self::refresh`], and the list of parts.
    pub fn refresh_parts(&self) {
        self.refresh();
        if let Some(node) = self.node() {
            self.attachments.update(&node, &self.rig);
        }
    }

    /// Runs one tick, without its signals.
    pub fn advance(&self, space: &Space, delta: f32, by: Integrator) {
        self.refresh();
        self.check_set_up();
        self.rig.step(Some(self), space, delta, by);
    }

    pub fn run_hooks(&self, delta: f32) {
        if !self.attachments.is_bare()
            && let Some(node) = self.node()
        {
            self.attachments.run_hooks(&node, &self.rig, delta);
            self.impose_input();
            self.attachments.step_parts(&self.rig, delta);
        }
        self.impose_input();
        // A hook may have edited a module.
        self.copy_settings();
    }

    pub fn run_module(&self, module: Module, delta: f32) -> bool {
        let Some(mut script) = self.modules.replacement(module) else { return false };
        let Some(node) = self.node() else { return false };
        self.running.set(Some(module));
        let result = script.try_call("_step", &[node.to_variant(), delta.to_variant()]);
        self.running.set(None);
        if result.is_err() {
            self.rig.once.error("_step", &script, "_step must take a vehicle and a delta");
        }
        // A scripted gearbox changes gear whoever is in control.
        let mut core = self.rig.core.borrow_mut();
        if let Some(gear) = core.state.input.gear.take() {
            core.shift_to(gear);
        }
        result.is_ok()
    }

    /// Takes the body from physics, or hands it back at its present speed.
    pub fn set_animation_mode(&self, is_on: bool) {
        if self.role().is_following() {
            if is_on != self.rig.core.borrow().state.switches.animation_mode {
                self.warn_of_server_call("setting animation_mode", "set it on the server");
            }
            return;
        }
        self.release_train();
        let mut core = self.rig.core.borrow_mut();
        if std::mem::replace(&mut core.state.switches.animation_mode, is_on) == is_on {
            return;
        }
        let velocity = core.chassis.state.rotation * core.state.readings.local_velocity;
        core.reset_motion();
        drop(core);
        self.rig.note_move();
        self.adopt_animation_mode();
        if let Some(mut body) = self.rig.body().filter(|_| !is_on) {
            body.set_linear_velocity(velocity.to_engine());
        }
    }

    /// Keeps the body frozen for as long as the state is in animation mode.
    pub fn adopt_animation_mode(&self) {
        let Some(mut body) = self.rig.body() else { return };
        let was_frozen = self.was_frozen.take().unwrap_or(body.is_freeze_enabled());
        let is_on = self.rig.core.borrow().state.switches.animation_mode;
        self.was_frozen.set(is_on.then_some(was_frozen));
        body.set_freeze_enabled(is_on || was_frozen);
    }

    /// Works out whose input counts. The input of one machine is never left to another.
    pub fn note_control(&self) {
        let (controller, remote) = (self.entity.controller(), self.entity.network.remote_input());
        let is_here =
            self.rig.with_body(|body| self.entity.network.is_controlled_here(controller, body))
                == Some(true);
        let is_remote = remote.is_some() || !is_here && self.role().is_following();
        let imposed = remote.map(|remote| {
            let input = VehicleInput::unpack(&remote.frame);
            if remote.is_repeat { input.repeated() } else { input }
        });
        self.imposed.set(imposed.or((!is_here).then(VehicleInput::default)));
        let state = &mut self.rig.core.borrow_mut().state;
        state.switches.parked = controller.is_nobody();
        if self.is_remote.replace(is_remote) != is_remote {
            state.input = VehicleInput::default();
        }
    }

    /// Runs a step with an input that has been over the network. What its scripts ask for goes to
    /// the server with the next one.
    pub fn drive_by(&self, input: VehicleInput, step: impl FnOnce()) {
        let own = std::mem::replace(&mut self.rig.core.borrow_mut().state.input, input);
        self.set_aside.set(Some(own));
        let imposed = self.imposed.replace(Some(input));
        step();
        self.imposed.set(imposed);
        self.rig.core.borrow_mut().state.input = self.set_aside.take().unwrap_or(own);
    }

    pub fn impose_input(&self) {
        let Some(imposed) = self.imposed.get() else { return };
        let asked = std::mem::replace(&mut self.rig.core.borrow_mut().state.input, imposed);
        if let Some(mut own) = self.set_aside.get() {
            own.copy_changes(imposed, asked);
            self.set_aside.set(Some(own));
        }
    }

    fn check_set_up(&self) {
        let Some(body) = self.rig.body() else { return };
        let core = self.rig.core.borrow();
        let lacks_wheels = !self.has_run.replace(true) && core.wheels.is_empty();
        let fault = set_up::fault_of_vehicle(&body, &core.settings);
        drop(core);
        if let Some(fault) = fault.or(lacks_wheels.then_some(set_up::NO_WHEELS)) {
            self.rig.once.warning(fault, &body, fault);
        }
    }

    pub fn emit_events(&self) {
        let events = std::mem::take(&mut self.rig.core.borrow_mut().events);
        for event in events {
            let Some(node) = self.node() else { return };
            match event {
                VehicleEvent::GearChanged(gear) => node.signals().gear_changed().emit(gear),
                VehicleEvent::TookOff => node.signals().took_off().emit(),
                VehicleEvent::Landed => node.signals().landed().emit(),
            }
        }
    }
}

/// What the script of `object` declares in `_get_state_defaults`.
fn declared_by(object: Gd<Object>) -> Variables {
    let call = |name: &StringName| Some(object.clone().try_call(name, &[]).unwrap_or_default());
    variables::declared_by(&object, variables::STATE_DEFAULTS, call).unwrap_or_else(|message| {
        report::error(&object, message);
        Variables::default()
    })
}
