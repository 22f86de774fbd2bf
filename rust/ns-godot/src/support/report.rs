//! Messages for the game's author. Each names the node or resource that it is about.

use std::cell::RefCell;
use std::fmt::Display;

use godot::classes::Engine;
use godot::prelude::*;
use rustc_hash::FxHashSet;

/// The object's class, followed by its path in the tree or on disk if it has one.
pub fn describe<T: Inherits<Object>>(object: &Gd<T>) -> String {
    if !object.is_instance_valid() {
        return "A freed object".to_owned();
    }
    let object = object.clone().upcast::<Object>();
    let class = class_name(&object).to_string();
    let path = match_class! { object,
        node @ Node => if node.is_inside_tree() {
            node.get_path().to_string()
        } else {
            node.get_name().to_string()
        },
        resource @ Resource => resource.get_path().to_string(),
        _ => String::new(),
    };
    if path.is_empty() { class } else { format!("{class} \"{path}\"") }
}

/// The `class_name` of the object's script if it has one, or else the object's native class.
fn class_name(object: &Gd<Object>) -> GString {
    // The engine lets only a node's own thread ask for its script.
    if super::threads::is_main_thread()
        && let Some(script) = object.get_script()
        && !script.get_global_name().is_empty()
    {
        return GString::from(&script.get_global_name());
    }
    object.get_class()
}

/// The object that `value` holds, or else the type of `value`.
pub fn describe_value(value: &Variant) -> String {
    match (value.try_to::<Gd<Object>>(), value.get_type()) {
        (Ok(object), _) => describe(&object),
        (_, VariantType::OBJECT) => "a null or freed object".to_owned(),
        (_, VariantType::NIL) => "null".to_owned(),
        (_, other) => format!("a value of type {}", godot::global::type_string(other.ord().into())),
    }
}

/// Logs that something asked of `object` was refused.
pub fn error<T: Inherits<Object>>(object: &Gd<T>, message: impl Display) {
    godot::global::push_error(&[sentence(object, message)]);
}

/// Logs a set-up of `object` that works, but probably not as its author meant.
pub fn warning<T: Inherits<Object>>(object: &Gd<T>, message: impl Display) {
    godot::global::push_warning(&[sentence(object, message)]);
}

/// Runs `ask` with the printing of errors turned off. It is for engine calls that log an error in
/// a case which is harmless, and which cannot be detected beforehand.
pub fn muted<R>(ask: impl FnOnce() -> R) -> R {
    let mut engine = Engine::singleton();
    let was_printing = engine.is_printing_error_messages();
    engine.set_print_error_messages(false);
    let answer = ask();
    engine.set_print_error_messages(was_printing);
    answer
}

fn sentence<T: Inherits<Object>>(object: &Gd<T>, message: impl Display) -> Variant {
    format!("{}: {message}.", describe(object)).to_variant()
}

/// Logs each kind of fault only once. It is for faults that a game would repeat on every tick.
#[derive(Default)]
pub struct Once(RefCell<FxHashSet<String>>);

impl Once {
    /// Logs an error, unless one of this `kind` was logged before.
    pub fn error<T: Inherits<Object>>(&self, kind: &str, object: &Gd<T>, message: impl Display) {
        if self.is_new(kind) {
            error(object, message);
        }
    }

    /// Logs a warning, unless one of this `kind` was logged before.
    pub fn warning<T: Inherits<Object>>(&self, kind: &str, object: &Gd<T>, message: impl Display) {
        if self.is_new(kind) {
            warning(object, message);
        }
    }

    /// Remembers `kind`, and returns whether this is its first time. A repeat allocates nothing.
    fn is_new(&self, kind: &str) -> bool {
        let mut seen = self.0.borrow_mut();
        !seen.contains(kind) && seen.insert(kind.to_owned())
    }
}
