//! The class `KCCData`. It holds no data: each property reads or writes the character's state directly.

use std::rc::Weak;

use glam::Vec3;
use godot::prelude::*;
use ns_core::ObjectId;
use ns_kcc::{CharacterCore, CharacterError, check_number, check_position, check_vector};

use super::hit::KCCHit;
use super::node::CharacterSimulation;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::id_in_variant;
use crate::support::optional::Optional;
use crate::support::report::describe_value;
use crate::support::variables;

/// Declares the class with a getter and a setter for each property.
///
/// A writable property is `name: Type = getter, setter;`, and a read-only one is `name: Type = getter;`.
/// Those expressions may use the character's core, its move data and the new value, by the three names
/// between the bars.
macro_rules! data_class {
    (
        $(#[doc = $class_help:tt])+
        |$core:ident, $data:ident, $value:ident|
        writable { $($(#[doc = $help:tt])+ $name:ident: $kind:ty = $get:expr, $set:expr;)* }
        read_only { $($(#[doc = $reading_help:tt])+ $reading:ident: $reading_kind:ty = $read:expr;)* }
        $($methods:tt)*
    ) => { pastey::paste! {
        $(#[doc = $class_help])+
        #[derive(GodotClass, Default)]
        #[class(no_init, base = RefCounted)]
        pub struct KCCData {
            $($(#[doc = $help])+ #[var(get, set)] $name: PhantomVar<$kind>,)*
            $($(#[doc = $reading_help])+ #[var(get, no_set)] $reading: PhantomVar<$reading_kind>,)*
            /// The node that it stands on, or null.
            #[var(get, no_set)]
            ground_collider: PhantomVar<Option<Gd<Object>>>,
            simulation: Weak<CharacterSimulation>,
        }

        #[ns_macros::thread_guard(any_thread)]
        #[godot_api]
        #[allow(unused_variables, reason = "each property uses the core or its data")]
        impl KCCData {
            $(
                #[func]
                fn [<get_ $name>](&self) -> $kind {
                    self.read(|$core| { let $data = &$core.state.data; $get })
                }

                #[func]
                fn [<set_ $name>](&self, value: $kind) {
                    let $value = value;
                    self.write(|$core| { let $data = &mut $core.state.data; $set; Ok(()) });
                }
            )*
            $(
                #[func]
                fn [<get_ $reading>](&self) -> $reading_kind {
                    self.read(|$core| { let $data = &$core.state.data; $read })
                }
            )*
            $($methods)*
        }
    }};
}

data_class! {
    /// The move that a [KCC] is making, or its last one.
    ///
    /// Processors read and write it in their stages; [member KCC.data] gives it to any script. Vectors are in world space. The character's velocity is the sum of a kinematic part, from its own effort, and a dynamic part, from gravity, jumps and forces. On a platform both are relative to it.
    |core, data, value|
    writable {
        /// Where the controller wants to go. Its length, up to 1, scales the speed.
        input_direction: Vector3 = data.input_direction.to_engine(),
            data.input_direction = checked_vector("input_direction", value)?.clamp_length_max(1.0);
        /// Whether [method KCC.jump] was called since the last move. Clear it before [code]set_dynamic_velocity[/code] to forbid the jump.
        jump_requested: bool = data.jump_requested, data.jump_requested = value;
        /// The direction in which the character stands. A change lasts until it is changed again.
        up_direction: Vector3 = core.state.orientation.up.to_engine(), core.set_up(value.to_core())?;
        /// The acceleration of a fall.
        gravity: Vector3 = data.gravity.to_engine(), data.gravity = checked_vector("gravity", value)?;
        /// Where the character tries to go. Its length, up to 1, scales the speed.
        kinematic_direction: Vector3 = data.kinematic_direction.to_engine(),
            data.kinematic_direction = checked_vector("kinematic_direction", value)?;
        /// The unit direction of [member kinematic_direction] along the ground.
        kinematic_tangent: Vector3 = data.kinematic_tangent.to_engine(),
            data.kinematic_tangent = checked_vector("kinematic_tangent", value)?.normalize_or_zero();
        /// The speed at full input, in m/s. The environment resets it on each move.
        kinematic_speed: f32 = data.kinematic_speed,
            data.kinematic_speed = check_number("kinematic_speed", value)?;
        /// The velocity from the character's own effort. One that rises from the ground leaves it.
        kinematic_velocity: Vector3 = data.kinematic_velocity.to_engine(),
            data.kinematic_velocity = checked_vector("kinematic_velocity", value)?;
        /// The velocity from gravity, jumps and forces. It carries over from move to move.
        dynamic_velocity: Vector3 = data.dynamic_velocity.to_engine(),
            data.dynamic_velocity = checked_vector("dynamic_velocity", value)?;
        /// Where the feet are. During a move, use this and not the node's position. Writing it moves them with no collision check.
        target_position: Vector3 = data.target_position.to_engine(),
            data.target_position = check_position("target_position", value.to_core())?;
        /// Whether the character stands on something. Clearing it lets go of the ground; setting it does nothing.
        is_grounded: bool = data.ground.is_some(), if !value { data.ground = None };
        /// Whether the character jumped in this move. A processor that makes a jump of its own sets it, for [signal KCC.jumped].
        has_jumped: bool = data.has_jumped, data.has_jumped = value;
    }
    read_only {
        /// The length of the move, in seconds.
        delta: f32 = data.delta;
        /// The look's pitch and yaw. See [method KCC.set_look_rotation].
        look_rotation: Vector2 = Vector2::new(core.state.orientation.look.pitch, core.state.orientation.look.yaw);
        /// The unit direction of the look.
        look_direction: Vector3 = (core.state.orientation.look_rotation() * Vec3::NEG_Z).to_engine();
        /// The capsule's height at present, which a crouch makes less than [member KCC.height].
        height: f32 = core.height();
        /// How far the character went in the move, over its length.
        real_velocity: Vector3 = data.real_velocity.to_engine();
        /// The part of [member real_velocity] with which the ground carried it.
        platform_velocity: Vector3 = data.platform_velocity.to_engine();
        /// Where the feet were when the move began.
        base_position: Vector3 = data.base_position.to_engine();
        /// Where the feet would end with nothing in the way. It is known after [code]prepare_data[/code].
        desired_position: Vector3 = data.desired_position.to_engine();
        /// Whether the character stood on something when the move began.
        was_grounded: bool = data.was_grounded;
        /// The ground's normal, or zero. On the edge of a step it is the tread's.
        ground_normal: Vector3 = data.ground.map_or(Vector3::ZERO, |it| it.normal.to_engine());
        /// A point of the ground under the character, or zero.
        ground_point: Vector3 = data.ground.map_or(Vector3::ZERO, |it| it.point.to_engine());
        /// The ground's slope in radians, or zero.
        ground_angle: f32 = data.ground.map_or(0.0, |it| angle_between(it.normal, core.state.orientation.up));
        /// Seconds since the character last stood.
        air_time: f32 = data.air_time;
        /// Whether it climbed a step in this move.
        has_stepped_up: bool = data.has_stepped_up;
        /// Whether it was pulled down to the ground in this move.
        has_snapped: bool = data.has_snapped;
        /// Whether it was teleported in this move, or just before it.
        has_teleported: bool = data.has_teleported;
        /// Whether it stands on the edge of a drop that is deeper than the snap distance.
        is_on_ledge: bool = data.is_on_ledge;
        /// Whether a [KCCCrouchProcessor] holds it low.
        is_crouching: bool = data.is_crouching;
        /// Whether it is held in a space that is too small for it.
        is_crushed: bool = data.is_crushed;
    }

    /// All that the character touched. Until [code]prepare_data[/code] has ended these are the last move's hits, and from [code]end_move[/code] on they are this one's.
    #[func]
    fn get_hits(&self) -> Array<Gd<KCCHit>> {
        let Some(simulation) = self.simulation.upgrade() else { return Array::new() };
        let host = simulation.host();
        let hits = self.read(|core| core.state.data.hits.clone());
        hits.iter().map(|hit| KCCHit::of(hit, host.object_of(hit.body))).collect()
    }

    /// A variable that [method KCCProcessor._get_state_defaults] declares. Outside the processor's own methods, pass the processor.
    #[func]
    fn get_state(&self, name: StringName, #[opt(default = Optional::null())] processor: Optional) -> Variant {
        self.with_processor(&processor, |simulation, id| simulation.character.variable(&name.to_string(), id))
            .map_or_else(Variant::nil, |value| variables::to_variant(&value))
    }

    /// Writes a variable that [method KCCProcessor._get_state_defaults] declares. It keeps the type of its default.
    #[func]
    fn set_state(&self, name: StringName, value: Variant, #[opt(default = Optional::null())] processor: Optional) {
        let name = name.to_string();
        self.with_processor(&processor, |simulation, id| match simulation.node.to_variable(&name, &value) {
            Some(value) => simulation.character.set_variable(&name, value, id),
            None => Ok(()),
        });
    }

    /// An input that [method KCCProcessor._get_input_defaults] declares. It has its default until [method KCC.set_input] is called, and while input is off.
    #[func]
    fn get_input(&self, name: StringName) -> Variant {
        let read = |simulation: &CharacterSimulation, _| {
            let character = &simulation.character;
            character.core().input(&name.to_string(), character.current_processor())
        };
        self.with_processor(&Optional::null(), read).map_or_else(Variant::nil, |value| variables::to_variant(&value))
    }

    #[func]
    fn get_ground_collider(&self) -> Option<Gd<Object>> {
        self.simulation.upgrade()?.host().object_of(self.read(|core| core.state.data.ground)?.body)
    }
}

impl KCCData {
    pub fn of(simulation: Weak<CharacterSimulation>) -> Gd<Self> {
        Gd::from_object(Self { simulation, ..Self::default() })
    }

    /// Reads from the character. Once that has been freed, everything reads as zero.
    fn read<R: Default>(&self, read: impl FnOnce(&CharacterCore) -> R) -> R {
        self.simulation.upgrade().map(|it| read(&it.character.core())).unwrap_or_default()
    }

    /// Changes the character, and logs any error.
    fn write(&self, write: impl FnOnce(&mut CharacterCore) -> Result<(), CharacterError>) {
        if let Some(simulation) = self.simulation.upgrade() {
            let result = write(&mut simulation.character.core_mut());
            simulation.check(result);
        }
    }

    /// Calls `access` with the id of a script's `processor` argument, and logs any error. A null argument
    /// gives `None`, which stands for the running processor.
    fn with_processor<R>(
        &self,
        processor: &Optional,
        access: impl FnOnce(&CharacterSimulation, Option<ObjectId>) -> Result<R, CharacterError>,
    ) -> Option<R> {
        let simulation = self.simulation.upgrade()?;
        let id = id_in_variant(&processor.0);
        if id.is_none() && !processor.0.is_nil() {
            let message = format!("the processor cannot be {}", describe_value(&processor.0));
            simulation.node.report_error("processor", message);
            return None;
        }
        simulation.character.prepare_processors(&simulation.host());
        simulation.check(access(&simulation, id))
    }
}

/// Converts and checks a script's value for the property `name`.
fn checked_vector(name: &'static str, value: Vector3) -> Result<Vec3, CharacterError> {
    check_vector(name, value.to_core())
}

/// The angle between two vectors. It is exact near zero too, where an arc cosine is not.
pub fn angle_between(a: Vec3, b: Vec3) -> f32 {
    libm::atan2f(a.cross(b).length(), a.dot(b))
}
