//! The processors and their scripts, as the core sees them.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use ns_collision::BodyId;
use ns_core::{ObjectId, Variables};
use ns_kcc::stock::NativeProcessor;
use ns_kcc::{
    CharacterHost, Declarations, Hook, ProcessorScriptInfo, SourceChange, Stage, StageObjectCall,
};

use super::handle::{method_of, object_of};
use super::provider::{self, KCCProcessorProvider};
use super::simulation::CharacterSimulation;
use crate::stepper::Space;
use crate::support::report::describe_value;
use crate::support::{report, variables};

pub struct KccHost<'a> {
    pub simulation: &'a CharacterSimulation,
    /// `None` outside the tree, where the world is empty.
    pub space: Option<Rc<Space>>,
    /// Whether names are for another peer, not for a saved state.
    pub is_for_wire: bool,
    pub has_run_script: Cell<bool>,
}

impl KccHost<'_> {
    /// The node that a body belongs to.
    pub fn object(&self, body: BodyId) -> Option<Gd<Object>> {
        self.space.as_ref()?.collision().object(body)
    }

    /// Appends the processors in an array, and reports whatever else is in it.
    fn hold_all(&self, array: &VarArray, owner: impl Fn() -> String, list: &mut Vec<ObjectId>) {
        for (at, value) in array.iter_shared().enumerate() {
            match self.simulation.handles.hold(&value) {
                Some(id) => list.push(id),
                None => {
                    let place = format!("processors[{at}]{}", owner());
                    let message = format_args!(
                        "{place} is left out: it is {}, and must be a processor",
                        describe_value(&value)
                    );
                    self.simulation.report(&place, message);
                }
            }
        }
    }

    /// Calls a method with the character, its data and, if the method takes it, a stage object.
    fn call_with_data(
        &self,
        target: &Gd<Object>,
        method: &StringName,
        object: Option<&Variant>,
    ) -> Option<Variant> {
        let arguments = [
            self.simulation.body.node()?.to_variant(),
            self.simulation.data.to_variant(),
            object.cloned().unwrap_or_default(),
        ];
        let takes_object = object.is_some() && target.get_method_argument_count(method) > 2;
        self.call_script(target, method, &arguments[..2 + usize::from(takes_object)])
    }

    pub(super) fn call_script(
        &self,
        target: &Gd<Object>,
        method: &StringName,
        arguments: &[Variant],
    ) -> Option<Variant> {
        self.has_run_script.set(true);
        let result = target.clone().try_call(method, arguments).ok();
        if result.is_none() {
            let place = format!("{method} of {}", report::describe(target));
            let expected = ["no arguments", "(kcc)", "(kcc, data)", "(kcc, data, stage_object)"]
                [arguments.len()];
            self.simulation
                .report(&place, format_args!("{place} cannot be called: it must take {expected}"));
        }
        result
    }

    fn declared(&self, processor: &Gd<Object>, method: &str) -> Variables {
        let call = |name: &StringName| self.call_script(processor, name, &[]);
        variables::declared_by(processor, method, call).unwrap_or_else(|message| {
            self.simulation.report(&message, &message);
            Variables::default()
        })
    }

    fn public_names(&self, processor: &Gd<Object>) -> Vec<String> {
        let method = StringName::from("_get_public_state_names");
        let Some(names) = processor
            .has_method(&method)
            .then(|| self.call_script(processor, &method, &[]))
            .flatten()
        else {
            return Vec::new();
        };
        let list = names.try_to_relaxed::<PackedStringArray>().unwrap_or_else(|_| {
            let place = format!("{method} of {}", report::describe(processor));
            self.simulation.report(
                &place,
                format_args!(
                    "{place} returned {}: it must return a PackedStringArray",
                    describe_value(&names)
                ),
            );
            PackedStringArray::new()
        });
        list.as_slice().iter().map(GString::to_string).collect()
    }
}

