//! The driver's copy. The engine moves it as it would offline, and each tick begins by holding what
//! came of that against the server's word.
//!
//! A correction moves the body at once. Its node, with all that is under it or rides on it, stays
//! where it was and catches up.

use godot::classes::PhysicsBody3D;
use ns_net::{Frame, Tick};
use ns_vehicle::VehicleInput;
use ns_vehicle::network::{AssemblyState, Ease, PlatformState};

use super::unit::Unit;
use crate::mirror::body_id;
use crate::network::NodeHandle;
use crate::stepper::Space;
use crate::vehicle::body;
use crate::vehicle::rig::Integrator;
use crate::vehicle::simulation::Simulation;

impl Simulation {
    /// Runs this tick with the input that has been sent.
    pub(super) fn predict(&self, input: VehicleInput, space: &Space, delta: f32) {
        let units = self.network.train.units();
        // The hooks must find the node where a replay and the server have it.
        let eased: Vec<_> = units.iter().filter(|unit| unit.ease.get().is_some()).collect();
        eased.iter().for_each(|unit| draw(unit, None));
        self.drive_by(input, || self.advance(space, delta, Integrator::Engine));
        eased.iter().for_each(|unit| draw(unit, unit.ease.get()));
        self.announce();
    }

    /// Thaws the bodies, finds the traffic that they may meet, and moves their easing on by a tick.
    pub(super) fn prepare_to_reconcile(&self, actual: Option<&AssemblyState>, delta: f32) {
        let Some(space) = self.space() else { return };
        self.network.train.update(&self.rig);
        let units = self.network.train.units();
        units.iter().for_each(|unit| unit.run());
        space.collision().tick();
        self.network.traffic.update(self, &units, &space);
        for unit in &units {
            unit.was_eased.set(unit.ease.get().is_some());
            unit.ease.update(|ease| ease?.advanced(delta));
        }
        for (unit, state) in units.iter().zip(actual.iter().flat_map(|actual| &actual.bodies)) {
            for (link, loose) in unit.rig.links().into_iter().zip(state.detached_wheels()) {
                link.visual.follow_loose(loose);
            }
        }
    }

    /// Puts each node where its easing has it.
    pub(super) fn draw_eased(&self) {
        for unit in self.network.train.units() {
            let Some(after) = unit.rig.body().map(|mut body| body::state(&mut body)) else {
                continue;
            };
            unit.drawn.set(Some(unit.ease.get().map_or(after, |ease| ease.apply(&after))));
            if unit.ease.get().is_some() || unit.was_eased.get() {
                draw(&unit, unit.ease.get());
            }
        }
    }

    /// Lets each node catch up from where it was drawn. Returns how far the first body was corrected.
    pub(super) fn ease_correction(
        &self,
        before: &AssemblyState,
        is_hand_over: bool,
        delta: f32,
    ) -> f32 {
        let units = self.network.train.units();
        let has_jumped = self.rig.core.borrow().teleport_count != before.teleport_count;
        let (time, mut distance) = (self.entity.network.settings().correction_time, None);
        for (unit, before) in units.iter().zip(&before.bodies) {
            let Some(mut body) = unit.rig.body() else { continue };
            let (after, old) = (body::state(&mut body), unit.ease.get());
            distance.get_or_insert(after.position.distance(before.body.position));
            let ease = if is_hand_over {
                let drawn = unit.drawn.get().map(|drawn| drawn.extrapolated(delta));
                drawn.and_then(|drawn| Ease::for_hand_over(&drawn, &after, time))
            } else {
                let drawn = old.map_or(before.body, |ease| ease.apply(&before.body));
                Ease::between(&drawn, &after, time).map(|ease| ease.after(old))
            };
            unit.ease.set(ease.filter(|_| !has_jumped));
            if unit.ease.get().is_none() && (time > 0.0 || has_jumped) {
                body.reset_physics_interpolation();
            }
        }
        distance.unwrap_or_default()
    }

    /// The server's state, moved to where this machine had its carrier on the tick `ran`.
    pub(super) fn localise(
        &self,
        ran: Tick,
        frame: &Frame,
        space: &Space,
    ) -> Option<AssemblyState> {
        let mut state = AssemblyState::unpack(frame)?;
        let here = state.platform.as_ref().and_then(|carrier| {
            let body =
                self.entity.network.find_node(&carrier.name)?.try_cast::<PhysicsBody3D>().ok()?;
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
