//! `NsVehicleStaticWheel`, a wheel that is only drawn, and rolls as far as its node is moved.

use std::cell::Cell;
use std::f32::consts::TAU;
use std::rc::Rc;

use godot::classes::IMeshInstance3D;
use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use ns_vehicle::parts::{StaticWheelSettings, wheel_rotation};
use ns_world::{Phase, Stepped};

use super::{MovingPart, PartState};
use crate::stepper::Membership;
use crate::support::settings::{Configured, settings_class};

settings_class! {
    ns_vehicle::static_wheel_table => StaticWheelSettings;
    /// A wheel that rolls as far as it is moved, with no vehicle and no physics: for a cart on a path, or distant traffic.
    ///
    /// It spins about its parent's X axis, by its motion along the parent's -Z.
    /// ```gdscript
    /// extends PathFollow3D  # A cart. Its NsVehicleStaticWheel children roll as it moves.
    ///
    /// @export var speed := 3.0
    ///
    /// func _physics_process(delta: float) -> void:
    ///     progress += speed * delta
    /// ```
    #[class(init, tool, base = MeshInstance3D)]
    pub struct NsVehicleStaticWheel {
        state: Rc<PartState>,
        running: Option<(Rc<dyn Stepped>, Membership)>,
    }
}

impl Configured for NsVehicleStaticWheel {}

#[godot_api]
impl NsVehicleStaticWheel {}

#[godot_api]
impl IMeshInstance3D for NsVehicleStaticWheel {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::ENTER_WORLD => {
                let node = self.to_gd().upcast();
                let part = MovingPart::new(Gd::clone(&node), &self.settings, &self.state);
                let rolling: Rc<dyn Stepped> = Rc::new(Rolling { part, position: Cell::default() });
                let membership = Membership::join(&node, Phase::Vehicles, Rc::downgrade(&rolling));
                self.running = Some(rolling).zip(membership);
            }
            Node3DNotification::EXIT_WORLD => self.running = None,
            _ => {}
        }
    }
}

/// The wheel's member of the tick, which only draws.
struct Rolling {
    part: MovingPart<StaticWheelSettings>,
    /// Where the node was in the last frame.
    position: Cell<Option<Vector3>>,
}

impl Stepped for Rolling {
    fn step(self: Rc<Self>, _delta: f32) {}

    fn draw(self: Rc<Self>, _delta: f32) {
        let Some(node) = self.part.node() else { return };
        let Some(radius) = self.part.wheel_radius(self.part.settings.get().radius) else { return };
        let position = node.get_global_position();
        let moved = position - self.position.replace(Some(position)).unwrap_or(position);
        let back = node
            .get_parent_node_3d()
            .map_or(Vector3::BACK, |parent| parent.get_global_basis().col_c());
        let travel = &self.part.state.travel;
        let angle = (travel.get() - moved.dot(back.normalized_or_zero()) / radius) % TAU;
        if angle.is_finite() {
            travel.set(angle);
            self.part.turn(wheel_rotation(0.0, angle));
        }
    }
}
