//! The format of `NsVehicle.save_state`: a vehicle's whole state and its trailers', encoded with
//! postcard inside the shared save [`Envelope`].

mod version_1;

use ns_core::{Envelope, EnvelopeError};
use serde::{Deserialize, Serialize};

use crate::ai::Orders;
use crate::wheel::WheelState;
use crate::{BodyState, Vehicle, VehicleState};

const ENVELOPE: Envelope = Envelope::Tagged(b"NSV");
const VERSION: u8 = 2;

/// Why a saved state could not be loaded.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum LoadError {
    #[error("the state is damaged, or did not come from a vehicle's save_state")]
    Damaged,
    #[error("the state has format version {0}, and this build reads versions 1 to {VERSION}")]
    Version(u8),
    #[error("the state has {saved} wheels, and this vehicle has {present}")]
    WheelCount { saved: usize, present: usize },
}

/// The state of one rigid body and of the wheels that carry it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedBody {
    /// The body's pose and velocities.
    pub body: BodyState,
    state: VehicleState,
    wheels: Vec<WheelState>,
}

impl SavedBody {
    fn is_valid(&self) -> bool {
        self.body.is_valid()
            && self.state.is_finite()
            && self.wheels.iter().all(WheelState::is_finite)
    }
}

/// A vehicle and all that it tows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedVehicle {
    /// The vehicle itself.
    pub vehicle: SavedBody,
    /// The bodies that it tows, in the order of the scene.
    pub trailers: Vec<SavedBody>,
    /// The orders of its computer drivers. Only a checkpoint has any, because they name other nodes.
    pub orders: Vec<Orders<String>>,
}

impl SavedVehicle {
    /// Encodes the state in the present format.
    pub fn to_bytes(&self) -> Vec<u8> {
        // Writing plain data to a growing list cannot fail.
        ENVELOPE.wrap(VERSION, &postcard::to_stdvec(self).unwrap_or_default())
    }

    /// Reads the present format or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let read = match ENVELOPE.open(bytes, 1..=VERSION) {
            Ok((1, payload)) => version_1::read(payload).map(|vehicle| Self {
                vehicle,
                trailers: Vec::new(),
                orders: Vec::new(),
            }),
            Ok((_, payload)) => postcard::from_bytes(payload),
            Err(EnvelopeError::UnknownVersion { version, .. }) => {
                return Err(LoadError::Version(version));
            }
            Err(EnvelopeError::Damaged) => return Err(LoadError::Damaged),
        };
        let saved: Self = read.map_err(|_| LoadError::Damaged)?;
        let is_valid = saved.vehicle.is_valid()
            && saved.trailers.iter().all(SavedBody::is_valid)
            && saved.orders.iter().all(Orders::is_finite);
        if is_valid { Ok(saved) } else { Err(LoadError::Damaged) }
    }
}

impl Vehicle {
    /// Copies the state of the vehicle and of its wheels, to be saved with the rigid body's `body`.
    pub fn save(&self, body: BodyState) -> SavedBody {
        let wheels = self.wheels.iter().map(|wheel| wheel.state).collect();
        SavedBody { body, state: self.state.clone(), wheels }
    }

    /// Checks that [`Self::load`] will take `saved`.
    pub fn check_fit(&self, saved: &SavedBody) -> Result<(), LoadError> {
        let saved = saved.wheels.len();
        let present = self.wheels.len();
        if saved == present { Ok(()) } else { Err(LoadError::WheelCount { saved, present }) }
    }

    /// Takes a saved state, and returns the rigid body's part of it. After an error nothing has changed.
    pub fn load(&mut self, saved: SavedBody) -> Result<BodyState, LoadError> {
        self.check_fit(&saved)?;
        self.restore(saved.state, saved.wheels);
        Ok(saved.body)
    }

    /// Replaces the vehicle's state. The new state may come from another version of the game's scripts,
    /// so only the variables that the present scripts declare are taken from it.
    pub(crate) fn restore(&mut self, state: VehicleState, wheels: Vec<WheelState>) {
        let old = std::mem::replace(&mut self.state, state);
        let declared = old.module_variables.into_iter().chain([old.variables]);
        let saved = self.state.module_variables.iter_mut().chain([&mut self.state.variables]);
        for (saved, mut declared) in saved.zip(declared) {
            declared.copy_values_from(saved);
            *saved = declared;
        }
        for (wheel, state) in self.wheels.iter_mut().zip(wheels) {
            wheel.state = state;
        }
        // The parts read these before the next step renews them.
        self.chassis.state = self.state.previous_body.unwrap_or(self.chassis.state);
        self.update_layout();
    }
}
