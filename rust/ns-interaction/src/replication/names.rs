//! How peers name targets and users to each other. A node has another id on each peer.

use ns_net::NetworkHandle;
use serde::{Deserialize, Serialize};

use crate::{ActorId, InteractionScene, PartId, Target, UserId};

/// A target on the wire. The default names nothing.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct TargetName {
    pub actor: String,
    part: Option<String>,
}

impl TargetName {
    pub fn of(network: &NetworkHandle, target: Target) -> Option<Self> {
        let part = target.part.and_then(|part| network.name_of(part.0));
        Some(Self { actor: network.name_of(target.actor.0)?, part })
    }

    /// The target on this machine. If the part is not one of the actor's here, the target is the
    /// whole actor: the engine gives a nameless shape another name on each peer.
    pub fn find(&self, game: &impl InteractionScene, network: &NetworkHandle) -> Option<Target> {
        let actor = ActorId(network.find(&self.actor)?);
        let part = self.part.as_ref().and_then(|name| network.find(name));
        let part = part.filter(|part| game.is_part_of(*part, actor));
        Some(Target { actor, part: part.map(PartId) })
    }
}

/// The user that a peer has named, if it is part of the running game here.
pub(super) fn find_user(
    game: &impl InteractionScene,
    network: &NetworkHandle,
    name: &str,
) -> Option<UserId> {
    let user = game.scene_user(UserId(network.find(name)?))?;
    user.is_in_play().then(|| user.id())
}
