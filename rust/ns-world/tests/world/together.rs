//! Characters, a car and a door in one game of a server and three clients, over a bad link.

use std::rc::Rc;

use glam::Vec3;
use ns_core::PeerId;
use ns_net::Role;
use ns_test_levels::Block;
use ns_vehicle::Controls;
use ns_world::Entity;

use crate::harness::{BAD_LINK, Game};
use crate::interaction::{Door, Level};
use crate::vehicle::{CarScript, Road};
use crate::{character, interaction};

const DRIVER: PeerId = 2;
const WALKER: PeerId = 3;
const DOOR_POSITION: Vec3 = Vec3::new(0.0, 0.0, -11.0);

/// One peer's copies of the walker and the door.
struct Hallway {
    walker: character::TestPlayer,
    hands: Rc<interaction::Player>,
    door: Rc<Door>,
}

fn hallways(game: &Game) -> Vec<Hallway> {
    game.add_level("Floor", &[Block::ground(200.0)]);
    let build = |peer: &Rc<_>| {
        let level = Level::new(peer);
        let walker = character::TestPlayer::spawn(peer, "Walker", Vec3::ZERO, WALKER);
        let hands = interaction::Player::spawn_on(level, walker.node.id, WALKER);
        Hallway { walker, hands, door: Door::spawn(level, "Door", DOOR_POSITION) }
    };
    game.peers().iter().map(build).collect()
}

#[test]
fn one_client_drives_while_another_walks_to_a_door_and_all_peers_agree() {
    for seed in 1..=5 {
        let road = Road::on(Game::new(3, BAD_LINK, seed));
        let cars = road.add_car("Car", DRIVER, Vec3::X * 50.0);
        let hallways = hallways(&road.game);
        let own = &hallways[WALKER as usize - 1];
        road.settle();
        let car_roles: Vec<_> = cars.iter().map(|car| Entity::role(&**car)).collect();
        assert_eq!(car_roles, [Role::Authority, Role::Owner, Role::Observer, Role::Observer]);

        // The door is out of reach, so this press does nothing.
        own.hands.tap();
        cars[1].drive(Controls { throttle: 1.0, steer: 0.1, ..Controls::default() });
        own.walker.walk(Vec3::NEG_Z);
        road.game.wait(2.0);
        own.walker.walk(Vec3::ZERO);
        road.game.wait(0.5);
        own.hands.tap();
        road.stop(&cars);

        cars.assert_agree(0.01);
        assert!(cars[0].position().z < -5.0, "the car has not driven, with the seed {seed}");
        for hallway in &hallways {
            let distance = hallway.walker.position().distance(hallways[0].walker.position());
            assert!(distance < 0.002, "a walker is {distance} m off, with the seed {seed}");
            assert_eq!(hallway.door.count.get(), 1, "with the seed {seed}");
        }
    }
}
