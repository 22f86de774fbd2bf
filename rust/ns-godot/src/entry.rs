//! The symbol that Godot loads.
#![allow(unsafe_code, reason = "godot-rust's entry trait is unsafe")]

use godot::prelude::*;

struct NsGameplay;

#[gdextension]
unsafe impl ExtensionLibrary for NsGameplay {
    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Scene {
            crate::support::preset::add_loader();
        }
    }

    fn on_stage_deinit(stage: InitStage) {
        if stage == InitStage::Scene {
            crate::support::preset::remove_loader();
            ns_collision::finish_background_work();
        }
    }
}
