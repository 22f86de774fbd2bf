//! The rapier world of one rollback. It has no gravity, since each tick gives the bodies velocities
//! that already include it.

use std::collections::BTreeSet;

use glam::{Mat3, Vec3};
use ns_collision::{BodyId, NearSolid, SolidKey};
use rapier3d::prelude::{
    ActiveHooks, CoefficientCombineRule, ColliderBuilder, GenericJointBuilder, JointAxesMask,
    MassProperties, PairFilterContext, PhysicsHooks, PhysicsWorld, Pose, RigidBodyBuilder,
    RigidBodyHandle, SolverFlags,
};

use super::inertia::principal_axes;
use crate::{BodyState, ChassisShape, DynamicBody, Hitch};

/// Iterations of rapier's solver. It needs many, because its first tick has no warm start.
const SOLVER_ITERATIONS: usize = 12;
/// How fast a body leaves a wall that one tick has put it deep into, in m/s. The engines are as quick.
const MAX_DEPENETRATION_SPEED: f32 = 12.0;
/// An overlap of this depth may stay, in metres. The engines leave as much, and a body that rests in
/// them must rest here too.
const ALLOWED_OVERLAP: f32 = 0.02;
/// A locked axis has no inverse inertia, and is given this much for each kilogram, in 1/m².
const MIN_INVERSE_INERTIA: f32 = 1e-6;

pub(super) struct RapierWorld {
    physics: PhysicsWorld,
    /// Positions are measured from here, which keeps them precise in a large level.
    origin: Vec3,
    colliding_pairs: CollidingPairs,
    still_obstacles: BTreeSet<SolidKey>,
    /// The obstacles that move. They are added anew in each tick, where the scene then has them.
    moving_obstacles: Vec<(SolidKey, RigidBodyHandle)>,
}

/// A dynamic body of a [`RapierWorld`].
///
/// Rapier gets the body in its principal frame, where the inertia tensor is diagonal. For any other
/// tensor it calls the system's `acos`, whose last bits depend on the platform.
#[derive(Clone, Copy)]
pub(super) struct RapierBody {
    handle: RigidBodyHandle,
    /// From the body's own space to that frame, whose origin is the centre of mass.
    to_principal: Pose,
}

/// The pairs of bodies that collide, each with its lower id first. A collider's user data is its
/// body's id.
#[derive(Default)]
struct CollidingPairs(BTreeSet<[u128; 2]>);

impl PhysicsHooks for CollidingPairs {
    fn filter_contact_pair(&self, pair: &PairFilterContext) -> Option<SolverFlags> {
        let [a, b] = [pair.collider1, pair.collider2].map(|it| pair.colliders[it].user_data);
        self.0.contains(&[a.min(b), a.max(b)]).then_some(SolverFlags::default())
    }
}

impl RapierWorld {
    pub fn new(origin: Vec3, delta: f32) -> Self {
        let mut physics = PhysicsWorld { gravity: Vec3::ZERO, ..PhysicsWorld::new() };
        let parameters = &mut physics.integration_parameters;
        parameters.dt = delta;
        parameters.max_ccd_substeps = 0;
        parameters.num_solver_iterations = 1;
        parameters.num_internal_pgs_iterations = SOLVER_ITERATIONS;
        parameters.num_internal_stabilization_iterations = SOLVER_ITERATIONS;
        parameters.normalized_max_corrective_velocity = MAX_DEPENETRATION_SPEED;
        parameters.normalized_allowed_linear_error = ALLOWED_OVERLAP;
        Self {
            physics,
            origin,
            colliding_pairs: CollidingPairs::default(),
            still_obstacles: BTreeSet::new(),
            moving_obstacles: Vec::new(),
        }
    }

    pub fn step(&mut self) {
        self.physics.step_with_events(&self.colliding_pairs, &());
    }

    /// Makes two bodies collide. No others do.
    pub fn let_collide(&mut self, [BodyId(a), BodyId(b)]: [BodyId; 2]) {
        self.colliding_pairs.0.insert([a.min(b).into(), a.max(b).into()]);
    }

