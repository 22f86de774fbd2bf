//! The symbol that Godot loads.
#![allow(unsafe_code, reason = "godot-rust's entry trait is unsafe")]

use godot::prelude::*;

struct NsGameplay;

#[gdextension]
unsafe impl ExtensionLibrary for NsGameplay {
    fn on_stage_deinit(stage: InitStage) {
        if stage == InitStage::Scene {
            ns_collision::finish_background_work();
        }
    }
}
