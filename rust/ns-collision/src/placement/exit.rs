//! Where a character can stand when it leaves a seat.
//!
//! 1. The path starts at the occupant's head. In a vehicle it starts inside the vehicle's shape.
//! 2. The preferred exits are tried first, and then rings round the seat, nearest first.
//! 3. For each, the path leads level to the spot and then down to the ground. The capsule must fit
//!    there, and be able to walk back to the seat, so that nobody is put over a fence.

use glam::{Quat, Vec3};

use super::{Footing, Gather, PATH_CLIMB, PATH_RADIUS, RigidShape, SKIN, SearchSpace, safest};
use crate::{BodyId, BodyKind, Capsule, CastHit, ShapeId};

/// How many spots each ring has.
const SPOTS_IN_A_RING: u8 = 24;
/// The distance between two rings, in metres.
const RING_SPACING: f32 = 0.2;
/// A preferred exit is also tried this much farther from the seat, or nearer to it, in metres. So a
/// vehicle that is wide, or leans over its exit, is still left on that side.
const EXIT_SHIFTS: [f32; 5] = [0.0, 0.2, -0.2, 0.4, 0.6];
/// How far beyond the seat or its vehicle the rings go, in metres.
const SEARCH_MARGIN: f32 = 2.0;
/// No exit is farther from the seat than this, in metres. It bounds the cost of a search.
const MAX_DISTANCE: f32 = 12.0;
/// Ground that is farther than this below the seat or its vehicle is a fall, in metres.
const MAX_STEP_DOWN: f32 = 1.5;
/// Ground that is higher than this above the underside of the seat or its vehicle is the top of
/// something, in metres.
const MAX_STEP_UP: f32 = 0.8;
/// A surface of the vehicle that is higher than this above the seated feet is a roof, in metres.
const MAX_DECK_RISE: f32 = 0.5;
/// An obstacle of up to this height does not bar the walk from the seat, in metres.
const STEP_HEIGHT: f32 = 0.4;
/// The room that is left beside a vehicle, whose wheels may stand out of its shape, in metres.
const VEHICLE_CLEARANCE: f32 = 0.1;
/// A vehicle that is faster than this would run over whoever gets out ahead of it, in m/s.
const DANGEROUS_SPEED: f32 = 1.0;

/// A character in a seat, and the vehicle round it.
pub struct ExitSearch<'a> {
    /// The character's own body.
    pub body: BodyId,
    /// The layers that it collides with.
    pub mask: u32,
    /// Its capsule's radius.
    pub radius: f32,
    /// Its capsule's height.
    pub height: f32,
    /// Its up direction when it stands.
    pub up: Vec3,
    /// The steepest ground that it can stand on, in radians.
    pub max_slope: f32,
    /// Where its feet are in the seat.
    pub seat_position: Vec3,
    /// The seat's rotation. Its front is -Z.
    pub seat_rotation: Quat,
    /// The rigid body that the seat is part of.
    pub vehicle: Option<&'a RigidShape>,
    /// Whether that body is about to be removed, in which case its place counts as free.
    pub is_vehicle_going: bool,
    /// Where the game would like the character to get out, best first.
    pub exits: &'a [Vec3],
}

impl ExitSearch<'_> {
    /// The best place for the feet, or `None` if there is no way out.
    pub fn run(&self, gather: Gather) -> Option<Vec3> {
        let survey = ExitSurvey::new(self, gather);
        let preferred = self.exits.iter().filter_map(|exit| survey.try_exit(*exit));
        let others = survey.rings().filter_map(|offset| survey.try_spot(offset, survey.floor));
        safest(preferred.chain(others)).map(|(feet, _)| feet)
    }

    /// The capsule in the seat.
    fn seated(&self) -> Capsule {
        let seat_up = self.seat_rotation * Vec3::Y;
        Capsule::standing(self.seat_position, seat_up, self.radius, self.height)
    }

    fn standing(&self, feet: Vec3) -> Capsule {
        Capsule::standing(feet, self.up, self.radius, self.height)
    }
}

/// What is known of the seat's surroundings.
struct ExitSurvey<'a> {
    search: &'a ExitSearch<'a>,
    space: SearchSpace,
    /// Where every path starts.
    start: Vec3,
    /// The underside of the seat or its vehicle, as a height above `start`. It is usually negative.
    floor: f32,
    /// How far from `start` the rings go.
    reach: f32,
    /// The shapes that the occupant sits in, if they are not a vehicle's: a chair's, say.
    furniture: Vec<ShapeId>,
}

