//! The component's methods for input and runs.

use godot::prelude::*;
use ns_interaction::{
    InteractionGame, PublicRun, Refusal, Request, Run, RunOrigin, Target, Text, check_data,
};

use super::arguments::node_unless_gone;
use super::{
    NsInteractionAction, NsInteractionComponent, NsInteractionCondition, NsInteractionRun,
};
use crate::interaction::game::GodotGame;
use crate::interaction::nodes::RunHandle;
use crate::interaction::requests;
use crate::interaction::scene::parts;
use crate::network;
use crate::support::ids::{find_object, object_id};
use crate::support::optional::Optional;
use crate::support::{report, variables};

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl NsInteractionComponent {
    /// Call it when the key goes down. It starts the selected option, or counts a press of a mash.
    #[func(gd_self)]
    fn begin_interact(this: Gd<Self>) {
        if this.is_inside_tree() && this.can_process() {
            Self::inner(&this).rules().press();
        }
    }

    /// Call it when the key comes up. It cancels a hold with more than 0.1 s to go, and runs the
    /// hold's tap action.
    #[func(gd_self)]
    fn end_interact(this: Gd<Self>) {
        if this.is_inside_tree() && this.can_process() {
            Self::inner(&this).rules().release();
        }
    }

    /// Moves the selection along the list of options: 1 is down and -1 is up. It wraps round, and
    /// does nothing during a run.
    #[func(gd_self)]
    fn cycle_action(this: Gd<Self>, #[opt(default = 1)] direction: i64) {
        Self::inner(&this).rules().cycle(direction);
    }

    /// Selects the option with this id. Returns `false` if it is not listed, or during a run.
    #[func(gd_self)]
    fn select_action(this: Gd<Self>, action_id: StringName) -> bool {
        Self::inner(&this).rules().select(&action_id.to_string())
    }

    /// Sends a move of a minigame to the `data_received` signal of the manual action that is
    /// running: a bool, int, float, Vector2, Vector3, Quaternion, or a String of up to 256 bytes.
    #[func(gd_self)]
    fn send_data(this: Gd<Self>, data: Variant) {
        let user = Self::inner(&this);
        let error = match variables::from_variant("data", &data) {
            Ok(data) => match check_data(&data) {
                Ok(()) => return user.rules().send_data(data),
                Err(error) => error.to_string(),
            },
            Err(error) => error.to_string(),
        };
        user.once.error(&error, &this, &error);
    }

    /// Uses an actor, a host or one collider from code, with the checks that a player gets but for
    /// the aim. With no id it takes the best option. A hold or a mash runs on by itself. Unless the
    /// action is local, call it on the server.
    #[func(gd_self)]
    fn interact(
        this: Gd<Self>,
        actor: Variant,
        #[opt(default = "")] action_id: StringName,
    ) -> Option<Gd<NsInteractionRun>> {
        let target = target_to_interact_with(&this, &actor);
        let user = Self::inner(&this);
        let run = user.rules().interact(target, &action_id.to_string());
        if run.borrow().refusal == Some(Refusal::NotAllowed) && !user.role().is_server {
            let advice = "call it on the server, or use select_action() and begin_interact()";
            network::warn_even_in_step(&user.once, &this, "interact()", advice);
        }
        Some(run.object)
    }

    /// Starts a timed verb that needs no actor, such as eating; only on the server.
    ///
    /// `target` is any object, or null. `conditions` is an array of `NsInteractionCondition`s and
    /// functions. `on_complete` takes the run or nothing, and is called once if the run reaches its
    /// end. With a `duration` of 0 or less, all of that happens inside this call.
    #[func(gd_self)]
    fn try_start(
        this: Gd<Self>,
        verb: StringName,
        target: Variant,
        duration: f32,
        #[opt(default = Optional::null())] conditions: Optional,
        #[opt(default = Optional::null())] on_complete: Optional,
    ) -> Option<Gd<NsInteractionRun>> {
        let user = Self::inner(&this);
        if this.is_inside_tree() && !user.role().is_server {
            let advice = "call it on the server, from an RPC of your own";
            network::warn_even_in_step(&user.once, &this, "try_start()", advice);
        }
        // A freed target gets an id that no object has, so the run is refused as "target gone".
        let id = target.try_to::<Gd<Object>>().map(|it| object_id(&it)).unwrap_or_default();
        let id = (!target.is_nil()).then_some(id);
        let run = GodotGame.new_run(Run::of_verb(user.id(), verb.to_string().into(), id, duration));
        match attach_verb_arguments(&run, target, duration, &conditions.0, &on_complete.0) {
            Ok(()) => user.rules().start_verb(&run),
            Err(message) => {
                report::error(&this, message);
                user.rules().start_or_refuse(&run, Err(Refusal::Failed(Text::default())));
            }
        }
        Some(run.object)
    }

    /// Cancels the run, if there is one, and tells the player `text`.
    #[func(gd_self)]
    fn cancel(this: Gd<Self>, #[opt(default = "")] text: GString) {
        let user = Self::inner(&this);
        let rules = user.rules();
        if let Some(run) = rules.run() {
            if run.borrow().is_predicted && run.borrow().origin != RunOrigin::Input {
                let advice = "the server has started this run, so call it there";
                network::warn_of_server_call(&user.once, &this, "cancel()", advice);
            }
            rules.stop(&run, Refusal::Cancelled(text.to_string().into()));
        }
    }

    /// Call it when the pawn is hurt. It cancels a run whose action has `CANCEL_INTERRUPT`, or
    /// that has the condition `not_interrupted()`.
    #[func(gd_self)]
    fn interrupt(this: Gd<Self>) {
        Self::inner(&this).rules().interrupt();
    }

    /// Adds a condition to all that this component does: a function that takes the
    /// `NsInteractionRun`, or nothing, and must return `true`. `text` is what the player is told
    /// otherwise.
    #[func(gd_self)]
    fn require(this: Gd<Self>, callable: Callable, #[opt(default = "")] text: GString) {
        Self::inner(&this).requirements.add(&this.upcast(), callable, &text);
    }

    /// Removes a condition that `require()` added.
    #[func(gd_self)]
    fn remove_requirement(this: Gd<Self>, callable: Callable) {
        Self::inner(&this).requirements.remove(&callable);
    }

    /// The actions in which the user keeps a slot. To get up, call their `release()`.
    #[func(gd_self)]
    fn get_seats(this: Gd<Self>) -> Array<Gd<NsInteractionAction>> {
        let user = Self::inner(&this);
        user.state.borrow().seats.iter().filter_map(|seat| find_object(seat.0)).collect()
    }

    /// Whether a run is under way. An instant one never counts, nor another player's that its
    /// `visibility` hides.
    #[func(gd_self)]
    fn is_busy(this: Gd<Self>) -> bool {
        Self::inner(&this).state.borrow().is_busy()
    }

    /// The run that is under way, or null.
    #[func(gd_self)]
    fn get_run(this: Gd<Self>) -> Option<Gd<NsInteractionRun>> {
        Some(Self::inner(&this).rules().run()?.object)
    }

    /// The progress of the run, from 0 to 1; 0 if there is none, or its `visibility` hides it.
    #[func(gd_self)]
    fn get_progress(this: Gd<Self>) -> f64 {
        Self::inner(&this).rules().progress()
    }

    /// What the run's `visibility` lets other players know: `busy`, and perhaps `action_id` and
    /// `progress`.
    #[func(gd_self)]
    fn get_public_state(this: Gd<Self>) -> VarDictionary {
        let user = Self::inner(&this);
        let rules = user.rules();
        let public_run = rules.public_run();
        let mut state = vdict! { "busy" => public_run != PublicRun::Idle };
        if let PublicRun::Visible(verb, _) = public_run {
            state.set("action_id", &StringName::from(verb.as_str()));
            state.set("progress", rules.progress());
        }
        state
    }

    /// On the server: checks and carries out what a client's `server_request` gave. Call it from
    /// the RPC that brought the request, whose sender must be this component's controller; any
    /// other's request, or a malformed one, is dropped. So are those beyond a client's limit of two
    /// a tick, after a burst of five seconds' worth. Returns the run that a start made, or null.
    ///
    /// The presses of a mash count 20 a second at most. Faster ones wait, with all that follows them.
    #[func(gd_self)]
    fn execute_on_server(this: Gd<Self>, request: AnyDictionary) -> Option<Gd<NsInteractionRun>> {
        let user = Self::inner(&this);
        if !this.is_inside_tree() || !user.role().is_server {
            user.once.error("server", &this, "execute_on_server() needs the server's scene tree");
            return None;
        }
        let sender = this.get_multiplayer().map_or(0, |api| api.get_remote_sender_id());
        // No sender means that the server's own script is asking.
        let may_ask = sender == 0 || sender == user.requesting_peer();
        let node = this.upcast::<Node>();
        let peer = if sender == 0 { user.requesting_peer() } else { sender };
        let session = node.can_process().then(|| network::session_of(&node))??;
        if !session.admit_request(peer) || !node.is_instance_valid() {
            return None;
        }
        let refuse = |reason| session.refuse(peer, reason);
        let request = if may_ask { requests::decode(&node, &request) } else { None };
        let Some(request) = request.filter(Request::is_valid) else {
            refuse("a request is malformed, or not its to make");
            return None;
        };
        if !user.rules().must_enqueue(&request) {
            return Some(user.rules().handle_client_request(request)?.object);
        }
        if !user.rules().enqueue(request) {
            refuse("it sends requests too fast");
        }
        None
    }
}

