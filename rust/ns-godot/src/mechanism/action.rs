//! Links a mechanism to the `NsInteractionAction` that works it.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use glam::Vec3;
use godot::prelude::*;
use ns_core::ObjectId;
use ns_world::mechanism::MechanismControl;
use rustc_hash::FxHashMap;

use super::node::MechanismSimulation;
use crate::interaction::NsInteractionAction;
use crate::runtime;
use crate::support::convert::ToCore;
use crate::support::ids::{find_object, object_id};

/// The mechanism of each action.
#[derive(Default)]
struct LinkedMechanisms(RefCell<FxHashMap<ObjectId, Weak<MechanismSimulation>>>);

#[derive(Default)]
pub struct ActionLink {
    /// The property `action`. The default id stands for null.
    pub id: Cell<ObjectId>,
    /// The actions whose signals have been connected. They count only while they are the property's value.
    connected: RefCell<Vec<ObjectId>>,
}

impl ActionLink {
    /// Whether as many users work the action as it needs.
    pub fn has_enough_users(&self) -> bool {
        let Some(mut action) = find_object::<NsInteractionAction>(self.id.get()) else {
            return false;
        };
        let users = action.call("get_users", &[]).call("size", &[]).try_to::<i64>().unwrap_or(0);
        users >= action.get("min_users").try_to().unwrap_or(1).max(1)
    }
}

/// The mechanism that an action works.
pub fn mechanism_of(action: ObjectId) -> Option<Rc<MechanismSimulation>> {
    let mechanism = runtime::registry::<LinkedMechanisms>().0.borrow().get(&action)?.upgrade()?;
    (mechanism.node.action.id.get() == action).then_some(mechanism)
}

/// Call when the mechanism is in the tree, and may have another action.
pub fn connect(mechanism: &Rc<MechanismSimulation>) {
    let link = &mechanism.node.action;
    let id = link.id.get();
    let Some(mut action) = find_object::<NsInteractionAction>(id) else { return };
    let linked = runtime::registry::<LinkedMechanisms>();
    linked.0.borrow_mut().retain(|_, mechanism| mechanism.strong_count() > 0);
    linked.0.borrow_mut().insert(object_id(&action), Rc::downgrade(mechanism));
    if link.connected.borrow().contains(&id) {
        return;
    }
    link.connected.borrow_mut().push(id);

    let weak = Rc::downgrade(mechanism);
    let own = move || weak.upgrade().filter(|it| it.node.action.id.get() == id);
    let on_interacted = {
        let own = own.clone();
        move |arguments: &[&Variant]| {
            if let Some(mechanism) = own().filter(|it| it.has_authority()) {
                mechanism.finish_use(arguments.first().and_then(|user| position_of(user)));
            }
        }
    };
    let on_data = {
        let own = own.clone();
        move |arguments: &[&Variant]| {
            if let (Some(mechanism), [run, data]) = (own(), arguments)
                && let (Some(grip), Ok(motion)) = (grip_of(run), data.try_to::<Vector3>())
            {
                if motion != Vector3::ZERO {
                    mechanism.drag(grip, motion.to_core());
                } else if let Ok(mut run) = run.try_to::<Gd<Object>>()
                    && mechanism.node.control() == MechanismControl::Drag
                {
                    run.call("complete", &[]);
                }
            }
        }
    };
    let is_unlocked = move |_: &[&Variant]| own().is_none_or(|it| !it.state().is_locked);
    action.connect("interacted", &Callable::from_fn("use_mechanism", on_interacted));
    action.connect("data_received", &Callable::from_fn("drag_mechanism", on_data));
    let requirement = Callable::from_fn("is_unlocked", is_unlocked);
    action.call("require", &[requirement.to_variant(), "Locked".to_variant()]);
}

/// The global position of a node that a script has passed.
pub fn position_of(node: &Variant) -> Option<Vec3> {
    let node = node.try_to::<Gd<Node3D>>().ok().filter(|node| node.is_inside_tree())?;
    Some(node.get_global_position().to_core())
}

/// The hand of a run is at its actor.
fn grip_of(run: &Variant) -> Option<Vec3> {
    let option = run.try_to::<Gd<Object>>().ok()?.get("option");
    position_of(&option.try_to::<Gd<Object>>().ok()?.get("actor"))
}
