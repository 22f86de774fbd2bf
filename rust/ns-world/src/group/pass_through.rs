//! Lets the group's rigid bodies pass through some of the frozen bodies that are shown in the past.
//!
//! A body is near a member and outside the group only if the group is full, or the body cannot be
//! predicted. To the engine it then has infinite mass, which does harm in three cases:
//!
//! | The frozen body | Would |
//! |---|---|
//! | Moves | Hit members from where it was, and fling them however heavy they are |
//! | Is light | Stop a car as a wall does |
//! | Is in a pile of which only a part is predicted | Hold that part back, and with it whatever pushes the pile |
//!
//! So members pass through those, unless they stand on them.

use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use ns_collision::BodyId;

use super::{Footprint, FootprintKind, GroupBody};
use crate::vehicle::AnyBody;

/// Two bodies that are farther apart than this, in metres, and than their speeds take them in
/// [`LOOK_AHEAD`], cannot meet before the next few snapshots.
const MIN_RANGE: f32 = 1.0;
/// In seconds.
const LOOK_AHEAD: f32 = 1.0;
/// A body that is shown this near to where it really is stands still, in metres.
const STANDING_DISTANCE: f32 = 0.1;
/// A body with less than this fraction of a member's mass is light.
const LIGHT_MASS_FRACTION: f32 = 0.25;
/// A body is under a member if it lies within 60° of straight down from there. This is the cosine.
const MIN_SUPPORT_COSINE: f32 = 0.5;

/// For each pair of a member's body and a frozen one that it passes through: that member's body.
type Exceptions = BTreeMap<[BodyId; 2], Rc<AnyBody>>;

/// The collision exceptions that one client has made. Dropping it removes them.
#[derive(Default)]
pub(super) struct PassThrough {
    exceptions: Exceptions,
    /// The members and the outsiders, as they were when the members were last chosen.
    things: Vec<(Weak<dyn GroupBody>, Footprint)>,
}

impl Drop for PassThrough {
    fn drop(&mut self) {
        self.replace(Exceptions::new());
    }
}

impl PassThrough {
    /// Takes note of all that could be a member, and of where it is.
    pub fn observe(&mut self, bodies: &[&Rc<dyn GroupBody>], footprints: Vec<Footprint>) {
        self.things = bodies.iter().copied().map(Rc::downgrade).zip(footprints).collect();
    }

    /// Finds the exceptions that the members need now. Returns whether any has changed.
    pub fn update(&mut self) -> bool {
        let things = self.things.iter().filter_map(|(body, it)| Some((body.upgrade()?, it)));
        let (members, outsiders): (Vec<_>, Vec<_>) =
            things.partition(|(body, _)| body.membership().is_member());
        let mut wanted = Exceptions::new();
        for (member, own) in &members {
            for (outsider, other) in &outsiders {
                let range = MIN_RANGE + (own.top_speed + other.top_speed) * LOOK_AHEAD;
                if own.kind.is_rigid()
                    && other.kind != FootprintKind::Character
                    && own.gap_to(other) < range
                    && own.collides_with(other)
                {
                    self.add_exceptions((&**member, own), (&**outsider, other), &mut wanted);
                }
            }
        }
        self.replace(wanted)
    }

    fn add_exceptions(
        &self,
        (member, own): (&dyn GroupBody, &Footprint),
        (outsider, other): (&dyn GroupBody, &Footprint),
        wanted: &mut Exceptions,
    ) {
        let own_bodies = member.rigid_bodies();
        let (Some(first), Some(space)) = (own_bodies.first(), member.space()) else { return };
        let Some(own_id) = first.engine.id() else { return };
        let is_moving = other.kind.is_rigid()
            && other.past_center.is_none_or(|past| past.distance(other.center) > STANDING_DISTANCE);
        let is_in_same_pile = || {
            let are_loose = [own.kind, other.kind] == [FootprintKind::RigidBody; 2];
            are_loose && other.is_predictable && !is_under(other, own, first)
        };

        for frozen in outsider.rigid_bodies().iter().filter(|body| body.engine.is_frozen()) {
            let Some(other_id) = frozen.engine.id() else { continue };
            let is_light =
                frozen.engine.loads().mass < LIGHT_MASS_FRACTION * first.engine.loads().mass;
            let is_excepted_by_game = !self.exceptions.contains_key(&[own_id, other_id])
                && space.are_excepted([own_id, other_id]);
            let is_under_wheels = own_bodies.iter().any(|own| own.stands_on(other_id));
            if (is_moving || is_light || is_in_same_pile())
                && !is_excepted_by_game
                && !is_under_wheels
            {
                let exception =
                    |own: &Rc<AnyBody>| Some(([own.engine.id()?, other_id], own.clone()));
                wanted.extend(own_bodies.iter().filter_map(exception));
            }
        }
    }

    /// Returns whether any exception has changed.
    fn replace(&mut self, wanted: Exceptions) -> bool {
        let mut has_changed = false;
        for (present, other, is_excepted) in
            [(&self.exceptions, &wanted, false), (&wanted, &self.exceptions, true)]
        {
            for (pair, own) in present.iter().filter(|(pair, _)| !other.contains_key(*pair)) {
                own.engine.set_collision_exception(pair[1], is_excepted);
                has_changed = true;
            }
        }
        self.exceptions = wanted;
        has_changed
    }
}

/// Whether `support` is where it could hold up `member`, whose body is `body`.
fn is_under(support: &Footprint, member: &Footprint, body: &AnyBody) -> bool {
    let down = body.engine.read().map(|read| read.gravity.normalize_or_zero()).unwrap_or_default();
    let offset = support.center - member.center;
    // A large body, such as a table, may hold a member far from its own centre.
    let is_larger = support.radius > 2.0 * member.radius;
    offset.dot(down) > if is_larger { 0.0 } else { MIN_SUPPORT_COSINE * offset.length() }
}
