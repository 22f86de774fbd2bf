//! A character's seat, and the ways out of it.
//!
//! The seat is part of the character's state, so it is saved, loaded and replicated with the character.
//! That is the only record of who sits where. Whoever changes the seat must then call
//! [`SimulatedCharacter::announce_seat`], so that the interaction system can bring its slots into line.
//!
//! A character that *may* leave its seat does so only if there is a place with room. One that *must*
//! leave, because the seat is gone, tries these in turn:
//!
//! 1. The best place with room near the seat.
//! 2. The place where it got in, if it still fits there.
//! 3. The place of the seat itself.
//!
//! If the world cannot be searched at that moment, the character waits where the seat was, and gets out
//! before its next move.

use std::cell::{Cell, RefCell};

use glam::{Affine3A, Vec3};
use ns_collision::Motion;
use ns_collision::placement::ExitSearch;
use ns_core::{ObjectId, SeatChange};
use ns_kcc::CharacterWorld;
use ns_net::Role;

use super::{CharacterNode, SimulatedCharacter};

/// If a seat has moved farther than this since the character left it, the character no longer gets out
/// beside it. In metres.
const MAX_SEAT_DRIFT: f32 = 3.0;

/// What a character remembers of its seat, apart from the saved state.
#[derive(Default)]
pub(super) struct Seating {
    /// The seat that was last announced.
    announced_seat: Cell<Option<ObjectId>>,
    /// The rigid body that this seat is part of. It is remembered because the seat may be freed first.
    vehicle: Cell<Option<ObjectId>>,
    /// Where the character stood before it sat down.
    entry_position: Cell<Option<Vec3>>,
    /// An exit that waits until the world can be searched.
    postponed_exit: RefCell<Option<Departure>>,
    /// On the controlling client: the exits of the seat that its player has asked to leave.
    requested_exits: RefCell<Vec<ObjectId>>,
    /// The position and the velocity with which that client has predicted the character to get out.
    predicted_exit: Cell<Option<(Vec3, Vec3)>>,
    ignores_detach: Cell<bool>,
    attach_interception: Cell<Option<AttachInterception>>,
}

/// Everything that is needed to find the way out of a seat, even after that seat has been freed.
struct Departure {
    seat: ObjectId,
    /// The seat's last pose.
    pose: Affine3A,
    /// Where the character waits if its exit is postponed. If the game moves it meanwhile, it stays
    /// where the game has put it.
    waiting_position: Vec3,
    vehicle: Option<ObjectId>,
    /// The nodes at which the game would like the character to get out, best first.
    exits: Vec<ObjectId>,
    entry_position: Option<Vec3>,
}

/// What a script has asked for while its calls of `attach_to` were intercepted.
#[derive(Clone, Copy, Default)]
struct AttachInterception {
    requested_seat: Option<ObjectId>,
}

impl<N: CharacterNode> SimulatedCharacter<N> {
    /// The seat that the character is attached to.
    pub fn seat(&self) -> Option<ObjectId> {
        self.character.core().state.seat
    }

    /// Seats the character, if this machine has authority. The caller must announce that.
    pub fn sit(&self, seat: ObjectId) {
        if !self.has_authority() {
            return;
        }
        self.edit(|core, host| {
            if core.state.seat.is_none() {
                self.seating.entry_position.set(Some(core.state.data.target_position));
            }
            core.attach(seat, host);
            Ok(())
        });
    }

    /// Whether this machine can look for a way out of the seat now.
    pub fn can_find_exit(&self) -> bool {
        self.has_authority() && self.node.can_search_world()
    }

    /// Leaves the seat for the best place with room. Returns false if the character is still seated,
    /// because there is no such place. The caller must ask [`Self::can_find_exit`] first, and announce the
    /// change afterwards.
    pub fn try_leave_seat(&self, exits: &[ObjectId]) -> bool {
        self.departure(exits).is_none_or(|departure| self.move_to_exit(&departure))
    }

