//! A small game: users at points, actors that are points, and scripts that are closures.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use glam::{Affine3A, Vec3};
use ns_collision::{Aabb, PlacedShape};
use ns_interaction::*;

pub const TICK: f32 = 1.0 / 60.0;
pub const SENSOR: SourceId = SourceId(0);

pub type Handle = Shared<Run>;

/// Where the game's scripts get to run.
pub enum Moment<'a> {
    Event(&'a Event<Handle>),
    Query,
    Condition,
    Effect,
}

type Script = Rc<dyn Fn(&Stage, Moment<'_>) -> bool>;

pub struct Thing {
    pub state: Shared<Actor>,
    pub position: Vec3,
    /// A shape of no size, which `position` places.
    point: PlacedShape,
    pub actions: List<ActionKey>,
}

#[derive(Default)]
pub struct Stage {
    pub users: RefCell<Vec<(Shared<User<Handle>>, Vec3)>>,
    pub things: RefCell<BTreeMap<ActorId, Thing>>,
    pub actions: RefCell<Vec<Shared<Action>>>,
    /// Every event, in order.
    pub log: RefCell<Vec<(UserId, Event<Handle>)>>,
    /// Each run whose effect was applied.
    pub effects: RefCell<Vec<Handle>>,
    /// Answers for every handler, hook and condition. With none, the answer is yes.
    pub script: RefCell<Option<Script>>,
    /// The run that a condition was last asked about.
    pub last_asked: RefCell<Weak<RefCell<Run>>>,
    condition: Rc<ConditionSettings>,
    pub is_client: Cell<bool>,
    /// Its users are controlled from another machine.
    pub is_remote: Cell<bool>,
}

impl Stage {
    pub fn add_user(&self) -> Interactor<'_, Self> {
        self.users.borrow_mut().push((Shared::default(), Vec3::ZERO));
        let user = self.rules(self.users.borrow().len() - 1);
        user.arrive();
        user
    }

    pub fn rules(&self, user: usize) -> Interactor<'_, Self> {
        Interactor::find(self, UserId(user as u64)).expect("the user was added")
    }

    /// An actor at this distance. Its actions are called "a", "b" and so on.
    pub fn add_thing(&self, distance: f32, actions: &[ActionSettings]) -> Target {
        let mut all = self.actions.borrow_mut();
        let actor = ActorId(all.len() as u64);
        let add = |(settings, letter): (&ActionSettings, char)| {
            let mut action = Action::default();
            (action.id, action.settings) = (Text::from_iter([letter]), Rc::new(settings.clone()));
            all.push(Rc::new(RefCell::new(action)));
            ActionKey(all.len() as u64 - 1)
        };
        let actions = actions.iter().zip('a'..).map(add).collect();
        let position = Vec3::X * distance;
        let point = PlacedShape::point(Vec3::ZERO);
        let thing = Thing { state: Shared::default(), position, point, actions };
        self.things.borrow_mut().insert(actor, thing);
        actor.into()
    }

    pub fn tick(&self, count: usize) {
        for _ in 0..count {
            let users: List<_> = self.users.borrow().iter().cloned().collect();
            for (index, (user, _)) in users.iter().enumerate() {
                if user.borrow().is_present {
                    self.rules(index).tick(TICK);
                    user.borrow_mut().end_frame();
                }
            }
            self.actions.borrow().iter().for_each(|action| action.borrow_mut().tick(TICK));
        }
    }

    fn run_script(&self, moment: Moment<'_>) -> bool {
        let script = self.script.borrow().clone();
        script.is_none_or(|script| script(self, moment))
    }
}

impl Host for Stage {
    type Run = Handle;
    type Script = ();

    fn user(&self, user: UserId) -> Option<Shared<User<Handle>>> {
        Some(self.users.borrow().get(user.0 as usize)?.0.clone())
    }

    fn actor(&self, actor: ActorId) -> Option<Shared<Actor>> {
        Some(self.things.borrow().get(&actor)?.state.clone())
    }

