//! Moving the nodes `visual` and `head` to where the character is drawn.
//!
//! The `KCC` itself always has the pose of the last tick. In each frame, the visual gets a local
//! transform that moves it from there to the drawn pose, on top of the transform that its author gave it.

use std::cell::Cell;

use glam::{Affine3A, Mat3, Quat, Vec3};
use godot::classes::Engine;
use godot::classes::node::PhysicsInterpolationMode;
use godot::prelude::*;
use ns_collision::Motion;
use ns_core::ObjectId;
use ns_kcc::{CharacterWorld, RenderMode};
use ns_net::Role;

use super::host::KccHost;
use super::node::KccNode;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::{find_object, object_id};
use crate::support::visual::VisualOffset;

#[derive(Default)]
pub struct KccDrawing {
    /// The two nodes are kept by their ids, since a script may free them. The default id stands for null.
    pub visual: Cell<ObjectId>,
    pub head: Cell<ObjectId>,
    visual_offset: VisualOffset,
    /// The `KCC`'s own interpolation mode, while a visual has switched it off.
    saved_interpolation_mode: Cell<Option<PhysicsInterpolationMode>>,
}

impl KccDrawing {
    /// The local basis that the game has given the visual.
    pub fn authored_basis(&self, visual: &Gd<Node3D>) -> Basis {
        self.visual_offset.authored_transform(visual.get_transform()).basis
    }
}

impl KccNode {
    /// Takes another visual. The old one gets back the transform that the game gave it.
    pub fn set_visual(&self, visual: Option<Gd<Node3D>>) {
        self.drawing.visual_offset.remove_from(find_object(self.drawing.visual.get()));
        if let Some(mode) = self.drawing.saved_interpolation_mode.take()
            && let Some(node) = self.body()
        {
            node.clone().set_physics_interpolation_mode(mode);
        }
        self.drawing.visual.set(visual.as_ref().map(object_id).unwrap_or_default());
    }

    /// Gives the head the global rotation `look`.
    pub fn turn_head(&self, look: Quat) {
        let Some(mut head) = self.node_under_character("head", &self.drawing.head) else { return };
        let parent = head.get_parent_node_3d();
        let parent_basis =
            parent.map_or(Mat3::IDENTITY, |parent| parent.get_global_basis().to_core());
        let basis = parent_basis.inverse() * Mat3::from_quat(look);
        if basis.is_finite() {
            head.set_basis(basis.to_engine());
        }
    }

    /// The node in the property `name`, if it is in the tree. It logs an error for a node that is not
    /// under the character.
    fn node_under_character(&self, name: &str, property: &Cell<ObjectId>) -> Option<Gd<Node3D>> {
        let node = find_object::<Node3D>(property.get())?;
        let character = self.body().filter(|character| character.is_inside_tree())?;
        if !character.is_ancestor_of(&node) {
            let allowed = "it must be a node under the character";
            let message = format!("{name} cannot be \"{}\": {allowed}", node.get_name());
            self.report_error(name, message);
            return None;
        }
        node.is_inside_tree().then_some(node)
    }
}

impl KccHost<'_> {
    /// Moves the visual to where the character is drawn, `fraction` of the way from tick to tick.
    pub fn place_visual(&self, fraction: f32) {
        let drawing = &self.kcc.drawing;
        let Some(mut visual) = self.kcc.node_under_character("visual", &drawing.visual) else {
            return;
        };
        let Some(node) = self.kcc.body() else { return };
        let node_pose = node.get_global_transform().to_core();
        if drawing.saved_interpolation_mode.get().is_none() {
            // The engine's own interpolation would come on top of this one.
            drawing.saved_interpolation_mode.set(Some(node.get_physics_interpolation_mode()));
            node.clone().set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        }

        let (drawn_pose, look) = self.drawn_pose(fraction);
        if drawing.visual_offset.apply_to(&mut visual, drawn_pose * node_pose.inverse()) {
            self.kcc.turn_head(look);
        }
    }

    /// How far this frame is from the character's last tick but one to its last.
    pub fn frame_fraction(&self) -> f32 {
        let engine = Engine::singleton();
        let has_just_moved =
            self.simulation.character.core().state.tick == engine.get_physics_frames();
        let fraction =
            if has_just_moved { engine.get_physics_interpolation_fraction() } else { 1.0 };
        (fraction as f32).clamp(0.0, 1.0)
    }

    /// The body's pose and the look's rotation in this frame: those of the visual, or else of the node.
    pub fn pose_in_frame(&self) -> (Affine3A, Quat) {
        let has_visual = self.kcc.drawing.visual.get() != ObjectId::default();
        match self.kcc.body().filter(|node| !has_visual && node.is_inside_tree()) {
            Some(node) => {
                let look = self.simulation.character.core().state.orientation.look_rotation();
                (node.clone().get_global_transform_interpolated().to_core(), look)
            }
            None => self.drawn_pose(self.frame_fraction()),
        }
    }

    /// The body's pose and the look's rotation, as they are drawn.
    fn drawn_pose(&self, fraction: f32) -> (Affine3A, Quat) {
        let character = &self.simulation.character;
        let network = &self.simulation.entity.network;
        let is_between_ticks = !Engine::singleton().is_in_physics_frame();
        let wants_prediction = character.core().settings.render_mode == RenderMode::Predict;
        let may_predict =
            wants_prediction && is_between_ticks && self.simulation.is_controlled_here();
        let mode = if may_predict { RenderMode::Predict } else { RenderMode::Interpolate };

        let (mut position, mut orientation) = character.render_pose(fraction, mode, self);
        position += self.uninterpolated_carrier_motion().unwrap_or_default() * (1.0 - fraction);
        if is_between_ticks && network.role() == Role::Observer {
            network.note_drawn_between_ticks();
        }

        // A seated character is drawn wherever the engine draws its seat.
        if let Some(mut seat) = self.simulation.seat().and_then(find_object::<Node3D>)
            && seat.is_inside_tree()
        {
            let seat_pose = if is_between_ticks {
                seat.get_global_transform_interpolated()
            } else {
                seat.get_global_transform()
            };
            position = seat_pose.origin.to_core();
            orientation.frame = Motion::at(seat_pose.to_core()).rotation();
        }
        let pose = Affine3A::from_rotation_translation(orientation.body_rotation(), position);
        (pose, orientation.look_rotation())
    }

    /// How far the last tick has moved the character's platform, if the engine draws that platform with
    /// no interpolation. The character must then be drawn as far ahead, or it would shake on it.
    fn uninterpolated_carrier_motion(&self) -> Option<Vec3> {
        let state = &self.simulation.character.core().state;
        let (Some(carrier), Some(_)) = (state.carrier, state.data.ground) else { return None };
        let node = self.object_of(carrier.body)?.try_cast::<Node>().ok()?;
        let last_pose = self.motion(carrier.body, state.tick.checked_sub(1))?.pose;
        let feet = state.data.target_position;
        let motion = feet - (last_pose * carrier.pose.inverse()).transform_point3(feet);
        (!node.is_physics_interpolated_and_enabled() && motion.is_finite()).then_some(motion)
    }
}
