//! The whole state for the client that controls the character, and that client's rollback.
//!
//! [`CharacterCore::begin_rollback`] restores the server's state, and the caller then replays its inputs.
//! [`CharacterCore::end_rollback`] puts back what must survive that, such as the player's look, and hides
//! the jump of the position.

use glam::{Quat, Vec3};
use ns_net::Frame;

use crate::character::ReplayWindow;
use crate::error::is_valid_position;
use crate::orientation::wrap_angle;
use crate::view::RenderState;
use crate::{
    Character, CharacterCarrier, CharacterCore, CharacterError, CharacterHost, CharacterInput,
    CharacterState, FacingMode,
};

/// The character as it was before a rollback.
pub struct BeforeRollback {
    state: CharacterState,
    render: RenderState,
}

impl Character {
    /// Encodes the state for the client that controls the character. The input is left out, since that
    /// client has it. So are the tick and the move count, which differ from machine to machine, and
    /// what each move sets before it reads it.
    pub fn pack_for_owner(&self, host: &impl CharacterHost) -> Result<Frame, CharacterError> {
        let mut state = self.core().state.clone();
        state.move_count = 0;
        state.tick = 0;
        state.input = CharacterInput::default();
        state.data.input_direction = Vec3::ZERO;
        state.data.base_position = Vec3::ZERO;
        state.data.desired_position = Vec3::ZERO;
        Ok(Frame { bytes: state.encode(Vec::new(), host)?, ..Frame::default() })
    }

    /// Decodes a frame from [`Self::pack_for_owner`]. If the character has a carrier, it is moved to
    /// where this machine had that carrier on `tick`.
    pub fn unpack_for_owner(
        &self,
        frame: &Frame,
        tick: u64,
        host: &impl CharacterHost,
    ) -> Result<CharacterState, CharacterError> {
        let mut state = self.decode(&frame.bytes, host)?;
        state.data.base_position = state.data.target_position;
        state.data.desired_position = state.data.target_position;
        if let Some(on_server) = state.carrier.take()
            && let Some(motion) = host.motion(on_server.body, Some(tick))
        {
            let here = CharacterCarrier { body: on_server.body, pose: motion.pose };
            if state.move_with_carrier(&on_server, &here, self.core().settings.radius) {
                state.carrier = Some(here);
            }
        }
        Ok(state)
    }
}

impl CharacterCore {
    /// Takes `state` as the state at the end of `tick`. Until [`Self::end_rollback`], each move then
    /// replays one of the ticks between that and `now`.
    pub fn begin_rollback(
        &mut self,
        state: &CharacterState,
        tick: u64,
        now: u64,
    ) -> BeforeRollback {
        let moves_to_replay = now.saturating_sub(tick + 1);
        let move_count = self.state.move_count.saturating_sub(moves_to_replay).max(1);
        let restored = CharacterState { move_count, tick, ..state.clone() };
        let present = std::mem::replace(&mut self.state, restored);
        self.replay = Some(ReplayWindow { tick: now, end_move: u64::MAX });
        let render = self.render.clone();
        self.clear_drawn_offset();
        BeforeRollback { state: present, render }
    }

    /// Gives the controller its input and its look back, and eases the drawn position over `ease_time`.
    /// Returns how far the rollback has moved the character.
    pub fn end_rollback(&mut self, before: BeforeRollback, ease_time: f32) -> f32 {
        let BeforeRollback { state: mut before, render } = before;
        // The rollback may have moved the carrier too, which is eased over that by itself.
        if let (Some(old), Some(new)) = (before.carrier, self.state.carrier)
            && old.body == new.body
        {
            let orientation = before.orientation;
            before.move_with_carrier(&old, &new, self.settings.radius);
            before.orientation = orientation;
        }
        self.replay = None;
        self.state.input = before.input;
        let was_turned_by_server =
            self.state.event_counts.forced_turns != before.event_counts.forced_turns;
        if !was_turned_by_server {
            self.set_look(before.orientation.look).ok();
            if self.settings.facing_mode == FacingMode::Manual {
                self.state.orientation.facing = before.orientation.facing;
            }
        }

        let position = self.state.data.target_position;
        let was_teleported = self.state.event_counts.teleports() != before.event_counts.teleports();
        self.render = render;
        if was_teleported {
            self.render.snap_to(position);
        } else {
            self.render.ease(before.data.target_position, position, ease_time);
        }
        position.distance(before.data.target_position)
    }
}

impl CharacterState {
    /// Moves the character as if it were fixed to a carrier that goes from one pose to another.
    /// Returns false, and changes nothing, if that would take it out of the valid range.
    fn move_with_carrier(
        &mut self,
        from: &CharacterCarrier,
        to: &CharacterCarrier,
        radius: f32,
    ) -> bool {
        if from.pose == to.pose {
            return true;
        }
        let up = self.orientation.up;
        let pose_change = to.pose.as_daffine3() * from.pose.as_daffine3().inverse();
        let move_point = |point: Vec3| pose_change.transform_point3(point.into()).as_vec3();
        // The centre of the capsule's lower end keeps its distance from a platform that tilts.
        let move_feet = |feet: Vec3| move_point(feet + up * radius) - up * radius;

        let data = &mut self.data;
        if !is_valid_position(move_feet(data.target_position)) {
            return false;
        }
        data.base_position = move_feet(data.base_position);
        data.desired_position = move_feet(data.desired_position);
        data.target_position = move_feet(data.target_position);
        for hit in &mut data.hits {
            hit.point = move_point(hit.point);
        }
        if let Some(ground) = &mut data.ground {
            let normal = pose_change.transform_vector3(ground.normal.into()).as_vec3();
            ground.normal = normal.normalize_or(up);
            ground.point = move_point(ground.point);
            ground.body_pose = to.pose;
        }

        let yaw = wrap_angle(to.yaw(up) - from.yaw(up));
        let turn = Quat::from_axis_angle(up, yaw);
        data.kinematic_velocity = turn * data.kinematic_velocity;
        data.dynamic_velocity = turn * data.dynamic_velocity;
        self.orientation.turn(yaw);
        true
    }
}
