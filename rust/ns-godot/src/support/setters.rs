//! Setters that take something else than their property's type.

use godot::prelude::*;

use super::report;

/// What a script gave to a property that holds a node. The result is `None` if `value` is refused,
/// which is logged, and `Some(None)` if it is null.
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

/// Lets properties have setters that leave the node unbound or take another type. godot-rust checks
/// a setter's signature, so it is shown a stand-in whose registered name is that of the real one.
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
