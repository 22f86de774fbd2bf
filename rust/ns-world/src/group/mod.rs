//! The predicted group: all that a client simulates ahead of the server.
//!
//! The group holds what the client controls, and the vehicles, bodies and characters that those may
//! soon touch. Everything else is shown in the past. The client chooses the members by itself, and
//! predicts them from their public states, so the server sends nothing more for them.
//!
//! At the start of each tick, [`PredictedGroup::update`] runs these steps:
//!
//! 1. If a snapshot has arrived, choose the members ([`selection`]).
//! 2. Slide the time at which each member is shown towards the present, or back ([`membership`]).
//! 3. If any prediction was wrong, restore all the members, and replay them together. [`rigid_replay`]
//!    stands in for the physics engine meanwhile.
//! 4. Draw each member, eased over any correction.
//!
//! The engine then runs the live tick, as it does on the server.

mod footprint;
mod membership;
mod pass_through;
mod rigid_replay;
mod selection;

use std::rc::{Rc, Weak};
use std::time::Instant;

use ns_core::{ObjectId, Tick};
use ns_net::{NetworkHandle, Role, Session};

pub use self::footprint::{Footprint, FootprintKind};
pub use self::membership::GroupMembership;
pub(crate) use self::membership::whole_lag;
use self::pass_through::PassThrough;
pub use self::rigid_replay::RigidReplay;
use self::selection::Choice;
use crate::WorldSpace;
use crate::rollback::rollback_tick;
use crate::vehicle::AnyBody;

/// When no snapshot has come for this long, the client predicts only what it controls, in seconds.
const MAX_SILENCE: f32 = 0.5;

/// Something that is restored and replayed in a rollback. Every method may run scripts.
pub trait Replayed {
    /// Compares the prediction for the end of `start` with the server's state.
    fn needs_replay(&self, start: Tick, delta: f32) -> bool;
    /// Goes back to the end of `start`.
    fn restore(&self, start: Tick, delta: f32);
    /// Runs its own step of `tick` again, with no signals.
    fn replay(&self, tick: Tick, delta: f32);
    /// Notes the state at the end of the replayed `tick`, now that the rigid bodies have moved.
    fn record(&self, tick: Tick);
    /// Puts back what belongs to the present.
    fn end_rollback(&self, delta: f32);
}

/// A replicated thing that takes up room, and so can be chosen for the group or draw others into it.
///
/// Its own [`Replayed`] predicts it from its public states. That is not used on the client that
/// controls it, where its [`Entity`](crate::Entity) has its whole state.
pub trait GroupBody: Replayed {
    /// Its handle on its session.
    fn network(&self) -> &NetworkHandle;
    /// Whether it is a member, and at what time it is shown.
    fn membership(&self) -> &GroupMembership;
    /// The physics space that it is in.
    fn space(&self) -> Option<Rc<dyn WorldSpace>>;
    /// Where it is in the present, as far as this client knows. `None` if nothing can touch it.
    fn footprint(&self) -> Option<Footprint>;
    /// The rigid bodies that it is made of.
    fn rigid_bodies(&self) -> Vec<Rc<AnyBody>> {
        Vec::new()
    }
    /// For a member: runs at the start of each tick, before any rollback. It returns false if the
    /// member can no longer be predicted, and must leave at once.
    fn begin_tick(&self, delta: f32) -> bool;
    /// For a member: the last live tick is about to be undone. The collision scene is up to date.
    fn before_rollback(&self) {}
    /// For a member: runs at the start of each tick, after any rollback.
    fn show(&self, _delta: f32) {}
    /// It has left the group, and is shown in the past from now on.
    fn leave(&self) {}
}

/// What the group needs of one replicated thing on a client.
pub struct GroupCandidate {
    /// The thing's session.
    pub session: Rc<Session>,
    /// Its prediction, if this client is its owner.
    pub owned: Option<Rc<dyn Replayed>>,
    /// Its body, if it has one.
    pub body: Option<Rc<dyn GroupBody>>,
}

