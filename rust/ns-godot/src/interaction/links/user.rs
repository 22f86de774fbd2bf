//! A component's state, and its tick.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use godot::classes::CollisionObject3D;
use godot::prelude::*;
use ns_interaction::{ActorId, Interactor, Refusal, Role, Shared, User, UserId, vacate};

use super::{RunHandle, SensorLink, sensor};
use crate::interaction::events;
use crate::interaction::game::Game;
use crate::interaction::network::UserNetwork;
use crate::interaction::registry::{self, NodeRef, PAWNS, USERS, number};
use crate::interaction::scene::{is_in_play, is_within, parts};
use crate::interaction::scripts::Requirements;
use crate::interaction::seats::{self, UserSeating};
use crate::network::NodeHandle;
use crate::stepper::{Membership, Space};
use crate::support::report;
use ns_core::SERVER;
use ns_net::Controller;
use ns_world::{Phase, Stepped};

/// Whose input drives a user, and whether that is given on this machine.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Control {
    peer: i32,
    is_here: bool,
}

#[derive(Default)]
pub struct UserLink {
    pub node: NodeRef,
    pub pawn: NodeRef,
    pub state: Shared<User<RunHandle>>,
    pub master: NodeRef,
    pub ignored: RefCell<Array<Option<Gd<Node>>>>,
    pub requirements: Requirements,
    pub controller: Cell<Controller>,
    /// The game forwards `server_request` by itself.
    pub has_own_transport: Cell<bool>,
    pub sensors: RefCell<Vec<Weak<SensorLink>>>,
    pub once: report::Once,
    pub network: UserNetwork,
    pub seating: UserSeating,
    /// What `controller_changed` last told of.
    known_control: Cell<Control>,
    membership: RefCell<Option<Membership>>,
}

impl UserLink {
    pub fn id(&self) -> UserId {
        UserId(self.node.number())
    }

