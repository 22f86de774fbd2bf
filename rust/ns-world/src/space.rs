//! One physics space, as the world sees it. Godot implements the trait in a game, and plain Rust does in
//! tests, which can do without the methods that have a default body.

use glam::{Affine3A, BVec3, Vec3};
use ns_collision::{Aabb, BodyId, Convex, Impulse, Motion, Nearby, Query, Scene};
use ns_core::{ObjectId, Tick};
use ns_vehicle::wheel::PhysicsSpace;

use crate::RigidReplay;
use crate::character::BodyList;

/// What vehicles and the predicted group need from a physics space, beyond the searches of wheels. No
/// method runs a script.
pub trait WorldSpace: PhysicsSpace {
    /// A body's convex shapes, in its own space.
    fn convex_shapes(&self, body: BodyId) -> Vec<Convex>;
    /// As [`Scene::gather_body_at`].
    fn gather_body_at(&self, _body: BodyId, _pose: Affine3A, _query: &Query, nearby: &mut Nearby) {
        nearby.clear();
    }
    /// The world's axes along which a rigid body cannot move.
    fn linear_locks(&self, _body: BodyId) -> BVec3 {
        BVec3::FALSE
    }
    /// Whether the collision scene has a rigid body in `region`, apart from `own`, whose motion
    /// `is_wanted` accepts.
    fn has_rigid_body_in(
        &self,
        region: &Aabb,
        is_wanted: &dyn Fn(&Motion) -> bool,
        own: BodyId,
    ) -> bool;
    /// Whether a character touches the body, and so may push it.
    fn is_touched_by_character(&self, _body: BodyId) -> bool {
        false
    }

    /// Gives a body `impulse` during the coming physics step of `delta` seconds. Until then, others
    /// still read the velocity that the body had at the start of the tick.
    fn apply_during_step(&self, body: BodyId, impulse: Impulse, delta: f32);
    /// Gives a body an impulse through its centre of mass, which changes its velocity at once.
    fn apply_at_once(&self, body: BodyId, impulse: Vec3);

    /// The tick that the collision scene is in.
    fn tick(&self) -> u64;
    /// How a body in the collision scene moved at the start of a past `tick`, or else of this one.
    fn motion(&self, body: BodyId, tick: Option<u64>) -> Option<Motion>;
    /// A character's mass, in kilograms.
    fn character_mass(&self, _body: BodyId) -> Option<f32> {
        None
    }
    /// The node that a body belongs to.
    fn object_of(&self, body: BodyId) -> Option<ObjectId>;
    /// How the physics body of the node `object` moved on a past tick.
    fn past_motion(&self, object: ObjectId, tick: Tick) -> Option<Motion>;
    /// Whether either of two bodies has a collision exception with the other.
    fn are_excepted(&self, bodies: [BodyId; 2]) -> bool;
    /// Brings the collision scene up to date, for a replay at the start of a tick.
    fn update_scene(&self) {}
    /// The same, even if it has been done in this tick already.
    fn refresh_scene(&self);
    /// Adds a body to the collision scene, though no search has found it.
    fn add_to_scene(&self, _body: BodyId) {}
    /// Readies the space for all the searches that one body makes within `query` in this rollback.
    fn prepare_replay(&self, _query: Query) {}
    /// The box round the shapes of a body that is in the collision scene, in its own space.
    fn local_bounds(&self, body: BodyId) -> Option<Aabb>;

    /// Readies the collision scene for one vehicle's `queries` on another thread, and lists the `bodies`
    /// that its wheels may meet. Returns false if those searches need the engine.
    fn prepare_wheels_for_job(&self, _queries: &[Query], _bodies: &mut BodyList) -> bool {
        false
    }
    /// Lists the surfaces of those `bodies`. Returns false if a surface there depends on the point.
    fn list_surfaces(
        &self,
        _queries: &[Query],
        _bodies: &[BodyId],
        _surfaces: &mut Vec<(BodyId, ns_vehicle::wheel::Surface)>,
    ) -> bool {
        true
    }
    /// Takes the collision scene out of the space, for other threads to search. No other method may be
    /// called until [`Self::restore_scene`].
    fn take_scene(&self) -> Scene;
    /// Puts the collision scene back.
    fn restore_scene(&self, scene: Scene);

    /// The rigid bodies of the rollback that is under way. [`PhysicsSpace::rigid_body`] must look there
    /// first.
    fn replay(&self) -> &RigidReplay;
    /// Tells the collision scene where a replay has a body on `tick`.
    fn rewrite_motion(&self, body: BodyId, tick: Tick, motion: Motion);
    /// Says that a body's node is drawn apart from it, moved by `shift`, for this tick. The collision
    /// scene then takes no notice of the node's pose.
    fn set_drawn_shift(&self, body: BodyId, shift: Option<Affine3A>);
    /// What [`Self::set_drawn_shift`] has said of a body.
    fn drawn_shift(&self, body: BodyId) -> Option<Affine3A>;
    /// Says that a frozen body has been moved, which wheels and feet must see in this tick.
    fn note_moved(&self) {}
}
