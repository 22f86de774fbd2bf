//! A small physics engine, and the nodes in it, which implement the traits that Godot does in a game.
//!
//! Its step is the rapier step of a replay. Nothing sleeps.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use glam::{Affine3A, Quat, Vec3};
use ns_collision::{Aabb, BodyId, BodyKind, Convex, Impulse, Motion, Nearby, Query};
use ns_core::{ObjectId, SERVER, Tick};
use ns_net::{Controller, NetworkHandle, SceneTree};
use ns_test_levels::Block;
use ns_vehicle::network::{ReplayPhysics, ReplayedBody};
use ns_vehicle::wheel::{PhysicsSpace, Wheel};
use ns_vehicle::{
    BodyState, ChassisShape, DynamicBody, Hitch, HitchEnd, VehicleEvent, VehicleSettings,
};
use ns_world::vehicle::{BodyLoads, EngineBody, VehicleNode, VehicleSimulation, WheeledBody};
use ns_world::{Entity, Phase, RigidReplay, ScheduleHandle, Stepped, WorldSpace};

use crate::harness::{CollisionScene, DELTA, Peer};

const BODY_SIZE: Vec3 = Vec3::new(1.7, 0.6, 4.0);
/// From a body's origin, which is its centre of mass, down to level ground.
const HEIGHT: f32 = 0.6;
/// From a car's origin, and from its trailer's, to the joint between them.
const DRAWBAR: f32 = 2.5;

pub type Car = VehicleSimulation<CarNode>;
type Body = WheeledBody<TestBody>;

/// The rigid bodies of one peer. They are in that peer's collision scene too.
pub struct TestSpace {
    peer: Weak<Peer>,
    collision: Rc<CollisionScene>,
    /// The last tick in which the bodies were copied into the scene.
    updated_on: Cell<Tick>,
    bodies: RefCell<BTreeMap<BodyId, Rc<Body>>>,
    cars: RefCell<Vec<Weak<Car>>>,
    replay: RigidReplay,
}

/// A rigid body, which is a box.
#[derive(Default)]
pub struct TestBody {
    object: ObjectId,
    body: Cell<DynamicBody>,
    /// What the coming physics step adds.
    impulse: Cell<Impulse>,
    /// Where the node is drawn, if that is not at the body.
    drawn: Cell<Option<Vec3>>,
    is_following: Cell<bool>,
    is_animated: Cell<bool>,
    is_hidden: Cell<bool>,
    pub exceptions: RefCell<Vec<BodyId>>,
    /// For a trailer: the car whose brake it follows.
    tractor: RefCell<Weak<Body>>,
}

/// Stands in for a script's `_vehicle_step`.
type StepHook = Box<dyn Fn(&Car, f32)>;

/// A car's node.
pub struct CarNode {
    space: Rc<TestSpace>,
    body: Rc<Body>,
    pub trailer: RefCell<Option<Rc<Body>>>,
    pub hook: RefCell<Option<StepHook>>,
    pub events: RefCell<Vec<VehicleEvent>>,
    pub controller_changes: Cell<u32>,
    /// Keeps the trailer stepped.
    trailer_step: RefCell<Option<(Rc<TrailerStep>, ScheduleHandle)>>,
}

struct TrailerStep(Rc<Body>, Rc<TestSpace>);

impl TestSpace {
    /// Gives `peer` rigid-body physics. Call it once for each peer.
    pub fn install(peer: &Rc<Peer>) -> Rc<Self> {
        let space = Rc::new(Self {
            peer: Rc::downgrade(peer),
            collision: peer.collision.clone(),
            updated_on: Cell::default(),
            bodies: RefCell::default(),
            cars: RefCell::default(),
            replay: RigidReplay::default(),
        });
        let updated = space.clone();
        peer.physics.before_steps.borrow_mut().push(Box::new(move || updated.update_scene()));
        let started = space.clone();
        peer.physics.before_tick.borrow_mut().push(Box::new(move || started.update_scene()));
        let stepped = space.clone();
        peer.physics.integrators.borrow_mut().push(Box::new(move || stepped.step_physics()));
        space
    }

    fn peer(&self) -> Rc<Peer> {
        self.peer.upgrade().expect("the game outlives its spaces")
    }

