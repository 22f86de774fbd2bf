//! A character in the predicted group.
//!
//! The client's own character draws others into the group. Another player's character is carried on from
//! its newest public state by [dead reckoning](ns_kcc::ReckonedCharacter). Only its position is
//! predicted: its look, its animation and its signals stay those of the past.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_collision::{Aabb, BodyId, Motion};
use ns_core::{Ease, History, Sample, Tick};
use ns_kcc::{CharacterWorld, ReckonedCharacter};
use ns_net::{KinematicState, NetworkHandle, Role};

use super::{CharacterNode, SimulatedCharacter};
use crate::{Footprint, FootprintKind, GroupBody, GroupMembership, Replayed, WorldSpace};

/// How many ticks of its path a character keeps. No replay and no slide goes farther back.
const KEPT_TICKS: u32 = 240;
/// A correction that is longer than this is shown at once, in metres.
const MAX_EASED_CORRECTION: f32 = 4.0;

/// What a copy keeps to predict another player's character.
#[derive(Default)]
pub(super) struct Reckoning {
    /// The predicted state at the end of each of the client's ticks.
    path: RefCell<History<ReckonedCharacter>>,
    /// Where the path had the character at the end of the last tick, before a rollback.
    before_rollback: Cell<Option<Sample<ReckonedCharacter>>>,
    ease: Cell<Option<Ease>>,
    /// How far the character was last drawn from where it is shown in the past.
    last_offset: Cell<Vec3>,
}

impl<N: CharacterNode> SimulatedCharacter<N> {
    /// On an observer: runs this tick's dead reckoning, if the character is a member.
    pub(super) fn reckon_live_tick(&self, delta: f32) {
        if self.membership.is_member() {
            self.reckon(self.entity.network.now(), false, delta);
        }
    }

    /// On an observer: where to draw the character, which the past has at `position` on `carrier`.
    pub(super) fn drawn_position(
        &self,
        position: Vec3,
        carrier: Option<BodyId>,
        delta: f32,
    ) -> Vec3 {
        let in_past = self.on_drawn_carrier(position, carrier);
        let shown = self
            .shown_states(self.entity.network.now())
            .map_or(in_past, |it| self.position_between(&it));
        let reckoning = &self.reckoning;
        reckoning.ease.update(|ease| ease?.faded(delta, 0.0));
        let drawn = shown + reckoning.ease.get().unwrap_or_default().position;
        reckoning.last_offset.set(drawn - in_past);
        drawn
    }

    /// Moves a point with its `carrier`, from where the collision scene has that to where it is drawn.
    pub(super) fn on_drawn_carrier(&self, point: Vec3, carrier: Option<BodyId>) -> Vec3 {
        let shift = carrier.and_then(|body| self.node.world_space()?.drawn_shift(body));
        shift.map_or(point, |shift| shift.transform_point3(point))
    }

    /// Where the collision scene must have a member that another player controls.
    pub(super) fn reckoned_position(&self) -> Option<Vec3> {
        let path = self.reckoning.path.borrow();
        Some(path.newest()?.1.position).filter(|_| self.seat().is_none())
    }

    /// Tells the collision scene that the character is at `position` on the replayed `tick`.
    pub(super) fn rewrite_position(&self, tick: Tick, position: Vec3, delta: f32) {
        let id = self.character.core().body.id;
        let last_motion = self.host().motion(id, Some(tick.saturating_sub(1).into()));
        if let (Some(last), Some(space)) = (last_motion, self.node.world_space()) {
            let pose = Affine3A { translation: position.into(), ..last.pose };
            space.rewrite_motion(id, tick, Motion::moved_to(&last, pose, delta));
        }
    }

    /// A member's states before and after the time that it is shown at in the tick `now`.
    fn shown_states(&self, now: Tick) -> Option<Sample<ReckonedCharacter>> {
        if !self.membership.is_member() {
            return None;
        }
        let time = self.membership.shown_tick(now);
        let path = self.reckoning.path.borrow();
        if path.oldest().is_some_and(|(tick, _)| *tick as f64 <= time) {
            return path.sample(time);
        }
        let Sample { from, to, fraction, span, beyond } =
            self.entity.network.sample_at(self.membership.shown_server_tick(now))?;
        let [from, to] =
            [from, to].map(|it| ReckonedCharacter::unpack(&it, None, &self.network_host()));
        Some(Sample { from, to, fraction, span, beyond })
    }

    /// Interpolates between two states, each placed on its carrier as that is drawn now.
    fn position_between(&self, states: &Sample<ReckonedCharacter>) -> Vec3 {
        let drawn = |state: &ReckonedCharacter| {
            let carrier = state.carrier.map(|carrier| carrier.body);
            self.on_drawn_carrier(state.position_on_carrier(None, &self.host()), carrier)
        };
        let beyond =
            states.to.world_velocity() * states.beyond * self.entity.network.tick_duration();
        drawn(&states.from).lerp(drawn(&states.to), states.fraction) + beyond
    }

    /// The best guess for the end of `start`.
    fn state_to_restore(&self, start: Tick, delta: f32) -> Option<ReckonedCharacter> {
        let network = &self.entity.network;
        let host = self.network_host();
        let (tick, frame) = network.newest_public_state()?;
        let unpack = |frame| ReckonedCharacter::unpack(frame, Some(start.into()), &host);
        let mut newest = unpack(&frame);
        let predicted = self.reckoning.path.borrow().get(start.into()).copied();
        if self.membership.age_of(tick, start) > 0 && !newest.is_at_rest() && predicted.is_some() {
            return predicted;
        }
        let before = network.public_state_before(tick);
        let before =
            before.as_ref().map(|(before, frame)| (unpack(frame), (tick - before) as f32 * delta));
        newest.measure_gravity(before, predicted.as_ref(), &host);
        Some(newest)
    }

