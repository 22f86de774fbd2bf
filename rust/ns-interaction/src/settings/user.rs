//! The settings of a user.

use ns_core::{Text, angle, choice, layers, range, table, unlimited};

choice! {
    /// The states that a game can put a user in.
    pub enum UserMode {
        /// Senses, focuses and takes input.
        Scanning,
        /// Senses nothing and takes no input, but runs what code starts.
        Asleep,
        /// Senses, but focuses and runs nothing.
        Suppressed,
        /// Does nothing.
        Disabled,
    }
}

table! {
    /// How someone reaches for things.
    pub struct UserSettings as user_table {
        /// The reach: how near to the component a visible point of a part must be. What has the
        /// focus keeps it for 5 cm more, so that a prompt does not flicker at the edge.
        max_distance: f32 = 2.5, range(0.0, 100000.0, "m").slider(10.0);
        /// Bodies on these layers block the line from the pawn's eyes to a target. With no layers,
        /// things can be used through walls.
        sight_mask: u32 = 1, layers();
        /// Matched against each action's `required_tags` and `excluded_tags`. Reading it gives a
        /// copy, so a script must assign the changed list.
        tags: Vec<Text> = Vec::new(), unlimited();
        /// The state until a script sets `state`.
        default_state: UserMode = UserMode::Scanning, unlimited();
        ["Focus"]
        /// How much nearer another target must be to take the focus from the present one.
        switch_margin: f32 = 0.1, range(0.0, 100000.0, "m").slider(1.0);
        /// The time between looks at targets that have not changed. At 0 it is every tick. A run
        /// is checked on every tick regardless.
        refresh_interval: f32 = 0.0, range(0.0, 3600.0, "s").slider(1.0);
        /// The list of the focused actor's options is cut to this length.
        max_actions: u32 = 8, range(1.0, 1000.0, "").slider(16.0);
        ["Aim check"]
        /// Refuses a player's request unless a view sensor has the part in view.
        check_aim: bool = false, unlimited();
        /// How far off that aim may be, to allow for a view that reaches the server late.
        aim_tolerance: f32 = 10_f32.to_radians(), angle(0.0, 90.0);
        ["Accessibility"]
        /// One press starts a hold, and a second one lets go of it.
        hold_as_toggle: bool = false, unlimited();
        /// A mash is done by holding: for the action's `duration`, or if it has none, at five
        /// presses a second.
        mash_as_hold: bool = false, unlimited();
    }
}
