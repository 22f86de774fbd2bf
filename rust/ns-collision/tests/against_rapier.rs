//! Compares the closed-form contacts, casts and rays with rapier's general algorithms, on random
//! shapes.

use std::ops::Range;

use glam::{Affine3A, Quat, Vec3};
use ns_collision::{BodyKind, Capsule, Mesh, Nearby, Query, Scene, Shape};
use ns_test_levels::add_shape;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rapier3d::math::Pose;
use rapier3d::parry::query::details::{
    cast_shapes_support_map_support_map, contact_support_map_support_map,
    local_ray_intersection_with_support_map_with_params,
};
use rapier3d::parry::query::{Contact, Ray, ShapeCastOptions, gjk::VoronoiSimplex};
use rapier3d::parry::shape::{self as parry, SupportMap};

/// The rounding of `f32` sums over a few metres, with room to spare.
const ROUNDING: f32 = 1e-4;

/// A convex shape, in a form that converts both to a [`Shape`] and to one of rapier's. A pair of
/// numbers is a radius and half a length.
#[derive(Clone, Debug)]
enum ShapeParameters {
    Sphere(f32),
    Capsule(f32, f32),
    Cuboid(Vec3),
    Cylinder(f32, f32),
    Triangle([Vec3; 3]),
    ConvexHull(Vec<Vec3>),
}

#[derive(Clone, Debug)]
struct PosedShape {
    parameters: ShapeParameters,
    pose: Affine3A,
}

impl PosedShape {
    /// The result of searching a scene that holds only this shape.
    fn nearby(&self) -> Nearby {
        let shape = match self.parameters.clone() {
            ShapeParameters::Sphere(radius) => Shape::Sphere { radius },
            ShapeParameters::Capsule(radius, half_length) => Shape::Capsule { radius, half_length },
            ShapeParameters::Cuboid(half_extents) => Shape::Cuboid { half_extents },
            ShapeParameters::Cylinder(radius, half_height) => {
                Shape::Cylinder { radius, half_height }
            }
            ShapeParameters::Triangle(corners) => Shape::Mesh(Mesh::new(vec![corners], true)),
            ShapeParameters::ConvexHull(points) => Shape::hull(points).expect("finite points"),
        };
        let mut scene = Scene::default();
        let mut nearby = Nearby::default();
        add_shape(&mut scene, BodyKind::Static, shape, self.pose);
        scene
            .gather(&Query::along(Capsule::sphere(Vec3::ZERO, 1.0), Vec3::ZERO, 30.0), &mut nearby);
        nearby
    }

    /// The range in which the true gap to `capsule` lies, according to rapier. Rapier stops
    /// iterating millimetres early, but the true gap is at least the gap along its normal, and at
    /// most the distance between its two points.
    fn gap(&self, capsule: Capsule) -> Range<f32> {
        let core = parry::Segment::new(capsule.a, capsule.b);
        let contact = contact_support_map_support_map(&Pose::IDENTITY, self, &core, f32::MAX);
        let Some(Contact { point1, point2, normal1, .. }) = contact else {
            return f32::MIN..f32::MAX;
        };
        let least = self.gap_along(capsule, normal1);
        least - ROUNDING..point1.distance(point2) - capsule.radius + ROUNDING
    }

    /// The distance between this shape and `capsule`, when both are projected onto `normal`.
    fn gap_along(&self, capsule: Capsule, normal: Vec3) -> f32 {
        let lowest = capsule.a.dot(normal).min(capsule.b.dot(normal)) - capsule.radius;
        lowest - self.local_support_point(normal).dot(normal)
    }
}

impl SupportMap for PosedShape {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        let along = self.pose.matrix3.transpose() * direction;
        self.pose.transform_point3(match self.parameters {
            ShapeParameters::Sphere(radius) => parry::Ball::new(radius).local_support_point(along),
            ShapeParameters::Capsule(radius, half) => {
                parry::Capsule::new_y(half, radius).local_support_point(along)
            }
            ShapeParameters::Cuboid(half) => parry::Cuboid::new(half).local_support_point(along),
            ShapeParameters::Cylinder(radius, half) => {
                parry::Cylinder::new(half, radius).local_support_point(along)
            }
            ShapeParameters::Triangle([a, b, c]) => {
                parry::Triangle::new(a, b, c).local_support_point(along)
            }
            ShapeParameters::ConvexHull(ref points) => {
                rapier3d::parry::utils::point_cloud_support_point(along, points)
            }
        })
    }
}

fn vector(range: Range<f32>) -> impl Strategy<Value = Vec3> {
    [range.clone(), range.clone(), range].prop_map(Vec3::from)
}

