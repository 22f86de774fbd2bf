//! `NsVehicleArticulated`.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use ns_vehicle::VehicleState;
use ns_vehicle::parts::{ArticulatedSettings, Articulation};

use super::{Mover, Part};
use crate::support::settings::{Configured, SharedSettings, settings_class};
use crate::vehicle::rig::Rig;
use crate::vehicle::set_up::needs_vehicle;

settings_class! {
    ns_vehicle::articulated_table => ArticulatedSettings;
    /// A part that turns or slides on one axis by a custom input of the [NsVehicle] above it: a crane's arm, a fork, a turret.
    ///
    /// Place it at the pivot. It moves in the physics tick, so parts can be chained, and can carry an [AnimatableBody3D]. See [method NsVehicle.set_custom_input].
    #[class(init, tool, base = Node3D)]
    pub struct NsVehicleArticulated {
        /// How far it has moved from where it was placed, in radians or metres. It is part of the vehicle's state. Read only.
        #[var(get, no_set)]
        travel: PhantomVar<f32>,
        joint: Rc<Joint>,
    }
}

impl Configured for NsVehicleArticulated {}

needs_vehicle!(NsVehicleArticulated: INode3D, Node3DNotification);

#[ns_macros::thread_guard]
#[godot_api]
impl NsVehicleArticulated {
    /// For [member motion]: it turns about [member axis].
    #[constant]
    const MOTION_TURN: i32 = Articulation::Turn as i32;
    /// For [member motion]: it slides along [member axis].
    #[constant]
    const MOTION_SLIDE: i32 = Articulation::Slide as i32;

    #[func]
    fn get_travel(&self) -> f32 {
        self.joint.travel.get()
    }
}

impl NsVehicleArticulated {
    pub fn part(&self) -> Rc<dyn Part> {
        self.joint.mover.adopt(self.to_gd().upcast());
        let (settings, joint) = (self.settings.clone(), self.joint.clone());
        Rc::new(Articulated { settings, joint, index: Cell::default() })
    }
}

#[derive(Default)]
struct Joint {
    mover: Mover,
    travel: Cell<f32>,
}

struct Articulated {
    settings: SharedSettings<ArticulatedSettings>,
    joint: Rc<Joint>,
    /// Its place in the vehicle's list.
    index: Cell<usize>,
}

impl Part for Articulated {
    fn enrol(&self, state: &mut VehicleState) {
        self.index.set(state.articulations.len());
        state.articulations.push(self.joint.travel.get());
    }

    fn restore(&self, rig: &Rig) {
        let saved = rig.core.borrow().state.articulations.get(self.index.get()).copied();
        self.joint.travel.set(saved.unwrap_or_default());
        self.joint.mover.place(self.settings.get().pose(self.joint.travel.get()));
    }

    fn step(&self, rig: &Rig, delta: f32) {
        let Joint { mover, travel } = &*self.joint;
        if mover.node().is_none() {
            return;
        }
        let (settings, mut core) = (self.settings.get(), rig.core.borrow_mut());
        travel.set(settings.advance(travel.get(), &core, delta));
        if let Some(slot) = core.state.articulations.get_mut(self.index.get()) {
            *slot = travel.get();
        }
        drop(core);
        mover.place(settings.pose(travel.get()));
    }
}
