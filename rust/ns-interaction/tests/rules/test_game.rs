//! A small game: users at points, actors that are points, and scripts that are closures.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use glam::{Affine3A, Vec3};
use ns_collision::{Aabb, PlacedShape};
use ns_core::ObjectId;
use ns_interaction::*;

pub const TICK: f32 = 1.0 / 60.0;
pub const SENSOR: SensorId = SensorId(ObjectId(0));

pub type RunCell = RcCell<Run>;

/// Where the game's scripts get to run.
pub enum ScriptCall<'a> {
    Event(&'a UserEvent<RunCell>),
    Query,
    Condition,
    Effect,
}

type Script = Rc<dyn Fn(&TestGame, ScriptCall<'_>) -> bool>;

pub struct TestActor {
    pub state: RcCell<Actor>,
    pub position: Vec3,
    /// A shape of no size, which `position` places.
    point: PlacedShape,
    pub actions: SmallList<ActionKey>,
}

#[derive(Default)]
pub struct TestGame {
    pub users: RefCell<Vec<(RcCell<User<RunCell>>, Vec3)>>,
    pub actors: RefCell<BTreeMap<ActorId, TestActor>>,
    pub actions: RefCell<Vec<RcCell<Action>>>,
    /// Every event, in order.
    pub log: RefCell<Vec<(UserId, UserEvent<RunCell>)>>,
    /// Each run whose effect was applied.
    pub effects: RefCell<Vec<RunCell>>,
    /// Answers for every handler, hook and condition. With none, the answer is yes.
    pub script: RefCell<Option<Script>>,
    /// The run that a condition was last asked about.
    pub last_asked: RefCell<Weak<RefCell<Run>>>,
    condition: Rc<ConditionSettings>,
    pub is_client: Cell<bool>,
    /// Its users are controlled from another machine.
    pub is_remote: Cell<bool>,
}

impl TestGame {
    /// Adds a user. The first one is the master of the third.
    pub fn add_user(&self) -> Interactor<'_, Self> {
        let index = self.users.borrow().len();
        let state = RcCell::<User<RunCell>>::default();
        state.borrow_mut().master = (index == 2).then_some(UserId(ObjectId(0)));
        self.users.borrow_mut().push((state, Vec3::ZERO));
        let user = self.rules(index);
        user.enter_world();
        user
    }

    pub fn rules(&self, user: usize) -> Interactor<'_, Self> {
        Interactor::find(self, UserId(ObjectId(user as u64))).expect("the user was added")
    }

    /// An actor at this distance. Its actions are called "a", "b" and so on.
    pub fn add_actor(&self, distance: f32, actions: &[ActionSettings]) -> Target {
        let mut all = self.actions.borrow_mut();
        let actor = ActorId(ObjectId(all.len() as u64));
        let add = |(settings, letter): (&ActionSettings, char)| {
            let mut action = Action::default();
            action.set_id(&letter.to_string());
            action.settings = Rc::new(settings.clone());
            all.push(Rc::new(RefCell::new(action)));
            ActionKey(ObjectId(all.len() as u64 - 1))
        };
        let actions = actions.iter().zip('a'..).map(add).collect();
        let position = Vec3::X * distance;
        let point = PlacedShape::point(Vec3::ZERO);
        let added = TestActor { state: RcCell::default(), position, point, actions };
        self.actors.borrow_mut().insert(actor, added);
        actor.into()
    }

    pub fn tick(&self, count: usize) {
        for _ in 0..count {
            let users: SmallList<_> = self.users.borrow().iter().cloned().collect();
            for (index, (user, _)) in users.iter().enumerate() {
                if user.borrow().is_in_world {
                    self.rules(index).tick(TICK);
                    user.borrow_mut().wake_delay.awaits_frame = false;
                }
            }
            self.actions.borrow().iter().for_each(|action| action.borrow_mut().tick(TICK));
        }
    }

    fn run_script(&self, call: ScriptCall<'_>) -> bool {
        let script = self.script.borrow().clone();
        script.is_none_or(|script| script(self, call))
    }
}

impl InteractionGame for TestGame {
    type Run = RunCell;
    type Script = ();

    fn user(&self, user: UserId) -> Option<RcCell<User<RunCell>>> {
        Some(self.users.borrow().get(user.0.0 as usize)?.0.clone())
    }

    fn actor(&self, actor: ActorId) -> Option<RcCell<Actor>> {
        Some(self.actors.borrow().get(&actor)?.state.clone())
    }

