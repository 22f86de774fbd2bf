//! A grip: all that moves one carried body. On each tick, after the characters have moved:
//!
//! 1. Work out the body's *place*, from its carriers' hands. One carrier raises it over a low obstacle.
//! 2. Slide the body's shape from where it is towards that place. So it never goes through a wall.
//! 3. On the authority, give the rigid body the velocity that takes it to the end of that slide. Whatever has
//!    stopped the slide is pushed with a limited force. A client puts its frozen copy there.
//!
//! In each frame, the body is then drawn by the hands as they are drawn.
//!
//! A carried body passes through all characters. So it cannot push its carrier, nobody can fly by standing on
//! one, and no client mispredicts a touch of it.

mod exceptions;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::{Quat, Vec3};
use ns_collision::{Aabb, BodyId, BodyKind, Convex, ConvexBody, Nearby, Query};
use ns_vehicle::{BodyState, DynamicBody};

use super::hands::Hands;
use crate::WorldSpace;
use crate::vehicle::AnyBody;

/// A body that has been picked up comes to its place at this speed, in m/s.
const APPROACH_SPEED: f32 = 4.0;
/// The fastest that hands move a body, beyond their carrier's own speed, in m/s.
const MAX_HAND_SPEED: f32 = 15.0;
/// The fastest that they turn it, in rad/s.
const MAX_TURN_SPEED: f32 = 15.0;
/// A body that is farther than this from its place is stuck, in metres.
const MAX_ERROR: f32 = 0.3;
/// A body that has been stuck for this long is dropped, in seconds.
const MAX_STUCK_TIME: f32 = 0.5;
/// The push against an obstacle is no faster than this, in m/s, however light the body is.
const MAX_PUSH_SPEED: f32 = 1.0;
/// A body that is stopped less than this short of its place pushes nothing, in metres.
const MIN_PUSH_DISTANCE: f32 = 0.01;
/// A client's copy of a dragged body sinks to the ground at this speed, in m/s.
const SINKING_SPEED: f32 = 3.0;
/// A loose body up to this mass does not stop a carried one, but is pushed aside, in kg.
const MAX_PUSHED_MASS: f32 = 30.0;
/// Within this distance of such a body, in metres, the hands move gently: at most this fast, in m/s and in rad/s.
const GENTLE_RANGE: f32 = 0.15;
const GENTLE_SPEED: f32 = 1.2;
/// A dragged body is pulled up a step of this height, in metres, at this speed, in m/s.
const MAX_STEP_HEIGHT: f32 = 0.25;
const STEP_SPEED: f32 = 1.0;
/// A dragged body that is farther above or below the chest than this is out of reach, in metres.
const MAX_DRAG_HEIGHT: f32 = 2.0;
/// The hands are raised and lowered at this speed, in m/s.
const RAISING_SPEED: f32 = 2.5;

/// The engine's side of a body that is being carried.
pub trait CarriedNode: 'static {
    /// The rigid body.
    fn body(&self) -> &Rc<AnyBody>;
    /// The body is carried from now on, until [`Self::end_carrying`].
    fn begin_carrying(&self);
    /// On a client: puts the frozen body at `state`. Scripts may run.
    fn show_carried(&self, state: &BodyState);
    /// The body has been let go. It `was_in_present` if this client predicts its last carrier.
    fn end_carrying(&self, was_in_present: bool);
}

/// One carrier, as its grip sees it.
pub(super) struct Holder {
    pub hands: Hands,
    pub max_mass: f32,
    pub max_force: f32,
    /// The carrier's velocity, and that of the platform or the vehicle that it is on.
    pub velocity: Vec3,
    pub platform_velocity: Vec3,
}

/// What the last tick has worked out.
#[derive(Clone, Copy)]
struct HeldPose {
    /// The place of the body's middle, with no approach.
    place: Vec3,
    /// Where the body is shown, and how it moves.
    shown: BodyState,
    /// The middle of its carriers' hands, and the first carrier's heading.
    hands: (Vec3, Quat),
}

