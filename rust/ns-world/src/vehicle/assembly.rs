//! An assembly: a vehicle and the plain rigid bodies that are jointed to it.
//!
//! A client either simulates all of an assembly or freezes all of it. This file keeps what the client
//! has done to each body, so that it can be undone when the body leaves or the connection ends.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ns_core::Ease;
use ns_vehicle::BodyState;
use ns_vehicle::network::AssemblyState;
use ns_vehicle::wheeled_body::WheeledBody;

use super::{AssemblyBody, VehicleNode, VehicleSimulation};

/// The vehicle's own body, and then its trailers.
pub(super) struct AssemblyMembers<B>(RefCell<Vec<Rc<AssemblyMember<B>>>>);

/// One body of an assembly.
pub(super) struct AssemblyMember<B> {
    pub body: Rc<WheeledBody<B>>,
    /// On a client: where the body was last drawn, and how it moved.
    pub drawn: Cell<Option<BodyState>>,
    /// On a client: the gap from where the body belongs to where it is drawn.
    pub ease: Cell<Option<Ease>>,
    /// Whether the gap was still open in the last tick.
    pub was_eased: Cell<bool>,
    frozen: Cell<Option<Frozen>>,
    /// Whether this client moves the body.
    is_taken_over: Cell<bool>,
}

/// Whether anything can see or hit a frozen body.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    Solid,
    /// The body is not relevant to this client, so its place is not known.
    Hidden,
}

/// What is kept of a body that this client has frozen.
#[derive(Clone, Copy)]
struct Frozen {
    /// The body goes on at this state's velocities when it is thawed.
    state: BodyState,
    presence: Presence,
}

impl<B> Default for AssemblyMembers<B> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<B: AssemblyBody> AssemblyMembers<B> {
    /// Whether [`Self::update`] has yet to find the vehicle's own body.
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    /// A copy of the list, which stays valid while scripts run.
    pub fn members(&self) -> Vec<Rc<AssemblyMember<B>>> {
        self.0.borrow().clone()
    }

    pub fn clear(&self) {
        self.0.take();
    }

    /// Follows the joints from the vehicle again, and releases the bodies that have been unhitched.
    pub fn update(&self, node: &impl VehicleNode<Body = B>) {
        let Some(bodies) = node.find_assembly() else { return };
        let mut old_members = self.0.take();
        let mut members = Vec::new();
        for body in bodies {
            let known = old_members.iter().position(|member| Rc::ptr_eq(&member.body, &body));
            members.push(match known {
                Some(index) => old_members.swap_remove(index),
                None => Rc::new(AssemblyMember::new(body)),
            });
        }
        self.0.replace(members);
        for unhitched in old_members {
            unhitched.release();
        }
    }
}

impl<B: AssemblyBody> AssemblyMember<B> {
    fn new(body: Rc<WheeledBody<B>>) -> Self {
        Self {
            body,
            drawn: Cell::default(),
            ease: Cell::default(),
            was_eased: Cell::default(),
            frozen: Cell::default(),
            is_taken_over: Cell::default(),
        }
    }

    /// Freezes the body where it is.
    pub fn freeze(&self, presence: Presence) {
        let engine = &self.body.engine;
        self.take_over();
        let solid = |state| Frozen { state, presence: Presence::Solid };
        let Some(before) = self.frozen.get().or_else(|| engine.state().map(solid)) else { return };
        self.frozen.set(Some(Frozen { presence, ..before }));
        engine.freeze_to_follow();
        if presence != before.presence {
            engine.set_hidden(presence == Presence::Hidden);
        }
    }

    /// Freezes the body, and puts it at `state`.
    pub fn freeze_at(&self, state: &BodyState) {
        self.freeze(Presence::Solid);
        self.frozen.update(|frozen| Some(Frozen { state: *state, ..frozen? }));
        self.body.engine.move_frozen(state);
    }

    /// Thaws the body, for a client that simulates it.
    pub fn simulate_here(&self) {
        self.take_over();
        self.thaw();
    }

    /// Undoes all that this client has done. Returns whether the body had been frozen here.
    fn release(&self) -> bool {
        self.forget_drawing();
        if self.is_taken_over.take() {
            self.body.engine.set_taken_over(false);
        }
        self.thaw()
    }

    pub fn forget_drawing(&self) {
        self.drawn.take();
        self.ease.take();
    }

    /// Where a body that belongs at `state` is drawn.
    pub fn eased(&self, state: &BodyState) -> BodyState {
        super::easing::with_gap(state, self.ease.get())
    }

    fn take_over(&self) {
        if !self.is_taken_over.replace(true) {
            // A trailer's wheels must know their places on it before it moves away from the vehicle.
            self.body.read_wheels();
            self.body.engine.set_taken_over(true);
        }
    }

    /// Returns whether the body had been frozen here.
    fn thaw(&self) -> bool {
        let Some(Frozen { state, .. }) = self.frozen.take() else { return false };
        let engine = &self.body.engine;
        engine.stop_following();
        engine.set_hidden(false);
        if !engine.is_frozen() {
            engine.set_velocity(state.linear, Some(state.angular));
        }
        true
    }
}

impl<N: VehicleNode> VehicleSimulation<N> {
    /// Gives the assembly back to physics, as the game had set it up. Call it before moving a body.
    pub fn release_assembly(&self) {
        self.assembly.update(&self.node);
        self.release_bodies();
    }

    /// The plain rigid bodies that are jointed to the vehicle.
    pub fn jointed_bodies(&self) -> Vec<Rc<WheeledBody<N::Body>>> {
        self.assembly.update(&self.node);
        self.assembly.members().iter().skip(1).map(|member| member.body.clone()).collect()
    }

    /// As [`Self::release_assembly`], without looking for joints. An authority does it in every step.
    pub(super) fn release_bodies(&self) {
        let mut was_frozen = false;
        for member in self.assembly.0.borrow().iter() {
            was_frozen |= member.release();
        }
        if was_frozen {
            self.apply_animation_mode();
        }
    }

    /// The present state of the assembly, without the platform that it stands on.
    pub(super) fn assembly_state(&self) -> AssemblyState {
        let members = self.assembly.members();
        let bodies = members.iter().filter_map(|member| member.body.full_state()).collect();
        let teleport_count = self.body().vehicle.borrow().teleport_count;
        AssemblyState { teleport_count, platform: None, bodies }
    }
}
