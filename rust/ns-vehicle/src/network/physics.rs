//! Stands in for the physics engine in a replay, since Godot cannot step a physics space by hand.
//!
//! A body that is near nothing is moved by [`DynamicBody::integrated`], which the engines match to
//! within rounding. Otherwise the tick runs in a new rapier world that holds only what is near, so a
//! replay keeps nothing from one tick to the next.

use glam::{Mat3, Vec3};
use ns_collision::{BodyKind, Convex, Impulse, NearBody, Nearby};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{
    CoefficientCombineRule, ColliderBuilder, GenericJointBuilder, Group, InteractionGroups,
    InteractionTestMode, JointAxesMask, MassProperties, PhysicsWorld, Pose, RigidBodyBuilder,
    RigidBodyHandle,
};

use super::inertia::principal_axes;
use crate::sweep::CONTACT_MARGIN;
use crate::{BodyState, ChassisShape, DynamicBody, Hitch, Vehicle};

/// Iterations of rapier's solver. It needs many, because it starts each tick with no warm start.
const SOLVER_ITERATIONS: usize = 12;
/// How fast a body leaves a wall that one tick has put it deep into, in m/s. The engines are as quick.
const MAX_DEPENETRATION_SPEED: f32 = 12.0;
/// The collision group of the other vehicles.
const OTHER_VEHICLES: Group = Group::GROUP_1;
/// The number of rapier's collision groups that are left for the replayed bodies.
const BODY_GROUPS: usize = 31;
/// A locked axis has no inverse inertia, and is given this much for each kilogram, in 1/m².
const MIN_INVERSE_INERTIA: f32 = 1e-6;

/// One body of the assembly that is being replayed.
pub struct ReplayedBody<'a> {
    /// The body at the start of the tick. [`step_bodies`] moves it to the end of the tick.
    pub body: DynamicBody,
    /// The impulse from the vehicle's step.
    pub impulse: Impulse,
    /// The body's collision shapes.
    pub shape: &'a ChassisShape,
    /// The geometry within its reach. Characters in it are ignored, since they may be passengers.
    pub nearby: &'a Nearby,
}

/// Another player's vehicle in a replay. It carries on as it was going, and gives way when it is hit.
pub struct OtherVehicle {
    /// Its pose and velocities. [`step_bodies`] moves it on by a tick.
    pub state: BodyState,
    /// The acceleration from its tyres and gravity.
    pub acceleration: Vec3,
    /// In kilograms.
    pub mass: f32,
    /// Its collision shapes.
    pub shape: ChassisShape,
}

/// Moves `bodies` and `others` on by `delta` seconds, with their contacts and joints.
pub fn step_bodies(
    bodies: &mut [ReplayedBody],
    hitches: &[Hitch],
    others: &mut [OtherVehicle],
    delta: f32,
) {
    let Some(first) = bodies.first() else { return };
    let origin = first.body.state.position;

    // Other vehicles that cannot reach the assembly in this tick only coast.
    let mut near_others = Vec::new();
    for other in others {
        other.accelerate(delta);
        let bounds = other.shape.swept_bounds(&other.state, delta);
        let is_near =
            |own: &ReplayedBody| own.shape.swept_bounds(&own.body.state, delta).intersects(&bounds);
        if bodies.iter().any(is_near) {
            near_others.push(other);
        } else {
            other.state = other.state.extrapolated(delta);
        }
    }

    let obstacles: Vec<_> = bodies.iter().map(|body| body.obstacles(origin)).collect();
    if near_others.is_empty() && hitches.is_empty() && obstacles.iter().all(Vec::is_empty) {
        for replayed in bodies {
            replayed.body.state = replayed.in_free_flight(delta);
        }
        return;
    }

    let mut world = RapierWorld::new(origin, delta);
    let mut handles = Vec::new();
    for (index, (replayed, obstacles)) in bodies.iter().zip(obstacles).enumerate() {
        // Each body collides with its own obstacles and the other vehicles, but not with its assembly.
        let group = Group::from_bits_retain(2 << (index % BODY_GROUPS));
        let BodyState { linear, angular, .. } = replayed.in_free_flight(delta);
        let state = BodyState { linear, angular, ..replayed.body.state };
        let body = DynamicBody { state, ..replayed.body };
        handles.push(world.add_body(&body, replayed.shape, groups(group, group | OTHER_VEHICLES)));
        for (owner, piece) in obstacles {
            world.add_obstacle(owner, piece, group);
        }
    }
    for hitch in hitches {
        world.add_hitch(hitch, &handles);
    }
    let other_handles: Vec<_> = near_others.iter().map(|other| world.add_other(other)).collect();

    world.physics.step();
    for (replayed, handle) in bodies.iter_mut().zip(handles) {
        replayed.body.state = world.state_of(handle).unwrap_or(replayed.in_free_flight(delta));
    }
    for (other, handle) in near_others.into_iter().zip(other_handles) {
        other.state = world.state_of(handle).unwrap_or(other.state);
    }
}

