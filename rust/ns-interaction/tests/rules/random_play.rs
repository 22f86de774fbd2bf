//! Plays random steps against the rules, from outside and from inside every script that it calls.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Vec3;
use ns_core::ObjectId;
use ns_interaction::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::test_game::{RunCell, SENSOR, TestGame, start_request};

const USERS: usize = 3;
const ACTORS: usize = 3;
const ACTIONS_EACH: usize = 2;

#[derive(Clone, Copy, Debug)]
enum PlayerStep {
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
    SetMode(UserMode),
    Walk(f32),
    ExitWorld,
    EnterWorld,
    Free(usize),
    Enable(usize, bool),
    /// From inside a script: answer no.
    Deny,
}

fn step() -> impl Strategy<Value = (usize, PlayerStep)> {
    let actor = 0..ACTORS;
    let id = || select(&["", "a", "b", "c"][..]);
    let modes = &[UserMode::Asleep, UserMode::Suppressed, UserMode::Disabled][..];
    let common = &[
        PlayerStep::Press,
        PlayerStep::Press,
        PlayerStep::Release,
        PlayerStep::SetMode(UserMode::Scanning),
    ][..];
    let rare = &[
        PlayerStep::Cancel,
        PlayerStep::Interrupt,
        PlayerStep::Pause,
        PlayerStep::ExitWorld,
        PlayerStep::Deny,
    ][..];
    let step = prop_oneof![
        16 => (1..12_usize).prop_map(PlayerStep::Tick),
        32 => select(common),
        10 => select(&[PlayerStep::Complete, PlayerStep::LeaveSeats, PlayerStep::EnterWorld][..]),
        7 => select(rare),
        4 => (-2..3_i64).prop_map(PlayerStep::Cycle),
        10 => proptest::option::weighted(0.9, actor.clone()).prop_map(PlayerStep::Look),
        8 => (actor.clone(), id()).prop_map(|(actor, id)| PlayerStep::Interact(actor, id)),
        4 => (actor.clone(), id()).prop_map(|(actor, id)| PlayerStep::Receive(actor, id)),
        2 => select(&[0.0, 0.2][..]).prop_map(PlayerStep::Verb),
        2 => select(modes).prop_map(PlayerStep::SetMode),
        2 => select(&[0.0, 0.0, 9.0][..]).prop_map(PlayerStep::Walk),
        2 => (0..ACTORS * ACTIONS_EACH, any::<bool>()).prop_map(|(at, on)| PlayerStep::Enable(at, on)),
        1 => actor.prop_map(PlayerStep::Free),
    ];
    (0..USERS, step)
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
            min_users, keep_slot, tap_action: tap_action.into(), ..Default::default()
        }
    }
}

/// Takes a step. A run that it is handed goes into `asked`.
fn apply(game: &TestGame, (index, step): (usize, PlayerStep), asked: &RefCell<Vec<RunCell>>) {
    let user = game.rules(index);
    let target = |actor: usize| Target::from(ActorId(ObjectId((actor * ACTIONS_EACH) as u64)));
    let keep = |run: RunCell| asked.borrow_mut().push(run);
    match step {
        PlayerStep::Tick(count) => game.tick(count),
        PlayerStep::Press => user.press(),
        PlayerStep::Release => user.release(),
        PlayerStep::Cycle(steps) => user.cycle(steps),
        PlayerStep::Look(actor) => {
            user.sense(SENSOR, actor.map(target).as_slice());
            user.refresh();
        }
        PlayerStep::Interact(actor, id) => keep(user.interact(target(actor), id)),
        PlayerStep::Receive(actor, id) => {
            user.handle_client_request(start_request(target(actor), id)).map(keep);
        }
        PlayerStep::Verb(duration) => {
            let run = Run::of_verb(
                UserId(ObjectId(index as u64)),
                "eat".into(),
                Some(ObjectId(0)),
                duration,
            );
            let run = game.new_run(run);
            user.start_verb(&run);
            keep(run);
        }
        PlayerStep::Cancel => user.run().iter().for_each(|run| user.stop(run, Refusal::Released)),
        PlayerStep::Interrupt => user.interrupt(),
        PlayerStep::Complete => {
            let manual = user.run().filter(|run| run.borrow().trigger == Trigger::Manual);
            manual.iter().for_each(|run| user.complete(run));
        }
        PlayerStep::LeaveSeats => user.vacate_all(),
        PlayerStep::Pause => user.cancel_hold(),
        PlayerStep::SetMode(mode) => user.set_mode(mode),
        PlayerStep::Walk(place) => game.users.borrow_mut()[index].1 = Vec3::Z * place,
        PlayerStep::ExitWorld => user.exit_world(),
        PlayerStep::EnterWorld => user.enter_world(),
        PlayerStep::Free(actor) => drop(game.actors.borrow_mut().remove(&target(actor).actor)),
        PlayerStep::Enable(at, on) => game.actions.borrow()[at].borrow_mut().state.is_enabled = on,
        PlayerStep::Deny => {}
    }
}

