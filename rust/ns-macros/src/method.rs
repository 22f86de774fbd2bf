//! Reading an exported method's signature, and writing its check.

use proc_macro::{Delimiter, Ident, TokenStream, TokenTree};

const ANY_THREAD: &str = "any_thread";
const MAIN_THREAD: &str = "main_thread";
const THREAD_SAFE: &str = "thread_safe";
const MARKERS: [&str; 3] = [ANY_THREAD, MAIN_THREAD, THREAD_SAFE];
const READING_PREFIXES: [&str; 3] = ["get_", "is_", "has_"];
const THREADS: &str = "crate::support::threads";

/// A method that scripts can call.
pub struct Method {
    /// The name that Godot knows it by.
    name: String,
    attributes: Vec<String>,
    /// `self`, or the name of the `Gd<Self>` that stands for it. A static method has none.
    receiver: Option<Ident>,
    parameters: Vec<Ident>,
    /// Empty if it returns nothing.
    return_type: String,
}

impl Method {
    /// Reads the tokens before a function's body. `None` unless it is a `#[func]` that needs a check.
    /// A virtual one does not, since only the addon calls it.
    pub fn parse(head: &[TokenTree]) -> Option<Self> {
        let keyword = head.iter().position(|token| token.to_string() == "fn")?;
        let attributes: Vec<String> = head[..keyword].iter().filter_map(attribute_text).collect();
        let func = attributes.iter().find(|attribute| attribute.starts_with("func"))?;
        if func.contains("virtual") || attributes.iter().any(|it| it == THREAD_SAFE) {
            return None;
        }
        let [name, TokenTree::Group(list), after_list @ ..] = &head[keyword + 1..] else {
            return None;
        };
        let name = match func.split_once("rename=") {
            Some((_, rest)) => rest.split([',', ')']).next()?.to_owned(),
            None => name.to_string(),
        };
        let mut parameters = parameter_names(list.stream());
        let has_receiver = func.contains("gd_self")
            || parameters.first().is_some_and(|it| it.to_string() == "self");
        let receiver = has_receiver.then(|| parameters.remove(0));
        // The first two tokens are those of the arrow.
        let return_type = after_list.iter().skip(2).map(TokenTree::to_string).collect();
        Some(Self { name, attributes, receiver, parameters, return_type })
    }

    /// The statement that begins the method's body.
    pub fn check(&self, is_handle: bool) -> TokenStream {
        let name = &self.name;
        let object = match &self.receiver {
            Some(_) if is_handle => "None".to_owned(),
            Some(receiver) if receiver.to_string() == "self" => {
                "Some(godot::obj::WithBaseField::to_gd(self).upcast())".to_owned()
            }
            Some(receiver) => format!("Some({receiver}.clone().upcast())"),
            None => "None".to_owned(),
        };
        let refusal = match self.return_type.as_str() {
            "" => "",
            "Error" => "Error::ERR_UNAVAILABLE",
            _ => "Default::default()",
        };
        let is_marked = |marker: &str| self.attributes.iter().any(|it| it == marker);
        let is_reading = READING_PREFIXES.iter().any(|prefix| name.starts_with(prefix));

        let call = if is_marked(MAIN_THREAD) || self.receiver.is_none() {
            format!("{THREADS}::main_thread_only(|| {object}, {name:?})")
        } else if is_marked(ANY_THREAD) || is_handle || is_reading {
            format!("{THREADS}::run_locked(|| {object}, {name:?})")
        } else if self.return_type.is_empty() {
            let to_variant = |it| format!("godot::meta::ToGodot::to_variant(&{it}),");
            let arguments: String = self.parameters.iter().map(to_variant).collect();
            format!("{THREADS}::run_or_queue(|| {object}, {name:?}, || vec![{arguments}])")
        } else {
            format!("{THREADS}::main_thread_only(|| {object}, {name:?})")
        };
        let statement = format!("let Some(_permit) = {call} else {{ return {refusal} }};");
        statement.parse().expect("the statement is made of whole tokens")
    }
}

/// The tokens before a function's body, without the attributes that only this crate knows.
pub fn without_markers(head: Vec<TokenTree>) -> Vec<TokenTree> {
    let mut kept = Vec::new();
    for token in head {
        if attribute_text(&token).is_some_and(|it| MARKERS.contains(&it.as_str())) {
            // The `#` before it goes too.
            kept.pop();
        } else {
            kept.push(token);
        }
    }
    kept
}

/// What is between the brackets of an attribute, without spaces.
fn attribute_text(token: &TokenTree) -> Option<String> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
            Some(group.stream().to_string().split_whitespace().collect())
        }
        _ => None,
    }
}

/// The names in a list of parameters: `self`, and each word that a single colon follows.
fn parameter_names(list: TokenStream) -> Vec<Ident> {
    let tokens: Vec<TokenTree> = list.into_iter().collect();
    let is_colon = |at: usize| tokens.get(at).is_some_and(|token| token.to_string() == ":");
    let name_at = |(at, token): (usize, &TokenTree)| match token {
        TokenTree::Ident(word) if word.to_string() == "self" => Some(word.clone()),
        TokenTree::Ident(word) if is_colon(at + 1) && !is_colon(at + 2) => Some(word.clone()),
        _ => None,
    };
    tokens.iter().enumerate().filter_map(name_at).collect()
}
