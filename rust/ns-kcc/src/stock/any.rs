//! An enum of all stock processors, so that presets and saved states can hold any of them.

use ns_core::preset::BadValue;
use serde::{Deserialize, Serialize};

use super::{
    Crouch, Environment, Gravity, GroundSnap, KnockDown, Ladder, Launch, Mantle, Platform, Push,
    RootMotion, Slide, Speed, Sprint, StepUp, Swim,
};

/// How many groups a processor in a file may have.
const MAX_GROUPS: usize = 256;

/// Copies a processor's settings.
pub trait ToStock {
    /// The copy, or `None` if the processor is not a stock one.
    fn to_stock(&self) -> Option<StockProcessor>;
}

impl ToStock for super::Scripted {
    fn to_stock(&self) -> Option<StockProcessor> {
        None
    }
}

/// Declares [`StockProcessor`], with a variant for each name.
macro_rules! stock_processors {
    ($($name:ident)*) => {
        /// One of the stock processors. Files name each by its variant.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[allow(missing_docs, reason = "each is named after its processor")]
        pub enum StockProcessor {
            $($name($name),)*
        }

        $(impl ToStock for $name {
            fn to_stock(&self) -> Option<StockProcessor> {
                Some(StockProcessor::$name(self.clone()))
            }
        })*

        impl StockProcessor {
            /// The processor as a trait object.
            pub fn as_native(&self) -> &dyn super::NativeProcessor {
                match self {
                    $(Self::$name(settings) => settings,)*
                }
            }

            /// Checks every setting. `field` is the processor's place in its file, for the message.
            pub fn check(&self, field: &str) -> Result<(), BadValue> {
                match self {
                    $(Self::$name(settings) => {
                        let groups = format!("{field}.groups");
                        BadValue::check_length(&groups, settings.groups.len(), MAX_GROUPS)?;
                        BadValue::check(field, settings)
                    })*
                }
            }
        }
    };
}

stock_processors!(
    Environment StepUp GroundSnap Platform Push Sprint Crouch Speed Gravity Launch
    Mantle Ladder Swim Slide RootMotion KnockDown
);

impl StockProcessor {
    /// The processors of a new character.
    pub fn defaults() -> Vec<Self> {
        vec![
            Self::Environment(Environment::default()),
            Self::StepUp(StepUp::default()),
            Self::GroundSnap(GroundSnap::default()),
            Self::Platform(Platform::default()),
            Self::Push(Push::default()),
            Self::Sprint(Sprint::default()),
        ]
    }

    /// Whether both are the same kind of processor, whatever their settings.
    pub fn is_same_kind(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    /// The processor as one line of RON. That names each setting, so it can still be read after more
    /// settings have been added.
    pub fn to_text(&self) -> String {
        // Settings are plain data, which always has a form in RON.
        ron::to_string(self).unwrap_or_default()
    }

    /// The processor that [`Self::to_text`] wrote.
    pub fn from_text(text: &str) -> Option<Self> {
        ron::from_str(text).ok().filter(|stock: &Self| stock.check("").is_ok())
    }
}
