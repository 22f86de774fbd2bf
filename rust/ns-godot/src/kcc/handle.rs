//! A character's references to the processor resources that act on it.
//!
//! The character's state knows a processor only by its id. A handle keeps that resource alive, and caches
//! what would be slow to ask the engine for in every stage: its settings and its script's methods.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;
use ns_core::ObjectId;
use ns_kcc::stock::{NativeProcessor, StockProcessor};
use ns_kcc::{CharacterState, Hook, Hooks};
use rustc_hash::FxHashMap;

use super::processors::NativePart;
use crate::support::connection::SignalConnection;
use crate::support::ids::object_id;
use crate::support::settings::{EditTracker, Subscription};

/// The name of a script's method for a hook or a stage: that name with an underscore before it.
pub fn method_name(hook_name: &str) -> StringName {
    StringName::from(&format!("_{hook_name}"))
}

/// The methods that a processor's script defines.
#[derive(Default)]
pub struct ScriptMethods {
    /// The built-in hooks that the script defines.
    pub hooks: Hooks,
    /// The method name of every built-in hook, by [`Hook::index`]. Making a `StringName` is slow.
    pub names: Vec<StringName>,
    /// The name `_get_priority`, if the script defines that method.
    pub priority: Option<StringName>,
}

/// One processor that a character uses.
pub struct ProcessorHandle {
    /// The resource. Holding it keeps it alive until it has had its `_on_exit`.
    pub object: Gd<Object>,
    pub native: NativePart,
    /// The script that `methods` was read from.
    script: Cell<Option<InstanceId>>,
    methods: RefCell<Rc<ScriptMethods>>,
    /// Reports a change of script as an edit. The editor has none, since it would warn of the connection.
    _script_connection: Option<SignalConnection>,
    /// Reports each change of the settings as an edit.
    _subscription: Subscription,
}

impl ProcessorHandle {
    pub fn methods(&self) -> Rc<ScriptMethods> {
        self.methods.borrow().clone()
    }

    /// Looks the methods up again if the processor has been given another script.
    pub fn refresh_methods(&self) {
        let script = self.object.get_script().map(|script| script.instance_id());
        if self.script.replace(script) == script {
            return;
        }
        let is_defined = |name: &StringName| self.object.has_method(name);
        self.methods.replace(Rc::new(ScriptMethods {
            hooks: Hook::built_in().filter(|hook| is_defined(&method_name(hook.name()))).collect(),
            names: Hook::built_in().map(|hook| method_name(hook.name())).collect(),
            priority: Some(method_name("get_priority")).filter(is_defined),
        }));
    }
}

/// All the processors that one character uses.
#[derive(Default)]
pub struct ProcessorHandles {
    handles: RefCell<FxHashMap<ObjectId, Rc<ProcessorHandle>>>,
    /// Copies of the stock processors' settings. Reading a resource's own settings takes a lock.
    settings_copies: RefCell<Vec<(ObjectId, StockProcessor)>>,
    /// Counts the edits of the processors' settings and scripts.
    pub edits: EditTracker,
}

impl ProcessorHandles {
    pub fn get(&self, id: ObjectId) -> Option<Rc<ProcessorHandle>> {
        self.handles.borrow().get(&id).cloned()
    }

    /// Calls `visit` with a processor's native part. `visit` must not call this method again.
    pub fn with_native<R>(
        &self,
        id: ObjectId,
        visit: impl FnOnce(&dyn NativeProcessor) -> R,
    ) -> Option<R> {
        let mut copies = self.settings_copies.borrow_mut();
        if self.edits.take_edited() {
            copies.clear();
        }
        if let Some((_, copy)) = copies.iter().find(|(copied_id, _)| *copied_id == id) {
            return Some(visit(copy.as_native()));
        }
        let handle = self.get(id)?;
        if let Some(copy) = handle.native.to_stock() {
            copies.push((id, copy));
        }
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
            methods: RefCell::default(),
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
        let released: Vec<_> = handles.extract_if(|id, _| !is_used(id)).map(|(_, it)| it).collect();
        if !released.is_empty() {
            self.settings_copies.take();
        }
        released
    }
}
