//! The driver's copy. The engine moves it as it would offline, and each tick begins by holding what
//! came of that against the server's word.
//!
//! A correction moves the body at once. Its node, with all that is under it or rides on it, stays
//! where it was and catches up.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::PhysicsBody3D;
use ns_net::{Frame, Outcome, Prediction, Tick};
use ns_vehicle::VehicleInput;
use ns_vehicle::network::{AssemblyState, Ease, PlatformState};

use super::replay::Replay;
use super::unit::Unit;
use crate::mirror::body_id;
use crate::network;
use crate::stepper::Space;
use crate::vehicle::body;
use crate::vehicle::rig::Integrator;
use crate::vehicle::simulation::Simulation;

#[derive(Default)]
pub struct Owner {
    prediction: RefCell<Prediction<AssemblyState>>,
    /// The last input that was sent, and its tick.
    sent: RefCell<Option<(Tick, Frame)>>,
    /// It has had a state from the server.
    has_begun: Cell<bool>,
}

/// What a correction comes from.
#[derive(Clone, Copy)]
enum Onset {
    /// The copy was following the server until this tick, of `delta` seconds.
    HandOver {
        delta: f32,
    },
    Misprediction,
}

impl Owner {
    pub fn reset(&self) {
        self.prediction.borrow_mut().clear();
        self.has_begun.set(false);
    }

    pub fn note_sent(&self, tick: Tick, input: Frame) {
        self.sent.replace(Some((tick, input)));
    }

    fn sent_on(&self, tick: Tick) -> Option<Frame> {
        self.sent.borrow().clone().filter(|(own, _)| *own == tick).map(|(_, input)| input)
    }
}

impl Simulation {
    /// Runs this tick with the input that has been sent.
    pub(super) fn predict(&self, space: &Space, delta: f32) {
        let (owner, units) = (&self.network.owner, self.network.train.units());
        if !owner.has_begun.get() {
            return units.iter().for_each(|unit| unit.hold());
        }
        // The hooks must find the node where a replay and the server have it.
        let eased: Vec<_> = units.iter().filter(|unit| unit.ease.get().is_some()).collect();
        eased.iter().for_each(|unit| draw(unit, None));
        let input = VehicleInput::unpack(&owner.sent_on(network::now()).unwrap_or_default());
        self.drive_by(input, || self.advance(space, delta, Integrator::Engine));
        eased.iter().for_each(|unit| draw(unit, unit.ease.get()));
        self.announce();
    }

    /// Records the last tick, and replays if the server has found another result.
    pub(super) fn reconcile(&self, space: &Space, delta: f32) {
        let (link, owner, last) = (&self.network.link, &self.network.owner, network::now() - 1);
        let actual = link.take_server_state();
        let actual =
            actual.and_then(|(ran, frame)| Some((ran, self.localise(ran, &frame, space)?)));
        if !owner.has_begun.get() && actual.is_none() {
            return;
        }
        let is_first = !owner.has_begun.replace(true);
        self.network.train.update(&self.rig);
        let units = self.network.train.units();
        units.iter().for_each(|unit| unit.run());
        space.collision().tick();
        self.network.traffic.update(self, &units, space);
        let before = self.train_state();
        if let Some(input) = owner.sent_on(last).filter(|_| !is_first) {
            owner.prediction.borrow_mut().record(last, input, before.clone());
            units.iter().for_each(|unit| unit.rig.log_damping(last.into()));
        }
        let was_eased: Vec<_> = units.iter().map(|unit| unit.ease.get()).collect();
        units.iter().for_each(|unit| unit.ease.update(|ease| ease?.advanced(delta)));

        let outcome = actual.map_or(Outcome::Confirmed, |(ran, actual)| {
            for (unit, state) in units.iter().zip(&actual.bodies) {
                let loose = unit.rig.links().into_iter().zip(state.detached_wheels());
                loose.for_each(|(link, loose)| link.visual.follow_loose(loose));
            }
            let (mut prediction, always) = (owner.prediction.take(), link.settings().always_replay);
            let mut replay = Replay::new(self, space, &units, delta);
            let outcome = prediction.reconcile(&mut replay, (ran, actual), last, always);
            replay.finish();
            owner.prediction.replace(prediction);
            outcome
        });

        let onset = if is_first { Onset::HandOver { delta } } else { Onset::Misprediction };
        let distance =
            (outcome != Outcome::Confirmed).then(|| self.ease_correction(&units, &before, onset));
        for (unit, was_eased) in units.iter().zip(was_eased) {
            let Some(after) = unit.rig.body().map(|mut body| body::state(&mut body)) else {
                continue;
            };
            unit.drawn.set(Some(unit.ease.get().map_or(after, |ease| ease.apply(&after))));
            if unit.ease.get().or(was_eased).is_some() {
                draw(unit, unit.ease.get());
            }
        }
        link.note_outcome(&outcome, distance.unwrap_or_default());
    }

    /// Lets each node catch up from where it was drawn. Returns how far the first body was corrected.
    fn ease_correction(&self, units: &[Rc<Unit>], before: &AssemblyState, onset: Onset) -> f32 {
        let has_jumped = self.rig.core.borrow().teleport_count != before.teleport_count;
        let (time, mut distance) = (self.network.link.settings().correction_time, None);
        for (unit, before) in units.iter().zip(&before.bodies) {
            let Some(mut body) = unit.rig.body() else { continue };
            let (after, old) = (body::state(&mut body), unit.ease.get());
            distance.get_or_insert(after.position.distance(before.body.position));
            let ease = match onset {
                Onset::HandOver { delta } => {
                    let drawn = unit.drawn.get().map(|drawn| drawn.extrapolated(delta));
                    drawn.and_then(|drawn| Ease::for_hand_over(&drawn, &after, time))
                }
                Onset::Misprediction => {
                    let drawn = old.map_or(before.body, |ease| ease.apply(&before.body));
                    Ease::between(&drawn, &after, time).map(|ease| ease.after(old))
                }
            };
            unit.ease.set(ease.filter(|_| !has_jumped));
            if unit.ease.get().is_none() && (time > 0.0 || has_jumped) {
                body.reset_physics_interpolation();
            }
        }
        distance.unwrap_or_default()
    }

    /// The server's state, moved to where this machine had its carrier on the tick `ran`.
    fn localise(&self, ran: Tick, frame: &Frame, space: &Space) -> Option<AssemblyState> {
        let mut state = AssemblyState::unpack(frame)?;
        let here = state.platform.as_ref().and_then(|carrier| {
            let body = self.network.link.find(&carrier.name)?.try_cast::<PhysicsBody3D>().ok()?;
            let motion = space.collision().motion(body_id(body.get_rid()), Some(ran.into()))?;
            Some(PlatformState::new(String::new(), &motion)).filter(|here| here.body.is_valid())
        });
        here.into_iter().for_each(|here| state.move_with_platform(here.body));
        Some(state)
    }
}

fn draw(unit: &Unit, ease: Option<Ease>) {
    if let Some(actual) = unit.rig.body().map(|mut body| body::state(&mut body)) {
        unit.draw_at(&ease.map_or(actual, |ease| ease.apply(&actual)));
    }
}
