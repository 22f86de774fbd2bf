//! A character's seat: the one record of who sits where, and the ways out of it.
//!
//! The seat is part of the character's state, so it is saved, loaded and replicated with the
//! character. Whenever it changes on the machine that decides, the interaction system is told, and
//! brings its slots into line.

use std::cell::{Cell, RefCell};

use glam::{Affine3A, Vec3};
use godot::classes::RigidBody3D;
use godot::prelude::*;
use ns_collision::placement::RigidShape;
use ns_core::ObjectId;
use ns_kcc::{CharacterWorld, SeatExit};

use super::handle::{id_of, object_of};
use super::simulation::CharacterSimulation;
use crate::interaction::{self, SeatChange};
use crate::mirror::{RefreshDepth, body_id};
use crate::support::convert::ToCore;
use crate::support::tree::lineage;

/// A seat that has moved farther than this from a character that left it is no longer where that
/// character gets out, in metres.
const MAX_SEAT_DRIFT: f32 = 3.0;

#[derive(Default)]
pub struct Seating {
    /// The seat that the interaction system was last told of.
    announced: Cell<Option<ObjectId>>,
    /// The rigid body that this seat is part of. It is remembered because the seat may be freed first.
    vehicle: Cell<Option<ObjectId>>,
    /// Where the character stood before it sat down.
    entry: Cell<Option<Vec3>>,
    unfinished_exit: RefCell<Option<UnfinishedExit>>,
    ignores_detach: Cell<bool>,
    interception: Cell<Option<Interception>>,
}

/// A character has had to leave its seat while the physics space could not be asked for a place.
struct UnfinishedExit {
    departure: Departure,
    /// Where it waits. If the game has moved it since, that place stands.
    position: Vec3,
}

/// All that is needed to find the way out of a seat, even after the seat has gone.
struct Departure {
    seat: ObjectId,
    /// The character's last pose in the seat.
    pose: Affine3A,
    vehicle: Option<ObjectId>,
    exits: Vec<ObjectId>,
    entry: Option<Vec3>,
}

/// What a script has asked for while `attach_to` was intercepted.
#[derive(Clone, Copy, Default)]
struct Interception {
    requested_seat: Option<ObjectId>,
}

impl CharacterSimulation {
    pub fn seat(&self) -> Option<ObjectId> {
        self.character.core().state.seat
    }

    /// Seats the character. The caller must announce it.
    pub fn sit(&self, seat: ObjectId) {
        self.affect(|character, host| {
            let core = &mut *character.core_mut();
            if core.state.seat.is_none() {
                self.seating.entry.set(Some(core.state.data.target_position));
            }
            core.attach(seat, host);
            Ok(())
        });
    }

    /// Whether the physics space can be searched for an exit now.
    pub fn can_find_exit(&self) -> bool {
        self.decides()
            && self.host().space.is_some_and(|space| space.collision().can_query_engine())
    }

    /// Leaves the seat for the best place with room, if there is one. The caller must announce it.
    pub fn try_leave_seat(&self, exits: &[ObjectId]) -> bool {
        self.departure(exits).is_none_or(|departure| self.move_to_exit(&departure))
    }

    /// Leaves the seat whether or not there is room, since the seat cannot be kept. The caller must
    /// announce it.
    pub fn force_leave_seat(&self, exits: &[ObjectId]) {
        let Some(departure) = self.departure(exits) else { return };
        if self.can_find_exit() {
            return self.finish_exit(&departure);
        }
        let position = self.character.core().state.data.target_position;
        self.edit(|character, _| character.core_mut().detach(position));
        self.seating.unfinished_exit.replace(Some(UnfinishedExit { departure, position }));
    }

    /// To be called before a move that this machine decides. It gets the character out of a seat
    /// that is gone, and finishes an exit that had to wait.
    pub fn settle_seat(&self) {
        if let Some(exit) = self.seating.unfinished_exit.take() {
            self.read_node();
            let position = self.character.core().state.data.target_position;
            if self.seat().is_none() && position == exit.position {
                self.finish_exit(&exit.departure);
            }
        }
        if self.seat().is_some_and(|seat| self.host().pose(seat).is_none()) {
            self.force_leave_seat(&[]);
        }
    }

    /// Tells the interaction system of the seat, if that has changed. Scripts may run.
    pub fn announce_seat(&self, change: SeatChange) {
        let seat = self.seat();
        let is_news = seat != self.seating.announced.get() || change == SeatChange::Loaded;
        if !is_news || self.is_moving.get() || !self.decides() {
            return;
        }
        self.seating.announced.set(seat);
        if change == SeatChange::Loaded {
            self.seating.entry.take();
            self.seating.unfinished_exit.take();
        }
        self.seating.vehicle.set(seat.and_then(vehicle_of));
        if let Some(node) = self.body.node() {
            interaction::follow_seat(&node.upcast(), change);
        }
    }