/// The target that a script means. Null, a freed node or one of no actor is a target that is gone.
fn target_to_interact_with(this: &Gd<NsInteractionComponent>, actor: &Variant) -> Target {
    let Some(node) = node_unless_gone(this, actor, "interact") else { return Target::GONE };
    let target = parts::target_of(&node);
    if target.is_none() && node.is_inside_tree() {
        let name = report::describe(&node);
        let message = format!("interact() cannot take {name}: it belongs to no actor");
        NsInteractionComponent::inner(this).once.error(&name, this, message);
    }
    target.unwrap_or(Target::GONE)
}

/// Checks a free verb's arguments, and stores its target and its scripts in the run.
fn attach_verb_arguments(
    run: &RunHandle,
    target: Variant,
    duration: f32,
    conditions: &Variant,
    on_complete: &Variant,
) -> Result<(), String> {
    if !duration.is_finite() {
        return Err(format!("duration cannot be {duration}: it must be finite"));
    }
    if !matches!(target.get_type(), VariantType::NIL | VariantType::OBJECT) {
        return Err(format!("target cannot be {target}: it must be an object or null"));
    }
    run.inner.kept_target.replace(target);
    let list = conditions.try_to::<AnyArray>().ok();
    if list.is_none() && !conditions.is_nil() {
        return Err(format!("conditions cannot be {conditions}: it must be an array"));
    }
    let condition = |value: Variant| {
        NsInteractionCondition::requirement_from(&value).ok_or_else(|| {
            format!(
                "a condition cannot be {value}: it must be an NsInteractionCondition or callable"
            )
        })
    };
    let conditions = list.iter().flat_map(AnyArray::iter_shared).map(condition);
    run.inner.conditions.replace(conditions.collect::<Result<_, _>>()?);
    let effect = on_complete.try_to::<Callable>().ok();
    if effect.is_none() && !on_complete.is_nil() {
        return Err(format!("on_complete cannot be {on_complete}: it must be callable or null"));
    }
    run.inner.on_complete.replace(effect.filter(|effect| !effect.is_null()));
    Ok(())
}