    pub fn add_body(&mut self, body: &DynamicBody, shape: &ChassisShape) -> RapierBody {
        let DynamicBody { state, mass, center_of_mass, id: BodyId(id), .. } = *body;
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
                .additional_mass_properties(MassProperties::new(Vec3::ZERO, mass, moments))
                .enabled_translations(can_move.x, can_move.y, can_move.z)
                .enabled_rotations(can_turn.x, can_turn.y, can_turn.z)
                .gyroscopic_forces_enabled(false)
                .can_sleep(false),
        );
        for (pose, piece) in &shape.pieces {
            let collider = ColliderBuilder::new(piece.clone())
                .position(to_principal * *pose)
                .density(0.0)
                .friction(shape.friction)
                .friction_combine_rule(CoefficientCombineRule::Min)
                .restitution(shape.bounce)
                .restitution_combine_rule(CoefficientCombineRule::Max)
                .active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS)
                .user_data(id.into());
            self.physics.insert_collider(collider, Some(handle));
        }
        RapierBody { handle, to_principal }
    }

    /// Adds a solid that moves with its owner and that nothing can push, unless it is here already.
    pub fn add_obstacle(&mut self, solid: &NearSolid) {
        let key = solid.key();
        let motion = &solid.owner.motion;
        let is_new = if motion.is_moving() {
            self.moving_obstacles.iter().all(|(known, _)| *known != key)
        } else {
            self.still_obstacles.insert(key)
        };
        let Some((pose, shape)) = is_new.then(|| solid.to_convex(self.origin)).flatten() else {
            return;
        };
        let collider = ColliderBuilder::new(shape)
            .position(pose)
            .friction(solid.owner.friction)
            .user_data(solid.owner.id.0.into());
        let parent = motion.is_moving().then(|| {
            let body = RigidBodyBuilder::kinematic_velocity_based()
                .linvel(motion.velocity_at(self.origin))
                .angvel(motion.angular);
            self.physics.insert_body(body)
        });
        self.moving_obstacles.extend(parent.map(|handle| (key, handle)));
        self.physics.insert_collider(collider, parent);
    }

    pub fn remove_moving_obstacles(&mut self) {
        for (_, handle) in self.moving_obstacles.drain(..) {
            self.physics.remove_body(handle);
        }
    }

    /// Joins the two `bodies` that the ends of `hitch` are on.
    pub fn add_hitch(&mut self, hitch: &Hitch, [body_a, body_b]: [RapierBody; 2]) {
        let locked_axes = if hitch.is_hinge {
            JointAxesMask::LOCKED_REVOLUTE_AXES
        } else {
            JointAxesMask::LOCKED_SPHERICAL_AXES
        };
        let [a, b] = hitch.ends;
        let joint = GenericJointBuilder::new(locked_axes)
            .local_frame1(body_a.to_principal * Pose::from_parts(a.position, a.rotation))
            .local_frame2(body_b.to_principal * Pose::from_parts(b.position, b.rotation));
        self.physics.insert_impulse_joint(body_a.handle, body_b.handle, joint);
    }

    /// Gives a body its velocities for the coming step. If a script has moved the body, it is moved
    /// here too.
    pub fn set_state(&mut self, added: RapierBody, state: &BodyState) {
        /// A pose comes back from the engine rounded by less than this, in metres and radians.
        const ROUNDING: f32 = 1e-3;
        let is_in_place = self.state_of(added).is_some_and(|own| {
            own.position.abs_diff_eq(state.position, ROUNDING)
                && (own.rotation * state.rotation.inverse()).xyz().length() < ROUNDING
        });
        let Some(body) = self.physics.bodies.get_mut(added.handle) else { return };
        if !is_in_place {
            let pose = Pose::from_parts(state.position - self.origin, state.rotation);
            body.set_position(pose * added.to_principal.inverse(), false);
        }
        body.set_linvel(state.linear, false);
        body.set_angvel(state.angular, false);
    }

    /// Returns `None` if the solver has made the body's state invalid.
    pub fn state_of(&self, added: RapierBody) -> Option<BodyState> {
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
