//! The methods of `KCC` for modifiers, processors and stages.
//!
//! What these methods call an *interaction* is an [`ns_kcc::ProcessorSource`]: a provider or a modifier
//! that acts on the character. It has nothing to do with the interaction system.

use std::rc::Rc;

use godot::prelude::*;
use ns_core::ObjectId;
use ns_kcc::CallStatus;

use super::KCC;
use crate::kcc::CharacterSimulation;
use crate::kcc::filter::KindFilter;
use crate::kcc::provider::KCCProcessorProvider;
use crate::support::ids::{find_object, id_in_variant, object_id, variant_of};
use crate::support::optional::Optional;
use crate::support::report::describe_value;

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl KCC {
    /// Makes a processor or a [KCCProcessorProvider] act on the character, from the next move until [method remove_modifier]. Returns false if it is a modifier already.
    #[func]
    fn add_modifier(&self, modifier: Variant) -> bool {
        let simulation = &self.simulation;
        let id = match modifier.try_to::<Gd<KCCProcessorProvider>>() {
            Ok(provider) => Some(object_id(&provider)),
            Err(_) => simulation.node.handles.hold(&modifier),
        };
        let Some(id) = id else {
            let allowed = "a processor or a KCCProcessorProvider";
            let message =
                format!("a modifier cannot be {}: it must be {allowed}", describe_value(&modifier));
            simulation.node.report_error(&message, &message);
            return false;
        };
        if !simulation.may_call("add_modifier()") {
            return false;
        }
        let Some(active) = active_modifier(simulation, &modifier) else {
            return simulation.character.add_modifier(id);
        };
        // The game's own object takes over from a loaded stand-in, so that edits of it have an effect.
        let is_unused = simulation.character.core().state.processor(id).is_none();
        if active != id && is_unused && simulation.character.replace_modifier(active, id) {
            simulation.node.stock_modifiers.note_saved(id);
        }
        false
    }

    /// Ends a modifier on the next move, or when its provider allows. Returns false if it is none.
    #[func]
    fn remove_modifier(&self, modifier: Variant) -> bool {
        let simulation = &self.simulation;
        simulation.may_call("remove_modifier()")
            && active_modifier(simulation, &modifier)
                .is_some_and(|id| simulation.character.remove_modifier(id))
    }

    /// Whether `modifier` has been added and not removed.
    ///
    /// A saved state names a stock modifier that was made in code by its settings. After [method load_state] on another character, any stock processor with equal settings stands for it, here and in [method add_modifier] and [method remove_modifier].
    #[func]
    fn has_modifier(&self, modifier: Variant) -> bool {
        active_modifier(&self.simulation, &modifier).is_some()
    }

    /// The providers and modifiers that act on the character, oldest first. `kind` is a script, a class, or the name of a class or a group; null picks all.
    #[func(gd_self)]
    #[main_thread]
    fn get_interactions(
        this: Gd<Self>,
        #[opt(default = Optional::null())] kind: Optional,
    ) -> VarArray {
        let simulation = Self::simulation_of(&this);
        let sources = simulation.character.core().state.source_ids().collect();
        objects_of_kind(&simulation, sources, &kind.0)
    }

    /// The processors of a kind that act on the character, from any source: those of the newest interaction first, and its own last. `kind` is as for [method get_interactions].
    #[func(gd_self)]
    fn get_processors(
        this: Gd<Self>,
        #[opt(default = Optional::null())] kind: Optional,
    ) -> VarArray {
        let simulation = Self::simulation_of(&this);
        objects_of_kind(&simulation, processor_ids(&simulation), &kind.0)
    }

    /// The first of [method get_processors], or null.
    #[func(gd_self)]
    fn get_processor(this: Gd<Self>, kind: Variant) -> Option<Gd<Resource>> {
        let simulation = Self::simulation_of(&this);
        objects_of_kind(&simulation, processor_ids(&simulation), &kind).get(0)?.try_to().ok()
    }

    /// The provider that brought the processor whose method is running, or null.
    #[func]
    fn get_current_provider(&self) -> Option<Gd<KCCProcessorProvider>> {
        let character = &self.simulation.character;
        let source = character.core().state.processor(character.current_processor()?)?.source;
        find_object(source?)
    }

    /// Runs the stage `name`: each processor's [code]_name(kcc, data)[/code], by priority. It may be called at any time, from within a stage too.
    ///
    /// A `stage_object` is passed to each as a third argument. If it is an object, its [code]_before_stage(kcc, data)[/code] runs first and its own [code]_name[/code] after the processors; the post-processes follow, and then its [code]_after_stage(kcc, data)[/code].
    #[func(gd_self)]
    fn execute_stage(
        this: Gd<Self>,
        name: StringName,
        #[opt(default = Optional::null())] stage_object: Optional,
    ) {
        let simulation = Self::simulation_of(&this);
        let stage_object = if stage_object.0.is_nil() { None } else { Some(&stage_object.0) };
        let host = simulation.host();
        let result = simulation.character.execute_stage(&host, &name.to_string(), stage_object);
        simulation.check(result);
    }

    /// Keeps one processor from running in the present stage. Other stages are not affected.
    #[func]
    fn suppress_processor(&self, processor: Variant) {
        let simulation = &self.simulation;
        let Some(suppressed) = id_in_variant(&processor) else {
            let message =
                format_args!("the processor to suppress cannot be {}", describe_value(&processor));
            return simulation.node.report_error("suppress", message);
        };
        simulation.check(simulation.character.suppress(|id| id == suppressed));
    }

    /// Keeps the pending processors of a kind from running in the present stage. `kind` is as for [method get_interactions].
    #[func(gd_self)]
    fn suppress_processors(this: Gd<Self>, #[opt(default = Optional::null())] kind: Optional) {
        let simulation = Self::simulation_of(&this);
        let Some(filter) = read_filter(&simulation, &kind.0) else { return };
        let is_of_kind = |id| find_object(id).is_some_and(|processor| filter.matches(&processor));
        simulation.check(simulation.character.suppress(is_of_kind));
    }

    /// Calls [code]callable(kcc, data)[/code] when the present stage's processors have run: a light way to have the last word.
    #[func(gd_self)]
    fn enqueue_post_process(this: Gd<Self>, callable: Callable) {
        let simulation = Self::simulation_of(&this);
        if !callable.is_valid() {
            let message = "a post-process must be a valid Callable";
            return simulation.node.report_error("post-process", message);
        }
        let weak = Rc::downgrade(&simulation);
        let post_process = move || {
            // The character or the callable's object may have been freed in the meantime.
            if let Some(simulation) = weak.upgrade()
                && let Some(node) = simulation.node.body()
                && callable.is_valid()
            {
                let arguments = [node.to_variant(), simulation.node.data.to_variant()];
                let taken = arguments.into_iter().take(callable.get_argument_count());
                callable.callv(&taken.collect::<VarArray>());
            }
        };
        simulation.check(simulation.character.enqueue_post_process(post_process));
    }

    /// The processors that have yet to run in the present stage, in order.
    #[func]
    fn get_pending_processors(&self) -> VarArray {
        self.processors_with_status(CallStatus::Pending, "get_pending_processors")
    }

    /// The processors that have finished their turns in the present stage, in order.
    #[func]
    fn get_executed_processors(&self) -> VarArray {
        self.processors_with_status(CallStatus::Executed, "get_executed_processors")
    }

    /// Each processor's turn in each stage since the last move began, up to 4096 of them. An entry has [code]stage[/code], [code]depth[/code] (of nesting), [code]processor[/code] and [code]suppressed[/code].
    #[func]
    fn get_stage_trace(&self) -> Array<VarDictionary> {
        let entry = |entry: ns_kcc::TraceEntry| {
            vdict! {
                "stage" => &StringName::from(entry.stage.name()),
                "depth" => entry.depth as i64,
                "processor" => &variant_of(entry.processor),
                "suppressed" => entry.is_suppressed,
            }
        };
        self.simulation.character.trace().into_iter().map(entry).collect()
    }
}

