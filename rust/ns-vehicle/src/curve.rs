//! A function given by points.

use serde::{Deserialize, Serialize};

/// Straight lines between points, and level beyond the ends. With no points it is unset.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<(f32, f32)>", into = "Vec<(f32, f32)>")]
pub struct Curve(Vec<(f32, f32)>);

/// Points that make no curve.
#[derive(Debug, thiserror::Error)]
#[error("a curve's points must be within ±1e9, and in the order of their first numbers")]
pub struct CurveError;

impl TryFrom<Vec<(f32, f32)>> for Curve {
    type Error = CurveError;

    fn try_from(points: Vec<(f32, f32)>) -> Result<Self, CurveError> {
        const LARGEST: f32 = 1e9;
        let is_sound = points.iter().all(|(x, y)| x.abs() <= LARGEST && y.abs() <= LARGEST)
            && points.is_sorted_by(|a, b| a.0 <= b.0);
        is_sound.then_some(Self(points)).ok_or(CurveError)
    }
}

impl From<Curve> for Vec<(f32, f32)> {
    fn from(curve: Curve) -> Self {
        curve.0
    }
}

impl Curve {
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
        let (left, low) = *self.0.get(next.saturating_sub(1))?;
        Some(match self.0.get(next) {
            Some(&(right, high)) if next > 0 => low + (high - low) * (x - left) / (right - left),
            _ => low,
        })
    }

    /// The greatest value, unless the curve is unset.
    pub fn peak(&self) -> Option<f32> {
        self.0.iter().map(|point| point.1).reduce(f32::max)
    }
}
