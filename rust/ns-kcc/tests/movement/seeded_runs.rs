//! Long seeded runs, which `cargo xtask emulate bits` compares between platforms.

#![deny(clippy::disallowed_methods, reason = "the inputs must be the same on every platform")]

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use ns_collision::BodyKind;
use ns_core::Variable;
use ns_kcc::stock::Crouch;
use ns_kcc::{CharacterEvent, ExternalEffect, LookAngles};
use ns_test_levels::{Block, Build};
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::random::{Dice, level};
use crate::rig::{Rig, TICK_RATES};

const SEEDS: u8 = 24;
const TICKS: u32 = 10_000;

#[test]
#[ignore = "prints the states that `cargo xtask emulate bits` compares"]
fn print_seeded_runs() {
    let mut jumps = 0;
    let mut has_stepped_up = false;
    let mut has_ridden = false;
    for seed in 0..SEEDS {
        let mut dice = Dice(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]));
        let scene = level(&mut dice, Build::ALL[usize::from(seed) % 2]);
        let rate = TICK_RATES[usize::from(seed) % 3];
        let mut rig = Rig::new(Arc::new(scene.into()), rate, Vec3::Y * 8.0);
        rig.add_own_processor(Crouch::default());
        // The turntable may squeeze the character against the clutter.
        rig.checks_overlap = false;
        let slab = Block::between([-3.0, 0.0, -3.0], [3.0, 0.2, 3.0]);
        let turntable = rig.add_body(BodyKind::Kinematic, slab);

        for tick in 0..TICKS {
            rig.begin_tick();
            let turn = Affine3A::from_rotation_y(tick as f32 * rig.delta);
            rig.move_body(turntable, turn * slab.pose);
            play(&mut rig, &mut dice);
            rig.step();
            has_stepped_up |= rig.data().has_stepped_up;
            has_ridden |= rig.data().platform_velocity != Vec3::ZERO;

            let mut hasher = DefaultHasher::new();
            hasher.write(&rig.character.save(&rig).expect("a state"));
            println!("state of character {seed}, tick {tick}: {:016x}", hasher.finish());
        }
        jumps += rig.count(CharacterEvent::Jumped);
    }
    assert!(jumps > 0 && has_stepped_up && has_ridden, "the runs left out a kind of move");
}

/// Changes the input now and then, as a restless player would.
fn play(rig: &mut Rig, dice: &mut Dice) {
    if dice.one_in(20) {
        rig.set_environment(|environment| {
            environment.speed = dice.between(0.1, 12.0);
            environment.drag = dice.between(0.0, 2.0);
        });
        let look = LookAngles { pitch: dice.between(-1.5, 1.5), yaw: dice.between(-4.0, 4.0) };
        let ahead = Quat::from_rotation_y(look.yaw) * Vec3::NEG_Z;
        // Keys give directions along the axes, whose zeros can have either sign.
        let directions = [ahead, ahead, -Vec3::X, Vec3::Z, Vec3::ZERO];
        rig.steer(directions[dice.between(0.0, 5.0) as usize]);
        let mut core = rig.character.core_mut();
        core.set_look(look).expect("two angles");
        core.set_input("crouch", Variable::Bool(dice.one_in(4))).expect("a flag");
    }
    if dice.one_in(60) {
        rig.jump();
    }
    if dice.one_in(200) {
        let kick = dice.vector(-30.0, 30.0);
        rig.character.core_mut().add_effect(ExternalEffect::Velocity, kick).expect("an amount");
    }
    if dice.one_in(500) {
        let up = if dice.one_in(3) { dice.vector(-1.0, 1.0) } else { Vec3::Y };
        rig.character.core_mut().set_up(up).expect("a direction");
    }
}
