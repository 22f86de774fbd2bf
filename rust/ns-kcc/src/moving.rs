//! The native parts of a move: what happens to the capsule between the stages.

use glam::Vec3;
use ns_collision::{BodyKind, Contact, NearBody, ShapeId};
use ns_core::ObjectId;

use crate::motion::{CapsuleProbe, LEAVING_SPEED, TOUCH, level};
use crate::{CharacterCore, CharacterGround, CharacterHit, CharacterWorld, HitKind, MoveData};

/// How fast overlapping characters part, in metres a second each.
const PARTING_SPEED: f32 = 3.0;
/// The most parts that one sweep is cut into. A longer sweep has longer parts.
const MAX_PARTS: f32 = 128.0;

/// What the stages of one move share, and no later move needs.
#[derive(Default)]
pub(crate) struct MoveScratch {
    /// The kinematic velocity that the environment set, and its mean over the move.
    pub kinematic_mean: (Vec3, Vec3),
    /// The displacement of each part of the sweep that is still to come.
    pub wish: Vec3,
    /// Where the latest part began.
    pub start: Vec3,
    /// The ground that the latest part began on, if it was walked.
    pub footing: Option<CharacterGround>,
    /// The ground that the move began on.
    pub first_ground: Option<CharacterGround>,
    /// Whether the character has been put somewhere since the move before.
    pub is_newly_placed: bool,
    /// Whether it was crushed when the move began.
    pub was_crushed: bool,
    /// The velocity that the sweep began with.
    pub velocity: Vec3,
    /// The part of that which is the character's own walk or root motion.
    pub effort: Vec3,
    /// The speed into the ground at a landing.
    pub impact: f32,
    /// How far steps have moved the feet off the slope of the ground.
    pub bump: f32,
    /// How far the ground has turned the character.
    pub ground_turn: f32,
}

/// When the capsule met something.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Touch {
    /// On its way.
    Passed,
    /// Where it is now.
    Present,
}

/// A character in its world, as a stock processor sees it.
pub struct MoveContext<'a> {
    pub(crate) core: &'a mut CharacterCore,
    pub(crate) world: &'a dyn CharacterWorld,
    /// The interaction that brought the running processor.
    pub(crate) source: Option<ObjectId>,
}

