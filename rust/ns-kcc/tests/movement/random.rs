//! Random levels and random inputs.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, vec3};
use ns_collision::{BodyKind, Capsule, Scene, Shape};
use ns_core::Variable;
use ns_kcc::stock::Crouch;
use ns_kcc::{ExternalEffect, HitKind};
use ns_test_levels::{Block, Build, add_shape};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::rig::{Rig, TICK_RATES, heading};

const LEVELS: u8 = 200;
const MOVES_PER_LEVEL: usize = 5000;

pub struct Dice(pub TestRng);

impl Dice {
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.0.next_u32() >> 8) as f32 / (1 << 24) as f32
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.0.next_u32().is_multiple_of(count)
    }

    pub fn vector(&mut self, low: f32, high: f32) -> Vec3 {
        Vec3::from([(); 3].map(|()| self.between(low, high)))
    }

    fn pose(&mut self) -> Affine3A {
        let turn =
            if self.one_in(2) { self.vector(-2.0, 2.0) } else { Vec3::Y * self.between(0.0, 3.0) };
        let place = self.vector(-6.0, 6.0).with_y(self.between(-0.5, 2.0));
        Affine3A::from_rotation_translation(Quat::from_scaled_axis(turn), place)
    }
}

/// A closed room with thin walls, and clutter below a height of 5 m.
pub fn level(dice: &mut Dice, build: Build) -> Scene {
    let sides = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    let mut blocks: Vec<Block> = sides
        .map(|side| Block {
            size: Vec3::splat(14.1) - side.abs() * 14.09,
            pose: Affine3A::from_translation(side * 7.005 + Vec3::Y * 7.0),
        })
        .collect();
    for _ in 0..25 {
        let size = dice.vector(0.01, 3.0);
        blocks.push(Block {
            size: if dice.one_in(3) { size.with_x(0.01) } else { size },
            pose: dice.pose(),
        });
    }
    blocks.extend(Block::stairs(
        dice.vector(-3.0, 3.0).with_y(0.0),
        8,
        dice.between(0.1, 0.45),
        dice.between(0.1, 0.4),
        2.0,
    ));
    let mut scene = build.scene(&blocks);
    let radius = dice.between(0.05, 1.2);
    let half_height = dice.between(0.05, 1.2);
    let hull = Shape::hull([(); 8].map(|()| dice.vector(-1.2, 1.2))).expect("points");
    for shape in [Shape::Sphere { radius }, Shape::Cylinder { radius, half_height }, hull] {
        add_shape(&mut scene, BodyKind::Static, shape, dice.pose());
    }
    scene
}

/// Where the character touches a wall and the way back from it is free, it must be able to go there.
fn check_that_it_can_back_off(rig: &mut Rig) {
    let Some(wall) = rig.data().first_hit(&[HitKind::Wall]).filter(|hit| !hit.is_past).copied()
    else {
        return;
    };
    let away = wall.normal.with_y(0.0).normalize();
    let start = rig.feet();
    let floor = rig.data().ground.map_or(Vec3::Y, |ground| ground.normal);
    let is_free = |motion| rig.nearby(0.3).cast(rig.capsule().grown(-5e-4), motion).is_none();
    if !rig.is_grounded()
        || !is_free(away * 0.1)
        || !is_free((away - Vec3::Y * away.dot(floor) / floor.y) * 0.1)
    {
        return;
    }
    let state = rig.character.save(rig).expect("a state");
    {
        let mut core = rig.character.core_mut();
        (
            core.state.data.dynamic_velocity,
            core.state.input.jump,
            core.state.data.buffered_jump_age,
        ) = (Vec3::ZERO, false, None);
    }
    rig.walk_at(1.0, away);
    rig.tick();
    assert!((rig.feet() - start).dot(away) > 0.2 * rig.delta, "{}: stuck at {start}", rig.case);
    rig.character.load(&state, rig).expect("a state");
    rig.character.end_replay();
}

#[test]
fn a_million_random_moves_never_enter_a_solid_cross_one_or_stick() {
    for seed in 0..LEVELS {
        let mut dice = Dice(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]));
        let scene = level(&mut dice, Build::ALL[usize::from(seed) % 2]);
        let mut rig = Rig::new(
            Arc::new(scene.into()),
            TICK_RATES[usize::from(seed) % 3],
            vec3(0.0, 8.0, 0.0),
        );
        rig.add_own_processor(Crouch::default());
        for tick in 0..MOVES_PER_LEVEL {
            rig.case = format!("seed {seed}, tick {tick}");
            if dice.one_in(20) {
                check_that_it_can_back_off(&mut rig);
                let speed =
                    if dice.one_in(8) { dice.between(10.0, 60.0) } else { dice.between(0.1, 10.0) };
                rig.set_environment(|it| it.speed = speed);
                rig.steer(heading(dice.between(0.0, 360.0)));
                rig.character
                    .core_mut()
                    .set_input("crouch", Variable::Bool(dice.one_in(4)))
                    .expect("a flag");
            }
            if dice.one_in(60) {
                rig.jump();
            }
            if dice.one_in(200) {
                rig.character
                    .core_mut()
                    .add_effect(ExternalEffect::Velocity, dice.vector(-30.0, 30.0))
                    .expect("an amount");
            }
            let before = rig.capsule().a;
            rig.tick();
            let after = rig.capsule().a;
            let feet = rig.feet();
            assert!(
                feet.y > -0.01 && (feet - Vec3::Y * 7.0).abs().max_element() < 7.01,
                "{}: out at {feet}",
                rig.case
            );
            // A longer move can go round a corner, where the straight line does cross a solid.
            if before.distance(after) < 0.6 {
                let crossed = rig.nearby(0.7).cast(Capsule::sphere(before, 0.01), after - before);
                assert!(crossed.is_none(), "{}: through {crossed:?}", rig.case);
            }
        }
    }
}