/// One carried body. All its carriers share it.
pub struct Grip<B: CarriedNode> {
    /// The engine's side.
    pub node: B,
    space: Rc<dyn WorldSpace>,
    id: BodyId,
    pieces: RefCell<Vec<Convex>>,
    last_pose: Cell<Option<HeldPose>>,
    /// What is left of the way from where the body was picked up to its place.
    approach: Cell<Vec3>,
    /// How far the hands are raised.
    raise: Cell<f32>,
    /// The character that has thrown the body, and the seconds for which it is still passed through.
    thrower: Cell<Option<(BodyId, f32)>>,
    was_lifted: Cell<bool>,
    stuck_time: Cell<f32>,
    /// The characters and the bodies that the body has been told to pass through.
    excepted: RefCell<Vec<BodyId>>,
    nearby: RefCell<Nearby>,
}

impl<B: CarriedNode> Grip<B> {
    /// A grip that nobody holds yet. It is `None` if the body has been freed.
    pub fn new(node: B, space: Rc<dyn WorldSpace>) -> Option<Self> {
        Some(Self {
            id: node.body().engine.id()?,
            node,
            space,
            pieces: RefCell::default(),
            last_pose: Cell::default(),
            approach: Cell::default(),
            raise: Cell::default(),
            thrower: Cell::default(),
            was_lifted: Cell::default(),
            stuck_time: Cell::default(),
            excepted: RefCell::default(),
            nearby: RefCell::default(),
        })
    }

    pub(super) fn mass(&self) -> f32 {
        self.node.body().engine.loads().mass
    }

    /// Call when the first carrier takes hold.
    pub(super) fn begin(&self) {
        self.pieces.replace(self.space.convex_shapes(self.id));
        self.last_pose.take();
        self.stuck_time.take();
        self.raise.take();
        self.thrower.take();
        self.node.begin_carrying();
    }

