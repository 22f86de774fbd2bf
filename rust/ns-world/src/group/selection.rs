//! Chooses the members of the predicted group.
//!
//! The search starts from what the client controls, and spreads as Dijkstra's algorithm does:
//!
//! 1. For each thing that is not chosen yet, find the earliest time at which it could touch one that is.
//! 2. Choose the thing with the earliest time. Its own contacts count from that time on.
//! 3. When nothing else could be touched in time, choose a member that would crash on its way out of the
//!    group, and go on from there. What it hits must be predicted too, or would stop it as a wall does.
//! 4. Stop when there is no such member either, or the group is full.
//!
//! So a van draws its cargo into the group, and a crate the rest of its stack.

use glam::Vec3;

use super::membership::SLIDE_RATE;
use super::{Footprint, FootprintKind};

/// The search looks at least this far ahead, and at most that far, in seconds.
const LOOK_AHEAD: std::ops::RangeInclusive<f32> = 1.5..=3.0;
/// A member stays until it is out of reach even with this much more time and distance.
const HYSTERESIS: f32 = 1.25;
/// Each step from one thing to the next counts as this long, in seconds. A long row of crates then
/// cannot fill the group before a car that is about to hit the player.
const TIME_PER_LINK: f32 = 0.05;
/// The same for each metre between the two, so that the nearest of several goes first.
const TIME_PER_METRE: f32 = 0.005;
/// Two bodies that meet more slowly than this do not crash, in m/s.
const MIN_CRASH_SPEED: f32 = 1.0;
/// A body that is slower than this carries nothing away, in m/s.
const MIN_CARRYING_SPEED: f32 = 0.05;

/// How far two things may stray from the straight lines that their velocities give.
#[derive(Clone, Copy)]
struct Uncertainty {
    /// At once, in metres.
    distance: f32,
    /// And so much more in each second.
    speed: f32,
}

impl Uncertainty {
    const NONE: Self = Self { distance: 0.0, speed: 0.0 };
    /// Between two things that the player does not control.
    const OTHERS: Self = Self { distance: 0.3, speed: 0.5 };
    /// Between the player and another person. People change course at once, so predicting them is
    /// worth it only when they are about to be touched.
    const PERSON: Self = Self { distance: 0.5, speed: 0.5 };
    /// Between the player and a thing at rest, which can join at once.
    const RESTING: Self = Self { distance: 2.0, speed: 1.0 };
    /// Between the player and a moving thing, which needs time to slide to the present.
    const MOVING: Self = Self { distance: 1.0, speed: 4.0 };

    fn between(member: &Footprint, other: &Footprint) -> Self {
        if !member.is_owned {
            Self::OTHERS
        } else if other.kind == FootprintKind::Character {
            Self::PERSON
        } else if other.top_speed == 0.0 {
            Self::RESTING
        } else {
            Self::MOVING
        }
    }
}

/// Why a thing is in the group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Choice {
    /// The thing's index.
    pub index: usize,
    /// The earliest time at which the player could feel it, in seconds.
    time: f32,
    /// The index of the member that has drawn it in, and the seconds until the two touch, if they will
    /// at their present velocities.
    pub contact: Option<(usize, f32)>,
}

