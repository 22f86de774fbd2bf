//! Measures whether a user can reach and see a part.
//!
//! A part can be used if some point of its shapes is both within reach of the user's hand and
//! visible to the user. Every way to use something is measured here: the prompt, a script's call,
//! each tick of a run, and a client's request.

use glam::Vec3;
use ns_collision::{Aabb, Nearest, PlacedShape};

use super::Interactor;
use super::server::CLIENT_SELECTION;
use crate::{
    ActorId, InteractionGame, Obstacle, PartId, Refusal, SightLine, SightSearch, SmallList, Target,
    Viewpoint, nearest_shape,
};

/// What has the focus stays in reach for this many metres more, so that a prompt does not flicker
/// when the pawn sways.
const REACH_HYSTERESIS: f32 = 0.05;
/// A prompt goes at the middle of a shape, unless that is farther than this from the shape's
/// nearest point, in metres. The middle of a ship or of a ring wall is nowhere near the user.
const MAX_PROMPT_OFFSET: f32 = 3.0;
/// For how many actors a user remembers the point that it saw last.
const MAX_SEEN_POINTS: usize = 8;

/// Which of reach and sight a measurement checks.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct PlacementChecks {
    pub reach: bool,
    pub sight: bool,
}

impl PlacementChecks {
    pub const ALL: Self = Self { reach: true, sight: true };
    pub const NONE: Self = Self { reach: false, sight: false };
}

/// The part that reach and sight are measured to, and how they are measured.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct MeasuredPart {
    /// The actor, with the part that the action names, or else the part that was sensed.
    pub target: Target,
    /// The part that the action names. The rest of the actor can hide it, as a safe's door hides
    /// the shelf behind it.
    pub action_part: Option<PartId>,
    /// The actor's or the user's reach, in metres.
    pub reach: f32,
    pub checks: PlacementChecks,
    /// If set, all that moves is taken to be where it was on this past tick of the server.
    pub tick: Option<f64>,
}

/// Where a part is, for one user.
#[derive(Clone, Copy)]
pub(super) struct PartLocation {
    /// From the user's hand to the part's nearest point, in metres.
    pub distance: f32,
    pub prompt_position: Vec3,
}

impl PartLocation {
    pub fn of(shape: &PlacedShape, nearest: Nearest) -> Self {
        let middle = shape.bounds().center();
        let is_middle_near = middle.distance(nearest.point) <= MAX_PROMPT_OFFSET;
        let prompt_position = if is_middle_near { middle } else { nearest.point };
        Self { distance: nearest.distance, prompt_position }
    }
}

/// The point of each actor that a user saw last, in the actor's own space, oldest first.
///
/// The next measurement tries that point first, so what has been seen through a keyhole stays seen.
#[derive(Debug, Default)]
pub(crate) struct SeenPoints(SmallList<(ActorId, Vec3)>);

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

