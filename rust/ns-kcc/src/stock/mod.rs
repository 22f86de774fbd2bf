//! The stock processors, which come with the addon and are written in Rust.
//!
//! A stock processor is only a struct of settings, so one can act on many characters. What it must
//! remember, such as a cooldown, is a field of [`CharacterState`](crate::CharacterState). It must depend
//! only on that state, its settings and the geometry nearby, because a resting character skips its move
//! while those stay the same. It cannot have the callbacks `on_stay` and `on_interpolate`, which only scripts get.
//!
//! To add one:
//!
//! 1. Make a file here that declares its settings and hooks with `processor_table!`, and implements
//!    [`NativeProcessor`]. `speed.rs` is the smallest example, and `sprint.rs` has an input.
//! 2. Declare the file with `mod` and `pub use` below. Import and list the processor in `any.rs`, last, so
//!    that presets and saved states can hold it. If every new character is to have it, add it to `defaults`.
//! 3. If it needs state, follow the steps at [`CharacterState`](crate::CharacterState).
//! 4. Give it a Godot class, with a row in the table in `ns-godot/src/kcc/processors/mod.rs`.
//! 5. Draw a new icon for it, and list that in `ns_gameplay.gdextension`.
//! 6. Describe it in the manual, raise `ns_net::PROTOCOL`, and run `cargo xtask api`.

/// Declares a processor's settings, and the hooks in which it runs. It adds the priority and the groups
/// that every processor has.
macro_rules! processor_table {
    (
        $(#[$meta:meta])* pub struct $table:ident as $listing:ident, priority $priority:literal {
            $($rows:tt)*
        }
        hooks [$($hook:ident),*]
    ) => {
        ns_core::table! {
            $(#[$meta])*
            pub struct $table as $listing {
                $($rows)*
                ["Order"]
                /// A processor with a higher priority runs earlier in each stage, and can suppress those after it.
                priority: f32 = $priority, ns_core::unlimited();
                /// Names by which a script can find or suppress this processor.
                groups: Vec<String> = Vec::new(), ns_core::unlimited();
            }
        }

        impl $crate::stock::CommonSettings for $table {
            fn priority(&self) -> f32 {
                self.priority
            }

            fn groups(&self) -> &[String] {
                &self.groups
            }

            fn hooks(&self) -> $crate::Hooks {
                $crate::Hooks::of(&[$($crate::Hook::$hook),*])
            }
        }
    };
}

mod any;
mod crouch;
mod environment;
mod gravity;
mod ground_snap;
mod knock_down;
mod ladder;
mod launch;
mod mantle;
mod platform;
mod push;
mod root_motion;
mod slide;
mod speed;
mod sprint;
mod step_up;
mod stutter;
mod swim;

use glam::Affine3A;
use ns_core::Variables;

pub use self::any::{StockProcessor, ToStock};
pub use self::crouch::Crouch;
pub use self::environment::Environment;
pub use self::gravity::{Gravity, GravityMode};
pub use self::ground_snap::GroundSnap;
pub use self::knock_down::KnockDown;
pub use self::ladder::Ladder;
pub use self::launch::Launch;
pub use self::mantle::Mantle;
pub use self::platform::Platform;
pub use self::push::Push;
pub use self::root_motion::{ROOT_MOTION_INPUT, RootMotion};
pub use self::slide::Slide;
pub use self::speed::Speed;
pub use self::sprint::Sprint;
pub use self::step_up::StepUp;
pub(crate) use self::stutter::StutterDetector;
pub use self::swim::Swim;
use crate::{Hook, Hooks, MoveContext};

/// What `processor_table!` declares for every processor.
pub trait CommonSettings {
    /// A processor with a higher priority runs earlier.
    fn priority(&self) -> f32;

    /// The names by which a script can find the processor.
    fn groups(&self) -> &[String];

    /// The hooks in which the processor's native part runs.
    fn hooks(&self) -> Hooks;
}

/// The part of a processor that is written in Rust. It runs before the processor's script, if any.
pub trait NativeProcessor: CommonSettings + ToStock {
    /// Does the processor's work for one of its hooks.
    fn run(&self, hook: &Hook, context: &mut MoveContext);

    /// Whether no other processor runs after this one in a stage.
    fn suppresses_others(&self) -> bool {
        false
    }

    /// Declares the named inputs that the processor reads.
    fn declare_inputs(&self, _inputs: &mut Variables) {}

    /// The processor's family, if it has one.
    fn family(&self) -> Option<ProcessorFamily> {
        None
    }
}

/// A kind of processor whose members replace each other: only the first of them runs in a stage.
/// The effects of all other processors add up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named after its processor")]
pub enum ProcessorFamily {
    Environment,
    Gravity,
    Platform,
}

processor_table! {
    /// The settings of a processor that has a script and no native work.
    pub struct Scripted as scripted_table, priority 0.0 {}
    hooks []
}

impl NativeProcessor for Scripted {
    fn run(&self, _: &Hook, _: &mut MoveContext) {}
}

impl MoveContext<'_> {
    /// The pose of the running processor's provider, in whose space its settings are. With no provider
    /// it is the identity.
    fn provider_pose(&mut self) -> Affine3A {
        let pose = self.source.and_then(|source| self.core.pose_of(source, self.world));
        pose.filter(|pose| pose.is_finite()).unwrap_or_default()
    }
}
