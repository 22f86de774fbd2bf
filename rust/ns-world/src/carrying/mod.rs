//! Carrying, dragging and throwing rigid bodies.
//!
//! The only record of who carries what is [in each character's state](ns_kcc::CarriedLoad). So it reaches the
//! clients, checkpoints and recordings with that character, and a seat or a teleport ends it. A [`Carrier`] follows
//! that record on every peer, and holds the body's [`Grip`] for as long as it lasts.
//!
//! Each peer moves the body by its own copy of the character. So the body is in the hands on every screen,
//! whether that copy is predicted or is shown in the past.

mod grip;
mod hands;

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use glam::{Affine3A, Quat, Vec3};
use ns_collision::Motion;
use ns_core::ObjectId;
use ns_kcc::{CarriedLoad, CharacterRequests, CharacterWorld};
use ns_net::Role;

use self::grip::Holder;
pub use self::grip::{CarriedNode, Grip};
pub use self::hands::CarrierSettings;
use self::hands::Hands;
use crate::Stepped;
use crate::character::{CharacterNode, SimulatedCharacter};

/// A body up to this mass is thrown at the full speed, in kg. A heavier one gets the same energy.
const FULL_THROW_MASS: f32 = 10.0;
/// A throw goes above the look by this much for each metre.
const THROW_LOFT: f32 = 0.25;
/// The most carriers of one body.
const MAX_HOLDERS: usize = 2;

/// What a carrier tells the game, on every peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is named after its signal")]
pub enum CarrierEvent {
    PickedUp,
    Dropped,
    Thrown,
}

/// Why a body cannot be picked up. The messages are for the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum PickUpRefusal {
    #[error("Not available")]
    Unavailable,
    #[error("Hands full")]
    HandsFull,
    #[error("Too heavy")]
    TooHeavy,
    #[error("In use")]
    InUse,
    #[error("Step off it first")]
    StandingOnIt,
}

/// A carried body, and those who hold it.
pub struct SharedGrip<N: CarrierNode> {
    /// What moves the body.
    pub grip: Grip<N::Body>,
    holders: RefCell<Vec<Weak<Carrier<N>>>>,
}

impl<N: CarrierNode> SharedGrip<N> {
    /// A grip that nobody holds yet.
    pub fn new(grip: Grip<N::Body>) -> Self {
        Self { grip, holders: RefCell::default() }
    }

    /// The carriers, in the order in which they took hold.
    pub fn holders(&self) -> Vec<Rc<Carrier<N>>> {
        self.holders.borrow().iter().filter_map(Weak::upgrade).collect()
    }

    /// The mass that the carriers can lift together.
    fn capacity(&self) -> f32 {
        self.holders().iter().map(|holder| holder.node.settings().max_mass).sum()
    }
}

/// The engine's side of a carrier.
pub trait CarrierNode: Sized + 'static {
    /// The engine's side of its character.
    type Character: CharacterNode;
    /// The engine's side of a body that it carries.
    type Body: CarriedNode;

    /// The present settings.
    fn settings(&self) -> CarrierSettings;
    /// The character, while the node is under one in the tree.
    fn character(&self) -> Option<Rc<SimulatedCharacter<Self::Character>>>;
    /// The character's pose and the rotation of its look, as they are drawn in this frame.
    fn drawn_pose(&self) -> Option<(Affine3A, Quat)>;
    /// The one grip of a body. It is `None` unless that is a plain rigid body in the character's world.
    fn grip_of(&self, body: ObjectId) -> Option<Rc<SharedGrip<Self>>>;
    /// Tells the game of an event. Scripts may run.
    fn emit(&self, event: CarrierEvent, body: ObjectId);
}

/// A carrier together with its node. Step it in `Phase::Carrying`.
pub struct Carrier<N: CarrierNode> {
    /// The engine's side.
    pub node: N,
    held: RefCell<Option<(ObjectId, Rc<SharedGrip<N>>)>>,
    /// The bodies that it has let go, and that are still inside a character.
    released: RefCell<Vec<Rc<SharedGrip<N>>>>,
    /// The character's count of throws when the body was picked up.
    throws_before: std::cell::Cell<u8>,
}

impl<N: CarrierNode> Carrier<N> {
    /// A carrier with empty hands.
    pub fn new(node: N) -> Self {
        Self {
            node,
            held: RefCell::default(),
            released: RefCell::default(),
            throws_before: 0.into(),
        }
    }

    /// The body that the character carries.
    pub fn carried(&self) -> Option<ObjectId> {
        Some(self.node.character()?.character.core().state.load?.node)
    }

