//! One mirrored body, and how its copy in the scene is kept equal to the engine's.
//!
//! In each tick, [`MirroredBody::refresh`] reads the body's kind, friction, gravity, filters (its layer
//! and its exceptions), motion and shapes.
//!
//! There may be hundreds of characters, and each publishes its own pose. So between its audits, less
//! is read of a character:
//!
//! | The character | Is read |
//! |---|---|
//! | Is near another mover | Only for what a script can change: its filters and its node's pose. |
//! | Is alone | Not at all. It is *skipped* until it moves, or until it is within another mover's reach. |

use glam::Vec3;
use godot::classes::physics_server_3d::{BodyMode, BodyParameter};
use godot::classes::{PhysicsDirectBodyState3D, PhysicsServer3D, StaticBody3D};
use godot::prelude::*;
use ns_collision::{BodyId, BodyKind, BodyProperties, MassProperties, Motion, Query};

use super::exceptions::CollisionExceptions;
use super::node::BodyNode;
use super::on_demand::{ReadMode, ReadState};
use super::poses::{PoseTracker, read_velocities};
use super::server::ServerHandle;
use super::shape_list::ShapeList;
use super::{AUDIT_PERIOD, RefreshDepth, UpdateContext, body_id, gravity, mass};
use crate::support::convert::ToCore;

/// An edit of a shared shape can take two audits to reach every body. A character's capsule is not
/// shared, so one audit in the same time is enough.
const CHARACTER_AUDIT_PERIOD: f64 = 2.0 * AUDIT_PERIOD;
/// The audits of bodies that were added together are spread over this many parts of the period.
const AUDIT_PHASES: u64 = 16;

type DirectState = Gd<PhysicsDirectBodyState3D>;

/// The engine's side of one body or area.
pub struct MirroredBody {
    pub handle: ServerHandle,
    /// The object that the physics server names as the body's owner.
    pub object_id: Option<InstanceId>,
    pub is_character: bool,
    /// The last tick on which a character published its own pose.
    pub last_published_tick: Option<u64>,
    /// The last tick on which the body was added, was stepped, or was near a mover.
    pub last_used_tick: u64,
    /// The last tick on which the body was within the reach of another mover.
    pub last_reached_tick: u64,
    pub shapes: ShapeList,
    pub poses: PoseTracker,
    pub read_state: ReadState,
    node: BodyNode,
    exceptions: Option<CollisionExceptions>,
    /// The node, if it is of the class that can be a conveyor belt.
    conveyor: Option<Gd<StaticBody3D>>,
    mass_properties: Option<MassProperties>,
    /// The last tick on which the layer and the exceptions were read.
    filters_read_tick: u64,
    next_audit_time: f64,
}

impl MirroredBody {
    /// Reads a body into the scene. One that cannot be read, such as a soft body, stays out of it.
    pub fn load(handle: ServerHandle, context: &mut UpdateContext) -> Self {
        let state = handle.direct_state();
        let is_readable = handle.is_area || state.is_some();
        let object_id = if is_readable { handle.object_id() } else { 0 };
        let object_id = InstanceId::try_from_i64(object_id.cast_signed());
        let node = BodyNode::of(handle, object_id);
        let is_character = node.is_character();
        let mut body = Self {
            handle,
            object_id,
            is_character,
            last_published_tick: None,
            last_used_tick: context.scene.tick(),
            last_reached_tick: 0,
            shapes: ShapeList::default(),
            poses: PoseTracker::default(),
            read_state: ReadState::default(),
            exceptions: node.as_class().map(CollisionExceptions::of),
            // A character extends `StaticBody3D` too, but it is no conveyor belt.
            conveyor: if is_character { None } else { node.as_class() },
            node,
            mass_properties: None,
            filters_read_tick: 0,
            next_audit_time: f64::MIN,
        };
        if !is_readable {
            return body;
        }
        // Otherwise a node that has just been moved would look like a body moved on the server alone.
        body.node.send_pending_pose();
        body.poses = PoseTracker::new(handle.pose(), body.node.pose());
        let motion = Motion::at(body.poses.newest().to_core());
        context.scene.insert(body.id(), BodyProperties::new(BodyKind::Static), motion);
        body.update(state, RefreshDepth::Quick, context);
        let audit_phase = handle.rid.to_u64() % AUDIT_PHASES;
        body.next_audit_time -= AUDIT_PERIOD * audit_phase as f64 / AUDIT_PHASES as f64;
        body
    }

