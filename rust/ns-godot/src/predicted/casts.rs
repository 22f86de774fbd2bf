//! The physics space as `intersect_ray()` and `cast_sphere()` see it.

use glam::Affine3A;
use godot::classes::PhysicsBody3D;
use godot::prelude::*;
use ns_collision::{BodyId, CastHit, Nearby, Query};
use ns_net::Past;
use ns_world::script::{Cast, CastWorld};

use super::ScriptSimulation;
use super::bodies::{MovedBodies, bodies_moved_with};
use crate::mirror::{ServerHandle, body_id, body_rid};
use crate::stepper::Space;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::find_object;
use crate::support::report::describe_value;
use crate::support::tree::self_and_ancestors;

/// No coordinate and no radius of a cast may be larger than this, in metres.
const MAX_COORDINATE: f32 = 1e6;
/// A body that is this near to where it was has not moved, in metres and in parts of its axes.
const POSE_ROUNDING: f32 = 1e-5;

/// The arguments of `intersect_ray()` or `cast_sphere()`.
pub struct CastArguments {
    pub from: Vector3,
    pub to: Vector3,
    pub radius: Option<f32>,
    pub mask: i64,
    pub exclude: Variant,
}

struct GodotCastWorld<'a> {
    space: &'a Space,
    own_bodies: &'a MovedBodies,
    /// The host, the nodes above it, and the nodes that the script has excluded.
    excluded_nodes: Vec<InstanceId>,
}

/// Makes a cast for a script, and returns the hit as that script gets it. The error says why it cannot.
pub fn cast(
    simulation: &ScriptSimulation,
    arguments: CastArguments,
) -> Result<VarDictionary, String> {
    let CastArguments { from, to, radius, mask, exclude } = arguments;
    for point in [from, to] {
        if !point.is_finite() || point.to_core().abs().max_element() > MAX_COORDINATE {
            return Err(format!("a cast cannot reach {point}: each axis must be within 1,000 km"));
        }
    }
    if let Some(radius) = radius.filter(|radius| !(*radius > 0.0 && *radius <= MAX_COORDINATE)) {
        return Err(format!(
            "the radius cannot be {radius}: it must be above 0, and within 1,000 km"
        ));
    }
    let node = &simulation.node;
    let Some(space) = node.space() else {
        return Err("a cast needs the node to be in the tree, at or under a Node3D".to_owned());
    };
    if !space.collision().can_query_engine() {
        return Err(
            "with physics on its own thread, a cast works only in a physics tick".to_owned()
        );
    }

    let mut excluded_nodes = read_excluded_nodes(&exclude)?;
    excluded_nodes.extend(self_and_ancestors(node.host()).map(|above| above.instance_id()));
    let world = GodotCastWorld { space: &space, own_bodies: &node.bodies, excluded_nodes };
    let from = from.to_core();
    let cast = Cast { from, motion: to.to_core() - from, radius, mask: mask as u32 };
    let hit = simulation.cast(cast, &world, &mut node.nearby.borrow_mut());
    Ok(hit.map(|hit| describe_hit(&space, hit)).unwrap_or_default())
}

fn read_excluded_nodes(exclude: &Variant) -> Result<Vec<InstanceId>, String> {
    if exclude.is_nil() {
        return Ok(Vec::new());
    }
    let refuse = |value: &Variant| {
        format!("exclude cannot hold {}: it must be an array of nodes", describe_value(value))
    };
    let list = exclude.try_to::<AnyArray>().map_err(|_| refuse(exclude))?;
    let mut nodes = Vec::new();
    for item in list.iter_shared() {
        match item.try_to::<Gd<Node>>() {
            Ok(node) => nodes.push(node.instance_id()),
            // Nothing can hit a node that has been freed.
            Err(_) if matches!(item.get_type(), VariantType::OBJECT | VariantType::NIL) => {}
            Err(_) => return Err(refuse(&item)),
        }
    }
    Ok(nodes)
}

fn describe_hit(space: &Space, hit: CastHit) -> VarDictionary {
    let collider = space.collision().object(hit.shape.body);
    let mut description = VarDictionary::new();
    description.set("position", hit.point.to_engine());
    description.set("normal", hit.normal.to_engine());
    description.set("fraction", hit.fraction);
    description.set("collider", &collider.to_variant());
    description.set("rid", body_rid(hit.shape.body));
    description.set("shape", hit.shape.index);
    description
}

impl CastWorld for GodotCastWorld<'_> {
    fn gather(&self, query: &Query, nearby: &mut Nearby) {
        self.space.collision().gather(query, nearby);
    }

    fn gather_body_at(&self, body: BodyId, pose: Affine3A, query: &Query, nearby: &mut Nearby) {
        self.space.collision().gather_body_at(body, pose, query, nearby);
    }

    fn rewound_bodies(&self, past: &Past) -> Vec<(BodyId, Affine3A)> {
        let mut rewound = Vec::new();
        for (id, past_pose) in past.bodies_of_others() {
            let Some(top) = find_object::<Node3D>(id).filter(|it| it.is_inside_tree()) else {
                continue;
            };
            let pose = top.get_global_transform().to_core();
            let shift = past_pose * pose.inverse();
            if pose.abs_diff_eq(past_pose, POSE_ROUNDING) || !shift.is_finite() {
                continue;
            }
            for node in bodies_moved_with(&top.upcast(), "PhysicsBody3D") {
                let pose = shift * node.get_global_transform().to_core();
                let rid = node.cast::<PhysicsBody3D>().get_rid();
                if godot::classes::PhysicsServer3D::singleton().body_get_space(rid)
                    == self.space.rid()
                {
                    self.space.collision().add(ServerHandle { rid, is_area: false });
                    rewound.push((body_id(rid), pose));
                }
            }
        }
        rewound
    }

    fn is_excluded(&self, body: BodyId) -> bool {
        self.space.collision().object_id(body).is_some_and(|object| {
            self.excluded_nodes.contains(&object) || self.own_bodies.contains(object)
        })
    }
}
