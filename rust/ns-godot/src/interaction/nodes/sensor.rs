//! The state behind a view sensor or an area sensor.
//!
//! Each sensor is assigned to one component. The component runs its sensors in its own tick, so
//! what they find acts in that same tick.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use godot::classes::notify::Node3DNotification;
use godot::classes::{Area3D, PhysicsServer3D};
use godot::prelude::*;
use ns_collision::{Aabb, BoundingVolume, PlacedShape};
use ns_interaction::{SensorId, SmallList, Target, UserId};
use ns_world::{Phase, Stepped};

use super::GodotUser;
use super::view::SensorView;
use crate::interaction::classes::NsInteractionComponent;
use crate::interaction::registry::{self, NodeCache, NodeRef};
use crate::interaction::scene::shapes::ShapeReader;
use crate::interaction::scene::{children, is_a, parts};
use crate::stepper::Membership;
use crate::support::ids::object_id;
use crate::support::report;
use crate::support::tree::self_and_ancestors;

const NO_COMPONENT: &str = "no NsInteractionComponent was found: make one a child of the pawn, \
                            or set the sensor's component";

/// Assigns every sensor to its component, unless that is up to date.
pub(super) fn update_assignments() {
    let registry = registry::get();
    if registry.are_sensors_assigned.replace(true) {
        return;
    }
    for user in registry.users.all() {
        user.sensors.borrow_mut().clear();
    }
    for sensor in registry.sensors.all() {
        let user = sensor.find_user();
        if let Some(user) = &user {
            user.sensors.borrow_mut().push(Rc::downgrade(&sensor));
        }
        sensor.set_user(user);
    }
}

#[derive(Default)]
pub struct GodotSensor {
    pub node: NodeRef,
    node_cache: NodeCache<Node3D>,
    /// The sensor's `component` property.
    pub component: NodeRef,
    /// False for an area sensor, which does not use `view`.
    pub is_view: bool,
    pub view: SensorView,
    /// The component that the sensor is assigned to.
    user: RefCell<Weak<GodotUser>>,
    /// Set until the sensor's first tick, in which it warns if it has no component.
    membership: RefCell<Option<Membership>>,
}

impl GodotSensor {
    pub fn with_view() -> Self {
        Self { is_view: true, ..Default::default() }
    }

    pub(super) fn node_3d(&self) -> Option<Gd<Node3D>> {
        self.node_cache.find(self.node.id())
    }

    /// The setter of the `component` property of the sensor's `node`.
    pub fn set_component(&self, mut node: Gd<Node>, component: &Variant) {
        self.component.assign::<NsInteractionComponent>(&node, "component", component);
        registry::get().are_sensors_assigned.set(false);
        node.update_configuration_warnings();
    }

    /// The warnings that the editor shows on the sensor's `node`. This searches the tree, because
    /// components are not in the registry while in the editor.
    pub fn warnings(&self, node: Gd<Node>) -> PackedStringArray {
        let is_component = |node: Gd<Node>| is_a::<NsInteractionComponent>(&node);
        let is_or_has_component =
            |node: Gd<Node>| children(&node).any(is_component) || is_component(node);
        let is_fine = self.component.get::<Node>().is_some()
            || self.node.get::<Node>().is_none()
            || self_and_ancestors(self.node.get()).any(is_or_has_component);
        let faults = if is_fine { PackedStringArray::new() } else { [NO_COMPONENT.into()].into() };
        crate::editor::warnings(node, faults)
    }

    pub fn user(&self) -> Option<Rc<GodotUser>> {
        update_assignments();
        self.user.borrow().upgrade()
    }

    /// Reacts to a notification of the sensor's node. It runs no script.
    pub fn notify(self: &Rc<Self>, what: Node3DNotification, node: impl FnOnce() -> Gd<Node3D>) {
        match what {
            Node3DNotification::ENTER_TREE => {
                let node = node();
                self.node.set(Some(&node));
                registry::get().sensors.insert(self.node.id(), self);
                let member: Weak<Self> = Rc::downgrade(self);
                self.membership.replace(Membership::join(&node, Phase::Interactions, member));
            }
            Node3DNotification::EXIT_TREE => {
                self.membership.take();
                registry::get().sensors.remove(self.node.id());
                self.set_user(None);
            }
            _ => return,
        }
        registry::get().are_sensors_assigned.set(false);
    }

