//! One move of a character, from start to end.
//!
//! 1. The move takes its input. New modifiers and edits of the processor lists take effect.
//! 2. The stages `begin_move` and `prepare_data` run, in which the processors choose a velocity. A path
//!    ([`crate::traversal`]) has the last word on that.
//! 3. The capsule is swept in substeps ([`crate::sweep`]). The stage `after_move_step` follows each.
//! 4. The providers on what the capsule touched start to act on the character, and others stop.
//! 5. The stage `end_move` runs.
//! 6. The character exchanges momentum with the rigid bodies round it ([`crate::contact`]).
//! 7. Every processor's `on_stay` runs, and the move reports its events.
//!
//! A seated or inactive character leaves out steps 2 to 6. So does one at rest ([`crate::rest`]).

use glam::Vec3;

use crate::context::MoveScratch;
use crate::error::is_valid_position;
use crate::{
    Character, CharacterCore, CharacterError, CharacterEvent, CharacterHost, CharacterWorld, Hook,
    MoveContext,
};

/// The shortest move, in seconds.
pub const MIN_MOVE_TIME: f32 = 1e-6;
/// The longest move, in seconds.
pub const MAX_MOVE_TIME: f32 = 10.0;

/// What a move needs from outside the character. Any [`CharacterHost`] is one. So is the host of a
/// [detached](crate::detached) character, which runs no script.
pub(crate) trait MoveHost {
    fn world(&self) -> &dyn CharacterWorld;
    /// As [`CharacterHost::settings_revision`].
    fn revision_of_settings(&self) -> u64;
    /// As [`CharacterHost::list_revision`].
    fn revision_of_list(&self) -> u64;
    /// Brings the character's sources, its processors and its plan up to date.
    fn update_processors(&self, character: &Character, has_new_hits: bool);
    /// Whether a move involves more than the character's own stock processors, or is about to.
    fn has_sources_or_scripts(&self, character: &Character) -> bool;
    /// Runs a stage or the callback `on_stay`, for a character that has no plan.
    fn run_unplanned(&self, character: &Character, hook: &Hook);
}

impl<H: CharacterHost> MoveHost for H {
    fn world(&self) -> &dyn CharacterWorld {
        self
    }

    fn revision_of_settings(&self) -> u64 {
        self.settings_revision()
    }

    fn revision_of_list(&self) -> u64 {
        self.list_revision()
    }

    fn update_processors(&self, character: &Character, has_new_hits: bool) {
        let touched = has_new_hits.then(|| character.touched_providers(self));
        character.update_sources(self, touched.as_deref());
        character.update_plan(self);
    }

    fn has_sources_or_scripts(&self, character: &Character) -> bool {
        character.has_sources_or_scripts(self)
    }

    fn run_unplanned(&self, character: &Character, hook: &Hook) {
        match hook {
            Hook::Stay => character.call_all(self, hook),
            _ => character.run_stage(self, hook, None),
        }
    }
}

impl Character {
    /// Makes one move of `delta` seconds.
    ///
    /// On the tick of a [`Self::load`], the moves that had been made since the loaded state are
    /// replays. They see the world as it was, report no events and push no bodies.
    pub fn step(&self, host: &impl CharacterHost, delta: f32) -> Result<(), CharacterError> {
        if !(MIN_MOVE_TIME..=MAX_MOVE_TIME).contains(&delta) {
            return Err(CharacterError::value("delta", delta, "from a microsecond to 10 s"));
        }
        if self.is_busy() {
            return Err(CharacterError::Busy("step"));
        }
        self.make_move(host, delta);
        Ok(())
    }

    /// The steps at the top of this file.
    pub(crate) fn make_move(&self, host: &impl MoveHost, delta: f32) {
        if self.stay_asleep(host, delta) {
            return;
        }
        self.is_moving.set(true);
        self.core_mut().begin_move(host.world(), delta);
        self.prepare_move(host);

        let is_solid = self.core().state.is_solid();
        let is_resting = is_solid && !self.move_unless_resting(host);
        self.core_mut().trace.end_move(is_resting);

        // No stock processor has `on_stay`.
        if self.core().state.is_active && self.core().plan.is_none() {
            host.run_unplanned(self, &Hook::Stay);
        }
        self.core_mut().end_move(host.world());
        self.is_moving.set(false);
        if is_resting {
            self.try_fall_asleep(host);
        }
    }

    /// Ends any replay, so that the next move is made in the present.
    pub fn end_replay(&self) {
        self.core_mut_without_waking().replay = None;
    }

    /// Settles a character that has just been placed, and brings its processors up to date.
    fn prepare_move(&self, host: &impl MoveHost) {
        let is_newly_placed = std::mem::take(&mut self.core_mut().state.pending.needs_settling);
        if is_newly_placed && self.core().state.is_solid() {
            self.with_context(host.world(), |context| context.settle());
        }
        host.update_processors(self, is_newly_placed);

        let core = &mut *self.core_mut();
        core.scratch.is_newly_placed = is_newly_placed;
        core.scratch.initial_ground = core.state.data.ground;
        core.state.data.was_grounded = core.state.data.ground.is_some();
    }

