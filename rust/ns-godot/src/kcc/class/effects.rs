//! The methods by which a game acts on a `KCC`: pushes, teleports, changes of height and seats.

use godot::prelude::*;
use ns_core::SeatChange;
use ns_kcc::{ExternalEffect, Turning, check_vector};

use super::KCC;
use crate::support::convert::ToCore;
use crate::support::ids::{find_object, id_in_variant, object_id};
use crate::support::report::describe_value;

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl KCC {
    /// Puts the feet at `position`, out of any seat. Unless `facing` is zero, the body and the look turn to that direction. The node moves at once; [signal teleported] and the change of zones come with the next move.
    #[func(gd_self)]
    fn teleport(
        this: Gd<Self>,
        position: Vector3,
        #[opt(default = Vector3::ZERO)] facing: Vector3,
        #[opt(default = false)] keep_velocity: bool,
    ) {
        let simulation = Self::simulation_of(&this);
        if !simulation.may_call("teleport()") {
            return;
        }
        simulation.edit(|core, _| {
            let facing = check_vector("facing", facing.to_core())?;
            core.teleport(position.to_core())?;
            if !keep_velocity {
                core.stop();
            }
            core.face(facing, Turning::BodyAndLook);
            Ok(())
        });
        simulation.announce_seat(SeatChange::Played);
    }

    /// Adds to the dynamic velocity, in m/s. Like every push, it acts when the capsule is next moved.
    #[func]
    fn add_external_velocity(&self, velocity: Vector3) {
        self.add_effect("add_external_velocity()", ExternalEffect::Velocity, velocity);
    }

    /// Adds an impulse in N·s, which [member mass] divides.
    #[func]
    fn add_external_impulse(&self, impulse: Vector3) {
        self.add_effect("add_external_impulse()", ExternalEffect::Impulse, impulse);
    }

    /// Adds a force in newtons for one move, which [member mass] divides. Call it on each tick for a wind; for one blow, use [method add_external_impulse].
    #[func]
    fn add_external_force(&self, force: Vector3) {
        self.add_effect("add_external_force()", ExternalEffect::Force, force);
    }

    /// Adds an acceleration in m/s² for one move.
    #[func]
    fn add_external_acceleration(&self, acceleration: Vector3) {
        self.add_effect("add_external_acceleration()", ExternalEffect::Acceleration, acceleration);
    }

    /// Adds a displacement to one move, as for a dash. It collides, and leaves no velocity behind. In multiplayer, call it from a [KCCProcessor], so that it is predicted. For an animation, use [member root_motion_source].
    #[func]
    fn add_external_delta(&self, displacement: Vector3) {
        self.add_effect("add_external_delta()", ExternalEffect::Delta, displacement);
    }

    /// Changes the capsule's present height, with the feet still. Returns false, and changes nothing, if there is no room to grow. Pass [member height] to stand up again.
    #[func(gd_self)]
    fn try_set_height(this: Gd<Self>, height: f32) -> bool {
        let simulation = Self::simulation_of(&this);
        simulation.may_call("try_set_height()")
            && simulation.node.can_use_space("try_set_height")
            && simulation.edit(|core, host| core.try_set_height(height, host)) == Some(true)
    }

    /// Whether the capsule would be clear of every solid with its feet at `position`.
    #[func(gd_self)]
    fn can_fit_at(this: Gd<Self>, position: Vector3) -> bool {
        let simulation = Self::simulation_of(&this);
        simulation.node.can_use_space("can_fit_at")
            && simulation.edit(|core, host| core.can_fit_at(position.to_core(), host)) == Some(true)
    }

    /// Seats the character: its feet follow the [Node3D] `seat`, and it neither moves by itself nor collides. It can still look round and interact. If the seat leaves the tree, the character gets out at the nearest place with room.
    ///
    /// If the node is the [member NsInteractionAction.seat] of an action, the character takes that action's slot, and whoever had it gets out.
    #[func(gd_self)]
    fn attach_to(this: Gd<Self>, seat: Variant) {
        let simulation = Self::simulation_of(&this);
        let can_be_seat = |node: &Gd<Node3D>| {
            let is_own = node.instance_id() == this.instance_id() || this.is_ancestor_of(node);
            node.is_inside_tree() && !is_own
        };
        let Some(node) = seat.try_to().ok().filter(can_be_seat) else {
            let seat = describe_value(&seat);
            let allowed = "a Node3D in the tree that is not part of the character";
            let message = format_args!("the seat cannot be {seat}: it must be {allowed}");
            return simulation.node.report_error("seat", message);
        };
        if simulation.may_call("attach_to()") {
            simulation.attach_to(object_id(&node));
        }
    }

    /// Leaves the seat for `position`, upright and with the seat's velocity. The place is not checked: [method try_detach] finds one that is safe.
    ///
    /// It does nothing in a handler of [signal NsInteractionAction.vacated] when the character has left that seat already, as by [method teleport].
    #[func(gd_self)]
    fn detach(this: Gd<Self>, position: Vector3) {
        let simulation = Self::simulation_of(&this);
        if simulation.may_call("detach()") && !simulation.ignores_detach() {
            simulation.edit(|core, _| core.detach(position.to_core()));
            simulation.announce_seat(SeatChange::Played);
        }
    }

    /// Leaves the seat for a place that has room and a free path to it. Firm ground is preferred to an edge, a roof or a fall. Among equally safe places, the [Node3D]s in `exits` come first, in their order, and then the nearest.
    ///
    /// Returns false, and changes nothing, if there is no such place or the character has no seat.
    /// ```gdscript
    /// if not player.try_detach([$LeftDoor, $RightDoor]):
    ///     print("No room to get out")
    /// ```
    #[func(gd_self)]
    fn try_detach(this: Gd<Self>, exits: AnyArray) -> bool {
        let simulation = Self::simulation_of(&this);
        if let Some(wrong) = exits.iter_shared().find(|it| it.try_to::<Gd<Node3D>>().is_err()) {
            let message =
                format_args!("an exit cannot be {}: it must be a Node3D", describe_value(&wrong));
            simulation.node.report_error("exits", message);
            return false;
        }
        let exits: Vec<_> = exits.iter_shared().filter_map(|exit| id_in_variant(&exit)).collect();
        let has_left = simulation.may_call("try_detach()")
            && simulation.seat().is_some()
            && !simulation.ignores_detach()
            && simulation.node.can_use_space("try_detach")
            && simulation.can_find_exit()
            && simulation.try_leave_seat(&exits);
        simulation.announce_seat(SeatChange::Played);
        has_left
    }

    /// The node that the character is attached to, or null.
    #[func]
    fn get_seat(&self) -> Option<Gd<Node3D>> {
        find_object(self.simulation.seat()?)
    }
}

impl KCC {
    /// `call` names the script's method, for the warning that it gets on a client.
    fn add_effect(&self, call: &str, effect: ExternalEffect, amount: Vector3) {
        if self.simulation.may_call(call) {
            let result = self.simulation.character.core_mut().add_effect(effect, amount.to_core());
            self.simulation.check(result);
        }
    }
}
