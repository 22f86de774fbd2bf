//! The type of a `processors` property.

use godot::meta::conv::ByValue;
use godot::meta::shape::GodotShape;
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyHintInfo, PropertyUsageFlags};
use godot::register::property::SimpleVar;

use super::CLASS_NAMES;

/// An array of processors. It accepts any element type, since no one class is the base of all processors.
/// Its export hint makes the inspector offer only processors.
#[derive(Clone, Debug)]
pub struct ProcessorList(AnyArray);

impl Default for ProcessorList {
    fn default() -> Self {
        Self::sharing(&VarArray::new())
    }
}

impl ProcessorList {
    /// Shares `array`, so that a script can edit it in place.
    pub fn sharing(array: &VarArray) -> Self {
        Self(array.clone().upcast_any_array())
    }

    /// An untyped array of the same processors, which no other node holds.
    pub fn copy(&self) -> VarArray {
        self.0.iter_shared().collect()
    }
}

impl GodotConvert for ProcessorList {
    type Via = AnyArray;

    fn godot_shape() -> GodotShape {
        let element = VariantType::OBJECT.ord();
        let hint = PropertyHint::RESOURCE_TYPE.ord();
        let hint_string = GString::from(&format!("{element}/{hint}:{CLASS_NAMES}"));
        GodotShape::Custom {
            variant_type: VariantType::ARRAY,
            var_hint: PropertyHintInfo::none(),
            export_hint: PropertyHintInfo { hint: PropertyHint::TYPE_STRING, hint_string },
            class_name: None,
            usage_flags: PropertyUsageFlags::NONE,
            metadata: AnyArray::godot_shape().param_metadata(),
        }
    }
}

impl ToGodot for ProcessorList {
    type Pass = ByValue;

    fn to_godot(&self) -> AnyArray {
        self.0.clone()
    }
}

impl FromGodot for ProcessorList {
    fn try_from_godot(array: AnyArray) -> Result<Self, ConvertError> {
        Ok(Self(array))
    }
}

impl SimpleVar for ProcessorList {}

impl Export for ProcessorList {}
