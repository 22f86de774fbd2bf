//! One peer's game, as the interaction rules see it. It stands in for what `ns-godot` does.
//!
//! Every door is a point that nothing hides, and a pawn's hand is at its origin.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::{Rc, Weak};

use glam::{Affine3A, Vec3};
use ns_collision::{Aabb, PlacedShape};
use ns_core::{ObjectId, PeerId, SERVER};
use ns_interaction::*;
use ns_net::SceneTree;
use ns_world::{Phase, ScheduleHandle, Stepped};

use super::{Door, Player};
use crate::harness::Peer;

pub type RunCell = RcCell<Run>;
type Listener = Box<dyn Fn(&UserEvent<RunCell>)>;

pub struct Level {
    pub peer: Rc<Peer>,
    /// Every signal, in order.
    pub signals: RefCell<Vec<(UserId, UserEvent<RunCell>)>>,
    /// It is called with each signal, as a script's handler would be.
    pub listener: RefCell<Option<Listener>>,
    /// The actions that have a condition which fails, with its text.
    pub failing_conditions: RefCell<BTreeMap<ActionKey, Text>>,
    /// The pawns that can sit.
    pub characters: RefCell<BTreeMap<ObjectId, Rc<dyn SeatedCharacter>>>,
    pub(super) players: RefCell<BTreeMap<UserId, Rc<Player>>>,
    pub(super) doors: RefCell<BTreeMap<ActorId, Rc<Door>>>,
    pub(super) actions: RefCell<BTreeMap<ActionKey, RcCell<Action>>>,
    scene_state: Rc<SceneState>,
    queued_for_deletion: RefCell<BTreeSet<ObjectId>>,
    deleter: RefCell<Option<(Rc<Deleter>, ScheduleHandle)>>,
}

/// Frees the nodes that were queued for deletion in the last tick.
struct Deleter(&'static Level);

impl Stepped for Deleter {
    fn step(self: Rc<Self>, _: f32) {
        let queued = self.0.queued_for_deletion.borrow().clone();
        for node in queued {
            self.0.free(node);
        }
    }
}

impl Level {
    /// Call this once for each peer. The level is leaked, so that all its nodes can simply refer to
    /// it.
    pub fn new(peer: &Rc<Peer>) -> &'static Self {
        let level: &'static Self = Box::leak(Box::new(Self {
            peer: peer.clone(),
            signals: RefCell::default(),
            listener: RefCell::default(),
            failing_conditions: RefCell::default(),
            characters: RefCell::default(),
            players: RefCell::default(),
            doors: RefCell::default(),
            actions: RefCell::default(),
            scene_state: Rc::default(),
            queued_for_deletion: RefCell::default(),
            deleter: RefCell::default(),
        }));
        let deleter = Rc::new(Deleter(level));
        let member: Weak<Deleter> = Rc::downgrade(&deleter);
        let handle = peer.world.add_member(Phase::Followers, member, Box::new(|| true));
        level.deleter.replace(Some((deleter, handle)));
        peer.physics.publishers.borrow_mut().push(Box::new(move || publish_changes(&level)));
        level
    }

    /// Frees a node with the doors below it, and tells them of it in the order that Godot does.
    fn free(&'static self, top: ObjectId) {
        let mut doors: Vec<_> = self.doors.borrow().values().cloned().collect();
        doors.retain(|door| self.is_within(door.host, top));
        let mut old_ancestries = Vec::new();
        for door in &doors {
            door.actor.exit_tree();
            old_ancestries.push(Vec::from_iter(self.tree().ancestry(door.actor.id().0)));
        }
        self.tree().detach(top);
        for (door, old_ancestry) in doors.iter().zip(old_ancestries) {
            record_exit(&self, &old_ancestry);
            door.actor.before_free();
            self.doors.borrow_mut().remove(&door.actor.id());
        }
        self.tree().free(top);
        self.actions.borrow_mut().retain(|key, _| self.tree().exists(key.0));
        self.queued_for_deletion.borrow_mut().remove(&top);
    }

    fn player(&self, user: UserId) -> Option<Rc<Player>> {
        self.players.borrow().get(&user).cloned()
    }

    fn door(&self, actor: ActorId) -> Option<Rc<Door>> {
        self.doors.borrow().get(&actor).cloned()
    }

    fn configure_user(&self, user: UserId, edit: impl FnOnce(&mut UserSettings)) {
        let Some(player) = self.player(user) else { return };
        let mut settings = UserSettings::clone(&player.user.state.borrow().settings);
        edit(&mut settings);
        player.user.state.borrow_mut().configure(settings);
    }
}

