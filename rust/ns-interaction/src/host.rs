//! What the rules need of a game, and what they tell it.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_collision::{Aabb, PlacedShape};
use ns_core::Variable;
use smallvec::SmallVec;

use crate::{
    Action, ActionKey, Actor, ActorId, Clock, ConditionSettings, GettingUp, ObjectId, Obstacle,
    Offer, Origin, PartId, Request, Run, State, Target, User, UserId, Viewpoint,
};

/// State that the host owns and the rules work on. It outlives its node while a rule holds it.
pub type Shared<T> = Rc<RefCell<T>>;

/// The actions, shapes or conditions of one actor, which are seldom many.
pub type List<T> = SmallVec<[T; 8]>;

/// What this machine is to a user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Role {
    /// It decides the actions whose authority is the server.
    pub is_server: bool,
    /// The user's input is given here.
    pub is_controller: bool,
    /// The server has a copy of the user, to which an [`Event::Request`] is carried.
    pub has_transport: bool,
}

/// A line from a viewer to a point that it may see.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SightLine {
    /// The viewer.
    pub from: Vec3,
    /// The point.
    pub to: Vec3,
    /// A past tick of the server, to have all that moves where it was then. `None` is the present.
    pub tick: Option<f64>,
}

/// What a condition asks the game's scripts.
#[derive(Debug)]
pub enum Question<'a, S> {
    /// Is the user alive?
    IsAlive,
    /// Has the user this item?
    HasItem(&'a str),
    /// Does this script's condition hold?
    Holds(&'a S),
}

/// Something that the game should hear of. `R` is the host's handle to a run.
#[derive(Clone, Debug, PartialEq)]
pub enum Event<R> {
    /// The user's state changed.
    StateChanged(State),
    /// The actor became a target.
    Entered(ActorId),
    /// The actor is a target no longer.
    Exited(ActorId),
    /// For the actor: it gained the focus.
    Focused(ActorId),
    /// For the actor: it lost the focus.
    Unfocused(ActorId),
    /// For the user: the focus moved.
    FocusChanged(Option<ActorId>),
    /// The list of options reads differently.
    OffersChanged(Vec<Offer>),
    /// The selected option reads differently.
    SelectionChanged(Option<Offer>),
    /// The key went down.
    Pressed,
    /// The key came up.
    Released,
    /// A request for the server, from a machine that is not it.
    Request(Request),
    /// A run passed its checks.
    Started(R),
    /// A move in the minigame of a run.
    Data(R, Variable),
    /// An action succeeded: once, however many users worked on it.
    Interacted(R),
    /// The user now keeps a slot.
    Occupied(ActionKey),
    /// The user keeps that slot no longer.
    Vacated(ActionKey),
    /// The action's last use is gone.
    Spent(ActorId, ActionKey),
    /// The one ending of a run.
    Finished(R),
    /// An action of this actor may have a timer that needs ticks. No script may run for this.
    TimerSet(ActorId),
    /// Scripts called back in without end, and were cut off.
    TooDeep,
}

/// The game. The methods from [`edit_offer`](Self::edit_offer) on may run scripts, which may do
/// anything; those before it must not.
pub trait Host {
    /// A handle to a run, with whatever the game attaches to one.
    type Run: Clone + Deref<Target = RefCell<Run>>;
    /// A scripted condition.
    type Script;

    /// The user, while it exists.
    fn user(&self, user: UserId) -> Option<Shared<User<Self::Run>>>;
    /// The actor, while it is in the world.
    fn actor(&self, actor: ActorId) -> Option<Shared<Actor>>;
    /// An actor's actions, in their authored order.
    fn actions(&self, actor: ActorId) -> List<ActionKey>;
    /// The action, while it exists.
    fn action(&self, action: ActionKey) -> Option<Shared<Action>>;
    /// Whether a free verb's target is still there.
    fn exists(&self, object: ObjectId) -> bool;
    /// Makes a handle.
    fn new_run(&self, run: Run) -> Self::Run;
    /// Whether no script has kept the handle or left a mark on it, so that it can pass for new.
    fn is_untouched(&self, run: &Self::Run) -> bool;
    /// What this machine is to the user.
    fn role(&self, user: UserId) -> Role;
    /// The user that suppresses this one while it is busy.
    fn master(&self, user: UserId) -> Option<UserId>;
    /// Whether the actor is on the user's ignore list, is the user's own, or is in another world.
    fn ignores(&self, user: UserId, actor: ActorId) -> bool;
    /// Whether one part is, holds or lies in the other.
    fn overlaps(&self, part: PartId, other: PartId) -> bool;
    /// Where the user's reach starts.
    fn hand(&self, user: UserId) -> Vec3;
    /// That, and where the user sees from.
    fn viewpoint(&self, user: UserId) -> Viewpoint;
    /// From an actor's own space to the world's.
    fn pose(&self, actor: ActorId) -> Affine3A;
    /// The shapes of an object, or of one part of it. There are none if the part is not the
    /// object's. Shapes outside `region` may be left out, as long as any are left.
    fn shapes(
        &self,
        user: UserId,
        object: ObjectId,
        part: Option<PartId>,
        region: &Aabb,
    ) -> List<PlacedShape>;
    /// What blocks the user's line to a point of the target. If the target names a part, the rest
    /// of its actor can.
    fn obstacle(&self, user: UserId, target: Target, line: SightLine) -> Option<Obstacle>;
    /// This machine's time, if the user is in a game that is online.
    fn clock(&self, user: UserId) -> Option<Clock>;
    /// On the server: what takes the target from where it is to where it was on a past tick.
    fn rewind(&self, user: UserId, target: Target, tick: f64) -> Affine3A;
    /// Whether the user looks at the target, give or take `tolerance` radians. With a tick, the
    /// target is taken to be where it was then.
    fn is_aimed_at(&self, user: UserId, target: Target, tolerance: f32, tick: Option<f64>) -> bool;
    /// The conditions of the user, and of the run's action or free verb.
    fn conditions(&self, run: &Self::Run) -> List<(Rc<ConditionSettings>, Self::Script)>;
    /// Whether a run of this action by this user would have any.
    fn has_conditions(&self, user: UserId, action: ActionKey) -> bool;

    /// Lets scripts change an offer. False withholds it.
    fn edit_offer(&self, user: UserId, offer: &mut Offer) -> bool;
    /// How good an offer is: [`Offer::score`], unless a script knows better.
    fn score(&self, user: UserId, offer: &Offer) -> f64;
    /// The object's state, as a hash.
    fn fingerprint(&self, object: ObjectId) -> u64;
    /// Asks a script. Anything but a clear yes is a no.
    fn ask(&self, question: Question<'_, Self::Script>, run: &Self::Run) -> bool;
    /// Applies a run's effect. False means that there was none.
    fn execute(&self, run: &Self::Run) -> bool;
    /// Gets a user out of the seat of a slot that is to be released.
    fn try_get_up(&self, _user: UserId, _action: ActionKey, _origin: Origin) -> GettingUp {
        GettingUp::Done
    }
    /// Tells the game.
    fn emit(&self, user: UserId, event: Event<Self::Run>);
}
