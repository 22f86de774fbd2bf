//! How peers name targets and users to each other.

use godot::prelude::*;
use ns_interaction::{ActorId, PartId, Target, UserId};
use serde::{Deserialize, Serialize};

use crate::interaction::registry::{self, number, object};
use crate::network::NodeHandle;
use crate::support::ids::object_id;
use ns_net::NetworkHandle;

/// A target on the wire. The default names nothing.
#[derive(Default, Serialize, Deserialize)]
pub struct TargetName {
    node: String,
    part: Option<String>,
}

impl TargetName {
    pub fn of(link: &NetworkHandle, target: Target) -> Option<Self> {
        let part = target.part.and_then(|part| name(link, part.0));
        Some(Self { node: name(link, target.actor.0)?, part })
    }

    /// On the server: whether a message to `peer` may name it. Scripts may run.
    pub fn is_relevant_to(&self, link: &NetworkHandle, peer: i32) -> bool {
        link.may_name(&self.node, peer)
    }

    /// A part that is not the actor's here stands for the whole: the engine gives a nameless shape
    /// another name on each peer.
    pub fn find(&self, link: &NetworkHandle) -> Option<Target> {
        let actor = ActorId(number(&link.find_node(&self.node)?));
        let is_its = |part: &Gd<Node>| registry::actor(actor.0).is_some_and(|it| it.has_part(part));
        let part = self.part.as_ref().and_then(|part| link.find_node(part)).filter(is_its);
        Some(Target { actor, part: part.map(|part| PartId(number(&part))) })
    }
}

pub fn name(link: &NetworkHandle, number: u64) -> Option<String> {
    link.name_of(object_id(&object::<Node>(number)?))
}

pub fn find_user(link: &NetworkHandle, name: &str) -> Option<UserId> {
    let user = registry::user(number(&link.find_node(name)?))?;
    user.is_in_play().then(|| user.id())
}
