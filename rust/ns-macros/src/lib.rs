//! The attribute that makes a Godot class safe to call from other threads.

mod method;

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

use self::method::Method;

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
pub fn thread_guard(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let is_handle = !arguments.is_empty();
    let guard_block = |token| match token {
        TokenTree::Group(block) if block.delimiter() == Delimiter::Brace => {
            with_contents(&block, guard_items(block.stream(), is_handle))
        }
        other => other,
    };
    item.into_iter().map(guard_block).collect()
}

/// The items of an `impl` block, with a check at the start of each exported method.
fn guard_items(items: TokenStream, is_handle: bool) -> TokenStream {
    let mut guarded = TokenStream::new();
    // `head` collects the tokens of each item, until the item's body or its semicolon.
    let mut head = Vec::new();
    for token in items {
        match token {
            TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => {
                let mut statements =
                    Method::parse(&head).map(|method| method.check(is_handle)).unwrap_or_default();
                statements.extend(body.stream());
                guarded.extend(method::without_markers(std::mem::take(&mut head)));
                guarded.extend([with_contents(&body, statements)]);
            }
            TokenTree::Punct(end) if end.as_char() == ';' => {
                guarded.extend(head.drain(..).chain([TokenTree::Punct(end)]));
            }
            other => head.push(other),
        }
    }
    guarded.extend(head);
    guarded
}

/// A copy of `group` that holds `contents`. It keeps the span, so that errors point at the source.
fn with_contents(group: &Group, contents: TokenStream) -> TokenTree {
    let mut changed = Group::new(group.delimiter(), contents);
    changed.set_span(group.span());
    changed.into()
}
