//! Reads the snapshots on a client.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::{
    Acks, MAX_IN_FLIGHT, PacketState, Sequence, SnapshotHeader, TickOrigin, USUAL_TICK_RATE,
};
use crate::bits::{BitReader, Malformed, unzigzag};
use crate::frame::{Base, FrameCoder};
use crate::{Frame, NetId, Tick};

/// The most states that a client keeps for one node.
const MAX_KEPT_STATES: usize = 2 * MAX_IN_FLIGHT;
/// How many states from before the newest base are kept, for a packet that has been overtaken.
const KEPT_OLDER_BASES: usize = 2;

/// One node's state on one tick.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SnapshotRecord {
    /// The node.
    pub net_id: NetId,
    /// The state.
    pub frame: Rc<Frame>,
    /// If the node had been left out because it did not change: the last such tick, and the state.
    pub last_unchanged: Option<(Tick, Rc<Frame>)>,
    /// For how many ticks the server's budget has held the node back.
    pub ticks_waited: u32,
    /// The packet that held this record's base.
    base_sequence: Option<Sequence>,
}

/// A client's end of the snapshots.
#[derive(Default)]
pub struct SnapshotReceiver {
    /// For each open node, the states that the server may yet use as a base, oldest first.
    nodes: BTreeMap<NetId, VecDeque<PacketState>>,
    /// The acknowledgements to send to the server.
    pub acks: Acks,
    /// The newest input that the server had, by the newest packet that is acknowledged.
    pub(crate) last_input_received: Option<Tick>,
    origin: Option<TickOrigin>,
    /// Frames that nothing else holds. They are kept so that new states can use their memory.
    spare: Vec<Rc<Frame>>,
}

impl SnapshotReceiver {
    /// Starts to take records for a node. Records for a node that is not open are skipped.
    pub fn open(&mut self, net_id: NetId) {
        self.nodes.entry(net_id).or_default();
    }

    /// Stops taking records for a node.
    pub fn close(&mut self, net_id: NetId) {
        self.nodes.remove(&net_id);
    }

    /// Decodes a packet into `records`, which mean nothing after an error. Packets may come in any
    /// order.
    pub fn read(
        &mut self,
        bytes: &[u8],
        records: &mut Vec<SnapshotRecord>,
    ) -> Result<SnapshotHeader, Malformed> {
        records.clear();
        let reader = &mut BitReader::new(bytes);
        let sequence = reader.number()?;
        let origin = if reader.bit()? {
            TickOrigin { server: reader.number()?, client: reader.number()? }
        } else {
            self.origin.ok_or(Malformed)?
        };
        let ticks_passed = reader.number()?;
        let drift = unzigzag(reader.number()?);
        let tick = origin.server.wrapping_add(ticks_passed);
        let last_input_run = origin.client.wrapping_add(ticks_passed).wrapping_add_signed(drift);
        let last_input_received = last_input_run.wrapping_add(reader.number()?);
        let tick_rate = reader.number()? ^ USUAL_TICK_RATE;
        let header = SnapshotHeader { tick, last_input_run, last_input_received, tick_rate };

        let coder = &mut FrameCoder::default();
        let mut net_id: NetId = 0;
        let mut base_age: u32 = 0;
        let mut is_complete = true;
        while let Some(is_unusual) = reader.next_item()? {
            let mut field = || if is_unusual { reader.number() } else { Ok(0) };
            let id_step = field()?.checked_add(1).ok_or(Malformed)?;
            net_id = net_id.checked_add(id_step).ok_or(Malformed)?;
            base_age = base_age.wrapping_add_signed(unzigzag(field()?));
            let ticks_since_unchanged = field()?;
            let ticks_waited = field()?;

            // Even a frame that cannot be used is read, to reach the next record.
            let base_sequence = (base_age > 0).then(|| sequence.wrapping_sub(base_age));
            let base = base_sequence.and_then(|sequence| self.state(net_id, sequence));
            let base_tick = base.as_ref().map_or(tick, |base| base.tick);
            let seconds = header.seconds_of_change(base_tick, ticks_since_unchanged);
            let base = base.map(|base| base.frame);
            let mut frame = self.spare.pop().unwrap_or_default();
            let no_base = &Frame::default();
            coder.read(
                Rc::make_mut(&mut frame),
                Base::new(base.as_deref().unwrap_or(no_base), seconds),
                reader,
            )?;

            if !self.nodes.contains_key(&net_id) {
                self.spare.push(frame);
            } else if base_sequence.is_some() && base.is_none() {
                is_complete = false;
                self.spare.push(frame);
            } else {
                let last_unchanged = match ticks_since_unchanged {
                    0 => None,
                    ticks => tick.checked_sub(ticks).zip(base),
                };
                records.push(SnapshotRecord {
                    net_id,
                    frame,
                    last_unchanged,
                    ticks_waited,
                    base_sequence,
                });
            }
        }

        self.origin = Some(origin);
        for record in records {
            self.keep_as_base(record, sequence, tick);
        }
        if is_complete {
            self.acks.add(sequence);
            if self.acks.newest == sequence {
                self.last_input_received = Some(last_input_received);
            }
        }
        Ok(header)
    }

    /// A node's state in one packet, if that is still kept.
    fn state(&self, net_id: NetId, sequence: Sequence) -> Option<PacketState> {
        self.nodes.get(&net_id)?.iter().find(|kept| kept.sequence == sequence).cloned()
    }

    /// Keeps a record's state, and drops the states that the server will not use as a base again.
    fn keep_as_base(&mut self, record: &SnapshotRecord, sequence: Sequence, tick: Tick) {
        let Some(states) = self.nodes.get_mut(&record.net_id) else { return };
        let state = PacketState { sequence, tick, frame: record.frame.clone() };
        match states.binary_search_by_key(&sequence, |kept| kept.sequence) {
            Ok(index) => states[index] = state,
            Err(index) => states.insert(index, state),
        }
        let older_than_base =
            states.partition_point(|kept| Some(kept.sequence) < record.base_sequence);
        let outdated = older_than_base.saturating_sub(KEPT_OLDER_BASES);
        let over_limit = states.len().saturating_sub(MAX_KEPT_STATES);
        let dropped = states.drain(..outdated.max(over_limit)).map(|state| state.frame);
        self.spare.extend(dropped.filter(|frame| Rc::strong_count(frame) == 1));
    }
}
