//! One body in the cache, and how it is kept equal to the engine's.

use glam::Vec3;
use godot::classes::physics_server_3d::{BodyMode, BodyParameter};
use godot::classes::{PhysicsDirectBodyState3D, PhysicsServer3D, StaticBody3D};
use godot::prelude::*;
use ns_collision::{BodyId, BodyKind, BodyProperties, Motion, Query, Scene};
use ns_kcc::MassProperties;

use super::owner::{self, Exceptions, Owner};
use super::poses::{Poses, velocities};
use super::queries::Queries;
use super::server::ServerHandle;
use super::shapes::Shapes;
use super::slots::Slots;
use super::{AUDIT_PERIOD, RefreshDepth, body_id, gravity, mass};
use crate::kcc::KCC;
use crate::support::convert::ToCore;

/// A character's capsule is the addon's own, so no second round of rereading need follow its audit.
const CHARACTER_AUDIT_PERIOD: f64 = 2.0 * AUDIT_PERIOD;
/// The audits of bodies that came together are spread over this many parts of the period.
const AUDIT_PHASES: u64 = 16;

/// What a refresh works with.
pub struct Pass<'a> {
    pub space: Rid,
    pub scene: &'a mut Scene,
    pub shapes: &'a mut Shapes,
    pub time: f64,
    pub delta: f32,
    pub depth: RefreshDepth,
    /// Whether the backend copies a mesh each time that it is asked for one.
    pub copies_meshes: bool,
}

pub struct Known {
    pub handle: ServerHandle,
    pub is_character: bool,
    /// The last tick on which a character told of its own move.
    pub stepped_on: Option<u64>,
    /// The last tick on which its layer and exceptions were read.
    filtered_on: u64,
    pub object: Option<InstanceId>,
    owner: Owner,
    exceptions: Option<Exceptions>,
    conveyor: Option<Gd<StaticBody3D>>,
    poses: Poses,
    mass_properties: Option<MassProperties>,
    pub slots: Slots,
    next_audit: f64,
}

impl Known {
    /// Reads a body into the scene. One that cannot be read, such as a soft body, stays out of it.
    pub fn load(handle: ServerHandle, pass: &mut Pass) -> Self {
        let mut known = Self {
            handle,
            is_character: false,
            stepped_on: None,
            filtered_on: 0,
            object: None,
            owner: Owner::None,
            exceptions: None,
            conveyor: None,
            poses: Poses::default(),
            mass_properties: None,
            slots: Slots::new(handle),
            next_audit: f64::MIN,
        };
        let state = known.direct_state();
        if handle.is_area || state.is_some() {
            known.object = InstanceId::try_from_i64(handle.object_id() as i64);
            known.owner = Owner::of(handle, known.object());
            if known.owner.is_gone() {
                known.owner = Owner::None;
            }
            known.is_character = known.owner.as_class::<KCC>().is_some();
            known.exceptions = known.owner.as_class().map(Exceptions::of);
            known.conveyor = known.owner.as_class().filter(|_| !known.is_character);
            known.poses = Poses::new(handle.pose(), known.owner.pose());
            let pose = known.poses.newest(known.poses.server, known.poses.node, 0).to_core();
            pass.scene.insert(known.id(), BodyProperties::new(BodyKind::Static), Motion::at(pose));
            known.update(state, pass);
            known.next_audit -=
                AUDIT_PERIOD * (handle.rid.to_u64() % AUDIT_PHASES) as f64 / AUDIT_PHASES as f64;
        }
        known
    }

    pub fn object(&self) -> Option<Gd<Object>> {
        Gd::try_from_instance_id(self.object?).ok()
    }

    /// Brings the scene's copy up to date. Returns `false` if the body is no longer in the space.
    pub fn refresh(&mut self, pass: &mut Pass) -> bool {
        let is_stepped = self.stepped_on.is_some_and(|tick| tick + 1 >= pass.scene.tick());
        if is_stepped
            && pass.depth == RefreshDepth::Quick
            && pass.time < self.next_audit
            && self.slots.edition == pass.shapes.edition()
            && (pass.scene.is_alone(self.id()) || self.glance(pass))
        {
            return true;
        }
        let state = self.direct_state();
        // Nothing tells whether an area without a node has been freed, so it is found anew.
        let exists =
            if self.handle.is_area { !matches!(self.owner, Owner::None) } else { state.is_some() };
        let is_here = exists
            && pass.scene.last_near(self.id()).is_some()
            && !self.owner.is_gone()
            && self.handle.space() == pass.space;
        if is_here {
            self.update(state, pass);
        }
        is_here
    }

    /// For a character that was alone and is about to move, and so to tell of its pose: reads the rest
    /// of what the refresh has left out.
    pub fn catch_up(&mut self, pass: &mut Pass) {
        if self.is_unread(pass) && !self.owner.is_gone() {
            self.update_filters(RefreshDepth::Quick, pass);
        }
    }

    /// For one that another mover has come near: reads all of that. Returns whether there was any.
    pub fn catch_up_with_pose(&mut self, pass: &mut Pass) -> bool {
        self.is_unread(pass) && self.glance(pass)
    }

    /// Whether the server has a shape switched on.
    pub fn is_on(&mut self, index: u32, query: &Query, queries: &mut Queries, time: f64) -> bool {
        self.slots.is_on(index, self.poses.server, query, queries, time)
    }

