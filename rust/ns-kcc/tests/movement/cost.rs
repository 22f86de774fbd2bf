//! Resting, sleeping and allocating: the work that a steady tick must not do.

use std::rc::Rc;

use glam::{Affine3A, Vec3, vec3};
use ns_collision::BodyKind;
use ns_core::{ObjectId, Sample, Variable};
use ns_kcc::ExternalEffect;
use ns_kcc::stock::{Crouch, Speed};
use ns_test_levels::Block;

use crate::rig::{Rig, heading, rigs};

fn stairs() -> Vec<Block> {
    [vec![Block::ground(100.0)], Block::stairs(vec3(0.0, 0.0, -0.5), 8, 0.18, 0.28, 30.0)].concat()
}

fn block_round_the_origin() -> Block {
    Block::between([-9.0, 0.0, -9.0], [9.0, 3.0, 9.0])
}

/// Each of these must end a rest.
const DISTURBANCES: [fn(&mut Rig); 11] = [
    |rig| rig.delta /= 2.0,
    |rig| _ = rig.add_own_processor(ns_kcc::stock::Launch::default()),
    |rig| rig.steer(heading(10.0)),
    |rig| rig.jump(),
    |rig| rig.character.core_mut().set_input("crouch", Variable::Bool(true)).expect("a flag"),
    |rig| rig.character.core_mut().add_effect(ExternalEffect::Velocity, Vec3::X).expect("a push"),
    |rig| rig.character.core_mut().body.mask = 0,
    |rig| rig.character.core_mut().settings.radius = 0.6,
    |rig| rig.set_environment(|it| it.speed = 2.0),
    |rig| _ = rig.add_zone(block_round_the_origin(), Speed::default()),
    |rig| {
        let wall = rig.add_body(
            BodyKind::Kinematic,
            block_round_the_origin().placed(Affine3A::from_translation(Vec3::X * 9.5)),
        );
        rig.run(0.2);
        rig.move_body(wall, Affine3A::from_translation(vec3(9.2, 1.5, 0.0)));
    },
];

#[test]
fn a_resting_character_has_the_same_bits_as_one_that_makes_every_move() {
    for (number, disturb) in DISTURBANCES.into_iter().enumerate() {
        for (mut resting, mut restless) in
            rigs(&stairs(), Vec3::ZERO).zip(rigs(&stairs(), Vec3::ZERO))
        {
            for rig in [&mut resting, &mut restless] {
                rig.add_own_processor(Crouch::default());
            }
            for tick in 0..60 {
                restless.settings_revision += 1;
                for rig in [&mut resting, &mut restless] {
                    if tick == 20 {
                        disturb(rig);
                    }
                    rig.checks_overlap = false;
                    rig.tick();
                }
                let outcome = |rig: &Rig| (rig.character.save(rig), rig.character.trace());
                assert_eq!(outcome(&resting), outcome(&restless), "{number}, {}", resting.case);
            }
        }
    }
}

#[test]
fn a_resting_character_runs_no_processor() {
    for mut rig in rigs(&stairs(), Vec3::ZERO) {
        rig.run(0.5);
        let native_call_count = rig.native_call_count.get();
        rig.run(0.5);
        rig.steer(Vec3::ZERO);
        assert_eq!(rig.native_call_count.get(), native_call_count, "{}", rig.case);
        rig.check(rig.character.is_asleep());
    }
}

#[test]
fn a_character_sleeps_on_a_ledge_until_ground_comes_below_it() {
    let ledge = [Block::between([-5.0, -1.0, 0.0], [5.0, 0.0, 5.0])];
    for mut rig in rigs(&ledge, Vec3::new(0.0, 0.0, -0.1)) {
        rig.run(1.0);
        rig.check(rig.character.is_asleep() && rig.data().is_on_ledge);
        let tread = Block::between([-5.0, -1.0, -5.0], [5.0, -0.39, 0.0]);
        rig.add_body(BodyKind::Static, tread);
        rig.tick();
        rig.check(!rig.data().is_on_ledge);
    }
}

#[test]
fn a_jump_that_could_not_be_made_is_forgotten_in_sleep_too() {
    for mut rig in rigs(&stairs(), Vec3::ZERO) {
        rig.set_environment(|it| it.jump_height = 0.0);
        for _ in 0..20 {
            rig.jump();
            rig.tick();
        }
        rig.run(1.0);
        rig.set_environment(|it| it.jump_height = 1.0);
        rig.run(0.1);
        rig.check(rig.feet().y < 0.01);
    }
}

#[test]
fn holding_the_same_named_input_does_not_wake_a_character() {
    for mut rig in rigs(&stairs(), Vec3::ZERO) {
        rig.character.set_input("sprint", Variable::Bool(false)).expect("a flag");
        rig.run(0.5);
        rig.character.set_input("sprint", Variable::Bool(false)).expect("a flag");
        rig.check(rig.character.is_asleep());
        rig.character.set_input("sprint", Variable::Bool(true)).expect("a flag");
        rig.check(!rig.character.is_asleep());
    }
}

#[test]
fn a_steady_tick_allocates_nothing() {
    for mut rig in rigs(&stairs(), Vec3::ZERO) {
        rig.add_zone(Block::between([-20.0, 0.0, 1.0], [20.0, 3.0, 0.0]), Speed::default());
        rig.add_character_body();
        rig.checks_overlap = false;
        let mut lap = || {
            for tick in 0..rig.ticks_in(5.0) {
                let time = tick as f32 * rig.delta;
                rig.steer(if time < 4.0 {
                    (heading(time * 180.0) * 2.0 - rig.feet().with_y(0.0)) / 2.0
                } else {
                    Vec3::ZERO
                });
                if tick == 50 {
                    rig.jump();
                }
                rig.tick();
                rig.events.clear();
            }
        };
        // The first laps let every list grow to its full size.
        for _ in 0..3 {
            lap();
        }
        assert_eq!(allocation_counter::measure(lap).count_total, 0, "{}", rig.case);
    }
}

#[test]
fn an_observer_follows_its_seat_and_keeps_no_history_of_it() {
    for mut rig in rigs(&stairs(), Vec3::ZERO) {
        rig.pose = Some(Affine3A::IDENTITY);
        rig.character.core_mut().attach(ObjectId(99), &rig);
        let frame = Rc::new(rig.character.pack_public(&rig).expect("a frame"));
        let sample =
            Sample { from: frame.clone(), to: frame, fraction: 0.0, span: 0.0, beyond: 0.0 };
        let mut show_at = |x: u8| {
            let place = Vec3::X * f32::from(x);
            rig.pose = Some(Affine3A::from_translation(place));
            rig.character.core_mut().apply_public_sample(
                &sample,
                |at, _| at,
                rig.delta,
                None,
                &rig,
            );
            assert_eq!(rig.feet(), place);
        };
        show_at(0);
        let kept = allocation_counter::measure(|| (1..100).for_each(show_at)).bytes_current;
        assert_eq!(kept, 0, "{}", rig.case);
    }
}
