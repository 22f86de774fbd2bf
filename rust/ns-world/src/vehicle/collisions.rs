//! Tells the game of a vehicle's collisions: once on each peer, when that peer shows the contact.
//!
//! | Copy | Learns of a collision from |
//! |---|---|
//! | Authority | Its own live ticks. It logs each collision for its clients. |
//! | Predicted | Its own live ticks, and the server's log for those that it has missed |
//! | Shown in the past | The server's log |
//!
//! A live step leaves a [`TickPlan`] in each body. Once the engine has run the tick, the
//! [`CollisionDetector`] compares the result with that plan. A replay leaves no plan.

use std::cell::{Cell, RefCell};

use glam::Vec3;
use ns_collision::{BodyId, Impulse, Motion};
use ns_core::{ObjectId, Tick};
use ns_net::{Frame, Role};
use ns_vehicle::collision::{
    Collision, CollisionDetector, CollisionLog, CollisionQueue, CollisionSurroundings, TickOutcome,
    TimedCollision,
};
use ns_vehicle::wheel::PhysicsSpace;
use ns_vehicle::{BodyState, ChassisShape, DynamicBody, StepOutcome, VehicleEvent};

use super::{EngineBody, VehicleNode, VehicleSimulation, WheeledBody};
use crate::WorldSpace;

/// A body that ends a tick this far from its planned place has been moved by a script, in metres. No
/// crash does as much, unless the body moves farther than this in the tick.
const MOVED_BY_HAND_DISTANCE: f32 = 1.0;
/// A client takes two collisions with one body for the same one if they are at most this time and a
/// round trip apart, in seconds.
const SAME_COLLISION_TIME: f32 = 0.3;

/// What a live step has left a body to do, if it touches nothing.
#[derive(Clone, Copy)]
struct TickPlan {
    tick: u64,
    /// The body's state at the end of the tick.
    state: BodyState,
    is_asleep: bool,
    teleport_count: u8,
    /// The length of the tick, in seconds.
    delta: f32,
}

/// A body's plans for the last even tick and the last odd one. A trailer may be stepped before its
/// vehicle, which then still needs the plan before.
#[derive(Default)]
pub(super) struct TickPlans([Cell<Option<TickPlan>>; 2]);

/// What a vehicle keeps of its collisions.
#[derive(Default)]
pub(super) struct VehicleCollisions {
    detector: RefCell<CollisionDetector>,
    /// On an authority: the collisions that the game has yet to hear of.
    detected: RefCell<Vec<Collision<Option<ObjectId>>>>,
    /// On the server.
    log: RefCell<CollisionLog>,
    /// On a client.
    queue: RefCell<CollisionQueue>,
}

/// The world after a tick, for the detector of one vehicle.
struct AfterTick<'a, N: VehicleNode> {
    simulation: &'a VehicleSimulation<N>,
    space: &'a dyn WorldSpace,
    tick: u64,
}

impl TickPlans {
    fn slot(&self, tick: u64) -> &Cell<Option<TickPlan>> {
        &self.0[usize::from(tick.is_multiple_of(2))]
    }

    fn take(&self, tick: u64) -> Option<TickPlan> {
        self.slot(tick).take().filter(|plan| plan.tick == tick)
    }
}

impl<B: EngineBody + ?Sized> WheeledBody<B> {
    /// Notes what the `outcome` of a live step does to the body, apart from any collision.
    pub(super) fn note_plan(&self, outcome: StepOutcome, space: &dyn WorldSpace, delta: f32) {
        let vehicle = self.vehicle.borrow();
        let chassis = &vehicle.chassis;
        let state = match outcome {
            StepOutcome::Push(impulse) => {
                // Another vehicle's sweep may have hit the body earlier in this tick. The collision
                // scene still has the velocity from before that.
                let Some(start) = space.motion(chassis.id, None) else { return };
                let sweep_change = chassis.state.linear - start.velocity_at(chassis.center());
                let on_wheels: Vec3 = vehicle.wheels.iter().map(|it| it.barrier_impulse()).sum();
                let linear = impulse.linear - on_wheels - sweep_change * chassis.mass;
                chassis.integrated(Impulse { linear, ..impulse }, delta)
            }
            StepOutcome::Sleep => {
                BodyState { linear: Vec3::ZERO, angular: Vec3::ZERO, ..chassis.state }
            }
            StepOutcome::Skip | StepOutcome::Overflow => return,
        };
        let tick = space.tick();
        let is_asleep = outcome == StepOutcome::Sleep;
        let teleport_count = vehicle.teleport_count;
        self.plans.slot(tick).set(Some(TickPlan { tick, state, is_asleep, teleport_count, delta }));
    }

    /// The body as the engine has left it after the tick of `plan`. It is `None` if a script has put
    /// the body somewhere else since.
    fn body_after(&self, plan: &TickPlan, space: &dyn WorldSpace) -> Option<DynamicBody> {
        let vehicle = self.vehicle.borrow();
        let motion = space.motion(vehicle.chassis.id, None)?;
        let center = motion.pose.transform_point3(vehicle.chassis.center_of_mass);
        let state = BodyState { linear: motion.velocity_at(center), ..BodyState::from(&motion) };
        let max_distance = MOVED_BY_HAND_DISTANCE + plan.state.linear.length() * plan.delta;
        let is_in_place = vehicle.teleport_count == plan.teleport_count
            && state.position.distance(plan.state.position) < max_distance;
        is_in_place.then_some(DynamicBody { state, ..vehicle.chassis })
    }
}

