//! What the server tells clients about users and actions.
//!
//! The server sends a report only when a client could not work it out from the last one. Each
//! type's `predicts` method decides that. Each `is_valid` method checks what a client has received.
//!
//! The type parameter `T` is a [`Target`] on one machine, and a target's name on the wire.

use serde::{Deserialize, Serialize};

use crate::{Action, ActionSlot, Refusal, RunStatus, Target, Text, Trigger, UserId, Visibility};

/// Progress is sent again once a client's extrapolation is off by more than this fraction.
const MAX_PROGRESS_ERROR: f64 = 0.02;

/// Identifies a run between the server and the user's client. Each side numbers its own runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunId {
    /// The client asked for the run.
    FromClient(u32),
    /// The server started the run.
    FromServer(u32),
}

/// A run's progress at one moment, and the rate at which a client extrapolates it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgressSample {
    /// Seconds since the run's start.
    pub elapsed: f32,
    /// From 0 to 1.
    pub progress: f32,
    /// The progress that is gained in a second.
    pub rate: f32,
    /// How many presses of a mash `progress` includes.
    pub presses: u32,
}

impl ProgressSample {
    /// The progress at another time of the run.
    pub(crate) fn progress_at(&self, elapsed: f64) -> f64 {
        let gain = f64::from(self.rate) * (elapsed - f64::from(self.elapsed));
        (f64::from(self.progress) + gain).clamp(0.0, 1.0)
    }

    /// Whether a client that has this sample can work out `later` by itself, which need not be sent then.
    fn extrapolates_to(&self, later: &Self) -> bool {
        let error = (self.progress_at(later.elapsed.into()) - f64::from(later.progress)).abs();
        let max_error = if self.rate > 0.0 { MAX_PROGRESS_ERROR } else { 0.0 };
        self.rate == later.rate && self.presses == later.presses && error <= max_error
    }

    fn is_valid(&self) -> bool {
        is_finite_amount(self.elapsed)
            && is_finite_amount(self.rate)
            && (0.0..=1.0).contains(&self.progress)
    }
}

/// Whether a number is finite and not negative.
fn is_finite_amount(number: f32) -> bool {
    (0.0..f32::INFINITY).contains(&number)
}

/// A run, as its user's client is told of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are those of a run")]
pub struct RunReport {
    pub id: RunId,
    pub status: RunStatus,
    pub refusal: Option<Refusal>,
    pub sample: ProgressSample,
    pub verb: Text,
    pub trigger: Trigger,
    pub duration: f32,
    /// True for the run of an action, whose target is an actor. False for a free verb.
    pub is_action: bool,
}

impl RunReport {
    pub(crate) fn extrapolates_to(&self, later: &Self) -> bool {
        self.id == later.id
            && self.refusal == later.refusal
            && self.sample.extrapolates_to(&later.sample)
    }
}

/// A user's run, as the other players may know it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum PublicRun {
    /// There is no run, or none that they may know of.
    #[default]
    Idle,
    /// They may know only that there is a run.
    Busy,
    /// They may know the run's verb and progress.
    Visible(Text, ProgressSample),
}

impl PublicRun {
    pub(crate) fn extrapolates_to(&self, later: &Self) -> bool {
        match (self, later) {
            (Self::Visible(verb, sample), Self::Visible(later_verb, later)) => {
                verb == later_verb
                    && sample.elapsed <= later.elapsed
                    && sample.extrapolates_to(later)
            }
            _ => self == later,
        }
    }

    /// The same run, `seconds` later.
    pub(crate) fn aged(self, seconds: f32) -> Self {
        match &self {
            Self::Visible(_, sample) => self.advanced_to((sample.elapsed + seconds).into()),
            Self::Idle | Self::Busy => self,
        }
    }

    /// The same run, extrapolated to `elapsed` seconds after its start.
    pub(crate) fn advanced_to(&self, elapsed: f64) -> Self {
        let mut run = self.clone();
        if let Self::Visible(_, sample) = &mut run {
            sample.progress = sample.progress_at(elapsed) as f32;
            sample.elapsed = elapsed as f32;
        }
        run
    }
}

/// What the server's scripts make of one action of one target. They may know what the client's
/// scripts do not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetVerdict<T = Target> {
    pub(crate) target: T,
    pub(crate) action_id: Text,
    /// [`Refusal::Withheld`] hides the offer, and any other refusal disables it.
    pub(crate) refusal: Option<Refusal>,
}

/// What the server tells a client about a user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum UserReport<T = Target> {
    /// For the user's controller: a run has started, changed its rate or ended. One that the server has
    /// started comes with its target.
    Run(RunReport, Option<T>),
    /// For the user's controller: the verdicts on the targets that it has asked about.
    Verdicts(Vec<TargetVerdict<T>>),
    /// For the user's former controller: it will be told no more of the user's runs.
    ControlLost,
    /// For all other clients: what they may know of the user's run.
    PublicRun(PublicRun),
}

