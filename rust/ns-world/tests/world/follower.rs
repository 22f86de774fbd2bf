//! A body that nobody predicts, and that follows the server.

use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_core::SERVER;
use ns_net::{BodyTiming, LinkSettings, SyncMode};
use ns_world::{BodyFollower, FollowerNode, Phase, ScheduleHandle};

use crate::harness::{DELTA, FollowedNode, Game, Peer, Tree};

const CLIENT: i32 = 2;
/// The speed of the server's lift, in m/s.
const SPEED: f32 = 3.0;
/// A link with a fixed delay, so that the lag can be worked out.
const LINK: LinkSettings = LinkSettings { delay: 0.1, jitter: 0.0, loss: 0.0, reordering: false };

/// One peer's copy of a lift.
struct Lift {
    follower: Rc<BodyFollower<FollowedNode>>,
    _schedule_handle: ScheduleHandle,
}

impl Lift {
    fn spawn(peer: &Peer, timing: BodyTiming) -> Self {
        let id = peer.tree.add(Tree::ROOT, "Lift");
        let follower = Rc::new(BodyFollower::new(FollowedNode::new(id, peer.tree.clone(), timing)));
        let weak = Rc::downgrade(&follower);
        follower.network.enter(peer.world.network(), id, weak.clone(), SyncMode::Body);
        let handle = peer.world.add_member(Phase::Followers, weak, peer.running_check(id));
        Self { follower, _schedule_handle: handle }
    }

    fn height(&self) -> f32 {
        self.follower.node.pose().expect("it is in the tree").translation.y
    }

    fn raise(&self, metres: f32) {
        let node = &self.follower.node;
        node.tree.set_pose(node.id, Affine3A::from_translation(Vec3::Y * (self.height() + metres)));
    }
}

/// A game with one client, and the two copies of its lift.
struct LiftShaft {
    game: Game,
    on_server: Lift,
    on_client: Lift,
}

impl LiftShaft {
    /// The lift has been rising for long enough that the client follows it steadily.
    fn new(timing: BodyTiming) -> Self {
        let game = Game::new(1, LINK, 1);
        let on_server = Lift::spawn(&game.peer(SERVER), timing);
        let on_client = Lift::spawn(&game.peer(CLIENT), timing);
        let shaft = Self { game, on_server, on_client };
        shaft.rise_for(3.0);
        shaft
    }

    fn rise_for(&self, seconds: f32) {
        self.game.run(seconds, |peer, _| {
            if peer.id == SERVER {
                self.on_server.raise(SPEED * DELTA);
            }
        });
    }

    /// How far the client's copy is ahead of the server's, in seconds.
    fn lead(&self) -> f32 {
        (self.on_client.height() - self.on_server.height()) / SPEED
    }
}

#[test]
fn an_interpolated_body_trails_by_one_way_of_the_link_and_the_interpolation_delay() {
    let shaft = LiftShaft::new(BodyTiming::Interpolate);
    let settings = shaft.on_client.follower.network.settings();
    let lag = LINK.delay / 2.0 + settings.interpolation_delay;
    // A snapshot leaves on the tick after its own, and is read on the tick after it arrives.
    assert!((-lag - 2.5 * DELTA..=-lag).contains(&shaft.lead()), "{}", shaft.lead());
}

#[test]
fn an_extrapolated_body_leads_by_one_way_of_the_link_and_the_input_delay() {
    let shaft = LiftShaft::new(BodyTiming::Extrapolate);
    let lead = LINK.delay / 2.0 + shaft.on_server.follower.network.settings().input_delay;
    assert!((lead - 0.5 * DELTA..=lead + 1.5 * DELTA).contains(&shaft.lead()), "{}", shaft.lead());
}

#[test]
fn a_teleport_on_the_server_is_one_teleport_on_the_client() {
    for timing in [BodyTiming::Interpolate, BodyTiming::Extrapolate] {
        let shaft = LiftShaft::new(timing);
        shaft.on_client.follower.node.teleport_count.take();
        shaft.on_server.raise(100.0);
        shaft.game.wait(2.0);
        assert_eq!(shaft.on_client.follower.node.teleport_count.get(), 1, "{timing:?}");
        assert!((shaft.on_client.height() - shaft.on_server.height()).abs() < 1e-3, "{timing:?}");
    }
}

#[test]
fn a_body_is_frozen_only_on_a_client_and_only_while_it_follows() {
    let shaft = LiftShaft::new(BodyTiming::Interpolate);
    let follower = &shaft.on_client.follower;
    assert!(follower.node.is_frozen.get() && !shaft.on_server.follower.node.is_frozen.get());

    follower.begin_take_over();
    let height = shaft.on_client.height();
    shaft.rise_for(0.5);
    assert!(!follower.node.is_frozen.get());
    assert_eq!(shaft.on_client.height(), height);

    follower.end_take_over();
    shaft.rise_for(DELTA);
    assert!(follower.node.is_frozen.get() && shaft.on_client.height() > height);

    shaft.game.disconnect(CLIENT);
    shaft.rise_for(DELTA);
    assert!(!follower.node.is_frozen.get());
}

#[test]
fn a_follower_that_is_given_another_node_within_a_tick_lets_go_of_the_first() {
    let shaft = LiftShaft::new(BodyTiming::Interpolate);
    let server = shaft.game.peer(SERVER);
    let follower = &shaft.on_server.follower;
    let other = server.tree.add(Tree::ROOT, "Other");
    let weak = Rc::downgrade(follower);
    follower.network.exit();
    follower.network.enter(server.world.network(), other, weak, SyncMode::Body);
    shaft.game.wait(DELTA);
    assert!(follower.network.is_replicated_body(|| Some(other)));
    assert!(!follower.network.is_replicated_body(|| Some(follower.node.id)));
}
