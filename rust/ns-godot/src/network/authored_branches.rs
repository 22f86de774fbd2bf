//! Makes an authored node again after the game has freed it.
//!
//! Such a node is more than an instance of its own scene: the level's file gives it properties, groups and
//! connections. So the whole level is instantiated once more, as a *spare*:
//!
//! 1. Take the node's branch out of the spare.
//! 2. Find each signal connection and each exported node property that links that branch with the rest of
//!    the spare. Make the same link with the running level instead.
//! 3. Give the branch its owners in the running level, so that names such as `%Door` work.
//!
//! The spare serves all the nodes of one load, and is freed at the end of the frame.

use std::cell::RefCell;

use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use ns_core::ObjectId;
use rustc_hash::FxHashMap;

use super::level_editor::instantiate;
use crate::runtime;
use crate::support::ids::{find_object, object_id};

/// For each running scene that has one: its spare, and the nodes of that spare which export other nodes.
#[derive(Default)]
struct Spares(RefCell<FxHashMap<ObjectId, (ObjectId, Vec<NodeProperty>)>>);

/// A stored property that holds a node, or an array of nodes.
#[derive(Clone)]
struct NodeProperty {
    holder: ObjectId,
    /// It may outlive the engine, so it is no `StringName`.
    name: String,
}

/// A running scene, and a new instance of its file.
struct ScenePair {
    running: Gd<Node>,
    spare: Gd<Node>,
}

/// A new copy of the authored child `name` of `parent`, which is in no tree, and its index among its siblings.
pub fn take_from_new_instance(parent: &Gd<Node>, name: &str) -> Option<(Gd<Node>, i32)> {
    let running = std::iter::successors(Some(parent.clone()), |node| node.get_owner()).last()?;
    let path = format!("{}/{name}", running.get_path_to(parent));
    let (spare, properties) = spare_with(&running, &path)?;
    let top = spare.get_node_or_null(&path)?;
    let pair = ScenePair { running, spare };
    let branch = branch_under(&top);

    // 2. This needs the paths within the spare, so it comes first.
    for node in &branch {
        pair.move_connections(node, &top);
    }
    for NodeProperty { holder, name } in properties {
        if let Some(holder) = find_object(holder) {
            pair.move_property(holder, &StringName::from(&name), &top);
        }
    }

    // 3. An owner must be an ancestor, so the owners are set as the branch enters the tree.
    let mut owners = Vec::new();
    for mut node in branch {
        if let Some(owner) = node.get_owner().filter(|owner| !is_within(owner, &top)) {
            owners.extend(pair.running_node(&owner).map(|it| (object_id(&node), object_id(&it))));
            node.set_owner(Gd::null_arg());
        }
    }
    let set_owners = Callable::from_fn("set_owners", move |_| {
        for (node, owner) in &owners {
            if let (Some(mut node), Some(owner)) =
                (find_object::<Node>(*node), find_object::<Node>(*owner))
            {
                node.set_owner(&owner);
            }
        }
    });
    top.clone().connect_flags("tree_entered", &set_owners, ConnectFlags::ONE_SHOT);

    // 1.
    let index = top.get_index();
    top.get_parent()?.remove_child(&top);
    Some((top, index))
}

/// A spare of `running` that still has a node at `path`, unless the scene's file has none there.
fn spare_with(running: &Gd<Node>, path: &str) -> Option<(Gd<Node>, Vec<NodeProperty>)> {
    let spares = runtime::registry::<Spares>();
    spares.0.borrow_mut().retain(|_, (spare, _)| find_object::<Node>(*spare).is_some());
    if let Some((spare, properties)) = spares.0.borrow().get(&object_id(running))
        && let Some(spare) = find_object::<Node>(*spare).filter(|spare| spare.has_node(path))
    {
        return Some((spare, properties.clone()));
    }
    let file = running.get_scene_file_path().to_string();
    let mut spare = (!file.is_empty()).then(|| instantiate(&file))??;
    spare.queue_free();
    let properties: Vec<_> = branch_under(&spare).iter().flat_map(node_properties_of).collect();
    spares.0.borrow_mut().insert(object_id(running), (object_id(&spare), properties.clone()));
    Some((spare, properties))
}

/// The engine's own classes refer to nodes by paths, so only scripts and the addon's classes have any.
fn node_properties_of(node: &Gd<Node>) -> Vec<NodeProperty> {
    let class = node.get_class();
    if node.get_script().is_none() && !class.begins_with("Ns") && !class.begins_with("KCC") {
        return Vec::new();
    }
    let holds_nodes = |property: VarDictionary| {
        let usage = property.get("usage")?.try_to::<PropertyUsageFlags>().ok()?;
        let kind = property.get("type")?.try_to::<VariantType>().ok()?;
        let can_hold = usage.is_set(PropertyUsageFlags::STORAGE)
            && matches!(kind, VariantType::OBJECT | VariantType::ARRAY);
        let name = property.get("name").filter(|_| can_hold)?.to_string();
        let has_node = items_of(&node.get(&name)).iter().any(|it| it.try_to::<Gd<Node>>().is_ok());
        has_node.then(|| NodeProperty { holder: object_id(node), name })
    };
    node.get_property_list().iter_shared().filter_map(holds_nodes).collect()
}

