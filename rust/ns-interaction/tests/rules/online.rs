//! A client and a server, with bytes between them.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use glam::Vec3;
use ns_core::{ObjectId, Variable};
use ns_interaction::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::test_game::{RunCell, SENSOR, ScriptCall, TestGame, hold, press, start_request};

const ACTOR: Target = Target { actor: ActorId(ObjectId(0)), part: None };

fn encode(message: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("plain data has an encoding")
}

fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("the other side wrote it")
}

/// Each side has one user, and one actor with these actions.
pub struct ClientAndServer {
    pub client: TestGame,
    pub server: TestGame,
    /// The ticks that each new message takes. None overtakes another.
    lag: usize,
    now: usize,
    /// The messages on their way, each with the tick on which it arrives.
    to_server: VecDeque<(usize, Vec<u8>)>,
    to_client: VecDeque<(usize, Vec<u8>)>,
    run_reports: usize,
    /// The client's runs and the server's, as they finish.
    endings: [Vec<RunCell>; 2],
}

impl ClientAndServer {
    pub fn new(actions: &[ActionSettings]) -> Self {
        let [client, server] = [true, false].map(|is_client| {
            let game = TestGame::default();
            game.is_client.set(is_client);
            game.is_remote.set(!is_client);
            let user = game.add_user();
            let actor = game.add_actor(1.0, actions);
            user.sense(SENSOR, is_client.then_some(actor).as_slice());
            game
        });
        Self {
            client,
            server,
            lag: 5,
            now: 0,
            to_server: VecDeque::new(),
            to_client: VecDeque::new(),
            run_reports: 0,
            endings: Default::default(),
        }
    }

    pub fn player(&self) -> Interactor<'_, TestGame> {
        self.client.rules(0)
    }

    pub fn tick(&mut self, count: usize) {
        for _ in 0..count {
            self.now += 1;
            while let Some((_, bytes)) = self.to_client.pop_front_if(|(due, _)| *due <= self.now) {
                let report: UserReport = decode(&bytes);
                assert!(report.is_valid());
                self.run_reports += usize::from(matches!(report, UserReport::Run(..)));
                self.player().receive_report(report);
            }
            self.client.tick(1);
            let due = self.now + self.lag;
            for (_, event) in self.client.log.take() {
                match event {
                    UserEvent::Request(it) => self.to_server.push_back((due, encode(&it))),
                    UserEvent::Finished(run) => self.endings[0].push(run),
                    _ => {}
                }
            }
            let user = self.server.rules(0);
            while let Some((_, bytes)) = self.to_server.pop_front_if(|(due, _)| *due <= self.now) {
                assert!(user.enqueue(decode(&bytes)));
            }
            self.server.tick(1);
            let mut reports = Vec::new();
            for (_, event) in self.server.log.take() {
                if let UserEvent::Finished(run) = event {
                    reports.extend(user.report_on(&run));
                    self.endings[1].push(run);
                }
            }
            reports.extend(user.new_reports());
            self.to_client.extend(reports.iter().map(|it| (due, encode(it))));
        }
    }

    fn effects(&self) -> Vec<String> {
        self.server.effects.borrow().iter().map(|run| run.borrow().verb.to_string()).collect()
    }

    fn statuses(&self) -> Vec<RunStatus> {
        self.endings[0].iter().map(|run| run.borrow().status).collect()
    }
}

#[test]
fn the_bar_starts_at_once_never_jumps_and_takes_two_reports() {
    let mut pair = ClientAndServer::new(&[hold(1.0)]);
    pair.player().press();
    let run = pair.player().run().unwrap();
    for tick in 1..=60 {
        pair.tick(1);
        assert!((run.borrow().progress - f64::from(tick) / 60.0).abs() < 1e-5);
    }
    pair.player().release();
    pair.tick(pair.lag - 1);
    assert_eq!((pair.effects().len(), run.borrow().status), (0, RunStatus::Running));
    pair.tick(pair.lag + 1);
    assert_eq!((pair.statuses(), pair.run_reports), (vec![RunStatus::Succeeded], 2));
    assert!(pair.client.effects.borrow().is_empty());
}

#[test]
fn a_hold_whose_start_was_held_up_still_completes() {
    let mut pair = ClientAndServer::new(&[hold(1.0)]);
    pair.lag = 40;
    pair.player().press();
    pair.tick(1);
    pair.lag = 5;
    pair.tick(56);
    pair.player().release();
    pair.tick(60);
    assert_eq!(pair.statuses(), [RunStatus::Succeeded]);
}

