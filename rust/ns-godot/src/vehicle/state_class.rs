//! Declares classes with properties whose values live in a simulation's state.

use godot::prelude::*;

use crate::support::report::Once;

/// The greatest force or torque that a script can set. Its square is still finite.
pub const MAX_MAGNITUDE: f32 = 1e12;

/// Clamps a script's `value` to `min..=max`. NaN and infinity are refused, and logged once.
pub fn checked<T: Inherits<Object>>(
    once: &Once,
    object: impl FnOnce() -> Gd<T>,
    name: &str,
    value: f32,
    (min, max): (f32, f32),
) -> Option<f32> {
    if !value.is_finite() {
        once.error(name, &object(), format_args!("{name} cannot be {value}: it must be finite"));
        return None;
    }
    Some(value.clamp(min, max))
}

/// Declares a class, with one row for each property that stands for a value in its state.
///
/// - `settings` names the table of a class that is a `settings_class!` too.
/// - `modules` are the resources in a vehicle's `ModuleSlots`.
/// - `properties` can be set. With `in bounds`, a number is checked and clamped. With `if method`, a
///   value is set only while that method returns true. With `then method`, that method is called with
///   the property's name when the value changes.
/// - `readings` are read only.
///
/// The class must have the method `with(|state| …)`, whose argument `state` names, and for bounds
/// `checked(name, value, bounds)`. The setters take `&self`, so a script may use them at any time.
macro_rules! state_class {
    (
        $(settings: $source:ident::$listing:ident => $table:ty;)?
        $(#[$($attribute:tt)*])+
        pub struct $class:ident { $($fields:tt)* }
        $(modules { $($(#[$($module_attribute:tt)*])+ $module:ident: $module_class:ident;)+ })?
        state: $state:ident;
        properties { $(
            $(#[doc = $help:tt])+
            $name:ident: $kind:ident = $place:expr $(, in $bounds:expr)? $(, if $guard:ident)? $(, then $changed:ident)?;
        )* }
        readings { $($(#[doc = $reading_help:tt])+ $reading:ident: $reading_kind:ident = $value:expr;)+ }
    ) => { pastey::paste! {
        state_class! {
            @declare [$($source::$listing => $table;)?]
            $(#[$($attribute)*])+
            pub struct $class {
                $($fields)*
                $($(
                    $(#[$($module_attribute)*])+
                    #[export]
                    #[var(get, set)]
                    $module: PhantomVar<Option<Gd<classes::$module_class>>>,
                )+)?
                $($(#[doc = $help])+ #[var(get, set)] $name: PhantomVar<$kind>,)*
                $($(#[doc = $reading_help])+ #[var(get, no_set)] $reading: PhantomVar<$reading_kind>,)+
            }
        }

        // godot-rust looks up a property's accessors here, and lists only the primary block's.
        #[allow(non_upper_case_globals, reason = "godot-rust chooses the names")]
        impl [<__godot_ $class _Funcs>] {
            $($(const [<get_ $module>]: &str = concat!("get_", stringify!($module));)+)?
            $($(const [<set_ $module>]: &str = concat!("set_", stringify!($module));)+)?
            $(const [<get_ $name>]: &str = concat!("get_", stringify!($name));)*
            $(const [<set_ $name>]: &str = concat!("set_", stringify!($name));)*
            $(const [<get_ $reading>]: &str = concat!("get_", stringify!($reading));)+
        }

        #[ns_macros::thread_guard]
        #[godot_api(secondary)]
        impl $class {
            $($(
                #[func]
                fn [<get_ $module>](&self) -> Option<Gd<classes::$module_class>> {
                    self.simulation.node.modules.get(Module::[<$module:camel>])?.try_cast().ok()
                }

                #[func]
                fn [<set_ $module>](&self, module: Option<Gd<classes::$module_class>>) {
                    let module = module.unwrap_or_else(SettingsResource::with_defaults);
                    self.simulation.node.modules.set(Module::[<$module:camel>], module);
                }
            )+)?
            $(
                #[func]
                fn [<get_ $name>](&self) -> $kind {
                    self.with(|$state| $place)
                }

                #[func]
                #[any_thread]
                fn [<set_ $name>](&self, value: $kind) {
                    $(let Some(value) = self.checked(stringify!($name), value, $bounds) else { return };)?
                    $(if !self.$guard() {
                        return;
                    })?
                    $(if self.with(|$state| $place) != value {
                        self.$changed(stringify!($name));
                    })?
                    self.with(|$state| $place = value);
                }
            )*
            $(
                #[func]
                fn [<get_ $reading>](&self) -> $reading_kind {
                    self.with(|$state| $value)
                }
            )+
        }
    }};
    (@declare [] $($class:tt)+) => { $($class)+ };
    (@declare [$($table:tt)+] $($class:tt)+) => { settings_class! { $($table)+ $($class)+ } };
}

pub(super) use state_class;
