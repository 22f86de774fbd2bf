//! A `Curve` property, kept as points that the simulation can read.

use godot::classes::Curve;
use godot::classes::curve::TangentMode;
use godot::prelude::*;
use ns_vehicle::{CurveError, LinearCurve};

use crate::support::connection::SignalConnection;
use crate::support::report;
use crate::support::settings::SharedSettings;

/// The number of straight segments that replace a bent part of a curve between two points.
const SEGMENTS: i32 = 12;

/// Holds the `Curve` of one property, and listens for its changes.
#[derive(Default)]
pub struct CurveSlot {
    curve: Option<Gd<Curve>>,
    connection: Option<SignalConnection>,
    pub points: CurvePoints,
}

/// The points of a [`CurveSlot`], which the simulation shares. So it needs no `Gd::bind` of the
/// resource that has the slot, which would be slow.
#[derive(Clone, Default)]
pub struct CurvePoints(pub SharedSettings<Samples>);

/// The result of the last sampling.
#[derive(Clone, Default)]
pub struct Samples {
    segments: LinearCurve,
    /// The curve, if it may have changed since the points were sampled.
    changed_curve: Option<InstanceId>,
}

impl CurvePoints {
    /// Updates `target`, sampling the curve again if it has changed. If the curve has become invalid,
    /// that is reported, and its last valid shape stays.
    pub fn copy_to(&self, target: &mut LinearCurve) {
        let changed_curve = self.0.with(|samples| samples.changed_curve);
        if let Some(curve) = changed_curve.and_then(|id| Gd::try_from_instance_id(id).ok()) {
            match sample(&curve) {
                Ok(segments) => self.0.edit(|samples| samples.segments = segments),
                Err(error) => report::error(&curve, error),
            }
            // The editor does not listen for changes, and so samples on every read.
            if !crate::editor::is_open() {
                self.0.edit(|samples| samples.changed_curve = None);
            }
        }
        self.0.with(|samples| {
            if samples.segments != *target {
                target.clone_from(&samples.segments);
            }
        });
    }
}

impl CurveSlot {
    pub fn get(&self) -> Option<Gd<Curve>> {
        self.curve.clone()
    }

    pub fn set(&mut self, curve: Option<Gd<Curve>>) {
        self.connection = None;
        let changed_curve = curve.as_ref().map(Gd::instance_id);
        let points = self.points.clone();
        points.0.edit(|samples| *samples = Samples { changed_curve, ..Samples::default() });
        self.curve = curve;
        // In the editor, a connected closure would not survive a reload of the library.
        if let Some(curve) = &self.curve
            && !crate::editor::is_open()
        {
            let mark = move |_: &[&Variant]| {
                points.0.edit(|samples| samples.changed_curve = changed_curve)
            };
            self.connection = Some(SignalConnection::new(curve, "changed", mark));
        }
    }

    /// Holds a new `Curve` of straight lines through `points`, or none if they are unset.
    pub fn set_points(&mut self, points: &LinearCurve) {
        self.set((!points.is_unset()).then(|| {
            let mut curve = Curve::new_gd();
            let points = points.points().iter().map(|(x, y)| Vector2::new(*x, *y));
            let least = points.clone().fold(Vector2::ZERO, Vector2::coord_min);
            let most = points.clone().fold(Vector2::ONE, Vector2::coord_max);
            curve.set_min_domain(least.x);
            curve.set_max_domain(most.x);
            curve.set_min_value(least.y);
            curve.set_max_value(most.y);
            for point in points {
                let straight = TangentMode::LINEAR;
                curve.add_point_ex(point).left_mode(straight).right_mode(straight).done();
            }
            curve
        }));
    }
}

/// Turns a `Curve` into straight segments.
fn sample(curve: &Gd<Curve>) -> Result<LinearCurve, CurveError> {
    let mut points = Vec::new();
    for index in 0..curve.get_point_count() {
        let end = curve.get_point_position(index);
        let is_bent = index > 0
            && (curve.get_point_right_mode(index - 1) != TangentMode::LINEAR
                || curve.get_point_left_mode(index) != TangentMode::LINEAR);
        if is_bent {
            let start = curve.get_point_position(index - 1).x;
            let between = (1..SEGMENTS)
                .map(|segment| start + (end.x - start) * segment as f32 / SEGMENTS as f32);
            points.extend(between.map(|x| (x, curve.sample(x))));
        }
        points.push((end.x, end.y));
    }
    points.try_into()
}
