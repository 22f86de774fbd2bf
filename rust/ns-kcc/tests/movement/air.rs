//! Speeding up, stopping, jumping and being thrown: the same at any tick rate.

use glam::{Vec3, vec3};
use ns_kcc::stock::{Environment, Launch};
use ns_kcc::{CharacterEvent, ExternalEffect};
use ns_test_levels::Block;

use crate::rig::{GRAVITY, Rig, heading, rigs};

fn floor() -> [Block; 1] {
    [Block::ground(400.0)]
}

/// Runs for three seconds, and returns the greatest height of the feet.
fn peak_height(rig: &mut Rig) -> f32 {
    let mut peak = 0_f32;
    rig.run_each(3.0, |rig| peak = peak.max(rig.feet().y));
    peak
}

#[test]
fn a_jump_reaches_its_height_and_lands_at_its_speed() {
    for height in [0.3, 1.0, 4.0] {
        for mut rig in rigs(&floor(), Vec3::ZERO) {
            rig.set_environment(|it| it.jump_height = height);
            rig.jump();
            let peak = peak_height(&mut rig);
            rig.check((peak / height - 1.0).abs() <= 0.02);
            let [CharacterEvent::Jumped, CharacterEvent::LeftGround, CharacterEvent::Landed(speed)] =
                rig.events[..]
            else {
                panic!("{:?}", rig.events)
            };
            assert!(
                (speed - (2.0 * GRAVITY * height).sqrt()).abs() <= GRAVITY * rig.delta,
                "{}: {speed}",
                rig.case
            );
        }
    }
}

#[test]
fn starting_and_stopping_take_their_times() {
    for time in [0.02, 0.1, 0.75] {
        for mut rig in rigs(&floor(), Vec3::ZERO) {
            rig.set_environment(|it| (it.acceleration_time, it.stop_time) = (time, time));
            rig.steer(heading(0.0));
            rig.run(1.0);
            let start = rig.feet().z;
            let distance = 5.0 * time / 2.0;
            assert!(((5.0 + start) / distance - 1.0).abs() <= 0.02, "{}: {start}", rig.case);
            rig.steer(Vec3::ZERO);
            rig.run(1.0);
            rig.check(((start - rig.feet().z) / distance - 1.0).abs() <= 0.02);
        }
    }
}

#[test]
fn a_jump_works_shortly_after_an_edge_and_never_twice() {
    for (wait, jumps) in [(0.066, 1), (0.2, 0)] {
        for mut rig in rigs(&[Block::ground(2.0)], Vec3::ZERO) {
            rig.walk_at(5.0, heading(0.0));
            while rig.events.is_empty() {
                rig.tick();
            }
            rig.run(wait);
            rig.jump();
            rig.run_each(0.5, Rig::jump);
            assert_eq!(rig.count(CharacterEvent::Jumped), jumps, "{}", rig.case);
        }
    }
}

#[test]
fn a_jump_is_remembered_shortly_before_a_landing() {
    // The fall from 2.5 m takes half a second.
    for (pressed_at, jumps) in [(0.44, 1), (0.3, 0)] {
        for mut rig in rigs(&floor(), [0.0, 2.5, 0.0]) {
            rig.run(pressed_at);
            rig.jump();
            rig.run(0.5);
            assert_eq!(rig.count(CharacterEvent::Jumped), jumps, "{}", rig.case);
        }
    }
}

#[test]
fn a_ceiling_ends_a_jump() {
    for mut rig in
        rigs(&[floor()[0], Block::between([-9.0, 2.0, -9.0], [9.0, 3.0, 9.0])], Vec3::ZERO)
    {
        rig.jump();
        rig.run(0.25);
        rig.check(rig.is_grounded());
    }
}

#[test]
fn each_kind_of_push_changes_the_velocity_by_its_law() {
    for mut rig in rigs(&[], Vec3::ZERO) {
        let effects = [
            (ExternalEffect::Velocity, 2.0),
            (ExternalEffect::Impulse, 2.0 / 80.0),
            (ExternalEffect::Acceleration, 2.0 * rig.delta),
            (ExternalEffect::Force, 2.0 / 80.0 * rig.delta),
            (ExternalEffect::Delta, 0.0),
        ];
        for (effect, gain) in effects {
            let before = rig.data().dynamic_velocity.x;
            rig.character.core_mut().add_effect(effect, Vec3::X * 2.0).expect("an amount");
            rig.tick();
            let shift = if effect == ExternalEffect::Delta { 2.0 / rig.delta } else { 0.0 };
            assert!(
                (rig.data().real_velocity.x - before - gain - shift).abs() < 1e-3,
                "{}: {effect:?}",
                rig.case
            );
            rig.tick();
            assert!(
                (rig.data().dynamic_velocity.x - before - gain).abs() < 1e-5,
                "{}: {effect:?}",
                rig.case
            );
        }
    }
}

#[test]
fn a_launch_pad_throws_to_the_height_that_its_speed_gives() {
    for mut rig in rigs(&floor(), Vec3::ZERO) {
        rig.add_zone(
            Block::between([-1.0, 0.0, -1.0], [1.0, 0.1, 1.0]),
            Launch { velocity: vec3(4.0, 10.0, 0.0), ..Default::default() },
        );
        let peak = peak_height(&mut rig);
        rig.check((peak / (100.0 / (2.0 * GRAVITY)) - 1.0).abs() <= 0.02);
    }
}

#[test]
fn a_fall_ends_at_the_greatest_speed_or_where_drag_balances_gravity() {
    for (drag, speed) in [(0.0, 55.0), (1.0, GRAVITY)] {
        for mut rig in rigs(&[], Vec3::ZERO) {
            rig.set_environment(|it| it.drag = drag);
            rig.run(8.0);
            rig.check((rig.data().dynamic_velocity.y / -speed - 1.0).abs() <= 0.02);
        }
    }
}

#[test]
fn air_control_scales_the_acceleration() {
    for control in [0.0, 0.25] {
        for mut rig in rigs(&[], Vec3::ZERO) {
            rig.set_environment(|it| (it.air_control, it.acceleration_time) = (control, 0.5));
            rig.steer(Vec3::X);
            rig.run(1.0);
            rig.check((rig.data().kinematic_velocity.x - 10.0 * control).abs() < 1e-3);
        }
    }
}

#[test]
fn a_second_environment_in_a_zone_makes_ice() {
    for mut rig in rigs(&floor(), Vec3::ZERO) {
        rig.add_zone(
            Block::between([-9.0, 0.0, -2.0], [9.0, 1.0, -40.0]),
            Environment { stop_time: 3.0, ..Default::default() },
        );
        rig.steer(heading(0.0));
        rig.run(1.0);
        let start = rig.feet().z;
        rig.steer(Vec3::ZERO);
        rig.run(4.0);
        rig.check((start - rig.feet().z - 7.5).abs() < 0.01);
    }
}
