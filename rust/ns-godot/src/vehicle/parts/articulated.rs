//! `NsVehicleArticulated`, a part that a custom input turns or slides.

use std::rc::Rc;

use godot::prelude::*;
use ns_vehicle::VehicleState;
use ns_vehicle::parts::{ArticulatedSettings, Articulation};

use super::{AttachedPart, MovingPart, PartState};
use crate::support::settings::{Configured, settings_class};
use crate::vehicle::body::GodotBody;
use crate::vehicle::set_up::{self, needs_vehicle};

settings_class! {
    ns_vehicle::articulated_table => ArticulatedSettings;
    /// A part that turns or slides on one axis by a custom input of the [NsVehicle] above it: a crane's arm, a fork, a turret.
    ///
    /// Place it at the pivot. It moves in the physics tick, so parts can be chained, and can carry an [AnimatableBody3D]. See [method NsVehicle.set_custom_input].
    /// ```gdscript
    /// extends NsVehicle  # A forklift.
    ///
    /// @onready var fork: NsVehicleArticulated = $NsVehicleArticulated
    ///
    /// func _ready() -> void:
    ///     fork.motion = NsVehicleArticulated.MOTION_SLIDE
    ///     fork.axis = Vector3.AXIS_Y
    ///
    /// func _physics_process(_delta: float) -> void:
    ///     set_custom_input(fork.input_index, Input.get_axis(&"lower_fork", &"raise_fork"))
    /// ```
    #[class(init, tool, base = Node3D)]
    pub struct NsVehicleArticulated {
        /// How far it has moved from where it was placed, in radians or metres. It is part of the vehicle's state. Read only.
        #[var(get, no_set)]
        travel: PhantomVar<f32>,
        state: Rc<PartState>,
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
        self.state.travel.get()
    }
}

impl NsVehicleArticulated {
    pub fn part(&self) -> Rc<dyn AttachedPart> {
        Rc::new(MovingPart::new(self.to_gd().upcast(), &self.settings, &self.state))
    }
}

impl AttachedPart for MovingPart<ArticulatedSettings> {
    fn register(&self, state: &mut VehicleState) {
        self.index.set(state.articulations.len());
        state.articulations.push(self.state.travel.get());
    }

    fn restore(&self, body: &GodotBody) {
        let saved = body.vehicle.borrow().state.articulations.get(self.index.get()).copied();
        self.state.travel.set(saved.unwrap_or_default());
        self.place(self.settings.get().pose(self.state.travel.get()));
    }

    fn step(&self, body: &GodotBody, delta: f32) {
        if self.node().is_none() {
            return;
        }
        let settings = self.settings.get();
        let travel = settings.advance(self.state.travel.get(), &body.vehicle.borrow(), delta);
        self.state.travel.set(travel);
        if let Some(slot) = body.vehicle.borrow_mut().state.articulations.get_mut(self.index.get())
        {
            *slot = travel;
        }
        self.place(settings.pose(travel));
    }
}
