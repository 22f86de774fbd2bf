//! The symbol that Godot loads, and the other promises that the compiler cannot check.
#![allow(unsafe_code, reason = "godot-rust declares these traits unsafe")]

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use ns_net::Network;
use ns_world::World;

use crate::network::GodotTree;
use crate::runtime;
use crate::stepper::GodotEngine;

struct NsGameplay;

#[gdextension]
unsafe impl ExtensionLibrary for NsGameplay {
    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Core {
            crate::help_warning::suppress();
        } else if stage == InitStage::Scene {
            crate::help_warning::restore_environment();
            crate::preset_loader::add();
            crate::stepper::add_thread_setting();
            if !crate::editor::is_open() {
                runtime::set_world(Some(new_world()));
            }
        } else if stage == InitStage::MainLoop {
            crate::stepper::ensure_running();
        }
    }

    fn on_stage_deinit(stage: InitStage) {
        if stage == InitStage::Scene {
            runtime::set_world(None);
            crate::preset_loader::remove();
            crate::mirror::shut_down();
        } else if stage == InitStage::MainLoop {
            crate::network::shut_down();
            crate::stepper::wait_for_threads();
        }
    }
}

/// Joins the engine-free world to Godot.
fn new_world() -> Rc<World> {
    crate::network::set_rigid_body_source(|node| crate::vehicle::plain_body(node));
    let network = Network::new(Rc::new(GodotTree));
    Rc::new(World::new(Box::new(GodotEngine), network, Box::new(crate::interaction::publish)))
}

// SAFETY: the only default value that an `Optional` is given is null, which nothing can change.
unsafe impl godot::meta::GodotImmutable for crate::support::optional::Optional {}

// SAFETY: the engine counts the references to a packed array's buffer atomically, and copies the
// buffer before any edit while a second reference exists. A `SharedBuffer` only reads its buffer.
unsafe impl<T: godot::meta::PackedElement> Send for crate::mirror::SharedBuffer<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: godot::meta::PackedElement> Sync for crate::mirror::SharedBuffer<T> {}

/// Lets a mesh read its triangles where the engine keeps them. One or two corners that are left over
/// at the end are ignored.
impl AsRef<[[Vec3; 3]]> for crate::mirror::SharedBuffer<Vector3> {
    fn as_ref(&self) -> &[[Vec3; 3]] {
        const { assert!(size_of::<Vector3>() == size_of::<Vec3>()) };
        let corners = self.0.as_slice();
        // SAFETY: `Vector3` and `Vec3` are both `#[repr(C)]` structs of three `f32`.
        unsafe { std::slice::from_raw_parts(corners.as_ptr().cast(), corners.len() / 3) }
    }
}