/// What one client keeps of its group from tick to tick.
pub(crate) struct PredictedGroup {
    session: Weak<Session>,
    /// The server's tick of the snapshot by which the members were last chosen.
    chosen_for: Option<Tick>,
    /// The seconds since then.
    silence: f32,
    pass_through: PassThrough,
}

impl GroupCandidate {
    /// The thing's body, if that is a member.
    fn member(&self) -> Option<&Rc<dyn GroupBody>> {
        self.body.as_ref().filter(|body| body.membership().is_member())
    }

    /// The thing's node, if this client predicts it.
    pub fn predicted_node(&self) -> Option<ObjectId> {
        self.member()?.network().node()
    }
}

impl PredictedGroup {
    pub fn new(session: &Rc<Session>) -> Self {
        Self {
            session: Rc::downgrade(session),
            chosen_for: None,
            silence: 0.0,
            pass_through: PassThrough::default(),
        }
    }

    pub fn is_of(&self, session: &Rc<Session>) -> bool {
        std::ptr::eq(self.session.as_ptr(), Rc::as_ptr(session))
    }

    /// Whether the next update chooses the members, and so needs every candidate. Otherwise the present
    /// members are enough.
    pub fn is_choice_due(&self) -> bool {
        let snapshot = self.session.upgrade().and_then(|session| session.newest_snapshot());
        snapshot.map(|header| header.tick) != self.chosen_for
    }

    /// Runs the steps at the top of this file. `candidates` are in the order in which they are stepped.
    pub fn update(&mut self, candidates: &[GroupCandidate], now: Tick, delta: f32) {
        let Some(session) = self.session.upgrade() else { return };
        let Some(snapshot) = session.newest_snapshot() else { return };

        // 1.
        let has_new_owner = candidates.iter().any(|candidate| {
            candidate.owned.is_some() && candidate.body.is_some() && candidate.member().is_none()
        });
        let mut has_changed = false;
        let is_choosing = self.is_choice_due();
        if is_choosing {
            self.chosen_for = Some(snapshot.tick);
            self.silence = 0.0;
            has_changed = self.choose_members(candidates);
        } else if has_new_owner {
            // Its state has come in a later packet of the snapshot. The others wait for the next one.
            for candidate in candidates.iter().filter(|candidate| candidate.owned.is_some()) {
                if let Some(body) = &candidate.body
                    && let Some(footprint) = body.footprint()
                {
                    has_changed |= body.membership().choose(body.network(), &footprint, None);
                }
            }
        }
        self.silence += delta;

        // 2.
        let mut has_left = false;
        for body in candidates.iter().filter_map(GroupCandidate::member) {
            let is_cut_off = self.silence > MAX_SILENCE && body.network().role() != Role::Owner;
            let must_leave = is_cut_off || body.membership().is_barred(body.network());
            if must_leave || !body.membership().advance(body.network()) || !body.begin_tick(delta) {
                body.membership().end(body.network());
                body.leave();
                has_left = true;
            }
        }
        // A body that has just left is frozen again, and members may have to pass through it at once.
        if is_choosing || has_left {
            has_changed |= self.pass_through.update();
        }
        let spaces = spaces_of(candidates);
        if has_changed {
            // Bodies have been thawed, and have other collision exceptions.
            spaces.iter().for_each(|space| space.refresh_scene());
        }

        // 3.
        let last_tick = now - 1;
        let start = rollback_tick(snapshot.last_input_run, last_tick);
        let mut members = candidates.iter().filter_map(GroupCandidate::member);
        let mut needs_replay = members.any(|body| body.membership().has_shifted());
        for replayed in replayed_among(candidates) {
            needs_replay |= replayed.needs_replay(start, delta);
        }
        if needs_replay {
            let started = Instant::now();
            roll_back(candidates, &spaces, start..=last_tick, delta);
            session.note_replay(last_tick - start, started.elapsed());
        }

        // 4.
        for body in candidates.iter().filter_map(GroupCandidate::member) {
            body.show(delta);
        }
    }