/// Chooses the client's own things, and at most `limit` others. Each comes after the one that has drawn it
/// in. Things outside the group are shown `past_seconds` behind the present.
pub(super) fn choose(things: &[Footprint], limit: usize, past_seconds: f32) -> Vec<Choice> {
    let look_ahead = (past_seconds / SLIDE_RATE).clamp(*LOOK_AHEAD.start(), *LOOK_AHEAD.end());
    let own = (0..things.len()).filter(|index| things[*index].is_owned);
    let mut chosen: Vec<_> = own.map(|index| Choice { index, time: 0.0, contact: None }).collect();
    let max_count = chosen.len() + limit;
    let mut is_decided: Vec<_> = things.iter().map(|thing| thing.is_owned).collect();
    let mut reached: Vec<Option<Choice>> = vec![None; things.len()];
    let mut visited_count = 0;

    while chosen.len() < max_count {
        // 1.
        for choice in &chosen[visited_count..] {
            let member = &things[choice.index];
            for (index, other) in things.iter().enumerate().filter(|(index, _)| !is_decided[*index])
            {
                if let Some(time) =
                    time_of_link(member, other, look_ahead).map(|it| choice.time + it)
                    && reached[index].is_none_or(|known| time < known.time)
                {
                    let seconds = time_to_touch(member, other, other.center, Uncertainty::NONE);
                    let contact = seconds.map(|seconds| (choice.index, seconds));
                    reached[index] = Some(Choice { index, time, contact });
                }
            }
        }
        visited_count = chosen.len();

        // 2.
        let earliest = reached.iter().flatten().min_by(|a, b| a.time.total_cmp(&b.time));
        // 3.
        let crashing = || {
            let mut undecided = (0..things.len()).filter(|index| !is_decided[*index]);
            let index = undecided.find(|index| crashes_while_leaving(&things[*index], things))?;
            Some(Choice { index, time: look_ahead, contact: None })
        };
        let Some(choice) = earliest.copied().or_else(crashing) else { break };
        reached[choice.index] = None;
        is_decided[choice.index] = true;
        chosen.push(choice);
    }
    chosen
}

/// Whether `member` would hit another rigid body before it had slid back to the past.
fn crashes_while_leaving(member: &Footprint, things: &[Footprint]) -> bool {
    let is_hit = |other: &Footprint| {
        other.kind.is_rigid()
            && other.is_predictable
            && member.velocity.distance(other.velocity) > MIN_CRASH_SPEED
            && member.collides_with(other)
            && time_to_touch(member, other, other.center, Uncertainty::NONE)
                .is_some_and(|time| time < member.time_to_leave)
    };
    let is_moving = member.velocity.length() > MIN_CRASH_SPEED;
    let is_leaving = member.time_to_leave > 0.0 && member.is_predictable;
    is_leaving && is_moving && member.kind.is_rigid() && things.iter().any(is_hit)
}

/// The time that it takes `member` to draw `other` into the group, if it does.
fn time_of_link(member: &Footprint, other: &Footprint, look_ahead: f32) -> Option<f32> {
    if !other.is_predictable || !member.collides_with(other) || !is_worth_predicting(member, other)
    {
        return None;
    }
    let factor = if other.was_chosen { HYSTERESIS } else { 1.0 };
    let Uncertainty { distance, speed } = Uncertainty::between(member, other);
    let uncertainty = Uncertainty { distance: distance * factor * factor, speed: speed * factor };
    // A thing that is shown in the past must not pass through the member there either.
    let centers = [Some(other.center), other.past_center].into_iter().flatten();
    let times = centers.filter_map(|center| time_to_touch(member, other, center, uncertainty));
    let time = times.reduce(f32::min).filter(|time| *time <= look_ahead * factor)?;
    Some(time + TIME_PER_LINK + TIME_PER_METRE * member.center.distance(other.center))
}

/// The first time at which two spheres could touch, with the second starting at `center`.
fn time_to_touch(
    first: &Footprint,
    second: &Footprint,
    center: Vec3,
    uncertainty: Uncertainty,
) -> Option<f32> {
    let offset = center - first.center;
    let velocity = second.velocity - first.velocity;
    let reach = first.radius + second.radius + uncertainty.distance;

    // Solve |offset + velocity * time| = reach + uncertainty.speed * time, a quadratic equation.
    let a = velocity.length_squared() - uncertainty.speed * uncertainty.speed;
    let half_b = offset.dot(velocity) - reach * uncertainty.speed;
    let c = offset.length_squared() - reach * reach;
    if c <= 0.0 {
        return Some(0.0);
    }
    // This form of the root holds even if `a` is zero. With no root, the square root is NaN.
    let denominator = (half_b * half_b - a * c).sqrt() - half_b;
    (denominator > 0.0).then(|| c / denominator)
}

/// Whether a contact with `member` is a reason to predict `other`.
fn is_worth_predicting(member: &Footprint, other: &Footprint) -> bool {
    use FootprintKind::{Character, Platform, Vehicle};
    match (member.kind, other.kind) {
        (Platform, _) => false,
        // A rider is drawn on its carrier anyway.
        (_, Character) if other.carrier == Some(member.id) => false,
        // People are hard to predict, so only those that the player meets are, and the crowd round them.
        (kind, Character) => kind == Character || kind == Vehicle && member.is_owned,
        (kind, Platform) => kind == Character && member.is_owned,
        _ => true,
    }
}

