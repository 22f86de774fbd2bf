//! Calls into the game's scripts. One that errs returns a default, so only `true` is a yes.

use std::cell::RefCell;

use godot::prelude::*;
use ns_interaction::ConditionSettings;

use super::classes::NsInteractionCondition;
use super::links::{ActorLink, RunHandle};
use crate::support::report::{self, Once};

/// What answers for a scripted condition.
#[derive(Clone)]
pub enum Script {
    Resource(Gd<NsInteractionCondition>),
    Callable(Callable),
}

/// A condition, as the rules take it.
pub type Requirement = (ConditionSettings, Script);

/// A callable as a condition.
pub fn requirement(callable: Callable, text: &GString) -> Requirement {
    let settings = ConditionSettings { failure_text: text.to_string(), ..Default::default() };
    (settings, Script::Callable(callable))
}

/// The conditions that `require()` added.
#[derive(Default)]
pub struct Requirements(RefCell<Vec<Requirement>>);

impl Requirements {
    pub fn add(&self, owner: &Gd<Node>, callable: Callable, text: &GString) {
        if callable.is_valid() {
            self.0.borrow_mut().push(requirement(callable, text));
        } else {
            report::error(owner, format!("require() cannot take {callable}: it must be callable"));
        }
    }

    pub fn remove(&self, callable: &Callable) {
        let is_it = |script: &Script| matches!(script, Script::Callable(c) if c == callable);
        self.0.borrow_mut().retain(|(_, script)| !is_it(script));
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn all(&self) -> Vec<Requirement> {
        self.0.borrow().clone()
    }
}

pub fn is_yes(answer: &Variant) -> bool {
    answer.try_to::<bool>().is_ok_and(|answer| answer)
}

/// Calls a function with the run, or with nothing if it takes nothing.
pub fn call_with_run(callable: &Callable, run: &RunHandle) -> Variant {
    match callable {
        _ if !callable.is_valid() => Variant::nil(),
        _ if callable.get_argument_count() == 0 => callable.call(&[]),
        _ => callable.call(&[run.object.to_variant()]),
    }
}

/// Calls a method. One that is missing or has other parameters is reported, and gives null.
pub fn call<T: Inherits<Object>>(
    object: &Gd<T>,
    method: &str,
    arguments: &[Variant],
    once: &Once,
) -> Variant {
    object.clone().upcast::<Object>().try_call(method, arguments).unwrap_or_else(|_| {
        let count = arguments.len();
        once.error(
            method,
            object,
            format!("it needs a method {method}() that takes {count} argument(s)"),
        );
        Variant::nil()
    })
}

/// The actor if its script has this method, else the host if it has.
pub fn implementer(actor: &ActorLink, method: &str) -> Option<Gd<Node>> {
    actor.node.get::<Node>().into_iter().chain(actor.host()).find(|node| node.has_method(method))
}
