//! Collide and slide.
//!
//! These steps repeat until the motion is used up:
//!
//! 1. Clip the remaining motion, so that it leads into none of the surfaces that were hit so far.
//! 2. Cast the capsule along the clipped motion. If nothing is in the way, the slide is over.
//! 3. Move to the hit, and shorten the remaining motion by the fraction that was covered.
//! 4. Remember the surface: as the floor if the capsule can walk on it, and otherwise as an obstacle.
//!
//! Step 1 always starts from the original direction, and not from the result of the last clip. So
//! the capsule never gains speed, and never rocks to and fro in a corner.

use glam::Vec3;
use ns_collision::{CastHit, NearBody};
use smallvec::SmallVec;

use super::half_space::clip;
use super::{CapsuleProbe, CastStop, SKIN_WIDTH, horizontal, project_onto_floor};

/// If a corner leaves less of a motion than this, the rest is a rounding error, in metres. Such
/// errors would add up to a creep.
const MIN_REMAINING_MOTION: f32 = SKIN_WIDTH * 1e-3;
/// A corner takes three hits, and a rough wall a few more. Motion that is left after these is dropped.
const MAX_HITS: usize = 8;

/// The result of one slide.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slide {
    /// Where the feet end.
    pub end: Vec3,
    /// The surfaces that limited the motion.
    pub surfaces: SlideSurfaces,
    /// Every hit on the way, in order.
    pub hits: SmallVec<[SlideHit; MAX_HITS]>,
}

/// One hit in a slide.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SlideHit {
    pub stop: CastStop,
    /// The part of the original motion that was left at the hit, before any clipping.
    pub remaining_motion: Vec3,
}

/// The surfaces that limit a slide.
#[derive(Clone, Debug, Default)]
pub(crate) struct SlideSurfaces {
    /// The normal of the floor that the capsule walks on. It is `None` in the air.
    pub floor_normal: Option<Vec3>,
    /// The hits on surfaces that the capsule does not walk on: walls, steep slopes and ceilings.
    pub obstacles: SmallVec<[CastHit; MAX_HITS]>,
}

impl CapsuleProbe<'_> {
    /// Slides the capsule along `motion`. It starts on a floor with `floor_normal`, or in the air.
    pub fn slide(&mut self, feet: Vec3, motion: Vec3, floor_normal: Option<Vec3>) -> Slide {
        self.slide_against(feet, motion, floor_normal, |_| true)
    }

    /// Like [`Self::slide`], but only the bodies that `is_solid` accepts can be hit.
    pub fn slide_against(
        &mut self,
        feet: Vec3,
        motion: Vec3,
        floor_normal: Option<Vec3>,
        is_solid: impl Fn(&NearBody) -> bool,
    ) -> Slide {
        let surfaces = SlideSurfaces { floor_normal, obstacles: SmallVec::new() };
        let mut slide = Slide { end: feet, surfaces, hits: SmallVec::new() };
        let mut remaining_motion = motion;
        for _ in 0..MAX_HITS {
            // 1. Clip.
            let clipped_motion = slide.surfaces.clip(remaining_motion, self);
            let min_length = if slide.hits.is_empty() { 0.0 } else { MIN_REMAINING_MOTION };
            if clipped_motion.length() <= min_length {
                break;
            }
            // 2. Cast.
            let Some(stop) = self.cast_against(slide.end, clipped_motion, &is_solid) else {
                slide.end += clipped_motion;
                break;
            };
            // 3. Move to the hit.
            slide.end = stop.position;
            remaining_motion *= 1.0 - stop.hit.fraction;
            slide.hits.push(SlideHit { stop, remaining_motion });
            // 4. Remember the surface.
            slide.surfaces.add(&stop.hit, remaining_motion, self);
        }
        slide
    }
}

impl SlideSurfaces {
    /// The part of a motion or a velocity that leads into none of the surfaces.
    pub fn clip(&self, motion: Vec3, probe: &CapsuleProbe) -> Vec3 {
        let obstacle_normals = self.obstacles.iter().map(|obstacle| obstacle.normal);
        let normals = probe.lock_normals().chain(obstacle_normals);
        let clipped = match self.floor_normal {
            Some(floor_normal) => clip_on_floor(motion, normals, floor_normal, probe.up),
            None => clip_in_air(motion, normals, probe),
        };
        probe.without_locked_axes(clipped)
    }

    /// Adds the surface of a hit. A capsule that is flying upwards does not land, even on a walkable
    /// surface.
    fn add(&mut self, hit: &CastHit, remaining_motion: Vec3, probe: &CapsuleProbe) {
        let is_flying_up = self.floor_normal.is_none() && remaining_motion.dot(probe.up) > 0.0;
        if probe.is_walkable(hit.normal) && !is_flying_up {
            self.floor_normal = Some(hit.normal);
        } else {
            self.obstacles.push(*hit);
        }
    }
}

/// Clips a motion as seen from above, and then projects the result onto the floor.
///
/// Each obstacle acts as a vertical wall along the line where it meets the floor. So a ramp does not
/// change the heading, and a steep slope or a low ceiling stops the capsule as a wall does.
fn clip_on_floor(
    motion: Vec3,
    normals: impl Iterator<Item = Vec3>,
    floor_normal: Vec3,
    up: Vec3,
) -> Vec3 {
    let wall_normals =
        normals.map(|normal| normal - floor_normal * (normal.dot(up) / floor_normal.dot(up)));
    let from_above = clip(horizontal(motion, up), wall_normals);
    project_onto_floor(from_above, floor_normal, up)
}

/// Clips a motion in the air.
///
/// Pushing against a steep slope must not lift the capsule. So the horizontal part is first clipped
/// as if those slopes were vertical walls. The whole motion is then clipped by the real surfaces.
fn clip_in_air(
    motion: Vec3,
    normals: impl Iterator<Item = Vec3> + Clone,
    probe: &CapsuleProbe,
) -> Vec3 {
    let up = probe.up;
    let is_steep_slope = |normal: &Vec3| normal.dot(up) > 0.0 && !probe.is_walkable(*normal);
    let wall_normals = normals.clone().filter(is_steep_slope).map(|normal| horizontal(normal, up));
    let sideways = clip(horizontal(motion, up), wall_normals);
    clip(sideways + up * motion.dot(up), normals)
}
