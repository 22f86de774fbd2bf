//! One body in the cache, and how it is kept equal to the engine's.

use std::rc::Rc;

use glam::Vec3;
use godot::classes::physics_server_3d::{BodyMode, BodyParameter};
use godot::classes::{PhysicsDirectBodyState3D, PhysicsServer3D, StaticBody3D};
use godot::prelude::*;
use ns_collision::{Body, BodyId, BodyKind, Collider, Motion, Query, Scene, Shape};

use super::owner::{self, Exceptions, Owner};
use super::queries::Queries;
use super::server::Handle;
use super::shapes::{Doubt, Shapes};
use super::{AUDIT_PERIOD, body_id};
use crate::kcc::KCC;
use crate::support::convert::ToCore;

/// A node and its body on the server are in one place if they are this near, in metres.
const SAME_PLACE: f32 = 1e-3;

/// What a refresh works with.
pub struct Pass<'a> {
    pub space: Rid,
    pub scene: &'a mut Scene,
    pub shapes: &'a mut Shapes,
    pub time: f64,
    pub delta: f32,
    pub is_thorough: bool,
    /// Whether the backend copies a mesh each time that it is asked for one.
    pub copies_meshes: bool,
}

/// One of the body's shapes, as the server lists it.
#[derive(Clone, Copy, PartialEq)]
struct Slot {
    rid: Rid,
    transform: Transform3D,
    is_disabled: bool,
}

/// The copy of the shape in a slot.
struct Copied {
    shape: Rc<Shape>,
    /// Until when the server is trusted to have it switched on.
    is_on_until: f64,
}

/// A node moves before its body does, but a body can also be moved on the server alone.
#[derive(Default)]
struct Poses {
    server: Transform3D,
    node: Option<Transform3D>,
    node_moved_on: u64,
    follows_server: bool,
}

impl Poses {
    fn new(server: Transform3D, node: Option<Transform3D>) -> Self {
        let is_apart = |node: Transform3D| node.origin.distance_to(server.origin) > SAME_PLACE;
        Self { server, node, node_moved_on: 0, follows_server: node.is_none_or(is_apart) }
    }

    /// The pose that was set last.
    fn newest(&mut self, server: Transform3D, node: Option<Transform3D>, tick: u64) -> Transform3D {
        if node != self.node {
            (self.node_moved_on, self.follows_server) = (tick, false);
        } else if server != self.server && tick > self.node_moved_on + 1 {
            self.follows_server = true;
        }
        (self.server, self.node) = (server, node);
        node.filter(|_| !self.follows_server).unwrap_or(server)
    }
}

pub struct Known {
    pub handle: Handle,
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
    slots: Vec<Slot>,
    spare_slots: Vec<Slot>,
    copies: Vec<Copied>,
    shapes_edition: u64,
    next_audit: f64,
}

