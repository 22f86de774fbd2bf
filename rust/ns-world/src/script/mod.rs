//! A game's own script in the world: stepped, predicted and rolled back as a character is.
//!
//! The script keeps its state and its inputs in properties of its node, and names those in two lists.
//! [`PredictedScript`] reads and writes them through [`ScriptNode`]. One tick, on any peer that simulates:
//!
//! 1. The inputs are set to the values that the server runs this tick with.
//! 2. The script's `_predicted_tick` runs. It may draw random numbers, emit events and spawn nodes. Each of
//!    those changes the state, so that a rollback undoes it.
//! 3. The collision scene is told where the node's bodies have gone.
//!
//! | Module | Says |
//! |---|---|
//! | This one | How one tick is run, and what a script may call in it |
//! | [`replication`] | How the server, a predicting client and the other clients each step the script |
//! | [`observer`] | What a client shows of a script that it does not predict |
//! | [`declarations`], [`value`], [`state`], [`input`] | What the state and the inputs are, and how they travel |
//! | [`events`] | How each peer emits each event once |
//! | [`spawning`] | How nodes are spawned and despawned |
//! | [`saving`] | What a checkpoint holds of a script |
//! | [`queries`] | How a ray or a sphere finds the world of the tick that is being run |

mod declarations;
mod events;
mod input;
mod node;
mod observer;
mod queries;
mod replication;
mod saving;
mod spawning;
mod state;
mod value;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ns_core::{Ease, Tick, Variable};
use ns_net::{Caller, Controller, Frame, Role, Sharing};

pub use self::declarations::{InputProperty, ScriptDeclarations, StateProperty, UnsuitableRange};
use self::events::EmittedEvents;
pub use self::node::{ScriptNode, ScriptProblem};
pub use self::queries::{Cast, CastWorld};
pub(crate) use self::saving::SavedScript;
use self::spawning::Spawning;
pub use self::state::ScriptState;
use self::state::{BuiltInState, RandomSequence};
pub use self::value::{NumberKind, PropertyValue};
use crate::Entity;

/// A script together with its node.
///
/// Most methods may run scripts, which may call back or free the node.
pub struct PredictedScript<N: ScriptNode> {
    /// The engine's side of the script.
    pub node: N,
    /// The script's place in the tick and on the network.
    pub entity: Entity<Self>,
    declarations: RefCell<Rc<ScriptDeclarations>>,
    /// The last good value of each state property. It stands in for one that cannot be read.
    last_values: RefCell<Vec<PropertyValue>>,
    built_in: RefCell<BuiltInState>,
    /// Whether `built_in` has been given its random numbers.
    is_seeded: Cell<bool>,
    /// The value that the game has given `controller_peer` on this machine.
    chosen_controller: Cell<Controller>,
    /// The past tick that is being run again, from a rollback's start to its end.
    replayed_tick: Cell<Option<Tick>>,
    emitted_events: RefCell<EmittedEvents>,
    spawning: Spawning<N>,
    /// What is left of the gap that hides the last correction.
    ease: Cell<Option<Ease>>,
    /// The copy has just gone from predicting to observing, which moves it back in time.
    was_owner: Cell<bool>,
}

impl<N: ScriptNode> PredictedScript<N> {
    /// A script that is in no world yet.
    pub fn new(node: N) -> Self {
        Self {
            node,
            entity: Entity::default(),
            declarations: RefCell::default(),
            last_values: RefCell::default(),
            built_in: RefCell::default(),
            is_seeded: Cell::default(),
            chosen_controller: Cell::default(),
            replayed_tick: Cell::default(),
            emitted_events: RefCell::default(),
            spawning: Spawning::default(),
            ease: Cell::default(),
            was_owner: Cell::default(),
        }
    }

    /// The value of `controller_peer`. A client has the server's, unless the script follows the
    /// controller of a body above it.
    pub fn controller_peer(&self) -> Controller {
        let is_servers = self.role().is_following() && self.inherited_controller().is_none();
        if is_servers { self.entity.controller() } else { self.chosen_controller.get() }
    }

    /// Sets `controller_peer`. Returns false, and changes nothing, on a client that follows the server.
    pub fn set_controller_peer(&self, controller: Controller) -> bool {
        if self.role().is_following() {
            return controller == self.controller_peer();
        }
        self.chosen_controller.set(controller);
        Entity::set_controller(self, self.inherited_controller().unwrap_or(controller));
        true
    }

    /// Whether the tick that is being run has been run before.
    pub fn is_resimulating(&self) -> bool {
        self.replayed_tick.get().is_some()
    }

    /// The next random number. The server and every replay get the same.
    pub fn random_bits(&self) -> u64 {
        if self.may_call("a random number") {
            self.seed_if_new();
            return self.built_in.borrow_mut().random.next();
        }
        // Drawing from the sequence here would put it out of step with the server's.
        self.node.new_seed()
    }

    /// Records an event, which each peer then tells the game of once.
    pub fn emit_once(&self, name: &str, arguments: Vec<PropertyValue>) {
        if self.may_call("emit_once()") {
            let result = self.built_in.borrow_mut().events.add(name, arguments);
            if let Err(problem) = result {
                self.node.report(problem);
            }
        }
    }

    fn role(&self) -> Role {
        self.entity.network.role()
    }

    /// Whether `call` may change the state now. On a client it may only as part of a prediction: in a
    /// predicted script's tick, or in the step of a character or a vehicle.
    fn may_call(&self, call: &str) -> bool {
        let is_predicting = self.is_resimulating()
            || matches!(self.entity.network.caller(), Caller::PredictedScript | Caller::Step);
        let may_call = match self.role() {
            Role::Authority => true,
            Role::Owner => is_predicting,
            Role::Observer | Role::Waiting | Role::Hidden => false,
        };
        if !may_call {
            self.node.report(ScriptProblem::NotPredicted(call));
        }
        may_call
    }

