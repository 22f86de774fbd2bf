//! `NsVehicleSuspension`, the node of one wheel. Its [`WheelHandle`] ties it to the simulation.

mod handle;
mod mounting;
mod plain_body;
mod visual;

use std::rc::Rc;

use godot::classes::notify::Node3DNotification;
use godot::classes::{Engine, INode3D, RigidBody3D};
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use ns_vehicle::wheel::{SuspensionSettings, TireContact, Wheel, WheelSetup};

pub use self::handle::WheelHandle;
pub use self::mounting::pose_within;
pub use self::plain_body::plain_body;
use super::accessors::{MAX_MAGNITUDE, accessors, checked};
use super::class::NsVehicle;
use super::scene::SceneMethods;
use super::tire::{NsVehicleTire, TireSource};
use super::{alive, ancestor, set_up};
use crate::stepper::Space;
use crate::support::convert::ToEngine;
use crate::support::setters::{node_or_null, stand_in_setters};
use crate::support::settings::{Configured, settings_class};

/// The highest spin that a script can set, in rad/s.
const MAX_SPIN: f32 = 1e6;

settings_class! {
    ns_vehicle::suspension_table => SuspensionSettings;
    /// A sprung wheel with a tyre. Place it where the wheel's centre should rest.
    ///
    /// It carries the nearest [NsVehicle] or [RigidBody3D] above it in the scene, and moves, steers and spins its first [Node3D] child. On a plain body, drive it with [member drive_torque], [member brake_torque] and [member steer_angle].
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
        /// A torque in N·m that turns the wheel forwards, on top of any engine's. It holds until it is changed.
        #[var(get, set)]
        drive_torque: PhantomVar<f32>,
        /// A brake torque in N·m, on top of the vehicle's brakes. It holds until it is changed.
        #[var(get, set)]
        brake_torque: PhantomVar<f32>,
        /// In radians, positive to the right. A vehicle's steering sets it on the wheels that steer.
        #[var(get, set)]
        steer_angle: PhantomVar<f32>,
        /// How fast the wheel turns, in rad/s, positive forwards.
        #[var(get, set)]
        spin: PhantomVar<f32>,
        /// The wheel's share of the gearbox's torque. A script that replaces [member NsVehicle.drivetrain] sets it in every step, so that the shares add up to 1.
        #[var(get, set)]
        drive_share: PhantomVar<f32>,
        /// Whether the wheel has come off. Read only.
        #[var(get, no_set)]
        detached: PhantomVar<bool>,
        /// How far the wheel is above where it was placed, in metres; negative when it hangs. Read only.
        #[var(get, no_set)]
        compression: PhantomVar<f32>,
        /// Whether the tyre touches the ground. Read only.
        #[var(get, no_set)]
        in_contact: PhantomVar<bool>,
        /// Where it touches, in world space. Read only.
        #[var(get, no_set)]
        contact_point: PhantomVar<Vector3>,
        /// The direction out of the ground there. Read only.
        #[var(get, no_set)]
        contact_normal: PhantomVar<Vector3>,
        /// The friction of the ground's [PhysicsMaterial]; 1 for a body with none. Read only.
        #[var(get, no_set)]
        surface_friction: PhantomVar<f32>,
        /// How hard the tyre presses on the ground, in newtons. Read only.
        #[var(get, no_set)]
        load: PhantomVar<f32>,
        /// The tyre's force on the body, in newtons: x forwards, y to the right. Read only.
        #[var(get, no_set)]
        tire_force: PhantomVar<Vector2>,
        /// From -1 (locked) through 0 (rolling) to 1 (spinning on the spot). Read only.
        #[var(get, no_set)]
        slip_ratio: PhantomVar<f32>,
        /// The angle from the wheel's plane to its path, in radians, positive when it slides to its right. Read only.
        #[var(get, no_set)]
        slip_angle: PhantomVar<f32>,
        /// From 0 while the tyre grips to 1 well past its peak, for tyre noise and skid marks. Read only.
        #[var(get, no_set)]
        skid: PhantomVar<f32>,
        /// What the ground does to the steering, in N·m, positive to the right, for force feedback. Read only.
        #[var(get, no_set)]
        steering_torque: PhantomVar<f32>,
        handle: Rc<WheelHandle>,
    }
}