impl<'a> ExitSurvey<'a> {
    fn new(search: &'a ExitSearch<'a>, gather: Gather) -> Self {
        let head = search.seated().b;
        let center = search.vehicle.map_or(head, |vehicle| vehicle.center_near(head));
        let vehicle_size = search
            .vehicle
            .map_or(0.0, |vehicle| vehicle.position.distance(head) + vehicle.radius());
        let reach = (vehicle_size + search.radius + SEARCH_MARGIN).min(MAX_DISTANCE);
        let farthest_exit = search.exits.iter().map(|exit| exit.distance(head)).fold(0.0, f32::max);
        let region = reach.max(farthest_exit.min(MAX_DISTANCE)) + search.height + MAX_STEP_DOWN;
        let space =
            SearchSpace::gather(gather, search.body, search.mask, center, region, search.up);

        let mut survey =
            Self { search, space, start: head, floor: 0.0, reach, furniture: Vec::new() };
        match search.vehicle {
            Some(vehicle) => survey.start_in_vehicle(vehicle, center, head),
            None => survey.start_in_fixed_seat(head),
        }
        survey
    }

    /// In a seat that is not a vehicle's, the path starts at the head, and may lead out through any
    /// body that the head is in.
    fn start_in_fixed_seat(&mut self, head: Vec3) {
        let nearby = &self.space.nearby;
        let at_head = nearby.contacts(Capsule::sphere(head, SKIN), 0.0);
        self.space.passable = at_head.map(|contact| contact.shape.body).collect();
        let at_body = nearby.contacts(self.search.seated(), 0.0);
        self.furniture = at_body.map(|contact| contact.shape).collect();
        self.floor = (self.search.seat_position - head).dot(self.search.up).min(0.0);
    }

    /// In a vehicle, the head may stick out into a ceiling or into the ground. So the path starts as
    /// near to the head as is free from `center`, a point inside the vehicle.
    fn start_in_vehicle(&mut self, vehicle: &RigidShape, center: Vec3, head: Vec3) {
        let up = self.search.up;
        self.space.passable.push(vehicle.body);
        if self.search.is_vehicle_going {
            self.space.remove(vehicle.body);
        }
        let free_fraction = self.space.obstacle(center, head).map_or(1.0, |hit| hit.fraction);
        self.start = center.lerp(head, free_fraction);
        self.floor = (vehicle.position - self.start).dot(up) - vehicle.extent(-up);
    }

    /// The horizontal offsets from the start to try: first zero, and then ring after ring.
    fn rings(&self) -> impl Iterator<Item = Vec3> {
        let front = self.search.seat_rotation * Vec3::NEG_Z;
        let ring_count = (self.reach / RING_SPACING) as u16;
        let spots = (1..=ring_count).flat_map(move |ring| {
            let radius = f32::from(ring) * RING_SPACING;
            self.space.ring(front, SPOTS_IN_A_RING, radius)
        });
        std::iter::once(Vec3::ZERO).chain(spots)
    }

    /// The best place at a preferred exit. The exit of a fixed seat may be higher or lower than the seat.
    fn try_exit(&self, exit: Vec3) -> Option<(Vec3, Footing)> {
        let offset = exit - self.start;
        if offset.length() > MAX_DISTANCE {
            return None;
        }
        let floor =
            if self.search.vehicle.is_some() { self.floor } else { offset.dot(self.search.up) };
        let offset = self.space.level(offset);
        let spots =
            EXIT_SHIFTS.into_iter().map(|shift| offset + offset.normalize_or_zero() * shift);
        safest(spots.filter_map(|spot| self.try_spot(spot, floor)))
    }

    /// The place at a level `offset` from the start, where the ground is expected at `floor`.
    fn try_spot(&self, offset: Vec3, floor: f32) -> Option<(Vec3, Footing)> {
        let places = self.space.reachable(self.start, self.start + offset);
        safest(places.filter_map(|above| self.step_down(above, floor)))
    }

    /// The place on the ground below `above`, a point that has a free path, if the character can be there.
    fn step_down(&self, above: Vec3, floor: f32) -> Option<(Vec3, Footing)> {
        let ExitSearch { up, radius, height, .. } = *self.search;
        let height_above_floor = (above - self.start).dot(up) - floor;
        let descent = -up * (height_above_floor + MAX_STEP_DOWN).max(PATH_CLIMB);

        // A small ball finds the ground under a low ceiling. The capsule's lower end then settles on it.
        let ball = Capsule::sphere(above, PATH_RADIUS);
        let Some(found) = self.space.nearby.cast(ball, descent) else {
            let feet = above - up * (height - radius).min(height_above_floor);
            return self.has_room(feet, VEHICLE_CLEARANCE).then_some((feet, Footing::Falling));
        };
        let raised_feet = above + descent * found.fraction + up * (radius - PATH_RADIUS);
        let lower_end = Capsule::sphere(raised_feet + up * radius, radius);
        let settling = -up * 2.0 * radius.max(PATH_RADIUS);
        let ground = self.space.nearby.cast(lower_end, settling)?;
        let feet = raised_feet + settling * ground.fraction;

        let footing = self.footing(feet, &ground, floor);
        let clearance = if self.is_vehicle(ground.shape.body) { -SKIN } else { VEHICLE_CLEARANCE };
        // A one-sided ceiling may lie between the point that was reached and the settled capsule.
        let is_reached = self.space.obstacle(above, self.search.standing(feet).a).is_none();
        (is_reached && self.has_room(feet, clearance) && self.can_walk_back(feet))
            .then_some((feet, footing))
    }

