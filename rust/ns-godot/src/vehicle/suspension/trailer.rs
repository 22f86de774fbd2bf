//! Wheels on a body that is no `NsVehicle`.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use godot::classes::{Engine, RigidBody3D};
use godot::prelude::*;
use ns_vehicle::{Controls, VehicleSettings};
use rustc_hash::FxHashMap;

use super::link::Link;
use ns_world::Stepped;

use crate::vehicle::rig::{Integrator, Rig};
use crate::vehicle::set_up::NO_BODY;

thread_local! {
    /// The rigs of plain bodies. Their wheels own them.
    static PLAIN_RIGS: RefCell<FxHashMap<InstanceId, Weak<Rig>>> = RefCell::default();
}

/// On a plain body, the first wheel to be stepped in a tick steps them all.
impl Stepped for Link {
    fn step(self: Rc<Self>, delta: f32) {
        let Some(rig) = self.trailer() else {
            if let Some(node) = self.node() {
                self.once.warning(NO_BODY, &node, NO_BODY);
            }
            return;
        };
        let Some(space) = self.space() else { return };
        let tick = Some(Engine::singleton().get_physics_frames());
        if rig.last_tick.replace(tick) != tick {
            {
                let state = &mut rig.core.borrow_mut().state;
                state.input.controls = Controls::default();
                // On a frozen body, such as a client's copy, the wheels roll as it is moved.
                state.switches.animation_mode = rig.body().is_some_and(|it| it.is_freeze_enabled());
            }
            rig.follow_leader();
            rig.step(None, &space, delta, Integrator::Engine);
            rig.core.borrow_mut().events.clear();
        }
    }

    fn draw(self: Rc<Self>, _delta: f32) {
        Link::draw(&self);
    }
}

/// The rig of a body that is no `NsVehicle`.
pub fn plain_rig(body: Gd<RigidBody3D>) -> Rc<Rig> {
    PLAIN_RIGS.with_borrow_mut(|rigs| {
        rigs.get(&body.instance_id()).and_then(Weak::upgrade).unwrap_or_else(|| {
            let rig = Rc::new(Rig::default());
            rig.core.borrow_mut().settings = VehicleSettings::unpowered();
            rigs.retain(|_, rig| rig.strong_count() > 0);
            rigs.insert(body.instance_id(), Rc::downgrade(&rig));
            rig.body.replace(Some(body));
            rig
        })
    })
}
