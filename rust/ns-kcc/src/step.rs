//! One move, from start to end.
//!
//! 1. Modifiers and edits of the processor lists take effect.
//! 2. `begin_move`, then `prepare_data`: the processors settle on a velocity.
//! 3. The capsule is swept, in parts. `after_move_step` follows each.
//! 4. What it touched starts and stops interactions.
//! 5. `end_move`.
//! 6. The character exchanges momentum with the rigid bodies round it.
//! 7. Every processor's `stay`.

use glam::Vec3;

use crate::error::is_position;
use crate::moving::MoveScratch;
use crate::processing::Hits;
use crate::{
    Character, CharacterCore, CharacterError, CharacterEvent, CharacterHost, CharacterWorld, Hook,
    MoveContext, Stage,
};

/// The shortest move, in seconds.
pub const SHORTEST_MOVE: f32 = 1e-6;
/// The longest move, in seconds.
pub const LONGEST_MOVE: f32 = 10.0;

impl Character {
    /// Makes one move of `delta` seconds.
    ///
    /// On the tick of a [`Self::load`], the moves that were made before are replayed: against the
    /// world as it was, with no events and no pushes.
    pub fn step(&self, host: &impl CharacterHost, delta: f32) -> Result<(), CharacterError> {
        if !(SHORTEST_MOVE..=LONGEST_MOVE).contains(&delta) {
            return Err(CharacterError::value("delta", delta, "from a microsecond to 10 s"));
        }
        if self.is_busy() {
            return Err(CharacterError::Busy("step"));
        }
        if self.sleep_on(host, delta) {
            return Ok(());
        }
        self.is_moving.set(true);
        self.processing.borrow_mut().begin_trace();
        self.core_mut().begin(host, delta);
        self.look_round(host);
        let is_solid = self.core().state.is_solid();
        let is_resting = is_solid && !self.move_unless_resting(host, || self.make_move(host));
        if is_resting {
            self.processing.borrow_mut().repeat_trace();
        }
        self.processing.borrow_mut().end_trace();
        if self.core().state.is_active {
            self.call_all(host, &Hook::Stay);
        }
        self.core_mut().end(host);
        self.is_moving.set(false);
        if is_resting {
            self.fall_asleep(host);
        }
        Ok(())
    }

    /// Ends any replay, so that the next move is made in the present.
    pub fn end_replay(&self) {
        self.core_unwoken().rewound = None;
    }

    fn look_round(&self, host: &impl CharacterHost) {
        let is_placed = std::mem::take(&mut self.core_mut().state.pending.needs_settling);
        if is_placed && self.core().state.is_solid() {
            self.native(host, |it| it.settle());
        }
        self.update_interactions(host, if is_placed { Hits::New } else { Hits::Known });
        let core = &mut *self.core_mut();
        core.scratch.is_newly_placed = is_placed;
        core.scratch.first_ground = core.state.data.ground;
        core.state.data.was_grounded = core.state.data.ground.is_some();
    }

    fn make_move(&self, host: &impl CharacterHost) {
        // A processor that teleports, seats or stops the character ends its sweep.
        let is_put = || self.core().state.pending.needs_settling;
        self.run_stage(host, &Stage::BeginMove);
        self.run_stage(host, &Stage::PrepareData);
        let parts = if is_put() { 0 } else { self.native(host, |it| it.plan_sweep()) };
        for _ in 0..parts {
            self.native(host, |it| it.sweep_part());
            self.run_stage(host, &Stage::AfterMoveStep);
            if is_put() || !self.native(host, |it| it.finish_part()) {
                break;
            }
        }
        if !is_put() {
            self.native(host, |it| it.note_touches());
            self.core_mut().measure();
            if self.may_interact(host) {
                self.update_interactions(host, Hits::New);
            }
        }
        self.run_stage(host, &Stage::EndMove);
        if !is_put() {
            self.native(host, |it| it.solve_contacts());
        }
    }

    fn native<R>(&self, world: &dyn CharacterWorld, work: impl FnOnce(&mut MoveContext) -> R) -> R {
        work(&mut MoveContext { core: &mut self.core_mut(), world, source: None })
    }
}

impl CharacterCore {
    fn begin(&mut self, world: &dyn CharacterWorld, delta: f32) {
        let now = world.tick();
        self.rewound =
            self.rewound.filter(|(tick, moves)| *tick == now && self.state.moves < *moves);
        self.replayed_tick = self.rewound.map(|_| self.state.tick.saturating_add(1).min(now));
        self.state.tick = self.replayed_tick.unwrap_or(now);
        self.state.moves = self.state.moves.saturating_add(1);
        self.query_cache.forget();
        self.scratch =
            MoveScratch { was_crushed: self.state.data.is_crushed, ..MoveScratch::default() };
        self.state.impacts.advance(delta);

        let takes_input = self.takes_input();
        let (data, input) = (&mut self.state.data, &mut self.state.input);
        data.delta = delta;
        data.input_direction = if takes_input { input.direction } else { Vec3::ZERO };
        data.input_speed = input.speed;
        data.jump_requested = std::mem::take(&mut input.jump) && takes_input;
        data.base_position = data.target_position;
        (data.has_jumped, data.has_stepped_up, data.has_snapped, data.has_teleported) =
            (false, false, false, false);
        if self.state.seat.is_some() {
            self.follow_seat(world);
            self.measure();
        }
        self.report_teleport();
        if self.state.pending.wants_full_height {
            self.try_set_height(self.settings.height, world).ok();
        }
    }

    fn measure(&mut self) {
        let data = &mut self.state.data;
        if !is_position(data.target_position) {
            // The edge of the range of positions is a wall, so that every state can be saved.
            data.target_position = data.base_position;
        }
        data.real_velocity = (data.target_position - data.base_position) / data.delta;
    }

    fn end(&mut self, world: &dyn CharacterWorld) {
        let is_put = self.state.pending.needs_settling;
        if self.state.is_solid() {
            self.update_facing();
        }
        self.report_teleport();
        let data = &mut self.state.data;
        let is_grounded = data.ground.is_some();
        data.air_time = if is_grounded { 0.0 } else { data.air_time + data.delta };
        data.is_jump_spent =
            !is_grounded && (data.is_jump_spent || data.has_jumped || data.has_teleported);
        let events = [
            data.has_jumped.then_some(CharacterEvent::Jumped),
            (data.was_grounded && !is_grounded && !is_put).then_some(CharacterEvent::LeftGround),
            (!data.was_grounded && is_grounded)
                .then_some(CharacterEvent::Landed(self.scratch.impact)),
            (data.is_crushed && !self.scratch.was_crushed).then_some(CharacterEvent::Crushed),
        ];
        events.into_iter().flatten().for_each(|event| self.emit(event));
        self.view.record(&self.state.data, self.state.orientation, &self.scratch, &self.settings);
        self.update_carrier(world);
        self.replayed_tick = None;
        self.query_cache.forget();
    }

    fn report_teleport(&mut self) {
        if std::mem::take(&mut self.state.pending.has_teleported) {
            self.state.data.has_teleported = true;
            self.emit(CharacterEvent::Teleported);
        }
    }
}
