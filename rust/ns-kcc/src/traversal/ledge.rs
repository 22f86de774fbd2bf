//! Finds the way on to a ledge, or over a low wall.
//!
//! The way leads straight up, across, and down again. Each part is a cast of the whole capsule, so the character
//! has room all along it.
//!
//! 1. Cast forward, to find a wall.
//! 2. Find the least height at which the capsule can pass over that wall's edge.
//! 3. If it can pass over the whole wall there, and there is ground behind, that is a vault.
//! 4. Otherwise cast down, to find a surface to stand on.

use glam::Vec3;
use ns_collision::{BodyId, BodyKind};

use super::{MotionPath, MovementMode};
use crate::motion::{CapsuleProbe, horizontal};
use crate::{CharacterCore, CharacterError, CharacterWorld, MoveContext, check_position};

/// The character must head for the wall within 53°. This is the cosine of that angle.
const MIN_FACING_COSINE: f32 = 0.6;
/// A rigid body that is lighter than this would be pulled over, and cannot be climbed. In kg.
const MIN_CLIMBED_MASS: f32 = 50.0;
/// Heights are tried in steps of this size, in metres.
const HEIGHT_STEP: f32 = 0.1;
/// The last of those steps is halved this often.
const HEIGHT_REFINEMENTS: u32 = 5;
/// The capsule passes this far above an edge, in metres.
const CLEARANCE: f32 = 0.01;
/// The feet end this far beyond the edge, in radii.
const LANDING_DEPTH: f32 = 0.75;
/// The surface to stand on is at most this far below the edge, in metres. A deeper drop is vaulted into.
const MAX_LANDING_DROP: f32 = 0.25;
/// The ground behind a wall is at most this far below that in front of it, in metres. So a character does not
/// vault over a balcony's railing.
const MAX_VAULT_DROP: f32 = 1.0;
/// A target may be this far above or below the ground, as a point of a navigation mesh is. In metres.
const TARGET_HEIGHT_TOLERANCE: f32 = 0.6;
/// A target is at most this far away, in metres.
const MAX_TARGET_DISTANCE: f32 = 5.0;

/// What counts as a ledge. All lengths are in metres.
pub(crate) struct LedgeSearch {
    /// The horizontal unit direction in which to look.
    pub direction: Vec3,
    /// The widest gap between the capsule and the wall.
    pub reach: f32,
    /// The least and the greatest height of the edge above the feet.
    pub min_height: f32,
    pub max_height: f32,
    /// The thickest wall that is vaulted over.
    pub vault_depth: f32,
}

/// A way that has room for the capsule.
pub(crate) struct WayOver {
    /// The corners: the start, the point above that, the far side, and the place to stand.
    points: [Vec3; 4],
    /// The body that is climbed.
    body: BodyId,
    is_vault: bool,
}