impl Configured for NsVehicleSuspension {}

accessors! {
    NsVehicleSuspension, |wheel|
    numbers {
        drive_torque: wheel.state.drive_torque, (-MAX_MAGNITUDE, MAX_MAGNITUDE);
        brake_torque: wheel.state.brake_torque, (0.0, MAX_MAGNITUDE);
        steer_angle: wheel.state.steer_angle, (-std::f32::consts::PI, std::f32::consts::PI);
        spin: wheel.state.spin, (-MAX_SPIN, MAX_SPIN);
        drive_share: wheel.demand.drive_share, (0.0, 1.0);
    }
    flags {}
    readings {
        detached: bool = wheel.state.detached;
        compression: f32 = wheel.state.compression;
        in_contact: bool = wheel.state.contact.is_some();
        contact_point: Vector3 = contact(wheel).point.to_engine();
        contact_normal: Vector3 = contact(wheel).normal.to_engine();
        surface_friction: f32 = contact(wheel).friction;
        load: f32 = contact(wheel).load;
        tire_force: Vector2 = contact(wheel).force.to_engine();
        slip_ratio: f32 = contact(wheel).slip_ratio;
        slip_angle: f32 = contact(wheel).slip_angle;
        skid: f32 = contact(wheel).skid;
        steering_torque: f32 = contact(wheel).steering_torque;
    }
}

/// The wheel's contact, or all zeros while it is in the air.
fn contact(wheel: &Wheel) -> TireContact {
    wheel.state.contact.unwrap_or_default()
}

#[godot_api]
impl INode3D for NsVehicleSuspension {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::ENTER_WORLD if Engine::singleton().is_editor_hint() => {
                self.get_tire();
            }
            Node3DNotification::ENTER_WORLD => self.handle().enter(),
            Node3DNotification::EXIT_WORLD => self.handle.exit(),
            Node3DNotification::CHILD_ORDER_CHANGED => self.handle.visual.invalidate(),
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
        let own =
            set_up::for_editor(self.handle().body_node().is_none().then_some(set_up::NO_BODY));
        crate::editor::warnings(self.to_gd(), own)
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

    #[func]
    fn get_tire(&self) -> Option<Gd<NsVehicleTire>> {
        if self.handle.tire().is_none() {
            self.set_tire(None);
        }
        self.handle.tire()
    }

    #[func]
    fn set_tire(&self, tire: Option<Gd<NsVehicleTire>>) {
        let tire = tire.map_or_else(|| TireSource::new(&WheelSetup::default()), TireSource::of);
        self.handle.set_tire(tire);
    }

    #[func]
    fn get_physics_body(&self) -> Option<Gd<RigidBody3D>> {
        alive(&self.handle.physics_body.borrow())
    }

    #[func]
    fn set_physics_body(&self, body: Variant) {
        let Some(body) = node_or_null::<RigidBody3D>(&self.to_gd(), "physics_body", &body) else {
            return;
        };
        self.handle.set_physics_body(body);
    }
}

stand_in_setters!(NsVehicleSuspension {
    physics_body_setter(Option<Gd<RigidBody3D>>) => set_physics_body,
});

impl NsVehicleSuspension {
    /// The wheel's handle. It learns of its node here, since a node cannot name itself while it is made.
    pub fn handle(&self) -> Rc<WheelHandle> {
        self.handle.set_node(self.to_gd(), self.settings.clone());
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
        let is_refused = simulation.as_ref().is_some_and(|simulation| !simulation.may_call(call));
        if is_refused || handle.with(|wheel| wheel.state.detached) == detached {
            return;
        }
        handle.with(|wheel| {
            wheel.state.detached = detached;
            wheel.state.detached_body = None;
            wheel.state.contact = None;
            wheel.ground = None;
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
