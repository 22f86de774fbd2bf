//! A car and its trailer, which are sent, predicted and saved as one.

use ns_world::vehicle::TrailerLoading;

use super::*;

#[test]
fn a_trailer_is_predicted_with_its_car() {
    let road = Road::new(2);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    let trailers: Vec<_> = cars.iter().map(|car| car.node.hitch_trailer()).collect();
    road.settle();
    road.game.wait(1.0);
    road.take_corrections(DRIVER);
    road.replay_after_every_snapshot();
    road.slalom(&cars, 15.0, 12.0, || {
        assert!(cars.iter().all(|car| car.node.hitch_gap().is_some_and(|gap| gap < 0.03)));
    });
    assert!(cars[0].speed() > 10.0);
    road.assert_predicted();
    for trailer in &trailers {
        let wheel = &trailer.vehicle.borrow().wheels[0];
        assert_near(wheel.state.spin * wheel.radius(), cars[0].speed(), 1.0);
    }
    road.stop(&cars);
    cars.assert_agree(0.01);
    for trailer in &trailers {
        let gap = trailer.engine.drawn_position().distance(trailers[0].engine.drawn_position());
        assert_near(gap, 0.0, 0.01);
    }
}

#[test]
fn a_state_that_the_server_loads_brings_the_trailer_back_on_every_peer() {
    let road = Road::new(2);
    let cars = road.add_car("Car", DRIVER, Vec3::ZERO);
    let trailers: Vec<_> = cars.iter().map(|car| car.node.hitch_trailer()).collect();
    road.settle();
    let start = trailers[0].engine.drawn_position();
    let saved = cars[0].save().expect("the car exists").to_bytes();
    road.slalom(&cars, 10.0, 4.0, || {});
    road.stop(&cars);
    assert!(trailers[2].engine.drawn_position().distance(start) > 10.0);

    assert_eq!(cars[0].load(&saved), Ok(TrailerLoading::Complete));
    road.game.wait(1.0);
    for trailer in &trailers {
        assert_near(trailer.engine.drawn_position().distance(start), 0.0, 0.01);
    }
}