impl InteractionGame for &'static Level {
    type Run = RunCell;
    type Script = ();

    fn user(&self, user: UserId) -> Option<RcCell<User<RunCell>>> {
        Some(self.player(user)?.user.state.clone())
    }

    fn actor(&self, actor: ActorId) -> Option<RcCell<Actor>> {
        let door = self.door(actor)?;
        self.is_in_play(actor.0).then(|| door.actor.state.clone())
    }

    fn actions(&self, actor: ActorId) -> SmallList<ActionKey> {
        self.actions_of(actor).into_iter().map(|(key, _)| key).collect()
    }

    fn action(&self, action: ActionKey) -> Option<RcCell<Action>> {
        self.actions.borrow().get(&action).cloned()
    }

    fn exists(&self, object: ObjectId) -> bool {
        self.is_in_play(object)
    }

    fn new_run(&self, run: Run) -> RunCell {
        Rc::new(RefCell::new(run))
    }

    fn can_reuse(&self, run: &RunCell) -> bool {
        Rc::strong_count(run) == 1
    }

    fn role(&self, user: UserId) -> UserRole {
        self.player(user).expect("no player is ever freed").user.role()
    }

    fn ignores(&self, user: UserId, actor: ActorId) -> bool {
        self.ignore_list(user).into_iter().any(|root| self.is_within(actor.0, root))
    }

    fn parts_overlap(&self, part: PartId, other: PartId) -> bool {
        part == other
    }

    fn hand(&self, user: UserId) -> Vec3 {
        let pose = self.player(user).and_then(|player| self.tree().pose(player.user.pawn()));
        pose.map_or(Vec3::NAN, |pose| pose.translation.into())
    }

    fn viewpoint(&self, user: UserId) -> Viewpoint {
        Viewpoint::at(self.hand(user))
    }

    fn pose(&self, actor: ActorId) -> Affine3A {
        self.host_of(actor).and_then(|host| self.tree().pose(host)).unwrap_or_default()
    }

    fn shapes(&self, _: UserId, target: Target, _: &Aabb) -> SmallList<PlacedShape> {
        SmallList::from_iter([PlacedShape::point(self.pose(target.actor).translation.into())])
    }

    fn obstacle(&self, _: UserId, _: Target, _: SightLine) -> Option<Obstacle> {
        None
    }

    fn network_time(&self, user: UserId) -> Option<NetworkTime> {
        self.player(user)?.user.network_time()
    }

    fn rewind(&self, _: UserId, _: Target, _: f64) -> Affine3A {
        Affine3A::IDENTITY
    }

    fn is_aimed_at(&self, _: UserId, _: Target, _: f32, _: Option<f64>) -> bool {
        true
    }

    fn conditions(&self, run: &RunCell) -> SmallList<(Rc<ConditionSettings>, ())> {
        let action = run.borrow().action();
        let text = action.and_then(|action| self.failing_conditions.borrow().get(&action).cloned());
        let condition = |failure_text| ConditionSettings { failure_text, ..Default::default() };
        text.map(|text| (Rc::new(condition(text)), ())).into_iter().collect()
    }

    fn has_conditions(&self, _: UserId, action: ActionKey) -> bool {
        self.failing_conditions.borrow().contains_key(&action)
    }

    fn edit_offer(&self, _: UserId, _: &mut Offer) -> bool {
        true
    }

    fn score(&self, _: UserId, _: &Offer) -> Option<f64> {
        None
    }

    fn state_hash(&self, object: ObjectId) -> u64 {
        self.door(ActorId(object)).map_or(0, |door| door.count.get().into())
    }

    fn ask(&self, _: &ConditionSettings, _: &(), _: &RunCell) -> bool {
        false
    }

    fn execute(&self, _: &RunCell) -> bool {
        true
    }

    fn try_leave_seat(&self, user: UserId, key: ActionKey, origin: RunOrigin) -> LeaveSeatResult {
        self.player(user).map_or(LeaveSeatResult::Left, |it| it.user.try_leave_seat(key, origin))
    }

    fn emit(&self, user: UserId, event: UserEvent<RunCell>) {
        dispatch_event(self, user, event);
    }
}

