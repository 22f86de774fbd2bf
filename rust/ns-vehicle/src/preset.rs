//! A whole vehicle's settings as one file.

use glam::Vec3;
use ns_core::preset::{BadValue, Preset};
use ns_core::{Limits, range};
use serde::{Deserialize, Serialize};

use crate::layout::min_and_max;
use crate::modules::*;
use crate::wheel::{SuspensionSettings, TireSettings, WheelSetup};
use crate::{LinearCurve, VehicleSettings};

const MAX_WHEELS: usize = 64;
const MAX_GEARS: usize = 64;
const MASS: Limits = range(0.001, 1e7, "kg");
const INERTIA: Limits = range(0.0, 1e10, "kg·m²");
const POSITION: Limits = range(-1000.0, 1000.0, "m");

/// Where a body's centre of mass comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CenterOfMassMode {
    /// The engine works it out from the collision shapes.
    Auto,
    /// It is `center_of_mass`.
    Custom,
}

macro_rules! declare {
    ($($field:ident: $variant:ident, $settings:ident;)*) => {
        /// The contents of a vehicle's preset.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields, rename = "Vehicle")]
        #[allow(missing_docs, reason = "each module has its name")]
        pub struct VehiclePreset {
            /// The format.
            #[serde(default = "ns_core::preset::first_version")]
            pub version: u32,
            /// The body's mass. Like the next three, it stays as it is when the file has none.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub mass: Option<f32>,
            /// A file that has a `center_of_mass` need not say `Custom`.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub center_of_mass_mode: Option<CenterOfMassMode>,
            /// In the body's space.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub center_of_mass: Option<Vec3>,
            /// About the body's axes; 0 leaves an axis to the collision shapes.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub inertia: Option<Vec3>,
            $(pub $field: $field::$settings,)*
            pub torque_curve: LinearCurve,
            pub speed_limit_curve: LinearCurve,
            /// The wheels. With none, a vehicle's own stay as they are.
            pub wheels: Vec<WheelPreset>,
        }

        impl From<VehicleSettings> for VehiclePreset {
            fn from(settings: VehicleSettings) -> Self {
                Self {
                    version: Self::VERSION,
                    mass: None,
                    center_of_mass_mode: None,
                    center_of_mass: None,
                    inertia: None,
                    $($field: settings.$field,)*
                    torque_curve: settings.torque_curve,
                    speed_limit_curve: settings.speed_limit_curve,
                    wheels: Vec::new(),
                }
            }
        }

        impl VehiclePreset {
            /// The modules' settings.
            pub fn settings(&self) -> VehicleSettings {
                VehicleSettings {
                    $($field: self.$field.clone(),)*
                    torque_curve: self.torque_curve.clone(),
                    speed_limit_curve: self.speed_limit_curve.clone(),
                }
            }

            fn check_modules(&self) -> Result<(), BadValue> {
                $(BadValue::check(stringify!($field), &self.$field)?;)*
                Ok(())
            }
        }
    };
}

with_modules!(declare);

impl Default for VehiclePreset {
    fn default() -> Self {
        VehicleSettings::default().into()
    }
}

/// One wheel in a preset.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename = "Wheel")]
#[allow(missing_docs, reason = "as in `WheelSetup`")]
pub struct WheelPreset {
    /// Where its centre rests, in the body's space.
    pub position: Vec3,
    /// Whether the vehicle has the same wheel on its other side too.
    pub mirrored: bool,
    pub suspension: SuspensionSettings,
    pub tire: TireSettings,
    pub longitudinal_curve: LinearCurve,
    pub lateral_curve: LinearCurve,
}

impl WheelPreset {
    /// The entry for one wheel that is not mirrored.
    pub fn new(position: Vec3, setup: WheelSetup) -> Self {
        let WheelSetup { suspension, tire, longitudinal_curve, lateral_curve } = setup;
        Self { position, mirrored: false, suspension, tire, longitudinal_curve, lateral_curve }
    }

    fn setup(&self) -> WheelSetup {
        let Self { suspension, tire, longitudinal_curve, lateral_curve, .. } = self.clone();
        WheelSetup { suspension, tire, longitudinal_curve, lateral_curve }
    }
}

impl VehiclePreset {
    /// Every wheel's position and settings, with the mirror images.
    pub fn all_wheels(&self) -> Vec<(Vec3, WheelSetup)> {
        let mut all = Vec::new();
        for wheel in &self.wheels {
            all.push((wheel.position, wheel.setup()));
            if wheel.mirrored {
                all.push((wheel.position.with_x(-wheel.position.x), wheel.setup()));
            }
        }
        all
    }

