//! Stands in for the physics engine in a replay, since Godot cannot step a physics space by hand.
//!
//! One [`ReplayPhysics`] lasts for a whole rollback, so its contacts carry over from tick to tick.
//! In each tick:
//!
//! 1. The bodies that are awake wake the sleeping ones that they may touch.
//! 2. Each body that is awake looks for obstacles. If it has any, or is near another of the bodies, or
//!    has a joint, it enters a [`rapier`] world together with those, and stays there.
//! 3. Rapier moves the bodies in that world. Any other body is moved by [`DynamicBody::integrated`],
//!    which the engines match to within rounding.

mod inertia;
mod rapier;

use ns_collision::{Aabb, BodyId, BodyKind, Impulse, Nearby, Query, Scene};
use rapier3d::parry::bounding_volume::BoundingVolume;

use self::rapier::{RapierBody, RapierWorld};
use crate::{BodyState, ChassisShape, DynamicBody, Hitch};

/// A body gathers the obstacles for this many ticks at once.
const GATHERED_TICKS: f32 = 4.0;
/// How much farther than that it gathers them on every side, in metres.
const GATHER_MARGIN: f32 = 0.1;

/// What a replay needs to know of the world round its bodies.
pub trait ReplayScene {
    /// Fills `nearby` with the geometry that `query` selects, as it was on the replayed tick.
    fn gather(&self, query: &Query, nearby: &mut Nearby);
    /// Whether either of two bodies has a collision exception with the other.
    fn are_excepted(&self, bodies: [BodyId; 2]) -> bool;
}

impl ReplayScene for Scene {
    fn gather(&self, query: &Query, nearby: &mut Nearby) {
        Scene::gather(self, query, nearby);
    }

    fn are_excepted(&self, bodies: [BodyId; 2]) -> bool {
        Scene::are_excepted(self, bodies)
    }
}

/// One rigid body in a replay.
pub struct ReplayedBody {
    /// The body at the start of the tick. [`ReplayPhysics::step`] moves it to the end of the tick.
    pub body: DynamicBody,
    /// What acts on the body during the tick, besides gravity. The step uses it up.
    pub impulse: Impulse,
    /// Whether wheels carry the body. It then does not fall in the tick in which it is woken, since its
    /// springs did not act in that tick.
    pub has_wheels: bool,
    /// Whether the body has been near anything in this replay.
    pub has_contacts: bool,
    layer: u32,
    shape: ChassisShape,
    /// The box that holds all that the body can touch in this tick.
    bounds: Aabb,
    nearby: Nearby,
    /// The region in which `nearby` holds every obstacle. It is `None` if one of those moves.
    gathered_region: Option<Aabb>,
    in_rapier: Option<RapierBody>,
}

/// The rigid bodies of one rollback, with their joints and contacts.
#[derive(Default)]
pub struct ReplayPhysics {
    /// The bodies. Add them all before the first step.
    pub bodies: Vec<ReplayedBody>,
    /// The joints. Their ends give indices into `bodies`.
    pub hitches: Vec<Hitch>,
    world: Option<Box<RapierWorld>>,
    /// How many of the joints are in the rapier world.
    added_hitch_count: usize,
}

impl ReplayedBody {
    /// A body with these collision shapes, which is on the collision layers `layer`.
    pub fn new(body: DynamicBody, layer: u32, shape: ChassisShape) -> Self {
        Self {
            body,
            impulse: Impulse::default(),
            has_wheels: false,
            has_contacts: false,
            layer,
            bounds: shape.swept_bounds(&body.state, 0.0),
            shape,
            nearby: Nearby::default(),
            gathered_region: None,
            in_rapier: None,
        }
    }

    /// Wakes the body for the coming step of `delta` seconds.
    pub fn wake(&mut self, delta: f32) {
        if std::mem::take(&mut self.body.is_asleep) && self.has_wheels {
            self.impulse.linear -= self.body.gravity * self.body.mass * delta;
        }
    }

    /// The body's state at the end of the tick, if it touches nothing.
    fn in_free_flight(&self, delta: f32) -> BodyState {
        if self.body.is_asleep {
            return self.body.state.stopped();
        }
        self.body.integrated(self.impulse, delta)
    }

    /// The body at the start of the tick, with the velocities that it will have if it touches nothing.
    fn with_new_velocities(&self, delta: f32) -> BodyState {
        if self.body.is_asleep {
            return self.body.state.stopped();
        }
        self.body.accelerated(self.impulse, delta)
    }

    fn collides_with(&self, other: &Self) -> bool {
        self.body.mask & other.layer != 0 || other.body.mask & self.layer != 0
    }

    fn enter(&mut self, world: &mut RapierWorld) -> RapierBody {
        self.has_contacts = true;
        *self.in_rapier.get_or_insert_with(|| world.add_body(&self.body, &self.shape))
    }
}

impl ReplayPhysics {
    /// The index of the body `id`, if it is replayed.
    pub fn index_of(&self, id: BodyId) -> Option<usize> {
        self.bodies.iter().position(|replayed| replayed.body.id == id)
    }