    /// Runs the steps at the top of this file. Returns false if the body is stuck, and must be dropped.
    pub(super) fn step(&self, holders: &[Holder], is_authority: bool, delta: f32) -> bool {
        let (Some(body), Some(first)) = (self.node.body().engine.read(), holders.first()) else {
            return false;
        };
        let pieces = self.pieces.borrow().clone();
        let is_lifted = holders.iter().map(|holder| holder.max_mass).sum::<f32>() >= body.mass;
        let was_lifted = self.was_lifted.replace(is_lifted);
        let last = self.last_pose.get().filter(|_| was_lifted == is_lifted);
        let carried_along = first.platform_velocity * delta;
        let (position, rotation) = match self.last_pose.get() {
            Some(last) if !is_authority => {
                (last.shown.position + carried_along, last.shown.rotation)
            }
            _ => (body.state.position, body.state.rotation),
        };
        let start = ConvexBody { pieces: &pieces, position, rotation };
        let local_bounds =
            ConvexBody { position: Vec3::ZERO, rotation: Quat::IDENTITY, ..start }.bounds();
        let middle_of = |body: &ConvexBody| body.position + body.rotation * local_bounds.center();
        let nearby = &mut *self.nearby.borrow_mut();
        self.gather(&start, holders, body.mask, nearby);
        let is_gentle = self.leave_out_light_bodies(&start, nearby);
        let limited = |speed: f32| if is_gentle { GENTLE_SPEED } else { speed };

        // 1.
        let wanted_raise = if is_lifted && holders.len() == 1 {
            let half_depth = local_bounds.half_extents().z;
            first.hands.raise_to_clear(&start, middle_of(&start), half_depth, nearby)
        } else {
            0.0
        };
        let max_change = RAISING_SPEED * delta;
        self.raise.update(|raise| raise + (wanted_raise - raise).clamp(-max_change, max_change));
        let raised: Vec<_> = holders.iter().map(|it| it.hands.raised(self.raise.get())).collect();
        let place = place_of(&raised, middle_of(&start), local_bounds, is_lifted, nearby);
        let approach = if last.is_some() { self.approach.get() } else { middle_of(&start) - place };
        let approach = approach.move_towards(Vec3::ZERO, limited(APPROACH_SPEED) * delta);
        self.approach.set(approach);
        let error = place + approach - middle_of(&start);
        let up = first.hands.heading * Vec3::Y;
        let is_out_of_reach = (place - first.hands.chest).dot(up).abs() > MAX_DRAG_HEIGHT;
        let is_stuck = error.length() > MAX_ERROR || !is_lifted && is_out_of_reach;
        self.stuck_time.update(|time| if is_stuck { time + delta } else { 0.0 });

        // 2.
        let heading = if is_lifted { first.hands.heading } else { rotation };
        let rotation = rotation.rotate_towards(heading, limited(MAX_TURN_SPEED) * delta);
        let position = middle_of(&start) - rotation * local_bounds.center();
        let turned =
            ConvexBody { position, rotation, ..start }.depenetrated(nearby).unwrap_or(start);
        let max_speed = limited(MAX_HAND_SPEED) + first.velocity.distance(first.platform_velocity);
        let motion = (place + approach - middle_of(&turned)).clamp_length_max(max_speed * delta);
        let mut reached = turned.slid(motion, nearby);
        let is_at_step =
            !is_lifted && is_step_ahead(&reached, turned.position + motion, up, nearby);
        if is_at_step {
            reached = reached.slid(up * STEP_SPEED * delta, nearby);
        }

        // 3.
        if is_authority {
            // The engine moves the body after this tick's characters, so it heads for its next place.
            let own_motion = first.velocity * delta - carried_along;
            let place_motion = last.map_or(own_motion, |last| place - last.place - carried_along);
            let lead = own_motion
                + (place_motion - own_motion).clamp_length_max(limited(MAX_HAND_SPEED) * delta);
            let blocked = turned.position + motion - reached.position;
            let force = holders.iter().map(|holder| holder.max_force).sum::<f32>();
            let push = (force * delta / body.mass).min(MAX_PUSH_SPEED)
                * f32::from(blocked.length() > MIN_PUSH_DISTANCE);
            let extra_velocity = first.platform_velocity + blocked.normalize_or_zero() * push;
            self.drive(
                &body,
                &reached.slid(lead, nearby),
                extra_velocity,
                is_lifted || is_at_step,
                delta,
            );
        } else if self.stuck_time.get() > MAX_STUCK_TIME {
            // The server still has the body in the hands, so it has got round what holds this copy.
            let at_place = reached.moved(place - middle_of(&reached));
            reached = at_place.depenetrated(nearby).unwrap_or(reached);
        } else if !is_lifted && !is_at_step {
            reached =
                reached.slid(first.hands.heading * Vec3::NEG_Y * SINKING_SPEED * delta, nearby);
        }

        let ConvexBody { position, rotation, .. } = reached;
        let shown = BodyState { position, rotation, linear: first.velocity, angular: Vec3::ZERO };
        let hands = frame_of(holders.iter().map(|holder| holder.hands));
        self.last_pose.set(Some(HeldPose { place, shown, hands }));
        if !is_authority {
            self.node.show_carried(&shown);
        }
        self.stuck_time.get() <= MAX_STUCK_TIME
    }

    /// Draws the body by `hands`, which are as they are drawn in this frame.
    pub(super) fn draw(&self, hands: &[Hands]) {
        let (Some(last), Some(space_hands)) = (self.last_pose.get(), hands.first()) else { return };
        let (middle, heading) = frame_of(hands.iter().copied());
        let turn =
            if self.was_lifted.get() { heading * last.hands.1.inverse() } else { Quat::IDENTITY };
        let position = if self.was_lifted.get() {
            middle + turn * (last.shown.position - last.hands.0)
        } else {
            last.shown.position + space_hands.chest - last.hands.0
        };
        let rotation = (turn * last.shown.rotation).normalize();
        self.node.body().engine.draw_at(&BodyState { position, rotation, ..last.shown });
    }