    /// Brings the scene's copy up to date. Returns false if the body is no longer in the space.
    pub fn refresh(&mut self, depth: RefreshDepth, context: &mut UpdateContext) -> bool {
        if depth == RefreshDepth::Quick && self.is_character_between_audits(context) {
            let is_alone = self.last_reached_tick + 1 < context.scene.tick();
            if is_alone {
                return true;
            }
            if !self.node.is_gone() {
                self.update_character(context);
                return true;
            }
        }
        let state = self.handle.direct_state();
        // Nothing tells whether an area without a node has been freed. So it is dropped in each tick,
        // and the next search discovers it again.
        let exists = if self.handle.is_area {
            !matches!(self.node, BodyNode::None)
        } else {
            state.is_some()
        };
        let is_in_space = exists
            && context.scene.body(self.id()).is_some()
            && !self.node.is_gone()
            && self.handle.space() == context.queries.space;
        if is_in_space {
            self.update(state, depth, context);
        }
        is_in_space
    }

    /// Reads a rigid body's mass properties, and returns them with `motion` at the present velocities.
    pub fn read_rigid_body(&mut self, mut motion: Motion) -> Option<(MassProperties, Motion)> {
        let state = self.handle.direct_state()?;
        self.mass_properties = mass::read(self.handle.rid, &state, &motion, self.mass_properties);
        (motion.linear, motion.angular) = read_velocities(&state);
        let is_finite = motion.linear.is_finite() && motion.angular.is_finite();
        is_finite.then_some((self.mass_properties?, motion))
    }

    /// Whether the body has a collision exception for `other`. It asks the engine, not the copy.
    pub fn has_exception_now(&mut self, other: BodyId) -> bool {
        let Some(exceptions) = &mut self.exceptions else { return false };
        !self.node.is_gone() && exceptions.read(false).any(|rid| body_id(rid) == other)
    }

    pub fn is_grid_map(&self) -> bool {
        matches!(self.node, BodyNode::GridMap(_))
    }

    /// Whether the body still exists, and has the same shapes at these `indices` as its copy.
    pub fn are_shapes_current(&mut self, indices: &[u32], context: &mut UpdateContext) -> bool {
        // A script may have freed the body since the refresh.
        let exists = match self.node {
            BodyNode::None => self.handle.direct_state().is_some(),
            _ => !self.node.is_gone(),
        };
        let indices = indices.iter().map(|index| *index as usize);
        exists && self.shapes.are_current(self.handle, &self.node, indices, context)
    }

    fn id(&self) -> BodyId {
        body_id(self.handle.rid)
    }

    /// Whether this is a character that is publishing its poses, and whose shapes need no reading.
    fn is_character_between_audits(&self, context: &UpdateContext) -> bool {
        self.last_published_tick.is_some_and(|tick| tick + 1 >= context.scene.tick())
            && context.time < self.next_audit_time
            && self.shapes.cache_revision == context.shapes.revision
    }

    /// Whether this is a character that is still in the tree, and has not been read in this tick.
    pub fn was_skipped(&self, context: &UpdateContext) -> bool {
        self.is_character && self.filters_read_tick != context.scene.tick() && !self.node.is_gone()
    }

    /// Marks the body as being within a mover's reach. A character that was skipped is read now.
    pub fn note_reached(&mut self, context: &mut UpdateContext) {
        self.last_used_tick = context.scene.tick();
        self.last_reached_tick = context.scene.tick();
        if self.was_skipped(context) {
            self.update_character(context);
        }
    }

    /// Whether each of the body's shapes in the region of `query` is enabled, and of a known type.
    pub fn has_only_known_shapes_in(&mut self, query: &Query, context: &mut UpdateContext) -> bool {
        if self.shapes.are_all_trusted(context.time) && !self.shapes.has_unsupported_shape() {
            return true;
        }
        let Some(indices) = context.scene.supported_shapes_in(self.id(), &query.region) else {
            return false;
        };
        let is_enabled = |index| {
            self.shapes.is_enabled(self.handle, self.poses.on_server, index, query, context)
        };
        indices.into_iter().all(is_enabled)
    }

    /// Reads only what a script can have changed of a character: its filters and its node's pose.
    pub fn update_character(&mut self, context: &mut UpdateContext) {
        self.update_filters(RefreshDepth::Quick, context);
        if context.drawn_shifts.get(self.id()).is_none()
            && let Some(pose) = self.node.pose()
            && let Some(motion) = context.motion_since_last_tick(self.id(), pose.to_core())
        {
            context.scene.set_motion(self.id(), motion);
        }
    }

