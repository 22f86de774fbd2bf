//! Presets: settings as RON files that people edit.
//!
//! A preset is one struct with a `version` field. [`read`] takes the file as any editor may have
//! saved it, and an error says where in it the fault is. It works in these steps:
//!
//! 1. Decode the bytes as text, and make an [`outline`] of where each field is.
//! 2. Check the version, the characters and the lengths of the lists.
//! 3. Parse the text, and check every value.
//! 4. Refuse a list of numbers that seems to use a [`decimal_comma`].

mod decimal_comma;
mod outline;
mod tokens;

use ron::extensions::Extensions;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::outline::Outline;
use crate::Table;

/// The size of the largest file that is read, in bytes.
pub const MAX_FILE_SIZE: usize = 1 << 20;
/// How deep brackets may nest.
pub const MAX_NESTING_DEPTH: usize = 64;
/// How many items any list may have. A curve is the longest list that a preset needs.
pub const MAX_LIST_LENGTH: usize = 4096;
/// An unknown name is cut to this many characters, since the search for a hint grows with its length.
const MAX_NAME_LENGTH: usize = 64;

/// The contents of one kind of preset file.
pub trait Preset: Serialize + DeserializeOwned {
    /// The format that this build writes, and the newest that it reads.
    const VERSION: u32;

    /// Checks every value.
    fn check(&self) -> Result<(), BadValue>;
}

/// The version of a file that names none, for every kind of preset.
pub fn first_version() -> u32 {
    1
}

/// Why a preset does not allow a value that could be parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadValue {
    /// The path of the value's field, such as `wheels[2].tire.friction`.
    pub field: String,
    /// What is wrong.
    pub message: String,
}

impl BadValue {
    /// Checks the table that a preset holds in `field`, which is empty for the preset's top level.
    pub fn check(field: &str, table: &impl Table) -> Result<(), Self> {
        table.check().map_err(|error| Self {
            field: [field, error.name].join(".").trim_start_matches('.').to_owned(),
            message: format!("it cannot be {}: it must be {}", error.value, error.allowed),
        })
    }

    /// Checks that the list in `field`, which has `length` items, has no more than `max`.
    pub fn check_length(field: &str, length: usize, max: usize) -> Result<(), Self> {
        if length <= max {
            return Ok(());
        }
        let message = format!("it has {length} items, and may have {max}");
        Err(Self { field: field.to_owned(), message })
    }
}

/// Why a file could not be read as a preset.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum PresetError {
    #[error("the file has {0} bytes, and a preset may have {MAX_FILE_SIZE} (1 MB)")]
    TooLarge(u64),
    #[error("the file is empty, and a preset is a list of fields in round brackets")]
    Empty,
    #[error("line {line}, column {column}{}: {message}", in_field(field))]
    At { line: usize, column: usize, field: String, message: String },
}

fn in_field(field: &str) -> String {
    if field.is_empty() { String::new() } else { format!(", field {field}") }
}

/// Reads and checks a preset.
pub fn read<P: Preset>(bytes: &[u8]) -> Result<P, PresetError> {
    if bytes.len() > MAX_FILE_SIZE {
        return Err(PresetError::TooLarge(bytes.len() as u64));
    }
    let text = decode(bytes);
    let outline = Outline::of(&text)?;
    if outline.is_blank() {
        return Err(PresetError::Empty);
    }
    // The version is checked before the parsing, or a newer file would be blamed for its new fields.
    check_version(&outline, P::VERSION)?;
    outline.check_characters()?;
    outline.check_list_lengths()?;
    let preset: P = options().from_str(&text).map_err(|error| {
        let place = error.span.start;
        outline.error_at(place.line, place.col, explain(&error.code))
    })?;
    preset.check().map_err(|bad_value| outline.refuse(bad_value))?;
    outline.check_number_lists()?;
    Ok(preset)
}

fn check_version(outline: &Outline, newest: u32) -> Result<(), PresetError> {
    let Some(version) = outline.first_word_of("version") else { return Ok(()) };
    if version.parse().is_ok_and(|number| (1..=newest).contains(&number)) {
        return Ok(());
    }
    let version = shortened(version);
    let message = format!("it cannot be {version}: this build reads 1 to {newest}");
    Err(outline.refuse(BadValue { field: "version".to_owned(), message }))
}

/// Whether the file has one of these fields at its top level, even if it is not well-formed.
pub fn has_field(bytes: &[u8], names: &[&str]) -> bool {
    let text = decode(bytes);
    Outline::of(&text).is_ok_and(|outline| names.iter().any(|name| outline.has_field(name)))
}

/// A preset as text, with every field. It fails if [`read`] would refuse that text, so that a good
/// file is never replaced with one that cannot be loaded. The error is a message for the game's author.
pub fn write<P: Preset>(preset: &P) -> Result<String, String> {
    let style = ron::ser::PrettyConfig::new().new_line("\n").compact_arrays(true);
    let text = options().to_string_pretty(preset, style);
    let text = text.map_err(|error| error.to_string())? + "\n";
    match read::<P>(text.as_bytes()) {
        Ok(_) => Ok(text),
        // A line and a column mean nothing in a file that is not written.
        Err(PresetError::At { field, message, .. }) => Err(format!("field {field}: {message}")),
        Err(other) => Err(other.to_string()),
    }
}

fn options() -> ron::Options {
    ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME)
}

/// The file as text, with one kind of line ending: a lone carriage return would not end a comment.
fn decode(bytes: &[u8]) -> String {
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(bytes);
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The start of a word from the file, for a message.
fn shortened(word: &str) -> String {
    word.chars().take(MAX_NAME_LENGTH).collect()
}

/// The parser's error, in words for the preset's author.
fn explain(error: &ron::Error) -> String {
    let unknown = |kind: &str, found: &str, known: &[&str]| {
        let found = shortened(found);
        let nearest = known.iter().min_by_key(|name| name_distance(&found, name));
        let hint = nearest.map(|name| format!("; the nearest is {name}")).unwrap_or_default();
        format!("there is no {kind} {found}{hint}")
    };
    match error {
        ron::Error::NoSuchStructField { expected, found, .. } => unknown("field", found, expected),
        ron::Error::NoSuchEnumVariant { expected, found, .. } => unknown("choice", found, expected),
        ron::Error::ExpectedNamedStructLike(_) => "expected fields in round brackets".to_owned(),
        // The parser would suggest a raw identifier, and no preset has one.
        ron::Error::SuggestRawIdentifier(found) => {
            let found = shortened(found);
            format!("expected a name, and found {found}")
        }
        other => {
            let mut message = other.to_string();
            if let Some(first) = message.get_mut(..1) {
                first.make_ascii_lowercase();
            }
            message
        }
    }
}

/// How unlike two names are: the characters that are not in their longest common subsequence.
/// Unlike an edit distance, it finds `gear_ratios` from `ratios`.
fn name_distance(a: &str, b: &str) -> usize {
    // One row of the usual table: the length in common between the part of `a` that has been read
    // and each prefix of `b`.
    let mut common = vec![0; b.len() + 1];
    for a_byte in a.bytes() {
        let mut diagonal = 0;
        for (index, b_byte) in b.bytes().enumerate() {
            let above = common[index + 1];
            let is_same = a_byte.eq_ignore_ascii_case(&b_byte);
            common[index + 1] = if is_same { diagonal + 1 } else { above.max(common[index]) };
            diagonal = above;
        }
    }
    a.len() + b.len() - 2 * common[b.len()]
}
