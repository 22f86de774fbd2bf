//! The class `NsInteractionOption`.

use godot::prelude::*;
use ns_core::{Row, SettingError, key};
use ns_interaction::{
    ActionKey, ActionSettings, ActorId, Offer, PartId, Refusal, RefusalReason, Text,
};

use super::{NsInteractableActor, NsInteractionAction};
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::{find_object, object_id};
use crate::support::setters::{node_or_null, stand_in_setters};

/// A snapshot of one line of a prompt: what one action offers one user.
///
/// Only in `_get_interaction_option()` does a change to it have any effect.
#[derive(GodotClass, Default)]
#[class(no_init, base = RefCounted)]
pub struct NsInteractionOption {
    /// The actor that offers it.
    #[var(get, no_set)]
    actor: PhantomVar<Option<Gd<NsInteractableActor>>>,
    /// The action that offers it; null for an actor's default action.
    #[var(get, no_set)]
    action: PhantomVar<Option<Gd<NsInteractionAction>>>,
    /// The action's `part`; else the collision shape that a view sensor found, or the body that an
    /// area sensor found; else null.
    #[var(get, set = part_setter)]
    part: PhantomVar<Option<Gd<Node3D>>>,
    /// The name by which it is requested, and which `interacted` passes on.
    #[var]
    action_id: StringName,
    /// For a hold: what an early release runs, or nothing.
    #[var]
    tap_action_id: StringName,
    /// The object's name, not yet translated.
    #[var]
    title: GString,
    /// The action's name, not yet translated.
    #[var]
    prompt_text: GString,
    /// Whether it can be used now. A script can turn this off, but not on.
    #[var]
    enabled: bool,
    /// Why it is not enabled, for the player; not yet translated.
    #[var]
    disabled_text: GString,
    /// Why it is not enabled: a `REASON_` constant of `NsInteractionRun`.
    #[var(no_set)]
    reason: i64,
    /// A `TRIGGER_` constant of `NsInteractionAction`.
    #[var]
    trigger: i64,
    /// How long it takes, in seconds.
    #[var]
    duration: f32,
    /// An `AUTHORITY_` constant of `NsInteractionAction`.
    #[var]
    authority: i64,
    /// Where a marker belongs, in global space: the middle of the part's nearest shape, or the nearest
    /// point of a shape that is very large.
    #[var]
    prompt_position: Vector3,
    /// One step of it outweighs 1000 m of distance.
    #[var]
    priority: i64,
    /// From the component to the nearest point of the part's shapes, in metres.
    #[var(no_set)]
    distance: f32,
    actor_id: ActorId,
    action_key: ActionKey,
    part_id: Option<PartId>,
}

#[ns_macros::thread_guard(any_thread)]
#[godot_api]
impl NsInteractionOption {
    #[func]
    fn get_actor(&self) -> Option<Gd<NsInteractableActor>> {
        find_object(self.actor_id.0)
    }

    #[func]
    fn get_action(&self) -> Option<Gd<NsInteractionAction>> {
        find_object(self.action_key.0)
    }

    #[func]
    fn get_part(&self) -> Option<Gd<Node3D>> {
        find_object(self.part_id?.0)
    }

    #[func(gd_self)]
    fn set_part(mut this: Gd<Self>, part: Variant) {
        let Some(part) = node_or_null::<Node3D>(&this, "part", &part) else { return };
        this.bind_mut().part_id = part.map(|part| PartId(object_id(&part)));
    }
}

stand_in_setters!(NsInteractionOption {
    part_setter(Option<Gd<Node3D>>) => set_part,
});

impl NsInteractionOption {
    pub fn of(offer: &Offer) -> Gd<Self> {
        let refusal = offer.refusal.as_ref();
        Gd::from_object(Self {
            action_id: offer.action_id.as_str().into(),
            tap_action_id: offer.tap_action_id.as_str().into(),
            title: offer.title.as_str().into(),
            prompt_text: offer.prompt_text.as_str().into(),
            enabled: refusal.is_none(),
            disabled_text: message_of(refusal),
            reason: refusal.map_or(RefusalReason::None, Refusal::reason) as i64,
            trigger: offer.trigger as i64,
            duration: offer.duration,
            authority: offer.authority as i64,
            prompt_position: offer.position.to_engine(),
            priority: offer.priority.into(),
            distance: offer.distance,
            actor_id: offer.target.actor,
            action_key: offer.action,
            part_id: offer.part,
            ..Self::default()
        })
    }

    pub fn list(offers: &[Offer]) -> Array<Gd<Self>> {
        offers.iter().map(Self::of).collect()
    }

    /// Copies a script's edits back into the offer. It stops with an error at the first number that an
    /// action's settings would not allow.
    pub fn apply_to(&self, offer: &mut Offer) -> Result<(), SettingError> {
        offer.part = self.part_id.or(offer.part);
        offer.action_id = self.action_id.to_string().into();
        offer.tap_action_id = self.tap_action_id.to_string().into();
        offer.title = self.title.to_string().into();
        offer.prompt_text = self.prompt_text.to_string().into();
        let text = Text::from(self.disabled_text.to_string());
        match &offer.refusal {
            None if !self.enabled => offer.refusal = Some(Refusal::OptionDisabled(text)),
            Some(old) if text != old.message() => {
                offer.refusal = Some(Refusal::Condition { reason: old.reason(), text });
            }
            _ => {}
        }
        offer.trigger = <ActionSettings as Row<{ key("trigger") }>>::accept(&self.trigger)?;
        offer.duration = <ActionSettings as Row<{ key("duration") }>>::accept(&self.duration)?;
        offer.authority = <ActionSettings as Row<{ key("authority") }>>::accept(&self.authority)?;
        offer.priority = <ActionSettings as Row<{ key("priority") }>>::accept(&self.priority)?;
        if !self.prompt_position.is_finite() {
            let value = self.prompt_position.to_string();
            let allowed = "finite".to_owned();
            return Err(SettingError { name: "prompt_position", value, allowed });
        }
        offer.position = self.prompt_position.to_core();
        Ok(())
    }
}

/// The text that tells the player of a refusal. With no refusal it is empty.
pub(super) fn message_of(refusal: Option<&Refusal>) -> GString {
    refusal.map(Refusal::message).unwrap_or_default().as_str().into()
}
