//! Hands a character that is knocked down to its `PhysicalBoneSimulator3D`, and back.
//!
//! Each peer simulates the bones by itself, and pulls the hips to its copy of the character. So the limbs differ
//! from peer to peer, and nothing may feel them: they are on no collision layer meanwhile.

use std::cell::{Cell, RefCell};

use glam::Vec3;
use godot::classes::{PhysicalBone3D, PhysicalBoneSimulator3D};
use godot::prelude::*;
use ns_core::ObjectId;
use ns_kcc::MovementMode;

use super::node::CharacterSimulation;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::{find_object, object_id};

/// The speed with which the hips follow, for each metre that they are away. In 1/s.
const FOLLOW_RATE: f32 = 12.0;
/// Hips that are no farther than this above the character's middle are left to fall, in metres.
const MAX_FREE_HEIGHT: f32 = 0.15;
/// A ragdoll whose hips are farther away than this is put back at once, in metres.
const MAX_DISTANCE: f32 = 2.0;

#[derive(Default)]
pub struct Ragdoll {
    /// The property `ragdoll`. The default id stands for null.
    pub simulator: Cell<ObjectId>,
    /// The simulator whose bones have been told to pass through the character.
    prepared: Cell<ObjectId>,
    /// While the bones are simulated: their simulator, and each with its own collision layers.
    running: RefCell<Option<RunningRagdoll>>,
}

struct RunningRagdoll {
    simulator: ObjectId,
    layers: Vec<(ObjectId, u32)>,
}

impl Ragdoll {
    /// Whether there is anything to do in a tick.
    pub fn is_in_use(&self) -> bool {
        self.simulator.get() != ObjectId::default() || self.running.borrow().is_some()
    }
}

/// Runs at the start of each tick.
pub fn update(simulation: &CharacterSimulation) {
    let ragdoll = &simulation.node.ragdoll;
    let id = ragdoll.simulator.get();
    let is_down = simulation.character.core().state.traversal.mode == MovementMode::KnockedDown;
    let ended = ragdoll.running.borrow_mut().take_if(|running| !is_down || running.simulator != id);
    ended.into_iter().for_each(stop);
    let simulator = find_object::<PhysicalBoneSimulator3D>(id).filter(|it| it.is_inside_tree());
    let (Some(mut simulator), Some(character)) = (simulator, simulation.node.body()) else {
        return;
    };
    if !is_down && ragdoll.prepared.get() == id {
        return;
    }
    let bones = simulator.find_children_ex("*").type_("PhysicalBone3D").owned(false).done();
    let mut bones: Vec<Gd<PhysicalBone3D>> = bones.iter_shared().map(Gd::cast).collect();
    if ragdoll.prepared.replace(id) != id {
        bones.iter_mut().for_each(|bone| bone.add_collision_exception_with(character));
    }
    if !is_down {
        return;
    }

    let (middle, up, velocity) = {
        let core = simulation.character.core();
        (core.capsule().center(), core.state.orientation.up, core.state.data.real_velocity)
    };
    if ragdoll.running.borrow().is_none() {
        let layers =
            bones.iter().map(|bone| (object_id(bone), bone.get_collision_layer())).collect();
        ragdoll.running.replace(Some(RunningRagdoll { simulator: id, layers }));
        simulator.physical_bones_start_simulation();
        for bone in &mut bones {
            bone.set_collision_layer(0);
            bone.set_linear_velocity(velocity.to_engine());
        }
    }
    pull_hips(&mut bones, middle, up, velocity);
}

/// The hips are the bone that is nearest to the skeleton's root.
fn pull_hips(bones: &mut [Gd<PhysicalBone3D>], middle: Vec3, up: Vec3, velocity: Vec3) {
    let Some(mut hips) = bones.iter().min_by_key(|bone| bone.get_bone_id()).cloned() else {
        return;
    };
    let error = middle - hips.get_global_position().to_core();
    if error.length() > MAX_DISTANCE {
        for bone in bones {
            let position = bone.get_global_position() + error.to_engine();
            bone.set_global_position(position);
        }
        return;
    }
    let mut wanted = velocity + error * FOLLOW_RATE;
    if error.dot(up).abs() <= MAX_FREE_HEIGHT || error.dot(up) > 0.0 && velocity.dot(up) == 0.0 {
        wanted += up * (hips.get_linear_velocity().to_core() - wanted).dot(up);
    }
    hips.set_linear_velocity(wanted.to_engine());
}

fn stop(running: RunningRagdoll) {
    if let Some(mut simulator) = find_object::<PhysicalBoneSimulator3D>(running.simulator) {
        simulator.physical_bones_stop_simulation();
    }
    for (bone, layer) in running.layers {
        if let Some(mut bone) = find_object::<PhysicalBone3D>(bone) {
            bone.set_collision_layer(layer);
        }
    }
}
