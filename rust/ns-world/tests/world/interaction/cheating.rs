//! What the server does with a client that has changed its own game, or writes its own requests.

use std::rc::Rc;

use glam::Affine3A;
use ns_core::{SERVER, Variable};
use ns_interaction::{ActionSettings, Trigger, UserEvent};
use ns_net::{Channel, Message, NetId, SessionEvent};

use super::random_play::SeededRandom;
use super::{AHEAD, Door, OnlineGame, add_action, counts, each, hold, press};

// The numbers of the requests on the wire.
const START: u8 = 0;
const RELEASE: u8 = 1;
const MASH: u8 = 2;
const CANCEL: u8 = 3;
const SELECT: u8 = 4;
const DATA: u8 = 5;

// A client numbers its nodes as they come: the first player, then the door.
const PLAYER: NetId = 1;
const DOOR: NetId = 2;

/// A move in a minigame, which is the bool `true`.
const MOVE: [u8; 3] = [DATA, 0, 1];

/// A text on the wire: its length, seven bits to a byte, and then its bytes.
fn text(text: &str) -> Vec<u8> {
    let length = match text.len() {
        short @ ..128 => vec![short as u8],
        long => vec![long as u8 | 128, (long >> 7) as u8],
    };
    [&length[..], text.as_bytes()].concat()
}

fn start(action_id: &str) -> Vec<u8> {
    [vec![START], text("@/Door/Use"), vec![0], text(action_id), vec![0, 0, 0]].concat()
}

fn selection(action_id: &str) -> Vec<u8> {
    [vec![SELECT, 1], text("@/Door/Use"), vec![0], text(action_id)].concat()
}

impl OnlineGame {
    /// Sends any bytes from the client at `index` to the server's copy of one of its nodes.
    fn send(&self, index: usize, node: NetId, request: &[u8]) {
        let packet = Message::ToNode(node, request.to_vec()).to_packet();
        self.levels[index].peer.machine.send(SERVER, Channel::Messages, &packet);
    }

    fn refusal_count(&self) -> i64 {
        self.levels[0].peer.session.statistics().refusals
    }

    /// Takes the moves that the server's minigames have been given.
    fn take_moves(&self) -> Vec<Variable> {
        let data_of =
            |(_, event)| if let UserEvent::Data(_, data) = event { Some(data) } else { None };
        self.levels[0].signals.take().into_iter().filter_map(data_of).collect()
    }
}

#[test]
fn nothing_that_a_client_does_finishes_a_hold_early() {
    let online = OnlineGame::new(1);
    let players = online.players_of(1);
    let doors = online.doors();
    let holds = add_action(&doors, "hold", &hold(3.0));
    online.settle();
    holds[1].edit(|action| action.settings = Rc::new(hold(0.05)));
    players[1].rules().press();
    online.game.wait(0.1);
    players[1].rules().release();
    online.exchange();
    for request in [vec![MASH], vec![MASH], MOVE.to_vec(), start("hold")] {
        online.send(1, PLAYER, &request);
    }
    online.game.wait(2.0);
    assert_eq!((doors[0].count.get(), players[0].is_busy()), (0, true));
    online.send(1, PLAYER, &[RELEASE]);
    online.send(1, PLAYER, &[CANCEL]);
    online.game.wait(2.0);
    assert_eq!(counts(&doors), [0, 0]);
}

#[test]
fn a_request_for_anothers_pawn_or_to_an_actor_is_refused() {
    let online = OnlineGame::new(2);
    let players = online.players_of(1);
    let doors = online.doors();
    online.settle();
    online.send(2, PLAYER, &start("use"));
    // From the server, this message would disable the door.
    online.send(1, DOOR, &[1, 0, 0, 0]);
    players[2].give_to(3);
    online.ticks(3);
    players[2].tap();
    online.exchange();
    assert_eq!((doors[0].count.get(), doors[0].actor.state.borrow().is_enabled), (0, true));
    assert!(online.refusal_count() >= 3);

    online.send(1, PLAYER, &start("use"));
    online.exchange();
    assert_eq!(doors[0].count.get(), 1, "the same bytes from the right peer count");
}

#[test]
fn large_endless_and_random_requests_do_no_harm() {
    let online = OnlineGame::new(2);
    let cheat = online.players_of(1)[1].clone();
    let doors = online.doors();
    let honest = online.players_of(2)[2].clone();
    add_action(
        &doors,
        "pick",
        &ActionSettings { trigger: Trigger::Manual, max_users: 2, ..press() },
    );
    online.settle();
    cheat.tap();

    let not_a_number = [&[DATA, 2][..], &f64::NAN.to_le_bytes()].concat();
    for request in
        [not_a_number, start(&"x".repeat(300)), start(&"x".repeat(9000)), vec![99], vec![]]
    {
        online.send(1, PLAYER, &request);
    }
    let whole = start("pick");
    for length in 0..whole.len() {
        online.send(1, PLAYER, &whole[..length]);
    }
    online.exchange();
    assert_eq!(online.refusal_count(), 5 + whole.len() as i64);
    assert_eq!(online.take_moves(), []);

    let events = &online.levels[0].peer.machine.events;
    events.take();
    for _ in 0..300 {
        for _ in 0..10 {
            online.send(1, PLAYER, &MOVE);
        }
        online.ticks(1);
    }
    online.exchange();
    // Of 3,000 moves in 5 s, a burst of 600 passes, and then 120 a second for at most 5.5 s.
    let move_count = online.take_moves().len();
    assert!((600..=600 + 660).contains(&move_count), "{move_count}");
    let is_complaint = |event: &SessionEvent| matches!(event, SessionEvent::PacketRefused { .. });
    let complaint_count = events.take().into_iter().filter(is_complaint).count();
    assert!((1..=6).contains(&complaint_count), "{complaint_count}");

    let mut random = SeededRandom::new(1);
    honest.tap();
    for tick in 0..300 {
        let mut request = [start("pick"), selection("pick"), MOVE.to_vec()][tick % 3].clone();
        for byte_count in [8, 256] {
            let index = random.below(request.len());
            request[index] = random.below(byte_count) as u8;
        }
        online.send(1, PLAYER, &request);
        online.ticks(1);
    }
    online.take_moves();
    let honest_move = Variable::String("honest".into());
    honest.rules().send_data(honest_move.clone());
    online.exchange();
    assert_eq!(online.take_moves().iter().filter(|data| **data == honest_move).count(), 1);
    assert_eq!(doors[0].count.get(), 0);
}

#[test]
fn selecting_a_far_actor_does_not_enter_it() {
    let online = OnlineGame::new(1);
    let players = online.players_of(1);
    let doors = each(&online.levels, |level| Door::spawn(level, "Door", AHEAD * 30.0));
    let entries = || players[0].count_signals(&UserEvent::Entered(doors[0].actor.id()));
    online.settle();
    online.send(1, PLAYER, &selection("use"));
    online.exchange();
    assert_eq!(entries(), 0);
    online.levels[0].peer.tree.set_pose(doors[0].host, Affine3A::from_translation(AHEAD));
    online.ticks(3);
    assert_eq!(entries(), 1);
}
