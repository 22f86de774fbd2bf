//! Tests of a client that sends forged inputs. The first client cheats, and the second is honest.

use glam::Vec3;
use ns_core::SERVER;
use ns_net::{Channel, Frame, InputSender, Inputs, SceneTree, SnapshotReceiver};

use super::{OWNER, TestPlayer, WALK_SPEED, assert_look, assert_near, flat_game, settle};
use crate::harness::{DELTA, Game};

const HONEST_CLIENT: i32 = 3;

struct CheatingGame {
    game: Game,
    cheater: Vec<TestPlayer>,
    honest: Vec<TestPlayer>,
}

impl CheatingGame {
    fn new() -> Self {
        let game = flat_game();
        let cheater = TestPlayer::spawn_everywhere(&game, "Cheat", Vec3::ZERO, OWNER);
        let honest = TestPlayer::spawn_everywhere(&game, "Honest", Vec3::Z, HONEST_CLIENT);
        settle(&game);
        honest[2].walk(Vec3::Z);
        Self { game, cheater, honest }
    }

    /// For two seconds, sends these integers as the input of both characters. The input's ticks are
    /// far ahead, so the server drops the client's real inputs as old.
    fn send_forged_input(&self, words: [i32; 10]) {
        let client = self.game.peer(OWNER);
        let frame = Frame { words: words.to_vec(), ..Frame::default() };
        let mut sender = InputSender::default();
        let first_tick = client.tree.tick() + 10_000;
        for tick in first_tick..first_tick + 120 {
            let inputs = Inputs(vec![(1, frame.clone()), (2, frame.clone())]);
            client.machine.send(
                SERVER,
                Channel::Stream,
                sender.write(tick, inputs, &SnapshotReceiver::default()),
            );
            self.game.wait(DELTA);
        }
    }

    fn assert_honest_player_is_unaffected(&self) {
        assert_near(self.honest[0].velocity(), Vec3::Z * WALK_SPEED, 0.01);
        assert_eq!(self.honest[0].position().x, 0.0);
        assert!(self.game.peer(HONEST_CLIENT).take_corrections().len() <= 1);
    }
}

#[test]
fn forged_input_moves_only_the_senders_character_and_no_faster() {
    let cheating = CheatingGame::new();
    // The three huge values are the look's pitch, the direction's x and the speed.
    let huge = 2_000_000_000;
    cheating.send_forged_input([0, huge, huge, 0, 0, 0, huge, 0, 0, 0]);
    let on_server = &cheating.cheater[0];
    let distance = on_server.position().x;
    assert!(
        (1.0..=2.0 * WALK_SPEED).contains(&distance),
        "it is understood, and clamped: {distance}"
    );
    let max_pitch = on_server.character.core().settings.max_pitch;
    assert_look(on_server, max_pitch, 0.0, 0.001);
    cheating.assert_honest_player_is_unaffected();
}

#[test]
fn a_stunned_player_cannot_turn() {
    let turn = [1000, 1000, 0, 0, 0, 0, 0, 0, 0, 0];
    for is_stunned in [true, false] {
        let cheating = CheatingGame::new();
        cheating.cheater[0].character.core_mut().state.is_input_enabled = !is_stunned;
        cheating.send_forged_input(turn);
        assert_eq!(cheating.cheater[0].look() == Default::default(), is_stunned);
    }
}
