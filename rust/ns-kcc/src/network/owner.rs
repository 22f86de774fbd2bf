//! The whole state for the client that predicts, and that client's rewinding.

use glam::{Quat, Vec3};
use ns_net::{Difference, Frame};

use crate::carriers::CharacterCarrier;
use crate::error::is_position;
use crate::orientation::wrap;
use crate::view::RenderState;
use crate::{
    Character, CharacterCore, CharacterError, CharacterHost, CharacterInput, CharacterState,
    CharacterWorld, FacingMode, IdentityResolver, Orientation,
};

/// States that are this near need no replay: in metres, in m/s, and in radians. Peers that have the same
/// level agree to the bit, so these only have to cover the rounding of a platform's pose.
const SAME_PLACE: f32 = 5e-4;
const SAME_VELOCITY: f32 = 0.01;
const SAME_ANGLE: f32 = 0.01;
/// The same for a script's numbers.
const SAME_NUMBER: f32 = 1e-4;

/// What a replay must leave as it found it.
pub struct BeforeRollback {
    position: Vec3,
    input: CharacterInput,
    orientation: Orientation,
    turns: u8,
    teleports: u8,
    view: RenderState,
}

impl Character {
    /// The state without the input, which its owner has, and without the counters of this machine.
    pub fn pack_for_owner(&self, names: &impl IdentityResolver) -> Result<Frame, CharacterError> {
        let state = CharacterState {
            moves: 0,
            tick: 0,
            input: CharacterInput::default(),
            ..self.core().state.clone()
        };
        Ok(Frame { words: Vec::new(), bytes: state.encode(Vec::new(), names)? })
    }

    /// The state in a frame, moved to where this machine had its carrier on `tick`.
    pub fn unpack_for_owner(
        &self,
        frame: &Frame,
        tick: u64,
        host: &(impl CharacterHost + IdentityResolver),
    ) -> Result<CharacterState, CharacterError> {
        let mut state = self.decode(&frame.bytes, host)?;
        let here = state.carrier.and_then(|carrier| host.motion(carrier.body, Some(tick)));
        state.carrier = state.carrier.zip(here).and_then(|(carrier, here)| {
            let moved = CharacterCarrier { pose: here.pose, ..carrier };
            state.move_with(&carrier, &moved, self.core().settings.radius).then_some(moved)
        });
        Ok(state)
    }
}

impl CharacterCore {
    /// Notes the present, before [`Self::rewind_to`].
    pub fn before_rewind(&self) -> BeforeRollback {
        let CharacterState { input, orientation, data, event_counts, .. } = &self.state;
        BeforeRollback {
            position: data.target_position,
            input: input.clone(),
            orientation: *orientation,
            turns: event_counts.turns,
            teleports: event_counts.teleports,
            view: self.view.clone(),
        }
    }

    /// Takes `state` as that of the end of `tick`. Until [`Self::after_rewind`], each move replays a tick.
    pub fn rewind_to(&mut self, state: &CharacterState, tick: u64, world: &dyn CharacterWorld) {
        let now = world.tick();
        let moves = self.state.moves.saturating_sub(now.saturating_sub(tick + 1)).max(1);
        self.state = CharacterState { moves, tick, ..state.clone() };
        self.rewound = Some((now, u64::MAX));
    }

    /// Gives the controller its input and look back, and eases the drawn position over `ease_time`.
    /// Returns how far the character has moved.
    pub fn after_rewind(&mut self, before: BeforeRollback, ease_time: f32) -> f32 {
        self.rewound = None;
        self.state.input = before.input;
        if self.state.event_counts.turns == before.turns {
            self.set_look(before.orientation.look).ok();
            if self.settings.facing_mode == FacingMode::Manual {
                self.state.orientation.facing = before.orientation.facing;
            }
        }
        let position = self.state.data.target_position;
        self.view = before.view;
        if self.state.event_counts.teleports == before.teleports {
            self.view.ease(before.position, position, ease_time);
        } else {
            self.view.jump_to(position);
        }
        position.distance(before.position)
    }
}

