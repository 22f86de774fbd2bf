//! Picks one target by looking.
//!
//! 1. Trace the line. What it hits wins, if it offers anything.
//! 2. Else gather the parts in the swept shape and in the assist's cone, and rank them by angle.
//! 3. The first that is not hidden and offers anything wins.

use std::cell::{Cell, RefCell};
use std::f32::consts::FRAC_PI_2;

use godot::classes::{BoxShape3D, Camera3D, CapsuleShape3D, Shape3D, SphereShape3D};
use godot::prelude::*;
use ns_interaction::{Sighting, Target, TraceShape, ViewLine, ViewMode, ViewSettings};

use super::UserLink;
use crate::interaction::registry::{self, NodeRef, object};
use crate::interaction::scene::trace::{Hit, Tracer};
use crate::interaction::scene::{boxes, branch, is_within, parts};
use crate::support::convert::{ToCore, ToEngine};

/// Something must be this many metres in front of a part to hide it from the assist, so that the
/// table under a coin does not.
const HIDING_DEPTH: f32 = 0.1;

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
        let offers = |target: &Target| user.rules().is_worth_sensing(*target);
        look.hit(offers).or_else(|| {
            look.candidates(last).into_iter().find_map(|(target, sighting)| {
                (look.is_clear(target, &sighting) && offers(&target)).then_some(target)
            })
        })
    }

    /// Whether the target is hit by the line, or visible within the assist's widest angle and
    /// `extra_angle`. It runs no script. `None` if the space cannot be asked now.
    pub fn sees(
        &self,
        node: &Gd<Node3D>,
        user: &UserLink,
        target: Target,
        extra_angle: f32,
    ) -> Option<bool> {
        let look = self.look(node, user)?;
        let actor = registry::actor(target.actor.0);
        let root = target.part.map_or_else(|| actor?.host(), |part| object(part.0));
        let Some(root) = root else { return Some(false) };
        let is_wanted = |hit: &Target| {
            let part = hit.part.and_then(|part| object(part.0));
            hit.actor == target.actor && part.is_some_and(|part| is_within(&part, &root))
        };
        let all = boxes::bounds_among(parts::members(&root, target.actor), &root);
        let mut sightings = all.iter().filter_map(|bounds| look.line.sight(bounds));
        let is_near = |sighting| {
            look.settings.accepts(&sighting, extra_angle) && look.is_clear(target, &sighting)
        };
        Some(look.hit(is_wanted).is_some() || sightings.any(is_near))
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
                let source = source.unwrap_or_else(|| node.clone());
                // A camera's offsets are not in its node's transform.
                let pose = match source.try_cast::<Camera3D>() {
                    Ok(camera) => camera.get_camera_transform(),
                    Err(source) => source.get_global_transform(),
                };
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

impl Look<'_> {
    /// What the line hits, if `accepts` agrees. Bodies stop the line; areas only if accepted.
    fn hit(&self, accepts: impl Fn(&Target) -> bool) -> Option<Target> {
        let mut found = None;
        let ends = (self.line.at(self.line.near), self.line.at(self.line.far));
        self.tracer.ray(ends, true, |hit| {
            if hit.part.as_ref().is_some_and(|part| self.user.sees_through(part)) {
                return false;
            }
            found = hit.part.as_ref().and_then(parts::target_of_collider).filter(&accepts);
            found.is_some() || !hit.is_area
        });
        found
    }

    /// The parts near the line, nearest first.
    fn candidates(&self, last: Option<Target>) -> Vec<(Target, Sighting)> {
        let settings = &self.settings;
        let rank = |(target, sighting): &(Target, Sighting)| {
            settings.rank(sighting, Some(*target) == last)
        };
        let mut found = Vec::new();
        if let Some((shape, pose)) = self.sweep() {
            let swept = self.sightings(&shape, pose);
            found.extend(swept.filter(|(_, sighting)| sighting.offset <= settings.sweep_width()));
        }
        if settings.assist_angle > 0.0 {
            let mut sphere = SphereShape3D::new_gd();
            sphere.set_radius(settings.trace_distance.max(self.line.far - self.line.near));
            let pose = Transform3D::new(Basis::IDENTITY, self.line.at(self.line.near).to_engine());
            let near = self.sightings(&sphere.upcast(), pose);
            found.extend(near.filter(|candidate| rank(candidate) <= settings.assist_angle));
        }
        found.sort_by(|a, b| rank(a).total_cmp(&rank(b)).then(a.0.cmp(&b.0)));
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
        let lengthwise = facing * Basis::from_axis_angle(Vector3::RIGHT, FRAC_PI_2);
        Some((
            shape,
            Transform3D::new(lengthwise, line.at(line.near.midpoint(line.far)).to_engine()),
        ))
    }

    fn sightings(
        &self,
        shape: &Gd<Shape3D>,
        pose: Transform3D,
    ) -> impl Iterator<Item = (Target, Sighting)> + use<'_> {
        let bodies = self.tracer.overlaps(shape, pose).into_iter();
        let bodies = bodies.filter(|body| !self.user.sees_through(body));
        let nodes = bodies.flat_map(|body| {
            let children: Vec<_> = body.get_children().iter_shared().collect();
            std::iter::once(body).chain(children)
        });
        nodes.filter_map(|node| {
            let target = parts::target_of_collider(&node)?;
            Some((target, self.line.sight(&boxes::bounds_of(&node)?)?))
        })
    }

    fn is_clear(&self, target: Target, sighting: &Sighting) -> bool {
        let hides = |hit: &Hit| self.user.is_hidden_by(hit, target.actor);
        let ends = (self.line.at(self.line.near), sighting.point);
        self.tracer.obstacle(ends, HIDING_DEPTH, hides).is_none()
    }
}
