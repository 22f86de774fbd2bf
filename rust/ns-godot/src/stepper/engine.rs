//! Godot's physics, as the world's tick sees it.

use godot::classes::tween::{TweenPauseMode, TweenProcessMode};
use godot::prelude::*;
use ns_world::TickStage;

use super::Space;
use crate::mirror::RefreshDepth;
use crate::runtime;
use crate::support::tree::scene_tree;

pub struct GodotEngine;

impl ns_world::Engine for GodotEngine {
    fn request_stage(&self, stage: TickStage, delta: f32) {
        let run_stage = Callable::from_fn("run_tick_stage", move |_| run_tick_stage(stage, delta));
        if stage != TickStage::AfterTweens {
            // A deferred call follows whatever the game's scripts have deferred in this tick so far.
            run_stage.call_deferred(&[]);
        } else if let Some(mut tree) = scene_tree() {
            // Tweens run in the order of their making, so a new one runs last.
            let mut tween = tree.create_tween();
            tween.set_process_mode(TweenProcessMode::PHYSICS);
            tween.set_pause_mode(TweenPauseMode::PROCESS);
            tween.set_ignore_time_scale();
            tween.tween_callback(&run_stage);
        }
    }

    /// A tween does not tell its process mode, so any running one counts.
    fn has_running_tweens(&self) -> bool {
        let Some(tree) = scene_tree() else { return false };
        tree.get_processed_tweens().iter_shared().any(|tween| tween.is_running())
    }

    fn with_updated_scene(&self, steps: &mut dyn FnMut()) {
        let spaces = Space::all();
        let is_online = runtime::world().is_some_and(|world| world.network().is_online());
        for space in &spaces {
            let mut mirror = space.collision();
            if is_online {
                mirror.keep_history();
            }
            mirror.refresh(RefreshDepth::Quick);
            mirror.is_stepping = true;
        }
        steps();
        for space in &spaces {
            space.collision().is_stepping = false;
        }
    }

    fn update_moved_bodies(&self) {
        for space in Space::all() {
            if space.has_moves.take() {
                space.collision().refresh(RefreshDepth::Quick);
            }
        }
    }

    fn has_solved_contacts(&self) -> bool {
        Space::all().iter().any(|space| !space.contacts().pending.is_empty())
    }

    fn disable_solved_contacts(&self) {
        for space in Space::all() {
            space.contacts().add_exceptions(&mut space.collision());
        }
    }

    fn restore_solved_contacts(&self) {
        for space in Space::all() {
            let mut contacts = space.contacts();
            contacts.remove_exceptions();
            if space.collision().can_query_engine() {
                contacts.apply_late_impulses();
            }
        }
    }

    fn report_solved_contacts(&self) {
        for space in Space::all() {
            let signals = space.contacts().take_signals();
            for (pair, signal) in signals {
                pair.emit(signal);
            }
        }
    }
}

pub(super) fn run_tick_stage(stage: TickStage, delta: f32) {
    if let Some(world) = runtime::world() {
        world.tick(stage, delta);
    }
}