    /// Step 1. Returns whether a body has joined.
    fn choose_members(&mut self, candidates: &[GroupCandidate]) -> bool {
        let mut bodies = Vec::new();
        let mut footprints = Vec::new();
        for body in candidates.iter().filter_map(|candidate| candidate.body.as_ref()) {
            if let Some(footprint) = body.footprint() {
                bodies.push(body);
                footprints.push(footprint);
            } else {
                body.membership().dismiss(None);
            }
        }
        let Some(network) = bodies.first().map(|body| body.network()) else {
            self.pass_through.observe(&[], footprints);
            return false;
        };

        let are_riding = selection::find_riders(&footprints);
        for ((body, footprint), is_riding) in bodies.iter().zip(&mut footprints).zip(are_riding) {
            body.membership().observe(body.network(), footprint, is_riding);
            footprint.is_predictable &= !body.membership().is_barred(body.network());
        }

        let limit = network.settings().max_predicted_bodies as usize;
        let past_seconds = whole_lag(network) * network.tick_duration();
        let choices = selection::choose(&footprints, limit, past_seconds);
        let mut is_chosen = vec![false; bodies.len()];
        let mut has_joined = false;
        for Choice { index, contact, .. } in choices {
            let body = bodies[index];
            let contact = contact.map(|(other, seconds)| (bodies[other].membership(), seconds));
            has_joined |= body.membership().choose(body.network(), &footprints[index], contact);
            is_chosen[index] = true;
        }
        for index in (0..bodies.len()).filter(|index| !is_chosen[*index]) {
            bodies[index].membership().dismiss(Some(&footprints[index]));
        }
        self.pass_through.observe(&bodies, footprints);
        has_joined
    }
}

/// Step 3: restores the end of the first of `ticks`, and runs the others again.
fn roll_back(
    candidates: &[GroupCandidate],
    spaces: &[Rc<dyn WorldSpace>],
    ticks: std::ops::RangeInclusive<Tick>,
    delta: f32,
) {
    let (start, last_tick) = ticks.into_inner();
    let replayed: Vec<_> = replayed_among(candidates).collect();
    spaces.iter().for_each(|space| space.update_scene());
    candidates.iter().filter_map(GroupCandidate::member).for_each(|body| body.before_rollback());
    spaces.iter().for_each(|space| space.replay().begin(start, last_tick, delta));

    // What the client controls goes last, since its state is relative to the body that it stands on.
    let others = candidates.iter().filter(|candidate| candidate.owned.is_none());
    for body in others.filter_map(GroupCandidate::member) {
        body.restore(start, delta);
    }
    for owned in candidates.iter().filter_map(|candidate| candidate.owned.as_ref()) {
        owned.restore(start, delta);
    }

    for tick in start + 1..=last_tick {
        replayed.iter().for_each(|member| member.replay(tick, delta));
        spaces.iter().for_each(|space| space.replay().step(&**space));
        replayed.iter().for_each(|member| member.record(tick));
    }
    spaces.iter().for_each(|space| space.replay().end());
    replayed.iter().for_each(|member| member.end_rollback(delta));
}

fn replayed_among(candidates: &[GroupCandidate]) -> impl Iterator<Item = &dyn Replayed> {
    candidates.iter().filter_map(|candidate| match &candidate.owned {
        Some(owned) => Some(&**owned),
        None => candidate.member().map(|body| &**body as &dyn Replayed),
    })
}

/// The physics spaces that the members are in, each once.
fn spaces_of(candidates: &[GroupCandidate]) -> smallvec::SmallVec<[Rc<dyn WorldSpace>; 2]> {
    let mut spaces = smallvec::SmallVec::<[Rc<dyn WorldSpace>; 2]>::new();
    for space in candidates.iter().filter_map(|candidate| candidate.member()?.space()) {
        if !spaces.iter().any(|known| Rc::ptr_eq(known, &space)) {
            spaces.push(space);
        }
    }
    spaces
}
