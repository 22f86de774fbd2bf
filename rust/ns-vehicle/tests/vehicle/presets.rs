//! Vehicle presets.

use glam::Vec3;
use ns_core::preset::{read, write};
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
        assert_eq!(read::<VehiclePreset>(write(&preset).unwrap().as_bytes()), Ok(preset));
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

#[test]
fn a_decimal_comma_is_refused_and_named() {
    for (text, fix) in [
        ("(mass: 1400,5)", "write 1400.5"),
        ("(mass: 1,400, engine: ())", "or 1400 if"),
        ("(brakes: (max_torque: 0,5,\n))", "write 0.5"),
        ("(center_of_mass: (0, 0,42, 0))", "write 0.42"),
        ("(wheels: [(position: (-0,8, 0,33, -1,3))])", "write -0.8"),
        ("(torque_curve: [(1000, 280,5)])", "write 280.5"),
        ("(transmission: (gear_ratios: [3,5, 2,1, 1,4]))", "write 3.5"),
        ("(transmission: (gear_ratios: [3,5,2,1]))", "write 3.5"),
        ("(transmission: (gear_ratios: [2, 1, 0,8]))", "write 0.8"),
        // These two are in order even as whole numbers.
        ("(transmission: (gear_ratios: [4,3, 2,1]))", "write 4.3"),
        ("(transmission: (shift_speeds: [2,5, 17]))", "write 2.5"),
    ] {
        let message = refusal(text);
        assert!(message.contains("decimal comma") && message.contains(fix), "{text}: {message}");
    }
}

#[test]
fn commas_that_only_separate_numbers_are_read() {
    for list in ["[3,2,1]", "[3, 2, 1]", "[3,2,1,]", "[3,2, 1.0]", "[3, /* 2,5 */ 2, 1]"] {
        let text = format!("(inertia: (1,2, 3), transmission: (gear_ratios: {list}))");
        let preset: VehiclePreset = read(text.as_bytes()).unwrap();
        assert_eq!(preset.transmission.gear_ratios, [3.0, 2.0, 1.0]);
    }
    assert!(!refusal("(inertia: (1,2,3), mass: 0)").contains("decimal comma"));
}

#[test]
fn gears_that_make_no_sense_are_refused() {
    let gearbox = |fields: &str| refusal(&format!("(transmission: ({fields}))"));
    assert!(gearbox("gear_ratios: [3.5, 2.1, 2.8]").ends_with("but 2.8 follows 2.1"));
    assert!(gearbox("gear_ratios: [2, 2]").ends_with("but 2 follows 2"));
    assert!(gearbox("shift_speeds: [9, 17, 12]").ends_with("but 12 follows 17"));
    assert!(gearbox(&format!("gear_ratios: [{}]", "1.0, ".repeat(65))).contains("may have 64"));
}

#[test]
fn a_centre_of_mass_cannot_be_both_automatic_and_given() {
    let message = refusal("(center_of_mass_mode: Auto, center_of_mass: (0, 1, 0))");
    assert!(message.contains("field center_of_mass: it cannot be given"));
}

#[test]
fn a_missing_version_is_the_first() {
    assert_eq!(read::<VehiclePreset>(b"()").unwrap().version, 1);
}