#[test]
fn an_early_release_gives_the_tap_or_if_it_is_held_up_the_hold_but_never_both() {
    for (lag, effect) in [(5, "peek"), (60, "a")] {
        let mut pair =
            ClientAndServer::new(&[ActionSettings { tap_action: "peek".into(), ..hold(1.0) }]);
        pair.player().press();
        pair.tick(30);
        pair.lag = lag;
        pair.player().release();
        assert!(pair.player().run().is_none());
        pair.tick(200);
        assert_eq!(pair.effects(), [effect]);
        let won = pair.endings[0].iter().filter(|run| run.borrow().status == RunStatus::Succeeded);
        assert_eq!(won.map(|run| run.borrow().verb.to_string()).collect::<Vec<_>>(), [effect]);
    }
}

#[test]
fn a_mash_is_shown_at_once_and_counted_at_a_human_rate() {
    let mut pair = ClientAndServer::new(&[ActionSettings {
        trigger: Trigger::Mash,
        mash_count: 8,
        ..press()
    }]);
    for count in 1..=8 {
        pair.player().press();
        assert_eq!(pair.player().run().unwrap().borrow().progress, f64::from(count) / 8.0);
    }
    // Seven gaps of 0.05 s are 21 ticks.
    pair.tick(pair.lag + 21);
    assert!(pair.effects().is_empty());
    assert_eq!(pair.player().run().unwrap().borrow().progress, 1.0);
    pair.tick(1);
    assert_eq!(pair.effects(), ["a"]);
}

#[test]
fn a_request_waits_a_quarter_of_a_second_for_its_user_to_arrive() {
    for (ticks, status) in [(14, RunStatus::Succeeded), (17, RunStatus::Refused)] {
        let mut pair = ClientAndServer::new(&[press()]);
        pair.server.users.borrow_mut()[0].1 = Vec3::Z * 3.0;
        pair.player().press();
        pair.tick(pair.lag + ticks);
        pair.server.users.borrow_mut()[0].1 = Vec3::ZERO;
        pair.tick(20);
        assert_eq!(pair.statuses(), [status]);
    }
}

#[test]
fn a_silent_server_ends_a_run_after_five_seconds() {
    let mut pair = ClientAndServer::new(&[press()]);
    pair.lag = 1000;
    pair.player().press();
    pair.tick(299);
    assert_eq!(pair.statuses(), []);
    pair.tick(2000);
    assert_eq!(pair.statuses(), [RunStatus::Cancelled]);
    assert_eq!(pair.endings[0][0].borrow().refusal, Some(Refusal::NoAnswer));
}

#[test]
fn the_servers_conditions_count_and_not_the_clients() {
    for (is_met, status) in [(true, RunStatus::Succeeded), (false, RunStatus::Refused)] {
        let mut pair = ClientAndServer::new(&[press()]);
        let refusing_side = if is_met { &pair.client } else { &pair.server };
        refusing_side
            .script
            .replace(Some(Rc::new(|_, call| !matches!(call, ScriptCall::Condition))));
        pair.player().press();
        pair.tick(20);
        assert_eq!(pair.statuses(), [status]);
        assert_eq!(pair.player().query(ACTOR).unwrap().refusal.is_none(), is_met);
    }
}

#[test]
fn a_local_action_stays_on_the_client_and_cannot_be_asked_of_the_server() {
    let mut pair =
        ClientAndServer::new(&[ActionSettings { authority: Authority::Local, ..press() }]);
    pair.player().press();
    pair.tick(20);
    let run = pair.server.rules(0).handle_client_request(start_request(ACTOR, "a"));
    assert_eq!(run.unwrap().borrow().refusal, Some(Refusal::NotAllowed));
    assert_eq!([&pair.client, &pair.server].map(|game| game.effects.borrow().len()), [1, 0]);
}

#[test]
fn no_request_shortens_a_hold_or_ends_a_scripts_run() {
    let server = ClientAndServer::new(&[hold(1.0)]).server;
    let run = server.rules(0).interact(ACTOR, "a");
    let rest = Request::Rest { serial: 0, is_resting: true };
    for request in [Request::Mash, Request::Release, Request::Cancel, rest] {
        server.rules(0).handle_client_request(request);
    }
    assert_eq!((run.borrow().status, run.borrow().progress), (RunStatus::Running, 0.0));
}

