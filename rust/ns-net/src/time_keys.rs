//! Tells the server at which time a client shows each body, for lag compensation.
//!
//! A client shows most bodies at its view tick. It shows one that it predicts ahead of that, and one
//! that a budget holds back behind it. These *time offsets* are constant as a rule, and otherwise change
//! at a steady rate. So they are sent by dead reckoning:
//!
//! 1. A [`TimeKey`] gives an offset on one of the client's ticks, and its rate of change from then on.
//! 2. The client makes a new key only when the last one has become wrong ([`OffsetTracker`]).
//! 3. The key follows the inputs in the next few packets. If no snapshot confirms that one of those has
//!    arrived, it is sent again ([`TimeKeySender`]).
//!
//! The view tick travels in the same way, as its offset from the client's own tick. While no offset
//! changes, nothing is sent.

use std::ops::Range;

use crate::bits::{BitReader, BitWriter, Malformed, unzigzag, zigzag};
use crate::{NetId, Tick};

/// The id under which the view tick's offset travels. No node has it.
pub(crate) const VIEW: NetId = 0;

/// A key that is wrong by more than this is replaced, in ticks. At 60 Hz that is 3 cm at 30 m/s.
const TOLERANCE: f64 = 1.0 / 16.0;
/// An offset that changes by more than this in one tick has jumped, and will not go on changing.
const MAX_RATE: f64 = 1.1;
/// The bits of an offset's fraction of a tick.
const FRACTION_BITS: u32 = 6;
/// An offset is sent in steps of this many to a tick.
const OFFSET_STEPS: f64 = (1 << FRACTION_BITS) as f64;
/// A rate is sent in steps of this many to a tick.
const RATE_STEPS: f64 = 1000.0;
/// The expected width of a key's age, in bits.
const AGE_WIDTH: u32 = 2;
/// A new key is sent in this many packets in a row. That is more than the ticks between two snapshots,
/// so that as a rule a snapshot names one of those packets.
const FIRST_REPEATS: Tick = 4;
/// The most keys that wait to be confirmed, and so the most in a packet.
const MAX_KEYS: usize = 64;

/// A time offset on one of the client's ticks, and how it goes on from there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct TimeKey {
    pub tick: Tick,
    /// The offset, in ticks.
    offset: f64,
    /// What each later tick adds to the offset.
    rate: f64,
}

impl TimeKey {
    /// A key whose numbers are rounded as they will be on the wire.
    fn rounded(tick: Tick, offset: f64, rate: f64) -> Self {
        let offset = (offset * OFFSET_STEPS).round() / OFFSET_STEPS;
        Self { tick, offset, rate: (rate * RATE_STEPS).round() / RATE_STEPS }
    }

    /// The offset on the client's tick `tick`, which may have a fraction.
    pub fn offset_at(self, tick: f64) -> f64 {
        self.offset + self.rate * (tick - f64::from(self.tick)).max(0.0)
    }

    fn write(self, packet_tick: Tick, writer: &mut BitWriter) {
        let whole_ticks = self.offset.floor();
        writer.golomb(packet_tick.saturating_sub(self.tick), AGE_WIDTH);
        writer.number(zigzag(whole_ticks as i32));
        writer.bits(((self.offset - whole_ticks) * OFFSET_STEPS) as u32, FRACTION_BITS);
        writer.number(zigzag((self.rate * RATE_STEPS).round() as i32));
    }

    fn read(packet_tick: Tick, reader: &mut BitReader) -> Result<Self, Malformed> {
        let tick = packet_tick.checked_sub(reader.golomb(AGE_WIDTH)?).ok_or(Malformed)?;
        let whole_ticks = f64::from(unzigzag(reader.number()?));
        let fraction = f64::from(reader.bits(FRACTION_BITS)?) / OFFSET_STEPS;
        let rate = f64::from(unzigzag(reader.number()?)) / RATE_STEPS;
        Ok(Self { tick, offset: whole_ticks + fraction, rate: rate.clamp(-MAX_RATE, MAX_RATE) })
    }
}

