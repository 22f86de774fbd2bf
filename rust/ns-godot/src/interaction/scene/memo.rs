//! Remembers what the scene tree has answered, for as long as no script runs.
//!
//! The rules ask again and again whether an actor is still there, since any script may have removed it.
//! Each answer is a walk up the tree. So during a user's tick the answers are kept, until a script is
//! called. At any other time, nothing is kept.

use std::cell::{Cell, RefCell};

use glam::{Affine3A, Vec3};
use ns_core::ObjectId;
use ns_interaction::{ActorId, UserId, UserRole};

use crate::interaction::registry;

/// How many answers to one question are kept. A longer list would be slower to search than the tree.
const MAX_ANSWERS: usize = 16;

#[derive(Default)]
pub struct SceneMemo {
    is_on: Cell<bool>,
    pub is_in_play: Answers<ObjectId, bool>,
    pub is_kept: Answers<ObjectId, bool>,
    pub actor_of: Answers<ObjectId, Option<ActorId>>,
    pub ignores: Answers<(UserId, ActorId), bool>,
    pub pose: Answers<ActorId, Affine3A>,
    pub hand: Answers<UserId, Vec3>,
    pub role: Answers<UserId, UserRole>,
}

/// The answers to one question, each with what it was asked about.
pub type Answers<K, V> = RefCell<Vec<(K, V)>>;

impl SceneMemo {
    /// Forgets all answers, and says whether to keep them from now on. Returns what was said before.
    pub fn reset(&self, is_on: bool) -> bool {
        self.is_in_play.borrow_mut().clear();
        self.is_kept.borrow_mut().clear();
        self.actor_of.borrow_mut().clear();
        self.ignores.borrow_mut().clear();
        self.pose.borrow_mut().clear();
        self.hand.borrow_mut().clear();
        self.role.borrow_mut().clear();
        self.is_on.replace(is_on)
    }
}

/// The kept answer to `question` about `key`, or else that of `ask`, which must run no script.
pub fn remembered<K: PartialEq, V: Copy>(
    question: impl Fn(&SceneMemo) -> &Answers<K, V>,
    key: K,
    ask: impl FnOnce() -> V,
) -> V {
    let registry = registry::get();
    let answers = question(&registry.memo);
    if let Some((_, answer)) = answers.borrow().iter().find(|(asked, _)| *asked == key) {
        return *answer;
    }
    let answer = ask();
    if registry.memo.is_on.get() && answers.borrow().len() < MAX_ANSWERS {
        answers.borrow_mut().push((key, answer));
    }
    answer
}

/// Runs something that may call a script. No answer is kept from before it, or during it.
pub fn running_scripts<R>(run: impl FnOnce() -> R) -> R {
    let registry = registry::get();
    let was_on = registry.memo.reset(false);
    let result = run();
    registry.memo.reset(was_on);
    result
}