/// For each thing: whether it must stay in the past, as a rider or as a carrier.
///
/// A rigid body and the body that it rides on must be at the same time, or one would sink into the other.
/// A platform's own body slides through time, so a platform with such a rider stays in the past too.
pub(super) fn find_riders(things: &[Footprint]) -> Vec<bool> {
    let mut are_riding = vec![false; things.len()];
    let may_stay_behind = |it: &Footprint| {
        it.top_speed > 0.0 && (it.kind == FootprintKind::Platform || !it.is_predictable)
    };
    for (index, carrier) in things.iter().enumerate().filter(|(_, it)| may_stay_behind(it)) {
        for rider in (0..things.len()).filter(|rider| rides_on(&things[*rider], carrier)) {
            are_riding[rider] = true;
            are_riding[index] = true;
        }
    }
    are_riding
}

/// Whether `rider` is a rigid body at a moving `carrier` that is no smaller, and moves as that does.
fn rides_on(rider: &Footprint, carrier: &Footprint) -> bool {
    let velocity = carrier.velocity + carrier.angular.cross(rider.center - carrier.center);
    let is_carried_along = velocity.length() > MIN_CARRYING_SPEED
        && rider.velocity.distance(velocity) < velocity.length() / 2.0;
    rider.kind.is_rigid()
        && (carrier.kind.is_rigid() || carrier.kind == FootprintKind::Platform)
        && carrier.radius > rider.radius
        && rider.gap_to(carrier) < 0.0
        && rider.collides_with(carrier)
        && is_carried_along
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How far in the past the things outside the group are shown, in seconds.
    const PAST: f32 = 0.3;

    /// A rigid body of 0.5 m radius on the X axis, which moves along that axis.
    fn body_at(x: f32, speed: f32) -> Footprint {
        Footprint {
            layer: 1,
            mask: 1,
            center: Vec3::X * x,
            radius: 0.5,
            velocity: Vec3::X * speed,
            top_speed: speed.abs(),
            is_predictable: true,
            ..Footprint::default()
        }
    }

    fn player() -> Footprint {
        Footprint { kind: FootprintKind::Character, is_owned: true, ..body_at(0.0, 0.0) }
    }

    fn chosen(things: &[Footprint], limit: usize) -> Vec<usize> {
        choose(things, limit, PAST).iter().map(|choice| choice.index).collect()
    }

    #[test]
    fn a_body_that_comes_is_chosen_and_one_that_leaves_is_not() {
        assert_eq!(chosen(&[player(), body_at(-30.0, -30.0), body_at(30.0, -30.0)], 8), [0, 2]);
    }

    #[test]
    fn two_spheres_touch_when_their_speed_has_closed_their_gap() {
        let ball = body_at(21.0, -10.0);
        assert_eq!(time_to_touch(&player(), &ball, ball.center, Uncertainty::NONE), Some(2.0));
    }

    #[test]
    fn a_row_of_crates_does_not_keep_a_car_out_of_a_full_group() {
        let mut things = vec![player(), body_at(-8.0, 30.0)];
        things.extend((1..40).map(|place| body_at(place as f32, 0.0)));
        assert!(chosen(&things, 16).contains(&1));
    }

    #[test]
    fn a_member_stays_for_a_crash_that_comes_before_it_could_leave() {
        let car = Footprint { time_to_leave: 1.0, ..body_at(30.0, 20.0) };
        assert_eq!(chosen(&[player(), car, body_at(45.0, 0.0)], 8), [0, 1, 2]);
        assert_eq!(chosen(&[player(), car, body_at(55.0, 0.0)], 8), [0]);
    }

    #[test]
    fn a_member_stays_where_a_newcomer_would_not_join() {
        let newcomer = body_at(5.0, 0.0);
        let member = Footprint { was_chosen: true, ..body_at(-5.0, 0.0) };
        assert_eq!(chosen(&[player(), newcomer, member], 8), [0, 2]);
    }
}
