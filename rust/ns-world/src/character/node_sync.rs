//! Keeping the node and the character's state equal.
//!
//! A script may write the node's transform at any time, and nothing tells the character. So the pose
//! that the node was last given is remembered, and any difference from it is a script's doing:
//!
//! | The node | The character |
//! |---|---|
//! | Has entered the tree, or has made no move yet | Is placed there, with no event |
//! | Was moved by its parent, and rides that parent | Stays, since its seat or its platform will move it |
//! | Was moved by its parent otherwise | Is placed there, with no event |
//! | Was given a new position | Teleports there |
//! | Was turned | Faces that way |
//! | Was scaled, or is not finite | Stays, with an error |
//!
//! On a client, a new position is dropped. The node is then put back where the state says.

use glam::{Affine3A, Mat3A, Vec3};
use ns_kcc::{CharacterError, Turning};
use ns_net::Role;

use super::{CapsuleSize, CharacterNode, CharacterProblem, NodePose, SimulatedCharacter};

/// Giving a node another parent rounds its transform. A change by less than this fraction is that.
const TRANSFORM_TOLERANCE: f32 = 1e-5;
/// A basis is unscaled if its axes are this near to being perpendicular unit vectors.
const SCALE_TOLERANCE: f32 = 1e-3;
/// A parent that moves farther than this at once is no vehicle: the whole world has been shifted. In
/// metres.
const MAX_RIDE_DISTANCE: f32 = 2.5;

/// How the node came by a new pose.
#[derive(Clone, Copy)]
struct PoseChange {
    from: Affine3A,
    to: Affine3A,
    /// The node has entered the tree, or the character has made no move yet.
    is_spawn: bool,
    /// Only a parent of the node has moved.
    is_by_parent: bool,
}

impl<N: CharacterNode> SimulatedCharacter<N> {
    /// Takes in what scripts have written to the node. Returns whether the character can move.
    pub fn read_node(&self) -> bool {
        let has_entered_tree = self.node.take_has_entered_tree();
        let Some(pose) = self.node.pose() else { return false };
        // The settings are written only if they have changed, so that a sleeping character sleeps on.
        let mut settings = self.character.core().body;
        self.node.read_settings(&mut settings);
        if settings != self.character.core().body {
            self.character.core_mut().body = settings;
        }

        let shown = self.shown_pose.get();
        if pose.global == shown.global {
            self.shown_pose.set(pose);
            return true;
        }
        if !self.node.has_invertible_parent() {
            self.node.report(CharacterProblem::Refused(CharacterError::ParentNotInvertible));
            return false;
        }

        let result = self.take_pose(PoseChange {
            from: shown.global,
            to: pose.global,
            is_spawn: has_entered_tree || self.character.core().state.move_count == 0,
            is_by_parent: pose.local == shown.local,
        });
        self.shown_pose.set(pose);
        if let Err(problem) = result {
            self.node.report(problem);
        }
        // This undoes whatever the character has not taken.
        self.write_node();
        true
    }

    /// Whether the node is in its world still, and has not been moved since it was last read or written.
    pub(super) fn is_node_where_it_was(&self) -> bool {
        self.node.global_pose_in_world() == Some(self.shown_pose.get().global)
    }

    /// Shows the character's state in the node.
    pub fn write_node(&self) {
        self.write_capsule();
        if !self.node.follows_state() {
            return;
        }
        let pose = self.character.core().node_pose();
        let is_newly_placed = self.character.core().state.is_newly_placed();
        let shown = &self.shown_pose;
        if pose == shown.get().global {
            // The node is there already.
        } else if shown.get().global == shown.get().local {
            // No parent moves the node, so there is nothing to convert, and nothing to read back.
            shown.set(NodePose { global: pose, local: pose });
            self.node.write_local_pose(pose);
        } else if self.node.has_invertible_parent() {
            // The pose is noted first, because a script can hear of the change and call back.
            shown.set(NodePose { global: pose, ..shown.get() });
            self.node.write_pose(pose);
            let Some(written) = self.node.pose() else { return };
            shown.set(written);
        }
        if is_newly_placed {
            self.node.teleport_body(shown.get().global);
            self.node.invalidate_body();
        }
        self.node.write_look(&self.character);
    }

