//! `NsVehicleSuspension`, the node of one wheel. Its [`WheelHandle`] ties it to the simulation.

mod handle;
mod mounting;
mod visual;

use std::rc::Rc;

use godot::classes::notify::Node3DNotification;
use godot::classes::{INode3D, RigidBody3D};
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use ns_vehicle::wheel::{SuspensionSettings, TireContact, Wheel};

pub use self::handle::WheelHandle;
pub use self::mounting::pose_within;
use super::class::NsVehicle;
use super::resources::SettingsResource;
use super::resources::classes::NsVehicleTire;
use super::scene::may_call;
use super::state_class::{MAX_MAGNITUDE, checked, state_class};
use super::{alive, ancestor, set_up};
use crate::stepper::Space;
use crate::support::convert::ToEngine;
use crate::support::setters::{node_or_null, stand_in_setters};
use crate::support::settings::{Configured, settings_class};
use crate::surface::{self, NsSurface};

/// The highest spin that a script can set, in rad/s.
const MAX_SPIN: f32 = 1e6;

state_class! {
    settings: ns_vehicle::suspension_table => SuspensionSettings;
    /// A sprung wheel with a tyre. Place it where the wheel's centre should rest.
    ///
    /// It carries the nearest [NsVehicle] or [RigidBody3D] above it in the scene, and moves, steers and spins its first [Node3D] child. On a plain body, drive it with [member drive_torque], [member brake_torque] and [member steer_angle].
    /// ```gdscript
    /// extends NsVehicleSuspension  # A wheel that smokes while it skids.
    ///
    /// @export var smoke: GPUParticles3D
    ///
    /// func _physics_process(_delta: float) -> void:
    ///     smoke.emitting = skid > 0.5
    ///     if in_contact:
    ///         smoke.global_position = contact_point
    /// ```
    #[class(init, tool, base = Node3D)]
    pub struct NsVehicleSuspension {
        /// How the wheel grips. It is never null: assigning null restores the defaults.
        #[export_group(name = "")]
        #[export]
        #[var(get, set)]
        tire: PhantomVar<Option<Gd<NsVehicleTire>>>,
        /// Another body for the wheel to carry, such as a trailer. The wheel keeps its present place on that body, and still brakes with the [NsVehicle] above it in the scene.
        #[export]
        #[var(get, set = physics_body_setter)]
        physics_body: PhantomVar<Option<Gd<RigidBody3D>>>,
        handle: Rc<WheelHandle>,
    }

    state: wheel;
    properties {
        /// A torque in N·m that turns the wheel forwards, on top of any engine's. It holds until it is changed.
        drive_torque: f32 = wheel.state.drive_torque, in (-MAX_MAGNITUDE, MAX_MAGNITUDE);
        /// A brake torque in N·m, on top of the vehicle's brakes. It holds until it is changed.
        brake_torque: f32 = wheel.state.brake_torque, in (0.0, MAX_MAGNITUDE);
        /// In radians, positive to the right. A vehicle's steering sets it on the wheels that steer.
        steer_angle: f32 = wheel.state.steer_angle, in (-std::f32::consts::PI, std::f32::consts::PI);
        /// How fast the wheel turns, in rad/s, positive forwards.
        spin: f32 = wheel.state.spin, in (-MAX_SPIN, MAX_SPIN);
        /// The wheel's share of the gearbox's torque. A script that replaces [member NsVehicle.drivetrain] sets it in every step, so that the shares add up to 1.
        drive_share: f32 = wheel.demand.drive_share, in (0.0, 1.0);
    }
    readings {
        /// Whether the wheel has come off. Read only.
        detached: bool = wheel.state.detached;
        /// How far the wheel is above where it was placed, in metres; negative when it hangs. Read only.
        compression: f32 = wheel.state.compression;
        /// Whether the tyre touches the ground. Read only.
        in_contact: bool = wheel.state.contact.is_some();
        /// Where it touches, in world space. Read only.
        contact_point: Vector3 = contact(wheel).point.to_engine();
        /// The direction out of the ground there. Read only.
        contact_normal: Vector3 = contact(wheel).normal.to_engine();
        /// The grip of the ground's [NsSurface], or else the friction of its [PhysicsMaterial]; 1 for a body with neither. Read only.
        surface_friction: f32 = contact(wheel).friction;
        /// How hard the tyre presses on the ground, in newtons. Read only.
        load: f32 = contact(wheel).load;
        /// The tyre's force on the body, in newtons: x forwards, y to the right. Read only.
        tire_force: Vector2 = contact(wheel).force.to_engine();
        /// From -1 (locked) through 0 (rolling) to 1 (spinning on the spot). Read only.
        slip_ratio: f32 = contact(wheel).slip_ratio;
        /// The angle from the wheel's plane to its path, in radians, positive when it slides to its right. Read only.
        slip_angle: f32 = contact(wheel).slip_angle;
        /// From 0 while the tyre grips to 1 well past its peak, for tyre noise and skid marks. Read only.
        skid: f32 = contact(wheel).skid;
        /// What the ground does to the steering, in N·m, positive to the right, for force feedback. Read only.
        steering_torque: f32 = contact(wheel).steering_torque;
    }
}

