//! The symbol that Godot loads, and the one other promise that godot-rust needs made.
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
            ns_collision::finish_background_work();
        } else if stage == InitStage::MainLoop {
            crate::network::shut_down();
        }
    }
}

// SAFETY: the only default value that an `Optional` is given is null, which nothing can change.
unsafe impl godot::meta::GodotImmutable for crate::support::optional::Optional {}
