//! What a [`VehicleSimulation`] needs from the engine and the game. Godot implements these traits in a
//! game, and plain Rust does in tests, which can do without the methods that have a default body.

use std::rc::{Rc, Weak};

use glam::Vec3;
use ns_collision::{BodyId, Convex};
use ns_core::ObjectId;
use ns_net::{Controller, NetworkHandle};
use ns_vehicle::ai::Orders;
use ns_vehicle::{
    BodyState, ChassisShape, Damping, DynamicBody, Hitch, Module, Vehicle, VehicleEvent,
};

use super::WheeledBody;
use crate::{ScheduleHandle, Stepped, WorldSpace};

/// The vehicle's node in the scene, with its modules, scripts and parts.
pub trait VehicleNode: Sized + 'static {
    /// The engine's rigid bodies: the vehicle's own, and its trailers.
    type Body: EngineBody;

    /// The vehicle's own body.
    fn body(&self) -> &Rc<WheeledBody<Self::Body>>;
    /// The physics space, while the node is in one.
    fn space(&self) -> Option<Rc<dyn WorldSpace>>;
    /// Schedules `member` to be stepped in [`Phase::Followers`](crate::Phase), while the node runs.
    fn join_followers(&self, member: Weak<dyn Stepped>) -> Option<ScheduleHandle>;
    /// Whether `controller` stands for this machine.
    fn is_local(&self, controller: Controller, network: &NetworkHandle) -> bool;

    /// The vehicle's body, and then the plain rigid bodies that are jointed to it, in an order that
    /// all peers share. `None` while the vehicle is not in the tree.
    fn find_assembly(&self) -> Option<Vec<Rc<WheeledBody<Self::Body>>>>;
    /// Whether a joint may have been added since the last call.
    fn may_have_new_joints(&self) -> bool;
    /// The joints that the last [`Self::find_assembly`] found between `bodies`, from the vehicle
    /// outwards. Their ends give indices into `bodies`.
    fn hitches(&self, bodies: &[ObjectId]) -> Vec<Hitch>;
    /// Adds the plain rigid bodies that the vehicle's wheels carry to `towed`, which holds the jointed
    /// ones, and sorts the list in the order of the scene.
    fn add_carried_bodies(&self, _towed: &mut Vec<Rc<WheeledBody<Self::Body>>>) {}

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
    /// The orders of each computer driver, in the order of the scene.
    fn driver_orders(&self) -> Vec<Orders<ObjectId>> {
        Vec::new()
    }
    /// Gives each computer driver its orders again, and leaves what it remembers.
    fn give_driver_orders(&self, _orders: Vec<Orders<ObjectId>>) {}
    /// Advances the parts, after the hooks.
    fn step_parts(&self, _delta: f32) {}
    /// Whether some of the vehicle's wheels carry another body.
    fn has_trailer_wheels(&self) -> bool {
        false
    }

    /// Whether any script runs in the vehicle's step, and so may read its nodes in a replay.
    fn has_step_scripts(&self) -> bool;
    /// Runs the scripts' `_vehicle_step` hooks.
    fn run_hooks(&self, _delta: f32) {}
    /// Runs the script that replaces `module`, and returns whether there is one.
    fn run_module_script(&self, _module: Module, _delta: f32) -> bool {
        false
    }
    /// Tells the game of an event. Scripts may run.
    fn emit(&self, _event: VehicleEvent) {}
    /// Places the wheels' visuals and the parts, once a frame. Scripts may run.
    fn draw(&self, _delta: f32) {}
}

/// The engine's rigid body that a set of wheels carries.
///
/// A script may free the body at any time. After that, getters return `None` or a default value, and
/// setters do nothing.
pub trait EngineBody: 'static {
    /// The body's id in the collision scene.
    fn id(&self) -> Option<BodyId>;
    /// The body's node.
    fn object(&self) -> Option<ObjectId>;
    /// The body as the engine is about to integrate it. `None` while it is not in a physics space.
    fn read(&self) -> Option<DynamicBody>;
    /// The body's pose and velocities. Unlike [`Self::read`], this works at any time.
    fn state(&self) -> Option<BodyState>;
    /// Moves the body at once, and wakes it. Scripts may run.
    fn set_state(&self, state: &BodyState);
    /// Sets the body's velocities. With `None`, the angular velocity stays.
    fn set_velocity(&self, linear: Vec3, angular: Option<Vec3>);
    /// Where the body's node is, which is a tick behind the body until the engine has updated it.
    fn node_position(&self) -> Vec3;
    /// The acceleration that the engine will add in the coming step.
    fn gravity(&self) -> Vec3;

    /// Whether the game, and not physics, moves the body.
    fn is_frozen(&self) -> bool;
    /// Whether the body sleeps.
    fn is_asleep(&self) -> bool;
    /// Puts the body to sleep, or wakes it.
    fn set_asleep(&self, is_asleep: bool);
    /// Says whether the engine may put the body to sleep by itself.
    fn allow_engine_sleep(&self, _is_allowed: bool) {}

    /// The settings that load the body's springs.
    fn loads(&self) -> BodyLoads;
    /// The collision layers that the body is on.
    fn layer(&self) -> u32;
    /// The collision layers that the body collides with.
    fn mask(&self) -> u32;
    /// Lets the body pass through `other`, or collide with it again.
    fn set_collision_exception(&self, other: BodyId, is_excepted: bool);
    /// The body's shape, made of its `pieces` and its material.
    fn shape(&self, pieces: Vec<Convex>) -> ChassisShape;

    /// The damping that is set on the body itself.
    fn own_damping(&self) -> Damping {
        Damping::default()
    }
    /// The part of the body's `total` damping that is the project's default.
    fn default_damping(&self, _total: Damping) -> Damping {
        Damping::default()
    }
    /// The total damping of the last physics step, if the engine worked that out only during the step.
    fn late_damping(&self) -> Option<Damping> {
        None
    }

    /// Adds the wheels that the game has attached to `vehicle`, and drops those that it has removed.
    fn update_wheel_list(&self, _vehicle: &mut Vehicle) {}
    /// Copies each wheel's settings and mount into `vehicle`.
    fn read_wheels(&self, _vehicle: &mut Vehicle) {}
    /// For a trailer whose wheels belong to a vehicle: that vehicle's [`Vehicle::trailer_brake`].
    fn tractor_brake(&self) -> Option<f32> {
        None
    }

    /// Tells the game's author that a step was left out, because its numbers overflowed.
    fn report_overflow(&self) {}

    /// On a client: keeps the body frozen so that it can follow the server, or undoes that.
    fn freeze_to_follow(&self, is_following: bool);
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

/// The settings of a rigid body that load its springs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BodyLoads {
    /// In kilograms.
    pub mass: f32,
    /// The factor by which the body's gravity is multiplied.
    pub gravity_scale: f32,
    /// A force that the engine adds in every tick.
    pub constant_force: Vec3,
    /// A torque that the engine adds in every tick.
    pub constant_torque: Vec3,
}
