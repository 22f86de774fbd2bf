//! An entity: what the world keeps for one [`Simulated`] thing. It steps the thing according to its
//! role, and on the controlling client it predicts and reconciles.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use ns_core::{ObjectId, Tick};
use ns_net::{Audience, Controller, Frame, NetworkHandle, Replicated, Role, SyncMode};

use crate::{Integration, PredictionCheck, Predictions, ScheduleHandle, Simulated, Stepped, World};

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
        if role == Role::Authority || thing.is_replicated() { role } else { Role::Authority }
    }

    fn step(&self, thing: &T, delta: f32) {
        let Some(delta) = thing.begin_step(delta) else { return };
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
        let now = self.network.now();
        match T::INTEGRATION {
            Integration::InStep => {
                if let Some((tick, actual)) = self.take_server_state(thing) {
                    self.reconcile(thing, tick, actual, delta);
                }
                let input = self.input_sent_on(now).unwrap_or_default();
                let has_simulated = thing.step_as_owner(&input, delta);
                self.record(thing, now, input);
                has_simulated
            }
            Integration::ByEngine if self.has_server_state.get() => {
                thing.step_as_owner(&self.input_sent_on(now).unwrap_or_default(), delta)
            }
            Integration::ByEngine => {
                thing.hold_still(Role::Waiting);
                false
            }
        }
    }

    /// Records where the engine has moved a rigid body in the last tick, and reconciles it.
    fn reconcile_rigid_body(&self, thing: &T, delta: f32) {
        let server_state = self.take_server_state(thing);
        let has_predicted = self.has_server_state.get();
        if !has_predicted && server_state.is_none() {
            return;
        }
        thing.before_reconciling(server_state.as_ref().map(|(_, actual)| actual), delta);
        let last_tick = self.network.now() - 1;
        if has_predicted && let Some(input) = self.input_sent_on(last_tick) {
            self.record(thing, last_tick, input);
        }
        match server_state {
            Some((tick, actual)) => self.reconcile(thing, tick, actual, delta),
            None => thing.after_reconciling(),
        }
    }

    /// Reconciliation: checks the prediction against `actual`, the server's state at the end of `tick`.
    fn reconcile(&self, thing: &T, tick: Tick, actual: T::State, delta: f32) {
        let is_hand_over = !self.has_server_state.replace(true);
        // Scripts run in a replay, so the list must not be borrowed meanwhile.
        let mut predictions = self.predictions.take();

        // 1. Compare. A prediction that was right needs nothing more.
        let check = predictions.check(tick, |predicted| T::difference(predicted, &actual));
        if check == PredictionCheck::Right && !self.network.settings().always_replay {
            self.predictions.replace(predictions);
            return thing.after_reconciling();
        }

        // 2. Roll back to the server's state.
        let last_tick = self.network.now() - 1;
        let start = Predictions::<T::State>::rollback_tick(tick, last_tick);
        let mut rollback = thing.restore(start, &actual, delta);

        // 3. Replay the inputs that the server has not run yet.
        predictions.replay(start, actual, last_tick, |tick, input| {
            thing.replay(&mut rollback, tick, input, delta)
        });
        self.predictions.replace(predictions);

        // 4. Ease what is drawn over the jump, and tell the game if the prediction was wrong.
        let distance = thing.end_rollback(rollback, is_hand_over, delta);
        thing.after_reconciling();
        if let PredictionCheck::Wrong(difference) = check {
            self.network.report_correction(difference, distance);
        }
    }

    fn take_server_state(&self, thing: &T) -> Option<(Tick, T::State)> {
        let (tick, frame) = self.network.take_server_state()?;
        Some((tick, thing.decode_state(tick, &frame)?))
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

    fn waits_for_tweens(&self) -> bool {
        self.with(T::waits_for_tweens)
    }

    fn predicts_rigid_body(&self) -> bool {
        T::INTEGRATION == Integration::ByEngine
            && self.with(|thing| Entity::role(thing) == Role::Owner)
    }

    fn reconcile_before_scripts(&self, delta: f32) {
        self.with(|thing| thing.entity().reconcile_rigid_body(thing, delta));
    }

    fn is_drawn(&self) -> bool {
        self.with(T::is_drawn)
    }

    fn draw(self: Rc<Self>, delta: f32) {
        self.with(|thing| thing.draw(delta));
    }
}

impl<T: Simulated> Replicated for Driver<T> {
    fn controller(&self) -> Option<Controller> {
        self.with(|thing| Some(thing.entity().controller()))
    }

    fn set_controller(&self, controller: Controller) {
        self.with(|thing| Entity::set_controller(thing, controller));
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
