@icon("../icons/driver_seat.svg")
class_name NsDriverSeat
extends NsVehicleSeat
## The script of [code]driver_seat.tscn[/code], which makes its parent [NsVehicle] drivable.
##
## Put the scene where the driver's eyes go. The vehicle stays parked until a [KCC] uses it, and
## then takes that player's keyboard or pad. An [NsPlayer] gets out by itself; for any other
## character, call [method NsSeat.leave].
## [codeblock]
## extends Node3D
##
## @onready var seat: NsDriverSeat = $Car/DriverSeat
##
## func start_race(player: NsPlayer) -> void:
##     seat.sit(player)
##
## func end_race() -> void:
##     if seat.driver and not seat.leave():
##         print("There is no room to get out")
## [/codeblock]

## The driver asked to be put back on the wheels, and that was refused. [param message] is for the
## player. It comes on the server and on the driver's machine.
signal recovery_refused(message: String)

# This script adds two things to a vehicle's seat:
#
# 1. On the server, it gives the vehicle to the peer that controls the driver. If a computer had it,
#    that stops driving.
# 2. On the driver's machine, it copies the keyboard and the pad to the vehicle in each tick.

# A vehicle that is faster than this cannot be put back on its wheels, in m/s.
const _MAX_RECOVERY_SPEED := 3.0
# The least time between two recoveries, in seconds.
const _RECOVERY_PERIOD := 1.5
const _NO_ROOM := "No room to recover"

## Hides the driver's [member KCC.visual] while seated. The inside view always does.
@export var hides_driver := true:
	set(value):
		hides_driver = value
		_update_rider_visibility()
## Offline, in a scene with no other camera and no player, the vehicle is driven with nobody in it.
## That ends for good once somebody has sat here.
@export var drives_alone := true

## The same as [member NsSeat.occupant].
var driver: KCC:
	get:
		return _get_sitter()
## The same as [member NsSeat.action].
var drive: NsInteractionAction:
	get:
		return action if action else get_node_or_null("Drive")

# Whether the vehicle is being driven with nobody in it. See drives_alone.
var _is_driving_alone := false
var _has_had_driver := false
# Whether the vehicle's controls are those of the keyboard and the pad.
var _has_written_inputs := false
# The seconds until the vehicle can be put back on its wheels again.
var _recovery_cooldown := 0.0
var _wants_recovery := false
var _was_computer_driven := false
# The peer that the vehicle was last given to.
var _driver_peer := NsVehicle.CONTROLLER_NONE


func _physics_process(delta: float) -> void:
	super(delta)
	_recovery_cooldown -= delta
	if _wants_recovery:
		_wants_recovery = false
		_recover()
	_update_driving_alone()
	_stop_computer_driver_for_player()
	# No signal tells of a new multiplayer authority.
	if is_instance_valid(_rider) and _peer_of(_rider) != _driver_peer:
		_follow_rider()
	if is_reading_input():
		_write_inputs()
	else:
		_release_inputs()


func _notification(what: int) -> void:
	if what == NOTIFICATION_DISABLED:
		_release_inputs()


func _unhandled_input(event: InputEvent) -> void:
	super(event)
	if not (event.is_action_pressed(&"ns_recover") and _controls.accepts(event)):
		return
	if is_reading_input() and _is_server_or_offline():
		_wants_recovery = true
	elif is_reading_input():
		_ask_to_recover.rpc_id(MultiplayerPeer.TARGET_PEER_SERVER)


## Whether this machine's keyboard and pad work the vehicle now.
func is_reading_input() -> bool:
	if not super():
		return false
	return _vehicle.is_controlled_here() and _vehicle.controller_peer != NsVehicle.CONTROLLER_AI


func _hides_rider() -> bool:
	return hides_driver


func _join_vehicle() -> void:
	super()
	if _vehicle.controller_peer == NsVehicle.CONTROLLER_AUTHORITY:
		_vehicle.controller_peer = NsVehicle.CONTROLLER_NONE


# Gives the vehicle to whoever controls the driver now.
func _follow_rider() -> void:
	super()
	if not (is_instance_valid(_rider) and _rider.is_inside_tree() and is_inside_tree()):
		return
	_driver_peer = _peer_of(_rider)
	if _is_server_or_offline():
		_vehicle.controller_peer = _driver_peer


func _set_rider(rider: KCC) -> void:
	var before := _get_player()
	if before and before != rider:
		before.input_stopped.disconnect(_release_inputs)
	if rider is NsPlayer and before != rider:
		(rider as NsPlayer).input_stopped.connect(_release_inputs)
	super(rider)


func _set_viewed(is_viewed: bool) -> void:
	if not is_viewed:
		_release_inputs()
	super(is_viewed)


