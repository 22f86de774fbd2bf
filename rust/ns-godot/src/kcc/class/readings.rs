//! The methods that read a `KCC`'s last move. They have the names that `CharacterBody3D` gives them.

use glam::Vec3;
use godot::classes::KinematicCollision3D;
use godot::prelude::*;
use ns_kcc::{CharacterWorld, HitKind, MoveData};

use super::KCC;
use crate::kcc::data::angle_between;
use crate::support::convert::{ToCore, ToEngine};

/// The hits that count as a wall, as they do for a `CharacterBody3D`.
const WALLS: &[HitKind] = &[HitKind::Wall, HitKind::Slope];

/// Which kinds of surface the character touched in its last move.
#[derive(PartialEq)]
struct TouchedSurfaces {
    floor: bool,
    wall: bool,
    ceiling: bool,
}

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl KCC {
    /// The velocity without a platform's part, for animation. In a seat it is zero.
    #[func]
    fn get_ground_relative_velocity(&self) -> Vector3 {
        let is_seated = self.simulation.seat().is_some();
        self.read_vector(|data| {
            if is_seated { Vec3::ZERO } else { data.real_velocity - data.platform_velocity }
        })
    }

    /// Whether the character stands on something.
    #[func]
    fn is_on_floor(&self) -> bool {
        self.touched().floor
    }

    /// Whether it stands on something, and touched no wall or ceiling.
    #[func]
    fn is_on_floor_only(&self) -> bool {
        self.touched() == TouchedSurfaces { floor: true, wall: false, ceiling: false }
    }

    /// Whether it touched a wall or a steep slope in its last move.
    #[func]
    fn is_on_wall(&self) -> bool {
        self.touched().wall
    }

    /// Whether it touched a wall or a steep slope, and nothing else.
    #[func]
    fn is_on_wall_only(&self) -> bool {
        self.touched() == TouchedSurfaces { floor: false, wall: true, ceiling: false }
    }

    /// Whether it touched a ceiling in its last move.
    #[func]
    fn is_on_ceiling(&self) -> bool {
        self.touched().ceiling
    }

    /// Whether it touched a ceiling, and nothing else.
    #[func]
    fn is_on_ceiling_only(&self) -> bool {
        self.touched() == TouchedSurfaces { floor: false, wall: false, ceiling: true }
    }

    /// The ground's normal, or zero.
    #[func]
    fn get_floor_normal(&self) -> Vector3 {
        self.read_vector(|data| data.ground.map_or(Vec3::ZERO, |ground| ground.normal))
    }

    /// The angle between the ground's normal and `up_direction`, in radians, or zero.
    #[func]
    fn get_floor_angle(&self, #[opt(default = Vector3::UP)] up_direction: Vector3) -> f32 {
        self.read(|data| {
            data.ground.map_or(0.0, |it| angle_between(it.normal, up_direction.to_core()))
        })
    }

    /// The normal of the wall or steep slope that it touched, or zero.
    #[func]
    fn get_wall_normal(&self) -> Vector3 {
        self.read_vector(|data| data.first_hit(WALLS).map_or(Vec3::ZERO, |hit| hit.normal))
    }

    /// How far it went in its last move, over the length of that move.
    #[func]
    fn get_real_velocity(&self) -> Vector3 {
        self.read_vector(|data| data.real_velocity)
    }

    /// How far it went in its last move.
    #[func]
    fn get_position_delta(&self) -> Vector3 {
        self.read_vector(|data| data.target_position - data.base_position)
    }

    /// How far it went in its last move, without a platform's part.
    #[func]
    fn get_last_motion(&self) -> Vector3 {
        self.read_vector(|data| {
            data.target_position - data.base_position - data.platform_velocity * data.delta
        })
    }

    /// The velocity with which the ground carried it.
    #[func]
    fn get_platform_velocity(&self) -> Vector3 {
        self.read_vector(|data| data.platform_velocity)
    }

    /// The angular velocity of the ground.
    #[func]
    fn get_platform_angular_velocity(&self) -> Vector3 {
        let host = self.simulation.host();
        let motion =
            self.read(|data| data.ground).and_then(|ground| host.motion(ground.body, None));
        motion.map_or(Vector3::ZERO, |motion| (motion.angular + motion.belt_angular).to_engine())
    }

    /// Logs an error: the character moves by itself. See [method set_input_direction].
    #[func]
    fn move_and_slide(&self) -> bool {
        self.report_unsupported(
            "move_and_slide",
            "it moves by itself, so give it input with set_input_direction",
        );
        false
    }

    /// Logs an error: a [KCCGroundSnapProcessor] does this.
    #[func]
    fn apply_floor_snap(&self) {
        self.report_unsupported(
            "apply_floor_snap",
            "a KCCGroundSnapProcessor keeps it on the ground",
        );
    }

    /// Logs an error: use [method KCCData.get_hits].
    #[func]
    fn get_slide_collision_count(&self) -> i32 {
        self.report_unsupported("get_slide_collision_count", "use data.get_hits()");
        0
    }

    /// Logs an error: use [method KCCData.get_hits].
    #[func]
    fn get_slide_collision(&self, slide_idx: i32) -> Option<Gd<KinematicCollision3D>> {
        self.report_unsupported(
            "get_slide_collision",
            &format!("use data.get_hits()[{slide_idx}]"),
        );
        None
    }

    /// Logs an error: use [method KCCData.get_hits].
    #[func]
    fn get_last_slide_collision(&self) -> Option<Gd<KinematicCollision3D>> {
        self.report_unsupported("get_last_slide_collision", "use data.get_hits()");
        None
    }
}

impl KCC {
    fn read<R>(&self, read: impl FnOnce(&MoveData) -> R) -> R {
        read(&self.simulation.character.core().state.data)
    }

    fn read_vector(&self, read: impl FnOnce(&MoveData) -> Vec3) -> Vector3 {
        self.read(read).to_engine()
    }

    fn touched(&self) -> TouchedSurfaces {
        self.read(|data| TouchedSurfaces {
            floor: data.ground.is_some(),
            wall: data.first_hit(WALLS).is_some(),
            ceiling: data.first_hit(&[HitKind::Ceiling]).is_some(),
        })
    }

    /// Logs that a method of `CharacterBody3D` has no counterpart here, and what to do instead.
    fn report_unsupported(&self, method: &str, advice: &str) {
        self.simulation
            .node
            .report_error(method, format_args!("{method} does not work on a KCC: {advice}"));
    }
}
