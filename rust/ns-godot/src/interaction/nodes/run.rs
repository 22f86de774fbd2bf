//! The state behind an `NsInteractionRun`, with what scripts have attached to it.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use godot::prelude::*;
use ns_core::ObjectId;
use ns_interaction::Run;

use crate::interaction::classes::NsInteractionRun;
use crate::interaction::registry;
use crate::interaction::scripts::Requirement;
use crate::support::ids::find_object;

pub struct GodotRun {
    pub state: RefCell<Run>,
    /// A free verb's conditions, until the run ends.
    pub conditions: RefCell<Vec<Requirement>>,
    /// A free verb's effect, until the run ends.
    pub on_complete: RefCell<Option<Callable>>,
    /// A free verb's target, which may be an object that nothing else keeps alive.
    pub kept_target: RefCell<Variant>,
    pawn: ObjectId,
}

impl GodotRun {
    /// The user's pawn. The run still knows it after the component has been freed.
    pub fn pawn(&self) -> Option<Gd<Node>> {
        find_object(self.pawn)
    }
}

/// A run as the rules hold it. It keeps alive the object that scripts know the run by.
#[derive(Clone)]
pub struct RunHandle {
    pub inner: Rc<GodotRun>,
    pub object: Gd<NsInteractionRun>,
}

impl RunHandle {
    pub fn new(run: Run) -> Self {
        let inner = Rc::new(GodotRun {
            pawn: registry::user(run.user).map(|user| user.pawn()).unwrap_or_default(),
            state: RefCell::new(run),
            conditions: RefCell::default(),
            on_complete: RefCell::default(),
            kept_target: RefCell::default(),
        });
        Self { object: NsInteractionRun::of(inner.clone()), inner }
    }
}

impl Deref for RunHandle {
    type Target = RefCell<Run>;

    fn deref(&self) -> &RefCell<Run> {
        &self.inner.state
    }
}
