//! Carries `ns-net` over Godot's multiplayer API, for any node that holds a [`Link`].
//!
//! A system implements [`Replica`], calls [`Link::enter`] and [`Link::exit`] as its node enters and
//! leaves the tree, and acts on [`Link::role`] in its step. A tick goes like this:
//!
//! 1. [`begin_tick`], before any script. The server takes its snapshot, so a state is that of the end
//!    of the last tick, with rigid bodies integrated. Then each peer reads what has arrived.
//! 2. The game's `_physics_process`.
//! 3. [`before_step`]. Nodes that have come or gone are noted. A client moves its view on, collects
//!    [`Replica::input`] from what it controls, and sends it.
//! 4. The systems step.
//!    - [`Role::Authority`]: apply [`Link::remote_input`], if there is one, and simulate.
//!    - [`Role::Owner`]: pass [`Link::take_server_state`] to an [`ns_net::Prediction`], then simulate
//!      with the input of part 3, and record it.
//!    - [`Role::Observer`]: show [`Link::sample`].
//! 5. [`after_step`] sends the mail.
//!
//! No borrow is held while a replica's method runs, so each may run scripts.

mod assemblies;
mod body;
mod class;
mod client;
mod directory;
mod entity;
mod hub;
mod link;
mod messaging;
mod monitors;
mod names;
mod peers;
mod relevance;
mod removals;
mod replica;
mod rewind;
mod server;
mod server_only;
mod set_aside;
mod simulator;
mod snapshots;
mod synchronizers;
mod transport;
mod visibility_probe;

pub use self::body::{TakeOver, has_network_body, is_frozen_to_follow, is_hidden_body};
pub use self::hub::{after_step, before_step, begin_tick, delta, draw, now, shut_down, start};
pub use self::link::Link;
pub use self::replica::{Audience, RemoteInput, Replica, Role, Traffic};
pub use self::rewind::Past;
pub use self::server_only::{as_on_every_peer, warn_even_in_step, warn_of_server_call};

/// The id of the peer that decides.
pub const SERVER: i32 = 1;
