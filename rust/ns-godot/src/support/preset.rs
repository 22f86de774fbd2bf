//! Preset files on Godot's file system.

use std::cell::RefCell;

use godot::classes::file_access::ModeFlags;
use godot::classes::{FileAccess, IResourceFormatLoader, ResourceLoader};
use godot::global::Error;
use godot::prelude::*;
use ns_settings::preset::{self, LARGEST_FILE, Preset, PresetError};

use super::report;

const EXTENSION: &str = "ron";

/// Reads a preset for `object`. A failure is logged.
pub fn load<P: Preset, T: Inherits<Object>>(object: &Gd<T>, path: &GString) -> Result<P, Error> {
    let mut file = open(object, path, ModeFlags::READ)?;
    let length = file.get_length();
    let preset = if length > LARGEST_FILE as u64 {
        Err(PresetError::TooLarge(length))
    } else {
        preset::read(file.get_buffer(length as i64).as_slice())
    };
    preset.map_err(|error| {
        report::error(object, format_args!("cannot load the preset \"{path}\": {error}"));
        Error::ERR_PARSE_ERROR
    })
}

/// Writes a preset for `object`. A failure is logged.
pub fn save<P: Preset, T: Inherits<Object>>(object: &Gd<T>, path: &GString, preset: &P) -> Error {
    let text = preset::write(preset);
    match open(object, path, ModeFlags::WRITE).map(|mut file| file.store_string(&text)) {
        Ok(true) => Error::OK,
        Ok(false) => {
            report::error(object, format_args!("cannot write the preset \"{path}\""));
            Error::ERR_FILE_CANT_WRITE
        }
        Err(error) => error,
    }
}

fn open<T: Inherits<Object>>(
    object: &Gd<T>,
    path: &GString,
    mode: ModeFlags,
) -> Result<Gd<FileAccess>, Error> {
    FileAccess::open(path, mode).ok_or_else(|| {
        let error = FileAccess::get_open_error();
        let reason = godot::global::error_string(error.ord().into()).to_lower();
        report::error(object, format_args!("cannot open the preset \"{path}\": {reason}"));
        error
    })
}

/// Makes `.ron` files resources, since an export leaves out all other files.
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

    /// The resource is only a handle: `load_preset` takes its `resource_path`.
    fn load(&self, _path: GString, _original: GString, _threaded: bool, _cache: i32) -> Variant {
        Resource::new_gd().to_variant()
    }
}

thread_local! {
    static LOADER: RefCell<Option<Gd<NsPresetLoader>>> = const { RefCell::new(None) };
}

/// Call once, when the extension starts.
pub fn add_loader() {
    let loader = NsPresetLoader::new_gd();
    ResourceLoader::singleton().add_resource_format_loader(&loader);
    LOADER.set(Some(loader));
}

/// Call once, when it ends.
pub fn remove_loader() {
    if let Some(loader) = LOADER.take() {
        ResourceLoader::singleton().remove_resource_format_loader(&loader);
    }
}
