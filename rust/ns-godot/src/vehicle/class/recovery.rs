//! The method of `NsVehicle` that puts it back on its wheels. `ns_collision::placement` finds the place.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use ns_collision::placement::{RecoverySearch, RecoveryWheel, RigidShape, VehiclePart};
use ns_vehicle::BodyState;
use ns_vehicle::wheeled_body::EngineBody;
use ns_world::vehicle::{AssemblyBody, VehicleNode, teleport_body};

use super::NsVehicle;
use crate::mirror::RefreshDepth;
use crate::stepper::Space;
use crate::support::convert::ToCore;
use crate::vehicle::body::GodotBody;
use crate::vehicle::scene::{SceneMethods, VehicleScene};

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl NsVehicle {
    /// Puts the vehicle and its trailers back on their wheels, at rest, at the nearest place within 3 m that has room and a free path to it. A place with ground under every wheel is preferred. Returns false, and changes nothing, if there is no room.
    ///
    /// In multiplayer, call it on the server. With physics on its own thread, call it in a physics process.
    #[func(gd_self)]
    fn try_recover(this: Gd<Self>) -> bool {
        let simulation = Self::refreshed(&this);
        let space =
            simulation.node.membership.borrow().as_ref().map(|member| member.space().clone());
        let Some(space) = space else { return false };
        if !simulation.may_call("try_recover()") {
            return false;
        }
        if !space.collision().can_query_engine() {
            let message =
                "with physics on its own thread, try_recover works only in the physics process";
            simulation.node.once().error("try_recover", &this, message);
            return false;
        }
        space.collision().refresh(RefreshDepth::Quick);
        let (bodies, parts) = parts_of(&simulation.node, &space);
        let search = RecoverySearch {
            parts: &parts,
            mask: this.get_collision_mask(),
            up: (-this.get_gravity().to_core()).normalize_or(Vec3::Y),
        };
        let found = search.run(&mut |query, nearby| space.collision().gather(query, nearby));
        let Some(poses) = found else { return false };

        simulation.release_assembly();
        for (body, (position, rotation)) in bodies.iter().zip(poses) {
            teleport_body(body, &BodyState { position, rotation, ..BodyState::default() });
        }
        simulation.node.restore_parts();
        true
    }
}

/// The vehicle and the bodies that are jointed to it, each after the one that tows it. The second list
/// describes the same bodies for the search.
fn parts_of(scene: &VehicleScene, space: &Space) -> (Vec<Rc<GodotBody>>, Vec<VehiclePart>) {
    let vehicle = scene.body();
    let assembly = scene.find_assembly().unwrap_or_default();
    let objects: Vec<_> = assembly.iter().filter_map(|body| body.engine.object()).collect();
    let hitches = scene.hitches(&objects);

    // A breadth-first search. `order` holds the index in `assembly` of each part that has been found.
    let mut order = vec![0];
    let mut parts = Vec::from_iter(part_of(vehicle, space));
    let mut tractor = 0;
    while tractor < order.len() {
        let both_ways =
            hitches.iter().flat_map(|hitch| [hitch.ends, [hitch.ends[1], hitch.ends[0]]]);
        for [front, rear] in both_ways {
            if front.body == order[tractor]
                && !order.contains(&rear.body)
                && let Some(part) = part_of(&assembly[rear.body], space)
            {
                order.push(rear.body);
                let towed_by = Some((tractor, front.position));
                parts.push(VehiclePart { towed_by, hitch: rear.position, ..part });
            }
        }
        tractor += 1;
    }
    (order.into_iter().filter_map(|index| assembly.get(index).cloned()).collect(), parts)
}

/// One body's shapes and wheels, as a part that nothing tows.
fn part_of(body: &GodotBody, space: &Space) -> Option<VehiclePart> {
    let BodyState { position, rotation, .. } = body.engine.state()?;
    let id = body.engine.id()?;
    let shape =
        RigidShape { body: id, position, rotation, pieces: space.collision().convex_shapes(id) };
    let wheels = (body.vehicle.borrow().attached_wheels())
        .map(|wheel| RecoveryWheel { hub: wheel.mount.position, radius: wheel.radius() })
        .collect();
    Some(VehiclePart { shape, wheels, towed_by: None, hitch: Vec3::ZERO })
}
