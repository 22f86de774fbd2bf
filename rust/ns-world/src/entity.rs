//! An entity: what the world keeps for one [`Simulated`] thing. It steps the thing according to its
//! role, and on the controlling client it predicts and reconciles.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use glam::Affine3A;
use ns_core::{ObjectId, Tick};
use ns_net::level::Saveable;
use ns_net::{Audience, Controller, Frame, NetworkHandle, Replicated, Role, SyncMode};

use crate::rollback::rollback_tick;
use crate::{
    GroupCandidate, Integration, ParallelStep, PredictionCheck, Predictions, Replayed,
    ScheduleHandle, Simulated, Stepped, World,
};

/// Ties a simulated thing to the tick and the network. The thing holds it as a field.
pub struct Entity<T: Simulated> {
    /// The thing's handle on its session.
    pub network: NetworkHandle,
    controller: Cell<Controller>,
    driver: RefCell<Option<Rc<Driver<T>>>>,
    schedule_handle: RefCell<Option<ScheduleHandle>>,
    predictions: RefCell<Predictions<T::State>>,
    /// The last input that was sent to the server, and its tick.
    sent_input: RefCell<Option<(Tick, Frame)>>,
    /// Whether the server has sent a state since this copy became the owner.
    has_server_state: Cell<bool>,
    /// The thing's pose in the newest of those states.
    server_pose: Cell<Option<Affine3A>>,
    /// The server's state that has arrived in this tick.
    check: RefCell<Option<CheckedState>>,
    /// It is `Some` during a rollback.
    rollback: RefCell<Option<T::Rollback>>,
}

/// A state from the server, and how the prediction for its tick compares with it.
struct CheckedState {
    tick: Tick,
    frame: Frame,
    check: PredictionCheck,
}

impl<T: Simulated> Default for Entity<T> {
    fn default() -> Self {
        Self {
            network: NetworkHandle::default(),
            controller: Cell::default(),
            driver: RefCell::default(),
            schedule_handle: RefCell::default(),
            predictions: RefCell::default(),
            sent_input: RefCell::default(),
            has_server_state: Cell::default(),
            server_pose: Cell::default(),
            check: RefCell::default(),
            rollback: RefCell::default(),
        }
    }
}

impl<T: Simulated> Entity<T> {
    /// Call when the thing's node enters the tree. It is then stepped whenever `is_running` is true.
    pub fn enter(thing: &Rc<T>, world: &World, node: ObjectId, is_running: Box<dyn Fn() -> bool>) {
        let entity = thing.entity();
        let new_driver = || Rc::new(Driver(Rc::downgrade(thing)));
        let driver = Rc::downgrade(entity.driver.borrow_mut().get_or_insert_with(new_driver));
        let handle = world.add_member(T::PHASE, driver.clone(), is_running);
        entity.schedule_handle.replace(Some(handle));
        entity.network.enter(world.network(), node, driver, SyncMode::Body);
    }

    /// Call when the node leaves the tree.
    pub fn exit(&self) {
        self.schedule_handle.take();
        self.network.exit();
    }

    /// Whose input drives the thing.
    pub fn controller(&self) -> Controller {
        self.controller.get()
    }

    /// Gives the thing another controller. Scripts may run.
    pub fn set_controller(thing: &T, controller: Controller) {
        if thing.entity().controller.replace(controller) != controller {
            thing.controller_changed();
        }
    }

    /// The part that this machine's copy of the thing plays.
    pub fn role(thing: &T) -> Role {
        let role = thing.entity().network.role();
        let follows =
            role == Role::Authority || thing.entity().network.is_played() || thing.is_replicated();
        if follows { role } else { Role::Authority }
    }

    fn step(&self, thing: &T, delta: f32) {
        let Some(delta) = thing.begin_step(self.network.own_time(delta)) else { return };
        let role = Self::role(thing);
        let has_simulated = match role {
            Role::Authority => thing.step_as_authority(self.network.remote_input(), delta),
            Role::Owner => self.predict(thing, delta),
            Role::Observer => thing.step_as_observer(delta),
            Role::Waiting | Role::Hidden => {
                thing.hold_still(role);
                false
            }
        };
        if has_simulated {
            thing.end_step(role, delta);
        }
    }

