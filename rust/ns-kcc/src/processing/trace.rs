//! The stage trace, which shows a game's author what ran in a move.

use std::sync::Arc;

use ns_core::ObjectId;

use super::{Hook, StagePlan};

/// The trace stops growing at this length, since a game may run stages for ever without a move.
const MAX_LENGTH: usize = 4096;

/// One line of the stage trace.
#[derive(Clone, Debug, PartialEq)]
pub struct TraceEntry {
    /// The stage that was running.
    pub stage: Hook,
    /// How many other stages that stage was nested in.
    pub depth: usize,
    /// The processor that ran, or was suppressed.
    pub processor: ObjectId,
    /// Whether the processor was suppressed at this point, and so did not run.
    pub is_suppressed: bool,
}

enum TraceItem {
    Call(TraceEntry),
    /// A whole stage that ran by a plan. Its lines are worked out only if somebody reads the trace.
    PlannedStage(Arc<StagePlan>, Hook),
}

/// What has run since the last move began.
#[derive(Default)]
pub(crate) struct Trace {
    items: Vec<TraceItem>,
    /// During a move: how many of the first items are from the move before.
    old_count: usize,
    /// How many items there were when the last move ended. Later ones are from stages that the game ran
    /// between moves.
    count_of_move: usize,
}

impl Trace {
    /// Starts an empty trace for a new move.
    pub fn begin_move(&mut self) {
        self.items.truncate(self.count_of_move);
        self.old_count = self.items.len();
    }

    /// Ends the move's part of the trace. A resting character gets the last move's trace back, because
    /// its move would have been the same.
    pub fn end_move(&mut self, is_resting: bool) {
        if is_resting {
            self.items.truncate(self.old_count);
        } else {
            self.items.drain(..self.old_count);
        }
        self.old_count = 0;
        self.count_of_move = self.items.len();
    }

    pub fn add_call(&mut self, entry: TraceEntry) {
        if self.items.len() - self.old_count < MAX_LENGTH {
            self.items.push(TraceItem::Call(entry));
        }
    }

    pub fn add_planned_stage(&mut self, plan: Arc<StagePlan>, stage: Hook) {
        self.items.push(TraceItem::PlannedStage(plan, stage));
    }

    pub fn entries(&self) -> Vec<TraceEntry> {
        let mut entries = Vec::new();
        for item in &self.items[self.old_count..] {
            match item {
                TraceItem::Call(entry) => entries.push(entry.clone()),
                TraceItem::PlannedStage(plan, stage) => entries.extend(plan.trace_of(stage)),
            }
        }
        entries
    }
}
