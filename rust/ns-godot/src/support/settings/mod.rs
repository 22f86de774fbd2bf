//! Exports a core crate's settings table as the properties of a Godot class.
//!
//! [`settings_class!`] declares the class. For each row of the table it makes a property, whose type
//! and inspector hint come from [`Property`], and whose accessors call [`get`] and [`set`]. The
//! values themselves are kept in [`SharedSettings`].

mod property;
mod shared;

use godot::obj::WithBaseField;
use godot::prelude::*;
use ns_core::Value;

pub use self::property::{ExportedRow, Property};
pub use self::shared::{EditTracker, SharedSettings, Subscription};
use super::convert::{ToCore, ToEngine};
use super::report;

/// Lets a class made by [`settings_class!`] react when one of its settings is assigned.
pub trait Configured: WithBaseField + Inherits<Object> {
    /// Runs after a setting has been assigned. `this` is not bound, so scripts may run.
    fn settings_changed(_this: Gd<Self>) {}
}

/// The getter of every setting.
pub fn get<T: ExportedRow<KEY>, const KEY: u64>(settings: &SharedSettings<T>) -> Property<T, KEY> {
    settings.with(|table| Property(table.field().to_plain().to_engine()))
}

/// The setter of every setting. A refused value is reported, and the last good one stays.
pub fn set<C: Configured, T: ExportedRow<KEY>, const KEY: u64>(
    this: Gd<C>,
    settings: &SharedSettings<T>,
    value: Property<T, KEY>,
) {
    let value = match T::accept(&value.0.to_core()) {
        Ok(value) => value,
        Err(refusal) => return report::error(&this, refusal),
    };
    // An edit wakes the characters that use these settings, and some games assign on each tick.
    if settings.with(|table| *table.field() != value) {
        settings.edit(|table| *table.field_mut() = value);
    }
    C::settings_changed(this.clone());
    // A signal's handler may have freed the object by now.
    if this.is_instance_valid()
        && let Ok(mut resource) = this.upcast::<Object>().try_cast::<Resource>()
    {
        resource.emit_changed();
    }
}

/// Declares a Godot class whose first properties are the rows of a settings table.
///
/// ```ignore
/// settings_class! {
///     ns_kcc::sprint_table => Sprint;
///     /// The class's help.
///     #[class(init, tool, base = Resource)]
///     pub struct KCCSprintProcessor {
///         // Any further fields and exports.
///     }
/// }
/// ```
///
/// The struct gains the fields `base` and `settings: SharedSettings<Sprint>`. The class must have a
/// `#[godot_api] impl` block and implement [`Configured`]. A file holds one such class.
///
/// `#[init]` cannot name `base` from outside the macro. For a field that is made from the base object,
/// write `from_base name: Type = function;` after the struct.
macro_rules! settings_class {
    ($source:ident :: $listing:ident => $table:ty; $($class:tt)*) => {
        use $crate::support::settings::settings_class_with_rows;
        $source::$listing! { settings_class_with_rows! { $table; { $($class)* } } }
    };
}

/// The second half of [`settings_class!`]. The table's listing macro calls it, and adds the rows.
macro_rules! settings_class_with_rows {
    (
        $table:ty;
        { $(#[$($meta:tt)*])* pub struct $class:ident { $($fields:tt)* }
          $(from_base $made:ident: $made_kind:ty = $make:path;)? }
        { $($([$group:tt])? $(#[doc = $help:tt])+ $name:ident)+ }
    ) => { pastey::paste! {
        mod rows {
            #[allow(unused_imports, reason = "the table's type may be given by a full path")]
            use super::*;
            $(pub type [<$name:camel>] = $crate::support::settings::Property<
                $table,
                { ns_core::key(stringify!($name)) },
            >;)+
        }

        #[derive(GodotClass)]
        $(#[$($meta)*])*
        pub struct $class {
            $(
                $(#[doc = $help])+
                $(#[export_group(name = $group)])?
                #[export]
                #[var(get, set = [<stand_in_for_ $name>])]
                $name: PhantomVar<rows::[<$name:camel>]>,
            )+
            pub settings: $crate::support::settings::SharedSettings<$table>,
            $(#[init(val = $make(base.to_init_gd()))] $made: $made_kind,)?
            base: Base<<$class as GodotClass>::Base>,
            $($fields)*
        }

        // godot-rust finds the name of a property's getter in this type. It fills in only those of the
        // primary `#[godot_api]` block, which the class needs for its signals and its own properties.
        #[allow(non_upper_case_globals, reason = "godot-rust chooses the names")]
        impl [<__godot_ $class _Funcs>] {
            $(const [<get_ $name>]: &str = concat!("get_", stringify!($name));)+
        }

        // The setters leave the object unbound, so that another thread can read it meanwhile.
        $crate::support::setters::stand_in_setters!($class {
            $([<stand_in_for_ $name>](rows::[<$name:camel>]) => [<set_ $name>],)+
        });

        #[ns_macros::thread_guard]
        #[godot_api(secondary)]
        impl $class {
            $(
                #[func]
                #[thread_safe]
                fn [<get_ $name>](&self) -> rows::[<$name:camel>] {
                    $crate::support::settings::get(&self.settings)
                }

                #[func(gd_self)]
                fn [<set_ $name>](this: Gd<Self>, value: rows::[<$name:camel>]) {
                    let settings = this.bind().settings.clone();
                    $crate::support::settings::set(this, &settings, value);
                }
            )+
        }
    }};
}

pub(crate) use {settings_class, settings_class_with_rows};
