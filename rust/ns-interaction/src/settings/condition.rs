//! The settings of a condition.

use ns_core::{Text, choice, range, table, unlimited};

choice! {
    /// What a condition tests.
    pub enum ConditionKind {
        /// Whatever a script says.
        Script,
        /// The target is within a distance.
        InRange,
        /// The user is alive.
        Alive,
        /// The user has an item.
        HasItem,
        /// The target is as it was at the start.
        TargetUnchanged,
        /// Nothing has interrupted the user.
        NotInterrupted,
    }
}

table! {
    /// Something that must stay true for as long as a run lasts.
    pub struct ConditionSettings as condition_table {
        /// What is tested: a script's `_holds(run)`, the distance, `user.is_alive()`,
        /// `user.has_item(item)`, the target's `synced_properties`, or calls to `interrupt()`.
        kind: ConditionKind = ConditionKind::Script, unlimited();
        /// What the player is told when it fails. If empty, a stock text is used.
        failure_text: Text = Text::default(), unlimited();
        /// For In Range: how near the target must stay.
        distance: f32 = 2.5, range(0.0, 100000.0, "m").slider(10.0);
        /// For Has Item: what `user.has_item()` is asked for.
        item: Text = Text::default(), unlimited();
    }
}
