//! The list of one body's shapes, kept equal to the physics server's.
//!
//! In each tick, [`ShapeList::update`] does this:
//!
//! 1. It lists the shapes' ids and transforms, and stops if nothing can have changed.
//! 2. It takes the geometry of each shape from the [`ShapeCache`](super::shape_cache::ShapeCache).
//! 3. If anything differs, it gives the scene a new set of colliders.
//!
//! A long list is not read in each tick. [`ShapeList::are_current`] compares only some of its shapes: those
//! [near movers](super::on_demand), or for a grid map a few in turn.
//!
//! The server has no getter for whether a shape is disabled. A node tells that of its own shapes, but
//! not of one that a script disables through the server. So [`ShapeList::is_enabled`] has the engine
//! look for each shape that a mover is near, and trusts the answer for a while.

use std::sync::Arc;

use godot::prelude::*;
use ns_collision::{Collider, Query, Shape};

use super::node::{BodyNode, ShapePlace};
use super::server::ServerHandle;
use super::shape_cache::Reread;
use super::{AUDIT_PERIOD, RefreshDepth, UpdateContext, body_id};
use crate::support::convert::ToCore;

/// For how long a shape that the engine has found is trusted to stay enabled, in seconds.
const TRUST_PERIOD: f64 = 2.0 * AUDIT_PERIOD;

/// One of the body's shapes, as the server lists it.
#[derive(Clone, Copy, PartialEq)]
struct ListedShape {
    rid: Rid,
    transform: Transform3D,
    is_disabled_by_node: bool,
}

impl ListedShape {
    /// Whether the shape has been moved to infinity, as a terrain does with shapes that it is not
    /// using. Such a shape may have no data, so it is not read.
    fn is_parked(&self) -> bool {
        !self.transform.origin.length_squared().is_finite()
    }
}

/// The geometry of a [`ListedShape`].
struct ShapeCopy {
    shape: Arc<Shape>,
    /// The time until which the shape is trusted to be enabled on the server.
    trusted_until: f64,
    /// Whether the engine did not find the shape, when it was last asked to.
    is_disabled_on_server: bool,
}

#[derive(Default)]
pub struct ShapeList {
    listed: Vec<ListedShape>,
    /// What `listed` was before the last reading.
    previously_listed: Vec<ListedShape>,
    /// The geometry of each shape in `listed`.
    copies: Vec<ShapeCopy>,
    /// Where the node keeps each shape in `listed`. This is empty until it is needed.
    places: Vec<Option<ShapePlace>>,
    /// The shape of a grid map that is audited next, and the time of the last such audit.
    next_audited: usize,
    audit_time: f64,
    /// The revision that the shape cache had when the copies were taken from it.
    pub cache_revision: u64,
}

impl ShapeList {
    pub fn len(&self) -> usize {
        self.listed.len()
    }

    /// Whether the server has as many shapes as the list.
    pub fn has_same_length(&self, handle: ServerHandle) -> bool {
        handle.shape_count() as usize == self.listed.len()
    }

    /// Whether the list has the server's length, and its shapes at `indices` are still the server's.
    pub fn are_current(
        &mut self,
        handle: ServerHandle,
        node: &BodyNode,
        mut indices: impl Iterator<Item = usize>,
        context: &mut UpdateContext,
    ) -> bool {
        if self.places.is_empty() {
            self.places = node.shape_places(self.listed.len());
        }
        self.has_same_length(handle)
            && indices.all(|index| self.is_current(handle, node, index, context))
    }

    /// The owner of a shape that [`Self::are_current`] has just been asked about.
    pub fn owner_of(&self, index: u32) -> Option<u32> {
        Some(self.places.get(index as usize)?.as_ref()?.owner)
    }

    /// Whether [`Self::is_enabled`] has said no for the shape `index`, when it was last asked.
    pub fn is_known_to_be_disabled(&self, index: u32) -> bool {
        self.copies.get(index as usize).is_some_and(|copy| copy.is_disabled_on_server)
    }

    /// Whether every shape is still trusted to be enabled, so that [`Self::is_enabled`] is not needed.
    pub fn are_all_trusted(&self, time: f64) -> bool {
        self.copies.iter().all(|copy| time < copy.trusted_until)
    }

    /// Whether any shape is of a type that the mirror does not know.
    pub fn has_unsupported_shape(&self) -> bool {
        self.copies.iter().any(|copy| matches!(*copy.shape, Shape::Unsupported))
    }

    /// Whether the server has the shape `index` enabled. A disabled shape is looked for on every call.
    pub fn is_enabled(
        &mut self,
        handle: ServerHandle,
        body_pose: Transform3D,
        index: u32,
        query: &Query,
        context: &mut UpdateContext,
    ) -> bool {
        let Some(listed) = self.listed.get(index as usize) else { return true };
        let Some(copy) = self.copies.get_mut(index as usize) else { return true };
        if context.time < copy.trusted_until {
            return true;
        }
        let pose = (body_pose * listed.transform).to_core();
        let is_enabled = context.queries.can_find_shape(handle, index, &copy.shape, &pose, query);
        copy.is_disabled_on_server = !is_enabled;
        if is_enabled {
            copy.trusted_until = context.time + TRUST_PERIOD;
        }
        is_enabled
    }

