//! One setting as Godot sees it: its type, and the inspector's hint for its limits.

use std::fmt::Debug;

use godot::meta::GodotType;
use godot::meta::conv::ByValue;
use godot::meta::shape::GodotShape;
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyHintInfo, PropertyUsageFlags};
use godot::register::property::SimpleVar;
use ns_core::{Limits, Range, Row, Value};

use crate::support::convert::{ToCore, ToEngine};

/// A setting's value in the form that scripts use, which converts to and from a Godot type.
pub trait PlainValue: ToEngine<Engine: GodotType + Clone + Debug + ToCore<Core = Self>> {}

impl<T: ToEngine<Engine: GodotType + Clone + Debug + ToCore<Core = T>>> PlainValue for T {}

/// A row of a settings table that can be a Godot property.
pub trait ExportedRow<const KEY: u64>: Row<KEY, Value: Value<Plain: PlainValue>> {}

impl<T: Row<KEY, Value: Value<Plain: PlainValue>>, const KEY: u64> ExportedRow<KEY> for T {}

type EngineValue<T, const KEY: u64> =
    <<<T as Row<KEY>>::Value as Value>::Plain as ToEngine>::Engine;

/// The value of the row `KEY` of the table `T`, on its way to or from Godot.
#[derive(Clone, Debug)]
pub struct Property<T: ExportedRow<KEY>, const KEY: u64>(pub EngineValue<T, KEY>);

impl<T: ExportedRow<KEY>, const KEY: u64> GodotConvert for Property<T, KEY> {
    type Via = EngineValue<T, KEY>;

    fn godot_shape() -> GodotShape {
        let plain_shape = Self::Via::godot_shape();
        GodotShape::Custom {
            variant_type: plain_shape.variant_type(),
            var_hint: PropertyHintInfo::none(),
            export_hint: inspector_hint(plain_shape.variant_type(), T::LIMITS, T::Value::CHOICES),
            class_name: None,
            usage_flags: PropertyUsageFlags::NONE,
            metadata: plain_shape.param_metadata(),
        }
    }
}

impl<T: ExportedRow<KEY>, const KEY: u64> ToGodot for Property<T, KEY> {
    type Pass = ByValue;

    fn to_godot(&self) -> Self::Via {
        self.0.clone()
    }
}

impl<T: ExportedRow<KEY>, const KEY: u64> FromGodot for Property<T, KEY> {
    fn try_from_godot(via: Self::Via) -> Result<Self, ConvertError> {
        Ok(Self(via))
    }
}

impl<T: ExportedRow<KEY>, const KEY: u64> SimpleVar for Property<T, KEY> {}

impl<T: ExportedRow<KEY>, const KEY: u64> Export for Property<T, KEY> {}

/// Tells the inspector which control to show for a setting, and with which bounds.
fn inspector_hint(kind: VariantType, limits: Limits, choices: &[&str]) -> PropertyHintInfo {
    // The smallest change that the inspector's field makes.
    let step = if kind == VariantType::INT { 1.0 } else { 0.001 };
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
