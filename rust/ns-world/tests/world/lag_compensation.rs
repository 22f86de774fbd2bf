//! The server finds each body where a client has shown it.

use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Vec3;
use ns_core::{PeerId, SERVER};
use ns_net::{Past, SceneTree};
use ns_world::Simulated;

use crate::harness::{BAD_LINK, DELTA, Game};
use crate::slider::Slider;

const SHOOTER: PeerId = 2;
/// The target's speed, in millimetres for each tick.
const SPEED: i32 = 100;
/// The change of a lead in one tick.
const SLIDE: f64 = 0.2;

/// Two clients' players, 100 m apart, and a target that the server moves steadily.
struct Range {
    game: Game,
    shooter: Vec<Rc<Slider>>,
    _bystander: Vec<Rc<Slider>>,
    target: Vec<Rc<Slider>>,
}

impl Range {
    fn new(seed: u64) -> Self {
        let game = Game::new(2, BAD_LINK, seed);
        let shooter = Slider::spawn_everywhere(&game, "Shooter", SHOOTER);
        let bystander = Slider::spawn_everywhere(&game, "Bystander", 3);
        bystander[0].move_by(100_000);
        let target = Slider::spawn_everywhere(&game, "Target", SERVER);
        target[0].speed.set(SPEED);
        game.wait(3.0);
        Self { game, shooter, _bystander: bystander, target }
    }

    /// The server's tick at which `past` has the target. Call it after a tick.
    fn target_tick(&self, past: &Past) -> f64 {
        let shift = past.shift_of(self.target[0].node).expect("it is a moving body");
        let ticks = f64::from(shift.translation.x) * 1000.0 / f64::from(SPEED);
        self.server_tick() + ticks
    }

    fn server_tick(&self) -> f64 {
        self.game.peer(SERVER).tree.tick().into()
    }

    fn view_tick(&self) -> f64 {
        self.shooter[1].entity().network.view_tick().expect("it has had snapshots")
    }

    /// The ticks from the shooter's view to its prediction.
    fn whole_gap(&self) -> f64 {
        let predicted = self.game.peer(SHOOTER).session.predicted_tick();
        predicted.expect("it has had snapshots") as f64 - self.view_tick()
    }

    /// Runs a tick in which the shooter shows the target `lead` ticks ahead of its view.
    fn step(&self, lead: f64) {
        self.target[1].entity().network.set_lead(lead as f32);
        self.game.wait(DELTA);
    }

    /// Holds a lead for a second. Returns the view tick of a shot that arrives now.
    fn hold(&self, lead: f64) -> f64 {
        (0..55).for_each(|_| self.step(lead));
        let view_tick = self.view_tick();
        (0..5).for_each(|_| self.step(lead));
        view_tick
    }

    fn seen_by(&self, peer: PeerId, view_tick: f64) -> Past {
        Past::seen_by(self.game.peer(SERVER).session.clone(), peer, view_tick)
    }
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected}");
}

#[test]
fn the_server_remembers_where_a_body_was() {
    let range = Range::new(8);
    let tick = range.server_tick() - 10.5;
    for peer in [SERVER, SHOOTER] {
        assert_near(range.target_tick(&range.seen_by(peer, tick)), tick, 0.01);
    }
}

#[test]
fn an_input_meets_a_body_where_it_was_shown_while_its_lead_slides_and_jumps() {
    for seed in 0..10 {
        let range = Range::new(seed);
        // The tick at which the target was shown, by the next input. Each input is another number.
        let mut shown = BTreeMap::new();
        let mut lead = 0.0;
        let mut checked = 0;
        for tick in 0..500 {
            lead = match tick {
                0..200 => range.whole_gap().min(lead + SLIDE),
                200..400 => f64::max(lead - SLIDE, 0.0),
                400..450 => 12.0,
                _ => 0.0,
            };
            range.shooter[1].speed.set(tick);
            let before = range.shooter[0].position.get();
            range.step(lead);
            shown.insert(tick + 1, range.view_tick() + lead);

            let input_that_ran = range.shooter[0].position.get() - before;
            if let Some(expected) = shown.get(&input_that_ran) {
                let past = range.shooter[0].entity().network.past_seen_by_controller();
                assert_near(range.target_tick(&past.expect("a client has it")), *expected, 0.15);
                checked += 1;
            }
        }
        assert!(checked > 450);
    }
}

#[test]
fn a_shot_that_overtakes_the_inputs_meets_a_predicted_body_ahead_of_the_server() {
    let range = Range::new(1);
    let lead = range.whole_gap();
    let view_tick = range.hold(lead);
    assert!(view_tick + lead > range.server_tick());
    assert_near(range.target_tick(&range.seen_by(SHOOTER, view_tick)), view_tick + lead, 0.1);
    assert_near(range.target_tick(&range.seen_by(3, view_tick)), view_tick, 0.01);
}

#[test]
fn a_shot_with_no_peer_is_taken_for_that_of_the_nearest_player() {
    let range = Range::new(2);
    let view_tick = range.hold(10.0);
    let seen_from = |x: f32, tick: f64| {
        let session = range.game.peer(SERVER).session.clone();
        range.target_tick(&Past::seen_from(session, Vec3::X * x, tick))
    };
    assert_near(seen_from(40.0, view_tick), view_tick + 10.0, 0.1);
    assert_near(seen_from(60.0, view_tick), view_tick, 0.01);
    let hosts_view = range.server_tick() - 1.0;
    assert_near(seen_from(0.0, hosts_view), hosts_view, 0.01);
}

#[test]
fn a_client_cannot_claim_a_time_that_it_cannot_have_shown() {
    let range = Range::new(3);
    let view_tick = range.hold(1e6);
    let predicted = view_tick + range.whole_gap();
    assert_near(range.target_tick(&range.seen_by(SHOOTER, view_tick)), predicted, 0.5);
    let view_tick = range.hold(-50.0);
    assert_near(range.target_tick(&range.seen_by(SHOOTER, view_tick)), view_tick, 0.01);
}

#[test]
fn a_lead_that_is_set_during_an_outage_reaches_the_server_afterwards() {
    let range = Range::new(4);
    range.game.peer(SHOOTER).machine.is_muted.set(true);
    range.hold(10.0);
    range.game.peer(SHOOTER).machine.is_muted.set(false);
    range.hold(10.0);
    let view_tick = range.hold(10.0);
    assert_near(range.target_tick(&range.seen_by(SHOOTER, view_tick)), view_tick + 10.0, 0.1);
}

#[test]
fn a_steady_lead_costs_no_traffic() {
    let traffic = [0.0, 15.0].map(|lead| {
        let range = Range::new(5);
        (0..4).for_each(|_| _ = range.hold(lead));
        range.game.peer(SHOOTER).session.statistics().sent.rate
    });
    assert_eq!(traffic[0], traffic[1]);
}
