//! The class `NsInteractionCondition`.

use std::rc::Rc;

use godot::prelude::*;
use ns_interaction::{ConditionKind, ConditionSettings};

use super::NsInteractionRun;
use crate::interaction::scripts::{self, ConditionScript, Requirement};
use crate::support::settings::{Configured, settings_class};
use crate::support::tables::constants;

settings_class! {
    ns_interaction::condition_table => ConditionSettings;
    /// Something that must hold at the start of a run, on each of its ticks and at its end.
    ///
    /// Choose a `kind`, or extend the class and override `_holds()`. A condition keeps no state,
    /// so one can serve any number of actions and free verbs.
    /// ```gdscript
    /// extends NsInteractionCondition  # Add it to the conditions of an action.
    ///
    /// func _init() -> void:
    ///     failure_text = "Stand on the ground first"
    ///
    /// func _holds(run: NsInteractionRun) -> bool:
    ///     var character := run.user as KCC
    ///     return character != null and character.is_on_floor()
    /// ```
    #[class(init, tool, base = Resource)]
    pub struct NsInteractionCondition {
        callable: Option<Callable>,
    }
}

constants!(NsInteractionCondition {
    /// The script's `_holds()` decides.
    KIND_SCRIPT = ConditionKind::Script,
    /// The target's nearest collider, or else its origin, is within `distance`.
    KIND_IN_RANGE = ConditionKind::InRange,
    /// The pawn's `is_alive()` returns `true`.
    KIND_ALIVE = ConditionKind::Alive,
    /// The pawn's `has_item(item)` returns `true`.
    KIND_HAS_ITEM = ConditionKind::HasItem,
    /// The `synced_properties` of the target's actor are as they were at the start.
    KIND_TARGET_UNCHANGED = ConditionKind::TargetUnchanged,
    /// The component's `interrupt()` has not been called since the start.
    KIND_NOT_INTERRUPTED = ConditionKind::NotInterrupted,
});

#[godot_api]
impl NsInteractionCondition {
    /// Override it to return `true` while the run may go on. To fill a prompt it is also called
    /// with a pending run that never starts. Keep what it must remember in the run's metadata.
    #[func(virtual, gd_self)]
    fn holds(_this: Gd<Self>, run: Gd<NsInteractionRun>) -> bool {
        let _ = run;
        false
    }

    /// A condition that the target stays within `distance` metres.
    #[func]
    fn in_range(distance: f32, #[opt(default = "")] text: GString) -> Gd<Self> {
        let mut condition = Self::of_kind(ConditionKind::InRange, &text);
        condition.set("distance", &distance.to_variant());
        condition
    }

    /// A condition that the pawn's `is_alive()` returns `true`.
    #[func]
    fn alive(#[opt(default = "")] text: GString) -> Gd<Self> {
        Self::of_kind(ConditionKind::Alive, &text)
    }

    /// A condition that the pawn's `has_item(item)` returns `true`.
    #[func]
    fn has_item(item: GString, #[opt(default = "")] text: GString) -> Gd<Self> {
        let condition = Self::of_kind(ConditionKind::HasItem, &text);
        condition.bind().settings.edit(|settings| settings.item = item.to_string().into());
        condition
    }

    /// A condition that the target's `synced_properties` do not change.
    #[func]
    fn target_unchanged(#[opt(default = "")] text: GString) -> Gd<Self> {
        Self::of_kind(ConditionKind::TargetUnchanged, &text)
    }

    /// A condition that the component's `interrupt()` is not called.
    #[func]
    fn not_interrupted(#[opt(default = "")] text: GString) -> Gd<Self> {
        Self::of_kind(ConditionKind::NotInterrupted, &text)
    }

    /// A condition that a function, which takes the run or nothing, returns `true`. The function
    /// is not saved or duplicated with the resource.
    #[func]
    fn from_callable(callable: Callable, #[opt(default = "")] text: GString) -> Gd<Self> {
        let mut condition = Self::of_kind(ConditionKind::Script, &text);
        condition.bind_mut().callable = Some(callable);
        condition
    }
}

impl NsInteractionCondition {
    fn of_kind(kind: ConditionKind, text: &GString) -> Gd<Self> {
        let condition = Self::new_gd();
        condition.bind().settings.edit(|settings| {
            settings.kind = kind;
            settings.failure_text = text.to_string().into();
        });
        condition
    }

    /// The condition, in the form that the rules take.
    pub fn requirement(this: Gd<Self>) -> Requirement {
        let settings = Rc::new(this.bind().settings.get());
        let callable = this.bind().callable.clone();
        (settings, callable.map_or(ConditionScript::Resource(this), ConditionScript::Callable))
    }

    /// The same for a value that is a condition or a callable.
    pub fn requirement_from(value: &Variant) -> Option<Requirement> {
        match value.try_to::<Callable>() {
            Ok(callable) if callable.is_valid() => {
                Some(scripts::requirement(callable, &GString::new()))
            }
            _ => value.try_to().ok().map(Self::requirement),
        }
    }
}

impl Configured for NsInteractionCondition {}
