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
mod crouch;
mod environment;
mod gravity;
mod ground_snap;
mod launch;
mod list;
mod platform;
mod push;
mod scripted;
mod speed;
mod sprint;
mod step_up;

use godot::prelude::*;
use ns_kcc::stock::{self, NativeProcessor, StockProcessor};
use stock_class;

pub use self::claims::ProcessorClaims;
pub use self::list::ProcessorList;
use crate::support::settings::{EditTracker, SharedSettings, Subscription};

/// Declares what depends on the list of stock processors. Each entry is the processor's name in `ns-kcc`,
/// and then its class.
macro_rules! natives {
    ($($name:ident: $module:ident::$class:ident,)*) => {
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
                $(if let Ok(processor) = object.clone().try_cast::<$module::$class>() {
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
                    let processor = $module::$class::new_gd();
                    processor.bind().settings.edit(|own| *own = settings);
                    processor.upcast()
                })*
            };
            resource.set_local_to_scene(true);
            resource
        }
    };
}

natives! {
    Environment: environment::KCCEnvironmentProcessor,
    StepUp: step_up::KCCStepUpProcessor,
    GroundSnap: ground_snap::KCCGroundSnapProcessor,
    Platform: platform::KCCPlatformProcessor,
    Push: push::KCCPushProcessor,
    Sprint: sprint::KCCSprintProcessor,
    Crouch: crouch::KCCCrouchProcessor,
    Speed: speed::KCCSpeedProcessor,
    Gravity: gravity::KCCGravityProcessor,
    Launch: launch::KCCLaunchProcessor,
}

/// The settings of `value`, if it is a stock processor or its script extends one.
pub fn as_stock(value: &Variant) -> Option<StockProcessor> {
    NativePart::of(&value.try_to().ok()?)?.to_stock()
}

/// The settings of `value`, if it is a stock processor with no script.
pub fn as_plain_stock(value: &Variant) -> Option<StockProcessor> {
    let object = value.try_to::<Gd<Object>>().ok()?;
    if object.get_script().is_some() {
        return None;
    }
    NativePart::of(&object)?.to_stock()
}
