//! The server's time on a client, and what is shown by it.

use std::rc::Rc;

use glam::{Quat, Vec3};
use ns_core::History;
use ns_net::{EventCounter, Frame, Greeting, KinematicState, ServerClock, SnapshotHeader};

use crate::DELTA;

#[test]
fn the_view_follows_a_longer_link_without_a_visible_change_of_speed() {
    let mut clock = ServerClock::default();
    let mut last = None;
    for now in 1000..2000 {
        let lag = if now < 1200 { 5 } else { 15 };
        clock.note_snapshot(
            SnapshotHeader { tick: now + 7000 - lag, ..SnapshotHeader::default() },
            now,
            DELTA,
        );
        clock.advance(now, 0.1, DELTA);
        let step = clock.view_tick.zip(last).map_or(1.0, |(view, last)| view - last);
        assert!((0.95..1.05).contains(&step), "{step}");
        last = clock.view_tick;
    }
    assert!(last.is_some_and(|view| (view - f64::from(1999 + 7000 - 15 - 6)).abs() < 0.1));
}

#[test]
fn a_body_is_interpolated_then_extrapolated_and_a_teleport_is_not_smoothed() {
    let mut states = History::default();
    for (tick, x) in [(20, 1.0), (10, 0.0), (30, 100.0)] {
        let body = KinematicState {
            position: Vec3::X * x,
            linear: Vec3::X * 6.0,
            rotation: Quat::IDENTITY,
            ..KinematicState::default()
        };
        states.insert(
            tick,
            Rc::new(Frame { words: body.pack().collect(), ..Frame::default() }),
            100,
        );
    }
    for (moment, x) in [(0.0, 0.0), (12.5, 0.25), (25.0, 1.5), (35.0, 100.5)] {
        let shown = KinematicState::at(&states.sample(moment).expect("it has states"), DELTA);
        assert!((shown.position.x - x).abs() < 1e-3, "{shown:?} at {moment}");
    }
}

#[test]
fn an_event_that_a_correction_puts_off_is_signalled_once() {
    let mut counter = EventCounter::default();
    let signalled = [255, 255, 0, 255, 255, 0, 2].map(|count| counter.follow(count, DELTA));
    assert_eq!(signalled, [0, 0, 1, 0, 0, 0, 2]);
    // One that never comes again does not swallow the next.
    assert!((0..60).all(|_| counter.follow(1, DELTA) == 0));
    assert_eq!(counter.follow(2, DELTA), 1);
}

#[test]
fn a_mismatch_names_both_versions() {
    let own = Greeting { protocol: 1, tick_rate: 60 };
    assert_eq!(own.mismatch(own), None);
    let reason = own.mismatch(Greeting { protocol: 2, ..own });
    assert!(reason.is_some_and(|it| it.contains("version 2") && it.contains("version 1")));
}
