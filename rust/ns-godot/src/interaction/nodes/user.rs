//! The state behind an `NsInteractionComponent`: its sensors, what it ignores, and where it sees
//! from.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::{Rc, Weak};

use glam::Vec3;
use godot::classes::CollisionObject3D;
use godot::prelude::*;
use ns_collision::Aabb;
use ns_core::SeatChange;
use ns_interaction::{ActorId, Pawn, SceneUser, SmallList, Viewpoint};
use ns_world::{Phase, Stepped};

use super::{GodotSensor, sensor};
use crate::interaction::game::GodotGame;
use crate::interaction::registry::{self, NodeCache};
use crate::interaction::scene::large_bodies::OtherChildrenCache;
use crate::interaction::scene::shapes::ShapeReader;
use crate::interaction::scene::trace::TraceCache;
use crate::interaction::scene::{is_in_play, is_within, memo, parts};
use crate::interaction::scripts::Requirements;
use crate::kcc::{CharacterSimulation, KCC, simulation_of};
use crate::runtime;
use crate::stepper::{Membership, Space};
use crate::support::convert::ToCore;
use crate::support::ids::{find_object, object_id};
use crate::support::report::Once;

#[derive(Default)]
pub struct GodotUser {
    /// The engine-free part, whose methods this type has too.
    pub scene_user: Rc<SceneUser<GodotGame>>,
    /// The `ignored_actors` property. Scripts share this array, and may edit it at any time.
    pub ignored: RefCell<Array<Option<Gd<Node>>>>,
    pub requirements: Requirements,
    pub once: Once,
    pub trace_cache: TraceCache,
    other_children: Rc<OtherChildrenCache>,
    node_cache: NodeCache<Node3D>,
    pawn_cache: NodeCache<Node>,
    /// Whether the pawn is a body or an area.
    is_pawn_a_body: Cell<bool>,
    /// The pawn, if it is a `KCC`.
    character: RefCell<Weak<CharacterSimulation>>,
    pub(super) sensors: RefCell<Vec<Weak<GodotSensor>>>,
    membership: RefCell<Option<Membership>>,
}

impl Deref for GodotUser {
    type Target = SceneUser<GodotGame>;

    fn deref(&self) -> &Self::Target {
        &self.scene_user
    }
}

impl GodotUser {
    pub fn node(&self) -> Option<Gd<Node3D>> {
        self.node_cache.find(self.id().0)
    }

    pub fn pawn_node(&self) -> Option<Gd<Node>> {
        self.pawn_cache.find(self.pawn())
    }

    pub fn sensors(&self) -> SmallList<Rc<GodotSensor>> {
        sensor::update_assignments();
        self.sensors.borrow().iter().filter_map(Weak::upgrade).collect()
    }

    pub fn enter_tree(self: &Rc<Self>) {
        let Some((node, world)) = self.node().zip(runtime::world()) else { return };
        let pawn = node.get_parent().as_ref().map(object_id).unwrap_or_default();
        self.is_pawn_a_body.set(find_object::<CollisionObject3D>(pawn).is_some());
        let registry = registry::get();
        registry.users.insert(self.id().0, self);
        registry.users_by_pawn.insert(pawn, self.id().0);
        let member: Weak<Self> = Rc::downgrade(self);
        self.membership.replace(Membership::join(&node, Phase::Interactions, member));
        registry.are_sensors_assigned.set(false);
        if let Some(character) = find_object::<KCC>(pawn) {
            let simulation = simulation_of(&character);
            simulation.node.seat_listener.set(Some(follow_seat));
            simulation.node.leave_listener.set(Some(answer_exit_request));
            self.character.replace(Rc::downgrade(&simulation));
        }
        self.scene_user.enter_tree(world.network());
    }

    pub fn exit_tree(&self) {
        self.membership.take();
        self.character.take();
        registry::get().users_by_pawn.remove(self.pawn(), self.id().0);
        registry::get().are_sensors_assigned.set(false);
        self.scene_user.exit_tree();
    }

    pub fn before_free(&self) {
        self.scene_user.before_free();
        registry::get().users.remove(self.id().0);
    }

    /// Whether an actor is the pawn's own, is in a branch on the ignore list, or is in another
    /// world.
    pub fn ignores(&self, actor: ActorId) -> bool {
        memo::remembered(|memo| &memo.ignores, (self.id(), actor), || self.finds_ignored(actor))
    }

    fn finds_ignored(&self, actor: ActorId) -> bool {
        let Some(actor) = registry::actor(actor) else { return false };
        let Some(actor_node) = actor.node() else { return false };
        let is_in_another_world = || {
            let own_viewport = self.node().and_then(|node| node.get_viewport());
            let Some((its, own)) = actor_node.get_viewport().zip(own_viewport) else {
                return false;
            };
            its != own && its.find_world_3d().zip(own.find_world_3d()).is_some_and(|(a, b)| a != b)
        };
        actor.host().is_some_and(|host| object_id(&host) == self.pawn())
            || self.is_in_ignored_branch(&actor_node)
            || self.is_carried(&actor_node)
            || is_in_another_world()
    }

