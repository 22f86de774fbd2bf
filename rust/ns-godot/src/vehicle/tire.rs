//! `NsVehicleTire`, the resource that holds a tyre's settings and slip curves.

use godot::classes::Curve;
use godot::prelude::*;
use ns_vehicle::wheel::{TireSettings, WheelSetup};

use super::curve::CurveSlot;
use super::modules::copy_changed;
use crate::support::settings::{Configured, EditTracker, Subscription, settings_class};

settings_class! {
    ns_vehicle::tire_table => TireSettings;
    /// How the tyre of an [NsVehicleSuspension] grips. Wheels may share one.
    ///
    /// The force rises with the slip, peaks, and falls towards [member sliding_grip]. Driving, braking and cornering draw on the same grip.
    #[class(init, tool, base = Resource)]
    pub struct NsVehicleTire {
        /// The share of the driving and braking grip that is left, from the peak (0) to a locked wheel (1). Unset, it falls to [member sliding_grip].
        #[export_group(name = "Slip Curves")]
        #[export]
        #[var(get, set)]
        longitudinal_curve: PhantomVar<Option<Gd<Curve>>>,
        /// The share of the sideways grip that is left, from the peak (0) to a sideways slide (1). Unset, it falls to [member sliding_grip].
        #[export]
        #[var(get, set)]
        lateral_curve: PhantomVar<Option<Gd<Curve>>>,
        longitudinal: CurveSlot,
        lateral: CurveSlot,
    }
}

impl Configured for NsVehicleTire {}

#[godot_api]
impl NsVehicleTire {
    #[func]
    fn get_longitudinal_curve(&self) -> Option<Gd<Curve>> {
        self.longitudinal.get()
    }

    #[func]
    fn set_longitudinal_curve(&mut self, curve: Option<Gd<Curve>>) {
        self.longitudinal.set(curve);
    }

    #[func]
    fn get_lateral_curve(&self) -> Option<Gd<Curve>> {
        self.lateral.get()
    }

    #[func]
    fn set_lateral_curve(&mut self, curve: Option<Gd<Curve>>) {
        self.lateral.set(curve);
    }
}

/// A tyre's resource, and a function that copies its values without binding it.
pub struct TireSource {
    pub resource: Gd<NsVehicleTire>,
    pub copy_to: Box<dyn Fn(&mut WheelSetup)>,
}

impl TireSource {
    /// Reports each edit of the tyre, or of its curves, to `tracker`.
    pub fn subscribe(&self, tracker: &EditTracker) -> [Subscription; 3] {
        let tire = self.resource.bind();
        [
            tire.settings.subscribe(tracker),
            tire.longitudinal.points.subscribe(tracker),
            tire.lateral.points.subscribe(tracker),
        ]
    }

    pub fn of(resource: Gd<NsVehicleTire>) -> Self {
        let tire = resource.bind();
        let settings = tire.settings.clone();
        let longitudinal = tire.longitudinal.points.clone();
        let lateral = tire.lateral.points.clone();
        drop(tire);
        let copy_to = Box::new(move |setup: &mut WheelSetup| {
            copy_changed(&settings, &mut setup.tire);
            longitudinal.copy_to(&mut setup.longitudinal_curve);
            lateral.copy_to(&mut setup.lateral_curve);
        });
        Self { resource, copy_to }
    }

    /// Makes a new resource with the tyre of `setup`. It is local to its scene.
    pub fn new(setup: &WheelSetup) -> Self {
        let mut resource = NsVehicleTire::new_gd();
        resource.set_local_to_scene(true);
        let mut tire = resource.bind_mut();
        tire.settings.edit(|settings| *settings = setup.tire.clone());
        tire.longitudinal.set_points(&setup.longitudinal_curve);
        tire.lateral.set_points(&setup.lateral_curve);
        drop(tire);
        Self::of(resource)
    }
}
