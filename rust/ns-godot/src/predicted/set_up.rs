//! Checks an `NsPredicted`'s lists against its host. The editor shows each fault as a configuration
//! warning. A game logs it, and leaves the faulty entry out.

use godot::classes::RigidBody3D;
use godot::prelude::*;
use ns_world::script::{InputProperty, ScriptDeclarations, StateProperty};

use super::properties::ListedProperty;
use super::{TICK_METHOD, values};
use crate::network;
use crate::support::variables;

/// The lists of an `NsPredicted`, as the game's author wrote them.
#[derive(Clone, Default)]
pub struct PropertyLists {
    pub state: PackedStringArray,
    pub public: PackedStringArray,
    pub inputs: PackedStringArray,
    pub input_ranges: VarDictionary,
}

/// What those lists come to.
#[derive(Default)]
pub struct SetUp {
    pub declarations: ScriptDeclarations,
    /// The property of each entry in the declarations' two lists.
    pub state: Vec<ListedProperty>,
    pub inputs: Vec<ListedProperty>,
    pub faults: Vec<String>,
}

/// Whether something other than an `NsPredicted` replicates the node's transform.
pub fn is_replicated_otherwise(node: &Gd<Node>) -> bool {
    node.is_class("KCC") || node.is_class("NsVehicle") || network::has_network_body(node)
}

/// The first `NsPredicted` among the node's children.
pub fn predicted_child(node: &Gd<Node>) -> Option<Gd<Node>> {
    node.get_children().iter_shared().find(|child| child.is_class("NsPredicted"))
}

impl SetUp {
    /// Getters may run.
    pub fn read(host: &Gd<Node>, lists: &PropertyLists) -> Self {
        let mut set_up = Self::default();
        set_up.check_host(host);
        let entries = |list: &PackedStringArray| {
            let entries = list.as_slice().iter().map(GString::to_string);
            // The inspector adds an empty entry before the author has typed its text.
            entries.filter(|entry| !entry.is_empty()).collect::<Vec<_>>()
        };
        let state = entries(&lists.state);
        let public = entries(&lists.public);
        let inputs = entries(&lists.inputs);

        for entry in &state {
            let result = set_up.add_state(host, entry, public.contains(entry));
            set_up.note("state_properties", entry, result);
        }
        for entry in &inputs {
            let result = if state.contains(entry) {
                Err("it is in state_properties too, and must be only one of the two".to_owned())
            } else {
                set_up.add_input(host, entry, &lists.input_ranges)
            };
            set_up.note("input_properties", entry, result);
        }
        for entry in public.iter().filter(|entry| !state.contains(entry)) {
            let fault = "it must be in state_properties too".to_owned();
            set_up.note("public_properties", entry, Err(fault));
        }
        let ranged = lists.input_ranges.iter_shared().map(|(entry, _)| entry.to_string());
        for entry in ranged.filter(|entry| !inputs.contains(entry)) {
            set_up.note(
                "input_ranges",
                &entry,
                Err("it must be in input_properties too".to_owned()),
            );
        }
        set_up
    }

    fn note(&mut self, list: &str, entry: &str, result: Result<(), String>) {
        if let Err(fault) = result {
            self.faults.push(format!("{list} cannot name \"{entry}\": {fault}"));
        }
    }

    fn check_host(&mut self, host: &Gd<Node>) {
        if is_replicated_otherwise(host) {
            // Such a host needs no tick: its processors or its `_vehicle_step` may be the only callers.
            return;
        }
        if !host.has_method(TICK_METHOD) {
            let name = host.get_name();
            self.faults.push(format!(
                "its parent \"{name}\" needs a script with func {TICK_METHOD}(delta: float)"
            ));
        }
        if host.clone().try_cast::<RigidBody3D>().is_ok_and(|body| !body.is_freeze_enabled()) {
            self.faults.push(format!(
                "the physics engine moves its parent, and cannot be replayed. Use an AnimatableBody3D \
                 or a Node3D and move it in {TICK_METHOD}, or give the body an NsNetworkBody instead"
            ));
        }
    }

    fn find(&self, host: &Gd<Node>, entry: &str) -> Result<ListedProperty, String> {
        if !host.is_instance_valid() {
            return Err("a getter has freed the parent".to_owned());
        }
        if self.state.iter().chain(&self.inputs).any(|known| known.entry == entry) {
            return Err("it is listed twice".to_owned());
        }
        let property = ListedProperty::find(host, entry)?;
        let is_running = !crate::editor::is_open();
        if is_running && property.is_part() && property.get().is_none_or(|value| value.is_nil()) {
            return Err(format!("\"{}\" has no such part", property.name));
        }
        Ok(property)
    }

    fn add_state(
        &mut self,
        host: &Gd<Node>,
        entry: &str,
        is_listed_as_public: bool,
    ) -> Result<(), String> {
        let property = self.find(host, entry)?;
        if property.is_motion() && is_replicated_otherwise(&property.node) {
            return Err("that node's transform is replicated already".to_owned());
        }
        let is_object = property.declared_type == VariantType::OBJECT && !property.is_part();
        if is_object || property.get().is_some_and(|value| values::from_variant(&value).is_none()) {
            return Err(format!("it must hold {}", values::ALLOWED_VALUES));
        }
        self.declarations.state.push(StateProperty {
            name: entry.to_owned(),
            // What the engine's own properties hold, such as a position, is there for all to see.
            is_public: is_listed_as_public || !property.is_script_variable,
            number_kind: property.number_kind(),
            is_motion: property.is_motion(),
        });
        self.state.push(property);
        Ok(())
    }

    fn add_input(
        &mut self,
        host: &Gd<Node>,
        entry: &str,
        ranges: &VarDictionary,
    ) -> Result<(), String> {
        let property = self.find(host, entry)?;
        let mut example = property.get().unwrap_or_default();
        if example.is_nil() && crate::editor::is_open() {
            // The editor runs no script, so it knows at most the variable's type.
            if property.declared_type == VariantType::NIL || property.is_part() {
                return Ok(());
            }
            example = godot::global::type_convert(&example, property.declared_type.ord().into());
        }
        let example =
            variables::from_variant(entry, &example).map_err(|error| error.to_string())?;

        let written_range = ranges.iter_shared().find(|(own, _)| own.to_string() == entry);
        let written_range = written_range.map(|(_, range)| range);
        let range = written_range.as_ref().and_then(variables::to_input_range);
        let input = match InputProperty::new(entry, &example, range) {
            Ok(input) if range.is_some() == written_range.is_some() => input,
            _ => {
                let range = written_range.unwrap_or_default();
                let allowed = ns_world::script::UnsuitableRange;
                return Err(format!("input_ranges gives it the range {range}, but {allowed}"));
            }
        };
        self.declarations.inputs.push(input);
        self.inputs.push(property);
        Ok(())
    }
}