    /// Reads a rigid body's mass properties, and renews the velocities in its `motion`.
    pub fn read_rigid_body(&mut self, mut motion: Motion) -> Option<(MassProperties, Motion)> {
        let state = self.direct_state()?;
        self.mass_properties = mass::read(self.handle.rid, &state, &motion, self.mass_properties);
        (motion.linear, motion.angular) = velocities(&state);
        let is_finite = motion.linear.is_finite() && motion.angular.is_finite();
        Some((self.mass_properties?, motion)).filter(|_| is_finite)
    }

    /// Whether the body has an exception for `other`, by a fresh reading.
    pub fn has_exception_now(&mut self, other: BodyId) -> bool {
        let exceptions = self.exceptions.as_mut().filter(|_| !self.owner.is_gone());
        exceptions.is_some_and(|it| it.read(false).any(|rid| body_id(rid) == other))
    }

    fn is_unread(&self, pass: &Pass) -> bool {
        self.is_character && self.filtered_on != pass.scene.tick()
    }

    fn id(&self) -> BodyId {
        body_id(self.handle.rid)
    }

    /// The one getter that is silent about a freed body.
    fn direct_state(&self) -> Option<Gd<PhysicsDirectBodyState3D>> {
        (!self.handle.is_area)
            .then(|| PhysicsServer3D::singleton().body_get_direct_state(self.handle.rid))?
    }

    /// The least reading of a character that has just moved in this space: what a script can change.
    /// Returns `false` if it has gone.
    fn glance(&mut self, pass: &mut Pass) -> bool {
        if self.owner.is_gone() {
            return false;
        }
        self.update_filters(RefreshDepth::Quick, pass);
        let (id, before) = (self.id(), pass.scene.tick().checked_sub(1));
        if let (Some(pose), Some(before)) = (self.owner.pose(), pass.scene.motion(id, before)) {
            pass.scene.set_motion(id, before.moved_to(pose.to_core(), pass.delta));
        }
        true
    }

    fn update_filters(&mut self, depth: RefreshDepth, pass: &mut Pass) {
        self.filtered_on = pass.scene.tick();
        let Some(body) = pass.scene.body_mut(self.id()) else { return };
        body.layer = self.handle.layer();
        body.exceptions.clear();
        if let Some(exceptions) = &mut self.exceptions {
            body.exceptions.extend(exceptions.read(depth > RefreshDepth::Quick).map(body_id));
        }
    }

    fn update(&mut self, state: Option<Gd<PhysicsDirectBodyState3D>>, pass: &mut Pass) {
        let depth = pass.depth.max(if pass.time >= self.next_audit {
            RefreshDepth::Audit
        } else {
            RefreshDepth::Quick
        });
        if depth > RefreshDepth::Quick {
            self.next_audit =
                pass.time + if self.is_character { CHARACTER_AUDIT_PERIOD } else { AUDIT_PERIOD };
        }
        let kind = self.kind();
        if let Some(body) = pass.scene.body_mut(self.id()) {
            body.kind = kind;
            if !self.handle.is_area {
                let server = PhysicsServer3D::singleton();
                let friction = server.body_get_param(self.handle.rid, BodyParameter::FRICTION);
                // The sign only says how two frictions combine.
                body.friction =
                    friction.try_to().ok().filter(|it: &f32| it.is_finite()).map_or(1.0, f32::abs);
            }
        }
        if self.handle.is_area {
            pass.scene.set_gravity(self.id(), gravity::read(self.handle.rid));
        }
        self.update_filters(depth, pass);
        self.update_motion(kind, state, pass);
        self.slots.update(&mut self.owner, depth, pass);
    }

    fn kind(&self) -> BodyKind {
        if self.handle.is_area {
            return BodyKind::Trigger;
        }
        match PhysicsServer3D::singleton().body_get_mode(self.handle.rid) {
            _ if self.is_character => BodyKind::Character,
            BodyMode::STATIC => BodyKind::Static,
            BodyMode::KINEMATIC => BodyKind::Kinematic,
            _ => BodyKind::Rigid,
        }
    }

    fn update_motion(
        &mut self,
        kind: BodyKind,
        state: Option<Gd<PhysicsDirectBodyState3D>>,
        pass: &mut Pass,
    ) {
        let tick = pass.scene.tick();
        let pose = self.poses.newest(self.handle.pose(), self.owner.pose(), tick).to_core();
        let Some(before) = pass.scene.motion(self.id(), tick.checked_sub(1)) else { return };
        let mut motion = before.moved_to(pose, pass.delta);
        (motion.belt_linear, motion.belt_angular) = match (&self.conveyor, &state, &self.owner) {
            (Some(node), ..) => {
                let (linear, angular) = owner::belt(node);
                (linear.to_core(), angular.to_core())
            }
            (_, Some(state), Owner::None) if kind == BodyKind::Static => velocities(state),
            _ => (Vec3::ZERO, Vec3::ZERO),
        };
        if let (BodyKind::Rigid, Some(state)) = (kind, &state) {
            (motion.linear, motion.angular) = velocities(state);
        }
        for velocity in [
            &mut motion.linear,
            &mut motion.angular,
            &mut motion.belt_linear,
            &mut motion.belt_angular,
        ] {
            if !velocity.is_finite() {
                *velocity = Vec3::ZERO;
            }
        }
        pass.scene.set_motion(self.id(), motion);
    }
}
