//! The replication methods other than prediction, and a vehicle that the server animates.

use ns_vehicle::modules::replication::{ReplicationMethod, ReplicationSettings};

use super::*;

fn car_with(method: ReplicationMethod, snap_interval: f32) -> (Road, Copies) {
    let road = Road::new(2);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    cars.edit_all(|vehicle| {
        vehicle.settings.replication = ReplicationSettings { method, snap_interval }
    });
    road.settle();
    (road, cars)
}

/// Knocks the watcher's copy aside just after a snap, and returns how long it stays there.
fn time_astray(road: &Road, cars: &Copies) -> f32 {
    let mut time = 0.0;
    for _ in 0..2 {
        cars[2].shove(Vec3::X);
        time = 0.0;
        while time < 3.0 && cars[2].position().x > 0.5 {
            road.game.wait(DELTA);
            time += DELTA;
        }
    }
    time
}

#[test]
fn with_the_full_method_the_driver_follows_the_server_too() {
    let (road, cars) = car_with(ReplicationMethod::Full, 0.0);
    cars[1].set_throttle(1.0);
    road.game.wait(5.0 * DELTA);
    assert_eq!(cars[1].controls().throttle, 1.0);
    assert_eq!(cars[1].vehicle().borrow().state.applied.throttle, 0.0);
    road.slalom(&cars, 20.0, 6.0, || {});
    assert!(cars[1].body().engine.is_frozen() && cars[1].position().z > cars[0].position().z + 1.0);
    let rpm = |car: &Car| car.vehicle().borrow().state.powertrain.rpm;
    assert_near(rpm(&cars[1]), rpm(&cars[2]), 100.0);
    road.stop(&cars);
    cars.assert_agree(0.001);
    assert_eq!(road.take_corrections(DRIVER), []);
}

#[test]
fn the_full_method_with_snaps_leaves_a_live_body() {
    let (road, cars) = car_with(ReplicationMethod::Full, 0.5);
    assert!(!cars[2].body().engine.is_frozen());
    assert_near(time_astray(&road, &cars), 0.5, 0.05);
    road.slalom(&cars, 20.0, 4.0, || {});
    let mut meter = SmoothnessMeter::new();
    road.slalom(&cars, 20.0, 4.0, || meter.measure(&cars[2]));
    meter.assert_between(f32::MIN_POSITIVE, 2.0);
    road.stop(&cars);
    cars.assert_agree(0.005);
}

#[test]
fn with_data_only_each_copy_simulates_the_servers_inputs() {
    let (road, cars) = car_with(ReplicationMethod::DataOnly, 0.0);
    road.slalom(&cars, 20.0, 10.0, || {});
    for car in &cars[1..] {
        assert!(!car.body().engine.is_frozen());
        assert!(car.vehicle().borrow().wheels[0].state.contact.is_some_and(|tire| tire.load > 0.0));
        assert_eq!(car.gear(), cars[0].gear());
        assert_near(car.speed(), cars[0].speed(), 1.0);
    }
    road.stop(&cars);
    cars.assert_agree(0.05 * cars[0].position().length());

    // A teleport and a detached wheel reach all copies, but nothing else brings one back.
    cars[0].teleport(&BodyState { position: Vec3::Y * 0.6, ..BodyState::default() });
    cars[0].vehicle().borrow_mut().wheels[0].state.detached = true;
    road.game.wait(2.0);
    cars.assert_agree(0.1);
    assert!(cars.iter().all(|car| car.vehicle().borrow().wheels[0].state.detached));
    assert!(time_astray(&road, &cars) >= 3.0);
}

#[test]
fn with_no_method_each_copy_is_its_own() {
    let (road, cars) = car_with(ReplicationMethod::None, 0.0);
    cars[1].set_throttle(1.0);
    cars[0].launch(-20.0);
    road.game.wait(2.0);
    assert!(cars[0].speed() < -5.0 && cars[0].controls().throttle == 0.0);
    assert!(cars[1].speed() > 3.0);
    assert_near(cars[2].speed(), 0.0, 0.01);
}

#[test]
fn all_follow_a_vehicle_that_the_server_animates() {
    let (road, cars) = car_with(ReplicationMethod::Predicted, 0.0);
    cars[0].set_animation_mode(true);
    for _ in 0..120 {
        cars[0].shove(Vec3::NEG_Z * 10.0 * DELTA);
        road.game.wait(DELTA);
    }
    for car in cars.iter() {
        assert!(car.body().engine.is_frozen());
        let wheel = &car.vehicle().borrow().wheels[0];
        assert_near(wheel.state.spin, 10.0 / wheel.radius(), 0.5);
    }
    cars[0].set_animation_mode(false);
    road.stop(&cars);
    assert!(!cars[1].body().engine.is_frozen());
    assert!(!cars[1].vehicle().borrow().state.switches.animation_mode);
    cars.assert_agree(0.005);
}
