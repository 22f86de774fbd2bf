//! Calls the game's scripts, and reports those that give no usable answer.
//!
//! A GDScript function that hits an error returns a default value, so only `true` counts as a yes.

use std::cell::RefCell;
use std::fmt::Display;
use std::rc::Rc;

use godot::classes::Expression;
use godot::prelude::*;
use ns_interaction::{ConditionSettings, SmallList};

use super::classes::{NsInteractionCondition, NsInteractionRun};
use super::scene::memo::running_scripts;
use crate::support::report::{self, Once};

/// The script that decides a condition of the kind `KIND_SCRIPT`.
#[derive(Clone)]
pub enum ConditionScript {
    /// The resource's own `_holds()`.
    Resource(Gd<NsInteractionCondition>),
    Callable(Callable),
}

/// A condition, in the form that the rules take.
pub type Requirement = (Rc<ConditionSettings>, ConditionScript);

/// Makes a condition of a callable. `text` is what the player is told when it fails.
pub fn requirement(callable: Callable, text: &GString) -> Requirement {
    let settings =
        ConditionSettings { failure_text: text.to_string().into(), ..Default::default() };
    (Rc::new(settings), ConditionScript::Callable(callable))
}

/// The conditions that a node's `require()` has added.
#[derive(Default)]
pub struct Requirements(RefCell<Vec<Requirement>>);

impl Requirements {
    /// Adds a condition. A callable that is not valid is reported on `owner`.
    pub fn add(&self, owner: &Gd<Node>, callable: Callable, text: &GString) {
        if callable.is_valid() {
            self.0.borrow_mut().push(requirement(callable, text));
        } else {
            report::error(owner, format!("require() cannot take {callable}: it must be callable"));
        }
    }

    pub fn remove(&self, callable: &Callable) {
        self.0.borrow_mut().retain(
            |(_, script)| !matches!(script, ConditionScript::Callable(own) if own == callable),
        );
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn all(&self) -> SmallList<Requirement> {
        self.0.borrow().iter().cloned().collect()
    }
}

/// Calls a function with the run, or with nothing if it cannot take the run. Returns `None` if it
/// can be called in neither way.
pub fn call_with_run(callable: &Callable, run: &Gd<NsInteractionRun>) -> Option<Variant> {
    // `Callable::call` does not tell of a call that fails for its arguments, but an expression
    // does.
    let evaluate = |source: &str| {
        let mut expression = Expression::new_gd();
        let input_names = ["function", "run"].map(GString::from).into();
        expression.parse_ex(source).input_names(&input_names).done();
        let inputs = varray![callable, run];
        let answer =
            running_scripts(|| expression.execute_ex().inputs(&inputs).show_error(false).done());
        (!expression.has_execute_failed()).then_some(answer)
    };
    if !callable.is_valid() {
        return None;
    }
    if callable.get_argument_count() > 0
        && let Some(answer) = evaluate("function.call(run)")
    {
        return Some(answer);
    }
    evaluate("function.call()")
}

/// The message for a function that [`call_with_run`] could not call. `purpose` says what it is for.
pub fn why_not_callable(purpose: &str, callable: &Callable) -> String {
    let fault =
        if callable.is_valid() { "it must take the run or nothing" } else { "its object is gone" };
    format!("{purpose} {callable} cannot be called: {fault}")
}

/// An object whose script is asked something. Each kind of fault is reported on that object, once.
pub struct ScriptCaller<'a> {
    pub object: Gd<Object>,
    pub once: &'a Once,
}

impl ScriptCaller<'_> {
    /// Calls a method. One that is missing or has other parameters is reported.
    pub fn call(&self, method: &str, arguments: &[Variant]) -> Option<Variant> {
        let answer = running_scripts(|| self.object.clone().try_call(method, arguments).ok());
        if answer.is_none() {
            let count = arguments.len();
            let message = format!("it needs a method {method}() that takes {count} argument(s)");
            self.report(method, message);
        }
        answer
    }

    /// Whether a method returns `true`.
    pub fn ask(&self, method: &str, arguments: &[Variant]) -> bool {
        let answer = self.call(method, arguments);
        answer.is_some_and(|answer| self.is_true(&answer, format_args!("{method}()")))
    }

    /// Whether a condition's function returns `true`.
    pub fn ask_callable(&self, callable: &Callable, run: &Gd<NsInteractionRun>) -> bool {
        let Some(answer) = call_with_run(callable, run) else {
            self.report(&callable.to_string(), why_not_callable("the condition", callable));
            return false;
        };
        self.is_true(&answer, format_args!("the condition {callable}"))
    }

    pub fn report(&self, kind: &str, message: String) {
        self.once.error(kind, &self.object, message);
    }

    /// Whether an answer is `true`. One that is no bool is reported, with the name of its function.
    fn is_true(&self, answer: &Variant, function: impl Display) -> bool {
        answer.try_to().unwrap_or_else(|_| {
            let message =
                format!("{function} cannot return {answer}: it must be true or false, at once");
            self.report(&function.to_string(), message);
            false
        })
    }
}
