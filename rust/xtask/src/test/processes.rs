//! Plays a game between separate Godot processes, in real time, over ENet on 127.0.0.1.

use std::net::{Ipv4Addr, UdpSocket};
use std::thread;

use anyhow::Result;

use super::engine::TestRun;
use super::tally::Outcome;

/// The functions of `tests/processes/test_game.gd`. Each gets a process.
const PEERS: [&str; 4] =
    ["test_server", "test_first_client", "test_second_client", "test_late_client"];

pub fn run(run: TestRun, mut report: impl FnMut(Outcome)) -> Result<()> {
    let port = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port().to_string();
    // Godot uses the last `--fixed-fps` that it is given, and -1 means real time.
    let arguments = &["--fixed-fps", "-1", "--", &port];
    let play = |filter| {
        let mut outcomes = Vec::new();
        let run = TestRun { cases: "res://processes", filter, arguments, ..run };
        run.execute(|outcome| outcomes.push(outcome)).map(|()| outcomes)
    };
    let results = thread::scope(|scope| {
        let peers = PEERS.map(|peer| scope.spawn(move || play(peer)));
        peers.map(|peer| peer.join().expect("a peer's reader panicked"))
    });
    for outcomes in results {
        for outcome in outcomes? {
            report(Outcome { name: format!("processes/{}", outcome.name), ..outcome });
        }
    }
    Ok(())
}
