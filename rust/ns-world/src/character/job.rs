//! A character's move as a [`Job`], which runs on any thread.
//!
//! That is possible for an authority with only stock processors, among bodies that are *plain*: the
//! collision scene holds all that a move needs to know of them. A rigid body is not plain, since its mass
//! and its impulses are the engine's. Nor is a body with a provider, which may bring scripts.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::Affine3A;
use ns_collision::{
    AreaGravity, BodyId, BodyKind, Capsule, Impulse, MassProperties, Motion, Nearby, Query,
    SceneOverlay,
};
use ns_core::ObjectId;
use ns_kcc::{CharacterWorld, Closeness, DetachedCharacter, ImpulseTiming};
use ns_net::Role;
use smallvec::SmallVec;

use super::{CharacterNode, SimulatedCharacter};
use crate::{Job, ParallelStep, Simulated, StepProgress, WorldSpace};

/// The farthest that a job may move a capsule, in metres. It is a sprint at 20 ticks a second. Two
/// characters are neighbours if one could come into the other's reach by such a move.
const MAX_TRAVEL: f32 = 0.5;
/// A character with more neighbours than this is in a crowd. A crowd is one island, which more threads
/// would not speed up.
const MAX_NEIGHBORS: usize = 12;

/// The bodies round a character that its job may meet.
pub type BodyList = SmallVec<[BodyId; 8]>;

/// One move, with all that it needs to know besides the scene.
#[derive(Default)]
pub(super) struct CharacterJob {
    character: DetachedCharacter,
    delta: f32,
    gravity: f32,
    /// The searches that the scene has been prepared for.
    reach: Option<Query>,
    candidates: BodyList,
    gravity_scratch: Option<Box<Nearby>>,
}

impl Job for CharacterJob {
    fn run(&mut self, scene: &mut SceneOverlay, has_later_neighbors: bool) -> bool {
        let (Some(reach), Some(start)) = (self.reach, self.character.core().map(|it| it.capsule()))
        else {
            return false;
        };
        let world = SharedWorld {
            scene,
            reach,
            candidates: &self.candidates,
            gravity: self.gravity,
            gravity_scratch: RefCell::new(&mut self.gravity_scratch),
            needs_main_thread: Cell::new(false),
        };
        self.character.step(&world, self.delta);
        let Some(core) = self.character.core() else { return false };
        let end = core.capsule();
        let travel = start.a.distance(end.a).max(start.b.distance(end.b));
        let is_done = !world.needs_main_thread.get() && travel <= MAX_TRAVEL;
        if has_later_neighbors {
            scene.move_body(core.body.id, core.node_pose(), self.delta);
        }
        is_done
    }
}

/// The world as a job sees it. For any question that it cannot answer, it makes the job fail.
struct SharedWorld<'a> {
    scene: &'a SceneOverlay<'a>,
    reach: Query,
    candidates: &'a [BodyId],
    gravity: f32,
    gravity_scratch: RefCell<&'a mut Option<Box<Nearby>>>,
    needs_main_thread: Cell<bool>,
}

impl SharedWorld<'_> {
    fn fail_if(&self, needs_main_thread: bool) {
        self.needs_main_thread.update(|needs| needs || needs_main_thread);
    }

    /// Every candidate is plain. Any other body, such as the ground of the last move, may not be.
    fn fail_unless_candidate(&self, body: BodyId) {
        self.fail_if(!self.candidates.contains(&body));
    }
}

