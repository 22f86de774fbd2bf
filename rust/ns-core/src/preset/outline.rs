//! Where each field is in a preset's text. The parser knows places but no fields, and a check of
//! the values knows fields but no places.

use super::decimal_comma;
use super::{DEEPEST_NESTING, MAX_LIST_LENGTH, PresetError, Refusal};

/// A named field, or an item of a list.
struct Entry<'a> {
    name: Name<'a>,
    parent: Option<usize>,
    /// Where it starts, and where the comma or bracket after it is.
    start: usize,
    end: usize,
}

enum Name<'a> {
    Field(&'a str),
    Item(usize),
}

/// An open bracket.
struct Level {
    /// The entry whose value it is part of.
    owner: Option<usize>,
    /// The entry in it that has not yet ended.
    open: Option<usize>,
    /// How many items it has had, if it is a list.
    items: Option<usize>,
}

pub struct Outline<'a> {
    text: &'a str,
    entries: Vec<Entry<'a>>,
}

impl<'a> Outline<'a> {
    /// Scans any text, well-formed or not, in one pass. It fails only on deep nesting.
    pub fn of(text: &'a str) -> Result<Self, PresetError> {
        let mut outline = Self { text, entries: Vec::new() };
        let mut levels: Vec<Level> = Vec::new();
        let mut last = (0, "");
        for (at, token) in tokens(text) {
            if let Some(level) = levels.last_mut() {
                outline.note(level, (at, token), last);
            }
            match token {
                "(" | "[" | "{" if levels.len() == DEEPEST_NESTING => {
                    let message = format!("brackets nest more than {DEEPEST_NESTING} deep");
                    return Err(outline.error(at, String::new(), message));
                }
                "(" | "[" | "{" => {
                    let owner = levels.last().and_then(|level| level.open.or(level.owner));
                    levels.push(Level { owner, open: None, items: (token == "[").then_some(0) });
                }
                ")" | "]" | "}" => drop(levels.pop()),
                _ => {}
            }
            last = (at, token);
        }
        Ok(outline)
    }

    /// Whether the text holds nothing but spaces and comments.
    pub fn is_blank(&self) -> bool {
        tokens(self.text).next().is_none()
    }

    /// Whether the top level has this field.
    pub fn has_field(&self, field: &str) -> bool {
        self.top_level(field).is_some()
    }

