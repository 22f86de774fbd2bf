//! `NsNetwork`: a session's settings, statistics and signals, as scripts see them.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use godot::classes::{PhysicsDirectSpaceState3D, PhysicsRayQueryParameters3D};
use godot::prelude::*;
use ns_core::SERVER;
use ns_net::{Correction, NetworkSettings, Past, Session, Statistics};

use super::multiplayer::GodotMultiplayer;
use super::rewind::intersect_ray_in_past;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::{find_object, object_id};
use crate::support::settings::{Configured, settings_class};
use crate::support::{report, threads};

settings_class! {
    ns_net::network_table => NetworkSettings;
    /// The settings and the figures of the addon's multiplayer.
    ///
    /// There is one for each [MultiplayerAPI]: get it with [method of]. A game need not touch it. Characters, vehicles and interactions replicate as soon as the API has a peer, and peer 1 decides. Settings are local, and last through changes of scene and of connection.
    /// ```gdscript
    /// extends Label  # Shows a client's ping.
    ///
    /// @onready var network := NsNetwork.of(self)
    ///
    /// func _process(_delta: float) -> void:
    ///     text = "Ping: %d ms" % roundi(network.get_round_trip() * 1000.0)
    /// ```
    #[class(init, base = RefCounted)]
    pub struct NsNetwork {
        /// On the server: a function of a peer's id and a node, which returns whether that peer is told of the node. Only [code]true[/code] passes. It is asked often, within [member relevance_distance], and never about what that peer controls.
        ///
        /// The node is a character, a vehicle, the parent of an [NsNetworkBody] or a [KCCProcessorProvider], an actor's host or a component's pawn. For a pickup that has been freed, it is the node that held it.
        #[var(get, set)]
        visibility_filter: PhantomVar<Callable>,

        /// The visibility filter. It is shared so that the session need not bind this object to read it.
        pub(super) filter: Rc<RefCell<Option<Callable>>>,
        pub(super) session: Weak<Session>,
        once: report::Once,
    }
}

impl Configured for NsNetwork {}

#[ns_macros::thread_guard]
#[godot_api]
impl NsNetwork {
    /// On a client: the server has disagreed with a prediction. `report` is as for [method get_last_correction].
    #[signal]
    fn corrected(report: VarDictionary);

    /// On a client: `node`, a character, vehicle or body, has ceased to be relevant and been hidden, or has come back.
    #[signal]
    fn relevance_changed(node: Option<Gd<Node>>, is_relevant: bool);

    /// `peer` has another version of the protocol or another tick rate, so the two exchange nothing. Disconnecting is up to the game.
    #[signal]
    fn mismatch_found(peer: i32, reason: GString);

    /// On the server: something from `peer` was dropped as malformed, too large or too frequent. It comes at most once a second for each peer.
    #[signal]
    fn packet_refused(peer: i32, reason: GString);

    /// The one for the multiplayer API of `node`, which must be in the tree.
    #[func]
    fn of(node: Variant) -> Option<Gd<Self>> {
        // Typed as a node, a freed one would arrive as a dangling pointer.
        let node = node.try_to::<Gd<Node>>().ok().filter(|node| node.is_inside_tree());
        let Some(session) = node.and_then(|node| super::session_of(&node)) else {
            godot_error!("NsNetwork.of needs a node in the tree of a running game.");
            return None;
        };
        Some(GodotMultiplayer::of(&session)?.script_object.clone())
    }

    // The guard's own check needs a result with a default, which a `Callable` lacks.
    #[thread_safe]
    #[func]
    fn get_visibility_filter(&self) -> Callable {
        let this = || Some(self.to_gd().upcast());
        let Some(_permit) = threads::run_locked(this, "get_visibility_filter") else {
            return Callable::invalid();
        };
        self.filter.borrow().clone().unwrap_or_else(Callable::invalid)
    }

    #[func]
    fn set_visibility_filter(&self, visibility_filter: Callable) {
        self.filter.replace(Some(visibility_filter));
    }

    /// The server's present tick. On a client it is the tick on which the present input will run there.
    #[func]
    fn get_tick(&self) -> i64 {
        let predicted = self.session().and_then(|session| session.predicted_tick());
        predicted.unwrap_or_else(|| super::now().into())
    }

    /// The server's tick, with a fraction, at which this machine shows what others control. Send it with a shot, for [method intersect_ray_at].
    #[func]
    fn get_view_tick(&self) -> f64 {
        let drawn = self.session().and_then(|session| session.drawn_tick());
        drawn.unwrap_or_else(|| super::now().into())
    }

    /// As [method PhysicsDirectSpaceState3D.intersect_ray], with characters, vehicles and [NsNetworkBody] bodies where the client `peer` showed them when its [method get_view_tick] was `tick`, up to two seconds ago. That allows for the bodies which it predicts, and for those which a [member snapshot_budget] holds back. With no `peer`, it takes the client whose character or vehicle is nearest to the start of the ray. With peer 1, every body is where it was on `tick`.
    ///
    /// Colliders under a body, such as hit boxes, go with it in their present pose. Only the server remembers poses; elsewhere it sees the present. Call it in a physics process.
    #[func]
    fn intersect_ray_at(
        &self,
        tick: f64,
        query: Option<Gd<PhysicsRayQueryParameters3D>>,
        #[opt(default = 0)] peer: i32,
    ) -> VarDictionary {
        let is_sound = |it: &Gd<PhysicsRayQueryParameters3D>| {
            it.get_from().is_finite() && it.get_to().is_finite()
        };
        let Some(query) = query.filter(|query| tick.is_finite() && is_sound(query)) else {
            // The tick and the ray come from a client, which must not fill the log.
            let message = "intersect_ray_at needs a finite tick and a finite ray";
            self.once.error("ray", &self.to_gd(), message);
            return VarDictionary::new();
        };
        let Some(session) = self.session() else { return VarDictionary::new() };
        let Some(mut space) = space_state_of(&session) else { return VarDictionary::new() };
        let past = match peer {
            0 => Past::seen_from(session, query.get_from().to_core(), tick),
            peer => Past::seen_by(session, peer, tick),
        };
        intersect_ray_in_past(&past, &mut space, &query)
    }

