//! A character's references to the processor resources that act on it.
//!
//! The character's state knows a processor only by its id. A handle keeps that resource alive, and caches
//! what would be slow to ask the engine for in every stage: its script's methods.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;
use ns_core::ObjectId;
use ns_kcc::stock::{NativeProcessor, StockProcessor};
use ns_kcc::{CharacterState, Hook, Hooks, ProcessorScriptInfo};
use rustc_hash::FxHashMap;

use super::processors::NativePart;
use crate::support::connection::SignalConnection;
use crate::support::ids::object_id;
use crate::support::settings::{EditTracker, Subscription};

/// The name of a script's method for a hook or a stage: that name with an underscore before it.
pub fn method_name(hook_name: &str) -> StringName {
    StringName::from(&format!("_{hook_name}"))
}

/// One processor that a character uses.
pub struct ProcessorHandle {
    /// The resource. Holding it keeps it alive until it has had its `_on_exit`.
    pub object: Gd<Object>,
    pub native: NativePart,
    /// The script that `script_info` was read from.
    script: Cell<Option<InstanceId>>,
    script_info: Cell<ProcessorScriptInfo>,
    /// The name `_get_priority`. Making a `StringName` is slow.
    pub priority_method: StringName,
    /// Reports a change of script as an edit. The editor has none, since it would warn of the connection.
    _script_connection: Option<SignalConnection>,
    /// Reports each change of the settings as an edit.
    _subscription: Subscription,
}

impl ProcessorHandle {
    /// Which methods the script defines. They are looked up again if the processor has another script.
    pub fn script_info(&self) -> ProcessorScriptInfo {
        let script = self.object.get_script().map(|script| script.instance_id());
        if self.script.replace(script) != script {
            let defined = Hook::BUILT_IN
                .iter()
                .filter(|(_, name)| self.object.has_method(&method_name(name)));
            let hooks = Hooks::of(defined.map(|(hook, _)| hook));
            let decides_priority = self.object.has_method(&self.priority_method);
            self.script_info.set(ProcessorScriptInfo { hooks, decides_priority });
        }
        self.script_info.get()
    }
}

/// All the processors that one character uses.
#[derive(Default)]
pub struct ProcessorHandles {
    handles: RefCell<FxHashMap<ObjectId, Rc<ProcessorHandle>>>,
    /// Copies of the stock processors' settings. Reading a resource's own takes a lock. They are in one
    /// list, and not in the handles, because every move reads them all and so would miss the cache.
    stock_copies: RefCell<Vec<(ObjectId, StockProcessor)>>,
    /// The method name of each built-in hook, by [`Hook::index`], once it has been used.
    method_names: [OnceCell<StringName>; Hook::BUILT_IN.len()],
    /// Counts the edits of the processors' settings and scripts.
    pub edits: EditTracker,
}

impl ProcessorHandles {
    pub fn get(&self, id: ObjectId) -> Option<Rc<ProcessorHandle>> {
        self.handles.borrow().get(&id).cloned()
    }

    /// The name of a script's method for `hook`.
    pub fn method_of(&self, hook: &Hook) -> StringName {
        let Some(index) = hook.index() else { return method_name(hook.name()) };
        self.method_names[index].get_or_init(|| method_name(hook.name())).clone()
    }

    /// Calls `visit` with a processor's native part. `visit` must not call this method again.
    pub fn with_native<R>(
        &self,
        id: ObjectId,
        visit: impl FnOnce(&dyn NativeProcessor) -> R,
    ) -> Option<R> {
        let mut copies = self.stock_copies.borrow_mut();
        if self.edits.take_edited() {
            copies.clear();
        }
        if let Some((_, copy)) = copies.iter().find(|(copied, _)| *copied == id) {
            return Some(visit(copy.as_native()));
        }
        let handle = self.get(id)?;
        copies.extend(handle.native.to_stock().map(|copy| (id, copy)));
        Some(handle.native.with(visit))
    }

    /// Keeps a handle to `value` and returns its id, if it is a processor.
    pub fn hold(&self, value: &Variant) -> Option<ObjectId> {
        let object = value.try_to::<Gd<Object>>().ok()?;
        let id = object_id(&object);
        if self.handles.borrow().contains_key(&id) {
            return Some(id);
        }
        let native = NativePart::of(&object)?;
        let connect = || SignalConnection::new(&object, "script_changed", self.edits.listener());
        let handle = ProcessorHandle {
            _script_connection: (!Engine::singleton().is_editor_hint()).then(connect),
            _subscription: native.subscribe(&self.edits),
            script: Cell::default(),
            script_info: Cell::default(),
            priority_method: method_name("get_priority"),
            object,
            native,
        };
        self.handles.borrow_mut().insert(id, Rc::new(handle));
        Some(id)
    }

    /// Removes and returns the handles that `state` does not refer to. Dropping one may free its
    /// processor, and so run a script.
    pub fn release_unused(&self, state: &CharacterState) -> Vec<Rc<ProcessorHandle>> {
        let mut handles = self.handles.borrow_mut();
        // Every active processor has a handle, so on most ticks the counts show that none is spare.
        if handles.len() <= state.processors.len() {
            return Vec::new();
        }
        let is_used =
            |id: &ObjectId| state.processor(*id).is_some() || state.modifiers.contains(id);
        self.stock_copies.borrow_mut().retain(|(id, _)| is_used(id));
        handles.extract_if(|id, _| !is_used(id)).map(|(_, handle)| handle).collect()
    }
}
