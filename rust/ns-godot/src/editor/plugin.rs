//! Starts the editor's tools. An extension's plugin is active without being enabled.

use std::cell::Cell;

use godot::classes::{EditorPlugin, GDExtensionManager, GDScript, IEditorPlugin};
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

/// The node that runs the tools, while the editor is open.
pub fn tools() -> Option<Gd<Node>> {
    Gd::try_from_instance_id(runtime::registry::<EditorRegistry>().tools.get()?).ok()
}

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
