//! Tests that a preset is read in any common encoding, and that an error names its line, column and
//! field.
#![cfg(test)]

use ns_core::preset::{BadValue, Preset, PresetError, read};
use ns_core::{range, unlimited};
use serde::{Deserialize, Serialize};

ns_core::choice! {
    /// Which way.
    pub enum HingeSide {
        /// Left.
        Left,
        /// Right.
        Right,
    }
}

ns_core::table! {
    /// A door.
    pub struct DoorSettings as door_table {
        /// A number.
        open_time: f32 = 0.4, range(0.0, 60.0, "s");
        /// A choice.
        side: HingeSide = HingeSide::Left, unlimited();
        /// Text.
        sign: String = String::new(), unlimited();
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct House {
    version: u32,
    door: DoorSettings,
}

impl Preset for House {
    const VERSION: u32 = 1;

    fn check(&self) -> Result<(), BadValue> {
        BadValue::check("door", &self.door)
    }
}

/// The message of the error from reading `text` as a preset.
fn error_of(text: &str) -> String {
    read::<House>(text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn a_file_is_read_however_an_editor_saved_it() {
    let text = "// Tür\r\n(\r\n\tdoor: (open_time: 12, /* a /* b */ ( */),\r\n) // end";
    let with_byte_order_mark = format!("\u{feff}{text}");
    let files: [Vec<u8>; 6] = [
        text.replace('\n', "").into(),
        text.into(),
        with_byte_order_mark.clone().into(),
        with_byte_order_mark.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        with_byte_order_mark.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.chars().map(|latin| latin as u8).collect(),
    ];
    for file in files {
        assert_eq!(
            read::<House>(&file).unwrap().door,
            DoorSettings { open_time: 12.0, ..DoorSettings::default() }
        );
    }
}

#[test]
fn an_unknown_name_is_located_and_the_nearest_name_is_suggested() {
    assert_eq!(
        error_of("(\r\n  door: (\r\n    side: Left,\r\n    open_tmie: 1,\r\n  ),\r\n)"),
        "line 4, column 5, field door.open_tmie: there is no field open_tmie; the nearest is open_time"
    );
    assert_eq!(
        error_of("(door: (side: right))"),
        "line 1, column 15, field door.side: there is no choice right; the nearest is Right"
    );
}

#[test]
fn a_wrong_value_is_reported_at_its_field() {
    assert_eq!(
        error_of("(door: (sign: \"é, open_time: (\", open_time: 61))"),
        "line 1, column 34, field door.open_time: it cannot be 61.0: it must be from 0 to 60 s"
    );
    assert_eq!(
        error_of("(door: (\n  open_time: \"slow\"))"),
        "line 2, column 14, field door.open_time: expected float"
    );
    assert!(error_of("(door: (open_time: inf))").contains("it cannot be inf"));
    assert!(error_of("(door: (open_time: 1\n  side: Left))").starts_with("line 2, column 3"));
}

#[test]
fn a_character_that_cannot_be_seen_or_read_is_named() {
    assert!(error_of("(door:\u{a0}())").contains("column 7, field door: the character U+00A0"));
    assert!(error_of("(door: (open_time: \u{2212}1))").contains("the character U+2212"));
    let latin_1 = read::<House>(b"(door: (sign: \"T\xFCr\"))").unwrap_err().to_string();
    assert!(latin_1.contains("field door.sign: some bytes here are not UTF-8"), "{latin_1}");
    let text = "// \u{a0}\n(door: (sign: \"Tür\u{a0}門\"))";
    assert_eq!(read::<House>(text.as_bytes()).unwrap().door.sign, "Tür\u{a0}門");
}

#[test]
fn a_decimal_comma_is_named_with_its_fix() {
    assert_eq!(
        error_of("(door: (open_time: 1,5))"),
        "line 1, column 22, field door: expected a name, and found 5; the likely cause is a \
         decimal comma: 1,5 is read as two numbers, so write 1.5"
    );
}

#[test]
fn an_empty_file_has_its_own_error() {
    for text in ["", " // nothing yet\n"] {
        assert_eq!(read::<House>(text.as_bytes()), Err(PresetError::Empty));
    }
}

#[test]
fn a_newer_version_is_reported_before_its_unknown_fields() {
    assert_eq!(
        error_of("(roof: (), version: 2)"),
        "line 1, column 12, field version: it cannot be 2: this build reads 1 to 1"
    );
    assert!(error_of("(version: 0x2)").contains("it cannot be 0x2"));
}

#[test]
fn a_huge_or_deep_file_is_refused() {
    assert_eq!(
        read::<House>(&vec![b' '; (1 << 20) + 1]),
        Err(PresetError::TooLarge((1 << 20) + 1))
    );
    assert_eq!(
        error_of(&"([".repeat(400_000)),
        "line 1, column 65: brackets nest more than 64 deep"
    );
    assert!(error_of(&format!("({})", "a:".repeat(400_000))).contains("no field a"));
}

#[test]
fn a_truncated_file_is_an_error_and_never_a_panic() {
    let text = "(version: 1, /* é */ door: (sign: \"a\\\"é\", side: Right))";
    assert!(read::<House>(text.as_bytes()).is_ok());
    for length in 0..text.len() {
        assert!(read::<House>(&text.as_bytes()[..length]).is_err());
    }
}
