//! Checks the nodes and arrays that scripts pass to methods and setters.
//!
//! godot-rust's own conversions would be stricter than scripts expect, or would panic on a freed node.

use godot::prelude::*;

use crate::support::report;
use crate::support::setters::is_freed;

/// The node that `method` was given, or why there is none.
///
/// Nodes are taken as `Variant`s. Given a freed one, a typed parameter would end the calling
/// script, and from typed GDScript it would be a dangling pointer.
pub fn node(value: &Variant, method: &str) -> Result<Gd<Node>, String> {
    value.try_to().map_err(|_| format!("{method}() cannot take {value}: it needs a node"))
}

/// A node that a method of `owner` needs. Anything else is reported.
pub fn required_node<T: Inherits<Object>>(
    owner: &Gd<T>,
    value: &Variant,
    method: &str,
) -> Option<Gd<Node>> {
    node(value, method).map_err(|message| report::error(owner, message)).ok()
}

/// As [`required_node`], for a method to which a null or freed node is an ordinary event.
pub fn node_unless_gone<T: Inherits<Object>>(
    owner: &Gd<T>,
    value: &Variant,
    method: &str,
) -> Option<Gd<Node>> {
    if value.is_nil() || is_freed(value) { None } else { required_node(owner, value, method) }
}

/// A typed copy of any array of `T`s, in which freed ones are null. Anything else is reported.
pub fn typed_list<T: GodotClass>(
    owner: &Gd<Node>,
    property: &str,
    list: &AnyArray,
) -> Option<Array<Option<Gd<T>>>> {
    let element = |value: Variant| match value.try_to::<Option<Gd<T>>>() {
        Ok(object) => Some(object),
        Err(_) if is_freed(&value) => Some(None),
        Err(_) => {
            let class = T::class_id();
            report::error(owner, format!("{property} cannot hold {value}: it must be a {class}"));
            None
        }
    };
    list.iter_shared().map(element).collect()
}