    fn actions(&self, actor: ActorId) -> SmallList<ActionKey> {
        self.actors.borrow().get(&actor).map(|actor| actor.actions.clone()).unwrap_or_default()
    }

    fn action(&self, action: ActionKey) -> Option<RcCell<Action>> {
        self.actions.borrow().get(action.0.0 as usize).cloned()
    }

    fn exists(&self, object: ObjectId) -> bool {
        self.actor(ActorId(object)).is_some()
    }

    fn new_run(&self, run: Run) -> RunCell {
        Rc::new(RefCell::new(run))
    }

    fn can_reuse(&self, run: &RunCell) -> bool {
        Rc::strong_count(run) == 1
    }

    fn role(&self, _: UserId) -> UserRole {
        UserRole {
            is_server: !self.is_client.get(),
            is_controller: !self.is_remote.get(),
            has_server_copy: true,
        }
    }

    fn ignores(&self, _: UserId, _: ActorId) -> bool {
        false
    }

    fn parts_overlap(&self, part: PartId, other: PartId) -> bool {
        part == other
    }

    fn hand(&self, user: UserId) -> Vec3 {
        self.users.borrow()[user.0.0 as usize].1
    }

    fn viewpoint(&self, user: UserId) -> Viewpoint {
        Viewpoint::at(self.hand(user))
    }

    fn pose(&self, actor: ActorId) -> Affine3A {
        let position = self.actors.borrow().get(&actor).map(|actor| actor.position);
        Affine3A::from_translation(position.unwrap_or_default())
    }

    fn shapes(&self, _: UserId, target: Target, _: &Aabb) -> SmallList<PlacedShape> {
        let actor = target.actor;
        let point = self.actors.borrow().get(&actor).map(|actor| actor.point.clone());
        point.map(|point| PlacedShape { pose: self.pose(actor), ..point }).into_iter().collect()
    }

    fn obstacle(&self, _: UserId, _: Target, line: SightLine) -> Option<Obstacle> {
        (line.to.y < 0.0).then(|| Obstacle { name: "the floor".into(), pieces: SmallList::new() })
    }

    fn network_time(&self, _: UserId) -> Option<NetworkTime> {
        None
    }

    fn rewind(&self, _: UserId, _: Target, _: f64) -> Affine3A {
        Affine3A::IDENTITY
    }

    fn is_aimed_at(&self, _: UserId, _: Target, _: f32, _: Option<f64>) -> bool {
        true
    }

    fn conditions(&self, _: &RunCell) -> SmallList<(Rc<ConditionSettings>, ())> {
        SmallList::from_iter([(self.condition.clone(), ())])
    }

    fn has_conditions(&self, _: UserId, _: ActionKey) -> bool {
        true
    }

    fn edit_offer(&self, _: UserId, _: &mut Offer) -> bool {
        self.run_script(ScriptCall::Query)
    }

    fn score(&self, _: UserId, _: &Offer) -> Option<f64> {
        self.run_script(ScriptCall::Query);
        None
    }

    fn state_hash(&self, _: ObjectId) -> u64 {
        self.run_script(ScriptCall::Query);
        0
    }

    fn ask(&self, _: &ConditionSettings, _: &(), run: &RunCell) -> bool {
        self.last_asked.replace(Rc::downgrade(run));
        self.run_script(ScriptCall::Condition)
    }

    fn execute(&self, run: &RunCell) -> bool {
        let has_effect = self.run_script(ScriptCall::Effect);
        self.effects.borrow_mut().extend(has_effect.then(|| run.clone()));
        has_effect
    }

    fn try_leave_seat(&self, _: UserId, _: ActionKey, _: RunOrigin) -> LeaveSeatResult {
        LeaveSeatResult::Left
    }

    fn emit(&self, user: UserId, event: UserEvent<RunCell>) {
        self.log.borrow_mut().push((user, event.clone()));
        if !matches!(event, UserEvent::TimerStarted(_) | UserEvent::TooDeep) {
            self.run_script(ScriptCall::Event(&event));
        }
    }
}

pub fn press() -> ActionSettings {
    ActionSettings::default()
}

pub fn hold(duration: f32) -> ActionSettings {
    ActionSettings { trigger: Trigger::Hold, duration, ..press() }
}

/// A client's request to start an action, with no options.
pub fn start_request(target: Target, action_id: &str) -> Request {
    Request::Start { target, action_id: action_id.into(), options: StartOptions::default() }
}
