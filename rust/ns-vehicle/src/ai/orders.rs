//! What a computer driver has been told to do.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::TargetMode;

/// A computer driver's orders. `Node` stands for a node: its id in a running game, and its name in a checkpoint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Orders<Node> {
    /// Whether it works the vehicle's controls.
    pub is_driving: bool,
    /// The path to follow.
    pub path: Option<Node>,
    /// The node to drive to.
    pub target: Option<Node>,
    /// The point to drive to.
    pub point: Option<Vec3>,
    /// What to do about that node or point.
    pub target_mode: TargetMode,
}

impl<Node> Orders<Node> {
    /// The same orders, with each node as `convert` gives it.
    pub fn map<Other>(self, convert: impl Fn(Node) -> Option<Other>) -> Orders<Other> {
        Orders {
            is_driving: self.is_driving,
            path: self.path.and_then(&convert),
            target: self.target.and_then(&convert),
            point: self.point,
            target_mode: self.target_mode,
        }
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.point.is_none_or(Vec3::is_finite)
    }
}
