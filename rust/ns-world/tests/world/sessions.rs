//! Joining and leaving, control and relevance.

use ns_core::SERVER;
use ns_net::{Channel, Role, SceneTree, SessionEvent};
use ns_world::Simulated;

use crate::harness::{BAD_LINK, Game, Tree};
use crate::slider::Slider;

#[test]
fn a_late_joiner_gets_the_present_state() {
    let game = Game::new(0, BAD_LINK, 1);
    let on_server = Slider::spawn(&game.peer(SERVER), "Slider");
    on_server.move_by(1234);
    game.wait(1.0);
    let on_client = Slider::spawn(&game.join(), "Slider");
    assert_eq!(on_client.role(), Role::Waiting);
    game.wait(2.0);
    assert_eq!(on_client.position.get(), 1234);
}

#[test]
fn control_passes_from_one_client_to_another() {
    let game = Game::new(2, BAD_LINK, 2);
    let copies = Slider::spawn_everywhere(&game, "Slider", 2);
    game.wait(2.0);
    copies[0].give_to(3);
    game.wait(1.0);
    assert_eq!([copies[1].role(), copies[2].role()], [Role::Observer, Role::Owner]);

    copies[1].speed.set(1000);
    copies[2].speed.set(-1);
    game.wait(1.0);
    assert!((-60..0).contains(&copies[0].position.get()));
}

#[test]
fn a_node_that_the_server_lacks_is_the_clients_own_until_the_server_has_it() {
    let game = Game::new(1, BAD_LINK, 3);
    let on_client = Slider::spawn(&game.peer(2), "Slider");
    game.wait(2.0);
    assert_eq!(on_client.role(), Role::Authority);
    let _on_server = Slider::spawn(&game.peer(SERVER), "Slider");
    game.wait(2.0);
    assert_eq!(on_client.role(), Role::Observer);
}

#[test]
fn a_client_that_leaves_decides_for_itself_and_its_input_stops() {
    let game = Game::new(1, BAD_LINK, 4);
    let copies = Slider::spawn_everywhere(&game, "Slider", 2);
    copies[1].speed.set(5);
    game.wait(2.0);
    game.disconnect(2);
    game.wait(0.1);
    let position = copies[0].position.get();
    game.wait(1.0);
    assert!(position > 0);
    assert_eq!(copies[0].position.get(), position);
    assert_eq!(copies[1].role(), Role::Authority);
}

#[test]
fn a_body_is_hidden_beyond_the_relevance_distance_and_comes_back() {
    let game = Game::new(1, BAD_LINK, 5);
    game.peer(SERVER).machine.settings.borrow_mut().relevance_distance = 10.0;
    let _player = Slider::spawn_everywhere(&game, "Player", 2);
    let other = Slider::spawn_everywhere(&game, "Other", SERVER);
    let is_shown = || game.peer(2).tree.is_visible(other[1].node) == Some(true);
    game.wait(2.0);

    // What is relevant stays so for a tenth farther, and what is hidden stays so until it is in range.
    for (millimetres, is_relevant) in
        [(10_500, true), (11_500, false), (10_500, false), (9_500, true)]
    {
        other[0].move_by(millimetres - other[0].position.get());
        game.wait(1.0);
        assert_eq!(is_shown(), is_relevant, "at {millimetres} mm");
        assert_eq!(other[1].position.get() == millimetres && is_shown(), is_relevant);
    }
}

#[test]
fn a_client_learns_nothing_of_a_body_that_the_filter_keeps_from_it() {
    let game = Game::new(2, BAD_LINK, 6);
    let filter = Box::new(|_, peer| peer == 2);
    game.peer(SERVER).machine.visibility_filter.replace(Some(filter));
    let copies = Slider::spawn_everywhere(&game, "Secret", SERVER);
    copies[0].move_by(777);
    game.wait(2.0);
    assert_eq!([copies[1].position.get(), copies[2].position.get()], [777, 0]);
    assert_eq!(copies[2].role(), Role::Hidden);
}

#[test]
fn a_late_joiner_sets_aside_what_the_server_has_removed_for_good() {
    let game = Game::new(0, BAD_LINK, 7);
    let server = game.peer(SERVER);
    let coin = Slider::spawn(&server, "Coin");
    game.wait(0.1);
    coin.entity().network.remove_for_good(Tree::ROOT, 0);
    coin.entity().exit();
    server.tree.free(coin.node);
    game.wait(0.1);

    let client = game.join();
    let copy = Slider::spawn(&client, "Coin");
    game.wait(2.0);
    assert!(!client.tree.is_in_tree(copy.node));

    let _reloaded = Slider::spawn(&server, "Coin");
    game.wait(2.0);
    assert!(client.tree.is_in_tree(copy.node));
}

#[test]
fn a_flood_of_nonsense_is_refused_and_reported_once_a_second() {
    let game = Game::new(2, BAD_LINK, 9);
    let copies = Slider::spawn_everywhere(&game, "Slider", 2);
    game.wait(2.0);
    copies[1].speed.set(1);
    game.run(3.0, |peer, _| {
        if peer.id == 3 {
            for _ in 0..20 {
                peer.machine.send(SERVER, Channel::Stream, &[0xff; 40]);
            }
        }
    });
    let server = game.peer(SERVER);
    let is_report =
        |event: &&SessionEvent| matches!(event, SessionEvent::PacketRefused { peer: 3, .. });
    assert_eq!(server.machine.events.borrow().iter().filter(is_report).count(), 3);
    assert!(server.session.statistics().refusals > 2000);
    assert!(copies[0].position.get() > 150, "the honest client plays on");
}
