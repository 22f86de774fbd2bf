//! The methods that step a `KCC` by hand, and save and load its state.

use godot::prelude::*;
use ns_world::character::{CharacterNode, CharacterProblem};

use super::KCC;
use crate::support::report;

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl KCC {
    /// Makes one move of `delta` seconds now. Set [member manual_update] to stop the automatic one, and call this from the physics process after any platforms have moved. It does nothing on a client, or for a character that a client controls: those move once a tick.
    ///
    /// In the tick of a [method load_state], the moves that had been made since that state are replayed: against moving bodies where they were, up to two seconds ago, with no signals and no pushes.
    #[func(gd_self)]
    fn step(this: Gd<Self>, delta: f32) {
        let simulation = Self::simulation_of(&this);
        let kcc = &simulation.node;
        if !kcc.is_in_world() {
            kcc.report_error("step", "step works only in the tree of a running game");
        } else if !simulation.has_authority() {
            let advice = "the character moves by itself, once a tick";
            kcc.report(CharacterProblem::ServerOnly { call: "step()", advice });
        } else if !simulation.is_moved_by_network() && kcc.can_use_space("step") {
            simulation.make_move(delta);
        }
    }

    /// Whether the move that is being made is a replay. A processor must not deal damage or play a sound in one.
    #[func]
    fn is_resimulating(&self) -> bool {
        self.simulation.character.core().is_replaying()
    }

    /// The whole state: pose, velocities, inputs, ground, seat, interactions and the processors' variables. Settings are not in it. If a modifier has no identity, this logs an error and returns an empty array.
    #[func(gd_self)]
    fn save_state(this: Gd<Self>) -> PackedByteArray {
        let simulation = Self::simulation_of(&this);
        // A load of this state may be followed by a replay of the moves from here on.
        if let Some(space) = simulation.node.space() {
            space.collision().keep_history();
        }
        simulation.save().unwrap_or_default().into()
    }

    /// Restores what [method save_state] returned, with no signal of its own and no callback. The [NsInteractionAction] of a seat that it takes or leaves follows, and emits its signals. Providers and seats that are gone count as freed. Returns false, and changes nothing, if the state is damaged or names a resource that is missing.
    #[func(gd_self)]
    fn load_state(this: Gd<Self>, state: PackedByteArray) -> bool {
        let simulation = Self::simulation_of(&this);
        if !simulation.has_authority() {
            let advice = "call it on the server";
            simulation.node.report(CharacterProblem::ServerOnly { call: "load_state()", advice });
            return false;
        }
        simulation.load(state.as_slice()).map_err(|error| report::error(&this, error)).is_ok()
    }
}
