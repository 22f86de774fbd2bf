//! One character: the core's, and its ties to the engine.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::rc::{Rc, Weak};

use godot::classes::{AnimatableBody3D, StaticBody3D};
use godot::prelude::*;
use ns_collision::BodyKind;
use ns_kcc::stock::StockProcessor;
use ns_kcc::{Character, CharacterError, CharacterEvent, CharacterImpact, CharacterWorld, Hook};

use super::body::KccBody;
use super::data::KCCData;
use super::drawing::Drawing;
use super::handle::{ProcessorHandles, variant_of};
use super::host::KccHost;
use super::network::CharacterNetwork;
use super::own::OwnProcessors;
use super::seating::Seating;
use super::stock_modifiers::StockModifiers;
use super::{presence, processors};
use crate::interaction::SeatChange;
use crate::network::NodeHandle;
use crate::stepper::Membership;
use ns_world::Entity;

use crate::support::convert::ToEngine;
use crate::support::report::Once;

pub struct CharacterSimulation {
    pub character: Character,
    pub body: KccBody,
    pub drawing: Drawing,
    pub data: Gd<KCCData>,
    pub processors: OwnProcessors,
    pub handles: ProcessorHandles,
    pub stock_modifiers: StockModifiers,
    pub entity: Entity<Self>,
    pub membership: RefCell<Option<Membership>>,
    pub network: CharacterNetwork,
    pub seating: Seating,
    /// A move is under way, with its reading of what processors wrote to the node.
    pub is_moving: Cell<bool>,
    pub once: Once,
}

impl CharacterSimulation {
    pub fn new(node: Gd<StaticBody3D>) -> Rc<Self> {
        presence::listen(&mut node.clone().upcast());
        let defaults =
            StockProcessor::defaults().into_iter().map(|it| processors::make(it).to_variant());

        let simulation = Rc::new_cyclic(|weak: &Weak<Self>| Self {
            character: Character::default(),
            body: KccBody::new(node),
            drawing: Drawing::default(),
            data: KCCData::of(weak.clone()),
            processors: OwnProcessors::default(),
            handles: ProcessorHandles::default(),
            stock_modifiers: StockModifiers::default(),
            entity: Entity::default(),
            membership: RefCell::default(),
            network: CharacterNetwork::default(),
            seating: Seating::default(),
            is_moving: Cell::default(),
            once: Once::default(),
        });
        simulation.processors.replace(&defaults.collect());
        simulation.write_shape();
        simulation
    }

