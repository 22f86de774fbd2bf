//! The resources that hold a vehicle's settings: its modules, such as `NsVehicleEngine`, and its tyres.
//!
//! A resource's properties and their help come from its table of settings in `ns_vehicle`. The
//! simulation keeps its own copy of the values, which a [`SettingsSource`] renews after an edit.

pub mod classes;
mod curve;
mod module_slots;

use godot::prelude::*;

pub use self::module_slots::ModuleSlots;
use crate::support::settings::{EditTracker, SharedSettings, Subscription};

/// A resource that holds one part of a larger struct of settings.
pub trait SettingsResource: GodotClass {
    /// That larger struct.
    type Settings: Default;

    /// Makes a resource, local to its scene, with its values from `settings`.
    fn with_values(settings: &Self::Settings) -> Gd<Self>;
    /// Makes a resource, local to its scene, with the default values.
    fn with_defaults() -> Gd<Self> {
        Self::with_values(&Self::Settings::default())
    }
    /// Starts to report each edit of `resource`, or of its curves, to `tracker`.
    fn source(resource: Gd<Self>, tracker: &EditTracker) -> SettingsSource<Self::Settings>;
}

/// A resource that is in use, and a function that copies its values without binding it.
pub struct SettingsSource<T> {
    pub resource: Gd<Resource>,
    pub copy_to: Box<dyn Fn(&mut T)>,
    _subscriptions: Vec<Subscription>,
}

/// Copies settings only if they differ, since a copy may allocate.
pub fn copy_changed<T: Clone + PartialEq>(from: &SharedSettings<T>, to: &mut T) {
    from.with(|from| {
        if from != to {
            to.clone_from(from);
        }
    });
}

/// Declares a [`SettingsResource`] for the table in one field of a struct of settings. Each of its
/// `curves` stands for the struct's field of the same name.
macro_rules! resource_class {
    (
        $(#[doc = $help:tt])+
        $class:ident: $settings:ident.$field:ident, $listing:ident => $table:ty;
        curves { $($(#[$($curve_attribute:tt)*])+ $curve:ident;)* }
        $($methods:tt)*
    ) => { pastey::paste! {
        pub use self::$field::$class;

        mod $field {
            use godot::prelude::*;

            use $crate::support::settings::{Configured, EditTracker, settings_class};
            use $crate::vehicle::resources::{SettingsResource, SettingsSource, copy_changed};

            settings_class! {
                ns_vehicle::$listing => $table;
                $(#[doc = $help])+
                #[class(init, tool, base = Resource)]
                pub struct $class {
                    $(
                        $(#[$($curve_attribute)*])+
                        #[export]
                        #[var(get, set)]
                        $curve: PhantomVar<Option<Gd<godot::classes::Curve>>>,
                        [<$curve _slot>]: $crate::vehicle::resources::curve::CurveSlot,
                    )*
                }
            }

            impl Configured for $class {}

            #[godot_api]
            impl $class {
                $($methods)*

                $(
                    #[func]
                    fn [<get_ $curve>](&self) -> Option<Gd<godot::classes::Curve>> {
                        self.[<$curve _slot>].get()
                    }

                    #[func]
                    fn [<set_ $curve>](&mut self, curve: Option<Gd<godot::classes::Curve>>) {
                        self.[<$curve _slot>].set(curve);
                    }
                )*
            }

            impl SettingsResource for $class {
                type Settings = super::$settings;

                fn with_values(all: &Self::Settings) -> Gd<Self> {
                    let mut resource = Self::new_gd();
                    resource.set_local_to_scene(true);
                    resource.bind().settings.edit(|settings| settings.clone_from(&all.$field));
                    $(resource.bind_mut().[<$curve _slot>].set_points(&all.$curve);)*
                    resource
                }

                fn source(resource: Gd<Self>, tracker: &EditTracker) -> SettingsSource<Self::Settings> {
                    let settings = resource.bind().settings.clone();
                    $(let $curve = resource.bind().[<$curve _slot>].points.clone();)*
                    SettingsSource {
                        resource: resource.upcast(),
                        _subscriptions: vec![settings.subscribe(tracker), $($curve.0.subscribe(tracker)),*],
                        copy_to: Box::new(move |all| {
                            copy_changed(&settings, &mut all.$field);
                            $($curve.copy_to(&mut all.$curve);)*
                        }),
                    }
                }
            }
        }
    }};
}

use resource_class;
