//! What lies under a vehicle in the scene: script hooks, parts and trailers' wheels.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use godot::prelude::*;

use super::class::NsVehicle;
use super::parts::{self, Part};
use super::rig::Rig;
use super::suspension::{Link, NsVehicleSuspension};
use crate::support::tree::is_running;

const HOOK: &str = "_vehicle_step";

#[derive(Default)]
pub struct Attachments {
    found: RefCell<Rc<Found>>,
    /// Atomic, since a scene may be built on one thread and changed on another.
    is_current: Arc<AtomicBool>,
    /// Connected to every node that was searched.
    on_change: OnceCell<Callable>,
}

#[derive(Default)]
struct Found {
    hooks: Vec<Gd<Node>>,
    parts: Vec<Rc<dyn Part>>,
    wheels: Vec<Rc<Link>>,
}

impl Found {
    fn enrol(&self, rig: &Rig) {
        let state = &mut rig.core.borrow_mut().state;
        state.articulations.clear();
        state.ai_drivers.clear();
        self.parts.iter().for_each(|part| part.enrol(state));
    }
}

impl Attachments {
    pub fn invalidate(&self) {
        self.is_current.store(false, Relaxed);
    }

    /// Whether there is known to be no hook and no part.
    pub fn is_bare(&self) -> bool {
        let found = self.found.borrow();
        self.is_current.load(Relaxed) && found.hooks.is_empty() && found.parts.is_empty()
    }

    pub fn has_trailer_wheels(&self) -> bool {
        self.found.borrow().wheels.iter().any(|link| link.trailer().is_some())
    }

    /// The rigs of the plain bodies that its wheels carry.
    pub fn trailers(&self, vehicle: &Gd<NsVehicle>, rig: &Rig) -> Vec<Rc<Rig>> {
        let mut trailers: Vec<Rc<Rig>> = Vec::new();
        for trailer in self.current(vehicle, rig).wheels.iter().filter_map(|link| link.trailer()) {
            if !trailers.iter().any(|known| Rc::ptr_eq(known, &trailer)) {
                trailers.push(trailer);
            }
        }
        trailers
    }

    /// Searches again if the scene has changed.
    pub fn update(&self, vehicle: &Gd<NsVehicle>, rig: &Rig) {
        self.current(vehicle, rig);
    }

    /// Lets the parts see a state that has just been replaced.
    pub fn restore(&self, rig: &Rig) {
        let found = self.found.borrow().clone();
        found.parts.iter().for_each(|part| part.restore(rig));
        // The state may have come from a vehicle with other parts.
        found.enrol(rig);
    }

    /// Runs the scripts' hooks, the vehicle's own first.
    pub fn run_hooks(&self, vehicle: &Gd<NsVehicle>, rig: &Rig, delta: f32) {
        let found = self.current(vehicle, rig);
        for hook in &found.hooks {
            if is_running(hook) && hook.clone().try_call(HOOK, &[delta.to_variant()]).is_err() {
                rig.once.error(HOOK, hook, format_args!("{HOOK} must take a delta"));
            }
        }
    }

    pub fn step_parts(&self, rig: &Rig, delta: f32) {
        let found = self.found.borrow().clone();
        found.parts.iter().for_each(|part| part.step(rig, delta));
    }

    pub fn draw(&self, vehicle: &Gd<NsVehicle>, rig: &Rig, delta: f32) {
        self.current(vehicle, rig).parts.iter().for_each(|part| part.draw(rig, delta));
    }

    fn current(&self, vehicle: &Gd<NsVehicle>, rig: &Rig) -> Rc<Found> {
        if !self.is_current.swap(true, Relaxed) {
            let mut found = Found::default();
            for node in
                [vehicle.clone().upcast()].into_iter().chain(descendants(vehicle.upcast_ref()))
            {
                self.watch(node.clone());
                if node.has_method(HOOK) {
                    found.hooks.push(node.clone());
                }
                found.parts.extend(parts::of(&node));
                let wheel = node.try_cast::<NsVehicleSuspension>().ok();
                found.wheels.extend(wheel.map(|wheel| wheel.bind().link()));
            }
            found.enrol(rig);
            self.found.replace(Rc::new(found));
        }
        self.found.borrow().clone()
    }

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

/// The nodes under `node`, in the order of the scene, without other vehicles and theirs.
pub fn descendants(node: &Node) -> Vec<Gd<Node>> {
    let mut all = Vec::new();
    for child in node.get_children().iter_shared().filter(|child| !child.is_class("NsVehicle")) {
        let below = descendants(&child);
        all.push(child);
        all.extend(below);
    }
    all
}
