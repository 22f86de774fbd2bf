//! Picks the one target that a player looks at.
//!
//! 1. Trace the line of view. What it hits wins, if that offers anything.
//! 2. Otherwise gather the *candidates*: the parts in the swept shape and in the aim assist's cone.
//! 3. Of the candidates that offer anything, the one with a visible point at the smallest angle to
//!    the line wins. The target that was found last time gets a bonus, so that the choice does not
//!    flicker.

use glam::Vec3;
use ns_collision::{Aabb, PlacedShape};

use crate::action::TIME_TOLERANCE;
use crate::view_line::AimTolerance;
use crate::{
    SightSearch, SmallList, Target, TraceShape, Tracer, ViewLine, ViewMode, ViewOffset,
    ViewSettings, find_obstacle,
};

/// Counts down the time between a view sensor's traces.
#[derive(Debug, Default)]
pub struct TraceTimer {
    seconds_left: f32,
}

impl TraceTimer {
    /// Advances by one tick, and returns whether a trace is due.
    pub fn tick(&mut self, interval: f32, delta: f32) -> bool {
        // The interval may have been shortened since the last trace.
        let seconds_left = self.seconds_left.min(interval) - delta;
        let is_due = seconds_left <= TIME_TOLERANCE as f32;
        self.seconds_left = if is_due { interval } else { seconds_left };
        is_due
    }
}

/// One look along a line of view.
pub struct ViewQuery<T> {
    /// The view sensor's settings.
    pub settings: ViewSettings,
    /// The line of view.
    pub line: ViewLine,
    /// The view's up direction, with which a swept cube turns.
    pub up: Vec3,
    /// The colliders on the sensor's layers.
    pub tracer: T,
}

/// A part that is near the line, but may be hidden.
struct AimCandidate {
    target: Target,
    shapes: SmallList<PlacedShape>,
    /// The part's point with the smallest angle to the line.
    nearest: ViewOffset,
    tolerance: AimTolerance,
}

impl<T: Tracer> ViewQuery<T> {
    /// Finds the target in view. `last` is the one that was found last time.
    ///
    /// `offers_anything` is asked about a target and its visible point, and may run scripts.
    pub fn find_target(
        &self,
        last: Option<Target>,
        offers_anything: impl Fn(Target, Vec3) -> bool,
    ) -> Option<Target> {
        self.trace_line(&offers_anything).or_else(|| self.assist_aim(last, &offers_anything))
    }

    /// Whether a target is on the line, or is visible within the assist's widest angle plus
    /// `extra_angle`.
    ///
    /// `is_part_of_target` is asked about what the line hits. `shapes_in` gives the target's shapes
    /// in a region, and if it gives `None`, so does this method.
    pub fn sees(
        &self,
        target: Target,
        extra_angle: f32,
        is_part_of_target: impl Fn(Target) -> bool,
        shapes_in: impl FnOnce(Aabb) -> Option<SmallList<PlacedShape>>,
    ) -> Option<bool> {
        if self.trace_line(|hit, _| is_part_of_target(hit)).is_some() {
            return Some(true);
        }
        let angle = self.settings.assist_angle + self.settings.assist_stick + extra_angle;
        let tolerance = AimTolerance { angle, distance: self.sweep_reach() };
        let candidate = self.candidate(target, shapes_in(self.line.region(tolerance))?, tolerance);
        Some(candidate.is_some_and(|candidate| self.visible_point(&candidate).is_some()))
    }

    /// The target that the line hits, if `accepts` agrees. Any body stops the line, but an area
    /// does so only if it is accepted.
    fn trace_line(&self, accepts: impl Fn(Target, Vec3) -> bool) -> Option<Target> {
        let mut found = None;
        self.tracer.ray(self.line.start(), self.line.end(), true, |hit| {
            let target = hit.collider.as_ref().and_then(|collider| self.tracer.target_of(collider));
            found = target.filter(|target| accepts(*target, hit.position));
            found.is_some() || !hit.is_area
        });
        found
    }

    /// The accepted candidate whose visible point has the smallest angle to the line.
    fn assist_aim(
        &self,
        last: Option<Target>,
        accepts: impl Fn(Target, Vec3) -> bool,
    ) -> Option<Target> {
        let rank = |target, offset: &ViewOffset| offset.angle - self.stickiness(target, last);
        let mut candidates = self.gather_candidates(last);
        candidates.sort_by(|a, b| {
            let by_angle = rank(a.target, &a.nearest).total_cmp(&rank(b.target, &b.nearest));
            by_angle.then(a.target.cmp(&b.target))
        });

        let mut best = None;
        let mut best_rank = f32::INFINITY;
        for candidate in candidates {
            let target = candidate.target;
            // What is visible of a part is no nearer to the line than the part is. So neither this
            // candidate nor a later one can win.
            if rank(target, &candidate.nearest) >= best_rank {
                break;
            }
            if let Some(visible) = self.visible_point(&candidate)
                && rank(target, &visible) < best_rank
                && accepts(target, visible.point)
            {
                best = Some(target);
                best_rank = rank(target, &visible);
            }
        }
        best
    }

