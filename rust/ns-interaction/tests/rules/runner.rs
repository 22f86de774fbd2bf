//! The order of an ending.

use std::cell::RefCell;
use std::rc::Rc;

use ns_interaction::*;

use crate::stage::{Moment, Stage, hold, press};

#[test]
fn a_success_claims_executes_spends_frees_and_only_then_emits() {
    let stage = Stage::default();
    let (user, lever) = (stage.add_user(), stage.add_thing(1.0, &[hold(0.5)]));
    let seen = Rc::new(RefCell::new(Vec::new()));
    let notes = seen.clone();
    stage.script.replace(Some(Rc::new(move |stage, moment| {
        let name = match moment {
            Moment::Effect => "effect",
            Moment::Event(Event::Interacted(_)) => "interacted",
            Moment::Event(Event::Finished(_)) => "finished",
            _ => return true,
        };
        let action = stage.actions.borrow()[0].borrow().clone();
        notes.borrow_mut().push((name, action.slots.len(), action.state.used));
        true
    })));
    user.interact(lever, "");
    stage.tick(30);
    assert_eq!(*seen.borrow(), [("effect", 1, 0), ("interacted", 0, 1), ("finished", 0, 1)]);
}

#[test]
fn nobody_takes_the_last_use_from_inside_its_effect() {
    let stage = Stage::default();
    let coin = stage.add_thing(1.0, &[ActionSettings { uses: 1, max_users: 2, ..press() }]);
    let first = stage.add_user();
    stage.add_user();
    stage.script.replace(Some(Rc::new(move |stage, moment| {
        if matches!(moment, Moment::Effect) {
            assert_eq!(stage.rules(1).interact(coin, "a").borrow().refusal, Some(Refusal::InUse));
        }
        true
    })));
    assert_eq!(first.interact(coin, "a").borrow().status, Status::Succeeded);
    assert_eq!(stage.effects.borrow().len(), 1);
}
