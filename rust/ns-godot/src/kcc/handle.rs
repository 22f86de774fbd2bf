//! What a character holds of each processor that acts on it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;
use ns_core::ObjectId;
use ns_kcc::stock::{NativeProcessor, StockProcessor};
use ns_kcc::{Hook, Hooks};
use rustc_hash::FxHashMap;

use super::processors::NativePart;
use crate::support::connection::SignalConnection;
use crate::support::settings::{EditTracker, Subscription};

pub fn id_of(instance: InstanceId) -> ObjectId {
    ObjectId(instance.to_i64() as u64)
}

/// The id of the object in `value`, unless that is null or freed.
pub fn id_in(value: &Variant) -> Option<ObjectId> {
    value.try_to::<Gd<Object>>().ok().map(|object| id_of(object.instance_id()))
}

/// The provider, processor or seat with this id, unless it has been freed.
pub fn object_of<T: GodotClass>(id: ObjectId) -> Option<Gd<T>> {
    Gd::try_from_instance_id(InstanceId::try_from_i64(id.0 as i64)?).ok()
}

/// The same as a value for a script, which is null once it has been freed.
pub fn variant_of(id: ObjectId) -> Variant {
    object_of::<Object>(id).to_variant()
}

/// The name of a script's method for a hook.
pub fn method_of(name: &str) -> StringName {
    StringName::from(&format!("_{name}"))
}

/// What a processor's script defines.
#[derive(Default)]
pub struct ScriptMethods {
    pub hooks: Hooks,
    /// By [`Hook::index`].
    pub names: Vec<StringName>,
    pub priority: Option<StringName>,
}

pub struct ProcessorHandle {
    /// Keeps the resource alive until it has had its `_on_exit`.
    pub object: Gd<Object>,
    pub native: NativePart,
    script: Cell<Option<InstanceId>>,
    methods: RefCell<Rc<ScriptMethods>>,
    /// The editor makes no moves, and warns of such a connection.
    _watch: Option<SignalConnection>,
    _subscription: Subscription,
}

impl ProcessorHandle {
    pub fn methods(&self) -> Rc<ScriptMethods> {
        self.methods.borrow().clone()
    }

    /// Looks the methods up again if the processor has been given another script.
    pub fn follow_script(&self) {
        let script = self.object.get_script().map(|script| script.instance_id());
        if self.script.replace(script) != script {
            let defined = |name| Some(method_of(name)).filter(|name| self.object.has_method(name));
            self.methods.replace(Rc::new(ScriptMethods {
                hooks: Hook::built_in()
                    .filter(|hook| self.object.has_method(&method_of(hook.name())))
                    .collect(),
                names: Hook::built_in().map(|hook| method_of(hook.name())).collect(),
                priority: defined("get_priority"),
            }));
        }
    }
}

#[derive(Default)]
pub struct ProcessorHandles {
    held: RefCell<FxHashMap<ObjectId, Rc<ProcessorHandle>>>,
    /// The stock processors' settings, side by side and with no lock.
    copies: RefCell<Vec<(ObjectId, StockProcessor)>>,
    /// Counts the edits of the held processors' settings and scripts.
    pub edits: EditTracker,
}

impl ProcessorHandles {
    pub fn get(&self, id: ObjectId) -> Option<Rc<ProcessorHandle>> {
        self.held.borrow().get(&id).cloned()
    }

    /// Visits a processor's native part. `visit` must not come back here.
    pub fn with_native<R>(
        &self,
        id: ObjectId,
        visit: impl FnOnce(&dyn NativeProcessor) -> R,
    ) -> Option<R> {
        let mut copies = self.copies.borrow_mut();
        if self.edits.take_edited() {
            copies.clear();
        }
        if let Some((_, copy)) = copies.iter().find(|(own, _)| *own == id) {
            return Some(visit(copy.as_native()));
        }
        let handle = self.get(id)?;
        copies.extend(handle.native.to_stock().map(|copy| (id, copy)));
        Some(handle.native.with(visit))
    }

    /// Takes hold of `value`, if it is a processor.
    pub fn hold(&self, value: &Variant) -> Option<ObjectId> {
        let id = id_in(value)?;
        if !self.held.borrow().contains_key(&id) {
            let object = value.try_to::<Gd<Object>>().ok()?;
            let (native, script, methods) =
                (NativePart::of(&object)?, Cell::new(None), RefCell::default());
            let _watch = (!Engine::singleton().is_editor_hint())
                .then(|| SignalConnection::new(&object, "script_changed", self.edits.listener()));
            let _subscription = native.subscribe(&self.edits);
            let handle = ProcessorHandle { object, native, script, methods, _watch, _subscription };
            self.held.borrow_mut().insert(id, Rc::new(handle));
        }
        Some(id)
    }

    /// Lets go of all but the `needed` ones, of which there are at least `least`.
    pub fn release(
        &self,
        least: usize,
        needed: impl Fn(ObjectId) -> bool,
    ) -> Vec<Rc<ProcessorHandle>> {
        if self.held.borrow().len() <= least {
            return Vec::new();
        }
        let released: Vec<_> =
            self.held.borrow_mut().extract_if(|id, _| !needed(*id)).map(|(_, it)| it).collect();
        if !released.is_empty() {
            self.copies.take();
        }
        released
    }
}
