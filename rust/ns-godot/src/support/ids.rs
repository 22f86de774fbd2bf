//! Converts between Godot's objects and the ids by which the engine-free crates know them.

use godot::prelude::*;
use ns_core::ObjectId;

/// The id of an object, even of one that has been freed.
pub fn object_id<T: GodotClass>(object: &Gd<T>) -> ObjectId {
    from_instance_id(object.instance_id_unchecked())
}

pub fn from_instance_id(instance: InstanceId) -> ObjectId {
    ObjectId(instance.to_i64().cast_unsigned())
}

pub fn to_instance_id(id: ObjectId) -> Option<InstanceId> {
    InstanceId::try_from_i64(id.0.cast_signed())
}

/// The object with this id, unless it has been freed or is no `T`.
pub fn find_object<T: GodotClass>(id: ObjectId) -> Option<Gd<T>> {
    Gd::try_from_instance_id(to_instance_id(id)?).ok()
}

/// The id of the object in `value`, unless that is null or has been freed.
pub fn id_in_variant(value: &Variant) -> Option<ObjectId> {
    value.try_to::<Gd<Object>>().ok().map(|object| object_id(&object))
}

/// The object with this id, as a value for a script. It is null if the object has been freed.
pub fn variant_of(id: ObjectId) -> Variant {
    find_object::<Object>(id).to_variant()
}
