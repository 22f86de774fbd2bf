//! Requests as dictionaries, for a game's own transport. Nodes go as paths from the component.

use godot::prelude::*;
use ns_interaction::{Aim, PartId, Request, Target};

use super::registry::{GONE_TARGET, number, object};
use super::scene::parts;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::variables;

pub fn encode(component: &Gd<Node>, request: &Request) -> VarDictionary {
    let mut message = VarDictionary::new();
    let path = |number| {
        let node = object::<Node>(number).filter(|node| node.is_inside_tree());
        node.map(|node| component.get_path_to(&node)).unwrap_or_default()
    };
    let mut name = |target: Target, action_id: &str| {
        let nodes = [("actor", Some(target.actor.0)), ("part", target.part.map(|part| part.0))];
        for (key, number) in nodes {
            number.inspect(|number| message.set(key, &path(*number)));
        }
        message.set("action_id", action_id);
    };
    let kind = match request {
        Request::Start { target, action_id, mash_as_hold, is_tap, ticket } => {
            name(*target, action_id);
            message.set("mash_as_hold", *mash_as_hold);
            message.set("is_tap", *is_tap);
            ticket.inspect(|ticket| message.set("ticket", *ticket));
            "start"
        }
        Request::Release => "release",
        Request::Mash => "mash",
        Request::Cancel => "cancel",
        Request::Select(selection) => {
            selection.iter().for_each(|(target, action_id)| name(*target, action_id));
            "select"
        }
        Request::Data(data) => {
            message.set("data", &variables::to_variant(data));
            "data"
        }
        Request::Leave { target, action_id } => {
            name(*target, action_id);
            "leave"
        }
        Request::Near(targets) => {
            let paths: VarArray = targets.iter().map(|it| path(it.actor.0).to_variant()).collect();
            message.set("actors", &paths);
            "near"
        }
        Request::Rest { serial, is_resting } => {
            message.set("serial", *serial);
            message.set("is_resting", *is_resting);
            "rest"
        }
        Request::Aim { target, aim } => {
            message.set("actor", &path(target.actor.0));
            message.set("point", aim.point.to_engine());
            message.set("view_tick", aim.view_tick);
            "aim"
        }
    };
    message.set("kind", kind);
    message
}

/// `None` if it is not a request. It comes from a peer, so nothing is logged.
pub fn decode(component: &Gd<Node>, message: &AnyDictionary) -> Option<Request> {
    let text = |key: &str, default: &str| match message.get(key) {
        None => Some(default.to_owned()),
        Some(text) => matches!(text.get_type(), VariantType::STRING | VariantType::STRING_NAME)
            .then(|| text.to_string()),
    };
    let flag = |key: &str| message.get(key).is_some_and(|flag| flag.booleanize());
    let count = |key: &str| message.get(key)?.try_to::<u32>().ok();
    let find = |value: Variant| {
        let by_path = || component.get_node_or_null(&value.try_to::<NodePath>().ok()?);
        value.try_to::<Gd<Node>>().ok().or_else(by_path)
    };
    let node = |key: &str| find(message.get(key)?);
    let target = node("actor").and_then(|actor| parts::target_of(&actor)).map(|target| Target {
        part: node("part").map(|part| PartId(number(&part))).or(target.part),
        ..target
    });
    let action_id = text("action_id", "")?.into();
    Some(match text("kind", "start")?.as_str() {
        "start" => Request::Start {
            // The actor may have been freed while the request was on its way.
            target: target.unwrap_or(GONE_TARGET),
            action_id,
            mash_as_hold: flag("mash_as_hold"),
            is_tap: flag("is_tap"),
            ticket: count("ticket"),
        },
        "release" => Request::Release,
        "mash" => Request::Mash,
        "cancel" => Request::Cancel,
        "select" => Request::Select(target.map(|target| (target, action_id))),
        "data" => Request::Data(variables::from_variant("data", &message.get("data")?).ok()?),
        "leave" => Request::Leave { target: target?, action_id },
        "near" => {
            let actors = message.get("actors")?.try_to::<AnyArray>().ok()?;
            let actors = actors.iter_shared().filter_map(find);
            Request::Near(actors.filter_map(|actor| parts::target_of(&actor)).collect())
        }
        "rest" => Request::Rest { serial: count("serial")?, is_resting: flag("is_resting") },
        "aim" => {
            let point = message.get("point")?.try_to::<Vector3>().ok()?.to_core();
            let view_tick = message.get("view_tick")?.try_to().ok()?;
            Request::Aim { target: target?, aim: Aim { point, view_tick } }
        }
        _ => return None,
    })
}