/// On a client: compares one offset with what the server takes it to be.
#[derive(Clone, Copy, Default)]
pub(crate) struct OffsetTracker {
    /// The last key that was sent. Until there is one, both ends take the offset to be zero.
    sent: TimeKey,
    /// The key that describes the last tick.
    present: TimeKey,
    last_offset: f64,
}

impl OffsetTracker {
    /// Notes the offset of `tick`. If a new key is needed, it returns by how much the last one is wrong.
    pub fn measure(&mut self, tick: Tick, offset: f64) -> Option<f64> {
        let change = offset - std::mem::replace(&mut self.last_offset, offset);
        let error = (self.sent.offset_at(tick.into()) - offset).abs();
        // The server must be exact for a body that is back at the view tick, as most are for good.
        let is_back_at_zero = offset == 0.0 && change == 0.0 && error > 0.0;
        if error <= TOLERANCE && !is_back_at_zero {
            return None;
        }
        let rate = if change.abs() > MAX_RATE { 0.0 } else { change };
        self.present = TimeKey::rounded(tick, offset, rate);
        Some(error)
    }

    /// Returns the key that [`Self::measure`] has asked for, and counts it as sent.
    pub fn take_key(&mut self) -> TimeKey {
        self.sent = self.present;
        self.sent
    }
}

/// A key that the server may not have yet.
struct UnconfirmedKey {
    net_id: NetId,
    key: TimeKey,
    /// The ticks of the packets that hold it. It is empty until the first has been written.
    packets: Range<Tick>,
}

/// Writes a client's keys until the server has them.
#[derive(Default)]
pub(crate) struct TimeKeySender {
    unconfirmed: Vec<UnconfirmedKey>,
    writer: BitWriter,
}

impl TimeKeySender {
    /// How many more keys can be added now.
    pub fn room(&self) -> usize {
        MAX_KEYS.saturating_sub(self.unconfirmed.len())
    }

    pub fn add(&mut self, net_id: NetId, key: TimeKey) {
        self.unconfirmed.push(UnconfirmedKey { net_id, key, packets: 0..0 });
    }

    /// Returns the bytes that follow the inputs in the packet of `tick`. As a rule there are none.
    /// `last_received` is the newest packet that the server is known to have.
    pub fn write(&mut self, tick: Tick, last_received: Option<Tick>) -> &[u8] {
        self.unconfirmed.retain(|it| !last_received.is_some_and(|last| it.packets.contains(&last)));
        self.writer.truncate(0);
        for UnconfirmedKey { net_id, key, packets } in &mut self.unconfirmed {
            // Each new try is twice as long, so that even rare snapshots come to name one of its packets.
            let may_be_lost = last_received.is_some_and(|last| last >= packets.end);
            if Range::is_empty(packets) || may_be_lost {
                let repeats = (packets.end - packets.start).saturating_mul(2).max(FIRST_REPEATS);
                *packets = tick..tick.saturating_add(repeats);
            }
            if packets.contains(&tick) {
                self.writer.bit(true);
                self.writer.number(*net_id);
                key.write(tick, &mut self.writer);
            }
        }
        if self.writer.position > 0 {
            self.writer.bit(false);
        }
        &self.writer.bytes
    }
}

/// Decodes what [`TimeKeySender::write`] wrote for the packet of `tick`, and gives each key to `keep`.
pub(crate) fn read_time_keys(
    bytes: &[u8],
    tick: Tick,
    mut keep: impl FnMut(NetId, TimeKey),
) -> Result<(), Malformed> {
    let reader = &mut BitReader::new(bytes);
    let mut count = 0;
    while !bytes.is_empty() && reader.bit()? {
        count += 1;
        if count > MAX_KEYS {
            return Err(Malformed);
        }
        let net_id = reader.number()?;
        keep(net_id, TimeKey::read(tick, reader)?);
    }
    Ok(())
}
