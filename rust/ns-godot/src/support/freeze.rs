//! Freezes a rigid body for a while, and then gives it back the settings that the game gave it.

use std::cell::Cell;

use godot::classes::RigidBody3D;
use godot::classes::rigid_body_3d::FreezeMode;
use godot::prelude::*;

/// One reason for which the addon keeps a body frozen. It remembers how the body was set before.
#[derive(Default)]
pub struct Freezer(Cell<Option<OriginalSettings>>);

#[derive(Clone, Copy)]
struct OriginalSettings {
    is_frozen: bool,
    /// `None` if the freeze has left the mode alone.
    mode: Option<FreezeMode>,
}

impl Freezer {
    /// Freezes `body` in `mode`. With `None`, the body keeps its own mode.
    pub fn freeze(&self, body: &mut Gd<RigidBody3D>, mode: Option<FreezeMode>) {
        if !self.is_active() {
            let mode = mode.map(|_| body.get_freeze_mode());
            self.0.set(Some(OriginalSettings { is_frozen: body.is_freeze_enabled(), mode }));
        }
        if let Some(mode) = mode {
            body.set_freeze_mode(mode);
        }
        body.set_freeze_enabled(true);
    }

    /// Undoes [`Self::freeze`], if that has been called. `None` stands for a body that has been freed.
    pub fn thaw(&self, body: Option<Gd<RigidBody3D>>) {
        if let (Some(original), Some(mut body)) = (self.0.take(), body) {
            if let Some(mode) = original.mode {
                body.set_freeze_mode(mode);
            }
            body.set_freeze_enabled(original.is_frozen);
        }
    }

    /// Whether the body has been frozen here, and not yet thawed.
    pub fn is_active(&self) -> bool {
        self.0.get().is_some()
    }

    /// Whether the body is frozen here although the game had not frozen it.
    pub fn overrides_game(&self) -> bool {
        self.0.get().is_some_and(|original| !original.is_frozen)
    }
}
