//! The class `NsPredicted`.

use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use ns_net::Controller;

use super::casts::{self, CastArguments};
use super::node::{self, HAS_SIBLING, PredictedNode};
use super::set_up::{PropertyLists, SetUp, predicted_child};
use super::{ScriptSimulation, values};
use crate::network;
use crate::support::convert::ToCore;
use crate::support::ids::{find_object, object_id};
use crate::support::optional::Optional;
use crate::support::report::{self, describe_value};
use crate::support::setters::{node_or_null, stand_in_setters};

const ALL_LAYERS: i64 = u32::MAX as i64;

/// Runs its parent's script offline, on the server and in a client's prediction, and interpolates it for everyone else.
///
/// The script simulates one tick in [code]_predicted_tick(delta)[/code]. That method reads the variables in [member input_properties], and changes those in [member state_properties]. It runs after every [code]_physics_process[/code], and before vehicles and characters move. When the server disagrees with a client, the client restores the state and runs the ticks since then again.
///
/// Under a [KCC] or an [NsVehicle], it has that node's controller, and its tick can push that node with no correction. The processors of that character, or that vehicle's [code]_vehicle_step[/code], can call its methods too: see [method of].
/// ```gdscript
/// extends Node3D  # A drone, with an NsPredicted child.
///
/// var velocity := Vector3.ZERO  # Listed in state_properties, with position.
/// var thrust := Vector3.ZERO  # Listed in input_properties.
///
/// func _physics_process(_delta: float) -> void:
///     # This counts only on the controlling peer.
///     thrust.y = Input.get_axis(&"ui_down", &"ui_up")
///
/// func _predicted_tick(delta: float) -> void:
///     velocity += thrust * 20.0 * delta
///     position += velocity * delta
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct NsPredicted {
    /// The parent's properties that a rollback restores: all that [code]_predicted_tick[/code] changes. An entry is a name such as [code]velocity[/code], a part such as [code]position:y[/code], or a property of a node under the parent such as [code]Turret:rotation[/code]. It may hold any plain data, but no object.
    #[export]
    #[var(get, set)]
    state_properties: PhantomVar<PackedStringArray>,
    /// The script's variables, among [member state_properties], that other players are sent. Any other goes only to the controlling peer. The engine's own properties, such as [code]position[/code], are always public.
    #[export]
    #[var(get, set)]
    public_properties: PhantomVar<PackedStringArray>,
    /// The parent's properties that the controlling peer sends in each tick. Each is a bool, int, float, [Vector2], [Vector3], [Quaternion] or [String]. While nobody gives input, they are false, zero or empty.
    #[export]
    #[var(get, set)]
    input_properties: PhantomVar<PackedStringArray>,
    /// The limits that the server enforces, by the input's name: [code][least, greatest][/code] for a number, and the greatest length for a vector. With no entry, a number goes from -1 to 1, and a vector has a length of at most 1.
    #[export]
    #[var(get, set)]
    input_ranges: PhantomVar<VarDictionary>,
    /// Whose input drives it: a peer's id, [constant CONTROLLER_AUTHORITY], [constant CONTROLLER_NONE] or [constant CONTROLLER_AI]. The server sets it, and the clients follow.
    #[export]
    #[var(get, set = controller_peer_setter)]
    controller_peer: PhantomVar<i64>,
    /// A node under the parent that is eased over a correction, while the parent jumps. If it is null, the parent's meshes, lights and cameras are, as far as they are its direct children.
    #[export]
    #[var(get, set = visual_setter)]
    visual: PhantomVar<Option<Gd<Node3D>>>,
    /// The node that [method spawn] adds scenes to. If it is null, they go beside the parent, or beside the character, vehicle or predicted node that carries the parent.
    #[export]
    #[var(get, set = spawn_parent_setter)]
    spawn_parent: PhantomVar<Option<Gd<Node>>>,

    #[init(val = Rc::new(ScriptSimulation::new(PredictedNode::default())))]
    simulation: Rc<ScriptSimulation>,
    base: Base<Node>,
}

