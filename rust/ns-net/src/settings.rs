//! The network settings that a game can tune. Their doc comments are the editor's help.

use ns_core::{range, unlimited};

ns_core::table! {
    /// One peer's settings.
    pub struct NetworkSettings as network_table {
        /// On the server: how many snapshots each client gets in a second, up to one a tick. Keep [member interpolation_delay] at two snapshots or more.
        snapshot_rate: f32 = 20.0, range(1.0, 1000.0, "Hz").slider(60.0);
        /// On the server: how many kilobytes of snapshots each client gets in a second. When more changes than fits, near and fast nodes are sent most often, and the client shows the others farther in the past. What a client controls, stands on or sits in never waits. Zero is no limit.
        snapshot_budget: f32 = 0.0, range(0.0, 1e6, "kB/s").slider(256.0);
        /// On the server: the least time for which a client's input waits before it runs, so that the next is there in time. On a link whose jitter or loss needs more, the wait is longer by itself. The client's own prediction is never delayed.
        input_delay: f32 = 0.05, range(0.0, 1.0, "s").slider(0.2);
        /// On a client: how far behind the snapshots it shows what others control. If it is too short, they jerk when a snapshot is lost.
        interpolation_delay: f32 = 0.11, range(0.0, 1.0, "s");
        /// On a client: for how long others carry on at their last velocity when snapshots stop.
        max_extrapolation: f32 = 0.25, range(0.0, 1.0, "s");
        /// On a client: how long the drawn position takes to make up most of a correction. Zero jumps.
        correction_time: f32 = 0.1, range(0.0, 2.0, "s").slider(0.5);
        /// On a client: the most vehicles, bodies and characters that it predicts besides its own. Those that the player could touch soonest are chosen, and the rest are shown in the past. With zero, only what the player controls is predicted.
        max_predicted_bodies: u32 = 48, range(0.0, 1024.0, "").slider(128.0);
        /// On the server: a client is told nothing of a node that is farther than this from all that it controls, and hides its copy of a character, a vehicle or a body. Zero is no limit.
        relevance_distance: f32 = 0.0, range(0.0, 1e9, "m").slider(1000.0);
        /// On a client: replays after every snapshot, even one that agrees with the prediction. Turn it on to find a script that misbehaves in a replay.
        always_replay: bool = false, unlimited();
    }
}

ns_core::choice! {
    /// At what time a client shows a body.
    pub enum BodyTiming {
        /// In the past, on its true path.
        Interpolate,
        /// Where it will be when the player's input reaches the server.
        Extrapolate,
        /// In the present while the player may touch it, and otherwise in the past.
        PredictNearby,
    }
}

ns_core::table! {
    /// How a body follows the server.
    pub struct NetworkBodySettings as body_table {
        /// Predict Nearby shows the body in the past, on its true path, until a player may soon touch it. That player's machine then simulates a rigid body, so that it reacts at once. It extrapolates any other body, for as long as that moves smoothly. Interpolate always shows the body in the past, a round trip and a little more behind the player's own character. Extrapolate always carries it on at its last velocity, which overshoots where it stops or turns back.
        timing: BodyTiming = BodyTiming::PredictNearby, unlimited();
    }
}
