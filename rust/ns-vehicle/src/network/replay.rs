//! One replayed tick of a train's bodies, with the contacts and the joints that an engine would solve.
//!
//! A body that is near nothing flies by [`Chassis::advanced`], which an engine follows to its
//! rounding. Otherwise the tick is run in a new rapier world that holds only what is near, so a
//! replay keeps nothing from tick to tick.

use glam::{Mat3, Vec3};
use ns_collision::{BodyKind, Convex, NearBody, Nearby};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{
    CoefficientCombineRule, ColliderBuilder, GenericJointBuilder, Group, InteractionGroups,
    InteractionTestMode, JointAxesMask, MassProperties, PhysicsWorld, Pose, RigidBodyBuilder,
    RigidBodyHandle,
};

use crate::hull::MARGIN;
use crate::{BodyState, Chassis, Hull, Impulse, Vehicle};

/// Passes of the solver, which starts each tick cold.
const PASSES: usize = 12;
/// How fast a body leaves a wall that one tick has put it deep into, in m/s. Engines are as quick.
const WAY_OUT: f32 = 12.0;
/// Of rapier's 32 collision groups, one is the rivals'.
const MEMBER_GROUPS: usize = 31;
/// A locked axis has no inverse inertia, and gets this much for each kilogram, in 1/m².
const LOCKED_AXIS: f32 = 1e-6;

/// One body of the train.
pub struct Member<'a> {
    /// As its step found it. The body is replaced by that of the end of the tick.
    pub chassis: Chassis,
    /// What its step yielded.
    pub impulse: Impulse,
    /// Its shapes.
    pub hull: &'a Hull,
    /// What is in its reach and stops it. A character does not: it may be a passenger.
    pub nearby: &'a Nearby,
}

/// Another vehicle, which carries on as it was going, and gives way.
pub struct Rival {
    /// Its body. It is moved on by a tick.
    pub body: BodyState,
    /// What its tyres and gravity do to it.
    pub acceleration: Vec3,
    /// In kilograms.
    pub mass: f32,
    /// Its shapes.
    pub hull: Hull,
}

/// A joint between two members.
#[derive(Clone, Copy, Debug)]
pub struct Hitch {
    /// Each member's number, and the joint's place and turn on it.
    pub ends: [(usize, Vec3, glam::Quat); 2],
    /// It turns about its X axis only. Otherwise it is a ball.
    pub is_hinge: bool,
}

/// Moves the members and the rivals on by `delta` seconds.
pub fn collide(members: &mut [Member], hitches: &[Hitch], rivals: &mut [Rival], delta: f32) {
    let Some(origin) = members.first().map(|member| member.chassis.body.position) else { return };
    for Rival { body, acceleration, .. } in rivals.iter_mut() {
        // Brakes do not drive it backwards.
        let linear = body.linear + *acceleration * delta;
        body.linear = if linear.dot(body.linear) < 0.0 { Vec3::ZERO } else { linear };
    }
    let is_near = |rival: &Rival| {
        let reach = rival.hull.reach(&rival.body, delta);
        members.iter().any(|it| it.hull.reach(&it.chassis.body, delta).intersects(&reach))
    };
    let (near, far): (Vec<_>, Vec<_>) = rivals.iter_mut().partition(|rival| is_near(rival));
    far.into_iter().for_each(|rival| rival.body = rival.body.ahead(delta));
    let obstacles: Vec<Vec<_>> = (members.iter())
        .map(|it| {
            it.nearby.convexes(origin).filter(|it| it.0.kind != BodyKind::Character).collect()
        })
        .collect();
    if near.is_empty() && hitches.is_empty() && obstacles.iter().all(Vec::is_empty) {
        return members.iter_mut().for_each(|it| it.chassis.body = it.flown(delta));
    }

    let mut world = Stage::new(origin, delta);
    let mut handles = Vec::new();
    for (index, (member, obstacles)) in members.iter().zip(obstacles).enumerate() {
        // Each member meets the rivals and its own obstacles, and no other member.
        let own = Group::from_bits_retain(2 << (index % MEMBER_GROUPS));
        let BodyState { linear, angular, .. } = member.flown(delta);
        let body = BodyState { linear, angular, ..member.chassis.body };
        let chassis = Chassis { body, ..member.chassis };
        handles.push(world.add(&chassis, member.hull, groups(own, own | RIVALS)));
        obstacles.into_iter().for_each(|(body, piece)| world.add_obstacle(body, piece, own));
    }
    hitches.iter().for_each(|hitch| world.add_hitch(hitch, &handles));
    let rival_handles: Vec<_> = near.iter().map(|rival| world.add_rival(rival)).collect();

    world.world.step();
    for (member, handle) in members.iter_mut().zip(handles) {
        member.chassis.body = world.read(handle).unwrap_or(member.flown(delta));
    }
    for (rival, handle) in near.into_iter().zip(rival_handles) {
        rival.body = world.read(handle).unwrap_or(rival.body);
    }
}

