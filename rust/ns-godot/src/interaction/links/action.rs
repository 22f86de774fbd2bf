//! An action's state.

use std::cell::RefCell;
use std::rc::Rc;

use godot::prelude::*;
use ns_interaction::{Action, ActionKey, Authority, Shared, vacate};

use super::ActorLink;
use crate::interaction::classes::NsInteractionCondition;
use crate::interaction::game::Game;
use crate::interaction::registry::{self, ACTIONS, NodeRef, number};
use crate::interaction::scripts::Requirements;

#[derive(Default)]
pub struct ActionLink {
    /// The action's node, or the actor's for the action that it has by default.
    pub node: NodeRef,
    pub state: Shared<Action>,
    pub conditions: RefCell<Array<Option<Gd<NsInteractionCondition>>>>,
    /// Where a character sits while it keeps the slot, and where it would best get out.
    pub seat: NodeRef,
    pub exits: RefCell<Array<Option<Gd<Node3D>>>>,
    pub requirements: Requirements,
    /// On a client: the users as the server named them, and whether each keeps its slot.
    pub named_users: RefCell<Vec<(String, bool)>>,
}

impl ActionLink {
    pub fn key(&self) -> ActionKey {
        ActionKey(self.node.number())
    }

    pub fn actor(&self) -> Option<Rc<ActorLink>> {
        let parent = || registry::actor(number(&self.node.get::<Node>()?.get_parent()?));
        registry::actor(self.node.number()).or_else(parent)
    }

    /// Whether the server decides it.
    pub fn is_shared(&self) -> bool {
        self.state.borrow().settings.authority == Authority::Server
    }

    /// To be called after a change that clients must hear of.
    pub fn touch(&self) {
        self.actor().inspect(|actor| actor.touch());
    }

    /// The shared bar. While users work on it, a client knows it through theirs.
    pub fn progress(&self) -> f64 {
        let action = self.state.borrow();
        let worker = action.slots.first().filter(|_| action.settings.shares_bar());
        let worker = worker.and_then(|slot| registry::user(slot.user.0));
        let worker = worker.filter(|user| self.is_shared() && !user.role().is_server);
        worker.map_or(action.state.progress, |user| user.rules().progress())
    }

    pub fn register(self: &Rc<Self>) {
        ACTIONS.with(|actions| actions.insert(self.node.number(), self));
    }

    /// Frees every kept slot.
    pub fn empty_seats(&self) {
        let slots = self.state.borrow().slots.clone();
        for slot in slots {
            vacate(&Game, self.key(), slot.user);
        }
    }

    pub fn unregister(&self) {
        self.empty_seats();
        ACTIONS.with(|actions| actions.remove(self.node.number()));
    }
}
