//! The class `NsInteractionConfig`.

use godot::classes::{ClassDb, ProjectSettings, ResourceLoader};
use godot::prelude::*;
use ns_interaction::UserSettings;

use crate::support::report;
use crate::support::settings::{Configured, settings_class};

const PATH_SETTING: &str = "ns_gameplay/interaction/config";
const DEFAULT_PATH: &str = "res://ns_interaction_config.tres";

settings_class! {
    ns_interaction::user_table => UserSettings;
    /// The defaults of every `NsInteractionComponent` in a project.
    ///
    /// Save one as `res://ns_interaction_config.tres`, or put its path into a project setting named
    /// `ns_gameplay/interaction/config`. When a component first enters the tree, each setting that
    /// it has left at the built-in default takes the value from here.
    #[class(init, tool, base = Resource)]
    pub struct NsInteractionConfig {}
}

#[godot_api]
impl NsInteractionConfig {}

impl Configured for NsInteractionConfig {}

impl NsInteractionConfig {
    /// The project's config, if it has one. A path that leads to none is reported on `asker`.
    pub fn of_project(asker: &Gd<Node>) -> Option<Gd<Self>> {
        let chosen = ProjectSettings::singleton().get_setting(PATH_SETTING);
        let chosen = chosen.booleanize().then(|| chosen.to_string());
        let path = chosen.as_deref().unwrap_or(DEFAULT_PATH);
        let exists = ResourceLoader::singleton().exists(path);
        let config = if exists { try_load::<Self>(path).ok() } else { None };
        if config.is_none() && (exists || chosen.is_some()) {
            report::error(asker, format!("\"{path}\" must be an NsInteractionConfig"));
        }
        config
    }

    /// Copies into `component` the settings that it has left at their defaults.
    pub fn fill_in(config: &Gd<Self>, component: &mut Gd<Node>) {
        let class = Self::class_id().to_string_name();
        let defaults = Self::new_gd();
        let rows =
            ClassDb::singleton().class_get_property_list_ex(&class).no_inheritance(true).done();
        for name in rows.iter_shared().filter_map(|row| row.get("name")) {
            let name = StringName::from(&name.to_string());
            let value = config.get(&name);
            let default = defaults.get(&name);
            if value != default && component.get(&name) == default {
                component.set(&name, &value);
            }
        }
    }
}
