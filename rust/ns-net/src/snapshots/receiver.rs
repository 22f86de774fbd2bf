//! Reads the snapshots on a client.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::{Acks, MAX_IN_FLIGHT, Sequence, SnapshotHeader};
use crate::bits::{BitReader, Malformed};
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
    /// The packet that held this record's base.
    base_sequence: Option<Sequence>,
}

/// A client's end of the snapshots.
#[derive(Default)]
pub struct SnapshotReceiver {
    /// For each open node, the states that the server may yet use as a base, oldest first.
    nodes: BTreeMap<NetId, VecDeque<(Sequence, Rc<Frame>)>>,
    /// The acknowledgements to send to the server.
    pub acks: Acks,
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
        let tick = reader.number()?;
        let last_input_run = reader.number()?;
        let last_input_received = last_input_run.wrapping_add(reader.number()?);

        let mut net_id: NetId = 0;
        let mut base_age: u32 = 0;
        let mut is_complete = true;
        while reader.bit()? {
            let id_step = reader.number()?.checked_add(1).ok_or(Malformed)?;
            net_id = net_id.checked_add(id_step).ok_or(Malformed)?;
            base_age = base_age.wrapping_add_signed(reader.signed()?);
            let ticks_since_unchanged = reader.number()?;

            // Even a frame that cannot be used is read, to reach the next record.
            let base_sequence = (base_age > 0).then(|| sequence.wrapping_sub(base_age));
            let base = base_sequence.and_then(|sequence| self.state(net_id, sequence));
            let mut frame = self.spare.pop().unwrap_or_default();
            Rc::make_mut(&mut frame).read(base.as_deref().unwrap_or(&Frame::default()), reader)?;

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
                records.push(SnapshotRecord { net_id, frame, last_unchanged, base_sequence });
            }
        }

        for record in records {
            self.keep_as_base(record, sequence);
        }
        if is_complete {
            self.acks.add(sequence);
        }
        Ok(SnapshotHeader { tick, last_input_run, last_input_received })
    }

    /// A node's state in one packet, if that is still kept.
    fn state(&self, net_id: NetId, sequence: Sequence) -> Option<Rc<Frame>> {
        let (_, frame) = self.nodes.get(&net_id)?.iter().find(|(kept, _)| *kept == sequence)?;
        Some(frame.clone())
    }

    /// Keeps a record's state, and drops the states that the server will not use as a base again.
    fn keep_as_base(&mut self, record: &SnapshotRecord, sequence: Sequence) {
        let Some(states) = self.nodes.get_mut(&record.net_id) else { return };
        match states.binary_search_by_key(&sequence, |(kept, _)| *kept) {
            Ok(index) => states[index].1 = record.frame.clone(),
            Err(index) => states.insert(index, (sequence, record.frame.clone())),
        }
        let older_than_base =
            states.partition_point(|(kept, _)| Some(*kept) < record.base_sequence);
        let outdated = older_than_base.saturating_sub(KEPT_OLDER_BASES);
        let over_limit = states.len().saturating_sub(MAX_KEPT_STATES);
        let dropped = states.drain(..outdated.max(over_limit)).map(|(_, frame)| frame);
        self.spare.extend(dropped.filter(|frame| Rc::strong_count(frame) == 1));
    }
}
