//! Encodes a vehicle's state on the server: all of it for its driver, and less for other players.

use std::rc::Rc;

use ns_collision::{BodyKind, Motion};
use ns_net::Frame;
use ns_vehicle::BodyState;
use ns_vehicle::modules::replication::ReplicationMethod;
use ns_vehicle::network::{AssemblyState, PlatformState, PublicDetail, join_frames};
use ns_vehicle::wheel::GroundPlane;

use super::{EngineBody, VehicleNode, VehicleSimulation, WheeledBody};

impl<N: VehicleNode> VehicleSimulation<N> {
    /// The state for the driver. It is `None` if the driver cannot predict, and must only observe.
    pub(super) fn encode_full_state(&self) -> Option<Frame> {
        let engine = &self.body().engine;
        engine.id()?;
        if self.replication_method() != ReplicationMethod::Predicted || engine.is_frozen() {
            return None;
        }
        Some(AssemblyState { platform: self.platform(), ..self.assembly_state() }.pack())
    }

    /// The state for observers. It is `None` if the vehicle is not replicated.
    pub(super) fn encode_public_state(&self) -> Option<Frame> {
        self.body().engine.id()?;
        let is_frozen = self.body().engine.is_frozen();
        let detail = match self.replication_method() {
            ReplicationMethod::None => return None,
            ReplicationMethod::DataOnly if !is_frozen => PublicDetail::Driving,
            _ => PublicDetail::Wheels,
        };
        let platform = self.common_ground().filter(|ground| ground.kind != BodyKind::Rigid);
        let delta = self.entity.network.tick_duration();
        Some(self.pack_assembly(&self.update_assembly(), detail, |state, _| match platform {
            Some(platform) => back_with_platform(state, &platform.motion, delta),
            None => state,
        }))
    }

    /// The state for a recording, which is taken after the vehicle's step and before the engine's.
    pub(super) fn encode_recorded_state(&self) -> Option<Frame> {
        self.body().engine.id()?;
        // The body's velocities have the step's impulse by now, but not yet gravity's.
        let before_step = |state: BodyState, stepped: BodyState| {
            if stepped.position == state.position { stepped } else { state }
        };
        Some(self.pack_assembly(&self.assembly(), PublicDetail::Wheels, before_step))
    }

    /// Packs the public state of each body. `adjust` is given the body as the engine has it, and as its
    /// last step has read it.
    fn pack_assembly(
        &self,
        assembly: &[Rc<WheeledBody<N::Body>>],
        detail: PublicDetail,
        adjust: impl Fn(BodyState, BodyState) -> BodyState,
    ) -> Frame {
        let is_frozen = self.body().engine.is_frozen();
        let mut frames = Vec::new();
        for body in assembly {
            let Some(state) = body.engine.state() else { continue };
            body.engine.record_detached_wheels();
            let mut vehicle = body.vehicle.borrow_mut();
            let mut state = adjust(state, vehicle.chassis.state);
            // The engine knows no velocity for a body that the game moves.
            if vehicle.state.switches.animation_mode {
                state.linear = state.rotation * vehicle.state.readings.local_velocity;
                state.angular = state.up() * vehicle.state.readings.yaw_rate;
            }
            frames.push(vehicle.pack_public(state, is_frozen, detail));
        }
        join_frames(frames)
    }

    /// The ground of the last tick, if several wheels stood on it and none stood on any other body.
    fn common_ground(&self) -> Option<GroundPlane> {
        let vehicle = self.body().vehicle.borrow();
        let grounds = || vehicle.grounded_wheels().filter_map(|wheel| wheel.ground);
        let first = grounds().next()?;
        let is_common = grounds().count() > 1 && grounds().all(|ground| ground.body == first.body);
        is_common.then_some(first)
    }

    /// The body that the vehicle stands on, if it can move and the driver may know of it.
    fn platform(&self) -> Option<PlatformState> {
        let network = &self.entity.network;
        let ground = self.common_ground()?;
        let node = self.node.space()?.object_of(ground.body)?;
        let can_move = ground.kind != BodyKind::Static || network.is_replicated_body(|| Some(node));
        if !can_move || network.withholds_name_of(|| Some(node)) {
            return None;
        }
        Some(PlatformState { name: network.name_of(node)?, body: BodyState::from(&ground.motion) })
    }
}

/// Takes back one tick of the platform's motion from a body that stands on it. When a snapshot is
/// taken, the engine has carried the body on, but the game has yet to move the platform.
fn back_with_platform(state: BodyState, platform: &Motion, delta: f32) -> BodyState {
    let linear = platform.velocity_at(state.position) - platform.belt_velocity_at(state.position);
    let earlier = BodyState { linear, angular: platform.angular, ..state }.extrapolated(-delta);
    BodyState { position: earlier.position, rotation: earlier.rotation, ..state }
}
