//! Spawning and despawning, in a way that a rollback can undo.
//!
//! A spawned node's name comes from its spawner's state, so the server and a predicting client choose the
//! same one, and the session then matches the two copies. On that client:
//!
//! | What happens | The copy |
//! |---|---|
//! | A replay spawns it again | Is the same node, set back to how it began |
//! | A replay does not spawn it | Is freed |
//! | The server does not confirm it in time | Is freed |
//! | The server's copy has gone, or is no longer relevant | Is freed |
//!
//! `despawn()` only sets a flag in the state, which makes the node inactive. The server frees it a second
//! later, when every client has seen that state and the events in it.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use glam::Affine3A;
use ns_core::Tick;
use ns_net::{Controller, Frame, Role};

use super::state::{BuiltInState, RandomSequence};
use super::{PredictedScript, PropertyValue, ScriptNode, ScriptState};
use crate::Entity;

/// A server keeps a despawned node for this long, in seconds.
const DESPAWNED_LIFETIME: f32 = 1.0;
/// A client frees a node that it has spawned if the server has not confirmed it after this long, in
/// seconds. That is longer than any round trip that can be predicted.
const CONFIRMATION_TIME: f32 = 3.0;

/// A node that a client has spawned in a prediction.
struct PredictedSpawn<N: ScriptNode> {
    /// The spawner's count of spawns before this one.
    number: u32,
    /// The file of its scene.
    file: String,
    /// The values that its state properties had before the spawner set any.
    first_values: Vec<PropertyValue>,
    script: Weak<PredictedScript<N>>,
}

/// What a script keeps of its own spawn and despawn, and of the nodes that it spawns.
pub(super) struct Spawning<N: ScriptNode> {
    predicted_spawns: RefCell<Vec<PredictedSpawn<N>>>,
    /// If a replay has spawned this node: the last tick that has been run for it since, or else the tick
    /// of that spawn.
    last_replayed_tick: Cell<Option<Tick>>,
    /// Where the node was before that replay set it back, unless a rollback of its own eases that jump.
    pose_before_replay: Cell<Option<Affine3A>>,
    /// For how long the node has been despawned on a server, or unconfirmed on a client, in seconds.
    waiting_time: Cell<f32>,
    is_inactive: Cell<bool>,
    has_appeared: Cell<bool>,
    is_freed: Cell<bool>,
}

impl<N: ScriptNode> Default for Spawning<N> {
    fn default() -> Self {
        Self {
            predicted_spawns: RefCell::default(),
            last_replayed_tick: Cell::default(),
            pose_before_replay: Cell::default(),
            waiting_time: Cell::default(),
            is_inactive: Cell::default(),
            has_appeared: Cell::default(),
            is_freed: Cell::default(),
        }
    }
}

impl<N: ScriptNode> PredictedScript<N> {
    /// Adds an instance of `scene` at `pose`, with this script's controller. Its first tick is the next.
    pub fn spawn(&self, scene: &N::Scene, pose: Affine3A) -> Option<Rc<Self>> {
        if !self.may_call("spawn()") {
            return None;
        }
        let file = self.node.file_of(scene)?;
        self.refresh();

        // 1. Take the new node's identity from this script's state.
        let (number, built_in) = {
            let own = &mut *self.built_in.borrow_mut();
            let number = own.spawn_count;
            own.spawn_count = number.wrapping_add(1);
            let spawn_key = own.spawn_key ^ ns_core::key(&file) ^ u64::from(number);
            let built_in = BuiltInState {
                random: RandomSequence(own.random.next()),
                spawn_key: RandomSequence(spawn_key).next(),
                ..BuiltInState::default()
            };
            (number, built_in)
        };

        // 2. Make the node, unless an earlier run of this tick has.
        let (spawned, values) = match self.find_predicted_spawn(number, &file) {
            Some((spawned, values)) => {
                let is_eased_here = spawned.is_active() && !spawned.is_resimulating();
                spawned
                    .spawning
                    .pose_before_replay
                    .set(spawned.node.pose().filter(|_| is_eased_here));
                (spawned, values)
            }
            None => self.make_spawn(scene, file, number, built_in.spawn_key, pose)?,
        };

        // 3. Give it its first state.
        spawned.set_state(&ScriptState { values, built_in, ..ScriptState::default() });
        spawned.node.set_pose(pose);
        spawned.spawning.last_replayed_tick.set(self.replayed_tick.get());
        Some(spawned)
    }

    /// Makes the node inactive on every peer, and then frees it.
    pub fn despawn(&self) {
        if self.may_call("despawn()") {
            self.built_in.borrow_mut().is_despawned = true;
            self.set_active(false);
        }
    }

    /// Whether the node is shown and takes part in the game.
    pub fn is_active(&self) -> bool {
        !self.spawning.is_inactive.get()
    }

    fn find_predicted_spawn(
        &self,
        number: u32,
        file: &str,
    ) -> Option<(Rc<Self>, Vec<PropertyValue>)> {
        let spawns = self.spawning.predicted_spawns.borrow();
        let spawn = spawns.iter().rfind(|spawn| spawn.number == number && spawn.file == file)?;
        let script = spawn.script.upgrade().filter(|script| !script.spawning.is_freed.get())?;
        Some((script, spawn.first_values.clone()))
    }