    /// Steps the owner's copy with the input that the server will get for this tick.
    fn predict(&self, thing: &T, delta: f32) -> bool {
        if T::INTEGRATION == Integration::ByEngine && !self.has_server_state.get() {
            thing.hold_still(Role::Waiting);
            return false;
        }
        let now = self.network.now();
        let input = self.input_sent_on(now).unwrap_or_default();
        let has_simulated = thing.step_as_owner(&input, delta);
        if T::INTEGRATION != Integration::ByEngine {
            self.record(thing, now, input);
        }
        has_simulated
    }

    /// Reconciliation, first part: checks the prediction against the server's state of `start`, if that
    /// has just arrived. Returns whether the group must be replayed.
    fn check_prediction(&self, thing: &T, start: Tick) -> bool {
        let last_tick = self.network.now() - 1;
        if T::INTEGRATION == Integration::ByEngine
            && self.has_server_state.get()
            && let Some(input) = self.input_sent_on(last_tick)
        {
            self.record(thing, last_tick, input);
        }
        if T::INTEGRATION == Integration::InTick
            && self.predictions.borrow().state_of(last_tick).is_some()
        {
            let state = thing.predicted_state(last_tick);
            self.predictions.borrow_mut().correct(last_tick, state);
        }
        self.check.take();
        let Some((tick, frame)) = self.network.take_server_state() else { return false };
        // A newer snapshot has overtaken this one, without the packet that holds the thing.
        if tick < start
            && self.predictions.borrow().state_of(start).is_some()
            && rollback_tick(tick, last_tick) == tick
        {
            return false;
        }
        let Some(actual) =
            thing.prepare_rollback().then(|| thing.decode_state(tick, &frame)).flatten()
        else {
            return false;
        };
        self.has_server_state.set(true);
        self.server_pose.set(T::pose_in(&actual));
        let check = self.predictions.borrow_mut().check(tick, |own| T::difference(own, &actual));
        let needs_replay = check != PredictionCheck::Right || self.network.settings().always_replay;
        self.check.replace(Some(CheckedState { tick, frame, check }));
        needs_replay
    }

    /// Goes back to the end of `start`: to the server's state if that has just arrived, and otherwise
    /// to the predicted one.
    fn restore(&self, thing: &T, start: Tick, delta: f32) {
        if !thing.prepare_rollback() {
            return;
        }
        // The state is decoded again, because the body that the thing stands on has been restored since.
        let arrived = self.check.borrow().as_ref().map(|it| (it.tick, it.frame.clone()));
        let actual = arrived.and_then(|(tick, frame)| thing.decode_state(tick, &frame));
        // Scripts may run, so the list must not be borrowed meanwhile.
        let mut predictions = self.predictions.take();
        if let Some(actual) = actual {
            predictions.correct(start, actual);
        }
        let rollback = predictions.state_of(start).map(|state| thing.restore(start, state, delta));
        self.predictions.replace(predictions);
        self.rollback.replace(rollback);
    }

    fn replay(&self, thing: &T, tick: Tick, delta: f32) {
        let Some(mut rollback) = self.rollback.take() else { return };
        let input = self.predictions.borrow().input_of(tick);
        thing.replay(&mut rollback, tick, &input, delta);
        self.rollback.replace(Some(rollback));
    }

    fn record_replayed(&self, thing: &T, tick: Tick) {
        if self.rollback.borrow().is_some() {
            let state = thing.predicted_state(tick);
            self.predictions.borrow_mut().correct(tick, state);
        }
    }

    /// Eases what is drawn over the jump, and tells the game if the prediction was wrong.
    fn end_rollback(&self, thing: &T, delta: f32) {
        let Some(rollback) = self.rollback.take() else { return };
        let distance = thing.end_rollback(rollback, delta);
        if let Some(CheckedState { check: PredictionCheck::Wrong(difference), .. }) =
            self.check.take()
        {
            self.network.report_correction(difference, distance);
        }
    }

    fn record(&self, thing: &T, tick: Tick, input: Frame) {
        let state = thing.predicted_state(tick);
        self.predictions.borrow_mut().record(tick, input, state);
    }

    fn input_sent_on(&self, tick: Tick) -> Option<Frame> {
        match &*self.sent_input.borrow() {
            Some((sent_on, input)) if *sent_on == tick => Some(input.clone()),
            _ => None,
        }
    }
}

/// Answers the tick and the session for a simulated thing, so that the thing needs only one trait.
struct Driver<T>(Weak<T>);