impl<G: InteractionGame> Interactor<'_, G> {
    /// Remembers a point of an actor that is visible, given in world space. It is only a hint:
    /// reach and sight are checked as for any other point.
    pub fn remember_seen_point(&self, actor: ActorId, point: Vec3) {
        let local = self.game.pose(actor).inverse().transform_point3(point);
        if local.is_finite() {
            self.user.borrow_mut().seen_points.insert(actor, local);
        }
    }

    /// Measures a part as it is now. If that fails, the server tries it as the user's client saw
    /// it.
    pub(super) fn measure(&self, part: MeasuredPart) -> Result<PartLocation, Refusal> {
        self.measure_now(part).or_else(|refusal| self.measure_as_client_saw(part).ok_or(refusal))
    }

    fn measure_now(&self, part: MeasuredPart) -> Result<PartLocation, Refusal> {
        let MeasuredPart { target, checks, .. } = part;
        let limit = self.reach_limit(part);
        let hand = self.game.hand(self.id);
        let shapes = self.game.shapes(self.id, target, &cube_around(hand, limit));
        let (shape, nearest) = nearest_shape(&shapes, hand).ok_or(Refusal::TargetGone)?;
        if checks.reach && nearest.distance > limit {
            return Err(Refusal::OutOfRange { distance: nearest.distance, reach: part.reach });
        }
        if checks.sight {
            // A run that may leave its reach needs only to see some of the part's near side.
            let limit = if checks.reach { limit } else { limit + nearest.distance };
            let point = self.find_visible_point(part, &shapes, nearest.point, limit)?;
            self.remember_seen_point(target.actor, point);
        }
        Ok(PartLocation::of(shape, nearest))
    }

    /// Finds a point of the shapes that the user sees, within `limit` metres of the hand.
    ///
    /// It searches from the pawn's eyes first. With a third-person camera, it then searches for a
    /// point to which both the hand and the camera have a clear line.
    fn find_visible_point(
        &self,
        part: MeasuredPart,
        shapes: &[PlacedShape],
        nearest: Vec3,
        limit: f32,
    ) -> Result<Vec3, Refusal> {
        let viewpoint = self.game.viewpoint(self.id);
        let Viewpoint { hand, eyes, .. } = viewpoint;
        let last_seen = self.last_seen_point(part.target.actor, shapes);
        let likely_points = || last_seen.into_iter().chain([nearest]);
        let region = cube_around(hand, limit);
        let is_in_reach = |point: Vec3| point == nearest || point.distance(hand) <= limit;
        let obstacle = |from, point| self.obstacle(part, from, point);

        let trace = |point| obstacle(eyes, point);
        let eye_search = SightSearch { viewer: eyes, accepts: &is_in_reach, trace: &trace };
        eye_search.find(likely_points(), shapes, &region).or_else(|first_obstacle| {
            let blocked = Refusal::Blocked(first_obstacle);
            let Some(camera) = self.usable_camera(part, &viewpoint) else { return Err(blocked) };
            let trace = |point| obstacle(hand, point).or_else(|| obstacle(camera, point));
            let camera_search = SightSearch { viewer: hand, accepts: &is_in_reach, trace: &trace };
            camera_search.find(likely_points(), shapes, &region).or(Err(blocked))
        })
    }

    /// Makes the test of [`Self::find_visible_point`] for one point.
    pub(super) fn sees_point(
        &self,
        part: MeasuredPart,
        viewpoint: &Viewpoint,
        point: Vec3,
    ) -> bool {
        let is_clear_from = |from| self.obstacle(part, from, point).is_none();
        let is_clear_with = |camera| is_clear_from(viewpoint.hand) && is_clear_from(camera);
        is_clear_from(viewpoint.eyes)
            || self.usable_camera(part, viewpoint).is_some_and(is_clear_with)
    }

    /// The third-person camera's position. The camera does not count while something lies between
    /// the eyes and the hand, as a low ceiling can in a crouch.
    fn usable_camera(&self, part: MeasuredPart, viewpoint: &Viewpoint) -> Option<Vec3> {
        let camera = viewpoint.camera?;
        self.obstacle(part, viewpoint.eyes, viewpoint.hand).is_none().then_some(camera)
    }

    fn obstacle(&self, part: MeasuredPart, from: Vec3, to: Vec3) -> Option<Obstacle> {
        let target = Target { actor: part.target.actor, part: part.action_part };
        self.game.obstacle(self.id, target, SightLine { from, to, tick: part.tick })
    }

    /// The point of `shapes` that is nearest to the point of the actor that the user saw last.
    fn last_seen_point(&self, actor: ActorId, shapes: &[PlacedShape]) -> Option<Vec3> {
        let local = self.user.borrow().seen_points.of(actor)?;
        let (_, on_shape) = nearest_shape(shapes, self.game.pose(actor).transform_point3(local))?;
        Some(on_shape.point)
    }

    /// How far from the hand a part may be. The reach is a little longer once the user, or the user's
    /// client, has focused, aimed at or triggered the actor.
    pub(super) fn reach_limit(&self, part: MeasuredPart) -> f32 {
        let actor = part.target.actor;
        let user = self.user.borrow();
        let is_engaged = user.focus.actor() == Some(actor)
            || user.targets.of(CLIENT_SELECTION).iter().any(|selected| selected.actor == actor)
            || user.auto_started.iter().any(|(triggered, _)| *triggered == actor)
            || user.server.lag.aim_at(actor).is_some();
        if is_engaged { part.reach + REACH_HYSTERESIS } else { part.reach }
    }
}

/// The smallest box along the world's axes that holds all within `radius` of `centre`.
pub(super) fn cube_around(centre: Vec3, radius: f32) -> Aabb {
    Aabb::from_half_extents(centre, Vec3::splat(radius))
}
