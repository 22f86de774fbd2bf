//! A client's end of its connection.
//!
//! 1. It says hello until the server answers.
//! 2. It gives each linked node a slot, and asks for it by the key of its path.
//! 3. The server binds the slot. From then on mail travels under it, and each record in a snapshot
//!    gives the node its state and its role.
//! 4. On each tick it sends the input of the nodes that it controls.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;
use ns_net::{
    Clock, Header, InputSender, Inputs, MAX_BACKLOG, Message, Record, RoundTrip, Slot,
    SnapshotReceiver, Tick,
};
use rustc_hash::FxHashMap;

use super::entity::Entity;
use super::hub::{self, Handshake, Hub};
use super::server_only::{Caller, set_caller};
use super::set_aside::SetAside;
use super::snapshots::unseal;
use super::transport::{Arrival, Channel};
use super::{Role, SERVER, Traffic};

/// An unanswered hello is repeated after this long, in seconds: the server may have had no hub yet.
const HELLO_PERIOD: f32 = 2.0;
/// Public states are kept for this long, in seconds: longer than any interpolation delay.
const KEPT: f32 = 1.5;

#[derive(Default)]
struct Connection {
    greeted_on: Option<Tick>,
    handshake: Handshake,
    inputs: InputSender,
    snapshots: SnapshotReceiver,
    clock: Clock,
    slots: FxHashMap<Slot, Rc<Entity>>,
    /// The nodes of `slots` that travel in snapshots.
    streams: BTreeMap<Slot, Rc<Entity>>,
    by_serial: FxHashMap<u64, Rc<Entity>>,
    last_slot: Slot,
    /// The view of the tick before, and the one that is on the screen.
    last_view: Option<f64>,
    shown: Option<f64>,
}

#[derive(Default)]
pub(super) struct Client {
    connection: RefCell<Connection>,
    /// The list that snapshots are read into, kept for its room.
    records: Cell<Vec<Record>>,
    pub set_aside: SetAside,
    pub draws_between_ticks: Cell<bool>,
}

impl Client {
    /// The server's tick that observers are to show in this step.
    pub fn view(&self) -> Option<f64> {
        self.connection.borrow().clock.view()
    }

    /// The one that they show now.
    pub fn shown(&self) -> Option<f64> {
        self.connection.borrow().shown
    }

    pub fn predicted_tick(&self) -> Option<i64> {
        self.connection.borrow().clock.predicted(hub::now())
    }

    pub fn round_trip(&self) -> RoundTrip {
        self.connection.borrow().clock.round_trip()
    }

    pub fn with_serial(&self, serial: u64) -> Option<Rc<Entity>> {
        self.connection.borrow().by_serial.get(&serial).cloned()
    }

    pub fn reset(&self) {
        self.connection.take().slots.values().for_each(|entity| unbind(entity));
        self.set_aside.clear();
    }

    /// Asks the server for a node's state, once the two have greeted each other.
    pub fn ask(&self, hub: &Hub, entity: &Rc<Entity>) {
        let connection = &mut *self.connection.borrow_mut();
        let (Handshake::Agreed, Some([key, _]), None) =
            (connection.handshake, entity.keys.get(), entity.slot.get())
        else {
            return;
        };
        connection.last_slot += 1;
        let slot = connection.last_slot;
        entity.slot.set(Some(slot));
        connection.slots.insert(slot, entity.clone());
        if entity.traffic.get() != Traffic::Mail {
            connection.streams.insert(slot, entity.clone());
            connection.snapshots.open(slot);
        }
        hub.post(SERVER, Message::Ask(slot, key));
    }

    pub fn remove(&self, hub: &Hub, entity: &Entity) {
        if let Some(slot) = entity.slot.get() {
            self.close(slot);
            hub.post(SERVER, Message::Leave(slot));
        }
    }