    /// Reads everything, and audits the body if that is due.
    fn update(
        &mut self,
        state: Option<DirectState>,
        depth: RefreshDepth,
        context: &mut UpdateContext,
    ) {
        let is_audit_due = context.time >= self.next_audit_time;
        let depth = if is_audit_due { depth.max(RefreshDepth::Audit) } else { depth };
        if depth > RefreshDepth::Quick {
            let period = if self.is_character { CHARACTER_AUDIT_PERIOD } else { AUDIT_PERIOD };
            self.next_audit_time = context.time + period;
        }
        let kind = self.read_kind();
        if let Some(properties) = context.scene.body_mut(self.id()) {
            properties.kind = kind;
            if !self.handle.is_area {
                properties.friction = self.read_friction();
            }
        }
        if self.handle.is_area {
            context.scene.set_gravity(self.id(), gravity::read(self.handle.rid));
        }
        self.update_filters(depth, context);
        self.update_motion(kind, state, context);
        if self.read_state.mode == ReadMode::Full || !self.shapes.has_same_length(self.handle) {
            self.shapes.update(self.handle, &mut self.node, depth, context);
        }
    }

    fn read_kind(&self) -> BodyKind {
        if self.handle.is_area {
            return BodyKind::Trigger;
        }
        if self.is_character {
            return BodyKind::Character;
        }
        match PhysicsServer3D::singleton().body_get_mode(self.handle.rid) {
            BodyMode::STATIC => BodyKind::Static,
            BodyMode::KINEMATIC => BodyKind::Kinematic,
            _ => BodyKind::Rigid,
        }
    }

    fn read_friction(&self) -> f32 {
        let server = PhysicsServer3D::singleton();
        match server.body_get_param(self.handle.rid, BodyParameter::FRICTION).try_to::<f32>() {
            // The sign only says how two frictions combine.
            Ok(friction) if friction.is_finite() => friction.abs(),
            _ => 1.0,
        }
    }

    /// Reads the layer and the collision exceptions.
    pub fn update_filters(&mut self, depth: RefreshDepth, context: &mut UpdateContext) {
        self.filters_read_tick = context.scene.tick();
        let Some(properties) = context.scene.body_mut(self.id()) else { return };
        properties.layer = self.handle.layer();
        properties.exceptions.clear();
        if let Some(exceptions) = &mut self.exceptions {
            properties.exceptions.extend(exceptions.read(depth > RefreshDepth::Quick).map(body_id));
        }
    }

    fn update_motion(
        &mut self,
        kind: BodyKind,
        state: Option<DirectState>,
        context: &mut UpdateContext,
    ) {
        self.poses.update(self.handle.pose(), self.node.pose(), context.scene.tick());
        let pose = match context.drawn_shifts.get(self.id()) {
            Some(_) if self.is_character => return,
            Some(_) => self.poses.on_server.to_core(),
            None => self.poses.newest().to_core(),
        };
        let Some(mut motion) = context.motion_since_last_tick(self.id(), pose) else { return };
        (motion.belt_linear, motion.belt_angular) = self.read_belt_velocities(kind, state.as_ref());
        // The engine knows a rigid body's velocities. Any other body's follow from its change of pose.
        if let (BodyKind::Rigid, Some(state)) = (kind, &state) {
            (motion.linear, motion.angular) = read_velocities(state);
        }
        let Motion { linear, angular, belt_linear, belt_angular, .. } = &mut motion;
        for velocity in [linear, angular, belt_linear, belt_angular] {
            if !velocity.is_finite() {
                *velocity = Vec3::ZERO;
            }
        }
        context.scene.set_motion(self.id(), motion);
    }

    /// The linear and the angular velocity of the body's surface, if it is a conveyor belt.
    fn read_belt_velocities(&self, kind: BodyKind, state: Option<&DirectState>) -> (Vec3, Vec3) {
        if let Some(conveyor) = &self.conveyor {
            let linear = conveyor.get_constant_linear_velocity().to_core();
            let angular = conveyor.get_constant_angular_velocity().to_core();
            return (linear, angular);
        }
        match (kind, &self.node, state) {
            // A script can give a velocity to a static body that it made on the server.
            (BodyKind::Static, BodyNode::None, Some(state)) => read_velocities(state),
            _ => (Vec3::ZERO, Vec3::ZERO),
        }
    }
}
