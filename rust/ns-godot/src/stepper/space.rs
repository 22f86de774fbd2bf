//! What the members in one physics space share.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::{Rc, Weak};

use godot::classes::World3D;
use godot::prelude::*;

use super::Contacts;
use crate::mirror::{RefreshDepth, SpaceMirror};
use crate::support::threads;

/// One physics space. It lives as long as something is stepped in it.
pub struct Space {
    world: Gd<World3D>,
    rid: Rid,
    collision: RefCell<SpaceMirror>,
    contacts: RefCell<Contacts>,
    has_moves: Cell<bool>,
}

thread_local! {
    static SPACES: RefCell<Vec<Weak<Space>>> = RefCell::default();
}

impl Drop for Space {
    fn drop(&mut self) {
        self.contacts.get_mut().remove_exceptions();
    }
}

impl Space {
    pub(super) fn of(world: &Gd<World3D>) -> Rc<Self> {
        Self::all().into_iter().find(|space| space.world == *world).unwrap_or_else(|| {
            let space = Rc::new(Self {
                world: world.clone(),
                rid: world.get_space(),
                collision: SpaceMirror::new(world).into(),
                contacts: RefCell::default(),
                has_moves: Cell::default(),
            });
            SPACES.with_borrow_mut(|spaces| spaces.push(Rc::downgrade(&space)));
            space
        })
    }

    /// Every space that has a member.
    pub fn all() -> Vec<Rc<Self>> {
        threads::note_main_thread_table();
        SPACES.with_borrow_mut(|spaces| {
            spaces.retain(|space| space.strong_count() > 0);
            spaces.iter().filter_map(Weak::upgrade).collect()
        })
    }

    pub fn rid(&self) -> Rid {
        self.rid
    }

    /// The space's geometry. Let go of it before a script runs.
    pub fn collision(&self) -> RefMut<'_, SpaceMirror> {
        self.collision.borrow_mut()
    }

    /// The contacts that characters solve in place of the engine.
    pub fn contacts(&self) -> RefMut<'_, Contacts> {
        self.contacts.borrow_mut()
    }

    /// Hands the characters' contacts to the engine, whose step is next.
    pub(super) fn before_engine_step() {
        for space in Self::all() {
            space.contacts().add_exceptions(&mut space.collision());
        }
    }

    /// Undoes that, and applies the impulses that have waited for the step.
    pub(super) fn after_engine_step() {
        for space in Self::all() {
            let mut contacts = space.contacts();
            contacts.remove_exceptions();
            if space.collision().can_query_engine() {
                contacts.apply_late_impulses();
            }
        }
    }

    /// Tells the rigid bodies that monitor their contacts of those with characters.
    pub(super) fn report_contacts() {
        for space in Self::all() {
            let reports = space.contacts().take_reports();
            reports.iter().for_each(|report| report.emit());
        }
    }

    /// Says that a body has been moved in this step, which vehicles and characters must see before they move.
    pub fn note_moved(&self) {
        self.has_moves.set(true);
    }

    pub(super) fn catch_up_with_moves(&self) {
        if self.has_moves.take() {
            self.collision().refresh(RefreshDepth::Quick);
        }
    }

    /// Brings every space up to date, and runs `steps` with them.
    pub(super) fn step_everywhere(steps: impl FnOnce()) {
        let all = Self::all();
        for space in &all {
            let mut collision = space.collision();
            collision.refresh(RefreshDepth::Quick);
            collision.is_stepping = true;
        }
        steps();
        all.iter().for_each(|space| space.collision().is_stepping = false);
    }
}
