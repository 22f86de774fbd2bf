//! Reads a curve or an animation as the keys of a motion.

use godot::classes::animation::TrackType;
use godot::classes::{Animation, Curve3D};
use godot::prelude::*;
use ns_kcc::{MAX_MOTION_KEYS, MotionKey};

use super::node::KccNode;
use super::root_motion;
use crate::support::convert::ToCore;
use crate::support::report::describe_value;

/// The keys of `motion`, in the space of the character's body. The error is for the game's author.
pub fn read(kcc: &KccNode, motion: &Variant, duration: f32) -> Result<Vec<MotionKey>, String> {
    if let Ok(curve) = motion.try_to::<Gd<Curve3D>>() {
        let length = curve.get_baked_length();
        if length <= 0.0 {
            return Err("the curve of a motion must have a length".to_owned());
        }
        return Ok(sample(duration, |share| curve.sample_baked_ex().offset(share * length).done()));
    }
    let Ok(animation) = motion.try_to::<Gd<Animation>>() else {
        let motion = describe_value(motion);
        return Err(format!("a motion cannot be {motion}: it must be a Curve3D or an Animation"));
    };

    let mixer = kcc.root_motion.mixer();
    let named_track = |path: NodePath| animation.find_track(&path, TrackType::POSITION_3D);
    let root_track = mixer.as_ref().map(|mixer| named_track(mixer.get_root_motion_track()));
    let is_position = |track: &i32| animation.track_get_type(*track) == TrackType::POSITION_3D;
    let track = root_track.filter(|track| *track >= 0);
    let track = track.or_else(|| (0..animation.get_track_count()).find(is_position));
    let track = track.filter(|track| animation.track_get_key_count(*track) > 0);
    let track = track.ok_or("the animation of a motion must have a 3D position track with keys")?;

    let (basis, scale) = mixer
        .and_then(|mixer| root_motion::space_of(kcc, &mixer))
        .unwrap_or((Basis::IDENTITY, 1.0));
    let length = animation.get_length();
    // At its very end, a looping animation is at its start again.
    let last_time = f64::from(length) * (1.0 - f64::from(f32::EPSILON));
    let position_at = |share: f32| {
        basis * animation.position_track_interpolate(track, f64::from(share) * last_time) * scale
    };
    Ok(sample(if duration == 0.0 { length } else { duration }, position_at))
}

/// Keys at even times. `position_at` takes the share of the motion that has passed.
fn sample(duration: f32, position_at: impl Fn(f32) -> Vector3) -> Vec<MotionKey> {
    let shares = (0..MAX_MOTION_KEYS).map(|index| index as f32 / (MAX_MOTION_KEYS - 1) as f32);
    shares
        .map(|share| MotionKey { time: share * duration, position: position_at(share).to_core() })
        .collect()
}
