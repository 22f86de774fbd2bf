//! Steps, ledges and headroom.

use glam::{Affine3A, Vec3, vec3};
use ns_core::Variable;
use ns_kcc::stock::{Crouch, StepUp};
use ns_kcc::{CharacterEvent, RenderMode};
use ns_test_levels::Block;

use crate::rig::{Rig, heading, rigs};

fn flight_of_stairs() -> Vec<Block> {
    let landing = Block::between([-100.0, 0.0, -2.8], [100.0, 1.8, -20.0]);
    [vec![Block::ground(400.0), landing], Block::stairs(Vec3::ZERO, 10, 0.18, 0.28, 200.0)].concat()
}

fn ledge(height: f32) -> Vec<Block> {
    vec![Block::ground(100.0), Block::between([-20.0, 0.0, -1.0], [20.0, height, -40.0])]
}

fn crouch(rig: &Rig, is_held: bool) {
    rig.character.core_mut().set_input("crouch", Variable::Bool(is_held)).expect("a flag");
}

#[test]
fn stairs_are_walked_both_ways_grounded_and_at_full_speed() {
    for (start, sign, end_height) in
        [(vec3(0.0, 0.0, 0.5), 1.0, 1.8), (vec3(0.0, 1.8, -2.8), -1.0, 0.0)]
    {
        for (speed, angle) in
            [0.5, 5.0, 10.0].into_iter().flat_map(|it| [(it, 0.0), (it, 45.0), (it, 75.0)])
        {
            for mut rig in rigs(&flight_of_stairs(), start) {
                rig.case += &format!(", {speed} m/s at {angle}° to {end_height}");
                rig.walk_at(speed, heading(angle) * sign);
                let mut speeds = Vec::new();
                rig.run_each(3.7 / (speed * -heading(angle).z), |rig| {
                    rig.check(rig.is_grounded());
                    speeds.push(rig.horizontal_speed() / speed);
                });
                let mean = speeds.iter().sum::<f32>() / speeds.len() as f32;
                rig.check((rig.feet().y - end_height).abs() <= 0.01);
                assert!((0.9..=1.01).contains(&mean), "{}: {mean}", rig.case);
            }
        }
    }
}

#[test]
fn every_stair_that_can_be_climbed_is_descended_on_the_ground() {
    const STEPS: u32 = 6;
    let highest = StepUp::default().step_height;
    for (rise, tread) in [(0.35, 1.5), (highest, 1.5), (highest, 0.5), (highest, 0.3), (0.25, 0.2)]
    {
        let stairs = Block::stairs(Vec3::ZERO, STEPS, rise, tread, 200.0);
        let level = [vec![Block::ground(400.0)], stairs].concat();
        let top = vec3(0.0, rise * STEPS as f32, -tread * (STEPS as f32 - 0.5));
        for (speed, angle) in [(1.0, 0.0), (5.0, 0.0), (5.0, 60.0), (8.0, 0.0), (8.0, 30.0)] {
            for mut rig in rigs(&level, top) {
                rig.case += &format!(", {rise} by {tread} m, {speed} m/s at {angle}°");
                rig.walk_at(speed, -heading(angle));
                rig.run_each((1.0 - top.z) / (speed * -heading(angle).z), |rig| {
                    rig.check(rig.is_grounded());
                });
                rig.check(rig.feet().y < 0.01);
            }
        }
    }
}

#[test]
fn a_character_that_stops_on_stairs_stays_there() {
    for distance in (0..14).map(|step| 1.0 + step as f32 * 0.02) {
        for mut rig in rigs(&flight_of_stairs(), [0.0, 0.0, 0.5]) {
            rig.walk_at(0.5, heading(0.0));
            rig.run(distance / 0.5);
            rig.steer(Vec3::ZERO);
            rig.run(0.2);
            let rest = rig.feet();
            rig.run_each(1.0, |rig| {
                rig.check(rig.is_grounded() && rig.feet().distance(rest) < 1e-3)
            });
        }
    }
}

#[test]
fn a_ledge_is_climbed_only_up_to_the_step_height() {
    for (speed, angle) in [(0.5, 0.0), (5.0, 0.0), (5.0, 60.0), (10.0, 0.0)] {
        for mut rig in rigs(&ledge(0.39), Vec3::ZERO) {
            rig.walk_at(speed, heading(angle));
            rig.run_each(4.0 / speed, |rig| rig.check(rig.is_grounded()));
            rig.check((rig.feet().y - 0.39).abs() < 1e-3);
        }
        for mut rig in rigs(&ledge(0.42), Vec3::ZERO) {
            rig.walk_at(speed, heading(angle));
            rig.run_each(4.0 / speed, |rig| rig.check(rig.feet().y.abs() < 1e-3));
        }
    }
}

