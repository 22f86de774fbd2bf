//! Requests as dictionaries, for a game's own transport. Nodes go as paths from the component.

use godot::prelude::*;
use ns_interaction::{ActorId, PartId, Request, Target};

use super::registry::{number, object};
use super::scene::parts;
use crate::support::variables;

pub fn encode(component: &Gd<Node>, request: &Request) -> VarDictionary {
    let mut message = VarDictionary::new();
    let mut name = |target: Target, action_id: &str| {
        let nodes = [("actor", Some(target.actor.0)), ("part", target.part.map(|part| part.0))];
        for (key, number) in nodes {
            if let Some(node) = number.and_then(object::<Node>).filter(|n| n.is_inside_tree()) {
                message.set(key, &component.get_path_to(&node));
            }
        }
        message.set("action_id", action_id);
    };
    let kind = match request {
        Request::Start { target, action_id, mash_as_hold } => {
            name(*target, action_id);
            message.set("mash_as_hold", *mash_as_hold);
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
        Request::Leave { actor, action_id } => {
            name((*actor).into(), action_id);
            "leave"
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
    let node = |key: &str| {
        let value = message.get(key)?;
        let by_path = || component.get_node_or_null(&value.try_to::<NodePath>().ok()?);
        value.try_to::<Gd<Node>>().ok().or_else(by_path)
    };
    let target = node("actor").and_then(|actor| parts::target_of(&actor)).map(|target| Target {
        part: node("part").map(|part| PartId(number(&part))).or(target.part),
        ..target
    });
    let action_id = text("action_id", "")?;
    Some(match text("kind", "start")?.as_str() {
        "start" => Request::Start {
            // The actor may have been freed while the request was on its way.
            target: target.unwrap_or(ActorId(0).into()),
            action_id,
            mash_as_hold: message.get("mash_as_hold").is_some_and(|flag| flag.booleanize()),
        },
        "release" => Request::Release,
        "mash" => Request::Mash,
        "cancel" => Request::Cancel,
        "select" => Request::Select(target.map(|target| (target, action_id))),
        "data" => Request::Data(variables::from_variant("data", &message.get("data")?).ok()?),
        "leave" => Request::Leave { actor: target?.actor, action_id },
        _ => return None,
    })
}
