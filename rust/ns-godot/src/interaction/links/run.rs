//! A run's state, with what scripts attached to it.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use godot::prelude::*;
use ns_interaction::Run;

use crate::interaction::classes::NsInteractionRun;
use crate::interaction::registry::{self, NodeRef};
use crate::interaction::scripts::Requirement;

pub struct RunLink {
    pub state: RefCell<Run>,
    pub pawn: NodeRef,
    /// A free verb's conditions, until it ends.
    pub conditions: RefCell<Vec<Requirement>>,
    /// A free verb's effect, until it ends.
    pub on_complete: RefCell<Option<Callable>>,
    /// A free verb's target, which may be an object that nothing else keeps alive.
    pub kept_target: RefCell<Variant>,
}

/// A run as the rules hold it. It keeps alive the object that scripts know the run by.
#[derive(Clone)]
pub struct RunHandle {
    pub link: Rc<RunLink>,
    pub object: Gd<NsInteractionRun>,
}

impl RunHandle {
    pub fn new(run: Run) -> Self {
        let link = Rc::new(RunLink {
            pawn: registry::user(run.user.0).map(|user| user.pawn.clone()).unwrap_or_default(),
            state: RefCell::new(run),
            conditions: RefCell::default(),
            on_complete: RefCell::default(),
            kept_target: RefCell::default(),
        });
        Self { object: NsInteractionRun::of(link.clone()), link }
    }
}

impl Deref for RunHandle {
    type Target = RefCell<Run>;

    fn deref(&self) -> &RefCell<Run> {
        &self.link.state
    }
}
