//! Finds the camera and the line of view of an `NsInteractionViewSensor`. A [`ViewQuery`] then
//! picks the target along that line.

use std::cell::{Cell, RefCell};

use glam::Vec3;
use godot::classes::Camera3D;
use godot::prelude::*;
use ns_interaction::{
    InteractionGame, InteractionScene, PawnCamera, Target, TraceTimer, ViewLine, ViewMode,
    ViewQuery, ViewSettings,
};

use super::{GodotSensor, GodotUser};
use crate::interaction::game::GodotGame;
use crate::interaction::registry::{self, NodeRef};
use crate::interaction::scene::trace::GodotTracer;
use crate::interaction::scene::{branch, is_a};
use crate::support::convert::ToCore;
use crate::support::ids::{find_object, object_id};

/// After a search of a pawn has found no camera, this many further searches are skipped.
const SKIPPED_SEARCHES: u32 = 60;

/// The part of a sensor's state that only a view sensor uses.
#[derive(Default)]
pub struct SensorView {
    pub settings: RefCell<ViewSettings>,
    /// The sensor's `view_source` property.
    pub source: NodeRef,
    /// The camera that the last search of the pawn found.
    found_camera: NodeRef,
    searches_to_skip: Cell<u32>,
    timer: RefCell<TraceTimer>,
}

impl SensorView {
    /// Advances by one tick, and returns whether the sensor must trace in it.
    pub fn is_trace_due(&self, delta: f32) -> bool {
        self.timer.borrow_mut().tick(self.settings.borrow().interval, delta)
    }

    fn search_for_camera(&self, pawn: &Gd<Node>) -> Option<Gd<Node3D>> {
        if let Some(left) = self.searches_to_skip.get().checked_sub(1) {
            self.searches_to_skip.set(left);
            return None;
        }
        let Some(camera) = branch(pawn, |_| true).into_iter().find(is_a::<Camera3D>) else {
            self.searches_to_skip.set(SKIPPED_SEARCHES);
            return None;
        };
        self.found_camera.set(Some(&camera));
        self.found_camera.get()
    }
}

/// These methods are for a view sensor.
impl GodotSensor {
    /// The target in view. `last` is the one that was found last time. Scripts may run.
    pub fn find_target(&self, user: &GodotUser, last: Option<Target>) -> Option<Target> {
        self.query(user, None)?.find_target(last, |target, point: Vec3| {
            // The rules try this point first for reach and sight.
            user.rules().remember_seen_point(target.actor, point);
            user.rules().is_worth_sensing(target)
        })
    }

    /// Whether a target is on the line of view, or is visible within the assist's widest angle plus
    /// `extra_angle`. With a tick, all that moves is taken to be where it was then.
    ///
    /// It runs no script, and returns `None` if the physics space cannot be asked now.
    pub fn sees(&self, target: Target, extra_angle: f32, tick: Option<f64>) -> Option<bool> {
        let user = self.user()?;
        let query = self.query(&user, tick)?;
        let root = match target.part {
            Some(part) => find_object(part.0),
            None => registry::actor(target.actor).and_then(|actor| actor.host()),
        };
        let Some(root) = root else { return Some(false) };
        let is_part_of_target = |hit: Target| {
            hit.actor == target.actor
                && hit.part.is_some_and(|part| GodotGame.is_within(part.0, object_id(&root)))
        };
        let shapes_in = |region| {
            let mut shapes = user.shape_reader(region)?.shapes_of_actor(&root, target.actor, &root);
            if let Some(tick) = tick {
                let to_past = GodotGame.rewind(user.id(), target, tick);
                for shape in &mut shapes {
                    shape.pose = to_past * shape.pose;
                }
            }
            Some(shapes)
        };
        query.sees(target, extra_angle, is_part_of_target, shapes_in)
    }

    /// The camera that the player looks through, if there is one.
    pub fn camera(&self, user: &GodotUser) -> Option<PawnCamera> {
        match self.view.settings.borrow().mode {
            _ if !self.is_view => None,
            ViewMode::Cursor => Some(PawnCamera::Unknown),
            ViewMode::Forward => {
                Some(PawnCamera::At(pose_of(self.view_source(user)?).origin.to_core()))
            }
        }
    }

    fn query<'a>(
        &self,
        user: &'a GodotUser,
        tick: Option<f64>,
    ) -> Option<ViewQuery<GodotTracer<'a>>> {
        let sensor = self.node_3d()?;
        let settings = self.view.settings.borrow().clone();
        let tracer = GodotTracer::new(user, &sensor, settings.collision_mask, tick)?;
        let user_pose = user.node().filter(|node| node.is_inside_tree())?.get_global_transform();
        let hand = user_pose.origin.to_core();
        let length = settings.trace_distance;
        let source = self.view_source(user);
        let (line, basis) = match settings.mode {
            ViewMode::Forward => {
                let pose = pose_of(source.unwrap_or(sensor));
                let direction = -pose.basis.col_c().to_core().try_normalize()?;
                let user_up = user_pose.basis.col_b().to_core().try_normalize()?;
                let origin = pose.origin.to_core();
                (ViewLine::ahead(origin, direction, hand, user_up, length), pose.basis)
            }
            ViewMode::Cursor => {
                let camera = source.and_then(|source| source.try_cast::<Camera3D>().ok());
                let camera = camera.or_else(|| sensor.get_viewport()?.get_camera_3d())?;
                let cursor = camera.get_viewport()?.get_mouse_position();
                let origin = camera.project_ray_origin(cursor).to_core();
                let direction = camera.project_ray_normal(cursor).to_core().try_normalize()?;
                (ViewLine::under_cursor(origin, direction, hand, length), camera.get_global_basis())
            }
        };
        let up = basis.col_b().to_core();
        line.end().is_finite().then_some(ViewQuery { settings, line, up, tracer })
    }

    /// The `view_source` property, or else the pawn's camera that is in use, or else its first
    /// camera.
    fn view_source(&self, user: &GodotUser) -> Option<Gd<Node3D>> {
        if let Some(chosen) = self.view.source.get::<Node3D>().filter(|it| it.is_inside_tree()) {
            return Some(chosen);
        }
        let pawn = user.pawn_node()?;
        let is_on_pawn = |camera: &Gd<Node3D>| pawn.is_ancestor_of(camera);
        let current = self.node_3d()?.get_viewport().and_then(|viewport| viewport.get_camera_3d());
        let camera = (current.map(Gd::upcast).filter(is_on_pawn))
            .or_else(|| self.view.found_camera.get().filter(is_on_pawn))
            .or_else(|| self.view.search_for_camera(&pawn))?;
        camera.is_inside_tree().then_some(camera)
    }
}

/// The pose of a view source. A camera's offsets are not in its node's transform.
fn pose_of(source: Gd<Node3D>) -> Transform3D {
    match source.try_cast::<Camera3D>() {
        Ok(camera) => camera.get_camera_transform(),
        Err(source) => source.get_global_transform(),
    }
}