    /// Runs `emit`, which signals that the character has left a seat.
    ///
    /// A game's own seat calls `detach` from that signal, which would undo the teleport or the load
    /// that caused it. So that call is ignored.
    pub fn ignoring_detach(&self, emit: impl FnOnce()) {
        let outer = self.seating.ignores_detach.replace(true);
        emit();
        self.seating.ignores_detach.set(outer);
    }

    pub fn ignores_detach(&self) -> bool {
        self.seating.ignores_detach.get()
    }

    /// Runs `emit`, and returns the seat that a script passed to `attach_to` meanwhile. The
    /// character stays as it is.
    pub fn intercepting_attach(&self, emit: impl FnOnce()) -> Option<ObjectId> {
        let outer = self.seating.interception.replace(Some(Interception::default()));
        emit();
        self.seating.interception.replace(outer)?.requested_seat
    }

    /// Whether a call of `attach_to` is intercepted. If so, its seat is noted.
    pub fn intercepts_attach(&self, seat: ObjectId) -> bool {
        let is_intercepted = self.seating.interception.get().is_some();
        if is_intercepted {
            self.seating.interception.set(Some(Interception { requested_seat: Some(seat) }));
        }
        is_intercepted
    }

    fn departure(&self, exits: &[ObjectId]) -> Option<Departure> {
        self.read_node();
        let seat = self.seat()?;
        let state = &self.character.core().state;
        let pose = Affine3A::from_rotation_translation(
            state.orientation.frame,
            state.data.target_position,
        );
        Some(Departure {
            seat,
            pose: self.host().pose(seat).unwrap_or(pose),
            vehicle: vehicle_of(seat).or(self.seating.vehicle.get()),
            exits: exits.to_vec(),
            entry: self.seating.entry.get(),
        })
    }

    /// With no way out, the character goes back to where it got in, or failing that stays.
    fn finish_exit(&self, departure: &Departure) {
        if self.move_to_exit(departure) {
            return;
        }
        self.affect(|character, host| {
            let core = &mut *character.core_mut();
            let entry = departure.entry.filter(|entry| core.can_fit_at(*entry, host) == Ok(true));
            core.detach(entry.unwrap_or(departure.pose.translation.into()))
        });
    }

    fn move_to_exit(&self, departure: &Departure) -> bool {
        let host = self.host();
        let Some(space) = &host.space else { return false };
        // Bodies may have been moved or freed since the last tick.
        space.collision().refresh(RefreshDepth::Quick);

        let is_near = |pose: &Affine3A| {
            pose.translation.distance(departure.pose.translation) <= MAX_SEAT_DRIFT
        };
        let present_pose = host.pose(departure.seat);
        let is_left_behind = present_pose.is_some_and(|pose| !is_near(&pose));
        let node = departure.vehicle.and_then(object_of::<RigidBody3D>);
        let node = node.filter(|node| node.is_inside_tree() && !is_left_behind);
        let vehicle = node.as_ref().map(|node| {
            let (_, rotation, position) =
                node.get_global_transform().to_core().to_scale_rotation_translation();
            let body = body_id(node.get_rid());
            RigidShape { body, position, rotation, pieces: space.collision().convex_shapes(body) }
        });
        let exits = departure.exits.iter().filter_map(|exit| host.pose(*exit));
        let exits: Vec<Vec3> = exits.map(|pose| pose.translation.into()).collect();
        let seat = SeatExit {
            pose: present_pose.filter(is_near).unwrap_or(departure.pose),
            vehicle: vehicle.as_ref(),
            is_vehicle_going: lineage(node.clone().map(Gd::upcast))
                .any(|node| node.is_queued_for_deletion()),
            exits: if is_left_behind { &[] } else { &exits },
        };
        let Some(place) = self.character.core().find_exit(&seat, &host) else { return false };

        self.affect(|character, _| {
            let core = &mut *character.core_mut();
            // The seat's last move may have been a teleport, so the vehicle's own velocity is used.
            let unfinished = core.state.seat.is_none().then_some(core.state.data.dynamic_velocity);
            if let Some(velocity) = node.map(|it| it.get_linear_velocity().to_core()).or(unfinished)
            {
                core.state.data.real_velocity = velocity;
            }
            core.detach(place)
        });
        true
    }
}

/// The rigid body that a seat is part of.
fn vehicle_of(seat: ObjectId) -> Option<ObjectId> {
    let vehicle = lineage(object_of(seat)).find(|node| node.is_class("RigidBody3D"))?;
    Some(id_of(vehicle.instance_id()))
}
