//! The parts: nodes under a vehicle that follow its state, such as a dial, a crane or a computer driver.
//!
//! Each class hands its vehicle an [`AttachedPart`], which shares the node's settings and state. The
//! vehicle then steps and draws the part without binding the node.

mod ai;
mod ai_route;
mod articulated;
mod interior;
mod static_wheel;
mod wheel;

use std::cell::Cell;
use std::rc::Rc;

use glam::Affine3A;
use godot::classes::MeshInstance3D;
use godot::classes::node::PhysicsInterpolationMode;
use godot::prelude::*;
use ns_core::ObjectId;
use ns_vehicle::VehicleState;
use ns_vehicle::ai::Orders;

use super::authored_pose;
use super::body::GodotBody;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::settings::SharedSettings;
use crate::support::tree::is_running;

/// The calls that a vehicle makes to a part. The vehicle's state is not borrowed during them.
pub trait AttachedPart {
    /// Adds the part's own state, if it has any, to the vehicle's list for its kind of part.
    fn register(&self, _state: &mut VehicleState) {}

    /// Takes the part's state from the vehicle's, which has just been replaced.
    fn restore(&self, _body: &GodotBody) {}

    /// The part's orders, if it is a computer driver.
    fn orders(&self) -> Option<Orders<ObjectId>> {
        None
    }

    /// Gives a computer driver the orders that a checkpoint holds.
    fn give_orders(&self, _orders: Orders<ObjectId>) {}

    /// Runs at the start of each step, after the scripts' hooks.
    fn step(&self, _body: &GodotBody, _delta: f32) {}

    /// Runs in each drawn frame.
    fn draw(&self, _body: &GodotBody, _delta: f32) {}
}

/// The part that `node` is, if it is one.
pub fn part_of(node: &Gd<Node>) -> Option<Rc<dyn AttachedPart>> {
    match_class! { node.clone(),
        node @ ai::NsVehicleAI => Some(node.bind().part()),
        node @ articulated::NsVehicleArticulated => Some(node.bind().part()),
        node @ interior::NsVehicleInterior => Some(node.bind().part()),
        node @ wheel::NsVehicleWheel => node.bind().part(),
        _ => None,
    }
}

/// What a node that is moved keeps for as long as it exists.
#[derive(Default)]
struct PartState {
    /// How far the node has turned or slid from where it was authored, in radians or metres.
    travel: Cell<f32>,
    /// The node's authored transform, and the one that it was last moved to.
    transforms: Cell<Option<(Transform3D, Transform3D)>>,
    /// What [`authored_pose::store`] last wrote.
    last_stored: Cell<Option<Transform3D>>,
}

/// A part that moves its node relative to the transform that it was authored with. The type of its
/// settings says what kind of part it is.
struct MovingPart<Settings> {
    node: Gd<Node3D>,
    settings: SharedSettings<Settings>,
    state: Rc<PartState>,
    /// For a part whose travel is in the vehicle's state: its index there.
    index: Cell<usize>,
}

impl<Settings: Clone> MovingPart<Settings> {
    fn new(node: Gd<Node3D>, settings: &SharedSettings<Settings>, state: &Rc<PartState>) -> Self {
        Self { node, settings: settings.clone(), state: state.clone(), index: Cell::default() }
    }

    /// The node, while it is in the tree and is neither paused nor disabled.
    fn node(&self) -> Option<Gd<Node3D>> {
        is_running(&self.node).then(|| self.node.clone())
    }

    /// The authored transform. If a script has moved or turned the node since, its change counts as
    /// authored too.
    fn authored(&self, node: &Gd<Node3D>) -> Transform3D {
        let present = node.get_transform();
        match self.state.transforms.get() {
            Some((authored, moved)) if moved.basis == present.basis => {
                authored.translated(present.origin - moved.origin)
            }
            Some(_) => present,
            None => authored_pose::load(node),
        }
    }

    /// Applies `motion` along the node's own axes, without their scale.
    fn place(&self, motion: Affine3A) {
        self.place_with(|authored| {
            let (scale, rotation, position) = authored.to_scale_rotation_translation();
            Affine3A::from_rotation_translation(rotation, position)
                * motion
                * Affine3A::from_scale(scale)
        });
    }

    /// Turns the node on the spot about its parent's axes, however its mesh was turned to fit.
    fn turn(&self, turn: glam::Quat) {
        self.disable_interpolation();
        self.place_with(|authored| Affine3A {
            matrix3: glam::Mat3A::from_quat(turn) * authored.matrix3,
            ..authored
        });
    }

    /// Gives the node the transform that `pose` makes from the authored one.
    fn place_with(&self, pose: impl FnOnce(Affine3A) -> Affine3A) {
        let Some(mut node) = self.node() else { return };
        let authored = self.authored(&node);
        let moved = pose(authored.to_core()).to_engine();
        if moved.is_finite() {
            authored_pose::store(&mut node, &self.state.last_stored, authored, moved);
            self.state.transforms.set(Some((authored, moved)));
            node.set_transform(moved);
        }
    }

    /// Turns off physics interpolation, which a node that is placed in every drawn frame must not have.
    fn disable_interpolation(&self) {
        if let Some(mut node) = self.node() {
            node.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        }
    }

    /// A wheel's radius: `setting`, or if that is 0, half the mesh's height as it was authored.
    fn wheel_radius(&self, setting: f32) -> Option<f32> {
        if setting > 0.0 {
            return Some(setting);
        }
        let node = self.node()?;
        let bounds = self.authored(&node) * node.try_cast::<MeshInstance3D>().ok()?.get_aabb();
        Some(bounds.size.y / 2.0).filter(|radius| *radius > 0.0)
    }
}