    /// Brings the body's colliders in the scene up to date.
    pub fn update(
        &mut self,
        handle: ServerHandle,
        node: &mut BodyNode,
        depth: RefreshDepth,
        context: &mut UpdateContext,
    ) {
        let mut is_audit = depth > RefreshDepth::Quick;
        if matches!(node, BodyNode::GridMap(_)) && depth != RefreshDepth::Thorough {
            if self.audit_next_shapes(handle, node, context) {
                return;
            }
            is_audit = true;
        }
        let is_rebuilt = node.take_rebuilt();
        let count = handle.shape_count();
        let may_have_new_geometry = is_audit
            || is_rebuilt
            || self.cache_revision != context.shapes.revision
            || count as usize != self.listed.len();
        context.compared_shape_count += count as u64;
        let is_list_new = self.read_list(handle, node, count);
        if !may_have_new_geometry && !is_list_new {
            return;
        }

        if is_list_new {
            context.shapes.watch(&node.shape_resources());
        }
        let reread = if is_rebuilt {
            Reread::Always
        } else if is_audit || is_list_new {
            Reread::IfOld
        } else {
            Reread::IfEdited
        };
        let has_new_geometry = self.update_copies(reread, context);
        self.cache_revision = context.shapes.revision;
        if is_list_new || depth == RefreshDepth::Thorough {
            for copy in &mut self.copies {
                copy.trusted_until = f64::MIN;
            }
        }
        if is_list_new || has_new_geometry {
            context.scene.set_colliders(body_id(handle.rid), self.colliders());
        }
    }

    /// Compares as many shapes, in turn, as it takes to go round the list in each audit's period. Returns
    /// whether they are all current.
    fn audit_next_shapes(
        &mut self,
        handle: ServerHandle,
        node: &BodyNode,
        context: &mut UpdateContext,
    ) -> bool {
        let count = self.listed.len();
        let elapsed = context.time - std::mem::replace(&mut self.audit_time, context.time);
        let due_count = (count as f64 * (elapsed / AUDIT_PERIOD).min(1.0)).ceil() as usize;
        let first = self.next_audited;
        self.next_audited = (first + due_count) % count.max(1);
        self.are_current(handle, node, (first..first + due_count).map(|it| it % count), context)
    }

    /// Whether the shape `index` has the same place, state and geometry as when it was listed.
    fn is_current(
        &self,
        handle: ServerHandle,
        node: &BodyNode,
        index: usize,
        context: &mut UpdateContext,
    ) -> bool {
        let Some((listed, copy)) = self.listed.get(index).zip(self.copies.get(index)) else {
            return false;
        };
        context.compared_shape_count += 1;
        let is_state_current =
            |place| node.is_shape_disabled(index, place) == Some(listed.is_disabled_by_node);
        let mut present_shape = || context.shapes.get(listed.rid, Reread::IfOld, &context.queries);
        handle.shape(index as i32) == listed.rid
            && handle.shape_transform(index as i32) == listed.transform
            && self.places[index].is_none_or(is_state_current)
            && (listed.is_parked() || Arc::ptr_eq(&copy.shape, &present_shape()))
    }

    /// Reads the list of `count` shapes from the server. Returns whether it has changed.
    fn read_list(&mut self, handle: ServerHandle, node: &BodyNode, count: i32) -> bool {
        std::mem::swap(&mut self.listed, &mut self.previously_listed);
        self.listed.clear();
        self.places.clear();
        self.listed.extend((0..count).map(|index| ListedShape {
            rid: handle.shape(index),
            transform: handle.shape_transform(index),
            is_disabled_by_node: false,
        }));
        node.for_each_disabled_shape(|index| {
            if let Some(listed) = self.listed.get_mut(index) {
                listed.is_disabled_by_node = true;
            }
        });
        self.listed != self.previously_listed
    }

    /// Takes the geometry of each listed shape from the cache. Returns whether any has changed.
    fn update_copies(&mut self, reread: Reread, context: &mut UpdateContext) -> bool {
        let mut has_changed = false;
        self.copies.truncate(self.listed.len());
        for (index, listed) in self.listed.iter().enumerate() {
            let has_moved =
                self.previously_listed.get(index).is_some_and(|before| before != listed);
            let reread = if has_moved { reread.max(Reread::IfOldOrUnwatched) } else { reread };
            let shape = if listed.is_parked() {
                context.shapes.empty_shape()
            } else {
                context.shapes.get(listed.rid, reread, &context.queries)
            };
            let copy = ShapeCopy { shape, trusted_until: f64::MIN, is_disabled_on_server: false };
            match self.copies.get_mut(index) {
                Some(old) if Arc::ptr_eq(&old.shape, &copy.shape) => continue,
                Some(old) => *old = copy,
                None => self.copies.push(copy),
            }
            has_changed = true;
        }
        has_changed
    }

    /// A collider for each shape that the node has not disabled.
    fn colliders(&self) -> impl Iterator<Item = Collider> {
        let shapes = (0..).zip(self.listed.iter().zip(&self.copies));
        shapes.filter(|(_, (listed, _))| !listed.is_disabled_by_node).map(
            |(index, (listed, copy))| Collider {
                index,
                shape: copy.shape.clone(),
                transform: listed.transform.to_core(),
            },
        )
    }
}
