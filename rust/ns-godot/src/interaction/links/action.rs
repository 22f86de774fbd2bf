//! An action's state.

use std::cell::RefCell;
use std::rc::Rc;

use godot::prelude::*;
use ns_interaction::{Action, ActionKey, Shared, vacate};

use crate::interaction::classes::NsInteractionCondition;
use crate::interaction::game::Game;
use crate::interaction::registry::{ACTIONS, NodeRef};
use crate::interaction::scripts::Requirements;

#[derive(Default)]
pub struct ActionLink {
    /// The action's node, or the actor's for the action that it has by default.
    pub node: NodeRef,
    pub state: Shared<Action>,
    pub conditions: RefCell<Array<Option<Gd<NsInteractionCondition>>>>,
    pub requirements: Requirements,
}

impl ActionLink {
    pub fn key(&self) -> ActionKey {
        ActionKey(self.node.number())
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