impl Vehicle {
    /// For a [`Rival`]: the acceleration from its tyres and gravity, without that of any crash.
    pub fn own_acceleration(&self) -> Vec3 {
        let Chassis { body, gravity, mass, .. } = self.chassis;
        let contacts = self.wheels.iter().filter_map(|wheel| wheel.state.contact);
        let grip = contacts.map(|it| body.forward() * it.force.x + body.right() * it.force.y);
        grip.reduce(|all, one| all + one)
            .map_or(gravity, |grip| grip / mass + gravity.reject_from_normalized(body.up()))
    }
}

impl Member<'_> {
    fn flown(&self, delta: f32) -> BodyState {
        self.chassis.advanced(self.impulse, delta)
    }
}

const RIVALS: Group = Group::GROUP_1;

fn groups(own: Group, met: Group) -> InteractionGroups {
    InteractionGroups::new(own, met, InteractionTestMode::And)
}

/// A rapier world round `origin`, with no gravity: the velocities have had theirs.
struct Stage {
    world: PhysicsWorld,
    origin: Vec3,
}

impl Stage {
    fn new(origin: Vec3, delta: f32) -> Self {
        let mut world = PhysicsWorld { gravity: Vec3::ZERO, ..PhysicsWorld::new() };
        let parameters = &mut world.integration_parameters;
        (parameters.dt, parameters.max_ccd_substeps) = (delta, 0);
        (parameters.num_solver_iterations, parameters.num_internal_pgs_iterations) = (1, PASSES);
        parameters.num_internal_stabilization_iterations = PASSES;
        parameters.normalized_max_corrective_velocity = WAY_OUT;
        Self { world, origin }
    }

    fn add(
        &mut self,
        chassis: &Chassis,
        hull: &Hull,
        groups: InteractionGroups,
    ) -> RigidBodyHandle {
        let inertia =
            (chassis.inverse_inertia * chassis.mass + Mat3::IDENTITY * LOCKED_AXIS).inverse();
        let (moves, turns) = (!chassis.linear_locks, !chassis.angular_locks);
        let (body, mass) = (chassis.body, chassis.mass);
        let mass =
            MassProperties::with_inertia_matrix(chassis.center_of_mass, mass, inertia * mass);
        let handle = self.world.insert_body(
            RigidBodyBuilder::dynamic()
                .pose(Pose::from_parts(body.position - self.origin, body.rotation))
                .linvel(body.linear)
                .angvel(body.angular)
                .additional_mass_properties(mass)
                .enabled_translations(moves.x, moves.y, moves.z)
                .enabled_rotations(turns.x, turns.y, turns.z)
                .gyroscopic_forces_enabled(false),
        );
        for (pose, shape) in &hull.pieces {
            let collider = ColliderBuilder::new(shape.clone())
                .position(*pose)
                .density(0.0)
                .friction(hull.friction)
                .friction_combine_rule(CoefficientCombineRule::Min)
                .restitution(hull.bounce)
                .restitution_combine_rule(CoefficientCombineRule::Max)
                .collision_groups(groups);
            self.world.insert_collider(collider, Some(handle));
        }
        handle
    }

    fn add_obstacle(&mut self, body: &NearBody, (pose, shape): Convex, own: Group) {
        let moving = RigidBodyBuilder::kinematic_velocity_based()
            .linvel(body.motion.velocity_at(self.origin))
            .angvel(body.motion.angular);
        let collider = ColliderBuilder::new(shape).position(pose).friction(body.friction);
        self.world.insert(moving, collider.collision_groups(groups(own, own)));
    }

    fn add_hitch(&mut self, Hitch { ends: [a, b], is_hinge }: &Hitch, handles: &[RigidBodyHandle]) {
        let locked = match is_hinge {
            true => JointAxesMask::LOCKED_REVOLUTE_AXES,
            false => JointAxesMask::LOCKED_SPHERICAL_AXES,
        };
        let joint = GenericJointBuilder::new(locked)
            .local_frame1(Pose::from_parts(a.1, a.2))
            .local_frame2(Pose::from_parts(b.1, b.2));
        if let Some((a, b)) = handles.get(a.0).zip(handles.get(b.0)) {
            self.world.insert_impulse_joint(*a, *b, joint);
        }
    }

    fn add_rival(&mut self, rival: &Rival) -> RigidBodyHandle {
        let bounds = rival.hull.bounds;
        let even = Chassis::solid_box(rival.mass, bounds.extents().max(Vec3::splat(MARGIN)));
        let chassis = Chassis { body: rival.body, center_of_mass: bounds.center(), ..even };
        self.add(&chassis, &rival.hull, groups(RIVALS, !RIVALS))
    }

    fn read(&self, handle: RigidBodyHandle) -> Option<BodyState> {
        let body = self.world.bodies.get(handle)?;
        let state = BodyState {
            position: body.translation() + self.origin,
            rotation: body.rotation().normalize(),
            linear: body.linvel(),
            angular: body.angvel(),
        };
        state.is_sound().then_some(state)
    }
}