impl CharacterState {
    /// The first thing that would make the next moves of two states differ.
    pub fn difference(&self, other: &Self) -> Option<Difference> {
        let (own, their) = (&self.data, &other.data);
        let apart =
            |field, a: Vec3, b: Vec3, tolerance| Difference::above(field, a.distance(b), tolerance);
        let ids =
            |state: &Self| state.processors.iter().map(|member| member.id).collect::<Vec<_>>();
        let counts = |state: &Self| (state.event_counts.counts(), state.impacts.count);
        let pushes = |state: &Self| {
            state.pending.velocity + state.pending.acceleration + state.pending.delta
        };
        let motion = || {
            apart("position", own.target_position, their.target_position, SAME_PLACE)
                .or_else(|| {
                    apart(
                        "dynamic_velocity",
                        own.dynamic_velocity,
                        their.dynamic_velocity,
                        SAME_VELOCITY,
                    )
                })
                .or_else(|| {
                    apart(
                        "kinematic_velocity",
                        own.kinematic_velocity,
                        their.kinematic_velocity,
                        SAME_VELOCITY,
                    )
                })
                .or_else(|| {
                    apart("up_direction", self.orientation.up, other.orientation.up, SAME_ANGLE)
                })
                .or_else(|| apart("external push", pushes(self), pushes(other), SAME_VELOCITY))
                .or_else(|| {
                    Difference::above(
                        "facing",
                        wrap(self.orientation.facing - other.orientation.facing).abs(),
                        SAME_ANGLE,
                    )
                })
                .or_else(|| {
                    Difference::unless(
                        "is_grounded",
                        own.ground.is_some() == their.ground.is_some(),
                    )
                })
        };
        Difference::unless("active", self.is_active == other.is_active)
            .or_else(|| {
                Difference::unless("input_enabled", self.is_input_enabled == other.is_input_enabled)
            })
            .or_else(|| Difference::unless("seat", self.seat == other.seat))
            .or_else(|| Difference::unless("modifiers", self.modifiers == other.modifiers))
            // A seated character is wherever each peer has its seat.
            .or_else(|| self.seat.is_none().then(motion).flatten())
            .or_else(|| Difference::unless("height", self.height == other.height))
            .or_else(|| Difference::unless("interactions", self.sources == other.sources))
            .or_else(|| Difference::unless("processors", ids(self) == ids(other)))
            .or_else(|| {
                self.processors.iter().zip(&other.processors).find_map(|(a, b)| {
                    let (name, amount) = a.variables.first_difference(&b.variables, SAME_NUMBER)?;
                    Some(Difference { field: name.to_owned(), amount })
                })
            })
            .or_else(|| {
                Difference::unless("knock-back", self.is_knocked_back == other.is_knocked_back)
            })
            .or_else(|| Difference::unless("events", counts(self) == counts(other)))
            .or_else(|| {
                Difference::unless("look", self.event_counts.turns == other.event_counts.turns)
            })
    }

    /// Moves the character as if it were fixed to a carrier. Returns false if it cannot.
    fn move_with(&mut self, from: &CharacterCarrier, to: &CharacterCarrier, radius: f32) -> bool {
        if from.pose == to.pose {
            return true;
        }
        let (shift, up) =
            (to.pose.as_daffine3() * from.pose.as_daffine3().inverse(), self.orientation.up);
        let moved = |point: Vec3| shift.transform_point3(point.into()).as_vec3();
        let data = &mut self.data;
        // The centre of the capsule's lower end keeps its distance from a platform that tilts.
        let feet = |feet: Vec3| moved(feet + up * radius) - up * radius;
        if !is_position(feet(data.target_position)) {
            return false;
        }
        for position in
            [&mut data.base_position, &mut data.desired_position, &mut data.target_position]
        {
            *position = feet(*position);
        }
        data.hits.iter_mut().for_each(|hit| hit.point = moved(hit.point));
        if let Some(ground) = &mut data.ground {
            let normal = shift.transform_vector3(ground.normal.into()).as_vec3();
            (ground.point, ground.normal) = (moved(ground.point), normal.normalize_or(up));
            ground.body_pose = to.pose;
        }
        let yaw = wrap(to.yaw(up) - from.yaw(up));
        for velocity in [&mut data.kinematic_velocity, &mut data.dynamic_velocity] {
            *velocity = Quat::from_axis_angle(up, yaw) * *velocity;
        }
        self.orientation.turn(yaw);
        true
    }
}
