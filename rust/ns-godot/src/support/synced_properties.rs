//! Reads, compares and writes the script variables that a node lists in `synced_properties`.
//!
//! Two classes have such a list, and each accepts its own kinds of value:
//!
//! - A `KCCProcessorProvider` sends its values in snapshots, as [`Variable`]s.
//! - An `NsInteractableActor` sends and saves any plain data, as [`EncodedValue`]s.
//!
//! A getter or a setter is a script, so any read or write may free the node.

use godot::global::{bytes_to_var, var_to_bytes};
use godot::prelude::*;
use ns_core::Variable;

use super::variables;

/// How deep the containers in a value may be nested. The limit also stops one that holds itself.
const MAX_DEPTH: u32 = 32;

/// A property's value in Godot's own binary format. It is never decoded as an object.
pub type EncodedValue = Vec<u8>;

/// A form in which a property's value is compared, sent and stored.
pub trait SyncedValue: PartialEq + Sized {
    /// Whether [`write_if_changed`] replaces a present value that [`Self::read`] refuses.
    const REPLACES_REFUSED_VALUE: bool;

    /// Reads a property of `node`. The error is a message for the game's author.
    fn read(node: &Gd<Node>, name: &str) -> Result<Self, String>;

    /// The value as a script gets it.
    fn decode(&self) -> Variant;
}

/// Sets a property, unless `node` has been freed.
pub fn write(node: &Gd<Node>, name: &str, value: &impl SyncedValue) {
    if node.is_instance_valid() {
        node.clone().set(name, &value.decode());
    }
}

/// Sets a property only if it has another value, so that its setter runs once for each change.
///
/// If [`SyncedValue::read`] refuses the value that the property had, its message is returned.
pub fn write_if_changed<V: SyncedValue>(node: &Gd<Node>, name: &str, value: &V) -> Option<String> {
    if !node.is_instance_valid() {
        return None;
    }
    let present = V::read(node, name);
    let must_write = match &present {
        Ok(present) => present != value,
        Err(_) => V::REPLACES_REFUSED_VALUE,
    };
    if must_write {
        write(node, name, value);
    }
    present.err()
}

impl SyncedValue for Variable {
    const REPLACES_REFUSED_VALUE: bool = false;

    fn read(node: &Gd<Node>, name: &str) -> Result<Self, String> {
        variables::from_variant(name, &node.get(name))
            .map_err(|error| format!("in synced_properties, {error}"))
    }

    fn decode(&self) -> Variant {
        variables::to_variant(self)
    }
}

impl SyncedValue for EncodedValue {
    const REPLACES_REFUSED_VALUE: bool = true;

    fn read(node: &Gd<Node>, name: &str) -> Result<Self, String> {
        let value = node.get(name);
        let fault = if value.is_nil() && !has_property(node, name) {
            "the host has no such property"
        } else if let Some(encoded) = encode_plain_data(&value) {
            return Ok(encoded);
        } else {
            "it must hold plain data"
        };
        Err(format!("synced_properties cannot name \"{name}\": {fault}"))
    }

    fn decode(&self) -> Variant {
        bytes_to_var(&PackedByteArray::from(self.as_slice()))
    }
}

/// The value in Godot's binary format, unless it is an object or holds one.
pub fn encode_plain_data(value: &Variant) -> Option<EncodedValue> {
    is_plain_data(value, MAX_DEPTH).then(|| var_to_bytes(value).to_vec())
}

/// Whether a value means the same in another game: it is no object, and holds none.
fn is_plain_data(value: &Variant, depth_left: u32) -> bool {
    let is_plain = |inner: &Variant| depth_left > 0 && is_plain_data(inner, depth_left - 1);
    match value.get_type() {
        VariantType::OBJECT | VariantType::CALLABLE | VariantType::SIGNAL | VariantType::RID => {
            false
        }
        VariantType::ARRAY => value.to::<AnyArray>().iter_shared().all(|item| is_plain(&item)),
        VariantType::DICTIONARY => {
            let pairs = value.to::<AnyDictionary>();
            pairs.iter_shared().all(|(key, item)| is_plain(&key) && is_plain(&item))
        }
        _ => true,
    }
}

fn has_property(node: &Gd<Node>, name: &str) -> bool {
    let has_name =
        |property: VarDictionary| property.get("name").is_some_and(|own| own.to_string() == name);
    node.is_instance_valid() && node.get_property_list().iter_shared().any(has_name)
}
