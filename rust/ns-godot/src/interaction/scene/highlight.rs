//! Lays a material over an actor's meshes while any local player has it in focus.

use std::collections::BTreeSet;

use godot::classes::{GeometryInstance3D, Material};
use godot::prelude::*;

use crate::interaction::registry::{number, object};

/// Labels, sprites and particles would show the overlay as whole squares.
const MESH_CLASSES: [&str; 3] = ["MeshInstance3D", "MultiMeshInstance3D", "CSGShape3D"];

#[derive(Default)]
pub struct Highlight {
    pub material: Option<Gd<Material>>,
    /// The components that have the actor in focus, and show a prompt.
    pub watchers: BTreeSet<u64>,
    shown: Option<Gd<Material>>,
    /// Each covered mesh, and its own overlay.
    covered: Vec<(u64, Option<Gd<Material>>)>,
}

impl Highlight {
    /// Makes the meshes agree with the material and the watchers.
    pub fn update(&mut self, members: impl FnOnce() -> Vec<Gd<Node>>) {
        let wanted = self.material.clone().filter(|_| !self.watchers.is_empty());
        if wanted == self.shown {
            return;
        }
        for (mesh, own) in self.covered.drain(..) {
            // An overlay that a script has set meanwhile stays.
            let mesh = object::<GeometryInstance3D>(mesh);
            if let Some(mut mesh) = mesh.filter(|mesh| mesh.get_material_overlay() == self.shown) {
                mesh.set_material_overlay(own.as_ref());
            }
        }
        self.shown = wanted;
        let Some(material) = &self.shown else { return };
        let is_mesh = |node: &Gd<Node>| MESH_CLASSES.iter().any(|class| node.is_class(*class));
        let nodes = members().into_iter().filter(is_mesh);
        for mut mesh in nodes.filter_map(|node| node.try_cast::<GeometryInstance3D>().ok()) {
            self.covered.push((number(&mesh), mesh.get_material_overlay()));
            mesh.set_material_overlay(material);
        }
    }
}
