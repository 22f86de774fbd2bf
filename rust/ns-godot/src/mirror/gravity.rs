//! Finding and reading the areas that change gravity.
//!
//! Such an area acts on the bodies in its mask, whatever layer it is on itself, and a query cannot
//! find one that is on no layer. So [`GravityAreaFinder`] looks among the scene tree's nodes:
//!
//! 1. It lists the `Area3D` nodes that are in the tree, and listens for those that are added later.
//! 2. It checks each new area in the next tick.
//! 3. No signal tells that an area's gravity has been turned on. So in each tick it also checks a few
//!    of the older areas, in turn.

use std::sync::{Arc, Mutex};

use godot::classes::area_3d::SpaceOverride;
use godot::classes::physics_server_3d::AreaParameter;
use godot::classes::{Area3D, PhysicsServer3D};
use godot::prelude::*;
use ns_collision::{GravityArea, GravityField, GravityOverride};
use rustc_hash::FxHashSet;

use crate::support::connection::SignalConnection;
use crate::support::convert::ToCore;
use crate::support::threads::lock;
use crate::support::tree::scene_tree;

/// How many of the older areas are checked in each tick.
const CHECKS_PER_TICK: usize = 32;
/// An area is ignored if any number in its gravity is larger than this, since a move could overflow.
const MAX_VALUE: f32 = 1e6;

/// The gravity settings of the area `rid`. `None` if it does not change gravity.
pub fn read(rid: Rid) -> Option<GravityArea> {
    let server = PhysicsServer3D::singleton();
    let parameter = |name| server.area_get_param(rid, name);
    let mode = match parameter(AreaParameter::GRAVITY_OVERRIDE_MODE).try_to().ok()? {
        SpaceOverride::COMBINE => GravityOverride::Combine,
        SpaceOverride::COMBINE_REPLACE => GravityOverride::CombineReplace,
        SpaceOverride::REPLACE => GravityOverride::Replace,
        SpaceOverride::REPLACE_COMBINE => GravityOverride::ReplaceCombine,
        _ => return None,
    };
    let is_usable = |number: &f32| number.abs() <= MAX_VALUE;
    let number = |name| parameter(name).try_to::<f32>().ok().filter(is_usable);
    let vector = parameter(AreaParameter::GRAVITY_VECTOR).try_to::<Vector3>().ok()?.to_core();
    if !vector.to_array().iter().all(is_usable) {
        return None;
    }
    let field = if parameter(AreaParameter::GRAVITY_IS_POINT).booleanize() {
        let unit_distance = number(AreaParameter::GRAVITY_POINT_UNIT_DISTANCE)?;
        GravityField::Point { center: vector, unit_distance }
    } else {
        GravityField::Uniform(vector)
    };
    Some(GravityArea {
        mode,
        // One backend gives a whole number and the other a float.
        priority: parameter(AreaParameter::PRIORITY).try_to_relaxed().unwrap_or_default(),
        mask: server.area_get_collision_mask(rid),
        strength: number(AreaParameter::GRAVITY)?,
        field,
    })
}

/// Finds the `Area3D` nodes that change gravity in one physics space.
pub struct GravityAreaFinder {
    space: Rid,
    /// The areas of any space that have been in the tree, each with its id on the server.
    areas: Vec<(Gd<Area3D>, Rid)>,
    /// The ids of the nodes in `areas`.
    listed: FxHashSet<InstanceId>,
    /// Where in `areas` the next tick's checks begin.
    next: usize,
    /// The areas, of any space, that have entered the tree since the last check.
    added: Arc<Mutex<Vec<InstanceId>>>,
    _node_added: SignalConnection,
}

impl GravityAreaFinder {
    /// Lists the areas that are in the tree, and starts to listen for new ones.
    pub fn new(space: Rid) -> Option<Self> {
        let tree = scene_tree()?;
        let present = tree.get_root()?.find_children_ex("*").type_("Area3D").owned(false).done();
        let present = present.iter_shared().map(|area| area.instance_id());
        let added = Arc::new(Mutex::new(present.collect::<Vec<_>>()));
        let list = added.clone();
        let _node_added = SignalConnection::new(&tree, "node_added", move |arguments| {
            if let Some(Ok(area)) = arguments.first().map(|node| node.try_to::<Gd<Area3D>>()) {
                lock(&list).push(area.instance_id());
            }
        });
        Some(Self {
            space,
            areas: Vec::new(),
            listed: FxHashSet::default(),
            next: 0,
            added,
            _node_added,
        })
    }

    /// The areas that change gravity, among the new ones and those whose turn it is to be checked. An
    /// older area that `is_known` to change gravity is left out, unless no query can find it.
    pub fn find(&mut self, is_known: impl Fn(Rid) -> bool) -> Vec<Rid> {
        let mut found = Vec::new();
        let added = std::mem::take(&mut *lock(&self.added));
        for id in added {
            let Ok(area) = Gd::<Area3D>::try_from_instance_id(id) else { continue };
            let rid = area.get_rid();
            found.extend(self.changes_gravity(&area, rid).then_some(rid));
            if self.listed.insert(id) {
                self.areas.push((area, rid));
            }
        }
        for _ in 0..CHECKS_PER_TICK.min(self.areas.len()) {
            self.next %= self.areas.len();
            let (area, rid) = &self.areas[self.next];
            if !area.is_instance_valid() {
                // The mirror may be holding the area unread, and must be made to find it gone.
                found.extend(is_known(*rid).then_some(*rid));
                self.listed.remove(&area.instance_id_unchecked());
                self.areas.swap_remove(self.next);
                continue;
            }
            let is_wanted =
                !is_known(*rid) || PhysicsServer3D::singleton().area_get_collision_layer(*rid) == 0;
            found.extend((is_wanted && self.changes_gravity(area, *rid)).then_some(*rid));
            self.next += 1;
        }
        found
    }

    /// An area that is outside the tree is in no space.
    fn changes_gravity(&self, area: &Gd<Area3D>, rid: Rid) -> bool {
        area.get_gravity_space_override_mode() != SpaceOverride::DISABLED
            && PhysicsServer3D::singleton().area_get_space(rid) == self.space
    }
}
