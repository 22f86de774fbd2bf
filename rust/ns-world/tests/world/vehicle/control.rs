//! Who drives, and what becomes of the copies when that changes.

use super::*;

#[test]
fn control_passes_between_players_at_speed_with_no_jump() {
    let road = Road::new(2);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    road.settle();
    cars[0].launch(20.0);
    road.game.wait(1.5);
    for car in cars.iter() {
        car.node.controller_changes.take();
    }
    let throttle_of = |peer: PeerId| 0.15 + 0.05 * peer as f32;
    let mut meters = PEERS.map(|_| SmoothnessMeter::new());
    for driver in [WATCHER, SERVER, DRIVER] {
        Entity::set_controller(&*cars[0], controller(driver));
        for _ in 0..180 {
            road.game.run(DELTA, |peer, _| {
                let car = &cars[peer.id as usize - 1];
                if !car.has_remote_input() {
                    car.set_throttle(throttle_of(peer.id));
                }
            });
            for (meter, car) in meters.iter_mut().zip(cars.iter()) {
                meter.measure(car);
            }
        }
        for (car, peer) in cars.iter().zip(PEERS) {
            assert_eq!(car.is_controlled_here(), peer == driver);
            assert_near(car.controls().throttle, throttle_of(driver), 1e-4);
        }
    }
    for (meter, car) in meters.iter().zip(cars.iter()) {
        assert_eq!(car.node.controller_changes.get(), 3);
        meter.assert_between(0.6, 1.4);
    }
}

#[test]
fn input_that_is_given_on_another_machine_is_dropped() {
    let road = Road::new(2);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    road.settle();
    road.game.run(2.0, |peer, _| {
        if peer.id != DRIVER {
            cars[peer.id as usize - 1].set_throttle(1.0);
        }
    });
    for car in cars.iter() {
        assert_eq!(car.controls().throttle, 0.0);
        assert_near(car.speed(), 0.0, 0.01);
    }
}

#[test]
fn inputs_go_neutral_when_they_stop() {
    let road = Road::new(1);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    let driver = road.game.peer(DRIVER);
    road.settle();
    cars[1].set_throttle(1.0);
    cars[1].vehicle().borrow_mut().state.input.custom[0] = 1.0;
    road.game.wait(1.0);
    assert_eq!(cars[0].controls().throttle, 1.0);

    driver.machine.is_muted.set(true);
    road.game.wait(0.5);
    assert_eq!(cars[0].vehicle().borrow().state.input, Default::default());
    road.game.wait(1.5);

    driver.machine.is_muted.set(false);
    road.game.wait(1.0);
    road.take_corrections(DRIVER);
    road.game.wait(1.0);
    assert_eq!(cars[0].controls().throttle, 1.0);
    let distances = road.take_corrections(DRIVER);
    assert!(distances.iter().all(|distance| *distance < 0.1), "{distances:?}");
}

#[test]
fn copies_roll_on_when_the_server_has_gone() {
    let road = Road::new(2);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    road.settle();
    cars[0].launch(20.0);
    road.game.wait(1.0);
    assert!(cars[2].body().engine.is_frozen());
    road.game.disconnect(DRIVER);
    road.game.disconnect(WATCHER);
    road.game.wait(1.0);
    for car in cars.iter() {
        assert!(!car.body().engine.is_frozen());
        assert_near(car.speed(), cars[0].speed(), 1.0);
    }
}