impl<T> UserReport<T> {
    /// Converts each target, to or from its name on the wire. One that gives `None` is left out.
    pub(crate) fn map_targets<U>(self, convert: impl Fn(T) -> Option<U>) -> UserReport<U> {
        match self {
            Self::Run(run, target) => UserReport::Run(run, target.and_then(convert)),
            Self::Verdicts(all) => {
                let convert_one = |TargetVerdict { target, action_id, refusal }| {
                    Some(TargetVerdict { target: convert(target)?, action_id, refusal })
                };
                UserReport::Verdicts(all.into_iter().filter_map(convert_one).collect())
            }
            Self::ControlLost => UserReport::ControlLost,
            Self::PublicRun(run) => UserReport::PublicRun(run),
        }
    }

    /// Whether an honest server could have sent this report.
    pub fn is_valid(&self) -> bool {
        match self {
            Self::Run(run, _) => {
                run.sample.is_valid()
                    && is_finite_amount(run.duration)
                    && run.status != RunStatus::Pending
            }
            Self::PublicRun(PublicRun::Visible(_, sample)) => sample.is_valid(),
            _ => true,
        }
    }
}

/// An action, as every client is told of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ActionReport {
    pub(crate) id: Text,
    is_enabled: bool,
    /// The `uses` setting.
    pub(crate) uses: u32,
    /// The `cooldown` setting.
    pub(crate) cooldown: f32,
    used: u32,
    cooldown_left: f32,
    /// Progress that nobody works on. It lasts for `keep_left` seconds more.
    kept_progress: f32,
    keep_left: f32,
    /// The slots that all may know of.
    pub(crate) slots: Vec<ActionSlot<String>>,
}

impl ActionReport {
    /// What all peers may know of an action. A kept slot is always public. The slot of a run is
    /// public only if `has_visible_run` says so of its user. `name_of` gives a user's name on the
    /// wire.
    pub fn of(
        action: &Action,
        has_visible_run: impl Fn(UserId) -> bool,
        name_of: impl Fn(UserId) -> Option<String>,
    ) -> Self {
        let Action { state, settings, .. } = action;
        let mut report = Self {
            id: action.id.clone(),
            is_enabled: state.is_enabled,
            uses: settings.uses,
            cooldown: settings.cooldown,
            ..Self::default()
        };
        // Each machine counts the uses of a local action for itself.
        if !action.is_decided_by_server() {
            return report;
        }
        report.used = state.used;
        report.cooldown_left = state.cooldown_left as f32;
        if settings.visibility == Visibility::Everyone && state.keep_left > 0.0 {
            report.kept_progress = state.progress as f32;
            report.keep_left = state.keep_left as f32;
        }
        for slot in action.slots.iter().filter(|slot| slot.is_kept || has_visible_run(slot.user)) {
            let named = name_of(slot.user).map(|user| ActionSlot { user, is_kept: slot.is_kept });
            report.slots.extend(named);
        }
        report
    }

    /// A client counts the timers down by itself, so it needs to be told only when one starts or
    /// ends.
    pub(crate) fn extrapolates_to(&self, later: &Self) -> bool {
        let counts_down = |from: f32, to: f32| to <= from && (to > 0.0) == (from > 0.0);
        self.id == later.id
            && self.is_enabled == later.is_enabled
            && self.uses == later.uses
            && self.cooldown == later.cooldown
            && self.used == later.used
            && self.kept_progress == later.kept_progress
            && self.slots == later.slots
            && counts_down(self.cooldown_left, later.cooldown_left)
            && counts_down(self.keep_left, later.keep_left)
    }

    /// The report as it would be after a client has counted its timers down for `seconds`.
    pub(crate) fn aged(self, seconds: f32) -> Self {
        let cooldown_left = (self.cooldown_left - seconds).max(0.0);
        let keep_left = (self.keep_left - seconds).max(0.0);
        let kept_progress = if keep_left > 0.0 { self.kept_progress } else { 0.0 };
        Self { cooldown_left, keep_left, kept_progress, ..self }
    }

    /// Whether an honest server could have sent this report.
    pub(crate) fn is_valid(&self) -> bool {
        [self.cooldown, self.cooldown_left, self.keep_left].into_iter().all(is_finite_amount)
            && (0.0..=1.0).contains(&self.kept_progress)
    }

    /// Gives a client's action the reported state. The settings and the slots are left to the
    /// caller.
    pub(crate) fn apply_state(&self, action: &mut Action) {
        action.state.is_enabled = self.is_enabled;
        if action.is_decided_by_server() {
            action.state.used = self.used;
            action.state.cooldown_left = self.cooldown_left.into();
            action.state.progress = self.kept_progress.into();
            action.state.keep_left = self.keep_left.into();
        }
    }
}
