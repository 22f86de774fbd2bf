//! Sliding along walls, corners, speed, and other characters.

use glam::{Affine3A, Vec3, vec3};
use ns_collision::BodyKind;
use ns_kcc::stock::Speed;
use ns_kcc::{CharacterEvent, ExternalEffect};
use ns_test_levels::Block;

use crate::rig::{RADIUS, Rig, heading, rigs};

/// A wall that runs from the origin along -Z, solid on the side of +X times `side`.
fn wall(side: f32) -> Block {
    Block::between([0.0, 0.0, 100.0], [side, 4.0, -100.0])
}

#[test]
fn seams_in_floor_and_wall_are_not_felt() {
    let boxes = |number: u8| {
        let z = -f32::from(number);
        [
            Block::between([-1.0, -1.0, z], [0.0, 0.0, z - 1.0]),
            Block::between([0.0, 0.0, z], [1.0, 1.0, z - 1.0]),
        ]
    };
    let level: Vec<Block> = (0..40).flat_map(boxes).collect();
    for mut rig in rigs(&level, [-RADIUS, 0.0, -0.5]) {
        rig.steer(heading(30.0));
        rig.run(0.6);
        rig.run_each(8.0, |rig| {
            assert!(
                (rig.horizontal_speed() / 4.330 - 1.0).abs() <= 0.01,
                "{}: {}",
                rig.case,
                rig.horizontal_speed()
            );
            rig.check(rig.feet().y.abs() < 1e-3 && rig.is_grounded());
        });
    }
}

#[test]
fn the_speed_along_a_wall_is_the_cosine_of_the_angle() {
    for mut rig in rigs(&[Block::ground(300.0), wall(1.0)], [-RADIUS, 0.0, 0.0]) {
        rig.steer(heading(45.0));
        rig.run(1.0);
        let ticks = rig.ticks_in(10.0);
        for angle in (0..=ticks).map(|tick| 45.0 * (1.0 - tick as f32 / ticks as f32)) {
            rig.steer(heading(angle));
            rig.tick();
            let ratio = rig.horizontal_speed() / (5.0 * angle.to_radians().cos());
            assert!(
                (ratio - 1.0).abs() <= 0.02 && rig.horizontal_speed() <= 5.01,
                "{}: {ratio} at {angle}°",
                rig.case
            );
        }
    }
}

#[test]
fn a_corner_holds_still_and_lets_go_at_once() {
    let corner = |degrees: f32| {
        let turn = |side: f32| Affine3A::from_rotation_y(side * degrees.to_radians() / 2.0);
        vec![wall(1.0).placed(turn(1.0)), wall(-1.0).placed(turn(-1.0))]
    };
    let ceiling = Block::between([-9.0, 0.0, 20.0], [9.0, 1.0, -9.0])
        .placed(Affine3A::from_rotation_x(-15_f32.to_radians()));
    for obstacles in [corner(20.0), corner(60.0), corner(90.0), vec![ceiling]] {
        for angle in [0.0, 8.0] {
            for mut rig in
                rigs(&[obstacles.clone(), vec![Block::ground(100.0)]].concat(), [0.0, 0.0, 9.0])
            {
                rig.steer(heading(if obstacles.len() == 1 { 0.0 } else { angle }));
                rig.run_each(5.0, |rig| rig.check(rig.is_grounded()));
                rig.run_each(1.0, |rig| {
                    rig.check(
                        rig.data().real_velocity.length() * rig.delta < 1e-4 && rig.is_grounded(),
                    );
                });
                let rest = rig.feet();
                rig.steer(heading(180.0));
                rig.run(2.0 * rig.delta);
                rig.check(rig.feet().z > rest.z + 1e-3);
            }
        }
    }
}

#[test]
fn no_speed_crosses_a_thin_wall_or_skips_a_trigger() {
    let level = [Block::ground(300.0), Block::between([-9.0, 0.0, -40.0], [9.0, 4.0, -40.01])];
    for speed in [50.0, 200.0, 1000.0] {
        for mut rig in rigs(&level, Vec3::ZERO) {
            let gate = Block::between([-9.0, 0.0, -20.0], [9.0, 4.0, -20.1]);
            let gate = rig.add_zone(gate, Speed { speed_multiplier: 1.0, ..Default::default() });
            rig.walk_at(speed, heading(0.0));
            rig.run(2.0);
            rig.check((rig.feet().z + 40.0 - RADIUS).abs() < 2e-3);
            assert_eq!(
                rig.events,
                [CharacterEvent::SourceStarted(gate), CharacterEvent::SourceStopped(gate)],
                "{}",
                rig.case
            );
        }
    }
}