    /// The engine and the scripts, for a call into the core.
    pub fn host(&self) -> KccHost<'_> {
        let space = self.membership.borrow().as_ref().map(|it| it.space().clone());
        KccHost { simulation: self, space, is_for_wire: false, has_run_script: Cell::default() }
    }

    /// The same, naming things as peers do.
    pub fn wire_host(&self) -> KccHost<'_> {
        KccHost { is_for_wire: true, ..self.host() }
    }

    /// Whether input that is given on this machine counts.
    pub fn is_controlled_here(&self) -> bool {
        self.body.seen().is_some_and(|node| {
            self.entity.network.is_controlled_here(self.entity.controller(), node)
        })
    }

    /// Logs a fault, unless one of this kind has been logged: a game repeats it on every tick.
    pub fn report(&self, kind: &str, message: impl Display) {
        if let Some(node) = self.body.node() {
            self.once.error(kind, &node, message);
        }
    }

    /// Whether `method`, which needs the physics space, can run now. If not, it says so.
    pub fn can_ask_space(&self, method: &str) -> bool {
        let can_ask = self.host().space.is_none_or(|space| space.collision().can_query_engine());
        if !can_ask {
            self.report(
                method,
                format_args!(
                    "with physics on its own thread, {method} works only in the physics process"
                ),
            );
        }
        can_ask
    }

    /// The value, or `None` and a message.
    pub fn check<T>(&self, result: Result<T, CharacterError>) -> Option<T> {
        let report = |error: CharacterError| match error {
            CharacterError::Value { name, .. } => self.report(name, error),
            _ => self.report(&error.to_string(), error),
        };
        result.map_err(report).ok()
    }

    /// A script's value for the variable or input `name`, or `None` and a message.
    pub fn plain(&self, name: &str, value: &Variant) -> Option<ns_core::Variable> {
        crate::support::variables::from_variant(name, value)
            .map_err(|error| self.report(name, error))
            .ok()
    }

    /// Runs `edit` between a reading of what scripts wrote to the node and a writing of the result.
    pub fn edit<R>(
        &self,
        edit: impl FnOnce(&Character, &KccHost) -> Result<R, CharacterError>,
    ) -> Option<R> {
        self.read_node();
        let result = edit(&self.character, &self.host());
        self.write_node();
        self.check(result)
    }

    /// As [`Self::edit`], for what only the server or a processor may do.
    pub fn affect(&self, edit: impl FnOnce(&Character, &KccHost) -> Result<(), CharacterError>) {
        if self.decides() {
            self.edit(edit);
        }
    }

    /// Makes one move, and emits its signals.
    pub fn make_move(&self, delta: f32) {
        self.settle_seat();
        if self.simulate(delta) {
            self.publish_move();
        }
    }

    /// Makes one move, and shows it in the node. Returns whether it could.
    pub fn simulate(&self, delta: f32) -> bool {
        self.refuse_inherited_settings();
        if !self.read_node() {
            return false;
        }
        let is_controlled = !self.entity.controller().is_nobody();
        if self.character.core().is_controlled != is_controlled {
            self.character.core_mut().is_controlled = is_controlled;
        }
        let was_moving = self.is_moving.replace(true);
        let host = self.host();
        let has_moved = self.check(self.character.step(&host, delta)).is_some();
        if self.character.is_asleep() {
            self.place_head();
        } else if has_moved {
            // A processor may have written to the node too.
            if host.has_run_script.get() {
                self.read_node();
            }
            self.write_node();
        }
        self.is_moving.set(was_moving);
        has_moved
    }

    /// Tells the other characters, the visual and the game of a move.
    pub fn publish_move(&self) {
        let host = self.host();
        if let Some(space) = host.space.as_ref().filter(|_| self.membership.borrow().is_some()) {
            space
                .collision()
                .publish_character_pose(self.character.core().body.id, self.body.shown_pose());
        }
        self.note_ground();
        self.place_visual(&host, 1.0);
        self.announce_seat(SeatChange::Played);
        self.emit_events(&host);
    }

    pub fn emit_events(&self, host: &KccHost) {
        // A modifier that has just left must outlive its signal.
        let count = self.character.core().state.processors.len();
        let released = self.handles.release(count, |id| {
            let state = &self.character.core().state;
            state.processor(id).is_some() || state.modifiers.contains(&id)
        });
        if !released.is_empty() {
            self.processors.forget();
        }
        for event in self.character.take_events() {
            self.emit(event, host);
        }
    }

    fn emit(&self, event: CharacterEvent, host: &KccHost) {
        let Some(mut node) = self.body.node() else { return };
        let (signal, arguments): (_, &[Variant]) = match event {
            CharacterEvent::Jumped => ("jumped", &[]),
            CharacterEvent::Landed(speed) => ("landed", &[speed.to_variant()]),
            CharacterEvent::LeftGround => ("left_ground", &[]),
            CharacterEvent::SourceStarted(id) => ("interaction_started", &[variant_of(id)]),
            CharacterEvent::SourceStopped(id) => ("interaction_stopped", &[variant_of(id)]),
            CharacterEvent::Crushed => ("crushed", &[]),
            CharacterEvent::HitBy(CharacterImpact { body, impulse }) => {
                let body = host.object(body).and_then(|it| it.try_cast::<Node3D>().ok());
                ("hit_by", &[body.to_variant(), impulse.to_engine().to_variant()])
            }
            CharacterEvent::Teleported => ("teleported", &[]),
            CharacterEvent::PlatformStutters(body) => {
                let platform =
                    crate::support::report::describe_value(&host.object(body).to_variant());
                let advice =
                    "move it in _physics_process, or by a tween or an animation in physics mode";
                let message = format_args!("it rides {platform}, which moves in jerks: {advice}");
                return self.once.warning("stutter", &node, message);
            }
        };
        node.emit_signal(signal, arguments);
    }
}

impl CharacterSimulation {
    /// A platform that is not synchronised to the physics moves the moment that it is told to.
    pub fn rides_unsynchronised_platform(&self) -> bool {
        if self.character.core().state.carrier.is_none() {
            return false;
        }
        let (host, ground) = (self.host(), self.character.core().state.data.ground);
        let platform = ground.filter(|ground| host.kind(ground.body) == Some(BodyKind::Kinematic));
        let node = platform
            .and_then(|ground| host.object(ground.body)?.try_cast::<AnimatableBody3D>().ok());
        node.is_some_and(|node| !node.is_sync_to_physics_enabled())
    }

    pub fn has_anything_to_draw(&self) -> bool {
        self.drawing.visual.is_set()
            || !self.character.is_asleep()
                && self.character.core().state.has_hook(&Hook::Interpolate)
    }
}
