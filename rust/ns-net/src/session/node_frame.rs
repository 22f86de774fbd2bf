//! The two words that a session adds to each node's frame in a snapshot: the role of the receiver's
//! copy, and the node's controller. They go last, because words that seldom change cost nothing there.

use std::rc::Rc;

use super::{Controller, Role};
use crate::Frame;

/// The roles that a snapshot can give a copy, in the order of their numbers on the wire.
const ROLES: [Role; 3] = [Role::Observer, Role::Owner, Role::Hidden];

/// A node's frame in a snapshot, taken apart.
pub(super) struct NodeFrame {
    pub state: Frame,
    pub role: Role,
    pub controller: Controller,
}

impl NodeFrame {
    pub fn encode(mut state: Frame, role: Role, controller: Controller) -> Rc<Frame> {
        let role = ROLES.iter().position(|known| *known == role).unwrap_or_default();
        state.words.extend([role as i32, controller.peer()]);
        Rc::new(state)
    }

    /// Returns `None` if the two words are missing or make no sense.
    pub fn decode(frame: &Frame) -> Option<Self> {
        let (words, &[role, controller]) = frame.words.split_last_chunk()?;
        Some(Self {
            state: Frame { words: words.to_vec(), bytes: frame.bytes.clone(), ..*frame },
            role: *ROLES.get(role as usize)?,
            controller: Controller::new(controller.into()).ok()?,
        })
    }
}
