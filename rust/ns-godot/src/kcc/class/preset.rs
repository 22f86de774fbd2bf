//! The methods of `KCC` that read and write presets.

use godot::global::Error;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use ns_core::preset::Preset as _;
use ns_kcc::stock::StockProcessor;
use ns_kcc::{CharacterPreset, ExistingProcessor, LoadedProcessor};

use super::KCC;
use crate::kcc::processors::{self, NativePart, as_plain_stock, as_stock};
use crate::kcc::provider::KCCProcessorProvider;
use crate::support::settings::Configured;
use crate::support::{preset, tree};

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl KCC {
    /// Takes the settings and the stock processors from a RON file. Processors with scripts stay. One whose script extends a stock processor stands in for the file's processor of that kind, and takes its settings if the file lists it. After an error, which is logged, nothing has changed.
    #[func(gd_self)]
    fn load_preset(this: Gd<Self>, path: GString) -> Error {
        let preset: CharacterPreset = match preset::load(&this, &path) {
            Ok(preset) => preset,
            Err(error) => return error,
        };
        let simulation = Self::simulation_of(&this);
        let old = simulation.node.processors.copy();
        let describe = |processor: Variant| ExistingProcessor {
            stock: as_stock(&processor),
            stays: as_plain_stock(&processor).is_none(),
        };
        let existing: Vec<_> = old.iter_shared().map(describe).collect();
        let to_resource = |processor: LoadedProcessor| match processor {
            LoadedProcessor::New(stock) => processors::new_resource(stock).to_variant(),
            LoadedProcessor::Kept(index) => old.at(index),
            LoadedProcessor::Updated(index, stock) => {
                with_new_settings(&this, &old.at(index), stock)
            }
        };
        let new = preset.merge_processors(&existing).into_iter().map(to_resource).collect();
        simulation.node.processors.replace(&new);
        if let Some(angle) = preset.floor_max_angle {
            simulation.character.core_mut().body.floor_max_angle = angle;
        }
        this.bind().settings.edit(|settings| *settings = preset.character);
        Self::settings_changed(this);
        Error::OK
    }

    /// Writes the settings and the stock processors to a RON file. Scripts are not in it: a processor whose script extends a stock processor is written as that stock processor. After an error, which is logged, an old file at `path` is as it was.
    #[func(gd_self)]
    fn save_preset(this: Gd<Self>, path: GString) -> Error {
        let simulation = Self::simulation_of(&this);
        let floor_max_angle = simulation.character.core().body.floor_max_angle;
        let own = simulation.node.processors.copy();
        let processors = own.iter_shared().filter_map(|processor| as_stock(&processor)).collect();
        let preset = CharacterPreset {
            version: CharacterPreset::VERSION,
            character: this.bind().settings.get(),
            floor_max_angle: Some(floor_max_angle),
            processors: Some(processors),
        };
        preset::save(&this, &path, &preset)
    }
}

/// Gives a processor with a script new settings, and returns it. If others use it too, they must
/// keep their settings, so the character gets a copy.
fn with_new_settings(character: &Gd<KCC>, processor: &Variant, stock: StockProcessor) -> Variant {
    let mut resource: Gd<Resource> = processor.to();
    if is_shared(character, &resource) {
        resource = copy_with_variables(&resource);
    }
    if let Some(native) = NativePart::of(&resource.clone().upcast()) {
        native.set_stock(stock);
    }
    resource.to_variant()
}

/// Whether others may use the processor too: it comes from a file, or another node in the tree lists it.
fn is_shared(character: &Gd<KCC>, processor: &Gd<Resource>) -> bool {
    if !processor.is_local_to_scene() && !processor.get_path().is_empty() {
        return true;
    }
    let character = character.clone().upcast::<Node>();
    let Some(root) = tree::self_and_ancestors(Some(character.clone())).last() else { return false };
    let lists_it = |node: Gd<Node>| {
        let list = match_class! { node,
            other @ KCC => KCC::simulation_of(&other).node.processors.copy(),
            provider @ KCCProcessorProvider => provider.bind().processor_list(),
            _ => return false,
        };
        list.contains(&processor.to_variant())
    };
    let nodes = root.find_children_ex("*").owned(false).done();
    nodes.iter_shared().filter(|node| *node != character).any(lists_it)
}

/// Duplicates a processor. Unlike the engine's own duplicate, this also copies the script's variables that
/// are not exported.
fn copy_with_variables(processor: &Gd<Resource>) -> Gd<Resource> {
    let mut copy = processor.duplicate_resource();
    for property in processor.get_property_list().iter_shared() {
        let usage: PropertyUsageFlags = property.at("usage").to();
        if usage.is_set(PropertyUsageFlags::SCRIPT_VARIABLE) {
            let name = StringName::from(&property.at("name").stringify());
            copy.set(&name, &processor.get(&name));
        }
    }
    copy
}