#[godot_api]
impl INode for NsPredicted {
    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::ENTER_TREE if !crate::editor::is_open() => {
                let simulation = self.simulation();
                let this = self.to_gd().upcast();
                let _loggers_may_call_back = self.base_mut();
                node::enter_world(&simulation, &this);
            }
            NodeNotification::EXIT_TREE => {
                let simulation = self.simulation();
                let _scripts_may_call_back = self.base_mut();
                node::exit_world(&simulation);
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let this = self.to_gd();
        let faults = match self.base().get_parent() {
            Some(host) if predicted_child(&host) != Some(this.clone().upcast()) => {
                vec![HAS_SIBLING.to_owned()]
            }
            Some(host) => SetUp::read(&host, &self.lists()).faults,
            None => Vec::new(),
        };
        crate::editor::warnings(this, faults.iter().map(GString::from).collect())
    }
}

#[ns_macros::thread_guard]
#[godot_api]
impl NsPredicted {
    /// For [member controller_peer]: whoever controls the [KCC], [NsVehicle] or predicted node above it. With none above, it is the node's multiplayer authority. Offline, that is this machine.
    #[constant]
    const CONTROLLER_AUTHORITY: i32 = Controller::AUTHORITY.peer();
    /// For [member controller_peer]: nobody. The inputs are neutral, and every client gets the whole state and predicts it. Use it for a lift or a trap that players must meet exactly.
    #[constant]
    const CONTROLLER_NONE: i32 = Controller::NOBODY.peer();
    /// For [member controller_peer]: scripts on the server. Every client interpolates it.
    #[constant]
    const CONTROLLER_AI: i32 = Controller::AI.peer();

    /// A tick has called [method emit_once]. It comes once on each peer, when that peer shows the tick, and never in a replay. Play sounds and effects here.
    #[signal]
    fn event(name: StringName, arguments: VarArray);

    /// Another peer's input drives the node now.
    #[signal]
    fn controller_changed();

    /// The [NsPredicted] child of `node`. If there is none, this logs an error and returns null. A [KCCProcessor] or a [code]_vehicle_step[/code] uses it to spawn, to emit events, to draw random numbers and to cast. That child needs no [code]_predicted_tick[/code].
    /// ```gdscript
    /// func _prepare_data(kcc: KCC, data: KCCData) -> void:
    ///     if data.get_input(&"shout"):
    ///         NsPredicted.of(kcc).emit_once(&"shouted")
    /// ```
    #[func]
    fn of(node: Variant) -> Option<Gd<Self>> {
        let child = node.try_to::<Gd<Node>>().ok().as_ref().and_then(predicted_child);
        if child.is_none() {
            let node = describe_value(&node);
            godot_error!("NsPredicted.of() cannot take {node}: it needs an NsPredicted child.");
        }
        child?.try_cast().ok()
    }

    /// Whether input that is given on this machine counts.
    #[func]
    fn is_controlled_here(&self) -> bool {
        let entity = &self.simulation.entity;
        network::is_controlled_here(&entity.network, entity.controller(), &self.base())
    }

    /// Whether the tick that is being run has been run before, and is being replayed after a correction.
    #[func]
    fn is_resimulating(&self) -> bool {
        self.simulation.is_resimulating()
    }

    /// Adds an instance of `scene` at the global `transform`, and returns it. Set its state on the result. Its first tick is the next one, and it has this node's controller. The scene must be a file, and its root a [Node3D] with an [NsPredicted] child.
    ///
    /// A predicting client has the instance at once, and loses it again if the server spawns none. A replay gets the same instance, set back to how it began. Other clients get it from the server. It returns null on a client that does not predict this node.
    /// ```gdscript
    /// var grenade: Grenade = $NsPredicted.spawn(GRENADE, global_transform)
    /// grenade.velocity = aim * 15.0
    /// ```
    #[func(gd_self)]
    fn spawn(this: Gd<Self>, scene: Variant, transform: Transform3D) -> Option<Gd<Node3D>> {
        let simulation = this.bind().simulation();
        let refuse = |kind: &str, message: String| {
            simulation.node.once().error(kind, &this, message);
            None
        };
        let Ok(packed) = scene.try_to::<Gd<PackedScene>>() else {
            let scene = describe_value(&scene);
            return refuse("scene", format!("spawn() cannot take {scene}: it needs a PackedScene"));
        };
        if !transform.to_core().inverse().is_finite() {
            let allowed = "it must be finite, and have a size";
            return refuse("transform", format!("spawn() cannot take {transform}: {allowed}"));
        }
        if !this.is_inside_tree() {
            return refuse("tree", "spawn() needs the node to be in the tree".to_owned());
        }
        simulation.spawn(&packed, transform.to_core())?.node.host()?.try_cast().ok()
    }

