//! Lays a material over an actor's meshes while any local player has it in focus.

use std::collections::BTreeSet;

use godot::classes::{GeometryInstance3D, Material};
use godot::prelude::*;

use super::branch;
use crate::interaction::registry::{number, object};

/// Labels, sprites and particles would show the overlay as whole squares.
const MESH_CLASSES: [&str; 3] = ["MeshInstance3D", "MultiMeshInstance3D", "CSGShape3D"];

/// Metadata that a copy takes along with the overlay: on a covered mesh its own overlay, and on the
/// actor a flag.
const COVERED: &str = "_ns_covered";

#[derive(Default)]
pub struct Highlight {
    pub material: Option<Gd<Material>>,
    /// The components that have the actor in focus, and show a prompt.
    pub watchers: BTreeSet<u64>,
    shown: Option<Gd<Material>>,
    covered: Vec<u64>,
}

impl Highlight {
    /// Makes the meshes agree with the material and the watchers.
    pub fn update(&mut self, actor: &mut Gd<Node>, members: impl FnOnce() -> Vec<Gd<Node>>) {
        let wanted = self.material.clone().filter(|_| !self.watchers.is_empty());
        if wanted == self.shown {
            return;
        }
        for mesh in self.covered.drain(..).filter_map(object) {
            uncover(mesh, self.shown.as_ref());
        }
        self.shown = wanted;
        let Some(material) = &self.shown else { return actor.remove_meta(COVERED) };
        actor.set_meta(COVERED, &true.to_variant());
        let is_mesh = |node: &Gd<Node>| MESH_CLASSES.iter().any(|class| node.is_class(*class));
        let nodes = members().into_iter().filter(is_mesh);
        for mut mesh in nodes.filter_map(|node| node.try_cast::<GeometryInstance3D>().ok()) {
            self.covered.push(number(&mesh));
            let own = mesh.get_material_overlay();
            mesh.set_meta(COVERED, &own.map_or(false.to_variant(), |own| own.to_variant()));
            mesh.set_material_overlay(material);
        }
    }

    /// Takes the highlight off an object that was duplicated or packed while it had one.
    pub fn clean_copy(&self, actor: &mut Gd<Node>, host: &Gd<Node>) {
        if self.shown.is_none() && actor.has_meta(COVERED) {
            actor.remove_meta(COVERED);
            let meshes = branch(host, |_| true).into_iter().filter_map(|node| node.try_cast().ok());
            meshes.for_each(|mesh| uncover(mesh, self.material.as_ref()));
        }
    }
}

/// Gives a mesh its own overlay back, unless a script has set another meanwhile.
fn uncover(mut mesh: Gd<GeometryInstance3D>, highlight: Option<&Gd<Material>>) {
    if mesh.has_meta(COVERED) {
        if mesh.get_material_overlay().as_ref() == highlight {
            let own = mesh.get_meta(COVERED).try_to::<Gd<Material>>().ok();
            mesh.set_material_overlay(own.as_ref());
        }
        mesh.remove_meta(COVERED);
    }
}
