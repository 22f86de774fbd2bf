//! The class `KCC`. This file has its properties, constants and signals, and each submodule has one
//! group of its methods.
#![allow(clippy::upper_case_acronyms, reason = "it is the class's name in Godot")]

mod effects;
mod input;
mod preset;
mod processing;
mod readings;
mod saving;
mod traversal;

use std::rc::Rc;

use godot::classes::{AnimationMixer, IStaticBody3D, PhysicalBoneSimulator3D};
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use ns_kcc::{CharacterSettings, FacingMode, MovementMode, RenderMode, check_number};
use ns_net::Controller;
use ns_world::Entity;
use ns_world::character::{CharacterNode, CharacterProblem};

use super::body::UNSUPPORTED_PROPERTIES;
use super::data::KCCData;
use super::node::{CharacterSimulation, new_simulation};
use super::presence::follow_animation;
use super::processors::ProcessorList;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::{find_object, object_id};
use crate::support::report;
use crate::support::setters::{node_or_null, stand_in_setters};
use crate::support::settings::{Configured, settings_class};

settings_class! {
    ns_kcc::character_table => CharacterSettings;
    /// A kinematic character whose movement is a stack of processors.
    ///
    /// A new one walks, sprints, jumps, climbs stairs and rides platforms. Give it input with [method set_input_direction], [method set_input] and [method jump]; it moves by itself, late in each physics tick. It makes its own capsule, with the origin at the feet. Forward is -Z.
    ///
    /// It has the readings of a [CharacterBody3D] under the same names, such as [method is_on_floor] and [member velocity], but is not one. It extends [StaticBody3D] because that class has the fewest members that would not work; to the physics engine it is a kinematic body. It honours layers, masks, collision exceptions and the linear axis locks. Writing the position teleports, and so does [method PhysicsBody3D.move_and_collide].
    /// ```gdscript
    /// extends KCC
    ///
    /// func _physics_process(_delta: float) -> void:
    ///     var stick := Input.get_vector(&"left", &"right", &"forward", &"back")
    ///     set_input_direction(global_basis * Vector3(stick.x, 0.0, stick.y))
    ///     set_input(&"sprint", Input.is_action_pressed(&"sprint"))
    ///     if Input.is_action_just_pressed(&"jump"):
    ///         jump()
    /// ```
    #[class(init, tool, base = StaticBody3D)]
    pub struct KCC {
        /// A node under the character that is moved smoothly between ticks and over steps. Put the mesh and the camera under it. While one is set, the engine's own physics interpolation is off for the character.
        #[export_group(name = "")]
        #[export]
        #[var(get, set = visual_setter)]
        visual: PhantomVar<Option<Gd<Node3D>>>,
        /// A node under the character, such as a camera or its pivot, that is kept turned to the look. To roll or shake a camera, put it under the head.
        #[export]
        #[var(get, set = head_setter)]
        head: PhantomVar<Option<Gd<Node3D>>>,
        /// An [AnimationTree] or an [AnimationPlayer] whose root motion moves the character. That needs a [KCCRootMotionProcessor], and the mixer's [member AnimationMixer.root_motion_track]. Online, the mixer on the controlling machine counts.
        #[export]
        #[var(get, set = root_motion_source_setter)]
        root_motion_source: PhantomVar<Option<Gd<AnimationMixer>>>,
        /// The bones that are simulated while the character is knocked down. Each peer simulates its own, and the hips follow the character. The hips are the physical bone that is nearest to the skeleton's root.
        #[export]
        #[var(get, set = ragdoll_setter)]
        ragdoll: PhantomVar<Option<Gd<PhysicalBoneSimulator3D>>>,

        /// The character's own processors: stock ones, or scripts that extend [KCCProcessor]. The array can be edited in place, and a change acts from the next move.
        #[export_group(name = "Behavior")]
        #[export]
        #[var(get = get_own_processors, set = processors_setter)]
        processors: PhantomVar<ProcessorList>,
        /// Off, the character neither moves nor collides, and it leaves every zone.
        #[export]
        #[var(get, set = active_setter)]
        active: PhantomVar<bool>,
        /// Off, the inputs are kept but count as neutral, and the look cannot be turned.
        #[export]
        #[var(get, set)]
        input_enabled: PhantomVar<bool>,
        /// Whose input drives it: a peer's id, [constant CONTROLLER_AUTHORITY], [constant CONTROLLER_NONE] or [constant CONTROLLER_AI]. Input that is given on another machine is dropped. The server sets it, and the clients follow.
        #[export]
        #[var(get, set = controller_peer_setter)]
        controller_peer: PhantomVar<i64>,

        /// The direction in which the character stands. It may change at any time. A gravity zone or a seat turns the character only for as long as it lasts.
        #[export_group(name = "Floor")]
        #[export]
        #[var(get, set)]
        up_direction: PhantomVar<Vector3>,
        /// The steepest ground that the character can stand on, in radians.
        #[export(range = (0.0, 180.0, 0.1, radians_as_degrees, suffix = "°"))]
        #[var(get, set)]
        floor_max_angle: PhantomVar<f32>,
        /// The real velocity of the last move. An axis that a script changes holds for the next move, and carries on as dynamic velocity.
        #[export(storage)]
        #[var(get, set)]
        velocity: PhantomVar<Vector3>,

        /// Whether the character walks, climbs, swims or does something else: one of the constants such as [constant MODE_WALKING]. Every peer has it, for animation.
        #[var(get, no_set)]
        movement_mode: PhantomVar<i32>,
        /// The move that is being made, or the last one.
        #[var(get, no_set)]
        data: PhantomVar<Option<Gd<KCCData>>>,
    }
    from_base simulation: Rc<CharacterSimulation> = new_simulation;
}

