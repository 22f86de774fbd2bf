//! A predicted script's part in a checkpoint. Each value is stored under its property's name.

use std::mem::discriminant;
use std::rc::Rc;

use ns_net::Controller;
use ns_net::level::{NodeNames, Saveable, ThingKind};
use serde::{Deserialize, Serialize};

use super::state::{RandomSequence, encode};
use super::{PredictedScript, PropertyValue, ScriptNode};

/// The stored form, in the `postcard` format.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedScript {
    values: Vec<(String, PropertyValue)>,
    random: RandomSequence,
    spawn_key: u64,
    spawn_count: u32,
    is_despawned: bool,
    /// Whether another predicted script has spawned this one.
    is_spawned: bool,
}

impl SavedScript {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, &'static str> {
        let is_valid = |saved: &Self| saved.values.iter().all(|(_, value)| value.is_finite());
        postcard::from_bytes(bytes).ok().filter(is_valid).ok_or("it is not the state of a script")
    }
}

impl<N: ScriptNode> Saveable for PredictedScript<N> {
    fn kind(&self) -> ThingKind {
        ThingKind::Script
    }

    fn save_part(&self, _names: &Rc<dyn NodeNames>) -> Result<Vec<u8>, String> {
        self.refresh();
        let state = self.state();
        let names = state.declarations.state.iter().map(|property| property.name.clone());
        Ok(encode(&SavedScript {
            values: names.zip(state.values).collect(),
            random: state.built_in.random,
            spawn_key: state.built_in.spawn_key,
            spawn_count: state.built_in.spawn_count,
            is_despawned: state.built_in.is_despawned,
            is_spawned: self.entity.network.is_spawned(),
        }))
    }

    fn load_part(&self, bytes: &[u8], _names: &Rc<dyn NodeNames>) -> Result<(), String> {
        let saved = SavedScript::from_bytes(bytes)?;
        let network = &self.entity.network;
        if saved.is_spawned
            && !network.is_spawned()
            && let Some(file) = self.node.own_file()
        {
            network.mark_as_spawned(&file);
        }
        // A load has given a new node the controller that it had, which the next step would undo.
        let is_inherited = self.inherited_controller().is_some();
        if !is_inherited && self.entity.controller() != Controller::AUTHORITY {
            self.chosen_controller.set(self.entity.controller());
        }
        self.refresh();

        // The events stay as they are, so that no peer takes the load for new ones.
        let mut state = self.state();
        state.built_in.random = saved.random;
        state.built_in.spawn_key = saved.spawn_key;
        state.built_in.spawn_count = saved.spawn_count;
        state.built_in.is_despawned = saved.is_despawned;
        let mut unmatched = Vec::new();
        for (name, value) in saved.values {
            let index = state.declarations.state.iter().position(|property| property.name == name);
            match index.and_then(|index| state.values.get_mut(index)) {
                Some(present) if can_replace(&value, present) => *present = value,
                _ => unmatched.push(name),
            }
        }
        self.set_state(&state);
        self.node.publish_bodies(None);
        if unmatched.is_empty() {
            Ok(())
        } else {
            Err(format!(
                "no longer has the state property {} of the saved type",
                unmatched.join(", ")
            ))
        }
    }
}

/// Whether a property that holds `present` can be given `saved`. An untyped one may hold null at times.
fn can_replace(saved: &PropertyValue, present: &PropertyValue) -> bool {
    use ns_core::Variable::{Float, Int};
    match (saved, present) {
        (PropertyValue::Simple(Int(_) | Float(_)), PropertyValue::Simple(Int(_) | Float(_))) => {
            true
        }
        (PropertyValue::Simple(a), PropertyValue::Simple(b)) => discriminant(a) == discriminant(b),
        (PropertyValue::Encoded(_), _) | (_, PropertyValue::Encoded(_)) => true,
        _ => discriminant(saved) == discriminant(present),
    }
}
