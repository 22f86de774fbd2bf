//! Puts an `NsVehicle` back on its wheels.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use ns_collision::placement::{RecoverySearch, RecoveryWheel, RigidShape, VehiclePart};
use ns_vehicle::{BodyState, HitchEnd};

use super::NsVehicle;
use crate::mirror::{RefreshDepth, body_id};
use crate::stepper::Space;
use crate::support::convert::ToCore;
use crate::vehicle::body;
use crate::vehicle::network::Train;
use crate::vehicle::rig::Rig;

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl NsVehicle {
    /// Puts the vehicle and its trailers back on their wheels, at rest, at the nearest place within 3 m that has room and a free path to it. A place with ground under every wheel is preferred. Returns false, and changes nothing, if there is no room.
    ///
    /// In multiplayer, call it on the server. With physics on its own thread, call it in a physics process.
    #[func(gd_self)]
    fn try_recover(this: Gd<Self>) -> bool {
        let simulation = Self::refreshed(&this);
        let Some(space) = simulation.space().filter(|_| simulation.may_call("try_recover()"))
        else {
            return false;
        };
        if !space.collision().can_query_engine() {
            let message =
                "with physics on its own thread, try_recover works only in the physics process";
            simulation.rig.once.error("try_recover", &this, message);
            return false;
        }
        space.collision().refresh(RefreshDepth::Quick);
        let (rigs, parts) = parts_of(&simulation.rig, &space);
        let search = RecoverySearch {
            parts: &parts,
            mask: this.get_collision_mask(),
            up: (-this.get_gravity().to_core()).normalize_or(Vec3::Y),
        };
        let found = search.run(&mut |query, nearby| space.collision().gather(query, nearby));
        let Some(poses) = found else { return false };

        simulation.release_train();
        for (rig, (position, rotation)) in rigs.iter().zip(poses) {
            rig.teleport(&BodyState {
                position,
                rotation,
                linear: Vec3::ZERO,
                angular: Vec3::ZERO,
            });
        }
        simulation.attachments.restore(&simulation.rig);
        true
    }
}

/// The vehicle and the bodies that hang on it by joints, each after the one that tows it.
fn parts_of(vehicle: &Rc<Rig>, space: &Space) -> (Vec<Rc<Rig>>, Vec<VehiclePart>) {
    let train = Train::default();
    train.update(vehicle);
    let all: Vec<_> = train.units().iter().map(|unit| unit.rig.clone()).collect();
    let bodies: Vec<_> = all.iter().filter_map(|rig| Some(rig.body()?.instance_id())).collect();
    let hitches = train.hitches(&bodies);

    // The indices into `all` of the parts that have been found so far.
    let mut order = vec![0];
    let mut parts = Vec::from_iter(part_of(vehicle, space));
    let mut towing = 0;
    while let Some(&tractor) = order.get(towing) {
        let directed = hitches.iter().flat_map(|it| [it.ends, [it.ends[1], it.ends[0]]]);
        for [
            HitchEnd { body: from, position: tow_point, .. },
            HitchEnd { body: to, position: hitch, .. },
        ] in directed
        {
            if from == tractor
                && !order.contains(&to)
                && let Some(part) = part_of(&all[to], space)
            {
                order.push(to);
                parts.push(VehiclePart { towed_by: Some((towing, tow_point)), hitch, ..part });
            }
        }
        towing += 1;
    }
    (order.into_iter().filter_map(|index| all.get(index).cloned()).collect(), parts)
}

fn part_of(rig: &Rig, space: &Space) -> Option<VehiclePart> {
    let mut node = rig.body()?;
    let BodyState { position, rotation, .. } = body::state(&mut node);
    let body = body_id(node.get_rid());
    let shape =
        RigidShape { body, position, rotation, pieces: space.collision().convex_shapes(body) };
    let core = rig.core.borrow();
    let wheels = core.wheels.iter().filter(|wheel| !wheel.state.detached);
    let wheels = wheels
        .map(|wheel| RecoveryWheel { hub: wheel.mount.position, radius: wheel.radius() })
        .collect();
    Some(VehiclePart { shape, wheels, towed_by: None, hitch: Vec3::ZERO })
}
