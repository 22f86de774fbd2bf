//! Calls into the game's scripts. One that errs returns a default, so only `true` is a yes.

use std::cell::RefCell;
use std::rc::Rc;

use godot::classes::Expression;
use godot::prelude::*;
use ns_interaction::{ConditionSettings, List};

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
pub type Requirement = (Rc<ConditionSettings>, Script);

/// A callable as a condition.
pub fn requirement(callable: Callable, text: &GString) -> Requirement {
    let settings = ConditionSettings { failure_text: text.to_string(), ..Default::default() };
    (Rc::new(settings), Script::Callable(callable))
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
        let is_it = |script: &Script| matches!(script, Script::Callable(own) if own == callable);
        self.0.borrow_mut().retain(|(_, script)| !is_it(script));
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn all(&self) -> List<Requirement> {
        self.0.borrow().iter().cloned().collect()
    }
}

/// Calls a function with the run, or with nothing if it cannot take the run. `None` if it can be
/// called in neither way.
pub fn call_with_run(callable: &Callable, run: &RunHandle) -> Option<Variant> {
    // `Callable::call` hides a call that failed for its arguments, which an expression tells of.
    let attempt = |source: &str| {
        let mut expression = Expression::new_gd();
        expression
            .parse_ex(source)
            .input_names(&["function", "run"].map(GString::from).into())
            .done();
        let inputs = varray![callable, &run.object];
        let answer = expression.execute_ex().inputs(&inputs).show_error(false).done();
        (!expression.has_execute_failed()).then_some(answer)
    };
    if !callable.is_valid() {
        return None;
    }
    let takes_run = callable.get_argument_count() > 0;
    takes_run
        .then(|| attempt("function.call(run)"))
        .flatten()
        .or_else(|| attempt("function.call()"))
}

/// Why [`call_with_run`] gave nothing.
pub fn cannot_call(role: &str, callable: &Callable) -> String {
    let fault =
        if callable.is_valid() { "it must take the run or nothing" } else { "its object is gone" };
    format!("{role} {callable} cannot be called: {fault}")
}

/// Whether a function says yes. One that says neither yes nor no is reported on `owner`.
pub fn ask_function(callable: &Callable, run: &RunHandle, owner: &Gd<Node>, once: &Once) -> bool {
    let Some(answer) = call_with_run(callable, run) else {
        once.error(&callable.to_string(), owner, cannot_call("the condition", callable));
        return false;
    };
    is_yes(&answer, || format!("the condition {callable}"), owner, once)
}

/// Whether a method says yes. One that says neither yes nor no is reported.
pub fn ask<T: Inherits<Object>>(
    object: &Gd<T>,
    method: &str,
    arguments: &[Variant],
    once: &Once,
) -> bool {
    let answer = call(object, method, arguments, once);
    answer.is_some_and(|answer| is_yes(&answer, || format!("{method}()"), object, once))
}

fn is_yes<T: Inherits<Object>>(
    answer: &Variant,
    name: impl FnOnce() -> String,
    owner: &Gd<T>,
    once: &Once,
) -> bool {
    answer.try_to().unwrap_or_else(|_| {
        let name = name();
        let message = format!("{name} cannot return {answer}: it must be true or false, at once");
        once.error(&name, owner, message);
        false
    })
}

/// Calls a method. One that is missing or has other parameters is reported.
pub fn call<T: Inherits<Object>>(
    object: &Gd<T>,
    method: &str,
    arguments: &[Variant],
    once: &Once,
) -> Option<Variant> {
    let answer = object.clone().upcast::<Object>().try_call(method, arguments).ok();
    if answer.is_none() {
        let count = arguments.len();
        let message = format!("it needs a method {method}() that takes {count} argument(s)");
        once.error(method, object, message);
    }
    answer
}

/// The actor if its script has this method, else the host if it has.
pub fn implementer(actor: &ActorLink, method: &str) -> Option<Gd<Node>> {
    actor.node.get::<Node>().into_iter().chain(actor.host()).find(|node| node.has_method(method))
}
