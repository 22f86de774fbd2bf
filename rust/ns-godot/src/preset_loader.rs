//! Makes `.ron` files resources, since an export leaves out all other files.

use std::cell::RefCell;

use godot::classes::{IResourceFormatLoader, ResourceLoader};
use godot::prelude::*;
use ns_core::preset::{PresetError, has_field, read};
use ns_vehicle::preset::VehiclePreset;

use crate::runtime;
use crate::support::preset::{PresetFailure, read_bytes};

const EXTENSION: &str = "ron";

#[derive(GodotClass)]
#[class(init, tool, internal, base = ResourceFormatLoader)]
struct NsPresetLoader;

#[godot_api]
impl IResourceFormatLoader for NsPresetLoader {
    fn get_recognized_extensions(&self) -> PackedStringArray {
        [GString::from(EXTENSION)].into()
    }

    fn handles_type(&self, class: StringName) -> bool {
        class == "Resource"
    }

    fn get_resource_type(&self, path: GString) -> GString {
        if path.get_extension().to_lower() == EXTENSION { "Resource" } else { "" }.into()
    }

    /// The resource is only a handle: `load_preset` takes its `resource_path`. For a file that is
    /// missing or is no preset, the engine expects an error code instead.
    fn load(&self, path: GString, _original: GString, _threaded: bool, _cache: i32) -> Variant {
        let checked = read_bytes(&path).and_then(|bytes| {
            check(bytes.as_slice()).map_err(|error| PresetFailure::of_contents(&path, &error))
        });
        match checked {
            Ok(()) => Resource::new_gd().to_variant(),
            Err(PresetFailure { code, message }) => {
                godot::global::push_error(&[format!("NsGameplay: {message}.").to_variant()]);
                code.to_variant()
            }
        }
    }
}

/// Reads the file as the kind of preset that its fields show it to be.
fn check(bytes: &[u8]) -> Result<(), PresetError> {
    if has_field(bytes, &["character", "processors"]) {
        read::<ns_kcc::CharacterPreset>(bytes).map(drop)
    } else {
        read::<VehiclePreset>(bytes).map(drop)
    }
}

/// Holds the loader for as long as the engine uses it.
type InstalledLoader = RefCell<Option<Gd<NsPresetLoader>>>;

/// Call once, when the extension starts.
pub fn add() {
    let loader = NsPresetLoader::new_gd();
    ResourceLoader::singleton().add_resource_format_loader(&loader);
    runtime::registry::<InstalledLoader>().replace(Some(loader));
}

/// Call once, when it ends.
pub fn remove() {
    if let Some(loader) = runtime::registry::<InstalledLoader>().take() {
        ResourceLoader::singleton().remove_resource_format_loader(&loader);
    }
}
