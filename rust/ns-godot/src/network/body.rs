//! `NsNetworkBody`.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use glam::Affine3A;
use godot::classes::notify::NodeNotification;
use godot::classes::rigid_body_3d::FreezeMode;
use godot::classes::{PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_collision::Motion;
use ns_core::SERVER;
use ns_net::{
    Audience, BodyTiming, Frame, KinematicState, NetworkBodySettings, NetworkHandle, Replicated,
    Role, SyncMode,
};
use ns_world::{Phase, Stepped};

use super::NodeHandle;
use crate::stepper::Membership;
use crate::support::convert::{ToCore, ToEngine};
use crate::support::report;
use crate::support::settings::{Configured, SharedSettings, settings_class};

const NEEDS_PARENT: &str = "it replicates its parent, which must be a Node3D";
/// A body that seems to have moved faster than this was put there, in m/s.
const FASTEST: f32 = 150.0;
/// An extrapolated body that is farther than this from where it belongs jumps there, in metres.
const LONGEST_EASE: f32 = 5.0;
/// A parent that is this near to where it was put has not been moved since, in metres. A global
/// position comes back rounded, through the transforms above it.
const IN_PLACE: f32 = 1e-4;

settings_class! {
    ns_net::body_table => NetworkBodySettings;
    /// Makes its parent follow the server on every client: a lift, a crate, a trailer.
    ///
    /// Move the parent on the server only, in the physics process. A [RigidBody3D] is frozen on the clients while it follows, and is thawed when the connection ends. A [KCC] and an [NsVehicle] need none.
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
                let (parent, this, settings) = (self.parent(), self.to_gd(), self.settings.clone());
                let _loggers_may_call_back = self.base_mut();
                match parent {
                    Some(parent) => follower.enter(&parent, settings),
                    None => report::warning(&this, NEEDS_PARENT),
                }
            }
            NodeNotification::EXIT_TREE => {
                follower.membership.take();
                follower.link.exit();
            }
            NodeNotification::UNPARENTED => follower.thaw(),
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
}

impl NsNetworkBody {
    fn parent(&self) -> Option<Gd<Node3D>> {
        self.base().get_parent()?.try_cast().ok()
    }
}

/// Whether a body is frozen only because it follows the server, which simulates it.
pub fn is_frozen_to_follow(body: &Node) -> bool {
    follower_of(body).is_some_and(|it| matches!(it.before_freezing.get(), Some((false, _))))
}

/// Whether a body's `NsNetworkBody` has hidden it, because it is not relevant to this client.
pub fn is_hidden_body(body: &Node3D) -> bool {
    !body.is_visible() && follower_of(body).is_some_and(|it| it.link.role() == Role::Hidden)
}

pub fn has_network_body(body: &Node) -> bool {
    follower_of(body).is_some()
}

fn follower_of(body: &Node) -> Option<Rc<Follower>> {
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
        follower.take_overs.update(|count| count + 1);
        follower.moving.take();
        follower.thaw();
        Some(Self(follower))
    }
}

impl Drop for TakeOver {
    fn drop(&mut self) {
        self.0.take_overs.update(|count| count - 1);
    }
}

#[derive(Default)]
struct Follower {
    /// How many [`TakeOver`]s there are.
    take_overs: Cell<u32>,
    link: NetworkHandle,
    parent: Cell<Option<InstanceId>>,
    settings: RefCell<SharedSettings<NetworkBodySettings>>,
    membership: RefCell<Option<Membership>>,
    /// On the server: the parent's motion over the last tick. On a client: what was last shown.
    moving: Cell<Option<KinematicState>>,
    /// How a rigid parent was set before it was frozen.
    before_freezing: Cell<Option<(bool, FreezeMode)>>,
}

impl Follower {
    fn enter(self: &Rc<Self>, parent: &Gd<Node3D>, settings: SharedSettings<NetworkBodySettings>) {
        self.parent.set(Some(parent.instance_id()));
        self.settings.replace(settings);
        let stepped: Weak<dyn Stepped> = Rc::<Self>::downgrade(self);
        self.membership.replace(Membership::join(parent, Phase::Followers, stepped));
        self.link.enter_tree(&parent.clone().upcast(), Rc::<Self>::downgrade(self), SyncMode::Body);
    }

    fn parent<T: GodotClass>(&self) -> Option<Gd<T>> {
        Gd::try_from_instance_id(self.parent.get()?).ok()
    }

