//! The class `NsInteractionAreaSensor`.

use std::rc::Rc;

use godot::classes::notify::Node3DNotification;
use godot::classes::{Area3D, IArea3D};
use godot::prelude::*;

use super::NsInteractionComponent;
use crate::interaction::nodes::GodotSensor;
use crate::support::setters::stand_in_setters;

/// Gives an `NsInteractionComponent` every actor that overlaps this area.
///
/// It needs a collision shape, and a `collision_mask` that has the layers of the usable things. The
/// component's reach and sight still apply.
/// ```gdscript
/// extends NsInteractionAreaSensor  # Beside the component, it finds things within 2 m.
///
/// func _ready() -> void:
///     var sphere := SphereShape3D.new()
///     sphere.radius = 2.0
///     var collider := CollisionShape3D.new()
///     collider.shape = sphere
///     add_child(collider)
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Area3D)]
pub struct NsInteractionAreaSensor {
    /// The component that gets the targets. If empty, it is the nearest one up the tree: an
    /// ancestor, or the child of one.
    #[export]
    #[var(get, set = component_setter)]
    component: PhantomVar<Option<Gd<NsInteractionComponent>>>,
    inner: Rc<GodotSensor>,
    base: Base<Area3D>,
}

#[ns_macros::thread_guard]
#[godot_api]
impl NsInteractionAreaSensor {
    #[func]
    fn get_component(&self) -> Option<Gd<NsInteractionComponent>> {
        self.inner.component.get()
    }

    #[func]
    fn set_component(&self, component: Variant) {
        self.inner.set_component(self.to_gd().upcast(), &component);
    }
}

stand_in_setters!(NsInteractionAreaSensor {
    component_setter(Option<Gd<NsInteractionComponent>>) => set_component,
});

#[godot_api]
impl IArea3D for NsInteractionAreaSensor {
    fn on_notification(&mut self, what: Node3DNotification) {
        self.inner.notify(what, || self.to_gd().upcast());
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.inner.warnings(self.to_gd().upcast())
    }
}