    /// Removes the parent on every peer, in a way that a rollback can undo. Call it instead of [method Node.queue_free]. The parent is hidden and disabled at once. It is freed once every peer has had its last events, so add an effect that must outlast it to another node.
    #[func(gd_self)]
    fn despawn(this: Gd<Self>) {
        let simulation = this.bind().simulation();
        if simulation.node.moves_host.get() && this.is_inside_tree() {
            return simulation.despawn();
        }
        let message = "despawn() needs a parent in the tree that is no KCC, no NsVehicle and has no \
                       NsNetworkBody. Free one of those on the server";
        simulation.node.once().error("despawn", &this, message);
    }

    /// Makes every peer emit [signal event] once, however often this tick is replayed. `arguments` is an array of plain data. Each client that the node is relevant to gets it, so put no secret in it.
    /// ```gdscript
    /// $NsPredicted.emit_once(&"fired", [hit.position])
    /// ```
    #[func(gd_self)]
    fn emit_once(
        this: Gd<Self>,
        name: StringName,
        #[opt(default = Optional::null())] arguments: Optional,
    ) {
        let simulation = this.bind().simulation();
        let converted = match arguments.0.try_to::<AnyArray>() {
            Ok(list) => list.iter_shared().map(|value| values::from_variant(&value)).collect(),
            Err(_) => arguments.0.is_nil().then(Vec::new),
        };
        match converted {
            Some(arguments) => simulation.emit_once(&name.to_string(), arguments),
            None => {
                let allowed = values::ALLOWED_VALUES;
                let message = format!("the arguments of \"{name}\" must be an array of {allowed}");
                simulation.node.once().error(&message, &this, &message);
            }
        }
    }

