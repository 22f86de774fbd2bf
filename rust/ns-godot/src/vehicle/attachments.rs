//! Finds what lies under a vehicle in the scene: script hooks, parts and trailers' wheels.
//!
//! The search walks the whole branch, so its result is kept until a node in the branch gains or loses
//! a child or a script.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use godot::prelude::*;

use super::body::GodotBody;
use super::parts::{self, AttachedPart};
use super::suspension::{NsVehicleSuspension, WheelHandle};
use crate::support::settings::EditTracker;

pub const HOOK: &str = "_vehicle_step";

/// The hooks, parts and wheels under one vehicle.
#[derive(Default)]
pub struct Attachments {
    /// The nodes whose scripts have the hook, the vehicle itself first.
    pub hooks: Vec<Gd<Node>>,
    pub parts: Vec<Rc<dyn AttachedPart>>,
    pub wheels: Vec<Rc<WheelHandle>>,
    /// Whether an `NsPredicted` is among the nodes.
    pub has_predicted_script: bool,
}

impl Attachments {
    /// Rebuilds the lists in which the vehicle's state holds its parts' states.
    pub fn register_parts(&self, body: &GodotBody) {
        let state = &mut body.vehicle.borrow_mut().state;
        state.articulations.clear();
        let was_driven = state.ai_drivers.drain(..).any(|driver| driver.has_driven);
        for part in &self.parts {
            part.register(state);
        }
        // A computer driver that has been removed takes its foot off the pedals.
        if was_driven && state.ai_drivers.is_empty() {
            state.input.controls = ns_vehicle::Controls::default();
        }
    }
}

/// Keeps one vehicle's [`Attachments`].
#[derive(Default)]
pub struct AttachmentCache {
    /// A script may start a new search while this one is being walked, so users clone the `Rc`.
    found: RefCell<Rc<Attachments>>,
    /// Counts the changes in the branch.
    pub changes: EditTracker,
    /// The count of changes at the last call of [`Self::may_have_new_script`].
    changes_at_script_check: Cell<Option<u64>>,
    /// Notes a change. It is connected to every node that was searched.
    on_change: OnceCell<Callable>,
}

impl AttachmentCache {
    /// The result of the last search.
    pub fn last_found(&self) -> Rc<Attachments> {
        self.found.borrow().clone()
    }

    /// Whether a node in the branch may have been given another script since the last call.
    pub fn may_have_new_script(&self) -> bool {
        // No change is counted before the first search.
        let count = self.on_change.get().map(|_| self.changes.revision());
        self.changes_at_script_check.replace(count) != count || count.is_none()
    }

    /// The attachments of the vehicle with this `body`. It searches again if the scene has changed.
    pub fn find(&self, body: &GodotBody) -> Rc<Attachments> {
        if self.changes.take_edited()
            && let Some(vehicle) = body.engine.node()
        {
            let mut found = Attachments::default();
            for node in [vehicle.clone().upcast()].into_iter().chain(descendants(&vehicle)) {
                self.watch(node.clone());
                if node.has_method(HOOK) {
                    found.hooks.push(node.clone());
                }
                found.has_predicted_script |= node.is_class("NsPredicted");
                found.parts.extend(parts::part_of(&node));
                if let Ok(wheel) = node.try_cast::<NsVehicleSuspension>() {
                    found.wheels.push(wheel.bind().handle());
                }
            }
            found.register_parts(body);
            self.found.replace(Rc::new(found));
        }
        self.last_found()
    }

    /// Counts each later change of the children or of the script of `node`.
    fn watch(&self, mut node: Gd<Node>) {
        let on_change = self
            .on_change
            .get_or_init(|| Callable::from_sync_fn("search_again", self.changes.listener()));
        for signal in ["child_order_changed", "script_changed"] {
            if !node.is_connected(signal, on_change) {
                node.connect(signal, on_change);
            }
        }
    }
}

/// The nodes under `node`, in the order of the scene, without other vehicles and what is under those.
pub fn descendants(node: &Node) -> Vec<Gd<Node>> {
    let mut all = Vec::new();
    for child in node.get_children().iter_shared().filter(|child| !child.is_class("NsVehicle")) {
        let below = descendants(&child);
        all.push(child);
        all.extend(below);
    }
    all
}
