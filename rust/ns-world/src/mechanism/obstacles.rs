//! Finds out whether something is in the way of a mechanism's next step.
//!
//! 1. List the characters and the rigid bodies round the mechanism.
//! 2. For each, find where the mechanism would run into it.
//! 3. A rider, a light body or anything that a pushing mechanism meets gives way, if it has room to.

use glam::{Affine3A, Quat, Vec3};
use ns_collision::{
    Aabb, BodyContact, BodyId, BodyKind, Convex, ConvexBody, Nearby, Query, transformed_bounds,
};

use crate::WorldSpace;

/// A body within this distance above a floor of the mechanism rides on it, in metres.
const RIDING_GAP: f32 = 0.15;
/// A surface within 45° of level is a floor. This is the cosine of that angle.
const MIN_FLOOR_COSINE: f32 = 0.707;
/// The mechanism runs into a body that it comes this near to, in metres.
const TOUCHING_GAP: f32 = 1e-3;
/// A surface that moves within 6° of its own plane only slides past. This is the sine of that angle.
const MIN_APPROACH_SINE: f32 = 0.1;
/// A rigid body that is lighter than this is pushed in every mode, in kg.
const MAX_LIGHT_MASS: f32 = 10.0;
/// A body that gives way needs this much more room than it is pushed by, in metres.
const SPARE_ROOM: f32 = 0.02;

/// One of the physics bodies that a mechanism moves.
#[derive(Clone, Copy, Debug)]
pub struct MechanismBody {
    /// Its id in the collision scene.
    pub id: BodyId,
    /// From its space to that of the mechanism's parent.
    pub transform: Affine3A,
    /// The layers of the things that block it.
    pub mask: u32,
}

/// One step of a mechanism, to be tested.
pub(super) struct MechanismStep<'a> {
    pub space: &'a dyn WorldSpace,
    pub bodies: &'a [MechanismBody],
    /// The global transforms of the mechanism's parent, before and after.
    pub from: Affine3A,
    pub to: Affine3A,
    /// The tick at whose end the other bodies are taken.
    pub tick: u64,
    pub pushes_all: bool,
}

impl MechanismStep<'_> {
    /// Runs the steps at the top of this file.
    pub fn is_blocked(&self) -> bool {
        self.bodies.iter().any(|body| self.is_body_blocked(body))
    }

    fn is_body_blocked(&self, body: &MechanismBody) -> bool {
        let pose = self.to * body.transform;
        self.space.add_to_scene(body.id);
        let Some(bounds) = self.space.local_bounds(body.id) else { return false };
        let bounds = transformed_bounds(&bounds, &pose);

        // 1.
        let mut others = Nearby::default();
        self.space
            .gather(&Query { body: body.id, mask: body.mask, ..self.query(bounds) }, &mut others);
        let origin = bounds.center();
        let mut loose_bodies =
            others.bodies().filter(|it| matches!(it.kind, BodyKind::Character | BodyKind::Rigid));
        loose_bodies.any(|other| {
            let solids = others.convex_shapes(origin).filter(|(owner, _)| owner.id == other.id);
            let pieces: Vec<Convex> = solids.map(|(_, piece)| piece).collect();
            let shape = ConvexBody { pieces: &pieces, position: origin, rotation: Quat::IDENTITY };

            // 2.
            let mut own = Nearby::default();
            self.space.gather_body_at(body.id, pose, &self.query(shape.bounds()), &mut own);
            let contacts = shape.contacts(&own, RIDING_GAP);
            let is_rider = contacts.iter().any(|contact| contact.normal.y > MIN_FLOOR_COSINE);
            let is_light =
                || self.space.rigid_body(other.id).is_some_and(|it| it.mass < MAX_LIGHT_MASS);

            // 3.
            contacts.iter().filter(|contact| self.runs_into(contact)).any(|contact| {
                let gives_way = self.pushes_all || is_rider || is_light();
                let push = contact.normal * (SPARE_ROOM - contact.gap);
                !(gives_way && self.has_room(other.id, &shape, push))
            })
        })
    }

    fn runs_into(&self, contact: &BodyContact) -> bool {
        let motion =
            contact.point - (self.from * self.to.inverse()).transform_point3(contact.point);
        contact.gap < TOUCHING_GAP
            && motion.dot(contact.normal) > MIN_APPROACH_SINE * motion.length()
    }

    /// Whether the body `id` can move by `push` without being pressed into the level.
    fn has_room(&self, id: BodyId, shape: &ConvexBody, push: Vec3) -> bool {
        let pushed = shape.moved(push);
        let mut nearby = Nearby::default();
        self.space.gather(&Query { body: id, ..self.query(pushed.bounds()) }, &mut nearby);
        !pushed.contacts(&nearby, 0.0).iter().any(|contact| {
            let is_own = self.bodies.iter().any(|body| body.id == contact.other.id);
            let is_firm = matches!(contact.other.kind, BodyKind::Static | BodyKind::Kinematic);
            is_firm && !is_own && contact.normal.dot(push) < -MIN_FLOOR_COSINE * push.length()
        })
    }

    fn query(&self, bounds: Aabb) -> Query {
        Query { tick: Some(self.tick), ..Query::within(bounds) }.grown(RIDING_GAP)
    }
}
