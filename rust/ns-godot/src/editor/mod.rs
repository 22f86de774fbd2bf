//! The classes' way into the editor's tools, which are scripts in the addon's `editor` folder.

mod plugin;

use godot::classes::{ClassDb, Engine};
use godot::prelude::*;

/// A node's configuration warnings: those of its class, and then what the tools find in its scene.
pub fn warnings<T: Inherits<Node>>(node: Gd<T>, own: PackedStringArray) -> PackedStringArray {
    let mut own: PackedStringArray = own.as_slice().iter().map(as_sentence).collect();
    if let Some(mut tools) = plugin::tools() {
        let found = tools.call("find_warnings", &[node.upcast::<Node>().to_variant()]);
        own.extend_array(&found.try_to().unwrap_or_default());
    }
    own
}

/// A game logs the same text after the node's path, where it is a clause.
fn as_sentence(text: &GString) -> GString {
    let rest = text.erase(0..1).trim_suffix(".");
    GString::from(&format!("{}{rest}.", text.left(1).to_upper()))
}

/// Whether this is the editor, in which no node takes part in a game.
pub fn is_open() -> bool {
    Engine::singleton().is_editor_hint()
}

/// `list`, with a copy in place of each resource that is in the class's default for `property`.
///
/// The inspector's revert arrow assigns the default itself. An edit of one of its resources would
/// change the default, and so be neither saved nor undone by the next revert.
pub fn apart_from_default(class: &str, property: &str, list: VarArray) -> VarArray {
    if !is_open() {
        return list;
    }
    let default = ClassDb::singleton().class_get_property_default_value(class, property);
    let default = default.try_to::<VarArray>().unwrap_or_default();
    let apart = |item: Variant| match item.try_to::<Gd<Resource>>() {
        Ok(resource) if default.contains(&item) => resource.duplicate_resource().to_variant(),
        _ => item,
    };
    list.iter_shared().map(apart).collect()
}
