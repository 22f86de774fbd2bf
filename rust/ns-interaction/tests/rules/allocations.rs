//! A tick in which nothing changes allocates nothing.

use std::rc::Rc;

use glam::Vec3;
use ns_interaction::*;

use crate::online::ClientAndServer;
use crate::test_game::{SENSOR, ScriptCall, TestGame, hold, press};

/// The allocations of a second of ticks, once the lists have found their size.
fn allocations(mut tick: impl FnMut()) -> u64 {
    (0..30).for_each(|_| tick());
    allocation_counter::measure(|| (0..60).for_each(|_| tick())).count_total
}

/// Actions that are offered, refused and hidden in each way that comes with a text.
fn mixed_actions() -> [ActionSettings; 5] {
    let prompt_text = "A text that is far too long to be kept inside any small string".into();
    [
        ActionSettings { prompt_text, tap_action: "b".into(), max_users: 2, ..hold(60.0) },
        press(),
        ActionSettings {
            required_tags: vec!["a tag that is as long as that text".into()],
            ..press()
        },
        ActionSettings { trigger: Trigger::Auto, ..press() },
        ActionSettings { trigger: Trigger::Manual, visibility: Visibility::Everyone, ..press() },
    ]
}

#[test]
fn walking_among_a_hundred_targets_allocates_nothing() {
    for is_met in [true, false] {
        let game = TestGame::default();
        let answer =
            move |_: &TestGame, it: ScriptCall<'_>| is_met || !matches!(it, ScriptCall::Condition);
        game.script.replace(Some(Rc::new(answer)));
        let targets: Vec<_> = (0..100)
            .map(|index| game.add_actor(1.0 + index as f32 / 50.0, &mixed_actions()))
            .collect();
        game.actors
            .borrow_mut()
            .values_mut()
            .skip(1)
            .step_by(9)
            .for_each(|it| it.position.y = -0.1);
        let user = game.add_user();
        let tick = || {
            game.users.borrow_mut()[0].1 += Vec3::Z * 1e-5;
            user.sense(SENSOR, &targets);
            game.tick(1);
        };
        assert_eq!(allocations(tick), 0);
        let focus = game.users.borrow()[0].0.borrow().focus.clone();
        assert_eq!(focus.selected().map(|offer| offer.refusal.is_none()), Some(is_met));
    }
}

#[test]
fn a_shared_hold_allocates_nothing() {
    let game = TestGame::default();
    let cancel_on = ActionSettings::default().cancel_on | CancelOn::TargetChanged as u32;
    let all_causes = ActionSettings { cancel_on, max_users: 2, ..hold(60.0) };
    let lever = game.add_actor(1.0, &[all_causes]);
    let users = [game.add_user(), game.add_user()];
    for user in &users {
        user.sense(SENSOR, &[lever]);
        user.press();
    }
    assert_eq!(allocations(|| game.tick(1)), 0);
    assert!((users[1].progress() - 2.0 * 1.5 / 60.0).abs() < 1e-6);
}

#[test]
fn a_client_and_its_server_allocate_nothing_between_their_messages() {
    let mut pair = ClientAndServer::new(&mixed_actions());
    assert_eq!(allocations(|| pair.tick(1)), 0);
    pair.player().press();
    assert_eq!(allocations(|| pair.tick(1)), 0);
    assert!(pair.server.rules(0).run().is_some());
}

#[test]
fn a_trial_run_that_a_script_has_kept_is_not_used_again() {
    let game = TestGame::default();
    let user = game.add_user();
    let [near, far] = [1.0, 2.0].map(|distance| game.add_actor(distance, &[press()]));
    user.query(near);
    let kept = game.last_asked.borrow().upgrade().unwrap();
    user.query(far);
    assert_eq!(kept.borrow().target, Some(near.actor.0));
}
