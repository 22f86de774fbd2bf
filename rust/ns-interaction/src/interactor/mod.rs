//! The rules, as they apply to one user.

mod checks;
mod ending;
mod input;
mod lag;
mod offers;
mod predicting;
mod reach;
mod runner;
mod scan;
mod seating;
mod serving;

use std::rc::Rc;

pub use self::lag::Clock;
pub(crate) use self::predicting::Following;
pub(crate) use self::reach::SeenPoints;
pub(crate) use self::scan::Scratch;
pub(crate) use self::serving::Serving;
use crate::{
    Event, Host, Mode, Refusal, Request, Shared, State, Targets, User, UserId, UserSettings,
};

/// One user, in one game. It is made for a call and holds no state of its own.
pub struct Interactor<'a, H: Host> {
    host: &'a H,
    id: UserId,
    user: Shared<User<H::Run>>,
}

impl<'a, H: Host> Interactor<'a, H> {
    /// The rules for `user`, whom the host knows as `id`.
    pub fn new(host: &'a H, id: UserId, user: Shared<User<H::Run>>) -> Self {
        Self { host, id, user }
    }

    /// The rules for a user that the host still knows.
    pub fn find(host: &'a H, id: UserId) -> Option<Self> {
        Some(Self::new(host, id, host.user(id)?))
    }

    /// What the user is doing.
    pub fn state(&self) -> State {
        let master = self.host.master(self.id).filter(|master| *master != self.id);
        let master = master.and_then(|master| self.host.user(master));
        let user = self.user.borrow();
        match user.mode() {
            Mode::Disabled => State::Disabled,
            Mode::Suppressed => State::Suppressed,
            Mode::Asleep => State::Asleep,
            _ if master.is_some_and(|master| master.borrow().is_busy()) => State::Suppressed,
            _ if user.is_busy() => State::Active,
            _ => State::Scanning,
        }
    }

    /// Changes the state, and cancels a run that the new one does not allow. On a client it holds
    /// only while the server's state is scanning, and until the server next sets one.
    pub fn set_mode(&self, mode: Mode) {
        let is_server = self.host.role(self.id).is_server;
        self.change_mode(|user| {
            if is_server {
                (user.mode, user.rest) = (Some(mode), None);
                user.mode_serial = user.mode_serial.wrapping_add(1);
            } else {
                user.rest = Some(mode).filter(|mode| *mode != Mode::Scanning);
            }
        });
    }

    fn change_mode(&self, change: impl FnOnce(&mut User<H::Run>)) {
        let mut user = self.user.borrow_mut();
        let before = user.mode();
        change(&mut user);
        if user.is_present && user.mode() == Mode::Scanning && before != Mode::Scanning {
            user.wake();
        }
        drop(user);
        if let Some(run) = self.run() {
            let origin = run.borrow().origin;
            if let Err(refusal) = self.check_state(origin) {
                self.stop(&run, refusal);
            }
        }
        self.refresh();
    }

    /// Advances by one physics tick. The sensors should have reported first.
    pub fn tick(&self, delta: f32) {
        self.user.borrow_mut().refresh_in -= f64::from(delta);
        self.record_viewpoint();
        self.serve_queue(delta.into());
        self.follow(delta.into());
        if let Some(run) = self.run().filter(|run| !run.borrow().is_predicted) {
            self.advance(&run, delta);
        }
        self.refresh_if_due();
        self.confide(delta.into());
        self.user.borrow_mut().waking.awaits_tick = false;
    }

    /// The user has come into a world.
    pub fn arrive(&self) {
        self.user.borrow_mut().is_present = true;
        let state = self.state();
        let mut user = self.user.borrow_mut();
        user.told.state = state;
        user.refresh_in = 0.0;
    }

    /// The user is leaving its world: the run ends and every target is let go. Seats are kept,
    /// since it may only be changing its parent.
    pub fn depart(&self) {
        {
            let mut user = self.user.borrow_mut();
            user.is_present = false;
            (user.targets, user.trial) = (Targets::default(), None);
        }
        if let Some(run) = self.run() {
            self.stop(&run, Refusal::UserGone);
        }
        self.refresh();
    }

    /// The run that keeps the user busy.
    pub fn run(&self) -> Option<H::Run> {
        self.user.borrow().run.clone()
    }

    fn settings(&self) -> Rc<UserSettings> {
        self.user.borrow().settings.clone()
    }

    fn forward(&self, request: Request) {
        self.emit(Event::Request(request));
    }

    fn emit(&self, event: Event<H::Run>) {
        self.host.emit(self.id, event);
    }
}

/// Whether two handles are to one run.
fn is_same<T>(run: &impl std::ops::Deref<Target = T>, other: &T) -> bool {
    std::ptr::eq(&raw const **run, other)
}
