//! Vehicle presets.

use glam::Vec3;
use ns_settings::preset::{read, write};
use ns_vehicle::modules::drivetrain::Differential;
use ns_vehicle::preset::VehiclePreset;

fn sample() -> VehiclePreset {
    read(include_bytes!("../samples/preset_1.ron")).unwrap()
}

fn refusal(text: &str) -> String {
    read::<VehiclePreset>(text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn a_preset_of_the_first_format_still_loads() {
    let preset = sample();
    assert_eq!((preset.mass, preset.engine.max_rpm), (Some(1400.0), 7800.0));
    assert_eq!(preset.drivetrain.differential, Differential::LimitedSlip);
    assert_eq!(preset.torque_curve.sample(2000.0), Some(355.0));
    assert_eq!(preset.all_wheels().len(), 4);
}

#[test]
fn a_preset_comes_back_as_it_was_written() {
    for preset in [sample(), VehiclePreset::default()] {
        assert_eq!(read::<VehiclePreset>(write(&preset).as_bytes()), Ok(preset));
    }
}

#[test]
fn a_refusal_names_the_place_and_the_field() {
    assert_eq!(
        refusal("(wheels: [(), (\n  tire: (friction: -1))])"),
        "line 2, column 10, field wheels[1].tire.friction: it cannot be -1.0: it must be from 0 to 10"
    );
    assert!(refusal("(mass: 0)").starts_with("line 1, column 2, field mass: it cannot be 0.0"));
    assert!(refusal("(inertia: (1, NaN, 1))").contains("field inertia: it cannot be NaN"));
    assert!(refusal("(torque_curve: [(2, 1), (1, 1)])").contains("field torque_curve"));
    assert!(refusal(&format!("(wheels: [{}])", "(),".repeat(65))).contains("may have 64"));
}

#[test]
fn each_wheel_of_another_vehicle_takes_the_most_alike_settings() {
    let places = [9.0, 1.0, 7.5].map(|z| [Vec3::new(3.0, 0.0, z), Vec3::new(5.0, 0.0, z)]);
    let setups = sample().fit_wheels(places.as_flattened());
    let driven: Vec<_> = setups.iter().map(|setup| setup.suspension.driven).collect();
    assert_eq!(driven, [true, true, false, false, true, true]);
}
