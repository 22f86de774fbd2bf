//! Moving `visual` and `head` to where the character is drawn.

use std::cell::Cell;

use glam::{Affine3A, Mat3, Quat, Vec3};
use godot::classes::Engine;
use godot::classes::node::PhysicsInterpolationMode;
use godot::prelude::*;
use ns_collision::Motion;
use ns_kcc::{CharacterWorld, Hook, RenderMode};

use super::handle::object_of;
use super::host::KccHost;
use super::simulation::CharacterSimulation;
use crate::support::convert::{ToCore, ToEngine};
use ns_net::Role;

/// A property that names a node, which may be freed.
#[derive(Default)]
pub struct NodeProperty(Cell<Option<InstanceId>>);

impl NodeProperty {
    pub fn get(&self) -> Option<Gd<Node3D>> {
        Gd::try_from_instance_id(self.0.get()?).ok()
    }

    pub fn is_set(&self) -> bool {
        self.0.get().is_some()
    }

    pub fn set(&self, node: Option<Gd<Node3D>>) {
        self.0.set(node.map(|node| node.instance_id()));
    }
}

#[derive(Default)]
pub struct Drawing {
    pub visual: NodeProperty,
    pub head: NodeProperty,
    /// The visual's transform as its author set it, and as it was last written here.
    rest_and_written: Cell<Option<(Transform3D, Transform3D)>>,
    /// The node's own interpolation mode, while it is overridden.
    own_mode: Cell<Option<PhysicsInterpolationMode>>,
}

impl CharacterSimulation {
    /// Puts the old visual back as its author had it, and takes another.
    pub fn set_visual(&self, visual: Option<Gd<Node3D>>) {
        if let (Some(mut old), Some((rest, _))) =
            (self.drawing.visual.get(), self.drawing.rest_and_written.take())
        {
            old.set_transform(rest);
        }
        if let (Some(mut node), Some(mode)) = (self.body.node(), self.drawing.own_mode.take()) {
            node.set_physics_interpolation_mode(mode);
        }
        self.drawing.visual.set(visual);
    }

    pub fn draw_frame(&self) {
        if !self.read_node() {
            return;
        }
        let (engine, host) = (Engine::singleton(), self.host());
        let has_just_moved = self.character.core().state.tick == engine.get_physics_frames();
        let fraction =
            if has_just_moved { engine.get_physics_interpolation_fraction() } else { 1.0 };
        self.place_visual(&host, (fraction as f32).clamp(0.0, 1.0));
        if self.character.core().state.is_active && !self.character.is_asleep() {
            self.character.call_all(&host, &Hook::Interpolate);
        }
    }

    /// Moves the visual to where the character is, `fraction` of the way from tick to tick.
    pub fn place_visual(&self, host: &KccHost, fraction: f32) {
        let Some(mut visual) = self.descendant("visual", &self.drawing.visual) else { return };
        let (Some(mut node), Some(pose)) = (self.body.node(), self.body.pose()) else { return };
        if self.drawing.own_mode.get().is_none() {
            // The engine's interpolation would come on top of this one.
            self.drawing.own_mode.set(Some(node.get_physics_interpolation_mode()));
            node.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        }
        let (drawn, gaze) = self.drawn_pose(host, fraction);
        let local = visual.get_transform();
        let rest =
            self.drawing.rest_and_written.get().map_or(local, |(rest, written)| Transform3D {
                basis: if local.basis == written.basis { rest.basis } else { local.basis },
                origin: if local.origin == written.origin { rest.origin } else { local.origin },
            });
        let parent = visual
            .get_parent_node_3d()
            .map_or(Affine3A::IDENTITY, |it| it.get_global_transform().to_core());
        let written =
            (parent.inverse() * drawn * pose.inverse() * parent * rest.to_core()).to_engine();
        if written.is_finite() {
            self.drawing.rest_and_written.set(Some((rest, written)));
            visual.set_transform(written);
            self.turn_head(gaze);
        }
    }

    /// Turns the head to the look.
    pub fn place_head(&self) {
        if self.drawing.head.is_set() {
            let gaze = self.character.core().state.orientation.look_rotation();
            self.turn_head(gaze);
        }
    }

    fn turn_head(&self, gaze: Quat) {
        let Some(mut head) = self.descendant("head", &self.drawing.head) else { return };
        let parent =
            head.get_parent_node_3d().map_or(Mat3::IDENTITY, |it| it.get_global_basis().to_core());
        let basis = parent.inverse() * Mat3::from_quat(gaze);
        if basis.is_finite() {
            head.set_basis(basis.to_engine());
        }
    }

    /// The body's pose and the rotation of the gaze, as they are drawn.
    fn drawn_pose(&self, host: &KccHost, fraction: f32) -> (Affine3A, Quat) {
        let is_between_ticks = !Engine::singleton().is_in_physics_frame();
        let predicts = self.character.core().settings.render_mode == RenderMode::Predict;
        let may_predict = predicts && is_between_ticks && self.is_controlled_here();
        let (mut position, mut orientation) =
            self.character.render_pose(fraction, may_predict, host);
        position += self.lead_of_carrier(host) * (1.0 - fraction);
        if is_between_ticks && self.entity.network.role() == Role::Observer {
            self.entity.network.note_drawn_between_ticks();
        }
        let seat = self.character.core().state.seat.and_then(object_of::<Node3D>);
        if let Some(mut seat) = seat.filter(|seat| seat.is_inside_tree()) {
            let pose = if is_between_ticks {
                seat.get_global_transform_interpolated()
            } else {
                seat.get_global_transform()
            };
            (position, orientation.frame) =
                (pose.origin.to_core(), Motion::at(pose.to_core()).rotation());
        }
        (
            Affine3A::from_rotation_translation(orientation.body_rotation(), position),
            orientation.look_rotation(),
        )
    }

    /// How far the last tick has moved a carrier that the engine draws with no interpolation. Its rider must
    /// be drawn as far ahead, or would shake on it.
    fn lead_of_carrier(&self, host: &KccHost) -> Vec3 {
        let state = &self.character.core().state;
        let lead = state.carrier.filter(|_| state.data.ground.is_some()).and_then(|carrier| {
            let node = host.object(carrier.body)?.try_cast::<Node>().ok()?;
            let before = host.motion(carrier.body, state.tick.checked_sub(1))?.pose;
            let feet = state.data.target_position;
            let lead = feet - (before * carrier.pose.inverse()).transform_point3(feet);
            (!node.is_physics_interpolated_and_enabled() && lead.is_finite()).then_some(lead)
        });
        lead.unwrap_or_default()
    }

    fn descendant(&self, property: &str, link: &NodeProperty) -> Option<Gd<Node3D>> {
        let (linked, node) = (link.get()?, self.body.node().filter(|it| it.is_inside_tree())?);
        if !node.is_ancestor_of(&linked) {
            self.report(
                property,
                format_args!(
                    "{property} cannot be \"{}\": it must be a node under the character",
                    linked.get_name()
                ),
            );
            return None;
        }
        linked.is_inside_tree().then_some(linked)
    }
}
