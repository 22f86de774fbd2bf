//! All that the server ever tells a client. `T` names a target, and `N` a user.

use serde::{Deserialize, Serialize};

use crate::{
    Action, Authority, Reason, Refusal, Status, Target, Text, Trigger, UserId, Visibility,
};

/// A bar is sent again once it is this far from where its last rate has carried it.
const DRIFT: f64 = 0.02;

/// Which run a report is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ticket {
    /// The client asked for it, under this number.
    Asked(u32),
    /// The server started it.
    Given(u32),
}

/// A bar at one moment, from which its course follows until something changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    /// Seconds since the run's start.
    pub elapsed: f32,
    /// From 0 to 1.
    pub progress: f32,
    /// Progress in a second.
    pub rate: f32,
    /// The presses of a mash that `progress` includes.
    pub presses: u32,
}

impl Pace {
    /// The progress at another time of the run.
    pub fn at(&self, elapsed: f64) -> f64 {
        let gain = f64::from(self.rate) * (elapsed - f64::from(self.elapsed));
        (f64::from(self.progress) + gain).clamp(0.0, 1.0)
    }

    /// Whether someone who knows this pace needs no word of a later one.
    pub(crate) fn foretells(&self, later: &Self) -> bool {
        let drift = (self.at(later.elapsed.into()) - f64::from(later.progress)).abs();
        (self.rate, self.presses) == (later.rate, later.presses)
            && drift <= if self.rate > 0.0 { DRIFT } else { 0.0 }
    }

    fn is_sound(&self) -> bool {
        is_amount(self.elapsed) && is_amount(self.rate) && (0.0..=1.0).contains(&self.progress)
    }
}

fn is_amount(number: f32) -> bool {
    (0.0..f32::INFINITY).contains(&number)
}

/// What a player may know of a refusal: not the names and figures behind it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excuse(Reason, Text);

impl From<&Refusal> for Excuse {
    fn from(refusal: &Refusal) -> Self {
        Self(refusal.reason(), refusal.message().into())
    }
}

impl From<Excuse> for Refusal {
    fn from(Excuse(reason, text): Excuse) -> Self {
        Self::Told { reason, text }
    }
}

/// A run, for its user's client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are those of a run")]
pub struct RunReport<T = Target> {
    pub ticket: Ticket,
    pub status: Status,
    pub excuse: Option<Excuse>,
    pub pace: Pace,
    pub verb: Text,
    pub trigger: Trigger,
    pub duration: f32,
    pub target: Option<T>,
    /// An action stands behind it, so the target is an actor.
    pub is_action: bool,
}

/// A run, for the other clients.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Glimpse {
    /// There is none, or none that they may know of.
    #[default]
    Idle,
    /// There is one.
    Busy,
    /// The action's id, and the bar.
    Shown(Text, Pace),
}

impl Glimpse {
    /// Whether someone who knows this needs no word of a later one.
    pub fn foretells(&self, later: &Self) -> bool {
        match (self, later) {
            (Self::Shown(verb, pace), Self::Shown(other, later)) => {
                verb == other && pace.elapsed <= later.elapsed && pace.foretells(later)
            }
            _ => self == later,
        }
    }
}

/// What the server's scripts make of an option. They may know what the client's do not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// They have nothing against it.
    Open,
    /// It is shown, with this reason.
    Refused(Excuse),
    /// It is not offered.
    Withheld,
}

/// News of a user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Report<T = Target> {
    /// For its controller: a run has started, changed its pace or ended.
    Run(RunReport<T>),
    /// For its controller: a verdict on each action, by its id, of the targets that it asked about.
    Verdicts(Vec<(T, Text, Verdict)>),
    /// For its last controller: no more will be said of its runs.
    Dismissed,
    /// For the others.
    Glimpse(Glimpse),
}