impl CharacterWorld for SharedWorld<'_> {
    fn gather(&self, query: &Query, nearby: &mut Nearby) {
        self.fail_if(!self.reach.covers(query));
        self.scene.gather_among(self.candidates, query, nearby);
    }

    fn motion(&self, body: BodyId, tick: Option<u64>) -> Option<Motion> {
        self.scene.motion(body, tick).copied()
    }

    fn kind(&self, body: BodyId) -> Option<BodyKind> {
        self.scene.scene().body(body).map(|body| body.kind)
    }

    fn is_replicated(&self, body: BodyId) -> bool {
        self.fail_unless_candidate(body);
        false
    }

    fn tick(&self) -> u64 {
        self.scene.scene().tick()
    }

    fn gravity(&self) -> f32 {
        self.gravity
    }

    fn area_gravity(&self, capsule: Capsule, layer: u32, tick: Option<u64>) -> AreaGravity {
        let scene = self.scene.scene();
        if !scene.has_gravity_areas() {
            return AreaGravity::default();
        }
        scene.area_gravity(
            capsule,
            layer,
            tick,
            self.gravity_scratch.borrow_mut().get_or_insert_default(),
        )
    }

    fn pose(&self, _id: ObjectId) -> Option<Affine3A> {
        self.fail_if(true);
        None
    }

    fn mass(&self, body: BodyId) -> Option<f32> {
        self.fail_unless_candidate(body);
        None
    }

    fn rigid_body(&self, body: BodyId) -> Option<(MassProperties, Motion)> {
        self.fail_unless_candidate(body);
        None
    }

    fn apply_impulse(&self, _body: BodyId, _impulse: Impulse, _timing: ImpulseTiming) {
        self.fail_if(true);
    }

    fn take_over_contact(&self, _body: BodyId, _closeness: Closeness) {
        self.fail_if(true);
    }
}

impl<N: CharacterNode> SimulatedCharacter<N> {
    /// Readies the scene and `job` for the next move. Returns false if that move needs the main thread.
    fn prepare_move(
        &self,
        job: &mut CharacterJob,
        delta: f32,
        neighbors: &mut Vec<BodyId>,
    ) -> bool {
        let host = self.host();
        if !self.character.prepare_detaching(&host, &mut job.character) {
            return false;
        }
        let Some((query, margin)) = self.character.core().reach(delta) else { return false };
        job.delta = delta;
        job.gravity = host.gravity();
        job.reach = Some(query.grown(margin));
        job.candidates.clear();
        let are_all_plain =
            N::list_plain_bodies(&host, query, margin + MAX_TRAVEL, &mut job.candidates);

        let is_character = |body: &&BodyId| host.kind(**body) == Some(BodyKind::Character);
        neighbors.extend(job.candidates.iter().filter(is_character));
        let can_run = are_all_plain && neighbors.len() <= MAX_NEIGHBORS;
        if !can_run {
            neighbors.push(query.body);
        }
        can_run
    }
}

impl<N: CharacterNode> ParallelStep for SimulatedCharacter<N> {
    fn body_in_space(&self) -> Option<(Rc<dyn WorldSpace>, BodyId)> {
        let core = self.character.core();
        Some((self.node.world_space()?, core.body.id))
    }

    fn prepare_job(&self, delta: f32, neighbors: &mut Vec<BodyId>) -> StepProgress {
        let network = &self.entity.network;
        if network.role() != Role::Authority
            || !self.character.is_self_contained()
            || self.waits_for_tweens()
        {
            return StepProgress::NeedsMainThread;
        }
        let Some(delta) = self.begin_step(delta) else { return StepProgress::Finished };
        self.take_input(network.remote_input());
        self.settle_seat();
        if !self.prepare_simulation() {
            return StepProgress::Finished;
        }
        if self.sleep_on(delta) {
            return self.publish_pose();
        }

        let mut job = self.job.take().unwrap_or_default();
        let has_job = self.prepare_move(&mut job, delta, neighbors);
        self.job.set(Some(job));
        if has_job { StepProgress::HasJob } else { StepProgress::NeedsMainThread }
    }

    fn take_job(&self) -> Option<Box<dyn Job>> {
        let mut job = self.job.take()?;
        if self.character.detach(&mut job.character) { Some(job) } else { None }
    }

    fn return_job(&self, job: Box<dyn Job>, is_kept: bool) {
        let Ok(mut job) = (job as Box<dyn Any>).downcast::<CharacterJob>() else { return };
        self.character.reattach(&mut job.character);
        if !is_kept {
            self.character.undo_detached_move(&mut job.character);
        }
        self.job.set(Some(job));
    }

    fn show_result(&self, _delta: f32) -> StepProgress {
        if !self.is_node_where_it_was() {
            if let Some(mut job) = self.job.take() {
                self.character.undo_detached_move(&mut job.character);
            }
            return StepProgress::NeedsMainThread;
        }
        let was_moving = self.is_moving.replace(true);
        self.write_node();
        self.is_moving.set(was_moving);
        self.publish_pose()
    }

    fn emit_signals(&self, _delta: f32) {
        self.announce_move();
    }
}
