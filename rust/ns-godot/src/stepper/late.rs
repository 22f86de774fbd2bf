//! Stepping after the physics tweens, which run later than every node.

use std::rc::Weak;

use godot::classes::tween::{TweenPauseMode, TweenProcessMode};
use godot::prelude::*;

use super::{Space, Stepped};

/// Whether a tween may yet move something in this tick. One does not tell its process mode.
pub(super) fn may_tween(tree: &mut Gd<SceneTree>) -> bool {
    tree.get_processed_tweens().iter_shared().any(|tween| tween.is_running())
}

/// Steps `waiting` from a tween of its own, which as the newest runs last.
pub(super) fn step_after_tweens(
    tree: &mut Gd<SceneTree>,
    waiting: Vec<(Weak<dyn Stepped>, Weak<Space>)>,
    delta: f32,
) {
    let step = Callable::from_fn("step_after_tweens", move |_| {
        Space::step_everywhere(|| {
            for (simulation, space) in &waiting {
                if let (Some(simulation), Some(space)) = (simulation.upgrade(), space.upgrade()) {
                    simulation.step(&space, delta);
                }
            }
        });
        Space::before_engine_step();
    });
    let mut tween = tree.create_tween();
    tween.set_process_mode(TweenProcessMode::PHYSICS);
    tween.set_pause_mode(TweenPauseMode::PROCESS);
    tween.set_ignore_time_scale();
    tween.tween_callback(&step);
}