    /// Steps 2 to 6.
    pub(crate) fn run_stages(&self, host: &impl MoveHost) {
        self.run_outer_stage(host, &Hook::BeginMove);
        self.run_outer_stage(host, &Hook::PrepareData);
        if !self.is_interrupted() {
            self.with_context(host.world(), |context| context.follow_path());
            self.sweep(host);
        }
        if !self.is_interrupted() {
            self.with_context(host.world(), |context| context.finish_traversal());
            self.with_context(host.world(), |context| context.record_touches());
            self.core_mut().measure_real_velocity();
            if host.has_sources_or_scripts(self) {
                host.update_processors(self, true);
            }
        }
        self.run_outer_stage(host, &Hook::EndMove);
        if !self.is_interrupted() {
            self.with_context(host.world(), |context| context.solve_contacts());
        }
    }

    /// Step 3.
    fn sweep(&self, host: &impl MoveHost) {
        let substeps = self.with_context(host.world(), |context| context.begin_sweep());
        for _ in 0..substeps {
            self.with_context(host.world(), |context| context.sweep_substep());
            self.run_outer_stage(host, &Hook::AfterMoveStep);
            if self.is_interrupted() {
                break;
            }
            let has_motion_left =
                self.with_context(host.world(), |context| context.finish_substep());
            if !has_motion_left {
                break;
            }
        }
    }

    fn run_outer_stage(&self, host: &impl MoveHost, stage: &Hook) {
        let has_run = self.core_mut().run_planned_stage(host.world(), stage);
        if !has_run {
            host.run_unplanned(self, stage);
        }
    }

    /// Whether a processor has teleported, seated or deactivated the character during this move. The
    /// capsule then stays where it was put.
    fn is_interrupted(&self) -> bool {
        self.core().state.is_newly_placed()
    }

    /// Borrows the state for one native part of the move.
    fn with_context<R>(&self, world: &dyn CharacterWorld, work: fn(&mut MoveContext) -> R) -> R {
        work(&mut MoveContext { core: &mut self.core_mut(), world, source: None })
    }
}

impl CharacterCore {
    fn begin_move(&mut self, world: &dyn CharacterWorld, delta: f32) {
        self.trace.begin_move();
        self.advance_clock(world.tick());
        self.query_cache.invalidate();
        let data = &self.state.data;
        self.scratch = MoveScratch {
            was_crushed: data.is_crushed,
            start_velocity: data.kinematic_velocity + data.dynamic_velocity,
            start_walk_velocity: data.kinematic_velocity,
            ..MoveScratch::default()
        };
        self.state.impacts.advance(delta);
        self.reset_move_data(delta);
        if self.state.seat.is_some() {
            self.follow_seat(world);
            self.measure_real_velocity();
        }
        self.report_teleport();
        if self.state.pending.wants_full_height {
            self.try_set_height(self.settings.height, world).ok();
        }
    }

    /// Counts the move, and decides which tick it belongs to: `now`, or a past tick in a replay.
    fn advance_clock(&mut self, now: u64) {
        let move_count = self.state.move_count;
        self.replay =
            self.replay.filter(|replay| replay.tick == now && move_count < replay.end_move);
        let next_tick = self.state.tick.saturating_add(1).min(now);
        self.replayed_tick = self.replay.is_some().then_some(next_tick);
        self.state.tick = self.replayed_tick.unwrap_or(now);
        self.state.move_count = move_count.saturating_add(1);
    }

    /// Copies the controller's input into the move, and clears the flags of the move before.
    fn reset_move_data(&mut self, delta: f32) {
        let takes_input = self.takes_input() && !self.is_following_path();
        let input = &mut self.state.input;
        let data = &mut self.state.data;
        data.delta = delta;
        data.input_direction = if takes_input { input.direction } else { Vec3::ZERO };
        data.input_speed = input.speed;
        data.jump_requested = std::mem::take(&mut input.jump) && takes_input;
        data.base_position = data.target_position;
        data.has_jumped = false;
        data.has_stepped_up = false;
        data.has_snapped = false;
        data.has_teleported = false;
    }

    fn measure_real_velocity(&mut self) {
        let data = &mut self.state.data;
        if !is_valid_position(data.target_position) {
            // The edge of the valid range acts as a wall, so that every state can be saved.
            data.target_position = data.base_position;
        }
        data.real_velocity = (data.target_position - data.base_position) / data.delta;
    }

    fn end_move(&mut self, world: &dyn CharacterWorld) {
        if self.state.is_solid() {
            self.update_facing();
        }
        self.report_teleport();

        let data = &mut self.state.data;
        if data.ground.is_some() {
            data.air_time = 0.0;
            data.is_jump_spent = false;
        } else {
            data.air_time += data.delta;
            data.is_jump_spent |= data.has_jumped || data.has_teleported;
        }

        self.report_move_events();
        self.record_render_pose();
        self.state.carrier = self.find_carrier(world);
        self.replayed_tick = None;
        self.query_cache.invalidate();
    }

    fn report_move_events(&mut self) {
        let was_grounded = self.state.data.was_grounded;
        let is_grounded = self.state.data.ground.is_some();
        if self.state.data.has_jumped {
            self.emit(CharacterEvent::Jumped);
        }
        if was_grounded && !is_grounded && !self.state.is_newly_placed() {
            self.emit(CharacterEvent::LeftGround);
        }
        if !was_grounded && is_grounded {
            self.emit(CharacterEvent::Landed(self.scratch.landing_speed));
        }
        if self.state.data.is_crushed && !self.scratch.was_crushed {
            self.emit(CharacterEvent::Crushed);
        }
    }

    fn report_teleport(&mut self) {
        if std::mem::take(&mut self.state.pending.has_teleported) {
            self.state.data.has_teleported = true;
            self.emit(CharacterEvent::Teleported);
        }
    }
}
