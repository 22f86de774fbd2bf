//! What all sensors share: finding a component, and reporting to it. The component steps its
//! sensors, so that what they find acts in the same tick.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use godot::classes::notify::Node3DNotification;
use godot::classes::{Area3D, PhysicsServer3D};
use godot::prelude::*;
use ns_collision::{Aabb, PlacedShape};
use ns_interaction::{SourceId, Target};

use super::{UserLink, View};
use crate::interaction::classes::NsInteractionComponent;
use crate::interaction::registry::{self, NodeRef, PAWNS, SENSORS, USERS, number};
use crate::interaction::scene::{lineage, parts};
use crate::interaction::set_up;
use crate::stepper::Membership;
use crate::support::report;
use ns_world::{Phase, Stepped};

thread_local! {
    static IS_WIRED: Cell<bool> = const { Cell::new(false) };
}

/// Makes every sensor look for its component again, before it is next needed.
pub(super) fn rewire() {
    IS_WIRED.set(false);
}

pub(super) fn wire_if_needed() {
    if !IS_WIRED.replace(true) {
        USERS.with(registry::Links::all).iter().for_each(|user| user.sensors.borrow_mut().clear());
        SENSORS.with(registry::Links::all).iter().for_each(SensorLink::wire);
    }
}

#[derive(Default)]
pub struct SensorLink {
    pub node: NodeRef,
    /// The component that the author chose.
    pub component: NodeRef,
    /// `None` for an area sensor.
    pub view: Option<View>,
    user: RefCell<Weak<UserLink>>,
    /// Lasts one tick, after which a sensor with no component is reported.
    membership: RefCell<Option<Membership>>,
}

impl SensorLink {
    pub fn of_view() -> Self {
        Self { view: Some(View::default()), ..Default::default() }
    }

    pub fn choose_component(&self, component: Option<&Gd<NsInteractionComponent>>) {
        self.component.set(component);
        rewire();
    }

    pub fn user(&self) -> Option<Rc<UserLink>> {
        wire_if_needed();
        self.user.borrow().upgrade()
    }

    /// Reacts to a notification of the sensor's node. It runs no script.
    pub fn notify(self: &Rc<Self>, what: Node3DNotification, node: impl FnOnce() -> Gd<Node3D>) {
        match what {
            Node3DNotification::ENTER_TREE => self.enter_tree(&node()),
            Node3DNotification::EXIT_TREE => self.exit_tree(),
            _ => {}
        }
    }

    fn enter_tree(self: &Rc<Self>, node: &Gd<Node3D>) {
        self.node.set(Some(node));
        SENSORS.with(|sensors| sensors.insert(self.node.number(), self));
        let simulation: Weak<Self> = Rc::downgrade(self);
        self.membership.replace(Membership::join(node, Phase::Interactions, simulation));
        rewire();
    }

    fn exit_tree(&self) {
        self.membership.take();
        SENSORS.with(|sensors| sensors.remove(self.node.number()));
        self.attach(None);
        rewire();
    }

    /// Gives the user this tick's targets.
    pub fn report(&self, user: &UserLink, senses: bool, delta: f32) {
        let Some(node) = self.node.get::<Node3D>().filter(|node| node.is_inside_tree()) else {
            return;
        };
        let last = user.state.borrow().targets.of(self.source()).first().copied();
        let targets = match &self.view {
            _ if !senses || !node.can_process() => Vec::new(),
            Some(view) if !view.is_due(delta) => return,
            Some(view) => view.find(&node, user, last).into_iter().collect(),
            None => node.try_cast().map(|area| overlapping(&area, user)).unwrap_or_default(),
        };
        // A script that the view asked may have removed the sensor.
        if self.user.borrow().upgrade().is_some_and(|current| current.id() == user.id()) {
            user.rules().sense(self.source(), &targets);
        }
    }

    fn source(&self) -> SourceId {
        SourceId(self.node.number())
    }

    fn wire(self: &Rc<Self>) {
        let nearest = || {
            lineage(&self.node.get::<Node>()?).find_map(|node| {
                let child = || PAWNS.with(|pawns| pawns.of(number(&node))).first().copied();
                registry::user(number(&node)).or_else(|| registry::user(child()?))
            })
        };
        let user = registry::user(self.component.number()).or_else(nearest);
        if let Some(user) = &user {
            user.sensors.borrow_mut().push(Rc::downgrade(self));
        }
        self.attach(user);
    }

    fn attach(&self, user: Option<Rc<UserLink>>) {
        let old = self.user.replace(user.as_ref().map(Rc::downgrade).unwrap_or_default());
        if let Some(old) = old.upgrade().filter(|old| Some(old.id()) != user.map(|new| new.id())) {
            old.rules().sense(self.source(), &[]);
        }
    }
}

impl Stepped for SensorLink {
    fn step(self: Rc<Self>, _: f32) {
        self.membership.take();
        if let (None, Some(node)) = (self.user(), self.node.get::<Node>()) {
            report::warning(&node, set_up::NO_COMPONENT);
        }
    }
}

fn overlapping(area: &Gd<Area3D>, user: &UserLink) -> Vec<Target> {
    if !area.is_monitoring() {
        return Vec::new();
    }
    stir(area);
    let (bodies, areas) = (area.get_overlapping_bodies(), area.get_overlapping_areas());
    let nodes = bodies.iter_shared().map(Gd::upcast).chain(areas.iter_shared().map(Gd::upcast));
    let mut targets = Vec::new();
    for node in nodes {
        let whole = parts::target_of_collider(&node);
        targets.extend(whole);
        // The engine names only the body, whose shapes may have actors of their own.
        let shapes =
            parts::shared_shapes(&node).into_iter().filter(|shape| touches(area, shape, user));
        let shapes = shapes.filter_map(|shape| parts::target_of_collider(&shape));
        targets.extend(shapes.filter(|shape| Some(shape.actor) != whole.map(|whole| whole.actor)));
    }
    targets
}

/// GodotPhysics compares an area with static bodies only in a step before which it has been placed.
fn stir(area: &Gd<Area3D>) {
    let mut server = PhysicsServer3D::singleton();
    let pose = server.area_get_transform(area.get_rid());
    if pose.basis.determinant() != 0.0 {
        server.area_set_transform(area.get_rid(), pose);
    }
}

/// Whether a collider reaches into one of the area's shapes.
fn touches(area: &Gd<Area3D>, collider: &Gd<Node>, user: &UserLink) -> bool {
    let Some(reader) = user.shape_reader(Aabb::new(user.hand(), user.hand())) else { return false };
    let own_shapes = reader.of_body(&area.clone().upcast());
    let is_touched = |shape: &PlacedShape| own_shapes.iter().any(|own| own.touches(shape));
    reader.hittable(collider).iter().any(is_touched)
}
