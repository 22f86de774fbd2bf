//! Seeded random play by a host and two clients.

use std::fmt::Debug;
use std::rc::Rc;

use ns_core::PeerId;
use ns_interaction::{ActionSettings, ActionState, Trigger, UserEvent, UserMode, Visibility};

use super::{Door, DoorAction, OnlineGame, Player, add_action, counts, each, hold, press};

/// A seeded source of random numbers: a linear congruential generator with Knuth's constants.
pub struct SeededRandom(u64);

impl SeededRandom {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }
}

fn actions() -> [(&'static str, ActionSettings); 4] {
    let lift = ActionSettings {
        max_users: 3,
        keep_progress: 1.0,
        visibility: Visibility::Everyone,
        ..hold(0.4)
    };
    let pump = ActionSettings {
        trigger: Trigger::Mash,
        mash_count: 2,
        cooldown: 0.5,
        visibility: Visibility::BusyFlag,
        ..press()
    };
    [
        ("sit", ActionSettings { keep_slot: true, max_users: 2, ..press() }),
        ("lift", lift),
        ("pump", pump),
        ("take", ActionSettings { uses: 5, ..press() }),
    ]
}

/// Does one random thing with the copies of one player and of one action.
fn play(random: &mut SeededRandom, players: &[Rc<Player>], door: &Door, actions: &[DoorAction]) {
    let on_server = &players[0];
    let own_peer = on_server.user.controller.get().peer() as usize - 1;
    let own = &players[own_peer];
    let either_peer = [0, own_peer][random.below(2)];
    let either = &players[either_peer];
    match random.below(40) {
        0 => on_server.give_to(random.below(3) as PeerId + 1),
        1 => either.rules().set_mode(UserMode::Asleep),
        2..=4 => either.rules().set_mode(UserMode::Scanning),
        5 => actions[0].edit(|action| action.state.is_enabled = random.below(5) > 0),
        6 => actions[0].edit(|action| {
            action.state =
                ActionState { is_enabled: action.state.is_enabled, ..Default::default() };
        }),
        7 => {
            let id = actions[0].state.borrow().id.clone();
            on_server.rules().interact(door.target(), &id);
        }
        8 => either.cancel(),
        9 => own.reparent(&format!("Holder{}", random.below(1 << 30))),
        10..=13 => _ = actions[either_peer].release(either),
        14..=17 => own.rules().release(),
        18..=24 => own.rules().cycle(1),
        _ => own.rules().press(),
    }
}

#[track_caller]
fn assert_alike<T: PartialEq + Debug>(values: &[T], seed: u64) {
    assert!(values.iter().all(|value| *value == values[0]), "{values:?} with seed {seed}");
}

#[test]
fn after_random_play_all_peers_agree_and_each_run_has_ended_once() {
    for seed in 0..10 {
        let mut random = SeededRandom::new(seed);
        let online = OnlineGame::with_seed(2, seed);
        let players = [0, 1, 2].map(|index| online.players_of(index));
        let doors = online.doors();
        let actions = actions().map(|(id, settings)| add_action(&doors, id, &settings));
        online.settle();
        for _ in 0..1200 {
            let player = &players[random.below(players.len())];
            let action = &actions[random.below(actions.len())];
            play(&mut random, player, &doors[0], action);
            online.ticks(random.below(4) as u32);
        }
        for player in players.iter().flatten() {
            player.cancel();
        }
        online.game.wait(3.0);

        assert!(doors[0].count.get() > 30, "the play with seed {seed} is too tame");
        assert_alike(&counts(&doors), seed);
        for copies in &actions {
            assert_alike(&each(copies, |action| action.performed_count()), seed);
            assert_alike(&each(copies, |action| action.state.borrow().state.is_enabled), seed);
            assert_alike(&each(copies, |action| action.state.borrow().uses_left()), seed);
            assert_alike(&each(copies, |action| action.users()), seed);
        }
        for copies in &players {
            assert_alike(&each(copies, |player| player.rules().state()), seed);
            assert_alike(&each(copies, |player| player.user.state.borrow().seats.len()), seed);
        }
        for player in players.iter().flatten() {
            let finished = player.finished_runs();
            for event in player.signals() {
                if let UserEvent::Started(run) = event {
                    assert_eq!(finished.iter().filter(|it| Rc::ptr_eq(it, &run)).count(), 1);
                }
            }
        }
    }
}
