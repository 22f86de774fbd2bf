//! Showing a character that another machine moves.
//!
//! Such a copy makes no moves, and runs no processors. On each tick it takes the two public frames on
//! either side of the time that is shown:
//!
//! 1. Convert both to world space, by where this machine has the character's carrier now.
//! 2. Interpolate between them. If the next frame is late, extrapolate.
//! 3. Write the result into the state, so that scripts can read it as they would after a move.

use glam::{Affine3A, Vec3};
use ns_collision::BodyId;
use ns_core::Sample;
use ns_net::Frame;

use super::public::{PublicCharacterState, split_bytes};
use crate::context::MoveScratch;
use crate::effects::PendingEffects;
use crate::orientation::wrap_angle;
use crate::{
    Character, CharacterCore, CharacterError, CharacterGround, CharacterHost, CharacterWorld,
    LookAngles, Orientation,
};

/// The length of the ray that looks for a copy's ground, in radii. It starts one radius above the feet.
const GROUND_RAY_LENGTH: f32 = 2.5;

impl Character {
    /// The pose of the character's body in a public frame.
    pub fn public_pose(frame: &Frame, host: &impl CharacterHost) -> Affine3A {
        let state = PublicCharacterState::unpack(frame, host);
        Affine3A::from_rotation_translation(state.orientation().body_rotation(), state.position)
    }

    /// Takes the seat, the sources, the processors with their public variables and the impacts from a
    /// public frame. No processor gets a callback.
    pub fn apply_public_lists(
        &self,
        frame: &Frame,
        host: &impl CharacterHost,
    ) -> Result<(), CharacterError> {
        let (_, encoded_lists) = split_bytes(frame)?;
        let lists = self.decode(encoded_lists, host)?;
        let state = &mut self.core_mut().state;
        state.seat = lists.seat;
        state.load = lists.load;
        state.throw_count = lists.throw_count;
        state.modifiers = lists.modifiers;
        state.sources = lists.sources;
        state.processors = lists.processors;
        state.impacts = lists.impacts;
        Ok(())
    }
}

impl CharacterCore {
    /// Takes the place of a move of `delta` seconds: the character becomes what `sample` shows. With
    /// an `ease_time`, the drawn position takes that long to follow.
    ///
    /// `place` gets the sample's position and carrier, and returns where the character is put.
    pub fn apply_public_sample<F: AsRef<Frame>>(
        &mut self,
        sample: &Sample<F>,
        place: impl FnOnce(Vec3, Option<BodyId>) -> Vec3,
        delta: f32,
        ease_time: Option<f32>,
        host: &impl CharacterHost,
    ) {
        let from = PublicCharacterState::unpack(sample.from.as_ref(), host);
        let to = PublicCharacterState::unpack(sample.to.as_ref(), host);
        let mut shown = from.interpolate(&to, sample.fraction);
        // In the air over a carrier, the velocity includes the carrier's, which step 1 has counted.
        let is_hopping = shown.carrier.is_some() && !shown.is_grounded;
        let velocity = if is_hopping { Vec3::ZERO } else { shown.own_velocity };
        shown.position += velocity * sample.beyond * delta;
        shown.position = place(shown.position, shown.carrier.map(|carrier| carrier.body));

        let last_position = self.state.data.target_position;
        let is_teleport = self.state.move_count == 0
            || self.state.event_counts.teleports() != shown.event_counts.teleports();
        self.take_public_state(&shown, delta, host);

        let position = self.state.data.target_position;
        if is_teleport {
            self.render.snap_to(position);
        } else if let Some(ease_time) = ease_time {
            self.render.ease(last_position, position, ease_time);
        }
        self.scratch = MoveScratch::default();
        self.record_render_pose();
    }

    /// Step 3.
    fn take_public_state(
        &mut self,
        shown: &PublicCharacterState,
        delta: f32,
        world: &dyn CharacterWorld,
    ) {
        let position = shown.position;
        let state = &mut self.state;
        state.move_count += 1;
        state.carrier = shown.carrier;
        state.tick = world.tick();
        state.event_counts = shown.event_counts;
        state.is_active = shown.is_active;
        state.is_input_enabled = shown.is_input_enabled;
        state.height = shown.height;
        state.traversal.begin(shown.mode, None);
        state.pending = PendingEffects::default();
        state.orientation = shown.orientation();

        let data = &mut state.data;
        data.delta = delta;
        data.base_position = data.target_position;
        data.desired_position = position;
        data.target_position = position;
        data.real_velocity = shown.own_velocity + shown.platform_velocity;
        data.platform_velocity = shown.platform_velocity;
        data.is_crouching = shown.is_crouching;
        data.is_on_ledge = shown.is_on_ledge;
        data.is_crushed = shown.is_crushed;
        data.was_grounded = data.ground.is_some();
        data.air_time = if shown.is_grounded { 0.0 } else { data.air_time + delta };
        data.hits.clear();
        self.state.data.ground = shown.is_grounded.then(|| self.ground_under(position, world));

        // This copy never replays, so the seat's pose is read directly and not logged.
        if let Some(seat) = self.state.seat
            && let Some(pose) = world.pose(seat)
        {
            self.take_seat_pose(pose);
        }
    }

    /// The server says only that there is ground. Its body and normal, which footsteps need, are
    /// found here with a ray.
    fn ground_under(&mut self, feet: Vec3, world: &dyn CharacterWorld) -> CharacterGround {
        let up = self.state.orientation.up;
        let radius = self.settings.radius;
        self.query_cache.invalidate();
        let found =
            self.probe(world).ground_below(feet, feet + up * radius, GROUND_RAY_LENGTH * radius);
        self.query_cache.invalidate();
        found.unwrap_or(CharacterGround { normal: up, point: feet, ..Default::default() })
    }
}

impl PublicCharacterState {
    fn orientation(&self) -> Orientation {
        let Self { frame, facing, look, .. } = *self;
        Orientation { up: (frame * Vec3::Y).normalize(), frame, facing, look }
    }

    /// Step 2. Flags and counts are not blended. Across a teleport, nothing is.
    fn interpolate(self, to: &Self, fraction: f32) -> Self {
        let is_teleport = self.event_counts.teleports() != to.event_counts.teleports();
        if is_teleport || self.is_active != to.is_active {
            return self;
        }
        let lerp_angle = |from: f32, to: f32| wrap_angle(from + wrap_angle(to - from) * fraction);
        Self {
            position: self.position.lerp(to.position, fraction),
            own_velocity: self.own_velocity.lerp(to.own_velocity, fraction),
            platform_velocity: self.platform_velocity.lerp(to.platform_velocity, fraction),
            look: LookAngles {
                yaw: lerp_angle(self.look.yaw, to.look.yaw),
                pitch: lerp_angle(self.look.pitch, to.look.pitch),
            },
            facing: lerp_angle(self.facing, to.facing),
            frame: self.frame.slerp(to.frame, fraction),
            ..self
        }
    }
}
