//! Exports a core crate's settings table as the properties of a Godot class.

mod property;

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use godot::obj::WithBaseField;
use godot::prelude::*;
use ns_core::{Row, Table, Value};

pub use self::property::{Bridge, Property};
use super::report;

static EDITION: AtomicU64 = AtomicU64::new(0);

/// A number that rises with every edit of any settings. While it stays, copies of them hold.
pub fn edition() -> u64 {
    EDITION.load(Ordering::Acquire)
}

pub fn note_edit() {
    EDITION.fetch_add(1, Ordering::Release);
}

/// When a copy of some settings was made.
#[derive(Default)]
pub struct Copied(Cell<Option<u64>>);

impl Copied {
    /// Whether the copy must be made again, which the caller then does.
    pub fn is_outdated(&self) -> bool {
        let newest = Some(edition());
        self.0.replace(newest) != newest
    }

    /// Makes it outdated.
    pub fn forget(&self) {
        self.0.take();
    }
}

/// Settings that their Godot object shares with the simulation, which so never binds the object.
///
/// A lock, because a thread that loads a scene reads resources that the running game is using.
#[derive(Clone, Debug, Default)]
pub struct SharedSettings<T>(Arc<RwLock<T>>);

impl<T> SharedSettings<T> {
    /// Looks at the settings. `read` must not call a script, which might set one.
    pub fn with<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        read(&self.0.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// A copy of the settings.
    pub fn get(&self) -> T
    where
        T: Clone,
    {
        self.with(T::clone)
    }

    /// Changes the settings. `edit` must not call a script.
    pub fn edit<R>(&self, edit: impl FnOnce(&mut T) -> R) -> R {
        let mut settings = self.0.write().unwrap_or_else(PoisonError::into_inner);
        note_edit();
        edit(&mut settings)
    }
}

/// What a class made by [`settings_class!`] adds to the setting of a property.
pub trait Configured: WithBaseField + Inherits<Object> {
    /// Runs after a setting has taken a new value. `this` is not bound, so scripts may run.
    fn settings_changed(_this: Gd<Self>) {}
}

/// The getter of every setting.
pub fn get<T: Row<KEY>, const KEY: u64>(settings: &SharedSettings<T>) -> Property<T, KEY>
where
    <T::Value as Value>::Plain: Bridge,
{
    settings.with(|table| Property(table.field().to_plain().to_engine()))
}

/// The setter of every setting: a refused value is reported, and the last good one stays.
pub fn set<C: Configured, T: Row<KEY> + Table, const KEY: u64>(
    object: &mut C,
    settings: &SharedSettings<T>,
    value: Property<T, KEY>,
) where
    <T::Value as Value>::Plain: Bridge,
{
    let this = object.to_gd();
    let _scripts_may_call_back = object.base_mut();
    match T::accept(&Bridge::from_engine(value.0)) {
        Err(refusal) => report::error(&this, refusal),
        Ok(value) => {
            // A new edition would wake every character, and some games assign on each tick.
            if settings.with(|table| *table.field() != value) {
                settings.edit(|table| *table.field_mut() = value);
            }
            C::settings_changed(this.clone());
            // A handler may have freed a node.
            if this.is_instance_valid()
                && let Ok(mut resource) = this.upcast::<Object>().try_cast::<Resource>()
            {
                resource.emit_changed();
            }
        }
    }
}

/// Declares a Godot class whose first properties are the rows of a settings table.
///
/// ```ignore
/// settings_class! {
///     ns_kcc::sprint_table => SprintSettings;
///     /// The class's help.
///     #[class(init, tool, base = Resource)]
///     pub struct KCCSprintProcessor {
///         // Any further fields and exports.
///     }
/// }
/// ```
///
/// The struct gains the fields `base` and `settings: SharedSettings<SprintSettings>`. The class must have a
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
                #[var(get, set)]
                $name: PhantomVar<rows::[<$name:camel>]>,
            )+
            pub settings: $crate::support::settings::SharedSettings<$table>,
            $(#[init(val = $make(base.to_init_gd()))] $made: $made_kind,)?
            base: Base<<$class as GodotClass>::Base>,
            $($fields)*
        }

        // godot-rust looks up a property's accessors here, and lists only those of the primary
        // `#[godot_api]` block, which is left to the class for its signals and own properties.
        #[allow(non_upper_case_globals, reason = "godot-rust chooses the names")]
        impl [<__godot_ $class _Funcs>] {
            $(
                const [<get_ $name>]: &str = concat!("get_", stringify!($name));
                const [<set_ $name>]: &str = concat!("set_", stringify!($name));
            )+
        }

        #[ns_macros::thread_guard]
        #[godot_api(secondary)]
        impl $class {
            $(
                #[func]
                #[thread_safe]
                fn [<get_ $name>](&self) -> rows::[<$name:camel>] {
                    $crate::support::settings::get(&self.settings)
                }

                #[func]
                fn [<set_ $name>](&mut self, value: rows::[<$name:camel>]) {
                    let settings = self.settings.clone();
                    $crate::support::settings::set(self, &settings, value);
                }
            )+
        }
    }};
}

pub(crate) use {settings_class, settings_class_with_rows};
