//! `KCC`'s readings, which have the names that `CharacterBody3D` gives them.

use glam::Vec3;
use godot::classes::KinematicCollision3D;
use godot::prelude::*;
use ns_kcc::{CharacterWorld, HitKind, MoveData};

use super::KCC;
use crate::kcc::data::angle_between;
use crate::support::convert::{ToCore, ToEngine};

const WALLS: &[HitKind] = &[HitKind::Wall, HitKind::Slope];

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl KCC {
    /// The velocity without a platform's part, for animation. In a seat it is zero.
    #[func]
    fn get_ground_relative_velocity(&self) -> Vector3 {
        let is_seated = self.simulation.character.core().state.seat.is_some();
        self.vector(|data| {
            if is_seated { Vec3::ZERO } else { data.real_velocity - data.platform_velocity }
        })
    }

    /// Whether the character stands on something.
    #[func]
    fn is_on_floor(&self) -> bool {
        self.touches()[0]
    }

    /// Whether it stands on something, and touched no wall or ceiling.
    #[func]
    fn is_on_floor_only(&self) -> bool {
        self.touches() == [true, false, false]
    }

    /// Whether it touched a wall or a steep slope in its last move.
    #[func]
    fn is_on_wall(&self) -> bool {
        self.touches()[1]
    }

    /// Whether it touched a wall or a steep slope, and nothing else.
    #[func]
    fn is_on_wall_only(&self) -> bool {
        self.touches() == [false, true, false]
    }

    /// Whether it touched a ceiling in its last move.
    #[func]
    fn is_on_ceiling(&self) -> bool {
        self.touches()[2]
    }

    /// Whether it touched a ceiling, and nothing else.
    #[func]
    fn is_on_ceiling_only(&self) -> bool {
        self.touches() == [false, false, true]
    }

    /// The ground's normal, or zero.
    #[func]
    fn get_floor_normal(&self) -> Vector3 {
        self.vector(|data| data.ground.map_or(Vec3::ZERO, |ground| ground.normal))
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
        self.vector(|data| data.first_hit(WALLS).map_or(Vec3::ZERO, |hit| hit.normal))
    }

    /// How far it went in its last move, over the length of that move.
    #[func]
    fn get_real_velocity(&self) -> Vector3 {
        self.vector(|data| data.real_velocity)
    }

    /// How far it went in its last move.
    #[func]
    fn get_position_delta(&self) -> Vector3 {
        self.vector(|data| data.target_position - data.base_position)
    }

    /// How far it went in its last move, without a platform's part.
    #[func]
    fn get_last_motion(&self) -> Vector3 {
        self.vector(|data| {
            data.target_position - data.base_position - data.platform_velocity * data.delta
        })
    }

    /// The velocity with which the ground carried it.
    #[func]
    fn get_platform_velocity(&self) -> Vector3 {
        self.vector(|data| data.platform_velocity)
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
        self.refer(
            "move_and_slide",
            "it moves by itself, so give it input with set_input_direction",
        );
        false
    }

    /// Logs an error: a [KCCGroundSnapProcessor] does this.
    #[func]
    fn apply_floor_snap(&self) {
        self.refer("apply_floor_snap", "a KCCGroundSnapProcessor keeps it on the ground");
    }

    /// Logs an error: use [method KCCData.get_hits].
    #[func]
    fn get_slide_collision_count(&self) -> i32 {
        self.refer("get_slide_collision_count", "use data.get_hits()");
        0
    }

    /// Logs an error: use [method KCCData.get_hits].
    #[func]
    fn get_slide_collision(&self, slide_idx: i32) -> Option<Gd<KinematicCollision3D>> {
        self.refer("get_slide_collision", &format!("use data.get_hits()[{slide_idx}]"));
        None
    }

    /// Logs an error: use [method KCCData.get_hits].
    #[func]
    fn get_last_slide_collision(&self) -> Option<Gd<KinematicCollision3D>> {
        self.refer("get_last_slide_collision", "use data.get_hits()");
        None
    }
}

impl KCC {
    fn read<R>(&self, read: impl FnOnce(&MoveData) -> R) -> R {
        read(&self.simulation.character.core().state.data)
    }

    fn vector(&self, read: impl FnOnce(&MoveData) -> Vec3) -> Vector3 {
        self.read(read).to_engine()
    }

    /// Floor, wall and ceiling.
    fn touches(&self) -> [bool; 3] {
        self.read(|data| {
            [
                data.ground.is_some(),
                data.first_hit(WALLS).is_some(),
                data.first_hit(&[HitKind::Ceiling]).is_some(),
            ]
        })
    }

    fn refer(&self, method: &str, advice: &str) {
        self.simulation.report(method, format_args!("{method} does not work on a KCC: {advice}"));
    }
}
