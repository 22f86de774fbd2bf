//! Helpers for property setters that godot-rust's `#[var]` does not support directly.

use godot::prelude::*;

use super::report;

/// Checks the value that a script assigned to a property which holds a node. The result is
/// `Some(None)` if `value` is null. It is `None`, and an error is logged, if `value` is refused.
///
/// Such a setter takes a `Variant`. Typed GDScript would hand a freed node to a typed parameter as
/// a dangling pointer, which cannot be checked.
pub fn node_or_null<T: Inherits<Node>>(
    owner: &Gd<impl Inherits<Object>>,
    property: &str,
    value: &Variant,
) -> Option<Option<Gd<T>>> {
    let node = value.try_to::<Option<Gd<T>>>().ok();
    if node.is_none() {
        let given = if is_freed(value) { "a freed node".to_owned() } else { value.to_string() };
        let class = T::class_id();
        report::error(owner, format!("{property} cannot be {given}: it must be a {class} or null"));
    }
    node
}

/// Whether the value is an object that has been freed.
pub fn is_freed(value: &Variant) -> bool {
    value.get_type() == VariantType::OBJECT && !value.booleanize()
}

/// Lets a property have a setter that takes `Gd<Self>` in place of `self`, or another type of value.
///
/// godot-rust checks the signature of the function that `#[var(set = ...)]` names. So name a
/// stand-in there, and list it here as `stand_in(Type) => real_setter`. The stand-in passes the
/// check and is never called, since it is registered under the real setter's name.
macro_rules! stand_in_setters {
    ($class:ident { $($stand_in:ident($kind:ty) => $real:ident,)+ }) => { pastey::paste! {
        #[allow(non_upper_case_globals, reason = "godot-rust chooses the names")]
        impl [<__godot_ $class _Funcs>] {
            $(const $stand_in: &str = stringify!($real);)+
        }

        impl $class {
            $(fn $stand_in(&mut self, _: $kind) {})+
        }
    }};
}

pub(crate) use stand_in_setters;
