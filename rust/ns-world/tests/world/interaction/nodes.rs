//! The doors and players of a [`Level`].

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use glam::{Affine3A, Vec3};
use ns_core::{ObjectId, PeerId};
use ns_interaction::*;
use ns_net::Controller;
use ns_world::{Phase, ScheduleHandle, Stepped};

use super::level::{Level, RunCell};
use crate::harness::Tree;

/// A player senses every door within this many metres.
const SENSOR_RADIUS: f32 = 10.0;

/// An actor whose host counts its uses in a synced property.
pub struct Door {
    level: &'static Level,
    pub host: ObjectId,
    pub actor: Rc<SceneActor<&'static Level>>,
    /// The synced property. Each success adds one, on the machine that decides.
    pub count: Cell<u32>,
    /// Each value that the property's setter was given, and whether it was being restored.
    pub history: RefCell<Vec<(u32, bool)>>,
    pub(super) is_ticking: Cell<bool>,
    schedule_handle: RefCell<Option<ScheduleHandle>>,
}

impl Door {
    /// A door with only the default action, whose id is "use".
    pub fn spawn(level: &'static Level, name: &str, position: Vec3) -> Rc<Self> {
        let peer = &level.peer;
        let host = peer.tree.add(Tree::ROOT, name);
        peer.tree.set_pose(host, Affine3A::from_translation(position));
        let node = peer.tree.add(host, "Use");
        let door = Rc::new(Self {
            level,
            host,
            actor: Rc::new(SceneActor::new(level)),
            count: Cell::default(),
            history: RefCell::default(),
            is_ticking: Cell::default(),
            schedule_handle: RefCell::default(),
        });
        door.actor.id.set(ActorId(node));
        door.configure(false);
        level.doors.borrow_mut().insert(ActorId(node), door.clone());
        let member: Weak<Self> = Rc::downgrade(&door);
        let handle = peer.world.add_member(Phase::Interactions, member, peer.running_check(node));
        door.schedule_handle.replace(Some(handle));
        door.actor.enter_tree(peer.world.network());
        door
    }

    /// Makes the door a pickup, which goes once its actions are spent.
    pub fn free_when_spent(&self) {
        self.configure(true);
    }

    fn configure(&self, free_when_spent: bool) {
        let synced_properties = vec!["count".to_owned()];
        let settings = ActorSettings { free_when_spent, synced_properties, ..Default::default() };
        self.actor.state.borrow_mut().settings = Rc::new(settings);
        let default_action = ActionSettings { uses: free_when_spent.into(), ..Default::default() };
        self.register_action(self.actor.id().0, "use", default_action);
    }

    /// Adds an action node. The first takes the place of the default action.
    pub fn add_action(&self, id: &str, settings: ActionSettings) -> DoorAction {
        self.register_action(self.level.peer.tree.add(self.actor.id().0, id), id, settings)
    }

    fn register_action(&self, node: ObjectId, id: &str, settings: ActionSettings) -> DoorAction {
        let state = RcCell::<Action>::default();
        state.borrow_mut().set_id(id);
        state.borrow_mut().settings = Rc::new(settings);
        self.level.actions.borrow_mut().insert(ActionKey(node), state.clone());
        self.actor.mark_changed();
        DoorAction { level: self.level, actor: self.actor.clone(), key: ActionKey(node), state }
    }

    pub fn set_count(&self, count: u32) {
        self.count.set(count);
        self.history.borrow_mut().push((count, self.actor.is_restoring.get()));
    }

    pub fn target(&self) -> Target {
        self.actor.id().into()
    }

    pub fn is_in_tree(&self) -> bool {
        self.level.tree().is_in_tree(self.host)
    }
}

impl Stepped for Door {
    fn step(self: Rc<Self>, delta: f32) {
        if self.is_ticking.get() {
            self.actor.tick(delta);
        }
    }
}

/// One action of a [`Door`].
pub struct DoorAction {
    level: &'static Level,
    actor: Rc<SceneActor<&'static Level>>,
    pub key: ActionKey,
    pub state: RcCell<Action>,
}

impl DoorAction {
    /// Changes the action, as a script's setter would.
    pub fn edit(&self, edit: impl FnOnce(&mut Action)) {
        edit(&mut self.state.borrow_mut());
        self.actor.mark_changed();
    }

    pub fn release(&self, player: &Player) -> bool {
        player.rules().leave(self.actor.id(), self.key)
    }

    pub fn progress(&self) -> f64 {
        action_progress(&self.level, &self.state.borrow())
    }

    /// The names of the pawns that hold a slot.
    pub fn users(&self) -> Vec<String> {
        let pawn_of = |slot: &ActionSlot| self.level.tree().parent(slot.user.0);
        let state = self.state.borrow();
        state.slots.iter().filter_map(pawn_of).map(|pawn| self.level.node_name(pawn)).collect()
    }

