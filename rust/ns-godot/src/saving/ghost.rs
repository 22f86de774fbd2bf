//! Keeps a ghost from touching the live game.

use godot::classes::CollisionObject3D;
use godot::prelude::*;
use ns_core::ObjectId;

use crate::support::ids::{find_object, object_id};

/// While this lives, the bodies and areas of one branch are on no collision layer. So nothing hits them,
/// no area notices them, and no player can use them.
pub struct Intangible(Vec<(ObjectId, u32)>);

impl Intangible {
    pub fn new(top: &Gd<Node>) -> Self {
        let below = top.find_children_ex("*").type_("CollisionObject3D").owned(false).done();
        let nodes = below.iter_shared().chain([top.clone()]);
        let take_off_layers = |mut body: Gd<CollisionObject3D>| {
            let layer = body.get_collision_layer();
            body.set_collision_layer(0);
            (object_id(&body), layer)
        };
        Self(nodes.filter_map(|node| node.try_cast().ok()).map(take_off_layers).collect())
    }
}

impl Drop for Intangible {
    fn drop(&mut self) {
        for (body, layer) in &self.0 {
            if let Some(mut body) = find_object::<CollisionObject3D>(*body) {
                body.set_collision_layer(*layer);
            }
        }
    }
}
