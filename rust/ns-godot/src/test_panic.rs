//! A class that panics on request, to show that a panic fails the tests. No package has it.

use godot::prelude::*;

#[derive(GodotClass)]
#[class(init, internal, base = RefCounted)]
struct NsTestPanic;

#[godot_api]
impl NsTestPanic {
    #[func]
    fn panic() {
        panic!("on request");
    }
}
