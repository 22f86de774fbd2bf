//! The `kind` argument by which a script picks processors and providers.

use godot::classes::Script;
use godot::prelude::*;

use super::processors::NativePart;
use crate::support::report::describe_value;

pub enum KindFilter {
    /// Every object matches.
    Any,
    /// An object matches if it has this script, or one that extends it.
    Script(Gd<Script>),
    /// An object matches if this is its class, the `class_name` of its script, or one of its groups.
    Name(GString),
}

impl KindFilter {
    /// Reads a script's argument. The error is a message for the game's author.
    pub fn new(kind: &Variant) -> Result<Self, String> {
        let filter = match kind.get_type() {
            VariantType::NIL => Some(Self::Any),
            VariantType::STRING | VariantType::STRING_NAME => Some(Self::Name(kind.stringify())),
            _ => kind.try_to().ok().and_then(Self::from_object),
        };
        let allowed = "a script, a class, or the name of a class or a group";
        filter.ok_or_else(|| {
            format!("a kind cannot be {}: it must be {allowed}", describe_value(kind))
        })
    }

    pub fn matches(&self, object: &Gd<Object>) -> bool {
        match self {
            Self::Any => true,
            Self::Script(wanted) => scripts_of(object).any(|script| script == *wanted),
            Self::Name(name) => {
                object.is_class(name) || has_name_or_group(object, &name.to_string())
            }
        }
    }

    fn from_object(mut object: Gd<Object>) -> Option<Self> {
        if !object.is_class("GDScriptNativeClass") {
            return object.try_cast().ok().map(Self::Script);
        }
        // What GDScript passes for a native class tells its name only through an instance.
        let instance = object.try_call("new", &[]).ok()?.try_to::<Gd<Object>>().ok()?;
        let name = instance.get_class();
        if !instance.is_class("RefCounted") {
            instance.free();
        }
        Some(Self::Name(name))
    }
}

/// The object's script, and then each script that this extends.
fn scripts_of(object: &Gd<Object>) -> impl Iterator<Item = Gd<Script>> + use<> {
    std::iter::successors(object.get_script(), |script| script.get_base_script())
}

/// Whether `name` is the `class_name` of one of the object's scripts, or one of its groups.
fn has_name_or_group(object: &Gd<Object>, name: &str) -> bool {
    if !name.is_empty() && scripts_of(object).any(|script| script.get_global_name() == name) {
        return true;
    }
    if let Some(native) = NativePart::of(object) {
        // The stock processors cannot extend `KCCProcessor`, but they count as that class.
        return name == "KCCProcessor"
            || native.with(|it| it.groups().iter().any(|group| group == name));
    }
    object.clone().try_cast::<Node>().is_ok_and(|node| node.is_in_group(name))
}
