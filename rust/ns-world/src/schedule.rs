//! The list of all that is stepped, in the order of stepping.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use crate::GroupCandidate;

/// The parts of the step, in order. Within a phase, members are stepped in the order of joining.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// A client's bodies that only follow the server. Wheels and feet must find them in place.
    Followers,
    /// Predicted scripts. They may move what wheels and feet meet, or push a character or a vehicle.
    Scripts,
    /// Vehicles and trailers.
    Vehicles,
    /// Characters, which may ride on vehicles.
    Characters,
    /// Sensors, users and actors, which need to know where everything has gone.
    Interactions,
}

/// A member of the tick. Its methods may run scripts, which may free any node.
///
/// Something that is predicted implements [`Simulated`](crate::Simulated) instead. Its
/// [`Entity`](crate::Entity) then joins the tick for it, through the `Driver` in `entity.rs`.
pub trait Stepped {
    /// Advances by one physics tick of `delta` seconds.
    fn step(self: Rc<Self>, delta: f32);

    /// Whether it rides on a node that a physics tween may be about to move.
    fn waits_for_tweens(&self) -> bool {
        false
    }

    /// Whether it is a client's copy that the predicted group needs in this tick. If the group
    /// `is_choosing` its members, that is any copy that could be one. Otherwise it is only a member.
    fn is_group_candidate(&self, _is_choosing: bool) -> bool {
        false
    }

    /// What the predicted group needs of such a copy.
    fn as_group_candidate(self: Rc<Self>) -> Option<GroupCandidate> {
        None
    }

    /// Whether [`Self::draw`] has anything to do.
    fn is_drawn(&self) -> bool {
        true
    }

    /// Updates what is drawn, once a frame.
    fn draw(self: Rc<Self>, _delta: f32) {}
}

/// A member's place in the order: its phase, and then how many members have joined before it.
type Position = (Phase, u64);

struct ScheduleEntry {
    member: Weak<dyn Stepped>,
    is_running: Box<dyn Fn() -> bool>,
}

#[derive(Default)]
pub(crate) struct Schedule {
    entries: RefCell<BTreeMap<Position, ScheduleEntry>>,
    join_count: Cell<u64>,
}

/// Keeps a member stepped until it is dropped.
pub struct ScheduleHandle {
    schedule: Rc<Schedule>,
    position: Position,
}

impl Drop for ScheduleHandle {
    fn drop(&mut self) {
        self.schedule.entries.borrow_mut().remove(&self.position);
    }
}

impl Schedule {
    pub fn add(
        self: &Rc<Self>,
        phase: Phase,
        member: Weak<dyn Stepped>,
        is_running: Box<dyn Fn() -> bool>,
    ) -> ScheduleHandle {
        let position = (phase, self.join_count.get());
        self.join_count.update(|count| count + 1);
        self.entries.borrow_mut().insert(position, ScheduleEntry { member, is_running });
        ScheduleHandle { schedule: self.clone(), position }
    }

    /// Visits, in order, the members that are running and that `is_wanted` accepts.
    ///
    /// Members may join and leave during a visit. One that joins waits for the next call, so that a
    /// script which makes its node rejoin cannot make the loop endless.
    pub fn for_each_running(
        &self,
        is_wanted: impl Fn(&dyn Stepped) -> bool,
        mut visit: impl FnMut(Phase, Rc<dyn Stepped>),
    ) {
        let joined_before = self.join_count.get();
        let find_next = |start: Position| {
            self.entries.borrow().range(start..).find_map(|(&(phase, number), entry)| {
                let member = entry.member.upgrade()?;
                let is_due = number < joined_before && is_wanted(&*member) && (entry.is_running)();
                is_due.then_some((phase, number, member))
            })
        };
        let mut start = (Phase::Followers, 0);
        while let Some((phase, number, member)) = find_next(start) {
            start = (phase, number + 1);
            visit(phase, member);
        }
    }
}
