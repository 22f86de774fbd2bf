//! Converts the values of state properties, and the arguments of events, to and from `Variant`.

use glam::Affine3A;
use godot::prelude::*;
use ns_world::script::PropertyValue;

use crate::support::convert::{ToCore, ToEngine};
use crate::support::synced_properties::{SyncedValue, encode_plain_data};
use crate::support::variables;

/// What [`from_variant`] accepts, for a message.
pub const ALLOWED_VALUES: &str = "plain data, such as a number, a vector, a transform, a text, or an \
                                  array or a dictionary of those, and no object";

/// The value as plain data, unless it is an object or holds one.
pub fn from_variant(value: &Variant) -> Option<PropertyValue> {
    Some(match value.get_type() {
        VariantType::TRANSFORM3D => PropertyValue::Transform(value.to::<Transform3D>().to_core()),
        VariantType::BASIS => {
            PropertyValue::Basis(Affine3A::from_mat3(value.to::<Basis>().to_core()))
        }
        // A `Variable` would turn this into a `String`.
        VariantType::STRING_NAME => PropertyValue::Encoded(encode_plain_data(value)?),
        _ => match variables::from_variant("", value) {
            Ok(simple) => PropertyValue::Simple(simple),
            Err(_) => PropertyValue::Encoded(encode_plain_data(value)?),
        },
    })
}

/// The value as a script sees it.
pub fn to_variant(value: &PropertyValue) -> Variant {
    match value {
        PropertyValue::Simple(simple) => variables::to_variant(simple),
        PropertyValue::Transform(pose) => pose.to_engine().to_variant(),
        PropertyValue::Basis(pose) => pose.to_engine().basis.to_variant(),
        PropertyValue::Encoded(bytes) => bytes.decode(),
    }
}
