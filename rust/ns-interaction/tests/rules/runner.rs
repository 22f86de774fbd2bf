//! The order of the steps in which a run succeeds.

use std::cell::RefCell;
use std::rc::Rc;

use ns_interaction::*;

use crate::test_game::{ScriptCall, TestGame, hold, press};

#[test]
fn a_success_claims_executes_spends_frees_and_only_then_emits() {
    let game = TestGame::default();
    let user = game.add_user();
    let lever = game.add_actor(1.0, &[hold(0.5)]);
    let seen = Rc::new(RefCell::new(Vec::new()));
    let notes = seen.clone();
    game.script.replace(Some(Rc::new(move |game, call| {
        let name = match call {
            ScriptCall::Effect => "effect",
            ScriptCall::Event(UserEvent::Interacted(_)) => "interacted",
            ScriptCall::Event(UserEvent::Finished(_)) => "finished",
            _ => return true,
        };
        let action = game.actions.borrow()[0].clone();
        let action = action.borrow();
        notes.borrow_mut().push((name, action.slots.len(), action.state.used));
        true
    })));
    user.interact(lever, "");
    game.tick(30);
    assert_eq!(*seen.borrow(), [("effect", 1, 0), ("interacted", 0, 1), ("finished", 0, 1)]);
}

#[test]
fn nobody_takes_the_last_use_from_inside_its_effect() {
    let game = TestGame::default();
    let coin = game.add_actor(1.0, &[ActionSettings { uses: 1, max_users: 2, ..press() }]);
    let first = game.add_user();
    game.add_user();
    game.script.replace(Some(Rc::new(move |game, call| {
        if matches!(call, ScriptCall::Effect) {
            assert_eq!(game.rules(1).interact(coin, "a").borrow().refusal, Some(Refusal::InUse));
        }
        true
    })));
    assert_eq!(first.interact(coin, "a").borrow().status, RunStatus::Succeeded);
    assert_eq!(game.effects.borrow().len(), 1);
}