    /// Whether the character could pick `body` up now.
    pub fn check_pick_up(&self, body: ObjectId) -> Result<(), PickUpRefusal> {
        let character = self.node.character().ok_or(PickUpRefusal::Unavailable)?;
        let shared = self.node.grip_of(body).ok_or(PickUpRefusal::Unavailable)?;
        let engine = &shared.grip.node.body().engine;
        let settings = self.node.settings();
        let mass = shared.grip.mass();
        let holder_count = shared.holders().len();
        let state = &character.character.core().state;
        if !state.is_on_its_feet() {
            Err(PickUpRefusal::Unavailable)
        } else if state.load.is_some() {
            Err(PickUpRefusal::HandsFull)
        } else if mass > settings.max_mass.max(settings.max_drag_mass) {
            Err(PickUpRefusal::TooHeavy)
        } else if holder_count >= MAX_HOLDERS
            || holder_count > 0
                && (shared.capacity() >= mass || shared.capacity() + settings.max_mass < mass)
        {
            Err(PickUpRefusal::InUse)
        } else if state.data.ground.is_some_and(|ground| Some(ground.body) == engine.id()) {
            Err(PickUpRefusal::StandingOnIt)
        } else if engine.is_frozen() && character.entity.network.role() == Role::Authority {
            Err(PickUpRefusal::Unavailable)
        } else {
            Ok(())
        }
    }

    /// On the authority: picks `body` up. Scripts may run.
    pub fn pick_up(self: &Rc<Self>, body: ObjectId) -> Result<(), PickUpRefusal> {
        self.check_pick_up(body)?;
        self.set_load(Some(CarriedLoad { node: body, speed_factor: 1.0 }));
        self.follow_load();
        Ok(())
    }

    /// On the authority: lets go, with the character's own velocity or with a throw. Scripts may run.
    pub fn let_go(self: &Rc<Self>, is_throw: bool) {
        let (Some(character), Some(shared)) = (self.node.character(), self.held_grip()) else {
            return;
        };
        let mass = shared.grip.mass();
        let is_alone = shared.holders().len() == 1;
        let is_throw = is_throw && is_alone && shared.capacity() >= mass;
        let core = &mut *character.character.core_mut();
        let mut velocity = core.state.data.real_velocity;
        if is_throw {
            let orientation = core.state.orientation;
            let direction = orientation.look_rotation() * Vec3::NEG_Z + orientation.up * THROW_LOFT;
            let speed = self.node.settings().throw_speed * (FULL_THROW_MASS / mass).min(1.0).sqrt();
            velocity += direction.normalize_or_zero() * speed;
            core.state.throw_count = core.state.throw_count.wrapping_add(1);
        }
        if is_alone {
            shared.grip.node.body().engine.set_velocity(velocity, Some(Vec3::ZERO));
        }
        core.state.load = None;
    }

    /// Call when the node leaves the tree. Scripts may run.
    pub fn exit(self: &Rc<Self>) {
        if self.node.character().is_some_and(|it| it.entity.network.role() == Role::Authority) {
            self.set_load(None);
        }
        self.release();
        self.released.take();
    }

    /// Takes hold or lets go, so as to hold what the character's state says. Scripts may run.
    pub fn follow_load(self: &Rc<Self>) {
        let wanted = self.carried().and_then(|body| Some((body, self.node.grip_of(body)?)));
        let held = self.held.borrow().as_ref().map(|(body, _)| *body);
        if wanted.as_ref().map(|(body, _)| *body) == held {
            return;
        }
        self.release();
        let (Some((body, shared)), Some(character)) = (wanted, self.node.character()) else {
            return;
        };
        if self.held.borrow().is_some() {
            return;
        }
        if shared.holders().is_empty() {
            shared.grip.begin();
        }
        shared.holders.borrow_mut().push(Rc::downgrade(self));
        self.throws_before.set(character.character.core().state.throw_count);
        self.held.replace(Some((body, shared)));
        self.node.emit(CarrierEvent::PickedUp, body);
    }

    fn release(self: &Rc<Self>) {
        let Some((body, shared)) = self.held.take() else { return };
        let character = self.node.character();
        let throws = character.as_ref().map(|it| it.character.core().state.throw_count);
        let was_thrown = throws == Some(self.throws_before.get().wrapping_add(1));
        if let Some(thrower) = character.as_ref().filter(|_| was_thrown) {
            shared.grip.note_throw(thrower.character.core().body.id);
        }
        shared
            .holders
            .borrow_mut()
            .retain(|holder| !std::ptr::eq(holder.as_ptr(), Rc::as_ptr(self)));
        if shared.holders().is_empty() {
            let is_owner =
                character.as_ref().is_some_and(|it| it.entity.network.role() == Role::Owner);
            shared.grip.node.end_carrying(is_owner);
            self.released.borrow_mut().push(shared);
        }
        self.node.emit(if was_thrown { CarrierEvent::Thrown } else { CarrierEvent::Dropped }, body);
    }

