//! The methods of `NsVehicle` that read and write presets.

use godot::classes::rigid_body_3d::CenterOfMassMode;
use godot::global::Error;
use ns_vehicle::preset::{CenterOfMassMode as PresetMode, VehiclePreset, WheelPreset};

use super::*;
use crate::support::preset;
use crate::vehicle::suspension::{WheelHandle, pose_within};

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl NsVehicle {
    /// Gives the vehicle new modules and tyres from a RON file; other users of the old ones are not affected. Each wheel keeps its place and takes the settings of the most alike wheel in the file, and a vehicle with no wheels gets the file's. After an error nothing has changed.
    #[func(gd_self)]
    fn load_preset(this: Gd<Self>, path: GString) -> Error {
        let preset: VehiclePreset = match preset::load(&this, &path) {
            Ok(preset) => preset,
            Err(error) => return error,
        };
        let mut body = this.clone().upcast::<RigidBody3D>();
        if let Some(mass) = preset.mass {
            body.set_mass(mass);
        }
        if let Some(mode) = preset.center_of_mass_mode {
            body.set_center_of_mass_mode(match mode {
                PresetMode::Auto => CenterOfMassMode::AUTO,
                PresetMode::Custom => CenterOfMassMode::CUSTOM,
            });
        }
        if let Some(center) = preset.center_of_mass {
            body.set_center_of_mass_mode(CenterOfMassMode::CUSTOM);
            body.set_center_of_mass(center.to_engine());
        }
        if let Some(inertia) = preset.inertia {
            body.set_inertia(inertia.to_engine());
        }
        let simulation = Self::simulation_of(&this);
        let settings = preset.settings();
        for module in Module::ALL {
            simulation.node.modules.renew(module, &settings);
        }
        fit_wheels(&this, &preset);
        Error::OK
    }

    /// Writes the settings of the body, the modules and the wheels to a RON file. Scripts are not in it. After an error, which is logged, an old file at `path` is as it was.
    #[func(gd_self)]
    fn save_preset(this: Gd<Self>, path: GString) -> Error {
        let mut settings = Default::default();
        Self::simulation_of(&this).node.modules.copy_to(&mut settings);
        let body = this.upcast_ref::<RigidBody3D>();
        let has_center = body.get_center_of_mass_mode() == CenterOfMassMode::CUSTOM;
        let wheels = own_wheels(&this).into_iter();
        let preset = VehiclePreset {
            mass: Some(body.get_mass()),
            center_of_mass_mode: (!has_center).then_some(PresetMode::Auto),
            center_of_mass: has_center.then(|| body.get_center_of_mass().to_core()),
            inertia: Some(body.get_inertia().to_core()),
            wheels: wheels
                .map(|(position, handle)| WheelPreset::new(position, handle.setup()))
                .collect(),
            ..VehiclePreset::from(settings)
        };
        preset::save(&this, &path, &preset)
    }
}

/// Gives each wheel the settings of the most alike wheel in `preset`. A vehicle that has no wheels gets
/// the preset's.
fn fit_wheels(vehicle: &Gd<NsVehicle>, preset: &VehiclePreset) {
    let (positions, handles): (Vec<_>, Vec<_>) = own_wheels(vehicle).into_iter().unzip();
    for (handle, setup) in handles.iter().zip(preset.fit_wheels(&positions)) {
        handle.set_setup(&setup);
    }
    if !handles.is_empty() {
        return;
    }
    for (position, setup) in preset.all_wheels() {
        // A handler of the last wheel's arrival may have freed it.
        if !vehicle.is_instance_valid() {
            return;
        }
        let mut wheel = NsVehicleSuspension::new_alloc();
        wheel.set_name("Wheel");
        wheel.set_position(position.to_engine());
        wheel.bind().handle().set_setup(&setup);
        vehicle.clone().add_child_ex(&wheel).force_readable_name(true).done();
    }
}

/// The wheels that carry `vehicle` and their positions on it, in or out of the tree.
fn own_wheels(vehicle: &Gd<NsVehicle>) -> Vec<(glam::Vec3, Rc<WheelHandle>)> {
    let body = vehicle.clone().upcast::<RigidBody3D>();
    let own = |node: Gd<Node>| {
        let wheel = node.try_cast::<NsVehicleSuspension>().ok()?;
        let handle = wheel.bind().handle();
        let position = pose_within(&wheel, &body)?.origin.to_core();
        (handle.body_node()? == body).then_some((position, handle))
    };
    descendants(vehicle.upcast_ref()).into_iter().filter_map(own).collect()
}