impl Configured for NsVehicleSuspension {}

/// The wheel's contact, or all zeros while it is in the air.
fn contact(wheel: &Wheel) -> TireContact {
    wheel.state.contact.unwrap_or_default()
}

#[godot_api]
impl INode3D for NsVehicleSuspension {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::ENTER_WORLD if crate::editor::is_open() => {
                self.get_tire();
            }
            Node3DNotification::ENTER_WORLD => self.handle().enter(),
            Node3DNotification::EXIT_WORLD => self.handle.exit(),
            Node3DNotification::CHILD_ORDER_CHANGED => self.handle.visual.is_current.set(false),
            _ => {}
        }
    }

    /// Godot warns if a new instance has an object among its defaults, so the tyre is neither shown nor
    /// stored until it has been made.
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        if property.property_name == "tire" && self.handle.tire().is_none() {
            property.usage = PropertyUsageFlags::NONE;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let fault = self.handle().body_node().is_none().then_some(set_up::NO_BODY);
        set_up::for_editor(self.to_gd(), fault)
    }
}

#[ns_macros::thread_guard]
#[godot_api]
impl NsVehicleSuspension {
    /// Takes the wheel off: it carries nothing, and its visual rolls away on a rigid body of its own. In multiplayer, call it on the server.
    #[func(gd_self)]
    fn detach_wheel(this: Gd<Self>) {
        Self::set_detached(&this, true);
    }

    /// Puts a detached wheel back.
    #[func(gd_self)]
    fn reattach_wheel(this: Gd<Self>) {
        Self::set_detached(&this, false);
    }

    /// The node or other object that the tyre stands on, or null.
    #[func]
    fn get_contact_body(&self) -> Option<Gd<Object>> {
        let body = self.with(|wheel| wheel.state.contact)?.body;
        Space::all().iter().find_map(|space| space.collision().object(body))
    }

    /// The [NsSurface] that the tyre stands on, or null.
    #[func(gd_self)]
    #[main_thread]
    fn get_surface(this: Gd<Self>) -> Option<Gd<NsSurface>> {
        let ground = this.bind().with(|wheel| wheel.state.contact.and(wheel.ground))?;
        let space = surface::is_any_provided().then(|| Space::of(&this.upcast()))??;
        surface::find(&space, ground.body, ground.hit_point)
    }

    #[func]
    fn get_tire(&self) -> Option<Gd<NsVehicleTire>> {
        if self.handle.tire().is_none() {
            self.set_tire(None);
        }
        self.handle.tire()
    }

    #[func]
    fn set_tire(&self, tire: Option<Gd<NsVehicleTire>>) {
        self.handle.set_tire(tire.unwrap_or_else(NsVehicleTire::with_defaults));
    }

    #[func]
    fn get_physics_body(&self) -> Option<Gd<RigidBody3D>> {
        alive(&self.handle.physics_body.borrow())
    }

    #[func]
    fn set_physics_body(&self, body: Variant) {
        if let Some(body) = node_or_null(&self.to_gd(), "physics_body", &body) {
            self.handle.set_physics_body(body);
        }
    }
}

stand_in_setters!(NsVehicleSuspension {
    physics_body_setter(Option<Gd<RigidBody3D>>) => set_physics_body,
});

impl NsVehicleSuspension {
    /// The wheel's handle. It learns of its node here, since a node cannot name itself while it is made.
    pub fn handle(&self) -> Rc<WheelHandle> {
        self.handle.set_node(self);
        self.handle.clone()
    }

    fn with<R>(&self, visit: impl FnOnce(&mut Wheel) -> R) -> R {
        self.handle.with(visit)
    }

    fn checked(&self, name: &str, value: f32, bounds: (f32, f32)) -> Option<f32> {
        checked(&self.handle.once, || self.to_gd(), name, value, bounds)
    }

    fn set_detached(this: &Gd<Self>, detached: bool) {
        let handle = this.bind().handle();
        let vehicle = ancestor::<NsVehicle>(this.upcast_ref());
        let simulation = vehicle.map(|vehicle| NsVehicle::simulation_of(&vehicle));
        let call = if detached { "detach_wheel()" } else { "reattach_wheel()" };
        let is_refused = simulation.as_ref().is_some_and(|simulation| !may_call(simulation, call));
        if is_refused || handle.with(|wheel| wheel.state.detached) == detached {
            return;
        }
        handle.with(|wheel| {
            wheel.state.detached = detached;
            wheel.state.detached_body = None;
            wheel.leave_ground();
        });
        if let Some(mut body) = handle.body_node() {
            body.set_sleeping(false);
        }
        // A client's copy emits the signal after the step, since this one may be a replay.
        if simulation.is_none_or(|simulation| !simulation.role().is_following()) {
            handle.update_detached(true);
        }
    }
}
