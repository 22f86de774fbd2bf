//! The symbol that Godot loads, and the other promises that the compiler cannot check.
#![allow(unsafe_code, reason = "godot-rust declares these traits unsafe")]

use godot::prelude::*;

struct NsGameplay;

#[gdextension]
unsafe impl ExtensionLibrary for NsGameplay {
    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Core {
            crate::help_warning::suppress();
        } else if stage == InitStage::Scene {
            crate::help_warning::restore_environment();
            crate::preset_loader::add();
        } else if stage == InitStage::MainLoop {
            crate::stepper::start();
        }
    }

    fn on_stage_deinit(stage: InitStage) {
        if stage == InitStage::Scene {
            crate::preset_loader::remove();
            crate::runtime::shared_registry::<ns_collision::Workers>().wait();
        } else if stage == InitStage::MainLoop {
            crate::network::shut_down();
        }
    }
}

// SAFETY: the only default value that an `Optional` is given is null, which nothing can change.
unsafe impl godot::meta::GodotImmutable for crate::support::optional::Optional {}

// SAFETY: the engine counts the references to a packed array's buffer atomically, and copies the
// buffer before any edit while a second reference exists. A `SharedBuffer` only reads its buffer.
unsafe impl<T: godot::meta::PackedElement> Send for crate::mirror::SharedBuffer<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: godot::meta::PackedElement> Sync for crate::mirror::SharedBuffer<T> {}
