//! What the nodes in one physics space share.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::{Rc, Weak};

use godot::classes::World3D;
use godot::prelude::*;
use ns_world::RigidReplay;
use smallvec::SmallVec;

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
    /// The rigid bodies of a client's rollback.
    pub replay: RigidReplay,
    /// Whether a follower has been moved since the mirror was last refreshed for that.
    pub(super) has_moves: Cell<bool>,
}

type SpaceRegistry = RefCell<Vec<Weak<Space>>>;

impl Drop for Space {
    fn drop(&mut self) {
        self.contacts.get_mut().remove_exceptions();
    }
}

impl Space {
    /// The space that a node is in. It is made on first use.
    pub fn of(node: &Gd<Node3D>) -> Option<Rc<Self>> {
        let world = node.is_inside_tree().then(|| node.get_world_3d())??;
        if let Some(space) = Self::all().into_iter().find(|space| space.world == world) {
            return Some(space);
        }
        let space = Rc::new(Self {
            world: world.clone(),
            rid: world.get_space(),
            collision: SpaceMirror::new(&world).into(),
            contacts: RefCell::default(),
            replay: RigidReplay::default(),
            has_moves: Cell::default(),
        });
        runtime::registry::<SpaceRegistry>().borrow_mut().push(Rc::downgrade(&space));
        Some(space)
    }

    /// Every space in which something is stepped.
    pub fn all() -> SmallVec<[Rc<Self>; 4]> {
        threads::note_main_thread_table();
        let registry = runtime::registry::<SpaceRegistry>();
        let mut spaces = registry.borrow_mut();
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
}
