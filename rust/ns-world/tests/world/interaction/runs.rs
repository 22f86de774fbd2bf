//! Runs between a client and the server.

use std::cell::RefCell;
use std::rc::Rc;

use ns_interaction::{
    ActionSettings, Authority, RefusalReason, RunStatus, Trigger, UserEvent, Visibility,
};

use super::{DELAY, OnlineGame, add_action, counts, each, end_reasons, hold, press};

#[test]
fn a_client_has_the_new_state_when_its_signals_come() {
    let online = OnlineGame::new(1);
    let players = online.players_of(1);
    let doors = online.doors();
    add_action(&doors, "sit", &ActionSettings { keep_slot: true, uses: 1, ..press() });
    let heard = [Rc::new(RefCell::new(Vec::new())), Rc::default()];
    for (peer, level) in online.levels.iter().enumerate() {
        let heard = heard[peer].clone();
        let door = doors[peer].clone();
        level.listener.replace(Some(Box::new(move |event| {
            let signal = match event {
                UserEvent::Occupied(_) => "occupied",
                UserEvent::Performed(_) | UserEvent::PerformedOnServer(_) => "performed",
                UserEvent::Spent(..) => "spent",
                UserEvent::Finished(_) => "finished",
                _ => return,
            };
            heard.borrow_mut().push((signal, door.count.get()));
        })));
    }
    online.settle();
    players[1].tap();
    online.exchange();
    for heard in heard {
        assert_eq!(
            heard.take(),
            [("occupied", 0), ("performed", 1), ("spent", 1), ("finished", 1)]
        );
    }
}

#[test]
fn an_early_release_taps_and_a_mash_is_counted() {
    let online = OnlineGame::new(1);
    let players = online.players_of(1);
    let doors = online.doors();
    add_action(&doors, "hold", &ActionSettings { tap_action: "peek".into(), ..hold(2.0) });
    add_action(
        &doors,
        "pump",
        &ActionSettings { trigger: Trigger::Mash, mash_count: 5, ..press() },
    );
    online.settle();
    let player = &players[1];
    player.rules().press();
    online.game.wait(0.3);
    player.rules().release();
    assert!(!player.is_busy(), "the player is free at once");
    online.exchange();
    player.rules().cycle(1);
    for presses in 1..=5 {
        player.tap();
        assert!((player.rules().progress() - f64::from(presses) / 5.0).abs() < 1e-5);
        online.game.wait(0.15);
    }
    online.exchange();
    let verb_of = |event| match event {
        UserEvent::<super::level::RunCell>::Interacted(run) => Some(run.borrow().verb.to_string()),
        _ => None,
    };
    let verbs: Vec<_> = players[0].signals().into_iter().filter_map(verb_of).collect();
    assert_eq!(verbs, ["peek", "pump"]);
    let expected = [RefusalReason::Released, RefusalReason::None, RefusalReason::None];
    assert_eq!(end_reasons(player), expected);
}

#[test]
fn cycling_is_instant_and_the_server_mirrors_and_corrects_it() {
    let online = OnlineGame::new(2);
    let players = online.players_of(1);
    let doors = online.doors();
    add_action(&doors, "open", &press());
    let kicks = add_action(&doors, "kick", &press());
    online.settle();
    players[1].rules().cycle(1);
    assert_eq!(players[1].offer().unwrap().action_id, "kick");
    online.exchange();
    assert_eq!(each(&players, |it| it.user.state.borrow().focus.index()), [Some(1), Some(1), None]);

    online.levels[0].failing_conditions.borrow_mut().insert(kicks[0].key, "Too tired".into());
    online.exchange();
    let refusal = players[1].offer().unwrap().refusal.unwrap();
    assert_eq!(refusal.message(), "Too tired", "which only the server knows");

    kicks[0].edit(|kick| kick.state.is_enabled = false);
    online.exchange();
    assert_eq!(each(&players[..2], |it| it.offer().unwrap().action_id), ["open", "open"]);
}

