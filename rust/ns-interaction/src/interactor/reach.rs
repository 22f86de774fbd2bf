//! Whether a user can reach and see a part.
//!
//! A part can be used if some point of its shapes is both within reach of the user's hand and
//! visible to the user. Every way to use something is measured here: the prompt, a script's call,
//! each tick of a run, and a client's request.

use glam::Vec3;
use ns_collision::{Aabb, Nearest, PlacedShape};

use super::Interactor;
use super::serving::MIRROR;
use crate::{
    ActorId, Host, List, Obstacle, PartId, Refusal, SightLine, SightSearch, Target, Viewpoint,
    nearest_shape,
};

/// What has the focus stays in reach for this many metres more, so that a sway cannot shake it off.
const REACH_SLACK: f32 = 0.05;
/// A prompt goes at the middle of a shape, unless that is farther than this from the shape's nearest
/// point, in metres. The middle of a ship or of a ring wall is nowhere near the user.
const MAX_PROMPT_OFFSET: f32 = 3.0;
/// For how many actors a user remembers the point that it saw last.
const MAX_SEEN_POINTS: usize = 8;

/// Which of the measurements can refuse.
#[derive(Clone, Copy)]
pub(super) struct Demands {
    pub reach: bool,
    pub sight: bool,
}

impl Demands {
    pub const ALL: Self = Self { reach: true, sight: true };
}

/// What an action is measured to.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Subject {
    /// The actor, with the action's own part, or else the one that was sensed.
    pub target: Target,
    /// The action's own part. The rest of the actor can hide it, as a safe's door hides its shelf.
    pub own_part: Option<PartId>,
    /// The actor's or the user's reach, in metres.
    pub reach: f32,
}

/// How a part lies to the user.
#[derive(Clone, Copy)]
pub(super) struct Measurement {
    /// From the hand to the part's nearest point.
    pub distance: f32,
    /// Where the prompt goes.
    pub position: Vec3,
}

impl Measurement {
    pub fn of(shape: &PlacedShape, nearest: Nearest) -> Self {
        let middle = shape.bounds().center();
        let is_near = middle.distance(nearest.point) <= MAX_PROMPT_OFFSET;
        Self { distance: nearest.distance, position: if is_near { middle } else { nearest.point } }
    }
}

/// The point of each actor that a user saw last, in the actor's own space, oldest first. It is the
/// first that the next measurement tries, so what has been seen through a keyhole stays seen.
#[derive(Debug, Default)]
pub(crate) struct SeenPoints(List<(ActorId, Vec3)>);

impl SeenPoints {
    pub fn of(&self, actor: ActorId) -> Option<Vec3> {
        self.0.iter().find(|(seen, _)| *seen == actor).map(|(_, point)| *point)
    }

    pub fn insert(&mut self, actor: ActorId, point: Vec3) {
        self.0.retain(|(seen, _)| *seen != actor);
        if self.0.len() == MAX_SEEN_POINTS {
            self.0.remove(0);
        }
        self.0.push((actor, point));
    }
}

