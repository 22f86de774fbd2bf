//! The slots in which a vehicle holds the resources of its modules.

use std::cell::RefCell;

use godot::prelude::*;
use ns_vehicle::{Module, VehicleSettings};

use super::{SettingsResource, SettingsSource};
use crate::support::settings::EditTracker;

struct ModuleSlot {
    source: SettingsSource<VehicleSettings>,
    /// The resource's script, or its lack of one, once that has been looked at.
    script: Option<Option<InstanceId>>,
    /// Whether that script has a `_step`, which replaces the module's built-in step.
    has_step_script: bool,
}

/// A vehicle's modules. An empty slot stands for the defaults, and is filled when it is first read.
#[derive(Default)]
pub struct ModuleSlots {
    slots: RefCell<[Option<ModuleSlot>; Module::ALL.len()]>,
    /// Counts the edits of the modules that are in the slots.
    pub edits: EditTracker,
}

impl ModuleSlots {
    pub fn is_filled(&self, module: Module) -> bool {
        self.slots.borrow()[module as usize].is_some()
    }

    pub fn get(&self, module: Module) -> Option<Gd<Resource>> {
        if !self.is_filled(module) {
            self.renew(module, &VehicleSettings::default());
        }
        self.slots.borrow()[module as usize].as_ref().map(|slot| slot.source.resource.clone())
    }

    pub fn set(
        &self,
        module: Module,
        resource: Gd<impl SettingsResource<Settings = VehicleSettings>>,
    ) {
        let source = SettingsResource::source(resource, &self.edits);
        let mut slots = self.slots.borrow_mut();
        let own = &mut slots[module as usize];
        if own.as_ref().is_none_or(|own| own.source.resource != source.resource) {
            // The old module's script may run as it is freed.
            let old = own.replace(ModuleSlot { source, script: None, has_step_script: false });
            drop(slots);
            drop(old);
        }
    }

    pub fn copy_to(&self, settings: &mut VehicleSettings) {
        for slot in self.slots.borrow().iter().flatten() {
            (slot.source.copy_to)(settings);
        }
    }

    /// The module, if it or its script is new since the last call.
    pub fn take_changed_script(&self, module: Module) -> Option<Gd<Resource>> {
        let mut slots = self.slots.borrow_mut();
        let slot = slots[module as usize].as_mut()?;
        let script = Some(slot.source.resource.get_script().map(|script| script.instance_id()));
        if slot.script == script {
            return None;
        }
        slot.script = script;
        slot.has_step_script = slot.source.resource.has_method("_step");
        Some(slot.source.resource.clone())
    }

    /// The module, if its script replaces its step.
    pub fn scripted(&self, module: Module) -> Option<Gd<Resource>> {
        let slots = self.slots.borrow();
        let slot = slots[module as usize].as_ref()?;
        slot.has_step_script.then(|| slot.source.resource.clone())
    }
}
