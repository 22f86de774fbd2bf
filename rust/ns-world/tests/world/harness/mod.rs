//! A server and its clients in one process, joined by lossy links, with no engine.
//!
//! Each [`Peer`] is a machine of its own: it has a tree of nodes, a tick count and a [`World`]. A test
//! builds the same nodes on every peer, and then calls [`Game::run`].

mod followed_node;
mod link;
mod physics;
mod scene;
mod tree;

use std::cell::RefCell;
use std::rc::Rc;

use ns_core::{ObjectId, PeerId, SERVER};
use ns_net::{LinkSettings, Network, Session, SessionEvent};
use ns_world::{TickStage, World};

pub use self::followed_node::FollowedNode;
pub use self::link::Machine;
use self::link::Wires;
pub use self::physics::Physics;
pub use self::scene::CollisionScene;
pub use self::tree::Tree;

/// The physics ticks in a second.
pub const TICK_RATE: u32 = 60;
/// The seconds in a tick.
pub const DELTA: f32 = 1.0 / TICK_RATE as f32;
/// The link that the manual's figures are for.
pub const BAD_LINK: LinkSettings =
    LinkSettings { delay: 0.15, jitter: 0.02, loss: 0.05, reordering: true };

/// One machine.
pub struct Peer {
    pub id: PeerId,
    pub tree: Rc<Tree>,
    pub machine: Rc<Machine>,
    pub physics: Rc<Physics>,
    pub collision: Rc<CollisionScene>,
    pub world: World,
    pub session: Rc<Session>,
}

impl Peer {
    fn new(id: PeerId, wires: &Rc<Wires>) -> Rc<Self> {
        let machine = Rc::new(Machine::new(id, wires.clone()));
        // Machines have been running for different times, so their ticks have other numbers.
        let tree = Rc::new(Tree::new(machine.clone(), 1000 * id.cast_unsigned()));
        let physics = Rc::new(Physics::default());
        let collision = Rc::new(CollisionScene::default());
        let update_scene = {
            let collision = collision.clone();
            let tree = tree.clone();
            move || collision.update(&tree)
        };
        physics.before_steps.borrow_mut().push(Box::new(update_scene));
        let network = Network::new(tree.clone());
        let session = network.session_of(Tree::ROOT).expect("the root has a multiplayer API");
        let engine = Box::new(physics::TestPhysicsEngine(physics.clone()));
        let publishing = physics.clone();
        let world = World::new(engine, network, Box::new(move || publishing.publish()));
        Rc::new(Self { id, tree, machine, physics, collision, world, session })
    }

    /// Says, for the tick's schedule, whether `node` is to be stepped.
    pub fn running_check(&self, node: ObjectId) -> Box<dyn Fn() -> bool> {
        let tree = self.tree.clone();
        Box::new(move || ns_net::SceneTree::is_running(&*tree, node))
    }

    /// Runs one tick, as Godot's main loop would. `script` stands for the game's `_physics_process`.
    pub fn tick(&self, script: impl FnOnce()) {
        self.tree.advance_tick();
        self.collision.get().begin_tick(ns_net::SceneTree::tick(&*self.tree).into(), DELTA);
        self.physics.begin_tick();
        self.world.tick(TickStage::BeforeScripts, DELTA);
        script();
        self.world.tick(TickStage::AfterScripts, DELTA);
        self.physics.step();
        self.world.tick(TickStage::AfterPhysics, DELTA);
    }

    /// The corrections that this client has been told of, since the last call.
    pub fn take_corrections(&self) -> Vec<ns_net::Correction> {
        let is_correction = |event: &mut SessionEvent| matches!(event, SessionEvent::Corrected(_));
        let mut events = self.machine.events.borrow_mut();
        let corrections = events.extract_if(.., is_correction).filter_map(|event| match event {
            SessionEvent::Corrected(correction) => Some(correction),
            _ => None,
        });
        corrections.collect()
    }
}

/// A server and its clients.
pub struct Game {
    wires: Rc<Wires>,
    peers: RefCell<Vec<Rc<Peer>>>,
}

impl Game {
    /// A server and `clients` clients, with the ids 2, 3 and so on. The seed decides what is lost.
    pub fn new(clients: usize, link: LinkSettings, seed: u64) -> Self {
        let wires = Rc::new(Wires::new(link, seed));
        let game = Self { peers: RefCell::new(vec![Peer::new(SERVER, &wires)]), wires };
        for _ in 0..clients {
            game.join();
        }
        game
    }

    /// Connects one more client.
    pub fn join(&self) -> Rc<Peer> {
        let id = self.peers.borrow().len() as PeerId + 1;
        self.wires.connect(id);
        let client = Peer::new(id, &self.wires);
        self.peers.borrow_mut().push(client.clone());
        client
    }

    /// Ends a client's connection. Its world goes on, offline.
    pub fn disconnect(&self, client: PeerId) {
        self.wires.disconnect(client);
    }

    /// The peer with this id.
    pub fn peer(&self, id: PeerId) -> Rc<Peer> {
        self.peers.borrow()[id as usize - 1].clone()
    }

    /// The server, then the clients.
    pub fn peers(&self) -> Vec<Rc<Peer>> {
        self.peers.borrow().clone()
    }

    /// Lets one tick's time pass on the links, and delivers the packets that arrive in it.
    pub fn deliver_packets(&self) {
        for (receiver, packet) in self.wires.advance() {
            self.peer(receiver).session.receive(packet.sender, packet.channel, &packet.bytes);
        }
    }

    /// Runs every peer for some seconds. `script` is called on each peer in each tick, with the
    /// seconds since this call began.
    pub fn run(&self, seconds: f32, mut script: impl FnMut(&Peer, f32)) {
        for tick in 0..(seconds / DELTA).round() as u32 {
            self.deliver_packets();
            for peer in self.peers() {
                peer.tick(|| script(&peer, tick as f32 * DELTA));
            }
        }
    }

    /// Runs every peer for some seconds, with no script.
    pub fn wait(&self, seconds: f32) {
        self.run(seconds, |_, _| {});
    }
}
