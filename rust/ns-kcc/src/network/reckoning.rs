//! Dead reckoning: carrying another player's character on from its newest public state.
//!
//! The client has neither that player's inputs nor the private state of their processors, so it makes
//! no real move. In each tick the capsule:
//!
//! 1. Goes along with its carrier, and gets out of whatever has moved into it.
//! 2. On the ground, walks on at its last velocity. It slides along walls and other characters, and goes
//!    up and down stairs.
//! 3. In the air, flies on under the acceleration that its last states have shown, until it lands.

use glam::Vec3;
use ns_collision::BodyKind;
use ns_net::Frame;

use super::public::{PublicCharacterState, is_solid};
use crate::motion::{CapsuleProbe, horizontal};
use crate::{CharacterCarrier, CharacterCore, CharacterHost, CharacterWorld};

/// The highest step that the capsule goes up or down, in metres.
const STEP_HEIGHT: f32 = 0.4;
/// Until a fall has been seen, a character is taken to fall this many times as fast as a rigid body.
const GRAVITY_GUESS: f32 = 2.0;
/// Two states that are this near need no replay, in metres. It covers the rounding on the wire.
const POSITION_TOLERANCE: f32 = 0.01;
/// The same for their velocities, in m/s.
const VELOCITY_TOLERANCE: f32 = 0.1;

/// Another player's character at the end of one tick.
#[derive(Clone, Copy, Debug)]
pub struct ReckonedCharacter {
    /// The position of the feet.
    pub position: Vec3,
    /// The body that it rides, and where that was on this tick.
    pub carrier: Option<CharacterCarrier>,
    /// Its velocity. On the ground, that is relative to the ground.
    velocity: Vec3,
    platform_velocity: Vec3,
    is_grounded: bool,
    /// Whether a ladder, water or a path holds it up.
    is_held: bool,
    up: Vec3,
    /// Its downward acceleration in the air, in m/s².
    gravity: f32,
}

impl ReckonedCharacter {
    /// Reads a public frame. A rider is placed by where this machine had its carrier on `tick`, or has
    /// it now.
    pub fn unpack(frame: &Frame, tick: Option<u64>, host: &impl CharacterHost) -> Self {
        let public = PublicCharacterState::unpack(frame, host);
        let mut state = Self {
            position: public.position,
            carrier: public.carrier,
            velocity: public.own_velocity,
            platform_velocity: public.platform_velocity,
            is_grounded: public.is_grounded,
            is_held: false,
            up: (public.frame * Vec3::Y).normalize(),
            gravity: GRAVITY_GUESS * host.gravity(),
        };
        if public.mode.is_held() && !public.is_grounded {
            state.velocity += std::mem::take(&mut state.platform_velocity);
            state.is_held = true;
        }
        state.position = state.position_on_carrier(tick, host);
        state.carrier = state.carrier_on(tick, host);
        state
    }

    /// Whether the character of a public frame is active and has no seat.
    pub fn is_solid(frame: &Frame) -> bool {
        is_solid(frame)
    }

    /// Works out how the character falls, from a state that is some seconds `earlier`. If either is on
    /// the ground, it keeps what was `predicted`.
    pub fn measure_gravity(
        &mut self,
        earlier: Option<(Self, f32)>,
        predicted: Option<&Self>,
        world: &dyn CharacterWorld,
    ) {
        match (earlier, predicted) {
            (Some((earlier, seconds)), _)
                if !earlier.is_grounded && !self.is_grounded && !earlier.is_held =>
            {
                // A jump in the air or a push is no gravity.
                let measured = (earlier.velocity - self.velocity).dot(self.up) / seconds;
                self.gravity = measured.clamp(0.0, 2.0 * GRAVITY_GUESS * world.gravity().max(0.0));
            }
            (_, Some(predicted)) => self.gravity = predicted.gravity,
            _ => {}
        }
    }

    /// Whether the character stands still.
    pub fn is_at_rest(&self) -> bool {
        self.velocity == Vec3::ZERO
    }

    /// Its velocity in the world.
    pub fn world_velocity(&self) -> Vec3 {
        self.velocity + self.platform_velocity
    }

