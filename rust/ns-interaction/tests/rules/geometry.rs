//! Shapes and lines of view, against trigonometry.

use std::f32::consts::{FRAC_PI_4, SQRT_2};
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use ns_collision::{PlacedShape, Shape};
use ns_interaction::ViewLine;

fn cube_at(pose: Affine3A, half: f32) -> PlacedShape {
    PlacedShape { shape: Arc::new(Shape::Cuboid { half_extents: Vec3::splat(half) }), pose }
}

fn cube(centre: Vec3, half: f32) -> PlacedShape {
    cube_at(Affine3A::from_translation(centre), half)
}

#[test]
fn distance_follows_a_boxs_rotation_and_scale() {
    let turn = Quat::from_rotation_y(FRAC_PI_4);
    let pose = Affine3A::from_scale_rotation_translation(Vec3::splat(2.0), turn, Vec3::X * 5.0);
    let distance = |point| cube_at(pose, 0.5).nearest_to_point(point).unwrap().distance;
    assert!((distance(Vec3::ZERO) - (5.0 - SQRT_2)).abs() < 1e-5);
    assert!(distance(Vec3::new(5.5, 0.5, 0.0)) < 1e-5);
}

#[test]
fn the_angle_is_to_the_nearest_point_of_the_box() {
    let line = ViewLine::ahead(Vec3::ZERO, Vec3::NEG_Z, Vec3::ZERO, Vec3::Y, 5.0);
    // Turned so that one edge points at the line.
    let pose = Affine3A::from_rotation_translation(
        Quat::from_rotation_y(FRAC_PI_4),
        Vec3::new(1.0, 0.0, -3.0),
    );
    let offset_of_cube = line.offset_of_shape(&cube_at(pose, 0.5)).unwrap();
    let offset = 1.0 - 0.5 * SQRT_2;
    assert!((offset_of_cube.distance - offset).abs() < 1e-4);
    assert!((offset_of_cube.angle - (offset / 3.0).atan()).abs() < 1e-4);
    assert!(line.offset_of_shape(&cube(Vec3::new(0.2, 0.0, -2.0), 0.5)).unwrap().angle < 1e-4);
}

#[test]
fn a_chase_view_starts_level_with_the_user() {
    let camera = Vec3::new(0.0, 1.5, 4.0);
    let line = ViewLine::ahead(camera, Vec3::NEG_Z, Vec3::Y, Vec3::Y, 5.0);
    assert_eq!((line.near, line.far), (4.0, 9.0));
    assert_eq!(line.offset_of_shape(&cube(Vec3::new(0.0, 1.5, 2.0), 0.2)), None);
    assert_eq!(line.offset_of_shape(&cube(Vec3::new(0.0, 1.5, -6.0), 0.2)), None);
}

#[test]
fn a_view_from_above_the_user_starts_at_once_however_far_it_tilts() {
    for degrees in [0.0_f32, 45.0, 89.0, 90.0] {
        let direction = Quat::from_rotation_x(-degrees.to_radians()) * Vec3::NEG_Z;
        let line = ViewLine::ahead(Vec3::Y * 1.7, direction, Vec3::ZERO, Vec3::Y, 5.0);
        assert_eq!(line.near, 0.0, "at {degrees}°");
    }
}
