//! Slots that are kept, and the characters that sit in them.

use std::cell::Cell;
use std::rc::Rc;

use ns_core::{ObjectId, SeatChange};
use ns_interaction::{ActionSettings, SceneUser, SeatedCharacter, UserEvent, follow_seat};

use super::{Level, OnlineGame, Player, add_action, each, player_of, press};

fn seat() -> ActionSettings {
    ActionSettings { keep_slot: true, ..press() }
}

/// A character that only knows where it sits.
struct Sitter {
    user: Rc<SceneUser<&'static Level>>,
    seat: Cell<Option<ObjectId>>,
    has_room: Cell<bool>,
}

impl Sitter {
    fn of(level: &Level, player: &Player) -> Rc<Self> {
        let user = player.user.clone();
        let sitter = Rc::new(Self { user, seat: Cell::default(), has_room: Cell::new(true) });
        level.characters.borrow_mut().insert(player.user.pawn(), sitter.clone());
        sitter
    }
}

impl SeatedCharacter for Sitter {
    fn seat(&self) -> Option<ObjectId> {
        self.seat.get()
    }

    fn read_written_position(&self) {}

    fn sit(&self, seat: ObjectId) {
        self.seat.set(Some(seat));
    }

    fn can_find_exit(&self) -> bool {
        true
    }

    fn try_leave_seat(&self, exits: &[ObjectId]) -> bool {
        if self.has_room.get() {
            self.force_leave_seat(exits);
        }
        self.has_room.get()
    }

    fn force_leave_seat(&self, _: &[ObjectId]) {
        self.seat.take();
    }

    fn announce_seat(&self) {
        follow_seat(std::slice::from_ref(&self.user), SeatChange::Played);
    }

    fn ignoring_detach(&self, signal: Box<dyn FnOnce() + '_>) {
        signal();
    }

    fn intercepting_attach(&self, signal: Box<dyn FnOnce() + '_>) -> Option<ObjectId> {
        signal();
        None
    }
}

#[test]
fn a_seat_shows_its_user_once_that_pawn_has_spawned() {
    let online = OnlineGame::new(1);
    let host_player = player_of(online.levels[0], 0);
    let doors = online.doors();
    let seats = add_action(&doors, "sit", &seat());
    online.ticks(3);
    host_player.rules().interact(doors[0].target(), "");
    online.settle();
    let copy = player_of(online.levels[1], 0);
    online.settle();
    assert_eq!(each(&seats[1].state.borrow().slots, |slot| slot.user), [copy.user.id()]);
}

#[test]
fn a_release_with_no_room_is_refused_and_a_disconnect_frees_the_seat_anyway() {
    let online = OnlineGame::new(2);
    let players = online.players_of(1);
    let doors = online.doors();
    let seats = add_action(&doors, "sit", &seat());
    seats[0].edit(|action| action.seat = Some(doors[0].host));
    let sitter = Sitter::of(online.levels[0], &players[0]);
    online.settle();
    players[1].tap();
    online.exchange();
    assert_eq!(sitter.seat(), Some(doors[0].host));

    sitter.has_room.set(false);
    assert!(seats[1].release(&players[1]), "the client has asked");
    online.exchange();
    let refusals =
        |peer: usize| players[peer].count_signals(&UserEvent::ReleaseRefused(seats[peer].key));
    assert_eq!([0, 1, 2].map(refusals), [1, 1, 0]);
    assert_eq!(each(&seats, |seat| seat.users()), [["Pawn1"]; 3]);

    online.game.disconnect(2);
    online.exchange();
    assert_eq!(sitter.seat(), None);
    assert_eq!(each(&seats, |seat| seat.users().len()), [0; 3]);
}

#[test]
fn the_slot_follows_a_character_that_a_script_puts_in_a_taken_seat() {
    let online = OnlineGame::new(1);
    let players = [online.players_of(0), online.players_of(1)];
    let sitters = each(&players, |copies| Sitter::of(online.levels[0], &copies[0]));
    let doors = online.doors();
    let seats = add_action(&doors, "sit", &seat());
    seats[0].edit(|action| action.seat = Some(doors[0].host));
    online.settle();
    for (sitter, name) in sitters.iter().zip(["Pawn0", "Pawn1"]) {
        sitter.sit(doors[0].host);
        sitter.announce_seat();
        online.exchange();
        assert_eq!(each(&seats, |seat| seat.users()), [[name]; 2]);
    }
    assert_eq!(sitters[0].seat(), None, "the first has had to get out");
}