impl TickPlan {
    /// The momentum that `body` has gained beyond this plan.
    fn unplanned_impulse(&self, body: &DynamicBody) -> Vec3 {
        let mut change = body.state.linear - self.state.linear;
        // A body that a blow wakes may fall for that tick, since its springs were not at work.
        let fall = body.gravity * self.delta;
        if self.is_asleep && change.distance(fall) < change.length() {
            change -= fall;
        }
        change * body.mass
    }
}

impl<N: VehicleNode> VehicleSimulation<N> {
    /// Finds the collisions of the last tick, if that was a live one and this has not been done yet.
    /// The collision scene must be up to date, and no rollback may have begun.
    pub(super) fn detect_collisions(&self, space: &dyn WorldSpace) {
        let tick = space.tick().wrapping_sub(1);
        let Some(plan) = self.body().plans.take(tick) else { return };
        let detector = &mut self.collisions.detector.borrow_mut();
        let Some(chassis) = self.body().body_after(&plan, space) else { return detector.reset() };

        // A joint passes momentum between the bodies, which cancels out in their sum.
        let mut unplanned_impulse = plan.unplanned_impulse(&chassis);
        for trailer in self.assembly.borrow().iter().skip(1) {
            if let Some(plan) = trailer.plans.take(tick)
                && let Some(body) = trailer.body_after(&plan, space)
            {
                unplanned_impulse += plan.unplanned_impulse(&body);
            }
        }

        let vehicle = self.body().vehicle.borrow();
        let outcome = TickOutcome {
            chassis,
            planned: plan.state,
            unplanned_impulse,
            wheels: &vehicle.wheels,
            delta: plan.delta,
        };
        for collision in detector.update(&outcome, &AfterTick { simulation: self, space, tick }) {
            self.add_collision(collision.with_body(space.object_of(collision.body)));
        }
    }

    /// Takes a collision that this copy has had in the last tick.
    fn add_collision(&self, collision: Collision<Option<ObjectId>>) {
        let network = &self.entity.network;
        if self.role() == Role::Authority {
            self.collisions.detected.borrow_mut().push(collision);
            let tick = network.now().saturating_sub(1);
            self.collisions.log.borrow_mut().add(TimedCollision { tick, collision });
        } else if self.membership.is_member()
            && let Some(present) = network.predicted_tick()
            && let Ok(tick) = Tick::try_from(present - 1)
        {
            let predicted = TimedCollision { tick, collision };
            self.collisions.queue.borrow_mut().add_predicted(predicted, self.match_window());
        }
    }

    /// On the server: adds the latest collisions to a state that is about to be sent.
    pub(super) fn with_collision_log(&self, mut state: Frame) -> Frame {
        let network = &self.entity.network;
        let log = &mut self.collisions.log.borrow_mut();
        log.drop_old(network.now(), network.tick_duration());
        log.append_to(&mut state, |node| {
            if network.withholds_name_of(|| Some(node)) { None } else { network.name_of(node) }
        });
        state
    }

    /// On a client: takes the collisions of a state from the server.
    pub(super) fn read_collision_log(&self, state: &Frame) {
        let log = CollisionLog::read_from(state);
        let window = if log.is_empty() { 0 } else { self.match_window() };
        let find_node = |name: &str| self.entity.network.find(name);
        self.collisions.queue.borrow_mut().add_log(&log, window, find_node);
    }

    /// Forgets the collisions so far. Call it when the copy comes into view, or stops following a server.
    pub(super) fn forget_collisions(&self) {
        self.collisions.detector.borrow_mut().reset();
        self.collisions.log.take();
        self.collisions.queue.take();
    }

    /// Tells the game of the collisions that this peer now shows. Scripts may run.
    pub(super) fn emit_collisions(&self, role: Role) {
        let mut collisions = self.collisions.detected.take();
        if role == Role::Observer
            && let Some((_, state)) = self.entity.network.newest_public_state()
        {
            self.read_collision_log(&state);
        }
        if !self.collisions.queue.borrow().is_empty()
            && let Some(shown_tick) = self.shown_server_tick()
        {
            let queue = &mut self.collisions.queue.borrow_mut();
            collisions.extend(queue.take_shown(shown_tick, self.match_window()));
        }
        for collision in collisions {
            self.node.emit(VehicleEvent::Collided(collision));
        }
    }

    /// On a client: the server's tick at which the vehicle is shown.
    fn shown_server_tick(&self) -> Option<f64> {
        let network = &self.entity.network;
        if self.membership.is_member() {
            Some(self.membership.shown_server_tick(network.now()))
        } else {
            network.past_tick()
        }
    }

    /// How many ticks apart two reports of one collision can be.
    fn match_window(&self) -> Tick {
        let network = &self.entity.network;
        let seconds = SAME_COLLISION_TIME + network.round_trip(ns_core::SERVER);
        (seconds / network.tick_duration()).ceil() as Tick
    }
}

impl<N: VehicleNode> CollisionSurroundings for AfterTick<'_, N> {
    fn space(&self) -> &dyn PhysicsSpace {
        self.space
    }

    fn read_shape(&self) -> ChassisShape {
        self.simulation.body().shape(self.space)
    }

    fn motion_before(&self, body: BodyId) -> Option<Motion> {
        self.space.motion(body, Some(self.tick))
    }

    fn character_mass(&self, body: BodyId) -> Option<f32> {
        self.space.character_mass(body)
    }

    fn is_towed(&self, body: BodyId) -> bool {
        self.simulation.assembly.borrow().iter().any(|towed| towed.engine.id() == Some(body))
    }
}
