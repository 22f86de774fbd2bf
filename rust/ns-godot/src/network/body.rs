//! `NsNetworkBody`, which replicates its parent with a [`BodyFollower`].

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::Affine3A;
use godot::classes::notify::NodeNotification;
use godot::classes::rigid_body_3d::FreezeMode;
use godot::classes::{AnimatableBody3D, PhysicsBody3D, PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_core::ObjectId;
use ns_net::{BodyTiming, KinematicState, NetworkBodySettings, Role, SyncMode};
use ns_world::vehicle::AnyBody;
use ns_world::{BodyFollower, FollowerCollider, FollowerNode, Phase, WorldSpace};

use crate::mirror::body_id;
use crate::runtime;
use crate::stepper::Membership;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::freeze::Freezer;
use crate::support::ids::{find_object, object_id};
use crate::support::report;
use crate::support::settings::{Configured, SharedSettings, settings_class};
use crate::support::teleport::teleport_if_kinematic;
use crate::support::tree::joints_on;

const NEEDS_PARENT: &str = "it replicates its parent, which must be a Node3D";

pub type Follower = BodyFollower<ParentNode>;

settings_class! {
    ns_net::body_table => NetworkBodySettings;
    /// Makes its parent follow the server on every client: a lift, a crate, a trailer.
    ///
    /// Move the parent on the server only, in the physics process. A [RigidBody3D] is frozen on the clients while it follows. It is thawed while a client predicts it, and when the connection ends. A [KCC] and an [NsVehicle] need none.
    /// ```gdscript
    /// extends AnimatableBody3D  # A moving platform, with an NsNetworkBody child.
    ///
    /// var time := 0.0
    ///
    /// func _physics_process(delta: float) -> void:
    ///     if multiplayer.is_server():  # Each client's copy follows by itself.
    ///         time += delta
    ///         position.y = 2.0 - 2.0 * cos(time)
    /// ```
    #[class(init, tool, base = Node)]
    pub struct NsNetworkBody {
        follower: Rc<Follower>,
    }
}

impl Configured for NsNetworkBody {}

#[godot_api]
impl INode for NsNetworkBody {
    fn on_notification(&mut self, what: NodeNotification) {
        let follower = self.follower.clone();
        match what {
            NodeNotification::ENTER_TREE if !crate::editor::is_open() => {
                let parent = self.parent();
                let this = self.to_gd();
                follower.node.settings.replace(self.settings.clone());
                let _loggers_may_call_back = self.base_mut();
                match parent {
                    Some(parent) => enter(&follower, &parent),
                    None => report::warning(&this, NEEDS_PARENT),
                }
            }
            NodeNotification::EXIT_TREE => {
                let _scripts_may_call_back = self.base_mut();
                follower.exit();
                follower.node.membership.take();
            }
            NodeNotification::UNPARENTED => follower.node.set_frozen(false),
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.parent().is_none().then(|| GString::from(NEEDS_PARENT)).into_iter().collect()
    }
}

#[godot_api]
impl NsNetworkBody {
    /// For [member timing]: shown in the past, on its true path.
    #[constant]
    const TIMING_INTERPOLATE: i32 = BodyTiming::Interpolate as i32;
    /// For [member timing]: shown where it will be when the player's input reaches the server.
    #[constant]
    const TIMING_EXTRAPOLATE: i32 = BodyTiming::Extrapolate as i32;
    /// For [member timing]: predicted while the player may touch it, and otherwise shown in the past.
    #[constant]
    const TIMING_PREDICT_NEARBY: i32 = BodyTiming::PredictNearby as i32;
}

impl NsNetworkBody {
    fn parent(&self) -> Option<Gd<Node3D>> {
        self.base().get_parent()?.try_cast().ok()
    }
}

fn enter(follower: &Rc<Follower>, parent: &Gd<Node3D>) {
    let Some(world) = runtime::world() else { return };
    let weak = Rc::downgrade(follower);
    follower.node.id.set(object_id(parent));
    follower.node.membership.replace(Membership::join(parent, Phase::Followers, weak.clone()));
    follower.network.enter(world.network(), object_id(parent), weak, SyncMode::Body);
}

/// Whether a body is frozen only because it follows the server, which simulates it.
pub fn is_frozen_to_follow(body: &Node) -> bool {
    follower_of(body).is_some_and(|follower| follower.node.freezer.overrides_game())
}

/// Whether a body's `NsNetworkBody` has hidden it, because it is not relevant to this client.
pub fn is_hidden_body(body: &Node3D) -> bool {
    !body.is_visible()
        && follower_of(body).is_some_and(|follower| follower.network.role() == Role::Hidden)
}

pub fn has_network_body(body: &Node) -> bool {
    follower_of(body).is_some()
}

/// What replicates a body that has an `NsNetworkBody`.
pub fn follower_of(body: &Node) -> Option<Rc<Follower>> {
    let children = body.get_children();
    let node = children.iter_shared().find_map(|child| child.try_cast::<NsNetworkBody>().ok())?;
    Some(node.bind().follower.clone())
}

/// While this lives, a body's `NsNetworkBody` leaves it to the vehicle that tows it.
pub struct TakeOver(Rc<Follower>);

impl TakeOver {
    /// `None` if the body has no `NsNetworkBody`.
    pub fn of(body: &Node) -> Option<Self> {
        let follower = follower_of(body)?;
        follower.begin_take_over();
        Some(Self(follower))
    }
}

impl Drop for TakeOver {
    fn drop(&mut self) {
        self.0.end_take_over();
    }
}

/// Gives the [`AnyBody`] of a rigid body's node, which any wheels on that body share.
pub type RigidBodyGetter = fn(Gd<RigidBody3D>) -> Rc<AnyBody>;

#[derive(Default)]
struct RigidBodySource(Cell<Option<RigidBodyGetter>>);

/// Says where followers get their rigid bodies. The vehicle's module has them, and imports this one.
pub fn set_rigid_body_source(source: RigidBodyGetter) {
    runtime::registry::<RigidBodySource>().0.set(Some(source));
}

/// The parent of an `NsNetworkBody`.
#[derive(Default)]
pub struct ParentNode {
    id: Cell<ObjectId>,
    settings: RefCell<SharedSettings<NetworkBodySettings>>,
    membership: RefCell<Option<Membership>>,
    freezer: Freezer,
}

impl FollowerNode for ParentNode {
    fn pose(&self) -> Option<Affine3A> {
        Some(find_object::<Node3D>(self.id.get())?.get_global_transform().to_core())
    }

    fn simulated_motion(&self) -> Option<KinematicState> {
        let body =
            find_object::<RigidBody3D>(self.id.get()).filter(|body| !body.is_freeze_enabled())?;
        let mut motion = KinematicState::default();
        if !body.is_sleeping() {
            motion.linear = body.get_linear_velocity().to_core();
            motion.angular = body.get_angular_velocity().to_core();
        }
        // The node's own property holds only a custom centre, not the automatic one.
        if let Some(state) = PhysicsServer3D::singleton().body_get_direct_state(body.get_rid()) {
            motion.center_of_mass = state.get_center_of_mass_local().to_core();
        }
        Some(motion)
    }

    fn timing(&self) -> BodyTiming {
        self.settings.borrow().with(|settings| settings.timing)
    }

    fn set_frozen(&self, is_frozen: bool) {
        if !is_frozen {
            self.freezer.thaw(find_object(self.id.get()));
        } else if !self.freezer.is_active()
            && let Some(mut body) = find_object(self.id.get())
        {
            self.freezer.freeze(&mut body, Some(FreezeMode::KINEMATIC));
        }
    }

    fn move_to(&self, state: &KinematicState, is_teleport: bool) {
        let Some(mut node) = find_object::<Node3D>(self.id.get()) else { return };
        let scale = Basis::from_scale(node.get_global_basis().get_scale());
        let basis = Basis::from_quaternion(state.rotation.to_engine()) * scale;
        node.set_global_transform(Transform3D::new(basis, state.position.to_engine()));
        if is_teleport {
            node.reset_physics_interpolation();
        }
        if let Some(membership) = &*self.membership.borrow() {
            membership.space().note_moved();
        }
    }

    fn jump_to(&self, state: &KinematicState) {
        self.without_sync_to_physics(&|| self.move_to(state, true));
        let Some(node) = find_object::<Node>(self.id.get()) else { return };
        let below = node.find_children_ex("*").type_("PhysicsBody3D").owned(false).done();
        let bodies = below.iter_shared().chain([node]).filter_map(|node| node.try_cast().ok());
        for body in bodies.filter(|body: &Gd<PhysicsBody3D>| body.is_inside_tree()) {
            teleport_if_kinematic(body.get_rid(), body.get_global_transform());
        }
    }

    fn without_sync_to_physics(&self, move_node: &dyn Fn()) {
        let body = find_object::<AnimatableBody3D>(self.id.get());
        let Some(mut body) = body.filter(|body| body.is_sync_to_physics_enabled()) else {
            return move_node();
        };
        body.set_sync_to_physics(false);
        move_node();
        if body.is_instance_valid() {
            body.force_update_transform();
            body.set_sync_to_physics(true);
        }
    }

    fn set_simulated(&self, is_simulated: bool) {
        if let Some(mut body) = find_object::<RigidBody3D>(self.id.get()) {
            body.set_freeze_enabled(!is_simulated);
        }
    }

    fn space(&self) -> Option<Rc<dyn WorldSpace>> {
        Some(self.membership.borrow().as_ref()?.space().clone())
    }

    fn collider(&self) -> Option<FollowerCollider> {
        let node = find_object::<Node3D>(self.id.get())?;
        let (body, transform) = match node.try_cast::<PhysicsBody3D>() {
            Ok(body) => (body, Affine3A::IDENTITY),
            Err(node) => {
                let children = node.get_children();
                let child: Gd<PhysicsBody3D> =
                    children.iter_shared().find_map(|it| it.try_cast().ok())?;
                let transform = child.get_transform().to_core();
                (child, transform)
            }
        };
        Some(FollowerCollider {
            id: body_id(body.get_rid()),
            transform,
            layer: body.get_collision_layer(),
            mask: body.get_collision_mask(),
        })
    }

    fn rigid_body(&self) -> Option<Rc<AnyBody>> {
        let node = find_object::<RigidBody3D>(self.id.get())?;
        let is_frozen_by_game = node.is_freeze_enabled() && !self.freezer.overrides_game();
        let source = runtime::registry::<RigidBodySource>().0.get()?;
        (!is_frozen_by_game).then(|| source(node))
    }

    fn has_joints(&self) -> bool {
        find_object::<Node>(self.id.get()).is_some_and(|node| !joints_on(&node).is_empty())
    }
}
