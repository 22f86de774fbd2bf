//! The order of an ending, and a client's requests played to a server.

use std::cell::RefCell;
use std::rc::Rc;

use ns_interaction::*;
use ns_settings::Variable;

use crate::stage::{Moment, SENSOR, Stage, hold, press};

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

/// A client and a server, each with one user and one actor that has this action.
fn linked(action: &ActionSettings) -> [Stage; 2] {
    [true, false].map(|is_client| {
        let stage = Stage::default();
        stage.is_client.set(is_client);
        let (user, thing) = (stage.add_user(), stage.add_thing(1.0, std::slice::from_ref(action)));
        user.sense(SENSOR, Vec::from_iter(is_client.then_some(thing)));
        stage
    })
}

/// Carries the client's requests over as bytes.
fn deliver(client: &Stage, server: &Stage) {
    for (_, event) in client.log.take() {
        if let Event::Request(request) = event {
            let bytes = postcard::to_stdvec(&request).expect("a request is plain data");
            server.rules(0).receive(postcard::from_bytes(&bytes).expect("it reads back"));
        }
    }
}

#[test]
fn a_client_predicts_the_bar_and_the_server_times_the_hold() {
    let [client, server] = linked(&hold(1.0));
    client.rules(0).press();
    let predicted = client.rules(0).run().unwrap();
    client.tick(30);
    assert!((predicted.borrow().progress - 0.5).abs() < 1e-6);
    client.tick(30);
    client.rules(0).release();
    assert_eq!((predicted.borrow().status, client.effects.borrow().len()), (Status::Sent, 0));

    deliver(&client, &server);
    server.tick(59);
    assert_eq!(server.effects.borrow().len(), 0);
    server.tick(1);
    assert_eq!(server.effects.borrow().len(), 1);
}

#[test]
fn a_clients_early_release_becomes_one_tap_on_the_server() {
    let [client, server] = linked(&ActionSettings { tap_action: "peek".into(), ..hold(1.0) });
    client.rules(0).press();
    client.rules(0).release();
    deliver(&client, &server);
    server.tick(90);
    let verbs: Vec<_> =
        server.effects.borrow().iter().map(|run| run.borrow().verb.clone()).collect();
    assert_eq!(verbs, ["peek"]);
}

#[test]
fn a_clients_presses_fill_the_servers_mash() {
    let [client, server] =
        linked(&ActionSettings { trigger: Trigger::Mash, mash_count: 3, ..press() });
    for effects in [0, 0, 1] {
        client.rules(0).press();
        deliver(&client, &server);
        assert_eq!(server.effects.borrow().len(), effects);
    }
}

#[test]
fn a_local_action_stays_on_the_client_and_cannot_be_asked_of_the_server() {
    let [client, server] = linked(&ActionSettings { authority: Authority::Local, ..press() });
    client.rules(0).press();
    deliver(&client, &server);
    let (target, action_id) = (ActorId(0).into(), "a".to_owned());
    let run = server.rules(0).receive(Request::Start { target, action_id, mash_as_hold: false });
    assert_eq!(run.unwrap().borrow().refusal, Some(Refusal::NotAllowed));
    assert_eq!([&client, &server].map(|stage| stage.effects.borrow().len()), [1, 0]);
}

#[test]
fn no_request_shortens_a_hold_or_ends_a_scripts_run() {
    let [_, server] = linked(&hold(1.0));
    let run = server.rules(0).interact(ActorId(0).into(), "a");
    for request in [Request::Mash, Request::Release, Request::Cancel] {
        server.rules(0).receive(request);
    }
    assert_eq!((run.borrow().status, run.borrow().progress), (Status::Running, 0.0));
}

#[test]
fn the_server_passes_on_only_small_finite_data() {
    let [client, server] = linked(&ActionSettings { trigger: Trigger::Manual, ..press() });
    client.rules(0).press();
    deliver(&client, &server);
    let good = Variable::Float(0.5);
    for data in [Variable::Float(f64::NAN), Variable::String("x".repeat(257)), good.clone()] {
        server.rules(0).receive(Request::Data(data));
    }
    let data = |(_, event)| if let Event::Data(_, data) = event { Some(data) } else { None };
    assert_eq!(server.log.take().into_iter().filter_map(data).collect::<Vec<_>>(), [good]);
}
