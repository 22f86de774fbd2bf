//! Choosing one actor, and one of its options.

use glam::Vec3;
use ns_interaction::*;

use crate::test_game::{SENSOR, TestGame, press};

fn focus(game: &TestGame) -> Focus {
    game.rules(0).refresh();
    game.users.borrow()[0].0.borrow().focus.clone()
}

fn with_priority(priority: i32) -> ActionSettings {
    ActionSettings { priority, ..press() }
}

#[test]
fn an_actor_scores_as_its_best_option() {
    let game = TestGame::default();
    let near = game.add_actor(0.1, &[press()]);
    let far = game.add_actor(2.4, &[with_priority(-5), with_priority(1), press()]);
    game.add_user().sense(SENSOR, &[near, far]);
    let focus = focus(&game);
    assert_eq!(focus.actor(), Some(far.actor));
    assert_eq!(focus.offers.iter().map(|o| &*o.action_id).collect::<Vec<_>>(), ["b", "c", "a"]);
    assert!((focus.offers[0].score - (1000.0 - 2.4)).abs() < 1e-6);
}

#[test]
fn the_first_target_wins_a_tie() {
    let game = TestGame::default();
    let [left, right] = [-1.0, 1.0].map(|x| game.add_actor(x, &[press()]));
    game.add_user().sense(SENSOR, &[right, left]);
    assert_eq!(focus(&game).actor(), Some(right.actor));
}

#[test]
fn the_focus_moves_only_when_another_is_nearer_by_the_margin() {
    let game = TestGame::default();
    let [left, right] = [-1.0, 1.0].map(|x| game.add_actor(x, &[press()]));
    game.add_user().sense(SENSOR, &[left, right]);
    // A step of x makes the difference 2x, and the margin is 0.1 m.
    for (x, expected) in [(0.0, left), (0.049, left), (0.051, right), (-0.049, right)] {
        game.users.borrow_mut()[0].1 = Vec3::X * x;
        assert_eq!(focus(&game).actor(), Some(expected.actor), "at {x}");
    }
}

#[test]
fn cycling_wraps_round_for_any_step() {
    let game = TestGame::default();
    let user = game.add_user();
    user.sense(SENSOR, &[game.add_actor(1.0, &[press(), press(), press()])]);
    user.refresh();
    // 2^63 leaves 2 when divided by 3.
    for (steps, expected) in [(-1, 2), (1, 0), (4, 1), (i64::MAX, 2), (i64::MIN, 0)] {
        user.cycle(steps);
        assert_eq!(focus(&game).index(), Some(expected), "after {steps}");
    }
}
