//! Splits a preset's text into tokens, even if it is not well-formed.

/// A word, a number, a string with its quotes, or one punctuation mark.
#[derive(Clone, Copy, Default)]
pub struct Token<'a> {
    /// The offset of its first byte in the whole text.
    pub offset: usize,
    pub text: &'a str,
}

/// The tokens of `text`. Comments and spaces are left out.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = &text[offset..];
            let first = rest.chars().next()?;
            // A length of `None` means that the token or comment runs to the end of the text.
            let (length, is_token) = match first {
                _ if rest.starts_with("//") => (rest.find('\n'), false),
                _ if rest.starts_with("/*") => (block_comment_length(rest), false),
                '"' => (string_length(rest), true),
                _ if is_in_word(first) => (rest.find(|next| !is_in_word(next)), true),
                _ => (Some(first.len_utf8()), !is_space(first)),
            };
            let token = Token { offset, text: &rest[..length.unwrap_or(rest.len())] };
            offset += token.text.len();
            if is_token {
                return Some(token);
            }
        }
    })
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "_.+-".contains(character)
}

/// Whether RON skips this character. It does not skip a no-break space, as `is_whitespace` would.
fn is_space(character: char) -> bool {
    matches!(
        character,
        ' ' | '\t'..='\r' | '\u{85}' | '\u{200E}' | '\u{200F}' | '\u{2028}' | '\u{2029}'
    )
}

/// The length of the block comment that `text` begins with. Such comments can be nested.
fn block_comment_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let mut length = 0;
    loop {
        match text.as_bytes().get(length..length + 2)? {
            b"/*" => depth += 1,
            b"*/" => depth -= 1,
            _ => {
                length += 1;
                continue;
            }
        }
        length += 2;
        if depth == 0 {
            return Some(length);
        }
    }
}

/// The length of the string that `text` begins with, including both quotes.
fn string_length(text: &str) -> Option<usize> {
    let mut length = 1;
    loop {
        match text.as_bytes().get(length)? {
            b'"' => return Some(length + 1),
            b'\\' => length += 2,
            _ => length += 1,
        }
    }
}
