//! Gives a character the root motion of an `AnimationMixer` as its input.
//!
//! The mixer may run in each frame or in each tick. So its motion is added up, and a tick's share of that
//! is handed over at the start of each tick.

use std::cell::Cell;
use std::rc::Rc;

use glam::Vec3;
use godot::classes::{AnimationMixer, Engine, Skeleton3D};
use godot::prelude::*;
use ns_core::{ObjectId, Variable};
use ns_kcc::CharacterHost;
use ns_kcc::stock::{ROOT_MOTION_INPUT, StockProcessor};

use super::node::{CharacterSimulation, KccNode};
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::{find_object, object_id};
use crate::support::tree::simulated_tick_duration;

/// Motion that is too fast waits for the next ticks, up to this many seconds' worth.
const MAX_BACKLOG: f32 = 0.25;

#[derive(Default)]
pub struct RootMotionSource {
    /// The property `root_motion_source`. The default id stands for null.
    mixer: Cell<ObjectId>,
    /// The mixers whose signal has been connected.
    connected: std::cell::RefCell<Vec<ObjectId>>,
    /// What has yet to be handed over: a displacement in the space of the character's body, and a turn.
    displacement: Cell<Vec3>,
    yaw: Cell<f32>,
    /// The seconds that the mixer has taken for that.
    duration: Cell<f32>,
}

impl RootMotionSource {
    pub fn mixer(&self) -> Option<Gd<AnimationMixer>> {
        find_object(self.mixer.get())
    }

    pub fn set_mixer(&self, mixer: Option<&Gd<AnimationMixer>>) {
        self.mixer.set(mixer.map(object_id).unwrap_or_default());
    }

    /// Whether there is anything to do in a tick.
    pub fn is_in_use(&self) -> bool {
        self.mixer.get() != ObjectId::default() || !self.connected.borrow().is_empty()
    }
}

/// Runs at the start of each tick.
pub fn give_input(simulation: &Rc<CharacterSimulation>) {
    let source = &simulation.node.root_motion;
    if !source.is_in_use() {
        return;
    }
    connect(simulation);
    let delta = simulated_tick_duration();
    let displacement = source.displacement.take();
    let yaw = source.yaw.take();
    let duration = source.duration.take().min(MAX_BACKLOG);
    if !simulation.is_controlled_here() || delta <= 0.0 {
        return;
    }
    let Some(max_speed) = max_speed(simulation) else {
        if displacement != Vec3::ZERO {
            let message = "its root_motion_source has no effect without a KCCRootMotionProcessor";
            simulation.node.report_warning(message, message);
        }
        return;
    };
    let step = (displacement * delta / duration.max(delta)).clamp_length_max(max_speed * delta);
    source.duration.set((duration - delta).max(0.0));
    source.displacement.set((displacement - step).clamp_length_max(max_speed * MAX_BACKLOG));
    simulation
        .check(simulation.character.set_input(ROOT_MOTION_INPUT, Variable::Vector3(step / delta)));
    if yaw != 0.0 {
        simulation.edit(|core, _| core.turn_by_input(yaw));
    }
}

/// The rotation and the scale from the space of a mixer's root track to that of the character's body. The second
/// value is a skeleton's `motion_scale`, which the mixer applies by itself.
pub fn space_of(kcc: &KccNode, mixer: &Gd<AnimationMixer>) -> Option<(Basis, f32)> {
    let track = mixer.get_root_motion_track();
    let root = mixer.get_node_or_null(&mixer.get_root_node())?;
    let animated = root.get_node_or_null(&track.get_concatenated_names().to_string())?;
    let (space, motion_scale) = match animated.try_cast::<Skeleton3D>() {
        Ok(skeleton) if track.get_subname_count() > 0 => {
            (skeleton.clone().upcast(), skeleton.get_motion_scale())
        }
        Ok(skeleton) => (skeleton.get_parent_node_3d()?, 1.0),
        Err(node) => (node.try_cast::<Node3D>().ok()?.get_parent_node_3d()?, 1.0),
    };
    // The visual is drawn apart from the body, so only what is below it counts.
    let visual = kcc.drawing.visual.get();
    let body = object_id(kcc.body()?);
    let below = std::iter::successors(Some(space), |node: &Gd<Node3D>| node.get_parent_node_3d());
    let own_basis = |node: Gd<Node3D>| {
        if object_id(&node) == visual {
            kcc.drawing.authored_basis(&node)
        } else {
            node.get_basis()
        }
    };
    let bases = below.take_while(|node| object_id(node) != body).map(own_basis);
    Some((bases.fold(Basis::IDENTITY, |inner, outer| outer * inner), motion_scale))
}

/// The limit of the character's root motion processor, if it has one.
fn max_speed(simulation: &CharacterSimulation) -> Option<f32> {
    let host = simulation.host();
    let limit_of = |id| match host.with_native(id, |native| native.to_stock())?? {
        StockProcessor::RootMotion(settings) => Some(settings.max_speed),
        _ => None,
    };
    let active: Vec<_> = simulation.character.core().state.processor_ids().collect();
    active.into_iter().chain(host.own_processors()).find_map(limit_of)
}

fn connect(simulation: &Rc<CharacterSimulation>) {
    let source = &simulation.node.root_motion;
    let id = source.mixer.get();
    let Some(mut mixer) = source.mixer().filter(|_| !source.connected.borrow().contains(&id))
    else {
        return;
    };
    source.connected.borrow_mut().push(id);
    let weak = Rc::downgrade(simulation);
    let on_applied = move |_: &[&Variant]| {
        if let Some(simulation) = weak.upgrade().filter(|it| it.node.root_motion.mixer.get() == id)
        {
            add_motion(&simulation.node);
        }
    };
    mixer.connect("mixer_applied", &Callable::from_fn("add_root_motion", on_applied));
}

fn add_motion(kcc: &KccNode) -> Option<()> {
    let source = &kcc.root_motion;
    let mixer = source.mixer()?;
    let (basis, _) = space_of(kcc, &mixer)?;
    let up = (basis.inverse() * Vector3::UP).try_normalized()?;
    let twist_of = |turn: Quaternion| {
        let along = Vector3::new(turn.x, turn.y, turn.z).dot(up);
        2.0 * libm::atan2f(along * turn.w.signum(), turn.w.abs())
    };
    let mut displacement = mixer.get_root_motion_position();
    // The animation's own turns so far have turned the character too.
    if !mixer.is_root_motion_local() {
        let turned = twist_of(mixer.get_root_motion_rotation_accumulator());
        let undo = glam::Quat::from_axis_angle(up.to_core(), -turned);
        displacement = (undo * displacement.to_core()).to_engine();
    }
    let displacement = (basis * displacement).to_core();
    let yaw = twist_of(mixer.get_root_motion_rotation());
    if displacement.is_finite() && yaw.is_finite() {
        source.displacement.update(|sum| sum + displacement);
        source.yaw.update(|sum| sum + yaw);
        let elapsed = if Engine::singleton().is_in_physics_frame() {
            mixer.get_physics_process_delta_time()
        } else {
            mixer.get_process_delta_time()
        };
        source.duration.update(|sum| sum + elapsed as f32);
    }
    Some(())
}
