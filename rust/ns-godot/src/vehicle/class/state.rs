//! The methods of `NsVehicle` that save, restore, move and replay it.

use ns_core::Variables;
use ns_world::vehicle::TrailerLoading;

use super::*;
use crate::mirror::RefreshDepth;
use crate::support::variables::{ScriptValueError, from_variant, to_variant};
use crate::vehicle::body::body_state;

/// The longest step that a script may ask for, in seconds.
const MAX_STEP_DELTA: f32 = 0.25;
/// The greatest coordinate or speed that a teleport takes.
const MAX_COORDINATE: f32 = 1e9;

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl NsVehicle {
    /// All that changes as the vehicle runs: its body, inputs, switches, wheels (loose ones too), articulated parts, what an [NsVehicleAI] remembers, script variables, and the bodies that it tows. Settings are not in it.
    #[func(gd_self)]
    fn save_state(this: Gd<Self>) -> PackedByteArray {
        Self::refreshed(&this).save().map(|saved| saved.to_bytes()).unwrap_or_default().into()
    }

    /// Restores what [method save_state] returned, on a vehicle with as many wheels. Returns whether it did; if not, nothing has changed. A script variable that the state lacks keeps its value. If the vehicle now tows other bodies than the state holds, they come along as in [method teleport].
    #[func(gd_self)]
    fn load_state(this: Gd<Self>, state: PackedByteArray) -> bool {
        let simulation = Self::refreshed(&this);
        if !may_call(&simulation, "load_state()") {
            return false;
        }
        let loaded = simulation.load(state.as_slice());
        match &loaded {
            Ok(TrailerLoading::Complete) => {}
            Ok(TrailerLoading::Skipped) => {
                let message = "the state holds towed bodies that do not match those of this \
                               vehicle, so only the vehicle's own part was loaded";
                report::warning(&this, message);
            }
            Err(error) => report::error(&this, error),
        }
        loaded.is_ok()
    }

    /// Puts the vehicle somewhere else, at rest or at `velocity`, with its wheels and its gear matched to that speed. The bodies that it tows come along: a trailer keeps its sideways angle at the hitch, and is set on its wheels. In multiplayer, call it on the server.
    #[func(gd_self)]
    fn teleport(
        this: Gd<Self>,
        transform: Transform3D,
        #[opt(default = Vector3::ZERO)] velocity: Vector3,
    ) {
        let target = body_state(transform, velocity, Vector3::ZERO);
        let is_in_range = target.position.length().max(target.linear.length()) < MAX_COORDINATE;
        if !(target.is_valid() && is_in_range && transform.basis.determinant() > 0.0) {
            let message = format_args!(
                "cannot teleport to {transform} at {velocity}: both must be finite, and the basis a rotation"
            );
            return report::error(&this, message);
        }
        let simulation = Self::simulation_of(&this);
        if may_call(&simulation, "teleport()") {
            simulation.teleport(&target);
        }
    }

    /// Puts the vehicle and its trailers back on their wheels, at rest, at the nearest place within 3 m that has room and a free path to it. A place with ground under every wheel is preferred. Returns false, and changes nothing, if there is no room.
    ///
    /// In multiplayer, call it on the server. With physics on its own thread, call it in a physics process.
    #[func(gd_self)]
    fn try_recover(this: Gd<Self>) -> bool {
        let simulation = Self::refreshed(&this);
        let Some(space) = simulation.node.godot_space() else { return false };
        if !may_call(&simulation, "try_recover()") {
            return false;
        }
        if !space.collision().can_query_engine() {
            let message =
                "with physics on its own thread, try_recover works only in the physics process";
            simulation.node.once().error("try_recover", &this, message);
            return false;
        }
        space.collision().refresh(RefreshDepth::Quick);
        simulation.recover(&*space)
    }

    /// Advances this vehicle alone by `delta` seconds, to replay ticks after [method load_state]. The wheels meet the world, the body collides with nothing, and no signal is emitted. Call it in a physics process.
    #[func(gd_self)]
    fn step(this: Gd<Self>, delta: f32) {
        let simulation = Self::simulation_of(&this);
        let refuse = |message: &str| simulation.node.once().error(message, &this, message);
        if !(delta > 0.0 && delta <= MAX_STEP_DELTA) {
            let message = format_args!(
                "delta cannot be {delta}: it must be above 0 and at most {MAX_STEP_DELTA} s"
            );
            report::error(&this, message);
        } else if simulation.body().is_stepping.get() {
            refuse("step cannot be called during a step");
        } else if simulation.node.space().is_some() && Engine::singleton().is_in_physics_frame() {
            simulation.step_alone(delta);
        } else {
            refuse("step can only be called in a physics process, inside the tree");
        }
    }

    /// A variable that `_get_state_defaults` declares. A module's script gets its own; other code gets the vehicle script's, or else the first module's of that name.
    #[func(gd_self)]
    #[main_thread]
    fn get_state(this: Gd<Self>, name: StringName) -> Variant {
        Self::with_variable(&this, &name, |variables, name| Ok(to_variant(variables.get(name)?)))
    }

    /// Sets a variable that `_get_state_defaults` declares. It keeps the type of its first value.
    #[func(gd_self)]
    fn set_state(this: Gd<Self>, name: StringName, value: Variant) {
        Self::with_variable(&this, &name, |variables, name| {
            Ok(variables.set(name, from_variant(name, &value)?)?)
        });
    }
}

impl NsVehicle {
    /// The simulation, with its settings, variables and parts up to date.
    fn refreshed(this: &Gd<Self>) -> Rc<GodotVehicle> {
        let simulation = Self::simulation_of(this);
        simulation.refresh();
        simulation
    }

    /// Visits the variables that hold `name`. An error is logged once, and gives the default value.
    fn with_variable<R: Default>(
        this: &Gd<Self>,
        name: &StringName,
        visit: impl FnOnce(&mut Variables, &str) -> Result<R, ScriptValueError>,
    ) -> R {
        let simulation = Self::simulation_of(this);
        let name = name.to_string();
        if !simulation.body().is_stepping.get() {
            simulation.node.refresh();
        }
        let running_module = simulation.node.running_module.get();
        let mut vehicle = simulation.body().vehicle.borrow_mut();
        let result = visit(vehicle.state.variables_for(&name, running_module), &name);
        drop(vehicle);
        result.unwrap_or_else(|error| {
            simulation.node.once().error(&name, this, error);
            R::default()
        })
    }
}
