//! Shapes, contacts and casts for characters and wheels.
//!
//! 1. A [`Scene`] holds bodies: shapes, a pose, and the last seconds of that pose's history.
//! 2. [`Scene::gather`] copies what lies in a small region into a [`Nearby`], as convex primitives
//!    in world space, in an order that depends only on the bodies.
//! 3. The mover asks its [`Nearby`] for contacts, casts and rays. It holds no borrow of the world
//!    meanwhile, so scripts may run between any two questions.
//!
//! The interface is in `f32`. The primitives work in `f64`, so that a floor a kilometre wide is as
//! smooth as a small one.

mod body;
mod capsule;
mod nearby;
mod patch;
mod placed;
pub mod placement;
mod primitive;
mod query;
mod scene;
mod shape;

pub use body::{BodyId, BodyKind, BodyProperties, Collider, Motion};
pub use capsule::Capsule;
pub use nearby::{CastHit, Contact, NearBody, Nearby, ShapeId};
pub use placed::{ConvexPiece, Nearest, PlacedShape};
pub use primitive::Convex;
pub use query::Query;
pub use rapier3d::parry::bounding_volume::Aabb;
pub use scene::{AreaGravity, GravityArea, GravityField, GravityOverride, MAX_BODY_SPEED, Scene};
pub use shape::{ConvexHull, Faces, Heightmap, Mesh, Shape, Workers};
