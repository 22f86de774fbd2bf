//! One triangle of a mesh or a heightmap.

use glam::DVec3;

use super::{LineSegment, PrimitiveHit, Separation, TOUCHING};

pub(crate) struct Triangle {
    /// The corners, counter-clockwise as seen from the front.
    pub corners: [DVec3; 3],
    pub normal: DVec3,
    is_two_sided: bool,
}

impl Triangle {
    /// Returns `None` if the corners enclose no area.
    pub fn new(corners @ [a, b, c]: [DVec3; 3], is_two_sided: bool) -> Option<Self> {
        Some(Self { corners, normal: (b - a).cross(c - a).try_normalize()?, is_two_sided })
    }

    /// Whether the triangle is solid from the side that `point` is on.
    pub fn faces(&self, point: DVec3) -> bool {
        self.is_two_sided || self.height_of(point) >= -TOUCHING
    }

    /// Whether `point` lies straight above or below the triangle. A point on a shared edge counts
    /// for both neighbours, so that nothing slips between them.
    pub fn covers(&self, point: DVec3) -> bool {
        self.edges().iter().all(|edge| !self.is_beyond(edge, point))
    }

    /// The separation of `segment` from the triangle. The cases are tried from the cheapest on:
    ///
    /// 1. The segment passes through the face.
    /// 2. The segment's lower end is above the face.
    /// 3. The lower end is beyond an edge, and the rest of the segment leads away from that edge.
    /// 4. Otherwise the segment is measured against all three edges.
    pub fn separation(&self, segment: &LineSegment) -> Separation {
        let normal = self.normal_towards(segment.center());
        let from_face = Separation::from_plane(self.corners[0], normal, segment);
        if from_face.distance < 0.0 && self.covers(self.crossing_of_plane(segment)) {
            return from_face;
        }
        let from_edge = |(point, on_segment): (DVec3, DVec3)| {
            let touching = Separation { distance: 0.0, point, normal };
            Separation::between(point, on_segment).unwrap_or(touching)
        };
        let edges = self.edges();
        if from_face.distance >= 0.0 {
            let end = segment.lowest_along(normal);
            let passed_edges = edges.iter().filter(|edge| self.is_beyond(edge, end));
            match nearest_pair(passed_edges.map(|edge| (edge.nearest_to(end), end))) {
                None => return from_face,
                Some((on_edge, _)) if (end - on_edge).dot(segment.center() - end) >= 0.0 => {
                    return from_edge((on_edge, end));
                }
                Some(_) => {}
            }
        }
        let pairs = edges.iter().map(|edge| edge.nearest_pair(segment));
        from_edge(nearest_pair(pairs).unwrap_or_default())
    }

    /// Whether `segment` stays farther than `radius` from the triangle's plane all along `motion`.
    pub fn is_clear_of(&self, segment: &LineSegment, radius: f64, motion: DVec3) -> bool {
        let height_a = self.height_of(segment.a);
        let height_b = self.height_of(segment.b);
        let rise = self.normal.dot(motion);
        let lowest = height_a.min(height_b) + rise.min(0.0);
        let highest = height_a.max(height_b) + rise.max(0.0);
        let reach = radius + 2.0 * TOUCHING;
        lowest > reach || highest < -reach
    }

    /// The fraction of `motion` at which a capsule first touches the triangle's plane. It cannot touch
    /// the triangle sooner.
    pub fn reaches_plane_at(
        &self,
        segment: &LineSegment,
        radius: f64,
        motion: DVec3,
    ) -> Option<f64> {
        let normal = self.normal_towards(segment.center());
        let gap = Separation::from_plane(self.corners[0], normal, segment).distance - radius;
        let closing_speed = -normal.dot(motion);
        if gap <= TOUCHING { Some(0.0) } else { (closing_speed > 0.0).then(|| gap / closing_speed) }
    }

    /// Where the line from `from` along `motion` meets the triangle. The fraction may be more than 1.
    pub fn ray(&self, from: DVec3, motion: DVec3) -> Option<PrimitiveHit> {
        let normal = self.normal_towards(from);
        let closing_speed = -normal.dot(motion);
        if closing_speed <= 0.0 || !self.faces(from) {
            return None;
        }
        let fraction = self.height_of(from).abs() / closing_speed;
        let point = from + motion * fraction;
        let separation = Separation { distance: 0.0, point, normal };
        self.covers(point).then_some(PrimitiveHit { fraction, separation })
    }

    /// The point at which `segment`, whose ends are on opposite sides, crosses the triangle's plane.
    fn crossing_of_plane(&self, segment: &LineSegment) -> DVec3 {
        let height_a = self.height_of(segment.a);
        let height_b = self.height_of(segment.b);
        segment.at(height_a / (height_a - height_b))
    }

    /// Whether `point`, seen from the front, is on the outer side of `edge`.
    fn is_beyond(&self, edge: &LineSegment, point: DVec3) -> bool {
        let inwards = self.normal.cross(edge.span());
        let depth = inwards.dot(point - edge.a);
        depth < 0.0 && depth * depth > TOUCHING * TOUCHING * inwards.length_squared()
    }

    /// How far `point` is in front of the triangle's plane.
    fn height_of(&self, point: DVec3) -> f64 {
        (point - self.corners[0]).dot(self.normal)
    }

    fn normal_towards(&self, point: DVec3) -> DVec3 {
        if self.height_of(point) < 0.0 { -self.normal } else { self.normal }
    }

    fn edges(&self) -> [LineSegment; 3] {
        let [a, b, c] = self.corners;
        [LineSegment { a, b }, LineSegment { a: b, b: c }, LineSegment { a: c, b: a }]
    }
}

/// The first of the pairs whose two points are nearest to each other.
fn nearest_pair(pairs: impl Iterator<Item = (DVec3, DVec3)>) -> Option<(DVec3, DVec3)> {
    let length_squared = |(from, to): (DVec3, DVec3)| from.distance_squared(to);
    pairs.reduce(|best, pair| if length_squared(pair) < length_squared(best) { pair } else { best })
}