    /// How often the action's `performed` signal has come on this peer.
    pub fn performed_count(&self) -> usize {
        let is_performed = |event: &UserEvent<RunCell>| match event {
            UserEvent::Performed(run) => run.borrow().action() == Some(self.key),
            event => *event == UserEvent::PerformedOnServer(self.key),
        };
        self.level.signals.borrow().iter().filter(|(_, event)| is_performed(event)).count()
    }
}

/// A user with a sensor that finds every door near it.
pub struct Player {
    level: &'static Level,
    pub user: Rc<SceneUser<&'static Level>>,
    pub ignored: RefCell<Vec<ObjectId>>,
    schedule_handle: RefCell<Option<ScheduleHandle>>,
}

impl Player {
    /// A player on a pawn that stands still.
    pub fn spawn(
        level: &'static Level,
        name: &str,
        position: Vec3,
        controller: PeerId,
    ) -> Rc<Self> {
        let pawn = level.peer.tree.add(Tree::ROOT, name);
        level.peer.tree.set_pose(pawn, Affine3A::from_translation(position));
        Self::spawn_on(level, pawn, controller)
    }

    /// A player on any node, such as a character's.
    pub fn spawn_on(level: &'static Level, pawn: ObjectId, controller: PeerId) -> Rc<Self> {
        let peer = &level.peer;
        let node = peer.tree.add(pawn, "Interaction");
        let player = Rc::new(Self {
            level,
            user: Rc::new(SceneUser::new(level)),
            ignored: RefCell::default(),
            schedule_handle: RefCell::default(),
        });
        player.user.id.set(UserId(node));
        player.give_to(controller);
        level.players.borrow_mut().insert(UserId(node), player.clone());
        let member: Weak<Self> = Rc::downgrade(&player);
        let handle = peer.world.add_member(Phase::Interactions, member, peer.running_check(node));
        player.schedule_handle.replace(Some(handle));
        player.user.enter_tree(peer.world.network());
        player
    }

    pub fn rules(&self) -> Interactor<'_, &'static Level> {
        self.user.rules()
    }

    pub fn give_to(&self, peer: PeerId) {
        self.user.controller.set(Controller::new(peer.into()).expect("it is a peer's id"));
        self.user.update_controller();
    }

    /// Presses and releases the interact key.
    pub fn tap(&self) {
        self.rules().press();
        self.rules().release();
    }

    pub fn cancel(&self) {
        if let Some(run) = self.rules().run() {
            self.rules().stop(&run, Refusal::Cancelled(Text::default()));
        }
    }

    /// Moves the pawn under a new node.
    pub fn reparent(&self, holder_name: &str) {
        let peer = &self.level.peer;
        let parent = peer.tree.add(Tree::ROOT, holder_name);
        self.user.exit_tree();
        self.level.tree().reattach(self.user.pawn(), ns_net::PlaceInTree { parent, index: 0 });
        self.user.enter_tree(peer.world.network());
    }

    /// The prompt's selected offer.
    pub fn offer(&self) -> Option<Offer> {
        self.user.state.borrow().focus.selected().cloned()
    }

    pub fn is_busy(&self) -> bool {
        self.user.state.borrow().is_busy()
    }

    /// The signals that this copy of the player has had, in order.
    pub fn signals(&self) -> Vec<UserEvent<RunCell>> {
        let all = self.level.signals.borrow();
        all.iter().filter(|(user, _)| *user == self.user.id()).map(|(_, it)| it.clone()).collect()
    }

    pub fn count_signals(&self, wanted: &UserEvent<RunCell>) -> usize {
        self.signals().iter().filter(|event| *event == wanted).count()
    }

    pub fn finished_runs(&self) -> Vec<RunCell> {
        let run_of = |event| if let UserEvent::Finished(run) = event { Some(run) } else { None };
        self.signals().into_iter().filter_map(run_of).collect()
    }
}

impl Stepped for Player {
    fn step(self: Rc<Self>, delta: f32) {
        let level = self.level;
        // The harness draws no frames, so each tick counts as one.
        self.user.state.borrow_mut().wake_delay.awaits_frame = false;
        self.user.tick(delta, |is_sensing| {
            let hand = level.hand(self.user.id());
            let is_near = |door: &ActorId| {
                is_sensing && hand.distance(level.pose(*door).translation.into()) <= SENSOR_RADIUS
            };
            let doors: Vec<_> = level.doors.borrow().keys().copied().collect();
            let targets: Vec<_> = doors.into_iter().filter(is_near).map(Target::from).collect();
            self.rules().sense(SensorId::default(), &targets);
        });
    }
}