    /// On a client: the characters, vehicles and bodies that it predicts, its own among them. It shows all others in the past.
    #[func]
    fn get_predicted_group(&self) -> Array<Gd<Node3D>> {
        let (Some(session), Some(world)) = (self.session(), crate::runtime::world()) else {
            return Array::new();
        };
        world.predicted_nodes(&session).into_iter().filter_map(find_object).collect()
    }

    /// On a client: the global transform of `node` in the newest state from the server, which is about a round trip older than a prediction. `node` is a character, a vehicle or the parent of an [NsNetworkBody]. For any other node, before its first state, and on the server, it is the node's own transform.
    #[func]
    fn get_server_transform(&self, node: Variant) -> Transform3D {
        // Typed as a node, a freed one would arrive as a dangling pointer.
        let Some(node) = node.try_to::<Gd<Node3D>>().ok().filter(|node| node.is_inside_tree())
        else {
            let message = "get_server_transform needs a Node3D that is in the tree";
            self.once.error("server transform", &self.to_gd(), message);
            return Transform3D::IDENTITY;
        };
        let own = node.get_global_transform();
        let pose = self.session().and_then(|session| session.server_pose_of(object_id(&node)));
        // The scale is not sent.
        pose.map_or(own, |pose| pose.to_engine().scaled_local(own.basis.get_scale()))
    }

    /// The time to `peer` and back, in seconds, to within a tick. A client knows only that to the server.
    #[func]
    fn get_round_trip(&self, #[opt(default = SERVER)] peer: i32) -> f32 {
        self.session().map_or(0.0, |session| session.round_trip(peer))
    }

    /// What the addon has sent to all peers in the last second, without the few bytes of each RPC's envelope.
    #[func]
    fn get_sent_bytes_per_second(&self) -> f32 {
        self.statistic(|statistics| statistics.sent.rate)
    }

    /// What the addon has received in the last second.
    #[func]
    fn get_received_bytes_per_second(&self) -> f32 {
        self.statistic(|statistics| statistics.received.rate)
    }

    /// On a client: how many predictions the server has disagreed with, in this connection.
    #[func]
    fn get_correction_count(&self) -> i64 {
        self.statistic(|statistics| statistics.corrections)
    }

    /// On a client: how many ticks its last rollback has replayed.
    #[func]
    fn get_last_replay_ticks(&self) -> i64 {
        self.statistic(|statistics| statistics.last_replay.0.into())
    }

    /// On a client: how long its last rollback took, in seconds. If that is too long, lower [member max_predicted_bodies].
    #[func]
    fn get_last_replay_time(&self) -> f64 {
        self.statistic(|statistics| statistics.last_replay.1.as_secs_f64())
    }

    /// On the server: how many packets and requests it has dropped, in this connection.
    #[func]
    fn get_refusal_count(&self) -> i64 {
        self.statistic(|statistics| statistics.refusals)
    }

    /// On a client: the last correction, or an empty dictionary. It has the [code]node[/code], the server's [code]tick[/code], the first [code]field[/code] that differed, the [code]amount[/code] by which it did, and the [code]distance[/code] that the node moved.
    #[func]
    fn get_last_correction(&self) -> VarDictionary {
        let correction = self.statistic(|statistics| statistics.last_correction.clone());
        correction.as_ref().map(correction_report).unwrap_or_default()
    }
}

impl NsNetwork {
    fn session(&self) -> Option<Rc<Session>> {
        if self.session.ptr_eq(&Weak::new()) {
            let message = "it belongs to no multiplayer API: get one from NsNetwork.of(node)";
            report::error(&self.to_gd(), message);
        }
        self.session.upgrade()
    }

    fn statistic<R: Default>(&self, read: impl FnOnce(&Statistics) -> R) -> R {
        self.session().map(|session| read(&session.statistics())).unwrap_or_default()
    }
}

/// A correction, as scripts get it.
pub(super) fn correction_report(correction: &Correction) -> VarDictionary {
    let mut report = VarDictionary::new();
    report.set("node", &correction.node.and_then(find_object::<Node>).to_variant());
    report.set("tick", correction.tick);
    report.set("field", correction.difference.field.as_str());
    report.set("amount", correction.difference.amount);
    report.set("distance", correction.distance);
    report
}

/// The physics space of a session's moving bodies, or else that of its root's viewport.
fn space_state_of(session: &Session) -> Option<Gd<PhysicsDirectSpaceState3D>> {
    let bodies = session.bodies_in_tree();
    let world = match bodies.iter().find_map(|body| find_object::<Node3D>(*body)?.get_world_3d()) {
        Some(world) => world,
        None => find_object::<Node>(session.root()?)?.get_viewport()?.find_world_3d()?,
    };
    world.get_direct_space_state()
}