    /// Carries the path on to the end of `tick`.
    fn reckon(&self, tick: Tick, is_replay: bool, delta: f32) {
        let last = self.reckoning.path.borrow().back_from((tick - 1).into()).next().copied();
        let Some((_, mut state)) = last else { return };
        let past_tick = is_replay.then_some(tick.into());
        self.character.core_mut().reckon(&mut state, past_tick, delta, &self.host());
        self.reckoning.path.borrow_mut().insert(tick.into(), state, KEPT_TICKS);
        if is_replay {
            self.rewrite_position(tick, state.position, delta);
        }
    }

    fn start_easing(&self, gap: Vec3) {
        let position = self.reckoning.ease.get().unwrap_or_default().position + gap;
        let time = self.entity.network.settings().correction_time;
        let ease = Ease { position, time, ..Ease::default() };
        self.reckoning.ease.set((position.length() <= MAX_EASED_CORRECTION).then_some(ease));
    }
}

impl<N: CharacterNode> GroupBody for SimulatedCharacter<N> {
    fn network(&self) -> &NetworkHandle {
        &self.entity.network
    }

    fn membership(&self) -> &GroupMembership {
        &self.membership
    }

    fn space(&self) -> Option<Rc<dyn WorldSpace>> {
        self.node.world_space()
    }

    fn footprint(&self) -> Option<Footprint> {
        let network = &self.entity.network;
        let moving =
            |position, linear| KinematicState { position, linear, ..KinematicState::default() };
        let core = self.character.core();
        let (body, carrier) = (core.body, core.state.carrier);
        let own = moving(core.state.data.target_position, core.state.data.real_velocity);
        // The sphere round a box of this size is as tall as the capsule.
        let center = core.state.orientation.up * core.height() / 2.0;
        let bounds = Aabb::from_half_extents(center, Vec3::Y * core.height() / 2.0);
        let is_solid = core.state.is_solid();
        let was_shown = core.state.move_count > 0;
        drop(core);

        let footprint = if network.role() == Role::Owner {
            Footprint::new(self, bounds, (own, 0.0), None)?
        } else {
            if !is_solid || body.layer == 0 {
                return None;
            }
            let host = self.network_host();
            let state_of = |frame| {
                let state = ReckonedCharacter::unpack(frame, None, &host);
                moving(state.position, state.world_velocity())
            };
            let (newest, age) = network.newest_state()?;
            // A rider's position is by where its carrier is now, so only its own motion is behind.
            let age = if carrier.is_some() { 0.0 } else { age };
            let past = network.sample().filter(|_| was_shown);
            Footprint::new(
                self,
                bounds,
                (state_of(&newest), age),
                past.as_ref().map(|it| state_of(&it.from)),
            )?
        };
        Some(Footprint {
            kind: if is_solid { FootprintKind::Character } else { FootprintKind::Passenger },
            id: body.id,
            layer: body.layer,
            mask: body.mask,
            carrier: carrier.map(|carrier| carrier.body),
            ..footprint
        })
    }

    fn begin_tick(&self, _delta: f32) -> bool {
        if self.entity.network.role() == Role::Owner {
            return true;
        }
        let network = &self.entity.network;
        self.membership.follow_shift(&mut self.reckoning.path.borrow_mut());
        let has_path = self.reckoning.path.borrow().newest().is_some();
        let shown = self.shown_states(network.now() - 1).filter(|_| has_path);
        self.reckoning.before_rollback.set(shown);
        network.newest_public_state().is_some_and(|(_, frame)| ReckonedCharacter::is_solid(&frame))
    }

    fn leave(&self) {
        let reckoning = &self.reckoning;
        reckoning.path.borrow_mut().clear();
        reckoning.ease.take();
        // A member that has slid back to the past has next to no offset left.
        self.start_easing(reckoning.last_offset.take());
    }
}

impl<N: CharacterNode> Replayed for SimulatedCharacter<N> {
    fn needs_replay(&self, start: Tick, delta: f32) -> bool {
        let actual = self.state_to_restore(start, delta);
        let path = self.reckoning.path.borrow();
        actual.is_some_and(|actual| path.get(start.into()).is_none_or(|own| !own.is_near(&actual)))
    }

    fn restore(&self, start: Tick, delta: f32) {
        let Some(state) = self.state_to_restore(start, delta) else { return };
        self.reckoning.path.borrow_mut().forget_from(start.into());
        self.reckoning.path.borrow_mut().insert(start.into(), state, KEPT_TICKS);
        self.rewrite_position(start, state.position, delta);
    }

    fn replay(&self, tick: Tick, delta: f32) {
        self.reckon(tick, true, delta);
    }

    fn record(&self, _tick: Tick) {}

    fn end_rollback(&self, _delta: f32) {
        if let Some(before) = self.reckoning.before_rollback.take()
            && let Some(after) = self.shown_states(self.entity.network.now() - 1)
        {
            self.start_easing(self.position_between(&before) - self.position_between(&after));
        }
    }
}