impl Vehicle {
    /// The acceleration from the vehicle's tyres and gravity, without that of any crash.
    pub fn driving_acceleration(&self) -> Vec3 {
        let DynamicBody { state, gravity, mass, .. } = self.chassis;
        let contacts = self.wheels.iter().filter_map(|wheel| wheel.state.contact);
        let forces =
            contacts.map(|tire| state.forward() * tire.force.x + state.right() * tire.force.y);
        match forces.reduce(|all, one| all + one) {
            Some(force) => force / mass + gravity.reject_from_normalized(state.up()),
            None => gravity,
        }
    }
}

impl<'a> ReplayedBody<'a> {
    /// The body's state at the end of the tick, if it touches nothing.
    fn in_free_flight(&self, delta: f32) -> BodyState {
        self.body.integrated(self.impulse, delta)
    }

    /// The convex pieces that the body may hit, measured from `origin`, each with its owner.
    fn obstacles(&self, origin: Vec3) -> Vec<(&'a NearBody, Convex)> {
        self.nearby
            .convex_shapes(origin)
            .filter(|(owner, _)| owner.kind != BodyKind::Character)
            .collect()
    }
}

impl OtherVehicle {
    fn accelerate(&mut self, delta: f32) {
        let linear = self.state.linear + self.acceleration * delta;
        // Brakes stop the vehicle, but do not drive it backwards.
        self.state.linear = if linear.dot(self.state.linear) < 0.0 { Vec3::ZERO } else { linear };
    }
}

fn groups(own: Group, collides_with: Group) -> InteractionGroups {
    InteractionGroups::new(own, collides_with, InteractionTestMode::And)
}

/// A rapier world for one tick. It has no gravity, since the bodies' velocities already include it.
struct RapierWorld {
    physics: PhysicsWorld,
    /// Positions are measured from here, which keeps them precise in a large level.
    origin: Vec3,
}

/// A dynamic body of a [`RapierWorld`].
///
/// Rapier gets the body in its principal frame, where the inertia tensor is diagonal. For any other
/// tensor it calls the system's `acos`, whose last bits depend on the platform.
#[derive(Clone, Copy)]
struct RapierBody {
    handle: RigidBodyHandle,
    /// From the body's own space to that frame, whose origin is the centre of mass.
    to_principal: Pose,
}

impl RapierWorld {
    fn new(origin: Vec3, delta: f32) -> Self {
        let mut physics = PhysicsWorld { gravity: Vec3::ZERO, ..PhysicsWorld::new() };
        let parameters = &mut physics.integration_parameters;
        parameters.dt = delta;
        parameters.max_ccd_substeps = 0;
        parameters.num_solver_iterations = 1;
        parameters.num_internal_pgs_iterations = SOLVER_ITERATIONS;
        parameters.num_internal_stabilization_iterations = SOLVER_ITERATIONS;
        parameters.normalized_max_corrective_velocity = MAX_DEPENETRATION_SPEED;
        Self { physics, origin }
    }

