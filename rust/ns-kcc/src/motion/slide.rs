//! Collide and slide.
//!
//! 1. Cast along the wish, less whatever the obstacles met so far forbid.
//! 2. At a hit, note the surface and go on with the time that is left.
//!
//! Each try starts from the original wish, so the capsule never gains speed and never rocks in a
//! corner. On a floor the problem is solved as seen from above and then lifted onto the floor: a
//! ramp keeps the heading, and a steep slope or a low ceiling acts as an upright wall.

use glam::Vec3;
use ns_collision::{BodyId, BodyKind, CastHit, NearBody};
use smallvec::SmallVec;

use super::planes::clip;
use super::{CapsuleProbe, CastStop, SKIN, along_floor, level};

/// Less than this, left of a wish by a corner, is rounding and would add up to a creep, in metres.
const LEAST_REMAINDER: f32 = SKIN * 1e-3;
/// A corner takes three hits and a rough wall a few more. Motion left after these is dropped.
const MAX_HITS: usize = 8;

/// A surface that a slide has met, and does not walk on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SlideObstacle {
    pub normal: Vec3,
    pub body: BodyId,
    pub kind: BodyKind,
}

/// The surfaces that a slide has met.
#[derive(Clone, Debug, Default)]
pub(crate) struct SlideObstacles {
    /// The normal of the floor that it walks on.
    pub floor: Option<Vec3>,
    pub others: SmallVec<[SlideObstacle; MAX_HITS]>,
}

impl SlideObstacles {
    /// The part of a motion or a velocity that leads into none of them.
    pub fn allow(&self, wish: Vec3, probe: &CapsuleProbe) -> Vec3 {
        probe.without_locked_axes(self.clip(wish, probe))
    }

    fn clip(&self, wish: Vec3, probe: &CapsuleProbe) -> Vec3 {
        let up = probe.up;
        let normals = probe.lock_normals().chain(self.others.iter().map(|it| it.normal));
        if let Some(floor) = self.floor {
            let creases = normals.map(|normal| normal - floor * (normal.dot(up) / floor.dot(up)));
            return along_floor(clip(level(wish, up), creases), floor, up);
        }
        // Pushing at a steep slope must not lift the character, in the air either.
        let slopes = normals.clone().filter(|it| it.dot(up) > 0.0 && !probe.is_walkable(*it));
        let sideways = clip(level(wish, up), slopes.map(|normal| level(normal, up)));
        clip(sideways + up * wish.dot(up), normals)
    }
}

/// The course of one slide.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slide {
    pub end: Vec3,
    pub obstacles: SlideObstacles,
    /// Each hit, with the part of the wish that was left there.
    pub stops: SmallVec<[(CastStop, Vec3); MAX_HITS]>,
}

impl CapsuleProbe<'_> {
    /// Moves by `wish`: walking on a floor with this normal, or through the air.
    pub fn slide(&mut self, feet: Vec3, wish: Vec3, floor: Option<Vec3>) -> Slide {
        self.slide_where(feet, wish, floor, |_| true)
    }

    pub fn slide_where(
        &mut self,
        feet: Vec3,
        mut wish: Vec3,
        floor: Option<Vec3>,
        is_solid: impl Fn(&NearBody) -> bool,
    ) -> Slide {
        let obstacles = SlideObstacles { floor, others: SmallVec::new() };
        let mut slide = Slide { end: feet, obstacles, stops: SmallVec::new() };
        for _ in 0..MAX_HITS {
            let motion = slide.obstacles.allow(wish, self);
            let least = if slide.stops.is_empty() { 0.0 } else { LEAST_REMAINDER };
            if motion.length() <= least {
                break;
            }
            let Some(stop) = self.cast_where(slide.end, motion, &is_solid) else {
                slide.end += motion;
                break;
            };
            slide.end = stop.position;
            wish *= 1.0 - stop.hit.fraction;
            slide.stops.push((stop, wish));
            let is_rising = slide.obstacles.floor.is_none() && wish.dot(self.up) > 0.0;
            if self.is_walkable(stop.hit.normal) && !is_rising {
                slide.obstacles.floor = Some(stop.hit.normal);
            } else {
                let CastHit { normal, shape, kind, .. } = stop.hit;
                slide.obstacles.others.push(SlideObstacle { normal, body: shape.body, kind });
            }
        }
        slide
    }
}
