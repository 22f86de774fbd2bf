//! The rigid bodies of one physics space during a rollback.
//!
//! Each member adds its bodies when it is restored. From then on, wheels and characters read and push
//! those bodies here instead of in the engine. After each replayed tick the collision scene is told
//! where they have gone, and at the end of the rollback the engine is.

use std::cell::RefCell;
use std::rc::Rc;

use ns_collision::{BodyId, Impulse, Nearby, Query};
use ns_core::Tick;
use ns_kcc::ImpulseTiming;
use ns_vehicle::network::{ReplayPhysics, ReplayScene, ReplayedBody};
use ns_vehicle::{BodyState, Damping, DynamicBody, Hitch};

use crate::WorldSpace;
use crate::vehicle::AnyBody;

/// A body's searches reach about this far beyond its straight path, in metres.
const REACH_MARGIN: f32 = 1.0;
/// Those of its wheels reach this far, since a wheel looks for firm ground under a light body.
const WHEEL_REACH_MARGIN: f32 = 2.0;
/// They also look ahead, by about this many ticks.
const LOOK_AHEAD_TICKS: f32 = 4.0;

/// Holds the rigid bodies of a rollback. It is empty at any other time.
#[derive(Default)]
pub struct RigidReplay(RefCell<Option<Rollback>>);

struct Rollback {
    physics: ReplayPhysics,
    /// One for each of the bodies of `physics`.
    sources: Vec<Source>,
    /// The tick that is being replayed.
    tick: Tick,
    last_tick: Tick,
    delta: f32,
}

/// The engine's side of one replayed body.
struct Source {
    body: Rc<AnyBody>,
    /// Whether scripts may read the body during the replay, so that each tick is written to the engine.
    is_watched: bool,
    /// The damping that the engine has for the body.
    damping: Damping,
    /// What the engine adds in each tick for the body's constant forces.
    constant_impulse: Impulse,
    /// The impulses that have changed the body's velocity in this tick so far.
    early_impulse: Impulse,
    /// The impulses that act when this tick's step is over.
    late_impulse: Impulse,
}

/// The collision scene on one past tick.
struct PastScene<'a> {
    space: &'a dyn WorldSpace,
    tick: Tick,
}

impl ReplayScene for PastScene<'_> {
    fn gather(&self, query: &Query, nearby: &mut Nearby) {
        self.space.gather(&Query { tick: Some(self.tick.into()), ..*query }, nearby);
    }

    fn are_excepted(&self, bodies: [BodyId; 2]) -> bool {
        self.space.are_excepted(bodies)
    }
}

impl RigidReplay {
    /// A replayed body, with all that has pushed it at once in this tick so far.
    pub fn body(&self, id: BodyId) -> Option<DynamicBody> {
        self.with_body(id, |replayed, _, _| replayed.body)
    }

    /// Gives a replayed body a character's impulse. Any other body got it in the live tick.
    pub fn push(
        &self,
        id: BodyId,
        impulse: Impulse,
        timing: ImpulseTiming,
        space: &dyn WorldSpace,
    ) {
        match timing {
            ImpulseTiming::AfterStep => {
                self.with_body(id, |_, source, _| source.late_impulse += impulse);
            }
            ImpulseTiming::BeforeStep => {
                self.apply_at_once(id, impulse);
                // A character reads the body's velocity from the scene.
                let tick = self.0.borrow().as_ref().map(|rollback| rollback.tick);
                if let (Some(tick), Some(body)) = (tick, self.body(id)) {
                    space.rewrite_motion(id, tick, body.motion());
                }
            }
        }
    }

    /// Starts a rollback to the end of `start`.
    pub(super) fn begin(&self, start: Tick, last_tick: Tick, delta: f32) {
        let physics = ReplayPhysics::default();
        self.0.replace(Some(Rollback {
            physics,
            sources: Vec::new(),
            tick: start + 1,
            last_tick,
            delta,
        }));
    }

    /// Adds a body that is at `state` when the first replayed tick begins. If it `is_watched`, the
    /// engine's body goes there too.
    pub(crate) fn add(
        &self,
        body: &Rc<AnyBody>,
        (state, is_asleep): (BodyState, bool),
        is_watched: bool,
        space: &dyn WorldSpace,
    ) {
        if is_watched {
            body.engine.set_state(&state);
            body.engine.set_asleep(is_asleep);
        }
        let Some(read) = body.engine.read() else { return };
        let read = DynamicBody { state, is_asleep, ..read };
        let shape = body.shape(space);
        let Some(rollback) = &mut *self.0.borrow_mut() else { return };
        if !is_asleep {
            let seconds = (rollback.last_tick + 1 - rollback.tick) as f32 * rollback.delta;
            let path = shape.swept_bounds(&state, seconds);
            let reach = if body.has_wheels() { WHEEL_REACH_MARGIN } else { REACH_MARGIN };
            let margin = reach + state.linear.length() * LOOK_AHEAD_TICKS * rollback.delta;
            space.prepare_replay(read.query_region(read.center(), path).grown(margin));
        }
        let mut replayed = ReplayedBody::new(read, body.engine.layer(), shape);
        replayed.has_wheels = body.has_wheels();

        // A rider's state is relative to where the body was during the tick that has just ended.
        let before = DynamicBody { state: read.before_last_tick(rollback.delta), ..read };
        space.rewrite_motion(read.id, rollback.tick - 1, before.motion());
        space.rewrite_motion(read.id, rollback.tick, read.motion());
        rollback.physics.bodies.push(replayed);
        rollback.sources.push(Source {
            body: body.clone(),
            is_watched,
            damping: read.damping,
            constant_impulse: body.with_constant_forces(Impulse::default(), rollback.delta),
            early_impulse: Impulse::default(),
            late_impulse: Impulse::default(),
        });
    }

