//! Convex shapes whose separation has no formula: hulls, and any shape that is stretched or sheared.
//!
//! Such a shape is described by its *support function*, which gives its farthest point in any
//! direction. GJK finds the distance from that. If the segment reaches into the shape, rapier's
//! expanding polytope algorithm finds the way out.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use rapier3d::math::Pose;
use rapier3d::parry::query::details::contact_support_map_support_map;
use rapier3d::parry::shape::{self as parry, SupportMap};

use super::{LineSegment, Separation, gjk};
use crate::shape::transformed_bounds;
use crate::{Aabb, Shape};

pub(crate) struct GeneralConvex {
    pub shape: Arc<Shape>,
    pub pose: DAffine3,
}

impl GeneralConvex {
    pub fn bounds(&self) -> Aabb {
        transformed_bounds(&self.shape.bounds(), &self.pose.as_affine3a())
    }

    pub fn separation(&self, segment: &LineSegment) -> Separation {
        gjk::separation(|direction| self.support(direction), segment)
            .unwrap_or_else(|| self.way_out(segment))
    }

    /// Points whose convex hull is the shape. For a round shape, the hull is an approximation.
    pub fn corners(&self) -> Vec<DVec3> {
        if let Shape::Hull(points) = &*self.shape {
            return points
                .iter()
                .map(|point| self.pose.transform_point3((*point).into()))
                .collect();
        }
        // Take the farthest point towards each cell of a 3 x 3 x 3 grid round the centre.
        let towards =
            |cell: i32| DVec3::from([cell % 3, cell / 3 % 3, cell / 9].map(f64::from)) - 1.0;
        (0..27).map(|cell| self.support(towards(cell))).collect()
    }

    /// The separation of a segment that touches the shape or reaches into it.
    fn way_out(&self, segment: &LineSegment) -> Separation {
        // Rapier works in `f32`, so give it the problem with the segment at the origin.
        let origin = segment.center();
        let half_span = (segment.span() / 2.0).as_vec3();
        let core = parry::Segment::new(-half_span, half_span);
        let solid = Recentred { general: self, origin };
        let contact = contact_support_map_support_map(&Pose::IDENTITY, &solid, &core, f32::MAX);
        let found = contact.and_then(|contact| {
            Some((DVec3::from(contact.normal1).try_normalize()?, DVec3::from(contact.point1)))
        });
        // Rapier gives up on some exact overlaps. The way out then leads away from the shape's origin.
        let away = || ((origin - self.pose.translation).normalize_or(DVec3::Y), DVec3::ZERO);
        let (normal, point) = found.unwrap_or_else(away);
        // Measure to the shape's supporting plane, so that even a rough direction leads all the way out.
        let distance = Separation::from_plane(self.support(normal), normal, segment).distance;
        let point = origin + point;
        Separation { distance, point, normal }
    }

    /// The shape's farthest point along `direction`.
    fn support(&self, direction: DVec3) -> DVec3 {
        let local_direction = self.pose.matrix3.transpose() * direction;
        let on_sphere = |radius: f32| local_direction.normalize_or(DVec3::X) * f64::from(radius);
        let to_end = |length: f32| DVec3::Y * f64::from(length).copysign(local_direction.y);
        let local = match &*self.shape {
            Shape::Sphere { radius } => on_sphere(*radius),
            Shape::Capsule { radius, half_length } => on_sphere(*radius) + to_end(*half_length),
            Shape::Cuboid { half_extents } => DVec3::from(*half_extents).copysign(local_direction),
            Shape::Cylinder { radius, half_height } => {
                local_direction.with_y(0.0).normalize_or_zero() * f64::from(*radius)
                    + to_end(*half_height)
            }
            Shape::Hull(points) => (points.iter().map(|point| DVec3::from(*point)))
                .max_by(|a, b| a.dot(local_direction).total_cmp(&b.dot(local_direction)))
                .unwrap_or_default(),
            // These become other primitives under any pose.
            Shape::Line { .. }
            | Shape::HalfSpace { .. }
            | Shape::Mesh(_)
            | Shape::Heightmap(_)
            | Shape::Unsupported => DVec3::ZERO,
        };
        self.pose.transform_point3(local)
    }
}

/// A shape as rapier sees it, moved so that `origin` is at zero.
struct Recentred<'a> {
    general: &'a GeneralConvex,
    origin: DVec3,
}

impl SupportMap for Recentred<'_> {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        (self.general.support(direction.into()) - self.origin).as_vec3()
    }
}
