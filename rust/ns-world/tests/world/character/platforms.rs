//! Tests of characters on platforms that only the server moves.

use std::rc::Rc;

use glam::{Affine3A, Quat, Vec3, vec3};
use ns_collision::BodyKind;
use ns_core::SERVER;
use ns_net::{BodyTiming, SyncMode};
use ns_test_levels::Block;
use ns_world::{BodyFollower, FollowerNode, Phase, ScheduleHandle};

use super::{OWNER, TestPlayer, assert_near, settle};
use crate::harness::{BAD_LINK, DELTA, FollowedNode, Game, Peer};

/// One peer's copy of a platform, 8 m square, whose top starts at zero.
struct TestPlatform {
    follower: Rc<BodyFollower<FollowedNode>>,
    _schedule_handle: ScheduleHandle,
}

impl TestPlatform {
    fn spawn(peer: &Peer, kind: BodyKind, timing: BodyTiming) -> Self {
        let id = peer.add_block("Platform", kind, &Block::ground(8.0));
        let follower = Rc::new(BodyFollower::new(FollowedNode::new(id, peer.tree.clone(), timing)));
        let weak = Rc::downgrade(&follower);
        follower.network.enter(peer.world.network(), id, weak.clone(), SyncMode::Body);
        let _schedule_handle =
            peer.world.add_member(Phase::Followers, weak, peer.running_check(id));
        Self { follower, _schedule_handle }
    }

    fn pose(&self) -> Affine3A {
        self.follower.node.pose().expect("it is in the tree")
    }

    /// Where a rider on the same peer stands, in the platform's space.
    fn local_position_of(&self, rider: &TestPlayer) -> Vec3 {
        self.pose().inverse().transform_point3(rider.position())
    }
}

fn game_with_platform(kind: BodyKind, timing: BodyTiming) -> (Game, Vec<TestPlatform>) {
    let game = Game::new(2, BAD_LINK, 1);
    let platforms =
        game.peers().iter().map(|peer| TestPlatform::spawn(peer, kind, timing)).collect();
    (game, platforms)
}

/// Runs one tick, in which a script on the server gives its platform this pose.
fn tick_with_pose(game: &Game, platforms: &[TestPlatform], pose: Affine3A) {
    game.run(DELTA, |peer, _| {
        if peer.id == SERVER {
            peer.tree.set_pose(platforms[0].follower.node.id, pose);
        }
    });
}

/// The pose at `time` of a platform that moves back and forth over 8 m at 4 m/s, and reverses
/// suddenly.
fn shuttle(time: f32) -> Affine3A {
    let x = 8.0 - ((4.0 * time) % 16.0 - 8.0).abs();
    Affine3A::from_translation(vec3(x, -0.5, 0.0))
}

/// The pose at `time` of a platform that turns, swings and rises at once.
fn roundabout(time: f32) -> Affine3A {
    let position = vec3(4.0 * time.sin(), time.sin() - 0.5, 0.0);
    Affine3A::from_rotation_translation(Quat::from_rotation_y(time), position)
}

/// Moves a platform along `path` for eight seconds, and checks on every peer and tick that two
/// riders stay within 1 cm of their places on it.
fn assert_that_riders_keep_their_places(
    kind: BodyKind,
    timing: BodyTiming,
    path: fn(f32) -> Affine3A,
) {
    let (game, platforms) = game_with_platform(kind, timing);
    let riders = [
        TestPlayer::spawn_everywhere(&game, "One", vec3(2.0, 0.0, 1.0), 2),
        TestPlayer::spawn_everywhere(&game, "Two", Vec3::ZERO, 3),
    ];
    settle(&game);
    let starts = riders.each_ref().map(|copies| platforms[0].local_position_of(&copies[0]));
    for tick in 0..480 {
        tick_with_pose(&game, &platforms, path(tick as f32 * DELTA));
        for (copies, start) in riders.iter().zip(starts) {
            for (platform, copy) in platforms.iter().zip(copies) {
                assert_near(platform.local_position_of(copy), start, 0.01);
            }
        }
    }
    assert!(platforms[1].pose().translation.length() > 0.6, "the client's platform has moved");
    assert!(game.peer(OWNER).session.statistics().corrections <= 2);
}

#[test]
fn riders_keep_their_places_on_a_shuttle() {
    assert_that_riders_keep_their_places(BodyKind::Kinematic, BodyTiming::Interpolate, shuttle);
}

#[test]
fn riders_keep_their_places_on_a_static_body_that_turns_and_rises() {
    assert_that_riders_keep_their_places(BodyKind::Static, BodyTiming::Interpolate, roundabout);
}

#[test]
fn riders_keep_their_places_on_an_extrapolated_platform() {
    assert_that_riders_keep_their_places(BodyKind::Kinematic, BodyTiming::Extrapolate, roundabout);
}

#[test]
fn walking_and_jumping_on_a_moving_platform_is_predicted() {
    let (game, platforms) = game_with_platform(BodyKind::Kinematic, BodyTiming::Interpolate);
    let copies = TestPlayer::spawn_everywhere(&game, "Player", Vec3::ZERO, OWNER);
    settle(&game);
    for tick in 0..600 {
        let time = tick as f32 * DELTA;
        let goal = platforms[1].pose().transform_point3(vec3(2.0 * (time * 2.0).sin(), 0.5, 0.0));
        let is_walking = (61..480).contains(&tick);
        copies[1].walk(if is_walking { goal - copies[1].position() } else { Vec3::ZERO });
        if is_walking && tick % 120 == 0 {
            copies[1].jump();
        }
        let rotation = Quat::from_rotation_y(0.3 * time);
        let pose = Affine3A::from_rotation_translation(rotation, vec3(4.0 * time, -0.5, 0.0));
        tick_with_pose(&game, &platforms, pose);
    }

    let corrections = game.peer(OWNER).take_corrections();
    let largest = corrections.iter().map(|correction| correction.distance).fold(0.0, f32::max);
    println!("on a turning platform: {} corrections, the largest {largest} m", corrections.len());
    assert!(largest < 0.15, "{largest}");
    for (platform, copy) in platforms.iter().zip(&copies) {
        assert_near(
            platform.local_position_of(copy),
            platforms[0].local_position_of(&copies[0]),
            0.01,
        );
    }
}
