//! The state of a user: someone who uses things.

use std::fmt;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::interactor::{Announced, ScanBuffers, SeenPoints, UserOnClient, UserOnServer};
use crate::{ActionKey, ActorId, Focus, PublicRun, Targets, UserId, UserMode, UserSettings};

/// What a user is doing. It follows from the [`UserMode`] that the game has set, and from the
/// user's run.
///
/// Scripts see these as numbers, and each mode has the number of its state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum UserState {
    /// The user is looking for something to use.
    #[default]
    Scanning,
    /// See [`UserMode::Asleep`].
    Asleep,
    /// See [`UserMode::Suppressed`]. A user is also suppressed while its master is busy.
    Suppressed,
    /// See [`UserMode::Disabled`].
    Disabled,
    /// The user is in a run.
    Active,
}

impl UserState {
    /// Whether the user's sensors run.
    pub(crate) fn senses(self) -> bool {
        !matches!(self, Self::Asleep | Self::Disabled)
    }

    /// Whether the user has a prompt, and its input counts.
    pub(crate) fn takes_input(self) -> bool {
        matches!(self, Self::Scanning | Self::Active)
    }
}

impl fmt::Display for UserState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A user's mode, as the server sends it to the clients.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ReplicatedMode {
    /// The mode that the server has set.
    pub mode: UserMode,
    /// How often the server has set the mode.
    pub serial: u32,
    /// Whether the user's client has put it to rest.
    pub is_resting: bool,
}

/// The time after waking in which a user ignores presses.
///
/// The press that woke the user, such as one that closed a dialogue, must start nothing. A game may
/// read that press in a physics tick or in a frame, so the delay lasts until one of each has ended.
#[derive(Debug, Default)]
pub struct WakeDelay {
    pub(crate) awaits_tick: bool,
    /// The game clears this at the end of each drawn frame.
    pub awaits_frame: bool,
}

/// How deep scripts have called back into the rules for one user.
#[derive(Debug, Default)]
pub(crate) struct Reentry {
    pub start_depth: u32,
    pub query_depth: u32,
    pub is_scanning: bool,
    pub is_announcing: bool,
}

/// The state of someone who uses things. `R` is the game's handle to a run.
#[derive(Debug, Default)]
pub struct User<R> {
    /// The user's settings.
    pub settings: Rc<UserSettings>,
    /// What the user's sensors have found.
    pub targets: Targets,
    /// What the user's prompt shows.
    pub focus: Focus,
    /// The run that keeps the user busy.
    pub run: Option<R>,
    /// The actions in which the user keeps a slot.
    pub seats: Vec<ActionKey>,
    /// The user that suppresses this one while it is busy.
    pub master: Option<UserId>,
    /// Whether the user is in a world.
    pub is_in_world: bool,
    /// The mode that the server has set. Until it sets one, the `default_state` setting counts.
    pub(crate) server_mode: Option<UserMode>,
    /// How often the server has set the mode.
    pub(crate) mode_serial: u32,
    /// A mode other than scanning that a client has set. The user is then said to *rest*.
    pub(crate) client_mode: Option<UserMode>,
    /// On a client: the server says that another player's client has put the user to rest.
    pub(crate) is_resting_elsewhere: bool,
    /// On a client: the runs whose ending the server has yet to report.
    pub awaited_runs: Vec<R>,
    /// On a client, for another player's user: its run, as far as this client may know it.
    pub(crate) public_run: PublicRun,
    /// The seconds since the start of `public_run`.
    pub(crate) public_run_elapsed: f64,
    /// The offers of the target that a sensor has last asked about in this tick.
    pub(crate) sensed_offers: Vec<crate::Offer>,
    pub(crate) client: UserOnClient,
    pub(crate) server: UserOnServer,
    pub(crate) seen_points: SeenPoints,
    last_run_number: u32,
    /// The actors that the last scan sensed, sorted by their ids.
    pub sensed_actors: Vec<ActorId>,
    /// The automatic actions that have started in this visit, and wait for the user to leave.
    pub(crate) auto_started: Vec<(ActorId, ActionKey)>,
    /// Seconds until the next scan of the targets.
    pub(crate) refresh_timer: f64,
    pub(crate) scan_buffers: ScanBuffers,
    /// The run that conditions were last asked about in order to fill the prompt.
    pub(crate) trial_run: Option<R>,
    /// The time after waking in which presses are ignored.
    pub wake_delay: WakeDelay,
    pub(crate) announced: Announced,
    pub(crate) reentry: Reentry,
}

impl<R> User<R> {
    /// The mode that counts. A client can restrict a scanning user, but cannot lift the server's
    /// mode.
    pub(crate) fn mode(&self) -> UserMode {
        match (self.replicated_mode().mode, self.client_mode) {
            (UserMode::Scanning, Some(client_mode)) => client_mode,
            (UserMode::Scanning, None) if self.is_resting_elsewhere => UserMode::Asleep,
            (server_mode, _) => server_mode,
        }
    }

    pub(crate) fn replicated_mode(&self) -> ReplicatedMode {
        ReplicatedMode {
            mode: self.server_mode.unwrap_or(self.settings.default_state),
            serial: self.mode_serial,
            is_resting: self.client_mode.is_some(),
        }
    }

    /// Whether the user has a run, or the server says that it has.
    pub fn is_busy(&self) -> bool {
        self.run.is_some() || self.public_run != PublicRun::Idle
    }

    pub(crate) fn next_run_number(&mut self) -> u32 {
        self.last_run_number = self.last_run_number.wrapping_add(1);
        self.last_run_number
    }

    /// Replaces the settings. The next tick applies them to the focus.
    pub fn configure(&mut self, settings: UserSettings) {
        self.settings = Rc::new(settings);
        self.refresh_timer = 0.0;
    }

    /// Ignores presses until one physics tick and one frame have ended.
    pub fn wake(&mut self) {
        self.wake_delay = WakeDelay { awaits_tick: true, awaits_frame: true };
    }
}
