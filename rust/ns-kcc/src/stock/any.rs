//! Any stock processor as a value, for presets and saved states.

use ns_core::preset::Refusal;
use serde::{Deserialize, Serialize};

use super::{
    Crouch, Environment, Gravity, GroundSnap, Launch, Platform, Push, Speed, Sprint, StepUp,
};

/// How many groups a processor in a file may have.
const MAX_GROUPS: usize = 256;

macro_rules! any_stock {
    ($($name:ident)*) => {
        /// One of the stock processors. Files name each by its variant.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[allow(missing_docs, reason = "each is named after its processor")]
        pub enum StockProcessor {
            $($name($name),)*
        }

        impl StockProcessor {
            /// The processor, whichever it is.
            pub fn as_stock(&self) -> &dyn super::NativeProcessor {
                match self {
                    $(Self::$name(settings) => settings,)*
                }
            }

            /// Checks every value; `field` is the processor's place in its file.
            pub fn check(&self, field: &str) -> Result<(), Refusal> {
                match self {
                    $(Self::$name(settings) => {
                        let groups = format!("{field}.groups");
                        Refusal::check_length(&groups, settings.groups.len(), MAX_GROUPS)?;
                        Refusal::check(field, settings)
                    })*
                }
            }
        }
    };
}

any_stock!(Environment StepUp GroundSnap Platform Push Sprint Crouch Speed Gravity Launch);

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

    /// Whether both are the same processor, whatever their settings.
    pub fn is_same_kind(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    /// One line of RON. It names each setting, so it still reads after settings are added.
    pub fn to_text(&self) -> String {
        // Settings are plain data, which always has a form in RON.
        ron::to_string(self).unwrap_or_default()
    }

    /// The processor that [`Self::to_text`] wrote.
    pub fn from_text(text: &str) -> Option<Self> {
        ron::from_str(text).ok().filter(|stock: &Self| stock.check("").is_ok())
    }
}