    /// The settings for a vehicle's own wheels at `positions`. Each takes those of the wheel that
    /// is nearest once both vehicles are scaled to one size. Empty if the preset has no wheels.
    pub fn fit_wheels(&self, positions: &[Vec3]) -> Vec<WheelSetup> {
        let (own_positions, setups): (Vec<_>, Vec<_>) = self.all_wheels().into_iter().unzip();
        let own_positions = in_unit_square(&own_positions);
        let nearest = |position: Vec3| {
            let wheels = own_positions.iter().map(|own| own.distance(position)).zip(&setups);
            wheels.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, setup)| setup.clone())
        };
        in_unit_square(positions).into_iter().filter_map(nearest).collect()
    }
}

/// `positions` as seen from above, centred and scaled to a width and a length of 1.
fn in_unit_square(positions: &[Vec3]) -> Vec<Vec3> {
    let (left, right) = min_and_max(positions.iter().map(|position| position.x));
    let (front, rear) = min_and_max(positions.iter().map(|position| position.z));
    let middle = Vec3::new(left.midpoint(right), 0.0, front.midpoint(rear));
    let size = Vec3::new(right - left, 1.0, rear - front).max(Vec3::splat(f32::EPSILON));
    positions.iter().map(|position| (position.with_y(0.0) - middle) / size).collect()
}

impl Preset for VehiclePreset {
    const VERSION: u32 = 1;

    fn check(&self) -> Result<(), BadValue> {
        check_numbers("mass", self.mass, MASS)?;
        check_numbers(
            "center_of_mass",
            self.center_of_mass.iter().flat_map(Vec3::to_array),
            POSITION,
        )?;
        let is_auto = self.center_of_mass_mode == Some(CenterOfMassMode::Auto);
        if is_auto && self.center_of_mass.is_some() {
            let message = "it cannot be given while center_of_mass_mode is Auto".to_owned();
            return Err(BadValue { field: "center_of_mass".to_owned(), message });
        }
        check_numbers("inertia", self.inertia.iter().flat_map(Vec3::to_array), INERTIA)?;
        self.check_modules()?;
        check_gears(&self.transmission)?;
        BadValue::check_length("wheels", self.wheels.len(), MAX_WHEELS)?;
        for (index, wheel) in self.wheels.iter().enumerate() {
            let field = |name: &str| format!("wheels[{index}].{name}");
            check_numbers(&field("position"), wheel.position.to_array(), POSITION)?;
            BadValue::check(&field("suspension"), &wheel.suspension)?;
            BadValue::check(&field("tire"), &wheel.tire)?;
        }
        Ok(())
    }
}

/// Checks that the gears are in order. A list with decimal commas almost never is.
fn check_gears(transmission: &transmission::TransmissionSettings) -> Result<(), BadValue> {
    const RATIOS: &str = "transmission.gear_ratios";
    const SPEEDS: &str = "transmission.shift_speeds";
    let ratios = &transmission.gear_ratios;
    let speeds = &transmission.shift_speeds;
    BadValue::check_length(RATIOS, ratios.len(), MAX_GEARS)?;
    BadValue::check_length(SPEEDS, speeds.len(), MAX_GEARS)?;

    if let Some(pair) = ratios.windows(2).find(|pair| pair[1] >= pair[0]) {
        let message = format!(
            "each gear's ratio must be lower than the one before, but {} follows {}",
            pair[1], pair[0]
        );
        return Err(BadValue { field: RATIOS.to_owned(), message });
    }
    // The top gear hands over to no other, so any further speeds are never used.
    let changes = ratios.len().saturating_sub(1);
    let used_speeds = &speeds[..changes.min(speeds.len())];
    if let Some(pair) = used_speeds.windows(2).find(|pair| pair[1] < pair[0]) {
        let message = format!(
            "no gear's speed may be lower than the one before, but {} follows {}",
            pair[1], pair[0]
        );
        return Err(BadValue { field: SPEEDS.to_owned(), message });
    }
    Ok(())
}

fn check_numbers(
    field: &str,
    numbers: impl IntoIterator<Item = f32>,
    limits: Limits,
) -> Result<(), BadValue> {
    let Some(number) = numbers.into_iter().find(|number| !limits.allows(*number)) else {
        return Ok(());
    };
    let message = format!("it cannot be {number:?}: it must be {limits}");
    Err(BadValue { field: field.to_owned(), message })
}
