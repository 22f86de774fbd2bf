//! The attribute that makes a Godot class safe to call from other threads.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use venial::{Attribute, FnParam, FnTypedParam, Function, ImplMember, Item};

/// The attributes that only this crate knows. The compiler must not see them.
const MARKERS: [&str; 3] = ["any_thread", "main_thread", "thread_safe"];
/// A method whose name begins with one of these only reads its object.
const READING_PREFIXES: [&str; 3] = ["get_", "is_", "has_"];

/// Begins each `#[func]` of an `impl` block with a check of the calling thread. It goes above
/// `#[godot_api]`.
///
/// Off the main thread, a method is treated by what it looks like:
///
/// | Method | Treatment |
/// |---|---|
/// | It is marked `#[thread_safe]` | It runs with no check. |
/// | It returns nothing | It is queued for the main thread. |
/// | Its name begins with `get_`, `is_` or `has_`, or it is marked `#[any_thread]` | It runs under a lock. |
/// | Any other, or one that is marked `#[main_thread]` | It is refused. |
///
/// `#[thread_guard(any_thread)]` is for a class that is only a handle, and has no `base` field. All
/// its methods run under the lock. The checks themselves are in `ns-godot`'s `support::threads`.
#[proc_macro_attribute]
pub fn thread_guard(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let Ok(Item::Impl(mut block)) = venial::parse_item(item.into()) else {
        panic!("#[thread_guard] belongs on an `impl` block");
    };
    let is_handle = !arguments.is_empty();
    for member in &mut block.body_items {
        let ImplMember::AssocFunction(method) = member else { continue };
        if let Some(check) = thread_check(method, is_handle)
            && let Some(body) = &mut method.body
        {
            let statements = body.stream();
            let mut guarded = Group::new(Delimiter::Brace, quote!(#check #statements));
            // The old span makes errors point at the source.
            guarded.set_span(body.span());
            *body = guarded;
        }
        method.attributes.retain(|attribute| !MARKERS.iter().any(|name| is_named(attribute, name)));
    }
    block.into_token_stream().into()
}

/// The statement that begins a method's body, and returns early if the call is not permitted.
///
/// It is `None` unless the method is a `#[func]` that needs a check. A virtual method needs none,
/// since only the addon calls it.
fn thread_check(method: &Function, is_handle: bool) -> Option<TokenStream> {
    let attribute = |name| method.attributes.iter().find(|attribute| is_named(attribute, name));
    let options = attribute("func")?.value.get_value_tokens();
    let options: Vec<String> = options.iter().map(TokenTree::to_string).collect();
    let position_of = |option: &str| options.iter().position(|word| word == option);
    if position_of("virtual").is_some() || attribute("thread_safe").is_some() {
        return None;
    }
    // The name by which Godot knows the method. The option is written `rename = name`.
    let name = position_of("rename").map_or(method.name.to_string(), |at| options[at + 2].clone());

    // The object whose method was called, as a `Gd`. A static method has none.
    let receiver = match method.params.items().next() {
        Some(FnParam::Receiver(_)) => Some(quote!(godot::obj::WithBaseField::to_gd(self))),
        Some(FnParam::Typed(FnTypedParam { name, .. })) if position_of("gd_self").is_some() => {
            Some(quote!(#name.clone()))
        }
        _ => None,
    };
    let object = match &receiver {
        Some(receiver) if !is_handle => quote!(|| Some(#receiver.upcast())),
        _ => quote!(|| None),
    };

    // Choose the check by the table of `thread_guard`.
    let may_leave_main_thread = receiver.is_some() && attribute("main_thread").is_none();
    let is_reading = is_handle
        || attribute("any_thread").is_some()
        || READING_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    let call = if may_leave_main_thread && is_reading {
        quote!(run_locked(#object, #name))
    } else if may_leave_main_thread && method.return_ty.is_none() {
        let arguments = method.params.items().skip(1).filter_map(|parameter| match parameter {
            FnParam::Typed(typed) => Some(&typed.name),
            FnParam::Receiver(_) => None,
        });
        quote!(run_or_queue(#object, #name, || vec![#(godot::meta::ToGodot::to_variant(&#arguments)),*]))
    } else {
        quote!(main_thread_only(#object, #name))
    };
    let result_if_refused = match method.return_ty.to_token_stream().to_string().as_str() {
        "" => quote!(),
        "Error" => quote!(Error::ERR_UNAVAILABLE),
        _ => quote!(Default::default()),
    };
    Some(
        quote!(let Some(_permit) = crate::support::threads::#call else { return #result_if_refused };),
    )
}

fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.get_single_path_segment().is_some_and(|segment| segment == name)
}