#[test]
fn no_fall_crosses_a_floor() {
    for mut rig in rigs(&[Block::between([-9.0, -0.001, -9.0], [9.0, 0.0, 9.0])], [0.0, 50.0, 0.0])
    {
        rig.character
            .core_mut()
            .add_effect(ExternalEffect::Velocity, vec3(0.0, -9000.0, 0.0))
            .expect("a velocity");
        rig.run(0.2);
        rig.check(rig.feet().length() < 1e-3 && rig.is_grounded());
    }
}

#[test]
fn a_moving_wall_carries_and_then_crushes_once() {
    for mut rig in rigs(
        &[Block::ground(100.0), Block::between([3.0, 0.0, -9.0], [3.01, 4.0, 9.0])],
        Vec3::ZERO,
    ) {
        let press = Block::between([-5.0, 0.0, -9.0], [-1.0, 4.0, 9.0]);
        let body = rig.add_body(BodyKind::Kinematic, press);
        for tick in 1..rig.ticks_in(2.0) {
            let face = (-1.0 + 3.0 * tick as f32 * rig.delta).min(2.99);
            rig.checks_overlap = face < 3.0 - 2.0 * RADIUS;
            rig.begin_tick();
            rig.move_body(body, Affine3A::from_translation(Vec3::X * (face + 1.0)) * press.pose);
            rig.step();
            if rig.checks_overlap {
                rig.check((rig.feet().x - (face + RADIUS).max(0.0)).abs() < 2e-3);
            }
            rig.check(rig.feet().x < 3.0 - RADIUS + 2e-3);
        }
        assert_eq!(rig.events, [CharacterEvent::Crushed], "{}", rig.case);
    }
}

#[test]
fn a_character_spawned_in_a_solid_comes_out() {
    let level = [Block::ground(100.0), Block::between([-0.2, 0.0, -3.0], [3.0, 3.0, 3.0])];
    for mut rig in rigs(&level, [-0.3, -0.2, 0.0]) {
        rig.tick();
        rig.check(rig.feet().distance(vec3(-0.55, 0.0, 0.0)) < 2e-3 && rig.is_grounded());
    }
}

/// Another character in the scene of `first`. Both get bodies, so that they collide.
fn second_character(first: &Rig, feet: Vec3) -> Rig {
    let second = Rig::new(first.scene.clone(), 1.0 / first.delta, feet);
    first.add_character_body();
    second.add_character_body();
    second
}

#[test]
fn two_characters_on_one_point_part() {
    for mut first in rigs(&[Block::ground(100.0)], Vec3::ZERO) {
        let mut second = second_character(&first, Vec3::ZERO);
        (first.checks_overlap, second.checks_overlap) = (false, false);
        for _ in 0..first.ticks_in(0.5) {
            first.tick();
            second.step();
            first.check(first.is_grounded() && second.is_grounded());
        }
        let distance = first.feet().distance(second.feet());
        assert!((distance - 2.0 * RADIUS).abs() <= 2e-3, "{}: {distance}", first.case);
    }
}

#[test]
fn a_rider_falls_in_place_when_the_character_under_it_is_teleported() {
    for distance in [1.0, 30.0] {
        for mut lower in rigs(&[Block::ground(100.0)], Vec3::ZERO) {
            let mut rider = second_character(&lower, vec3(0.0, 1.8, 0.0));
            for tick in 0..lower.ticks_in(1.0) {
                if tick == 5 {
                    lower.check(rider.is_grounded() && rider.feet().y > 1.79);
                    lower.character.core_mut().teleport(Vec3::X * distance).expect("a position");
                    lower.character.core_mut().stop();
                }
                lower.tick();
                rider.step();
            }
            assert!(rider.feet().length() < 1e-3, "{} at {}", lower.case, rider.feet());
        }
    }
}