    /// Adds a box of `mass` on wheels, with an axle at each of `axles`.
    fn add_body(&self, name: &str, position: Vec3, mass: f32, axles: &[f32]) -> Rc<Body> {
        let position = position + Vec3::Y * HEIGHT;
        let block = Block { size: BODY_SIZE, pose: Affine3A::from_translation(position) };
        let object = self.peer().add_block(name, BodyKind::Rigid, &block);
        let id = self.collision.body_of(object).expect("the node has a body");
        let state = BodyState { position, ..BodyState::default() };
        let mut body = Body::default();
        body.engine.object = object;
        body.engine.body.set(DynamicBody { state, id, ..DynamicBody::solid_box(mass, BODY_SIZE) });
        let y = Wheel::default().radius() - HEIGHT;
        for z in axles {
            let wheels = [-0.8, 0.8].map(|x| Wheel::at(Vec3::new(x, y, *z)));
            body.vehicle.get_mut().wheels.extend(wheels);
        }
        let body = Rc::new(body);
        self.bodies.borrow_mut().insert(id, body.clone());
        body
    }

    fn cars(&self) -> Vec<Rc<Car>> {
        self.cars.borrow().iter().filter_map(Weak::upgrade).collect()
    }

    fn body(&self, id: BodyId) -> Option<Rc<Body>> {
        self.bodies.borrow().get(&id).cloned()
    }

    /// Moves the bodies that are not frozen by one tick.
    fn step_physics(&self) {
        let mut physics = ReplayPhysics::default();
        let mut live: Vec<_> = self.bodies.borrow().values().cloned().collect();
        live.retain(|body| !body.engine.is_frozen());
        for body in &live {
            let mut replayed = ReplayedBody::new(body.engine.body.get(), 1, body.shape(self));
            replayed.impulse = body.engine.impulse.take();
            physics.bodies.push(replayed);
        }
        for car in self.cars() {
            let assembly = car.node.find_assembly().unwrap_or_default();
            let index_of = |body| live.iter().position(|live| Rc::ptr_eq(live, body));
            let indices: Vec<_> = assembly.iter().filter_map(index_of).collect();
            for mut hitch in car.node.hitches(&vec![ObjectId::default(); indices.len()]) {
                hitch.ends.iter_mut().for_each(|end| end.body = indices[end.body]);
                physics.hitches.push(hitch);
            }
        }
        physics.step(&*self.collision.get(), DELTA);
        for (body, moved) in live.iter().zip(physics.bodies) {
            body.engine.body.set(moved.body);
        }
    }
}

/// Adds a car to the tree and the space of `peer`.
pub fn spawn_car(peer: &Peer, space: &Rc<TestSpace>, name: &str, position: Vec3) -> Rc<Car> {
    let body = space.add_body(name, position, 1200.0, &[-1.3, 1.3]);
    let object = body.engine.object;
    let car = Car::new(CarNode {
        space: space.clone(),
        body,
        trailer: RefCell::default(),
        hook: RefCell::default(),
        events: RefCell::default(),
        controller_changes: Cell::default(),
        trailer_step: RefCell::default(),
    });
    space.cars.borrow_mut().push(Rc::downgrade(&car));
    Entity::enter(&car, &peer.world, object, peer.running_check(object));
    car
}

impl CarNode {
    /// Puts a trailer of 600 kg behind the car, on a ball joint.
    pub fn hitch_trailer(&self) -> Rc<Body> {
        let position = self.body.engine.node_position() + Vec3::new(0.0, -HEIGHT, 2.0 * DRAWBAR);
        let trailer = self.space.add_body("Trailer", position, 600.0, &[-0.5, 0.7]);
        trailer.vehicle.borrow_mut().settings = VehicleSettings::unpowered();
        trailer.engine.tractor.replace(Rc::downgrade(&self.body));
        let step = Rc::new(TrailerStep(trailer.clone(), self.space.clone()));
        let member = Rc::<TrailerStep>::downgrade(&step);
        let handle = self.space.peer().world.add_member(Phase::Vehicles, member, Box::new(|| true));
        self.trailer_step.replace(Some((step, handle)));
        self.trailer.replace(Some(trailer.clone()));
        trailer
    }

    /// How far apart the two ends of the trailer's joint are.
    pub fn hitch_gap(&self) -> Option<f32> {
        let front = self.body.engine.body.get().to_world(Vec3::Z * DRAWBAR);
        let rear = self.trailer.borrow().as_ref()?.engine.body.get().to_world(Vec3::Z * -DRAWBAR);
        Some(front.distance(rear))
    }
}

impl Stepped for TrailerStep {
    fn step(self: Rc<Self>, delta: f32) {
        let Self(trailer, space) = &*self;
        trailer.step_plain_body(space.peer().tree.tick().into(), &**space, delta);
    }
}

