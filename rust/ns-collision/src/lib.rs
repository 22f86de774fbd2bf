//! Shapes, contacts and casts for characters and wheels.
//!
//! A *mover* is anything that searches for the geometry round it: a character, a wheel or a chassis.
//!
//! 1. A [`Scene`] holds bodies. Each has shapes, a pose, and the last two seconds of its poses.
//! 2. The mover describes a small region in a [`Query`]. [`Scene::gather`] copies the geometry there
//!    into the mover's [`Nearby`], as convex *pieces* in world space, in an order that depends only on
//!    the bodies. A search does not change the scene, so several threads can search it at once.
//! 3. The mover asks its [`Nearby`] for contacts, casts and rays. It does not borrow the scene
//!    meanwhile, so a script may run between any two questions.
//!
//! [`PlacedShape`] answers questions about one shape without a scene, and [`placement`] finds a free
//! place for a character or a vehicle.
//!
//! The interface is in `f32`. The pieces work in `f64`, so that a floor a kilometre wide is as
//! smooth as a small one.

mod body;
mod body_pieces;
mod capsule;
mod collider;
mod convex_body;
mod nearby;
mod placed;
pub mod placement;
mod primitive;
mod query;
mod scene;
mod shape;

pub use body::{BodyId, BodyKind, BodyProperties, Impulse, MassProperties, Motion, NearBody};
pub use capsule::Capsule;
pub use collider::{Collider, ShapeId};
pub use convex_body::{BodyContact, ConvexBody};
pub use nearby::{CastHit, Contact, NearSolid, Nearby, SolidKey};
pub use placed::{ConvexPiece, Nearest, PlacedShape};
pub use primitive::Convex;
pub use query::Query;
pub use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
pub use scene::{
    AreaGravity, FreeSpace, GravityArea, GravityField, GravityOverride, MAX_BODY_SPEED, Scene,
    SceneOverlay,
};
pub use shape::{Heightmap, Mesh, Shape, Workers, transformed_bounds};

// Threads share a scene, and each takes its movers' `Nearby`s with it.
const _: () = {
    const fn assert_send_and_sync<T: Send + Sync>() {}
    assert_send_and_sync::<Scene>();
    assert_send_and_sync::<Nearby>();
};