    /// Leaves the seat whether or not there is room. The caller must announce the change.
    pub fn force_leave_seat(&self, exits: &[ObjectId]) {
        let Some(departure) = self.departure(exits) else { return };
        if self.can_find_exit() {
            self.move_to_exit_or_fall_back(&departure);
        } else {
            self.edit(|core, _| core.detach(departure.waiting_position));
            self.seating.postponed_exit.replace(Some(departure));
        }
    }

    /// Tells the node of the seat, if that has changed or was loaded. Scripts may run.
    ///
    /// During a move it does nothing, since the move announces the seat when it ends.
    pub fn announce_seat(&self, change: SeatChange) {
        let seat = self.seat();
        let is_news = self.has_unannounced_seat() || change == SeatChange::Loaded;
        if !is_news || self.is_moving.get() || !self.has_authority() {
            return;
        }
        self.seating.announced_seat.set(seat);
        if change == SeatChange::Loaded {
            self.seating.entry_position.take();
            self.seating.postponed_exit.take();
        }
        self.seating.vehicle.set(seat.and_then(|seat| self.node.vehicle_of(seat)));
        self.node.seat_changed(change);
    }

    pub(super) fn has_unannounced_seat(&self) -> bool {
        self.seat() != self.seating.announced_seat.get()
    }

    /// Runs `emit`, which signals that the character has left a seat. Meanwhile, a script's calls of
    /// `detach` are ignored.
    ///
    /// A game's own seat calls `detach` from that signal. That would undo the teleport or the load that
    /// took the character out of the seat.
    pub fn ignoring_detach(&self, emit: impl FnOnce()) {
        let was_ignoring = self.seating.ignores_detach.replace(true);
        emit();
        self.seating.ignores_detach.set(was_ignoring);
    }

    /// Whether a script's call of `detach` must be ignored now.
    pub fn ignores_detach(&self) -> bool {
        self.seating.ignores_detach.get()
    }

    /// Runs `emit`, and returns the seat that a script passed to `attach_to` meanwhile. That call does
    /// nothing else.
    pub fn intercepting_attach(&self, emit: impl FnOnce()) -> Option<ObjectId> {
        let interception = &self.seating.attach_interception;
        let outer = interception.replace(Some(AttachInterception::default()));
        emit();
        interception.replace(outer)?.requested_seat
    }

    /// Does what a script's call of `attach_to` asks for, unless that call is being intercepted.
    pub fn attach_to(&self, seat: ObjectId) {
        let interception = &self.seating.attach_interception;
        if interception.get().is_some() {
            interception.set(Some(AttachInterception { requested_seat: Some(seat) }));
        } else {
            self.sit(seat);
            self.announce_seat(SeatChange::Played);
        }
    }

    /// Runs before each move that this machine decides. It finishes an exit that had to wait, and gets
    /// the character out of a seat that is gone.
    pub(super) fn settle_seat(&self) {
        if let Some(departure) = self.seating.postponed_exit.take() {
            self.read_node();
            let position = self.character.core().state.data.target_position;
            if self.seat().is_none() && position == departure.waiting_position {
                self.move_to_exit_or_fall_back(&departure);
            }
        }
        if self.is_seat_gone() {
            self.force_leave_seat(&[]);
        }
    }

    /// Runs before each move that a client predicts or replays. The client may lose the seat's node
    /// before it hears where the server has put the character. It then looks for a place itself,
    /// because the feet of a seated character are often below the ground.
    pub(super) fn predict_exit_from_lost_seat(&self) {
        if self.is_seat_gone()
            && self.node.can_search_world()
            && let Some(departure) = self.departure(&[])
        {
            self.move_to_exit(&departure);
        }
    }

    /// On the controlling client: asks to get out with the next input, best at one of `exits`. Returns false if
    /// this machine does not predict the character.
    pub fn request_exit(&self, exits: &[ObjectId]) -> bool {
        let is_owner = self.entity.network.role() == Role::Owner;
        if is_owner {
            self.seating.requested_exits.replace(exits.to_vec());
            self.character.core_mut().state.input.requests.leave_seat = true;
        }
        is_owner
    }

