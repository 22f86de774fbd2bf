//! Generates the getters and setters of properties whose values live in a simulation's state.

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

/// Writes the getters and setters of a class's `PhantomVar`s, from where each value is in the state.
///
/// - `numbers` are clamped to their bounds, `flags` are booleans, and `readings` are read only.
/// - With `if method`, a value is set only while that method returns true.
/// - With `then method`, that method is called with the property's name when the value changes.
///
/// The class must have the methods `with(|state| …)` and `checked(name, value, bounds)`. The setters
/// take `&self`, so a script may use them while any other method runs.
macro_rules! accessors {
    (
        $class:ident, |$state:ident|
        numbers { $($number:ident: $number_place:expr, $bounds:expr $(, if $guard:ident)? $(, then $number_changed:ident)?;)* }
        flags { $($flag:ident: $flag_place:expr $(, then $flag_changed:ident)?;)* }
        readings { $($reading:ident: $kind:ty = $value:expr;)* }
    ) => { pastey::paste! {
        // godot-rust looks up a property's accessors here, and lists only the primary block's.
        #[allow(non_upper_case_globals, reason = "godot-rust chooses the names")]
        impl [<__godot_ $class _Funcs>] {
            $(pub const [<get_ $number>]: &str = concat!("get_", stringify!($number));)*
            $(pub const [<set_ $number>]: &str = concat!("set_", stringify!($number));)*
            $(pub const [<get_ $flag>]: &str = concat!("get_", stringify!($flag));)*
            $(pub const [<set_ $flag>]: &str = concat!("set_", stringify!($flag));)*
            $(pub const [<get_ $reading>]: &str = concat!("get_", stringify!($reading));)*
        }

        #[ns_macros::thread_guard]
        #[godot_api(secondary)]
        impl $class {
            $(
                #[func]
                pub fn [<get_ $number>](&self) -> f32 {
                    self.with(|$state| $number_place)
                }

                #[func]
                #[any_thread]
                pub fn [<set_ $number>](&self, value: f32) {
                    if let Some(value) = self.checked(stringify!($number), value, $bounds)
                        $(&& self.$guard())?
                    {
                        $(if self.with(|$state| $number_place) != value {
                            self.$number_changed(stringify!($number));
                        })?
                        self.with(|$state| $number_place = value);
                    }
                }
            )*
            $(
                #[func]
                pub fn [<get_ $flag>](&self) -> bool {
                    self.with(|$state| $flag_place)
                }

                #[func]
                #[any_thread]
                pub fn [<set_ $flag>](&self, value: bool) {
                    $(if self.with(|$state| $flag_place) != value {
                        self.$flag_changed(stringify!($flag));
                    })?
                    self.with(|$state| $flag_place = value);
                }
            )*
            $(
                #[func]
                pub fn [<get_ $reading>](&self) -> $kind {
                    self.with(|$state| $value)
                }
            )*
        }
    }};
}

pub(super) use accessors;
