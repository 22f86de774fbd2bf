//! The class `NsSurfaceProvider`, and the list of those in the tree.

use std::cell::{Cell, RefCell};

use glam::Vec3;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use ns_core::ObjectId;
use rustc_hash::FxHashMap;

use super::NsSurface;
use crate::runtime;
use crate::support::convert::ToEngine;
use crate::support::ids::{find_object, object_id};
use crate::support::report::{self, Once, describe_value};

const HOOK: &str = "_get_surface_at";
const NEEDS_HOST: &str = "its parent must be a physics body, an Area3D, a CollisionShape3D, a GridMap, a CSG shape or a terrain";

/// The providers in the tree.
#[derive(Default)]
pub struct Providers {
    /// Each provider, by its parent.
    by_host: RefCell<FxHashMap<ObjectId, ObjectId>>,
    /// For each body, how many of its shapes have a provider.
    shape_counts: RefCell<FxHashMap<ObjectId, usize>>,
    zone_count: Cell<usize>,
    once: Once,
}

/// Where a provider is listed.
#[derive(Clone, Copy)]
struct Listing {
    host: ObjectId,
    is_zone: bool,
    /// The body, if the host is one of its shapes.
    body: Option<ObjectId>,
}

impl Providers {
    pub fn is_empty(&self) -> bool {
        self.by_host.borrow().is_empty()
    }

    pub fn has_zones(&self) -> bool {
        self.zone_count.get() > 0
    }

    pub fn has_shapes_of(&self, body: ObjectId) -> bool {
        self.shape_counts.borrow().contains_key(&body)
    }

    pub fn of(&self, host: ObjectId) -> Option<Gd<NsSurfaceProvider>> {
        find_object(*self.by_host.borrow().get(&host)?)
    }

    fn add(&self, listing: Listing, provider: ObjectId) {
        self.by_host.borrow_mut().insert(listing.host, provider);
        self.zone_count.update(|count| count + usize::from(listing.is_zone));
        if let Some(body) = listing.body {
            *self.shape_counts.borrow_mut().entry(body).or_default() += 1;
        }
    }

    fn remove(&self, listing: Listing, provider: ObjectId) {
        let by_host = &mut *self.by_host.borrow_mut();
        if by_host.get(&listing.host) == Some(&provider) {
            by_host.remove(&listing.host);
        }
        self.zone_count.update(|count| count.saturating_sub(listing.is_zone.into()));
        let counts = &mut *self.shape_counts.borrow_mut();
        if let Some((body, count)) = listing.body.and_then(|body| counts.remove_entry(&body))
            && count > 1
        {
            counts.insert(body, count - 1);
        }
    }
}

/// Gives its parent an [NsSurface].
///
/// Put it under a physics body, a [GridMap], a CSG shape or a terrain, or under one [CollisionShape3D] of a body. Under an [Area3D] that is on any layer, it makes a zone, which covers whatever ground is inside. A zone comes before a shape, and a shape before its body.
/// ```gdscript
/// extends NsSurfaceProvider
///
/// @export var snow: NsSurface
///
/// func _get_surface_at(point: Vector3) -> NsSurface:
///     return snow if point.y > 100.0 else null
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct NsSurfaceProvider {
    /// The surface, wherever [method _get_surface_at] gives no other.
    #[export]
    surface: Option<Gd<NsSurface>>,
    listing: Option<Listing>,
    base: Base<Node>,
}

#[godot_api]
impl INode for NsSurfaceProvider {
    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::ENTER_TREE if !crate::editor::is_open() => {
                let this = self.to_gd();
                self.listing = self.find_listing();
                match self.listing {
                    Some(listing) => {
                        runtime::registry::<Providers>().add(listing, object_id(&this))
                    }
                    None => {
                        let _loggers_may_call_back = self.base_mut();
                        report::warning(&this, NEEDS_HOST);
                    }
                }
            }
            NodeNotification::EXIT_TREE => {
                if let Some(listing) = self.listing.take() {
                    runtime::registry::<Providers>().remove(listing, object_id(&self.to_gd()));
                }
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.find_listing().is_none().then(|| GString::from(NEEDS_HOST)).into_iter().collect()
    }
}

#[godot_api]
#[allow(dead_code, unused_variables, reason = "the virtual method is declared for scripts")]
impl NsSurfaceProvider {
    /// Define this to answer for a terrain's painted textures. `point` is in world space. Return null for [member surface]. It is called for each wheel in each tick, and must give the same answer on every peer.
    #[func(virtual, gd_self)]
    fn get_surface_at(_this: Gd<Self>, point: Vector3) -> Option<Gd<NsSurface>> {
        None
    }
}

impl NsSurfaceProvider {
    pub(super) fn is_scripted(this: &Gd<Self>) -> bool {
        this.has_method(HOOK)
    }

    /// Scripts may run.
    pub(super) fn surface_at(mut this: Gd<Self>, point: Vec3) -> Option<Gd<NsSurface>> {
        let own = this.bind().surface.clone();
        if !Self::is_scripted(&this) {
            return own;
        }
        let answer = this.try_call(HOOK, &[point.to_engine().to_variant()]);
        let answer = answer.unwrap_or_else(|_| "an error".to_variant());
        let surface = answer.try_to::<Option<Gd<NsSurface>>>();
        if surface.is_err() && this.is_instance_valid() {
            let answer = describe_value(&answer);
            let message = format_args!(
                "{HOOK}() must take a point, and return an NsSurface or null, not {answer}"
            );
            runtime::registry::<Providers>().once.error(HOOK, &this, message);
        }
        surface.ok().flatten().or(own)
    }

    fn find_listing(&self) -> Option<Listing> {
        let host = self.base().get_parent()?;
        let is_shape = host.is_class("CollisionShape3D") || host.is_class("CollisionPolygon3D");
        let body = host.get_parent().filter(|_| is_shape).as_ref().map(object_id);
        // A terrain is a class or a script of another addon. A plain node or a mesh makes no body.
        let makes_no_body = ["Node3D", "MeshInstance3D"]
            .contains(&host.get_class().to_string().as_str())
            && host.get_script().is_none();
        let listing = Listing { host: object_id(&host), is_zone: host.is_class("Area3D"), body };
        (host.is_class("Node3D") && !makes_no_body).then_some(listing)
    }
}
