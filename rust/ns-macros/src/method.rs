//! Reads the signature of an exported method, and writes the check that begins its body.

use proc_macro::{Delimiter, Ident, TokenStream, TokenTree};

const ANY_THREAD: &str = "any_thread";
const MAIN_THREAD: &str = "main_thread";
const THREAD_SAFE: &str = "thread_safe";
/// The attributes that only this crate knows. The compiler must not see them.
const MARKERS: [&str; 3] = [ANY_THREAD, MAIN_THREAD, THREAD_SAFE];
/// A method whose name begins with one of these only reads its object.
const READING_PREFIXES: [&str; 3] = ["get_", "is_", "has_"];
const THREADS_MODULE: &str = "crate::support::threads";

/// A method that scripts can call.
pub struct Method {
    /// The name by which Godot knows the method.
    name: String,
    attributes: Vec<String>,
    /// `self`, or the name of the `Gd<Self>` that stands for it. A static method has neither.
    receiver: Option<Ident>,
    parameters: Vec<Ident>,
    /// This is empty if the method returns nothing.
    return_type: String,
}

impl Method {
    /// Reads `head`, the tokens before a function's body. Returns `None` unless the function is a
    /// `#[func]` that needs a check. A virtual method needs none, since only the addon calls it.
    pub fn parse(head: &[TokenTree]) -> Option<Self> {
        let fn_index = head.iter().position(|token| token.to_string() == "fn")?;
        let attributes: Vec<String> = head[..fn_index].iter().filter_map(attribute_text).collect();
        let func = attributes.iter().find(|attribute| attribute.starts_with("func"))?;
        if func.contains("virtual") || attributes.iter().any(|attribute| attribute == THREAD_SAFE) {
            return None;
        }
        let [rust_name, TokenTree::Group(list), after_list @ ..] = &head[fn_index + 1..] else {
            return None;
        };
        let name = match func.split_once("rename=") {
            Some((_, rest)) => rest.split([',', ')']).next()?.to_owned(),
            None => rust_name.to_string(),
        };
        let mut parameters = parameter_names(list.stream());
        let has_receiver = func.contains("gd_self")
            || parameters.first().is_some_and(|first| first.to_string() == "self");
        let receiver = has_receiver.then(|| parameters.remove(0));
        // The first two tokens after the list are those of the arrow.
        let return_type = after_list.iter().skip(2).map(TokenTree::to_string).collect();
        Some(Self { name, attributes, receiver, parameters, return_type })
    }

    /// The statements that begin the method's body. They return early if the call is not permitted.
    pub fn check(&self, is_handle: bool) -> TokenStream {
        let call = self.check_call(is_handle);
        let result_if_refused = match self.return_type.as_str() {
            "" => "",
            "Error" => "Error::ERR_UNAVAILABLE",
            _ => "Default::default()",
        };
        let statements = format!(
            "let Some(_permit) = {THREADS_MODULE}::{call} else {{ return {result_if_refused} }};
             let _reading_guard = _permit.enter();"
        );
        statements.parse().expect("the statements are made of whole tokens")
    }

    /// Chooses one of the three checks, by the table in [`crate::thread_guard`], and writes its call.
    fn check_call(&self, is_handle: bool) -> String {
        let name = &self.name;
        let object = self.object_expression(is_handle);
        let is_marked = |marker: &str| self.attributes.iter().any(|attribute| attribute == marker);
        let is_reading = READING_PREFIXES.iter().any(|prefix| name.starts_with(prefix));

        if is_marked(MAIN_THREAD) || self.receiver.is_none() {
            format!("main_thread_only(|| {object}, {name:?})")
        } else if is_marked(ANY_THREAD) || is_handle || is_reading {
            format!("run_locked(|| {object}, {name:?})")
        } else if self.return_type.is_empty() {
            let to_variant = |name| format!("godot::meta::ToGodot::to_variant(&{name}),");
            let arguments: String = self.parameters.iter().map(to_variant).collect();
            format!("run_or_queue(|| {object}, {name:?}, || vec![{arguments}])")
        } else {
            format!("main_thread_only(|| {object}, {name:?})")
        }
    }

    /// An expression of the type `Option<Gd<Object>>`, for the object whose method was called.
    fn object_expression(&self, is_handle: bool) -> String {
        match &self.receiver {
            None => "None".to_owned(),
            Some(_) if is_handle => "None".to_owned(),
            Some(receiver) if receiver.to_string() == "self" => {
                "Some(godot::obj::WithBaseField::to_gd(self).upcast())".to_owned()
            }
            Some(receiver) => format!("Some({receiver}.clone().upcast())"),
        }
    }
}

/// The tokens before a function's body, without the attributes that only this crate knows.
pub fn without_markers(head: Vec<TokenTree>) -> Vec<TokenTree> {
    let mut kept = Vec::new();
    for token in head {
        if attribute_text(&token).is_some_and(|text| MARKERS.contains(&text.as_str())) {
            // Remove the `#` that came before the marker's brackets.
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
