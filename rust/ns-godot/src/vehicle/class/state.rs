//! The methods of `NsVehicle` that save, restore and replay it.

use ns_settings::Variables;
use ns_vehicle::{BodyState, VehicleState};

use super::*;
use crate::support::variables::{ScriptValueError, from_variant, to_variant};
use crate::vehicle::body;
use crate::vehicle::rig::{Integrator, Rig};

/// The longest step that a script may ask for, in seconds.
const LONGEST_STEP: f32 = 0.25;
/// The greatest coordinate or speed that a teleport takes.
const FARTHEST: f32 = 1e9;

#[godot_api(secondary)]
impl NsVehicle {
    /// All that changes as the vehicle runs: its body, inputs, switches, wheels (loose ones too), articulated parts, what an [NsVehicleAI] remembers, and script variables. Settings are not in it, and neither is a trailer.
    #[func(gd_self)]
    fn save_state(this: Gd<Self>) -> PackedByteArray {
        let simulation = Self::refreshed(&this);
        let Some(mut body) = simulation.rig.body() else { return PackedByteArray::new() };
        let body = body::state(&mut body);
        simulation.rig.note_loose_wheels();
        simulation.rig.core.borrow().save(&body).into()
    }

    /// Restores what [method save_state] returned, on a vehicle with as many wheels. Returns whether it did; if not, nothing has changed. A script variable that the state lacks keeps its value.
    #[func(gd_self)]
    fn load_state(this: Gd<Self>, state: PackedByteArray) -> bool {
        let simulation = Self::refreshed(&this);
        if !simulation.decides() {
            return false;
        }
        simulation.release_train();
        let loaded = simulation.rig.core.borrow_mut().load(state.as_slice());
        match (loaded, simulation.rig.body()) {
            (Ok(state), Some(mut body)) => {
                simulation.adopt_animation_mode();
                simulation.rig.note_move();
                body::place(&mut body, &state);
                body.reset_physics_interpolation();
                simulation.rig.note_teleport();
                for link in simulation.rig.links() {
                    link.follow_loss();
                    link.visual.drop_loose();
                }
                simulation.attachments.restore(&simulation.rig);
                true
            }
            (Ok(_), None) => false,
            (Err(error), _) => {
                report::error(&this, error);
                false
            }
        }
    }

    /// Puts the vehicle somewhere else, at rest or at `velocity`, with its wheels and its gear matched to that speed. Bodies that its wheels carry come along. In multiplayer, call it on the server.
    #[func(gd_self)]
    fn teleport(
        this: Gd<Self>,
        transform: Transform3D,
        #[opt(default = Vector3::ZERO)] velocity: Vector3,
    ) {
        let to = body::body_state(transform, velocity, Vector3::ZERO);
        let is_near = to.position.length().max(to.linear.length()) < FARTHEST;
        if !(to.is_sound() && is_near && transform.basis.determinant() > 0.0) {
            let message = format_args!(
                "cannot teleport to {transform} at {velocity}: both must be finite, and the basis a rotation"
            );
            return report::error(&this, message);
        }
        let simulation = Self::simulation_of(&this);
        if !simulation.decides() {
            return;
        }
        simulation.release_train();
        let from = body::state(&mut this.clone().upcast());
        let turn = to.rotation * from.rotation.inverse();
        for trailer in simulation.attachments.trailers(&this, &simulation.rig) {
            if let Some(old) = trailer.body().map(|mut body| body::state(&mut body)) {
                let position = to.position + turn * (old.position - from.position);
                relocate(&trailer, &BodyState { position, rotation: turn * old.rotation, ..to });
            }
        }
        relocate(&simulation.rig, &to);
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

pub(super) fn relocate(rig: &Rig, to: &BodyState) {
    rig.core.borrow_mut().forget_motion();
    rig.note_move();
    rig.note_teleport();
    if let Some(mut body) = rig.body() {
        body::place(&mut body, to);
        body.reset_physics_interpolation();
    }
}
