//! A crowd whose snapshots do not fit in the client's budget.

use glam::{Quat, Vec3};
use ns_core::SERVER;
use ns_net::{LinkSettings, Past, SceneTree};
use ns_test_levels::Block;

use super::{OWNER, TestPlayer, WALK_SPEED, assert_agreed};
use crate::harness::{BAD_LINK, DELTA, Game};

/// The crowd needs over twice this, in kB/s.
const BUDGET: f32 = 2.0;

/// A client's player at the origin, and a row of walkers that reaches far away from it.
struct Crowd {
    game: Game,
    own: Vec<TestPlayer>,
    walkers: Vec<Vec<TestPlayer>>,
    /// How fast all turn, in radians a second.
    turn_rate: f32,
}

/// The share of `speeds` that is wrong by over a quarter.
fn jerky_share(speeds: &[f32]) -> f32 {
    speeds.iter().filter(|speed| !(0.75..=1.25).contains(*speed)).count() as f32
        / speeds.len() as f32
}

impl Crowd {
    fn new(link: LinkSettings) -> Self {
        let game = Game::new(1, link, 1);
        game.add_level("Ground", &[Block::ground(2000.0)]);
        let own = TestPlayer::spawn_everywhere(&game, "Own", Vec3::ZERO, OWNER);
        let spawn = |index: u8| {
            let position = Vec3::X * (2.0 + 4.0 * f32::from(index));
            TestPlayer::spawn_everywhere(&game, &format!("Walker{index}"), position, SERVER)
        };
        let walkers = (0..40).map(spawn).collect();
        game.wait(2.0);
        game.peer(SERVER).machine.settings.borrow_mut().snapshot_budget = BUDGET;
        Self { game, own, walkers, turn_rate: 0.5 }
    }

    /// Walks all in circles, side by side. Returns each speed at which the client has shown a walker
    /// in a tick, as a share of the true speed.
    fn walk(&self, seconds: f32) -> Vec<f32> {
        let mut speeds = Vec::new();
        for _ in 0..(seconds / DELTA) as u32 {
            let before: Vec<_> = self.walkers.iter().map(|copies| copies[1].position()).collect();
            let angle = self.game.peer(SERVER).tree.tick() as f32 * DELTA * self.turn_rate;
            let direction = Quat::from_rotation_y(angle) * Vec3::Z;
            self.own[1].walk(direction);
            self.walkers.iter().for_each(|copies| copies[0].walk(direction));
            self.game.wait(DELTA);
            for (copies, before) in self.walkers.iter().zip(before) {
                speeds.push(copies[1].position().distance(before) / DELTA / WALK_SPEED);
            }
        }
        speeds
    }

    /// How far the client's copy of a walker is behind the server's, in seconds.
    fn lag(&self, index: usize) -> f32 {
        self.walkers[index][0].position().distance(self.walkers[index][1].position()) / WALK_SPEED
    }
}

#[test]
fn the_budget_holds_and_near_walkers_go_first() {
    let crowd = Crowd::new(BAD_LINK);
    crowd.walk(10.0);
    let rate = crowd.game.peer(SERVER).session.statistics().sent.rate / 1e3;
    assert!((0.9 * BUDGET..1.1 * BUDGET).contains(&rate), "{rate} kB/s");
    assert!(crowd.lag(0) < 0.25 && crowd.lag(39) > 2.0 * crowd.lag(0));
    assert_eq!(crowd.game.peer(OWNER).take_corrections().len(), 0);

    crowd.walkers.iter().for_each(|copies| copies[0].walk(Vec3::ZERO));
    crowd.game.wait(4.0);
    crowd.walkers.iter().for_each(|copies| assert_agreed(copies, 0.005));
}

#[test]
fn walkers_that_are_sent_seldom_are_shown_smoothly() {
    let crowd = Crowd::new(LinkSettings { loss: 0.0, ..BAD_LINK });
    let fastest_at_start = crowd.walk(8.0).into_iter().fold(0.0, f32::max);
    assert!(fastest_at_start < 1.25, "none jumps as it starts: {fastest_at_start}");
    assert_eq!(jerky_share(&crowd.walk(10.0)), 0.0);

    // With room again, the extra lag is made up.
    assert!(crowd.lag(39) > 1.0, "{}", crowd.lag(39));
    crowd.game.peer(SERVER).machine.settings.borrow_mut().snapshot_budget = 0.0;
    assert_eq!(jerky_share(&crowd.walk(12.0)), 0.0);
    assert!(crowd.lag(39) < 0.25, "{}", crowd.lag(39));
}

#[test]
fn walkers_that_are_sent_seldom_stay_smooth_when_packets_are_lost() {
    let crowd = Crowd::new(BAD_LINK);
    crowd.walk(8.0);
    let share = jerky_share(&crowd.walk(20.0));
    println!("{:.2}% of the steps are jerky", 100.0 * share);
    assert!(share < 0.002, "{share}");
}

#[test]
fn the_server_finds_a_walker_that_is_sent_seldom_where_the_client_has_shown_it() {
    // On a tight curve, the client would cut the corner between two states.
    let crowd = Crowd { turn_rate: 0.05, ..Crowd::new(BAD_LINK) };
    let server = crowd.game.peer(SERVER);
    let client = crowd.game.peer(OWNER);
    crowd.walk(8.0);
    let mut errors = Vec::new();
    for _ in 0..40 {
        let view_tick = client.session.drawn_tick().expect("it has had snapshots");
        let shown: Vec<_> = crowd.walkers.iter().map(|copies| copies[1].position()).collect();
        crowd.walk(0.12);
        let past = Past::seen_by(server.session.clone(), OWNER, view_tick);
        // The first body is the client's own.
        let found = past.bodies().into_iter().skip(1).map(|(_, pose)| Vec3::from(pose.translation));
        errors.extend(found.zip(shown).map(|(found, shown)| found.distance(shown)));
    }
    errors.sort_by(f32::total_cmp);
    let rate = client.session.statistics().sent.rate / 1e3;
    let usual_error = errors[errors.len() * 99 / 100];
    println!("99% are within {usual_error:.3} m, with {rate:.2} kB/s up");
    assert!(crowd.lag(39) > 0.5, "the far walkers are held back: {}", crowd.lag(39));
    assert!(errors.len() == 40 * 40 && usual_error < 0.05, "{usual_error} m");
}