impl<T: Simulated> Driver<T> {
    /// Visits the thing. If it has been freed, the answer is the default one.
    fn with<R: Default>(&self, visit: impl FnOnce(&T) -> R) -> R {
        self.0.upgrade().map(|thing| visit(&thing)).unwrap_or_default()
    }
}

impl<T: Simulated> Stepped for Driver<T> {
    fn step(self: Rc<Self>, delta: f32) {
        self.with(|thing| thing.entity().step(thing, delta));
    }

    fn as_parallel_step(self: Rc<Self>) -> Option<Rc<dyn ParallelStep>> {
        self.0.upgrade()?.as_parallel_step()
    }

    fn waits_for_tweens(&self) -> bool {
        self.with(T::waits_for_tweens)
    }

    fn is_group_candidate(&self, is_choosing: bool) -> bool {
        let Some(thing) = self.0.upgrade() else { return false };
        match Entity::role(&*thing) {
            Role::Owner => true,
            Role::Observer => thing
                .as_group_body()
                .is_some_and(|body| is_choosing || body.membership().is_member()),
            _ => false,
        }
    }

    fn as_group_candidate(self: Rc<Self>) -> Option<GroupCandidate> {
        let thing = self.0.upgrade()?;
        let is_owner = Entity::role(&*thing) == Role::Owner;
        Some(GroupCandidate {
            session: thing.entity().network.session()?,
            owned: if is_owner { Some(self) } else { None },
            body: thing.as_group_body(),
        })
    }

    fn is_drawn(&self) -> bool {
        self.with(T::is_drawn)
    }

    fn draw(self: Rc<Self>, delta: f32) {
        self.with(|thing| thing.draw(thing.entity().network.own_time(delta)));
    }
}

impl<T: Simulated> Replayed for Driver<T> {
    fn needs_replay(&self, start: Tick, _delta: f32) -> bool {
        self.with(|thing| thing.entity().check_prediction(thing, start))
    }

    fn restore(&self, start: Tick, delta: f32) {
        self.with(|thing| thing.entity().restore(thing, start, delta));
    }

    fn replay(&self, tick: Tick, delta: f32) {
        self.with(|thing| thing.entity().replay(thing, tick, delta));
    }

    fn record(&self, tick: Tick) {
        self.with(|thing| thing.entity().record_replayed(thing, tick));
    }

    fn end_rollback(&self, delta: f32) {
        self.with(|thing| thing.entity().end_rollback(thing, delta));
    }
}

impl<T: Simulated> Replicated for Driver<T> {
    fn controller(&self) -> Option<Controller> {
        self.with(|thing| Some(thing.entity().controller()))
    }

    fn set_controller(&self, controller: Controller) {
        self.with(|thing| Entity::set_controller(thing, controller));
    }

    fn as_saveable(self: Rc<Self>) -> Option<Rc<dyn Saveable>> {
        self.0.upgrade()?.as_saveable()
    }

    fn removed(&self, _ancestors: u8) {
        self.with(T::removed);
    }

    fn dependencies(&self) -> Vec<ObjectId> {
        self.with(T::dependencies)
    }

    fn carriers(&self) -> Vec<ObjectId> {
        self.with(T::carriers)
    }

    fn towed_bodies(&self) -> Vec<ObjectId> {
        self.with(T::towed_bodies)
    }

    fn server_pose(&self) -> Option<Affine3A> {
        self.with(|thing| {
            let entity = thing.entity();
            match Entity::role(thing) {
                Role::Owner => entity.server_pose.get().filter(|_| entity.has_server_state.get()),
                Role::Observer => {
                    thing.pose_in_public_state(entity.network.newest_public_state()?.1)
                }
                _ => None,
            }
        })
    }

    fn role_changed(&self, before: Role) {
        self.with(|thing| {
            thing.entity().predictions.take();
            thing.entity().has_server_state.set(false);
            thing.role_changed(before);
        });
    }

    fn encode_state(&self, audience: Audience) -> Option<Frame> {
        self.with(|thing| thing.encode_state(audience))
    }

    fn encode_input(&self) -> Frame {
        self.with(|thing| {
            if Entity::role(thing) == Role::Authority {
                return Frame::default();
            }
            let entity = thing.entity();
            let input = thing.encode_input();
            entity.sent_input.replace(Some((entity.network.now(), input.clone())));
            input
        })
    }
}