fn solid() -> impl Strategy<Value = PosedShape> {
    let size = || 0.1_f32..1.5;
    let corner = || vector(-2.0..2.0);
    let parameters = prop_oneof![
        size().prop_map(ShapeParameters::Sphere),
        (size(), size()).prop_map(|(radius, half)| ShapeParameters::Capsule(radius, half)),
        vector(size()).prop_map(ShapeParameters::Cuboid),
        (size(), size()).prop_map(|(radius, half)| ShapeParameters::Cylinder(radius, half)),
        [corner(), corner(), corner()].prop_map(ShapeParameters::Triangle),
        prop::collection::vec(corner(), 4..12).prop_map(ShapeParameters::ConvexHull),
    ];
    let scale = prop_oneof![
        2 => (0.5_f32..2.0).prop_map(Vec3::splat),
        1 => vector(0.5..2.0),
        1 => Just(Vec3::new(-1.0, 1.0, 1.0)),
    ];
    // Level geometry is mostly upright, which is where segments run parallel to edges.
    let rotation =
        prop_oneof![vector(-3.0..3.0), Just(Vec3::ZERO)].prop_map(Quat::from_scaled_axis);
    (parameters, scale, rotation, vector(-1.0..1.0)).prop_map(
        |(parameters, scale, rotation, position)| PosedShape {
            parameters,
            pose: Affine3A::from_scale_rotation_translation(scale, rotation, position),
        },
    )
}

fn capsule() -> impl Strategy<Value = Capsule> {
    let span = prop_oneof![vector(-1.0..1.0), Just(Vec3::Y), Just(Vec3::ZERO)];
    (vector(-3.5..3.5), span, 0.1_f32..0.6).prop_map(|(a, span, radius)| Capsule {
        a,
        b: a + span,
        radius,
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6000,
        max_global_rejects: 20_000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_contact_has_rapiers_gap(solid in solid(), capsule in capsule()) {
        let expected = solid.gap(capsule);
        prop_assume!(expected.start > -capsule.radius, "the capsule's core is outside");
        let contact = solid.nearby().contacts(capsule, 25.0).next().expect("one piece");
        prop_assert!(expected.contains(&contact.gap), "{contact:?} against {expected:?}");
        prop_assert!((solid.gap_along(capsule, contact.normal) - contact.gap).abs() < ROUNDING);
        prop_assert!(solid.gap(Capsule::sphere(contact.point, 0.0)).start < ROUNDING);
    }

    #[test]
    fn a_contacts_normal_leads_out_of_any_overlap(solid in solid(), capsule in capsule()) {
        let capsule = capsule.moved(-capsule.a * 0.7);
        for contact in solid.nearby().contacts(capsule, 0.0) {
            prop_assert!(contact.normal.is_normalized());
            let freed = capsule.moved(contact.normal * -contact.gap);
            prop_assert!(solid.gap_along(freed, contact.normal) > -ROUNDING, "{contact:?}");
        }
    }

    #[test]
    fn a_cast_stops_where_rapiers_does(solid in solid(), capsule in capsule(), aim in vector(-2.0..2.0)) {
        prop_assume!(solid.gap(capsule).start > 0.0, "it starts clear");
        let nearby = solid.nearby();
        let motion = (aim - capsule.a) * 1.5;
        let mover = parry::Capsule::new(capsule.a, capsule.b, capsule.radius);
        let options = ShapeCastOptions::with_max_time_of_impact(1.0);
        let theirs = cast_shapes_support_map_support_map(&Pose::IDENTITY, motion, &solid, &mover, options);
        let ours = nearby.cast(capsule, motion);
        let gap_at = |fraction: f32| solid.gap(capsule.moved(motion * fraction));

        // A graze turns a small error in the gap into a large one in time, so compare gaps.
        let our_stop = ours.map_or(1.0, |hit| hit.fraction);
        if let Some(hit) = ours {
            prop_assert!(gap_at(our_stop).contains(&0.0), "stopped {:?} away", gap_at(our_stop));
            prop_assert!(hit.normal.dot(motion) < 0.0);
        }
        let their_stop = theirs.map_or(1.0, |hit| hit.time_of_impact).min(our_stop);
        for step in 0..=8 {
            let fraction = their_stop + (our_stop - their_stop) * step as f32 / 8.0;
            prop_assert!(gap_at(fraction).end > 0.0, "inside at {fraction}, before {our_stop}");
        }
    }

    #[test]
    fn a_ray_ends_on_the_surface_with_its_normal(
        solid in solid(), from in vector(-6.0..6.0), aim in vector(-1.0..1.0),
    ) {
        let point = |position| Capsule::sphere(position, 0.0);
        prop_assume!(solid.gap(point(from)).start > 0.0, "it starts clear");
        let nearby = solid.nearby();
        let motion = (aim - from) * 2.0;
        let ray = nearby.ray(from, motion);
        if let Some(hit) = ray {
            prop_assert!(hit.point.distance(from + motion * hit.fraction) < ROUNDING);
            // On a stretched curve the normal is good to a ten-thousandth, over up to five metres.
            let off = solid.gap_along(point(hit.point), hit.normal);
            prop_assert!(off.abs() < 5.0 * ROUNDING, "{hit:?} is {off} off");
            prop_assert!(solid.gap(point(hit.point)).start < ROUNDING);
        }
        let theirs = local_ray_intersection_with_support_map_with_params(
            &solid, &mut VoronoiSimplex::new(), &Ray::new(from, motion), 1.0, true,
        );
        if let (None, Some(hit)) = (ray, theirs) {
            // Rapier may count a near miss. Then the ray must be outside just beyond that point.
            let beyond = point(from + motion * (hit.time_of_impact + 0.002).min(1.0));
            prop_assert!(nearby.contacts(beyond, 0.0).next().is_none());
        }
    }
}