    /// The angle by which a target counts as nearer to the line, because it was found last time.
    fn stickiness(&self, target: Target, last: Option<Target>) -> f32 {
        if Some(target) == last { self.settings.assist_stick } else { 0.0 }
    }

    fn gather_candidates(&self, last: Option<Target>) -> Vec<AimCandidate> {
        let Self { settings, line, tracer, .. } = self;
        let mut candidates = Vec::new();
        if let Some(up) = self.up.reject_from(line.direction).try_normalize() {
            let tolerance = AimTolerance { angle: 0.0, distance: self.sweep_reach() };
            for collider in tracer.colliders_in_sweep(settings, line, up, line.region(tolerance)) {
                candidates.extend(self.candidate_of_collider(&collider, |_| tolerance));
            }
        }
        if settings.assist_angle > 0.0 {
            let cone_for = |target| AimTolerance {
                angle: settings.assist_angle + self.stickiness(target, last),
                distance: 0.0,
            };
            // The engine has no cone, so it is asked for a sphere that holds the cone.
            let radius = settings.trace_distance.max(line.far - line.near);
            let widest = settings.assist_angle + settings.assist_stick;
            let region = line.region(AimTolerance { angle: widest, distance: 0.0 });
            for collider in tracer.colliders_in_sphere(line.start(), radius, region) {
                candidates.extend(self.candidate_of_collider(&collider, cone_for));
            }
        }
        candidates
    }

    /// How far from the line the swept shape reaches, at its widest.
    fn sweep_reach(&self) -> f32 {
        match self.settings.trace_shape {
            TraceShape::Ray => 0.0,
            TraceShape::Sphere => self.settings.trace_radius,
            TraceShape::Box => self.settings.trace_radius * std::f32::consts::SQRT_2,
        }
    }

    fn candidate_of_collider(
        &self,
        collider: &T::Collider,
        tolerance_for: impl Fn(Target) -> AimTolerance,
    ) -> Option<AimCandidate> {
        let target = self.tracer.target_of(collider)?;
        let tolerance = tolerance_for(target);
        let shapes = self.tracer.hittable_shapes_of(collider, self.line.region(tolerance));
        self.candidate(target, shapes, tolerance)
    }

    /// Makes a candidate of a target, if any of its shapes comes near enough to the line.
    fn candidate(
        &self,
        target: Target,
        mut shapes: SmallList<PlacedShape>,
        tolerance: AimTolerance,
    ) -> Option<AimCandidate> {
        shapes.retain(|shape| self.line.may_pass_near(&shape.bounds(), tolerance));
        let offsets = shapes.iter().filter_map(|shape| self.line.offset_of_shape(shape));
        let accepted = offsets.filter(|offset| tolerance.accepts(offset));
        let nearest = accepted.min_by(|a, b| a.angle.total_cmp(&b.angle))?;
        Some(AimCandidate { target, shapes, nearest, tolerance })
    }

    /// Finds a point of a candidate that is near enough to the line, and that nothing hides.
    fn visible_point(&self, candidate: &AimCandidate) -> Option<ViewOffset> {
        let AimCandidate { target, shapes, nearest, tolerance } = candidate;
        let region = self.line.region(*tolerance);
        let is_near_line =
            |point| self.line.offset_of_point(point).is_some_and(|it| tolerance.accepts(&it));
        let search_from = |viewer: Vec3| {
            let trace = |point| find_obstacle(&self.tracer, target.actor.into(), viewer, point);
            let search = SightSearch { viewer, accepts: &is_near_line, trace: &trace };
            search.find([nearest.point], shapes, &region).ok()
        };
        let viewpoint = self.tracer.viewpoint();
        let is_third_person = viewpoint.camera.is_some() && self.settings.mode == ViewMode::Forward;
        let point = if is_third_person {
            // What the pawn itself hides from the camera may still be visible to its eyes.
            search_from(self.line.origin).or_else(|| search_from(viewpoint.eyes))?
        } else {
            search_from(self.line.start())?
        };
        self.line.offset_of_point(point)
    }
}
