//! The class `KCCProcessorProvider`.

use std::cell::RefCell;
use std::rc::Rc;

use godot::classes::notify::Node3DNotification;
use godot::classes::{CollisionObject3D, CsgShape3D, Engine, INode3D};
use godot::prelude::*;
use ns_net::SyncMode;

use super::KCC;
use super::data::KCCData;
use super::presence::KccRegistry;
use super::processors::ProcessorList;
use super::provider_sync::ProviderSync;
use crate::runtime;
use crate::stepper::Space;
use crate::support::ids::object_id;
use crate::support::report;
use crate::support::tree::self_and_ancestors;

/// Gives processors to each [KCC] that touches the body or area above it.
///
/// Put it anywhere under an [Area3D], a physics body, a [GridMap] or a CSG shape, on a layer in the character's mask. The contact comes from the character's own move, so it holds at any speed and in a replay; an area's mask and [member Area3D.monitoring] play no part. A provider can also be given to [method KCC.add_modifier].
///
/// It may carry any script, for [method KCC.get_interactions] to find. Stock processors take their directions in its space.
/// ```gdscript
/// extends KCCProcessorProvider  # Under an Area3D, this makes a patch of mud.
///
/// func _ready() -> void:
///     var mud := KCCSpeedProcessor.new()
///     mud.speed_multiplier = 0.4
///     processors.append(mud)
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct KCCProcessorProvider {
    /// The processors that it gives. It may give none.
    #[export]
    #[var(get, set)]
    processors: PhantomVar<ProcessorList>,

    /// The names of this node's variables that the server sends to every client: state that all characters share, such as whether a trap is armed. Each is a bool, int, float, Vector2, Vector3, Quaternion or String. A replay sees their newest values.
    #[export]
    #[var(get, set)]
    synced_properties: PhantomVar<PackedStringArray>,

    sync: Rc<ProviderSync>,
    /// The array behind the property `processors`.
    list: RefCell<VarArray>,
    /// The node of the body or area that the provider belongs to, while it is in the tree.
    body: Option<InstanceId>,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for KCCProcessorProvider {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::ENTER_TREE => {
                self.set_body(body_above(self.base().get_parent()));
                self.start_syncing();
            }
            Node3DNotification::EXIT_TREE => {
                self.set_body(None);
                self.sync.network.exit();
            }
            Node3DNotification::READY if !Engine::singleton().is_editor_hint() => {
                let this = self.to_gd();
                let warning = self.warning();
                let _loggers_may_call_back = self.base_mut();
                if let Some(warning) = warning {
                    report::warning(&this, warning);
                }
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        crate::editor::warnings(self.to_gd(), self.warning().iter().map(GString::from).collect())
    }
}

#[ns_macros::thread_guard]
#[godot_api]
#[allow(dead_code, unused_variables, reason = "the virtual methods are declared for scripts")]
impl KCCProcessorProvider {
    /// Return false to put off the start of an interaction. It is asked again on each move, while the character touches the body or has the provider as a modifier.
    #[func(virtual, gd_self)]
    fn can_start_interaction(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) -> bool {
        true
    }

    /// Return false to keep acting on a character that has left. It is asked again on each move. Freeing the provider, or turning [member KCC.active] off, ends the interaction anyway.
    #[func(virtual, gd_self)]
    fn can_stop_interaction(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) -> bool {
        true
    }

    #[func]
    fn get_processors(&self) -> ProcessorList {
        ProcessorList::sharing(&self.list.borrow())
    }

    #[func]
    fn set_processors(&self, processors: ProcessorList) {
        // The old processors' scripts may run as they are freed, so the borrow must end first.
        let _old = self.list.replace(processors.copy());
    }

    #[func]
    fn get_synced_properties(&self) -> PackedStringArray {
        self.sync.names.borrow().clone()
    }

    #[func]
    fn set_synced_properties(&self, names: PackedStringArray) {
        self.sync.names.replace(names);
        self.start_syncing();
    }
}

impl KCCProcessorProvider {
    /// The array of processors itself, which is not a copy.
    pub(super) fn processor_list(&self) -> VarArray {
        self.list.borrow().clone()
    }

    /// Starts to replicate the synced properties, if there are any.
    fn start_syncing(&self) {
        if self.base().is_inside_tree()
            && !self.sync.names.borrow().is_empty()
            && let Some(world) = runtime::world()
        {
            self.sync.node.set(Some(self.base().instance_id()));
            let node = object_id(&self.to_gd());
            let sync = Rc::downgrade(&self.sync);
            self.sync.network.enter(world.network(), node, sync, SyncMode::Snapshots);
        }
    }

    /// A warning for the game's author, if no character can touch the provider's body.
    fn warning(&self) -> Option<String> {
        let body = Gd::<CollisionObject3D>::try_from_instance_id(self.body?).ok()?;
        let advice = "so no character can touch it: put it on one in the character's mask";
        (body.get_collision_layer() == 0)
            .then(|| format!("\"{}\" is on no collision layer, {advice}", body.get_name()))
    }

    /// Moves the provider to another body in the registry. Characters asleep near either body wake up.
    fn set_body(&mut self, body: Option<InstanceId>) {
        let old_body = std::mem::replace(&mut self.body, body);
        for space in Space::all() {
            for changed in [old_body, body].into_iter().flatten() {
                space.collision().wake_movers_near(changed);
            }
        }
        let registry = runtime::registry::<KccRegistry>();
        let id = object_id(&*self.base());
        let mut providers = registry.providers.borrow_mut();
        if let Some(old_body) = old_body {
            let mut others = providers.remove(&old_body).unwrap_or_default();
            others.retain(|other| *other != id);
            if !others.is_empty() {
                providers.insert(old_body, others);
            }
        }
        if let Some(body) = body {
            providers.entry(body).or_default().push(id);
        }
    }
}

/// The nearest node from `start` upwards that makes a body or an area. Of nested CSG shapes, only the
/// outermost does.
fn body_above(start: Option<Gd<Node>>) -> Option<InstanceId> {
    let is_csg = |node: &Gd<Node>| node.clone().try_cast::<CsgShape3D>().is_ok();
    let makes_body = |node: &Gd<Node>| {
        let is_root_csg = is_csg(node) && !node.get_parent().is_some_and(|parent| is_csg(&parent));
        is_root_csg || node.is_class("CollisionObject3D") || node.is_class("GridMap")
    };
    self_and_ancestors(start).find(makes_body).map(|node| node.instance_id())
}
