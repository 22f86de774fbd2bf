//! Where a vehicle can be put back on its wheels.
//!
//! 1. The spot where the vehicle lies is tried first, and then rings round it, nearest first.
//! 2. At each, the vehicle and its trailers are laid along the ground, and raised until they have room.
//! 3. Each of them needs a free path from where it is. The place is firm if every wheel has ground.

use glam::{Quat, Vec3};
use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::intersection_test;

use super::{Footing, Gather, RigidShape, SearchSpace, safest};
use crate::{Aabb, Convex};

/// The radii of the rings, in metres.
const RING_RADII: [f32; 6] = [0.25, 0.5, 1.0, 1.5, 2.25, 3.0];
/// How many spots each ring has.
const SPOTS_IN_A_RING: u8 = 8;
/// The heights above the ground that are tried, in metres.
const LIFT_HEIGHTS: [f32; 5] = [0.02, 0.15, 0.3, 0.6, 1.0];
/// A wheel that is at most this far above the ground lands without tipping the vehicle, in metres.
const MAX_FIRM_GAP: f32 = 0.2;
/// A wheel that is farther than this above the ground has none, in metres.
const MAX_WHEEL_DROP: f32 = 0.6;
/// The cosine of the steepest ground that a vehicle is laid along: 40°.
const MIN_GROUND_COSINE: f32 = 0.766;

/// A wheel, in the space of the body that it carries.
#[derive(Clone, Copy, Debug)]
pub struct RecoveryWheel {
    /// Its centre.
    pub hub: Vec3,
    /// Its radius.
    pub radius: f32,
}

/// A vehicle's own body, or a trailer.
#[derive(Clone)]
pub struct VehiclePart {
    /// The body.
    pub shape: RigidShape,
    /// The wheels that carry it.
    pub wheels: Vec<RecoveryWheel>,
    /// For a trailer: the index of the earlier part that tows it, and the hitch in that part's space.
    pub towed_by: Option<(usize, Vec3)>,
    /// For a trailer: the hitch in its own space.
    pub hitch: Vec3,
    /// For a trailer whose hitch does not let it swing sideways: its rotation in its tractor's space.
    pub fixed_rotation: Option<Quat>,
}

/// A vehicle that is to be put back on its wheels.
pub struct RecoverySearch<'a> {
    /// The vehicle's own body, and then its trailers.
    pub parts: &'a [VehiclePart],
    /// The layers that the vehicle collides with.
    pub mask: u32,
    /// The direction against gravity.
    pub up: Vec3,
}

impl RecoverySearch<'_> {
    /// The new position and rotation of each part, or `None` if there is no room.
    pub fn run(&self, gather: Gather) -> Option<Vec<(Vec3, Quat)>> {
        let vehicle = &self.parts.first()?.shape;
        let center = vehicle.center_near(vehicle.position);
        let farthest_point =
            |part: &VehiclePart| part.shape.position.distance(center) + part.shape.radius();
        let size = self.parts.iter().map(farthest_point).fold(0.0, f32::max);
        let reach = size + RING_RADII[RING_RADII.len() - 1] + LIFT_HEIGHTS[LIFT_HEIGHTS.len() - 1];
        let mut space =
            SearchSpace::gather(gather, vehicle.body, self.mask, center, reach, self.up);
        for part in self.parts {
            space.remove(part.shape.body);
        }
        let solids = space
            .nearby
            .convex_shapes(center)
            .map(|(_, (pose, shape))| (shape.compute_aabb(&pose), (pose, shape)))
            .collect();
        let survey = RecoverySurvey { parts: self.parts, space, center, solids };

        let sideways = survey.heading(vehicle).cross(self.up);
        let ring = |radius| survey.space.ring(sideways, SPOTS_IN_A_RING, radius);
        let rings = RING_RADII.into_iter().flat_map(ring);
        let offsets = std::iter::once(Vec3::ZERO).chain(rings);
        let (placed, _) = safest(offsets.filter_map(|offset| survey.try_spot(offset)))?;
        Some(placed.iter().map(|shape| (shape.position, shape.rotation)).collect())
    }
}

/// What is known of the vehicle's surroundings.
struct RecoverySurvey<'a> {
    parts: &'a [VehiclePart],
    space: SearchSpace,
    /// A point inside the vehicle, where it is now.
    center: Vec3,
    /// The solids and their bounds, measured from `center`.
    solids: Vec<(Aabb, Convex)>,
}