    /// Scripts may run.
    pub fn begin_tick(&self, hub: &Hub, inbox: Vec<Arrival>) {
        self.greet(hub);
        let caller = set_caller(Caller::EveryPeer);
        for Arrival { channel, bytes, .. } in inbox {
            if channel == Channel::Messages {
                let messages = hub.read_messages(SERVER, &bytes, MAX_BACKLOG).unwrap_or_default();
                messages.into_iter().for_each(|message| self.read_message(hub, message));
            } else {
                self.read_snapshot(hub, &bytes);
            }
        }
        let owned: Vec<_> = (self.connection.borrow().streams.values())
            .filter(|entity| entity.role.get() == Role::Owner)
            .filter_map(|entity| entity.replica())
            .collect();
        owned.iter().for_each(|replica| replica.begin_own_tick());
        set_caller(caller);
    }

    /// Scripts may run.
    pub fn before_step(&self, hub: &Hub) {
        let streams: Vec<_> = {
            let connection = &mut *self.connection.borrow_mut();
            if connection.handshake != Handshake::Agreed {
                return;
            }
            let delay = hub.settings.with(|settings| settings.interpolation_delay);
            connection.last_view = connection.clock.view();
            connection.clock.advance(hub::now(), delay, hub::delta());
            connection.shown = connection.clock.view();
            connection.streams.iter().map(|(slot, entity)| (*slot, entity.clone())).collect()
        };
        let input = |(slot, entity): (Slot, Rc<Entity>)| {
            let is_driven = matches!(entity.role.get(), Role::Owner | Role::Observer)
                && entity.controlling_peer() == Some(hub.own_id())
                && entity.node()?.can_process();
            Some((slot, entity.replica().filter(|_| is_driven)?.input()))
        };
        let inputs = Inputs(streams.into_iter().filter_map(input).collect());
        let packet = {
            let connection = &mut *self.connection.borrow_mut();
            let acks = connection.snapshots.acks();
            PackedByteArray::from(connection.inputs.write(hub::now(), inputs, acks))
        };
        hub.send(SERVER, Channel::for_stream(packet.len()), &packet);
    }

    pub fn draw(&self, hub: &Hub) {
        let is_interpolated =
            hub.root().is_some_and(|root| root.get_tree().is_physics_interpolation_enabled());
        let connection = &mut *self.connection.borrow_mut();
        if let (Some(before), Some(view)) = (connection.last_view, connection.clock.view())
            && (self.draws_between_ticks.take() || is_interpolated)
        {
            let fraction = Engine::singleton().get_physics_interpolation_fraction();
            connection.shown = Some(before.lerp(view, fraction.clamp(0.0, 1.0)));
        }
    }

    fn greet(&self, hub: &Hub) {
        let is_due = {
            let connection = self.connection.borrow();
            let age = connection.greeted_on.map(|tick| (hub::now() - tick) as f32 * hub::delta());
            connection.handshake == Handshake::Awaited && age.is_none_or(|age| age >= HELLO_PERIOD)
        };
        if is_due && hub.peers().contains(SERVER) {
            self.connection.borrow_mut().greeted_on = Some(hub::now());
            hub.send_hello(SERVER);
        }
    }

    fn entity(&self, slot: Slot) -> Option<Rc<Entity>> {
        self.connection.borrow().slots.get(&slot).cloned()
    }

    fn close(&self, slot: Slot) -> Option<Rc<Entity>> {
        let connection = &mut *self.connection.borrow_mut();
        let entity = connection.slots.remove(&slot)?;
        connection.streams.remove(&slot);
        connection.snapshots.close(slot);
        if let Some(serial) = entity.server_serial.get() {
            connection.by_serial.remove(&serial);
        }
        unbind(&entity);
        Some(entity)
    }

