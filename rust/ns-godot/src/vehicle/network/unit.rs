//! One body of a train, and what a client does to it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::rigid_body_3d::FreezeMode;
use godot::classes::{PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_vehicle::BodyState;
use ns_vehicle::network::{Ease, FullBodyState};

use crate::network::{self, TakeOver};
use crate::support::convert::ToEngine;
use crate::vehicle::body;
use crate::vehicle::rig::Rig;

pub struct Unit {
    pub rig: Rc<Rig>,
    /// Where it was last drawn, and how it moved.
    pub drawn: Cell<Option<BodyState>>,
    /// The gap from the body, or from the server's path, to where it is drawn.
    pub ease: Cell<Option<Ease>>,
    /// Whether there was such a gap at the start of this tick.
    pub was_eased: Cell<bool>,
    held: Cell<Option<Held>>,
    /// `Some` while a client moves the body.
    take_over: RefCell<Option<Option<TakeOver>>>,
    /// The body has been made invisible here, and is to be shown again.
    is_hidden: Cell<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Solid,
    /// On no layer, so that nothing meets a copy that is out of sight.
    Ghost,
}

/// A body that has been frozen here.
#[derive(Clone, Copy)]
struct Held {
    /// How the game had set it.
    was_frozen: bool,
    mode: FreezeMode,
    /// It goes on at these velocities when it is thawed.
    moving: BodyState,
    presence: Presence,
}

impl Unit {
    pub fn new(rig: Rc<Rig>) -> Rc<Self> {
        let (drawn, ease, held, take_over, is_hidden) = Default::default();
        Rc::new(Self { rig, drawn, ease, was_eased: Cell::default(), held, take_over, is_hidden })
    }

    pub fn state(&self) -> Option<FullBodyState> {
        let mut body = self.rig.body()?;
        let (moving, is_asleep) = (body::state(&mut body), body.is_sleeping());
        Some(self.rig.core.borrow().full_state(moving, is_asleep))
    }

    /// Freezes the body.
    pub fn hold(&self) {
        self.hold_as(Presence::Solid);
    }

    /// Freezes the body, and takes it off its layers or puts it back.
    pub fn hold_as(&self, presence: Presence) {
        let Some(mut body) = self.claim() else { return };
        let held = self.held.get().unwrap_or_else(|| Held {
            was_frozen: body.is_freeze_enabled(),
            mode: body.get_freeze_mode(),
            moving: body::state(&mut body),
            presence: Presence::Solid,
        });
        self.held.set(Some(Held { presence, ..held }));
        body.set_freeze_mode(FreezeMode::KINEMATIC);
        body.set_freeze_enabled(true);
        if presence != held.presence {
            self.set_presence(&mut body, presence);
        }
    }

    /// Freezes the body and puts it at `state`.
    pub fn hold_at(&self, state: &BodyState) {
        self.hold();
        self.held.set(self.held.get().map(|held| Held { moving: *state, ..held }));
        if let Some(mut body) = self.rig.body().filter(|body| body.is_inside_tree()) {
            body.set_global_transform(body::pose_of(state));
            body.force_update_transform();
        }
    }

    /// Thaws the body, for a client that simulates it.
    pub fn run(&self) {
        self.claim();
        self.thaw();
    }

    /// Undoes all that a client has done. Returns whether the body was frozen here.
    pub fn let_go(&self) -> bool {
        self.forget_drawing();
        self.take_over.take();
        self.thaw()
    }

    pub fn forget_drawing(&self) {
        self.drawn.take();
        self.ease.take();
    }

    /// Puts the node of a live body at `state`, and leaves the body where it is. The engine puts the
    /// node back after its next step.
    pub fn draw_at(&self, state: &BodyState) {
        if let Some(mut body) = self.rig.body().filter(|body| body.is_inside_tree()) {
            body.set_ignore_transform_notification(true);
            body.set_global_transform(body::pose_of(state));
            body.set_ignore_transform_notification(false);
        }
    }

    fn claim(&self) -> Option<Gd<RigidBody3D>> {
        let body = self.rig.body()?;
        if self.take_over.borrow().is_none() {
            // A trailer's wheels must know their places on it before the two bodies part.
            self.rig.read_wheels();
            let is_trailer = !body.is_class("NsVehicle");
            self.take_over.replace(Some(is_trailer.then(|| TakeOver::of(&body)).flatten()));
        }
        Some(body)
    }

    fn thaw(&self) -> bool {
        let Some((held, mut body)) = self.held.take().zip(self.rig.body()) else { return false };
        body.set_freeze_enabled(held.was_frozen);
        body.set_freeze_mode(held.mode);
        self.set_presence(&mut body, Presence::Solid);
        if !held.was_frozen {
            body.set_linear_velocity(held.moving.linear.to_engine());
            body.set_angular_velocity(held.moving.angular.to_engine());
        }
        true
    }

    fn set_presence(&self, body: &mut Gd<RigidBody3D>, presence: Presence) {
        // Only the physics server's layer changes, so the game's own stays on the node.
        let layer = if presence == Presence::Ghost { 0 } else { body.get_collision_layer() };
        PhysicsServer3D::singleton().body_set_collision_layer(body.get_rid(), layer);

        // The hub hides a vehicle and a body with an `NsNetworkBody`, but knows of no other.
        let is_linked = body.is_class("NsVehicle") || network::has_network_body(body);
        let is_hidden = presence == Presence::Ghost && !is_linked && body.is_visible();
        if self.is_hidden.replace(is_hidden) != is_hidden {
            body.set_visible(!is_hidden);
        }
    }
}
