//! Works out where a user reaches from, and where it sees from.
//!
//! Sight always starts inside the pawn. Otherwise a third-person camera could use things round a
//! corner.

use glam::Vec3;
use ns_collision::PlacedShape;

use crate::nearest_shape;

/// A head or a camera that is no farther than this outside its pawn's shapes is the pawn's eyes, in
/// metres. It allows for a head that follows a crouch slowly, or is drawn a tick behind its body.
const MAX_EYE_OFFSET: f32 = 0.75;
/// The same for a pawn with no shapes, measured from the component.
const MAX_BODILESS_EYE_OFFSET: f32 = 1.0;
/// Eyes that were outside the pawn are put this far inside it, in metres, so that they are never
/// in a wall that the pawn touches.
const EYE_DEPTH: f32 = 0.05;
/// A pawn with no head has its eyes this far below its top, in metres.
const EYES_BELOW_TOP: f32 = 0.15;
/// A pawn's top is its nearest point to one that is this far above the hand, in metres.
const FAR_ABOVE: f32 = 100.0;

/// The camera through which a player aims.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PawnCamera {
    /// The camera is at this place, on the server as on the player's machine.
    At(Vec3),
    /// Only the player's machine knows where the camera is, as with a cursor over a map.
    Unknown,
}

/// What is known of a pawn, in world space.
#[derive(Clone, Copy)]
pub struct Pawn<'a> {
    /// The pawn's collision shapes.
    pub body: &'a [PlacedShape],
    /// Where reach starts.
    pub hand: Vec3,
    /// A unit vector from the pawn's feet to its head.
    pub up: Vec3,
    /// The position of a character's head.
    pub head: Option<Vec3>,
    /// The player's camera. `None` for a pawn that nobody looks through.
    pub camera: Option<PawnCamera>,
}

/// The places from which a user's reach and sight are measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewpoint {
    /// Where reach starts.
    pub hand: Vec3,
    /// Where sight starts. It is always in the pawn.
    pub eyes: Vec3,
    /// A camera that is away from the pawn. What it alone can see may be used only if the hand has
    /// a straight line to it, so that nobody reaches round a wall.
    pub camera: Option<Vec3>,
}

impl Viewpoint {
    /// A user that reaches and sees from one place.
    pub fn at(position: Vec3) -> Self {
        Self { hand: position, eyes: position, camera: None }
    }

    /// A pawn's eyes are the first of these that it has: a camera inside its body, a head, a camera
    /// just outside its body, the top of its body if it is seen from afar, and its hand.
    pub fn of_pawn(pawn: &Pawn) -> Self {
        let hand = pawn.hand;
        let camera = match pawn.camera {
            Some(PawnCamera::At(camera)) => Some(camera),
            Some(PawnCamera::Unknown) | None => None,
        };
        let eyes_at_camera = camera.and_then(|camera| pawn.eyes_at(camera));
        if let Some(eyes) = camera
            && eyes_at_camera == camera
        {
            // The camera is inside the body: this is a first-person view.
            return Self { hand, eyes, camera: None };
        }
        let eyes_at_head = pawn.head.and_then(|head| pawn.eyes_at(head));
        let eyes_below_top = || if pawn.camera.is_some() { pawn.point_below_top() } else { None };
        let Some(eyes) = eyes_at_head.or(eyes_at_camera).or_else(eyes_below_top) else {
            return Self::at(hand);
        };
        // With an unknown camera, all that is left to check is the line from the hand.
        Self { hand, eyes, camera: pawn.camera.is_some().then(|| camera.unwrap_or(hand)) }
    }
}

impl Pawn<'_> {
    /// `place`, moved into the body if it is just outside. `None` if it is too far from the body.
    fn eyes_at(&self, place: Vec3) -> Option<Vec3> {
        let Some((shape, nearest)) = nearest_shape(self.body, place) else {
            return (place.distance(self.hand) <= MAX_BODILESS_EYE_OFFSET).then_some(place);
        };
        if nearest.distance == 0.0 {
            return Some(place);
        }
        let inside = nearest.point.move_towards(shape.bounds().center(), EYE_DEPTH);
        (nearest.distance <= MAX_EYE_OFFSET).then_some(inside)
    }

    fn point_below_top(&self) -> Option<Vec3> {
        let (shape, top) = nearest_shape(self.body, self.hand + self.up * FAR_ABOVE)?;
        Some(top.point.move_towards(shape.bounds().center(), EYES_BELOW_TOP))
    }
}
