//! `KCC`'s interactions and stages.

use std::rc::Rc;

use godot::prelude::*;
use ns_core::ObjectId;
use ns_kcc::CharacterError;

use super::KCC;
use crate::kcc::filter::KindFilter;
use crate::kcc::handle::{id_in, id_of, object_of, variant_of};
use crate::kcc::provider::KCCProcessorProvider;
use crate::kcc::simulation::CharacterSimulation;
use crate::support::optional::Optional;
use crate::support::report::describe_value;

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl KCC {
    /// Makes a processor or a [KCCProcessorProvider] act on the character, from the next move until [method remove_modifier]. Returns false if it is a modifier already.
    #[func]
    fn add_modifier(&self, modifier: Variant) -> bool {
        let simulation = &self.simulation;
        let provider =
            modifier.try_to::<Gd<KCCProcessorProvider>>().ok().map(|it| id_of(it.instance_id()));
        let id = provider.or_else(|| simulation.handles.hold(&modifier));
        if id.is_none() {
            let message = format_args!(
                "a modifier cannot be {}: it must be a processor or a KCCProcessorProvider",
                describe_value(&modifier)
            );
            simulation.report(&message.to_string(), message);
        }
        let Some(id) = id.filter(|_| simulation.may_call("add_modifier()")) else { return false };
        let Some(active) = simulation.active_modifier(&modifier) else {
            return simulation.character.add_modifier(id);
        };
        // The game's own object takes over from a loaded one, so that edits of it have an effect.
        let is_unused = simulation.character.core().state.processor(id).is_none();
        if active != id && is_unused && simulation.character.replace_modifier(active, id) {
            simulation.stock_modifiers.note_saved(id);
        }
        false
    }

    /// Ends a modifier on the next move, or when its provider allows. Returns false if it is none.
    #[func]
    fn remove_modifier(&self, modifier: Variant) -> bool {
        let simulation = &self.simulation;
        let active = simulation
            .may_call("remove_modifier()")
            .then(|| simulation.active_modifier(&modifier))
            .flatten();
        active.is_some_and(|id| simulation.character.remove_modifier(id))
    }

    /// Whether `modifier` has been added and not removed.
    ///
    /// A saved state names a stock modifier that was made in code by its settings. After [method load_state] on another character, any stock processor with equal settings stands for it, here and in [method add_modifier] and [method remove_modifier].
    #[func]
    fn has_modifier(&self, modifier: Variant) -> bool {
        self.simulation.active_modifier(&modifier).is_some()
    }

    /// The providers and modifiers that act on the character, oldest first. `kind` is a script, a class, or the name of a class or a group; null picks all.
    #[func(gd_self)]
    #[main_thread]
    fn get_interactions(
        this: Gd<Self>,
        #[opt(default = Optional::null())] kind: Optional,
    ) -> VarArray {
        let simulation = Self::simulation_of(&this);
        let subjects: Vec<ObjectId> =
            simulation.character.core().state.sources.iter().map(|it| it.subject).collect();
        simulation.pick(subjects, &kind.0).into_iter().collect()
    }

    /// The processors of a kind that act on the character, from any source: those of the newest interaction first, and its own last. `kind` is as for [method get_interactions].
    #[func(gd_self)]
    fn get_processors(
        this: Gd<Self>,
        #[opt(default = Optional::null())] kind: Optional,
    ) -> VarArray {
        let simulation = Self::simulation_of(&this);
        simulation.pick(simulation.processor_ids(), &kind.0).into_iter().collect()
    }

    /// The first of [method get_processors], or null.
    #[func(gd_self)]
    fn get_processor(this: Gd<Self>, kind: Variant) -> Option<Gd<Resource>> {
        let simulation = Self::simulation_of(&this);
        simulation.pick(simulation.processor_ids(), &kind).first()?.try_to().ok()
    }

    /// The provider that brought the processor whose method is running, or null.
    #[func]
    fn get_current_provider(&self) -> Option<Gd<KCCProcessorProvider>> {
        let character = &self.simulation.character;
        let source = character.core().state.processor(character.current_processor()?)?.source;
        object_of(source?)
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
        let (simulation, object) =
            (Self::simulation_of(&this), Some(&stage_object.0).filter(|it| !it.is_nil()));
        simulation.check(simulation.character.execute_stage(
            &simulation.host(),
            &name.to_string(),
            object,
        ));
    }

    /// Keeps one processor from running in the present stage. Other stages are not affected.
    #[func]
    fn suppress_processor(&self, processor: Variant) {
        let simulation = &self.simulation;
        match id_in(&processor) {
            Some(suppressed) => {
                simulation.check(simulation.character.suppress(|id| id == suppressed));
            }
            None => simulation.report(
                "suppress",
                format_args!("the processor to suppress cannot be {}", describe_value(&processor)),
            ),
        }
    }

    /// Keeps the pending processors of a kind from running in the present stage. `kind` is as for [method get_interactions].
    #[func(gd_self)]
    fn suppress_processors(this: Gd<Self>, #[opt(default = Optional::null())] kind: Optional) {
        let simulation = Self::simulation_of(&this);
        if let Some(filter) = simulation.filter(&kind.0) {
            simulation.check(
                simulation
                    .character
                    .suppress(|id| object_of(id).is_some_and(|it| filter.matches(&it))),
            );
        }
    }

    /// Calls [code]callable(kcc, data)[/code] when the present stage's processors have run: a light way to have the last word.
    #[func(gd_self)]
    fn enqueue_post_process(this: Gd<Self>, callable: Callable) {
        let simulation = Self::simulation_of(&this);
        if !callable.is_valid() {
            return simulation.report("post-process", "a post-process must be a valid Callable");
        }
        let weak = Rc::downgrade(&simulation);
        simulation.check(simulation.character.enqueue_post_process(move || {
            let Some(simulation) = weak.upgrade().filter(|_| callable.is_valid()) else { return };
            let Some(node) = simulation.body.node() else { return };
            let arguments = [node.to_variant(), simulation.data.to_variant()];
            callable.callv(
                &arguments.into_iter().take(callable.get_argument_count()).collect::<VarArray>(),
            );
        }));
    }

    /// The processors that have yet to run in the present stage, in order.
    #[func]
    fn get_pending_processors(&self) -> VarArray {
        self.list(self.simulation.character.pending_processors())
    }

    /// The processors that have finished their turns in the present stage, in order.
    #[func]
    fn get_executed_processors(&self) -> VarArray {
        self.list(self.simulation.character.executed_processors())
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
    fn list(&self, ids: Result<Vec<ObjectId>, CharacterError>) -> VarArray {
        self.simulation.check(ids).into_iter().flatten().map(variant_of).collect()
    }
}

impl CharacterSimulation {
    /// The active modifier that a script means: `modifier` itself, or its stand-in from a state.
    fn active_modifier(&self, modifier: &Variant) -> Option<ObjectId> {
        let id = id_in(modifier)?;
        let active = &self.character.core().state.modifiers;
        if active.contains(&id) {
            return Some(id);
        }
        self.stock_modifiers.stand_in_for(modifier, active)
    }

    fn filter(&self, kind: &Variant) -> Option<KindFilter> {
        KindFilter::new(kind).map_err(|message| self.report(&message, &message)).ok()
    }

    fn pick(&self, ids: Vec<ObjectId>, kind: &Variant) -> Vec<Variant> {
        let Some(filter) = self.filter(kind) else { return Vec::new() };
        let objects = ids.into_iter().filter_map(object_of::<Object>);
        objects.filter(|object| filter.matches(object)).map(|object| object.to_variant()).collect()
    }

    /// Those that interactions have brought, then the own list as it is now, even before a move.
    fn processor_ids(&self) -> Vec<ObjectId> {
        let members = &self.character.core().state.processors;
        let mut ids: Vec<ObjectId> =
            members.iter().filter(|it| it.source.is_some()).map(|it| it.id).collect();
        for id in self.processors.copy().iter_shared().filter_map(|value| self.handles.hold(&value))
        {
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        ids
    }
}
