//! How a saved state or a snapshot names nodes, resources and bodies.
//!
//! In a saved state, a node's path starts at the character's viewport. So the state also fits another
//! world that is built alike. A checkpoint and a snapshot each have their own names for nodes.
//!
//! A saved state is refused if it holds something that cannot be named. A snapshot leaves that thing out,
//! and logs an error, because the rest of the state must still get through.

use godot::classes::{CollisionObject3D, ResourceLoader};
use godot::prelude::*;
use ns_collision::BodyId;
use ns_core::ObjectId;
use ns_kcc::stock::StockProcessor;
use ns_kcc::{CharacterWorld, Identity, IdentityResolver, StateReference};
use ns_world::character::IdentityPurpose;

use super::host::KccHost;
use super::processors::as_plain_stock;
use super::provider::KCCProcessorProvider;
use crate::mirror::{ServerHandle, body_id};
use crate::network;
use crate::support::ids::{find_object, id_in_variant, object_id, variant_of};
use crate::support::report;

impl IdentityResolver for KccHost<'_> {
    fn identify(&self, reference: StateReference) -> Result<Identity, String> {
        if self.is_hidden_from_client(reference) {
            return Ok(Identity::Gone);
        }
        match reference {
            StateReference::Body(body) => Ok(self.identify_body(body)),
            StateReference::Object(id) => {
                self.or_left_out(self.identify_object(id), Identity::Gone)
            }
            // A processor that has just been taken off its list would exit on the next move anyway.
            StateReference::Processor(id, source) => {
                Ok(self.identify_listed_processor(id, source).unwrap_or(Identity::Gone))
            }
        }
    }

    fn find_body(&self, identity: &Identity) -> Option<BodyId> {
        match identity {
            Identity::Node(path) => {
                let node = self.node_at(path)?.try_cast::<CollisionObject3D>().ok()?;
                // The collision scene may not have met this body yet.
                let handle = ServerHandle { rid: node.get_rid(), is_area: node.is_class("Area3D") };
                self.space.as_ref()?.collision().add(handle);
                Some(body_id(node.get_rid()))
            }
            Identity::Body(number) if !self.is_for_network() => {
                let body = BodyId(*number);
                self.kind(body).is_some().then_some(body)
            }
            _ => None,
        }
    }

    fn find_object(
        &self,
        identity: &Identity,
        taken: &[ObjectId],
    ) -> Result<Option<ObjectId>, String> {
        self.or_left_out(self.look_up_object(identity, taken), None)
    }
}

