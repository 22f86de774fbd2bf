//! Finds numbers that were probably written with a decimal comma.
//!
//! Much of the world writes 3.5 as `3,5`, which RON reads as two numbers. Usually that is an error,
//! whose message should name the cause. In a list of numbers it is well-formed, and must not be
//! misread in silence.

use std::ops::Range;

use super::tokens::{Token, tokens};

/// Two whole numbers with a comma and no space between them.
pub struct DecimalComma<'a> {
    /// Where the two numbers and the comma are in the text.
    pub span: Range<usize>,
    whole: &'a str,
    fraction: &'a str,
}

impl DecimalComma<'_> {
    /// A clause for an error message, with the fix.
    pub fn hint(&self) -> String {
        let Self { whole, fraction, .. } = self;
        let mut hint = format!(
            "the likely cause is a decimal comma: {whole},{fraction} is read as two numbers, so \
             write {whole}.{fraction}"
        );
        if fraction.len() == 3 {
            hint += &format!(", or {whole}{fraction} if the comma separates thousands");
        }
        hint
    }
}

/// Every [`DecimalComma`] outside comments and strings, from the start of the text to its end.
pub fn find_all(text: &str) -> Vec<DecimalComma<'_>> {
    let tokens: Vec<_> = tokens(text).collect();
    let mut found = Vec::new();
    for window in tokens.windows(3) {
        let &[whole, Token { text: ",", .. }, fraction] = window else { continue };
        let has_no_space = whole.offset + whole.text.len() + 1 == fraction.offset;
        let are_numbers =
            is_digits(whole.text.trim_start_matches(['-', '+'])) && is_digits(fraction.text);
        if has_no_space && are_numbers {
            let span = whole.offset..fraction.offset + fraction.text.len();
            found.push(DecimalComma { span, whole: whole.text, fraction: fraction.text });
        }
    }
    found
}

/// The first pair in a list such as `[4,3, 2,1]`, whose spaces show that it may have two meanings.
///
/// `[4, 3, 2, 1]` and `[4,3,2,1]` space all their commas alike, and the author of `[4,3, 2.5]`
/// knows the decimal point. Those lists mean what they say.
pub fn find_in_ambiguous_list(text: &str) -> Option<DecimalComma<'_>> {
    let pairs = find_all(text);
    // The start of the list that is being read, for as long as it has held only whole numbers.
    let mut list_start = None;
    let mut number_count = 0;
    for Token { offset, text: token } in tokens(text) {
        match (token, list_start) {
            ("[", _) => {
                list_start = Some(offset);
                number_count = 0;
            }
            ("]", Some(start)) => {
                let first = pairs.partition_point(|pair| pair.span.start < start);
                let end = pairs.partition_point(|pair| pair.span.start < offset);
                let inside = &pairs[first..end];
                // In `[4,3,2,1]` the pairs overlap, because no comma has a space.
                let are_apart = inside.windows(2).all(|two| two[0].span.end < two[1].span.start);
                if !inside.is_empty() && are_apart && number_count > 2 {
                    return pairs.into_iter().nth(first);
                }
                list_start = None;
            }
            (",", _) => {}
            _ if is_digits(token) => number_count += 1,
            _ => list_start = None,
        }
    }
    None
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
