//! What runs behind an `NsVehicle`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::prelude::*;
use ns_settings::Variables;
use ns_vehicle::{Event, Input, Module};

use super::attachments::Attachments;
use super::class::NsVehicle;
use super::modules::Modules;
use super::rig::{Integrator, Rig};
use super::set_up;
use crate::stepper::{Membership, Space, Stepped};
use crate::support::controller::{self, Controller};
use crate::support::convert::ToEngine;
use crate::support::{report, variables};

#[derive(Default)]
pub struct Simulation {
    pub rig: Rc<Rig>,
    pub modules: Modules,
    pub attachments: Attachments,
    pub controller: Cell<Controller>,
    pub membership: RefCell<Option<Membership>>,
    /// The module whose script is running.
    pub running: Cell<Option<Module>>,
    /// Another machine, or nobody, is in control.
    is_foreign: Cell<bool>,
    has_run: Cell<bool>,
    /// The vehicle's script when it was last looked at.
    script: Cell<Option<InstanceId>>,
    /// Whether the body was frozen before animation mode froze it.
    was_frozen: Cell<Option<bool>>,
}

impl Simulation {
    pub fn node(&self) -> Option<Gd<NsVehicle>> {
        self.rig.body()?.try_cast().ok()
    }

    /// Whether some of its wheels carry another body.
    pub fn tows(&self) -> bool {
        self.attachments.has_trailer_wheels()
    }

    /// Brings the core's settings and script variables up to date. Scripts may run.
    pub fn refresh(&self) {
        self.modules.copy_to(&mut self.rig.core.borrow_mut().settings);
        for module in Module::ALL {
            if let Some(resource) = self.modules.take_changed_script(module) {
                let variables = declared_by(resource.upcast());
                self.rig.core.borrow_mut().state.module_variables[module as usize] = variables;
            }
        }
        let Some(body) = self.rig.body() else { return };
        let script = body.get_script().map(|script| script.instance_id());
        if self.script.replace(script) != script {
            self.attachments.invalidate();
            let variables = declared_by(body.upcast());
            self.rig.core.borrow_mut().state.variables = variables;
        }
    }

    /// Runs one tick, without its signals.
    pub fn advance(&self, space: &Space, delta: f32, by: Integrator) {
        self.refresh();
        self.check_set_up();
        self.rig.step(Some(self), space, delta, by);
    }

    pub fn run_hooks(&self, delta: f32) {
        if let Some(node) = self.node() {
            self.attachments.step(&node, &self.rig, delta);
        }
        self.drop_foreign_input();
        // A hook may have edited a module.
        self.modules.copy_to(&mut self.rig.core.borrow_mut().settings);
    }

    pub fn run_module(&self, module: Module, delta: f32) -> bool {
        let Some(mut script) = self.modules.replacement(module) else { return false };
        let Some(node) = self.node() else { return false };
        self.running.set(Some(module));
        let result = script.try_call("_step", &[node.to_variant(), delta.to_variant()]);
        self.running.set(None);
        if result.is_err() {
            self.rig.once.error("_step", &script, "_step must take a vehicle and a delta");
        }
        // A scripted gearbox changes gear whoever is in control.
        let mut core = self.rig.core.borrow_mut();
        if let Some(gear) = core.state.input.gear.take() {
            core.shift_to(gear);
        }
        result.is_ok()
    }

    /// Takes the body from physics, or hands it back at its present speed.
    pub fn set_animation_mode(&self, is_on: bool) {
        let mut core = self.rig.core.borrow_mut();
        if std::mem::replace(&mut core.state.switches.animation_mode, is_on) == is_on {
            return;
        }
        let velocity = core.chassis.body.rotation * core.state.readings.local_velocity;
        core.forget_motion();
        drop(core);
        self.rig.note_move();
        self.adopt_animation_mode();
        if let Some(mut body) = self.rig.body().filter(|_| !is_on) {
            body.set_linear_velocity(velocity.to_engine());
        }
    }

    /// Keeps the body frozen for as long as the state is in animation mode.
    pub fn adopt_animation_mode(&self) {
        let Some(mut body) = self.rig.body() else { return };
        let was_frozen = self.was_frozen.take().unwrap_or(body.is_freeze_enabled());
        let is_on = self.rig.core.borrow().state.switches.animation_mode;
        self.was_frozen.set(is_on.then_some(was_frozen));
        body.set_freeze_enabled(is_on || was_frozen);
    }

    fn check_control(&self, node: &Gd<NsVehicle>) {
        let controller = self.controller.get();
        self.is_foreign.set(!controller.is_here(node.upcast_ref()));
        self.rig.core.borrow_mut().state.switches.parked = controller.peer() == controller::NONE;
        self.drop_foreign_input();
    }

    /// Drops the input that was given on a machine which is not in control.
    fn drop_foreign_input(&self) {
        if self.is_foreign.get() {
            self.rig.core.borrow_mut().state.input = Input::default();
        }
    }

    fn check_set_up(&self) {
        let Some(body) = self.rig.body() else { return };
        let core = self.rig.core.borrow();
        let lacks_wheels = !self.has_run.replace(true) && core.wheels.is_empty();
        let fault = set_up::fault_of_vehicle(&body, &core.settings);
        drop(core);
        if let Some(fault) = fault.or(lacks_wheels.then_some(set_up::NO_WHEELS)) {
            self.rig.once.warning(fault, &body, fault);
        }
    }

    fn emit_events(&self) {
        let events = std::mem::take(&mut self.rig.core.borrow_mut().events);
        for event in events {
            let Some(node) = self.node() else { return };
            match event {
                Event::GearChanged(gear) => node.signals().gear_changed().emit(gear),
                Event::TookOff => node.signals().took_off().emit(),
                Event::Landed => node.signals().landed().emit(),
            }
        }
    }
}

impl Stepped for Simulation {
    fn step(self: Rc<Self>, space: &Rc<Space>, delta: f32) {
        let Some(node) = self.node() else { return };
        self.check_control(&node);
        self.advance(space, delta, Integrator::Engine);
        self.emit_events();
    }

    fn draw(self: Rc<Self>, delta: f32) {
        self.rig.draw();
        if let Some(node) = self.node() {
            self.attachments.draw(&node, &self.rig, delta);
        }
    }
}

/// What the script of `object` declares in `_get_state_defaults`.
fn declared_by(mut object: Gd<Object>) -> Variables {
    const METHOD: &str = "_get_state_defaults";
    if !object.has_method(METHOD) {
        return Variables::default();
    }
    let defaults =
        object.try_call(METHOD, &[]).ok().and_then(|it| it.try_to::<AnyDictionary>().ok());
    match defaults.as_ref().map(variables::declared_by) {
        Some(Ok(variables)) => return variables,
        Some(Err(error)) => report::error(&object, error),
        None => report::error(&object, format_args!("{METHOD} must return a Dictionary")),
    }
    Variables::default()
}
