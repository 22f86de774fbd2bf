//! The world, and its tick.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use ns_core::ObjectId;
use ns_net::{Caller, Network, Session};

use crate::group::{GroupCandidate, PredictedGroup};
use crate::parallel::{MIN_PARALLEL_MEMBERS, ParallelPhase, Threads};
use crate::schedule::{Phase, Schedule, ScheduleEntry, ScheduleHandle, Stepped};

/// The points in a tick at which the engine calls [`World::tick`], in the order of time.
///
/// The engine owns the main loop, and runs the game's scripts and its own physics between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TickStage {
    /// The tick has begun, and no script has run in it yet.
    BeforeScripts,
    /// Every `_physics_process` of the game has run.
    AfterScripts,
    /// The physics tweens have run too. This stage comes only when the world asks for it.
    AfterTweens,
    /// The engine's physics step is next. This stage comes only when the world asks for it.
    BeforePhysics,
    /// The physics step is over, and a frame is about to be processed.
    AfterPhysics,
}

/// When in a tick a listener is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TickMoment {
    /// Before the game's scripts. A playback moves on then.
    Start,
    /// Once every node is where it is going to be drawn. A recorder notes them then.
    End,
}

/// A function that is called in each tick, for as long as it lives.
type Listener = (TickMoment, Weak<dyn Fn()>);

/// What the tick needs from the engine. Each method acts on every physics space.
pub trait Engine: Threads {
    /// Arranges for a call of [`World::tick`] with `stage`, later in this tick.
    fn request_stage(&self, stage: TickStage, delta: f32);
    /// Whether a physics tween may still move something in this tick.
    fn has_running_tweens(&self) -> bool;

    /// Copies the engine's bodies into the collision scene, and runs `steps`, which search it.
    fn with_updated_scene(&self, steps: &mut dyn FnMut());
    /// Copies the bodies again, if an entity has said that it has moved one.
    fn update_moved_bodies(&self);

    /// Whether a character has solved a contact with a rigid body by itself in this tick.
    fn has_solved_contacts(&self) -> bool;
    /// Keeps the coming physics step from solving those contacts a second time.
    fn disable_solved_contacts(&self);
    /// Undoes that after the step, and applies the impulses that have waited for it.
    fn restore_solved_contacts(&self);
    /// Emits the rigid bodies' signals for those contacts. Scripts may run.
    fn report_solved_contacts(&self);
}

/// Owns all that is stepped, and the network sessions.
pub struct World {
    engine: Box<dyn Engine>,
    network: Rc<Network>,
    schedule: Rc<Schedule>,
    parallel: RefCell<ParallelPhase>,
    /// One for each session that is a client.
    groups: RefCell<Vec<PredictedGroup>>,
    /// The members that wait for this tick's tweens.
    postponed: RefCell<Vec<Weak<dyn Stepped>>>,
    /// Queues the messages of the nodes that do not travel in snapshots. Scripts may run.
    publish: Box<dyn Fn()>,
    listeners: RefCell<Vec<Listener>>,
}

impl World {
    /// Runs one stage of the tick. `delta` is the simulated time of the tick, in seconds.
    pub fn tick(&self, stage: TickStage, delta: f32) {
        match stage {
            TickStage::BeforeScripts => {
                // 1. Finish the last tick, whose rigid bodies the engine has now moved.
                self.engine.restore_solved_contacts();
                self.engine.report_solved_contacts();

                // 2. A server records that state and sends it. Every peer reads what has arrived.
                self.network.exchange_packets();
                self.call_listeners(TickMoment::Start);

                // 3. A client corrects all that it predicts, before scripts see it.
                self.update_predicted_groups(delta);
            }

            // 4. The game's scripts run, and set this tick's inputs.
            TickStage::AfterScripts => {
                // 5. A client sends those inputs.
                self.network.send_inputs();

                // 6. Step the entities.
                self.engine.with_updated_scene(&mut || self.step_members(delta));
                let waits_for_tweens = !self.postponed.borrow().is_empty()
                    || !self.listeners_at(TickMoment::End).is_empty()
                        && self.engine.has_running_tweens();
                if waits_for_tweens {
                    self.engine.request_stage(TickStage::AfterTweens, delta);
                } else if self.engine.has_solved_contacts() {
                    self.engine.request_stage(TickStage::BeforePhysics, delta);
                }

                // 7. Send what has changed in the nodes that do not travel in snapshots.
                (self.publish)();
                self.network.send_messages();
                if !waits_for_tweens {
                    self.call_listeners(TickMoment::End);
                }
            }

            // 8. Tweens move their platforms, and then the characters on those are stepped.
            TickStage::AfterTweens => {
                if !self.postponed.borrow().is_empty() {
                    self.engine.with_updated_scene(&mut || self.step_postponed(delta));
                }
                self.call_listeners(TickMoment::End);
                self.engine.disable_solved_contacts();
            }

            // 9. The engine moves the rigid bodies, but leaves out what characters have solved.
            TickStage::BeforePhysics => self.engine.disable_solved_contacts(),
            TickStage::AfterPhysics => self.engine.restore_solved_contacts(),
        }
    }

