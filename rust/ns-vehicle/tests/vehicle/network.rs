//! Inputs and states on the wire, and the replay's contacts and joints.

use std::rc::Rc;

use glam::{Quat, Vec3};
use ns_collision::{Capsule, Nearby, Query};
use ns_net::{Frame, Sample};
use ns_test_levels::{Block, Build};
use ns_vehicle::network::{Detail, Hitch, Member, Rival, TrainState, collide, join, moments};
use ns_vehicle::{BodyState, Chassis, Hull, Impulse, Input};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rapier3d::prelude::{Pose, SharedShape};

use crate::bench::{Bench, MASS, assert_below, assert_near};

const DELTA: f32 = 1.0 / 60.0;

fn train(car: &Bench) -> TrainState {
    TrainState { teleports: 0, carrier: None, units: vec![car.unit_state(car.chassis.body, false)] }
}

fn cornering() -> Bench {
    Bench::stock(60.0).with(|car| {
        (car.input().throttle, car.input().steer) = (1.0, 0.4);
        car.run(3.0);
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_frame_is_an_input_in_range(words: Vec<i32>, bytes: Vec<u8>) {
        let input = Input::unpack(&Frame { words, bytes });
        let pedals = [input.controls.throttle, input.controls.brake, input.controls.handbrake];
        let axes = input.custom.into_iter().chain(input.air.to_array()).chain([input.controls.steer]);
        prop_assert!(pedals.iter().all(|pedal| (0.0..=1.0).contains(pedal)));
        prop_assert!(axes.into_iter().all(|axis| axis.abs() <= 1.0));
        let mut car = Bench::stock(60.0).with(|car| car.state.input = input);
        car.tick();
        prop_assert!((-1..=car.top_gear()).contains(&car.gear()) && car.chassis.body.is_sound());
    }

    #[test]
    fn a_damaged_state_is_refused_or_sound(at: prop::sample::Index, byte: u8, word: i32) {
        let mut car = Bench::stock(60.0).with(|car| _ = car.tick());
        let body = car.chassis.body;
        let mut frames = [train(&car).pack(), join([car.pack_public(body, false, Detail::Wheels)])];
        frames.iter_mut().for_each(|frame| *at.get_mut(&mut frame.bytes) = byte);
        let [own, mut public] = frames;
        *at.get_mut(&mut public.words) = word;
        for unit in TrainState::unpack(&own).into_iter().flat_map(|train| train.units) {
            car.rewind_to(&unit);
        }
        let public = Rc::new(public);
        let sample = Sample { from: public.clone(), to: public, fraction: 0.0, span: 0.0, beyond: 1.0 };
        for moment in moments(&sample, DELTA) {
            prop_assert!(moment.body.is_sound());
            car.adopt(&moment, Detail::Wheels);
        }
        let saved = car.to_bytes(&body);
        prop_assert!(car.load_bytes(&saved).is_ok());
    }
}

#[test]
fn a_repeated_input_changes_no_gear() {
    let frame = Input { gear: Some(-1), ..Input::default() }.pack();
    assert_eq!(
        [Input::unpack(&frame).gear, Input::unpack(&frame).repeated().gear],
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
        let state = TrainState::unpack(&train(&server).pack()).unwrap();
        let mut client = Bench::stock(60.0);
        if tilt > 0.0 {
            client.tilt(tilt);
        }
        client.rewind_to(&state.units[0]);
        (client.chassis.body, client.state.input) = (state.units[0].body, server.state.input);
        assert_eq!(train(&client).difference(&state), None);
        server.run(1.0);
        client.run(1.0);
        assert_eq!(client.chassis.body, server.chassis.body);
    }
}

/// A box of 2 x 1 x 4 m with no friction.
fn hull() -> Hull {
    Hull::new(vec![(Pose::IDENTITY, SharedShape::cuboid(1.0, 0.5, 2.0))], 0.0, 0.0)
}

fn floating(position: Vec3, linear: Vec3) -> Chassis {
    let body = BodyState { position, linear, ..BodyState::default() };
    Chassis { body, gravity: Vec3::ZERO, ..Chassis::solid_box(MASS, Vec3::new(2.0, 1.0, 4.0)) }
}

#[test]
fn a_replayed_body_comes_to_rest_on_a_box_and_on_a_mesh() {
    for build in [Build::Boxes, Build::Mesh] {
        let (mut scene, hull, mut nearby) =
            (build.scene(&[Block::ground(100.0)]), hull(), Nearby::default());
        let mut chassis = floating(Vec3::new(9.0, 2.0, 0.0), Vec3::NEG_Y * 20.0);
        chassis.gravity = Vec3::NEG_Y * 9.81;
        for _ in 0..60 {
            let query = Query::along(Capsule::sphere(chassis.body.position, 4.0), Vec3::ZERO, 0.0);
            scene.gather(&query, &mut nearby);
            let mut members =
                [Member { chassis, impulse: Impulse::default(), hull: &hull, nearby: &nearby }];
            collide(&mut members, &[], &mut [], DELTA);
            chassis = members[0].chassis;
        }
        assert_near(chassis.body.position.y, 0.5, 0.02);
        assert_below(chassis.body.linear.length(), 0.05);
    }
}

#[test]
fn a_rival_and_a_trailer_take_their_shares_of_the_momentum() {
    let (hull, nearby) = (hull(), Nearby::default());
    let member =
        |chassis| Member { chassis, impulse: Impulse::default(), hull: &hull, nearby: &nearby };
    let mut members =
        [floating(Vec3::ZERO, Vec3::NEG_Z * 8.0), floating(Vec3::Z * 5.0, Vec3::ZERO)].map(member);
    let ends = [(0, Vec3::Z * 2.5, Quat::IDENTITY), (1, Vec3::Z * -2.5, Quat::IDENTITY)];
    let body = floating(Vec3::Z * -5.0, Vec3::ZERO).body;
    let mut rivals =
        [Rival { body, acceleration: Vec3::ZERO, mass: 2.0 * MASS, hull: self::hull() }];
    for _ in 0..30 {
        collide(&mut members, &[Hitch { ends, is_hinge: false }], &mut rivals, DELTA);
    }
    let [truck, trailer] = members.map(|member| member.chassis.body);
    for body in [truck, trailer, rivals[0].body] {
        assert_near(body.linear.z, -8.0 / 4.0, 0.1);
    }
    assert_near(trailer.position.z - truck.position.z, 5.0, 0.01);
}
