//! Saving, loading and replaying.

use glam::{Affine3A, Vec3, vec3};
use ns_collision::BodyKind;
use ns_core::Variable;
use ns_kcc::stock::Speed;
use ns_kcc::{Character, CharacterError, CharacterEvent, Declarations, ExternalEffect, Hook};
use ns_test_levels::Block;

use crate::rig::{Rig, heading, rigs};

/// A processor's script, which has both a variable and an input.
fn jetpack(character: &Character) {
    let Ok(Variable::Float(fuel)) = character.variable("fuel", None) else { panic!("declared") };
    if character.core().input("thrust", None) == Ok(Variable::Bool(true)) && fuel > 0.0 {
        let delta = f64::from(character.core().state.data.delta);
        character.set_variable("fuel", Variable::Float(fuel - delta), None).expect("a float");
        character
            .core_mut()
            .add_effect(ExternalEffect::Acceleration, Vec3::Y * 25.0)
            .expect("an amount");
    }
}

fn add_jetpack_and_zone(rig: &mut Rig) {
    let mut declared = Declarations::default();
    declared.state.declare("fuel", Variable::Float(0.7));
    declared.inputs.declare("thrust", Variable::Bool(false));
    rig.add_script(Hook::SetDynamicVelocity, declared, jetpack);
    rig.add_zone(Block::between([-20.0, 0.0, 1.0], [20.0, 3.0, -1.0]), Speed::default());
}

/// Gives the input of one tick, which depends on nothing but `tick`.
fn play(rig: &Rig, tick: usize) {
    rig.steer(heading(tick as f32 * rig.delta * 90.0));
    if tick % 70 == 50 {
        rig.jump();
    }
    rig.character.core_mut().set_input("thrust", Variable::Bool(tick % 200 > 180)).expect("a flag");
}

fn save(rig: &Rig) -> Vec<u8> {
    rig.character.save(rig).expect("a state")
}

#[test]
fn a_replay_gives_the_same_bits_and_no_events() {
    let level =
        [vec![Block::ground(100.0)], Block::stairs(vec3(0.0, 0.0, -0.5), 8, 0.18, 0.28, 30.0)]
            .concat();
    for mut rig in rigs(&level, Vec3::ZERO) {
        add_jetpack_and_zone(&mut rig);
        let slab = Block::between([-9.0, 0.0, 1.0], [15.0, 0.2, 9.0]);
        let platform = rig.add_body(BodyKind::Kinematic, slab);
        let mut states = Vec::new();
        let mut has_ridden = false;
        let mut has_stepped = false;
        for tick in 0..600 {
            rig.begin_tick();
            rig.move_body(
                platform,
                Affine3A::from_translation(Vec3::X * (tick as f32 * rig.delta).sin()) * slab.pose,
            );
            play(&rig, tick);
            rig.step();
            states.push(save(&rig));
            has_ridden |= rig.data().platform_velocity != Vec3::ZERO;
            has_stepped |= rig.data().has_stepped_up;
            if tick >= 30 && tick % 10 == 0 {
                let event_count = rig.events.len();
                rig.character.load(&states[tick - 30], &rig).expect("a state");
                for (tick, state) in states.iter().enumerate().skip(tick - 29) {
                    play(&rig, tick);
                    rig.step();
                    assert!(save(&rig) == *state, "{} on tick {tick}", rig.case);
                }
                assert_eq!(rig.events.len(), event_count, "{}", rig.case);
            }
        }
        rig.check(has_ridden && has_stepped && rig.count(CharacterEvent::Jumped) > 0);
    }
}

#[test]
fn a_state_with_any_byte_changed_or_missing_is_refused() {
    let mut rig = rigs(&[Block::ground(100.0)], Vec3::ZERO).next().expect("a rig");
    add_jetpack_and_zone(&mut rig);
    rig.run(0.1);
    let old = save(&rig);
    rig.steer(Vec3::X);
    rig.run(0.1);
    let present = save(&rig);
    for at in 0..old.len() {
        let mut changed = old.clone();
        changed[at] ^= 1 << (at % 8);
        for damaged in [&changed[..], &old[..at]] {
            assert_eq!(rig.character.load(damaged, &rig), Err(CharacterError::Damaged));
        }
    }
    assert!(save(&rig) == present);
}