    /// Makes each member update what is drawn. Call it once a frame, after the game's `_process`.
    pub fn draw(&self, delta: f32) {
        let is_drawn = |member: &dyn Stepped| member.is_drawn();
        self.schedule.for_each_running(is_drawn, |member| member.draw(delta));
    }

    /// The nodes with a body that the client of `session` predicts.
    pub fn predicted_nodes(&self, session: &Rc<Session>) -> Vec<ObjectId> {
        let candidates = self.group_candidates(session, false);
        candidates.iter().filter_map(GroupCandidate::predicted_node).collect()
    }

    /// Has `listener` called in each tick, for as long as it lives. It may run scripts.
    pub fn add_listener(&self, moment: TickMoment, listener: &Rc<dyn Fn()>) {
        let mut listeners = self.listeners.borrow_mut();
        listeners.retain(|(_, listener)| listener.strong_count() > 0);
        listeners.push((moment, Rc::downgrade(listener)));
    }

    fn listeners_at(&self, moment: TickMoment) -> Vec<Rc<dyn Fn()>> {
        let listeners = self.listeners.borrow();
        listeners
            .iter()
            .filter(|(own, _)| *own == moment)
            .filter_map(|(_, it)| it.upgrade())
            .collect()
    }

    fn call_listeners(&self, moment: TickMoment) {
        self.listeners_at(moment).iter().for_each(|listener| listener());
    }

    fn update_predicted_groups(&self, delta: f32) {
        let mut old_groups = self.groups.take();
        let mut groups = Vec::new();
        for session in self.network.sessions().iter().filter(|session| session.is_client()) {
            let known = old_groups.iter().position(|group| group.is_of(session));
            let mut group =
                known.map_or_else(|| PredictedGroup::new(session), |at| old_groups.remove(at));
            // While the engine's time scale is zero, ticks come with no time in them.
            if delta >= ns_kcc::MIN_MOVE_TIME {
                let candidates = self.group_candidates(session, group.is_choice_due());
                let now = self.network.tree.tick();
                self.network.call_as(Caller::EveryPeer, || group.update(&candidates, now, delta));
            }
            groups.push(group);
        }
        self.groups.replace(groups);
    }

    fn group_candidates(&self, session: &Rc<Session>, is_choosing: bool) -> Vec<GroupCandidate> {
        let mut candidates = Vec::new();
        let is_wanted = |member: &dyn Stepped| member.is_group_candidate(is_choosing);
        self.schedule.for_each_running(is_wanted, |member| {
            let candidate = member.as_group_candidate();
            candidates.extend(candidate.filter(|it| Rc::ptr_eq(&it.session, session)));
        });
        candidates
    }

    /// Steps each running member, in the order of the [`Phase`]s.
    fn step_members(&self, delta: f32) {
        self.postponed.borrow_mut().clear();
        let mut has_running_tweens = None;
        let mut step = |entry: &ScheduleEntry| {
            let Some(member) = entry.running_member() else { return };
            if member.waits_for_tweens()
                && *has_running_tweens.get_or_insert_with(|| self.engine.has_running_tweens())
            {
                self.postponed.borrow_mut().push(Rc::downgrade(&member));
            } else {
                member.step(delta);
            }
        };

        let mut last_phase = Phase::Followers;
        for entries in self.schedule.entries().chunk_by(|a, b| a.phase == b.phase) {
            let phase = entries[0].phase;
            // Followers and predicted scripts move bodies that the later phases must find.
            if phase > last_phase && last_phase <= Phase::Scripts {
                self.engine.update_moved_bodies();
            }
            last_phase = phase;

            let has_jobs = matches!(phase, Phase::Vehicles | Phase::Characters);
            if has_jobs && entries.len() >= MIN_PARALLEL_MEMBERS {
                // Scripts run meanwhile, so the lists must not stay borrowed.
                let mut parallel = self.parallel.take();
                parallel.step(entries, &*self.engine, (self.network.tree.tick(), delta), &mut step);
                self.parallel.replace(parallel);
            } else {
                entries.iter().for_each(|entry| step(entry));
            }
        }
    }

    fn step_postponed(&self, delta: f32) {
        for member in self.postponed.take().iter().filter_map(Weak::upgrade) {
            member.step(delta);
        }
    }

    /// A world with nothing in it. It calls `publish` at the end of each tick, just before the
    /// reliable messages are sent.
    pub fn new(engine: Box<dyn Engine>, network: Rc<Network>, publish: Box<dyn Fn()>) -> Self {
        Self {
            engine,
            network,
            schedule: Rc::default(),
            parallel: RefCell::default(),
            groups: RefCell::default(),
            postponed: RefCell::default(),
            publish,
            listeners: RefCell::default(),
        }
    }

    /// The network sessions.
    pub fn network(&self) -> &Rc<Network> {
        &self.network
    }

    /// Steps `member` on each tick in which `is_running` returns true, until the result is dropped.
    pub fn add_member(
        &self,
        phase: Phase,
        member: Weak<dyn Stepped>,
        is_running: Box<dyn Fn() -> bool>,
    ) -> ScheduleHandle {
        self.schedule.add(phase, member, is_running)
    }
}