impl<H: Host> Interactor<'_, H> {
    /// Says which point of an actor a sensor sees, in world space. It is only a hint: reach and
    /// sight are checked as for any other point.
    pub fn note_seen_point(&self, actor: ActorId, point: Vec3) {
        let local = self.host.pose(actor).inverse().transform_point3(point);
        if local.is_finite() {
            self.user.borrow_mut().seen_points.insert(actor, local);
        }
    }

    /// Measures a part as it is now, and if that refuses, as the user's client saw it.
    pub(super) fn measure(
        &self,
        subject: Subject,
        demands: Demands,
    ) -> Result<Measurement, Refusal> {
        let slack = if self.is_engaged_with(subject.target) { REACH_SLACK } else { 0.0 };
        let limit = subject.reach + slack;
        let measured = self.measure_now(subject, limit, demands);
        measured.or_else(|refusal| self.measure_as_claimed(subject, limit, demands).ok_or(refusal))
    }

    fn measure_now(
        &self,
        subject: Subject,
        limit: f32,
        demands: Demands,
    ) -> Result<Measurement, Refusal> {
        let Target { actor, part } = subject.target;
        let hand = self.host.hand(self.id);
        let shapes = self.host.shapes(self.id, actor.into(), part, &cube_around(hand, limit));
        let (shape, nearest) = nearest_shape(&shapes, hand).ok_or(Refusal::TargetGone)?;
        if demands.reach && nearest.distance > limit {
            let distance = nearest.distance;
            return Err(Refusal::OutOfRange { distance, reach: subject.reach });
        }
        if demands.sight {
            // A run that outlasts its reach needs only to see some of the part's near side.
            let limit = if demands.reach { limit } else { limit + nearest.distance };
            let point = self.find_visible_point(subject, &shapes, nearest.point, limit)?;
            self.note_seen_point(actor, point);
        }
        Ok(Measurement::of(shape, nearest))
    }

    /// A point of the shapes that the user sees, within `limit` of the hand.
    fn find_visible_point(
        &self,
        subject: Subject,
        shapes: &[PlacedShape],
        nearest: Vec3,
        limit: f32,
    ) -> Result<Vec3, Refusal> {
        let viewpoint = self.host.viewpoint(self.id);
        let seen = self.seen_point(subject.target.actor);
        let seen = seen.and_then(|seen| nearest_shape(shapes, seen)).map(|(_, on)| on.point);
        let expected = || seen.into_iter().chain([nearest]);
        let region = cube_around(viewpoint.hand, limit);
        let is_in_reach = |point: Vec3| point == nearest || point.distance(viewpoint.hand) <= limit;

        let from_eyes = |point| self.obstacle(subject, viewpoint.eyes, point, None);
        let mut search = SightSearch::new(viewpoint.eyes, &is_in_reach, &from_eyes);
        let found = search.find(expected(), shapes, &region).or_else(|| {
            let camera = self.usable_camera(subject, &viewpoint, None)?;
            let from_hand_and_camera = |point| {
                let before_hand = self.obstacle(subject, viewpoint.hand, point, None);
                before_hand.or_else(|| self.obstacle(subject, camera, point, None))
            };
            let mut search = SightSearch::new(viewpoint.hand, &is_in_reach, &from_hand_and_camera);
            search.find(expected(), shapes, &region)
        });
        found.ok_or_else(|| Refusal::Blocked(search.first_obstacle().unwrap_or_default()))
    }

    /// The test of [`Self::find_visible_point`] for one point, on a past tick or at present.
    pub(super) fn sees_point(
        &self,
        subject: Subject,
        viewpoint: &Viewpoint,
        point: Vec3,
        tick: Option<f64>,
    ) -> bool {
        let is_clear_from = |from| self.obstacle(subject, from, point, tick).is_none();
        is_clear_from(viewpoint.eyes)
            || (self.usable_camera(subject, viewpoint, tick))
                .is_some_and(|camera| is_clear_from(viewpoint.hand) && is_clear_from(camera))
    }

    /// A camera away from the pawn counts only while nothing parts the hand from the eyes, as a low
    /// ceiling can in a crouch.
    fn usable_camera(
        &self,
        subject: Subject,
        viewpoint: &Viewpoint,
        tick: Option<f64>,
    ) -> Option<Vec3> {
        let camera = viewpoint.camera?;
        self.obstacle(subject, viewpoint.eyes, viewpoint.hand, tick).is_none().then_some(camera)
    }

    fn obstacle(
        &self,
        subject: Subject,
        from: Vec3,
        to: Vec3,
        tick: Option<f64>,
    ) -> Option<Obstacle> {
        let target = Target { actor: subject.target.actor, part: subject.own_part };
        self.host.obstacle(self.id, target, SightLine { from, to, tick })
    }

    /// The point of the actor that the user saw last, where it is now.
    pub(super) fn seen_point(&self, actor: ActorId) -> Option<Vec3> {
        let local = self.user.borrow().seen_points.of(actor)?;
        Some(self.host.pose(actor).transform_point3(local))
    }

    fn is_engaged_with(&self, target: Target) -> bool {
        let user = self.user.borrow();
        user.focus.actor() == Some(target.actor)
            || user.targets.of(MIRROR).iter().any(|selected| selected.actor == target.actor)
            || user.fired.iter().any(|(actor, _)| *actor == target.actor)
            || user.serving.lag.claim_on(target.actor).is_some()
    }
}

/// The smallest box along the world's axes that holds all within `radius` of `centre`.
pub(super) fn cube_around(centre: Vec3, radius: f32) -> Aabb {
    Aabb::from_half_extents(centre, Vec3::splat(radius))
}
