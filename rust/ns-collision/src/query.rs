//! What a mover asks a scene for.

use glam::Vec3;
use rapier3d::parry::bounding_volume::BoundingVolume;

use crate::{Aabb, BodyId, Capsule};

/// Selects the geometry that one mover may touch.
#[derive(Clone, Copy, Debug)]
pub struct Query {
    /// The mover's shape at the start of its move. A physics engine finds a one-sided mesh only from
    /// the front, so its queries are made from here.
    pub mover: Capsule,
    /// A box round all that the mover may touch. Keep it small: split a long move into several.
    pub region: Aabb,
    /// The mover's own body. It is left out, and so are its collision exceptions.
    pub body: BodyId,
    /// The layers to look on.
    pub mask: u32,
    /// Whether to include triggers.
    pub triggers: bool,
    /// For a replay, the past tick whose poses to use. `None` is the present.
    pub tick: Option<u64>,
}

impl Query {
    /// The solids within `margin` of `mover` along `motion`, on every layer, at present.
    pub fn along(mover: Capsule, motion: Vec3, margin: f32) -> Self {
        let region = mover.grown(margin).swept_bounds(motion);
        Self { mover, region, body: BodyId(0), mask: u32::MAX, triggers: false, tick: None }
    }

    /// The solids in `region`, as seen from its middle, on every layer, at present.
    pub fn within(region: Aabb) -> Self {
        Self { region, ..Self::along(Capsule::sphere(region.center(), 0.0), Vec3::ZERO, 0.0) }
    }

    /// The same query, with its region larger by `margin` on every side.
    #[must_use]
    pub fn grown(&self, margin: f32) -> Self {
        Self { region: self.region.add_half_extents(Vec3::splat(margin)), ..*self }
    }

    /// Whether this query is of the same mover as `other`, and selects at least all that it does.
    pub fn covers(&self, other: &Self) -> bool {
        self.body == other.body
            && self.mask & other.mask == other.mask
            && (self.triggers || !other.triggers)
            && self.region.contains(&other.region)
    }
}
