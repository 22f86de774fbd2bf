//! Decides whose input drives a vehicle, and whether physics or the game moves it.
//!
//! Scripts on every machine can set a vehicle's input, but only the controller's counts. On any other
//! machine the vehicle has an *enforced* input, which replaces whatever scripts set.

use std::cell::Cell;

use ns_net::RemoteInput;
use ns_vehicle::VehicleInput;

use super::{EngineBody, VehicleNode, VehicleSimulation};

#[derive(Default)]
pub(super) struct InputControl {
    /// Whether the input comes over the network.
    is_remote: Cell<bool>,
    /// The input that counts in this step, whatever scripts set.
    enforced: Cell<Option<VehicleInput>>,
    /// The input of this machine's driver, while a step runs with another.
    local: Cell<Option<VehicleInput>>,
}

impl<N: VehicleNode> VehicleSimulation<N> {
    /// Whether the controller is on this machine.
    pub fn is_controlled_here(&self) -> bool {
        self.node.is_local(self.entity.controller(), &self.entity.network)
    }

    /// Whether the input comes over the network. The vehicle's input then shows the driver's.
    pub fn has_remote_input(&self) -> bool {
        self.control.is_remote.get()
    }

    /// Works out whose input counts. On the server, `client_input` is that of the controlling client.
    /// Input that one machine has given is never left to another.
    pub(super) fn update_control(&self, client_input: Option<RemoteInput>) {
        let is_local = self.is_controlled_here();
        let is_remote = client_input.is_some() || (!is_local && self.role().is_following());
        self.control.enforced.set(match client_input {
            Some(input) if input.is_repeat => Some(VehicleInput::unpack(&input.frame).repeated()),
            Some(input) => Some(VehicleInput::unpack(&input.frame)),
            None if is_local => None,
            None => Some(VehicleInput::default()),
        });
        let state = &mut self.body().vehicle.borrow_mut().state;
        state.switches.parked = self.entity.controller().is_nobody();
        if self.control.is_remote.replace(is_remote) != is_remote {
            state.input = VehicleInput::default();
        }
    }

    /// Runs `step` with an input that has been over the network. What the step's scripts set is kept
    /// for this machine's driver, and goes to the server with the next input.
    pub(super) fn with_input(&self, input: VehicleInput, step: impl FnOnce()) {
        let control = &self.control;
        let local = self.replace_input(input);
        control.local.set(Some(local));
        let enforced = control.enforced.replace(Some(input));
        step();
        control.enforced.set(enforced);
        self.replace_input(control.local.take().unwrap_or(local));
    }

    /// Puts the enforced input back, if there is one, after scripts may have changed it.
    pub(super) fn enforce_input(&self) {
        let Some(enforced) = self.control.enforced.get() else { return };
        let set_by_scripts = self.replace_input(enforced);
        if let Some(mut local) = self.control.local.get() {
            local.copy_changes(enforced, set_by_scripts);
            self.control.local.set(Some(local));
        }
    }

    pub(super) fn replace_input(&self, input: VehicleInput) -> VehicleInput {
        std::mem::replace(&mut self.body().vehicle.borrow_mut().state.input, input)
    }

    /// Takes the body from physics so that the game can move it, or gives it back at its present speed.
    pub fn set_animation_mode(&self, is_on: bool) {
        self.update_assembly();
        self.release_assembly();
        let body = self.body();
        let mut vehicle = body.vehicle.borrow_mut();
        if vehicle.state.switches.animation_mode == is_on {
            return;
        }
        vehicle.state.switches.animation_mode = is_on;
        let velocity = vehicle.chassis.state.rotation * vehicle.state.readings.local_velocity;
        vehicle.reset_motion();
        drop(vehicle);
        body.is_step_cancelled.set(true);
        self.apply_animation_mode();
        if !is_on {
            body.engine.set_velocity(velocity, None);
        }
    }

    /// Freezes or thaws the body to match the state's animation mode.
    pub(super) fn apply_animation_mode(&self) {
        let is_animated = self.body().vehicle.borrow().state.switches.animation_mode;
        self.body().engine.freeze_to_animate(is_animated);
    }
}
