//! Picks one target by looking.
//!
//! 1. Trace the line. What it hits wins, if it offers anything.
//! 2. Else gather the parts in the swept shape and in the assist's cone.
//! 3. Of those that offer anything, the one with a visible point at the smallest angle wins.
//!
//! The point that was found is passed on to the rules, which try it first for reach and sight.

use std::cell::{Cell, RefCell};

use glam::Vec3;
use godot::classes::{BoxShape3D, Camera3D, CapsuleShape3D, Shape3D, SphereShape3D};
use godot::prelude::*;
use ns_collision::PlacedShape;
use ns_interaction::{
    Camera, Host, List, SightSearch, Sighting, Target, TraceShape, ViewLine, ViewMode, ViewSettings,
};

use super::UserLink;
use crate::interaction::game::Game;
use crate::interaction::registry::{self, NodeRef, object};
use crate::interaction::scene::trace::Tracer;
use crate::interaction::scene::{branch, is_within, parts};
use crate::network::NodeHandle;
use crate::support::convert::{ToCore, ToEngine};

/// Timers are sums of ticks, which fall short of a round figure by rounding. In seconds.
const TIME_TOLERANCE: f32 = 1e-5;

/// A pawn with no camera is searched for one after this many looks.
const SEARCH_INTERVAL: u32 = 60;

#[derive(Default)]
pub struct View {
    pub settings: RefCell<ViewSettings>,
    /// The view source that the author chose.
    pub source: NodeRef,
    /// The first camera that a search of the pawn found.
    camera: NodeRef,
    /// How many looks must pass before a pawn with no camera is searched again.
    search_in: Cell<u32>,
    wait: Cell<f32>,
}

/// One look, from one place.
struct Look<'a> {
    user: &'a UserLink,
    settings: ViewSettings,
    line: ViewLine,
    /// The view's orientation.
    basis: Basis,
    tracer: Tracer,
}

/// How far from the line a point may be: within an angle, or else within a distance.
#[derive(Clone, Copy)]
struct Tolerance {
    angle: f32,
    width: f32,
}

impl Tolerance {
    fn accepts(&self, sighting: &Sighting) -> bool {
        sighting.offset <= self.width || sighting.angle <= self.angle
    }
}

/// A part that is near the line, and may be hidden.
struct Candidate {
    target: Target,
    shapes: List<PlacedShape>,
    /// Its nearest approach to the line.
    nearest: Sighting,
    tolerance: Tolerance,
}

impl View {
    /// Counts down the interval.
    pub fn is_due(&self, delta: f32) -> bool {
        let interval = self.settings.borrow().interval;
        let wait = self.wait.get().min(interval) - delta;
        let is_due = wait <= TIME_TOLERANCE;
        self.wait.set(if is_due { interval } else { wait });
        is_due
    }

    /// The target in view. `last` is the one found last time.
    pub fn find(&self, node: &Gd<Node3D>, user: &UserLink, last: Option<Target>) -> Option<Target> {
        let look = self.look(node, user)?;
        let offers = |target: Target, point: Vec3| {
            user.rules().note_seen_point(target.actor, point);
            user.rules().is_worth_sensing(target)
        };
        look.hit(offers).or_else(|| look.nearest_to_line(last, offers))
    }

    /// The camera that the view is seen through, if it has one.
    pub fn camera(&self, node: &Gd<Node3D>, user: &UserLink) -> Option<Camera> {
        if self.settings.borrow().mode == ViewMode::Cursor {
            return Some(Camera::Unknown);
        }
        Some(Camera::At(pose_of(self.source(node, user)?).origin.to_core()))
    }

    /// Whether the target is hit by the line, or visible within the assist's widest angle and
    /// `extra_angle`. With a tick, all that moves is taken to be where it was then. It runs no
    /// script. `None` if the space cannot be asked now.
    pub fn sees(
        &self,
        node: &Gd<Node3D>,
        user: &UserLink,
        target: Target,
        extra_angle: f32,
        tick: Option<f64>,
    ) -> Option<bool> {
        let mut look = self.look(node, user)?;
        look.tracer = look.tracer.rewound(tick.and_then(|tick| user.network.link.past(tick)));
        let actor = registry::actor(target.actor.0);
        let root = target.part.map_or_else(|| actor?.host(), |part| object(part.0));
        let Some(root) = root else { return Some(false) };
        let is_wanted = |hit: Target, _| {
            let part = hit.part.and_then(|part| object(part.0));
            hit.actor == target.actor && part.is_some_and(|part| is_within(&part, &root))
        };
        if look.hit(is_wanted).is_some() {
            return Some(true);
        }
        let angle = look.settings.assist_angle + look.settings.assist_stick + extra_angle;
        let tolerance = Tolerance { angle, width: look.settings.sweep_width() };
        let reader = user.shape_reader(look.line.region(angle, tolerance.width))?;
        let mut shapes = reader.among(&parts::members(&root, target.actor), &root);
        if let Some(shift) = tick.map(|tick| Game.rewind(user.id(), target, tick)) {
            shapes.iter_mut().for_each(|shape| shape.pose = shift * shape.pose);
        }
        let candidate = look.candidate(target, shapes, tolerance);
        Some(candidate.is_some_and(|candidate| look.visible_point(&candidate).is_some()))
    }

