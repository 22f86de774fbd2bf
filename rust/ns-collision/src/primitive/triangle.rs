//! One triangle of a mesh or a heightmap.

use glam::DVec3;

use super::{Segment, Separation, TOUCHING};

pub(crate) struct Triangle {
    /// Counter-clockwise from the front.
    pub corners: [DVec3; 3],
    pub normal: DVec3,
    is_two_sided: bool,
}

impl Triangle {
    /// `None` where the corners enclose no area.
    pub fn new(corners @ [a, b, c]: [DVec3; 3], is_two_sided: bool) -> Option<Self> {
        Some(Self { corners, normal: (b - a).cross(c - a).try_normalize()?, is_two_sided })
    }

    pub fn faces(&self, point: DVec3) -> bool {
        self.is_two_sided || self.height_of(point) >= -TOUCHING
    }

    /// Whether `point` lies straight above or below the triangle. A point on a shared edge counts
    /// for both neighbours, so that nothing slips between them.
    pub fn covers(&self, point: DVec3) -> bool {
        self.edges().iter().all(|edge| !self.is_beyond(edge, point))
    }

    pub fn separation(&self, segment: &Segment) -> Separation {
        let normal = self.normal_towards(segment.center());
        let face = Separation::from_plane(self.corners[0], normal, segment);
        if face.distance < 0.0 {
            let (from, to) = (self.height_of(segment.a), self.height_of(segment.b));
            if self.covers(segment.at(from / (from - to))) {
                return face;
            }
        }
        // Most often the lowest end is nearest: to the face, or to an edge that it is beyond. It is if
        // the segment leads away from there.
        let (end, edges) = (segment.lowest_along(normal), self.edges());
        let passed = edges.iter().filter(|edge| self.is_beyond(edge, end));
        let pair = match nearest(passed.map(|edge| (edge.nearest_to(end), end))) {
            None if face.distance >= 0.0 => return face,
            Some((point, _))
                if face.distance >= 0.0 && (end - point).dot(segment.center() - end) >= 0.0 =>
            {
                (point, end)
            }
            _ => nearest(edges.iter().map(|edge| edge.nearest_pair(segment))).unwrap_or_default(),
        };
        let (point, on_segment) = pair;
        Separation::between(point, on_segment).unwrap_or(Separation {
            distance: 0.0,
            point,
            normal,
        })
    }

    /// Whether `segment` stays farther than `reach` from the triangle's plane all along `motion`.
    pub fn is_clear_of(&self, segment: &Segment, reach: f64, motion: DVec3) -> bool {
        let (a, b, rise) =
            (self.height_of(segment.a), self.height_of(segment.b), self.normal.dot(motion));
        let reach = reach + 2.0 * TOUCHING;
        a.min(b) + rise.min(0.0) > reach || a.max(b) + rise.max(0.0) < -reach
    }

    /// The fraction of `motion` at which a capsule first touches the triangle's plane. It cannot touch
    /// the triangle sooner.
    pub fn reaches_plane_at(&self, segment: &Segment, radius: f64, motion: DVec3) -> Option<f64> {
        let normal = self.normal_towards(segment.center());
        let gap = Separation::from_plane(self.corners[0], normal, segment).distance - radius;
        let closing_speed = -normal.dot(motion);
        if gap <= TOUCHING { Some(0.0) } else { (closing_speed > 0.0).then(|| gap / closing_speed) }
    }

    pub fn ray(&self, from: DVec3, motion: DVec3) -> Option<(f64, Separation)> {
        let normal = self.normal_towards(from);
        let closing_speed = -normal.dot(motion);
        if closing_speed <= 0.0 || !self.faces(from) {
            return None;
        }
        let fraction = self.height_of(from).abs() / closing_speed;
        let point = from + motion * fraction;
        self.covers(point).then_some((fraction, Separation { distance: 0.0, point, normal }))
    }

    /// Whether `point`, seen from the front, is on the outer side of `edge`.
    fn is_beyond(&self, edge: &Segment, point: DVec3) -> bool {
        let inwards = self.normal.cross(edge.span());
        let depth = inwards.dot(point - edge.a);
        depth < 0.0 && depth * depth > TOUCHING * TOUCHING * inwards.length_squared()
    }

    fn height_of(&self, point: DVec3) -> f64 {
        (point - self.corners[0]).dot(self.normal)
    }

    fn normal_towards(&self, point: DVec3) -> DVec3 {
        if self.height_of(point) < 0.0 { -self.normal } else { self.normal }
    }

    fn edges(&self) -> [Segment; 3] {
        let [a, b, c] = self.corners;
        [Segment { a, b }, Segment { a: b, b: c }, Segment { a: c, b: a }]
    }
}

/// The pair of points that are nearest to each other.
fn nearest(pairs: impl Iterator<Item = (DVec3, DVec3)>) -> Option<(DVec3, DVec3)> {
    pairs.reduce(|a, b| if b.0.distance_squared(b.1) < a.0.distance_squared(a.1) { b } else { a })
}
