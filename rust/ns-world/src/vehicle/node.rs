//! What a [`VehicleSimulation`] needs from the engine and the game, beyond what
//! [`ns_vehicle::wheeled_body`] needs. Godot implements these traits in a game, and plain Rust does in
//! tests. The methods that have a default body concern only scripts, parts and what is drawn.

use std::rc::{Rc, Weak};

use glam::Vec3;
use ns_collision::{BodyId, Motion};
use ns_core::{ObjectId, Tick};
use ns_net::{Controller, NetworkHandle};
use ns_vehicle::wheeled_body::{EngineBody, PhysicsSpace, WheeledBody};
use ns_vehicle::{BodyState, Hitch, Module, VehicleEvent};

use super::VehicleSimulation;
use crate::{ScheduleHandle, Stepped};

/// The vehicle's node in the scene, with its modules, scripts and parts.
pub trait VehicleNode: Sized + 'static {
    /// The engine's rigid bodies: the vehicle's own, and its trailers.
    type Body: AssemblyBody;

    /// The vehicle's own body.
    fn body(&self) -> &Rc<WheeledBody<Self::Body>>;
    /// The physics space, while the node is in one.
    fn space(&self) -> Option<Rc<dyn VehicleSpace>>;
    /// Has `member` stepped in [`Phase::Followers`](crate::Phase), while the node runs.
    fn join_followers(&self, member: Weak<dyn Stepped>) -> Option<ScheduleHandle>;
    /// Whether `controller` stands for this machine.
    fn is_local(&self, controller: Controller, network: &NetworkHandle) -> bool;

    /// The vehicle's body, and then the plain rigid bodies that are jointed to it, in an order that
    /// all peers share. `None` while the vehicle is not in the tree.
    fn find_assembly(&self) -> Option<Vec<Rc<WheeledBody<Self::Body>>>>;
    /// The joints that the last [`Self::find_assembly`] found between `bodies`, from the vehicle
    /// outwards. Their ends give indices into `bodies`.
    fn hitches(&self, bodies: &[ObjectId]) -> Vec<Hitch>;
    /// The node `object`, if it is a frozen rigid body in the vehicle's space.
    fn frozen_body(&self, object: ObjectId) -> Option<FrozenBody<Self>>;

    /// Copies the modules' settings into the vehicle, if they have been edited.
    fn copy_settings(&self) {}
    /// Copies the settings, and declares the variables of any new script. Scripts may run.
    fn refresh(&self) {}
    /// Warns of a mistake in the scene that keeps the vehicle from driving.
    fn check_set_up(&self) {}
    /// Looks for new parts, such as dials and cranes, if the scene has changed.
    fn find_parts(&self) {}
    /// Lets the parts see a state that has just been replaced.
    fn restore_parts(&self) {}
    /// Advances the parts, after the hooks.
    fn step_parts(&self, _delta: f32) {}
    /// Whether some of the vehicle's wheels carry another body.
    fn has_trailer_wheels(&self) -> bool {
        false
    }

    /// Runs the scripts' `_vehicle_step` hooks.
    fn run_hooks(&self, _delta: f32) {}
    /// Runs the script that replaces `module`, and returns whether there is one.
    fn run_module_script(&self, _module: Module, _delta: f32) -> bool {
        false
    }
    /// Tells the game of an event. Scripts may run.
    fn emit(&self, _event: VehicleEvent) {}
    /// Tells the game that the vehicle has another controller. Scripts may run.
    fn emit_controller_changed(&self) {}
    /// Places the wheels' visuals and the parts, once a frame. Scripts may run.
    fn draw(&self, _delta: f32) {}
}

/// A rigid body that a client has frozen, because it shows that body in the past.
pub struct FrozenBody<N: VehicleNode> {
    /// Its id in the collision scene.
    pub id: BodyId,
    /// The collision layers that it is on.
    pub layer: u32,
    /// In kilograms.
    pub mass: f32,
    /// Where it is shown.
    pub position: Vec3,
    /// Its simulation, if it is a vehicle.
    pub vehicle: Option<Rc<VehicleSimulation<N>>>,
}

/// What the network and saving do to one rigid body of an assembly.
pub trait AssemblyBody: EngineBody {
    /// The body's node.
    fn object(&self) -> Option<ObjectId>;
    /// The collision layers that the body collides with.
    fn mask(&self) -> u32;
    /// Where the body's node is, which is a tick behind the body until the engine has updated it.
    fn node_position(&self) -> Vec3;
    /// The acceleration that the engine will add in the coming step.
    fn gravity(&self) -> Vec3;
    /// Sets the body's velocities. With `None`, the angular velocity stays.
    fn set_velocity(&self, linear: Vec3, angular: Option<Vec3>);
    /// Lets the body pass through `other`, or collide with it again.
    fn set_collision_exception(&self, other: BodyId, is_excepted: bool);

    /// On a client: freezes the body, so that it can follow the server.
    fn freeze_to_follow(&self);
    /// Undoes [`Self::freeze_to_follow`].
    fn stop_following(&self);
    /// Keeps the body frozen for animation mode, or gives it back the setting that the game gave it.
    fn freeze_to_animate(&self, is_animated: bool);
    /// Moves a frozen body.
    fn move_frozen(&self, state: &BodyState);
    /// Takes the body off its collision layers and out of sight, or brings it back.
    fn set_hidden(&self, _is_hidden: bool) {}
    /// Says whether the vehicle moves the body on this client, so that nothing else may replicate it.
    fn set_taken_over(&self, _is_taken_over: bool) {}

    /// Draws a live body at `state` until the engine's next step, and leaves the body where it is.
    fn draw_at(&self, _state: &BodyState) {}
    /// Keeps the engine from drawing the body on its way from where it was in the last tick.
    fn reset_interpolation(&self) {}

    /// Writes where each detached wheel has rolled to into that wheel's state.
    fn record_detached_wheels(&self) {}
    /// Keeps each detached wheel near the state that `states` gives for it.
    fn follow_detached_wheels(&self, _states: &mut dyn Iterator<Item = Option<BodyState>>) {}
    /// Acts on each wheel that a new state has detached or put back. Scripts may run.
    fn update_detached_wheels(&self, _emits_signals: bool) {}
    /// Puts each detached wheel where its state says, after a saved state has been loaded.
    fn reload_detached_wheels(&self) {}
}

/// What the network asks of the vehicle's physics space.
pub trait VehicleSpace: PhysicsSpace {
    /// The node that a body belongs to.
    fn object_of(&self, body: BodyId) -> Option<ObjectId>;
    /// How the physics body of the node `object` moved on a past tick.
    fn past_motion(&self, object: ObjectId, tick: Tick) -> Option<Motion>;
    /// Whether either of two bodies has a collision exception with the other.
    fn are_excepted(&self, bodies: [BodyId; 2]) -> bool;
    /// Brings the collision scene up to date, for a replay at the start of a tick.
    fn update_scene(&self) {}
    /// Says that a frozen body has been moved, which wheels and feet must see in this tick.
    fn note_moved(&self) {}
}