    fn held_grip(&self) -> Option<Rc<SharedGrip<N>>> {
        let (body, shared) = self.held.borrow().clone()?;
        (self.carried() == Some(body)).then_some(shared)
    }

    fn set_load(&self, load: Option<CarriedLoad>) {
        if let Some(character) = self.node.character()
            && character.character.core().state.load != load
        {
            character.character.core_mut().state.load = load;
        }
    }

    /// On the authority: acts on the player's requests, and keeps the character's load true.
    fn decide(self: &Rc<Self>, character: &SimulatedCharacter<N::Character>) {
        let CharacterRequests { drop, throw, .. } = character.take_hand_requests();
        let Some(body) = self.carried() else { return };
        let shared = self.node.grip_of(body).filter(|it| !it.grip.node.body().engine.is_frozen());
        let Some(shared) = shared else { return self.set_load(None) };
        if drop || throw || character.entity.network.has_lost_player() {
            return self.let_go(throw);
        }
        if !shared.holders().is_empty() {
            let burden = shared.grip.mass() / shared.capacity().max(f32::EPSILON);
            let loss = self.node.settings().slowdown * if burden > 1.0 { 2.0 } else { burden };
            self.set_load(Some(CarriedLoad { node: body, speed_factor: (1.0 - loss).max(0.0) }));
        }
    }

    fn as_holder(&self) -> Option<Holder> {
        let character = self.node.character()?;
        let settings = self.node.settings();
        let core = character.character.core();
        let state = &core.state;
        let feet = state.data.target_position;
        let platform = state.carrier.and_then(|it| character.host().motion(it.body, None));
        let orientation = state.orientation;
        Some(Holder {
            hands: Hands::new(
                &core,
                &settings,
                feet,
                orientation.body_rotation(),
                orientation.look_rotation(),
            ),
            max_mass: settings.max_mass,
            max_force: settings.max_force,
            velocity: state.data.real_velocity,
            platform_velocity: platform.map_or(Vec3::ZERO, |motion| motion.velocity_at(feet)),
        })
    }

    fn drawn_hands(&self) -> Option<Hands> {
        let (pose, look) = self.node.drawn_pose()?;
        let character = self.node.character()?;
        let heading = Motion::at(pose).rotation();
        Some(Hands::new(
            &character.character.core(),
            &self.node.settings(),
            pose.translation.into(),
            heading,
            look,
        ))
    }

    /// The grip, if this is its first carrier, who moves it for all.
    fn leading_grip(self: &Rc<Self>) -> Option<Rc<SharedGrip<N>>> {
        self.held_grip()
            .filter(|it| it.holders().first().is_some_and(|first| Rc::ptr_eq(first, self)))
    }
}

impl<N: CarrierNode> Stepped for Carrier<N> {
    fn step(self: Rc<Self>, delta: f32) {
        let Some(character) = self.node.character() else { return };
        let network = &character.entity.network;
        let is_authority = network.role() == Role::Authority;
        if is_authority {
            self.decide(&character);
        }
        self.follow_load();

        let mut released = self.released.take();
        released.retain(|shared| {
            shared.holders().is_empty() && shared.grip.update_exceptions(false, delta)
        });
        self.released.borrow_mut().extend(released);

        let Some(shared) = self.leading_grip().filter(|_| delta > 0.0) else { return };
        let carriers = shared.holders();
        let holders: Vec<_> = carriers.iter().filter_map(|carrier| carrier.as_holder()).collect();
        let is_held = shared.grip.step(&holders, is_authority, delta);
        shared.grip.update_exceptions(true, delta);
        if is_authority && !is_held {
            carriers.iter().for_each(|carrier| carrier.set_load(None));
        }
    }

    fn is_drawn(&self) -> bool {
        self.held.borrow().is_some()
    }

    fn draw(self: Rc<Self>, _delta: f32) {
        if let Some(shared) = self.leading_grip() {
            let hands: Vec<_> = shared.holders().iter().filter_map(|it| it.drawn_hands()).collect();
            shared.grip.draw(&hands);
        }
    }
}