impl Configured for KCC {
    fn settings_changed(this: Gd<Self>) {
        let simulation = Self::simulation_of(&this);
        let settings = this.bind().settings.get();
        simulation.character.core_mut().settings = settings;
        simulation.write_capsule();
    }
}

#[godot_api]
impl IStaticBody3D for KCC {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        let warning = self.simulation.node.shape_warning();
        crate::editor::warnings(self.to_gd(), warning.iter().map(GString::from).collect())
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let name = property.property_name.to_string();
        let is_inherited = property.usage.ord() & PropertyUsageFlags::SCRIPT_VARIABLE.ord() == 0;
        if is_inherited && UNSUPPORTED_PROPERTIES.iter().any(|start| name.starts_with(start)) {
            property.usage = PropertyUsageFlags::NONE;
        }
    }
}

#[ns_macros::thread_guard]
#[godot_api]
impl KCC {
    /// For [member controller_peer]: the node's multiplayer authority. Offline, that is this machine.
    #[constant]
    const CONTROLLER_AUTHORITY: i32 = Controller::AUTHORITY.peer();
    /// For [member controller_peer]: nobody, so the inputs are neutral.
    #[constant]
    const CONTROLLER_NONE: i32 = Controller::NOBODY.peer();
    /// For [member controller_peer]: scripts on the server.
    #[constant]
    const CONTROLLER_AI: i32 = Controller::AI.peer();
    /// For [member facing_mode]: the body faces where it looks.
    #[constant]
    const FACING_LOOK: i32 = FacingMode::Look as i32;
    /// For [member facing_mode]: the body turns to where it walks.
    #[constant]
    const FACING_MOVEMENT: i32 = FacingMode::Movement as i32;
    /// For [member facing_mode]: only a script turns the body.
    #[constant]
    const FACING_MANUAL: i32 = FacingMode::Manual as i32;
    /// For [member render_mode]: between the last two ticks.
    #[constant]
    const RENDER_INTERPOLATE: i32 = RenderMode::Interpolate as i32;
    /// For [member render_mode]: ahead of the last tick.
    #[constant]
    const RENDER_PREDICT: i32 = RenderMode::Predict as i32;
    /// For [member movement_mode]: it walks, jumps or falls.
    #[constant]
    const MODE_WALKING: i32 = MovementMode::Walking as i32;
    /// For [member movement_mode]: it holds on to a ladder.
    #[constant]
    const MODE_CLIMBING: i32 = MovementMode::Climbing as i32;
    /// For [member movement_mode]: it swims or dives.
    #[constant]
    const MODE_SWIMMING: i32 = MovementMode::Swimming as i32;
    /// For [member movement_mode]: it slides along the ground.
    #[constant]
    const MODE_SLIDING: i32 = MovementMode::Sliding as i32;
    /// For [member movement_mode]: it climbs on to a ledge or vaults.
    #[constant]
    const MODE_MANTLING: i32 = MovementMode::Mantling as i32;
    /// For [member movement_mode]: [method follow_motion] moves it, or root motion lifts it.
    #[constant]
    const MODE_FOLLOWING_MOTION: i32 = MovementMode::FollowingMotion as i32;
    /// For [member movement_mode]: it has been knocked down.
    #[constant]
    const MODE_KNOCKED_DOWN: i32 = MovementMode::KnockedDown as i32;

