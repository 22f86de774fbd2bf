//! A character in the world: the rules that tie an [`ns_kcc::Character`] to its node and the network.
//!
//! [`SimulatedCharacter`] holds those rules, and reaches the engine only through [`CharacterNode`]
//! and the two traits that it extends.
//!
//! | Module | Says |
//! |---|---|
//! | This one | How one move is made and published, and who may change the character |
//! | [`node_sync`] | What it means when a script writes the node's transform, and how the node follows the state |
//! | [`seating`] | How the character gets into and out of seats |
//! | [`replication`] | How the server, the controlling client and the other clients each step it |
//! | [`reckoning`] | How a client predicts another player's character that is near its own |
//! | [`saving`] | How it is saved and loaded |
//! | [`job`] | How a move is made on another thread |
//! | [`client_events`] | How a client emits each event once |

mod client_events;
mod job;
mod node;
mod node_sync;
mod reckoning;
mod replication;
mod saving;
mod seating;

use std::cell::Cell;

use glam::{Affine3A, Vec3};
use ns_collision::BodyId;
use ns_core::SeatChange;
use ns_kcc::{Character, CharacterCore, CharacterError, CharacterEvent, MovementMode};
use ns_net::Role;

pub use self::job::BodyList;
use self::job::CharacterJob;
pub use self::node::{
    CapsuleSize, CharacterBody, CharacterNode, CharacterProblem, IdentityPurpose, NodePose,
    SeatSurroundings, SeatVehicle,
};
use self::reckoning::Reckoning;
use self::replication::CharacterReplication;
use self::seating::Seating;
use crate::{Entity, GroupMembership, StepProgress};

/// The node's unsupported settings are looked at before one move in this many. That takes six calls of
/// the engine, and no move depends on it.
const SETTINGS_AUDIT_PERIOD: u64 = 12;

/// A character together with its node.
///
/// Most methods may run scripts, which may call back into the same character or free its node.
pub struct SimulatedCharacter<N: CharacterNode> {
    /// The character's state and movement.
    pub character: Character,
    /// The engine's side of the character.
    pub node: N,
    /// The character's place in the tick and on the network.
    pub entity: Entity<Self>,
    /// Whether a move is under way. That includes reading what its processors wrote to the node.
    is_moving: Cell<bool>,
    /// Whether a move has been made whose events have yet to be emitted.
    is_announcement_due: Cell<bool>,
    /// The movement mode that the game was last told of.
    announced_mode: Cell<MovementMode>,
    /// The node's pose when it was last read or written.
    shown_pose: Cell<NodePose>,
    /// The body that the character last stood on.
    last_ground: Cell<Option<BodyId>>,
    seating: Seating,
    replication: CharacterReplication,
    membership: GroupMembership,
    reckoning: Reckoning,
    /// The last move that was made as a job. It is kept for its memory.
    job: Cell<Option<Box<CharacterJob>>>,
}

impl<N: CharacterNode> SimulatedCharacter<N> {
    /// A character with default settings, which is in no world yet.
    pub fn new(node: N) -> Self {
        Self {
            character: Character::default(),
            node,
            entity: Entity::default(),
            is_moving: Cell::default(),
            is_announcement_due: Cell::default(),
            announced_mode: Cell::default(),
            shown_pose: Cell::default(),
            last_ground: Cell::default(),
            seating: Seating::default(),
            replication: CharacterReplication::default(),
            membership: GroupMembership::default(),
            reckoning: Reckoning::default(),
            job: Cell::default(),
        }
    }

