//! What other players see of a character: enough for its animation and its sound.

use glam::{Quat, Vec3};
use ns_collision::BodyId;
use ns_core::Variables;
use ns_net::quantize::Scale;
use ns_net::{Frame, Sample};

use crate::carriers::CharacterCarrier;
use crate::orientation::wrap;
use crate::settings::GREATEST_HEIGHT;
use crate::{
    ActiveProcessor, Character, CharacterCore, CharacterError, CharacterGround, CharacterHost,
    CharacterState, CharacterWorld, EventCounts, Identity, IdentityResolver, ImpactLog, LookAngles,
    Orientation, StateReference,
};

const POSITION: Scale = Scale(512.0);
const VELOCITY: Scale = Scale(16.0);
const ANGLE: Scale = Scale::angle(12);
const ROTATION: Scale = Scale(4096.0);

/// A frame's words, unpacked. With a carrier, the first position and the yaws are in its space.
#[derive(Clone, Copy, Debug)]
struct PublicCharacterState {
    position: Vec3,
    /// Without the platform's part.
    velocity: Vec3,
    look: LookAngles,
    facing: f32,
    flags: PublicFlags,
    event_counts: EventCounts,
    height: Option<f32>,
    frame: Quat,
    platform_velocity: Vec3,
    /// For a peer that does not have the carrier: the position, and the carrier's yaw.
    in_world: (Vec3, f32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct PublicFlags {
    is_grounded: bool,
    is_crouching: bool,
    is_on_ledge: bool,
    is_crushed: bool,
    is_carried: bool,
    is_active: bool,
    is_input_enabled: bool,
}

impl PublicCharacterState {
    fn of(state: &CharacterState) -> Self {
        let CharacterState { data, orientation, .. } = state;
        let is_seated = state.seat.is_some();
        let position = data.target_position;
        let local = state
            .carrier
            .map(|it| (it.pose.inverse().transform_point3(position), it.yaw(orientation.up)));
        let (local, yaw) = local.unwrap_or((position, 0.0));
        Self {
            position: local,
            velocity: if is_seated {
                Vec3::ZERO
            } else {
                data.real_velocity - data.platform_velocity
            },
            look: LookAngles { yaw: wrap(orientation.look.yaw - yaw), ..orientation.look },
            facing: wrap(orientation.facing - yaw),
            flags: PublicFlags {
                is_grounded: data.ground.is_some(),
                is_crouching: data.is_crouching,
                is_on_ledge: data.is_on_ledge,
                is_crushed: data.is_crushed,
                is_carried: state.carrier.is_some(),
                is_active: state.is_active,
                is_input_enabled: state.is_input_enabled,
            },
            event_counts: state.event_counts,
            height: state.height,
            frame: orientation.frame,
            platform_velocity: if is_seated { data.real_velocity } else { data.platform_velocity },
            in_world: state.carrier.map_or((Vec3::ZERO, 0.0), |_| (position, yaw)),
        }
    }

    fn pack(&self) -> Vec<i32> {
        let ([x, y, z], [vx, vy, vz]) =
            (POSITION.pack_vector(self.position), VELOCITY.pack_vector(self.velocity));
        let [yaw, pitch, facing] =
            [self.look.yaw, self.look.pitch, self.facing].map(|it| ANGLE.pack(it));
        let it = self.flags;
        let flags = [
            it.is_grounded,
            it.is_crouching,
            it.is_on_ledge,
            it.is_crushed,
            it.is_carried,
            it.is_active,
            it.is_input_enabled,
        ];
        let flags = flags.into_iter().rfold(0, |word, flag| word << 1 | i32::from(flag));
        [
            x,
            z,
            vx,
            vz,
            yaw,
            pitch,
            y,
            vy,
            facing - yaw,
            flags,
            VELOCITY.pack(self.event_counts.impact),
        ]
        .into_iter()
        .chain(self.event_counts.counts().map(i32::from))
        .chain([self.height.map_or(0, |height| POSITION.pack(height))])
        .chain(ROTATION.pack_rotation(self.frame))
        .chain(VELOCITY.pack_vector(self.platform_velocity))
        .chain(POSITION.pack_vector(self.in_world.0))
        .chain([ANGLE.pack(self.in_world.1)])
        .collect()
    }

    fn unpack(frame: &Frame) -> Self {
        let [x, z, vx, vz, yaw, pitch, y, vy, facing, flags, impact] = frame.words_at(0);
        let [jumps, leavings, landings, crushes, teleports] =
            frame.words_at(11).map(|count| count as u8);
        let [
            is_grounded,
            is_crouching,
            is_on_ledge,
            is_crushed,
            is_carried,
            is_active,
            is_input_enabled,
        ] = std::array::from_fn(|at| flags >> at & 1 == 1);
        let height = POSITION.unpack(frame.word(16)).min(GREATEST_HEIGHT);
        Self {
            position: POSITION.unpack_vector([x, y, z]),
            velocity: VELOCITY.unpack_vector([vx, vy, vz]),
            look: LookAngles { yaw: ANGLE.unpack(yaw), pitch: ANGLE.unpack(pitch) },
            facing: ANGLE.unpack(facing.wrapping_add(yaw)),
            flags: PublicFlags {
                is_grounded,
                is_crouching,
                is_on_ledge,
                is_crushed,
                is_carried,
                is_active,
                is_input_enabled,
            },
            event_counts: EventCounts {
                jumps,
                leavings,
                landings,
                crushes,
                teleports,
                turns: 0,
                impact: VELOCITY.unpack(impact),
            },
            height: (height > 0.0).then_some(height),
            frame: ROTATION.unpack_rotation(frame.words_at(17)),
            platform_velocity: VELOCITY.unpack_vector(frame.words_at(21)),
            in_world: (POSITION.unpack_vector(frame.words_at(24)), ANGLE.unpack(frame.word(27))),
        }
    }

    /// The outline in a frame, in world space, and its carrier where this machine has it now.
    fn in_world(
        frame: &Frame,
        host: &(impl CharacterWorld + IdentityResolver),
    ) -> (Self, Option<CharacterCarrier>) {
        let mut outline = Self::unpack(frame);
        if !outline.flags.is_carried {
            return (outline, None);
        }
        let body = split(frame).ok().and_then(|(carrier, _)| host.find_body(&carrier));
        let carrier = body
            .and_then(|body| Some(CharacterCarrier { body, pose: host.motion(body, None)?.pose }));
        let up = outline.frame * Vec3::Y;
        let here = carrier.map(|it| (it.pose.transform_point3(outline.position), it.yaw(up)));
        let (position, yaw) =
            here.filter(|(position, _)| position.is_finite()).unwrap_or(outline.in_world);
        (outline.position, outline.facing) = (position, outline.facing + yaw);
        outline.look.yaw += yaw;
        (outline, carrier)
    }

    /// `fraction` of the way to `to`. What has no values in between stays as it is here.
    fn toward(self, to: &Self, fraction: f32) -> Self {
        if self.event_counts.teleports != to.event_counts.teleports
            || self.flags.is_active != to.flags.is_active
        {
            return self;
        }
        let angle = |from: f32, to: f32| wrap(from + wrap(to - from) * fraction);
        Self {
            position: self.position.lerp(to.position, fraction),
            velocity: self.velocity.lerp(to.velocity, fraction),
            look: LookAngles {
                yaw: angle(self.look.yaw, to.look.yaw),
                pitch: angle(self.look.pitch, to.look.pitch),
            },
            facing: angle(self.facing, to.facing),
            frame: self.frame.slerp(to.frame, fraction),
            platform_velocity: self.platform_velocity.lerp(to.platform_velocity, fraction),
            ..self
        }
    }
}

/// A frame's bytes: the carrier, and a state that holds only who acts on the character or has hit it.
fn split(frame: &Frame) -> Result<(Identity, &[u8]), CharacterError> {
    postcard::take_from_bytes(&frame.bytes).map_err(|_| CharacterError::Damaged)
}

impl Character {
    /// What every client is told.
    pub fn pack_public(&self, names: &impl IdentityResolver) -> Result<Frame, CharacterError> {
        let state = &self.core().state;
        let public = |member: &ActiveProcessor| {
            let mut variables = Variables::default();
            for (name, value) in member
                .variables
                .iter()
                .filter(|(name, _)| member.public.iter().any(|it| it == name))
            {
                variables.declare(name, value.clone());
            }
            ActiveProcessor { variables, ..member.clone() }
        };
        let company = CharacterState {
            seat: state.seat,
            modifiers: state.modifiers.clone(),
            sources: state.sources.clone(),
            processors: state.processors.iter().map(public).collect(),
            // The age would change the frame on every tick.
            impacts: ImpactLog { age: 0.0, ..state.impacts.clone() },
            ..CharacterState::default()
        };
        let carrier =
            state.carrier.and_then(|it| names.identify(StateReference::Body(it.body)).ok());
        let start = postcard::to_stdvec(&carrier.unwrap_or(Identity::Gone)).unwrap_or_default();
        Ok(Frame {
            words: PublicCharacterState::of(state).pack(),
            bytes: company.encode(start, names)?,
        })
    }

    /// Takes the seat, the interactions, the public variables and the hits of a frame, with no callback.
    pub fn adopt_company(
        &self,
        frame: &Frame,
        host: &(impl CharacterHost + IdentityResolver),
    ) -> Result<(), CharacterError> {
        let CharacterState { seat, modifiers, sources, processors, impacts, .. } =
            self.decode(split(frame)?.1, host)?;
        let state = &mut self.core_mut().state;
        (state.seat, state.modifiers, state.sources, state.processors) =
            (seat, modifiers, sources, processors);
        state.impacts = impacts;
        Ok(())
    }
}

impl CharacterCore {
    /// Stands in for a move of `delta` seconds: the character becomes what the sample shows. With an
    /// `ease_time`, the drawn position takes that long to follow.
    pub fn show<F: AsRef<Frame>>(
        &mut self,
        sample: &Sample<F>,
        delta: f32,
        ease_time: Option<f32>,
        host: &(impl CharacterWorld + IdentityResolver),
    ) {
        let (from, carrier) = PublicCharacterState::in_world(sample.from.as_ref(), host);
        let shown = from
            .toward(&PublicCharacterState::in_world(sample.to.as_ref(), host).0, sample.fraction);
        // In the air over a carrier, the velocity has the carrier's in it, which is counted already.
        let drift =
            if carrier.is_some() && !shown.flags.is_grounded { Vec3::ZERO } else { shown.velocity };
        let position = shown.position + drift * sample.beyond * delta;

        let state = &mut self.state;
        let is_jump =
            state.moves == 0 || state.event_counts.teleports != shown.event_counts.teleports;
        (state.moves, state.tick, state.carrier, state.event_counts) =
            (state.moves + 1, host.tick(), carrier, shown.event_counts);
        (state.is_active, state.is_input_enabled, state.height) =
            (shown.flags.is_active, shown.flags.is_input_enabled, shown.height);
        state.pending = Default::default();
        let PublicCharacterState { frame, facing, look, .. } = shown;
        state.orientation = Orientation { up: (frame * Vec3::Y).normalize(), frame, facing, look };
        let data = &mut state.data;
        let before = data.target_position;
        (data.delta, data.base_position, data.desired_position, data.target_position) =
            (delta, before, position, position);
        (data.real_velocity, data.platform_velocity) =
            (shown.velocity + shown.platform_velocity, shown.platform_velocity);
        (data.is_crouching, data.is_on_ledge, data.is_crushed) =
            (shown.flags.is_crouching, shown.flags.is_on_ledge, shown.flags.is_crushed);
        data.was_grounded = data.ground.is_some();
        data.air_time = if shown.flags.is_grounded { 0.0 } else { data.air_time + delta };
        data.hits.clear();
        self.state.data.ground = shown.flags.is_grounded.then(|| self.ground_under(position, host));
        // An observer never replays, so the pose need not be logged.
        if let Some(pose) = self.state.seat.and_then(|seat| host.pose(seat)) {
            self.sit_at(pose);
        }

        let position = self.state.data.target_position;
        match ease_time {
            _ if is_jump => self.view.jump_to(position),
            Some(time) => self.view.ease(before, position, time),
            None => {}
        }
        self.scratch = Default::default();
        self.view.record(&self.state.data, self.state.orientation, &self.scratch, &self.settings);
    }

    /// The server says only that there is ground. Its body and normal, for footsteps, are found here.
    fn ground_under(&mut self, feet: Vec3, world: &dyn CharacterWorld) -> CharacterGround {
        let (up, radius) = (self.state.orientation.up, self.settings.radius);
        self.query_cache.forget();
        let found = self.probe(world).ground_below(feet, feet + up * radius, 2.5 * radius);
        self.query_cache.forget();
        let (body, body_pose) = (BodyId::default(), Default::default());
        found.unwrap_or(CharacterGround {
            normal: up,
            point: feet,
            is_edge: false,
            body,
            body_pose,
        })
    }
}
