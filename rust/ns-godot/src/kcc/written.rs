//! What scripts have written to the node.
//!
//! A script may write the node's inherited properties at any time, and nothing tells the extension.
//! So any difference from what was last shown is taken as the script's wish.

use glam::{Affine3A, Mat3A, Vec3};
use godot::classes::StaticBody3D;
use godot::prelude::*;
use ns_kcc::{CharacterError, Momentum, Turning};

use super::body::{ShownPose, pose_of};
use super::inherited;
use super::simulation::CharacterSimulation;
use crate::mirror::body_id;
use crate::network;
use crate::support::convert::ToEngine;

/// A change of a transform below this part of its size is the rounding of a change of parent.
const ROUNDING: f32 = 1e-5;
/// A basis whose axes are this near to unit length is unscaled.
const UNSCALED: f32 = 1e-3;
/// A parent that moves farther than this at once is no vehicle: the world has been shifted. In metres.
const LONGEST_RIDE: f32 = 2.5;

/// How the node came by a new pose.
#[derive(Clone, Copy)]
struct Placing {
    /// It has entered the tree, or has made no move yet.
    is_spawn: bool,
    /// Only a parent has moved.
    is_carried: bool,
}

impl CharacterSimulation {
    /// Takes in what scripts have written to the node. Returns whether the character can move.
    pub fn read_node(&self) -> bool {
        let Some(node) = self.body.seen() else { return false };
        let (pose, shown) = (pose_of(node), self.body.shown.get());
        let is_newly_placed = self.body.is_newly_placed.replace(false);
        if is_newly_placed && let Some(warning) = self.body.warning() {
            self.once.warning("shapes", node, warning);
        }
        self.read_settings(node);
        let mut outcome = Ok(());
        let (has_moved, local_pose) = (pose != shown.pose, node.get_transform());
        if has_moved {
            if !self.body.has_sound_parent() {
                self.report(
                    "parent",
                    "it cannot move while a parent is scaled to nothing or is not finite",
                );
                return false;
            }
            let placing = Placing {
                is_spawn: is_newly_placed || self.character.core().state.move_count == 0,
                is_carried: local_pose == shown.local_pose,
            };
            outcome = self.read_pose(pose, shown.pose, placing);
        }
        self.body.shown.set(ShownPose { pose, local_pose });
        self.check(outcome);
        if has_moved {
            self.write_node();
        }
        true
    }

    fn read_settings(&self, node: &Gd<StaticBody3D>) {
        let old = self.character.core().body;
        let mut new = old;
        new.id = body_id(self.body.rid);
        new.layer = node.get_collision_layer();
        new.mask = node.get_collision_mask();
        new.locked_axes = inherited::linear_locks(node);
        if new != old {
            self.character.core_mut().body = new;
        }
    }

    fn read_pose(
        &self,
        pose: Affine3A,
        shown: Affine3A,
        placing: Placing,
    ) -> Result<(), CharacterError> {
        let refusal =
            |name, value: String, allowed| Err(CharacterError::Value { name, value, allowed });
        if !pose.is_finite() {
            return refusal("the transform", pose.to_engine().to_string(), "finite");
        }
        let is_scaled = !(pose.matrix3.transpose() * pose.matrix3)
            .abs_diff_eq(Mat3A::IDENTITY, UNSCALED)
            || pose.matrix3.determinant() < 0.0;
        let (position, before) = (Vec3::from(pose.translation), Vec3::from(shown.translation));
        if (placing.is_spawn || !is_scaled) && !self.is_riding(placing, position.distance(before)) {
            self.take_position(position, before, placing)?;
            if !pose.matrix3.abs_diff_eq(shown.matrix3, ROUNDING) {
                self.take_heading(pose.transform_vector3(Vec3::NEG_Z));
            }
        }
        if is_scaled {
            let scale = pose.to_scale_rotation_translation().0.to_string();
            let advice = "1, so unscale the node and its parents, and set radius and height";
            return refusal("the global scale", scale, advice);
        }
        Ok(())
    }

    /// Whether the seat or the platform processor will move it as its parent has, by `distance`.
    fn is_riding(&self, placing: Placing, distance: f32) -> bool {
        let state = &self.character.core().state;
        let may_ride = state.is_active && !placing.is_spawn && distance <= LONGEST_RIDE;
        placing.is_carried && (state.seat.is_some() || may_ride && self.rides_parent())
    }

    fn take_position(
        &self,
        position: Vec3,
        before: Vec3,
        placing: Placing,
    ) -> Result<(), CharacterError> {
        if position.distance(before) <= ROUNDING * position.length().max(1.0) {
            Ok(())
        } else if !self.decides() {
            if !placing.is_spawn && !placing.is_carried {
                let advice = "call teleport() on the server";
                self.body.node().inspect(|node| {
                    network::warn_even_in_step(&self.once, node, "setting position", advice)
                });
            }
            Ok(())
        } else if placing.is_spawn || placing.is_carried {
            self.character.core_mut().place(position)
        } else {
            self.character.core_mut().teleport(position, Momentum::Kept)
        }
    }

    fn take_heading(&self, heading: Vec3) {
        let (decides, is_controlled) = (self.decides(), self.is_controlled_here());
        let core = &mut *self.character.core_mut();
        if core.state.seat.is_none() && (decides || is_controlled) {
            let turns = core.state.event_counts.turns;
            core.face(
                heading,
                if core.state.move_count == 0 { Turning::BodyAndLook } else { Turning::Body },
            );
            // On the controller's machine, turning the node is input.
            if is_controlled && !self.is_moving.get() {
                core.state.event_counts.turns = turns;
            }
        }
    }

    /// Whether the ground that it last stood on hangs under the node's parent too, as a ship's deck does.
    fn rides_parent(&self) -> bool {
        let parent =
            self.body.node().and_then(|node| node.get_parent_node_3d()).map(Gd::upcast::<Node>);
        let ground = self.body.last_ground.get();
        let ground = ground.and_then(|body| self.host().object(body)?.try_cast::<Node>().ok());
        let are_kin =
            |(a, b): (Gd<Node>, Gd<Node>)| a == b || a.is_ancestor_of(&b) || b.is_ancestor_of(&a);
        parent.zip(ground).is_some_and(are_kin)
    }
}