impl CapsuleProbe<'_> {
    /// Runs the steps at the top of this file.
    pub fn find_ledge(&mut self, feet: Vec3, search: &LedgeSearch) -> Option<WayOver> {
        // 1.
        let wall = self.cast(feet, search.direction * search.reach)?.hit;
        let inwards = -horizontal(wall.normal, self.up).normalize_or_zero();
        if self.is_walkable(wall.normal)
            || inwards.dot(search.direction) < MIN_FACING_COSINE
            || !self.can_be_climbed(wall.shape.body, wall.kind)
        {
            return None;
        }
        let wall_distance = (wall.point - feet).dot(inwards);

        // 2.
        let across = inwards * (wall_distance + LANDING_DEPTH * self.radius);
        let top = self.lowest_passage(feet, across, 0.0, search.max_height + 2.0 * CLEARANCE)?;
        let height = (top - feet).dot(self.up);
        if height < search.min_height {
            return None;
        }

        // 3.
        let beyond = top + inwards * (wall_distance + search.vault_depth + self.radius + CLEARANCE);
        if search.vault_depth > 0.0
            && self.cast(top, beyond - top).is_none()
            && let Some((landing, _)) = self.place_to_stand(beyond, height + MAX_VAULT_DROP)
            && beyond.distance(landing) > MAX_LANDING_DROP
        {
            let points = [feet, top, top, beyond];
            return Some(WayOver { points, body: wall.shape.body, is_vault: true });
        }

        // 4.
        let (landing, body) = self.place_to_stand(top + across, MAX_LANDING_DROP)?;
        Some(WayOver { points: [feet, top, top + across, landing], body, is_vault: false })
    }

    /// The way to the ground at `target`, over anything up to `max_height` above the feet.
    pub fn find_way_to(&mut self, feet: Vec3, target: Vec3, max_height: f32) -> Option<WayOver> {
        let across = horizontal(target - feet, self.up);
        let target_height = (target - feet).dot(self.up);
        let min_height = (target_height - TARGET_HEIGHT_TOLERANCE).max(0.0);
        let max_height = max_height.max(target_height + TARGET_HEIGHT_TOLERANCE);
        let top = self.lowest_passage(feet, across, min_height, max_height)?;
        let max_drop = (top - target).dot(self.up) + TARGET_HEIGHT_TOLERANCE;
        let (landing, body) = self.place_to_stand(top + across, max_drop.max(MAX_LANDING_DROP))?;
        Some(WayOver { points: [feet, top, top + across, landing], body, is_vault: false })
    }

    /// The lowest point above `feet` that the capsule can reach, and from which it can move by `across`.
    fn lowest_passage(
        &mut self,
        feet: Vec3,
        across: Vec3,
        min_height: f32,
        max_height: f32,
    ) -> Option<Vec3> {
        let up = self.up;
        let max_height = (self.move_until_blocked(feet, up * max_height) - feet).dot(up);
        if max_height < min_height {
            return None;
        }
        let mut is_free = |height: f32| self.cast(feet + up * height, across).is_none();
        let step_count = ((max_height - min_height) / HEIGHT_STEP).ceil() as u32;
        let height_of = |step: u32| (min_height + step as f32 * HEIGHT_STEP).min(max_height);
        let mut free = (0..=step_count).map(height_of).find(|height| is_free(*height))?;

        let mut blocked = (free - HEIGHT_STEP).max(min_height);
        for _ in 0..HEIGHT_REFINEMENTS {
            let middle = (blocked + free) / 2.0;
            if is_free(middle) {
                free = middle;
            } else {
                blocked = middle;
            }
        }
        let raised = (free + CLEARANCE).min(max_height);
        Some(feet + up * if is_free(raised) { raised } else { free })
    }

    /// The firm ground within `max_drop` below `feet`, and its body.
    fn place_to_stand(&mut self, feet: Vec3, max_drop: f32) -> Option<(Vec3, BodyId)> {
        let stop = self.cast_down(feet, max_drop)?;
        let ground = self.ground_at(stop.position).filter(|ground| !ground.is_edge)?;
        self.can_be_climbed(ground.body, stop.hit.kind).then_some((stop.position, ground.body))
    }

    fn can_be_climbed(&self, body: BodyId, kind: BodyKind) -> bool {
        kind != BodyKind::Character && !self.is_lighter(body, MIN_CLIMBED_MASS)
    }
}

impl MoveContext<'_> {
    /// Begins to follow `way`, in this move.
    pub(crate) fn begin_mantle(&mut self, way: &WayOver, speed: f32) {
        let anchor = self.core.as_carrier(way.body, self.world).map(|it| (it.body, it.pose));
        let mut path = MotionPath::through(&way.points, speed);
        path.keeps_velocity = way.is_vault;
        self.core.begin_path(MovementMode::Mantling, path, anchor);
    }
}

impl CharacterCore {
    /// Begins to climb to the ground at `target`, over anything up to `max_height` above the feet. Returns false,
    /// and changes nothing, if there is no such way.
    pub fn mantle_to(
        &mut self,
        target: Vec3,
        max_height: f32,
        speed: f32,
        world: &dyn CharacterWorld,
    ) -> Result<bool, CharacterError> {
        let feet = self.state.data.target_position;
        let is_near = check_position("the target", target)?.distance(feet) <= MAX_TARGET_DISTANCE;
        if !is_near || !self.state.is_solid() || !self.state.traversal.mode.is_free() {
            return Ok(false);
        }
        self.query_cache.invalidate();
        let Some(way) = self.probe(world).find_way_to(feet, target, max_height) else {
            return Ok(false);
        };
        MoveContext { core: self, world, source: None }.begin_mantle(&way, speed);
        Ok(true)
    }
}
