//! What the nodes in one physics space share.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::{Rc, Weak};

use godot::classes::World3D;
use godot::prelude::*;

use super::SolvedContacts;
use crate::mirror::SpaceMirror;
use crate::runtime;
use crate::support::threads;

/// One physics space. It lives for as long as something is stepped in it.
pub struct Space {
    world: Gd<World3D>,
    rid: Rid,
    collision: RefCell<SpaceMirror>,
    contacts: RefCell<SolvedContacts>,
    has_moves: Cell<bool>,
}

#[derive(Default)]
struct SpaceRegistry(RefCell<Vec<Weak<Space>>>);

impl Drop for Space {
    fn drop(&mut self) {
        self.contacts.get_mut().remove_exceptions();
    }
}

impl Space {
    /// The space of a 3D world. It is made on first use.
    pub(super) fn of(world: &Gd<World3D>) -> Rc<Self> {
        if let Some(space) = Self::all().into_iter().find(|space| space.world == *world) {
            return space;
        }
        let space = Rc::new(Self {
            world: world.clone(),
            rid: world.get_space(),
            collision: SpaceMirror::new(world).into(),
            contacts: RefCell::default(),
            has_moves: Cell::default(),
        });
        runtime::registry::<SpaceRegistry>().0.borrow_mut().push(Rc::downgrade(&space));
        space
    }

    /// Every space in which something is stepped.
    pub fn all() -> Vec<Rc<Self>> {
        threads::note_main_thread_table();
        let registry = runtime::registry::<SpaceRegistry>();
        let mut spaces = registry.0.borrow_mut();
        spaces.retain(|space| space.strong_count() > 0);
        spaces.iter().filter_map(Weak::upgrade).collect()
    }

    pub fn rid(&self) -> Rid {
        self.rid
    }

    /// The copy of the space's geometry. Let go of it before a script runs.
    pub fn collision(&self) -> RefMut<'_, SpaceMirror> {
        self.collision.borrow_mut()
    }

    /// The contacts that characters solve in place of the engine.
    pub fn contacts(&self) -> RefMut<'_, SolvedContacts> {
        self.contacts.borrow_mut()
    }

    /// Says that a follower has been moved in this step. Vehicles and characters must see that
    /// before they move.
    pub fn note_moved(&self) {
        self.has_moves.set(true);
    }

    pub(super) fn take_has_moves(&self) -> bool {
        self.has_moves.take()
    }
}
