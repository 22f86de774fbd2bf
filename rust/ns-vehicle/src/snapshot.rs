//! A vehicle's whole state as bytes: a tag, a version, the state, and a checksum of all three.

use ns_settings::Variables;

use crate::wheel::WheelState;
use crate::{BodyState, Vehicle, VehicleState};

const TAG: &[u8] = b"NSV";
const VERSION: u8 = 1;

/// Why bytes were not taken as a state.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum SnapshotError {
    #[error("the state is damaged, or did not come from a vehicle's save_state")]
    Damaged,
    #[error("the state has format version {0}, and this build reads version {VERSION}")]
    Version(u8),
    #[error("the state has {saved} wheels, and this vehicle has {present}")]
    WheelCount { saved: usize, present: usize },
}

impl Vehicle {
    /// The state of the vehicle, of its wheels and of its `body`.
    pub fn save(&self, body: &BodyState) -> Vec<u8> {
        let wheels: Vec<_> = self.wheels.iter().map(|wheel| &wheel.state).collect();
        let header = [TAG, &[VERSION]].concat();
        // Writing plain data to a growing list cannot fail.
        let mut bytes =
            postcard::to_extend(&(body, &self.state, wheels), header).unwrap_or_default();
        bytes.extend(checksum(&bytes));
        bytes
    }

    /// Takes a saved state and returns that of the body. After an error nothing has changed.
    pub fn load(&mut self, bytes: &[u8]) -> Result<BodyState, SnapshotError> {
        let (content, sum) = bytes.split_last_chunk().ok_or(SnapshotError::Damaged)?;
        let payload = match content.strip_prefix(TAG) {
            Some([VERSION, payload @ ..]) if *sum == checksum(content) => payload,
            Some([version, ..]) if *version != VERSION => {
                return Err(SnapshotError::Version(*version));
            }
            _ => return Err(SnapshotError::Damaged),
        };
        let (body, state, wheels): (BodyState, VehicleState, Vec<WheelState>) =
            postcard::from_bytes(payload).map_err(|_| SnapshotError::Damaged)?;
        if !(body.is_sound() && state.is_finite() && wheels.iter().all(WheelState::is_finite)) {
            return Err(SnapshotError::Damaged);
        }
        let (saved, present) = (wheels.len(), self.wheels.len());
        if saved != present {
            return Err(SnapshotError::WheelCount { saved, present });
        }
        self.restore(state, wheels);
        Ok(body)
    }

    /// Takes a state that may come from another version of the game's scripts.
    pub(crate) fn restore(&mut self, state: VehicleState, wheels: Vec<WheelState>) {
        let old = std::mem::replace(&mut self.state, state);
        let declared = old.module_variables.into_iter().chain([old.variables]);
        let saved = self.state.module_variables.iter_mut().chain([&mut self.state.variables]);
        for (saved, mut declared) in saved.zip(declared) {
            copy_declared(saved, &mut declared);
            *saved = declared;
        }
        for (wheel, state) in self.wheels.iter_mut().zip(wheels) {
            wheel.state = state;
        }
        // The parts read these before the next step renews them.
        self.chassis.body = self.state.previous.unwrap_or(self.chassis.body);
        self.lay_out();
    }
}

/// A variable that is not `declared`, or is with another type, is left out.
pub(crate) fn copy_declared(from: &Variables, declared: &mut Variables) {
    for (name, value) in from.iter() {
        let _ = declared.set(name, value.clone());
    }
}

/// The 32-bit FNV-1a hash.
fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mix = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
    bytes.iter().fold(0x811c_9dc5, mix).to_le_bytes()
}
