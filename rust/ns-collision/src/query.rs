//! How a mover asks for the geometry round it.

use glam::Vec3;

use crate::{Aabb, BodyId, Capsule};

/// Selects the geometry that one mover may touch.
#[derive(Clone, Copy, Debug)]
pub struct Query {
    /// The mover where it starts. An engine finds a one-sided mesh only from its front, and looks
    /// from here.
    pub mover: Capsule,
    /// Holds all that the mover may touch. Keep it small: split a long move into several.
    pub region: Aabb,
    /// The mover's own body, which is left out along with its exceptions.
    pub body: BodyId,
    /// The layers to look on.
    pub mask: u32,
    /// Whether to include triggers.
    pub triggers: bool,
    /// A past tick whose poses to use, for a replay. `None` is the present.
    pub tick: Option<u64>,
}

impl Query {
    /// The solids within `margin` of `mover` along `motion`, on every layer, at present.
    pub fn along(mover: Capsule, motion: Vec3, margin: f32) -> Self {
        let region = mover.grown(margin).swept_bounds(motion);
        Self { mover, region, body: BodyId(0), mask: u32::MAX, triggers: false, tick: None }
    }
}