    /// Gives the engine's body the character's present size. A seated, inactive or hidden character
    /// has no solid body.
    pub fn write_capsule(&self) {
        let radius = self.character.core().settings.radius;
        let height = self.character.core().height();
        let is_hidden = self.entity.network.role() == Role::Hidden;
        let is_solid = self.character.core().state.is_solid() && !is_hidden;
        self.node.write_capsule(CapsuleSize { radius, height, is_solid });
    }

    fn take_pose(&self, change: PoseChange) -> Result<(), CharacterProblem<'static>> {
        let pose = change.to;
        if !pose.is_finite() {
            return Err(CharacterProblem::TransformNotFinite(pose));
        }
        // A character that is spawned with a scale still takes its place, though not the scale.
        let is_scaled = is_scaled(pose.matrix3);
        if (change.is_spawn || !is_scaled) && !self.is_riding_parent(change) {
            self.take_position(change).map_err(CharacterProblem::Refused)?;
            if !pose.matrix3.abs_diff_eq(change.from.matrix3, TRANSFORM_TOLERANCE) {
                self.take_heading(pose.transform_vector3(Vec3::NEG_Z));
            }
        }
        if is_scaled {
            return Err(CharacterProblem::Refused(CharacterError::Value {
                name: "the global scale",
                value: pose.to_scale_rotation_translation().0.to_string(),
                allowed: "1, so unscale the node and its parents, and set radius and height",
            }));
        }
        Ok(())
    }

    /// Whether the parent has moved the node as the seat or the platform processor is about to move
    /// the character. That is so on a ship's deck, where both the deck and the node are under the ship.
    fn is_riding_parent(&self, change: PoseChange) -> bool {
        if !change.is_by_parent {
            return false;
        }
        let state = &self.character.core().state;
        if state.seat.is_some() {
            return true;
        }
        let distance = Vec3::from(change.to.translation).distance(change.from.translation.into());
        let ground = self.last_ground.get();
        state.is_active
            && !change.is_spawn
            && distance <= MAX_RIDE_DISTANCE
            && ground.is_some_and(|ground| self.node.is_related_to_parent(ground))
    }

    fn take_position(&self, change: PoseChange) -> Result<(), CharacterError> {
        let position = Vec3::from(change.to.translation);
        let distance = position.distance(change.from.translation.into());
        if distance <= TRANSFORM_TOLERANCE * position.length().max(1.0) {
            return Ok(());
        }
        let is_teleport = !change.is_spawn && !change.is_by_parent;
        if !self.has_authority() {
            if is_teleport {
                self.node.report(CharacterProblem::PositionSetOnClient);
            }
            return Ok(());
        }
        let mut core = self.character.core_mut();
        if is_teleport { core.teleport(position) } else { core.place(position) }
    }

    fn take_heading(&self, heading: Vec3) {
        let is_controlled_here = self.is_controlled_here();
        let may_turn = is_controlled_here || self.has_authority();
        let core = &mut *self.character.core_mut();
        if core.state.seat.is_some() || !may_turn {
            return;
        }
        let forced_turns = core.state.event_counts.forced_turns;
        let is_spawn = core.state.move_count == 0;
        core.face(heading, if is_spawn { Turning::BodyAndLook } else { Turning::Body });
        // On the controller's machine, turning the node between moves is input, and not a forced turn.
        if is_controlled_here && !self.is_moving.get() {
            core.state.event_counts.forced_turns = forced_turns;
        }
    }
}

/// Whether a basis scales, shears or mirrors.
fn is_scaled(basis: Mat3A) -> bool {
    let is_orthonormal = (basis.transpose() * basis).abs_diff_eq(Mat3A::IDENTITY, SCALE_TOLERANCE);
    !is_orthonormal || basis.determinant() < 0.0
}
