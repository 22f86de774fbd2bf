//! The component's methods for input and runs.

use godot::prelude::*;
use ns_interaction::{Glimpse, ObjectId, Origin, Refusal, Request, Run, Target, Text, check_data};

use super::arguments::unless_gone;
use super::{
    NsInteractionAction, NsInteractionComponent, NsInteractionCondition, NsInteractionRun,
};
use crate::interaction::links::RunHandle;
use crate::interaction::registry::{GONE_TARGET, NOTHING, number, object};
use crate::interaction::requests;
use crate::interaction::scene::parts;
use crate::network;
use crate::support::optional::Optional;
use crate::support::{report, variables};

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl NsInteractionComponent {
    /// Call it when the key goes down. It starts the selected option, or counts a press of a mash.
    #[func(gd_self)]
    fn begin_interact(this: Gd<Self>) {
        if this.is_inside_tree() && this.can_process() {
            Self::link(&this).rules().press();
        }
    }

    /// Call it when the key comes up. It cancels a hold with more than 0.1 s to go, and runs the
    /// hold's tap action.
    #[func(gd_self)]
    fn end_interact(this: Gd<Self>) {
        if this.is_inside_tree() && this.can_process() {
            Self::link(&this).rules().release();
        }
    }

    /// Moves the selection along the list of options: 1 is down and -1 is up. It wraps round, and
    /// does nothing during a run.
    #[func(gd_self)]
    fn cycle_action(this: Gd<Self>, #[opt(default = 1)] direction: i64) {
        Self::link(&this).rules().cycle(direction);
    }

    /// Selects the option with this id. Returns `false` if it is not listed, or during a run.
    #[func(gd_self)]
    fn select_action(this: Gd<Self>, action_id: StringName) -> bool {
        Self::link(&this).rules().select(&action_id.to_string())
    }

    /// Sends a move of a minigame to the `data_received` signal of the manual action that is
    /// running: a bool, int, float, Vector2, Vector3, Quaternion, or a String of up to 256 bytes.
    #[func(gd_self)]
    fn send_data(this: Gd<Self>, data: Variant) {
        let link = Self::link(&this);
        let data = variables::from_variant("data", &data).map_err(|error| error.to_string());
        let checked = |data| check_data(&data).map(|()| data).map_err(|error| error.to_string());
        match data.and_then(checked) {
            Ok(data) => link.rules().send_data(data),
            Err(error) => link.once.error(&error, &this, &error),
        }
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
        let target = target_or_nothing(&this, &actor);
        let link = Self::link(&this);
        let run = link.rules().interact(target, &action_id.to_string());
        if run.borrow().refusal == Some(Refusal::NotAllowed) && !link.role().is_server {
            let advice = "call it on the server, or use select_action() and begin_interact()";
            network::warn_even_in_step(&link.once, &this, "interact()", advice);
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
        let link = Self::link(&this);
        if this.is_inside_tree() && !link.role().is_server {
            let advice = "call it on the server, from an RPC of your own";
            network::warn_even_in_step(&link.once, &this, "try_start()", advice);
        }
        let id = target.try_to::<Gd<Object>>().map_or(NOTHING, |target| number(&target));
        let id = (!target.is_nil()).then_some(ObjectId(id));
        let run = RunHandle::new(Run::of_verb(link.id(), verb.to_string().into(), id, duration));
        match attach(&run, target, duration, &conditions.0, &on_complete.0) {
            Ok(()) => link.rules().start_verb(&run),
            Err(message) => {
                report::error(&this, message);
                link.rules().refuse(&run, Refusal::Failed(Text::default()));
            }
        }
        Some(run.object)
    }

    /// Cancels the run, if there is one, and tells the player `text`.
    #[func(gd_self)]
    fn cancel(this: Gd<Self>, #[opt(default = "")] text: GString) {
        let link = Self::link(&this);
        let rules = link.rules();
        if let Some(run) = rules.run() {
            if run.borrow().is_predicted && run.borrow().origin != Origin::Input {
                let advice = "the server has started this run, so call it there";
                network::warn_of_server_call(&link.once, &this, "cancel()", advice);
            }
            rules.stop(&run, Refusal::Cancelled(text.to_string().into()));
        }
    }

    /// Call it when the pawn is hurt. It cancels a run whose action has `CANCEL_INTERRUPT`, or
    /// that has the condition `not_interrupted()`.
    #[func(gd_self)]
    fn interrupt(this: Gd<Self>) {
        Self::link(&this).rules().interrupt();
    }

    /// Adds a condition to all that this component does: a function that takes the
    /// `NsInteractionRun`, or nothing, and must return `true`. `text` is what the player is told
    /// otherwise.
    #[func(gd_self)]
    fn require(this: Gd<Self>, callable: Callable, #[opt(default = "")] text: GString) {
        Self::link(&this).requirements.add(&this.upcast(), callable, &text);
    }

    /// Removes a condition that `require()` added.
    #[func(gd_self)]
    fn remove_requirement(this: Gd<Self>, callable: Callable) {
        Self::link(&this).requirements.remove(&callable);
    }

    /// The actions in which the user keeps a slot. To get up, call their `release()`.
    #[func(gd_self)]
    fn get_seats(this: Gd<Self>) -> Array<Gd<NsInteractionAction>> {
        Self::link(&this).state.borrow().seats.iter().filter_map(|seat| object(seat.0)).collect()
    }

    /// Whether a run is under way. An instant one never counts, nor another player's that its
    /// `visibility` hides.
    #[func(gd_self)]
    fn is_busy(this: Gd<Self>) -> bool {
        Self::link(&this).state.borrow().is_busy()
    }

    /// The run that is under way, or null.
    #[func(gd_self)]
    fn get_run(this: Gd<Self>) -> Option<Gd<NsInteractionRun>> {
        Some(Self::link(&this).rules().run()?.object)
    }

    /// The progress of the run, from 0 to 1; 0 if there is none, or its `visibility` hides it.
    #[func(gd_self)]
    fn get_progress(this: Gd<Self>) -> f64 {
        Self::link(&this).rules().progress()
    }

    /// What the run's `visibility` lets other players know: `busy`, and perhaps `action_id` and
    /// `progress`.
    #[func(gd_self)]
    fn get_public_state(this: Gd<Self>) -> VarDictionary {
        let rules = Self::link(&this).rules();
        let glimpse = rules.glimpse();
        let mut state = vdict! { "busy" => glimpse != Glimpse::Idle };
        if let Glimpse::Shown(verb, _) = glimpse {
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
        let link = Self::link(&this);
        if !this.is_inside_tree() || !link.role().is_server {
            link.once.error("server", &this, "execute_on_server() needs the server's scene tree");
            return None;
        }
        let sender = this.get_multiplayer().map_or(0, |api| api.get_remote_sender_id());
        // No sender means that the server's own script is asking.
        let may_ask = sender == 0 || sender == link.sender();
        let node = this.upcast::<Node>();
        let peer = if sender == 0 { link.sender() } else { sender };
        if !node.can_process() || !network::admit_request(&node, peer) || !node.is_instance_valid()
        {
            return None;
        }
        let refuse = |reason| network::refuse_request(&node, peer, reason);
        let request = may_ask.then(|| requests::decode(&node, &request)).flatten();
        let Some(request) = request.filter(Request::is_sound) else {
            refuse("a request is malformed, or not its to make");
            return None;
        };
        if !link.rules().must_queue(&request) {
            return Some(link.rules().serve_now(request)?.object);
        }
        if !link.rules().enqueue(request) {
            refuse("it sends requests too fast");
        }
        None
    }
}

/// The target that a script means. Null, a freed node or one of no actor is a target that is gone.
fn target_or_nothing(this: &Gd<NsInteractionComponent>, actor: &Variant) -> Target {
    let node = unless_gone(this, actor, "interact");
    let target = node.as_ref().and_then(parts::target_of);
    if let (None, Some(node)) = (target, node.filter(|node| node.is_inside_tree())) {
        let name = report::describe(&node);
        let message = format!("interact() cannot take {name}: it belongs to no actor");
        NsInteractionComponent::link(this).once.error(&name, this, message);
    }
    target.unwrap_or(GONE_TARGET)
}

/// Checks a free verb's arguments, and hangs its scripts on the run.
fn attach(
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
    run.link.kept_target.replace(target);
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
    run.link.conditions.replace(conditions.collect::<Result<_, _>>()?);
    let effect = on_complete.try_to::<Callable>().ok();
    if effect.is_none() && !on_complete.is_nil() {
        return Err(format!("on_complete cannot be {on_complete}: it must be callable or null"));
    }
    run.link.on_complete.replace(effect.filter(|effect| !effect.is_null()));
    Ok(())
}