impl<T> Report<T> {
    /// The same with other names. A target that has none is left out.
    pub fn renamed<U>(self, name: impl Fn(T) -> Option<U>) -> Report<U> {
        match self {
            Self::Run(run) => Report::Run(RunReport {
                target: run.target.and_then(name),
                ticket: run.ticket,
                status: run.status,
                excuse: run.excuse,
                pace: run.pace,
                verb: run.verb,
                trigger: run.trigger,
                duration: run.duration,
                is_action: run.is_action,
            }),
            Self::Verdicts(all) => {
                let rename = |(target, id, verdict)| Some((name(target)?, id, verdict));
                Report::Verdicts(all.into_iter().filter_map(rename).collect())
            }
            Self::Dismissed => Report::Dismissed,
            Self::Glimpse(glimpse) => Report::Glimpse(glimpse),
        }
    }

    /// Whether an honest server could have sent it.
    pub fn is_sound(&self) -> bool {
        match self {
            Self::Run(run) => {
                run.pace.is_sound() && is_amount(run.duration) && run.status != Status::Pending
            }
            Self::Glimpse(Glimpse::Shown(_, pace)) => pace.is_sound(),
            _ => true,
        }
    }
}

/// An action, for every client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are those of an action")]
pub struct ActionReport<N> {
    pub id: Text,
    pub is_enabled: bool,
    /// The settings of these names.
    pub uses: u32,
    pub cooldown: f32,
    pub used: u32,
    pub cooldown_left: f32,
    /// A bar that nobody works on, and how long it is still kept.
    pub kept_progress: f32,
    pub keep_left: f32,
    /// Each user that all may know of, and whether it keeps its slot.
    pub users: Vec<(N, bool)>,
}

impl<N> ActionReport<N> {
    /// What all may know. A seat is public; a run only if `is_shown` says so of its user.
    pub fn of(
        action: &Action,
        is_shown: impl Fn(UserId) -> bool,
        name: impl Fn(UserId) -> Option<N>,
    ) -> Self {
        let (state, settings) = (&action.state, &action.settings);
        let is_shared = settings.authority == Authority::Server;
        let shows_bar =
            is_shared && settings.visibility == Visibility::Everyone && state.keep_left > 0.0;
        let slots =
            action.slots.iter().filter(|slot| is_shared && (slot.is_kept || is_shown(slot.user)));
        Self {
            id: action.id.clone(),
            is_enabled: state.is_enabled,
            uses: settings.uses,
            cooldown: settings.cooldown,
            used: if is_shared { state.used } else { 0 },
            cooldown_left: if is_shared { state.cooldown_left as f32 } else { 0.0 },
            kept_progress: if shows_bar { state.progress as f32 } else { 0.0 },
            keep_left: if shows_bar { state.keep_left as f32 } else { 0.0 },
            users: slots.filter_map(|slot| Some((name(slot.user)?, slot.is_kept))).collect(),
        }
    }

    /// Whether a client that counts the timers down needs no word of a later report.
    pub fn foretells(&self, later: &Self) -> bool
    where
        N: PartialEq,
    {
        let counts_down = |from: f32, to: f32| to <= from && (to > 0.0) == (from > 0.0);
        let fixed = |it: &Self| (it.is_enabled, it.uses, it.cooldown, it.used, it.kept_progress);
        (&self.id, fixed(self), &self.users) == (&later.id, fixed(later), &later.users)
            && counts_down(self.cooldown_left, later.cooldown_left)
            && counts_down(self.keep_left, later.keep_left)
    }

    /// Whether an honest server could have sent it.
    pub fn is_sound(&self) -> bool {
        [self.cooldown, self.cooldown_left, self.keep_left].into_iter().all(is_amount)
            && (0.0..=1.0).contains(&self.kept_progress)
    }

    /// Gives a client's action all but its settings and users. A local one keeps its own count.
    pub fn apply(&self, action: &mut Action) {
        let state = &mut action.state;
        state.is_enabled = self.is_enabled;
        if action.settings.authority == Authority::Server {
            (state.used, state.cooldown_left) = (self.used, self.cooldown_left.into());
            (state.progress, state.keep_left) = (self.kept_progress.into(), self.keep_left.into());
        }
    }
}
