//! Finds what lies under a vehicle in the scene: script hooks, parts and trailers' wheels.
//!
//! The search walks the whole branch, so its result is kept until a node in the branch gains or loses
//! a child or a script.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use godot::prelude::*;

use super::body::GodotBody;
use super::class::NsVehicle;
use super::parts::{self, AttachedPart};
use super::suspension::{NsVehicleSuspension, WheelHandle};
use crate::support::tree::is_running;

const HOOK: &str = "_vehicle_step";

/// The hooks, parts and wheels under one vehicle.
#[derive(Default)]
pub struct Attachments {
    /// A script may start a new search while this one is being walked, so users clone the `Rc`.
    found: RefCell<Rc<SearchResult>>,
    /// It is atomic, since a scene may be built on one thread and changed on another.
    is_current: Arc<AtomicBool>,
    /// Clears `is_current`. It is connected to every node that was searched.
    on_change: OnceCell<Callable>,
}

#[derive(Default)]
struct SearchResult {
    /// The nodes whose scripts have the hook.
    hooks: Vec<Gd<Node>>,
    parts: Vec<Rc<dyn AttachedPart>>,
    wheels: Vec<Rc<WheelHandle>>,
}

impl SearchResult {
    /// Rebuilds the lists in which the vehicle's state holds its parts' states.
    fn register_parts(&self, body: &GodotBody) {
        let state = &mut body.vehicle.borrow_mut().state;
        state.articulations.clear();
        state.ai_drivers.clear();
        for part in &self.parts {
            part.register(state);
        }
    }
}

impl Attachments {
    /// Makes the next use search again.
    pub fn invalidate(&self) {
        self.is_current.store(false, Relaxed);
    }

    /// Whether there is known to be no hook and no part.
    pub fn is_known_empty(&self) -> bool {
        let found = self.found.borrow();
        self.is_current.load(Relaxed) && found.hooks.is_empty() && found.parts.is_empty()
    }

    pub fn has_trailer_wheels(&self) -> bool {
        self.found.borrow().wheels.iter().any(|wheel| wheel.plain_body().is_some())
    }

    /// The plain body that each wheel carries, if it carries one. A body may be listed more than once.
    pub fn trailers(&self, vehicle: &Gd<NsVehicle>, body: &GodotBody) -> Vec<Rc<GodotBody>> {
        self.update(vehicle, body);
        self.found().wheels.iter().filter_map(|wheel| wheel.plain_body()).collect()
    }

    /// Lets the parts see a state that has just been replaced.
    pub fn restore(&self, body: &GodotBody) {
        let found = self.found();
        for part in &found.parts {
            part.restore(body);
        }
        // The state may have come from a vehicle with other parts.
        found.register_parts(body);
    }

    /// Runs the scripts' hooks, the vehicle's own first.
    pub fn run_hooks(&self, vehicle: &Gd<NsVehicle>, body: &GodotBody, delta: f32) {
        self.update(vehicle, body);
        for hook in &self.found().hooks {
            if is_running(hook) && hook.clone().try_call(HOOK, &[delta.to_variant()]).is_err() {
                body.engine.once.error(HOOK, hook, format_args!("{HOOK} must take a delta"));
            }
        }
    }

    pub fn step_parts(&self, body: &GodotBody, delta: f32) {
        for part in &self.found().parts {
            part.step(body, delta);
        }
    }

    pub fn draw(&self, vehicle: &Gd<NsVehicle>, body: &GodotBody, delta: f32) {
        self.update(vehicle, body);
        for part in &self.found().parts {
            part.draw(body, delta);
        }
    }

    /// Searches again if the scene has changed.
    pub fn update(&self, vehicle: &Gd<NsVehicle>, body: &GodotBody) {
        if self.is_current.swap(true, Relaxed) {
            return;
        }
        let mut found = SearchResult::default();
        for node in [vehicle.clone().upcast()].into_iter().chain(descendants(vehicle.upcast_ref()))
        {
            self.watch(node.clone());
            if node.has_method(HOOK) {
                found.hooks.push(node.clone());
            }
            found.parts.extend(parts::part_of(&node));
            if let Ok(wheel) = node.try_cast::<NsVehicleSuspension>() {
                found.wheels.push(wheel.bind().handle());
            }
        }
        found.register_parts(body);
        self.found.replace(Rc::new(found));
    }

    fn found(&self) -> Rc<SearchResult> {
        self.found.borrow().clone()
    }

    /// Has a change of the children or of the script of `node` invalidate the search.
    fn watch(&self, mut node: Gd<Node>) {
        let on_change = self.on_change.get_or_init(|| {
            let is_current = self.is_current.clone();
            Callable::from_sync_fn("search_again", move |_| is_current.store(false, Relaxed))
        });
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
