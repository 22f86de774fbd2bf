//! A character's settings and stock processors as a RON file.

use ns_settings::preset::{self, Refusal};
use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::stock::AnyStock;

/// The contents of a character's preset file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    /// The file's format.
    pub version: u32,
    /// The character's own settings.
    #[serde(default)]
    pub character: Settings,
    /// Its stock processors.
    #[serde(default = "AnyStock::defaults")]
    pub processors: Vec<AnyStock>,
}

impl preset::Preset for Preset {
    const VERSION: u32 = 1;

    fn check(&self) -> Result<(), Refusal> {
        Refusal::check("character", &self.character)?;
        let mut numbered = self.processors.iter().enumerate();
        numbered.try_for_each(|(at, processor)| processor.check(&format!("processors[{at}]")))
    }
}