    pub fn rules(&self) -> Interactor<'static, Game> {
        Interactor::new(&Game, self.id(), self.state.clone())
    }

    pub fn is_in_play(&self) -> bool {
        self.node.get::<Node>().is_some_and(|node| is_in_play(&node))
    }

    pub fn sensors(&self) -> Vec<Rc<SensorLink>> {
        sensor::wire_if_needed();
        self.sensors.borrow().iter().filter_map(Weak::upgrade).collect()
    }

    /// A peer's id, `NONE` or `AI`: the component's own controller, or else its pawn's.
    pub fn controller_peer(&self) -> i32 {
        let own =
            Some(self.controller.get().peer()).filter(|peer| *peer != Controller::AUTHORITY.peer());
        own.unwrap_or_else(|| {
            let Some(pawn) = self.pawn.get::<Node>() else { return SERVER };
            let peer = pawn.get("controller_peer").try_to::<i32>().ok();
            let peer = peer.filter(|peer| *peer != Controller::AUTHORITY.peer());
            peer.unwrap_or_else(|| pawn.get_multiplayer_authority())
        })
    }

    /// The peer whose requests count.
    pub fn sender(&self) -> i32 {
        Some(self.controller_peer()).filter(|peer| *peer != Controller::AI.peer()).unwrap_or(SERVER)
    }

    pub fn role(&self) -> Role {
        let (link, node) = (&self.network.link, self.node.get::<Node>());
        Role {
            is_server: node.is_some_and(|node| link.local_peer_of(&node) == SERVER),
            is_controller: self.control().is_here,
            has_transport: link.role().is_following(),
        }
    }

    /// Whether a person on this machine looks through it.
    pub fn is_local_player(&self) -> bool {
        let control = self.control();
        control.is_here && control.peer != Controller::AI.peer()
    }

    fn control(&self) -> Control {
        let peer = self.controller_peer();
        let found = Controller::new(peer.into()).ok().zip(self.node.get::<Node>());
        let is_here = |(controller, node): (_, Gd<Node>)| {
            self.network.link.is_controlled_here(controller, &node)
        };
        Control { peer, is_here: found.is_some_and(is_here) }
    }

    /// Emits `controller_changed` if the controller has, or if a change of connection has brought
    /// control here or taken it away.
    pub fn notice_controller(&self) {
        let control = self.control();
        let known = self.known_control.replace(control);
        if known == control || !self.state.borrow().is_present {
            return;
        }
        let focus = self.state.borrow().focus.actor();
        if let Some(actor) = focus.and_then(|actor| registry::actor(actor.0)) {
            actor.set_watcher(self.id(), self.is_local_player());
        }
        if known.peer != control.peer {
            self.rules().change_hands();
            self.hand_over();
        }
        events::emit(self.node.number(), "controller_changed", &[]);
    }

    /// Whether the actor is the pawn's own, in a branch on the ignore list, or in another world.
    pub fn ignores(&self, actor: ActorId) -> bool {
        let Some(actor) = registry::actor(actor.0) else { return false };
        let world = |node: &NodeRef| node.get::<Node3D>()?.get_viewport()?.find_world_3d();
        actor.host().is_some_and(|host| number(&host) == self.pawn.number())
            || actor.node.get().is_some_and(|node| self.lists(&node))
            || world(&actor.node).zip(world(&self.node)).is_some_and(|(its, own)| its != own)
    }

    /// Whether this user's traces pass through a collider.
    pub fn sees_through(&self, collider: &Gd<Node>) -> bool {
        // A parent that is no body may well be the whole level.
        let body = self.pawn.get::<CollisionObject3D>();
        body.is_some_and(|body| is_within(collider, &body.upcast()))
            || !is_in_play(collider)
            || self.lists(collider)
            || parts::actor_of(collider).is_some_and(|actor| self.ignores(actor))
    }

    /// The physics space that the component is in.
    pub fn space(&self) -> Option<Rc<Space>> {
        Some(self.membership.borrow().as_ref()?.space().clone())
    }

    fn lists(&self, node: &Gd<Node>) -> bool {
        let ignored = self.ignored.borrow().clone().upcast_any_array();
        ignored.iter_shared().any(|root| root.try_to().is_ok_and(|root| is_within(node, &root)))
    }

    pub fn enter_tree(self: &Rc<Self>) {
        let Some(node) = self.node.get::<Node3D>() else { return };
        self.pawn.set(node.get_parent().as_ref());
        USERS.with(|users| users.insert(self.node.number(), self));
        PAWNS.with(|pawns| pawns.insert(self.pawn.number(), self.node.number()));
        let simulation: Weak<Self> = Rc::downgrade(self);
        self.membership.replace(Membership::join(&node, Phase::Interactions, simulation));
        self.known_control.set(self.control());
        sensor::rewire();
        seats::subscribe(self);
        self.go_online(&node.upcast());
        self.rules().arrive();
    }

    pub fn exit_tree(&self) {
        self.membership.take();
        PAWNS.with(|pawns| pawns.remove(self.pawn.number(), self.node.number()));
        sensor::rewire();
        self.go_offline();
        self.rules().depart();
        // A pawn that only changes its parent keeps its seats.
        if !self.is_in_play() {
            self.rules().leave_seats();
        }
    }

    pub fn unregister(&self) {
        self.rules().lose_server(&Refusal::UserGone);
        self.rules().leave_seats();
        USERS.with(|users| users.remove(self.node.number()));
    }
}

impl Stepped for UserLink {
    fn step(self: Rc<Self>, delta: f32) {
        self.notice_controller();
        self.look_up_ignored();
        seats::finish_waiting_release(&self);
        let seats = self.state.borrow().seats.clone();
        for seat in seats {
            if !registry::object::<Node>(seat.0).is_some_and(|action| is_in_play(&action)) {
                vacate(&Game, seat, self.id());
            }
        }
        let senses = self.rules().state().senses() && self.known_control.get().is_here;
        for sensor in self.sensors() {
            sensor.report(&self, senses, delta);
        }
        self.rules().tick(delta);
    }

    fn draw(self: Rc<Self>, _: f32) {
        self.state.borrow_mut().end_frame();
    }
}
