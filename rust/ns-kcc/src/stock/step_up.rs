//! Climbing steps.
//!
//! Where a walk was stopped, rays look for a tread behind the obstacle. If there is one, the rest of
//! the walk is tried again from the tread's height, and the capsule is dropped. So the capsule rolls
//! over the edge at full speed, however little it moves in one tick, and whatever the riser's form.

use glam::Vec3;
use ns_core::range;

use super::{FollowUp, NativeProcessor};
use crate::motion::{CapsuleProbe, CastStop, SKIN, SLOP, Slide, TOUCH, level};
use crate::{CharacterGround, Hook, Hooks, MoveContext, Stage};

/// The most steps that one part of a sweep can climb.
const MAX_STEPS: usize = 4;
/// How many places behind an obstacle are tried for a tread, over a distance of one step height.
const SAMPLES: u8 = 5;
/// How far a ray keeps from the surface that it runs along, in metres.
const CLEARANCE: f32 = 0.02;

processor_table! {
    /// How a character climbs steps.
    pub struct StepUp as step_up_table, priority 200.0 {
        /// The highest step that the character walks up. If it is too high, the character walks over furniture. Whatever it is, the capsule's round foot rolls over an edge as gentle as a walkable slope: 0.29 of the radius at 45°.
        step_height: f32 = 0.4, range(0.0, 50.0, "m").slider(1.0);
        /// The least depth of a tread. If it is too small, the character climbs the ledges of a wall.
        step_depth: f32 = 0.1, range(0.0, 50.0, "m").slider(1.0);
        /// A rigid body that is lighter than this is no step: the character kicks it along.
        min_mass: f32 = 10.0, range(0.0, 1e6, "kg").slider(100.0);
    }
}

impl NativeProcessor for StepUp {
    fn hooks(&self) -> Hooks {
        Hooks::stages([Stage::AfterMoveStep])
    }

    fn run(&self, _: &Hook, character: &mut MoveContext) -> FollowUp {
        let (scratch, slide) = (&character.core.scratch, &character.core.slide);
        let Some(footing) = scratch.footing.filter(|_| !slide.obstacles.others.is_empty()) else {
            return FollowUp::Nothing;
        };
        let (walked, wish) = (slide.clone(), scratch.wish);
        if let Some((slide, ground)) =
            self.climb(&mut character.probe(), walked, wish, footing.point)
        {
            let data = character.data();
            (data.target_position, data.ground, data.has_stepped_up) = (slide.end, ground, true);
            character.core.slide = slide;
        }
        FollowUp::Nothing
    }
}

impl StepUp {
    /// A walk that gets farther than `walked` by way of steps, and the ground at its end.
    fn climb(
        &self,
        probe: &mut CapsuleProbe,
        mut walked: Slide,
        wish: Vec3,
        mut base: Vec3,
    ) -> Option<(Slide, Option<CharacterGround>)> {
        let up = probe.up;
        let heading = level(wish, up).try_normalize()?;
        let (lowest, mut farthest, mut best) = (walked.end, walked.end, None);
        for _ in 0..MAX_STEPS {
            let limit = base + up * (self.step_height + SKIN);
            let mut stops = walked.stops.iter();
            let Some((stop, rest, tread)) = stops
                .find_map(|(stop, rest)| Some((*stop, *rest, self.find_tread(probe, stop, base)?)))
            else {
                break;
            };
            // Over something with no flat top, such as a pipe, the tread is the floor beyond it.
            let is_over = (tread.point - stop.position).dot(up) < TOUCH;
            let rise = (if is_over { limit } else { tread.point } - stop.position).dot(up);
            let raised = probe.advance(stop.position, up * rise.max(0.0));
            walked = probe.slide(raised, rest, Some(up));
            let landing = probe.drop(walked.end, (walked.end - lowest).dot(up).max(0.0) + TOUCH);
            let end = landing.map_or_else(
                || walked.end - up * (walked.end - lowest).dot(up).max(0.0),
                |it| it.position,
            );
            let is_too_high = landing.is_some_and(|it| {
                (it.hit.point - limit).dot(up) > 0.0 && !probe.is_walkable(it.hit.normal)
            });
            if !is_too_high && (end - farthest).dot(heading) > SLOP {
                let ground = probe
                    .ground_at(end)
                    .or(landing.map(|_| CharacterGround { is_edge: true, ..tread }));
                (farthest, best) = (end, Some((Slide { end, ..walked.clone() }, ground)));
            }
            base = tread.point;
        }
        best
    }

    /// Walkable ground behind an obstacle, no more than a step above `base`.
    fn find_tread(
        &self,
        probe: &mut CapsuleProbe,
        stop: &CastStop,
        base: Vec3,
    ) -> Option<CharacterGround> {
        let (up, feet) = (probe.up, stop.position);
        let top = (base - feet).dot(up) + self.step_height + SKIN;
        if probe.is_walkable(stop.hit.normal)
            || probe.is_lighter(stop.hit.shape.body, self.min_mass)
            || (stop.hit.point - feet).dot(up) > top
        {
            return None;
        }
        let inwards = -level(stop.hit.normal, up).try_normalize()?;
        let (eye, obstacle) = (feet + up * top, level(stop.hit.point - feet, up));
        let tread = (0..SAMPLES)
            .map(|sample| {
                obstacle
                    + inwards
                        * (TOUCH + self.step_height * f32::from(sample) / f32::from(SAMPLES - 1))
            })
            .map_while(|offset| {
                let is_open = probe.ray(feet, eye, offset).is_none();
                is_open
                    .then(|| probe.ground_below(feet, eye + offset, self.step_height + CLEARANCE))
            })
            .flatten()
            .next()?;
        let depth = crate::motion::along_floor(inwards, tread.normal, up)
            * (self.step_depth - TOUCH - SKIN).max(0.0);
        let next_riser = probe.ray(feet, tread.point + up * CLEARANCE, depth);
        next_riser.is_none_or(|hit| probe.is_walkable(hit.normal)).then_some(tread)
    }
}
