//! Finds the parts of a body that has many shapes, at a cost that does not grow with their number.
//!
//! A small body is simply read in full. Of a large one, the mirror tells which shapes are near.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use godot::classes::CollisionObject3D;
use godot::prelude::*;
use ns_core::ObjectId;

use super::parts::is_host;
use super::shapes::ShapeReader;
use super::{children, is_shape};
use crate::interaction::registry;
use crate::mirror::ServerHandle;
use crate::support::connection::SignalConnection;
use crate::support::ids::{find_object, object_id};

/// A body with more shapes than this is large.
const MAX_SMALL_SHAPE_COUNT: i32 = 100;

/// The children of each large body that are not its shapes.
pub type OtherChildrenCache = RefCell<BTreeMap<ObjectId, OtherChildren>>;

pub struct OtherChildren {
    ids: Vec<ObjectId>,
    is_outdated: Arc<AtomicBool>,
    _listener: SignalConnection,
}

impl ShapeReader {
    /// A node's children. Of a large body's shapes, only those near the region are among them.
    pub fn children_near(&self, node: &Gd<Node>) -> Vec<Gd<Node>> {
        if node.get_child_count() > MAX_SMALL_SHAPE_COUNT
            && let Ok(body) = node.clone().try_cast::<CollisionObject3D>()
            && let Some(owners) = self.owners_of_large_body(&body)
        {
            let shapes = owners.into_iter().filter_map(|owner| owner_node(&body, owner));
            return shapes
                .filter(is_shape)
                .chain(other_children(node, &self.other_children))
                .collect();
        }
        children(node).collect()
    }

    /// A body's shapes that are hosts of actors. Of many, only those near the region are among them.
    pub fn shapes_with_actors(&self, body: &Gd<Node>) -> Vec<Gd<Node>> {
        let max_count = MAX_SMALL_SHAPE_COUNT as usize;
        let hosts = registry::get().hosting_shapes.first_of(object_id(body), max_count);
        if hosts.len() < max_count {
            return hosts.into_iter().filter_map(find_object).collect();
        }
        self.children_near(body).into_iter().filter(is_host).collect()
    }

    /// The ids of a body's shape owners. Of a large body's, only those near the region are among them.
    pub fn owners_near(&self, body: &Gd<CollisionObject3D>) -> Vec<u32> {
        self.owners_of_large_body(body).unwrap_or_else(|| all_owners(body))
    }

    /// The node that gives a body its shape with this index.
    pub fn shape_node(
        &self,
        body: &Gd<CollisionObject3D>,
        is_area: bool,
        index: i32,
    ) -> Option<Gd<Node>> {
        if is_large(ServerHandle { rid: body.get_rid(), is_area })
            && let Some(owner) = self.space.collision().shape_owner(body, index.cast_unsigned())
        {
            return owner_node(body, owner);
        }
        // The engine has a look-up for this, but logs an error for an index that is a tick out of date.
        let has_index = |owner: &u32| {
            let mut shapes = 0..body.shape_owner_get_shape_count(*owner);
            shapes.any(|shape| body.shape_owner_get_shape_index(*owner, shape) == index)
        };
        let owners = body.get_shape_owners();
        // Most owners have one shape, so the search starts where that would put it.
        let (before, after) = owners.as_slice().split_at((index as usize).min(owners.len()));
        let mut owners = after.iter().take(1).chain(before.iter().rev()).chain(after);
        let owner = owners.find(|owner| has_index(&owner.cast_unsigned()))?;
        owner_node(body, owner.cast_unsigned())
    }

    fn owners_of_large_body(&self, body: &Gd<CollisionObject3D>) -> Option<Vec<u32>> {
        if !is_large(ServerHandle::of(body)) || !body.is_inside_tree() {
            return None;
        }
        self.space.collision().shape_owners_near(body, self.region)
    }
}

fn is_large(body: ServerHandle) -> bool {
    body.shape_count() > MAX_SMALL_SHAPE_COUNT
}

/// The ids of all a body's shape owners.
pub fn all_owners(body: &Gd<CollisionObject3D>) -> Vec<u32> {
    body.get_shape_owners().as_slice().iter().map(|owner| owner.cast_unsigned()).collect()
}

fn owner_node(body: &Gd<CollisionObject3D>, owner: u32) -> Option<Gd<Node>> {
    body.shape_owner_get_owner(owner)?.try_cast().ok()
}

/// The children of a large body that are not its shapes. They are listed again only after a change.
fn other_children(body: &Gd<Node>, cache: &OtherChildrenCache) -> Vec<Gd<Node>> {
    let mut cache = cache.borrow_mut();
    let known = cache.get(&object_id(body));
    if known.is_none_or(|known| known.is_outdated.load(Ordering::Relaxed)) {
        cache.retain(|node, _| find_object::<Node>(*node).is_some());
        let ids =
            children(body).filter(|child| !is_shape(child)).map(|it| object_id(&it)).collect();
        let is_outdated = Arc::new(AtomicBool::new(false));
        let flag = is_outdated.clone();
        let on_change = move |_: &[&Variant]| flag.store(true, Ordering::Relaxed);
        let _listener = SignalConnection::new(body, "child_order_changed", on_change);
        cache.insert(object_id(body), OtherChildren { ids, is_outdated, _listener });
    }
    cache[&object_id(body)].ids.iter().copied().filter_map(find_object).collect()
}
