//! What a [`WheeledBody`](super::WheeledBody) needs from a physics engine. Godot implements these
//! traits in a game, and plain Rust does in tests.

use glam::{BVec3, Vec3};
use ns_collision::{BodyId, Convex, Impulse, Nearby, Query};

use super::Damping;
use crate::{BodyState, ChassisShape, DynamicBody, Module, Vehicle};

/// The engine's rigid body that a set of wheels carries.
///
/// A script may free the body at any time. After that, getters return `None` or a default value, and
/// setters do nothing.
pub trait EngineBody {
    /// The body's id in the collision scene.
    fn id(&self) -> Option<BodyId>;
    /// The body as the engine is about to integrate it. `None` while it is not in a physics space.
    fn read(&self) -> Option<DynamicBody>;
    /// The body's pose and velocities. Unlike [`Self::read`], this works at any time.
    fn state(&self) -> Option<BodyState>;
    /// Moves the body at once, and wakes it. Scripts may run.
    fn set_state(&self, state: &BodyState);

    /// Whether the game, and not physics, moves the body.
    fn is_frozen(&self) -> bool;
    /// Whether the body sleeps.
    fn is_asleep(&self) -> bool;
    /// Puts the body to sleep, or wakes it.
    fn set_asleep(&self, is_asleep: bool);
    /// Says whether the engine may put the body to sleep by itself.
    fn allow_engine_sleep(&self, _is_allowed: bool) {}

    /// The settings that load the body's springs.
    fn loads(&self) -> BodyLoads;
    /// The collision layers that the body is on.
    fn layer(&self) -> u32;
    /// The body's shape, made of its `pieces` and its material.
    fn shape(&self, pieces: Vec<Convex>) -> ChassisShape;

    /// The damping that is set on the body itself.
    fn own_damping(&self) -> Damping {
        Damping::default()
    }
    /// The part of the body's `total` damping that is the project's default.
    fn default_damping(&self, _total: Damping) -> Damping {
        Damping::default()
    }
    /// The total damping of the last physics step, if the engine worked that out only during the step.
    fn late_damping(&self) -> Option<Damping> {
        None
    }

    /// Adds the wheels that the game has attached to `vehicle`, and drops those that it has removed.
    fn update_wheel_list(&self, _vehicle: &mut Vehicle) {}
    /// Copies each wheel's settings and mount into `vehicle`.
    fn read_wheels(&self, _vehicle: &mut Vehicle) {}
    /// For a trailer whose wheels belong to a vehicle: that vehicle's [`Vehicle::trailer_brake`].
    fn tractor_brake(&self) -> Option<f32> {
        None
    }

    /// Tells the game's author that a step was left out, because its numbers overflowed.
    fn report_overflow(&self) {}
}

/// The settings of a rigid body that load its springs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BodyLoads {
    /// In kilograms.
    pub mass: f32,
    /// The factor by which the body's gravity is multiplied.
    pub gravity_scale: f32,
    /// A force that the engine adds in every tick.
    pub constant_force: Vec3,
    /// A torque that the engine adds in every tick.
    pub constant_torque: Vec3,
}

/// The physics space that a wheeled body is in. None of these methods runs a script.
pub trait PhysicsSpace {
    /// Fills `nearby` with the geometry that `query` selects.
    fn gather(&self, query: &Query, nearby: &mut Nearby);
    /// A body's convex shapes, in its own space.
    fn convex_shapes(&self, body: BodyId) -> Vec<Convex>;
    /// The mass and the motion of a rigid body that has been gathered. Its axis locks are not read.
    fn rigid_body(&self, body: BodyId) -> Option<DynamicBody>;
    /// The world's axes along which a rigid body cannot move.
    fn linear_locks(&self, _body: BodyId) -> BVec3 {
        BVec3::FALSE
    }
    /// Whether a character touches the body, and so may push it.
    fn is_touched_by_character(&self, _body: BodyId) -> bool {
        false
    }

    /// Gives a body `impulse` during the coming physics step of `delta` seconds. Until then, others
    /// still read the velocity that the body had at the start of the tick.
    fn apply_during_step(&self, body: BodyId, impulse: Impulse, delta: f32);
    /// Gives a body an impulse through its centre of mass, which changes its velocity at once.
    fn apply_at_once(&self, body: BodyId, impulse: Vec3);
}

/// The game's side of a powered vehicle. A plain rigid body on wheels has none.
pub trait VehicleScripts {
    /// Runs the game's own code at the start of a step.
    fn run_hooks(&self, delta: f32);
    /// Runs the script that replaces `module`, and returns whether there is one.
    fn run_module_script(&self, module: Module, delta: f32) -> bool;
    /// Whether some of the vehicle's wheels carry a trailer.
    fn has_trailer(&self) -> bool;
}