    /// Whether this user's traces pass through a collider.
    pub fn sees_through(&self, collider: &Gd<Node>) -> bool {
        // A pawn that is no body may well be the whole level, so its colliders are not the user's
        // own.
        let body = if self.is_pawn_a_body.get() { self.pawn_node() } else { None };
        body.is_some_and(|body| is_within(collider, &body))
            || !is_in_play(collider)
            || self.is_in_ignored_branch(collider)
            || self.is_carried(collider)
            || parts::actor_of(collider).is_some_and(|actor| self.ignores(actor))
    }

    /// Whether a node is part of the body that the pawn carries.
    fn is_carried(&self, node: &Gd<Node>) -> bool {
        let character = self.character.borrow().upgrade();
        let load = character.and_then(|character| character.character.core().state.load);
        load.and_then(|load| find_object(load.node)).is_some_and(|body| is_within(node, &body))
    }

    fn is_in_ignored_branch(&self, node: &Gd<Node>) -> bool {
        if self.ignored.borrow().is_empty() {
            return false;
        }
        // A typed read of a freed node would panic.
        let ignored = self.ignored.borrow().clone().upcast_any_array();
        ignored.iter_shared().any(|root| root.try_to().is_ok_and(|root| is_within(node, &root)))
    }

    /// The point at which reach starts. It is not a number while the component is outside the tree.
    pub fn hand(&self) -> Vec3 {
        let ask = || self.node().and_then(|node| position_of(&node)).unwrap_or(Vec3::NAN);
        memo::remembered(|memo| &memo.hand, self.id(), ask)
    }

    pub fn viewpoint(&self) -> Viewpoint {
        let hand = self.hand();
        self.viewpoint_of_pawn(hand).unwrap_or(Viewpoint::at(hand))
    }

    /// `None` if the pawn has neither a head nor a camera to see from.
    fn viewpoint_of_pawn(&self, hand: Vec3) -> Option<Viewpoint> {
        let pawn = self.pawn_node()?;
        let is_character = self.is_pawn_a_body.get() && pawn.is_class("KCC");
        let head_node = if is_character { pawn.get("head").try_to().ok() } else { None };
        let head = head_node.as_ref().and_then(position_of);
        let camera = self.sensors().iter().find_map(|sensor| sensor.camera(self));
        if head.is_none() && camera.is_none() {
            return None;
        }
        let body = self.shape_reader(Aabb::new(hand, hand))?.shapes_of_body(&pawn);
        let up = self.node()?.get_global_basis().col_b().to_core().normalize_or(Vec3::Y);
        Some(Viewpoint::of_pawn(&Pawn { body: &body, hand, up, head, camera }))
    }

    /// Reads shapes in the component's physics space. `None` while the component is in no world.
    pub fn shape_reader(&self, region: Aabb) -> Option<ShapeReader> {
        Some(ShapeReader {
            space: self.space()?,
            region,
            other_children: self.other_children.clone(),
        })
    }

    /// The component's physics space. `None` while it is in no world.
    pub fn space(&self) -> Option<Rc<Space>> {
        Some(self.membership.borrow().as_ref()?.space().clone())
    }
}

impl Stepped for GodotUser {
    fn step(self: Rc<Self>, delta: f32) {
        self.tick(delta, |is_sensing| {
            // From here to the end of the tick, scripts run only through `GodotGame`.
            registry::get().memo.reset(true);
            for sensor in self.sensors() {
                sensor.report_targets(&self, is_sensing, delta);
            }
        });
        registry::get().memo.reset(false);
    }

    fn draw(self: Rc<Self>, _: f32) {
        self.state.borrow_mut().wake_delay.awaits_frame = false;
    }
}

/// A `KCC` that has a component calls this after its seat has changed.
fn follow_seat(pawn: &Gd<Node>, change: SeatChange) {
    let users = registry::users_of_pawn(object_id(pawn));
    let users: Vec<_> = users.iter().map(|user| user.scene_user.clone()).collect();
    ns_interaction::follow_seat(&users, change);
}

/// On the server, a `KCC` that has a component calls this when its player has asked to get out.
fn answer_exit_request(pawn: &Gd<Node>) {
    for user in registry::users_of_pawn(object_id(pawn)) {
        user.answer_exit_request();
    }
}

fn position_of(node: &Gd<Node3D>) -> Option<Vec3> {
    node.is_inside_tree().then(|| node.get_global_position().to_core())
}
