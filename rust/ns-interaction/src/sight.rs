//! Finds a point of an object that a viewer can see.
//!
//! One line of sight is not enough: a railing, a drawer's front or a door frame can hide the
//! nearest point of something that is in plain view. So a [`SightSearch`] tries points in this
//! order:
//!
//! 1. The points that the caller expects to be visible, such as the one under the crosshair.
//! 2. Points that are spread evenly over the side of the object that faces the viewer.
//!
//! Only the game can trace a line, and that is slow. So each obstacle that a trace meets is
//! remembered, and a point that it hides too is passed over with no trace. A wall costs one trace.

use glam::{Vec3, Vec4};
use ns_collision::{Aabb, ConvexPiece, Nearest, PlacedShape};

use crate::{SmallList, Text};

/// The angle between neighbouring samples, as the viewer sees them, in radians: about 2°.
const SAMPLE_SPACING: f32 = 0.035;
/// Even a tiny object gets this many samples, since most of it may be hidden.
const MIN_SAMPLES: usize = 32;
/// A large object gets no more samples than this.
const MAX_SAMPLES: usize = 256;
/// A search gives up after this many traces that were blocked.
const MAX_TRACES: usize = 32;

/// The step of a low-discrepancy sequence. Adding these fractions again and again, and dropping the
/// whole part, fills a unit cube of four dimensions evenly. They are the inverse powers of the root
/// of x⁵ = x + 1.
const SAMPLE_STEP: Vec4 = Vec4::new(0.856_674_9, 0.733_891_9, 0.628_706_7, 0.538_597_3);

/// What a line of sight met before its end.
pub struct Obstacle {
    /// The obstacle's name, for a message.
    pub name: Text,
    /// The obstacle's convex pieces round the place where the line met it, as far as they are
    /// known.
    pub pieces: SmallList<ConvexPiece>,
}

/// The shape that is nearest to `point`, and that shape's nearest point.
pub fn nearest_shape(shapes: &[PlacedShape], point: Vec3) -> Option<(&PlacedShape, Nearest)> {
    let measured = shapes.iter().filter_map(|shape| Some((shape, shape.nearest_to_point(point)?)));
    measured.min_by(|(_, a), (_, b)| a.distance.total_cmp(&b.distance))
}

/// A search for a visible point, from one place.
pub struct SightSearch<'a> {
    /// The place.
    pub viewer: Vec3,
    /// Whether a point would do if it were visible: whether it is within reach, say.
    pub accepts: &'a dyn Fn(Vec3) -> bool,
    /// What hides a point from the viewer.
    pub trace: &'a dyn Fn(Vec3) -> Option<Obstacle>,
}

/// The obstacles that the traces of one search have met so far.
#[derive(Default)]
struct Occluders {
    trace_count: usize,
    pieces: SmallList<ConvexPiece>,
    first_name: Option<Text>,
}

impl SightSearch<'_> {
    /// The first acceptable and visible point: one of the `expected`, or else one on `shapes` within
    /// `region`. The error is the name of the first thing that was in the way.
    pub fn find(
        &self,
        expected: impl IntoIterator<Item = Vec3>,
        shapes: &[PlacedShape],
        region: &Aabb,
    ) -> Result<Vec3, Text> {
        let mut met = Occluders::default();
        let found = expected.into_iter().find(|point| self.is_visible(*point, &mut met));
        let found = found.or_else(|| self.sample(shapes, region, &mut met));
        found.ok_or(met.first_name.unwrap_or_default())
    }

    /// Tries points that are spread evenly over the side of the shapes that faces the viewer.
    fn sample(&self, shapes: &[PlacedShape], region: &Aabb, met: &mut Occluders) -> Option<Vec3> {
        if shapes.iter().all(|shape| self.is_wholly_hidden(shape, met)) {
            return None;
        }
        let surface = facing_surface(self.viewer, shapes, region);
        let size = surface.last()?.cumulative_size;
        let sample_count = (size / (SAMPLE_SPACING * SAMPLE_SPACING)) as usize;
        // One of the four fractions chooses a patch, and three choose a place in its bounds.
        let mut fractions = Vec4::splat(0.5);
        for _ in 0..sample_count.clamp(MIN_SAMPLES, MAX_SAMPLES) {
            if met.trace_count >= MAX_TRACES {
                break;
            }
            let index = surface.partition_point(|patch| patch.cumulative_size < fractions.w * size);
            let SurfacePatch { piece, bounds, .. } = surface.get(index)?;
            let place = bounds.mins + bounds.extents() * fractions.truncate();
            // The sample is the point of the piece that the viewer sees in that place, or nearest to it.
            let on_piece = piece.nearest_point(place);
            let point = piece.ray(self.viewer, on_piece).unwrap_or(on_piece);
            if self.is_visible(point, met) {
                return Some(point);
            }
            fractions = (fractions + SAMPLE_STEP).fract();
        }
        None
    }

    /// The shadow of a convex obstacle is convex, so one that hides all corners of the box round a
    /// shape hides the whole shape.
    fn is_wholly_hidden(&self, shape: &PlacedShape, met: &Occluders) -> bool {
        if met.pieces.is_empty() {
            return false;
        }
        let corners =
            shape.shape.bounds().vertices().map(|corner| shape.pose.transform_point3(corner));
        let hides_all = |occluder: &ConvexPiece| {
            corners.iter().all(|corner| occluder.ray(self.viewer, *corner).is_some())
        };
        met.pieces.iter().any(hides_all)
    }

    fn is_visible(&self, point: Vec3, met: &mut Occluders) -> bool {
        let hides = |occluder: &ConvexPiece| occluder.ray(self.viewer, point).is_some();
        if !(self.accepts)(point) || met.pieces.iter().any(hides) {
            return false;
        }
        let Some(obstacle) = (self.trace)(point) else { return true };
        met.trace_count += 1;
        met.pieces.extend(obstacle.pieces);
        met.first_name.get_or_insert(obstacle.name);
        false
    }
}

/// The part of a convex piece that lies in the searched region.
struct SurfacePatch {
    piece: ConvexPiece,
    bounds: Aabb,
    /// The apparent size of this patch and of all before it, in square radians.
    cumulative_size: f32,
}

/// The pieces of an object that face a viewer.
fn facing_surface(viewer: Vec3, shapes: &[PlacedShape], region: &Aabb) -> SmallList<SurfacePatch> {
    let mut patches = SmallList::new();
    let mut cumulative_size = 0.0;
    for shape in shapes {
        shape.each_piece(region, |piece| {
            if let Some(bounds) = piece.bounds().intersection(region)
                && piece.faces(viewer)
            {
                cumulative_size += apparent_size(&bounds, viewer);
                patches.push(SurfacePatch { piece, bounds, cumulative_size });
            }
        });
    }
    patches
}

/// Roughly how much of the view a box fills, in square radians.
fn apparent_size(bounds: &Aabb, viewer: Vec3) -> f32 {
    let diagonal = bounds.extents().length();
    let distance = bounds.center().distance(viewer).max(diagonal / 2.0).max(f32::EPSILON);
    let angle = diagonal / distance;
    angle * angle
}
