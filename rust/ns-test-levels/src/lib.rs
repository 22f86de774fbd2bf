//! Builds collision scenes for tests and benchmarks. A level is a list of [`Block`]s, which
//! [`Build`] adds to a scene either as separate boxes or as one triangle mesh.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use ns_collision::{BodyId, BodyKind, BodyProperties, Collider, Mesh, Motion, Scene, Shape};

/// A box in a level.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// The box's full size along its own axes.
    pub size: Vec3,
    /// The pose of the box's centre.
    pub pose: Affine3A,
}

impl Block {
    /// An upright box between two corners.
    pub fn between(a: impl Into<Vec3>, b: impl Into<Vec3>) -> Self {
        let a = a.into();
        let b = b.into();
        Self { size: (b - a).abs(), pose: Affine3A::from_translation(a.midpoint(b)) }
    }

    /// A square floor, one metre thick, with its top at zero.
    pub fn ground(size: f32) -> Self {
        Self::between([-size / 2.0, -1.0, -size / 2.0], [size / 2.0, 0.0, size / 2.0])
    }

    /// A slab whose top starts at `foot` and rises towards -Z for `length` along the slope.
    pub fn ramp(foot: Vec3, angle: f32, length: f32, width: f32) -> Self {
        Self::between([-width / 2.0, -1.0, -length], [width / 2.0, 0.0, 0.0])
            .placed(Affine3A::from_rotation_translation(Quat::from_rotation_x(angle), foot))
    }

    /// Steps that start at `foot` and rise towards -Z.
    pub fn stairs(foot: Vec3, count: u32, rise: f32, tread: f32, width: f32) -> Vec<Self> {
        let step = |number: u32| {
            let front = -tread * number as f32;
            let top = rise * (number + 1) as f32;
            Self::between(
                foot + Vec3::new(-width / 2.0, 0.0, front),
                foot + Vec3::new(width / 2.0, top, front - tread),
            )
        };
        (0..count).map(step).collect()
    }

    /// The same box after `transform`, which must not scale.
    #[must_use]
    pub fn placed(self, transform: Affine3A) -> Self {
        Self { pose: transform * self.pose, ..self }
    }

    /// The box's twelve triangles, clockwise when seen from outside.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> + use<> {
        let Self { size, pose } = *self;
        let sides = (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]);
        sides.flat_map(move |(axis, sign)| {
            // `out` leads from the box's centre along `axis`, and `u` and `v` span the face.
            let [out, u, v] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3] * size / 2.0);
            let [a, b, c, d] = [u + v, u - v, -u - v, v - u]
                .map(|corner| pose.transform_point3(out * sign + corner));
            if sign > 0.0 { [[a, b, c], [a, c, d]] } else { [[a, c, b], [a, d, c]] }
        })
    }
}

/// How a level's boxes are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    /// Each box is a body of its own.
    Boxes,
    /// All the boxes form a single one-sided triangle mesh.
    Mesh,
}

impl Build {
    /// Both ways, for a test to loop over.
    pub const ALL: [Self; 2] = [Self::Boxes, Self::Mesh];

    /// A scene of static `blocks`.
    pub fn scene(self, blocks: &[Block]) -> Scene {
        let mut scene = Scene::default();
        self.add(&mut scene, blocks);
        scene
    }

    /// Adds static `blocks` to a scene.
    pub fn add(self, scene: &mut Scene, blocks: &[Block]) {
        match self {
            Self::Boxes => {
                for block in blocks {
                    add_block(scene, BodyKind::Static, block);
                }
            }
            Self::Mesh => {
                let triangles: Vec<_> = blocks.iter().flat_map(Block::triangles).collect();
                let mesh = Shape::Mesh(Mesh::new(triangles, false));
                add_shape(scene, BodyKind::Static, mesh, Affine3A::IDENTITY);
            }
        }
    }
}

/// Adds a body of one box.
pub fn add_block(scene: &mut Scene, kind: BodyKind, block: &Block) -> BodyId {
    add_shape(scene, kind, Shape::Cuboid { half_extents: block.size / 2.0 }, block.pose)
}

/// Adds a body of one shape, under the lowest free id above zero.
pub fn add_shape(scene: &mut Scene, kind: BodyKind, shape: Shape, pose: Affine3A) -> BodyId {
    let id = (1..).map(BodyId).find(|id| scene.motion(*id, None).is_none()).unwrap_or_default();
    scene.insert(id, BodyProperties::new(kind), Motion::at(pose));
    let collider = Collider { index: 0, shape: Arc::new(shape), transform: Affine3A::IDENTITY };
    scene.set_colliders(id, [collider]);
    id
}

/// Starts the next tick, of `delta` seconds.
pub fn next_tick(scene: &mut Scene, delta: f32) {
    scene.begin_tick(scene.tick() + 1, delta);
}

/// Moves a body to `pose` over the present tick of `delta` seconds.
pub fn move_body(scene: &mut Scene, id: BodyId, pose: Affine3A, delta: f32) {
    if let Some(motion) = scene.motion(id, None) {
        scene.set_motion(id, motion.moved_to(pose, delta));
    }
}
