//! Finds numbers that were probably written with a decimal comma.
//!
//! Much of the world writes 3.5 as `3,5`, which RON reads as two numbers. Usually that is an error,
//! whose message should name the cause. In a list of numbers it is well-formed, and must not be
//! misread in silence.

use std::ops::Range;

use super::outline::tokens;

/// Two whole numbers with a comma and no space between them.
pub struct DecimalComma<'a> {
    /// Where it is in the text.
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

/// Every such pair outside comments and strings, from the start of the text to its end.
pub fn find_all(text: &str) -> Vec<DecimalComma<'_>> {
    let tokens: Vec<_> = tokens(text).collect();
    let mut found = Vec::new();
    for window in tokens.windows(3) {
        let &[(start, whole), (_, ","), (fraction_start, fraction)] = window else { continue };
        let has_no_space = start + whole.len() + 1 == fraction_start;
        if has_no_space && is_digits(whole.trim_start_matches(['-', '+'])) && is_digits(fraction) {
            let span = start..fraction_start + fraction.len();
            found.push(DecimalComma { span, whole, fraction });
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
    let mut list_start = None;
    let mut numbers = 0;
    for (at, token) in tokens(text) {
        match (token, list_start) {
            ("[", _) => {
                list_start = Some(at);
                numbers = 0;
            }
            ("]", Some(start)) => {
                let first = pairs.partition_point(|pair| pair.span.start < start);
                let end = pairs.partition_point(|pair| pair.span.start < at);
                let inside = &pairs[first..end];
                let are_apart = inside.windows(2).all(|two| two[0].span.end < two[1].span.start);
                if !inside.is_empty() && are_apart && numbers > 2 {
                    return pairs.into_iter().nth(first);
                }
                list_start = None;
            }
            (",", _) => {}
            _ if is_digits(token) => numbers += 1,
            _ => list_start = None,
        }
    }
    None
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
