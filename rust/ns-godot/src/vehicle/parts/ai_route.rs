//! The line that an `NsVehicleAI` follows: a `Path3D`'s curve, or the way to a target.

use glam::Vec3;
use godot::classes::{Curve3D, Engine};
use godot::prelude::*;
use ns_vehicle::ai::DrivingLine;

use crate::support::convert::{ToCore, ToEngine};

const SERVER: &str = "NavigationServer3D";
/// A way is searched for again after this long, in seconds.
const SEARCH_PERIOD: f32 = 0.5;

/// A curve as a line.
#[derive(Default)]
pub struct PathLine {
    pub line: Option<DrivingLine>,
    /// The curve's baked points when the line was made. Godot copies its array on any change, so the
    /// same address means the same points.
    baked_points: PackedVector3Array,
}

impl PathLine {
    /// Makes the line again if `curve` has changed. Returns whether that has replaced another line.
    pub fn update(&mut self, curve: &Gd<Curve3D>) -> bool {
        let points = curve.get_baked_points();
        if std::ptr::eq(points.as_slice(), self.baked_points.as_slice()) {
            return false;
        }
        let line = DrivingLine::new(points.as_slice().iter().map(|point| point.to_core()));
        self.baked_points = points;
        std::mem::replace(&mut self.line, line).is_some()
    }
}

/// The way to a target, on the world's navigation map if that has one.
#[derive(Default)]
pub struct TargetWay {
    /// The corners between the start and the destination, from the last search.
    corners: Vec<Vec3>,
    /// Where the vehicle was then.
    start: Vec3,
    search_wait: f32,
}

impl TargetWay {
    /// The line from the vehicle at `position` to `destination`.
    pub fn line(
        &mut self,
        (map, layers): (Rid, u32),
        position: Vec3,
        destination: Vec3,
        delta: f32,
    ) -> Option<DrivingLine> {
        self.search_wait -= delta;
        if self.search_wait <= 0.0 {
            self.search_wait = SEARCH_PERIOD;
            self.start = position;
            self.corners = find_corners(map, layers, position, destination).unwrap_or_default();
        }
        let start = if self.corners.is_empty() { position } else { self.start };
        let corners = self.corners.iter().copied();
        DrivingLine::open([start].into_iter().chain(corners).chain([destination]))
    }

    /// Makes the next call search again.
    pub fn forget(&mut self) {
        self.search_wait = 0.0;
    }
}

fn find_corners(map: Rid, layers: u32, from: Vec3, to: Vec3) -> Option<Vec<Vec3>> {
    // The engine marks this class as experimental, so it has no binding. A build may also leave it out.
    let engine = Engine::singleton();
    let mut server = engine.has_singleton(SERVER).then(|| engine.get_singleton(SERVER))??;
    // The engine logs an error for a search of a map that it has not built yet.
    if layers == 0 || !server.call("map_get_iteration_id", vslice![map]).booleanize() {
        return None;
    }
    let path =
        server.call("map_get_path", vslice![map, from.to_engine(), to.to_engine(), true, layers]);
    let path = path.try_to::<PackedVector3Array>().ok()?;
    let [_, corners @ .., _] = path.as_slice() else { return None };
    Some(corners.iter().map(|corner| corner.to_core()).collect())
}