    /// The world and the scripts, for a call into the character.
    pub fn host(&self) -> N::Host<'_> {
        N::host(self, IdentityPurpose::Saving)
    }

    /// Makes one move that this machine decides, and emits its events.
    pub fn make_move(&self, delta: f32) {
        self.settle_seat();
        if self.simulate(delta) {
            self.publish_move();
        }
    }

    /// Call after the character's node has left the world. The character leaves its zones, as a body
    /// leaves an area. `host` must be from before the node left, so that it still finds the world.
    pub fn leave_world(&self, host: &N::Host<'_>) {
        self.forget_unannounced_move();
        if self.has_authority() {
            self.character.leave_zones(host);
        }
        if !self.character.is_busy() {
            N::emit_events(host);
        }
    }

    /// Changes the character between two moves. What scripts have written to the node is read first,
    /// and the node shows the result afterwards. An error is reported.
    pub fn edit<R>(
        &self,
        edit: impl FnOnce(&mut CharacterCore, &N::Host<'_>) -> Result<R, CharacterError>,
    ) -> Option<R> {
        self.read_node();
        let result = edit(&mut self.character.core_mut(), &self.host());
        if self.character.core().has_just_teleported() {
            self.forget_unannounced_move();
        }
        self.write_node();
        self.check(result)
    }

    /// Among many characters, another's signal may teleport or remove this one before it has told of its
    /// own move. That move is then old news, and the tree may be locked. Only a zone's start and end are
    /// still told, since they come in pairs.
    fn forget_unannounced_move(&self) {
        if self.is_announcement_due.take() {
            let is_of_zone = |event: &CharacterEvent| {
                matches!(event, CharacterEvent::SourceStarted(_) | CharacterEvent::SourceStopped(_))
            };
            self.character.core_mut().events.retain(is_of_zone);
        }
    }

    /// Returns the value, or reports the error and returns `None`.
    pub fn check<T>(&self, result: Result<T, CharacterError>) -> Option<T> {
        result.map_err(|error| self.node.report(CharacterProblem::Refused(error))).ok()
    }

    /// Whether input that is given on this machine counts.
    pub fn is_controlled_here(&self) -> bool {
        self.node.is_controlled_here(self.entity.controller(), &self.entity.network)
    }

    /// Whether what a script does to the character now counts. It always does on the server and
    /// offline. On a client it does only if the script is predicted: a processor, or a predicted script.
    pub fn has_authority(&self) -> bool {
        let network = &self.entity.network;
        self.is_moving.get() || !network.role().is_following() || network.is_changed_by_prediction()
    }

    /// Like [`Self::has_authority`]. If the answer is no, it also warns that `call` does nothing.
    pub fn may_call(&self, call: &str) -> bool {
        let has_authority = self.has_authority();
        if !has_authority {
            let advice = "do it on the server, or in a KCCProcessor, which is predicted and can \
                          read what the player's script passes to set_input()";
            self.node.report(CharacterProblem::ServerOnly { call, advice });
        }
        has_authority
    }

    /// Like [`Self::may_call`], for setting a property. A client that writes the value which the
    /// property has anyway gets no warning.
    pub fn may_set(&self, property: &str, is_change: bool) -> bool {
        self.has_authority() || is_change && self.may_call(&format!("setting {property}"))
    }

    /// Takes in all that has changed outside the character since its last move. Returns whether it can move.
    fn prepare_simulation(&self) -> bool {
        if self.character.core().state.move_count.is_multiple_of(SETTINGS_AUDIT_PERIOD) {
            self.node.reset_unsupported_settings();
        }
        if !self.read_node() {
            return false;
        }
        // Writing only on a change lets a sleeping character sleep on.
        let has_no_controller = self.entity.controller().is_nobody();
        if self.character.core().has_no_controller != has_no_controller {
            self.character.core_mut().has_no_controller = has_no_controller;
        }
        true
    }

    /// If the character is asleep and can stay so, counts its move. Returns whether it did that.
    fn sleep_on(&self, delta: f32) -> bool {
        if !self.character.is_asleep() {
            return false;
        }
        let host = self.host();
        self.character.core().prepare_world(&host, delta);
        let is_asleep = self.character.sleep_on(&host, delta);
        if is_asleep {
            self.node.write_look(&self.character);
        }
        is_asleep
    }

    /// Makes one move and shows it in the node, with no events. Returns whether the move was made.
    fn simulate(&self, delta: f32) -> bool {
        if !self.prepare_simulation() {
            return false;
        }
        let was_moving = self.is_moving.replace(true);
        let script_calls_before = self.character.script_call_count();
        let host = self.host();
        self.character.core().prepare_world(&host, delta);
        let has_moved = self.check(self.character.step(&host, delta)).is_some();
        if self.character.is_asleep() {
            self.node.write_look(&self.character);
        } else if has_moved {
            // A processor's script may have written to the node.
            if self.character.script_call_count() != script_calls_before {
                self.read_node();
            }
            self.write_node();
        }
        self.is_moving.set(was_moving);
        has_moved
    }

    /// The pose at which others must meet the character. On a client, the node may be drawn apart from it.
    fn colliding_pose(&self) -> Affine3A {
        let drawn = self.shown_pose.get().global;
        let core = self.character.core();
        let position = match self.entity.network.role() {
            Role::Observer => self.reckoned_position(),
            Role::Owner => {
                (core.drawn_offset() != Vec3::ZERO).then_some(core.state.data.target_position)
            }
            _ => None,
        };
        let Some(position) = position else { return drawn };
        if let Some(space) = self.node.world_space() {
            let shift = Affine3A::from_translation(Vec3::from(drawn.translation) - position);
            space.set_drawn_shift(core.body.id, Some(shift));
        }
        Affine3A { translation: position.into(), ..drawn }
    }

    /// Tells the other characters, the seat's listener and the game of the move that was just made.
    fn publish_move(&self) {
        self.publish_pose();
        self.announce_move();
    }

    /// Tells the other characters where this one has gone. The result says whether the move has events.
    fn publish_pose(&self) -> StepProgress {
        // During a jump, the character still rides the body that it last stood on.
        if let Some(ground) = &self.character.core().state.data.ground {
            self.last_ground.set(Some(ground.body));
        }
        N::after_move(&self.host(), self.colliding_pose());
        let core = self.character.core();
        let has_news = !core.events.is_empty()
            || core.state.traversal.mode != self.announced_mode.get()
            || self.has_unannounced_seat();
        self.is_announcement_due.set(has_news);
        if has_news { StepProgress::HasSignals } else { StepProgress::Finished }
    }

    fn announce_move(&self) {
        self.is_announcement_due.set(false);
        let host = self.host();
        self.announce_seat(SeatChange::Played);
        N::emit_events(&host);
        let mode = self.character.core().state.traversal.mode;
        if self.announced_mode.replace(mode) != mode {
            self.node.mode_changed(mode);
        }
    }
}
