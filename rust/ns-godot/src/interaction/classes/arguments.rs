//! Takes what scripts really pass, where godot-rust would be stricter or would panic.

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
pub fn required<T: Inherits<Object>>(
    owner: &Gd<T>,
    value: &Variant,
    method: &str,
) -> Option<Gd<Node>> {
    node(value, method).inspect_err(|message| report::error(owner, message)).ok()
}

/// The same, where a node that is null or freed is an ordinary event.
pub fn unless_gone<T: Inherits<Object>>(
    owner: &Gd<T>,
    value: &Variant,
    method: &str,
) -> Option<Gd<Node>> {
    (!value.is_nil() && !is_freed(value)).then(|| required(owner, value, method))?
}

/// A typed copy of any array of `T`s, in which freed ones are null. Anything else is reported.
pub fn list_of<T: GodotClass>(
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