    /// The first word of the value of a field of the top level.
    pub fn word(&self, field: &str) -> Option<&'a str> {
        let entry = self.top_level(field)?;
        tokens(&self.text[entry.start..]).nth(2).map(|(_, word)| word)
    }

    /// Refuses characters that an author cannot see, or that are not what was typed. Comments may
    /// hold anything.
    pub fn check_characters(&self) -> Result<(), PresetError> {
        for (at, token) in tokens(self.text) {
            let is_stray = |it: &char| !it.is_ascii_graphic() && !it.is_alphanumeric();
            let message = if token.contains(char::REPLACEMENT_CHARACTER) {
                "some bytes here are not UTF-8: save the file as UTF-8".to_owned()
            } else if let Some(stray) = token.chars().next().filter(is_stray) {
                let code = u32::from(stray);
                format!(
                    "the character U+{code:04X} has no meaning here: delete it or type it again"
                )
            } else {
                continue;
            };
            return Err(self.error(at, self.path(self.entry_at(at)), message));
        }
        Ok(())
    }

    /// Refuses a list with more than [`MAX_LIST_LENGTH`] items.
    pub fn check_list_lengths(&self) -> Result<(), PresetError> {
        let is_one_too_many = |entry: &&Entry| matches!(entry.name, Name::Item(MAX_LIST_LENGTH));
        let Some(item) = self.entries.iter().find(is_one_too_many) else { return Ok(()) };
        let message = format!("it has more than {MAX_LIST_LENGTH} items, which no list may have");
        Err(self.error(item.start, self.path(item.parent), message))
    }

    /// Refuses a list of numbers that seems to be written with decimal commas.
    pub fn check_number_lists(&self) -> Result<(), PresetError> {
        let Some(pair) = decimal_comma::find_in_ambiguous_list(self.text) else { return Ok(()) };
        let list = self.entry_at(pair.span.start).and_then(|item| self.entries[item].parent);
        let message = format!(
            "only some of its commas have a space after them; {} (if they are two numbers, put a \
             space between them)",
            pair.hint()
        );
        Err(self.error(pair.span.start, self.path(list), message))
    }

    /// Places a refusal at its field.
    pub fn refuse(&self, Refusal { field, message }: Refusal) -> PresetError {
        let mut found = None;
        for name in field.split(['.', '[']) {
            let is_next = |entry: &Entry| {
                entry.parent == found
                    && match entry.name {
                        Name::Field(own) => own == name,
                        Name::Item(index) => name.trim_end_matches(']').parse() == Ok(index),
                    }
            };
            found = self.entries.iter().position(is_next).or(found);
        }
        let at = found.map_or(0, |index| self.entries[index].start);
        self.error(at, field, self.with_hint(message, at, found))
    }

    /// Names the field at a place, both counted from 1.
    pub fn error_at(&self, line: usize, column: usize, message: String) -> PresetError {
        let start: usize =
            self.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let before = self.text[start..].chars().take(column.saturating_sub(1));
        let at = start + before.map(char::len_utf8).sum::<usize>();
        // The parser's place may be the gap before the token that it refused.
        let at = at + tokens(&self.text[at..]).next().map_or(0, |(gap, _)| gap);
        let entry = self.entry_at(at);
        self.error(at, self.path(entry), self.with_hint(message, at, entry))
    }

    fn top_level(&self, field: &str) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| {
            entry.parent.is_none() && matches!(entry.name, Name::Field(name) if name == field)
        })
    }

    /// The innermost entry that holds the offset `at`.
    fn entry_at(&self, at: usize) -> Option<usize> {
        self.entries.iter().rposition(|entry| (entry.start..=entry.end).contains(&at))
    }

    /// Adds the likely cause to the message of an error at `at`, if there is a decimal comma at that
    /// place or in the value of `entry`.
    fn with_hint(&self, message: String, at: usize, entry: Option<usize>) -> String {
        // In an entry with fields of its own, a comma may have nothing to do with the error.
        let value = entry.map(|index| self.entries[index].start..self.entries[index].end);
        let value = value.filter(|value| {
            let is_field = |other: &Entry| matches!(other.name, Name::Field(_));
            let is_inside = |other: &Entry| value.start < other.start && other.start < value.end;
            !self.entries.iter().any(|other| is_field(other) && is_inside(other))
        });
        let pairs = decimal_comma::find_all(self.text);
        let cause = pairs.iter().find(|pair| {
            let is_at_error = (pair.span.start..=pair.span.end).contains(&at);
            is_at_error || value.as_ref().is_some_and(|value| value.contains(&pair.span.start))
        });
        match cause {
            Some(pair) => format!("{message}; {}", pair.hint()),
            None => message,
        }
    }

    /// Starts or ends an entry of `level` at `token`, which follows `last`.
    fn note(&mut self, level: &mut Level, (at, token): (usize, &str), last: (usize, &'a str)) {
        let (name, start) = match (token, &mut level.items) {
            ("," | ")" | "]" | "}", _) => {
                if let Some(open) = level.open.take() {
                    self.entries[open].end = at;
                }
                return;
            }
            (_, Some(count)) if level.open.is_none() => {
                *count += 1;
                (Name::Item(*count - 1), at)
            }
            (":", None) => (Name::Field(last.1), last.0),
            _ => return,
        };
        level.open = Some(self.entries.len());
        self.entries.push(Entry { name, parent: level.owner, start, end: self.text.len() });
    }

    fn path(&self, entry: Option<usize>) -> String {
        let Some(entry) = entry.map(|index| &self.entries[index]) else { return String::new() };
        let parent = self.path(entry.parent);
        match entry.name {
            Name::Field(name) if parent.is_empty() => name.to_owned(),
            Name::Field(name) => format!("{parent}.{name}"),
            Name::Item(index) => format!("{parent}[{index}]"),
        }
    }

    fn error(&self, at: usize, field: String, message: String) -> PresetError {
        let before = &self.text[..at];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|it| *it != '\n').count() + 1;
        PresetError::At { line, column, field, message }
    }
}

/// Words, strings and single marks, each after its offset. Comments and spaces are left out.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_in_word = |it: char| it.is_alphanumeric() || "_.+-".contains(it);
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = &text[at..];
            let first = rest.chars().next()?;
            let (length, counts) = match first {
                _ if rest.starts_with("//") => (rest.find('\n'), false),
                _ if rest.starts_with("/*") => (comment_length(rest), false),
                '"' => (string_length(rest), true),
                _ if is_in_word(first) => (rest.find(|it| !is_in_word(it)), true),
                _ => (Some(first.len_utf8()), !is_space(first)),
            };
            let token = (at, &rest[..length.unwrap_or(rest.len())]);
            at += token.1.len();
            if counts {
                return Some(token);
            }
        }
    })
}

/// Whether RON skips this character. It does not skip a no-break space, as `is_whitespace` would.
fn is_space(character: char) -> bool {
    matches!(
        character,
        ' ' | '\t'..='\r' | '\u{85}' | '\u{200E}' | '\u{200F}' | '\u{2028}' | '\u{2029}'
    )
}

/// Block comments nest.
fn comment_length(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (0, 0);
    loop {
        (depth, at) = match text.as_bytes().get(at..at + 2)? {
            b"/*" => (depth + 1, at + 2),
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
}

fn string_length(text: &str) -> Option<usize> {
    let mut at = 1;
    loop {
        at += match text.as_bytes().get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => 2,
            _ => 1,
        };
    }
}
