//! A level as checkpoints and recordings see it: the nodes under one root.
//!
//! Both kinds of file must find the level's nodes again, in the same level later or in a fresh copy. By
//! then nodes have come and gone, in these ways:
//!
//! | Node | Is | If it is missing |
//! |---|---|---|
//! | *Authored* | Saved in the scene file of a node above it | It is taken from a new instance of that file. |
//! | A *spawned scene* | An instance of a scene file, which a script has added | It is instantiated, if the game allows that file. |
//! | Any other | Made by a script | It cannot be made again. |
//!
//! | Module | Job |
//! |---|---|
//! | [`authored`] | Remembers the authored nodes, so that it is known which have been freed or moved |
//! | [`outline`] | Describes where nodes are, for a file |
//! | [`matcher`] | Finds the nodes of such a description |
//! | [`saveable`] | Says what a checkpoint needs of each thing in the level |

mod authored;
mod matcher;
mod outline;
mod saveable;

use std::rc::Rc;

use glam::Affine3A;
use ns_core::ObjectId;

pub(crate) use self::authored::AuthoredNodes;
pub use self::authored::Place;
pub use self::matcher::{Matcher, MissingNode};
pub use self::outline::{NodeNumber, NodeRecord, Outline, Outliner, ROOT, SpawnedScene};
pub use self::saveable::{NodeNames, Saveable, ThingKind};
use crate::{Network, SceneTree};

/// What checkpoints and recordings need from the engine, besides a [`SceneTree`].
///
/// Any id may be that of a freed node. A question about one gets the empty answer.
pub trait LevelEditor {
    /// A node's children, in order.
    fn children(&self, node: ObjectId) -> Vec<ObjectId>;
    /// A node's name among its siblings.
    fn name(&self, node: ObjectId) -> String;
    /// For an authored node: the node above it in whose scene file it is saved.
    fn owner(&self, node: ObjectId) -> Option<ObjectId>;
    /// The scene file that the node is an instance of.
    fn scene_file(&self, node: ObjectId) -> Option<String>;
    /// Whether the node itself is queued for deletion.
    fn is_queued_for_deletion(&self, node: ObjectId) -> bool;
    /// Whether the engine's own spawner gives the clients their copies of the node.
    fn has_spawner(&self, node: ObjectId) -> bool;
    /// Whether the game lets a checkpoint or a recording load this file.
    fn is_allowed(&self, file: &str) -> bool;

    /// Frees a node at the end of the frame.
    fn queue_free(&self, node: ObjectId);
    /// Gives a node another parent and another name, and keeps its global transform. Scripts may run.
    fn move_to(&self, node: ObjectId, place: &Place);
    /// Gives a 3D node a global transform. Scripts may run.
    fn set_pose(&self, node: ObjectId, pose: Affine3A);
    /// Adds an instance of a scene. With no `name`, the engine chooses one. Scripts may run.
    fn add_scene(
        &self,
        scene: &SpawnedScene,
        parent: ObjectId,
        name: Option<&str>,
    ) -> Option<ObjectId>;
    /// Makes the authored node at `place` anew, from the scene file that it is in. Scripts may run.
    fn bring_back(&self, place: &Place) -> Option<ObjectId>;
    /// Says that bodies have been put in other places, so that their jumps do not count as motion.
    fn note_jumps(&self);
}

/// The nodes at and under one root.
#[derive(Clone)]
pub struct Level {
    /// The network that the level's things are in.
    pub network: Rc<Network>,
    /// The engine's side.
    pub editor: Rc<dyn LevelEditor>,
    /// The topmost node.
    pub root: ObjectId,
}

impl Level {
    /// The level under `root`. It is `None` if that node is not in the tree. Scripts may run.
    pub fn under(network: &Rc<Network>, root: ObjectId) -> Option<Self> {
        // A playback may have just been closed there.
        network.update_connections();
        network.file_changed_nodes();
        let editor = network.tree.editor().filter(|_| network.tree.is_in_tree(root))?;
        Some(Self { network: network.clone(), editor, root })
    }

    /// The tree that the level is in.
    pub fn tree(&self) -> &(dyn SceneTree + 'static) {
        &*self.network.tree
    }

    /// Whether `node` is part of the level, and is not about to be freed.
    pub fn holds(&self, node: ObjectId) -> bool {
        for above in self.tree().ancestry(node) {
            if above == self.root {
                return true;
            }
            if self.editor.is_queued_for_deletion(above) {
                break;
            }
        }
        false
    }

    /// The child of `parent` with this name, unless it is about to be freed.
    pub fn child(&self, parent: ObjectId, name: &str) -> Option<ObjectId> {
        let child = is_plain_name(name).then(|| self.tree().find(parent, name))??;
        (!self.editor.is_queued_for_deletion(child)).then_some(child)
    }

    /// The file of `node`, if that is the top of a spawned scene.
    pub fn spawned_file(&self, node: ObjectId) -> Option<String> {
        let is_spawned = node != self.root && self.editor.owner(node).is_none();
        if is_spawned { self.editor.scene_file(node) } else { None }
    }

    /// The top of the nearest spawned scene that `node` is part of.
    pub fn spawned_scene_of(&self, node: ObjectId) -> Option<ObjectId> {
        let mut above = self.tree().ancestry(node).take_while(|above| *above != self.root);
        above.find(|above| self.spawned_file(*above).is_some())
    }
}

/// Whether a text from a file can only be the name of a child, and no path.
fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(['/', '.', ':', '%', '\0'])
}
