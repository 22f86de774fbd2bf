//! The interaction system's Godot classes. The rules are in `ns-interaction`; this folder
//! translates.
//!
//! - [`classes`] are what scripts see.
//! - [`nodes`] hold the state behind each node, and the [`registry`] finds that state by the node's
//!   id.
//! - [`game`] and [`game_scene`] answer the rules' questions. For that, [`scene`] reads the tree
//!   and the physics space, and [`scripts`] calls the game's scripts.
//! - [`signals`] turns the rules' events into signals.
//!
//! The rules work on the state and never bind a node. So a script may call or free any node at any
//! time.

mod classes;
mod game;
mod game_scene;
mod nodes;
mod registry;
mod requests;
mod scene;
mod scripts;
mod signals;

pub use self::classes::NsInteractionAction;

/// Sends the clients what has changed in this tick.
pub fn publish() {
    ns_interaction::publish_changes(&game::GodotGame);
}

/// The places from which the game has removed branches with actors.
pub fn removed_nodes() -> Vec<ns_net::level::Place> {
    ns_interaction::removed_nodes(&game::GodotGame)
}
