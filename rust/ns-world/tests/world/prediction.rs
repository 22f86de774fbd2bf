//! Prediction and reconciliation, over a bad link and with clocks that disagree.

use ns_core::{SERVER, Tick};
use ns_net::{Correction, Role};

use crate::harness::{BAD_LINK, Game, TICK_RATE};
use crate::slider::Slider;

const CLIENT: i32 = 2;

/// Plays for a minute. For each of the server's ticks, the client runs `client_ticks`, and the server
/// alone pushes the slider by `push`. The two must agree in the end.
///
/// Returns the corrections after the first second and a half.
fn play(
    seed: u64,
    client_ticks: impl Fn(Tick) -> u32,
    push: impl Fn(Tick) -> i32,
) -> Vec<Correction> {
    let game = Game::new(1, BAD_LINK, seed);
    let copies = Slider::spawn_everywhere(&game, "Slider", CLIENT);
    let client = game.peer(CLIENT);
    let mut count = 0;
    for tick in 1..62 * TICK_RATE {
        game.deliver_packets();
        game.peer(SERVER).tick(|| copies[0].move_by(push(tick)));
        for _ in 0..client_ticks(tick) {
            count += 1;
            let speed = if tick < 60 * TICK_RATE { count % 7 + 1 } else { 0 };
            client.tick(|| copies[1].speed.set(speed));
        }
        if tick == 90 {
            client.take_corrections();
        }
    }
    assert_eq!(copies[1].position.get(), copies[0].position.get());
    assert!(copies[0].position.get() > 10_000);
    client.take_corrections()
}

#[test]
fn on_a_bad_link_under_one_snapshot_in_a_hundred_corrects() {
    for seed in 0..20 {
        assert!(play(seed, |_| 1, |_| 0).len() < 12, "with the seed {seed}");
    }
}

#[test]
fn what_only_the_server_does_costs_one_correction() {
    let corrections = play(1, |_| 1, |tick| if tick == 1000 { 500 } else { 0 });
    let large: Vec<_> = corrections.iter().filter(|it| it.difference.amount > 100.0).collect();
    assert_eq!(large.len(), 1);
    assert_eq!(large[0].difference.field, "position");
    assert!((large[0].distance - 0.5).abs() < 0.01);
}

#[test]
fn a_client_whose_clock_is_off_by_a_thousandth_is_seldom_corrected() {
    for change in [0, 2] {
        assert!(play(1, |tick| if tick % 1000 == 0 { change } else { 1 }, |_| 0).len() < 12);
    }
}

#[test]
fn a_client_at_twenty_frames_a_second_or_with_a_freeze_stays_in_step() {
    assert!(play(1, |tick| if tick % 3 == 0 { 3 } else { 0 }, |_| 0).len() < 12);
    assert!(play(1, |tick| u32::from(!(600..720).contains(&tick)), |_| 0).len() < 24);
}

#[test]
fn the_owner_moves_at_once_and_an_observer_follows_in_the_past() {
    let game = Game::new(2, BAD_LINK, 1);
    let copies = Slider::spawn_everywhere(&game, "Slider", CLIENT);
    game.wait(2.0);
    let roles: Vec<_> = copies.iter().map(|copy| copy.role()).collect();
    assert_eq!(roles, [Role::Authority, Role::Owner, Role::Observer]);

    copies[1].speed.set(10);
    game.wait(1.0);
    let [server, owner, observer] = [0, 1, 2].map(|index| copies[index].position.get());
    assert_eq!(owner, 600);
    assert!(0 < observer && observer < server && server < owner, "{observer}, {server}, {owner}");

    copies[1].speed.set(0);
    game.wait(1.0);
    assert!(copies.iter().all(|copy| copy.position.get() == copies[0].position.get()));
}

#[test]
fn a_right_prediction_is_replayed_only_when_the_game_asks() {
    let game = Game::new(1, BAD_LINK, 1);
    let copies = Slider::spawn_everywhere(&game, "Slider", CLIENT);
    game.wait(2.0);
    copies[1].replayed_ticks.take();
    game.wait(1.0);
    assert_eq!(copies[1].replayed_ticks.get(), 0);

    game.peer(CLIENT).machine.settings.borrow_mut().always_replay = true;
    game.wait(1.0);
    assert!(copies[1].replayed_ticks.get() > 100);
    assert_eq!(game.peer(CLIENT).take_corrections(), []);
}
