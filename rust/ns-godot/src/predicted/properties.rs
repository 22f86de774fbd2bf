//! Finds the property that an entry of `state_properties` or `input_properties` names.
//!
//! | Entry | Names |
//! |---|---|
//! | `velocity` | A property of the host |
//! | `position:y` | A part of one |
//! | `Turret:rotation` | A property of a node under the host, which may have a part too |

use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use ns_world::script::NumberKind;

/// One property of one node.
#[derive(Clone)]
pub struct ListedProperty {
    /// The entry, as the game's author wrote it.
    pub entry: String,
    pub node: Gd<Node>,
    /// The property's name, without any part.
    pub name: String,
    /// The name and any part, as `get_indexed` takes them.
    path: NodePath,
    /// Whether a script declares it, and not one of the engine's classes.
    pub is_script_variable: bool,
    /// The type of the whole property. It is `NIL` for an untyped variable.
    pub declared_type: VariantType,
}

impl ListedProperty {
    /// The error says what is wrong with the entry.
    pub fn find(host: &Gd<Node>, entry: &str) -> Result<Self, String> {
        if let Some(found) = Self::find_on(host, entry, entry) {
            return Ok(found);
        }
        let Some((node_path, path)) = entry.split_once(':') else {
            return Err(format!("\"{}\" has no such property", host.get_name()));
        };
        let node =
            host.get_node_or_null(node_path).filter(|it| it == host || host.is_ancestor_of(it));
        let Some(node) = node else {
            let host = host.get_name();
            return Err(format!(
                "\"{host}\" has no property \"{node_path}\", and no such node under it"
            ));
        };
        Self::find_on(&node, entry, path)
            .ok_or_else(|| format!("\"{}\" has no property \"{path}\"", node.get_name()))
    }

    fn find_on(node: &Gd<Node>, entry: &str, path: &str) -> Option<Self> {
        let name = path.split(':').next()?;
        let type_in = |list: Vec<(String, VariantType)>| {
            list.into_iter().find(|(own, _)| own == name).map(|(_, declared_type)| declared_type)
        };
        let script_type = type_in(script_variables(node));
        let declared_type =
            script_type.or_else(|| type_in(properties_in(node.get_property_list())))?;
        Some(Self {
            entry: entry.to_owned(),
            node: node.clone(),
            name: name.to_owned(),
            path: NodePath::from(path),
            is_script_variable: script_type.is_some(),
            declared_type,
        })
    }

    /// Whether the entry names only a part of the property, as `position:y` does.
    pub fn is_part(&self) -> bool {
        self.path.get_subname_count() > 0
    }

    /// Whether it is one of the properties by which a `Node3D` is moved.
    pub fn is_position(&self) -> bool {
        matches!(self.engine_name(), "position" | "transform")
    }

    /// Whether it is one of the properties by which a `Node3D` is turned.
    pub fn is_rotation(&self) -> bool {
        let name = self.engine_name();
        matches!(name, "rotation" | "rotation_degrees" | "quaternion" | "basis" | "transform")
    }

    /// Whether it moves or turns its node.
    pub fn is_motion(&self) -> bool {
        self.is_position() || self.is_rotation()
    }

    pub fn number_kind(&self) -> NumberKind {
        match self.engine_name() {
            "rotation" => NumberKind::Radians,
            "rotation_degrees" => NumberKind::Degrees,
            _ => NumberKind::Linear,
        }
    }

    /// The value, unless the node has been freed. A getter may run.
    pub fn get(&self) -> Option<Variant> {
        self.node.is_instance_valid().then(|| self.node.get_indexed(&self.path))
    }

    /// Sets the value, unless the node has been freed. A setter may run.
    pub fn set(&self, value: &Variant) {
        if self.node.is_instance_valid() {
            self.node.clone().set_indexed(&self.path, value);
        }
    }

    /// The name of an engine's property without any `global_` before it. It is empty for a script's.
    fn engine_name(&self) -> &str {
        if self.is_script_variable { "" } else { self.name.trim_start_matches("global_") }
    }
}

/// The name and the type of each variable of the node's script. The editor knows these too, although it
/// runs no script.
pub fn script_variables(node: &Gd<Node>) -> Vec<(String, VariantType)> {
    let list = node.get_script().map(|script| script.get_script_property_list());
    list.map(properties_in).unwrap_or_default()
}

/// The names and the types in one of the engine's lists of properties, without its headings.
fn properties_in(list: Array<VarDictionary>) -> Vec<(String, VariantType)> {
    let headings =
        PropertyUsageFlags::CATEGORY | PropertyUsageFlags::GROUP | PropertyUsageFlags::SUBGROUP;
    let read = |row: VarDictionary| {
        let is_heading =
            row.get("usage")?.try_to::<i64>().ok()?.cast_unsigned() & headings.ord() != 0;
        let declared_type = row.get("type")?.try_to::<VariantType>().ok()?;
        (!is_heading).then_some((row.get("name")?.to_string(), declared_type))
    };
    list.iter_shared().filter_map(read).collect()
}
