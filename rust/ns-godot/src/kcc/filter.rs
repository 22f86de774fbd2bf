//! A "kind", as scripts give one to pick processors and providers.

use godot::classes::Script;
use godot::prelude::*;

use super::processors::NativePart;
use crate::support::report::describe_value;

pub enum KindFilter {
    Any,
    /// This script, or one that extends it.
    Script(Gd<Script>),
    /// A class, a script's `class_name` or a group.
    Name(GString),
}

impl KindFilter {
    pub fn new(kind: &Variant) -> Result<Self, String> {
        let by_object = || {
            let mut object = kind.try_to::<Gd<Object>>().ok()?;
            if object.is_class("GDScriptNativeClass") {
                // What GDScript passes for a native class tells its name only through an instance.
                let instance = object.try_call("new", &[]).ok()?.try_to::<Gd<Object>>().ok()?;
                let name = instance.get_class();
                if !instance.is_class("RefCounted") {
                    instance.free();
                }
                return Some(Self::Name(name));
            }
            object.try_cast().ok().map(Self::Script)
        };
        match kind.get_type() {
            VariantType::NIL => Ok(Self::Any),
            VariantType::STRING | VariantType::STRING_NAME => Ok(Self::Name(kind.stringify())),
            _ => by_object().ok_or_else(|| {
                format!("a kind cannot be {}: it must be a script, a class, or the name of a class or a group", describe_value(kind))
            }),
        }
    }

    pub fn matches(&self, object: &Gd<Object>) -> bool {
        let mut scripts =
            std::iter::successors(object.get_script(), |script| script.get_base_script());
        match self {
            Self::Any => true,
            Self::Script(wanted) => scripts.any(|script| script == *wanted),
            Self::Name(name) => {
                let text = name.to_string();
                let is_processor_in = |native: NativePart| {
                    text == "KCCProcessor" || native.with(|it| it.groups().contains(&text))
                };
                object.is_class(name)
                    || !name.is_empty()
                        && scripts.any(|script| script.get_global_name() == text.as_str())
                    || NativePart::of(object).is_some_and(is_processor_in)
                    || object
                        .clone()
                        .try_cast::<Node>()
                        .is_ok_and(|node| node.is_in_group(text.as_str()))
            }
        }
    }
}
