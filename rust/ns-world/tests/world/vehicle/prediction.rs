//! The predicted method: the driver's copy, and what the others see.

use ns_vehicle::modules::transmission::ShiftMode;
use ns_vehicle::wheel::TireContact;

use super::*;

#[test]
fn a_slalom_at_speed_is_predicted_and_others_see_it_smoothly() {
    let road = Road::new(2);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    road.settle();
    cars[0].launch(30.0);
    road.slalom(&cars, 30.0, 2.0, || {});
    road.take_corrections(DRIVER);
    let mut meter = SmoothnessMeter::new();
    road.slalom(&cars, 30.0, 20.0, || meter.measure(&cars[2]));
    assert_near(cars[0].speed(), 30.0, 1.0);
    road.assert_predicted();
    meter.assert_between(0.9, 1.1);
    road.stop(&cars);
    cars.assert_agree(0.005);
}

#[test]
fn a_slalom_alone_needs_no_correction_on_any_of_twenty_links() {
    for seed in 0..20 {
        let game = Game::new(1, BAD_LINK, seed);
        game.add_level("Ground", &[Block::ground(4000.0)]);
        let road = Road::on(game);
        let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
        road.settle();
        road.slalom(&cars, 30.0, 20.0, || {});
        assert!(cars[0].speed() > 20.0);
        assert_eq!(road.take_corrections(DRIVER), [0.0; 0], "with the seed {seed}");
    }
}

#[test]
fn steering_acts_in_the_tick_in_which_it_is_given() {
    let road = Road::new(1);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    road.settle();
    cars[0].launch(30.0);
    road.game.wait(1.0);
    cars[1].drive(Controls { steer: 1.0, ..Controls::default() });
    road.game.wait(DELTA);
    assert!(cars[1].vehicle().borrow().wheels[0].state.steer_angle > 0.0);
    assert!(cars[1].body().engine.state().is_some_and(|state| state.angular.y < -0.001));
    assert_eq!([cars[0].controls().steer, cars[1].controls().steer], [0.0, 1.0]);
}

#[test]
fn a_replay_after_every_snapshot_emits_each_gear_change_once() {
    let road = Road::new(1);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    road.replay_after_every_snapshot();
    road.settle();
    road.take_corrections(DRIVER);
    road.slalom(&cars, 30.0, 10.0, || {});
    road.stop(&cars);
    road.assert_predicted();
    let on_server = cars[0].take_events();
    assert!(on_server.len() > 2);
    assert_eq!(cars[1].take_events(), on_server);
}

#[test]
fn the_driver_passes_through_a_car_that_is_shown_in_the_past_only_while_that_moves() {
    let road = Road::new(2);
    road.game.peer(DRIVER).machine.settings.borrow_mut().max_predicted_bodies = 0;
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    let others = road.add_car("Other", WATCHER, Vec3::X * 5.0);
    let exceptions = || cars[1].body().engine.exceptions.borrow().clone();
    road.settle();
    assert_eq!(exceptions(), []);
    others[2].set_throttle(1.0);
    road.game.wait(2.0);
    assert_eq!(exceptions(), Vec::from_iter(others[1].body().engine.id()));
    others[2].drive(Controls { brake: 1.0, handbrake: 1.0, ..Controls::default() });
    road.game.wait(4.0);
    assert_eq!(exceptions(), []);
}

#[test]
fn a_correction_is_eased_and_a_teleport_is_not() {
    let road = Road::new(1);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    road.settle();
    cars[0].shove(Vec3::X);
    let mut longest_step = 0.0_f32;
    for _ in 0..90 {
        let before = cars[1].position();
        road.game.wait(DELTA);
        longest_step = longest_step.max(cars[1].position().distance(before));
    }
    let time = road.game.peer(DRIVER).machine.settings.borrow().correction_time;
    let first_step = 1.0 - libm::expf(-DELTA / time);
    assert!((0.1..=first_step + 0.01).contains(&longest_step), "{longest_step}");
    cars.assert_agree(0.005);

    // The car is at 1 m or at 2 m, and never between.
    cars[0].teleport_by(Vec3::X);
    for _ in 0..60 {
        road.game.wait(DELTA);
        assert_near((cars[1].position().x - 1.5).abs(), 0.5, 0.005);
    }
    cars.assert_agree(0.005);
}