    fn add_body(
        &mut self,
        body: &DynamicBody,
        shape: &ChassisShape,
        groups: InteractionGroups,
    ) -> RapierBody {
        let DynamicBody { state, mass, center_of_mass, .. } = *body;
        let inertia_per_mass =
            (body.inverse_inertia * mass + Mat3::IDENTITY * MIN_INVERSE_INERTIA).inverse();
        let (moments, axes) = principal_axes(inertia_per_mass * mass);
        let principal_frame = Pose::from_parts(center_of_mass, axes);
        let to_principal = principal_frame.inverse();
        let body_pose = Pose::from_parts(state.position - self.origin, state.rotation);
        let can_move = !body.linear_locks;
        let can_turn = !body.angular_locks;
        let handle = self.physics.insert_body(
            RigidBodyBuilder::dynamic()
                .pose(body_pose * principal_frame)
                .linvel(state.linear)
                .angvel(state.angular)
                .additional_mass_properties(MassProperties::new(Vec3::ZERO, mass, moments))
                .enabled_translations(can_move.x, can_move.y, can_move.z)
                .enabled_rotations(can_turn.x, can_turn.y, can_turn.z)
                .gyroscopic_forces_enabled(false),
        );
        for (pose, piece) in &shape.pieces {
            let collider = ColliderBuilder::new(piece.clone())
                .position(to_principal * *pose)
                .density(0.0)
                .friction(shape.friction)
                .friction_combine_rule(CoefficientCombineRule::Min)
                .restitution(shape.bounce)
                .restitution_combine_rule(CoefficientCombineRule::Max)
                .collision_groups(groups);
            self.physics.insert_collider(collider, Some(handle));
        }
        RapierBody { handle, to_principal }
    }

    /// Adds a piece that moves with its `owner`, and that nothing can push.
    fn add_obstacle(&mut self, owner: &NearBody, (pose, shape): Convex, group: Group) {
        let body = RigidBodyBuilder::kinematic_velocity_based()
            .linvel(owner.motion.velocity_at(self.origin))
            .angvel(owner.motion.angular);
        let collider = ColliderBuilder::new(shape).position(pose).friction(owner.friction);
        self.physics.insert(body, collider.collision_groups(groups(group, group)));
    }

    fn add_hitch(&mut self, hitch: &Hitch, bodies: &[RapierBody]) {
        let locked_axes = if hitch.is_hinge {
            JointAxesMask::LOCKED_REVOLUTE_AXES
        } else {
            JointAxesMask::LOCKED_SPHERICAL_AXES
        };
        let [a, b] = hitch.ends;
        let (Some(body_a), Some(body_b)) = (bodies.get(a.body), bodies.get(b.body)) else { return };
        let joint = GenericJointBuilder::new(locked_axes)
            .local_frame1(body_a.to_principal * Pose::from_parts(a.position, a.rotation))
            .local_frame2(body_b.to_principal * Pose::from_parts(b.position, b.rotation));
        self.physics.insert_impulse_joint(body_a.handle, body_b.handle, joint);
    }

    /// The client does not know another vehicle's inertia, so it takes that of a solid box.
    fn add_other(&mut self, other: &OtherVehicle) -> RapierBody {
        let bounds = other.shape.bounds;
        let size = bounds.extents().max(Vec3::splat(CONTACT_MARGIN));
        let body = DynamicBody {
            state: other.state,
            center_of_mass: bounds.center(),
            ..DynamicBody::solid_box(other.mass, size)
        };
        self.add_body(&body, &other.shape, groups(OTHER_VEHICLES, !OTHER_VEHICLES))
    }

    /// Returns `None` if the solver has made the body's state invalid.
    fn state_of(&self, added: RapierBody) -> Option<BodyState> {
        let body = self.physics.bodies.get(added.handle)?;
        let pose = *body.position() * added.to_principal;
        let state = BodyState {
            position: pose.translation + self.origin,
            rotation: pose.rotation.normalize(),
            linear: body.linvel(),
            angular: body.angvel(),
        };
        state.is_valid().then_some(state)
    }
}
