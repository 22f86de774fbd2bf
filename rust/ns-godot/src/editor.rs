//! Connects the classes to the editor's tools, which are scripts in the addon's `editor` folder.

use std::cell::Cell;

use godot::classes::{ClassDb, EditorPlugin, Engine, GDExtensionManager, GDScript, IEditorPlugin};
use godot::prelude::*;

use crate::runtime;

const MANIFEST: &str = "ns_gameplay.gdextension";
/// This path is relative to the manifest's folder, which a project may have moved.
const TOOLS_SCRIPT: &str = "editor/tools.gd";

#[derive(Default)]
struct EditorRegistry {
    /// The node that runs `tools.gd`.
    tools: Cell<Option<InstanceId>>,
}

/// Starts the editor's tools. An extension's plugin is active without being enabled.
#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorPlugin)]
struct NsEditorPlugin {
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for NsEditorPlugin {
    fn ready(&mut self) {
        match new_tools() {
            Some(tools) => {
                runtime::registry::<EditorRegistry>().tools.set(Some(tools.instance_id()));
                self.base_mut().add_child(&tools);
            }
            None => godot_warn!("NsGameplay has no gizmos: the addon's {TOOLS_SCRIPT} is damaged."),
        }
    }
}

/// Loads the tools' script, and makes its node.
fn new_tools() -> Option<Gd<Node>> {
    let extensions = GDExtensionManager::singleton().get_loaded_extensions();
    let manifest = extensions.as_slice().iter().find(|path| path.get_file() == MANIFEST)?;
    let mut script = try_load::<GDScript>(&manifest.get_base_dir().path_join(TOOLS_SCRIPT)).ok()?;
    script.try_instantiate(&[]).ok()?.try_to().ok()
}

/// A node's configuration warnings: first `class_warnings`, then those that the editor's tools find.
pub fn warnings<T: Inherits<Node>>(
    node: Gd<T>,
    class_warnings: PackedStringArray,
) -> PackedStringArray {
    let mut warnings: PackedStringArray =
        class_warnings.as_slice().iter().map(as_sentence).collect();
    if let Some(id) = runtime::registry::<EditorRegistry>().tools.get()
        && let Ok(mut tools) = Gd::<Node>::try_from_instance_id(id)
    {
        let found = tools.call("find_warnings", &[node.upcast::<Node>().to_variant()]);
        warnings.extend_array(&found.try_to().unwrap_or_default());
    }
    warnings
}

/// Gives a warning a capital letter and a full stop. The classes write their warnings without these,
/// because a running game logs the same text after the node's path.
fn as_sentence(text: &GString) -> GString {
    let rest = text.erase(0..1).trim_suffix(".");
    GString::from(&format!("{}{rest}.", text.left(1).to_upper()))
}

/// Whether the library is running in the editor, where nothing is simulated.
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
    let copy_if_default = |item: Variant| match item.try_to::<Gd<Resource>>() {
        Ok(resource) if default.contains(&item) => resource.duplicate_resource().to_variant(),
        _ => item,
    };
    list.iter_shared().map(copy_if_default).collect()
}
