//! Takes what scripts really pass, where godot-rust would be stricter or would panic.

use godot::prelude::*;

use crate::support::report;

/// A node that `method` needs. It is taken as an option, since typed GDScript can pass null to any
/// parameter.
pub fn required(node: Option<Gd<Node>>, method: &str) -> Option<Gd<Node>> {
    if node.is_none() {
        let message = format!("{method}() cannot take null: it needs a node.");
        godot::global::push_error(&[message.to_variant()]);
    }
    node
}

/// A typed copy of any array of `T`s, in which freed ones are null. Anything else is reported.
pub fn list_of<T: GodotClass>(
    owner: &Gd<Node>,
    property: &str,
    list: &AnyArray,
) -> Option<Array<Option<Gd<T>>>> {
    let element = |value: Variant| match value.try_to::<Option<Gd<T>>>() {
        Ok(object) => Some(object),
        Err(_) if value.get_type() == VariantType::OBJECT && !value.booleanize() => Some(None),
        Err(_) => {
            let class = T::class_id();
            report::error(owner, format!("{property} cannot hold {value}: it must be a {class}"));
            None
        }
    };
    list.iter_shared().map(element).collect()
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

pub(super) use stand_in_setters;
