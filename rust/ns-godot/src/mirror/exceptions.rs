//! Reads the collision exceptions of a body's node.
//!
//! The engine keeps an exception after the other body has been freed, and from then on it logs an
//! error on each reading of the list. There are two cases:
//!
//! - The other body was seen while it was alive. Its id is known, so the exception is removed.
//! - It was freed before the first reading. Nothing can name it any more, so the list is read only
//!   during audits, with the printing of errors turned off.

use godot::classes::{PhysicsBody3D, PhysicsServer3D};
use godot::prelude::*;

use crate::support::report;

pub struct CollisionExceptions {
    node: Gd<PhysicsBody3D>,
    /// The excepted bodies and their nodes, as they were last read.
    excepted: Vec<(Rid, InstanceId)>,
    /// Whether the last reading found no freed body, so that the next one will log no error.
    is_safe_to_read: bool,
}

impl CollisionExceptions {
    pub fn of(node: Gd<PhysicsBody3D>) -> Self {
        Self { node, excepted: Vec::new(), is_safe_to_read: false }
    }

    /// The excepted bodies.
    pub fn read(&mut self, is_audit: bool) -> impl Iterator<Item = Rid> {
        for (freed, _) in self.excepted.extract_if(.., |(_, node)| !node.lookup_validity()) {
            PhysicsServer3D::singleton()
                .body_remove_collision_exception(self.node.get_rid(), freed);
        }
        if self.is_safe_to_read {
            self.read_list();
        } else if is_audit {
            report::muted(|| self.read_list());
        }
        self.excepted.iter().map(|(rid, _)| *rid)
    }

    fn read_list(&mut self) {
        let list = self.node.get_collision_exceptions();
        let listed_count = list.len();
        self.excepted.clear();
        if listed_count > 0 {
            // A freed body is listed as null, which the typed array could not return.
            for item in list.upcast_any_array().iter_shared() {
                if let Ok(body) = item.try_to::<Gd<PhysicsBody3D>>() {
                    self.excepted.push((body.get_rid(), body.instance_id()));
                }
            }
        }
        self.is_safe_to_read = self.excepted.len() == listed_count;
    }
}
