//! Lays a material over an actor's meshes while any player at this machine has it in focus.
//!
//! A game may duplicate or pack an object while it is highlighted, and the copy then has the
//! overlay too. So each mesh's own overlay is kept in its metadata, which the copy takes along.

use std::collections::BTreeSet;

use godot::classes::{GeometryInstance3D, Material};
use godot::prelude::*;
use ns_core::ObjectId;
use ns_interaction::UserId;

use super::branch;
use crate::support::ids::{find_object, object_id};

/// The classes that are highlighted. Labels, sprites and particles would show the overlay as
/// squares.
const MESH_CLASSES: [&str; 3] = ["MeshInstance3D", "MultiMeshInstance3D", "CSGShape3D"];

/// The name of the metadata. On a mesh it holds the mesh's own overlay, and on the actor it is a
/// flag.
const METADATA: &str = "_ns_covered";

#[derive(Default)]
pub struct Highlight {
    /// The actor's `highlight_material` property.
    pub material: Option<Gd<Material>>,
    /// The players at this machine who have the actor in focus.
    pub viewers: BTreeSet<UserId>,
    /// The material that lies over the meshes now.
    shown: Option<Gd<Material>>,
    meshes: Vec<ObjectId>,
}

impl Highlight {
    /// Makes the meshes agree with the material and the viewers. `actor_nodes` lists the nodes that
    /// belong to the actor.
    pub fn update(&mut self, actor: &mut Gd<Node>, actor_nodes: impl FnOnce() -> Vec<Gd<Node>>) {
        let wanted = if self.viewers.is_empty() { None } else { self.material.clone() };
        if wanted == self.shown {
            return;
        }
        for mesh in self.meshes.drain(..).filter_map(find_object) {
            restore_overlay(mesh, self.shown.as_ref());
        }
        self.shown = wanted;
        let Some(material) = &self.shown else { return actor.remove_meta(METADATA) };

        actor.set_meta(METADATA, &true.to_variant());
        let is_mesh = |node: &Gd<Node>| MESH_CLASSES.iter().any(|class| node.is_class(*class));
        let nodes = actor_nodes().into_iter().filter(is_mesh);
        for mut mesh in nodes.filter_map(|node| node.try_cast::<GeometryInstance3D>().ok()) {
            self.meshes.push(object_id(&mesh));
            // Metadata cannot be null, so `false` stands for no overlay.
            let own_overlay = mesh.get_material_overlay();
            mesh.set_meta(METADATA, &own_overlay.map_or(false.to_variant(), |it| it.to_variant()));
            mesh.set_material_overlay(material);
        }
    }

    /// Takes the highlight off an object that was duplicated or packed while it had one.
    pub fn remove_from_copy(&self, actor: &mut Gd<Node>, host: &Gd<Node>) {
        if self.shown.is_some() || !actor.has_meta(METADATA) {
            return;
        }
        actor.remove_meta(METADATA);
        for mesh in branch(host, |_| true).into_iter().filter_map(|node| node.try_cast().ok()) {
            restore_overlay(mesh, self.material.as_ref());
        }
    }
}

/// Gives a mesh its own overlay back, unless a script has set another meanwhile.
fn restore_overlay(mut mesh: Gd<GeometryInstance3D>, highlight: Option<&Gd<Material>>) {
    if !mesh.has_meta(METADATA) {
        return;
    }
    if mesh.get_material_overlay().as_ref() == highlight {
        let own_overlay = mesh.get_meta(METADATA).try_to::<Gd<Material>>().ok();
        mesh.set_material_overlay(own_overlay.as_ref());
    }
    mesh.remove_meta(METADATA);
}
