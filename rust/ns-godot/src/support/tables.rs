//! Macros that declare a Godot class's constants and plain getters, one in each row. The class must
//! also have a primary `#[godot_api] impl` block.

/// Each row gives a constant's help, its name and its value.
macro_rules! constants {
    ($class:ident { $($(#[doc = $help:tt])+ $name:ident = $value:expr,)+ }) => {
        #[godot_api(secondary)]
        impl $class {
            $($(#[doc = $help])+ #[constant] const $name: i32 = $value as i32;)+
        }
    };
}

/// Each row gives a `PhantomVar` property's name, its type and its value, and becomes that property's
/// `get_` method. The name between the bars stands for the object.
macro_rules! getters {
    ($class:ident, |$this:ident| { $($name:ident: $kind:ty = $value:expr;)+ }) => { pastey::paste! {
        // godot-rust looks up a property's accessors here, and lists only the primary block's.
        #[allow(non_upper_case_globals, reason = "godot-rust chooses the names")]
        impl [<__godot_ $class _Funcs>] {
            $(const [<get_ $name>]: &str = concat!("get_", stringify!($name));)+
        }

        #[ns_macros::thread_guard]
        #[godot_api(secondary)]
        impl $class {
            $(#[func] fn [<get_ $name>](&self) -> $kind { let $this = self; $value })+
        }
    }};
}

pub(crate) use {constants, getters};
