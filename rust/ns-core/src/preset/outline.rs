//! Where each field is in a preset's text.
//!
//! An error should name both a field and a line. The parser's errors have only a line and a column,
//! and the checks of the values know only the field. An [`Outline`] finds either from the other.

use super::decimal_comma;
use super::tokens::{Token, tokens};
use super::{BadValue, MAX_LIST_LENGTH, MAX_NESTING_DEPTH, PresetError};

/// A named field, or an item of a list.
struct OutlineEntry<'a> {
    name: EntryName<'a>,
    /// The index of the entry whose value this one is part of.
    parent: Option<usize>,
    /// The offset at which the entry starts.
    start: usize,
    /// The offset of the comma or bracket that ends it.
    end: usize,
}

enum EntryName<'a> {
    Field(&'a str),
    Item(usize),
}

/// A bracket that the scan has opened, and not yet closed.
struct OpenBracket {
    /// The entry whose value the bracket is part of.
    owner: Option<usize>,
    /// The entry inside the bracket that has begun, and not yet ended.
    current: Option<usize>,
    /// How many items there have been so far. `None` unless this is the square bracket of a list.
    item_count: Option<usize>,
}

/// The fields and list items of a text, in the order in which they start.
pub struct Outline<'a> {
    text: &'a str,
    entries: Vec<OutlineEntry<'a>>,
}