impl VehicleNode for CarNode {
    type Body = TestBody;

    fn body(&self) -> &Rc<Body> {
        &self.body
    }

    fn space(&self) -> Option<Rc<dyn WorldSpace>> {
        Some(self.space.clone())
    }

    fn join_followers(&self, member: Weak<dyn Stepped>) -> Option<ScheduleHandle> {
        Some(self.space.peer().world.add_member(Phase::Followers, member, Box::new(|| true)))
    }

    fn is_local(&self, controller: Controller, _: &NetworkHandle) -> bool {
        controller.resolve(|| SERVER) == Some(self.space.peer().machine.local_peer())
    }

    fn find_assembly(&self) -> Option<Vec<Rc<Body>>> {
        Some([self.body.clone()].into_iter().chain(self.trailer.borrow().clone()).collect())
    }

    fn may_have_new_joints(&self) -> bool {
        false
    }

    fn hitches(&self, bodies: &[ObjectId]) -> Vec<Hitch> {
        let end = |body, z| HitchEnd { body, position: Vec3::Z * z, rotation: Quat::IDENTITY };
        let hitch = Hitch { ends: [end(0, DRAWBAR), end(1, -DRAWBAR)], is_hinge: false };
        if bodies.len() == 2 { vec![hitch] } else { Vec::new() }
    }

    fn has_step_scripts(&self) -> bool {
        self.hook.borrow().is_some()
    }

    fn run_hooks(&self, delta: f32) {
        let car = self.space.cars().into_iter().find(|car| Rc::ptr_eq(car.body(), &self.body));
        if let (Some(car), Some(hook)) = (car, &*self.hook.borrow()) {
            hook(&car, delta);
        }
    }

    fn emit(&self, event: VehicleEvent) {
        if event == VehicleEvent::ControllerChanged {
            self.controller_changes.update(|count| count + 1);
        } else {
            self.events.borrow_mut().push(event);
        }
    }
}

impl TestBody {
    /// Where the node was in the last step, which is where Godot draws it.
    pub fn drawn_position(&self) -> Vec3 {
        self.drawn.get().unwrap_or(self.node_position())
    }

    fn edit(&self, edit: impl FnOnce(&mut BodyState)) {
        let mut body = self.body.get();
        edit(&mut body.state);
        self.body.set(body);
    }
}

impl EngineBody for TestBody {
    fn id(&self) -> Option<BodyId> {
        Some(self.body.get().id)
    }

    fn read(&self) -> Option<DynamicBody> {
        Some(self.body.get())
    }

    fn state(&self) -> Option<BodyState> {
        Some(self.body.get().state)
    }

    fn set_state(&self, state: &BodyState) {
        self.edit(|own| *own = *state);
        self.draw_at(state);
    }

    fn is_frozen(&self) -> bool {
        self.is_following.get() || self.is_animated.get()
    }

    fn is_asleep(&self) -> bool {
        false
    }

    fn set_asleep(&self, _: bool) {}

    fn loads(&self) -> BodyLoads {
        BodyLoads { mass: self.body.get().mass, ..BodyLoads::default() }
    }

    fn layer(&self) -> u32 {
        1
    }

    fn shape(&self, pieces: Vec<Convex>) -> ChassisShape {
        ChassisShape::new(pieces, 1.0, 0.0)
    }

    fn tractor_brake(&self) -> Option<f32> {
        Some(self.tractor.borrow().upgrade()?.vehicle.borrow().trailer_brake())
    }

    fn object(&self) -> Option<ObjectId> {
        Some(self.object)
    }

    fn mask(&self) -> u32 {
        self.body.get().mask
    }

    fn node_position(&self) -> Vec3 {
        self.body.get().state.position
    }

    fn gravity(&self) -> Vec3 {
        self.body.get().gravity
    }

    fn set_velocity(&self, linear: Vec3, angular: Option<Vec3>) {
        self.edit(|state| {
            state.linear = linear;
            state.angular = angular.unwrap_or(state.angular);
        });
    }

    fn set_collision_exception(&self, other: BodyId, is_excepted: bool) {
        let mut exceptions = self.exceptions.borrow_mut();
        exceptions.retain(|known| *known != other);
        exceptions.extend(is_excepted.then_some(other));
    }

    fn freeze_to_follow(&self, is_following: bool) {
        self.is_following.set(is_following);
    }

    fn freeze_to_animate(&self, is_animated: bool) {
        self.is_animated.set(is_animated);
    }

