//! The processor resources.
//!
//! godot-rust cannot derive one class of an extension from another, so each extends `Resource`, and
//! [`NativePart`] is what they have in common.

/// Declares a processor's Godot class from its table of settings. Any constants and methods go in braces.
macro_rules! stock_class {
    (ns_kcc::$listing:ident => $table:ident; $(#[$($help:tt)*])* $class:ident $({ $($items:tt)* })?) => {
        use godot::prelude::*;
        use ns_kcc::stock::$table;

        $crate::support::settings::settings_class! {
            ns_kcc::$listing => $table;
            $(#[$($help)*])*
            #[class(init, tool, base = Resource)]
            pub struct $class {}
        }

        impl $crate::support::settings::Configured for $class {}

        #[godot_api]
        impl $class {
            $($($items)*)?
        }
    };
}

mod claims;
mod list;
mod scripted;

use godot::prelude::*;
use ns_kcc::stock::{self, NativeProcessor, StockProcessor};
use stock_class;

pub use self::claims::ProcessorClaims;
pub use self::list::ProcessorList;
use crate::support::settings::{EditTracker, SharedSettings, Subscription};

/// Declares the class of each stock processor, and all that depends on the list of them. A row names the
/// class, and then the processor and its table of settings in `ns-kcc`. Any constants go in braces.
macro_rules! stock_classes {
    ($($(#[$($help:tt)*])* $class:ident($name:ident, $table:ident) $({ $($items:tt)* })?)*) => {
        $(mod $table {
            super::stock_class! { ns_kcc::$table => $name; $(#[$($help)*])* $class $({ $($items)* })? }
        })*

        /// The settings of a processor resource of any class. They are also its [`NativeProcessor`].
        pub enum NativePart {
            Scripted(SharedSettings<stock::Scripted>),
            $($name(SharedSettings<stock::$name>),)*
        }

        /// The classes that the inspector offers for a list of processors.
        const CLASS_NAMES: &str = concat!("KCCProcessor" $(, ",", stringify!($class))*);

        impl NativePart {
            /// Returns `None` if `object` is not a processor.
            pub fn of(object: &Gd<Object>) -> Option<Self> {
                $(if let Ok(processor) = object.clone().try_cast::<$table::$class>() {
                    return Some(Self::$name(processor.bind().settings.clone()));
                })*
                let processor = object.clone().try_cast::<scripted::KCCProcessor>().ok()?;
                Some(Self::Scripted(processor.bind().settings.clone()))
            }

            /// Calls `visit` with the settings, which are locked meanwhile.
            pub fn with<R>(&self, visit: impl FnOnce(&dyn NativeProcessor) -> R) -> R {
                match self {
                    Self::Scripted(settings) => settings.with(|it| visit(it)),
                    $(Self::$name(settings) => settings.with(|it| visit(it)),)*
                }
            }

            /// Reports each edit of the processor's settings to `tracker`.
            pub fn subscribe(&self, tracker: &EditTracker) -> Subscription {
                match self {
                    Self::Scripted(settings) => settings.subscribe(tracker),
                    $(Self::$name(settings) => settings.subscribe(tracker),)*
                }
            }

            /// Gives the processor the settings of `stock`, if that is of its kind.
            pub fn set_stock(&self, stock: StockProcessor) {
                match (self, stock) {
                    $((Self::$name(settings), StockProcessor::$name(new)) => {
                        settings.edit(|own| *own = new);
                    })*
                    _ => {}
                }
            }

            /// A copy of a stock processor's settings.
            pub fn to_stock(&self) -> Option<StockProcessor> {
                match self {
                    Self::Scripted(_) => None,
                    $(Self::$name(settings) => Some(StockProcessor::$name(settings.get())),)*
                }
            }
        }

        /// A new resource with these settings. Each instance of a scene gets a copy of its own.
        pub fn new_resource(stock: StockProcessor) -> Gd<Resource> {
            let mut resource: Gd<Resource> = match stock {
                $(StockProcessor::$name(settings) => {
                    let processor = $table::$class::new_gd();
                    processor.bind().settings.edit(|own| *own = settings);
                    processor.upcast()
                })*
            };
            resource.set_local_to_scene(true);
            resource
        }
    };
}

stock_classes! {
    /// Makes a [KCC] walk, fall and jump.
    ///
    /// In [code]prepare_data[/code] it sets the base speed and runs six nested stages, in which other processors change the result. Only the first environment runs: put a second one in a zone to make ice or water.
    KCCEnvironmentProcessor(Environment, environment_table)

    /// Lets a [KCC] walk up steps with no loss of speed.
    KCCStepUpProcessor(StepUp, step_up_table)

    /// Keeps a [KCC] on the ground down stairs and over crests, and lets it go at ledges.
    KCCGroundSnapProcessor(GroundSnap, ground_snap_table)

    /// Lets a [KCC] ride any body that moves, and conveyors.
    ///
    /// Move a platform in the physics process: from [method Node._physics_process], or with a tween or an animation in physics mode. A conveyor is a [StaticBody3D] with a constant velocity.
    KCCPlatformProcessor(Platform, platform_table)

    /// Lets a [KCC] push the rigid bodies that it walks into.
    KCCPushProcessor(Push, push_table)

    /// Speeds a [KCC] up while its input [code]sprint[/code] is true, unless it crouches.
    KCCSprintProcessor(Sprint, sprint_table)

    /// Keeps a [KCC] low while its input [code]crouch[/code] is true, and then until it has room to stand.
    KCCCrouchProcessor(Crouch, crouch_table)

    /// Slows a [KCC] down or speeds it up: mud in a zone, or a boost as a modifier.
    KCCSpeedProcessor(Speed, speed_table)

    /// Replaces the gravity on a [KCC]: a gravity zone or a planet.
    ///
    /// Of several, only the first runs.
    KCCGravityProcessor(Gravity, gravity_table) {
        /// For [member mode]: gravity points along [member direction].
        #[constant]
        const MODE_DIRECTION: i32 = ns_kcc::stock::GravityMode::Direction as i32;
        /// For [member mode]: gravity points to [member center].
        #[constant]
        const MODE_POINT: i32 = ns_kcc::stock::GravityMode::Point as i32;
    }

    /// Throws a [KCC] once, as it begins to act on it: a jump pad.
    KCCLaunchProcessor(Launch, launch_table)

    /// Lets a [KCC] climb on to a ledge, or vault over a low wall, that it jumps at.
    ///
    /// The character must be steered towards the wall. It climbs only where its capsule has room all the way, and it holds on to a ledge that moves.
    KCCMantleProcessor(Mantle, mantle_table)

    /// Makes its [KCCProcessorProvider] a ladder. The scene [code]prefabs/ladder.tscn[/code] has one.
    ///
    /// Put the provider at the ladder's foot, with its -Z towards the wall, under an area that reaches half a metre beyond the ladder on all sides. A [KCC] gets on from the bottom, the top, the side or a jump. Input towards the wall climbs, input away from it descends, and a jump lets go.
    KCCLadderProcessor(Ladder, ladder_table)

    /// Makes its [KCCProcessorProvider] water. The scene [code]prefabs/water.tscn[/code] has one.
    ///
    /// Put the provider at the surface, under an area that fills the water. A [KCC] floats, and climbs out at an edge that it swims against. It dives while its input [code]crouch[/code] is true, or along a look that is steeply down.
    KCCSwimProcessor(Swim, swim_table)

    /// Lets a sprinting [KCC] slide while its input [code]crouch[/code] is true. A slide is faster downhill.
    ///
    /// A [KCCCrouchProcessor] keeps the capsule low meanwhile.
    KCCSlideProcessor(Slide, slide_table)

    /// Moves a [KCC] by the root motion of its [member KCC.root_motion_source], in place of its walk. That is predicted, and vertical motion counts.
    ///
    /// The motion travels as the input [code]root_motion[/code], a velocity in the character's own space. A client can send any value, so keep the limits as low as your animations allow.
    KCCRootMotionProcessor(RootMotion, root_motion_table)

    /// Knocks a [KCC] down when a vehicle or a rigid body hits it hard, and has it get up again where there is room.
    KCCKnockDownProcessor(KnockDown, knock_down_table)
}

/// The settings of `value`, if it is a stock processor or its script extends one.
pub fn as_stock(value: &Variant) -> Option<StockProcessor> {
    NativePart::of(&value.try_to().ok()?)?.to_stock()
}

/// The settings of `value`, if it is a stock processor with no script.
pub fn as_plain_stock(value: &Variant) -> Option<StockProcessor> {
    let object = value.try_to::<Gd<Object>>().ok()?;
    if object.get_script().is_some() { None } else { as_stock(value) }
}