func _write_inputs() -> void:
	_has_written_inputs = true
	_vehicle.throttle = _controls.get_strength(&"ns_throttle")
	_vehicle.brake = _controls.get_strength(&"ns_brake")
	_vehicle.handbrake = _controls.get_strength(&"ns_handbrake")
	_vehicle.steer = _controls.get_strength(&"ns_right") - _controls.get_strength(&"ns_left")
	_vehicle.air_yaw = _vehicle.steer


# Lets go of every control once, so that a script can drive from then on.
func _release_inputs() -> void:
	if _has_written_inputs and is_instance_valid(_vehicle):
		for control: StringName in [&"throttle", &"brake", &"handbrake", &"steer", &"air_yaw"]:
			_vehicle.set(control, 0.0)
	_has_written_inputs = false


@rpc("any_peer", "reliable")
func _ask_to_recover() -> void:
	if (
		_vehicle
		and _is_server_or_offline()
		and multiplayer.get_remote_sender_id() == _vehicle.controller_peer
	):
		_wants_recovery = true


@rpc("any_peer", "reliable")
func _hear_of_refused_recovery() -> void:
	if multiplayer.get_remote_sender_id() == MultiplayerPeer.TARGET_PEER_SERVER:
		_report_refused_recovery()


# This runs in the physics tick, where the space can be searched even if physics has its own thread.
func _recover() -> void:
	if _recovery_cooldown > 0.0 or _vehicle.linear_velocity.length() >= _MAX_RECOVERY_SPEED:
		return
	_recovery_cooldown = _RECOVERY_PERIOD
	if _vehicle.try_recover():
		return
	if not _is_offline() and _vehicle.controller_peer in multiplayer.get_peers():
		_hear_of_refused_recovery.rpc_id(_vehicle.controller_peer)
	_report_refused_recovery()


func _report_refused_recovery() -> void:
	if _get_player():
		_get_player().show_message(_NO_ROOM)
	recovery_refused.emit(_NO_ROOM)


func _is_offline() -> bool:
	if NsPlayback.of(self):
		return false
	var peer := multiplayer.multiplayer_peer
	if peer == null or peer is OfflineMultiplayerPeer:
		return true
	return peer.get_connection_status() == MultiplayerPeer.CONNECTION_DISCONNECTED


# Whether this machine is the server, or is offline. In a playback it is neither.
func _is_server_or_offline() -> bool:
	return _is_offline() or (multiplayer.is_server() and not NsPlayback.of(self))


# The peer that controls `user`. CONTROLLER_AUTHORITY is resolved here, because on the vehicle it
# would mean the vehicle's own authority, and not the driver's.
func _peer_of(user: KCC) -> int:
	if user.controller_peer == KCC.CONTROLLER_AUTHORITY:
		return user.get_multiplayer_authority()
	return user.controller_peer


# Starts or stops driving with nobody in the seat. The engine makes a scene's first camera current
# unless another asks to be. So if one of the seat's cameras is current, its viewport has no other.
func _update_driving_alone() -> void:
	var is_uncontrolled := (
		_is_driving_alone or _vehicle.controller_peer == NsVehicle.CONTROLLER_NONE
	)
	var may_drive_alone := drives_alone and not _has_had_driver and is_uncontrolled
	var is_alone := (
		may_drive_alone and _cameras.is_current() and _is_offline() and not _has_local_player()
	)
	if is_alone != _is_driving_alone:
		_is_driving_alone = is_alone
		_set_viewed(is_alone)
		_vehicle.controller_peer = (
			NsVehicle.CONTROLLER_AUTHORITY if is_alone else NsVehicle.CONTROLLER_NONE
		)


# A player who takes the wheel from a computer would otherwise have no control.
func _stop_computer_driver_for_player() -> void:
	if _was_computer_driven and _vehicle.controller_peer > 0:
		for computer: NsVehicleAI in _vehicle.find_children("*", "NsVehicleAI", true, false):
			computer.driving = false
	_was_computer_driven = _vehicle.controller_peer == NsVehicle.CONTROLLER_AI


# In split screen, the players are in other viewports.
func _has_local_player() -> bool:
	for player: NsPlayer in get_tree().get_nodes_in_group(NsPlayer.GROUP):
		if player.get_world_3d() == get_world_3d() and player.is_local_player():
			return true
	return false


func _on_occupied(user: Node) -> void:
	_is_driving_alone = false
	_has_had_driver = true
	super(user)


# Parks the vehicle.
func _on_vacated(user: Node) -> void:
	_release_inputs()
	_driver_peer = NsVehicle.CONTROLLER_NONE
	if is_instance_valid(_vehicle) and (not is_inside_tree() or _is_server_or_offline()):
		_vehicle.controller_peer = NsVehicle.CONTROLLER_NONE
	super(user)
