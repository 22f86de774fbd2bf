//! The methods of `NsVehicle` that give it input and forces.

use glam::Vec3;
use ns_vehicle::CUSTOM_INPUTS;

use super::*;

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl NsVehicle {
    /// Changes one gear up, unless it is in top gear.
    #[func]
    fn shift_up(&self) {
        self.set_gear((self.get_gear() + 1).min(self.top_gear()));
    }

    /// Changes one gear down: from first to neutral, and from there to reverse.
    #[func]
    fn shift_down(&self) {
        self.set_gear((self.get_gear() - 1).max(-1));
    }

    /// Sets one of six inputs (0 to 5) that are left to the game, from -1 to 1. They move [NsVehicleArticulated] parts, and are saved with the state.
    #[func]
    fn set_custom_input(&self, index: i64, value: f32) {
        if let Some(index) = self.custom_index(index)
            && let Some(value) = self.checked("a custom input", value, AXIS)
            && self.takes_input()
        {
            self.with(|vehicle| vehicle.state.input.custom[index] = value);
        }
    }

    /// One of the six custom inputs, or 0 while input does not count.
    #[func]
    fn get_custom_input(&self, index: i64) -> f32 {
        let inputs = self.with(|vehicle| vehicle.state.effective_input().custom);
        self.custom_index(index).map_or(0.0, |index| inputs[index])
    }

    /// Pushes the vehicle during one step, in newtons, in world space. `offset` is from the centre of mass, along the world's axes. Unlike [method RigidBody3D.apply_force], it counts in a replay and releases the idle lock.
    #[func]
    fn add_force(&self, force: Vector3, #[opt(default = Vector3::ZERO)] offset: Vector3) {
        if let Some((force, torque)) = self.checked_push("force", force, offset) {
            may_call(&self.simulation, "add_force()");
            self.with(|vehicle| vehicle.state.force += force);
            self.with(|vehicle| vehicle.state.torque += torque);
        }
    }

    /// Turns the vehicle during one step, in N·m, in world space. It counts in a replay.
    #[func]
    fn add_torque(&self, torque: Vector3) {
        if let Some(torque) = self.checked_vector("torque", torque) {
            may_call(&self.simulation, "add_torque()");
            self.with(|vehicle| vehicle.state.torque += torque);
        }
    }

    /// Strikes the vehicle in its next step, in N·s, in world space. `offset` is as in [method add_force]. It counts in a replay.
    #[func]
    fn add_impulse(&self, impulse: Vector3, #[opt(default = Vector3::ZERO)] offset: Vector3) {
        if let Some((linear, angular)) = self.checked_push("impulse", impulse, offset) {
            may_call(&self.simulation, "add_impulse()");
            self.with(|vehicle| vehicle.state.impulse.linear += linear);
            self.with(|vehicle| vehicle.state.impulse.angular += angular);
        }
    }
}

impl NsVehicle {
    /// Checks the index of a custom input. A bad one is logged once.
    fn custom_index(&self, index: i64) -> Option<usize> {
        let checked = usize::try_from(index).ok().filter(|index| *index < CUSTOM_INPUTS);
        if checked.is_none() {
            let last = CUSTOM_INPUTS - 1;
            let message =
                format!("a custom input's index cannot be {index}: it must be from 0 to {last}");
            self.refuse("index", message);
        }
        checked
    }

    /// Checks that a vector from a script is finite and not huge. A bad one is logged once.
    fn checked_vector(&self, name: &str, vector: Vector3) -> Option<Vec3> {
        let is_allowed = vector.length() <= MAX_MAGNITUDE;
        if !is_allowed {
            let message = format_args!(
                "{name} cannot be {vector}: it must be finite, and at most {MAX_MAGNITUDE:e}"
            );
            self.refuse(name, message);
        }
        is_allowed.then(|| vector.to_core())
    }

    /// Checks a force or an impulse that acts at `offset`, and returns it with its moment.
    fn checked_push(&self, name: &str, push: Vector3, offset: Vector3) -> Option<(Vec3, Vec3)> {
        let push = self.checked_vector(name, push)?;
        let offset = self.checked_vector("offset", offset)?;
        Some((push, offset.cross(push)))
    }
}