    fn move_frozen(&self, state: &BodyState) {
        self.set_state(state);
    }

    fn set_hidden(&self, is_hidden: bool) {
        self.is_hidden.set(is_hidden);
    }

    fn draw_at(&self, state: &BodyState) {
        self.drawn.set(Some(state.position));
    }
}

impl PhysicsSpace for TestSpace {
    fn gather(&self, query: &Query, nearby: &mut Nearby) {
        self.collision.get().gather(query, nearby);
    }

    fn rigid_body(&self, id: BodyId) -> Option<DynamicBody> {
        self.replay.body(id).or(Some(self.body(id)?.engine.body.get()))
    }
}

impl WorldSpace for TestSpace {
    fn take_scene(&self) -> ns_collision::Scene {
        std::mem::take(&mut self.collision.get())
    }

    fn restore_scene(&self, scene: ns_collision::Scene) {
        *self.collision.get() = scene;
    }
    fn convex_shapes(&self, body: BodyId) -> Vec<Convex> {
        self.collision.get().convex_shapes(body)
    }

    fn apply_during_step(&self, id: BodyId, impulse: Impulse, _delta: f32) {
        if let Some(body) = self.body(id) {
            body.engine.impulse.update(|sum| Impulse {
                linear: sum.linear + impulse.linear,
                angular: sum.angular + impulse.angular,
            });
        }
    }

    fn apply_at_once(&self, id: BodyId, impulse: Vec3) {
        if let Some(body) = self.body(id) {
            let mass = body.engine.loads().mass;
            body.engine.edit(|state| state.linear += impulse / mass);
        }
    }

    fn tick(&self) -> u64 {
        self.collision.get().tick()
    }

    fn motion(&self, id: BodyId, tick: Option<u64>) -> Option<Motion> {
        self.collision.get().motion(id, tick).copied()
    }

    fn object_of(&self, id: BodyId) -> Option<ObjectId> {
        self.collision.node_of(id)
    }

    fn past_motion(&self, object: ObjectId, tick: Tick) -> Option<Motion> {
        let id = self.collision.body_of(object)?;
        self.collision.get().motion(id, Some(tick.into())).copied()
    }

    fn are_excepted(&self, bodies: [BodyId; 2]) -> bool {
        self.collision.get().are_excepted(bodies)
    }

    fn has_rigid_body_in(
        &self,
        region: &Aabb,
        is_wanted: &dyn Fn(&Motion) -> bool,
        own: BodyId,
    ) -> bool {
        self.collision
            .get()
            .rigid_bodies_in(region)
            .any(|(id, motion)| id != own && is_wanted(motion))
    }

    fn refresh_scene(&self) {
        self.update_scene();
    }

    fn local_bounds(&self, body: BodyId) -> Option<Aabb> {
        self.collision.get().local_bounds(body)
    }

    fn replay(&self) -> &RigidReplay {
        &self.replay
    }

    fn rewrite_motion(&self, body: BodyId, tick: Tick, motion: Motion) {
        self.collision.get().rewrite_motion(body, tick.into(), motion);
    }

    /// This scene is copied from the bodies, and never from where they are drawn.
    fn set_drawn_shift(&self, _: BodyId, _: Option<Affine3A>) {}

    fn drawn_shift(&self, _: BodyId) -> Option<Affine3A> {
        None
    }

    /// Copies each body into the collision scene and the tree. At the start of a tick, each node also
    /// goes to its body, as it does in Godot.
    fn update_scene(&self) {
        let peer = self.peer();
        let mut scene = self.collision.get();
        let is_new_tick = self.updated_on.replace(peer.tree.tick()) != peer.tree.tick();
        scene.begin_tick(peer.tree.tick().into(), DELTA);
        for (id, body) in self.bodies.borrow().iter() {
            let engine = &body.engine;
            let state = engine.body.get().state;
            if is_new_tick {
                engine.draw_at(&state);
            }
            let pose = Affine3A::from_rotation_translation(state.rotation, state.position);
            peer.tree.set_pose(engine.object, pose);
            scene.set_motion(
                *id,
                Motion { linear: state.linear, angular: state.angular, ..Motion::at(pose) },
            );
            if let Some(properties) = scene.body_mut(*id) {
                properties.kind =
                    if engine.is_frozen() { BodyKind::Kinematic } else { BodyKind::Rigid };
                properties.layer = u32::from(!engine.is_hidden.get());
                properties.exceptions = engine.exceptions.borrow().iter().copied().collect();
            }
        }
    }
}
