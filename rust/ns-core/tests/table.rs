//! Tests of what the `table!` macro generates (defaults, range checks and a serde form), and of
//! [`Variables`].

use glam::Vec3;
use ns_core::{Row, Table, Variable, Variables, angle, key, range, unlimited};

ns_core::choice! {
    /// Which way.
    pub enum ExampleChoice {
        /// Left.
        Left,
        /// Right.
        Right,
    }
}

ns_core::table! {
    /// Settings with one field of each kind.
    pub struct Example as example_table {
        /// A number.
        time: f32 = 0.4, range(0.0, 60.0, "s");
        /// An angle.
        swing: f32 = 1.0, angle(0.0, 90.0);
        /// A choice.
        side: ExampleChoice = ExampleChoice::Left, unlimited();
        /// A count.
        count: u32 = 1, range(1.0, 8.0, "");
        /// A vector.
        offset: Vec3 = Vec3::ZERO, unlimited();
    }
}

#[test]
fn a_refusal_names_the_setting_the_value_and_what_is_allowed() {
    let refusal = Example { time: -1.0, ..Example::default() }.check().unwrap_err();
    assert_eq!(refusal.to_string(), "time cannot be -1.0: it must be from 0 to 60 s");
    let refusal = <Example as Row<{ key("side") }>>::accept(&2).unwrap_err();
    assert_eq!(refusal.to_string(), "side cannot be 2: it must be from 0 to 1 (Left, Right)");
}

#[test]
fn numbers_that_are_not_finite_are_refused_even_without_a_range() {
    for bad in [f32::NAN, f32::INFINITY] {
        assert!(Example { time: bad, ..Example::default() }.check().is_err());
        assert!(Example { offset: Vec3::Y * bad, ..Example::default() }.check().is_err());
    }
}

#[test]
fn an_angle_is_allowed_up_to_its_very_bound() {
    let right_angle = std::f64::consts::FRAC_PI_2 as f32;
    assert!(Example { swing: right_angle, ..Example::default() }.check().is_ok());
    assert!(Example { swing: right_angle + 1e-4, ..Example::default() }.check().is_err());
}

#[test]
fn an_integer_that_would_wrap_is_refused() {
    assert!(<Example as Row<{ key("count") }>>::accept(&((1 << 32) + 2)).is_err());
}

#[test]
fn a_missing_field_takes_its_default() {
    let settings: Example = ron::from_str("(side: Right)").unwrap();
    assert_eq!(settings, Example { side: ExampleChoice::Right, ..Example::default() });
}

#[test]
fn a_variable_keeps_its_type_and_its_last_good_value() {
    let mut variables = Variables::default();
    variables.declare("fuel", Variable::Float(1.0));
    variables.set("fuel", Variable::Int(3)).unwrap();
    assert!(variables.set("fuel", Variable::Bool(true)).is_err());
    assert!(variables.set("fuel", Variable::Float(f64::NAN)).is_err());
    assert!(variables.set("fool", Variable::Float(2.0)).is_err());
    assert_eq!(variables.get("fuel"), Ok(&Variable::Float(3.0)));
}
