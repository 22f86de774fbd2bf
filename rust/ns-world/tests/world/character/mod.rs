//! Tests of characters on a server and its clients, and the helpers that they share.
//!
//! Each peer has its own copy of a character. In a list of copies, the server's has the index 0,
//! and the first client's the index 1.

#![allow(clippy::disallowed_methods, reason = "no test here compares bits between platforms")]

mod cheating;
mod node;
mod node_sync;
mod platforms;
mod prediction;
mod seats;
mod traffic;

use std::ops::Deref;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_core::PeerId;
use ns_kcc::stock::{Environment, GroundSnap, Platform, Sprint, StepUp};
use ns_kcc::{LookAngles, RenderMode};
use ns_net::Controller;
use ns_test_levels::Block;
use ns_world::Entity;
use ns_world::character::SimulatedCharacter;

pub use self::node::{TestNode, TestScript};
use crate::harness::{BAD_LINK, Game, Peer};

/// The peer id of the first client, which controls the player in most tests.
const OWNER: PeerId = 2;
/// The gravity on a player, in m/s².
const GRAVITY: f32 = 20.0;
/// A player's default walking speed, in m/s.
const WALK_SPEED: f32 = 5.0;

/// One peer's copy of a character.
pub struct TestPlayer(Rc<SimulatedCharacter<TestNode>>);

impl Deref for TestPlayer {
    type Target = SimulatedCharacter<TestNode>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl TestPlayer {
    /// A character that walks, sprints, jumps, climbs stairs and rides platforms.
    pub fn spawn(peer: &Peer, name: &str, position: Vec3, controller: PeerId) -> Self {
        let node = TestNode::new(peer, name);
        node.add_processor(Environment { gravity: GRAVITY, ..Default::default() }, None);
        node.add_processor(StepUp::default(), None);
        node.add_processor(GroundSnap::default(), None);
        node.add_processor(Platform::default(), None);
        node.add_processor(Sprint::default(), None);
        peer.tree.set_pose(node.id, Affine3A::from_translation(position));

        let player = Self(Rc::new(SimulatedCharacter::new(node)));
        player.give_to(controller);
        Entity::enter(&player.0, &peer.world, player.node.id, peer.running_check(player.node.id));
        player
    }

    /// Spawns a copy of the character on each peer.
    pub fn spawn_everywhere(
        game: &Game,
        name: &str,
        position: Vec3,
        controller: PeerId,
    ) -> Vec<Self> {
        game.peers().iter().map(|peer| Self::spawn(peer, name, position, controller)).collect()
    }

    /// Makes `peer` the character's controller.
    pub fn give_to(&self, peer: PeerId) {
        Entity::set_controller(&*self.0, Controller::new(peer.into()).expect("it is a peer's id"));
    }

    pub fn walk(&self, direction: Vec3) {
        self.character.set_input_direction(direction).expect("it is a direction");
    }

    pub fn jump(&self) {
        self.character.core_mut().state.input.jump = true;
    }

    pub fn set_look(&self, pitch: f32, yaw: f32) {
        self.edit(|core, _| core.set_look(LookAngles { pitch, yaw }));
    }

    pub fn look(&self) -> LookAngles {
        self.character.core().state.orientation.look
    }

    pub fn position(&self) -> Vec3 {
        self.character.core().state.data.target_position
    }

    pub fn velocity(&self) -> Vec3 {
        self.character.core().state.data.real_velocity
    }

    /// Where the feet are drawn at the end of a tick.
    pub fn drawn_position(&self) -> Vec3 {
        self.character.render_pose(1.0, RenderMode::Interpolate, &self.host()).0
    }
}

/// A server and two clients on a bad link, with a wide floor.
fn flat_game() -> Game {
    let game = Game::new(2, BAD_LINK, 1);
    game.add_level("Ground", &[Block::ground(2000.0)]);
    game
}

/// Waits until every copy has the server's state, and each client's input buffer has a steady size.
/// Discards the corrections made until then.
fn settle(game: &Game) {
    game.wait(2.0);
    for peer in game.peers() {
        peer.take_corrections();
    }
}

/// A [`flat_game`] after [`settle`], with a player at the origin that the first client controls.
fn game_with_player() -> (Game, Vec<TestPlayer>) {
    let game = flat_game();
    let copies = TestPlayer::spawn_everywhere(&game, "Player", Vec3::ZERO, OWNER);
    settle(&game);
    (game, copies)
}

#[track_caller]
fn assert_near(actual: Vec3, expected: Vec3, tolerance: f32) {
    assert!(
        actual.distance(expected) <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

/// Checks that all copies are where the server's is.
#[track_caller]
fn assert_agreed(copies: &[TestPlayer], tolerance: f32) {
    for copy in copies {
        assert_near(copy.position(), copies[0].position(), tolerance);
    }
}

#[track_caller]
fn assert_look(player: &TestPlayer, pitch: f32, yaw: f32, tolerance: f32) {
    let look = player.look();
    assert_near(Vec3::new(look.pitch, look.yaw, 0.0), Vec3::new(pitch, yaw, 0.0), tolerance);
}
