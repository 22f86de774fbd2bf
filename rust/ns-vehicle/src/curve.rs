//! A piecewise linear function, for torque curves and the like.

use serde::{Deserialize, Serialize};

/// Straight lines between points, and level beyond the first and the last. A curve with no points is
/// unset, and the setting that holds it then uses a built-in curve.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<(f32, f32)>", into = "Vec<(f32, f32)>")]
pub struct LinearCurve(Vec<(f32, f32)>);

/// The error for points that do not make a curve.
#[derive(Debug, thiserror::Error)]
#[error("a curve's points must be within ±1e9, and in the order of their first numbers")]
pub struct CurveError;

impl TryFrom<Vec<(f32, f32)>> for LinearCurve {
    type Error = CurveError;

    fn try_from(points: Vec<(f32, f32)>) -> Result<Self, CurveError> {
        const MAX_VALUE: f32 = 1e9;
        let is_in_range = points.iter().all(|(x, y)| x.abs() <= MAX_VALUE && y.abs() <= MAX_VALUE);
        let is_sorted = points.is_sorted_by(|a, b| a.0 <= b.0);
        if is_in_range && is_sorted { Ok(Self(points)) } else { Err(CurveError) }
    }
}

impl From<LinearCurve> for Vec<(f32, f32)> {
    fn from(curve: LinearCurve) -> Self {
        curve.0
    }
}

impl LinearCurve {
    /// The points, from left to right.
    pub fn points(&self) -> &[(f32, f32)] {
        &self.0
    }

    /// Whether it has no points.
    pub fn is_unset(&self) -> bool {
        self.0.is_empty()
    }

    /// The value at `x`, unless the curve is unset.
    pub fn sample(&self, x: f32) -> Option<f32> {
        let next = self.0.partition_point(|point| point.0 <= x);
        let (x0, y0) = *self.0.get(next.saturating_sub(1))?;
        Some(match self.0.get(next) {
            Some(&(x1, y1)) if next > 0 => y0 + (y1 - y0) * (x - x0) / (x1 - x0),
            _ => y0,
        })
    }

    /// The greatest value, unless the curve is unset.
    pub fn peak(&self) -> Option<f32> {
        self.0.iter().map(|point| point.1).reduce(f32::max)
    }
}
