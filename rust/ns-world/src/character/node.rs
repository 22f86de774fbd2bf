//! What a character needs from its node. Godot's `KCC` implements it in a game, and plain Rust does in
//! this crate's tests.

use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_collision::placement::RigidShape;
use ns_collision::{BodyId, Query};
use ns_core::{ObjectId, SeatChange};
use ns_kcc::{Character, CharacterBodySettings, CharacterError, CharacterHost, MovementMode};
use ns_net::level::NodeNames;
use ns_net::{Controller, NetworkHandle};

use super::{BodyList, SimulatedCharacter};
use crate::WorldSpace;

/// The engine's side of a character. The rules of movement and replication are not here.
///
/// A script may free the node at any time. The methods of this trait and of the two that it extends
/// must then be safe to call: they change nothing, and those that read the node return `None`.
pub trait CharacterNode: CharacterBody + SeatSurroundings + Sized + 'static {
    /// What the character's rules call out to: the collision scene and the game's scripts. This has
    /// nothing to do with the player who hosts a game.
    type Host<'a>: CharacterHost;

    /// Makes the host of `character`.
    fn host(character: &SimulatedCharacter<Self>, purpose: IdentityPurpose) -> Self::Host<'_>;

    /// Tells the game's author of a problem, unless one of that kind has been told before.
    fn report(&self, problem: CharacterProblem);

    /// Whether `controller` stands for this machine.
    fn is_controlled_here(&self, controller: Controller, network: &NetworkHandle) -> bool;

    /// Tells the game that the character has another controller. Scripts may run.
    fn controller_changed(&self);

    /// Returns whether the character should be stepped in this tick. If its body has been put in
    /// another physics space, this first moves the character there.
    fn prepare_step(character: &SimulatedCharacter<Self>) -> bool;

    /// The physics space that the character is in.
    fn world_space(&self) -> Option<Rc<dyn WorldSpace>> {
        None
    }

    /// Readies the collision scene for a [job](super::job) whose searches stay within `margin` of `query`,
    /// and lists the bodies there. Returns whether all of them are plain.
    fn list_plain_bodies(
        _host: &Self::Host<'_>,
        _query: Query,
        _margin: f32,
        _bodies: &mut BodyList,
    ) -> bool {
        false
    }

    /// The node that a body belongs to.
    fn object_of(&self, body: BodyId) -> Option<ObjectId>;

    /// Whether `platform` is a node that a physics tween may be about to move.
    fn may_be_tweened(&self, platform: BodyId) -> bool;

    /// Runs after each step, on every peer, but not for the ticks that a correction replays.
    /// It tells the collision scene of the node's new `pose`.
    fn after_move(host: &Self::Host<'_>, pose: Affine3A);

    /// Takes the character's events, and tells the game of each. Scripts may run.
    fn emit_events(host: &Self::Host<'_>);

    /// Tells the game that the character has another movement mode. Scripts may run.
    fn mode_changed(&self, _mode: MovementMode) {}

    /// Whether the character has a node that is moved in each frame.
    fn has_visual(&self) -> bool;

    /// Updates what is drawn, once a frame. Scripts may run.
    fn draw(host: &Self::Host<'_>);
}

/// The node's transform, and its body in the physics engine.
pub trait CharacterBody {
    /// Whether the node has entered the tree since the last call.
    fn take_has_entered_tree(&self) -> bool;

    /// Where the node is.
    fn pose(&self) -> Option<NodePose>;

    /// The node's global pose alone. It is `None` if the node is not in the world that it was last read in.
    fn global_pose_in_world(&self) -> Option<Affine3A> {
        self.pose().map(|pose| pose.global)
    }

    /// Reads the node's layers and axis locks into `settings`.
    fn read_settings(&self, settings: &mut CharacterBodySettings);

    /// Puts back the node's properties that mean nothing for a character, if a script has set any.
    fn reset_unsupported_settings(&self);

    /// Whether the node follows the character's state. It does not in the editor.
    fn follows_state(&self) -> bool;

    /// Whether the parent's transform can be inverted, which setting a global pose needs.
    fn has_invertible_parent(&self) -> bool;

    /// Whether the node of `body` is the character's parent, or is above or below that parent.
    fn is_related_to_parent(&self, body: BodyId) -> bool;

    /// Sets the node's global pose. Scripts may run.
    fn write_pose(&self, pose: Affine3A);

    /// The same for a node whose local pose is its global one.
    fn write_local_pose(&self, pose: Affine3A) {
        self.write_pose(pose);
    }

    /// Gives the engine's body this capsule.
    fn write_capsule(&self, capsule: CapsuleSize);

    /// Turns the node's head to the character's look.
    fn write_look(&self, character: &Character);

    /// Puts the engine's body at `pose` at once. Being kinematic, it would otherwise race there over
    /// one tick, and fling whatever it touches.
    fn teleport_body(&self, pose: Affine3A);

    /// Makes the collision scene read the body again. It has been put somewhere between moves.
    fn invalidate_body(&self);
}

/// What a character needs to take a seat, and to find its way out again.
pub trait SeatSurroundings {
    /// Tells whoever keeps track of seats that the character's has changed. Scripts may run.
    fn seat_changed(&self, change: SeatChange);

    /// Tells the same listener that the character's player has asked to get out. Scripts may run.
    fn leave_requested(&self) {}

    /// Whether the character is in a world that can be searched now. With physics on its own thread,
    /// that is so only in the physics process.
    fn can_search_world(&self) -> bool;

    /// Brings the collision scene up to date between two ticks. Returns false if there is no scene.
    fn refresh_world(&self) -> bool;

    /// The rigid body that a seat is part of.
    fn vehicle_of(&self, seat: ObjectId) -> Option<ObjectId>;

    /// Reads a body that [`Self::vehicle_of`] has named, if that is still in the world.
    fn read_vehicle(&self, vehicle: ObjectId) -> Option<SeatVehicle>;
}

/// Who will read the identities that a host gives. An identity names a node or a resource outside this
/// process, and a saved state needs other names than another peer does.
#[derive(Clone)]
pub enum IdentityPurpose {
    /// For a saved state.
    Saving,
    /// For a checkpoint, which has names of its own for nodes.
    Checkpoint(Rc<dyn NodeNames>),
    /// For another peer, or a recording.
    Network,
}

/// Something that the game's author should hear of.
#[derive(Debug)]
pub enum CharacterProblem<'a> {
    /// A call or a value was refused.
    Refused(CharacterError),
    /// A script on a client has tried something that only the server can do.
    ServerOnly {
        /// What the script did, such as `teleport()`.
        call: &'a str,
        /// What the script should do instead.
        advice: &'a str,
    },
    /// A script on a client has written the node's position.
    PositionSetOnClient,
    /// The node has this transform, which is not finite.
    TransformNotFinite(Affine3A),
}

/// Where a node is.
#[derive(Clone, Copy, Debug, Default)]
pub struct NodePose {
    /// The node's transform in the world.
    pub global: Affine3A,
    /// The node's transform relative to its parent.
    pub local: Affine3A,
}

/// The capsule of the engine's body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CapsuleSize {
    /// The radius, in metres.
    pub radius: f32,
    /// The whole height, in metres.
    pub height: f32,
    /// Whether other bodies collide with the capsule.
    pub is_solid: bool,
}

/// The rigid body that a seat is part of.
pub struct SeatVehicle {
    /// The body's shapes, and where they are.
    pub shape: RigidShape,
    /// The body's linear velocity.
    pub velocity: Vec3,
    /// Whether the body is about to be freed.
    pub is_being_removed: bool,
}
