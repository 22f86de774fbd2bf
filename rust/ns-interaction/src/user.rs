//! The state of someone who uses things.

use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::interactor::{Following, Scratch, SeenPoints, Serving};
use crate::{ActionKey, ActorId, Focus, Glimpse, Mode, Offer, Targets, UserSettings};

/// What a user is doing. The numbers are public, and each [`Mode`] has that of its state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    /// Looking for something to use.
    #[default]
    Scanning,
    /// See [`Mode::Asleep`].
    Asleep,
    /// See [`Mode::Suppressed`]. A user is also suppressed while its master is busy.
    Suppressed,
    /// See [`Mode::Disabled`].
    Disabled,
    /// In a run.
    Active,
}

impl State {
    /// Whether sensors run.
    pub fn senses(self) -> bool {
        !matches!(self, Self::Asleep | Self::Disabled)
    }

    /// Whether there is a prompt, and input counts.
    pub fn takes_input(self) -> bool {
        matches!(self, Self::Scanning | Self::Active)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// What the server says of a user's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decree {
    /// The state that it has set.
    pub mode: Mode,
    /// How often it has set one.
    pub serial: u32,
    /// Whether the player has put the user to rest.
    pub is_resting: bool,
}

/// What the game has been told so far. Events come from the difference between this and the
/// truth, so each "entered" gets its "exited" whatever the handlers do in between.
#[derive(Debug, Default)]
pub(crate) struct Told {
    pub state: State,
    pub entered: BTreeSet<ActorId>,
    /// The actor that was told that it has the focus.
    pub focused: Option<ActorId>,
    pub focus: Option<ActorId>,
    pub offers: Vec<Offer>,
    pub selected: Option<Offer>,
}

/// The press that woke a user must start nothing. A game may read it in a physics tick or in a
/// frame, so presses are ignored until one of each has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Waking {
    pub awaits_tick: bool,
    pub awaits_frame: bool,
}

/// How deep scripts have called back in.
#[derive(Debug, Default)]
pub(crate) struct Nesting {
    pub starts: u32,
    pub queries: u32,
    pub is_scanning: bool,
    pub is_announcing: bool,
}

/// Someone who uses things. `R` is the host's handle to a run.
#[derive(Debug)]
pub struct User<R> {
    /// Its settings.
    pub settings: Rc<UserSettings>,
    /// What its sensors have found.
    pub targets: Targets,
    /// What its prompt shows.
    pub focus: Focus,
    /// The run that keeps it busy.
    pub run: Option<R>,
    /// The actions in which it keeps a slot.
    pub seats: Vec<ActionKey>,
    /// Whether it is in a world.
    pub is_present: bool,
    /// `None` until the game sets one.
    pub(crate) mode: Option<Mode>,
    /// How often the server has set the mode.
    pub(crate) mode_serial: u32,
    /// A mode that a client has set. It can only take away from what the server's allows.
    pub(crate) rest: Option<Mode>,
    /// The server says that another player's client has set one.
    pub(crate) is_said_to_rest: bool,
    pub(crate) following: Following<R>,
    pub(crate) serving: Serving,
    pub(crate) seen_points: SeenPoints,
    last_ticket: u32,
    /// The actors among the targets that count, in the order of their numbers.
    pub(crate) sensed: Vec<ActorId>,
    /// Automatic actions that have had their turn, and wait for the user to leave.
    pub(crate) fired: Vec<(ActorId, ActionKey)>,
    /// Seconds until the next look at the targets.
    pub(crate) refresh_in: f64,
    pub(crate) scratch: Scratch,
    /// The run on which conditions were last tried for a prompt.
    pub(crate) trial: Option<R>,
    pub(crate) waking: Waking,
    pub(crate) told: Told,
    pub(crate) nesting: Nesting,
}

impl<R> Default for User<R> {
    fn default() -> Self {
        Self {
            settings: Rc::default(),
            targets: Targets::default(),
            focus: Focus::default(),
            run: None,
            seats: Vec::new(),
            is_present: false,
            mode: None,
            mode_serial: 0,
            rest: None,
            is_said_to_rest: false,
            following: Following::default(),
            serving: Serving::default(),
            seen_points: SeenPoints::default(),
            last_ticket: 0,
            sensed: Vec::new(),
            scratch: Scratch::default(),
            trial: None,
            fired: Vec::new(),
            refresh_in: 0.0,
            waking: Waking::default(),
            told: Told::default(),
            nesting: Nesting::default(),
        }
    }
}

impl<R> User<R> {
    /// The state that the game has put it in.
    pub fn mode(&self) -> Mode {
        let mode = self.decree().mode;
        let rest = self.rest.or(self.is_said_to_rest.then_some(Mode::Asleep));
        rest.filter(|_| mode == Mode::Scanning).unwrap_or(mode)
    }

    /// On the server: what the clients are to be told of its state.
    pub fn decree(&self) -> Decree {
        Decree {
            mode: self.mode.unwrap_or(self.settings.default_state),
            serial: self.mode_serial,
            is_resting: self.rest.is_some(),
        }
    }

    /// Whether it has a run, or the server says that it has.
    pub fn is_busy(&self) -> bool {
        self.run.is_some() || self.following.glimpse != Glimpse::Idle
    }

    /// On a client: the runs whose ending the server has yet to report.
    pub fn awaited(&self) -> &[R] {
        &self.following.awaited
    }

    pub(crate) fn next_ticket(&mut self) -> u32 {
        self.last_ticket = self.last_ticket.wrapping_add(1);
        self.last_ticket
    }

    /// The actors among its targets that count.
    pub fn sensed(&self) -> impl Iterator<Item = ActorId> + '_ {
        self.sensed.iter().copied()
    }

    /// Takes on new settings, which the next tick applies to the focus.
    pub fn configure(&mut self, settings: UserSettings) {
        (self.settings, self.refresh_in) = (Rc::new(settings), 0.0);
    }

    /// Ignores presses until one physics tick and one frame have ended.
    pub fn wake(&mut self) {
        self.waking = Waking { awaits_tick: true, awaits_frame: true };
    }

    /// To be called at the end of each drawn frame.
    pub fn end_frame(&mut self) {
        self.waking.awaits_frame = false;
    }
}