    /// Gives the user this tick's targets. It gets none unless `is_sensing`.
    pub fn report_targets(&self, user: &GodotUser, is_sensing: bool, delta: f32) {
        let Some(node) = self.node_3d().filter(|node| node.is_inside_tree()) else {
            return;
        };
        let last_target = user.state.borrow().targets.of(SensorId(self.node.id())).first().copied();
        let targets = if !is_sensing || !node.can_process() {
            Vec::new()
        } else if !self.is_view {
            node.try_cast().map(|area| targets_in_area(&area, user)).unwrap_or_default()
        } else if self.view.is_trace_due(delta) {
            Vec::from_iter(self.find_target(user, last_target))
        } else {
            return;
        };
        // A script that the view has asked may have removed the sensor.
        if self.user.borrow().upgrade().is_some_and(|assigned| assigned.id() == user.id()) {
            user.rules().sense(SensorId(self.node.id()), &targets);
        }
    }

    /// The chosen component, or else the nearest one up the tree: an ancestor, or the child of one.
    fn find_user(&self) -> Option<Rc<GodotUser>> {
        if let Some(chosen) = registry::user(UserId(self.component.id())) {
            return Some(chosen);
        }
        self_and_ancestors(self.node.get()).map(|node| object_id(&node)).find_map(|node| {
            registry::user(UserId(node))
                .or_else(|| registry::users_of_pawn(node).into_iter().next())
        })
    }

    /// Assigns the sensor to a component, and takes its targets from the one that it had before.
    fn set_user(&self, user: Option<Rc<GodotUser>>) {
        let before = self.user.replace(user.as_ref().map(Rc::downgrade).unwrap_or_default());
        if let Some(before) = before.upgrade()
            && user.is_none_or(|user| user.id() != before.id())
        {
            before.rules().sense(SensorId(self.node.id()), &[]);
        }
    }
}

impl Stepped for GodotSensor {
    fn step(self: Rc<Self>, _: f32) {
        self.membership.take();
        if let (None, Some(node)) = (self.user(), self.node.get::<Node>()) {
            report::warning(&node, NO_COMPONENT);
        }
    }
}

fn targets_in_area(area: &Gd<Area3D>, user: &GodotUser) -> Vec<Target> {
    if !area.is_monitoring() {
        return Vec::new();
    }
    keep_area_awake(area);
    let bodies = area.get_overlapping_bodies();
    let areas = area.get_overlapping_areas();
    let mut targets = Vec::new();
    for node in bodies.iter_shared().map(Gd::upcast).chain(areas.iter_shared().map(Gd::upcast)) {
        let body_target = parts::target_of_collider(&node);
        targets.extend(body_target);
        // The engine names only the body, whose shapes may have actors of their own.
        for shape in shapes_with_own_actors(&node, area, user) {
            if touches(area, &shape, user)
                && let Some(target) = parts::target_of_collider(&shape)
                && body_target.is_none_or(|body_target| body_target.actor != target.actor)
            {
                targets.push(target);
            }
        }
    }
    targets
}

/// The children of a body that may belong to another actor than the body does. Those are all that are
/// near the area if the body has several actors, and otherwise the ones that are hosts themselves.
fn shapes_with_own_actors(body: &Gd<Node>, area: &Gd<Area3D>, user: &GodotUser) -> Vec<Gd<Node>> {
    let is_shared = parts::is_shared(body);
    if !is_shared && !parts::has_hosting_shapes(body) {
        return Vec::new();
    }
    match reader_around(&shapes_of_area(area, user), user) {
        Some(reader) if is_shared => reader.children_near(body),
        Some(reader) => reader.shapes_with_actors(body),
        None => Vec::new(),
    }
}

/// A reader of all that is near some shapes.
fn reader_around(shapes: &[PlacedShape], user: &GodotUser) -> Option<ShapeReader> {
    let merged = |all: Aabb, one: Aabb| all.merged(&one);
    user.shape_reader(shapes.iter().map(PlacedShape::bounds).reduce(merged)?)
}

fn shapes_of_area(area: &Gd<Area3D>, user: &GodotUser) -> SmallList<PlacedShape> {
    let reader = user.shape_reader(Aabb::new_invalid());
    reader.map(|reader| reader.shapes_of_body(&area.clone().upcast())).unwrap_or_default()
}

/// Sets an area's transform to what it is already. GodotPhysics compares an area with static bodies
/// only in a step before which it has been placed.
fn keep_area_awake(area: &Gd<Area3D>) {
    let mut server = PhysicsServer3D::singleton();
    let pose = server.area_get_transform(area.get_rid());
    if pose.basis.determinant() != 0.0 {
        server.area_set_transform(area.get_rid(), pose);
    }
}

/// Whether a collider reaches into one of the area's shapes.
fn touches(area: &Gd<Area3D>, collider: &Gd<Node>, user: &GodotUser) -> bool {
    let area_shapes = shapes_of_area(area, user);
    let Some(reader) = reader_around(&area_shapes, user) else { return false };
    let is_touched = |shape: &PlacedShape| area_shapes.iter().any(|own| own.touches(shape));
    reader.hittable_shapes_of(collider).iter().any(is_touched)
}
