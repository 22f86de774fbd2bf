//! Steps every vehicle, character and interaction, late in each physics tick.
//!
//! A node joins when it enters a 3D world and leaves by dropping its [`Membership`]. The stepping
//! is done from outside because a script that extends a class replaces that class's own
//! `_physics_process`, and because input must act in its tick whatever the order of the tree.

mod contacts;
mod late;
mod node;
mod space;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use godot::classes::Engine;
use godot::prelude::*;

pub use self::contacts::{Contacts, Pair, apply_impulse};
pub use self::space::Space;
use crate::support::tree::is_running;
use crate::{interaction, network};

/// The parts of a tick, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// What only follows the server.
    Bodies,
    Vehicles,
    Characters,
    Interactions,
}

/// The simulation behind a node. `step` and `draw` may run scripts, which may free any node.
pub trait Stepped {
    /// Advances by one physics tick.
    fn step(self: Rc<Self>, space: &Rc<Space>, delta: f32);

    /// Whether it depends on a node that a physics tween may be about to move.
    fn waits_for_tweens(&self) -> bool {
        false
    }

    /// Whether it has anything to draw.
    fn is_drawn(&self) -> bool {
        true
    }

    /// Updates what is drawn, once a frame, after the game's `_process`.
    fn draw(self: Rc<Self>, _delta: f32) {}
}

/// A member's place: its phase, then the order of joining.
type Place = (Phase, u64);

struct Member {
    node: Gd<Node>,
    simulation: Weak<dyn Stepped>,
    space: Rc<Space>,
}

#[derive(Default)]
struct Roster {
    members: BTreeMap<Place, Member>,
    joined: u64,
}

thread_local! {
    /// Only the main thread adds nodes to the tree, so only its roster is ever used.
    static ROSTER: RefCell<Roster> = RefCell::default();
}

/// Keeps a simulation stepped until it is dropped, which must be by the time its node exits the
/// world.
pub struct Membership {
    place: Place,
    space: Rc<Space>,
}

impl Membership {
    /// Steps `simulation` on each tick in which `node` can process.
    ///
    /// Returns `None` in the editor, where nothing simulates, and for a node outside any world.
    pub fn join(node: &Gd<Node3D>, phase: Phase, simulation: Weak<dyn Stepped>) -> Option<Self> {
        if Engine::singleton().is_editor_hint() || !node.is_inside_tree() {
            return None;
        }
        let space = Space::of(&node.get_world_3d()?);
        node::ensure_running(node.get_tree());
        let member = Member { node: node.clone().upcast(), simulation, space: space.clone() };
        let place = ROSTER.with_borrow_mut(|roster| {
            roster.joined += 1;
            roster.members.insert((phase, roster.joined), member);
            (phase, roster.joined)
        });
        Some(Self { place, space })
    }

    /// The physics space that the node is in.
    pub fn space(&self) -> &Rc<Space> {
        &self.space
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        ROSTER.with_borrow_mut(|roster| roster.members.remove(&self.place));
    }
}

/// Gets the stepper into a game before its first tick, so that it misses no node that is made in one.
pub fn start() {
    let engine = Engine::singleton();
    let tree = engine.get_main_loop().and_then(|main_loop| main_loop.try_cast().ok());
    if let Some(tree) = tree.filter(|_| !engine.is_editor_hint()) {
        node::ensure_running(tree);
    }
}

fn step_all(mut tree: Gd<SceneTree>, delta: f32) {
    network::before_step();
    let (mut waiting, mut may_tween) = (Vec::new(), None);
    let step = |phase, simulation: Rc<dyn Stepped>, space: &Rc<Space>| {
        if phase >= Phase::Vehicles {
            space.catch_up_with_moves();
        }
        if simulation.waits_for_tweens()
            && *may_tween.get_or_insert_with(|| late::may_tween(&mut tree))
        {
            waiting.push((Rc::downgrade(&simulation), Rc::downgrade(space)));
        } else {
            simulation.step(space, delta);
        }
    };
    Space::step_everywhere(|| for_each_running(|_| true, step));
    if !waiting.is_empty() {
        late::step_after_tweens(&mut tree, waiting, delta);
    } else if Space::all().iter().any(|space| space.contacts().has_pairs()) {
        // Deferred, this follows whatever the game's scripts have deferred in this tick so far.
        Callable::from_fn("before_engine_step", |_| Space::before_engine_step()).call_deferred(&[]);
    }
    interaction::publish();
    network::after_step();
}

fn draw_all(delta: f32) {
    for_each_running(|it| it.is_drawn(), |_, simulation, _| simulation.draw(delta));
    network::draw();
}

/// Visits the members in order, with the roster free to change meanwhile. Whoever joins during the
/// visit waits for the next one, so that a handler which rejoins cannot make it endless.
fn for_each_running(
    is_wanted: impl Fn(&dyn Stepped) -> bool,
    mut visit: impl FnMut(Phase, Rc<dyn Stepped>, &Rc<Space>),
) {
    let newest = ROSTER.with_borrow(|roster| roster.joined);
    let mut from: Place = (Phase::Bodies, 0);
    while let Some((simulation, space)) = ROSTER.with_borrow(|roster| {
        roster.members.range(from..).find_map(|(&(phase, order), member)| {
            from = (phase, order + 1);
            let (node, simulation) = (&member.node, member.simulation.upgrade()?);
            let is_due = order <= newest && is_wanted(&*simulation) && is_running(node);
            is_due.then(|| (simulation, member.space.clone()))
        })
    }) {
        visit(from.0, simulation, &space);
    }
}
