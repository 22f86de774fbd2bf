//! The list of all that is stepped, in the order of stepping.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use ns_core::Tick;

use crate::{GroupCandidate, ParallelStep};

/// The parts of the step, in order. Within a phase, members are stepped in the order of joining.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// A client's bodies that only follow the server. Wheels and feet must find them in place.
    Followers,
    /// Predicted scripts and mechanisms. They may move what wheels and feet meet, or push a character or a vehicle.
    Scripts,
    /// Vehicles and trailers.
    Vehicles,
    /// Characters, which may ride on vehicles.
    Characters,
    /// Carriers, which move bodies to the characters' hands.
    Carrying,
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

    /// The parts of its step, if one of those can run on another thread.
    fn as_parallel_step(self: Rc<Self>) -> Option<Rc<dyn ParallelStep>> {
        None
    }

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

/// One member's entry in the schedule.
pub(crate) struct ScheduleEntry {
    pub phase: Phase,
    member: Weak<dyn Stepped>,
    is_running: Box<dyn Fn() -> bool>,
    has_left: Cell<bool>,
    /// Before this tick, the member's step is not tried on another thread.
    pub next_job_tick: Cell<Tick>,
}

impl ScheduleEntry {
    /// The member, unless it has left the schedule or is not running.
    pub fn running_member(&self) -> Option<Rc<dyn Stepped>> {
        self.member_if(|_| true)
    }

    fn member_if(&self, is_wanted: impl Fn(&dyn Stepped) -> bool) -> Option<Rc<dyn Stepped>> {
        let member = self.member.upgrade()?;
        (!self.has_left.get() && is_wanted(&*member) && (self.is_running)()).then_some(member)
    }
}

#[derive(Default)]
pub(crate) struct Schedule {
    entries: RefCell<BTreeMap<Position, Rc<ScheduleEntry>>>,
    /// The same entries as a list. It is made when it is needed, and dropped when a member joins or leaves.
    list: RefCell<Option<Rc<[Rc<ScheduleEntry>]>>>,
    join_count: Cell<u64>,
}

/// Keeps a member stepped until it is dropped.
pub struct ScheduleHandle {
    schedule: Rc<Schedule>,
    position: Position,
}

impl Drop for ScheduleHandle {
    fn drop(&mut self) {
        let entry = self.schedule.entries.borrow_mut().remove(&self.position);
        entry.inspect(|entry| entry.has_left.set(true));
        self.schedule.list.take();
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
        let entry = ScheduleEntry {
            phase,
            member,
            is_running,
            has_left: Cell::new(false),
            next_job_tick: Cell::new(0),
        };
        self.entries.borrow_mut().insert(position, Rc::new(entry));
        self.list.take();
        ScheduleHandle { schedule: self.clone(), position }
    }

    /// The present entries, in order.
    ///
    /// Members may join and leave while the list is in use. One that joins is not in it, so that a script
    /// which makes its node rejoin cannot make a loop endless.
    pub fn entries(&self) -> Rc<[Rc<ScheduleEntry>]> {
        let make_list = || self.entries.borrow().values().cloned().collect();
        self.list.borrow_mut().get_or_insert_with(make_list).clone()
    }

    /// Visits, in order, the members that are running and that `is_wanted` accepts.
    pub fn for_each_running(
        &self,
        is_wanted: impl Fn(&dyn Stepped) -> bool,
        mut visit: impl FnMut(Rc<dyn Stepped>),
    ) {
        for entry in self.entries().iter() {
            if let Some(member) = entry.member_if(&is_wanted) {
                visit(member);
            }
        }
    }
}
