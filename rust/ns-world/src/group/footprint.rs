//! What the choice of the predicted group knows of one thing: a moving sphere, and what it collides with.

use glam::Vec3;
use ns_collision::{Aabb, BodyId};
use ns_net::KinematicState;

use super::GroupBody;

/// A thing that has gone this much farther than its speed allows was teleported, in metres.
const TELEPORT_DISTANCE: f32 = 2.0;
/// No thing is extrapolated for longer than this, in seconds.
const MAX_EXTRAPOLATION: f32 = 1.0;

/// What moves a thing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FootprintKind {
    /// A character controller.
    Character,
    /// A seat. The character in it touches nothing, but may get out at any moment.
    Passenger,
    /// Physics and a driver.
    Vehicle,
    /// Physics alone.
    #[default]
    RigidBody,
    /// A script on the server, as a lift is moved.
    Platform,
}

impl FootprintKind {
    /// Whether the physics engine moves it.
    pub(super) fn is_rigid(self) -> bool {
        matches!(self, Self::Vehicle | Self::RigidBody)
    }
}

/// One thing, in the present as far as this client knows it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// What moves it.
    pub kind: FootprintKind,
    /// Its id in the collision scene.
    pub id: BodyId,
    /// Stands for its physics space.
    pub space: usize,
    /// The collision layers that it is on.
    pub layer: u32,
    /// The collision layers that it collides with.
    pub mask: u32,
    /// The centre of a sphere that holds it.
    pub center: Vec3,
    /// That sphere's radius.
    pub radius: f32,
    /// The velocity of that centre.
    pub velocity: Vec3,
    /// Its angular velocity.
    pub angular: Vec3,
    /// Where the centre is in the past that the client shows. `None` if the thing has not been shown
    /// yet or has been teleported since, so that it can jump to the present.
    pub past_center: Option<Vec3>,
    /// The highest speed of any part of it from that past until now, in m/s.
    pub top_speed: f32,
    /// For a character: the body that it rides.
    pub carrier: Option<BodyId>,
    /// Whether this client controls it.
    pub is_owned: bool,
    /// Whether it was chosen the last time.
    pub was_chosen: bool,
    /// For a member: how long it would take to slide back to the past, in seconds.
    pub time_to_leave: f32,
    /// Whether the client can predict it.
    pub is_predictable: bool,
}

impl Footprint {
    /// The footprint of `body`, whose shapes have these local `bounds`. Its `newest` state is `age` ticks
    /// older than the present. `past` is its state in the past, if it has been shown there.
    pub(crate) fn new(
        body: &dyn GroupBody,
        bounds: Aabb,
        (newest, age): (KinematicState, f32),
        past: Option<KinematicState>,
    ) -> Option<Self> {
        let network = body.network();
        let delta = network.tick_duration();
        let present = newest.ahead((age * delta).min(MAX_EXTRAPOLATION));
        let radius = bounds.half_extents().length();
        let center_of = |state: &KinematicState| state.position + state.rotation * bounds.center();
        let speed_of =
            |state: &KinematicState| state.linear.length() + state.angular.length() * radius;

        let mut top_speed = speed_of(&present);
        let mut past_center = None;
        if let Some(past) = past {
            let seconds = (super::membership::whole_lag(network) * delta).max(delta);
            let distance = center_of(&past).distance(center_of(&present));
            let turn = 2.0 * (present.rotation * past.rotation.inverse()).xyz().length();
            top_speed = top_speed.max(speed_of(&past));
            let was_teleported = distance > TELEPORT_DISTANCE + 2.0 * top_speed * seconds;
            past_center = (!was_teleported).then(|| center_of(&past));
            top_speed = top_speed.max((distance + turn * radius) / seconds);
        }
        Some(Self {
            space: std::rc::Rc::as_ptr(&body.space()?).addr(),
            center: center_of(&present),
            radius,
            velocity: present.linear,
            angular: present.angular,
            past_center,
            top_speed,
            is_owned: network.role() == ns_net::Role::Owner,
            was_chosen: body.membership().is_chosen(),
            time_to_leave: body.membership().time_to_leave(network),
            is_predictable: true,
            ..Self::default()
        })
    }

    /// Whether either of the two collides with the other.
    pub(super) fn collides_with(&self, other: &Self) -> bool {
        self.space == other.space && (self.mask & other.layer | other.mask & self.layer) != 0
    }

    /// The distance between the two spheres. It is negative if they overlap.
    pub(super) fn gap_to(&self, other: &Self) -> f32 {
        self.center.distance(other.center) - self.radius - other.radius
    }
}
