//! The modules' resources, such as `NsVehicleEngine`, and the slots in which a vehicle holds them.
//!
//! Each file in this folder declares one resource with [`module_class!`]. The resource's properties and
//! their help come from the module's table of settings in `ns_vehicle::modules`.

use std::cell::RefCell;

use godot::prelude::*;
use ns_vehicle::{Module, VehicleSettings};

use crate::support::settings::{EditTracker, SharedSettings, Subscription};

/// Declares the resource of one module, with the names of its choices and at most one `Curve`.
macro_rules! module_class {
    (
        $(#[doc = $help:tt])+
        $class:ident: $field:ident, $listing:ident => $table:ident;
        $(constants { $($(#[doc = $constant_help:tt])+ $constant:ident = $kind:ident::$choice:ident;)+ })?
        $(curve { $(#[doc = $curve_help:tt])+ $curve:ident; })?
    ) => { pastey::paste! {
        use godot::prelude::*;
        use ns_vehicle::VehicleSettings;
        use ns_vehicle::modules::$field::$table;

        use $crate::support::settings::{Configured, EditTracker, Subscription, settings_class};
        use $crate::vehicle::class::NsVehicle;
        use $crate::vehicle::modules::{SettingsCopier, ModuleClass, copy_changed};

        settings_class! {
            ns_vehicle::$listing => $table;
            $(#[doc = $help])+
            #[class(init, tool, base = Resource)]
            pub struct $class {
                $(
                    $(#[doc = $curve_help])+
                    #[export_group(name = "")]
                    #[export]
                    #[var(get, set)]
                    $curve: PhantomVar<Option<Gd<godot::classes::Curve>>>,
                    [<$curve _slot>]: $crate::vehicle::curve::CurveSlot,
                )?
            }
        }

        impl Configured for $class {}

        #[godot_api]
        impl $class {
            $($(
                $(#[doc = $constant_help])+
                #[constant]
                const $constant: i32 = ns_vehicle::modules::$field::$kind::$choice as i32;
            )+)?

            /// Define this in a script to replace what the module does. It runs once in each physics tick. Vehicles may share a module, so keep what changes in [method NsVehicle.set_state].
            #[func(virtual, gd_self)]
            #[allow(dead_code, reason = "declared for scripts")]
            fn step(_this: Gd<Self>, vehicle: Gd<NsVehicle>, delta: f64) {
                let _ = (vehicle, delta);
            }

            /// Return the names and first values of the variables that the script keeps for each vehicle. They are saved and restored with it.
            #[func(virtual, gd_self)]
            #[allow(dead_code, reason = "declared for scripts")]
            fn get_state_defaults(_this: Gd<Self>) -> VarDictionary {
                VarDictionary::new()
            }

            $(
                #[func]
                fn [<get_ $curve>](&self) -> Option<Gd<godot::classes::Curve>> {
                    self.[<$curve _slot>].get()
                }

                #[func]
                fn [<set_ $curve>](&mut self, curve: Option<Gd<godot::classes::Curve>>) {
                    self.[<$curve _slot>].set(curve);
                }
            )?
        }

        impl ModuleClass for $class {
            fn copier(&self) -> SettingsCopier {
                let settings = self.settings.clone();
                $(let $curve = self.[<$curve _slot>].points.clone();)?
                Box::new(move |all| {
                    copy_changed(&settings, &mut all.$field);
                    $($curve.copy_to(&mut all.$curve);)?
                })
            }

            fn subscribe(&self, tracker: &EditTracker) -> Vec<Subscription> {
                vec![self.settings.subscribe(tracker), $(self.[<$curve _slot>].points.subscribe(tracker))?]
            }

            fn copy_from(&mut self, all: &VehicleSettings) {
                self.settings.edit(|settings| settings.clone_from(&all.$field));
                $(self.[<$curve _slot>].set_points(&all.$curve);)?
            }
        }
    }};
}

mod aerodynamics;
mod air_control;
mod anti_gravity;
mod body_dynamics;
mod brakes;
mod controls;
mod drivetrain;
mod engine;
mod idle_lock;
mod replication;
mod steering;
mod transmission;
mod wheel_animation;

macro_rules! classes {
    ($($field:ident: $variant:ident, $settings:ident;)*) => { pastey::paste! {
        $(pub use self::$field::[<NsVehicle $variant>];)*

        impl ModuleSlots {
            /// Gives a slot a new module with the values of `settings`, local to its scene.
            pub fn renew(&self, module: Module, settings: &VehicleSettings) {
                match module {
                    $(Module::$variant => self.set(module, new_module::<[<NsVehicle $variant>]>(settings)),)*
                }
            }
        }

        /// The module that a vehicle's property holds.
        pub fn module_named(property: &str) -> Option<Module> {
            match property {
                $(stringify!($field) => Some(Module::$variant),)*
                _ => None,
            }
        }
    }};
}

ns_vehicle::with_modules!(classes);

/// Copies one module's values into a vehicle's settings, without binding the resource.
type SettingsCopier = Box<dyn Fn(&mut VehicleSettings)>;

/// The resource of one module.
pub trait ModuleClass:
    Inherits<Resource> + godot::obj::NewGd + godot::obj::Bounds<Declarer = godot::obj::bounds::DeclUser>
{
    /// Makes the function that copies this resource's values into a vehicle's settings.
    fn copier(&self) -> SettingsCopier;
    /// Reports each edit of the module, or of its curve, to `tracker`.
    fn subscribe(&self, tracker: &EditTracker) -> Vec<Subscription>;
    /// Takes this module's values from a vehicle's settings.
    fn copy_from(&mut self, all: &VehicleSettings);
}

/// Copies settings only if they differ, since a copy may allocate.
pub fn copy_changed<T: Clone + PartialEq>(from: &SharedSettings<T>, to: &mut T) {
    from.with(|from| {
        if from != to {
            to.clone_from(from);
        }
    });
}

fn new_module<C: ModuleClass>(settings: &VehicleSettings) -> Gd<C> {
    let mut module = C::new_gd();
    module.bind_mut().copy_from(settings);
    module.clone().upcast::<Resource>().set_local_to_scene(true);
    module
}

struct ModuleSlot {
    resource: Gd<Resource>,
    copy_to: SettingsCopier,
    _subscriptions: Vec<Subscription>,
    /// The resource's script, or its lack of one, once that has been looked at.
    script: Option<Option<InstanceId>>,
    /// Whether that script has a `_step`, which replaces the module's built-in step.
    has_step_script: bool,
}

/// A vehicle's modules. An empty slot stands for the defaults, and is filled when it is first read.
#[derive(Default)]
pub struct ModuleSlots {
    slots: RefCell<[Option<ModuleSlot>; Module::ALL.len()]>,
    /// Counts the edits of the modules that are in the slots.
    pub edits: EditTracker,
}

impl ModuleSlots {
    pub fn is_filled(&self, module: Module) -> bool {
        self.slots.borrow()[module as usize].is_some()
    }

    pub fn get(&self, module: Module) -> Option<Gd<Resource>> {
        if !self.is_filled(module) {
            self.renew(module, &VehicleSettings::default());
        }
        self.slots.borrow()[module as usize].as_ref().map(|slot| slot.resource.clone())
    }

    pub fn set<C: ModuleClass>(&self, module: Module, resource: Gd<C>) {
        let copy_to = resource.bind().copier();
        let _subscriptions = resource.bind().subscribe(&self.edits);
        let slot = ModuleSlot {
            resource: resource.upcast(),
            copy_to,
            _subscriptions,
            script: None,
            has_step_script: false,
        };
        let mut slots = self.slots.borrow_mut();
        let own = &mut slots[module as usize];
        if own.as_ref().is_none_or(|own| own.resource != slot.resource) {
            // The old module's script may run as it is freed.
            let old = own.replace(slot);
            drop(slots);
            drop(old);
        }
    }

    pub fn copy_to(&self, settings: &mut VehicleSettings) {
        for slot in self.slots.borrow().iter().flatten() {
            (slot.copy_to)(settings);
        }
    }

    /// The module, if it or its script is new since the last call.
    pub fn take_changed_script(&self, module: Module) -> Option<Gd<Resource>> {
        let mut slots = self.slots.borrow_mut();
        let slot = slots[module as usize].as_mut()?;
        let script = Some(slot.resource.get_script().map(|script| script.instance_id()));
        if slot.script == script {
            return None;
        }
        slot.script = script;
        slot.has_step_script = slot.resource.has_method("_step");
        Some(slot.resource.clone())
    }

    /// The module, if its script replaces its step.
    pub fn scripted(&self, module: Module) -> Option<Gd<Resource>> {
        let slots = self.slots.borrow();
        let slot = slots[module as usize].as_ref()?;
        slot.has_step_script.then(|| slot.resource.clone())
    }
}
