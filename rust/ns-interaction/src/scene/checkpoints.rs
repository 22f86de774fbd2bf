//! The parts that actors and users have in a checkpoint.
//!
//! An actor's part is what its own `save_state()` returns. A user's holds its mode, its kept slots and its
//! run. A loaded run is started anew, as a script would start it, and then given its progress.

use std::rc::Rc;

use ns_core::ObjectId;
use ns_net::level::{NodeNames, Saveable, ThingKind};

use super::{InteractionScene, SceneActor, SceneUser};
use crate::interactor::vacate;
use crate::saved::{SavedRun, SavedUser};
use crate::{ActionKey, ActorId, PartId, Refusal, SavedActor, Target};

impl<G: InteractionScene> Saveable for SceneActor<G> {
    fn kind(&self) -> ThingKind {
        ThingKind::Actor
    }

    fn save_part(&self, _names: &Rc<dyn NodeNames>) -> Result<Vec<u8>, String> {
        Ok(self.save().to_bytes())
    }

    fn load_part(&self, bytes: &[u8], _names: &Rc<dyn NodeNames>) -> Result<(), String> {
        let saved = SavedActor::from_bytes(bytes).map_err(|error| error.to_string())?;
        let unmatched = self.load_matching(&saved);
        if unmatched.is_empty() {
            Ok(())
        } else {
            Err(format!("no longer has the action or synced property {}", unmatched.join(", ")))
        }
    }
}

impl<G: InteractionScene> Saveable for SceneUser<G> {
    fn kind(&self) -> ThingKind {
        ThingKind::User
    }

    fn save_part(&self, names: &Rc<dyn NodeNames>) -> Result<Vec<u8>, String> {
        let name_slot = |key: &ActionKey| {
            let actor = names.name_of(self.game.actor_of_action(*key)?.id().0)?;
            Some((actor, self.game.action(*key)?.borrow().id.to_string()))
        };
        let run = self.rules().run().map(|run| run.borrow().clone());
        let run = run.filter(|run| run.can_be_stopped()).map(|run| {
            let target = run.offer.as_ref().map(|offer| offer.target);
            SavedRun {
                verb: run.verb.to_string(),
                actor: target.and_then(|target| names.name_of(target.actor.0)),
                part: target.and_then(|target| names.name_of(target.part?.0)),
                trigger: run.trigger,
                progress: run.progress,
                elapsed: run.elapsed,
                presses: run.presses,
            }
        });
        let user = self.state.borrow();
        let slots = user.seats.iter().filter_map(name_slot).collect();
        Ok(SavedUser { mode: user.server_mode, slots, run }.to_bytes())
    }

    fn prepare_load(&self) {
        if let Some(run) = self.rules().run() {
            self.rules().stop(&run, Refusal::Interrupted);
        }
    }

    /// The user's character has been loaded by now, and has taken the slot of its seat.
    fn load_part(&self, bytes: &[u8], names: &Rc<dyn NodeNames>) -> Result<(), String> {
        let saved = SavedUser::from_bytes(bytes).map_err(|error| error.to_string())?;
        let rules = self.rules();
        if self.state.borrow().server_mode != saved.mode {
            let default_mode = self.state.borrow().settings.default_state;
            rules.set_mode(saved.mode.unwrap_or(default_mode));
        }

        let find_slot = |(actor, id): &(String, String)| {
            Some(self.game.scene_actor(ActorId(names.find(actor)?))?.action_with_id(id)?.0)
        };
        let slots: Vec<_> = saved.slots.iter().filter_map(find_slot).collect();
        let present_slots = self.state.borrow().seats.clone();
        for key in present_slots.into_iter().filter(|key| !slots.contains(key)) {
            vacate(&self.game, key, self.id());
        }
        for key in &slots {
            rules.occupy(*key);
        }

        if let Some(run) = &saved.run {
            self.resume(run, &|name| names.find(name))
                .map_err(|reason| format!("cannot go on with \"{}\": {reason}", run.verb))?;
        }
        if slots.len() < saved.slots.len() {
            return Err("has lost a seat, which is not in the level".to_owned());
        }
        Ok(())
    }
}

impl<G: InteractionScene> SceneUser<G> {
    fn resume(
        &self,
        run: &SavedRun,
        find: &dyn Fn(&str) -> Option<ObjectId>,
    ) -> Result<(), String> {
        let actor = run.actor.as_ref().ok_or("a free verb's callables cannot be saved")?;
        let actor = ActorId(find(actor).ok_or("its actor is not in the level")?);
        let part = run.part.as_deref().and_then(find);
        let part = part.filter(|part| self.game.is_part_of(*part, actor)).map(PartId);
        self.rules().resume_run(Target { actor, part }, run).map_err(|refusal| refusal.to_string())
    }
}
