//! Saves and loads a character, alone or as part of a checkpoint.

use std::rc::Rc;

use ns_core::SeatChange;
use ns_kcc::CharacterError;
use ns_net::level::{NodeNames, Saveable, ThingKind};

use super::{CharacterNode, IdentityPurpose, SimulatedCharacter};

impl<N: CharacterNode> SimulatedCharacter<N> {
    /// The whole state as bytes. After an error, which is reported, it is `None`.
    pub fn save(&self) -> Option<Vec<u8>> {
        self.check(self.save_for(IdentityPurpose::Saving))
    }

    /// Restores a saved state. Only the seat's change is announced: a load has no events.
    pub fn load(&self, bytes: &[u8]) -> Result<(), CharacterError> {
        self.load_for(IdentityPurpose::Saving, bytes)
    }

    fn save_for(&self, purpose: IdentityPurpose) -> Result<Vec<u8>, CharacterError> {
        self.read_node();
        self.character.save(&N::host(self, purpose))
    }

    fn load_for(&self, purpose: IdentityPurpose, bytes: &[u8]) -> Result<(), CharacterError> {
        self.read_node();
        let counts_before = self.character.core().state.event_counts;
        self.character.load(bytes, &N::host(self, purpose))?;
        self.hide_load_from_clients(counts_before);
        self.write_node();
        self.node.teleport_body(self.shown_pose.get().global);
        self.announce_seat(SeatChange::Loaded);
        Ok(())
    }
}

impl<N: CharacterNode> Saveable for SimulatedCharacter<N> {
    fn kind(&self) -> ThingKind {
        ThingKind::Character
    }

    fn save_part(&self, names: &Rc<dyn NodeNames>) -> Result<Vec<u8>, String> {
        self.save_for(IdentityPurpose::Checkpoint(names.clone())).map_err(|error| error.to_string())
    }

    fn load_part(&self, bytes: &[u8], names: &Rc<dyn NodeNames>) -> Result<(), String> {
        let loaded = self.load_for(IdentityPurpose::Checkpoint(names.clone()), bytes);
        loaded.map_err(|error| format!("stays as it is: {error}"))?;
        // The whole world has gone back, so the next moves are no replay in its past.
        self.character.end_replay();
        // Others must meet the character here, even those that move before it does.
        self.node.invalidate_body();
        Ok(())
    }
}
