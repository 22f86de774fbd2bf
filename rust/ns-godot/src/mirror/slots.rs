//! The list of one body's shapes, kept equal to the server's.

use std::sync::Arc;

use godot::prelude::*;
use ns_collision::{Collider, Query, Shape};

use super::known::Pass;
use super::owner::Owner;
use super::queries::Queries;
use super::server::ServerHandle;
use super::shapes::Doubt;
use super::{AUDIT_PERIOD, RefreshDepth, body_id};
use crate::support::convert::ToCore;

/// For how long a shape that the server has found is taken to stay switched on, in seconds.
const TRUST_PERIOD: f64 = 2.0 * AUDIT_PERIOD;

/// One of the body's shapes, as the server lists it.
#[derive(Clone, Copy, PartialEq)]
struct Slot {
    rid: Rid,
    transform: Transform3D,
    is_disabled: bool,
}

impl Slot {
    /// Whether the shape has been put out of the world, as a terrain does with those that it has no
    /// use for. It may have no data, so it is not read.
    fn is_parked(&self) -> bool {
        !self.transform.origin.length_squared().is_finite()
    }
}

/// The copy of the shape in a slot.
struct ShapeCopy {
    shape: Arc<Shape>,
    /// Until when the server is trusted to have it switched on.
    is_on_until: f64,
}

pub struct Slots {
    handle: ServerHandle,
    listed: Vec<Slot>,
    /// The list as it was before the last reading.
    previous: Vec<Slot>,
    copies: Vec<ShapeCopy>,
    /// That of the shared shapes, when the copies were taken.
    pub edition: u64,
}

impl Slots {
    pub fn new(handle: ServerHandle) -> Self {
        Self { handle, listed: Vec::new(), previous: Vec::new(), copies: Vec::new(), edition: 0 }
    }

    /// Whether [`Self::is_on`] would say yes of every shape without asking.
    pub fn is_all_on(&self, time: f64) -> bool {
        self.copies.iter().all(|copy| time < copy.is_on_until)
    }

    /// Whether the server has a shape switched on. It has no getter for that, so it is asked to
    /// find the shape. One that is off is asked about again each time.
    pub fn is_on(
        &mut self,
        index: u32,
        pose: Transform3D,
        query: &Query,
        queries: &mut Queries,
        time: f64,
    ) -> bool {
        let at = index as usize;
        let (Some(slot), Some(copy)) = (self.listed.get(at), self.copies.get_mut(at)) else {
            return true;
        };
        if time >= copy.is_on_until {
            let pose = (pose * slot.transform).to_core();
            if !queries.finds(self.handle, index, &copy.shape, &pose, query) {
                return false;
            }
            copy.is_on_until = time + TRUST_PERIOD;
        }
        true
    }

    pub fn update(&mut self, owner: &mut Owner, depth: RefreshDepth, pass: &mut Pass) {
        let is_audit = depth > RefreshDepth::Quick;
        let is_rebuilt = owner.take_rebuilt();
        let count = self.handle.shape_count();
        let may_differ = is_audit
            || is_rebuilt
            || self.edition != pass.shapes.edition()
            || count as usize != self.listed.len();
        // A grid's many shapes are too slow to list on every tick.
        if !may_differ && matches!(owner, Owner::GridMap(_)) {
            return;
        }
        let are_slots_new = self.read(owner, count);
        if !may_differ && !are_slots_new {
            return;
        }
        let resources = if are_slots_new { owner.resources() } else { Vec::new() };
        pass.shapes.watch(&resources);
        let mut are_shapes_new = are_slots_new;
        self.copies.truncate(self.listed.len());
        for (at, slot) in self.listed.iter().enumerate() {
            let doubt = if is_rebuilt {
                Doubt::Changed
            } else if self.previous.get(at).is_some_and(|before| before != slot) {
                Doubt::Moved
            } else if is_audit || are_slots_new {
                Doubt::Audit
            } else {
                Doubt::None
            };
            let shape = if slot.is_parked() {
                pass.shapes.nothing()
            } else {
                pass.shapes.get(slot.rid, doubt, pass.copies_meshes)
            };
            let is_same = self.copies.get(at).is_some_and(|copy| Arc::ptr_eq(&copy.shape, &shape));
            are_shapes_new |= !is_same;
            if !is_same || are_slots_new || depth == RefreshDepth::Thorough {
                let copy = ShapeCopy { shape, is_on_until: f64::MIN };
                match self.copies.get_mut(at) {
                    Some(old) => *old = copy,
                    None => self.copies.push(copy),
                }
            }
        }
        self.edition = pass.shapes.edition();
        if are_shapes_new {
            let all = (0..).zip(self.listed.iter().zip(&self.copies));
            let colliders =
                all.filter(|(_, (slot, _))| !slot.is_disabled).map(|(index, (slot, copy))| {
                    Collider {
                        index,
                        shape: copy.shape.clone(),
                        transform: slot.transform.to_core(),
                    }
                });
            pass.scene.set_colliders(body_id(self.handle.rid), colliders);
        }
    }

    /// Returns whether the list has changed.
    fn read(&mut self, owner: &mut Owner, count: i32) -> bool {
        let (handle, slots) = (self.handle, &mut self.previous);
        slots.clear();
        slots.extend((0..count).map(|at| Slot {
            rid: handle.shape(at),
            transform: handle.shape_transform(at),
            is_disabled: false,
        }));
        owner.each_disabled(|at| {
            if let Some(slot) = slots.get_mut(at) {
                slot.is_disabled = true;
            }
        });
        std::mem::swap(&mut self.listed, &mut self.previous);
        self.listed != self.previous
    }
}