impl InteractionScene for &'static Level {
    fn scene_state(&self) -> Rc<SceneState> {
        self.scene_state.clone()
    }

    fn tree(&self) -> &(dyn SceneTree + 'static) {
        &*self.peer.tree
    }

    fn children(&self, node: ObjectId) -> Vec<ObjectId> {
        self.peer.tree.children(node)
    }

    fn node_name(&self, node: ObjectId) -> String {
        self.peer.tree.name(node)
    }

    fn node_kind(&self, node: ObjectId) -> NodeKind {
        match (self.player(UserId(node)), self.door(ActorId(node))) {
            (Some(_), _) => NodeKind::User,
            (_, Some(_)) => NodeKind::Actor,
            _ => NodeKind::Other,
        }
    }

    fn is_within(&self, node: ObjectId, root: ObjectId) -> bool {
        self.tree().ancestry(node).any(|ancestor| ancestor == root)
    }

    fn is_in_play(&self, node: ObjectId) -> bool {
        self.tree().is_in_tree(node)
            && !self.tree().ancestry(node).any(|ancestor| self.is_queued_for_deletion(ancestor))
    }

    fn is_queued_for_deletion(&self, node: ObjectId) -> bool {
        self.queued_for_deletion.borrow().contains(&node)
    }

    fn queue_free(&self, node: ObjectId) {
        self.queued_for_deletion.borrow_mut().insert(node);
    }

    /// No test here removes a node that has only lost children, and has no door left.
    fn watch_exits(&self, _: ObjectId) {}

    fn local_peer(&self, node: ObjectId) -> Option<PeerId> {
        Some(self.tree().local_peer(node))
    }

    fn scene_user(&self, user: UserId) -> Option<Rc<SceneUser<Self>>> {
        Some(self.player(user)?.user.clone())
    }

    fn controller_of_pawn(&self, _: ObjectId) -> PeerId {
        SERVER
    }

    fn character_of_pawn(&self, pawn: ObjectId) -> Option<Rc<dyn SeatedCharacter>> {
        self.characters.borrow().get(&pawn).cloned()
    }

    fn ignore_list(&self, user: UserId) -> Vec<ObjectId> {
        self.player(user).map(|player| player.ignored.borrow().clone()).unwrap_or_default()
    }

    fn scene_actor(&self, actor: ActorId) -> Option<Rc<SceneActor<Self>>> {
        Some(self.door(actor)?.actor.clone())
    }

    fn node_as_actor(&self, node: ObjectId) -> Option<Rc<SceneActor<Self>>> {
        self.scene_actor(ActorId(node))
    }

    fn host_of(&self, actor: ActorId) -> Option<ObjectId> {
        Some(self.door(actor)?.host)
    }

    fn is_part_of(&self, node: ObjectId, actor: ActorId) -> bool {
        self.host_of(actor).is_some_and(|host| self.is_within(node, host))
    }

    fn actions_of(&self, actor: ActorId) -> SmallList<(ActionKey, RcCell<Action>)> {
        let mut nodes = self.children(actor.0);
        if nodes.is_empty() {
            nodes.push(actor.0);
        }
        nodes.into_iter().map(ActionKey).filter_map(|key| Some((key, self.action(key)?))).collect()
    }

    fn set_ticking(&self, actor: ActorId, is_ticking: bool) {
        if let Some(door) = self.door(actor) {
            door.is_ticking.set(is_ticking);
        }
    }

    fn warn_of_unreplicated(&self, actor: ActorId) {
        panic!("the server does not have {actor:?}");
    }

    fn all_actions(&self) -> Vec<ActionKey> {
        self.actions.borrow().keys().copied().collect()
    }

    fn exits_of(&self, _: ActionKey) -> Vec<ObjectId> {
        Vec::new()
    }

    fn occupied_listeners(&self, _: ActionKey) -> Vec<ObjectId> {
        Vec::new()
    }

    fn read_property(&self, actor: ActorId, _: &str) -> Option<Vec<u8>> {
        Some(self.door(actor)?.count.get().to_le_bytes().to_vec())
    }

    fn write_property(&self, actor: ActorId, (_, value): &SyncedProperty, only_if_changed: bool) {
        let count =
            u32::from_le_bytes(value.as_slice().try_into().expect("a count has four bytes"));
        if let Some(door) = self.door(actor)
            && (door.count.get() != count || !only_if_changed)
        {
            door.set_count(count);
        }
    }

    fn set_tags(&self, user: UserId, tags: &[Text]) {
        self.configure_user(user, |settings| settings.tags = tags.to_vec());
    }

    fn set_sight_mask(&self, user: UserId, mask: u32) {
        self.configure_user(user, |settings| settings.sight_mask = mask);
    }

    fn set_ignore_list(&self, user: UserId, nodes: &[ObjectId]) {
        if let Some(player) = self.player(user) {
            player.ignored.replace(nodes.to_vec());
        }
    }

    fn set_limits(&self, key: ActionKey, uses: u32, cooldown: f32) {
        if let Some(action) = self.action(key) {
            let settings = &mut action.borrow_mut().settings;
            *settings =
                Rc::new(ActionSettings { uses, cooldown, ..ActionSettings::clone(settings) });
        }
    }

    fn signal(&self, user: UserId, event: &UserEvent<RunCell>) {
        self.signals.borrow_mut().push((user, event.clone()));
        // This is the door's script.
        if let UserEvent::Interacted(run) = event
            && let Some(door) = run.borrow().target.and_then(|target| self.door(ActorId(target)))
        {
            door.set_count(door.count.get() + 1);
        }
        if let Some(listener) = &*self.listener.borrow() {
            listener(event);
        }
    }
}