    /// Whether two states would lead to the same place.
    pub fn is_near(&self, other: &Self) -> bool {
        self.is_grounded == other.is_grounded
            && self.position.distance(other.position) < POSITION_TOLERANCE
            && self.velocity.distance(other.velocity) < VELOCITY_TOLERANCE
    }

    /// The position, moved with the carrier to where that was on `tick`, or is now.
    pub fn position_on_carrier(&self, tick: Option<u64>, world: &dyn CharacterWorld) -> Vec3 {
        let (Some(from), Some(to)) = (self.carrier, self.carrier_on(tick, world)) else {
            return self.position;
        };
        let moved = (to.pose * from.pose.inverse()).transform_point3(self.position);
        if from.pose != to.pose && moved.is_finite() { moved } else { self.position }
    }

    fn carrier_on(
        &self,
        tick: Option<u64>,
        world: &dyn CharacterWorld,
    ) -> Option<CharacterCarrier> {
        let body = self.carrier?.body;
        Some(CharacterCarrier { body, pose: world.motion(body, tick)?.pose })
    }

    /// Step 2.
    fn walk(&mut self, probe: &mut CapsuleProbe, delta: f32) {
        let Self { position: feet, up, .. } = *self;
        let motion = horizontal(self.velocity, up) * delta;
        let direct = probe.slide(feet, motion, Some(up));
        let mut end = direct.end;
        let mut drop = STEP_HEIGHT;

        let can_be_a_step = |kind| matches!(kind, BodyKind::Static | BodyKind::Kinematic);
        if direct.surfaces.obstacles.iter().any(|hit| can_be_a_step(hit.kind)) {
            let raised = probe.move_until_blocked(feet, up * STEP_HEIGHT);
            let over = probe.slide(raised, motion, Some(up)).end;
            let tread = probe.cast_down(over, STEP_HEIGHT);
            if tread.is_some_and(|stop| (stop.hit.point - feet).dot(up) <= STEP_HEIGHT) {
                end = over;
                drop += STEP_HEIGHT;
            }
        }

        let ground = probe.cast_down(end, drop);
        self.position = ground.map_or(end, |stop| stop.position);
        if ground.is_none() {
            self.is_grounded = false;
            self.velocity =
                horizontal(self.velocity, up) + std::mem::take(&mut self.platform_velocity);
        }
    }

    /// Step 3. `ground_velocity` is that of the carrier that the character has jumped from.
    fn fly(&mut self, probe: &mut CapsuleProbe, ground_velocity: Vec3, delta: f32) {
        if !self.is_held {
            self.velocity -= self.up * self.gravity * delta;
        }
        let slide = probe.slide(self.position, self.velocity * delta, None);
        self.position = slide.end;
        let is_falling = (self.velocity - ground_velocity).dot(self.up) < 0.0;
        if is_falling && slide.hits.iter().any(|hit| probe.is_walkable(hit.stop.hit.normal)) {
            self.is_grounded = true;
            self.velocity = horizontal(self.velocity - ground_velocity, self.up);
            self.platform_velocity = ground_velocity;
        }
    }
}

impl CharacterCore {
    /// Carries `state` on by one tick of `delta` seconds, with this character's capsule and collision
    /// mask. In a replay, other bodies are found where they were on `past_tick`.
    pub fn reckon(
        &mut self,
        state: &mut ReckonedCharacter,
        past_tick: Option<u64>,
        delta: f32,
        world: &dyn CharacterWorld,
    ) {
        // 1. In the air, the velocity includes the carrier's already.
        let carried = state.position_on_carrier(past_tick, world);
        let ground_velocity = (carried - state.position) / delta;
        if state.is_grounded {
            // A conveyor belt is no carrier, since its pose stays the same.
            let belt = if state.carrier.is_none() { state.platform_velocity } else { Vec3::ZERO };
            state.position = carried + belt * delta;
        }
        state.carrier = state.carrier_on(past_tick, world);

        self.replayed_tick = past_tick;
        self.query_cache.invalidate();
        let probe = &mut self.probe(world);
        state.position = probe.depenetrate(state.position).feet;
        if !state.is_grounded {
            state.fly(probe, ground_velocity, delta);
        } else if !state.is_at_rest() {
            state.walk(probe, delta);
        }
        self.replayed_tick = None;
        self.query_cache.invalidate();
    }
}
