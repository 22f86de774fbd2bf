//! Nodes under a vehicle that follow its state.

mod ai;
mod articulated;
mod interior;
mod static_wheel;
mod wheel;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::Affine3A;
use godot::classes::MeshInstance3D;
use godot::classes::node::PhysicsInterpolationMode;
use godot::prelude::*;
use ns_vehicle::VehicleState;

use super::placement;
use super::rig::Rig;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::tree::is_running;

/// What a vehicle does with a part. Its core is not borrowed during any of these.
pub trait Part {
    /// The vehicle has found it. A part with state adds that to the vehicle's list of its kind.
    fn enrol(&self, _state: &mut VehicleState) {}

    /// The vehicle has loaded a state.
    fn restore(&self, _rig: &Rig) {}

    /// Runs at the start of each step, after the scripts' hooks.
    fn step(&self, _rig: &Rig, _delta: f32) {}

    /// Runs in each drawn frame.
    fn draw(&self, _rig: &Rig, _delta: f32) {}
}

/// The part that `node` is, if any.
pub fn of(node: &Gd<Node>) -> Option<Rc<dyn Part>> {
    match_class! { node.clone(),
        node @ ai::NsVehicleAI => Some(node.bind().part()),
        node @ articulated::NsVehicleArticulated => Some(node.bind().part()),
        node @ interior::NsVehicleInterior => Some(node.bind().part()),
        node @ wheel::NsVehicleWheel => node.bind().part(),
        _ => None,
    }
}

/// Moves a node about the place where it was authored.
#[derive(Default)]
struct Mover {
    node: RefCell<Option<Gd<Node3D>>>,
    /// Its authored transform, and the one that it was last given.
    transforms: Cell<Option<(Transform3D, Transform3D)>>,
    noted: Cell<Option<Transform3D>>,
}

impl Mover {
    fn adopt(&self, node: Gd<Node3D>) {
        self.node.replace(Some(node));
    }

    /// The node, while it runs.
    fn node(&self) -> Option<Gd<Node3D>> {
        self.node.borrow().as_ref().filter(|node| is_running(node)).cloned()
    }

    /// The authored transform. Where a script has set a new one, that is it.
    fn rest(&self, node: &Gd<Node3D>) -> Transform3D {
        let present = node.get_transform();
        match self.transforms.get() {
            Some((rest, given)) if given.basis == present.basis => {
                rest.translated(present.origin - given.origin)
            }
            Some(_) => present,
            None => placement::recall(node),
        }
    }

    /// Applies `motion` along the node's own axes, without their scale.
    fn place(&self, motion: Affine3A) {
        self.place_with(|rest| {
            let (scale, rotation, position) = rest.to_scale_rotation_translation();
            Affine3A::from_rotation_translation(rotation, position)
                * motion
                * Affine3A::from_scale(scale)
        });
    }

    /// Turns the node on the spot about its parent's axes, however its mesh was turned to fit.
    fn turn(&self, turn: glam::Quat) {
        self.place_with(|rest| Affine3A {
            matrix3: glam::Mat3A::from_quat(turn) * rest.matrix3,
            ..rest
        });
    }

    fn place_with(&self, pose: impl FnOnce(Affine3A) -> Affine3A) {
        let Some(mut node) = self.node() else { return };
        let rest = self.rest(&node);
        let given = pose(rest.to_core());
        if given.is_finite() {
            placement::note(&mut node, &self.noted, rest, given.to_engine());
            self.transforms.set(Some((rest, given.to_engine())));
            node.set_transform(given.to_engine());
        }
    }

    /// For a node that is placed in every drawn frame.
    fn skip_interpolation(&self) {
        if let Some(mut node) = self.node() {
            node.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        }
    }

    /// `setting`, or if that is 0, half the mesh's height as it was authored.
    fn wheel_radius(&self, setting: f32) -> Option<f32> {
        if setting > 0.0 {
            return Some(setting);
        }
        let node = self.node()?;
        let bounds = self.rest(&node) * node.try_cast::<MeshInstance3D>().ok()?.get_aabb();
        Some(bounds.size.y / 2.0).filter(|radius| *radius > 0.0)
    }
}