    /// Finds the solids between the body and the hands. Characters are none, nor is what the game has excepted.
    fn gather(&self, body: &ConvexBody, holders: &[Holder], mask: u32, nearby: &mut Nearby) {
        let mut bounds = body.bounds();
        let size = bounds.extents().length();
        for Holder { hands, .. } in holders {
            bounds.take_point(hands.chest);
            bounds.take_point(hands.raised(hands.max_raise).chest);
            bounds.take_point(hands.chest + hands.direction * hands.reach);
        }
        let query = Query { region: bounds, mask, ..Query::within(body.bounds()) };
        self.space.gather(&query.grown(size + MAX_ERROR), nearby);
        let is_excepted_by_game = |other: BodyId| {
            self.space.are_excepted([self.id, other]) && !self.excepted.borrow().contains(&other)
        };
        let passed = nearby.bodies().filter(|other| {
            other.id == self.id
                || other.kind == BodyKind::Character
                || is_excepted_by_game(other.id)
        });
        for other in passed.map(|it| it.id).collect::<Vec<_>>() {
            nearby.retain_shapes(other, |_| false);
        }
    }

    fn is_light(&self, body: BodyId) -> bool {
        self.space.rigid_body(body).is_some_and(|it| it.mass <= MAX_PUSHED_MASS)
    }

    /// Takes the bodies that are pushed aside out of `nearby`. Returns whether `body` is near any of them.
    fn leave_out_light_bodies(&self, body: &ConvexBody, nearby: &mut Nearby) -> bool {
        let rigid = nearby.bodies().filter(|it| it.kind == BodyKind::Rigid).map(|it| it.id);
        let light: Vec<_> = rigid.filter(|id| *id != self.id && self.is_light(*id)).collect();
        if light.is_empty() {
            return false;
        }
        let is_near =
            body.contacts(nearby, GENTLE_RANGE).iter().any(|it| light.contains(&it.other.id));
        for id in light {
            nearby.retain_shapes(id, |_| false);
        }
        is_near
    }

    /// Gives the rigid body the velocities that take it to `target` in this tick.
    fn drive(
        &self,
        body: &DynamicBody,
        target: &ConvexBody,
        extra: Vec3,
        is_lifted: bool,
        delta: f32,
    ) {
        let center = target.position + target.rotation * body.center_of_mass;
        let mut linear = (center - body.center()) / delta + extra;
        if is_lifted {
            linear -= body.gravity * delta;
        } else {
            // A dragged body falls and rests as any other does.
            let down = body.gravity.normalize_or_zero();
            linear += down * (body.state.linear - linear).dot(down);
        }
        let turn = target.rotation * body.state.rotation.inverse();
        let shortest_turn = if turn.w < 0.0 { -turn } else { turn };
        let engine = &self.node.body().engine;
        engine.set_asleep(false);
        engine.set_velocity(linear, Some(shortest_turn.to_scaled_axis() / delta));
    }
}

/// Step 1: the place of the body's middle, which is now at `middle`.
fn place_of(
    all_hands: &[Hands],
    middle: Vec3,
    local_bounds: Aabb,
    is_lifted: bool,
    nearby: &Nearby,
) -> Vec3 {
    let half_extents = local_bounds.half_extents();
    let in_hands = |hands: &Hands| {
        if is_lifted {
            return hands.chest
                + hands.direction * hands.distance_to_middle(half_extents.z, nearby);
        }
        // A dragged body keeps its distance, on whichever side it is.
        let offset = (middle - hands.chest).reject_from_normalized(hands.heading * Vec3::Y);
        let distance = hands.reach + half_extents.x.max(half_extents.z);
        middle + offset.clamp_length_max(distance) - offset
    };
    all_hands.iter().map(in_hands).sum::<Vec3>() / all_hands.len() as f32
}

/// Whether a body that has been stopped short of `goal` would get past if it were raised by a step.
fn is_step_ahead(body: &ConvexBody, goal: Vec3, up: Vec3, nearby: &Nearby) -> bool {
    let left = (goal - body.position).reject_from_normalized(up);
    if left.length() < MIN_PUSH_DISTANCE {
        return false;
    }
    let raised = body.slid(up * MAX_STEP_HEIGHT, nearby);
    (raised.slid(left, nearby).position - raised.position).dot(left) > 0.9 * left.length_squared()
}

/// The middle of some carriers' chests, and the first one's heading.
fn frame_of(hands: impl ExactSizeIterator<Item = Hands> + Clone) -> (Vec3, Quat) {
    let middle = hands.clone().map(|hands| hands.chest).sum::<Vec3>() / hands.len() as f32;
    (middle, hands.into_iter().next().map_or(Quat::IDENTITY, |hands| hands.heading))
}
