//! Classes that only the engine tests use. A release build does not have them.

use godot::prelude::*;

use crate::kcc::{self, KCC};
use crate::stepper::Space;

/// Panics on request, to show that a panic fails the tests.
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

/// Shows the tests what a game can notice only as a change of speed.
#[derive(GodotClass)]
#[class(init, internal, base = RefCounted)]
struct NsTestProbe;

#[godot_api]
impl NsTestProbe {
    #[func]
    fn is_asleep(character: Gd<KCC>) -> bool {
        kcc::simulation_of(&character).character.is_asleep()
    }

    #[func]
    fn count_compared_shapes() -> i64 {
        Space::all().iter().map(|space| space.collision().compared_shape_count() as i64).sum()
    }

    #[func]
    fn count_unprepared_searches() -> i64 {
        Space::all().iter().map(|space| space.collision().unprepared_search_count as i64).sum()
    }
}
