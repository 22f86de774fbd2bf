//! Finds the variables that `_predicted_tick` changes although they are not listed. A rollback does not
//! restore those, so each replay changes them once more.

use godot::prelude::*;

use super::properties::{ListedProperty, script_variables};

/// The unlisted variables of a host, each with the hash of its value before a tick.
pub struct UndeclaredVariables(Vec<(String, u32)>);

impl UndeclaredVariables {
    /// Getters may run.
    pub fn read<'a>(host: &Gd<Node>, listed: impl Iterator<Item = &'a ListedProperty>) -> Self {
        let listed: Vec<_> = listed.filter(|property| property.node == *host).collect();
        let mut names: Vec<_> = script_variables(host).into_iter().map(|(name, _)| name).collect();
        names.retain(|name| listed.iter().all(|property| property.name != *name));
        if host.is_class("Node3D") {
            if !listed.iter().any(|property| property.is_position()) {
                names.push("position".to_owned());
            }
            if !listed.iter().any(|property| property.is_rotation()) {
                names.push("quaternion".to_owned());
            }
        }
        let with_hash = |name: String| Some((name.clone(), hash_of(host, &name)?));
        Self(names.into_iter().filter_map(with_hash).collect())
    }

    /// The names of those that have another value now. Getters may run.
    pub fn changed(self, host: &Gd<Node>) -> impl Iterator<Item = String> {
        let has_changed =
            |(name, hash): &(String, u32)| hash_of(host, name).is_some_and(|it| it != *hash);
        self.0.into_iter().filter(has_changed).map(|(name, _)| name)
    }
}

/// A hash also tells of an edit inside an array or a dictionary.
fn hash_of(host: &Gd<Node>, name: &str) -> Option<u32> {
    host.is_instance_valid().then(|| host.get(name).hash_u32())
}
