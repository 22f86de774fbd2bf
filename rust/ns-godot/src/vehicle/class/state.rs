//! The methods of `NsVehicle` that save, restore and replay it.

use ns_core::Variables;
use ns_vehicle::{LoadError, SavedVehicle, VehicleState};

use super::*;
use crate::support::variables::{ScriptValueError, from_variant, to_variant};
use crate::vehicle::body;
use crate::vehicle::rig::Integrator;
use crate::vehicle::towing::Towed;

/// The longest step that a script may ask for, in seconds.
const LONGEST_STEP: f32 = 0.25;
/// The greatest coordinate or speed that a teleport takes.
const FARTHEST: f32 = 1e9;

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl NsVehicle {
    /// All that changes as the vehicle runs: its body, inputs, switches, wheels (loose ones too), articulated parts, what an [NsVehicleAI] remembers, script variables, and the bodies that it tows. Settings are not in it.
    #[func(gd_self)]
    fn save_state(this: Gd<Self>) -> PackedByteArray {
        let simulation = Self::refreshed(&this);
        let Some(vehicle) = simulation.rig.save() else { return PackedByteArray::new() };
        let trailers = simulation.towed().iter().filter_map(Towed::save).collect();
        SavedVehicle { vehicle, trailers }.to_bytes().into()
    }

    /// Restores what [method save_state] returned, on a vehicle with as many wheels. Returns whether it did; if not, nothing has changed. A script variable that the state lacks keeps its value. If the vehicle now tows other bodies than the state holds, they come along as in [method teleport].
    #[func(gd_self)]
    fn load_state(this: Gd<Self>, state: PackedByteArray) -> bool {
        let simulation = Self::refreshed(&this);
        if !simulation.may_call("load_state()") {
            return false;
        }
        simulation.release_train();
        let loaded = SavedVehicle::from_bytes(state.as_slice())
            .and_then(|snapshot| Self::load_snapshot(&this, &simulation, snapshot));
        loaded.map_err(|error| report::error(&this, error)).is_ok()
    }

    /// Puts the vehicle somewhere else, at rest or at `velocity`, with its wheels and its gear matched to that speed. The bodies that it tows come along: a trailer keeps its sideways angle at the hitch, and is set on its wheels. In multiplayer, call it on the server.
    #[func(gd_self)]
    fn teleport(
        this: Gd<Self>,
        transform: Transform3D,
        #[opt(default = Vector3::ZERO)] velocity: Vector3,
    ) {
        let to = body::body_state(transform, velocity, Vector3::ZERO);
        let is_near = to.position.length().max(to.linear.length()) < FARTHEST;
        if !(to.is_valid() && is_near && transform.basis.determinant() > 0.0) {
            let message = format_args!(
                "cannot teleport to {transform} at {velocity}: both must be finite, and the basis a rotation"
            );
            return report::error(&this, message);
        }
        let simulation = Self::simulation_of(&this);
        if !simulation.may_call("teleport()") {
            return;
        }
        simulation.release_train();
        simulation.bring_along(&simulation.towed(), &to);
        simulation.rig.teleport(&to);
        simulation.attachments.restore(&simulation.rig);
    }

    /// Advances this vehicle alone by `delta` seconds, to replay ticks after [method load_state]. The wheels meet the world, the body collides with nothing, and no signal is emitted. Call it in a physics process.
    #[func(gd_self)]
    fn step(this: Gd<Self>, delta: f32) {
        let simulation = Self::simulation_of(&this);
        let space = simulation.space();
        let refuse = |message: &str| simulation.rig.once.error(message, &this, message);
        match space {
            _ if !(delta > 0.0 && delta <= LONGEST_STEP) => report::error(
                &this,
                format_args!(
                    "delta cannot be {delta}: it must be above 0 and at most {LONGEST_STEP} s"
                ),
            ),
            _ if simulation.rig.is_stepping() => refuse("step cannot be called during a step"),
            Some(space) if Engine::singleton().is_in_physics_frame() => {
                simulation.advance(&space, delta, Integrator::Alone);
                simulation.rig.core.borrow_mut().events.clear();
            }
            _ => refuse("step can only be called in a physics process, inside the tree"),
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
    pub(super) fn refreshed(this: &Gd<Self>) -> Rc<Simulation> {
        let simulation = Self::simulation_of(this);
        simulation.refresh_parts();
        simulation
    }

    /// After an error nothing has changed.
    fn load_snapshot(
        this: &Gd<Self>,
        simulation: &Simulation,
        SavedVehicle { vehicle, trailers }: SavedVehicle,
    ) -> Result<(), LoadError> {
        let state = simulation.rig.core.borrow_mut().load(vehicle)?;
        let towed = simulation.towed();
        if Towed::all_fit(&towed, &trailers) {
            towed.iter().zip(trailers).try_for_each(|(towed, saved)| towed.load(saved))?;
        } else {
            if !trailers.is_empty() {
                let message = "the state holds towed bodies that do not match those of this \
                               vehicle, so only the vehicle's own part was loaded";
                report::warning(this, message);
            }
            simulation.bring_along(&towed, &state);
        }
        simulation.adopt_animation_mode();
        simulation.rig.adopt_loaded(&state);
        simulation.attachments.restore(&simulation.rig);
        Ok(())
    }

    fn with_variable<R: Default>(
        this: &Gd<Self>,
        name: &StringName,
        visit: impl FnOnce(&mut Variables, &str) -> Result<R, ScriptValueError>,
    ) -> R {
        let (simulation, name) = (Self::simulation_of(this), name.to_string());
        if !simulation.rig.is_stepping() {
            simulation.refresh();
        }
        let mut core = simulation.rig.core.borrow_mut();
        let result = visit(scope(&mut core.state, simulation.running.get(), &name), &name);
        drop(core);
        result.map_err(|error| simulation.rig.once.error(&name, this, error)).unwrap_or_default()
    }
}

/// The variables in which to look for `name`.
fn scope<'a>(
    state: &'a mut VehicleState,
    running: Option<Module>,
    name: &str,
) -> &'a mut Variables {
    let declares = |variables: &Variables| variables.find(name).is_some();
    let running = running.map(|module| module as usize);
    let module = match running.filter(|index| declares(&state.module_variables[*index])) {
        None if declares(&state.variables) => None,
        None => state.module_variables.iter().position(declares).or(running),
        own => own,
    };
    match module {
        Some(index) => &mut state.module_variables[index],
        None => &mut state.variables,
    }
}