    /// Whether the capsule is clear of every solid, and at least `clearance` from the vehicle.
    fn has_room(&self, feet: Vec3, clearance: f32) -> bool {
        let mut contacts =
            self.space.nearby.contacts(self.search.standing(feet), VEHICLE_CLEARANCE);
        contacts.all(|contact| {
            let min_gap = if self.is_vehicle(contact.shape.body) { clearance } else { -SKIN };
            contact.gap >= min_gap
        })
    }

    /// Whether a character at `feet` that walks towards the seat meets nothing before the seat itself.
    fn can_walk_back(&self, feet: Vec3) -> bool {
        let ExitSearch { up, radius, height, .. } = *self.search;
        // The walker is as thin as the path, so that it does not catch on a wall that it walks along.
        let knees = feet + up * STEP_HEIGHT;
        let walker = Capsule::standing(knees, up, PATH_RADIUS.min(radius), height - STEP_HEIGHT);
        let way_back = self.space.level(self.start - feet);
        self.space.nearby.cast(walker, way_back).is_none_or(|hit| {
            self.space.passable.contains(&hit.shape.body)
                || self.furniture.contains(&hit.shape)
                || self.is_walkable(hit.normal)
        })
    }

    /// How safe it is to stand at `feet`, on `ground`.
    fn footing(&self, feet: Vec3, ground: &CastHit, floor: f32) -> Footing {
        // The rise is measured at right angles to the ground, so that the uphill side of a slope is not a rise.
        let rise = (feet - self.start - self.search.up * floor).dot(ground.normal);
        let is_on_vehicle = self.is_vehicle(ground.shape.body);
        if !self.is_walkable(ground.normal) || ground.kind == BodyKind::Character {
            Footing::Falling
        } else if is_on_vehicle && !self.is_on_deck(feet) {
            Footing::Raised
        } else if !is_on_vehicle && self.is_in_traffic(feet) {
            Footing::InTraffic
        } else if !is_on_vehicle && rise > MAX_STEP_UP {
            Footing::Raised
        } else if self.is_near_drop(feet, ground.normal) {
            Footing::Edge
        } else {
            Footing::Firm
        }
    }

    /// Whether a place on the vehicle is the floor round the seat, as in a bus or a boat.
    fn is_on_deck(&self, feet: Vec3) -> bool {
        let ExitSearch { seat_position, seat_rotation, up, .. } = *self.search;
        self.is_walkable(seat_rotation * Vec3::Y) && (feet - seat_position).dot(up) <= MAX_DECK_RISE
    }

    /// Whether the ground ends within about a stride. Rays slant down and outwards from the waist,
    /// so a wall or a railing counts as well as ground does.
    fn is_near_drop(&self, feet: Vec3, normal: Vec3) -> bool {
        const RAY_COUNT: u8 = 8;
        /// The length of a stride, in radii of the capsule.
        const STRIDE: f32 = 2.5;
        let waist_height = self.search.height / 2.0;
        let waist = feet + self.search.up * waist_height;
        self.space.ring(Vec3::X, RAY_COUNT, 1.0).any(|direction| {
            let outwards = direction.reject_from_normalized(normal) * STRIDE * self.search.radius;
            let down = -self.search.up * (waist_height + STEP_HEIGHT);
            self.space.nearby.ray(waist, outwards + down).is_none()
        })
    }

    /// Whether a moving body, the seat's own vehicle included, is about to hit a character at `feet`.
    fn is_in_traffic(&self, feet: Vec3) -> bool {
        /// A body counts if it would hit within this time, in seconds.
        const WARNING_TIME: f32 = 1.0;
        let capsule = self.search.standing(feet + self.search.up * STEP_HEIGHT / 2.0);
        let nearby = &self.space.nearby;
        nearby.bodies().filter(|body| body.kind == BodyKind::Rigid).any(|body| {
            let approach = -self.space.level(body.motion.linear) * WARNING_TIME;
            let is_this_body = |other| other == body.id;
            body.motion.linear.length() > DANGEROUS_SPEED
                && nearby.cast_with_skin(capsule, approach, SKIN, 0.0, is_this_body).is_some()
        })
    }

    fn is_vehicle(&self, body: BodyId) -> bool {
        self.search.vehicle.is_some_and(|vehicle| vehicle.body == body)
    }

    fn is_walkable(&self, normal: Vec3) -> bool {
        normal.dot(self.search.up) >= libm::cosf(self.search.max_slope)
    }
}
