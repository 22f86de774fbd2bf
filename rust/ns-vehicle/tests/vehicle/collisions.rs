//! The log that carries collisions to clients, and the queue that lets a client report each once.

use glam::Vec3;
use ns_core::{ObjectId, Tick};
use ns_net::Frame;
use ns_vehicle::collision::{Collision, CollisionLog, CollisionQueue, TimedCollision};

const WALL: ObjectId = ObjectId(1);
const CRATE: ObjectId = ObjectId(2);
/// Two reports that are at most this many ticks apart may be of one collision.
const WINDOW: Tick = 30;

fn hit(tick: Tick, body: Option<ObjectId>) -> TimedCollision<Option<ObjectId>> {
    TimedCollision { tick, collision: Collision { body, point: Vec3::X, impulse: Vec3::Z } }
}

/// A state of three bytes, with a log of `hits`.
fn state_with(hits: &[(Tick, Option<ObjectId>)]) -> Frame {
    let mut log = CollisionLog::default();
    for (tick, body) in hits {
        log.add(hit(*tick, *body));
    }
    let mut state = Frame { bytes: vec![1, 2, 3], ..Frame::default() };
    log.append_to(&mut state, |node| Some(node.0.to_string()));
    state
}

fn receive(queue: &mut CollisionQueue, hits: &[(Tick, Option<ObjectId>)]) {
    let log = CollisionLog::read_from(&state_with(hits));
    queue.add_log(&log, WINDOW, |name| name.parse().ok().map(ObjectId));
}

/// The queue of a client that has had its first state.
fn joined_queue() -> CollisionQueue {
    let mut queue = CollisionQueue::default();
    receive(&mut queue, &[]);
    queue
}

fn shown(queue: &mut CollisionQueue, tick: f64) -> Vec<Option<ObjectId>> {
    queue.take_shown(tick, WINDOW).iter().map(|collision| collision.body).collect()
}

#[test]
fn a_logged_collision_is_shown_once_when_its_tick_has_come() {
    let mut queue = joined_queue();
    receive(&mut queue, &[(100, Some(WALL))]);
    assert_eq!(shown(&mut queue, 99.5), []);
    assert_eq!(shown(&mut queue, 100.5), [Some(WALL)]);
    receive(&mut queue, &[(100, Some(WALL)), (102, Some(WALL))]);
    // A state that was overtaken on its way holds an older log.
    receive(&mut queue, &[(100, Some(WALL))]);
    assert_eq!(shown(&mut queue, 103.0), [Some(WALL)]);
    assert_eq!(shown(&mut queue, 1000.0), []);
    assert!(queue.is_empty());
}

#[test]
fn the_first_log_holds_no_news() {
    let mut queue = CollisionQueue::default();
    receive(&mut queue, &[(100, Some(WALL))]);
    assert_eq!(shown(&mut queue, 101.0), []);
}

#[test]
fn a_predicted_collision_is_not_repeated_by_a_correction_or_by_the_log() {
    let mut queue = joined_queue();
    queue.add_predicted(hit(100, Some(WALL)), WINDOW);
    assert_eq!(shown(&mut queue, 101.0), [Some(WALL)]);
    queue.add_predicted(hit(108, Some(WALL)), WINDOW);
    // The server withholds the wall's name, and has had a crate that the client has missed.
    receive(&mut queue, &[(107, Some(CRATE)), (107, None)]);
    assert_eq!(shown(&mut queue, 120.0), [Some(CRATE)]);
    queue.add_predicted(hit(121, Some(CRATE)), WINDOW);
    assert_eq!(shown(&mut queue, 122.0), []);
}

#[test]
fn one_prediction_stands_for_only_one_of_the_servers_collisions() {
    let mut queue = joined_queue();
    queue.add_predicted(hit(100, Some(WALL)), WINDOW);
    receive(&mut queue, &[(100, Some(WALL)), (110, Some(WALL))]);
    assert_eq!(shown(&mut queue, 120.0), [Some(WALL); 2]);
}

#[test]
fn a_log_leaves_the_state_whole_and_is_empty_after_a_second() {
    let state = state_with(&[(100, Some(WALL))]);
    assert_eq!(state.bytes[..3], [1, 2, 3]);

    let mut log = CollisionLog::default();
    log.add(hit(100, None));
    log.drop_old(161, 1.0 / 60.0);
    let mut state = Frame::default();
    log.append_to(&mut state, |_| None);
    assert_eq!(state.bytes, [0, 0]);
}

#[test]
fn a_damaged_log_yields_only_finite_collisions() {
    let whole = state_with(&[(100, Some(WALL)), (101, None)]);
    for index in 0..whole.bytes.len() {
        let cut = Frame { bytes: whole.bytes[..index].to_vec(), ..Frame::default() };
        let mut overwritten = whole.clone();
        overwritten.bytes[index..].iter_mut().take(4).for_each(|byte| *byte = u8::MAX);
        for state in [cut, overwritten] {
            let mut log = CollisionLog::read_from(&state).into_iter().map(|entry| entry.collision);
            assert!(log.all(|it| it.point.is_finite() && it.impulse.is_finite()));
        }
    }
}