impl<'a> Outline<'a> {
    /// Scans any text, well-formed or not, in one pass. It fails only on deep nesting.
    pub fn of(text: &'a str) -> Result<Self, PresetError> {
        let mut outline = Self { text, entries: Vec::new() };
        let mut brackets: Vec<OpenBracket> = Vec::new();
        let mut previous = Token::default();
        for token in tokens(text) {
            if let Some(bracket) = brackets.last_mut() {
                outline.start_or_end_entry(bracket, token, previous);
            }
            match token.text {
                "(" | "[" | "{" if brackets.len() == MAX_NESTING_DEPTH => {
                    let message = format!("brackets nest more than {MAX_NESTING_DEPTH} deep");
                    return Err(outline.error(token.offset, String::new(), message));
                }
                "(" | "[" | "{" => {
                    let owner = brackets.last().and_then(|outer| outer.current.or(outer.owner));
                    let item_count = (token.text == "[").then_some(0);
                    brackets.push(OpenBracket { owner, current: None, item_count });
                }
                ")" | "]" | "}" => {
                    brackets.pop();
                }
                _ => {}
            }
            previous = token;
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
    pub fn first_word_of(&self, field: &str) -> Option<&'a str> {
        let entry = self.top_level(field)?;
        // The first two tokens are the field's name and the colon.
        tokens(&self.text[entry.start..]).nth(2).map(|word| word.text)
    }

    /// Refuses characters that an author cannot see, or that are not what was typed. Comments may
    /// hold anything.
    pub fn check_characters(&self) -> Result<(), PresetError> {
        for Token { offset, text } in tokens(self.text) {
            let is_stray = |first: &char| !first.is_ascii_graphic() && !first.is_alphanumeric();
            let message = if text.contains(char::REPLACEMENT_CHARACTER) {
                "some bytes here are not UTF-8: save the file as UTF-8".to_owned()
            } else if let Some(stray) = text.chars().next().filter(is_stray) {
                let code = u32::from(stray);
                format!(
                    "the character U+{code:04X} has no meaning here: delete it or type it again"
                )
            } else {
                continue;
            };
            return Err(self.error(offset, self.path(self.entry_at(offset)), message));
        }
        Ok(())
    }

    /// Refuses a list with more than [`MAX_LIST_LENGTH`] items.
    pub fn check_list_lengths(&self) -> Result<(), PresetError> {
        let is_one_too_many =
            |entry: &&OutlineEntry| matches!(entry.name, EntryName::Item(MAX_LIST_LENGTH));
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

    /// Turns a bad value into an error at the place of its field. If the text does not have that field,
    /// the place is that of the innermost field that leads to it.
    pub fn refuse(&self, BadValue { field, message }: BadValue) -> PresetError {
        let mut found = None;
        for name in field.split(['.', '[']) {
            let is_next = |entry: &OutlineEntry| {
                entry.parent == found
                    && match entry.name {
                        EntryName::Field(own) => own == name,
                        EntryName::Item(index) => name.trim_end_matches(']').parse() == Ok(index),
                    }
            };
            found = self.entries.iter().position(is_next).or(found);
        }
        let offset = found.map_or(0, |index| self.entries[index].start);
        self.error(offset, field, self.with_hint(message, offset, found))
    }

    /// An error that names the field at `line` and `column`, which are both counted from 1.
    pub fn error_at(&self, line: usize, column: usize, message: String) -> PresetError {
        let start: usize =
            self.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let before = self.text[start..].chars().take(column.saturating_sub(1));
        let offset = start + before.map(char::len_utf8).sum::<usize>();
        // The parser's place may be the gap before the token that it refused.
        let offset = offset + tokens(&self.text[offset..]).next().map_or(0, |token| token.offset);
        let entry = self.entry_at(offset);
        self.error(offset, self.path(entry), self.with_hint(message, offset, entry))
    }

    fn top_level(&self, field: &str) -> Option<&OutlineEntry<'a>> {
        self.entries.iter().find(|entry| {
            entry.parent.is_none() && matches!(entry.name, EntryName::Field(name) if name == field)
        })
    }

    /// The innermost entry that holds `offset`.
    fn entry_at(&self, offset: usize) -> Option<usize> {
        self.entries.iter().rposition(|entry| (entry.start..=entry.end).contains(&offset))
    }

    /// The span of an entry's text, unless there are fields inside it.
    fn span_if_leaf(&self, index: usize) -> Option<std::ops::Range<usize>> {
        let OutlineEntry { start, end, .. } = self.entries[index];
        let is_inner_field = |other: &OutlineEntry| {
            matches!(other.name, EntryName::Field(_)) && start < other.start && other.start < end
        };
        (!self.entries.iter().any(is_inner_field)).then_some(start..end)
    }

    /// Adds the likely cause to the message of an error at `offset`, if there is a decimal comma at
    /// that place or in the value of `entry`.
    fn with_hint(&self, message: String, offset: usize, entry: Option<usize>) -> String {
        // In an entry with fields of its own, a comma may have nothing to do with the error.
        let value = entry.and_then(|index| self.span_if_leaf(index));
        let pairs = decimal_comma::find_all(self.text);
        let cause = pairs.iter().find(|pair| {
            let is_at_error = (pair.span.start..=pair.span.end).contains(&offset);
            is_at_error || value.as_ref().is_some_and(|value| value.contains(&pair.span.start))
        });
        match cause {
            Some(pair) => format!("{message}; {}", pair.hint()),
            None => message,
        }
    }

    /// Starts or ends an entry inside `bracket`, if `token` calls for that.
    fn start_or_end_entry(&mut self, bracket: &mut OpenBracket, token: Token, previous: Token<'a>) {
        let (name, start) = match (token.text, &mut bracket.item_count) {
            ("," | ")" | "]" | "}", _) => {
                if let Some(current) = bracket.current.take() {
                    self.entries[current].end = token.offset;
                }
                return;
            }
            // In a list, any token after the bracket or after a comma starts an item.
            (_, Some(count)) if bracket.current.is_none() => {
                *count += 1;
                (EntryName::Item(*count - 1), token.offset)
            }
            // Elsewhere, a colon shows that the token before it was a field's name.
            (":", None) => (EntryName::Field(previous.text), previous.offset),
            _ => return,
        };
        bracket.current = Some(self.entries.len());
        self.entries.push(OutlineEntry {
            name,
            parent: bracket.owner,
            start,
            end: self.text.len(),
        });
    }

    /// The full name of an entry, such as `wheels[2].tire`.
    fn path(&self, entry: Option<usize>) -> String {
        let Some(entry) = entry.map(|index| &self.entries[index]) else { return String::new() };
        let parent = self.path(entry.parent);
        match entry.name {
            EntryName::Field(name) if parent.is_empty() => name.to_owned(),
            EntryName::Field(name) => format!("{parent}.{name}"),
            EntryName::Item(index) => format!("{parent}[{index}]"),
        }
    }

    fn error(&self, offset: usize, field: String, message: String) -> PresetError {
        let before = &self.text[..offset];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|character| *character != '\n').count() + 1;
        PresetError::At { line, column, field, message }
    }
}