    fn freeze(&self) {
        if let Some(mut body) =
            self.parent::<RigidBody3D>().filter(|_| self.before_freezing.get().is_none())
        {
            self.before_freezing.set(Some((body.is_freeze_enabled(), body.get_freeze_mode())));
            body.set_freeze_mode(FreezeMode::KINEMATIC);
            body.set_freeze_enabled(true);
        }
    }

    fn thaw(&self) {
        if let (Some(mut body), Some((is_frozen, mode))) =
            (self.parent::<RigidBody3D>(), self.before_freezing.take())
        {
            body.set_freeze_mode(mode);
            body.set_freeze_enabled(is_frozen);
        }
    }

    fn measure(&self, parent: &Gd<Node3D>) -> KinematicState {
        let pose = parent.get_global_transform().to_core();
        let (position, rotation) = (pose.translation.into(), Motion::at(pose).rotation());
        if let Some(body) = self.parent::<RigidBody3D>().filter(|body| !body.is_freeze_enabled()) {
            let awake = f32::from(!body.is_sleeping());
            let angular = body.get_angular_velocity().to_core() * awake;
            let linear = body.get_linear_velocity().to_core() * awake;
            // The node's own property holds only a custom centre, not the automatic one.
            let state = PhysicsServer3D::singleton().body_get_direct_state(body.get_rid());
            let center_of_mass =
                state.map(|state| state.get_center_of_mass_local().to_core()).unwrap_or_default();
            return KinematicState { position, rotation, linear, angular, center_of_mass };
        }
        let before = self.moving.get().unwrap_or(KinematicState {
            position,
            rotation,
            ..KinematicState::default()
        });
        let moved =
            Motion::at(Affine3A::from_rotation_translation(before.rotation, before.position))
                .moved_to(Affine3A::from_rotation_translation(rotation, position), super::delta());
        let kept = f32::from(moved.linear.length() <= FASTEST);
        KinematicState {
            position,
            rotation,
            linear: moved.linear * kept,
            angular: moved.angular * kept,
            ..KinematicState::default()
        }
    }

    /// Carries the newest state on to the predicted time, and eases over what that got wrong before.
    fn extrapolated(&self) -> Option<KinematicState> {
        let (delta, settings) = (super::delta(), self.link.settings());
        let (frame, ticks) = self.link.newest_state()?;
        let longest = self.link.round_trip(SERVER) + settings.max_extrapolation;
        let target = KinematicState::unpack(&frame).ahead((ticks * delta).min(longest));
        let Some(shown) =
            self.moving.get().filter(|it| it.position.distance(target.position) < LONGEST_EASE)
        else {
            return Some(target);
        };
        let carried =
            KinematicState { position: shown.position, rotation: shown.rotation, ..target }
                .ahead(delta);
        let kept = libm::expf(-delta / settings.correction_time);
        Some(target.toward(&carried, kept))
    }
}

impl Replicated for Follower {
    fn role_changed(&self, _: Role) {
        self.moving.take();
        if self.link.role() == Role::Authority {
            self.thaw();
        }
    }

    fn before_snapshot(&self) {
        if let Some(parent) = self.parent::<Node3D>() {
            self.moving.set(Some(self.measure(&parent)));
        }
    }

    fn encode_state(&self, _: Audience) -> Option<Frame> {
        Some(Frame { words: self.moving.get()?.pack().collect(), bytes: Vec::new() })
    }
}

impl Stepped for Follower {
    fn step(self: Rc<Self>, _: f32) {
        if self.link.role() == Role::Authority || self.take_overs.get() > 0 {
            return;
        }
        self.freeze();
        let timing = self.settings.borrow().with(|settings| settings.timing);
        let moving = match timing {
            BodyTiming::Interpolate => {
                self.link.sample().map(|sample| KinematicState::at(&sample, super::delta()))
            }
            BodyTiming::Extrapolate => self.extrapolated(),
        };
        let (Some(moving), Some(mut parent)) = (moving, self.parent::<Node3D>()) else { return };
        let (before, pose) = (self.moving.replace(Some(moving)), parent.get_global_transform());
        let is_in_place = pose.origin.to_core().abs_diff_eq(moving.position, IN_PLACE);
        if before == Some(moving) && is_in_place {
            return;
        }
        let basis = Basis::from_quaternion(moving.rotation.to_engine())
            * Basis::from_scale(pose.basis.get_scale());
        parent.set_global_transform(Transform3D::new(basis, moving.position.to_engine()));
        if before.is_none_or(|it| it.position.distance(moving.position) > FASTEST * super::delta())
        {
            parent.reset_physics_interpolation();
        }
        if let Some(membership) = &*self.membership.borrow() {
            membership.space().note_moved();
        }
    }
}