impl ScenePair {
    /// The running scene's node at the place of one in the spare.
    fn running_node(&self, in_spare: &Gd<Node>) -> Option<Gd<Node>> {
        let path = is_within(in_spare, &self.spare).then(|| self.spare.get_path_to(in_spare))?;
        self.running.get_node_or_null(&path).filter(|node| !node.is_queued_for_deletion())
    }

    /// Step 2, for the connections from and to one node of the branch under `top`.
    fn move_connections(&self, node: &Gd<Node>, top: &Gd<Node>) {
        let signal_names = node
            .get_signal_list()
            .iter_shared()
            .filter_map(|it| it.get("name"))
            .collect::<Vec<_>>();
        let mut connections: Vec<_> = node.get_incoming_connections().iter_shared().collect();
        for name in signal_names {
            connections.extend(node.get_signal_connection_list(&name.to_string()).iter_shared());
        }
        for connection in connections {
            self.move_connection(&connection, top);
        }
    }

    /// It returns `None` early if the connection is no authored link across the edge of the branch.
    fn move_connection(&self, connection: &VarDictionary, top: &Gd<Node>) -> Option<()> {
        let signal = connection.get("signal")?.try_to::<Signal>().ok()?;
        let callable = connection.get("callable")?.try_to::<Callable>().ok()?;
        let flags = connection.get("flags")?.try_to::<ConnectFlags>().ok()?;
        let mut source = signal.object()?.try_cast::<Node>().ok()?;
        let target = callable.object()?.try_cast::<Node>().ok()?;
        let is_outgoing = is_within(&source, top);
        if !flags.is_set(ConnectFlags::PERSIST) || is_outgoing == is_within(&target, top) {
            return None;
        }
        if is_outgoing {
            let mut moved = self.running_node(&target)?.callable(&callable.method_name()?);
            moved = moved.bindv(&callable.get_bound_arguments());
            // godot-rust has no binding for this method.
            let unbound = callable.to_variant().call("get_unbound_arguments_count", &[]);
            if let Ok(count @ 1..) = unbound.try_to::<i64>() {
                moved = moved.unbind(usize::try_from(count).ok()?);
            }
            source.disconnect(&signal.name(), &callable);
            source.connect_flags(&signal.name(), &moved, flags);
        } else {
            self.running_node(&source)?.connect_flags(&signal.name(), &callable, flags);
        }
        Some(())
    }

    /// Step 2, for one property.
    fn move_property(&self, mut holder: Gd<Node>, name: &StringName, top: &Gd<Node>) {
        let authored = holder.get(name);
        let is_outgoing = is_within(&holder, top);
        let mut value = authored.clone();
        if !is_outgoing {
            let Some(running_holder) = self.running_node(&holder) else { return };
            holder = running_holder;
            value = holder.get(name);
        }

        let mut items = items_of(&value);
        let mut has_changed = false;
        for (authored, item) in items_of(&authored).iter().zip(&mut items) {
            let Ok(node) = authored.try_to::<Gd<Node>>() else { continue };
            let replacement = match (is_outgoing, is_within(&node, top)) {
                (true, false) => self.running_node(&node),
                // The game may have given the property another node since.
                (false, true) => {
                    let present = item.try_to::<Gd<Node>>().ok();
                    present.is_none_or(|it| it.is_queued_for_deletion()).then_some(node)
                }
                _ => None,
            };
            if let Some(replacement) = replacement {
                *item = replacement.to_variant();
                has_changed = true;
            }
        }
        if !has_changed {
            return;
        }
        if value.get_type() == VariantType::ARRAY {
            // Going through the array itself keeps its element type.
            value.call("assign", &[items.into_iter().collect::<VarArray>().to_variant()]);
            holder.set(name, &value);
        } else {
            holder.set(name, &items[0]);
        }
    }
}

/// The elements of an array, or else the value itself.
fn items_of(value: &Variant) -> Vec<Variant> {
    match value.try_to::<AnyArray>() {
        Ok(array) => array.iter_shared().collect(),
        Err(_) => vec![value.clone()],
    }
}

fn is_within(node: &Gd<Node>, top: &Gd<Node>) -> bool {
    node == top || top.is_ancestor_of(node)
}

fn branch_under(top: &Gd<Node>) -> Vec<Gd<Node>> {
    let mut branch = vec![top.clone()];
    branch.extend(top.find_children_ex("*").owned(false).done().iter_shared());
    branch
}