impl MoveContext<'_> {
    pub(crate) fn data(&mut self) -> &mut MoveData {
        &mut self.core.state.data
    }

    pub(crate) fn probe(&mut self) -> CapsuleProbe<'_> {
        self.core.probe(self.world)
    }

    pub(crate) fn feet(&self) -> Vec3 {
        self.core.state.data.target_position
    }

    pub(crate) fn up(&self) -> Vec3 {
        self.core.state.orientation.up
    }

    /// Finds the ground and the zones where the character has just been put.
    pub(crate) fn settle(&mut self) {
        self.core.rider = None;
        self.leave_solids();
        let feet = self.feet();
        self.probe().ignore_merged_characters(feet);
        let data = &self.core.state.data;
        let is_rising = data.dynamic_velocity.dot(self.up()) > LEAVING_SPEED;
        self.data().ground = self.probe().ground_at(feet).filter(|_| !is_rising);
        self.data().base_position = feet;
        self.take_flight_into_frame_of_ground();
        self.note_touches();
        self.core.query_cache.forget();
    }

    /// Turns the velocities into a displacement, and returns how many parts it is swept in.
    pub(crate) fn plan_sweep(&mut self) -> u32 {
        self.data().hits.clear();
        let start = self.feet();
        let is_run_over = self.stay_ahead_of_fast_bodies();
        self.leave_solids();
        self.data().is_crushed |= is_run_over;
        let delta = self.data().delta;
        let (pushed, length) = (self.feet() - start).normalize_and_length();
        let is_overtaken =
            length > 0.0 && self.data().ground.is_none() && self.share_velocity_of_pusher(pushed);
        self.part_from_other_characters();
        let velocity = self.core.sum_velocities();
        // A body that has pushed the capsule the way that it was going has done that part of its move.
        // One that has overtaken it has done all, or would leave a gap behind the capsule.
        let most = if is_overtaken { f32::MAX } else { length };
        let done = pushed * (velocity.dot(pushed) * delta).clamp(0.0, most);
        let displacement = velocity * delta - done;
        let parts = part_count(displacement, self.core.settings.radius);
        self.data().desired_position = self.feet() + displacement;
        (self.core.scratch.velocity, self.core.scratch.wish) =
            (velocity, displacement / parts as f32);
        parts
    }

    /// One who jumps out of a vehicle has its velocity in the world. On ground that moves, such as
    /// a ferry's deck, only the difference is a slide.
    fn take_flight_into_frame_of_ground(&mut self) {
        let state = &self.core.state;
        if let Some(ground) = state.data.ground
            && state.is_knocked_back
            && state.data.dynamic_velocity != Vec3::ZERO
        {
            let velocity = level(self.velocity_of(ground.body, ground.point), self.up());
            self.data().dynamic_velocity -= velocity;
        }
    }

    fn part_from_other_characters(&mut self) {
        let (feet, moves) = (self.feet(), self.core.state.moves);
        let longest = PARTING_SPEED * self.data().delta;
        let shift = self.probe().parting(feet, longest, moves);
        if shift != Vec3::ZERO {
            self.probe().ignore_merged_characters(feet);
            self.carry(shift, |body| body.kind != BodyKind::Character);
        }
    }

    /// Sweeps one part, and finds the ground at its end.
    pub(crate) fn sweep_part(&mut self) {
        let (start, up, wish) = (self.feet(), self.up(), self.core.scratch.wish);
        let footing = self.data().ground.filter(|ground| ground.normal.dot(up) > 0.0);
        let mut probe = self.probe();
        let mut slide = probe.slide(start, wish, footing.map(|ground| ground.normal));
        if slide.obstacles.floor.is_some() {
            // A ramp or an edge that has lifted the capsule may have ended within this part.
            let lowest = slide.stops.iter().map(|(stop, _)| stop.position).chain([start]);
            let lift = lowest.map(|it| (slide.end - it).dot(up)).fold(0.0, f32::max);
            slide.end = probe.drop(slide.end, lift + TOUCH).map_or(slide.end, |stop| stop.position);
        }
        let mut ground = probe.ground_at(slide.end);
        if let (None, Some(found)) = (footing, ground) {
            ground = self.land(found).then_some(found);
            if ground.is_some() {
                slide.end = self.probe().slide(slide.end, up * -TOUCH, None).end;
            }
        }
        let data = self.data();
        (data.target_position, data.ground, data.is_on_ledge) = (slide.end, ground, false);
        let scratch = &mut self.core.scratch;
        (scratch.start, scratch.footing) = (start, footing);
        self.core.slide = slide;
    }

    /// Notes what the part hit, and takes the velocity that leads into it. Returns whether any of
    /// the sweep is left.
    pub(crate) fn finish_part(&mut self) -> bool {
        let (feet, start) = (self.feet(), self.core.scratch.start);
        for at in 0..self.core.slide.stops.len() {
            let hit = self.core.slide.stops[at].0.hit;
            self.note_solid(hit.shape, hit.point, hit.normal, Touch::Passed);
        }
        self.note_triggers(start, feet - start, Touch::Passed);
        self.note_bump();
        self.clip_velocities();
        self.core.scratch.wish != Vec3::ZERO
    }

    /// Notes how far a step has taken the feet off the slope of the ground in this part.
    fn note_bump(&mut self) {
        let (feet, up, start) = (self.feet(), self.up(), self.core.scratch.start);
        if let (Some(footing), Some(ground)) = (self.core.scratch.footing, self.data().ground)
            && (footing.is_edge
                || ground.is_edge
                || self.data().has_stepped_up
                || self.data().has_snapped)
        {
            let off_slope = |floor: Vec3| (feet - start).dot(floor) / up.dot(floor);
            let [before, after] = [footing.normal, ground.normal].map(off_slope);
            // Between two slopes, such as at a crest, any height is on the way.
            self.core.scratch.bump += 0_f32.clamp(before.min(after), before.max(after));
        }
    }

    /// The velocity of the first moving obstacle that the part hit.
    fn shared_velocity(&mut self) -> Vec3 {
        let stops = self.core.slide.stops.len();
        let velocity_of = |at: usize| {
            let hit = self.core.slide.stops[at].0.hit;
            self.velocity_of_obstacle(hit.shape.body, hit.kind, hit.point)
        };
        (0..stops).map(velocity_of).find(|it| *it != Vec3::ZERO).unwrap_or_default()
    }

    /// Takes from the velocities and from the rest of the sweep what leads into the part's obstacles.
    fn clip_velocities(&mut self) {
        let (up, ground) = (self.up(), self.data().ground);
        // In the air and at a landing, a wall that travels along takes none of the velocity of both.
        let is_flying = ground.is_none() || !self.data().was_grounded;
        let shared = if is_flying { self.shared_velocity() } else { Vec3::ZERO };
        let mut obstacles = std::mem::take(&mut self.core.slide.obstacles);
        obstacles.floor = ground.map(|ground| ground.normal);
        let (kinematic, dynamic) = (self.data().kinematic_velocity, self.data().dynamic_velocity);
        let wish = self.core.scratch.wish;
        let is_knocked_back = self.core.state.is_knocked_back;
        let probe = self.probe();
        let wish = obstacles.allow(wish, &probe);
        // A rigid body takes its share of the dynamic velocity when the contacts are solved. A
        // character in the way of a knock-back is most often being thrown by the same vehicle.
        obstacles.others.retain(|it| match it.kind {
            BodyKind::Rigid => ground.is_some_and(|ground| ground.body == it.body),
            BodyKind::Character => !is_knocked_back,
            _ => true,
        });
        let dynamic = obstacles.allow(dynamic - shared, &probe) + shared;
        // The character keeps pressing against what can give way.
        obstacles.others.retain(|it| !matches!(it.kind, BodyKind::Rigid | BodyKind::Character));
        let kinematic = if obstacles.others.is_empty() {
            kinematic
        } else {
            obstacles.allow(kinematic, &probe)
        };
        self.data().kinematic_velocity = kinematic;
        self.data().dynamic_velocity = if ground.is_some() { level(dynamic, up) } else { dynamic };
        self.core.scratch.wish = wish;
    }

    /// Moves the capsule by `displacement`, sliding along the bodies that `is_solid` accepts.
    pub(crate) fn carry(&mut self, displacement: Vec3, is_solid: impl Fn(&NearBody) -> bool) {
        let parts = part_count(displacement, self.core.settings.radius);
        for _ in 0..parts {
            let feet = self.feet();
            let slide =
                self.probe().slide_where(feet, displacement / parts as f32, None, &is_solid);
            self.data().target_position = slide.end;
        }
    }

    /// Notes all that the capsule touches where it is now.
    pub(crate) fn note_touches(&mut self) {
        let feet = self.feet();
        for at in 0..self.probe().touches(feet).len() {
            let Contact { shape, point, normal, .. } = self.probe().touches(feet)[at];
            self.note_solid(shape, point, normal, Touch::Present);
        }
        self.note_triggers(feet, Vec3::ZERO, Touch::Present);
    }

    fn leave_solids(&mut self) {
        let feet = self.feet();
        let (freed, is_crushed) = self.probe().leave_solids(feet);
        // A crush lasts until the character is free, however the press wavers.
        let is_held = self.data().is_crushed && !self.probe().fits(freed);
        (self.data().target_position, self.data().is_crushed) = (freed, is_crushed || is_held);
    }

    /// Whether a character in flight comes to rest on ground that it touches.
    fn land(&mut self, ground: CharacterGround) -> bool {
        // Until the move in which it leaves is over, its velocity is relative to the ground.
        let is_relative = self.core.scratch.first_ground.is_some();
        let ground_velocity =
            if is_relative { Vec3::ZERO } else { self.velocity_of(ground.body, ground.point) };
        let velocity = self.core.scratch.velocity - ground_velocity;
        let speed = -velocity.dot(ground.normal);
        let is_landing = speed >= -LEAVING_SPEED || velocity.dot(self.up()) <= 0.0;
        if is_landing {
            self.core.scratch.impact = speed.max(0.0);
        }
        is_landing
    }

    fn note_solid(&mut self, shape: ShapeId, point: Vec3, normal: Vec3, touch: Touch) {
        let is_past = touch == Touch::Passed;
        let kind = self.probe().kind_of(normal);
        self.data().add_hit(CharacterHit {
            kind,
            body: shape.body,
            shape: shape.index,
            point,
            normal,
            is_past,
        });
    }

    fn note_triggers(&mut self, point: Vec3, motion: Vec3, touch: Touch) {
        let is_past = touch == Touch::Passed;
        for ShapeId { body, index: shape } in self.probe().triggers(point, motion) {
            let (kind, normal) = (HitKind::Trigger, Vec3::ZERO);
            self.data().add_hit(CharacterHit { kind, body, shape, point, normal, is_past });
        }
    }
}

/// Parts no longer than the radius keep each search small, and let no stair pass unseen.
fn part_count(displacement: Vec3, radius: f32) -> u32 {
    (displacement.length() / radius).ceil().clamp(1.0, MAX_PARTS) as u32
}