    fn look<'a>(&self, node: &Gd<Node3D>, user: &'a UserLink) -> Option<Look<'a>> {
        let settings = self.settings.borrow().clone();
        let tracer = Tracer::of(node, settings.collision_mask)?;
        let hand = user.node.get::<Node3D>().filter(|node| node.is_inside_tree())?;
        let hand = hand.get_global_transform();
        let (position, length) = (hand.origin.to_core(), settings.trace_distance);
        let source = self.source(node, user);
        let (line, basis) = match settings.mode {
            ViewMode::Forward => {
                let pose = pose_of(source.unwrap_or_else(|| node.clone()));
                let direction = -pose.basis.col_c().to_core().try_normalize()?;
                let up = hand.basis.col_b().to_core().try_normalize()?;
                let origin = pose.origin.to_core();
                (ViewLine::ahead(origin, direction, position, up, length), pose.basis)
            }
            ViewMode::Cursor => {
                let camera = source.and_then(|source| source.try_cast::<Camera3D>().ok());
                let camera = camera.or_else(|| node.get_viewport()?.get_camera_3d())?;
                let cursor = camera.get_viewport()?.get_mouse_position();
                let origin = camera.project_ray_origin(cursor).to_core();
                let direction = camera.project_ray_normal(cursor).to_core().try_normalize()?;
                let line = ViewLine::under_cursor(origin, direction, position, length);
                (line, camera.get_global_basis())
            }
        };
        line.at(line.far).is_finite().then_some(Look { user, settings, line, basis, tracer })
    }

    /// The chosen source; else the pawn's camera that is in use; else its first camera.
    fn source(&self, node: &Gd<Node3D>, user: &UserLink) -> Option<Gd<Node3D>> {
        let is_placed = |source: &Gd<Node3D>| source.is_inside_tree();
        self.source.get().filter(is_placed).or_else(|| {
            let pawn = user.pawn.get::<Node>()?;
            let current = node.get_viewport().and_then(|viewport| viewport.get_camera_3d());
            let is_pawns = |camera: &Gd<Node3D>| pawn.is_ancestor_of(camera);
            let known = current.map(Gd::upcast).filter(is_pawns);
            let known = known.or_else(|| self.camera.get().filter(is_pawns));
            known.or_else(|| self.search(&pawn)).filter(is_placed)
        })
    }

    fn search(&self, pawn: &Gd<Node>) -> Option<Gd<Node3D>> {
        if let Some(left) = self.search_in.get().checked_sub(1) {
            self.search_in.set(left);
            return None;
        }
        self.search_in.set(SEARCH_INTERVAL);
        let camera = branch(pawn, |_| true).into_iter().find(|node| node.is_class("Camera3D"))?;
        self.camera.set(Some(&camera));
        self.search_in.set(0);
        self.camera.get()
    }
}

/// A camera's offsets are not in its node's transform.
fn pose_of(source: Gd<Node3D>) -> Transform3D {
    match source.try_cast::<Camera3D>() {
        Ok(camera) => camera.get_camera_transform(),
        Err(source) => source.get_global_transform(),
    }
}