    fn actions(&self, actor: ActorId) -> List<ActionKey> {
        self.things.borrow().get(&actor).map(|thing| thing.actions.clone()).unwrap_or_default()
    }

    fn action(&self, action: ActionKey) -> Option<Shared<Action>> {
        self.actions.borrow().get(action.0 as usize).cloned()
    }

    fn exists(&self, object: ObjectId) -> bool {
        self.actor(ActorId(object.0)).is_some()
    }

    fn new_run(&self, run: Run) -> Handle {
        Rc::new(RefCell::new(run))
    }

    fn is_untouched(&self, run: &Handle) -> bool {
        Rc::strong_count(run) == 1
    }

    fn role(&self, _: UserId) -> Role {
        Role {
            is_server: !self.is_client.get(),
            is_controller: !self.is_remote.get(),
            has_transport: true,
        }
    }

    /// The first user is the third one's master.
    fn master(&self, user: UserId) -> Option<UserId> {
        (user == UserId(2)).then_some(UserId(0))
    }

    fn ignores(&self, _: UserId, _: ActorId) -> bool {
        false
    }

    fn overlaps(&self, part: PartId, other: PartId) -> bool {
        part == other
    }

    fn hand(&self, user: UserId) -> Vec3 {
        self.users.borrow()[user.0 as usize].1
    }

    fn viewpoint(&self, user: UserId) -> Viewpoint {
        Viewpoint::at(self.hand(user))
    }

    fn pose(&self, actor: ActorId) -> Affine3A {
        let position = self.things.borrow().get(&actor).map(|thing| thing.position);
        Affine3A::from_translation(position.unwrap_or_default())
    }

    fn shapes(
        &self,
        _: UserId,
        object: ObjectId,
        _: Option<PartId>,
        _: &Aabb,
    ) -> List<PlacedShape> {
        let actor = ActorId(object.0);
        let point = self.things.borrow().get(&actor).map(|thing| thing.point.clone());
        point.map(|point| PlacedShape { pose: self.pose(actor), ..point }).into_iter().collect()
    }

    fn obstacle(&self, _: UserId, _: Target, line: SightLine) -> Option<Obstacle> {
        (line.to.y < 0.0).then(|| Obstacle { name: "the floor".into(), pieces: List::new() })
    }

    fn clock(&self, _: UserId) -> Option<Clock> {
        None
    }

    fn rewind(&self, _: UserId, _: Target, _: f64) -> Affine3A {
        Affine3A::IDENTITY
    }

    fn is_aimed_at(&self, _: UserId, _: Target, _: f32, _: Option<f64>) -> bool {
        true
    }

    fn conditions(&self, _: &Handle) -> List<(Rc<ConditionSettings>, ())> {
        List::from_iter([(self.condition.clone(), ())])
    }

    fn has_conditions(&self, _: UserId, _: ActionKey) -> bool {
        true
    }

    fn edit_offer(&self, _: UserId, _: &mut Offer) -> bool {
        self.run_script(Moment::Query)
    }

    fn score(&self, _: UserId, offer: &Offer) -> f64 {
        self.run_script(Moment::Query);
        offer.score()
    }

    fn fingerprint(&self, _: ObjectId) -> u64 {
        self.run_script(Moment::Query);
        0
    }

    fn ask(&self, _: Question<'_, ()>, run: &Handle) -> bool {
        self.last_asked.replace(Rc::downgrade(run));
        self.run_script(Moment::Condition)
    }

    fn execute(&self, run: &Handle) -> bool {
        let has_effect = self.run_script(Moment::Effect);
        self.effects.borrow_mut().extend(has_effect.then(|| run.clone()));
        has_effect
    }

    fn emit(&self, user: UserId, event: Event<Handle>) {
        self.log.borrow_mut().push((user, event.clone()));
        if !matches!(event, Event::TimerSet(_) | Event::TooDeep) {
            self.run_script(Moment::Event(&event));
        }
    }
}

pub fn press() -> ActionSettings {
    ActionSettings::default()
}

pub fn hold(duration: f32) -> ActionSettings {
    ActionSettings { trigger: Trigger::Hold, duration, ..press() }
}
