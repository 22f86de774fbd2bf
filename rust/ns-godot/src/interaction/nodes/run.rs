//! The state behind an `NsInteractionRun`, with what scripts have attached to it.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::Rc;

use godot::prelude::*;
use ns_core::ObjectId;
use ns_interaction::Run;

use crate::interaction::classes::NsInteractionRun;
use crate::interaction::scripts::Requirement;

#[derive(Default)]
pub struct GodotRun {
    pub state: RefCell<Run>,
    /// A free verb's conditions, until the run ends.
    pub conditions: RefCell<Vec<Requirement>>,
    /// A free verb's effect, until the run ends.
    pub on_complete: RefCell<Option<Callable>>,
    /// A free verb's target, which may be an object that nothing else keeps alive.
    pub kept_target: RefCell<Variant>,
    /// The user's pawn. The run still knows it after the component has been freed.
    pub pawn: Cell<ObjectId>,
}

/// A run as the rules hold it. It keeps alive the object that scripts know the run by.
#[derive(Clone)]
pub struct RunHandle {
    pub inner: Rc<GodotRun>,
    pub object: Gd<NsInteractionRun>,
}

impl Default for RunHandle {
    fn default() -> Self {
        let inner = Rc::<GodotRun>::default();
        Self { object: NsInteractionRun::of(inner.clone()), inner }
    }
}

impl Deref for RunHandle {
    type Target = RefCell<Run>;

    fn deref(&self) -> &RefCell<Run> {
        &self.inner.state
    }
}
