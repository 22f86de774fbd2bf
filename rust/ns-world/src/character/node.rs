//! What a character needs from its node. Godot's `KCC` implements it in a game, and plain Rust does in
//! this crate's tests.

use glam::{Affine3A, BVec3, Vec3};
use ns_collision::BodyId;
use ns_collision::placement::RigidShape;
use ns_core::{ObjectId, SeatChange};
use ns_kcc::{Character, CharacterError, CharacterHost, IdentityResolver};
use ns_net::{Controller, NetworkHandle};

use super::SimulatedCharacter;

/// The engine's side of a character. It holds no rules: it only reads and writes the engine.
///
/// A script may free the node at any time. The methods then do nothing, and give the empty answer.
/// Those with a default are for things that an engine need not have, such as a camera or vehicles.
pub trait CharacterNode: Sized + 'static {
    /// The world and the scripts, as one character sees them.
    type Host<'a>: CharacterHost + IdentityResolver;

    /// Makes the host of `character`.
    fn host(character: &SimulatedCharacter<Self>, purpose: IdentityPurpose) -> Self::Host<'_>;

    /// Tells the game's author of a problem, unless one of that kind has been told before.
    fn report(&self, problem: CharacterProblem);

    /// Whether `controller` stands for this machine.
    fn is_controlled_here(&self, controller: Controller, network: &NetworkHandle) -> bool;

    /// Tells the game that the character has another controller. Scripts may run.
    fn controller_changed(&self) {}

    // The node's properties.

    /// Reads the properties that a script can change without the character being told.
    fn read(&self) -> Option<NodeReading>;

    /// Whether the node follows the character's state. It does not in the editor.
    fn follows_state(&self) -> bool {
        true
    }

    /// Whether the parent's transform can be inverted, which setting a global pose needs.
    fn has_invertible_parent(&self) -> bool {
        true
    }

    /// Whether the node of `body` is the character's parent, or is above or below that parent.
    fn is_related_to_parent(&self, _body: BodyId) -> bool {
        false
    }

    /// Sets the node's global pose, and returns the pose that it then has. Scripts may run.
    fn write_pose(&self, pose: Affine3A) -> Option<NodePose>;

    /// Gives the engine's body this capsule.
    fn write_capsule(&self, _capsule: CapsuleSize) {}

    /// Turns the node's head to the character's look.
    fn write_look(&self, _character: &Character) {}

    /// Puts the engine's body at `pose` at once. Being kinematic, it would otherwise race there over
    /// one tick, and fling whatever it touches.
    fn teleport_body(&self, _pose: Affine3A) {}

    /// Has the collision scene read the body again, because it has been put somewhere between moves.
    fn invalidate_body(&self) {}

    // The move.

    /// Whether the character should be stepped in this tick.
    fn is_ready_to_step(_character: &SimulatedCharacter<Self>) -> bool {
        true
    }

    /// Whether the character stands on a node that a physics tween may be about to move.
    fn waits_for_tweens(&self, _character: &Character) -> bool {
        false
    }

    /// Runs before each move, a replayed one too.
    fn before_move(&self) {}

    /// A number that rises whenever a processor's or a provider's script is called.
    fn script_call_count(&self) -> u64;

    /// Runs after each move that is no replay. It tells the collision scene of the node's new `pose`.
    fn after_move(host: &Self::Host<'_>, pose: Affine3A);

    /// Takes the character's events, and tells the game of each. Scripts may run.
    fn emit_events(host: &Self::Host<'_>);

    /// Whether [`Self::draw`] has anything to do.
    fn is_drawn(&self, _character: &Character) -> bool {
        false
    }

    /// Updates what is drawn, once a frame. Scripts may run.
    fn draw(_character: &SimulatedCharacter<Self>) {}

    // Seats.

    /// Tells whoever keeps track of seats that the character's has changed. Scripts may run.
    fn seat_changed(&self, _change: SeatChange) {}

    /// Whether the character is in a world that can be searched now. With physics on its own thread,
    /// that is so only in the physics process.
    fn can_search_world(&self) -> bool {
        true
    }

    /// Brings the collision scene up to date between two ticks. Returns false if there is no scene.
    fn refresh_world(&self) -> bool {
        true
    }

    /// The rigid body that a seat is part of.
    fn vehicle_of(&self, _seat: ObjectId) -> Option<ObjectId> {
        None
    }

    /// Reads a body that [`Self::vehicle_of`] has named, if that is still in the world.
    fn read_vehicle(&self, _vehicle: ObjectId) -> Option<SeatVehicle> {
        None
    }
}

/// What a host's identities are for. A saved state and another peer name a node differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdentityPurpose {
    /// For a saved state.
    Saving,
    /// For another peer.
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
    /// A parent of the node is scaled to nothing, or is not finite.
    ParentNotInvertible,
}

/// Where a node is.
#[derive(Clone, Copy, Debug, Default)]
pub struct NodePose {
    /// The node's transform in the world.
    pub global: Affine3A,
    /// The node's transform relative to its parent.
    pub local: Affine3A,
}

/// The properties of the node that a script can change without the character being told.
#[derive(Clone, Copy, Debug)]
pub struct NodeReading {
    /// Where the node is.
    pub pose: NodePose,
    /// Whether the node has entered the tree since it was last read.
    pub has_entered_tree: bool,
    /// The node's body in the physics engine.
    pub body: BodyId,
    /// The collision layers that the node is on.
    pub layer: u32,
    /// The collision layers that the node collides with.
    pub mask: u32,
    /// The axes of the world along which the node is locked.
    pub locked_axes: BVec3,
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
