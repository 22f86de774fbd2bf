//! Throws random deeds at the runner, from outside and from inside every script that it calls.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Vec3;
use ns_interaction::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::stage::{Handle, SENSOR, Stage};

const USERS: usize = 3;
const THINGS: usize = 3;
const ACTIONS_EACH: usize = 2;

#[derive(Clone, Copy, Debug)]
enum Deed {
    Tick(usize),
    Press,
    Release,
    Cycle(i64),
    Look(Option<usize>),
    Interact(usize, &'static str),
    Receive(usize, &'static str),
    Verb(f32),
    Cancel,
    Interrupt,
    Complete,
    LeaveSeats,
    Pause,
    SetMode(Mode),
    Walk(f32),
    Depart,
    Arrive,
    Free(usize),
    Enable(usize, bool),
    /// From inside a script: answer no.
    Deny,
}

fn deed() -> impl Strategy<Value = (usize, Deed)> {
    let (thing, id) = (0..THINGS, || select(&["", "a", "b", "c"][..]));
    let modes = &[Mode::Asleep, Mode::Suppressed, Mode::Disabled][..];
    let common = &[Deed::Press, Deed::Press, Deed::Release, Deed::SetMode(Mode::Scanning)][..];
    let rare = &[Deed::Cancel, Deed::Interrupt, Deed::Pause, Deed::Depart, Deed::Deny][..];
    let deed = prop_oneof![
        16 => (1..12_usize).prop_map(Deed::Tick),
        32 => select(common),
        10 => select(&[Deed::Complete, Deed::LeaveSeats, Deed::Arrive][..]),
        7 => select(rare),
        4 => (-2..3_i64).prop_map(Deed::Cycle),
        10 => proptest::option::weighted(0.9, thing.clone()).prop_map(Deed::Look),
        8 => (thing.clone(), id()).prop_map(|(thing, id)| Deed::Interact(thing, id)),
        4 => (thing.clone(), id()).prop_map(|(thing, id)| Deed::Receive(thing, id)),
        2 => select(&[0.0, 0.2][..]).prop_map(Deed::Verb),
        2 => select(modes).prop_map(Deed::SetMode),
        2 => select(&[0.0, 0.0, 9.0][..]).prop_map(Deed::Walk),
        2 => (0..THINGS * ACTIONS_EACH, any::<bool>()).prop_map(|(at, on)| Deed::Enable(at, on)),
        1 => thing.prop_map(Deed::Free),
    ];
    (0..USERS, deed)
}

prop_compose! {
    pub fn action()(
        trigger in select(
            &[Trigger::Press, Trigger::Hold, Trigger::Mash, Trigger::Auto, Trigger::Manual][..]
        ),
        duration in select(&[0.0, 0.05, 0.3][..]),
        tap_action in select(&["", "b", "c"][..]),
        (cooldown, keep_progress) in (select(&[0.0, 0.1][..]), select(&[0.0, 0.2][..])),
        (uses, mash_count, cancel_on) in (0..4_u32, 1..4_u32, 0..32_u32),
        (max_users, min_users) in (1..4_u32, select(&[1, 1, 2][..])),
        keep_slot in proptest::bool::weighted(0.3),
    ) -> ActionSettings {
        ActionSettings {
            trigger, duration, cooldown, keep_progress, uses, mash_count, cancel_on, max_users,
            min_users, keep_slot, tap_action: tap_action.to_owned(), ..Default::default()
        }
    }
}

/// Does a deed. A run that it is handed goes into `asked`.
fn apply(stage: &Stage, (index, deed): (usize, Deed), asked: &RefCell<Vec<Handle>>) {
    let user = stage.rules(index);
    let target = |thing: usize| Target::from(ActorId((thing * ACTIONS_EACH) as u64));
    let keep = |run: Handle| asked.borrow_mut().push(run);
    match deed {
        Deed::Tick(count) => stage.tick(count),
        Deed::Press => user.press(),
        Deed::Release => user.release(),
        Deed::Cycle(steps) => user.cycle(steps),
        Deed::Look(thing) => {
            user.sense(SENSOR, thing.map(target).as_slice());
            user.refresh();
        }
        Deed::Interact(thing, id) => keep(user.interact(target(thing), id)),
        Deed::Receive(thing, id) => {
            user.receive(Request::start(target(thing), id)).map(keep);
        }
        Deed::Verb(duration) => {
            let run = Run::of_verb(UserId(index as u64), "eat".into(), Some(ObjectId(0)), duration);
            let run = stage.new_run(run);
            user.start_verb(&run);
            keep(run);
        }
        Deed::Cancel => user.run().iter().for_each(|run| user.stop(run, Refusal::Released)),
        Deed::Interrupt => user.interrupt(),
        Deed::Complete => {
            let manual = user.run().filter(|run| run.borrow().trigger == Trigger::Manual);
            manual.iter().for_each(|run| user.complete(run));
        }
        Deed::LeaveSeats => user.leave_seats(),
        Deed::Pause => user.lose_key(),
        Deed::SetMode(mode) => user.set_mode(mode),
        Deed::Walk(place) => stage.users.borrow_mut()[index].1 = Vec3::Z * place,
        Deed::Depart => user.depart(),
        Deed::Arrive => user.arrive(),
        Deed::Free(thing) => drop(stage.things.borrow_mut().remove(&target(thing).actor)),
        Deed::Enable(at, on) => stage.actions.borrow()[at].borrow_mut().state.is_enabled = on,
        Deed::Deny => {}
    }
}

/// Every slot has a run or a seat behind it, and no limit is passed.
fn check_slots(stage: &Stage) {
    for (key, action) in stage.actions.borrow().iter().enumerate() {
        let (key, action) = (ActionKey(key as u64), action.borrow());
        let settings = &action.settings;
        assert!(action.slots.len() as u32 <= settings.max_users.max(settings.min_users));
        assert!(settings.uses == 0 || action.state.used <= settings.uses, "a use too many");
        assert!((0.0..=1.0).contains(&action.state.progress));
        for slot in &action.slots {
            let user = stage.users.borrow()[slot.user.0 as usize].0.clone();
            let user = user.borrow();
            let is_working =
                user.run.as_ref().is_some_and(|run| run.borrow().action() == Some(key));
            assert!(
                if slot.is_kept { user.seats.contains(&key) } else { is_working },
                "stuck slot"
            );
        }
    }
}

/// Each run ended once, had at most one effect, and each "on" event has its "off".
fn check_history(stage: &Stage, asked: &[Handle]) {
    let (log, effects) = (stage.log.borrow(), stage.effects.borrow());
    let mut balances = BTreeMap::new();
    let (mut started, mut finished, mut interacted) = (Vec::new(), Vec::new(), Vec::new());
    for (user, event) in log.iter() {
        let mut shift = |kind, thing, step: i32| {
            let balance = balances.entry((kind, *user, thing)).or_insert(0);
            *balance += step;
            assert!((0..=1).contains(balance), "{kind} out of turn");
        };
        match event {
            Event::Entered(actor) => shift("enter", actor.0, 1),
            Event::Exited(actor) => shift("enter", actor.0, -1),
            Event::Focused(actor) => shift("focus", actor.0, 1),
            Event::Unfocused(actor) => shift("focus", actor.0, -1),
            Event::Occupied(action) => shift("seat", action.0, 1),
            Event::Vacated(action) => shift("seat", action.0, -1),
            Event::Started(run) => started.push(run.clone()),
            Event::Finished(run) => finished.push(run.clone()),
            Event::Interacted(run) => interacted.push(run.clone()),
            _ => {}
        }
    }
    assert!(balances.values().all(|balance| *balance == 0), "left open: {balances:?}");
    let count = |runs: &[Handle], run| runs.iter().filter(|other| Rc::ptr_eq(other, run)).count();
    for run in asked.iter().chain(&started).chain(&finished) {
        assert!(run.borrow().is_over());
        assert_eq!(count(&finished, run), 1, "endings of {run:?}");
        assert_eq!(count(&started, run), usize::from(run.borrow().status != Status::Refused));
    }
    for run in effects.iter() {
        assert_eq!(count(&effects, run), 1, "a double effect");
        assert_eq!(run.borrow().status, Status::Succeeded);
        assert_eq!(count(&interacted, run), usize::from(run.borrow().offer.is_some()));
    }
    for (key, action) in stage.actions.borrow().iter().enumerate() {
        let is_its = |run: &&Handle| run.borrow().action() == Some(ActionKey(key as u64));
        assert_eq!(effects.iter().filter(is_its).count(), action.borrow().state.used as usize);
        assert!(action.borrow().slots.is_empty(), "a slot outlived every user");
    }
}

#[test]
fn random_play_leaves_no_double_effect_stuck_slot_or_run_without_one_ending() {
    let config = Config { cases: 3000, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let actions = vec(action(), THINGS * ACTIONS_EACH);
    // Each interference waits for so many script calls after the one before.
    let interference = vec((0..40_u32, deed()), 0..40);
    let successes = Cell::new(0);
    let play = |(actions, deeds, interference): (Vec<_>, Vec<_>, Vec<(u32, _)>)| {
        let stage = Stage::default();
        (0..USERS).for_each(|_| drop(stage.add_user()));
        actions.chunks(ACTIONS_EACH).for_each(|actions| _ = stage.add_thing(1.0, actions));
        let asked = Rc::new(RefCell::new(Vec::new()));
        let (waiting, asked_inside) = (RefCell::new(interference), asked.clone());
        stage.script.replace(Some(Rc::new(move |stage, _| {
            let due = waiting.borrow_mut().pop_if(|(wait, _)| {
                *wait = wait.saturating_sub(1);
                *wait == 0
            });
            match due {
                None | Some((_, (_, Deed::Tick(_)))) => true,
                Some((_, (_, Deed::Deny))) => false,
                Some((_, deed)) => {
                    apply(stage, deed, &asked_inside);
                    true
                }
            }
        })));
        for deed in deeds {
            apply(&stage, deed, &asked);
            check_slots(&stage);
        }
        stage.script.take();
        for user in (0..USERS).map(|index| stage.rules(index)) {
            user.depart();
            user.leave_seats();
        }
        check_history(&stage, &asked.borrow());
        successes.set(successes.get() + stage.effects.borrow().len());
        Ok(())
    };
    runner.run(&(actions, vec(deed(), 0..150), interference), play).unwrap();
    assert!(successes.get() > 3000, "only {} effects: the play is too tame", successes.get());
}
