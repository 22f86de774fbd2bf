//! Emitting a character's events as the signals of its `KCC`.

use godot::prelude::*;
use ns_kcc::{CharacterEvent, CharacterImpact};

use super::host::KccHost;
use crate::support::convert::ToEngine;
use crate::support::ids::variant_of;
use crate::support::report::describe_value;

impl KccHost<'_> {
    /// Emits the signal of one event. Scripts may run.
    pub fn emit(&self, event: CharacterEvent) {
        let Some(mut node) = self.kcc.body().cloned() else { return };
        let (signal, arguments): (_, &[Variant]) = match event {
            CharacterEvent::Jumped => ("jumped", &[]),
            CharacterEvent::Landed(speed) => ("landed", &[speed.to_variant()]),
            CharacterEvent::LeftGround => ("left_ground", &[]),
            CharacterEvent::SourceStarted(id) => ("interaction_started", &[variant_of(id)]),
            CharacterEvent::SourceStopped(id) => ("interaction_stopped", &[variant_of(id)]),
            CharacterEvent::Crushed => ("crushed", &[]),
            CharacterEvent::HitBy(CharacterImpact { body, impulse }) => {
                let body = self.object_of(body).and_then(|object| object.try_cast::<Node3D>().ok());
                ("hit_by", &[body.to_variant(), impulse.to_engine().to_variant()])
            }
            CharacterEvent::Teleported => ("teleported", &[]),
            CharacterEvent::PlatformStutters(body) => {
                let platform = describe_value(&self.object_of(body).to_variant());
                let advice =
                    "move it in _physics_process, or by a tween or an animation in physics mode";
                let message = format_args!("it rides {platform}, which moves in jerks: {advice}");
                return self.kcc.report_warning("stutter", message);
            }
        };
        node.emit_signal(signal, arguments);
    }
}