    fn read_message(&self, hub: &Hub, message: Message) {
        match message {
            Message::Hello(_) if self.connection.borrow().handshake != Handshake::Awaited => {}
            Message::Hello(greeting) => {
                let handshake = hub.shake_hands(SERVER, greeting);
                self.connection.borrow_mut().handshake = handshake;
                let entities: Vec<_> = hub.directory.borrow().all.values().cloned().collect();
                entities.iter().for_each(|entity| self.ask(hub, entity));
            }
            Message::Bound(slot, serial) => {
                let Some(entity) = self.entity(slot) else { return };
                if let Some(former) = entity.server_serial.replace(Some(serial)) {
                    self.connection.borrow_mut().by_serial.remove(&former);
                }
                entity.has_been_bound.set(true);
                self.connection.borrow_mut().by_serial.insert(serial, entity.clone());
                if entity.traffic.get() == Traffic::Mail {
                    entity.set_role(Role::Observer);
                } else if entity.role.get() == Role::Authority {
                    entity.set_role(Role::Waiting);
                }
            }
            // A node that the server never had is this client's own. One that it has lost stands still.
            Message::Unknown(slot) => {
                if let Some(entity) = self.entity(slot).filter(|it| !it.has_been_bound.get()) {
                    entity.set_role(Role::Authority);
                }
            }
            Message::Gone(slot) => self.close(slot).iter().for_each(|entity| hub.introduce(entity)),
            Message::Buried(slot, height) => {
                if let Some(replica) = self.close(slot).and_then(|entity| entity.replica()) {
                    replica.buried(height);
                }
            }
            Message::SetAside(slot, height) => {
                self.close(slot).inspect(|entity| self.set_aside.add(slot, entity, height));
            }
            Message::PutBack(slot) => self.set_aside.put_back(hub, slot),
            Message::Hidden(slot) => {
                self.entity(slot).inspect(|entity| entity.set_role(Role::Hidden));
            }
            Message::Mail(slot, mail) => {
                let Some(entity) = self.entity(slot) else { return };
                if entity.traffic.get() == Traffic::Mail {
                    entity.set_role(Role::Observer);
                }
                entity.replica().inspect(|replica| _ = replica.receive(SERVER, &mail));
            }
            Message::Ask(..) | Message::Leave(_) | Message::Segment(_) | Message::Received(_) => {}
        }
    }

    fn read_snapshot(&self, hub: &Hub, packet: &[u8]) {
        let mut records = self.records.take();
        let header = self.connection.borrow_mut().snapshots.read(packet, &mut records);
        if let Ok(header) = header {
            self.connection.borrow_mut().clock.hear(header, hub::now(), hub::delta());
            records.iter().for_each(|record| self.read_record(hub, header, record));
        }
        self.records.set(records);
    }

    fn read_record(&self, hub: &Hub, header: Header, record: &Record) {
        let (Some(entity), Some((frame, role, controller))) =
            (self.entity(record.slot), unseal(&record.frame))
        else {
            return;
        };
        let is_newest = entity.newest.get().is_none_or(|newest| header.tick > newest);
        if role == Role::Observer && (is_newest || entity.role.get() == role) {
            let (mut states, kept) =
                (entity.public_states.borrow_mut(), (KEPT / hub::delta()) as u32);
            if let Some((tick, rest)) = &record.rest
                && let Some((rest, Role::Observer, _)) = unseal(rest)
            {
                states.insert(*tick, Rc::new(rest), kept);
            }
            let frame = Rc::new(frame);
            states.insert(header.tick, frame.clone(), kept);
            drop(states);
            if is_newest && let Some(replica) = entity.replica() {
                replica.state_arrived(&frame);
            }
        } else if role == Role::Owner && is_newest {
            entity.own_state.replace(Some((header.ran, frame)));
        }
        if is_newest {
            entity.newest.set(Some(header.tick));
            entity.set_role(role);
            // All that is known of a hidden node's controller is that it is not this client.
            let is_news = role != Role::Hidden || entity.controlling_peer() == Some(hub.own_id());
            if let Some(replica) = entity.replica().filter(|_| is_news)
                && replica.controller().is_some_and(|own| own != controller)
            {
                replica.adopt_controller(controller);
            }
        }
    }
}

fn unbind(entity: &Entity) {
    entity.slot.take();
    entity.server_serial.take();
    entity.newest.take();
    entity.public_states.borrow_mut().clear();
}