    /// A random number from 0 up to 1. The server, the predicting client and each replay get the same.
    #[func(gd_self)]
    fn randf(this: Gd<Self>) -> f64 {
        let simulation = this.bind().simulation();
        // A float has room for 53 bits.
        (simulation.random_bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// As [method randf], but a whole number from 0 to 4,294,967,295.
    #[func(gd_self)]
    fn randi(this: Gd<Self>) -> i64 {
        let simulation = this.bind().simulation();
        (simulation.random_bits() >> u32::BITS).cast_signed()
    }

    /// The first solid body on the line between two global points, or an empty dictionary. A hit has [code]position[/code], [code]normal[/code], [code]collider[/code], [code]rid[/code], [code]shape[/code], and the [code]fraction[/code] of the line that is free.
    ///
    /// It sees the world as it was at the start of the tick that is being run. The server sees other players and bodies where the controlling client showed them. The line passes through areas, through the bodies that this node moves or is under, and through the nodes in the array `exclude`.
    #[func(gd_self)]
    fn intersect_ray(
        this: Gd<Self>,
        from: Vector3,
        to: Vector3,
        #[opt(default = ALL_LAYERS)] collision_mask: i64,
        #[opt(default = Optional::null())] exclude: Optional,
    ) -> VarDictionary {
        let exclude = exclude.0;
        Self::cast(&this, CastArguments { from, to, radius: None, mask: collision_mask, exclude })
    }

    /// As [method intersect_ray], for a sphere whose centre moves between the two points. It stops at [code]from.lerp(to, hit.fraction)[/code]. A body that it starts in stops it only if it moves farther in.
    #[func(gd_self)]
    fn cast_sphere(
        this: Gd<Self>,
        from: Vector3,
        to: Vector3,
        radius: f32,
        #[opt(default = ALL_LAYERS)] collision_mask: i64,
        #[opt(default = Optional::null())] exclude: Optional,
    ) -> VarDictionary {
        let radius = Some(radius);
        let exclude = exclude.0;
        Self::cast(&this, CastArguments { from, to, radius, mask: collision_mask, exclude })
    }

    #[func]
    fn get_state_properties(&self) -> PackedStringArray {
        self.lists().state
    }

    #[func]
    fn set_state_properties(&self, properties: PackedStringArray) {
        self.edit_lists(|lists| lists.state = properties);
    }

    #[func]
    fn get_public_properties(&self) -> PackedStringArray {
        self.lists().public
    }

    #[func]
    fn set_public_properties(&self, properties: PackedStringArray) {
        self.edit_lists(|lists| lists.public = properties);
    }

    #[func]
    fn get_input_properties(&self) -> PackedStringArray {
        self.lists().inputs
    }

    #[func]
    fn set_input_properties(&self, properties: PackedStringArray) {
        self.edit_lists(|lists| lists.inputs = properties);
    }

    #[func]
    fn get_input_ranges(&self) -> VarDictionary {
        self.lists().input_ranges.duplicate_shallow()
    }

    #[func]
    fn set_input_ranges(&self, ranges: VarDictionary) {
        self.edit_lists(|lists| lists.input_ranges = ranges.duplicate_shallow());
    }

    #[func]
    fn get_controller_peer(&self) -> i64 {
        self.simulation.controller_peer().peer().into()
    }

    #[func(gd_self)]
    fn set_controller_peer(this: Gd<Self>, peer: i64) {
        let controller = match Controller::new(peer) {
            Ok(controller) => controller,
            Err(error) => return report::error(&this, error),
        };
        let simulation = this.bind().simulation();
        if !simulation.set_controller_peer(controller) {
            let once = simulation.node.once();
            network::warn_of_server_call(
                once,
                &this,
                "setting controller_peer",
                "set it on the server",
            );
        }
    }

    #[func]
    fn get_visual(&self) -> Option<Gd<Node3D>> {
        find_object(self.simulation.node.drawing.visual.get())
    }

    #[func]
    fn set_visual(&self, visual: Variant) {
        let Some(visual) = node_or_null::<Node3D>(&self.to_gd(), "visual", &visual) else { return };
        self.simulation.node.drawing.visual.set(visual.as_ref().map(object_id).unwrap_or_default());
    }

    #[func]
    fn get_spawn_parent(&self) -> Option<Gd<Node>> {
        find_object(self.simulation.node.spawn_parent.get())
    }

    #[func]
    fn set_spawn_parent(&self, parent: Variant) {
        let Some(parent) = node_or_null::<Node>(&self.to_gd(), "spawn_parent", &parent) else {
            return;
        };
        self.simulation.node.spawn_parent.set(parent.as_ref().map(object_id).unwrap_or_default());
    }
}

stand_in_setters!(NsPredicted {
    controller_peer_setter(i64) => set_controller_peer,
    visual_setter(Option<Gd<Node3D>>) => set_visual,
    spawn_parent_setter(Option<Gd<Node>>) => set_spawn_parent,
});

impl NsPredicted {
    pub(super) fn simulation(&self) -> Rc<ScriptSimulation> {
        self.simulation.clone()
    }

    fn lists(&self) -> PropertyLists {
        self.simulation.node.lists.borrow().clone()
    }

    fn edit_lists(&self, edit: impl FnOnce(&mut PropertyLists)) {
        let node = &self.simulation.node;
        edit(&mut node.lists.borrow_mut());
        node.is_set_up.set(false);
    }

    fn cast(this: &Gd<Self>, arguments: CastArguments) -> VarDictionary {
        let simulation = this.bind().simulation();
        casts::cast(&simulation, arguments).unwrap_or_else(|fault| {
            simulation.node.once().error("cast", this, fault);
            VarDictionary::new()
        })
    }
}