impl CharacterHost for KccHost<'_> {
    type StageObject = Variant;

    fn own_processors(&self, list: &mut Vec<ObjectId>) {
        self.simulation
            .processors
            .list(list, |array, list| self.hold_all(array, String::new, list));
    }

    fn processors_of(&self, subject: ObjectId, list: &mut Vec<ObjectId>) {
        if self.simulation.handles.get(subject).is_some() {
            list.push(subject);
        } else if let Some(provider) = object_of::<KCCProcessorProvider>(subject) {
            let array = provider.bind().list.clone();
            self.hold_all(&array, || format!(" of {}", report::describe(&provider)), list);
        }
    }

    fn providers_on(&self, body: BodyId, list: &mut Vec<ObjectId>) {
        if let Some(owner) = self.space.as_ref().and_then(|space| space.collision().object_id(body))
        {
            provider::providers_on(owner, list);
        }
    }

    fn exists(&self, subject: ObjectId) -> bool {
        object_of::<Object>(subject).is_some()
    }

    fn allows(&self, subject: ObjectId, change: SourceChange) -> bool {
        let Some(subject) = object_of::<Object>(subject) else { return false };
        let method = match change {
            SourceChange::Start => "_can_start_interaction",
            SourceChange::Stop => "_can_stop_interaction",
        };
        // A script that fails returns null, so only `true` passes.
        !subject.has_method(method)
            || self
                .call_with_data(&subject, &method.into(), None)
                .is_some_and(|it| it.try_to().is_ok_and(|it: bool| it))
    }

    fn declarations(&self, processor: ObjectId) -> Declarations {
        self.simulation.handles.get(processor).map_or_else(Declarations::default, |handle| {
            let inputs = self.declared(&handle.object, "_get_input_defaults");
            Declarations {
                state: self.declared(&handle.object, variables::STATE_DEFAULTS),
                input_ranges: self.input_ranges(&handle.object, &inputs),
                inputs,
                public_names: self.public_names(&handle.object),
            }
        })
    }

    fn priority(&self, processor: ObjectId) -> f32 {
        let Some(handle) = self.simulation.handles.get(processor) else { return 0.0 };
        let scripted = handle.methods().priority.as_ref().and_then(|method| {
            let answer = self.call_script(
                &handle.object,
                method,
                &[self.simulation.body.node()?.to_variant()],
            )?;
            let priority =
                answer.try_to_relaxed::<f32>().ok().filter(|priority| priority.is_finite());
            if priority.is_none() {
                let place = format!("_get_priority of {}", report::describe(&handle.object));
                self.simulation.report(
                    &place,
                    format_args!("{place} returned {answer}: it must return a finite number"),
                );
            }
            priority
        });
        scripted.unwrap_or_else(|| handle.native.with(|stock| stock.priority()))
    }

    fn with_native<R>(
        &self,
        processor: ObjectId,
        visit: impl FnOnce(&dyn NativeProcessor) -> R,
    ) -> Option<R> {
        self.simulation.handles.with_native(processor, visit)
    }

    fn edition(&self) -> u64 {
        self.simulation.handles.edits.revision()
    }

    fn lists_edition(&self) -> u64 {
        self.simulation.processors.edition()
    }

    fn script_info(&self, processor: ObjectId) -> ProcessorScriptInfo {
        self.simulation.handles.get(processor).map_or_else(Default::default, |handle| {
            handle.follow_script();
            let methods = handle.methods();
            ProcessorScriptInfo {
                hooks: methods.hooks,
                decides_priority: methods.priority.is_some(),
            }
        })
    }

    fn defines_stage(&self, processor: ObjectId, stage: &Stage) -> bool {
        self.simulation
            .handles
            .get(processor)
            .is_some_and(|it| it.object.has_method(&method_of(stage.name())))
    }

    fn call_script_hook(&self, processor: ObjectId, hook: &Hook, object: Option<&Variant>) {
        let Some(handle) = self.simulation.handles.get(processor) else { return };
        let known = hook.index().and_then(|at| handle.methods().names.get(at).cloned());
        self.call_with_data(
            &handle.object,
            &known.unwrap_or_else(|| method_of(hook.name())),
            object,
        );
    }

    fn call_stage_object(&self, object: &Variant, stage: &Stage, moment: StageObjectCall) {
        let (name, argument) = match moment {
            StageObjectCall::Before => ("before_stage", None),
            StageObjectCall::Execute => (stage.name(), Some(object)),
            StageObjectCall::After => ("after_stage", None),
        };
        let method = method_of(name);
        if let Some(target) = object.try_to::<Gd<Object>>().ok().filter(|it| it.has_method(&method))
        {
            self.call_with_data(&target, &method, argument);
        }
    }
}