    /// The controller of the character, vehicle or script above, if this script has none of its own.
    fn inherited_controller(&self) -> Option<Controller> {
        let network = &self.entity.network;
        let has_own = self.chosen_controller.get() != Controller::AUTHORITY || network.is_spawned();
        if has_own { None } else { network.controller_of_body_above() }
    }

    /// Brings the declarations and the controller up to date, and tells the session what follows from them.
    fn refresh(&self) {
        let declarations = self.declarations();
        if self.role() == Role::Authority {
            self.seed_if_new();
            let controller = self.inherited_controller().unwrap_or(self.chosen_controller.get());
            Entity::set_controller(self, controller);
        }
        let network = &self.entity.network;
        network.set_sharing(Sharing {
            // The weapon of a character that has lost its player stays private.
            is_predicted_by_all: self.chosen_controller.get().is_nobody(),
            is_part_of_body_above: !network.is_spawned(),
            is_passive: declarations.inputs.is_empty(),
        });
    }

    fn declarations(&self) -> Rc<ScriptDeclarations> {
        if let Some(declarations) = self.node.take_new_declarations() {
            self.declarations.replace(Rc::new(declarations));
            self.last_values.take();
            self.last_values.replace(self.read_values());
        }
        self.declarations.borrow().clone()
    }

    fn seed_if_new(&self) {
        if !self.is_seeded.replace(true) {
            let random = RandomSequence(self.node.new_seed());
            let spawn_key = self.node.new_seed();
            let built_in = &mut *self.built_in.borrow_mut();
            built_in.random = random;
            built_in.spawn_key = spawn_key;
        }
    }

    /// Runs one tick with the inputs in `frame`, and returns the values that it gave them.
    fn run_tick(&self, frame: &Frame, delta: f32) -> Vec<Variable> {
        self.built_in.borrow_mut().events.begin_tick(delta);
        if self.built_in.borrow().is_despawned {
            return Vec::new();
        }
        let inputs = input::unpack(&self.declarations().inputs, frame);
        self.write_inputs(&inputs);

        // Offline there are no replays, so the check is made in the live ticks.
        let network = &self.entity.network;
        let checks_variables = network.settings().always_replay
            && (self.is_resimulating() || network.view_tick().is_none());
        network.call_as(Caller::PredictedScript, || self.node.run_tick(delta, checks_variables));

        self.last_values.replace(self.read_values());
        self.node.publish_bodies(self.replayed_tick.get());
        inputs
    }

    /// Runs a live tick with an input that was given on this machine.
    fn run_tick_with_own_input(&self, frame: &Frame, delta: f32) {
        // The tick uses rounded values, as the server's does. The exact ones are put back afterwards,
        // unless the tick has changed an input, as it does to use up a press.
        let exact_inputs = self.read_inputs();
        let used_inputs = self.run_tick(frame, delta);
        for (index, (exact, used)) in exact_inputs.iter().zip(&used_inputs).enumerate() {
            if exact != used && self.node.read_input(index).as_ref() == Some(used) {
                self.node.write_input(index, exact);
            }
        }
    }

    /// The present value of each input, within its range.
    fn read_inputs(&self) -> Vec<Variable> {
        let read = |(index, input): (usize, &InputProperty)| {
            let value = self.node.read_input(index);
            if value.as_ref().is_some_and(|value| input.is_cut_by_default(value)) {
                self.node.report(ScriptProblem::InputCut(&input.name));
            }
            input.limited(value)
        };
        self.declarations().inputs.iter().enumerate().map(read).collect()
    }

    fn write_inputs(&self, inputs: &[Variable]) {
        for (index, value) in inputs.iter().enumerate() {
            if self.node.read_input(index).as_ref() != Some(value) {
                self.node.write_input(index, value);
            }
        }
    }

    /// The present value of each state property. One that is not finite is set back first.
    fn read_values(&self) -> Vec<PropertyValue> {
        let declarations = self.declarations.borrow().clone();
        let read = |(index, property): (usize, &StateProperty)| {
            let last_value = || self.last_values.borrow().get(index).cloned();
            let value = match self.node.read_state(index) {
                Some(value) if !value.is_finite() => {
                    self.node.report(ScriptProblem::StateNotFinite(&property.name));
                    last_value().inspect(|last| self.node.write_state(index, last))
                }
                value => value.or_else(last_value),
            };
            value.unwrap_or(PropertyValue::Simple(Variable::Bool(false)))
        };
        declarations.state.iter().enumerate().map(read).collect()
    }

    /// Sets a state property if it has another value, so that its setter runs only for a change.
    fn write_value(&self, index: usize, value: &PropertyValue) {
        if value.is_finite() && self.node.read_state(index).as_ref() != Some(value) {
            self.node.write_state(index, value);
        }
    }

    fn state(&self) -> ScriptState {
        let declarations = self.declarations();
        let values = self.read_values();
        ScriptState { values, built_in: self.built_in.borrow().clone(), declarations }
    }

    fn set_state(&self, state: &ScriptState) {
        self.built_in.replace(state.built_in.clone());
        self.is_seeded.set(true);
        self.set_active(!state.built_in.is_despawned);
        for (index, value) in state.values.iter().enumerate() {
            self.write_value(index, value);
        }
    }

    /// Tells the game of the events that it has not heard of. `delta` is the time since the last call.
    fn emit_events(&self, delta: f32) {
        let due = self.emitted_events.borrow_mut().take_due(&self.built_in.borrow().events, delta);
        for (name, arguments) in due {
            let emit = || self.node.emit_event(&name, &arguments);
            self.entity.network.call_as(Caller::EveryPeer, emit);
        }
    }
}
