//! A character's preset: its settings and stock processors as a RON file.

use std::f32::consts::PI;

use ns_core::preset::{self, BadValue};
use serde::{Deserialize, Serialize};

use crate::CharacterSettings;
use crate::stock::StockProcessor;

/// The most processors in a preset. Each runs in every move, so a long list would stall the game.
const MAX_PROCESSORS: usize = 64;

/// The contents of a character's preset file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "Preset", deny_unknown_fields)]
pub struct CharacterPreset {
    /// The version of the file's format.
    #[serde(default = "preset::first_version")]
    pub version: u32,
    /// The character's own settings.
    #[serde(default)]
    pub character: CharacterSettings,
    /// The steepest ground that the character can stand on, in radians. `None` keeps its present limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub floor_max_angle: Option<f32>,
    /// The character's stock processors. `None` stands for those of a new character.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub processors: Option<Vec<StockProcessor>>,
}

impl preset::Preset for CharacterPreset {
    const VERSION: u32 = 1;

    fn check(&self) -> Result<(), BadValue> {
        BadValue::check("character", &self.character)?;
        if let Some(angle) = self.floor_max_angle.filter(|angle| !(0.0..=PI).contains(angle)) {
            let message = format!("it cannot be {angle}: it must be from 0 to 3.14, in radians");
            return Err(BadValue { field: "floor_max_angle".to_owned(), message });
        }
        let processors = self.processors.as_deref().unwrap_or_default();
        BadValue::check_length("processors", processors.len(), MAX_PROCESSORS)?;
        for (index, processor) in processors.iter().enumerate() {
            processor.check(&format!("processors[{index}]"))?;
        }
        Ok(())
    }
}

/// One of the processors that a character has before it loads a preset.
#[derive(Clone, Debug)]
pub struct ExistingProcessor {
    /// Its settings, if it is a stock processor or its script extends one.
    pub stock: Option<StockProcessor>,
    /// Whether it stays on the character, as any processor with a script does.
    pub stays: bool,
}

/// One of the processors that a character has after it has loaded a preset.
#[derive(Clone, Debug, PartialEq)]
pub enum LoadedProcessor {
    /// A new stock processor.
    New(StockProcessor),
    /// The existing processor with this index, as it is.
    Kept(usize),
    /// The existing processor with this index, with the file's settings.
    Updated(usize, StockProcessor),
}

impl CharacterPreset {
    /// The list of processors that replaces a character's `existing` list when it loads this preset.
    ///
    /// 1. Each of the file's processors is paired with an existing one of its kind, if there is one.
    /// 2. A partner with a script stays and takes the file's settings. A new processor beside it
    ///    would override it, or act a second time.
    /// 3. The other processors with scripts stay too, each before the one that it came before.
    pub fn merge_processors(&self, existing: &[ExistingProcessor]) -> Vec<LoadedProcessor> {
        let listed = self.processors.clone().unwrap_or_else(StockProcessor::defaults);
        // 1. Pair up.
        let mut partners = pair_up(&listed, existing);

        // 2. Choose between the file's processor and its partner.
        let mut merged = Vec::new();
        for (stock, partner) in listed.into_iter().zip(&partners) {
            let scripted = partner.filter(|&index| existing[index].stays);
            merged.push(match scripted {
                None => LoadedProcessor::New(stock),
                // A file with no list has no settings to give.
                Some(index) if self.processors.is_none() => LoadedProcessor::Kept(index),
                Some(index) if existing[index].stock.as_ref() == Some(&stock) => {
                    LoadedProcessor::Kept(index)
                }
                Some(index) => LoadedProcessor::Updated(index, stock),
            });
        }

        // 3. Insert the other processors with scripts, going backwards through the existing list.
        let mut next_place = merged.len();
        for (index, processor) in existing.iter().enumerate().rev() {
            if let Some(place) = partners.iter().position(|partner| *partner == Some(index)) {
                next_place = place;
            } else if processor.stays {
                merged.insert(next_place, LoadedProcessor::Kept(index));
                partners.insert(next_place, Some(index));
            }
        }
        merged
    }
}

/// For each of the `listed` processors, the index of the existing one that it stands for.
///
/// Those of one kind pair up in order. If the file has fewer of a kind than the character, those
/// with scripts are left without a partner, because they stay in any case.
fn pair_up(listed: &[StockProcessor], existing: &[ExistingProcessor]) -> Vec<Option<usize>> {
    let mut partners = Vec::new();
    for (place, stock) in listed.iter().enumerate() {
        let is_same_kind = |other: &StockProcessor| other.is_same_kind(stock);
        let listed_count = listed.iter().filter(|other| is_same_kind(other)).count();
        let earlier_count = listed[..place].iter().filter(|other| is_same_kind(other)).count();

        let mut candidates: Vec<usize> = (0..existing.len()).collect();
        candidates.retain(|&index| existing[index].stock.as_ref().is_some_and(is_same_kind));
        // The sort is stable, so it only moves those with scripts to the back, to be cut off first.
        candidates.sort_by_key(|&index| existing[index].stays);
        candidates.truncate(listed_count);
        candidates.sort_unstable();
        partners.push(candidates.get(earlier_count).copied());
    }
    partners
}