impl Look<'_> {
    /// What the line hits, if `accepts` agrees. Bodies stop the line; areas only if accepted.
    fn hit(&self, accepts: impl Fn(Target, Vec3) -> bool) -> Option<Target> {
        let mut found = None;
        let ends = (self.line.at(self.line.near), self.line.at(self.line.far));
        self.tracer.ray(ends, true, |hit| {
            if hit.part.as_ref().is_some_and(|part| self.user.sees_through(part)) {
                return false;
            }
            let target = hit.part.as_ref().and_then(parts::target_of_collider);
            found = target.filter(|target| accepts(*target, hit.position));
            found.is_some() || !hit.is_area
        });
        found
    }

    /// The part that has a visible point at the smallest angle to the line, of those that `accepts`
    /// agrees to. `last` is the one found last time, which sticks.
    fn nearest_to_line(
        &self,
        last: Option<Target>,
        accepts: impl Fn(Target, Vec3) -> bool,
    ) -> Option<Target> {
        let rank = |target, sighting: &Sighting| self.settings.rank(sighting, Some(target) == last);
        let mut candidates = self.candidates(last);
        candidates.sort_by(|a, b| {
            let by_angle = rank(a.target, &a.nearest).total_cmp(&rank(b.target, &b.nearest));
            by_angle.then(a.target.cmp(&b.target))
        });
        let mut best: Option<(Target, f32)> = None;
        for candidate in candidates {
            let target = candidate.target;
            let beats_best = |sighting: &Sighting| {
                best.is_none_or(|(_, best_rank)| rank(target, sighting) < best_rank)
            };
            // What can be seen of a part is no nearer to the line than the part is.
            if !beats_best(&candidate.nearest) {
                break;
            }
            if let Some(seen) = self.visible_point(&candidate).filter(beats_best)
                && accepts(target, seen.point)
            {
                best = Some((target, rank(target, &seen)));
            }
        }
        best.map(|(target, _)| target)
    }

    /// The parts in the swept shape and in the assist's cone.
    fn candidates(&self, last: Option<Target>) -> Vec<Candidate> {
        let settings = &self.settings;
        let mut found = Vec::new();
        if let Some((shape, pose)) = self.sweep() {
            let tolerance = Tolerance { angle: 0.0, width: settings.sweep_width() };
            found.extend(self.candidates_in(&shape, pose, |_| tolerance));
        }
        if settings.assist_angle > 0.0 {
            let mut sphere = SphereShape3D::new_gd();
            sphere.set_radius(settings.trace_distance.max(self.line.far - self.line.near));
            let pose = Transform3D::new(Basis::IDENTITY, self.line.at(self.line.near).to_engine());
            let tolerance_for = |target| {
                let stick = if Some(target) == last { settings.assist_stick } else { 0.0 };
                Tolerance { angle: settings.assist_angle + stick, width: 0.0 }
            };
            found.extend(self.candidates_in(&sphere.upcast(), pose, tolerance_for));
        }
        found
    }

    /// The space that the trace's shape passes through.
    fn sweep(&self) -> Option<(Gd<Shape3D>, Transform3D)> {
        let (line, width) = (&self.line, 2.0 * self.settings.trace_radius);
        let length = line.far - line.near + width;
        let shape = match self.settings.trace_shape {
            TraceShape::Ray => return None,
            TraceShape::Sphere => {
                let mut capsule = CapsuleShape3D::new_gd();
                capsule.set_height(length);
                capsule.set_radius(width / 2.0);
                capsule.upcast()
            }
            TraceShape::Box => {
                let mut cuboid = BoxShape3D::new_gd();
                cuboid.set_size(Vector3::new(width, length, width));
                cuboid.upcast()
            }
        };
        let up = self.basis.col_b().to_core().reject_from(line.direction).try_normalize()?;
        let facing = Basis::looking_at_ex(line.direction.to_engine()).up(up.to_engine()).done();
        // A quarter turn about X lays the shape's height along the line.
        let lengthwise = facing * Basis::from_cols(Vector3::RIGHT, Vector3::BACK, Vector3::DOWN);
        Some((
            shape,
            Transform3D::new(lengthwise, line.at(line.near.midpoint(line.far)).to_engine()),
        ))
    }

    /// The parts that overlap a shape, and come near enough to the line.
    fn candidates_in(
        &self,
        shape: &Gd<Shape3D>,
        pose: Transform3D,
        tolerance_for: impl Fn(Target) -> Tolerance,
    ) -> Vec<Candidate> {
        let bodies = self.tracer.overlaps(shape, pose).into_iter();
        let bodies = bodies.filter(|body| !self.user.sees_through(body));
        let nodes = bodies.flat_map(|body| {
            let children: Vec<_> = body.get_children().iter_shared().collect();
            std::iter::once(body).chain(children)
        });
        let candidate = |node: Gd<Node>| {
            let target = parts::target_of_collider(&node)?;
            let tolerance = tolerance_for(target);
            let reader =
                self.user.shape_reader(self.line.region(tolerance.angle, tolerance.width))?;
            self.candidate(target, reader.hittable(&node), tolerance)
        };
        nodes.filter_map(candidate).collect()
    }

    /// `None` if no shape comes near enough to the line.
    fn candidate(
        &self,
        target: Target,
        mut shapes: List<PlacedShape>,
        tolerance: Tolerance,
    ) -> Option<Candidate> {
        let Tolerance { angle, width } = tolerance;
        shapes.retain(|shape| self.line.may_pass_near(&shape.bounds(), angle, width));
        let sightings = shapes.iter().filter_map(|shape| self.line.sight(shape));
        let sightings = sightings.filter(|sighting| tolerance.accepts(sighting));
        let nearest = sightings.min_by(|a, b| a.angle.total_cmp(&b.angle))?;
        Some(Candidate { target, shapes, nearest, tolerance })
    }

    /// A point of the candidate that is near enough to the line, and that nothing on the sensor's
    /// layers hides. A view from outside the pawn may also go by what the pawn's eyes see.
    fn visible_point(&self, candidate: &Candidate) -> Option<Sighting> {
        let Candidate { target, shapes, nearest, tolerance } = candidate;
        let region = self.line.region(tolerance.angle, tolerance.width);
        let is_near = |point| self.line.sight_point(point).is_some_and(|it| tolerance.accepts(&it));
        let search_from = |viewer: Vec3| {
            let trace =
                |point| self.user.obstacle(&self.tracer, target.actor.into(), viewer, point);
            SightSearch::new(viewer, &is_near, &trace).find([nearest.point], shapes, &region)
        };
        let viewpoint = self.user.viewpoint();
        let point = if viewpoint.camera.is_some() && self.settings.mode == ViewMode::Forward {
            search_from(self.line.origin).or_else(|| search_from(viewpoint.eyes))?
        } else {
            search_from(self.line.at(self.line.near))?
        };
        self.line.sight_point(point)
    }
}
