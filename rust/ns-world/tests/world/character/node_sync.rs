//! Tests of what happens when a script writes the transform of a character's node.

use glam::{Affine3A, Vec3};
use ns_kcc::CharacterEvent;
use ns_net::SceneTree;

use super::{TestPlayer, assert_agreed, assert_near, game_with_player};
use crate::harness::DELTA;

fn write_pose(player: &TestPlayer, pose: Affine3A) {
    player.node.tree.set_pose(player.node.id, pose);
}

fn teleport_count(player: &TestPlayer) -> usize {
    player.node.count_events(|event| *event == CharacterEvent::Teleported)
}

#[test]
fn a_position_that_the_server_writes_is_a_teleport_on_every_peer() {
    let (game, copies) = game_with_player();
    write_pose(&copies[0], Affine3A::from_translation(Vec3::X * 7.0));
    game.wait(1.0);
    assert_near(copies[0].position(), Vec3::X * 7.0, 0.001);
    assert_agreed(&copies, 0.01);
    assert!(copies.iter().all(|copy| teleport_count(copy) == 1));
}

#[test]
fn a_position_that_a_client_writes_is_undone_and_reported() {
    let (game, copies) = game_with_player();
    for copy in &copies[1..] {
        write_pose(copy, Affine3A::from_translation(Vec3::X * 7.0));
    }
    game.wait(1.0);
    for copy in &copies[1..] {
        let pose = copy.node.tree.pose(copy.node.id).expect("it is in the tree");
        assert_near(pose.translation.into(), Vec3::ZERO, 0.005);
        assert_eq!(copy.node.problems.take(), ["PositionSetOnClient"]);
        assert_eq!(teleport_count(copy), 0);
    }
}

#[test]
fn a_transform_that_is_scaled_or_not_finite_is_undone_and_reported() {
    let (game, copies) = game_with_player();
    let player = &copies[0];
    let pose_before = player.node.tree.pose(player.node.id);
    let scaled = Affine3A::from_translation(Vec3::X) * Affine3A::from_scale(Vec3::splat(2.0));
    for (pose, word) in [(scaled, "scale"), (Affine3A::from_translation(Vec3::NAN), "NotFinite")] {
        write_pose(player, pose);
        game.wait(0.1);
        assert_eq!(player.node.tree.pose(player.node.id), pose_before);
        let problems = player.node.problems.take();
        assert!(problems.len() == 1 && problems[0].contains(word), "{problems:?}");
    }
}

#[test]
fn a_resting_owners_node_has_the_same_yaw_as_the_servers() {
    let (game, copies) = game_with_player();
    // A game may set the look on every tick. This yaw lies between two steps of the quantised input.
    for _ in 0..60 {
        copies[1].set_look(0.0, 1.0);
        game.wait(DELTA);
    }
    let basis = |copy: &TestPlayer| copy.node.tree.pose(copy.node.id).map(|pose| pose.matrix3);
    assert_eq!(basis(&copies[1]), basis(&copies[0]));
}