    /// Gets out as the server is going to, in the tick of the request.
    pub(super) fn predict_exit(&self) {
        let exits = self.seating.requested_exits.take();
        let has_left =
            self.departure(&exits).is_some_and(|departure| self.move_to_exit(&departure));
        let data = &self.character.core().state.data;
        let exit = has_left.then_some((data.target_position, data.dynamic_velocity));
        self.seating.predicted_exit.set(exit);
    }

    /// Repeats [`Self::predict_exit`] in a replay. The search for a place cannot look into the past.
    pub(super) fn replay_exit(&self) {
        if let Some((position, velocity)) =
            self.seating.predicted_exit.get().filter(|_| self.seat().is_some())
        {
            self.edit(|core, _| {
                core.state.data.real_velocity = velocity;
                core.detach(position)
            });
        }
    }

    fn is_seat_gone(&self) -> bool {
        self.seat().is_some_and(|seat| self.host().pose(seat).is_none())
    }

    /// Describes the seat that the character is about to leave. It is `None` if there is no seat.
    fn departure(&self, exits: &[ObjectId]) -> Option<Departure> {
        // A script may have written the node's position, which takes the character out of its seat.
        self.read_node();
        let seat = self.seat()?;
        let waiting_position = self.character.core().state.data.target_position;
        let rotation = self.character.core().state.orientation.frame;
        let own_pose = Affine3A::from_rotation_translation(rotation, waiting_position);
        Some(Departure {
            seat,
            pose: self.host().pose(seat).unwrap_or(own_pose),
            waiting_position,
            vehicle: self.node.vehicle_of(seat).or(self.seating.vehicle.get()),
            exits: exits.to_vec(),
            entry_position: self.seating.entry_position.get(),
        })
    }

    fn move_to_exit_or_fall_back(&self, departure: &Departure) {
        if self.move_to_exit(departure) {
            return;
        }
        self.edit(|core, host| match departure.entry_position {
            Some(entry) if core.can_fit_at(entry, host) == Ok(true) => core.detach(entry),
            _ => core.detach(departure.pose.translation.into()),
        });
    }

    /// Puts the character at the best place with room near its seat. Returns false if there is none.
    fn move_to_exit(&self, departure: &Departure) -> bool {
        // Bodies may have been moved or freed since the last tick.
        if !self.node.refresh_world() {
            return false;
        }
        let host = self.host();

        // If the seat has gone far away meanwhile, its vehicle and its exits are no help.
        let seat_pose = host.pose(departure.seat).unwrap_or(departure.pose);
        let is_near = seat_pose.translation.distance(departure.pose.translation) <= MAX_SEAT_DRIFT;
        let mut pose = departure.pose;
        let mut vehicle = None;
        let mut exits = Vec::new();
        if is_near {
            pose = seat_pose;
            vehicle = departure.vehicle.and_then(|vehicle| self.node.read_vehicle(vehicle));
            let exit_poses = departure.exits.iter().filter_map(|exit| host.pose(*exit));
            exits.extend(exit_poses.map(|pose| Vec3::from(pose.translation)));
        }
        let core = self.character.core();
        let search = ExitSearch {
            body: core.body.id,
            mask: core.body.mask,
            radius: core.settings.radius,
            height: core.height(),
            up: core.state.home_up,
            max_slope: core.body.floor_max_angle,
            seat_position: pose.translation.into(),
            seat_rotation: Motion::at(pose).rotation(),
            vehicle: vehicle.as_ref().map(|vehicle| &vehicle.shape),
            is_vehicle_going: vehicle.as_ref().is_some_and(|vehicle| vehicle.is_being_removed),
            exits: &exits,
        };
        drop(core);
        let Some(position) = search.run(&mut |query, nearby| host.gather(query, nearby)) else {
            return false;
        };

        // Detaching keeps the character's real velocity, so that is set first.
        self.edit(|core, _| {
            if let Some(vehicle) = &vehicle {
                // The seat's last move may have been a teleport, so the vehicle's own velocity is used.
                core.state.data.real_velocity = vehicle.velocity;
            } else if core.state.seat.is_none() {
                // The exit was postponed, and the character has had the seat's velocity since.
                core.state.data.real_velocity = core.state.data.dynamic_velocity;
            }
            core.detach(position)
        });
        true
    }
}