#[test]
fn of_two_clients_that_take_one_item_on_one_tick_one_gets_it() {
    let online = OnlineGame::new(2);
    let copies = [online.players_of(1), online.players_of(2)];
    let takers = [&copies[0][1], &copies[1][2]];
    let items = online.doors();
    for item in &items {
        item.free_when_spent();
    }
    online.settle();
    for taker in takers {
        taker.tap();
    }
    online.exchange();
    online.exchange();
    assert_eq!(items[0].count.get(), 1);
    assert_eq!(takers.map(|taker| taker.finished_runs().len()), [1, 1]);
    let has_interacted = |event: &UserEvent<_>| matches!(event, UserEvent::Interacted(_));
    let winner = usize::from(copies[1][0].signals().iter().any(has_interacted));
    assert_eq!(takers[winner].finished_runs()[0].borrow().status, RunStatus::Succeeded);
    let lost = takers[1 - winner].finished_runs()[0].borrow().clone();
    let refusal = lost.refusal.unwrap();
    assert_eq!((lost.status, refusal.reason()), (RunStatus::Refused, RefusalReason::TargetGone));
    assert_eq!(refusal.message(), "Target gone");
    assert_eq!(each(&items, |item| item.is_in_tree()), [false; 3]);
    assert_eq!(takers.map(|taker| taker.offer()), [None, None]);
}

#[test]
fn helpers_on_two_clients_share_a_bar() {
    let online = OnlineGame::new(2);
    let helpers = [online.players_of(1)[1].clone(), online.players_of(2)[2].clone()];
    let settings = ActionSettings { max_users: 2, visibility: Visibility::Everyone, ..hold(6.0) };
    let lifts = add_action(&online.doors(), "lift", &settings);
    online.settle();
    for helper in &helpers {
        helper.rules().press();
    }
    online.game.wait(1.5);
    assert_eq!(each(&lifts, |lift| lift.users().len()), [2; 3]);
    let of_helpers = each(&helpers, |helper| helper.rules().progress());
    for progress in of_helpers.into_iter().chain(each(&lifts, |lift| lift.progress())) {
        // They fill a third of the bar in a second, and each peer is within a round trip of the
        // press.
        assert!((progress - 0.5).abs() <= 2.0 * f64::from(DELAY) / 3.0, "{progress}");
    }
    online.game.wait(1.5);
    online.exchange();
    assert_eq!(each(&helpers, end_reasons), [[RefusalReason::None]; 2]);
}

#[test]
fn an_automatic_action_starts_from_a_clients_sensor() {
    let online = OnlineGame::new(1);
    online.players_of(1);
    let doors = online.doors();
    add_action(&doors, "collect", &ActionSettings { trigger: Trigger::Auto, ..press() });
    online.settle();
    online.exchange();
    assert_eq!(counts(&doors), [1, 1]);
}

#[test]
fn a_local_action_of_the_host_or_a_client_stays_on_its_screen() {
    let online = OnlineGame::new(2);
    let readers = [online.players_of(0)[0].clone(), online.players_of(1)[1].clone()];
    let doors = online.doors();
    let local = ActionSettings { authority: Authority::Local, uses: 1, ..press() };
    let signs = add_action(&doors, "read", &local);
    for door in &doors {
        door.free_when_spent();
    }
    online.settle();
    for reader in readers {
        reader.tap();
        online.exchange();
    }
    assert_eq!(each(&signs, |sign| sign.performed_count()), [1, 1, 0]);
    assert_eq!(signs[2].state.borrow().uses_left(), Some(1));
}

#[test]
fn a_run_ends_when_its_pawn_changes_hands_or_the_server_quits() {
    let online = OnlineGame::new(2);
    let players = online.players_of(1);
    add_action(&online.doors(), "hold", &hold(10.0));
    online.settle();
    players[1].rules().press();
    online.exchange();
    players[0].give_to(3);
    online.exchange();
    assert_eq!(each(&players, |player| player.user.controller.get().peer()), [3; 3]);
    assert_eq!(each(&players, |it| it.count_signals(&UserEvent::ControllerChanged)), [1; 3]);
    let not_allowed = vec![RefusalReason::NotAllowed];
    assert_eq!(each(&players, end_reasons), [not_allowed.clone(), not_allowed, Vec::new()]);

    players[2].rules().press();
    online.exchange();
    assert_eq!(each(&players, |player| player.is_busy()), [true, false, true]);
    online.game.disconnect(2);
    online.game.disconnect(3);
    online.exchange();
    assert_eq!(end_reasons(&players[2]), [RefusalReason::NoAnswer]);
    assert_eq!(each(&players, |player| player.is_busy()), [false; 3]);
}
