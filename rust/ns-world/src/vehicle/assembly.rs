//! An assembly: a vehicle and the plain rigid bodies that are jointed to it.
//!
//! A client either simulates all of an assembly or freezes all of it. This file keeps what the client
//! has done to each body, so that it can be undone when the body leaves or the connection ends.

use std::cell::Cell;
use std::rc::Rc;

use ns_core::Ease;
use ns_vehicle::BodyState;
use ns_vehicle::network::AssemblyState;

use super::{EngineBody, VehicleNode, VehicleSimulation, WheeledBody};
use crate::easing::eased;

/// The vehicle's own body, and then its trailers. A clone stays valid while scripts run.
pub type Assembly<B> = Rc<[Rc<WheeledBody<B>>]>;

/// What a client keeps for its copy of one body.
#[derive(Default)]
pub(super) struct ClientCopy {
    /// Where the body was last drawn, and how it moved.
    pub drawn: Cell<Option<BodyState>>,
    /// The gap from where the body belongs to where it is drawn.
    pub ease: Cell<Option<Ease>>,
    /// `Some` while this client has frozen the body, which goes on at these velocities when thawed.
    frozen_at: Cell<Option<BodyState>>,
    /// Whether the frozen body is not relevant to this client, so that nothing may see or hit it.
    is_hidden: Cell<bool>,
    /// Whether this client moves the body.
    is_taken_over: Cell<bool>,
}

impl ClientCopy {
    pub fn forget_drawing(&self) {
        self.drawn.take();
        self.ease.take();
    }

    /// Where a body that belongs at `state` is drawn.
    pub fn eased(&self, state: &BodyState) -> BodyState {
        eased(state, self.ease.get())
    }
}

impl<B: EngineBody + ?Sized> WheeledBody<B> {
    /// Says where the body was last drawn, and with what gap from where it belongs.
    pub(crate) fn set_drawn_state(&self, drawn: Option<BodyState>, ease: Option<Ease>) {
        self.client_copy.drawn.set(drawn);
        self.client_copy.ease.set(ease);
    }

    /// Returns where the body was last drawn, and forgets that.
    pub(crate) fn take_drawn_state(&self) -> Option<BodyState> {
        self.client_copy.ease.take();
        self.client_copy.drawn.take()
    }

    /// Freezes a client's copy where it is.
    pub(super) fn freeze(&self, is_hidden: bool) {
        self.take_over();
        self.client_copy.frozen_at.update(|state| state.or_else(|| self.engine.state()));
        self.engine.freeze_to_follow(true);
        if self.client_copy.is_hidden.replace(is_hidden) != is_hidden {
            self.engine.set_hidden(is_hidden);
        }
    }

    /// Freezes a client's copy, and puts it at `state`.
    pub(super) fn freeze_at(&self, state: &BodyState) {
        self.freeze(false);
        self.client_copy.frozen_at.set(Some(*state));
        self.engine.move_frozen(state);
    }

    /// Thaws the body, for a client that simulates it.
    pub(super) fn simulate_here(&self) {
        self.take_over();
        self.thaw();
    }

    /// Undoes all that this client has done. Returns whether the body had been frozen here.
    fn release(&self) -> bool {
        self.client_copy.forget_drawing();
        if self.client_copy.is_taken_over.take() {
            self.engine.set_taken_over(false);
        }
        self.thaw()
    }

    fn take_over(&self) {
        if !self.client_copy.is_taken_over.replace(true) {
            // A trailer's wheels must know their places on it before it moves away from the vehicle.
            self.read_wheels();
            self.engine.set_taken_over(true);
        }
    }

    /// Returns whether the body had been frozen here.
    fn thaw(&self) -> bool {
        let Some(state) = self.client_copy.frozen_at.take() else { return false };
        self.engine.freeze_to_follow(false);
        self.client_copy.is_hidden.set(false);
        self.engine.set_hidden(false);
        if !self.engine.is_frozen() {
            self.engine.set_velocity(state.linear, Some(state.angular));
        }
        true
    }
}

impl<N: VehicleNode> VehicleSimulation<N> {
    /// The assembly as it was last found.
    pub fn assembly(&self) -> Assembly<N::Body> {
        self.assembly.borrow().clone()
    }

    /// Follows the joints from the vehicle again, and releases the bodies that have been unhitched.
    pub(super) fn update_assembly(&self) -> Assembly<N::Body> {
        if let Some(found) = self.node.find_assembly() {
            let old = self.assembly.replace(found.into());
            for body in old.iter() {
                if !self.assembly().iter().any(|kept| Rc::ptr_eq(kept, body)) {
                    body.end_prediction(self.node.space().as_deref());
                    body.release();
                }
            }
        }
        self.assembly()
    }

    /// Gives the assembly back to physics, as the game had set it up. Call it before moving a body.
    pub(super) fn release_assembly(&self) {
        let mut was_frozen = false;
        for body in self.assembly().iter() {
            was_frozen |= body.release();
        }
        if was_frozen {
            self.apply_animation_mode();
        }
    }

    /// The present state of the assembly, without the platform that it stands on.
    pub(super) fn assembly_state(&self) -> AssemblyState {
        let mut bodies = Vec::new();
        let space = self.node.space().filter(|_| self.is_replaying.get());
        for body in self.assembly().iter() {
            let replayed = space.as_ref().and_then(|space| space.replay().body(body.engine.id()?));
            let in_engine = || Some((body.engine.state()?, body.engine.is_asleep()));
            if let Some((state, is_asleep)) =
                replayed.map(|it| (it.state, it.is_asleep)).or_else(in_engine)
            {
                bodies.push(body.vehicle.borrow().full_state(state, is_asleep));
            }
        }
        let teleport_count = self.body().vehicle.borrow().teleport_count;
        AssemblyState { teleport_count, platform: None, bodies }
    }
}