    /// The character has jumped. Like every signal here it comes after the move, and never in a replay.
    #[signal]
    fn jumped();

    /// The character has come to ground, at `speed` into the surface.
    #[signal]
    fn landed(speed: f32);

    /// The character has lost the ground, in any way but a teleport.
    #[signal]
    fn left_ground();

    /// A [KCCProcessorProvider], or a processor that was added as a modifier, has begun to act on the character.
    #[signal]
    fn interaction_started(source: Option<Gd<Object>>);

    /// A provider or a modifier has ceased to act on the character. `source` is null if it has been freed.
    #[signal]
    fn interaction_stopped(source: Option<Gd<Object>>);

    /// The character is caught in a space that is too small for it, or a rigid body pins it with ten times its weight. It comes again only after the character has been free.
    #[signal]
    fn crushed();

    /// A rigid body or a vehicle has run into the character, at 1 m/s or more. It comes once for each collision. `impulse` is that of the first blow, in newton seconds: divided by [member mass], it is the change of velocity that a character with room to give way has. The character is knocked back by itself. `body` is null if it has no node on this machine.
    /// ```gdscript
    /// func _on_hit_by(_body: Node3D, impulse: Vector3) -> void:
    ///     if multiplayer.is_server():
    ///         health -= impulse.length() / mass * 5.0
    /// ```
    #[signal]
    fn hit_by(body: Option<Gd<Node3D>>, impulse: Vector3);

    /// The character was put somewhere: by [method teleport], by [method detach], or by a write of its position.
    #[signal]
    fn teleported();

    /// [member movement_mode] has become `mode`. It comes on every peer.
    #[signal]
    fn movement_mode_changed(mode: i32);

    /// [member controller_peer] has changed, or the start or the end of a connection has changed [method is_controlled_here].
    #[signal]
    fn controller_changed();

    /// Whether input that is given on this machine counts.
    #[func]
    fn is_controlled_here(&self) -> bool {
        self.simulation.is_controlled_here()
    }

    #[func]
    fn get_controller_peer(&self) -> i64 {
        self.simulation.entity.controller().peer().into()
    }

    #[func(gd_self)]
    fn set_controller_peer(this: Gd<Self>, peer: i64) {
        let controller = match Controller::new(peer) {
            Ok(controller) => controller,
            Err(error) => return report::error(&this, error),
        };
        let simulation = this.bind().simulation();
        if !simulation.entity.network.role().is_following() {
            Entity::set_controller(&*simulation, controller);
        } else if controller != simulation.entity.controller() {
            let call = "setting controller_peer";
            let advice = "set it on the server";
            simulation.node.report(CharacterProblem::ServerOnly { call, advice });
        }
    }

    #[func]
    fn get_visual(&self) -> Option<Gd<Node3D>> {
        find_object(self.simulation.node.drawing.visual.get())
    }

    #[func(gd_self)]
    fn set_visual(this: Gd<Self>, visual: Variant) {
        let Some(visual) = node_or_null::<Node3D>(&this, "visual", &visual) else { return };
        let simulation = this.bind().simulation();
        simulation.node.set_visual(visual);
    }

    #[func]
    fn get_head(&self) -> Option<Gd<Node3D>> {
        find_object(self.simulation.node.drawing.head.get())
    }

    #[func]
    fn set_head(&self, head: Variant) {
        let Some(head) = node_or_null::<Node3D>(&self.to_gd(), "head", &head) else { return };
        self.simulation.node.drawing.head.set(head.as_ref().map(object_id).unwrap_or_default());
    }

    #[func]
    fn get_root_motion_source(&self) -> Option<Gd<AnimationMixer>> {
        self.simulation.node.root_motion.mixer()
    }

    #[func]
    fn set_root_motion_source(&self, mixer: Variant) {
        if let Some(mixer) =
            node_or_null::<AnimationMixer>(&self.to_gd(), "root_motion_source", &mixer)
        {
            self.simulation.node.root_motion.set_mixer(mixer.as_ref());
            follow_animation(&self.simulation);
        }
    }

    #[func]
    fn get_ragdoll(&self) -> Option<Gd<PhysicalBoneSimulator3D>> {
        find_object(self.simulation.node.ragdoll.simulator.get())
    }

