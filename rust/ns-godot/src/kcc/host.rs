//! [`KccHost`], through which a move reaches the processors, their providers and their scripts.

use std::rc::Rc;

use godot::prelude::*;
use ns_collision::BodyId;
use ns_core::ObjectId;
use ns_kcc::stock::NativeProcessor;
use ns_kcc::{CharacterHost, Declarations, Hook, IdList, ProcessorScriptInfo, SourceChange};
use ns_world::character::IdentityPurpose;

use super::handle::method_name;
use super::node::{CharacterSimulation, KccNode};
use super::provider::KCCProcessorProvider;
use crate::stepper::Space;
use crate::support::ids::find_object;
use crate::support::report::{describe, describe_value};

/// The engine and the scripts as one character sees them. One is made for each call into the character.
pub struct KccHost<'a> {
    pub simulation: &'a CharacterSimulation,
    pub kcc: &'a KccNode,
    /// It is `None` outside the tree, where the world is empty.
    pub space: Option<Rc<Space>>,
    pub purpose: IdentityPurpose,
}

impl KccHost<'_> {
    /// The node that a body belongs to.
    pub fn object_of(&self, body: BodyId) -> Option<Gd<Object>> {
        self.space.as_ref()?.collision().object(body)
    }

    /// Calls a script's method. If the method does not take these arguments, it logs an error.
    pub fn call_script(
        &self,
        target: &Gd<Object>,
        method: &StringName,
        arguments: &[Variant],
    ) -> Option<Variant> {
        let result = target.clone().try_call(method, arguments).ok();
        if result.is_none() {
            let signatures = ["no arguments", "(kcc)", "(kcc, data)", "(kcc, data, stage_object)"];
            let fault = format!("cannot be called: it must take {}", signatures[arguments.len()]);
            self.report_method(target, method, &fault);
        }
        result
    }

    /// Logs one error about a script's method. `fault` completes a sentence that begins with its name.
    pub fn report_method(&self, target: &Gd<Object>, method: &StringName, fault: &str) {
        let subject = format!("{method} of {}", describe(target));
        self.kcc.report_error(&subject, format_args!("{subject} {fault}"));
    }

    /// Calls a script's method with `(kcc, data)`, and also with the stage object if it takes that.
    fn call_with_data(
        &self,
        target: &Gd<Object>,
        method: &StringName,
        stage_object: Option<&Variant>,
    ) -> Option<Variant> {
        let kcc = self.kcc.body()?.to_variant();
        let data = self.kcc.data.to_variant();
        match stage_object {
            Some(object) if target.get_method_argument_count(method) > 2 => {
                self.call_script(target, method, &[kcc, data, object.clone()])
            }
            _ => self.call_script(target, method, &[kcc, data]),
        }
    }

    /// The processors in `array`. It logs an error for anything else in there. `provider` is the array's
    /// owner, unless that is the character.
    fn list_processors(&self, array: &VarArray, provider: Option<Gd<Object>>) -> IdList {
        let mut list = IdList::new();
        for (index, value) in array.iter_shared().enumerate() {
            if let Some(id) = self.kcc.handles.hold(&value) {
                list.push(id);
                continue;
            }
            let owner = provider.as_ref().map(|provider| format!(" of {}", describe(provider)));
            let place = format!("processors[{index}]{}", owner.unwrap_or_default());
            let found = describe_value(&value);
            let message =
                format_args!("{place} is left out: it is {found}, and must be a processor");
            self.kcc.report_error(&place, message);
        }
        list
    }
}

impl CharacterHost for KccHost<'_> {
    type StageObject = Variant;

    fn own_processors(&self) -> IdList {
        self.kcc.processors.ids(|array| self.list_processors(array, None))
    }

    fn processors_of(&self, source: ObjectId) -> IdList {
        if self.kcc.handles.get(source).is_some() {
            return IdList::from_slice(&[source]);
        }
        let Some(provider) = find_object::<KCCProcessorProvider>(source) else {
            return IdList::new();
        };
        let array = provider.bind().processor_list();
        self.list_processors(&array, Some(provider.upcast()))
    }

    fn providers_on(&self, body: BodyId) -> IdList {
        let node = self.space.as_ref().and_then(|space| space.collision().object_id(body));
        let Some(node) = node else { return IdList::new() };
        let providers = self.kcc.registry().providers.borrow();
        IdList::from_slice(providers.get(&node).map_or(&[], Vec::as_slice))
    }

    fn exists(&self, source: ObjectId) -> bool {
        find_object::<Object>(source).is_some()
    }

    fn allows(&self, source: ObjectId, change: SourceChange) -> bool {
        let Some(source) = find_object::<Object>(source) else { return false };
        let method = match change {
            SourceChange::Start => "_can_start_interaction",
            SourceChange::Stop => "_can_stop_interaction",
        };
        if !source.has_method(method) {
            return true;
        }
        // A script that fails returns null, so only `true` passes.
        let answer = self.call_with_data(&source, &method.into(), None);
        answer.is_some_and(|answer| matches!(answer.try_to(), Ok(true)))
    }

    fn declarations(&self, processor: ObjectId) -> Declarations {
        let handle = self.kcc.handles.get(processor);
        handle.map(|handle| self.read_declarations(&handle.object)).unwrap_or_default()
    }

    fn scripted_priority(&self, processor: ObjectId) -> Option<f32> {
        let handle = self.kcc.handles.get(processor)?;
        let kcc = self.kcc.body()?.to_variant();
        let answer = self.call_script(&handle.object, &handle.priority_method, &[kcc])?;
        let priority = answer.try_to_relaxed::<f32>().ok().filter(|priority| priority.is_finite());
        if priority.is_none() {
            let fault = format!("returned {answer}: it must return a finite number");
            self.report_method(&handle.object, &handle.priority_method, &fault);
        }
        priority
    }

    fn with_native<R>(
        &self,
        processor: ObjectId,
        visit: impl FnOnce(&dyn NativeProcessor) -> R,
    ) -> Option<R> {
        self.kcc.handles.with_native(processor, visit)
    }

    fn settings_revision(&self) -> u64 {
        self.kcc.handles.edits.revision()
    }

    fn list_revision(&self) -> u64 {
        self.kcc.processors.revision()
    }

    fn script_info(&self, processor: ObjectId) -> ProcessorScriptInfo {
        self.kcc.handles.get(processor).map(|handle| handle.script_info()).unwrap_or_default()
    }

    fn defines_stage(&self, processor: ObjectId, name: &str) -> bool {
        let handle = self.kcc.handles.get(processor);
        handle.is_some_and(|handle| handle.object.has_method(&method_name(name)))
    }

    fn call_script_hook(&self, processor: ObjectId, hook: &Hook, stage_object: Option<&Variant>) {
        let Some(handle) = self.kcc.handles.get(processor) else { return };
        self.call_with_data(&handle.object, &self.kcc.handles.method_of(hook), stage_object);
    }

    fn call_stage_object(&self, object: &Variant, name: &str, argument: Option<&Variant>) {
        let method = method_name(name);
        if let Ok(target) = object.try_to::<Gd<Object>>()
            && target.has_method(&method)
        {
            self.call_with_data(&target, &method, argument);
        }
    }
}