#[test]
fn a_remote_copy_has_what_sound_and_animation_need() {
    let road = Road::new(2);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    road.settle();
    cars[1].drive(Controls { throttle: 0.6, steer: 0.5, ..Controls::default() });
    cars[1].vehicle().borrow_mut().state.input.custom[4] = -0.25;
    road.game.wait(25.0);
    let gear_changes = cars[0].take_events();
    assert!(!gear_changes.is_empty());
    assert_eq!(cars[2].take_events(), gear_changes);

    let server = cars[0].vehicle().borrow();
    let remote = cars[2].vehicle().borrow();
    assert_eq!(remote.state.powertrain.gear, server.state.powertrain.gear);
    assert_eq!(remote.state.input.custom[4], -0.25);
    let readings = |Vehicle { state, .. }: &Vehicle| {
        let Controls { throttle, steer, .. } = state.input.controls;
        let yaw_rate = state.readings.yaw_rate;
        [
            state.powertrain.rpm,
            state.readings.speed(),
            throttle,
            steer,
            state.applied.steer,
            yaw_rate,
        ]
    };
    for (seen, real) in readings(&remote).into_iter().zip(readings(&server)) {
        assert_near(seen, real, 0.02 * real.abs());
    }
    assert!(remote.state.readings.acceleration.distance(server.state.readings.acceleration) <= 0.3);
    for (seen, real) in remote.wheels.iter().zip(&server.wheels) {
        assert_near(seen.state.steer_angle, real.state.steer_angle, 0.003);
        assert_near(seen.state.spin, real.state.spin, 0.5);
        assert_near(seen.state.compression, real.state.compression, 0.002);
        let [seen, real]: [TireContact; 2] =
            [seen, real].map(|wheel| wheel.state.contact.expect("the wheel is on the ground"));
        assert_eq!(seen.body, real.body);
        assert_near(seen.point.y, 0.0, 0.005);
        assert_near(seen.slip_angle, real.slip_angle, 0.003);
        assert_near(seen.slip_ratio, real.slip_ratio, 0.01);
        assert_near(seen.load, real.load, 100.0);
        assert_near(seen.skid, real.skid, 0.02);
    }
}

#[test]
fn every_peer_hears_of_a_jump_once() {
    let road = Road::new(2);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    road.settle();
    cars[0].vehicle().borrow_mut().state.impulse.linear = Vec3::Y * 4.0 * 1200.0;
    road.game.wait(3.0);
    for car in cars.iter() {
        assert_eq!(car.take_events(), [VehicleEvent::TookOff, VehicleEvent::Landed]);
    }
}

#[test]
fn input_that_a_step_hook_sets_reaches_the_server() {
    let road = Road::new(1);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    for car in cars.iter() {
        let hook =
            |car: &Car, _| car.set_throttle(if car.is_controlled_here() { 0.5 } else { 1.0 });
        car.node.hook.replace(Some(Box::new(hook)));
    }
    road.settle();
    assert_eq!(cars[0].vehicle().borrow().state.applied.throttle, 0.5);
}

#[test]
fn a_gear_change_counts_once() {
    let road = Road::new(2);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    cars.edit_all(|vehicle| vehicle.settings.transmission.mode = ShiftMode::Manual);
    road.settle();
    let shift_up = || {
        let gear = cars[1].gear() + 1;
        cars[1].vehicle().borrow_mut().state.input.gear = Some(gear);
    };
    shift_up();
    road.game.wait(DELTA);
    assert_eq!(cars[1].gear(), 2);
    shift_up();
    road.game.wait(1.0);
    assert!(cars.iter().all(|car| car.gear() == 3));
}
