//! Converts requests to and from dictionaries, for a game that carries them to the server by
//! itself.
//!
//! Each dictionary has a `kind`. Nodes are given as paths from the component.

use godot::prelude::*;
use ns_core::ObjectId;
use ns_interaction::{Aim, PartId, Request, StartOptions, Target};

use super::scene::parts;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::{find_object, object_id};
use crate::support::variables;

pub fn encode(component: &Gd<Node>, request: &Request) -> VarDictionary {
    let path_to = |id: ObjectId| match find_object::<Node>(id) {
        Some(node) if node.is_inside_tree() => component.get_path_to(&node),
        _ => NodePath::default(),
    };
    let set_action = |message: &mut VarDictionary, target: &Target, action_id: &str| {
        message.set("actor", &path_to(target.actor.0));
        if let Some(part) = target.part {
            message.set("part", &path_to(part.0));
        }
        message.set("action_id", action_id);
    };

    let mut message = VarDictionary::new();
    let kind = match request {
        Request::Start { target, action_id, options } => {
            set_action(&mut message, target, action_id);
            message.set("mash_as_hold", options.mash_as_hold);
            message.set("is_tap", options.is_tap);
            if let Some(run_number) = options.run_number {
                message.set("ticket", run_number);
            }
            "start"
        }
        Request::Release => "release",
        Request::Mash => "mash",
        Request::Cancel => "cancel",
        Request::Select(selection) => {
            if let Some((target, action_id)) = selection {
                set_action(&mut message, target, action_id);
            }
            "select"
        }
        Request::Data(data) => {
            message.set("data", &variables::to_variant(data));
            "data"
        }
        Request::Leave { target, action_id } => {
            set_action(&mut message, target, action_id);
            "leave"
        }
        Request::AutomaticTargets(targets) => {
            let paths = targets.iter().map(|target| path_to(target.actor.0).to_variant());
            message.set("actors", &paths.collect::<VarArray>());
            "near"
        }
        Request::Rest { serial, is_resting } => {
            message.set("serial", *serial);
            message.set("is_resting", *is_resting);
            "rest"
        }
        Request::Aim { target, aim } => {
            message.set("actor", &path_to(target.actor.0));
            message.set("point", aim.point.to_engine());
            message.set("view_tick", aim.view_tick);
            "aim"
        }
    };
    message.set("kind", kind);
    message
}

/// Returns `None` if the dictionary is not a request. It comes from a peer, so nothing is logged.
pub fn decode(component: &Gd<Node>, message: &AnyDictionary) -> Option<Request> {
    let flag = |key: &str| message.get(key).is_some_and(|flag| flag.booleanize());
    let number = |key: &str| message.get(key)?.try_to::<u32>().ok();
    let target = read_target(component, message);
    let action_id = read_text(message, "action_id", "")?.into();
    let options = StartOptions {
        mash_as_hold: flag("mash_as_hold"),
        is_tap: flag("is_tap"),
        run_number: number("ticket"),
    };
    Some(match read_text(message, "kind", "start")?.as_str() {
        // The actor may have been freed while the request was on its way.
        "start" => Request::Start { target: target.unwrap_or(Target::GONE), action_id, options },
        "release" => Request::Release,
        "mash" => Request::Mash,
        "cancel" => Request::Cancel,
        "select" => Request::Select(target.map(|target| (target, action_id))),
        "data" => Request::Data(variables::from_variant("data", &message.get("data")?).ok()?),
        "leave" => Request::Leave { target: target?, action_id },
        "near" => {
            let actors = message.get("actors")?.try_to::<AnyArray>().ok()?;
            let to_target = |actor| parts::target_of(&find_node(component, &actor)?);
            Request::AutomaticTargets(actors.iter_shared().filter_map(to_target).collect())
        }
        "rest" => Request::Rest { serial: number("serial")?, is_resting: flag("is_resting") },
        "aim" => {
            let point = message.get("point")?.try_to::<Vector3>().ok()?.to_core();
            let view_tick = message.get("view_tick")?.try_to().ok()?;
            Request::Aim { target: target?, aim: Aim { point, view_tick } }
        }
        _ => return None,
    })
}

/// The text under `key`, or `default` if there is no such key. `None` if the value is no text.
fn read_text(message: &AnyDictionary, key: &str, default: &str) -> Option<String> {
    let Some(value) = message.get(key) else { return Some(default.to_owned()) };
    let is_text = matches!(value.get_type(), VariantType::STRING | VariantType::STRING_NAME);
    is_text.then(|| value.to_string())
}

fn read_target(component: &Gd<Node>, message: &AnyDictionary) -> Option<Target> {
    let mut target = parts::target_of(&find_node(component, &message.get("actor")?)?)?;
    if let Some(part) = message.get("part").and_then(|part| find_node(component, &part)) {
        target.part = Some(PartId(object_id(&part)));
    }
    Some(target)
}

/// The node that a value holds, or that it leads to as a path from the component.
fn find_node(component: &Gd<Node>, value: &Variant) -> Option<Gd<Node>> {
    let by_path = || component.get_node_or_null(&value.try_to::<NodePath>().ok()?);
    value.try_to().ok().or_else(by_path)
}
