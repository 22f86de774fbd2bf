//! `NsVehicleAI`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::{Curve3D, Path3D};
use godot::prelude::*;
use ns_vehicle::ai::{AiDriver, AiSettings, DrivingLine};
use ns_vehicle::{Controls, VehicleState};

use super::Part;
use crate::support::convert::ToCore;
use crate::support::setters::{node_or_null, stand_in_setters};
use crate::support::settings::{Configured, SharedSettings, settings_class};
use crate::support::tree::is_running;
use crate::vehicle::accessors::accessors;
use crate::vehicle::alive;
use crate::vehicle::rig::Rig;
use crate::vehicle::set_up::needs_vehicle;

settings_class! {
    ns_vehicle::ai_table => AiSettings;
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
        /// The steering that it would give, from -1 to 1. Read only.
        #[var(get, no_set)]
        steer: PhantomVar<f32>,
        /// The throttle that it would give. Read only.
        #[var(get, no_set)]
        throttle: PhantomVar<f32>,
        /// The brake that it would give. Read only.
        #[var(get, no_set)]
        brake: PhantomVar<f32>,
        /// The speed that it aims for here, in m/s. Read only.
        #[var(get, no_set)]
        target_speed: PhantomVar<f32>,
        /// How far the vehicle is to the right of the path, in metres. Read only.
        #[var(get, no_set)]
        lateral_error: PhantomVar<f32>,
        /// How far along the path the vehicle is, in metres. Read only.
        #[var(get, no_set)]
        progress: PhantomVar<f32>,
        pilot: Rc<Pilot>,
    }
}

impl Configured for NsVehicleAI {}

needs_vehicle!(NsVehicleAI: INode, NodeNotification);

accessors! {
    NsVehicleAI, |driver|
    numbers {}
    flags {}
    readings {
        steer: f32 = driver.controls.steer;
        throttle: f32 = driver.controls.throttle;
        brake: f32 = driver.controls.brake;
        target_speed: f32 = driver.target_speed;
        lateral_error: f32 = driver.lateral_error;
        progress: f32 = driver.progress.unwrap_or_default();
    }
}

#[ns_macros::thread_guard]
#[godot_api]
impl NsVehicleAI {
    #[func]
    fn get_path_to_follow(&self) -> Option<Gd<Path3D>> {
        alive(&self.pilot.path.borrow())
    }

    #[func]
    fn set_path_to_follow(&self, path: Variant) {
        let Some(path) = node_or_null::<Path3D>(&self.to_gd(), "path", &path) else { return };
        self.pilot.path.replace(path);
    }

    #[func]
    fn get_driving(&self) -> bool {
        self.pilot.is_driving.get()
    }

    #[func]
    fn set_driving(&self, value: bool) {
        self.pilot.is_driving.set(value);
    }
}

stand_in_setters!(NsVehicleAI {
    path_setter(Option<Gd<Path3D>>) => set_path_to_follow,
});

impl NsVehicleAI {
    pub fn part(&self) -> Rc<dyn Part> {
        Rc::new(Ai {
            node: self.to_gd(),
            settings: self.settings.clone(),
            pilot: self.pilot.clone(),
            index: Cell::default(),
        })
    }

    fn with<R>(&self, read: impl FnOnce(AiDriver) -> R) -> R {
        read(self.pilot.driver.get())
    }
}

#[derive(Default)]
struct Pilot {
    path: RefCell<Option<Gd<Path3D>>>,
    is_driving: Cell<bool>,
    driver: Cell<AiDriver>,
    /// The baked points that the line was made from. Godot copies them on any change.
    line: RefCell<(PackedVector3Array, Option<DrivingLine>)>,
}

impl Pilot {
    /// Decides the next input, unless there is no line.
    fn decide(&self, settings: &AiSettings, rig: &Rig, delta: f32) -> Option<Controls> {
        let path = alive(&self.path.borrow()).filter(|path| path.is_inside_tree())?;
        self.read_line(&path.get_curve()?);
        let to_line =
            Some(path.get_global_transform().to_core().inverse()).filter(|it| it.is_finite())?;
        let (line, core) = (self.line.borrow(), rig.core.borrow());
        // A new vehicle has not yet read its body.
        core.state.previous_body?;
        let mut driver = self.driver.get();
        driver.step(settings, line.1.as_ref()?, to_line, &core, delta);
        self.driver.set(driver);
        Some(driver.controls)
    }

    fn read_line(&self, curve: &Gd<Curve3D>) {
        let (points, mut line) = (curve.get_baked_points(), self.line.borrow_mut());
        if !std::ptr::eq(points.as_slice(), line.0.as_slice()) {
            // What it knows before its first line came from a saved state.
            if line.1.is_some() {
                self.driver.set(self.driver.get().reset());
            }
            line.1 = DrivingLine::new(points.as_slice().iter().map(|point| point.to_core()));
            line.0 = points;
        }
    }
}

struct Ai {
    node: Gd<NsVehicleAI>,
    settings: SharedSettings<AiSettings>,
    pilot: Rc<Pilot>,
    /// Its place in the vehicle's list.
    index: Cell<usize>,
}

impl Part for Ai {
    fn enrol(&self, state: &mut VehicleState) {
        self.index.set(state.ai_drivers.len());
        state.ai_drivers.push(self.pilot.driver.get());
    }

    fn restore(&self, rig: &Rig) {
        let saved = rig.core.borrow().state.ai_drivers.get(self.index.get()).copied();
        self.pilot.driver.set(saved.unwrap_or_default());
    }

    fn step(&self, rig: &Rig, delta: f32) {
        let (node, pilot) = (&self.node, &self.pilot);
        let is_running = is_running(node);
        let controls = is_running.then(|| pilot.decide(&self.settings.get(), rig, delta)).flatten();
        if is_running && pilot.is_driving.get() && pilot.path.borrow().is_none() {
            rig.once.warning("path", node, "it is driving, but has no path to follow");
        }
        let driver = pilot.driver.get();
        let mut driver = if controls.is_some() { driver } else { driver.reset() };
        let controls = controls.filter(|_| pilot.is_driving.get());
        let state = &mut rig.core.borrow_mut().state;
        if driver.has_driven || controls.is_some() {
            state.input.controls = controls.unwrap_or_default();
        }
        driver.has_driven = controls.is_some();
        pilot.driver.set(driver);
        if let Some(slot) = state.ai_drivers.get_mut(self.index.get()) {
            *slot = driver;
        }
    }
}
