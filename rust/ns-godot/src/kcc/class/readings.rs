//! The methods that read a `KCC`'s last move. They have the names that `CharacterBody3D` gives them.

use std::cell::Ref;

use godot::classes::KinematicCollision3D;
use godot::prelude::*;
use ns_kcc::{CharacterWorld, HitKind, MoveData};

use super::KCC;
use crate::kcc::data::angle_between;
use crate::support::convert::{ToCore, ToEngine};
use crate::surface::{self, NsSurface};

/// The hits that count as a wall, as they do for a `CharacterBody3D`.
const WALLS: &[HitKind] = &[HitKind::Wall, HitKind::Slope];

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl KCC {
    /// The velocity without a platform's part, for animation. In a seat it is zero.
    #[func]
    fn get_ground_relative_velocity(&self) -> Vector3 {
        let data = self.last_move();
        let velocity = (data.real_velocity - data.platform_velocity).to_engine();
        if self.simulation.seat().is_some() { Vector3::ZERO } else { velocity }
    }

    /// The [NsSurface] that the character stands on, or null.
    #[func(gd_self)]
    #[main_thread]
    fn get_surface(this: Gd<Self>) -> Option<Gd<NsSurface>> {
        let simulation = Self::simulation_of(&this);
        let ground = simulation.character.core().state.data.ground?;
        surface::find(&*simulation.node.space()?, ground.body, ground.point)
    }

    /// Whether the character stands on something.
    #[func]
    fn is_on_floor(&self) -> bool {
        self.last_move().ground.is_some()
    }

    /// Whether it stands on something, and touched no wall or ceiling.
    #[func]
    fn is_on_floor_only(&self) -> bool {
        self.is_on_floor() && !self.is_on_wall() && !self.is_on_ceiling()
    }

    /// Whether it touched a wall or a steep slope in its last move.
    #[func]
    fn is_on_wall(&self) -> bool {
        self.last_move().first_hit(WALLS).is_some()
    }

    /// Whether it touched a wall or a steep slope, and nothing else.
    #[func]
    fn is_on_wall_only(&self) -> bool {
        self.is_on_wall() && !self.is_on_floor() && !self.is_on_ceiling()
    }

    /// Whether it touched a ceiling in its last move.
    #[func]
    fn is_on_ceiling(&self) -> bool {
        self.last_move().first_hit(&[HitKind::Ceiling]).is_some()
    }

    /// Whether it touched a ceiling, and nothing else.
    #[func]
    fn is_on_ceiling_only(&self) -> bool {
        self.is_on_ceiling() && !self.is_on_floor() && !self.is_on_wall()
    }

    /// The ground's normal, or zero.
    #[func]
    fn get_floor_normal(&self) -> Vector3 {
        self.last_move().ground.map_or(Vector3::ZERO, |ground| ground.normal.to_engine())
    }

    /// The angle between the ground's normal and `up_direction`, in radians, or zero.
    #[func]
    fn get_floor_angle(&self, #[opt(default = Vector3::UP)] up_direction: Vector3) -> f32 {
        self.last_move().ground.map_or(0.0, |it| angle_between(it.normal, up_direction.to_core()))
    }

    /// The normal of the wall or steep slope that it touched, or zero.
    #[func]
    fn get_wall_normal(&self) -> Vector3 {
        self.last_move().first_hit(WALLS).map_or(Vector3::ZERO, |hit| hit.normal.to_engine())
    }

    /// How far it went in its last move, over the length of that move.
    #[func]
    fn get_real_velocity(&self) -> Vector3 {
        self.last_move().real_velocity.to_engine()
    }

    /// How far it went in its last move.
    #[func]
    fn get_position_delta(&self) -> Vector3 {
        let data = self.last_move();
        (data.target_position - data.base_position).to_engine()
    }

    /// How far it went in its last move, without a platform's part.
    #[func]
    fn get_last_motion(&self) -> Vector3 {
        let data = self.last_move();
        (data.target_position - data.base_position - data.platform_velocity * data.delta)
            .to_engine()
    }

    /// The velocity with which the ground carried it.
    #[func]
    fn get_platform_velocity(&self) -> Vector3 {
        self.last_move().platform_velocity.to_engine()
    }

    /// The angular velocity of the ground.
    #[func]
    fn get_platform_angular_velocity(&self) -> Vector3 {
        let host = self.simulation.host();
        let motion = self.last_move().ground.and_then(|ground| host.motion(ground.body, None));
        motion.map_or(Vector3::ZERO, |motion| (motion.angular + motion.belt_angular).to_engine())
    }

    /// Logs an error: the character moves by itself. See [method set_input_direction].
    #[func]
    fn move_and_slide(&self) -> bool {
        let advice = "it moves by itself, so give it input with set_input_direction";
        self.report_unsupported("move_and_slide", advice);
        false
    }

    /// Logs an error: a [KCCGroundSnapProcessor] does this.
    #[func]
    fn apply_floor_snap(&self) {
        let advice = "a KCCGroundSnapProcessor keeps it on the ground";
        self.report_unsupported("apply_floor_snap", advice);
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
        let advice = format!("use data.get_hits()[{slide_idx}]");
        self.report_unsupported("get_slide_collision", &advice);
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
    fn last_move(&self) -> Ref<'_, MoveData> {
        Ref::map(self.simulation.character.core(), |core| &core.state.data)
    }

    /// Logs that a method of `CharacterBody3D` has no counterpart here, and what to do instead.
    fn report_unsupported(&self, method: &str, advice: &str) {
        let message = format_args!("{method} does not work on a KCC: {advice}");
        self.simulation.node.report_error(method, message);
    }
}
