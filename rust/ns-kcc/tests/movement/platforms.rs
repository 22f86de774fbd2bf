//! Riding bodies that move.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Affine3A, Quat, Vec3, vec3};
use ns_collision::{BodyId, BodyKind, Motion};
use ns_test_levels::Block;

use crate::rig::{RADIUS, Rig, rigs};

/// Runs with a slab, whose top is at the origin, moved by `path`. `check` gets the path's pose.
fn ride(
    rig: &mut Rig,
    seconds: f32,
    path: impl Fn(f32) -> Affine3A,
    mut check: impl FnMut(&Rig, f32, Affine3A),
) {
    let slab = Block::ground(10.0);
    let body = rig.add_body(BodyKind::Kinematic, slab);
    rig.tick();
    for time in (1..=rig.ticks_in(seconds)).map(|tick| tick as f32) {
        let time = time * rig.delta;
        rig.begin_tick();
        rig.move_body(body, path(time) * slab.pose);
        rig.step();
        check(rig, time, path(time));
    }
}

#[test]
fn a_turning_disc_carries_and_turns_the_character() {
    for mut rig in rigs(&[], [3.0, 0.0, 0.0]) {
        ride(
            &mut rig,
            60.0,
            |time| Affine3A::from_rotation_y(time * FRAC_PI_2),
            |rig, time, pose| {
                rig.check(rig.feet().distance(pose.transform_point3(Vec3::X * 3.0)) < 0.01);
                let body = rig.character.core().state.orientation.body_rotation();
                let forward = Quat::from_rotation_y(time * FRAC_PI_2) * Vec3::NEG_Z;
                rig.check((body * Vec3::NEG_Z).distance(forward) < 0.5_f32.to_radians());
            },
        );
    }
}

#[test]
fn a_swinging_platform_keeps_the_offset() {
    for swing in [Vec3::X * 4.0, Vec3::Y] {
        for mut rig in rigs(&[], [1.0, 0.0, 2.0]) {
            ride(
                &mut rig,
                10.0,
                |time| Affine3A::from_translation(swing * (time * PI).sin()),
                |rig, _, pose| {
                    rig.check(
                        rig.feet().distance(pose.transform_point3(vec3(1.0, 0.0, 2.0))) < 1e-3,
                    );
                    rig.check(rig.is_grounded());
                },
            );
        }
    }
}

#[test]
fn a_rocking_deck_keeps_the_character_on_its_spot() {
    for mut rig in rigs(&[], [3.0, 0.0, 0.0]) {
        ride(
            &mut rig,
            10.0,
            |time| Affine3A::from_rotation_z(0.4 * (time * 2.0).sin()),
            |rig, _, pose| {
                let spot = pose.transform_point3(vec3(3.0, RADIUS, 0.0));
                rig.check(rig.is_grounded() && rig.capsule().a.distance(spot) < 2e-3);
            },
        );
    }
}

#[test]
fn a_jump_on_a_train_or_in_a_lift_lands_where_it_began() {
    for velocity in [Vec3::X * 20.0, Vec3::Y * 8.0, Vec3::Y * -8.0] {
        for mut rig in rigs(&[], Vec3::ZERO) {
            let mut peak = 0_f32;
            ride(
                &mut rig,
                2.0,
                |time| Affine3A::from_translation(velocity * time),
                |rig, time, pose| {
                    if (0.2..0.25).contains(&time) {
                        rig.jump();
                    }
                    let offset = rig.feet() - Vec3::from(pose.translation);
                    assert!(offset.x.abs() < 0.01, "{}, {velocity}: {offset} at {time}", rig.case);
                    peak = peak.max(offset.y);
                },
            );
            assert!(
                (peak - 1.0).abs() < 0.02 && rig.is_grounded(),
                "{}, {velocity}: {peak}",
                rig.case
            );
            assert_eq!(rig.events.len(), 3, "{}, {velocity}: {:?}", rig.case, rig.events);
        }
    }
}

#[test]
fn a_fixed_wall_scrapes_a_rider_off() {
    for mut rig in rigs(&[Block::between([2.0, 0.1, -9.0], [2.1, 3.0, 9.0])], Vec3::ZERO) {
        ride(&mut rig, 1.0, |time| Affine3A::from_translation(Vec3::X * 5.0 * time), |_, _, _| ());
        rig.check((rig.feet().x - 2.0 + RADIUS).abs() < 2e-3);
    }
}

#[test]
fn a_teleported_platform_leaves_its_rider_behind() {
    for mut rig in rigs(&[], Vec3::ZERO) {
        ride(&mut rig, 0.5, |_| Affine3A::from_translation(Vec3::X * 50.0), |_, _, _| ());
        rig.check(rig.feet().x == 0.0 && rig.feet().y < -1.0);
    }
}

#[test]
fn a_conveyor_set_flush_in_the_floor_carries() {
    for mut rig in rigs(&[Block::ground(100.0)], Vec3::ZERO) {
        let belt: BodyId = rig.add_body(BodyKind::Static, Block::ground(20.0));
        let motion = Motion { belt_linear: Vec3::X * 2.0, ..Motion::at(Block::ground(20.0).pose) };
        rig.scene_mut().set_motion(belt, motion);
        rig.run(2.0);
        rig.check(rig.feet().distance(Vec3::X * 4.0) < 1e-3);
    }
}
