//! Inputs and states on the wire, and the replay's contacts and joints.

use std::rc::Rc;

use glam::{Quat, Vec3};
use ns_collision::{Capsule, Impulse, Nearby, Query};
use ns_core::Sample;
use ns_net::Frame;
use ns_test_levels::{Block, Build};
use ns_vehicle::network::{
    AssemblyState, OtherVehicle, PublicDetail, ReplayedBody, join_frames, sample_assembly,
    step_bodies,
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

#[test]
fn a_replayed_body_comes_to_rest_on_a_box_and_on_a_mesh() {
    for build in [Build::Boxes, Build::Mesh] {
        let scene = build.scene(&[Block::ground(100.0)]);
        let shape = shape();
        let mut nearby = Nearby::default();
        let mut chassis = floating(Vec3::new(9.0, 2.0, 0.0), Vec3::NEG_Y * 20.0);
        chassis.gravity = Vec3::NEG_Y * 9.81;
        for _ in 0..60 {
            let query = Query::along(Capsule::sphere(chassis.state.position, 4.0), Vec3::ZERO, 0.0);
            scene.gather(&query, &mut nearby);
            let mut bodies = [ReplayedBody {
                body: chassis,
                impulse: Impulse::default(),
                shape: &shape,
                nearby: &nearby,
            }];
            step_bodies(&mut bodies, &[], &mut [], DELTA);
            chassis = bodies[0].body;
        }
        assert_near(chassis.state.position.y, 0.5, 0.02);
        assert_below(chassis.state.linear.length(), 0.05);
    }
}

#[test]
fn another_car_and_a_trailer_take_their_shares_of_the_momentum() {
    let shape = shape();
    let nearby = Nearby::default();
    let replayed = |chassis| ReplayedBody {
        body: chassis,
        impulse: Impulse::default(),
        shape: &shape,
        nearby: &nearby,
    };
    let mut bodies = [floating(Vec3::ZERO, Vec3::NEG_Z * 8.0), floating(Vec3::Z * 5.0, Vec3::ZERO)]
        .map(replayed);
    let end = |body, z| HitchEnd { body, position: Vec3::Z * z, rotation: Quat::IDENTITY };
    let ends = [end(0, 2.5), end(1, -2.5)];
    let body = floating(Vec3::Z * -5.0, Vec3::ZERO).state;
    let mut other_cars = [OtherVehicle {
        state: body,
        acceleration: Vec3::ZERO,
        mass: 2.0 * MASS,
        shape: self::shape(),
    }];
    for _ in 0..30 {
        step_bodies(&mut bodies, &[Hitch { ends, is_hinge: false }], &mut other_cars, DELTA);
    }
    let [truck, trailer] = bodies.map(|replayed| replayed.body.state);
    for body in [truck, trailer, other_cars[0].state] {
        assert_near(body.linear.z, -8.0 / 4.0, 0.1);
    }
    assert_near(trailer.position.z - truck.position.z, 5.0, 0.01);
}
