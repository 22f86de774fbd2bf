//! Draws a node apart from where its parents have it, on top of the transform that its author gave it.

use std::cell::Cell;

use glam::Affine3A;
use godot::prelude::*;

use super::convert::{ToCore, ToEngine};

/// Remembers a visual's own transform while it is moved.
#[derive(Default)]
pub struct VisualOffset(Cell<Option<VisualTransforms>>);

/// Two local transforms of a visual.
#[derive(Clone, Copy)]
struct VisualTransforms {
    /// The one that the game gave it.
    authored: Transform3D,
    /// The one that it was last given here.
    written: Transform3D,
}

impl VisualOffset {
    /// Moves `visual` from its own place by `shift`, which is in world space. Returns false, and changes
    /// nothing, if the result would not be finite.
    pub fn apply_to(&self, visual: &mut Gd<Node3D>, shift: Affine3A) -> bool {
        let authored = self.authored_transform(visual.get_transform());
        let parent = visual.get_parent_node_3d();
        let parent_pose =
            parent.map_or(Affine3A::IDENTITY, |parent| parent.get_global_transform().to_core());
        let local_shift = parent_pose.inverse() * shift * parent_pose;
        let written = (local_shift * authored.to_core()).to_engine();
        if written.is_finite() {
            self.0.set(Some(VisualTransforms { authored, written }));
            visual.set_transform(written);
        }
        written.is_finite()
    }

    /// Forgets `visual`. Unless it has been freed, it gets back the transform that the game gave it.
    pub fn remove_from(&self, visual: Option<Gd<Node3D>>) {
        let before = Self(Cell::new(self.0.take()));
        if let Some(mut visual) = visual.filter(Gd::is_instance_valid)
            && before.0.get().is_some()
        {
            let authored = before.authored_transform(visual.get_transform());
            visual.set_transform(authored);
        }
    }

    /// Whatever part of the visual's `present` transform differs from the one that was last written
    /// here, a script has set since.
    pub fn authored_transform(&self, present: Transform3D) -> Transform3D {
        let Some(VisualTransforms { authored, written }) = self.0.get() else { return present };
        Transform3D {
            basis: if present.basis == written.basis { authored.basis } else { present.basis },
            origin: if present.origin == written.origin { authored.origin } else { present.origin },
        }
    }
}
