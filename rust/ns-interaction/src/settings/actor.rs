//! The settings of an actor.

use ns_core::{Text, range, table, unlimited};

table! {
    /// A thing that can be used.
    pub struct ActorSettings as actor_table {
        /// The object's name in the prompt, such as "Cellar door".
        title: Text = Text::default(), unlimited();
        /// What the prompt calls the action, unless the action has a text of its own or is one of
        /// several.
        prompt_text: Text = "Use".into(), unlimited();
        /// How near a user must be. At 0 the user's own `max_distance` counts.
        max_distance: f32 = 0.0, range(0.0, 100000.0, "m").slider(10.0);
        /// While someone uses one action, nobody else can use any of the others.
        exclusive: bool = false, unlimited();
        /// Frees the host once every action is spent. An actor with no action nodes is then spent
        /// by its first use, like a pickup.
        free_when_spent: bool = false, unlimited();
        /// Variables of the host that make up its state. They reach every client, are saved and
        /// loaded, and a change to one counts as "target changed".
        synced_properties: Vec<String> = Vec::new(), unlimited();
    }
}
