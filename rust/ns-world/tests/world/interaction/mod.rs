//! Doors, and players who open them, with the real interaction rules and their real replication.

mod cheating;
mod level;
mod nodes;
mod random_play;
mod runs;
mod seats;
mod state;

use std::rc::Rc;

use glam::Vec3;
use ns_core::PeerId;
use ns_interaction::{ActionSettings, RefusalReason, Trigger};

pub use self::level::Level;
pub use self::nodes::{Door, DoorAction, Player};
use crate::harness::{BAD_LINK, DELTA, Game};

/// A door here is within the reach of every player.
const AHEAD: Vec3 = Vec3::new(0.0, 0.0, -1.75);
/// The delay of the link in each direction, in seconds.
const DELAY: f32 = BAD_LINK.delay;

/// A game on the bad link, with a level on each peer. A list of copies is in the order of the
/// peers, so index 0 is the server's.
struct OnlineGame {
    game: Game,
    levels: Vec<&'static Level>,
}

impl OnlineGame {
    fn new(clients: usize) -> Self {
        Self::with_seed(clients, 1)
    }

    fn with_seed(clients: usize, seed: u64) -> Self {
        let game = Game::new(clients, BAD_LINK, seed);
        let levels = game.peers().iter().map(Level::new).collect();
        Self { game, levels }
    }

    fn join(&mut self) -> &'static Level {
        let level = Level::new(&self.game.join());
        self.levels.push(level);
        level
    }

    /// The copies of the player whom the peer at `index` controls.
    fn players_of(&self, index: usize) -> Vec<Rc<Player>> {
        self.levels.iter().map(|level| player_of(level, index)).collect()
    }

    fn doors(&self) -> Vec<Rc<Door>> {
        self.levels.iter().map(|level| Door::spawn(level, "Door", AHEAD)).collect()
    }

    /// Waits until every copy has its state.
    fn settle(&self) {
        self.game.wait(1.0 + 6.0 * DELAY);
    }

    /// Waits long enough for a request and its answer, with each of them lost once.
    fn exchange(&self) {
        self.game.wait(0.2 + 4.0 * DELAY);
    }

    fn ticks(&self, count: u32) {
        self.game.wait(count as f32 * DELTA);
    }
}

/// One copy of the player whom the peer at `index` controls.
fn player_of(level: &'static Level, index: usize) -> Rc<Player> {
    let position = Vec3::X * (index as f32 - 1.0);
    Player::spawn(level, &format!("Pawn{index}"), position, index as PeerId + 1)
}

/// Adds one action to each copy of a door.
fn add_action(doors: &[Rc<Door>], id: &str, settings: &ActionSettings) -> Vec<DoorAction> {
    doors.iter().map(|door| door.add_action(id, settings.clone())).collect()
}

fn press() -> ActionSettings {
    ActionSettings::default()
}

fn hold(duration: f32) -> ActionSettings {
    ActionSettings { trigger: Trigger::Hold, duration, ..press() }
}

/// Reads one value from each copy.
fn each<T, V>(copies: &[T], read: impl Fn(&T) -> V) -> Vec<V> {
    copies.iter().map(read).collect()
}

fn counts(doors: &[Rc<Door>]) -> Vec<u32> {
    each(doors, |door| door.count.get())
}

/// Why each of a player's runs has ended, in order.
fn end_reasons(player: &Rc<Player>) -> Vec<RefusalReason> {
    let runs = player.finished_runs();
    each(&runs, |run| run.borrow().refusal.as_ref().map_or(RefusalReason::None, |it| it.reason()))
}
