//! The questions that the rules ask of a game.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_collision::{Aabb, PlacedShape};
use ns_core::ObjectId;
use smallvec::SmallVec;

use crate::{
    Action, ActionKey, Actor, ActorId, ConditionSettings, LeaveSeatResult, NetworkTime, Obstacle,
    Offer, PartId, Run, RunOrigin, Target, User, UserEvent, UserId, Viewpoint,
};

/// State that the game owns and the rules work on. If a script frees its node in the middle of a
/// rule, the state lives on until that rule is done.
pub type RcCell<T> = Rc<RefCell<T>>;

/// A list that allocates nothing for up to eight items, such as the actions or shapes of one actor.
pub type SmallList<T> = SmallVec<[T; 8]>;

/// The part that this machine plays for one user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UserRole {
    /// This machine is the server, or is offline.
    pub is_server: bool,
    /// The user's input is given on this machine.
    pub is_controller: bool,
    /// On a client: the server has a copy of the user, so requests can reach it.
    pub has_server_copy: bool,
}

/// A line from a viewer to a point that it may see.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SightLine {
    /// The viewer's position.
    pub from: Vec3,
    /// The point.
    pub to: Vec3,
    /// If set, all that moves is taken to be where it was on this past tick of the server.
    pub tick: Option<f64>,
}

/// The game, as an [`Interactor`](crate::Interactor) sees it.
///
/// The methods from [`edit_offer`](Self::edit_offer) on may run scripts, which may call back into
/// the rules or remove anything. The methods before it must run none.
pub trait InteractionGame {
    /// A handle to a run, with whatever the game attaches to one.
    type Run: Clone + Default + Deref<Target = RefCell<Run>>;
    /// A scripted condition.
    type Script;

    /// A user's state, while the user exists.
    fn user(&self, user: UserId) -> Option<RcCell<User<Self::Run>>>;
    /// An actor's state, while the actor is in the world and is not about to be freed.
    fn actor(&self, actor: ActorId) -> Option<RcCell<Actor>>;
    /// An actor's actions, in the order that the designer gave them.
    fn actions(&self, actor: ActorId) -> SmallList<ActionKey>;
    /// An action's state, while the action exists.
    fn action(&self, action: ActionKey) -> Option<RcCell<Action>>;
    /// Whether the target of a free verb is still there.
    fn exists(&self, object: ObjectId) -> bool;
    /// Wraps a new run in a handle.
    fn new_run(&self, run: Run) -> Self::Run;
    /// Whether no script has kept or marked a handle, so that it can be used for another run.
    fn can_reuse(&self, run: &Self::Run) -> bool;
    /// The part that this machine plays for a user.
    fn role(&self, user: UserId) -> UserRole;
    /// Whether the actor is on the user's ignore list, is the user's own, or is in another world.
    fn ignores(&self, user: UserId, actor: ActorId) -> bool;
    /// Whether two parts are the same, or one of them holds the other.
    fn parts_overlap(&self, part: PartId, other: PartId) -> bool;
    /// The point at which the user's reach starts.
    fn hand(&self, user: UserId) -> Vec3;
    /// The points from which the user reaches and sees.
    fn viewpoint(&self, user: UserId) -> Viewpoint;
    /// The transform from an actor's own space to the world's.
    fn pose(&self, actor: ActorId) -> Affine3A;
    /// The shapes of a target. There are none if its part is not its actor's. For a free verb, any
    /// object may stand in the place of the actor. Shapes outside `region` may be left out, as long as
    /// at least one remains.
    fn shapes(&self, user: UserId, target: Target, region: &Aabb) -> SmallList<PlacedShape>;
    /// What blocks the user's line to a point of the target. If the target names a part, the rest
    /// of its actor can block the line too.
    fn obstacle(&self, user: UserId, target: Target, line: SightLine) -> Option<Obstacle>;
    /// This machine's time in the online game that the user is in. `None` offline.
    fn network_time(&self, user: UserId) -> Option<NetworkTime>;
    /// On the server: the transform that takes the target back to where it was on a past tick.
    fn rewind(&self, user: UserId, target: Target, tick: f64) -> Affine3A;
    /// Whether the user looks at the target, give or take `tolerance` radians. With a tick, the
    /// target is taken to be where it was then.
    fn is_aimed_at(&self, user: UserId, target: Target, tolerance: f32, tick: Option<f64>) -> bool;
    /// The conditions of a run's user, and those of its action or free verb.
    fn conditions(&self, run: &Self::Run) -> SmallList<(Rc<ConditionSettings>, Self::Script)>;
    /// Whether a run of this action by this user would have any conditions.
    fn has_conditions(&self, user: UserId, action: ActionKey) -> bool;

    /// Lets scripts change an offer. Returns false if they withhold it.
    fn edit_offer(&self, user: UserId, offer: &mut Offer) -> bool;
    /// The score that a script gives an offer in place of the stock one.
    fn score(&self, user: UserId, offer: &Offer) -> Option<f64>;
    /// A hash of the synced properties of the actor that an object belongs to.
    fn state_hash(&self, object: ObjectId) -> u64;
    /// Asks the pawn's script, or the condition's own, whether a condition holds for a run. Anything
    /// but a clear yes counts as a no.
    fn ask(&self, condition: &ConditionSettings, script: &Self::Script, run: &Self::Run) -> bool;
    /// Applies a run's effect. Returns false if the effect failed.
    fn execute(&self, run: &Self::Run) -> bool;
    /// Gets a user out of the seat of an action whose slot is to be released.
    fn try_leave_seat(&self, user: UserId, action: ActionKey, origin: RunOrigin)
    -> LeaveSeatResult;
    /// On the user's client: asks to leave a seat through the character's input, so that it is
    /// predicted. Returns false if the request must go as any other does.
    fn request_exit(&self, _user: UserId, _action: ActionKey) -> bool {
        false
    }
    /// Tells the game of an event.
    fn emit(&self, user: UserId, event: UserEvent<Self::Run>);
}