impl KCC {
    /// Outside a stage, this logs an error that names `method`, and the array is empty.
    fn processors_with_status(&self, status: CallStatus, method: &'static str) -> VarArray {
        let ids = self.simulation.character.processors_with_status(status, method);
        self.simulation.check(ids).unwrap_or_default().into_iter().map(variant_of).collect()
    }
}

/// The active modifier that a script means: `modifier` itself, or its stand-in from a loaded state.
fn active_modifier(simulation: &CharacterSimulation, modifier: &Variant) -> Option<ObjectId> {
    let id = id_in_variant(modifier)?;
    let active = &simulation.character.core().state.modifiers;
    if active.contains(&id) {
        return Some(id);
    }
    simulation.node.stock_modifiers.stand_in_for(modifier, active)
}

/// Reads a script's `kind` argument. If that is no kind, it logs an error.
fn read_filter(simulation: &CharacterSimulation, kind: &Variant) -> Option<KindFilter> {
    KindFilter::new(kind).map_err(|message| simulation.node.report_error(&message, &message)).ok()
}

/// The objects with these ids that still exist and are of `kind`.
fn objects_of_kind(
    simulation: &CharacterSimulation,
    ids: Vec<ObjectId>,
    kind: &Variant,
) -> VarArray {
    let Some(filter) = read_filter(simulation, kind) else { return VarArray::new() };
    let objects = ids.into_iter().filter_map(find_object::<Object>);
    objects.filter(|object| filter.matches(object)).map(|object| object.to_variant()).collect()
}

/// The processors that providers and modifiers have brought, and then the character's own. Those are read
/// from the array, so that an edit shows even before the next move.
fn processor_ids(simulation: &CharacterSimulation) -> Vec<ObjectId> {
    let active = &simulation.character.core().state.processors;
    let brought = active.iter().filter(|processor| processor.source.is_some());
    let mut ids: Vec<ObjectId> = brought.map(|processor| processor.id).collect();
    for processor in simulation.node.processors.copy().iter_shared() {
        if let Some(id) = simulation.node.handles.hold(&processor)
            && !ids.contains(&id)
        {
            ids.push(id);
        }
    }
    ids
}