    /// Adds a joint between two bodies that have been added. Its ends give indices into `bodies`.
    pub(crate) fn add_hitch(&self, mut hitch: Hitch, bodies: &[BodyId]) -> Option<()> {
        let mut rollback = self.0.borrow_mut();
        let physics = &mut rollback.as_mut()?.physics;
        for end in &mut hitch.ends {
            end.body = physics.index_of(*bodies.get(end.body)?)?;
        }
        physics.hitches.push(hitch);
        Some(())
    }

    /// A replayed body that no script watches, as the engine would give it.
    pub(crate) fn unwatched_body(&self, id: BodyId) -> Option<DynamicBody> {
        self.with_body(id, |replayed, source, _| {
            (!source.is_watched).then_some(DynamicBody { damping: source.damping, ..replayed.body })
        })?
    }

    /// Takes a body as its step has read it. A script may have changed a watched one in the engine.
    /// Returns the body with this tick's impulses.
    pub(crate) fn take_from_engine(&self, read: DynamicBody) -> DynamicBody {
        let taken = self.with_body(read.id, |replayed, source, _| {
            let is_asleep = read.is_asleep && replayed.body.is_asleep;
            replayed.body = DynamicBody { is_asleep, ..read };
            if source.is_watched {
                replayed.body.apply_impulse(source.early_impulse);
            }
            replayed.body
        });
        taken.unwrap_or(read)
    }

    /// Changes a replayed body's velocity at once.
    pub(crate) fn apply_at_once(&self, id: BodyId, impulse: Impulse) {
        self.with_body(id, |replayed, source, delta| {
            replayed.wake(delta);
            replayed.body.apply_impulse(impulse);
            source.early_impulse += impulse;
        });
    }

    /// Gives a replayed body an impulse during this tick's step.
    pub(crate) fn apply_during_step(&self, id: BodyId, impulse: Impulse) {
        self.with_body(id, |replayed, _, delta| {
            replayed.wake(delta);
            replayed.impulse += impulse;
        });
    }

    /// Puts a replayed body to sleep, or wakes it, as its own step has decided.
    pub(crate) fn set_asleep(&self, id: BodyId, is_asleep: bool) {
        self.with_body(id, |replayed, _, _| {
            replayed.body.is_asleep = is_asleep;
            if is_asleep {
                replayed.body.state = replayed.body.state.stopped();
            }
        });
    }

    /// Whether a replayed body has been near anything in this rollback so far.
    pub(crate) fn has_contacts(&self, id: BodyId) -> bool {
        self.with_body(id, |replayed, _, _| replayed.has_contacts).unwrap_or_default()
    }

    /// Moves the bodies to the end of the replayed tick. Scripts may run.
    pub(super) fn step(&self, space: &dyn WorldSpace) {
        // Scripts can hear of a write to the engine, so the bodies must not be borrowed meanwhile.
        let Some(mut rollback) = self.0.take() else { return };
        let Rollback { physics, sources, tick, delta, .. } = &mut rollback;
        for (replayed, source) in physics.bodies.iter_mut().zip(&*sources) {
            replayed.impulse += source.constant_impulse;
        }
        physics.step(&PastScene { space, tick: *tick }, *delta);
        *tick += 1;

        for (replayed, source) in physics.bodies.iter_mut().zip(sources) {
            source.early_impulse = Impulse::default();
            let late_impulse = std::mem::take(&mut source.late_impulse);
            if late_impulse != Impulse::default() {
                replayed.body.is_asleep = false;
                replayed.body.apply_impulse(late_impulse);
            }
            if !replayed.body.is_asleep {
                space.rewrite_motion(replayed.body.id, *tick, replayed.body.motion());
            }
            if source.is_watched {
                source.write(&replayed.body);
            }
        }
        self.0.replace(Some(rollback));
    }

    /// Ends the rollback, and gives the engine its result. Scripts may run.
    pub(super) fn end(&self) {
        let Some(Rollback { physics, sources, .. }) = self.0.take() else { return };
        for (ReplayedBody { body, .. }, source) in physics.bodies.iter().zip(sources) {
            // A body that the engine has nearly there is left alone, so that a stack sleeps on.
            let is_in_place =
                || source.body.engine.state().is_none_or(|own| own.is_near(&body.state));
            if !source.is_watched && (source.body.has_wheels() && !body.is_asleep || !is_in_place())
            {
                source.body.engine.set_state(&body.state);
                source.body.engine.set_asleep(body.is_asleep);
            } else if body.is_asleep && source.body.has_wheels() {
                source.body.engine.set_asleep(true);
            }
        }
    }

    fn with_body<R>(
        &self,
        id: BodyId,
        visit: impl FnOnce(&mut ReplayedBody, &mut Source, f32) -> R,
    ) -> Option<R> {
        let mut rollback = self.0.borrow_mut();
        let Rollback { physics, sources, delta, .. } = rollback.as_mut()?;
        let index = physics.index_of(id)?;
        Some(visit(&mut physics.bodies[index], &mut sources[index], *delta))
    }
}

impl Source {
    fn write(&self, body: &DynamicBody) {
        if body.is_asleep {
            self.body.engine.set_asleep(true);
        } else {
            self.body.engine.set_state(&body.state);
        }
    }
}
