//! The state behind an `NsInteractionAction`, or behind an actor's default action.

use std::cell::RefCell;
use std::rc::Rc;

use godot::prelude::*;
use ns_interaction::{Action, ActionKey, InteractionScene, RcCell, vacate_action};

use crate::interaction::classes::NsInteractionCondition;
use crate::interaction::game::GodotGame;
use crate::interaction::registry::{self, NodeRef};
use crate::interaction::scripts::Requirements;

#[derive(Default)]
pub struct GodotAction {
    /// The action's node. For a default action it is the actor's.
    pub node: NodeRef,
    pub state: RcCell<Action>,
    pub conditions: RefCell<Array<Option<Gd<NsInteractionCondition>>>>,
    pub exits: RefCell<Array<Option<Gd<Node3D>>>>,
    pub requirements: Requirements,
}

impl GodotAction {
    pub fn key(&self) -> ActionKey {
        ActionKey(self.node.id())
    }

    /// Call this after a change that clients must be told of.
    pub fn mark_changed(&self) {
        if let Some(actor) = GodotGame.actor_of_action(self.key()) {
            actor.mark_changed();
        }
    }

    pub fn register(self: &Rc<Self>) {
        registry::get().actions.insert(self.node.id(), self);
    }

    pub fn before_free(&self) {
        vacate_action(&GodotGame, self.key());
        registry::get().actions.remove(self.node.id());
    }
}
