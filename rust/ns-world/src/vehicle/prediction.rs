//! The driver's copy of a vehicle. The engine moves it as it would offline, and each tick begins by
//! comparing the result with the server's.
//!
//! A correction moves the rigid body at once. Its node, with all that is under it or rides on it,
//! stays where it was drawn, and is eased towards the body over the next ticks.

use ns_core::Tick;
use ns_net::Frame;
use ns_vehicle::network::AssemblyState;
use ns_vehicle::{BodyState, VehicleInput};

use super::easing::{faded, gap_between, hand_over_gap};
use super::{EngineBody, VehicleNode, VehicleSimulation, WheeledBody};

impl<N: VehicleNode> VehicleSimulation<N> {
    /// Runs this tick with the input that has been sent to the server.
    pub(super) fn predict(&self, input: &Frame, delta: f32) {
        let assembly = self.assembly();
        let eased = || assembly.iter().filter(|body| body.client_copy.ease.get().is_some());
        // The hooks must find each node where a replay and the server have it: at its body.
        for body in eased() {
            if let Some(state) = body.engine.state() {
                body.engine.draw_at(&state);
            }
        }
        self.with_input(VehicleInput::unpack(input), || self.step_body(WheeledBody::step, delta));
        for body in eased() {
            if let Some(state) = body.engine.state() {
                body.engine.draw_at(&body.client_copy.eased(&state));
            }
        }
        self.announce_changes();
    }

    /// Begins a tick: thaws the bodies, looks at the traffic, and lets the gaps close by one tick.
    pub(super) fn prepare_reconciling(&self, actual: Option<&AssemblyState>, delta: f32) {
        let assembly = self.update_assembly();
        for body in assembly.iter() {
            body.simulate_here();
        }
        if let Some(space) = self.node.space() {
            space.update_scene();
            self.update_traffic(&assembly, &*space);
        }
        for body in assembly.iter() {
            let ease = body.client_copy.ease.get();
            body.client_copy.was_eased.set(ease.is_some());
            body.client_copy.ease.set(faded(ease, delta));
        }
        if let Some(actual) = actual {
            for (body, state) in assembly.iter().zip(&actual.bodies) {
                body.engine.follow_detached_wheels(&mut state.detached_wheels());
            }
        }
    }

    /// Starts to ease each node from where it was drawn `before` a rollback. Returns how far the
    /// rollback has moved the vehicle.
    pub(super) fn ease_correction(
        &self,
        before: &AssemblyState,
        is_hand_over: bool,
        delta: f32,
    ) -> f32 {
        let was_teleported = self.body().vehicle.borrow().teleport_count != before.teleport_count;
        let time = self.entity.network.settings().correction_time;
        let mut distance = None;
        for (body, before) in self.assembly().iter().zip(&before.bodies) {
            let Some(after) = body.engine.state() else { continue };
            distance.get_or_insert(after.position.distance(before.body.position));
            let ease = if was_teleported {
                None
            } else if is_hand_over {
                // The copy was following the server until the last tick.
                let drawn = body.client_copy.drawn.get().map(|drawn| drawn.extrapolated(delta));
                drawn.and_then(|drawn| hand_over_gap(&drawn, &after, time))
            } else {
                let ease = gap_between(&body.client_copy.eased(&before.body), &after, time);
                ease.map(|ease| ease.after(body.client_copy.ease.get().unwrap_or_default()))
            };
            body.client_copy.ease.set(ease);
            if ease.is_none() && (time > 0.0 || was_teleported) {
                body.engine.reset_interpolation();
            }
        }
        distance.unwrap_or_default()
    }

    /// Puts each node at its body's state, plus what is left of its gap.
    pub(super) fn draw_eased(&self) {
        for body in self.assembly().iter() {
            let Some(state) = body.engine.state() else { continue };
            let drawn = body.client_copy.eased(&state);
            body.client_copy.drawn.set(Some(drawn));
            if body.client_copy.ease.get().is_some() || body.client_copy.was_eased.get() {
                body.engine.draw_at(&drawn);
            }
        }
    }

    /// Where this machine had the platform of the server's `state` on `tick`, if it knows.
    pub(super) fn local_platform(&self, state: &AssemblyState, tick: Tick) -> Option<BodyState> {
        let platform = self.entity.network.find(&state.platform.as_ref()?.name)?;
        let motion = self.node.space()?.past_motion(platform, tick)?;
        Some(BodyState::from(&motion)).filter(BodyState::is_valid)
    }
}
