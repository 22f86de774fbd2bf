//! Tests seat exits and vehicle recoveries in garages of random size. A result must be inside the
//! garage, and there must be one whenever there is ample room.

use glam::{Affine3A, Quat, Vec3};
use ns_collision::placement::{ExitSearch, RecoverySearch, RigidShape, VehiclePart};
use ns_collision::{BodyId, BodyKind, Capsule, Nearby, Query, Scene};
use ns_test_levels::{Block, Build, add_block};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const RADIUS: f32 = 0.35;
const HEIGHT: f32 = 1.8;
const CAR_SIZE: Vec3 = Vec3::new(1.7, 1.2, 4.0);
/// The deepest overlap that counts as touching, in metres.
const TOLERANCE: f32 = 2e-3;

/// A closed room round a car that lies in it.
#[derive(Debug)]
struct Garage {
    /// The lowest corner of the room's inside.
    low: Vec3,
    /// The highest corner of the room's inside.
    high: Vec3,
    /// The car's roll, in quarter turns.
    roll: u8,
    build: Build,
}

impl Garage {
    fn car_rotation(&self) -> Quat {
        Quat::from_rotation_z(f32::from(self.roll) * std::f32::consts::FRAC_PI_2)
    }

    /// The size of the car along the world's axes.
    fn car_extent(&self) -> Vec3 {
        (self.car_rotation() * CAR_SIZE).abs()
    }

    /// Builds the ground, the six walls and the car. Returns the scene and the car's shape.
    fn scene(&self) -> (Scene, RigidShape) {
        const WALL: f32 = 0.05;
        let mut blocks = vec![Block::ground(100.0)];
        for axis in 0..3 {
            for (side, thickness) in [(self.low, -WALL), (self.high, WALL)] {
                let mut from = self.low - WALL;
                let mut to = self.high + WALL;
                from[axis] = side[axis];
                to[axis] = side[axis] + thickness;
                blocks.push(Block::between(from, to));
            }
        }
        let mut scene = self.build.scene(&blocks);
        let rotation = self.car_rotation();
        let position = Vec3::Y * self.car_extent().y / 2.0;
        let pose = Affine3A::from_rotation_translation(rotation, position);
        let body = add_block(&mut scene, BodyKind::Rigid, &Block { size: CAR_SIZE, pose });
        let pieces = scene.convex_shapes(body);
        (scene, RigidShape { body, position, rotation, pieces })
    }

    /// Whether a box with this centre and size is inside the room.
    fn contains(&self, center: Vec3, size: Vec3) -> bool {
        (center - size / 2.0).cmpge(self.low - TOLERANCE).all()
            && (center + size / 2.0).cmple(self.high + TOLERANCE).all()
    }
}

fn garages() -> impl Strategy<Value = Garage> {
    let gaps = proptest::array::uniform5(0.02_f32..1.5);
    (gaps, 0_u8..4, 0_usize..2).prop_map(|([left, right, front, back, top], roll, build)| {
        let mut garage =
            Garage { low: Vec3::ZERO, high: Vec3::ZERO, roll, build: Build::ALL[build] };
        let Vec3 { x, y, z } = garage.car_extent();
        garage.low = Vec3::new(-x / 2.0 - left, 0.0, -z / 2.0 - front);
        garage.high = Vec3::new(x / 2.0 + right, y + top, z / 2.0 + back);
        garage
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_exit_is_inside_the_garage_and_is_found_if_there_is_ample_room(garage in garages()) {
        let (scene, car) = garage.scene();
        let to_world = |point: Vec3| car.position + car.rotation * point;
        let search = ExitSearch {
            body: BodyId::default(),
            mask: 1,
            radius: RADIUS,
            height: HEIGHT,
            up: Vec3::Y,
            max_slope: 45_f32.to_radians(),
            // The head sticks out of the roof by 0.2 m.
            seat_position: to_world(Vec3::new(-0.35, -0.65, 0.2)),
            seat_rotation: car.rotation,
            vehicle: Some(&car),
            is_vehicle_going: false,
            exits: &[to_world(Vec3::new(-1.6, -0.6, 0.2))],
        };
        let exit = search.run(&mut |query, nearby| scene.gather(query, nearby));

        let widest_gap = (garage.high.max(-garage.low) - garage.car_extent() / 2.0).with_y(0.0);
        if widest_gap.max_element() > 2.0 * RADIUS + 0.35 && garage.high.y > HEIGHT + 0.01 {
            prop_assert!(exit.is_some_and(|feet| feet.y.abs() < TOLERANCE), "{exit:?}");
        }
        if let Some(feet) = exit {
            let capsule = Capsule::standing(feet, Vec3::Y, RADIUS, HEIGHT);
            let size = Vec3::new(2.0 * RADIUS, HEIGHT, 2.0 * RADIUS);
            prop_assert!(garage.contains(capsule.center(), size), "{feet}");
            let mut nearby = Nearby::default();
            scene.gather(&Query::along(capsule, Vec3::ZERO, 0.1), &mut nearby);
            prop_assert_eq!(nearby.contacts(capsule, -TOLERANCE).count(), 0);
        }
    }

    #[test]
    fn a_recovery_is_inside_the_garage_and_is_found_if_there_is_ample_room(garage in garages()) {
        let (scene, shape) = garage.scene();
        let parts = [VehiclePart { shape, wheels: Vec::new(), towed_by: None, hitch: Vec3::ZERO, fixed_rotation: None }];
        let search = RecoverySearch { parts: &parts, mask: 1, up: Vec3::Y };
        let poses = search.run(&mut |query, nearby| scene.gather(query, nearby));

        if (garage.high - garage.low).cmpgt(CAR_SIZE + Vec3::new(0.3, 0.05, 0.0)).all() {
            prop_assert!(poses.is_some());
        }
        for (position, rotation) in poses.into_iter().flatten() {
            prop_assert!(rotation.abs_diff_eq(Quat::IDENTITY, 1e-4), "{rotation}");
            prop_assert!(garage.contains(position, CAR_SIZE), "{position}");
        }
    }
}