    #[func]
    fn set_ragdoll(&self, simulator: Variant) {
        if let Some(simulator) =
            node_or_null::<PhysicalBoneSimulator3D>(&self.to_gd(), "ragdoll", &simulator)
        {
            self.simulation
                .node
                .ragdoll
                .simulator
                .set(simulator.as_ref().map(object_id).unwrap_or_default());
            follow_animation(&self.simulation);
        }
    }

    #[func]
    fn get_movement_mode(&self) -> i32 {
        self.simulation.character.core().state.traversal.mode as i32
    }

    // `get_processors` is the look-up by kind, so the property's getter has another name.
    #[func]
    fn get_own_processors(&self) -> ProcessorList {
        ProcessorList::sharing(&self.simulation.node.processors.share())
    }

    #[func(gd_self)]
    fn set_own_processors(this: Gd<Self>, processors: ProcessorList) {
        let processors = crate::editor::apart_from_default("KCC", "processors", processors.copy());
        let simulation = this.bind().simulation();
        simulation.node.processors.replace(&processors);
    }

    #[func]
    fn get_active(&self) -> bool {
        self.simulation.character.core().state.is_active
    }

    #[func(gd_self)]
    fn set_active(this: Gd<Self>, active: bool) {
        let is_change = active != this.bind().get_active();
        let simulation = this.bind().simulation();
        if simulation.may_set("active", is_change) {
            simulation.character.core_mut().set_active(active);
            simulation.write_capsule();
        }
    }

    #[func]
    fn get_input_enabled(&self) -> bool {
        self.simulation.character.core().state.is_input_enabled
    }

    #[func]
    fn set_input_enabled(&self, enabled: bool) {
        if self.simulation.may_set("input_enabled", enabled != self.get_input_enabled()) {
            self.simulation.character.core_mut().state.is_input_enabled = enabled;
        }
    }

    #[func]
    fn get_up_direction(&self) -> Vector3 {
        self.simulation.character.core().state.orientation.up.to_engine()
    }

    #[func]
    fn set_up_direction(&self, up_direction: Vector3) {
        let simulation = &self.simulation;
        // The node turns with its next move, so that a scene's transform loads in any order.
        if simulation.may_set("up_direction", up_direction != self.get_up_direction()) {
            let result = simulation.character.core_mut().set_home_up(up_direction.to_core());
            simulation.check(result);
        }
    }

    #[func]
    fn get_floor_max_angle(&self) -> f32 {
        self.simulation.character.core().body.floor_max_angle
    }

    #[func]
    fn set_floor_max_angle(&self, radians: f32) {
        let simulation = &self.simulation;
        if let Some(angle) = simulation.check(check_number("floor_max_angle", radians)) {
            simulation.character.core_mut().body.floor_max_angle = angle;
        }
    }

    #[func]
    fn get_velocity(&self) -> Vector3 {
        self.simulation.character.core().state.data.real_velocity.to_engine()
    }

    #[func]
    #[any_thread]
    fn set_velocity(&self, velocity: Vector3) {
        let simulation = &self.simulation;
        if simulation.may_set("velocity", velocity != self.get_velocity()) {
            let result = simulation.character.core_mut().overwrite_velocity(velocity.to_core());
            simulation.check(result);
        }
    }

    #[func]
    fn get_data(&self) -> Option<Gd<KCCData>> {
        Some(self.simulation.node.data.clone())
    }
}

stand_in_setters!(KCC {
    visual_setter(Option<Gd<Node3D>>) => set_visual,
    head_setter(Option<Gd<Node3D>>) => set_head,
    root_motion_source_setter(Option<Gd<AnimationMixer>>) => set_root_motion_source,
    ragdoll_setter(Option<Gd<PhysicalBoneSimulator3D>>) => set_ragdoll,
    processors_setter(ProcessorList) => set_own_processors,
    active_setter(bool) => set_active,
    controller_peer_setter(i64) => set_controller_peer,
});

impl KCC {
    /// The node's simulation, for a method that runs scripts. Such a method must not keep the node bound,
    /// because a script may call it again.
    fn simulation_of(this: &Gd<Self>) -> Rc<CharacterSimulation> {
        super::presence::simulation_of(this)
    }

    pub(super) fn simulation(&self) -> Rc<CharacterSimulation> {
        self.simulation.clone()
    }
}