    /// Makes a new node, and returns it with the values of its state properties.
    fn make_spawn(
        &self,
        scene: &N::Scene,
        file: String,
        number: u32,
        spawn_key: u64,
        pose: Affine3A,
    ) -> Option<(Rc<Self>, Vec<PropertyValue>)> {
        let spawned = self.node.instantiate(scene, &format!("_{spawn_key:016x}"), pose)?;
        let controller = self.controller_of_spawns();
        spawned.entity.network.mark_as_spawned(&file);
        spawned.chosen_controller.set(controller);
        Entity::set_controller(&*spawned, controller);
        spawned.refresh();
        let values = spawned.read_values();
        if self.role() == Role::Owner {
            let script = Rc::downgrade(&spawned);
            let mut spawns = self.spawning.predicted_spawns.borrow_mut();
            spawns.retain(|spawn| spawn.script.strong_count() > 0);
            spawns.push(PredictedSpawn { number, file, first_values: values.clone(), script });
        }
        Some((spawned, values))
    }

    /// A spawned node is predicted by the same clients as its spawner.
    fn controller_of_spawns(&self) -> Controller {
        let peer = self.entity.network.controlling_peer();
        match peer.and_then(|peer| Controller::new(peer.into()).ok()) {
            Some(controller) => controller,
            None if self.controller_peer().is_nobody() => Controller::NOBODY,
            None => Controller::AI,
        }
    }

    pub(super) fn set_active(&self, is_active: bool) {
        let is_active = is_active && !self.spawning.is_freed.get();
        self.spawning.has_appeared.update(|has_appeared| has_appeared || is_active);
        if self.spawning.is_inactive.replace(!is_active) == is_active {
            self.node.set_active(is_active);
        }
    }

    /// Whether this is a client's copy of a spawned node that has not been shown yet.
    pub(super) fn waits_to_appear(&self) -> bool {
        self.entity.network.is_spawned() && !self.spawning.has_appeared.get()
    }

    /// Notes that a rollback has given this node a state, so that each later tick must be run.
    pub(super) fn note_restored(&self) {
        self.spawning.last_replayed_tick.take();
    }

    /// Whether a replay must run `tick` for this node, which it then counts as run. It must not if the
    /// replay has only just spawned the node.
    pub(super) fn is_due_in_replay(&self, tick: Tick) -> bool {
        let Some(last_tick) = self.spawning.last_replayed_tick.get() else { return true };
        self.spawning.last_replayed_tick.set(Some(last_tick.max(tick)));
        tick > last_tick
    }

    /// After a rollback: frees the nodes that this script has not spawned after all, and brings the ones
    /// that it has spawned again up to the present.
    pub(super) fn settle_spawns(&self, delta: f32) {
        let spawn_count = self.built_in.borrow().spawn_count;
        let mut spawns = self.spawning.predicted_spawns.take();
        spawns.retain(|spawn| {
            let Some(script) = spawn.script.upgrade() else { return false };
            let is_undone =
                spawn.number >= spawn_count && script.entity.network.is_unconfirmed_spawn();
            if is_undone {
                script.free();
            } else {
                script.catch_up(delta);
            }
            !is_undone
        });
        self.spawning.predicted_spawns.borrow_mut().append(&mut spawns);
    }

    /// A node that a replay has spawned had no state at the replay's start, so it need not have been
    /// part of that replay. This runs the ticks that it has missed.
    fn catch_up(&self, delta: f32) {
        let Some(reached_tick) = self.spawning.last_replayed_tick.take() else { return };
        for tick in reached_tick + 1..self.entity.network.now() {
            self.replayed_tick.set(Some(tick));
            self.run_tick(&Frame::default(), delta);
        }
        self.replayed_tick.set(None);
        self.settle_spawns(delta);
        self.ease_from(self.spawning.pose_before_replay.take());
    }

    /// After a live tick: frees the node if it has waited for long enough.
    pub(super) fn update_lifetime(&self, delta: f32) {
        let network = &self.entity.network;
        let is_despawned = self.role() == Role::Authority && self.built_in.borrow().is_despawned;
        let lifetime = if network.is_unconfirmed_spawn() {
            CONFIRMATION_TIME
        } else if !is_despawned {
            return self.spawning.waiting_time.set(0.0);
        } else if network.session().is_some_and(|session| session.is_server()) {
            DESPAWNED_LIFETIME
        } else {
            0.0
        };
        self.spawning.waiting_time.update(|time| time + delta);
        if self.spawning.waiting_time.get() >= lifetime {
            // A client that loads the level later must not keep its copy either.
            if is_despawned
                && !network.is_spawned()
                && let Some(holder) = self.node.holder()
            {
                network.remove_for_good(holder, 0);
            }
            self.free();
        }
    }

    /// Call when the role has changed. A spawned node's copy lasts only while the server sends its state.
    /// If the node becomes relevant again, the server has the client make a new one.
    pub(super) fn free_if_no_longer_sent(&self) {
        let is_sent = matches!(self.role(), Role::Owner | Role::Observer);
        if self.entity.network.is_spawned() && !is_sent {
            self.free();
        }
    }

    pub(super) fn free(&self) {
        if !self.spawning.is_freed.replace(true) {
            self.built_in.borrow_mut().is_despawned = true;
            self.set_active(false);
            self.node.free();
        }
    }
}
