//! Convex shapes with no closed form: hulls, and whatever is stretched or sheared.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use rapier3d::math::Pose;
use rapier3d::parry::query::details::contact_support_map_support_map;
use rapier3d::parry::shape::{self as parry, SupportMap};

use super::{Segment, Separation, simplex};
use crate::shape::transformed_bounds;
use crate::{Aabb, Shape};

pub(crate) struct General {
    shape: Arc<Shape>,
    pose: DAffine3,
}

impl General {
    pub fn new(shape: Arc<Shape>, pose: DAffine3) -> Self {
        Self { shape, pose }
    }

    pub fn bounds(&self) -> Aabb {
        transformed_bounds(&self.shape.bounds(), &self.pose.as_affine3a())
    }

    pub fn separation(&self, segment: &Segment) -> Separation {
        simplex::separation(|direction| self.support(direction), segment)
            .unwrap_or_else(|| self.way_out(segment))
    }

    /// Points whose hull is the shape, or for a round one nearly so.
    pub fn corners(&self) -> Vec<DVec3> {
        if let Shape::Hull(hull) = &*self.shape {
            return hull.points.iter().map(|it| self.pose.transform_point3((*it).into())).collect();
        }
        let towards = |at: i32| DVec3::from([at % 3, at / 3 % 3, at / 9].map(f64::from)) - 1.0;
        (0..27).map(|at| self.support(towards(at))).collect()
    }

    /// For a segment that touches the shape or reaches into it.
    fn way_out(&self, segment: &Segment) -> Separation {
        // Rapier works in `f32`, so give it the problem with the segment at the origin.
        let origin = segment.center();
        let half_span = (segment.span() / 2.0).as_vec3();
        let core = parry::Segment::new(-half_span, half_span);
        let solid = Recentred { general: self, origin };
        let contact = contact_support_map_support_map(&Pose::IDENTITY, &solid, &core, f32::MAX);
        let found = contact.and_then(|contact| {
            Some((DVec3::from(contact.normal1).try_normalize()?, DVec3::from(contact.point1)))
        });
        // Rapier gives up on some exact overlaps; away from the shape's origin is then a way out.
        let away = || ((origin - self.pose.translation).normalize_or(DVec3::Y), DVec3::ZERO);
        let (normal, point) = found.unwrap_or_else(away);
        // Measured to the supporting plane, the way is sure to lead out, however rough its direction.
        let distance = Separation::from_plane(self.support(normal), normal, segment).distance;
        let point = origin + point;
        Separation { distance, point, normal }
    }

    /// The shape's farthest point along `direction`.
    fn support(&self, direction: DVec3) -> DVec3 {
        let along = self.pose.matrix3.transpose() * direction;
        let on_sphere = |radius: f32| along.normalize_or(DVec3::X) * f64::from(radius);
        let to_end = |length: f32| DVec3::Y * f64::from(length).copysign(along.y);
        let local = match &*self.shape {
            Shape::Sphere { radius } => on_sphere(*radius),
            Shape::Capsule { radius, half_length } => on_sphere(*radius) + to_end(*half_length),
            Shape::Cuboid { half_extents } => DVec3::from(*half_extents).copysign(along),
            Shape::Cylinder { radius, half_height } => {
                along.with_y(0.0).normalize_or_zero() * f64::from(*radius) + to_end(*half_height)
            }
            Shape::Hull(hull) => (hull.points.iter().map(|point| DVec3::from(*point)))
                .max_by(|a, b| a.dot(along).total_cmp(&b.dot(along)))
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

struct Recentred<'a> {
    general: &'a General,
    origin: DVec3,
}

impl SupportMap for Recentred<'_> {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        (self.general.support(direction.into()) - self.origin).as_vec3()
    }
}
