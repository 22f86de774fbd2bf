//! The rules as they apply to one user. [`Interactor::tick`] is the place to start reading.
//!
//! | Module | Job |
//! |---|---|
//! | [`scan`] | Keeps the focus up to date, and tells the game what changed |
//! | [`offers`] | Works out what a target offers |
//! | [`reach`], [`lag`] | Measure reach and sight: now, and as a client saw them |
//! | [`checks`] | Decides whether a user may use something |
//! | [`input`] | Turns input into requests, and carries requests out |
//! | [`runner`], [`ending`] | Start, advance and end runs |
//! | [`slots`] | Takes and frees the slots that users keep after a run |
//! | [`client`], [`server`] | Predict runs, and report on the real ones |

mod checks;
mod client;
mod ending;
mod input;
mod lag;
mod offers;
mod reach;
mod runner;
mod scan;
mod server;
mod slots;

use std::rc::Rc;

pub(crate) use self::client::UserOnClient;
pub use self::lag::NetworkTime;
pub(crate) use self::reach::SeenPoints;
pub(crate) use self::scan::{Announced, ScanBuffers};
pub(crate) use self::server::UserOnServer;
pub use self::slots::LeaveSeatResult;
pub(crate) use self::slots::{apply_server_slots, vacate};
use crate::{
    InteractionGame, RcCell, Refusal, Request, Targets, User, UserEvent, UserId, UserMode,
    UserSettings, UserState,
};

/// Applies the rules to one user of one game. It has no state of its own, so make one for each
/// call.
pub struct Interactor<'a, G: InteractionGame> {
    pub(crate) game: &'a G,
    pub(crate) id: UserId,
    pub(crate) user: RcCell<User<G::Run>>,
}

impl<'a, G: InteractionGame> Interactor<'a, G> {
    /// The rules for the user with this id, if it still exists.
    pub fn find(game: &'a G, id: UserId) -> Option<Self> {
        Some(Self { game, id, user: game.user(id)? })
    }

    /// Advances the user by one physics tick. The sensors should have reported first.
    pub fn tick(&self, delta: f32) {
        let delta = f64::from(delta);
        self.user.borrow_mut().refresh_timer -= delta;
        self.record_viewpoint();
        self.forget_offers_unless_idle();
        self.handle_queued_requests(delta);
        self.advance_predicted_runs(delta);
        if let Some(run) = self.run().filter(|run| !run.borrow().is_predicted) {
            self.advance_run(&run, delta);
        }
        self.refresh_if_due();
        self.user.borrow_mut().sensed_offers.clear();
        self.send_updates_to_server(delta);
        self.user.borrow_mut().wake_delay.awaits_tick = false;
    }

    /// Requests and runs come between the sensors and the scan, and may change what is on offer.
    fn forget_offers_unless_idle(&self) {
        let mut user = self.user.borrow_mut();
        if user.run.is_some() || !user.awaited_runs.is_empty() || user.server.has_queued_requests()
        {
            user.sensed_offers.clear();
        }
    }

    /// What the user is doing.
    pub fn state(&self) -> UserState {
        let user = self.user.borrow();
        let master_id = user.master.filter(|master| *master != self.id);
        let master = master_id.and_then(|master| self.game.user(master));
        let is_master_busy = master.is_some_and(|master| master.borrow().is_busy());
        match user.mode() {
            UserMode::Disabled => UserState::Disabled,
            UserMode::Suppressed => UserState::Suppressed,
            UserMode::Asleep => UserState::Asleep,
            UserMode::Scanning if is_master_busy => UserState::Suppressed,
            UserMode::Scanning if user.is_busy() => UserState::Active,
            UserMode::Scanning => UserState::Scanning,
        }
    }

    /// Sets the user's mode, and cancels a run that the new mode does not allow.
    ///
    /// A client's mode counts only while the server's is scanning, and until the server next sets
    /// one.
    pub fn set_mode(&self, mode: UserMode) {
        let is_server = self.game.role(self.id).is_server;
        self.change_mode(|user| {
            if is_server {
                user.server_mode = Some(mode);
                user.client_mode = None;
                user.mode_serial = user.mode_serial.wrapping_add(1);
            } else {
                user.client_mode = (mode != UserMode::Scanning).then_some(mode);
            }
        });
    }

    /// Lets `change` edit the fields that make up the mode, and then acts on the new mode.
    fn change_mode(&self, change: impl FnOnce(&mut User<G::Run>)) {
        let mut user = self.user.borrow_mut();
        let was_scanning = user.mode() == UserMode::Scanning;
        change(&mut user);
        if user.is_in_world && user.mode() == UserMode::Scanning && !was_scanning {
            user.wake();
        }
        drop(user);

        if let Some(run) = self.run() {
            let origin = run.borrow().origin;
            if let Err(refusal) = self.check_user_state(origin) {
                self.stop(&run, refusal);
            }
        }
        self.refresh();
    }

    /// To be called when the user has entered a world.
    pub fn enter_world(&self) {
        self.user.borrow_mut().is_in_world = true;
        self.user.borrow_mut().announced.state = self.state();
        self.user.borrow_mut().refresh_timer = 0.0;
    }

    /// To be called when the user leaves its world. Its run ends, and it loses its targets. It
    /// keeps its seats, since it may only be changing its parent.
    pub fn exit_world(&self) {
        let mut user = self.user.borrow_mut();
        user.is_in_world = false;
        user.targets = Targets::default();
        user.trial_run = None;
        drop(user);

        if let Some(run) = self.run() {
            self.stop(&run, Refusal::UserGone);
        }
        self.refresh();
    }

    /// The run that keeps the user busy.
    pub fn run(&self) -> Option<G::Run> {
        self.user.borrow().run.clone()
    }

    fn settings(&self) -> Rc<UserSettings> {
        self.user.borrow().settings.clone()
    }

    fn send_to_server(&self, request: Request) {
        self.emit(UserEvent::Request(request));
    }

    fn emit(&self, event: UserEvent<G::Run>) {
        self.game.emit(self.id, event);
    }
}