impl RecoverySurvey<'_> {
    /// The lowest place with room at a level `offset` from the vehicle.
    fn try_spot(&self, offset: Vec3) -> Option<(Vec<RigidShape>, Footing)> {
        let vehicle = &self.parts[0];
        let above = self.space.reachable(self.center, self.center + offset).next()?;
        let depth = vehicle.shape.radius() + MAX_WHEEL_DROP;
        let ground = self.space.nearby.ray(above, -self.space.up * depth);
        let normal = match ground {
            Some(hit) if hit.normal.dot(self.space.up) >= MIN_GROUND_COSINE => hit.normal,
            _ => self.space.up,
        };

        let rotation = self.upright(&vehicle.shape, normal);
        let local_center =
            vehicle.shape.rotation.inverse() * (self.center - vehicle.shape.position);
        let new_center = match ground {
            Some(hit) => hit.point + normal * (local_center.y - underside(vehicle)),
            None => above,
        };
        LIFT_HEIGHTS.into_iter().find_map(|lift| {
            let position = new_center + normal * lift - rotation * local_center;
            let placed = self.assemble(position, normal);
            let mut footing = Footing::Firm;
            for (part, shape) in self.parts.iter().zip(&placed) {
                footing = footing.max(self.footing_of(part, shape)?);
            }
            Some((placed, footing))
        })
    }

    /// Places every part upright on ground with this `normal`, with the vehicle's origin at `position`.
    fn assemble(&self, position: Vec3, normal: Vec3) -> Vec<RigidShape> {
        let mut placed: Vec<RigidShape> = Vec::new();
        for part in self.parts {
            let rotation = self.upright(&part.shape, normal);
            let mut shape = RigidShape { position, rotation, ..part.shape.clone() };
            if let Some((index, tow_hitch)) = part.towed_by
                && let Some(tractor) = placed.get(index)
            {
                shape.rotation =
                    part.fixed_rotation.map_or(rotation, |fixed| tractor.rotation * fixed);
                shape.position = tractor.to_world(tow_hitch) - shape.rotation * part.hitch;
            }
            placed.push(shape);
        }
        placed
    }

    /// How well a part would stand as `placed`, or `None` if it cannot be put there.
    fn footing_of(&self, part: &VehiclePart, placed: &RigidShape) -> Option<Footing> {
        let old_center = part.shape.center_near(part.shape.position);
        let new_center = placed.center_near(placed.position);
        if self.space.obstacle(old_center, new_center).is_some() || self.overlaps_solid(placed) {
            return None;
        }
        let up = placed.rotation * Vec3::Y;
        let mut footing = Footing::Firm;
        for wheel in &part.wheels {
            let hub = placed.to_world(wheel.hub);
            let length = wheel.radius + MAX_WHEEL_DROP;
            let ground = self.space.nearby.ray(hub, -up * length);
            let gap = ground.map(|hit| hit.fraction * length - wheel.radius);
            let is_hub_in_solid = self.space.nearby.ray(new_center, hub - new_center).is_some();
            if is_hub_in_solid || gap.is_some_and(|gap| gap < 0.0) {
                return None;
            }
            footing = footing.max(match gap {
                Some(gap) if gap <= MAX_FIRM_GAP => Footing::Firm,
                Some(_) => Footing::Edge,
                None => Footing::Falling,
            });
        }
        Some(footing)
    }

    /// Whether any of a body's shapes overlaps one of the solids round it.
    fn overlaps_solid(&self, shape: &RigidShape) -> bool {
        let body_pose = Pose::from_parts(shape.position - self.center, shape.rotation);
        shape.pieces.iter().any(|(pose, piece)| {
            let pose = body_pose * *pose;
            let bounds = piece.compute_aabb(&pose);
            let mut near = self.solids.iter().filter(|(other, _)| other.intersects(&bounds));
            near.any(|(_, (solid_pose, solid))| {
                let test = intersection_test(&pose, &**piece, solid_pose, &**solid);
                test.is_ok_and(|result| result.intersecting)
            })
        })
    }

    /// The level direction in which a body points. One that stands on its nose or tail is tipped
    /// back on to its wheels.
    fn heading(&self, shape: &RigidShape) -> Vec3 {
        /// The sine of the angle from the vertical within which the nose gives no heading.
        const MIN_LEVEL_PART: f32 = 0.2;
        let forward = shape.rotation * Vec3::NEG_Z;
        let level = self.space.level(forward);
        if level.length() >= MIN_LEVEL_PART {
            return level.normalize();
        }
        let roof = shape.rotation * Vec3::Y;
        self.space.level(roof * -forward.dot(self.space.up)).normalize()
    }

    /// The rotation of a body that keeps its heading and stands on ground with this `normal`.
    fn upright(&self, shape: &RigidShape, normal: Vec3) -> Quat {
        let right = self.heading(shape).cross(normal).normalize();
        Quat::from_mat3(&glam::Mat3::from_cols(right, normal, right.cross(normal)))
    }
}

/// The height of a part's lowest point, wheels included, in its own space.
fn underside(part: &VehiclePart) -> f32 {
    let of_body = -part.shape.extent(part.shape.rotation * Vec3::NEG_Y);
    part.wheels.iter().map(|wheel| wheel.hub.y - wheel.radius).fold(of_body, f32::min)
}
