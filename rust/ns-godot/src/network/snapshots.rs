//! What goes into each client's snapshot.
//!
//! A node's public state is taken once for all clients. The client that controls the node gets its whole
//! state instead, and one that it is not relevant to an empty frame. The last two words of each frame
//! give the copy its role and its controller.

use std::rc::Rc;

use godot::prelude::*;
use ns_net::{Frame, Header, Slot};
use rustc_hash::FxHashMap;

use super::entity::Entity;
use super::hub::{self, Hub};
use super::transport::Channel;
use super::{Audience, Role};
use crate::support::controller::Controller;

/// The roles that a record can give its copy, by their numbers on the wire.
const ROLES: [Role; 3] = [Role::Observer, Role::Owner, Role::Hidden];

/// Appends the hub's two words to a replica's frame.
fn seal(mut frame: Frame, role: Role, controller: Controller) -> Rc<Frame> {
    let role = ROLES.iter().position(|known| *known == role).unwrap_or_default();
    frame.words.extend([role as i32, controller.peer()]);
    Rc::new(frame)
}

/// The reverse of [`seal`].
pub(super) fn unseal(sealed: &Frame) -> Option<(Frame, Role, Controller)> {
    let (words, &[role, controller]) = sealed.words.split_last_chunk()?;
    let frame = Frame { words: words.to_vec(), bytes: sealed.bytes.clone() };
    Some((frame, *ROLES.get(role as usize)?, Controller::new(controller.into()).ok()?))
}

/// A node's state, and the other nodes that it names.
struct Captured {
    frame: Rc<Frame>,
    named: Vec<InstanceId>,
}

impl Captured {
    fn of(hub: &Hub, entity: &Entity, audience: Audience) -> Option<Self> {
        let capture = || capture(entity, audience);
        let (frame, named) = if hub.limits_relevance() {
            hub.naming.recording(capture)
        } else {
            (capture(), Vec::new())
        };
        Some(Self { frame: frame?, named })
    }

    /// The frame, taken again if it names a node that is not relevant to `peer`. Scripts may run.
    fn for_peer(
        &self,
        hub: &Hub,
        entity: &Entity,
        audience: Audience,
        peer: i32,
    ) -> Option<Rc<Frame>> {
        let is_withheld = |id: &InstanceId| {
            Gd::<Node>::try_from_instance_id(*id).is_ok_and(|node| !hub.may_name(&node, peer))
        };
        let withheld: Vec<_> = self.named.iter().copied().filter(is_withheld).collect();
        if withheld.is_empty() {
            return Some(self.frame.clone());
        }
        hub.naming.withholding(withheld, || capture(entity, audience))
    }
}

fn capture(entity: &Entity, audience: Audience) -> Option<Rc<Frame>> {
    let replica = entity.replica().filter(|_| entity.node().is_some())?;
    let role = if audience == Audience::Owner { Role::Owner } else { Role::Observer };
    Some(seal(replica.capture(audience)?, role, replica.controller().unwrap_or_default()))
}

/// What is the same for all clients.
struct Taken {
    peer: Option<i32>,
    public: Captured,
}

impl Taken {
    fn of(hub: &Hub, entity: &Entity) -> Option<Self> {
        let public = Captured::of(hub, entity, Audience::Public)?;
        Some(Self { peer: entity.controlling_peer(), public })
    }
}

/// Sends every client a snapshot, if one is due. Scripts may run.
pub(super) fn send(hub: &Hub) {
    let due =
        hub.server.snapshot_due.get() + hub.settings.with(|it| it.snapshot_rate) * hub::delta();
    hub.server.snapshot_due.set(due.fract());
    if due < 1.0 {
        return;
    }
    let clients: Vec<(i32, Header, Vec<_>)> = (hub.server.connections.borrow().iter())
        .filter_map(|(peer, connection)| {
            let (ran, heard) = (connection.inputs.ran()?, connection.inputs.newest());
            let streams = connection.streams.iter().map(|(slot, entity)| (*slot, entity.clone()));
            Some((*peer, Header { tick: hub::now() - 1, ran, heard }, streams.collect()))
        })
        .collect();
    hub.relevance.assemblies.update(hub);
    let mut taken = FxHashMap::default();
    for (peer, header, streams) in clients {
        for (_, entity) in &streams {
            taken.entry(entity.serial.get()).or_insert_with(|| Taken::of(hub, entity));
        }
        let streams: Vec<_> = (streams.iter())
            .filter_map(|(slot, entity)| {
                Some((*slot, &**entity, taken.get(&entity.serial.get())?.as_ref()?))
            })
            .collect();
        let states = states_for(hub, peer, &streams);
        let packets: Vec<_> = match hub.server.connections.borrow_mut().get_mut(&peer) {
            Some(connection) => {
                connection.snapshots.write(header, states).map(PackedByteArray::from).collect()
            }
            None => continue,
        };
        for packet in packets {
            hub.send(peer, Channel::for_stream(packet.len()), &packet);
        }
    }
}

/// The frame of each node for one client, and whether it is sent even if it has not changed.
fn states_for(
    hub: &Hub,
    peer: i32,
    streams: &[(Slot, &Entity, &Taken)],
) -> Vec<(Slot, Rc<Frame>, bool)> {
    let state = |&(slot, entity, taken): &(Slot, &Entity, &Taken)| {
        let is_controlled = taken.peer == Some(peer);
        let is_relevant = is_controlled || hub.is_relevant(entity, peer);
        entity.set_hidden_from(peer, !is_relevant);
        if !is_relevant {
            return Some((slot, seal(Frame::default(), Role::Hidden, Controller::NOBODY), false));
        }
        if is_controlled && let Some(own) = Captured::of(hub, entity, Audience::Owner) {
            return Some((slot, own.for_peer(hub, entity, Audience::Owner, peer)?, true));
        }
        Some((slot, taken.public.for_peer(hub, entity, Audience::Public, peer)?, false))
    };
    streams.iter().filter_map(state).collect()
}
