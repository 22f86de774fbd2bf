//! What every peer learns of players and doors, and what a saved level keeps.

use ns_interaction::{
    ActionSettings, InteractionScene, RefusalReason, UserEvent, UserMode, UserState, load_level,
    save_level,
};

use super::{AHEAD, Door, OnlineGame, add_action, counts, each, end_reasons, player_of, press};
use crate::harness::Tree;

#[test]
fn a_client_can_rest_but_cannot_wake_what_the_server_has_stopped() {
    let online = OnlineGame::new(2);
    let players = online.players_of(1);
    online.settle();
    for (peer, mode, expected) in [
        (1, UserMode::Asleep, UserState::Asleep),
        (1, UserMode::Scanning, UserState::Scanning),
        (0, UserMode::Disabled, UserState::Disabled),
        (1, UserMode::Scanning, UserState::Disabled),
        (1, UserMode::Asleep, UserState::Disabled),
        (0, UserMode::Scanning, UserState::Scanning),
    ] {
        players[peer].rules().set_mode(mode);
        online.exchange();
        assert_eq!(each(&players, |it| it.rules().state()), [expected; 3], "{mode:?} on {peer}");
    }
}

#[test]
fn a_late_joiner_gets_the_state_and_none_of_the_signals() {
    let mut online = OnlineGame::new(1);
    let players = online.players_of(1);
    let doors = online.doors();
    let open = ActionSettings { uses: 3, ..press() };
    add_action(&doors, "open", &open);
    let coin = Door::spawn(online.levels[0], "Coin", AHEAD);
    coin.free_when_spent();
    online.settle();
    players[1].tap();
    online.exchange();
    players[0].rules().interact(coin.target(), "");
    online.levels[0].set_tags(players[0].user.id(), &["thief".into()]);
    players[0].ignored.replace(vec![doors[0].host]);

    let level = online.join();
    let late_player = player_of(level, 1);
    let late_door = Door::spawn(level, "Door", AHEAD);
    let late_open = late_door.add_action("open", open);
    let late_coin = Door::spawn(level, "Coin", AHEAD);
    online.settle();
    assert_eq!(doors[1].history.take(), [(1, false)]);
    assert_eq!(late_door.history.take(), [(1, true)]);
    assert_eq!(late_open.state.borrow().uses_left(), Some(2));
    assert_eq!(late_open.performed_count(), 0);
    assert!(!late_coin.is_in_tree());
    assert_eq!(late_player.user.state.borrow().settings.tags, ["thief"]);
    assert_eq!(*late_player.ignored.borrow(), [late_door.host]);
}

#[test]
fn the_server_refuses_a_door_that_it_has_out_of_reach() {
    let online = OnlineGame::new(1);
    let players = online.players_of(1);
    let doors = [
        Door::spawn(online.levels[0], "Door", AHEAD * 3.0),
        Door::spawn(online.levels[1], "Door", AHEAD),
    ];
    online.settle();
    players[1].tap();
    online.game.wait(1.5);
    assert_eq!(end_reasons(&players[1]), [RefusalReason::OutOfRange]);
    assert_eq!(counts(&doors), [0, 0]);
}

#[test]
fn a_user_that_is_hidden_from_a_client_is_not_named_to_it() {
    let online = OnlineGame::new(2);
    let players = online.players_of(1);
    let seats = add_action(&online.doors(), "sit", &ActionSettings { keep_slot: true, ..press() });
    let pawn = players[0].user.pawn();
    let filter = &online.levels[0].peer.machine.visibility_filter;
    filter.replace(Some(Box::new(move |node, peer| node != pawn || peer != 3)));
    online.settle();
    players[1].tap();
    online.exchange();
    assert_eq!(each(&seats, |seat| seat.users().len()), [1, 1, 0]);
    assert_eq!(each(&seats, |seat| seat.performed_count()), [1; 3]);
    assert_eq!(players[2].count_signals(&UserEvent::PerformedOnServer(seats[2].key)), 0);

    filter.take();
    online.settle();
    assert_eq!(seats[2].users(), ["Pawn1"]);
}

#[test]
fn a_saved_level_keeps_its_doors_and_loses_its_pickups_on_the_server_only() {
    let furnish = |level| {
        let coin = Door::spawn(level, "Coin", AHEAD);
        coin.free_when_spent();
        (Door::spawn(level, "Door", AHEAD), coin)
    };
    let played = OnlineGame::new(0);
    let player = player_of(played.levels[0], 0);
    let (door, coin) = furnish(played.levels[0]);
    player.rules().interact(door.target(), "");
    player.rules().interact(coin.target(), "");
    played.ticks(2);
    let saved = save_level(&played.levels[0], Tree::ROOT);
    assert_eq!(saved.removed, ["Coin"]);

    let online = OnlineGame::new(1);
    let copies = each(&online.levels, |level| furnish(*level));
    Door::spawn(online.levels[0], "Gate", AHEAD);
    online.settle();
    assert!(load_level(&online.levels[1], Tree::ROOT, &saved).is_err());
    let warnings = load_level(&online.levels[0], Tree::ROOT, &saved).unwrap();
    assert!(matches!(&warnings[..], [unsaved] if unsaved.contains("Gate/Use")), "{warnings:?}");
    online.exchange();
    for (door, coin) in copies {
        assert_eq!(door.history.take(), [(1, true)]);
        assert!(!coin.is_in_tree());
    }
}
