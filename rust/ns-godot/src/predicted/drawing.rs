//! Hides a correction by drawing the host's visuals apart from the host for a moment.

use std::cell::{Cell, RefCell};

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use ns_core::{Ease, ObjectId};

use super::properties::ListedProperty;
use crate::support::convert::ToCore;
use crate::support::ids::find_object;
use crate::support::visual::VisualOffset;

#[derive(Default)]
pub struct PredictedDrawing {
    /// The property `visual`. The default id stands for null.
    pub visual: Cell<ObjectId>,
    /// The nodes that are being drawn apart.
    eased: RefCell<Vec<(Gd<Node3D>, VisualOffset)>>,
}

impl PredictedDrawing {
    /// Draws the visuals as if `host` were moved by `gap`. With none, they get their own transforms back.
    pub fn draw_with_gap(&self, host: &Gd<Node3D>, gap: Option<Ease>, state: &[ListedProperty]) {
        // A script can hear of a change of transform, so the list is not borrowed meanwhile.
        let mut eased = self.eased.take();
        eased.retain(|(visual, _)| visual.is_instance_valid());
        let Some(gap) = gap else {
            for (visual, offset) in eased {
                offset.remove_from(Some(visual));
            }
            return;
        };
        if eased.is_empty() {
            eased.extend(self.visuals(host, state).map(|visual| (visual, VisualOffset::default())));
        }

        let origin = Vec3::from(host.get_global_transform().to_core().translation);
        let shift = Affine3A::from_rotation_translation(gap.rotation, origin + gap.position)
            * Affine3A::from_translation(-origin);
        for (visual, offset) in &mut eased {
            if visual.is_instance_valid() && visual.is_inside_tree() {
                offset.apply_to(visual, shift);
            }
        }
        self.eased.replace(eased);
    }

    /// The node in `visual`. With none, the host's children that are drawn or are cameras. A node is left
    /// out if it holds state, because moving it would change the simulation.
    fn visuals(
        &self,
        host: &Gd<Node3D>,
        state: &[ListedProperty],
    ) -> impl Iterator<Item = Gd<Node3D>> {
        let mut visuals: Vec<Gd<Node>> = match find_object::<Node>(self.visual.get()) {
            Some(visual) => host.is_ancestor_of(&visual).then_some(visual).into_iter().collect(),
            None => {
                let is_visual = |child: &Gd<Node>| {
                    child.is_class("Camera3D")
                        || child.is_class("VisualInstance3D") && !child.is_class("CSGShape3D")
                };
                host.get_children().iter_shared().filter(is_visual).collect()
            }
        };
        let moved = || state.iter().filter(|it| it.is_motion());
        visuals.retain(|visual| moved().all(|property| property.node != *visual));
        visuals.into_iter().filter_map(|visual| visual.try_cast().ok())
    }
}
