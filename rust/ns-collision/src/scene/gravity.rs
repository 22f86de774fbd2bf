//! Areas that change gravity, combined by the same rules as in Godot's physics.

use glam::{Affine3A, Vec3};
use rapier3d::parry::bounding_volume::BoundingVolume;
use smallvec::SmallVec;

use super::Scene;
use crate::shape::transformed_bounds;
use crate::{BodyId, Capsule, Nearby};

/// How an area's gravity combines with other gravity.
///
/// The areas are taken from the highest priority to the lowest, and the default gravity comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GravityOverride {
    /// Adds to the gravity so far.
    Combine,
    /// Adds to the gravity so far, and hides all that follows.
    CombineReplace,
    /// Replaces the gravity so far, and hides all that follows.
    Replace,
    /// Replaces the gravity so far.
    ReplaceCombine,
}

/// Which way an area's gravity points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GravityField {
    /// Along this vector, in world space. Its length scales the strength.
    Uniform(Vec3),
    /// Towards a point.
    Point {
        /// The point, in the area's space.
        center: Vec3,
        /// The distance at which gravity has its stated strength. It falls off with the square of
        /// the distance, unless this is zero.
        unit_distance: f32,
    },
}

/// The gravity settings of one area.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GravityArea {
    /// How it combines with other gravity.
    pub mode: GravityOverride,
    /// An area with a higher priority is taken first.
    pub priority: i32,
    /// The layers of the bodies that it acts on.
    pub mask: u32,
    /// The acceleration, in m/s².
    pub strength: f32,
    /// Which way it points.
    pub field: GravityField,
}

impl GravityArea {
    fn acceleration_at(&self, position: Vec3, area_pose: &Affine3A) -> Vec3 {
        match self.field {
            GravityField::Uniform(direction) => direction * self.strength,
            GravityField::Point { center, unit_distance } => {
                let offset = area_pose.transform_point3(center) - position;
                let (direction, distance) = offset.normalize_and_length();
                if distance == 0.0 {
                    return Vec3::ZERO;
                }
                let nearness = if unit_distance > 0.0 { unit_distance / distance } else { 1.0 };
                let falloff = nearness * nearness;
                direction * self.strength * falloff
            }
        }
    }
}

/// The gravity that the areas round a body give it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AreaGravity {
    /// The sum of the areas' gravity.
    pub acceleration: Vec3,
    /// Whether that takes the place of the default gravity. Otherwise the two add up.
    pub replaces_default: bool,
    /// Whether point gravity is part of it.
    pub has_point_gravity: bool,
}

impl AreaGravity {
    /// The whole gravity on a body that would have `default` outside every area.
    pub fn total(&self, default: Vec3) -> Vec3 {
        if self.replaces_default { self.acceleration } else { self.acceleration + default }
    }
}

impl Scene {
    /// Sets how an area changes gravity. `None` is for an area that does not.
    pub fn set_gravity(&mut self, id: BodyId, gravity: Option<GravityArea>) {
        match gravity {
            Some(gravity) => self.gravity_areas.insert(id, gravity),
            None => self.gravity_areas.remove(&id),
        };
    }

    /// How an area changes gravity, if it does.
    pub fn gravity_of(&self, id: BodyId) -> Option<GravityArea> {
        self.gravity_areas.get(&id).copied()
    }

    /// The gravity of the areas that `capsule` overlaps, on a past tick or at present.
    ///
    /// The capsule is the shape of a body on `layer`, and gravity acts at its centre. The overlap
    /// tests use `scratch`, so keep it for the next call.
    pub fn area_gravity(
        &self,
        capsule: Capsule,
        layer: u32,
        tick: Option<u64>,
        scratch: &mut Nearby,
    ) -> AreaGravity {
        let mut sum = AreaGravity::default();
        if self.gravity_areas.is_empty() {
            return sum;
        }
        for (id, area) in self.gravity_areas_near(capsule, layer, tick) {
            let Some(pose) = self.pose_if_overlapped(id, capsule, tick, scratch) else { continue };
            if matches!(area.mode, GravityOverride::Replace | GravityOverride::ReplaceCombine) {
                sum = AreaGravity::default();
            }
            sum.acceleration += area.acceleration_at(capsule.center(), &pose);
            sum.has_point_gravity |= matches!(area.field, GravityField::Point { .. });
            if matches!(area.mode, GravityOverride::Replace | GravityOverride::CombineReplace) {
                sum.replaces_default = true;
                break;
            }
        }
        sum
    }

    /// The areas that may act on `capsule`, from the highest priority to the lowest.
    fn gravity_areas_near(
        &self,
        capsule: Capsule,
        layer: u32,
        tick: Option<u64>,
    ) -> SmallVec<[(BodyId, &GravityArea); 8]> {
        let mut areas = SmallVec::<[_; 8]>::new();
        self.visit_slots(&capsule.swept_bounds(Vec3::ZERO), tick, |slot| {
            let id = self.bodies[slot as usize].id;
            let area = self.gravity_areas.get(&id).filter(|area| area.mask & layer != 0);
            areas.extend(area.map(|area| (id, area)));
        });
        areas.sort_unstable_by_key(|(id, area)| (std::cmp::Reverse(area.priority), *id));
        areas.dedup_by_key(|(id, _)| *id);
        areas
    }

    /// The pose of the area `id`, if `capsule` overlaps one of its shapes.
    fn pose_if_overlapped(
        &self,
        id: BodyId,
        capsule: Capsule,
        tick: Option<u64>,
        scratch: &mut Nearby,
    ) -> Option<Affine3A> {
        let area = self.find(id)?;
        let pose = area.motions.at(tick).pose;
        let region = capsule.swept_bounds(Vec3::ZERO);
        if !transformed_bounds(&area.local_bounds?, &pose).intersects(&region) {
            return None;
        }
        scratch.fill(region, [area.as_found(tick)]);
        let is_overlapped = scratch.triggers(capsule, Vec3::ZERO).next().is_some();
        is_overlapped.then_some(pose)
    }
}
