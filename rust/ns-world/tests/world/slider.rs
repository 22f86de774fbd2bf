//! The smallest simulated thing: a slider that moves along X by its input. It shows all that a new kind
//! of thing needs, which is one trait.

use std::cell::Cell;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_core::{ObjectId, PeerId, Tick};
use ns_net::{Audience, Controller, Difference, Frame, RemoteInput, Role};
use ns_world::{Entity, Phase, Simulated};

use crate::harness::{Game, Peer, Tree};

pub struct Slider {
    entity: Entity<Self>,
    tree: Rc<Tree>,
    pub node: ObjectId,
    /// The state, in millimetres.
    pub position: Cell<i32>,
    /// The input, in millimetres for each tick.
    pub speed: Cell<i32>,
    pub replayed_ticks: Cell<u32>,
}

impl Slider {
    pub fn spawn(peer: &Peer, name: &str) -> Rc<Self> {
        let slider = Rc::new(Self {
            entity: Entity::default(),
            tree: peer.tree.clone(),
            node: peer.tree.add(Tree::ROOT, name),
            position: Cell::default(),
            speed: Cell::default(),
            replayed_ticks: Cell::default(),
        });
        Entity::enter(&slider, &peer.world, slider.node, peer.running_check(slider.node));
        slider
    }

    /// One copy on each peer, the server's first, under the control of `controller`.
    pub fn spawn_everywhere(game: &Game, name: &str, controller: PeerId) -> Vec<Rc<Self>> {
        let copies: Vec<_> = game.peers().iter().map(|peer| Self::spawn(peer, name)).collect();
        copies[0].give_to(controller);
        copies
    }

    pub fn give_to(&self, peer: PeerId) {
        Entity::set_controller(self, Controller::new(peer.into()).expect("it is a peer's id"));
    }

    pub fn role(&self) -> Role {
        Entity::role(self)
    }

    pub fn move_by(&self, distance: i32) {
        self.move_to(self.position.get() + distance);
    }

    fn move_to(&self, position: i32) {
        self.position.set(position);
        let metres = Vec3::X * position as f32 / 1000.0;
        self.tree.set_pose(self.node, Affine3A::from_translation(metres));
    }
}

impl Simulated for Slider {
    type State = i32;
    /// The position before the rollback.
    type Rollback = i32;

    const PHASE: Phase = Phase::Characters;

    fn entity(&self) -> &Entity<Self> {
        &self.entity
    }

    fn step_as_authority(&self, input: Option<RemoteInput>, _: f32) -> bool {
        self.move_by(input.map_or(self.speed.get(), |input| input.frame.word(0)));
        true
    }

    fn step_as_owner(&self, input: &Frame, _: f32) -> bool {
        self.move_by(input.word(0));
        true
    }

    fn step_as_observer(&self, _: f32) -> bool {
        let Some(sample) = self.entity.network.sample() else { return false };
        let start = sample.from.word(0);
        let distance = (sample.to.word(0) - start) as f32;
        self.move_to(start + (distance * sample.fraction).round() as i32);
        true
    }

    fn encode_input(&self) -> Frame {
        Frame { words: vec![self.speed.get()], ..Frame::default() }
    }

    fn encode_state(&self, _: Audience) -> Option<Frame> {
        Some(Frame { words: vec![self.position.get()], ..Frame::default() })
    }

    fn decode_state(&self, _: Tick, frame: &Frame) -> Option<i32> {
        Some(frame.word(0))
    }

    fn predicted_state(&self, _: Tick) -> i32 {
        self.position.get()
    }

    fn difference(predicted: &i32, actual: &i32) -> Option<Difference> {
        Difference::above("position", predicted.abs_diff(*actual) as f32, 0.0)
    }

    fn restore(&self, _: Tick, state: &i32, _: f32) -> i32 {
        self.position.replace(*state)
    }

    fn replay(&self, _: &mut i32, _: Tick, input: &Frame, _: f32) {
        self.replayed_ticks.update(|count| count + 1);
        self.move_by(input.word(0));
    }

    fn end_rollback(&self, before: i32, _: f32) -> f32 {
        before.abs_diff(self.position.get()) as f32 / 1000.0
    }
}