impl Known {
    /// Reads a body into the scene. One that cannot be read, such as a soft body, stays out of it.
    pub fn load(handle: Handle, pass: &mut Pass) -> Self {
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
            slots: Vec::new(),
            spare_slots: Vec::new(),
            copies: Vec::new(),
            shapes_edition: 0,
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
            known.conveyor = known.owner.as_class();
            known.poses = Poses::new(handle.pose(), known.owner.pose());
            let pose = known.poses.newest(known.poses.server, known.poses.node, 0).to_core();
            pass.scene.insert(known.id(), Body::new(BodyKind::Static), Motion::at(pose));
            known.update(state, pass);
            // Spread the audits of bodies that came together over the period.
            known.next_audit -= AUDIT_PERIOD * (handle.rid.to_u64() % 16) as f64 / 16.0;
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
            && !pass.is_thorough
            && pass.time < self.next_audit
            && self.shapes_edition == pass.shapes.edition()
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

    /// Reads what the refresh has left to a character that was alone, now that its node is at hand.
    pub fn catch_up(&mut self, pass: &mut Pass) {
        if self.is_character && self.filtered_on != pass.scene.tick() && !self.owner.is_gone() {
            self.update_filters(false, pass);
        }
    }

    /// Whether [`Self::is_on`] would say yes of every shape without asking.
    pub fn is_all_on(&self, time: f64) -> bool {
        self.copies.iter().all(|copy| time < copy.is_on_until)
    }

    /// Whether the server has a shape switched on. It has no getter for that, so it is asked to
    /// find the shape. One that is off is asked about again each time.
    pub fn is_on(&mut self, index: u32, query: &Query, queries: &mut Queries, time: f64) -> bool {
        let at = index as usize;
        let (Some(slot), Some(copy)) = (self.slots.get(at), self.copies.get_mut(at)) else {
            return true;
        };
        if time >= copy.is_on_until {
            let pose = (self.poses.server * slot.transform).to_core();
            if !queries.finds(self.handle, index, &copy.shape, &pose, query) {
                return false;
            }
            copy.is_on_until = time + 2.0 * AUDIT_PERIOD;
        }
        true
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
        self.update_filters(false, pass);
        let (id, before) = (self.id(), pass.scene.tick().checked_sub(1));
        if let (Some(pose), Some(before)) = (self.owner.pose(), pass.scene.motion(id, before)) {
            pass.scene.set_motion(id, before.moved_to(pose.to_core(), pass.delta));
        }
        true
    }

    fn update_filters(&mut self, is_audit: bool, pass: &mut Pass) {
        self.filtered_on = pass.scene.tick();
        let Some(body) = pass.scene.body_mut(self.id()) else { return };
        body.layer = self.handle.layer();
        body.exceptions.clear();
        if let Some(exceptions) = &mut self.exceptions {
            body.exceptions.extend(exceptions.read(is_audit).map(body_id));
        }
    }

    fn update(&mut self, state: Option<Gd<PhysicsDirectBodyState3D>>, pass: &mut Pass) {
        let is_audit = pass.is_thorough || pass.time >= self.next_audit;
        if is_audit {
            // A character's capsule is the addon's own, so no second round of rereading follows.
            self.next_audit = pass.time + AUDIT_PERIOD * if self.is_character { 2.0 } else { 1.0 };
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
        self.update_filters(is_audit, pass);
        self.update_motion(kind, state, pass);
        self.update_shapes(is_audit, pass);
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

    fn update_shapes(&mut self, is_audit: bool, pass: &mut Pass) {
        let is_rebuilt = self.owner.take_rebuilt();
        let count = self.handle.shape_count();
        let may_differ = is_audit
            || is_rebuilt
            || self.shapes_edition != pass.shapes.edition()
            || count as usize != self.slots.len();
        // A grid's many shapes are too slow to list on every tick.
        if !may_differ && matches!(self.owner, Owner::GridMap(_)) {
            return;
        }
        let are_slots_new = self.read_slots(count);
        if !may_differ && !are_slots_new {
            return;
        }
        let doubt = match (is_rebuilt, is_audit || are_slots_new) {
            (true, _) => Doubt::Changed,
            (_, true) => Doubt::Audit,
            _ => Doubt::None,
        };
        let resources = if are_slots_new { self.owner.resources() } else { Vec::new() };
        pass.shapes.watch(&resources);
        let mut are_shapes_new = are_slots_new;
        self.copies.truncate(self.slots.len());
        for (at, slot) in self.slots.iter().enumerate() {
            let shape = pass.shapes.get(slot.rid, doubt, pass.copies_meshes);
            let is_same = self.copies.get(at).is_some_and(|copy| Rc::ptr_eq(&copy.shape, &shape));
            are_shapes_new |= !is_same;
            if !is_same || are_slots_new || pass.is_thorough {
                let copy = Copied { shape, is_on_until: f64::MIN };
                match self.copies.get_mut(at) {
                    Some(old) => *old = copy,
                    None => self.copies.push(copy),
                }
            }
        }
        self.shapes_edition = pass.shapes.edition();
        if are_shapes_new {
            let all = (0..).zip(self.slots.iter().zip(&self.copies));
            let colliders =
                all.filter(|(_, (slot, _))| !slot.is_disabled).map(|(index, (slot, copy))| {
                    Collider {
                        index,
                        shape: copy.shape.clone(),
                        transform: slot.transform.to_core(),
                    }
                });
            pass.scene.set_colliders(self.id(), colliders);
        }
    }

    /// Returns whether the list has changed.
    fn read_slots(&mut self, count: i32) -> bool {
        let (handle, slots) = (self.handle, &mut self.spare_slots);
        slots.clear();
        slots.extend((0..count).map(|at| Slot {
            rid: handle.shape(at),
            transform: handle.shape_transform(at),
            is_disabled: false,
        }));
        self.owner.each_disabled(|at| {
            if let Some(slot) = slots.get_mut(at) {
                slot.is_disabled = true;
            }
        });
        std::mem::swap(&mut self.slots, &mut self.spare_slots);
        self.slots != self.spare_slots
    }
}

/// The linear velocity of a body's origin and its angular velocity. Only the velocity at a point
/// includes a static body's surface speed on both backends.
fn velocities(state: &Gd<PhysicsDirectBodyState3D>) -> (Vec3, Vec3) {
    let [origin, along_x, along_y] = [Vector3::ZERO, Vector3::RIGHT, Vector3::UP]
        .map(|point| state.get_velocity_at_local_position(point).to_core());
    let (along_x, along_y) = (along_x - origin, along_y - origin);
    (origin, Vec3::new(along_y.z, -along_x.z, along_x.y))
}
