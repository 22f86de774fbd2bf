//! What goes into each client's snapshot.
//!
//! A node's public state is taken once for all clients. The client that controls the node gets its whole
//! state instead, and one that is out of sight of it an empty frame. The last two words of each frame
//! give the copy its role and its controller.

use std::rc::Rc;

use godot::prelude::*;
use ns_net::{Frame, Header, Slot};
use rustc_hash::FxHashMap;

use super::entity::Entity;
use super::hub::{self, Hub};
use super::transport::Channel;
use super::{Audience, Role, Traffic};
use crate::support::controller::Controller;

/// The roles that a record can give its copy, by their numbers on the wire.
const ROLES: [Role; 3] = [Role::Observer, Role::Owner, Role::Hidden];
/// What is in sight stays so until it is this much beyond the relevance distance, as a factor.
const HYSTERESIS: f32 = 1.1;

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

/// What is the same for all clients.
struct Taken {
    controller: Controller,
    peer: Option<i32>,
    /// Only a mover has one.
    position: Option<Vector3>,
    public: Option<Rc<Frame>>,
}

impl Taken {
    fn of(entity: &Entity) -> Option<Self> {
        let replica = entity.replica().filter(|_| entity.node().is_some())?;
        let controller = replica.controller().unwrap_or_default();
        let mover = entity.spatial().filter(|_| entity.traffic.get() == Traffic::Mover);
        Some(Self {
            controller,
            peer: entity.controlling_peer(),
            position: mover.map(|node| node.get_global_position()),
            public: replica
                .capture(Audience::Public)
                .map(|it| seal(it, Role::Observer, controller)),
        })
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
    let mut taken = FxHashMap::default();
    for (peer, header, streams) in clients {
        for (_, entity) in &streams {
            taken.entry(entity.serial.get()).or_insert_with(|| Taken::of(entity));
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
    let reach = hub.settings.with(|settings| settings.relevance_distance);
    let filter = hub.face.bind().filter();
    // Not from its streams, which a client chooses.
    let eyes: Vec<Vector3> = (hub.directory.borrow().movers.values())
        .filter(|mover| reach > 0.0 && mover.controlling_peer() == Some(peer))
        .filter_map(|mover| Some(mover.spatial()?.get_global_position()))
        .collect();
    let is_relevant = |entity: &Entity, position: Vector3| {
        let reach =
            reach * if entity.hidden_from.borrow().contains(&peer) { 1.0 } else { HYSTERESIS };
        let is_near = reach == 0.0
            || eyes.is_empty()
            || eyes.iter().any(|eye| eye.distance_to(position) <= reach);
        // A script that fails returns null, so only `true` passes.
        let is_allowed =
            || filter.callv(&varray![peer, &entity.node().to_variant()]) == true.to_variant();
        let is_relevant = is_near && (!filter.is_valid() || is_allowed());
        let mut hidden_from = entity.hidden_from.borrow_mut();
        hidden_from.retain(|other| *other != peer);
        hidden_from.extend((!is_relevant).then_some(peer));
        is_relevant
    };
    let state = |&(slot, entity, taken): &(Slot, &Entity, &Taken)| {
        let public = taken.public.clone()?;
        if taken.peer == Some(peer) {
            let own = entity.replica()?.capture(Audience::Owner);
            let own = own.map(|frame| (slot, seal(frame, Role::Owner, taken.controller), true));
            return own.or(Some((slot, public, false)));
        }
        let is_shown = taken.position.is_none_or(|position| is_relevant(entity, position));
        let frame =
            if is_shown { public } else { seal(Frame::default(), Role::Hidden, taken.controller) };
        Some((slot, frame, false))
    };
    streams.iter().filter_map(state).collect()
}
