//! The stages of a character that has only stock processors of its own, worked out in advance.
//!
//! With no script, the order of the calls and what they suppress are the same in every move. So they are
//! listed once, by the rules of [`super::stages`], and a move only runs down that list. The plan holds
//! copies of the processors' settings, so it needs no host, and can run on any thread.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use ns_core::ObjectId;

use super::{Hook, TraceEntry};
use crate::stock::StockProcessor;
use crate::{
    ActiveProcessor, Character, CharacterCore, CharacterHost, CharacterWorld, MoveContext,
};

/// The stages that a move runs by itself. The others are nested in these.
const OUTER_STAGES: [Hook; 4] =
    [Hook::BeginMove, Hook::PrepareData, Hook::AfterMoveStep, Hook::EndMove];

/// Every call of a move's stages, for one list of processors with one revision of their settings.
pub(crate) struct StagePlan {
    pub settings_revision: u64,
    processors: Vec<PlannedProcessor>,
    steps: Vec<PlannedStep>,
    /// The indices of the steps of each of the [`OUTER_STAGES`].
    outer_stages: [Range<usize>; OUTER_STAGES.len()],
}

struct PlannedProcessor {
    id: ObjectId,

    /// It is `None` for a processor that has neither a native part nor a script, and so does nothing.
    stock: Option<StockProcessor>,
}

/// One step of a stage. Its numbers are small, so that a whole move's steps fit in two cache lines.
#[derive(Clone, Copy)]
enum PlannedStep {
    /// `processor` is an index in the plan's list, and `stage` one in [`Hook::BUILT_IN`].
    Call { processor: u16, stage: u8, depth: u8, is_suppressed: bool },
    /// The stage `set_gravity` is over.
    EndOfGravity,
}

impl StagePlan {
    /// `None` if there are too many processors to number.
    fn new(active: &[ActiveProcessor], host: &impl CharacterHost) -> Option<Self> {
        u16::try_from(active.len()).ok()?;
        let copy = |processor: &ActiveProcessor| PlannedProcessor {
            id: processor.id,

            stock: host.with_native(processor.id, |native| native.to_stock()).flatten(),
        };
        let mut steps = Vec::new();
        let outer_stages = OUTER_STAGES.map(|stage| {
            let start = steps.len();
            plan_stage(active, &stage, 0, &mut steps);
            start..steps.len()
        });
        let processors = active.iter().map(copy).collect();
        Some(Self { settings_revision: host.settings_revision(), processors, steps, outer_stages })
    }

    /// Whether this is the plan for `active`, with this revision of their settings.
    pub fn is_for(&self, active: &[ActiveProcessor], settings_revision: u64) -> bool {
        let planned = self.processors.iter().map(|processor| processor.id);
        self.settings_revision == settings_revision
            && planned.eq(active.iter().map(|processor| processor.id))
    }

    /// The lines that one of the outer stages adds to the trace.
    pub(super) fn trace_of(&self, stage: &Hook) -> impl Iterator<Item = TraceEntry> {
        self.steps_of(stage).iter().filter_map(|step| match *step {
            PlannedStep::Call { processor, stage, depth, is_suppressed } => Some(TraceEntry {
                stage: Hook::BUILT_IN[usize::from(stage)].0.clone(),
                depth: depth.into(),
                processor: self.processors[usize::from(processor)].id,
                is_suppressed,
            }),
            PlannedStep::EndOfGravity => None,
        })
    }

    fn steps_of(&self, stage: &Hook) -> &[PlannedStep] {
        let index = OUTER_STAGES.iter().position(|outer| outer == stage);
        index.map_or(&[], |index| &self.steps[self.outer_stages[index].clone()])
    }
}

/// Adds the steps of one stage, and of those that are nested in it.
fn plan_stage(active: &[ActiveProcessor], hook: &Hook, depth: u8, steps: &mut Vec<PlannedStep>) {
    let Some(stage) = hook.index() else { return };
    let call = |index: usize, is_suppressed| PlannedStep::Call {
        processor: index as u16,
        stage: stage as u8,
        depth,
        is_suppressed,
    };
    let priority_of = |index: &usize| active[*index].info.priority;
    let mut pending: Vec<_> =
        (0..active.len()).filter(|index| active[*index].info.has(hook)).collect();
    pending.sort_by(|a, b| priority_of(b).partial_cmp(&priority_of(a)).unwrap_or(Ordering::Equal));

    while !pending.is_empty() {
        let index = pending.remove(0);
        let info = active[index].info;
        steps.push(call(index, false));
        let suppressed = pending.extract_if(.., |other| info.suppresses(&active[*other].info));
        steps.extend(suppressed.map(|other| call(other, true)));
        if info.nests_environment_stages_in(hook) {
            for (nested, _) in Hook::ENVIRONMENT_STAGES {
                plan_stage(active, nested, depth + 1, steps);
                if *nested == Hook::SetGravity {
                    steps.push(PlannedStep::EndOfGravity);
                }
            }
        }
    }
}

impl Character {
    /// Makes a new plan if the processors or their settings have changed. A character with a source or a
    /// script goes without one.
    pub(crate) fn update_plan(&self, host: &impl CharacterHost) {
        let has_sources = self.has_sources();
        {
            let core = &mut *self.core_mut();
            if has_sources == core.plan.is_some() {
                std::mem::swap(&mut core.plan, &mut core.suspended_plan);
            }
            if has_sources || core.has_plan_for(host.settings_revision()) {
                return;
            }
        }
        self.refresh_processor_info(host);
        let core = &mut *self.core_mut();
        let active = &core.state.processors;
        let has_script = active.iter().any(|processor| processor.info.has_script());
        core.plan = if has_script { None } else { StagePlan::new(active, host).map(Arc::new) };
    }
}

impl CharacterCore {
    /// Whether the character has a plan that is up to date with this revision of its processors' settings.
    pub(crate) fn has_plan_for(&self, settings_revision: u64) -> bool {
        self.plan
            .as_ref()
            .is_some_and(|plan| plan.is_for(&self.state.processors, settings_revision))
    }

    /// Runs one of a move's outer stages by the plan. Returns false if there is no plan.
    pub(crate) fn run_planned_stage(&mut self, world: &dyn CharacterWorld, stage: &Hook) -> bool {
        let Some(plan) = self.plan.clone() else { return false };
        for step in plan.steps_of(stage) {
            match *step {
                PlannedStep::Call { is_suppressed: true, .. } => {}
                PlannedStep::Call { processor, stage, .. } => {
                    let (hook, _) = &Hook::BUILT_IN[usize::from(stage)];
                    if let Some(stock) = &plan.processors[usize::from(processor)].stock {
                        let mut context = MoveContext { core: self, world, source: None };
                        stock.as_native().run(hook, &mut context);
                    }
                }
                PlannedStep::EndOfGravity => self.return_to_home_up(),
            }
        }
        self.trace.add_planned_stage(plan, stage.clone());
        true
    }
}
