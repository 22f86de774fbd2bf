//! What a mover asks a scene for, and what the search notes on its way.

use glam::Vec3;
use smallvec::SmallVec;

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
}

/// A body, with its slot in the scene. These sort by the body's id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BodySlot {
    pub id: BodyId,
    pub slot: u32,
}

/// The bodies that one search came across. The notes belong to the searcher, so that a search need
/// not write to the scene. [`Scene::record_search`](crate::Scene::record_search) hands them in.
#[derive(Default)]
pub(crate) struct SearchNotes {
    /// The slots of all the other bodies whose bounds reach the region, whatever their layers.
    pub reached: SmallVec<[u32; 4]>,
    /// The bodies that the query selected.
    pub selected: SmallVec<[BodySlot; 4]>,
    /// Scratch space for the selected characters, each with its distance from the mover.
    pub crowd: Vec<(f32, BodySlot)>,
}
