//! How a saved state or a snapshot names nodes, resources and bodies.
//!
//! In a saved state a node's path is taken from the character's viewport, so a state also fits another world that is
//! built alike.

use godot::classes::{CollisionObject3D, ResourceLoader};
use godot::prelude::*;
use ns_collision::BodyId;
use ns_core::ObjectId;
use ns_kcc::stock::StockProcessor;
use ns_kcc::{CharacterWorld, Identity, IdentityResolver, StateReference};

use super::handle::{id_in, id_of, object_of, variant_of};
use super::host::KccHost;
use super::processors::as_plain_stock;
use super::provider::KCCProcessorProvider;
use crate::mirror::ServerHandle;
use crate::mirror::body_id;
use crate::network::NodeHandle;
use crate::support::ids::object_id;
use crate::support::report;

impl IdentityResolver for KccHost<'_> {
    fn identify(&self, named: StateReference) -> Result<Identity, String> {
        let node = || match named {
            StateReference::Body(body) => self.object(body),
            StateReference::Object(id) => object_of(id),
            StateReference::Processor(_, source) => object_of(source?),
        };
        let link = &self.simulation.entity.network;
        if self.is_for_wire && link.withholds_name_of(|| Some(object_id(&node()?))) {
            return Ok(Identity::Gone);
        }
        match named {
            StateReference::Body(body) => {
                let node = self.object(body).and_then(|it| it.try_cast::<CollisionObject3D>().ok());
                let path = node
                    .filter(|node| body_id(node.get_rid()) == body)
                    .and_then(|it| self.path_of(&it.upcast()));
                let unnamed =
                    if self.is_for_wire { Identity::Gone } else { Identity::Body(body.0) };
                Ok(path.map_or(unnamed, Identity::Node))
            }
            StateReference::Object(id) => {
                self.or_left_out(self.identify_object(id), Identity::Gone)
            }
            StateReference::Processor(id, source) => {
                let provider = source.and_then(object_of::<KCCProcessorProvider>);
                let path = provider.and_then(|provider| self.path_of(&provider.upcast()));
                let list =
                    self.list_at(path.as_deref()).filter(|_| source.is_some() == path.is_some());
                let kind = kind_of(&variant_of(id));
                let number = list
                    .and_then(|list| of_kind(&list, &kind).position(|it| id_in(&it) == Some(id)));
                // One that has just been taken off its list would exit on the next move.
                Ok(number.map_or(Identity::Gone, |at| Identity::Listed {
                    provider: path,
                    kind,
                    number: at as u32,
                }))
            }
        }
    }

    fn find_body(&self, identity: &Identity) -> Option<BodyId> {
        match identity {
            Identity::Node(path) => {
                let node = self.node_at(path)?.try_cast::<CollisionObject3D>().ok()?;
                self.space
                    .as_ref()?
                    .collision()
                    .add(ServerHandle { rid: node.get_rid(), is_area: node.is_class("Area3D") });
                Some(body_id(node.get_rid()))
            }
            Identity::Body(number) if !self.is_for_wire => {
                Some(BodyId(*number)).filter(|body| self.kind(*body).is_some())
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
    /// A saved state is whole or refused. On the wire the rest of the state must still get through.
    fn or_left_out<T>(&self, result: Result<T, String>, nothing: T) -> Result<T, String> {
        result.or_else(|fault| {
            if !self.is_for_wire {
                return Err(fault);
            }
            self.simulation
                .report(&fault, format_args!("its peers will disagree, because {fault}"));
            Ok(nothing)
        })
    }

    fn look_up_object(
        &self,
        identity: &Identity,
        taken: &[ObjectId],
    ) -> Result<Option<ObjectId>, String> {
        let hold = |value: Variant| self.simulation.handles.hold(&value);
        Ok(match identity {
            Identity::Node(path) => self.node_at(path).map(|node| id_of(node.instance_id())),
            Identity::Listed { provider, kind, number } => {
                let list = self.list_at(provider.as_deref()).unwrap_or_default();
                of_kind(&list, kind).nth(*number as usize).and_then(hold)
            }
            Identity::Resource(path) => {
                let found = load(path).and_then(|resource| hold(resource.to_variant()));
                Some(found.ok_or_else(|| {
                    format!("its modifier \"{path}\" is no processor of this project")
                })?)
            }
            Identity::Stock(text) => {
                let stock = StockProcessor::from_text(text)
                    .ok_or("one of its modifiers is of an unknown kind")?;
                let active = self.simulation.character.core().state.modifiers.clone();
                hold(self.simulation.stock_modifiers.find_or_make(stock, &active, taken))
            }
            Identity::Body(_) | Identity::Gone => None,
        })
    }

    fn identify_object(&self, id: ObjectId) -> Result<Identity, String> {
        let Some(object) = object_of::<Object>(id) else { return Ok(Identity::Gone) };
        let name = report::describe(&object);
        if let Ok(node) = object.clone().try_cast::<Node>() {
            return self
                .path_of(&node)
                .map(Identity::Node)
                .ok_or_else(|| format!("{name} is outside the tree, so it has no path"));
        }
        let path =
            object.try_cast::<Resource>().map(|it| it.get_path().to_string()).unwrap_or_default();
        if path.starts_with("res://") {
            return Ok(Identity::Resource(path));
        }
        let stock = as_plain_stock(&variant_of(id)).ok_or_else(|| {
            format!("the modifier {name} has no identity: save it as a resource of the project, or give it to a KCCProcessorProvider")
        })?;
        self.simulation.stock_modifiers.note_saved(id);
        Ok(Identity::Stock(stock.to_text()))
    }

    fn root(&self) -> Option<Gd<Node>> {
        self.simulation.body.node()?.get_viewport().map(Gd::upcast)
    }

    fn path_of(&self, node: &Gd<Node>) -> Option<String> {
        if self.is_for_wire {
            return self.simulation.entity.network.name_of(object_id(node));
        }
        self.root().filter(|_| node.is_inside_tree()).map(|root| root.get_path_to(node).to_string())
    }

    fn node_at(&self, path: &str) -> Option<Gd<Node>> {
        if self.is_for_wire {
            return self.simulation.entity.network.find_node(path);
        }
        self.root()?.get_node_or_null(path)
    }

    /// The processors of the provider at `path`, or the character's own.
    fn list_at(&self, path: Option<&str>) -> Option<VarArray> {
        let Some(path) = path else { return Some(self.simulation.processors.copy()) };
        Some(self.node_at(path)?.try_cast::<KCCProcessorProvider>().ok()?.bind().list.clone())
    }
}

/// A processor's `class_name`, or else its script's path, or else its class.
fn kind_of(processor: &Variant) -> String {
    let Ok(object) = processor.try_to::<Gd<Object>>() else { return String::new() };
    let names =
        object.get_script().map(|it| [it.get_global_name().to_string(), it.get_path().to_string()]);
    names
        .into_iter()
        .flatten()
        .find(|name| !name.is_empty())
        .unwrap_or_else(|| object.get_class().to_string())
}

fn of_kind<'a>(list: &'a VarArray, kind: &'a str) -> impl Iterator<Item = Variant> + 'a {
    list.iter_shared().filter(move |processor| kind_of(processor) == kind)
}

/// A resource of the project. Bytes from elsewhere must not load, and so run, any other file.
fn load(path: &str) -> Option<Gd<Resource>> {
    let mut loader = ResourceLoader::singleton();
    let is_in_project = path.starts_with("res://") && !path.contains("..");
    let is_resource_file = [".tres", ".res"].iter().any(|extension| path.ends_with(extension));
    is_in_project.then_some(())?;
    loader
        .get_cached_ref(path)
        .or_else(|| (is_resource_file && loader.exists(path)).then(|| loader.load(path))?)
}
