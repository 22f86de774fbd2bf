//! `NsVehicleAI`, the node that runs an [`AiDriver`] along a `Path3D`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::{Curve3D, Path3D};
use godot::prelude::*;
use ns_vehicle::ai::{AiDriver, AiSettings, DrivingLine};
use ns_vehicle::{Controls, VehicleState};

use super::AttachedPart;
use crate::support::convert::ToCore;
use crate::support::setters::{node_or_null, stand_in_setters};
use crate::support::settings::{Configured, SharedSettings, settings_class};
use crate::support::tree::is_running;
use crate::vehicle::alive;
use crate::vehicle::body::GodotBody;
use crate::vehicle::set_up::{self, needs_vehicle};
use crate::vehicle::state_class::state_class;

state_class! {
    settings: ns_vehicle::ai_table => AiSettings;
    /// Works out how the [NsVehicle] above it should steer and how fast it should go to follow a [Path3D].
    ///
    /// Read [member steer], [member throttle] and [member brake] and mix them with your own logic, or turn on [member driving]. It laps a path that ends where it starts, and stops at the end of any other. It does not see traffic.
    #[class(init, tool, base = Node)]
    pub struct NsVehicleAI {
        /// The line to follow, from its first point to its last.
        #[export_group(name = "")]
        #[export]
        #[var(get = get_path_to_follow, set = path_setter)]
        path: PhantomVar<Option<Gd<Path3D>>>,
        /// On, it sets the vehicle's pedals and steering in every step. Turned off, it leaves them neutral.
        #[export]
        #[var(get, set)]
        driving: PhantomVar<bool>,
        shared: Rc<AiShared>,
    }

    state: driver;
    properties {}
    readings {
        /// The steering that it would give, from -1 to 1. Read only.
        steer: f32 = driver.controls.steer;
        /// The throttle that it would give. Read only.
        throttle: f32 = driver.controls.throttle;
        /// The brake that it would give. Read only.
        brake: f32 = driver.controls.brake;
        /// The speed that it aims for here, in m/s. Read only.
        target_speed: f32 = driver.target_speed;
        /// How far the vehicle is to the right of the path, in metres. Read only.
        lateral_error: f32 = driver.lateral_error;
        /// How far along the path the vehicle is, in metres. Read only.
        progress: f32 = driver.progress.unwrap_or_default();
    }
}

impl Configured for NsVehicleAI {}

needs_vehicle!(NsVehicleAI: INode, NodeNotification);

#[ns_macros::thread_guard]
#[godot_api]
impl NsVehicleAI {
    #[func]
    fn get_path_to_follow(&self) -> Option<Gd<Path3D>> {
        alive(&self.shared.path.borrow())
    }

    #[func]
    fn set_path_to_follow(&self, path: Variant) {
        let Some(path) = node_or_null::<Path3D>(&self.to_gd(), "path", &path) else { return };
        self.shared.path.replace(path);
    }

    #[func]
    fn get_driving(&self) -> bool {
        self.shared.is_driving.get()
    }

    #[func]
    fn set_driving(&self, value: bool) {
        self.shared.is_driving.set(value);
    }
}

stand_in_setters!(NsVehicleAI {
    path_setter(Option<Gd<Path3D>>) => set_path_to_follow,
});

impl NsVehicleAI {
    pub fn part(&self) -> Rc<dyn AttachedPart> {
        Rc::new(AiPart {
            node: self.to_gd(),
            settings: self.settings.clone(),
            shared: self.shared.clone(),
            index: Cell::default(),
        })
    }

    fn with<R>(&self, read: impl FnOnce(AiDriver) -> R) -> R {
        read(self.shared.driver.get())
    }
}

/// What the node shares with its part.
#[derive(Default)]
struct AiShared {
    path: RefCell<Option<Gd<Path3D>>>,
    is_driving: Cell<bool>,
    driver: Cell<AiDriver>,
    line: RefCell<Option<DrivingLine>>,
    /// The curve's baked points when the line was made. Godot copies its array on any change, so the
    /// same address means the same points.
    baked_points: RefCell<PackedVector3Array>,
}

impl AiShared {
    /// Decides the next input, unless there is no line to follow.
    fn decide(&self, settings: &AiSettings, body: &GodotBody, delta: f32) -> Option<Controls> {
        let path = alive(&self.path.borrow()).filter(|path| path.is_inside_tree())?;
        self.update_line(&path.get_curve()?);
        let to_line = path.get_global_transform().to_core().inverse();
        let vehicle = body.vehicle.borrow();
        // A vehicle that has not been stepped yet does not know where its body is.
        if !to_line.is_finite() || vehicle.state.previous_body.is_none() {
            return None;
        }
        let mut driver = self.driver.get();
        driver.step(settings, self.line.borrow().as_ref()?, to_line, &vehicle, delta);
        self.driver.set(driver);
        Some(driver.controls)
    }

    /// Makes the line again if `curve` has changed.
    fn update_line(&self, curve: &Gd<Curve3D>) {
        let points = curve.get_baked_points();
        if std::ptr::eq(points.as_slice(), self.baked_points.borrow().as_slice()) {
            return;
        }
        let line = DrivingLine::new(points.as_slice().iter().map(|point| point.to_core()));
        self.baked_points.replace(points);
        // What the driver knows before its first line came from a saved state, and must stay.
        if self.line.replace(line).is_some() {
            self.driver.update(|driver| driver.reset());
        }
    }
}

struct AiPart {
    node: Gd<NsVehicleAI>,
    settings: SharedSettings<AiSettings>,
    shared: Rc<AiShared>,
    /// The driver's index in the vehicle's state.
    index: Cell<usize>,
}

impl AttachedPart for AiPart {
    fn register(&self, state: &mut VehicleState) {
        self.index.set(state.ai_drivers.len());
        state.ai_drivers.push(self.shared.driver.get());
    }

    fn restore(&self, body: &GodotBody) {
        let saved = body.vehicle.borrow().state.ai_drivers.get(self.index.get()).copied();
        self.shared.driver.set(saved.unwrap_or_default());
    }

    fn step(&self, body: &GodotBody, delta: f32) {
        let Self { node, shared, .. } = self;
        let mut decision = None;
        if is_running(node) {
            decision = shared.decide(&self.settings.get(), body, delta);
            if shared.is_driving.get() && shared.path.borrow().is_none() {
                body.engine.once.warning("path", node, "it is driving, but has no path to follow");
            }
        }
        let mut driver = shared.driver.get();
        if decision.is_none() {
            driver = driver.reset();
        }

        // A driver that stops driving leaves the controls neutral, once.
        let controls = if shared.is_driving.get() { decision } else { None };
        let state = &mut body.vehicle.borrow_mut().state;
        if driver.has_driven || controls.is_some() {
            state.input.controls = controls.unwrap_or_default();
        }
        driver.has_driven = controls.is_some();
        shared.driver.set(driver);
        if let Some(slot) = state.ai_drivers.get_mut(self.index.get()) {
            *slot = driver;
        }
    }
}
