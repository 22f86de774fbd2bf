//! One setting as Godot sees it: its type, and the inspector's hint for its limits.

use glam::Vec3;
use godot::meta::GodotType;
use godot::meta::conv::ByValue;
use godot::meta::shape::GodotShape;
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyHintInfo, PropertyUsageFlags};
use godot::register::property::SimpleVar;
use ns_core::{Limits, Range, Row, Value};

use crate::support::convert::{ToCore, ToEngine};

/// A setting's value in the form that scripts use, which converts to and from a Godot type.
pub trait PlainValue {
    type Engine: GodotType + Clone;

    /// The smallest change that the inspector's field makes.
    const STEP: f64 = 0.001;

    fn to_engine(self) -> Self::Engine;
    fn from_engine(value: Self::Engine) -> Self;
}

/// Each row has the Rust type, the Godot type, the conversion to Godot and the conversion back.
macro_rules! plain_values {
    ($($plain:ty, $engine:ty, $(step $step:literal,)? |$value:ident| $to:expr, $from:expr;)*) => {$(
        impl PlainValue for $plain {
            type Engine = $engine;

            $(const STEP: f64 = $step;)?

            fn to_engine(self) -> $engine {
                let $value = self;
                $to
            }

            fn from_engine($value: $engine) -> Self {
                $from
            }
        }
    )*};
}

plain_values! {
    bool, bool, |flag| flag, flag;
    i64, i64, step 1.0, |number| number, number;
    f32, f32, |number| number, number;
    Vec3, Vector3, |vector| ToEngine::to_engine(vector), vector.to_core();
    String, GString, |text| GString::from(&text), text.to_string();
    Vec<f32>, PackedFloat32Array, |list| list.into(), list.to_vec();
    Vec<String>, PackedStringArray, |list|
        list.iter().map(GString::from).collect(),
        list.as_slice().iter().map(GString::to_string).collect();
}

type Plain<T, const KEY: u64> = <<T as Row<KEY>>::Value as Value>::Plain;

/// The value of the row `KEY` of the table `T`, on its way to or from Godot.
#[derive(Clone)]
pub struct Property<T: Row<KEY>, const KEY: u64>(pub <Plain<T, KEY> as PlainValue>::Engine)
where
    Plain<T, KEY>: PlainValue;

impl<T: Row<KEY>, const KEY: u64> GodotConvert for Property<T, KEY>
where
    Plain<T, KEY>: PlainValue,
{
    type Via = <Plain<T, KEY> as PlainValue>::Engine;

    fn godot_shape() -> GodotShape {
        let plain_shape = Self::Via::godot_shape();
        GodotShape::Custom {
            variant_type: plain_shape.variant_type(),
            var_hint: PropertyHintInfo::none(),
            export_hint: inspector_hint(
                plain_shape.variant_type(),
                T::LIMITS,
                T::Value::CHOICES,
                Plain::<T, KEY>::STEP,
            ),
            class_name: None,
            usage_flags: PropertyUsageFlags::NONE,
            metadata: plain_shape.param_metadata(),
        }
    }
}

impl<T: Row<KEY>, const KEY: u64> ToGodot for Property<T, KEY>
where
    Plain<T, KEY>: PlainValue,
{
    type Pass = ByValue;

    fn to_godot(&self) -> Self::Via {
        self.0.clone()
    }
}

impl<T: Row<KEY>, const KEY: u64> FromGodot for Property<T, KEY>
where
    Plain<T, KEY>: PlainValue,
{
    fn try_from_godot(via: Self::Via) -> Result<Self, ConvertError> {
        Ok(Self(via))
    }
}

impl<T: Row<KEY>, const KEY: u64> std::fmt::Debug for Property<T, KEY>
where
    Plain<T, KEY>: PlainValue,
{
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Plain::<T, KEY>::from_engine(self.0.clone()).fmt(f)
    }
}

impl<T: Row<KEY>, const KEY: u64> SimpleVar for Property<T, KEY> where Plain<T, KEY>: PlainValue {}

impl<T: Row<KEY>, const KEY: u64> Export for Property<T, KEY> where Plain<T, KEY>: PlainValue {}

/// Tells the inspector which control to show for a setting, and with which bounds.
fn inspector_hint(
    kind: VariantType,
    limits: Limits,
    choices: &[&str],
    step: f64,
) -> PropertyHintInfo {
    let (hint, text) = match limits {
        _ if !choices.is_empty() => {
            let names = choices.iter().map(|name| GString::from(*name).capitalize().to_string());
            (PropertyHint::ENUM, names.collect::<Vec<_>>().join(","))
        }
        Limits::Unlimited => (PropertyHint::NONE, String::new()),
        Limits::Layers => (PropertyHint::LAYERS_3D_PHYSICS, String::new()),
        Limits::Flags(names) => (PropertyHint::FLAGS, names.join(",")),
        Limits::Range(range) if kind == VariantType::PACKED_FLOAT32_ARRAY => {
            // For an array, the text gives the type and the hint of each element.
            let element = VariantType::FLOAT.ord();
            let hint = PropertyHint::RANGE.ord();
            (PropertyHint::TYPE_STRING, format!("{element}/{hint}:{}", range_text(range, step)))
        }
        Limits::Range(range) => (PropertyHint::RANGE, range_text(range, step)),
    };
    PropertyHintInfo { hint, hint_string: GString::from(&text) }
}

/// A range in the syntax of `PROPERTY_HINT_RANGE`.
fn range_text(Range { min, max, slider_max, unit, is_angle }: Range, step: f64) -> String {
    let mut text = format!("{min},{slider_max},{step}");
    if slider_max < max {
        text += ",or_greater";
    }
    if is_angle {
        text += ",radians_as_degrees";
    }
    if !unit.is_empty() {
        text += &format!(",suffix:{unit}");
    }
    text
}
