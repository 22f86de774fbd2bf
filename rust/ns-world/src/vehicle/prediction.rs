//! The driver's copy of a vehicle. The engine moves it as it would offline, and each tick begins by
//! comparing the result with the server's.
//!
//! A correction moves the rigid body at once. Its node, with all that is under it or rides on it,
//! stays where it was drawn, and is eased towards the body over the next ticks.

use ns_core::Tick;
use ns_net::Frame;
use ns_vehicle::network::{AssemblyState, PlatformState};
use ns_vehicle::wheeled_body::EngineBody;
use ns_vehicle::{BodyState, VehicleInput};

use super::easing::{faded, gap_between, hand_over_gap};
use super::{AssemblyBody, VehicleNode, VehicleSimulation};

impl<N: VehicleNode> VehicleSimulation<N> {
    /// Runs this tick with the input that has been sent to the server.
    pub(super) fn predict(&self, input: &Frame, delta: f32) {
        let mut eased = self.assembly.members();
        eased.retain(|member| member.ease.get().is_some());
        // The hooks must find each node where a replay and the server have it: at its body.
        for member in &eased {
            if let Some(state) = member.body.engine.state() {
                member.body.engine.draw_at(&state);
            }
        }
        self.with_input(VehicleInput::unpack(input), || self.step_live(delta));
        for member in &eased {
            if let Some(state) = member.body.engine.state() {
                member.body.engine.draw_at(&member.eased(&state));
            }
        }
        self.announce_changes();
    }

    /// Begins a tick: thaws the bodies, looks at the traffic, and lets the gaps close by one tick.
    pub(super) fn prepare_reconciling(&self, actual: Option<&AssemblyState>, delta: f32) {
        self.assembly.update(&self.node);
        let members = self.assembly.members();
        for member in &members {
            member.simulate_here();
        }
        if let Some(space) = self.node.space() {
            space.update_scene();
            self.update_traffic(&members, &*space);
        }
        for member in &members {
            let ease = member.ease.get();
            member.was_eased.set(ease.is_some());
            member.ease.set(faded(ease, delta));
        }
        if let Some(actual) = actual {
            for (member, state) in members.iter().zip(&actual.bodies) {
                member.body.engine.follow_detached_wheels(&mut state.detached_wheels());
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
        for (member, before) in self.assembly.members().iter().zip(&before.bodies) {
            let Some(after) = member.body.engine.state() else { continue };
            distance.get_or_insert(after.position.distance(before.body.position));
            let ease = if was_teleported {
                None
            } else if is_hand_over {
                // The copy was following the server until the last tick.
                let drawn = member.drawn.get().map(|drawn| drawn.extrapolated(delta));
                drawn.and_then(|drawn| hand_over_gap(&drawn, &after, time))
            } else {
                let ease = gap_between(&member.eased(&before.body), &after, time);
                ease.map(|ease| ease.after(member.ease.get().unwrap_or_default()))
            };
            member.ease.set(ease);
            if ease.is_none() && (time > 0.0 || was_teleported) {
                member.body.engine.reset_interpolation();
            }
        }
        distance.unwrap_or_default()
    }

    /// Puts each node at its body's state, plus what is left of its gap.
    pub(super) fn draw_eased(&self) {
        for member in self.assembly.members() {
            let Some(state) = member.body.engine.state() else { continue };
            let drawn = member.eased(&state);
            member.drawn.set(Some(drawn));
            if member.ease.get().is_some() || member.was_eased.get() {
                member.body.engine.draw_at(&drawn);
            }
        }
    }

    /// Where this machine had the platform of the server's `state` on `tick`, if it knows.
    pub(super) fn local_platform(&self, state: &AssemblyState, tick: Tick) -> Option<BodyState> {
        let platform = self.entity.network.find(&state.platform.as_ref()?.name)?;
        let motion = self.node.space()?.past_motion(platform, tick)?;
        Some(PlatformState::new(String::new(), &motion).body).filter(BodyState::is_valid)
    }
}
