//! Inputs and states on the wire, and the replay's contacts and joints.

use std::rc::Rc;

use glam::{Quat, Vec3};
use ns_collision::{BodyId, Scene};
use ns_core::Sample;
use ns_net::Frame;
use ns_test_levels::{Block, Build};
use ns_vehicle::network::{
    AssemblyState, PublicDetail, ReplayPhysics, ReplayedBody, join_frames, sample_assembly,
};
use ns_vehicle::{BodyState, ChassisShape, DynamicBody, Hitch, HitchEnd, VehicleInput};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rapier3d::prelude::{Pose, SharedShape};

use crate::bench::{Bench, MASS, assert_below, assert_near};

const DELTA: f32 = 1.0 / 60.0;

fn assembly(car: &Bench) -> AssemblyState {
    AssemblyState {
        teleport_count: 0,
        platform: None,
        bodies: vec![car.full_state(car.chassis.state, false)],
    }
}

fn cornering() -> Bench {
    Bench::stock(60.0).with(|car| {
        car.input().throttle = 1.0;
        car.input().steer = 0.4;
        car.run(3.0);
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_frame_is_an_input_in_range(words: Vec<i32>, bytes: Vec<u8>) {
        let input = VehicleInput::unpack(&Frame { words, bytes, ..Frame::default() });
        let pedals = [input.controls.throttle, input.controls.brake, input.controls.handbrake];
        let axes = input.custom.into_iter().chain(input.air.to_array()).chain([input.controls.steer]);
        prop_assert!(pedals.iter().all(|pedal| (0.0..=1.0).contains(pedal)));
        prop_assert!(axes.into_iter().all(|axis| axis.abs() <= 1.0));
        let mut car = Bench::stock(60.0).with(|car| car.state.input = input);
        car.tick();
        prop_assert!((-1..=car.top_gear()).contains(&car.gear()) && car.chassis.state.is_valid());
    }

    #[test]
    fn a_damaged_state_is_refused_or_sound(at: prop::sample::Index, byte: u8, word: i32) {
        let mut car = Bench::stock(60.0).with(|car| _ = car.tick());
        let body = car.chassis.state;
        let mut frames = [assembly(&car).pack(), join_frames([car.pack_public(body, false, PublicDetail::Wheels)])];
        frames.iter_mut().for_each(|frame| *at.get_mut(&mut frame.bytes) = byte);
        let [own, mut public] = frames;
        *at.get_mut(&mut public.words) = word;
        for state in AssemblyState::unpack(&own).into_iter().flat_map(|assembly| assembly.bodies) {
            car.roll_back_to(&state);
        }
        let public = Rc::new(public);
        let sample = Sample { from: public.clone(), to: public, fraction: 0.0, span: 0.0, beyond: 1.0 };
        for public in sample_assembly(&sample, DELTA) {
            prop_assert!(public.body.is_valid());
            car.apply_public_state(&public, PublicDetail::Wheels);
        }
        let saved = car.to_bytes(&body);
        prop_assert!(car.load_bytes(&saved).is_ok());
    }
}

#[test]
fn a_repeated_input_changes_no_gear() {
    let frame = VehicleInput { gear: Some(-1), ..VehicleInput::default() }.pack();
    assert_eq!(
        [VehicleInput::unpack(&frame).gear, VehicleInput::unpack(&frame).repeated().gear],
        [Some(-1), None]
    );
}

#[test]
fn the_drivers_state_holds_all_that_later_steps_depend_on() {
    let parked = Bench::stock(60.0).with(|car| {
        car.tilt(20.0);
        car.run(2.0);
    });
    for (mut server, tilt) in [(cornering(), 0.0), (parked, 20.0)] {
        let state = AssemblyState::unpack(&assembly(&server).pack()).unwrap();
        let mut client = Bench::stock(60.0);
        if tilt > 0.0 {
            client.tilt(tilt);
        }
        client.roll_back_to(&state.bodies[0]);
        client.chassis.state = state.bodies[0].body;
        client.state.input = server.state.input;
        assert_eq!(assembly(&client).difference(&state), None);
        server.run(1.0);
        client.run(1.0);
        assert_eq!(client.chassis.state, server.chassis.state);
    }
}

/// A box of 2 x 1 x 4 m with no friction.
fn shape() -> ChassisShape {
    ChassisShape::new(vec![(Pose::IDENTITY, SharedShape::cuboid(1.0, 0.5, 2.0))], 0.0, 0.0)
}

fn floating(position: Vec3, linear: Vec3) -> DynamicBody {
    let body = BodyState { position, linear, ..BodyState::default() };
    DynamicBody {
        state: body,
        gravity: Vec3::ZERO,
        ..DynamicBody::solid_box(MASS, Vec3::new(2.0, 1.0, 4.0))
    }
}

/// The physics of these bodies, which get ids that no level has.
fn physics_of(bodies: impl IntoIterator<Item = DynamicBody>) -> ReplayPhysics {
    let mut physics = ReplayPhysics::default();
    for (id, body) in (1000..).zip(bodies) {
        physics.bodies.push(ReplayedBody::new(DynamicBody { id: BodyId(id), ..body }, 1, shape()));
    }
    physics
}

fn falling(position: Vec3, linear: Vec3) -> DynamicBody {
    DynamicBody { gravity: Vec3::NEG_Y * 9.81, ..floating(position, linear) }
}

#[test]
fn a_replayed_body_comes_to_rest_on_a_box_and_on_a_mesh() {
    for build in [Build::Boxes, Build::Mesh] {
        let scene = build.scene(&[Block::ground(100.0)]);
        let mut physics = physics_of([falling(Vec3::new(9.0, 2.0, 0.0), Vec3::NEG_Y * 20.0)]);
        for _ in 0..60 {
            physics.step(&scene, DELTA);
        }
        let state = physics.bodies[0].body.state;
        assert_near(state.position.y, 0.5, 0.02);
        assert_below(state.linear.length(), 0.05);
    }
}

#[test]
fn another_car_and_a_trailer_take_their_shares_of_the_momentum() {
    let other_car = DynamicBody { mass: 2.0 * MASS, ..floating(Vec3::Z * -5.0, Vec3::ZERO) };
    let mut physics = physics_of([
        floating(Vec3::ZERO, Vec3::NEG_Z * 8.0),
        floating(Vec3::Z * 5.0, Vec3::ZERO),
        other_car,
    ]);
    let end = |body, z| HitchEnd { body, position: Vec3::Z * z, rotation: Quat::IDENTITY };
    physics.hitches.push(Hitch { ends: [end(0, 2.5), end(1, -2.5)], is_hinge: false });
    for _ in 0..30 {
        physics.step(&Scene::default(), DELTA);
    }
    let [truck, trailer, other_car] = [0, 1, 2].map(|index| physics.bodies[index].body.state);
    for body in [truck, trailer, other_car] {
        assert_near(body.linear.z, -8.0 / 4.0, 0.1);
    }
    assert_near(trailer.position.z - truck.position.z, 5.0, 0.01);
}

#[test]
fn a_sleeping_stack_stays_until_its_bottom_is_knocked_away() {
    let scene = Build::Boxes.scene(&[Block::ground(100.0)]);
    let asleep =
        |y| DynamicBody { is_asleep: true, mass: MASS / 50.0, ..falling(Vec3::Y * y, Vec3::ZERO) };
    let car = falling(Vec3::new(0.0, 0.5, 8.0), Vec3::NEG_Z * 20.0);
    let mut physics = physics_of([car, asleep(0.5), asleep(1.5)]);
    for _ in 0..8 {
        physics.step(&scene, DELTA);
    }
    assert_eq!(physics.bodies[2].body, DynamicBody { id: BodyId(1002), ..asleep(1.5) });
    for _ in 0..20 {
        physics.step(&scene, DELTA);
    }
    assert!(physics.bodies[1].body.state.position.z < -1.0);
    assert!(!physics.bodies[2].body.is_asleep);
}

#[test]
fn bodies_that_are_not_in_each_others_masks_pass_through_each_other() {
    let ghost = |z: f32| DynamicBody { mask: 2, ..floating(Vec3::Z * z, Vec3::Z * -z) };
    let mut physics = physics_of([ghost(5.0), ghost(-5.0)]);
    for _ in 0..120 {
        physics.step(&Scene::default(), DELTA);
    }
    assert_near(physics.bodies[0].body.state.position.z, -5.0, 1e-3);
}
