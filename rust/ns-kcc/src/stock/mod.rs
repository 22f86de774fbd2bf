//! The processors that come with the addon. Each is its settings: it keeps no state of its own.

/// Declares a processor's settings, which begin with its priority and its groups.
macro_rules! processor_table {
    (
        $(#[$meta:meta])* pub struct $table:ident as $listing:ident, priority $priority:literal {
            $($rows:tt)*
        }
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
        }
    };
}

mod any;
mod crouch;
mod environment;
mod gravity;
mod ground_snap;
mod launch;
mod platform;
mod push;
mod speed;
mod sprint;
mod step_up;

use glam::Affine3A;
use ns_core::Variables;

pub use self::any::StockProcessor;
pub use self::crouch::Crouch;
pub use self::environment::Environment;
pub use self::gravity::{Gravity, GravityMode};
pub use self::ground_snap::GroundSnap;
pub use self::launch::Launch;
pub use self::platform::Platform;
pub(crate) use self::platform::StutterDetector;
pub use self::push::Push;
pub use self::speed::Speed;
pub use self::sprint::Sprint;
pub use self::step_up::StepUp;
use crate::{Hook, Hooks, MoveContext};

/// The settings that every processor has.
pub trait CommonSettings {
    /// Higher runs earlier.
    fn priority(&self) -> f32;

    /// The names by which it can be found.
    fn groups(&self) -> &[String];
}

/// A processor's native part.
pub trait NativeProcessor: CommonSettings {
    /// Where it runs.
    fn hooks(&self) -> Hooks;

    /// Takes its turn in one of its hooks.
    fn run(&self, hook: &Hook, character: &mut MoveContext) -> FollowUp;

    /// Adds the inputs that it reads.
    fn declare_inputs(&self, _inputs: &mut Variables) {}

    /// The kind of processor of which only the first runs in a stage, if it is of one.
    fn family(&self) -> Option<ProcessorFamily> {
        None
    }
}

/// Processors that replace each other, where others add up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named after its processor")]
pub enum ProcessorFamily {
    Environment,
    Gravity,
    Platform,
}

/// What a stock processor wants done after its turn. That may run scripts, so it cannot do it itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FollowUp {
    /// The stage goes on.
    #[default]
    Nothing,
    /// No other processor runs in this stage.
    SuppressAll,
    /// The environment's stages run.
    NestEnvironment,
}

processor_table! {
    /// The settings of a processor that is all script.
    pub struct Scripted as scripted_table, priority 0.0 {}
}

impl NativeProcessor for Scripted {
    fn hooks(&self) -> Hooks {
        Hooks::default()
    }

    fn run(&self, _: &Hook, _: &mut MoveContext) -> FollowUp {
        FollowUp::Nothing
    }
}

impl MoveContext<'_> {
    /// The space of the running processor's vectors: its provider's, or the world's.
    fn provider_pose(&mut self) -> Affine3A {
        let pose = self.source.and_then(|source| self.core.pose_of(source, self.world));
        pose.filter(|pose| pose.is_finite()).unwrap_or_default()
    }
}
