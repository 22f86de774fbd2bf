//! Tests of getting into and out of seats.

use glam::{Affine3A, Vec3, vec3};
use ns_collision::BodyKind;
use ns_core::{ObjectId, SeatChange};
use ns_net::SceneTree;
use ns_test_levels::Block;

use super::{TestPlayer, assert_agreed, assert_near, game_with_player};
use crate::harness::{DELTA, Game, Tree};

const SEAT_POSITION: Vec3 = vec3(10.0, 0.5, 0.0);

/// A game in which the server has put the player into a seat. The last list holds the seat's copies.
fn game_with_seated_player() -> (Game, Vec<TestPlayer>, Vec<ObjectId>) {
    let (game, copies) = game_with_player();
    let mut seats = Vec::new();
    for peer in game.peers() {
        let seat = peer.tree.add(Tree::ROOT, "Seat");
        peer.tree.set_pose(seat, Affine3A::from_translation(SEAT_POSITION));
        seats.push(seat);
    }
    copies[0].attach_to(seats[0]);
    game.wait(1.0);
    (game, copies, seats)
}

/// Fills the space round the seat with a solid block.
fn block_every_exit(game: &Game) {
    game.add_block(
        "Rubble",
        BodyKind::Static,
        &Block::between([2.0, 0.0, -20.0], [30.0, 20.0, 20.0]),
    );
    game.wait(DELTA);
}

#[test]
fn every_peer_sits_in_its_own_copy_of_the_seat_and_only_the_server_announces_it() {
    let (_game, copies, seats) = game_with_seated_player();
    for (copy, seat) in copies.iter().zip(seats) {
        assert_eq!(copy.seat(), Some(seat));
        assert_near(copy.position(), SEAT_POSITION, 0.001);
    }
    let changes: Vec<_> = copies.iter().map(|copy| copy.node.seat_changes.take()).collect();
    assert_eq!(changes, [vec![SeatChange::Played], vec![], vec![]]);
}

#[test]
fn a_character_whose_seat_is_freed_stands_on_the_ground_beside_it() {
    let (game, copies, seats) = game_with_seated_player();
    copies[0].node.tree.free(seats[0]);
    game.wait(2.0);
    assert!(copies.iter().all(|copy| copy.seat().is_none()));
    assert_near(copies[0].position(), SEAT_POSITION, 2.0);
    assert!(copies[0].position().y.abs() < 0.001);
    assert_agreed(&copies, 0.01);
}

#[test]
fn with_no_room_a_character_stays_seated_or_if_it_must_leave_goes_back_to_where_it_got_in() {
    let (game, copies, seats) = game_with_seated_player();
    block_every_exit(&game);
    assert!(!copies[0].try_leave_seat(&[]));
    assert_eq!(copies[0].seat(), Some(seats[0]));
    copies[0].force_leave_seat(&[]);
    assert_eq!(copies[0].seat(), None);
    assert_near(copies[0].position(), Vec3::ZERO, 0.001);
}

#[test]
fn an_exit_waits_until_the_world_can_be_searched() {
    let (game, copies, _) = game_with_seated_player();
    block_every_exit(&game);
    copies[0].node.can_search_world.set(false);
    copies[0].force_leave_seat(&[]);
    assert_eq!((copies[0].seat(), copies[0].position()), (None, SEAT_POSITION));
    copies[0].node.can_search_world.set(true);
    game.wait(DELTA);
    assert_near(copies[0].position(), Vec3::ZERO, 0.01);
}

#[test]
fn an_intercepted_attach_names_its_seat_and_does_nothing() {
    let (_game, copies) = game_with_player();
    let player = &copies[0];
    let seat = player.node.tree.add(Tree::ROOT, "Seat");
    assert_eq!(player.intercepting_attach(|| player.attach_to(seat)), Some(seat));
    assert_eq!(player.seat(), None);
}