#[test]
fn the_server_passes_on_only_small_finite_data() {
    let server =
        ClientAndServer::new(&[ActionSettings { trigger: Trigger::Manual, ..press() }]).server;
    server.rules(0).handle_client_request(start_request(ACTOR, "a"));
    let good = Variable::Float(0.5);
    for data in [Variable::Float(f64::NAN), Variable::String("x".repeat(257)), good.clone()] {
        server.rules(0).handle_client_request(Request::Data(data));
    }
    let data = |(_, event)| if let UserEvent::Data(_, data) = event { Some(data) } else { None };
    assert_eq!(server.log.take().into_iter().filter_map(data).collect::<Vec<_>>(), [good]);
}

#[test]
fn an_actions_report_tells_of_a_run_only_if_everyone_may_see_it() {
    for visibility in [Visibility::Owner, Visibility::BusyFlag, Visibility::Everyone] {
        let settings = ActionSettings { visibility, keep_progress: 5.0, ..hold(1.0) };
        let server = ClientAndServer::new(&[settings]).server;
        let user = server.rules(0);
        let is_shown = |_| matches!(user.public_run(), PublicRun::Visible(..));
        let name_of = |user| Some(format!("{user:?}"));
        let report = || ActionReport::of(&server.actions.borrow()[0].borrow(), is_shown, name_of);
        let idle = report();
        let run = user.interact(ACTOR, "a");
        server.tick(30);
        let running = report();
        let public_run = user.public_run();
        user.stop(&run, Refusal::Released);
        let is_public = visibility == Visibility::Everyone;
        assert_eq!([running != idle, report() != idle], [is_public; 2]);
        assert_eq!(public_run == PublicRun::Idle, visibility == Visibility::Owner);
    }
}

fn runner(cases: u32) -> TestRunner {
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

#[test]
fn random_play_on_a_changing_link_ends_each_run_once_and_as_the_server_did() {
    let actions = vec(crate::random_play::action(), 2);
    let successes = Cell::new(0);
    let play = |(actions, steps): (Vec<_>, Vec<(u8, usize)>)| {
        let mut pair = ClientAndServer::new(&actions);
        for (step, amount) in steps {
            let player = pair.player();
            let server = pair.server.rules(0);
            match step {
                0..=2 => player.press(),
                3 => player.release(),
                4 => player.cycle(1),
                5 => player.run().iter().for_each(|run| player.stop(run, Refusal::Interrupted)),
                6 => player.sense(SENSOR, (amount > 4).then_some(ACTOR).as_slice()),
                7 => player.set_mode(if amount > 4 {
                    UserMode::Scanning
                } else {
                    UserMode::Disabled
                }),
                8 => drop(server.interact(ACTOR, "b")),
                9 => server.run().iter().for_each(|run| server.complete(run)),
                10 => server.vacate_all(),
                11 => pair.lag = amount,
                _ => pair.tick(amount),
            }
        }
        pair.player().exit_world();
        pair.tick(100);
        let server = pair.server.rules(0);
        server.run().iter().for_each(|run| server.stop(run, Refusal::Interrupted));
        pair.tick(100);
        assert!(pair.client.users.borrow()[0].0.borrow().awaited_runs.is_empty());
        let won = pair.endings.each_ref().map(|runs| {
            let won = runs.iter().filter(|run| run.borrow().status == RunStatus::Succeeded);
            won.map(|run| run.borrow().verb.to_string()).collect::<Vec<_>>()
        });
        assert_eq!(won[0], won[1]);
        for run in &pair.endings[0] {
            assert_eq!(pair.endings[0].iter().filter(|other| Rc::ptr_eq(other, run)).count(), 1);
        }
        successes.set(successes.get() + won[0].len());
        Ok(())
    };
    runner(1000).run(&(actions, vec((0..16_u8, 0..20_usize), 0..120)), play).unwrap();
    assert!(successes.get() > 1000, "only {} successes: the play is too tame", successes.get());
}

#[test]
fn random_bytes_do_no_harm_to_either_side() {
    let byte = prop_oneof![4 => 0..4_u8, 1 => any::<u8>()];
    let play = |packets: Vec<Vec<u8>>| {
        let pair = ClientAndServer::new(&[hold(10.0)]);
        for bytes in packets {
            if let Ok(request) = postcard::from_bytes(&bytes) {
                pair.server.rules(0).enqueue(request);
            }
            if let Some(report) = postcard::from_bytes(&bytes).ok().filter(UserReport::is_valid) {
                pair.player().receive_report(report);
            }
            pair.client.tick(1);
            pair.server.tick(1);
            assert!(pair.player().run().is_none_or(|run| run.borrow().progress.is_finite()));
        }
        let effects = pair.server.effects.borrow().len() + pair.client.effects.borrow().len();
        assert_eq!(effects, 0);
        Ok(())
    };
    runner(300).run(&vec(vec(byte, 0..40), 0..60), play).unwrap();
}
