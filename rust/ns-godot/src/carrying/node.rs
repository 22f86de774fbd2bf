//! The engine's side of a carrier, and of a body that it carries.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use glam::{Affine3A, Quat};
use godot::classes::RigidBody3D;
use godot::classes::node::PhysicsInterpolationMode;
use godot::prelude::*;
use ns_core::ObjectId;
use ns_vehicle::BodyState;
use ns_world::ScheduleHandle;
use ns_world::carrying::{
    CarriedNode, CarrierEvent, CarrierNode, CarrierSettings, Grip, SharedGrip,
};
use ns_world::vehicle::AnyBody;
use rustc_hash::FxHashMap;

use crate::kcc::{CharacterSimulation, KccNode};
use crate::network::{self, Follower};
use crate::runtime;
use crate::stepper::Space;
use crate::support::ids::{find_object, variant_of};
use crate::support::report::Once;
use crate::support::settings::SharedSettings;
use crate::vehicle::plain_body;

/// The grip of each body that is carried, or has just been.
#[derive(Default)]
struct Grips(RefCell<FxHashMap<ObjectId, Weak<SharedGrip<GodotCarrier>>>>);

/// The grip of a body, if it has one.
pub fn existing_grip(body: ObjectId) -> Option<Rc<SharedGrip<GodotCarrier>>> {
    runtime::registry::<Grips>().0.borrow().get(&body)?.upgrade()
}

#[derive(Default)]
pub struct GodotCarrier {
    /// The `NsCarrier`.
    pub id: Cell<ObjectId>,
    pub settings: RefCell<SharedSettings<CarrierSettings>>,
    pub character: RefCell<Weak<CharacterSimulation>>,
    pub schedule_handle: RefCell<Option<ScheduleHandle>>,
    pub once: Once,
}

impl CarrierNode for GodotCarrier {
    type Character = KccNode;
    type Body = CarriedBody;

    fn settings(&self) -> CarrierSettings {
        self.settings.borrow().get()
    }

    fn character(&self) -> Option<Rc<CharacterSimulation>> {
        self.character.borrow().upgrade()
    }

    fn drawn_pose(&self) -> Option<(Affine3A, Quat)> {
        Some(self.character()?.host().pose_in_frame())
    }

    fn grip_of(&self, body: ObjectId) -> Option<Rc<SharedGrip<Self>>> {
        let node = find_object::<RigidBody3D>(body).filter(|node| !node.is_class("NsVehicle"))?;
        let space = Space::of(&node.clone().upcast())?;
        if !Rc::ptr_eq(&space, &self.character()?.node.space()?) {
            return None;
        }
        existing_grip(body).or_else(|| {
            let carried = CarriedBody {
                id: body,
                body: plain_body(node),
                follower: RefCell::default(),
                interpolation_mode: Cell::default(),
            };
            let shared = Rc::new(SharedGrip::new(Grip::new(carried, space)?));
            let grips = runtime::registry::<Grips>();
            grips.0.borrow_mut().retain(|_, grip| grip.strong_count() > 0);
            grips.0.borrow_mut().insert(body, Rc::downgrade(&shared));
            Some(shared)
        })
    }

    fn emit(&self, event: CarrierEvent, body: ObjectId) {
        let signal = match event {
            CarrierEvent::PickedUp => "picked_up",
            CarrierEvent::Dropped => "dropped",
            CarrierEvent::Thrown => "thrown",
        };
        if let Some(mut node) = find_object::<Node>(self.id.get()) {
            network::as_on_every_peer(|| {
                node.emit_signal(signal, &[variant_of(body)]);
            });
        }
    }
}

pub struct CarriedBody {
    id: ObjectId,
    body: Rc<AnyBody>,
    /// The body's `NsNetworkBody`, while the body is carried.
    follower: RefCell<Option<Rc<Follower>>>,
    /// The node's own interpolation mode, while that is switched off.
    interpolation_mode: Cell<Option<PhysicsInterpolationMode>>,
}

impl CarriedNode for CarriedBody {
    fn body(&self) -> &Rc<AnyBody> {
        &self.body
    }

    fn begin_carrying(&self) {
        let Some(mut node) = find_object::<RigidBody3D>(self.id) else { return };
        // A small body that is thrown would otherwise pass through a thin wall.
        node.set_use_continuous_collision_detection(true);
        // The node is moved in each frame, and the engine's interpolation would come on top of that.
        self.interpolation_mode.set(Some(node.get_physics_interpolation_mode()));
        node.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        let follower = network::follower_of(&node.upcast::<Node>());
        follower.iter().for_each(|follower| follower.begin_carrying());
        self.follower.replace(follower);
    }

    fn show_carried(&self, state: &BodyState) {
        let follower = self.follower.borrow().clone();
        match follower.filter(|follower| follower.network.role().is_following()) {
            Some(follower) => follower.show_carried((*state).into()),
            None => self.body.engine.set_state(state),
        }
    }

    fn end_carrying(&self, was_in_present: bool) {
        if let Some(follower) = self.follower.take() {
            follower.end_carrying(was_in_present);
        }
        if let Some((mut node, mode)) =
            find_object::<Node>(self.id).zip(self.interpolation_mode.take())
        {
            node.set_physics_interpolation_mode(mode);
            node.reset_physics_interpolation();
        }
    }
}