#[test]
fn a_step_under_a_low_ceiling_is_climbed() {
    let level = [ledge(0.15), vec![Block::between([-20.0, 2.0, 5.0], [20.0, 3.0, -40.0])]].concat();
    for mut rig in rigs(&level, Vec3::ZERO) {
        rig.steer(heading(0.0));
        rig.run(1.0);
        rig.check((rig.feet().y - 0.15).abs() < 1e-3 && rig.feet().z < -4.0);
    }
}

#[test]
fn a_bevelled_kerb_and_a_sharp_rail_are_stepped_over_at_any_speed() {
    let bevel = Block::ramp(
        vec3(0.0, 0.0, -1.0 + 0.3 / 3_f32.sqrt()),
        60_f32.to_radians(),
        0.3 / 60_f32.to_radians().sin(),
        40.0,
    );
    let tilt = Affine3A::from_translation(vec3(0.0, -0.05, -1.0)) * Affine3A::from_rotation_x(0.7);
    let rail = Block::between([-20.0, -0.2, -0.2], [20.0, 0.2, 0.2]).placed(tilt);
    for level in [[ledge(0.3), vec![bevel]].concat(), vec![Block::ground(100.0), rail]] {
        for speed in [0.5, 5.0] {
            for mut rig in rigs(&level, Vec3::ZERO) {
                rig.walk_at(speed, heading(0.0));
                rig.run(3.0 / speed);
                assert!(rig.feet().z < -2.7, "{}, {speed} m/s, at {}", rig.case, rig.feet());
            }
        }
    }
}

#[test]
fn the_shallow_ledges_of_a_wall_are_no_ladder() {
    let level =
        [vec![Block::ground(100.0)], Block::stairs(vec3(0.0, 0.0, -1.0), 10, 0.3, 0.04, 40.0)]
            .concat();
    for mut rig in rigs(&level, Vec3::ZERO) {
        rig.steer(heading(0.0));
        rig.run_each(2.0, |rig| rig.check(rig.feet().y < 1e-3));
    }
}

#[test]
fn a_high_ledge_lets_go_once_and_no_faster_than_a_fall() {
    for speed in [0.2, 1.0, 5.0, 10.0] {
        for mut rig in rigs(&ledge(2.0), [0.0, 2.0, -1.5]) {
            rig.walk_at(speed, heading(180.0));
            let mut was_on_ledge = false;
            rig.run_each(1.0 / speed + 1.0, |rig| {
                let fall = (2.0 * crate::rig::GRAVITY * (2.0 - rig.feet().y).max(0.0)).sqrt();
                assert!(-rig.data().real_velocity.y <= fall + 0.1, "{}, {speed} m/s", rig.case);
                was_on_ledge |= rig.data().is_on_ledge;
            });
            rig.check(was_on_ledge || speed > 1.0);
            assert!(
                matches!(rig.events[..], [CharacterEvent::LeftGround, CharacterEvent::Landed(_)]),
                "{}, {speed} m/s: {:?}",
                rig.case,
                rig.events
            );
        }
    }
}

#[test]
fn a_crouch_lasts_until_there_is_room_to_stand() {
    let level = [Block::ground(100.0), Block::between([-5.0, 1.2, -1.0], [5.0, 3.0, -4.0])];
    for mut rig in rigs(&level, Vec3::ZERO) {
        rig.add_own_processor(Crouch::default());
        crouch(&rig, true);
        rig.steer(heading(0.0));
        rig.run(0.8);
        crouch(&rig, false);
        let mut ticks_with_room = 0;
        rig.run_each(2.0, |rig| {
            rig.check(rig.feet().y.abs() < 1e-3);
            rig.check(rig.data().is_crouching || rig.feet().z < -4.34);
            ticks_with_room += usize::from(rig.data().is_crouching && rig.feet().z < -4.35);
        });
        rig.check(ticks_with_room <= 2 && rig.character.core().height() == 1.8);
    }
}

#[test]
fn the_drawn_height_rises_more_evenly_than_the_capsule_on_stairs() {
    for mut rig in rigs(&ledge(0.39), Vec3::ZERO) {
        rig.walk_at(5.0, heading(0.0));
        let (mut drawn, mut real) = (vec![0.0], vec![0.0]);
        rig.run_each(1.0, |rig| {
            drawn.push(rig.character.render_pose(1.0, RenderMode::Interpolate, rig).0.y);
            real.push(rig.feet().y);
        });
        let steepest =
            |heights: &[f32]| heights.windows(2).map(|it| it[1] - it[0]).fold(0.0, f32::max);
        assert!(steepest(&drawn) < 0.6 * steepest(&real), "{}: {drawn:?}", rig.case);
        rig.check(
            drawn.windows(2).all(|it| it[1] >= it[0] - 1e-4) && drawn[drawn.len() - 1] > 0.389,
        );
    }
}
