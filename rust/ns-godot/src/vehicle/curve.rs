//! A `Curve` property, kept as points that the simulation can read.

use godot::classes::Curve;
use godot::classes::curve::TangentMode;
use godot::prelude::*;

use crate::support::report;
use crate::support::settings::Shared;

/// How many straight lines stand for a bent part between two points.
const PIECES: i32 = 12;

/// Holds a `Curve`, and samples it again whenever it changes.
#[derive(Default)]
pub struct CurveSlot {
    source: Option<(Gd<Curve>, Callable)>,
    pub points: Shared<ns_vehicle::Curve>,
}

impl CurveSlot {
    pub fn get(&self) -> Option<Gd<Curve>> {
        self.source.as_ref().map(|(curve, _)| curve.clone())
    }

    pub fn set(&mut self, curve: Option<Gd<Curve>>) {
        self.disconnect();
        self.points.edit(|points| *points = ns_vehicle::Curve::default());
        let Some(mut curve) = curve else { return };
        resample(&curve, &self.points);
        let (id, points) = (curve.instance_id(), self.points.clone());
        let on_change = Callable::from_sync_fn("resample", move |_| {
            if let Ok(curve) = Gd::try_from_instance_id(id) {
                resample(&curve, &points);
            }
        });
        curve.connect("changed", &on_change);
        self.source = Some((curve, on_change));
    }

    /// Holds a new `Curve` of straight lines through `points`, or none if they are unset.
    pub fn set_points(&mut self, points: &ns_vehicle::Curve) {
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

    fn disconnect(&mut self) {
        if let Some((mut curve, on_change)) = self.source.take() {
            curve.disconnect("changed", &on_change);
        }
    }
}

impl Drop for CurveSlot {
    fn drop(&mut self) {
        self.disconnect();
    }
}

fn resample(curve: &Gd<Curve>, into: &Shared<ns_vehicle::Curve>) {
    let mut points = Vec::new();
    for index in 0..curve.get_point_count() {
        let end = curve.get_point_position(index);
        let is_bent = index > 0
            && (curve.get_point_right_mode(index - 1) != TangentMode::LINEAR
                || curve.get_point_left_mode(index) != TangentMode::LINEAR);
        if is_bent {
            let start = curve.get_point_position(index - 1).x;
            let between =
                (1..PIECES).map(|piece| start + (end.x - start) * piece as f32 / PIECES as f32);
            points.extend(between.map(|x| (x, curve.sample(x))));
        }
        points.push((end.x, end.y));
    }
    match points.try_into() {
        Ok(points) => into.edit(|old| *old = points),
        Err(error) => report::error(curve, error),
    }
}
