//! The settings of an action.

use ns_core::{Text, choice, flags, range, table, unlimited};

choice! {
    /// What the user must do to perform an action.
    #[derive(Default)]
    pub enum Trigger {
        /// Press once.
        #[default]
        Press,
        /// Keep the key down.
        Hold,
        /// Press again and again.
        Mash,
        /// Come within reach.
        Auto,
        /// Press once; a script ends the run.
        Manual,
    }
}

choice! {
    /// Which machine decides an action.
    pub enum Authority {
        /// The server.
        Server,
        /// The one that controls the user.
        Local,
    }
}

choice! {
    /// How much of a run other players may learn.
    #[derive(Default)]
    pub enum Visibility {
        /// Nothing.
        #[default]
        Owner,
        /// That the user is busy.
        BusyFlag,
        /// The action and its progress.
        Everyone,
    }
}

/// The bits of [`ActionSettings::cancel_on`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the setting's help describes them")]
pub enum CancelOn {
    OutOfRange = 1,
    SightLost = 2,
    LookAway = 4,
    TargetChanged = 8,
    Interrupt = 16,
}

const CANCEL_NAMES: &[&str] =
    &["Out Of Range", "Sight Lost", "Look Away", "Target Changed", "Interrupt"];

const CANCEL_DEFAULT: u32 = CancelOn::OutOfRange as u32
    | CancelOn::SightLost as u32
    | CancelOn::LookAway as u32
    | CancelOn::Interrupt as u32;

table! {
    /// One thing that can be done with an actor.
    pub struct ActionSettings as action_table {
        /// What the prompt calls this action. If empty, an only action shows its actor's
        /// `prompt_text`, and one of several shows its `id` in words.
        prompt_text: Text = Text::default(), unlimited();
        /// A higher priority comes first in the list and wins the focus, however far away it is.
        priority: i32 = 0, range(-1000.0, 1000.0, "");
        ["Trigger"]
        /// What the user must do: press, hold, mash, only come near, or play a minigame that a
        /// script ends.
        trigger: Trigger = Trigger::Press, unlimited();
        /// How long the action takes; at 0 it is done at once. For a manual action it is the time
        /// limit, and 0 is none. For a mash it is how long a hold takes in its place.
        duration: f32 = 0.0, range(0.0, 86400.0, "s").slider(10.0);
        /// The id of the action that runs when a hold is released early. If no action has that id,
        /// the actor's `interacted` signal still gets it.
        tap_action: Text = Text::default(), unlimited();
        /// How many presses a mash takes, the first included.
        mash_count: u32 = 8, range(1.0, 1000.0, "").slider(30.0);
        /// A mash is cancelled after this long without a press.
        mash_gap: f32 = 0.6, range(0.01, 60.0, "s").slider(2.0);
        /// How long the bar keeps its progress once everyone has stopped. Seats and manual
        /// actions always start from nothing.
        keep_progress: f32 = 0.0, range(0.0, 86400.0, "s").slider(30.0);
        /// What cancels a run: leaving reach, losing sight, looking away, a change to the actor's
        /// `synced_properties`, or a call to the component's `interrupt()`.
        cancel_on: u32 = CANCEL_DEFAULT, flags(CANCEL_NAMES);
        ["Limits"]
        /// How long after a success nobody can use the action. It stands still in a pause.
        cooldown: f32 = 0.0, range(0.0, 86400.0, "s").slider(60.0);
        /// After this many successes the action is spent and no longer offered. 0 is no limit.
        uses: u32 = 0, range(0.0, 1000000.0, "").slider(20.0);
        /// The user must have all of these tags to be offered the action.
        required_tags: Vec<Text> = Vec::new(), unlimited();
        /// A user with any of these tags is not offered the action.
        excluded_tags: Vec<Text> = Vec::new(), unlimited();
        ["Users"]
        /// How many can use the action at once. It counts as at least `min_users`.
        max_users: u32 = 1, range(1.0, 1000.0, "").slider(8.0);
        /// With fewer users than this, a run waits and says why, even if it has no duration.
        min_users: u32 = 1, range(1.0, 1000.0, "").slider(8.0);
        /// Users share one bar. Each after the first adds this fraction of one user's speed.
        helper_speed: f32 = 1.0, range(0.0, 100.0, "").slider(2.0);
        /// A user who succeeds keeps the slot until `release()`. With a `seat`, a character
        /// sits there meanwhile.
        keep_slot: bool = false, unlimited();
        ["Multiplayer"]
        /// Which machine decides. Choose Local for what concerns one screen only, such as reading
        /// a sign.
        authority: Authority = Authority::Server, unlimited();
        /// How much other players' machines are told of a run while it lasts. Its success and a
        /// kept slot reach them regardless.
        visibility: Visibility = Visibility::Owner, unlimited();
    }
}

impl ActionSettings {
    /// Whether `cause` cancels a run.
    pub fn cancels_on(&self, cause: CancelOn) -> bool {
        self.cancel_on & cause as u32 != 0
    }

    /// Whether all users work on one progress bar, and succeed together.
    pub fn shares_progress(&self) -> bool {
        !self.keep_slot && self.trigger != Trigger::Manual
    }
}
