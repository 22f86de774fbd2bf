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
        self.edges().iter().all(|edge| {
            let inwards = self.normal.cross(edge.span());
            let depth = inwards.dot(point - edge.a);
            depth >= 0.0 || depth * depth <= TOUCHING * TOUCHING * inwards.length_squared()
        })
    }

    pub fn separation(&self, segment: &Segment) -> Separation {
        let normal = self.normal_towards(segment.center());
        let face = Separation::from_plane(self.corners[0], normal, segment);
        let nearest_to_plane = if face.distance >= 0.0 {
            face.point
        } else {
            let (from, to) = (self.height_of(segment.a), self.height_of(segment.b));
            segment.at(from / (from - to))
        };
        if self.covers(nearest_to_plane) {
            return face;
        }
        // Most often the lowest end is nearest. It is if the segment leads away from there.
        let end = segment.lowest_along(normal);
        let mut pair = self.nearest_edge(|edge| (edge.nearest_to(end), end));
        if face.distance < 0.0 || (end - pair.0).dot(segment.center() - end) < 0.0 {
            pair = self.nearest_edge(|edge| edge.nearest_pair(segment));
        }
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

    /// The nearest of the pairs of points that `pair` gives for the edges.
    fn nearest_edge(&self, pair: impl Fn(&Segment) -> (DVec3, DVec3)) -> (DVec3, DVec3) {
        let [first, second, third] = &self.edges();
        let nearer = |a: (DVec3, DVec3), b: (DVec3, DVec3)| {
            if b.0.distance_squared(b.1) < a.0.distance_squared(a.1) { b } else { a }
        };
        nearer(nearer(pair(first), pair(second)), pair(third))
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