    /// Moves the bodies on by `delta` seconds. The numbers are those of the steps at the top of this
    /// file.
    pub fn step(&mut self, scene: &dyn ReplayScene, delta: f32) {
        for replayed in &mut self.bodies {
            replayed.bounds =
                replayed.shape.swept_bounds(&replayed.with_new_velocities(delta), delta);
        }

        // 1.
        let pairs = self.wake_and_find_pairs(scene, delta);

        // 2.
        if let Some(world) = &mut self.world {
            world.remove_moving_obstacles();
        }
        for pair in pairs {
            let world = Self::world_near(&mut self.world, &self.bodies[pair[0]], delta);
            for index in pair {
                self.bodies[index].enter(world);
            }
            world.let_collide(pair.map(|index| self.bodies[index].body.id));
        }
        self.add_hitches(delta);
        for index in 0..self.bodies.len() {
            if !self.bodies[index].body.is_asleep {
                self.add_obstacles(index, scene, delta);
            }
        }

        // 3.
        if let Some(world) = &mut self.world {
            for replayed in &self.bodies {
                if let Some(handle) = replayed.in_rapier {
                    world.set_state(handle, &replayed.with_new_velocities(delta));
                }
            }
            world.step();
        }
        for replayed in &mut self.bodies {
            if !replayed.body.is_asleep {
                let solved = replayed.in_rapier.zip(self.world.as_ref());
                let solved = solved.and_then(|(handle, world)| world.state_of(handle));
                replayed.body.state = solved.unwrap_or_else(|| replayed.in_free_flight(delta));
            }
            replayed.impulse = Impulse::default();
        }
    }

    /// Step 1. Returns the pairs of bodies that may touch in this tick.
    fn wake_and_find_pairs(&mut self, scene: &dyn ReplayScene, delta: f32) -> Vec<[usize; 2]> {
        let count = self.bodies.len();
        let mut pairs = Vec::new();
        let mut is_visited = vec![false; count];
        let mut awake: Vec<_> = (0..count).filter(|at| !self.bodies[*at].body.is_asleep).collect();
        while let Some(first) = awake.pop() {
            is_visited[first] = true;
            for second in (0..count).filter(|second| !is_visited[*second]) {
                let is_jointed = self.are_jointed([first, second]);
                let [a, b] = [&self.bodies[first], &self.bodies[second]];
                let may_touch = !is_jointed
                    && a.bounds.intersects(&b.bounds)
                    && a.collides_with(b)
                    && !scene.are_excepted([a.body.id, b.body.id]);
                if may_touch {
                    pairs.push([first, second]);
                }
                if (may_touch || is_jointed) && b.body.is_asleep {
                    self.bodies[second].wake(delta);
                    awake.push(second);
                }
            }
        }
        pairs
    }

    fn are_jointed(&self, [first, second]: [usize; 2]) -> bool {
        self.hitches.iter().any(|Hitch { ends: [a, b], .. }| {
            [a.body, b.body] == [first, second] || [b.body, a.body] == [first, second]
        })
    }

    /// The rapier world, which is made on first use with its origin at `body`.
    fn world_near<'a>(
        world: &'a mut Option<Box<RapierWorld>>,
        body: &ReplayedBody,
        delta: f32,
    ) -> &'a mut RapierWorld {
        world.get_or_insert_with(|| Box::new(RapierWorld::new(body.body.state.position, delta)))
    }

    fn add_hitches(&mut self, delta: f32) {
        for hitch in &self.hitches[self.added_hitch_count..] {
            let [first, second] = hitch.ends.map(|end| end.body);
            if first.max(second) < self.bodies.len() {
                let world = Self::world_near(&mut self.world, &self.bodies[first], delta);
                let bodies = [first, second].map(|index| self.bodies[index].enter(world));
                world.add_hitch(hitch, bodies);
            }
        }
        self.added_hitch_count = self.hitches.len();
    }

    /// Adds the solids that the body at `index` may hit in this tick. Characters are left out, because
    /// they solve their own contacts.
    fn add_obstacles(&mut self, index: usize, scene: &dyn ReplayScene, delta: f32) {
        let mut nearby = std::mem::take(&mut self.bodies[index].nearby);
        let ReplayedBody { body, bounds, gathered_region, .. } = self.bodies[index];
        let is_obstacle = |physics: &Self, id: BodyId, kind: BodyKind| {
            kind != BodyKind::Character && physics.index_of(id).is_none()
        };
        if !gathered_region.is_some_and(|region| region.contains(&bounds)) {
            let ahead = bounds.translated(body.state.linear * GATHERED_TICKS * delta);
            let region = bounds.merged(&ahead).loosened(GATHER_MARGIN);
            scene.gather(&body.query_region(bounds.center(), region), &mut nearby);
            let has_moving_obstacle = nearby
                .bodies()
                .any(|near| is_obstacle(self, near.id, near.kind) && near.motion.is_moving());
            self.bodies[index].gathered_region = (!has_moving_obstacle).then_some(region);
        }

        for solid in nearby.solids_facing(bounds.center(), bounds) {
            if is_obstacle(self, solid.owner.id, solid.owner.kind) {
                let world = Self::world_near(&mut self.world, &self.bodies[index], delta);
                self.bodies[index].enter(world);
                world.add_obstacle(&solid);
                world.let_collide([body.id, solid.owner.id]);
            }
        }
        self.bodies[index].nearby = nearby;
    }
}