impl KccHost<'_> {
    fn is_for_network(&self) -> bool {
        matches!(self.purpose, IdentityPurpose::Network)
    }

    /// A checkpoint or a recording can use a resource that the game has loaded or has allowed, and no other.
    fn may_load(&self, path: &str) -> bool {
        let is_from_file = matches!(self.purpose, IdentityPurpose::Checkpoint(_))
            || self.simulation.entity.network.is_played();
        !is_from_file
            || network::is_allowed_file(path)
            || ResourceLoader::singleton().has_cached(path)
    }

    /// Whether the snapshot that is being encoded is for a client that must not know of this thing.
    fn is_hidden_from_client(&self, reference: StateReference) -> bool {
        let node = || {
            let object = match reference {
                StateReference::Body(body) => self.object_of(body)?,
                StateReference::Object(id) => find_object(id)?,
                StateReference::Processor(_, source) => find_object(source?)?,
            };
            Some(object_id(&object))
        };
        self.is_for_network() && self.simulation.entity.network.withholds_name_of(node)
    }

    /// For a snapshot, logs an error and replaces it with `nothing`. For a saved state, returns it.
    fn or_left_out<T>(&self, result: Result<T, String>, nothing: T) -> Result<T, String> {
        match result {
            Err(fault) if self.is_for_network() => {
                let message = format_args!("its peers will disagree, because {fault}");
                self.kcc.report_error(&fault, message);
                Ok(nothing)
            }
            result => result,
        }
    }

    /// A body that is a node has that node's path. One of many under a `GridMap` has only its number.
    fn identify_body(&self, body: BodyId) -> Identity {
        if let Some(object) = self.object_of(body)
            && let Ok(node) = object.try_cast::<CollisionObject3D>()
            && body_id(node.get_rid()) == body
            && let Some(path) = self.path_of(&node.upcast())
        {
            return Identity::Node(path);
        }
        if self.is_for_network() { Identity::Gone } else { Identity::Body(body.0) }
    }

    /// A provider or a seat is named by its node's path. A modifier is named by its resource's path or,
    /// if it is a stock processor made in code, by its settings.
    fn identify_object(&self, id: ObjectId) -> Result<Identity, String> {
        let Some(object) = find_object::<Object>(id) else { return Ok(Identity::Gone) };
        let name = report::describe(&object);
        if let Ok(node) = object.clone().try_cast::<Node>() {
            let fault = || format!("{name} is outside the tree, so it has no path");
            return self.path_of(&node).map(Identity::Node).ok_or_else(fault);
        }
        if let Ok(resource) = object.try_cast::<Resource>() {
            let path = resource.get_path().to_string();
            if path.starts_with("res://") {
                return Ok(Identity::Resource(path));
            }
        }
        let Some(stock) = as_plain_stock(&variant_of(id)) else {
            let advice =
                "save it as a resource of the project, or give it to a KCCProcessorProvider";
            return Err(format!("the modifier {name} has no identity: {advice}"));
        };
        self.kcc.stock_modifiers.note_saved(id);
        Ok(Identity::Stock(stock.to_text()))
    }

    /// Names a processor by its place in the list of the provider `source`, or of the character.
    fn identify_listed_processor(
        &self,
        id: ObjectId,
        source: Option<ObjectId>,
    ) -> Option<Identity> {
        let provider = match source {
            Some(source) => {
                Some(self.path_of(&find_object::<KCCProcessorProvider>(source)?.upcast())?)
            }
            None => None,
        };
        let list = self.processor_list(provider.as_deref())?;
        let kind = kind_of(&variant_of(id));
        let number = of_kind(&list, &kind).position(|listed| id_in_variant(&listed) == Some(id))?;
        Some(Identity::Listed { provider, kind, number: number as u32 })
    }

    fn look_up_object(
        &self,
        identity: &Identity,
        taken: &[ObjectId],
    ) -> Result<Option<ObjectId>, String> {
        let hold = |processor: Variant| self.kcc.handles.hold(&processor);
        match identity {
            Identity::Node(path) => Ok(self.node_at(path).map(|node| object_id(&node))),
            Identity::Listed { provider, kind, number } => {
                let list = self.processor_list(provider.as_deref()).unwrap_or_default();
                Ok(of_kind(&list, kind).nth(*number as usize).and_then(hold))
            }
            Identity::Resource(path) if !self.may_load(path) => Err(format!(
                "its modifier \"{path}\" is a file that the game has not passed to NsWorld.allow()"
            )),
            Identity::Resource(path) => {
                match load_resource(path).and_then(|it| hold(it.to_variant())) {
                    Some(id) => Ok(Some(id)),
                    None => Err(format!("its modifier \"{path}\" is no processor of this project")),
                }
            }
            Identity::Stock(text) => {
                let stock = StockProcessor::from_text(text)
                    .ok_or("one of its modifiers is of an unknown kind")?;
                let active = self.simulation.character.core().state.modifiers.clone();
                Ok(hold(self.kcc.stock_modifiers.find_or_make(stock, &active, taken)))
            }
            Identity::Body(_) | Identity::Gone => Ok(None),
        }
    }

    fn path_of(&self, node: &Gd<Node>) -> Option<String> {
        match &self.purpose {
            IdentityPurpose::Network => self.simulation.entity.network.name_of(object_id(node)),
            IdentityPurpose::Checkpoint(names) => names.name_of(object_id(node)),
            IdentityPurpose::Saving => {
                let viewport = self.kcc.body()?.get_viewport()?;
                node.is_inside_tree().then(|| viewport.get_path_to(node).to_string())
            }
        }
    }

    fn node_at(&self, path: &str) -> Option<Gd<Node>> {
        match &self.purpose {
            IdentityPurpose::Network => find_object(self.simulation.entity.network.find(path)?),
            IdentityPurpose::Checkpoint(names) => find_object(names.find(path)?),
            IdentityPurpose::Saving => self.kcc.body()?.get_viewport()?.get_node_or_null(path),
        }
    }

    /// The processors of the provider at `path`. With no path, they are the character's own.
    fn processor_list(&self, path: Option<&str>) -> Option<VarArray> {
        let Some(path) = path else { return Some(self.kcc.processors.copy()) };
        Some(self.node_at(path)?.try_cast::<KCCProcessorProvider>().ok()?.bind().processor_list())
    }
}

/// A processor's `class_name`, or else its script's path, or else its class.
fn kind_of(processor: &Variant) -> String {
    let Ok(object) = processor.try_to::<Gd<Object>>() else { return String::new() };
    if let Some(script) = object.get_script() {
        let names = [script.get_global_name().to_string(), script.get_path().to_string()];
        if let Some(name) = names.into_iter().find(|name| !name.is_empty()) {
            return name;
        }
    }
    object.get_class().to_string()
}

fn of_kind<'a>(list: &'a VarArray, kind: &'a str) -> impl Iterator<Item = Variant> + 'a {
    list.iter_shared().filter(move |processor| kind_of(processor) == kind)
}

/// Loads a resource file of the project. A state may come from anywhere, so it must not be able to load,
/// and so run, any other file.
fn load_resource(path: &str) -> Option<Gd<Resource>> {
    if !path.starts_with("res://") || path.contains("..") {
        return None;
    }
    let mut loader = ResourceLoader::singleton();
    if let Some(cached) = loader.get_cached_ref(path) {
        return Some(cached);
    }
    let is_resource_file = path.ends_with(".tres") || path.ends_with(".res");
    if is_resource_file && loader.exists(path) { loader.load(path) } else { None }
}