/// Every slot has a run or a seat behind it, and no limit is passed.
fn check_slots(game: &TestGame) {
    for (key, action) in game.actions.borrow().iter().enumerate() {
        let key = ActionKey(ObjectId(key as u64));
        let action = action.borrow();
        let settings = &action.settings;
        assert!(action.slots.len() as u32 <= settings.max_users.max(settings.min_users));
        assert!(settings.uses == 0 || action.state.used <= settings.uses, "a use too many");
        assert!((0.0..=1.0).contains(&action.state.progress));
        for slot in &action.slots {
            let user = game.users.borrow()[slot.user.0.0 as usize].0.clone();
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
fn check_history(game: &TestGame, asked: &[RunCell]) {
    let log = game.log.borrow();
    let effects = game.effects.borrow();
    let mut balances = BTreeMap::new();
    let mut started = Vec::new();
    let mut finished = Vec::new();
    let mut interacted = Vec::new();
    for (user, event) in log.iter() {
        let mut shift = |kind, actor, step: i32| {
            let balance = balances.entry((kind, *user, actor)).or_insert(0);
            *balance += step;
            assert!((0..=1).contains(balance), "{kind} out of turn");
        };
        match event {
            UserEvent::Entered(actor) => shift("enter", actor.0, 1),
            UserEvent::Exited(actor) => shift("enter", actor.0, -1),
            UserEvent::Focused(actor) => shift("focus", actor.0, 1),
            UserEvent::Unfocused(actor) => shift("focus", actor.0, -1),
            UserEvent::Occupied(action) => shift("seat", action.0, 1),
            UserEvent::Vacated(action) => shift("seat", action.0, -1),
            UserEvent::Started(run) => started.push(run.clone()),
            UserEvent::Finished(run) => finished.push(run.clone()),
            UserEvent::Interacted(run) => interacted.push(run.clone()),
            _ => {}
        }
    }
    assert!(balances.values().all(|balance| *balance == 0), "left open: {balances:?}");
    let count = |runs: &[RunCell], run| runs.iter().filter(|other| Rc::ptr_eq(other, run)).count();
    for run in asked.iter().chain(&started).chain(&finished) {
        assert!(run.borrow().is_over());
        assert_eq!(count(&finished, run), 1, "endings of {run:?}");
        assert_eq!(count(&started, run), usize::from(run.borrow().status != RunStatus::Refused));
    }
    for run in effects.iter() {
        assert_eq!(count(&effects, run), 1, "a double effect");
        assert_eq!(run.borrow().status, RunStatus::Succeeded);
        assert_eq!(count(&interacted, run), usize::from(run.borrow().offer.is_some()));
    }
    for (key, action) in game.actions.borrow().iter().enumerate() {
        let is_its =
            |run: &&RunCell| run.borrow().action() == Some(ActionKey(ObjectId(key as u64)));
        assert_eq!(effects.iter().filter(is_its).count(), action.borrow().state.used as usize);
        assert!(action.borrow().slots.is_empty(), "a slot outlived every user");
    }
}

#[test]
fn random_play_leaves_no_double_effect_stuck_slot_or_run_without_one_ending() {
    let config = Config { cases: 3000, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let actions = vec(action(), ACTORS * ACTIONS_EACH);
    // Each interference waits for so many script calls after the one before.
    let interference = vec((0..40_u32, step()), 0..40);
    let successes = Cell::new(0);
    let play = |(actions, steps, interference): (Vec<_>, Vec<_>, Vec<(u32, _)>)| {
        let game = TestGame::default();
        (0..USERS).for_each(|_| drop(game.add_user()));
        actions.chunks(ACTIONS_EACH).for_each(|actions| _ = game.add_actor(1.0, actions));
        let asked = Rc::new(RefCell::new(Vec::new()));
        let waiting = RefCell::new(interference);
        let asked_inside = asked.clone();
        game.script.replace(Some(Rc::new(move |game, _| {
            let due = waiting.borrow_mut().pop_if(|(wait, _)| {
                *wait = wait.saturating_sub(1);
                *wait == 0
            });
            match due {
                None | Some((_, (_, PlayerStep::Tick(_)))) => true,
                Some((_, (_, PlayerStep::Deny))) => false,
                Some((_, step)) => {
                    apply(game, step, &asked_inside);
                    true
                }
            }
        })));
        for step in steps {
            apply(&game, step, &asked);
            check_slots(&game);
        }
        game.script.take();
        for user in (0..USERS).map(|index| game.rules(index)) {
            user.exit_world();
            user.vacate_all();
        }
        check_history(&game, &asked.borrow());
        successes.set(successes.get() + game.effects.borrow().len());
        Ok(())
    };
    runner.run(&(actions, vec(step(), 0..150), interference), play).unwrap();
    assert!(successes.get() > 3000, "only {} effects: the play is too tame", successes.get());
}
