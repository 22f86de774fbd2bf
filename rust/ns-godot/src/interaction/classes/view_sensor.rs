//! The class `NsInteractionViewSensor`.

use std::rc::Rc;

use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use ns_interaction::{TraceShape, ViewMode, ViewSettings};

use super::NsInteractionComponent;
use super::arguments::node_unless_gone;
use crate::interaction::nodes::GodotSensor;
use crate::interaction::scene::parts;
use crate::support::report;
use crate::support::setters::stand_in_setters;
use crate::support::settings::{Configured, settings_class};
use crate::support::tables::constants;

settings_class! {
    ns_interaction::view_table => ViewSettings;
    /// Gives an `NsInteractionComponent` the one thing that the player looks or points at.
    ///
    /// It traces in each physics tick, on the machine that controls the component. It passes
    /// through the pawn and through areas that offer nothing, and starts level with the pawn, so a
    /// camera behind the player needs no set-up.
    /// ```gdscript
    /// extends NsInteractionViewSensor
    ///
    /// func set_cursor_visible(is_shown: bool) -> void:
    ///     # While the cursor is shown, the player uses what is under it.
    ///     mode = MODE_CURSOR if is_shown else MODE_FORWARD
    ///     Input.mouse_mode = Input.MOUSE_MODE_VISIBLE if is_shown else Input.MOUSE_MODE_CAPTURED
    /// ```
    #[class(init, tool, base = Node3D)]
    pub struct NsInteractionViewSensor {
        /// The node whose -Z is the view. If empty, it is the pawn's camera, or else the sensor
        /// itself. Under the cursor it must be a camera, and falls back to the viewport's.
        #[export_group(name = "")]
        #[export]
        #[var(get, set = view_source_setter)]
        view_source: PhantomVar<Option<Gd<Node3D>>>,
        /// The component that gets the target. If empty, it is the nearest one up the tree: an
        /// ancestor, or the child of one.
        #[export]
        #[var(get, set = component_setter)]
        component: PhantomVar<Option<Gd<NsInteractionComponent>>>,
        #[init(val = Rc::new(GodotSensor::with_view()))]
        inner: Rc<GodotSensor>,
    }
}

constants!(NsInteractionViewSensor {
    /// Look along the view source's -Z.
    MODE_FORWARD = ViewMode::Forward,
    /// Look under the mouse cursor.
    MODE_CURSOR = ViewMode::Cursor,
    /// Trace the line alone.
    SHAPE_RAY = TraceShape::Ray,
    /// Also sweep a sphere.
    SHAPE_SPHERE = TraceShape::Sphere,
    /// Also sweep a cube.
    SHAPE_BOX = TraceShape::Box,
});

#[ns_macros::thread_guard]
#[godot_api]
impl NsInteractionViewSensor {
    /// Whether a collider, or any part of an actor or host, is on the line of view, or visible
    /// within `assist_angle`, `assist_stick` and `extra_angle` (in radians) together.
    #[func]
    fn is_part_in_view(&self, part: Variant, #[opt(default = 0.0)] extra_angle: f32) -> bool {
        let node = self.to_gd().upcast::<Node3D>();
        if !(0.0..f32::INFINITY).contains(&extra_angle) {
            let message = format!("extra_angle cannot be {extra_angle}: it must be 0 or more");
            report::error(&node, message);
            return false;
        }
        let part = node_unless_gone(&node, &part, "is_part_in_view");
        let target = part.as_ref().and_then(parts::target_of);
        target.and_then(|target| self.inner.sees(target, extra_angle, None)).unwrap_or(false)
    }

    #[func]
    fn get_view_source(&self) -> Option<Gd<Node3D>> {
        self.inner.view.source.get()
    }

    #[func]
    fn set_view_source(&self, source: Variant) {
        self.inner.view.source.assign::<Node3D>(&self.to_gd().upcast(), "view_source", &source);
    }

    #[func]
    fn get_component(&self) -> Option<Gd<NsInteractionComponent>> {
        self.inner.component.get()
    }

    #[func]
    fn set_component(&self, component: Variant) {
        self.inner.set_component(self.to_gd().upcast(), &component);
    }
}

stand_in_setters!(NsInteractionViewSensor {
    view_source_setter(Option<Gd<Node3D>>) => set_view_source,
    component_setter(Option<Gd<NsInteractionComponent>>) => set_component,
});

impl Configured for NsInteractionViewSensor {
    fn settings_changed(this: Gd<Self>) {
        let this = this.bind();
        this.inner.view.settings.replace(this.settings.get());
    }
}

#[godot_api]
impl INode3D for NsInteractionViewSensor {
    fn on_notification(&mut self, what: Node3DNotification) {
        self.inner.notify(what, || self.to_gd().upcast());
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.inner.warnings(self.to_gd().upcast())
    }
}
