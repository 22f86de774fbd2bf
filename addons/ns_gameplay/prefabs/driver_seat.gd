@icon("../icons/driver_seat.svg")
class_name NsDriverSeat
extends NsInteractableActor
## The script of [code]driver_seat.tscn[/code], which makes its parent [NsVehicle] drivable.
##
## Put the scene where the driver's eyes go. The vehicle stays parked until a [KCC] uses it, and
## then takes that player's keyboard or pad. An [NsPlayer] gets out by itself; for any other
## character, call [method NsInteractionAction.release] on [member drive].
## [codeblock]
## var seat: NsDriverSeat = $Car/DriverSeat
## if seat.driver and not seat.drive.release(seat.driver):
##     print("No room to get out")
## [/codeblock]

## The driver asked to be put back on the wheels, and that was refused. [param message] is for the
## player. It comes on the server and on the driver's machine.
signal recovery_refused(message: String)

# The seat's action decides who sits here. This script then does three things:
#
# 1. On the server, it gives the vehicle to the peer that controls the driver.
# 2. On the driver's machine, it switches to one of the seat's two cameras.
# 3. On that machine, it also copies the keyboard and the pad to the vehicle in each tick.

# gdlint: disable=load-constant-name
const _Actions := preload("actions.gd")
const _ChaseCamera := preload("chase_camera.gd")
const _SceneCheck := preload("../scene_check.gd")
# A vehicle that is faster than this cannot be put back on its wheels, in m/s.
const _MAX_RECOVERY_SPEED := 3.0
# The least time between two recoveries, in seconds.
const _RECOVERY_PERIOD := 1.5
const _NO_ROOM := "No room to recover"

## How far behind the vehicle's origin the chase camera is. Until you change it, the camera goes
## farther back by itself for a long vehicle or a trailer.
@export_range(1.0, 30.0, 0.1, "suffix:m") var camera_distance := 6.0:
	set(value):
		camera_distance = value
		_is_distance_automatic = false
		_place_chase_camera()
## How far above the vehicle's origin the chase camera aims. Until you change it, the camera goes
## higher by itself for a tall vehicle.
@export_range(0.0, 10.0, 0.1, "suffix:m") var camera_height := 1.5:
	set(value):
		camera_height = value
		_is_height_automatic = false
		_place_chase_camera()
## Looks through the driver's eyes, not the chase camera. The player can switch.
@export var inside_view := false:
	set(value):
		inside_view = value
		if _is_viewed:
			_activate_camera()
## How far from the vehicle's middle the driver gets out: on this side, or else on the other. If
## neither is safe and free, the nearest place that is will do.
@export_range(0.5, 5.0, 0.1, "suffix:m") var exit_distance := 1.6:
	set(value):
		exit_distance = value
		_place_exits()
## Hides the driver's [member KCC.visual] while seated. The inside view always does.
@export var hides_driver := true:
	set(value):
		hides_driver = value
		_update_driver_visibility()
## Offline, in a scene with no other camera, the vehicle is driven with nobody in it. That ends for
## good once somebody has sat here.
@export var drives_alone := true

## Who sits here, or null. It follows [method KCC.get_seat], so do not set it.
var driver: KCC

# Whether the game has left each of the chase camera's settings alone. If so, the camera may go
# farther than that setting to fit the vehicle.
var _is_distance_automatic := true
var _is_height_automatic := true
# Whether this machine's player looks through one of the seat's cameras.
var _is_viewed := false
# Whether the vehicle is being driven with nobody in it. See drives_alone.
var _is_driving_alone := false
var _has_had_driver := false
# The camera to return to when the driver gets out.
var _previous_camera: Camera3D
# The seconds until the vehicle can be put back on its wheels again.
var _recovery_cooldown := 0.0
var _wants_recovery := false
# The peer that the vehicle was last given to.
var _driver_peer := NsVehicle.CONTROLLER_NONE
# The two places to get out: beside the driver's door, and beside the other one. The list is empty
# until the seat has been set up.
var _exits: Array[Node3D] = []

## The action that takes the seat.
@onready var drive: NsInteractionAction = get_node_or_null("Drive")
@onready var _vehicle := get_parent() as NsVehicle
@onready var _chase: _ChaseCamera = get_node_or_null("Chase")
@onready var _eyes: Camera3D = get_node_or_null("Eyes")


func _ready() -> void:
	if not (drive and _chase and _eyes):
		_SceneCheck.refuse_bare(self, "NsDriverSeat", "prefabs/driver_seat.tscn")
		enabled = false
		return
	if not _vehicle:
		push_error('NsDriverSeat "%s": its parent must be an NsVehicle.' % get_path())
		enabled = false
		process_mode = PROCESS_MODE_DISABLED
		return
	_Actions.add_missing()
	if _vehicle.controller_peer == NsVehicle.CONTROLLER_AUTHORITY:
		_vehicle.controller_peer = NsVehicle.CONTROLLER_NONE
	_chase.vehicle = _vehicle
	_place_chase_camera()
	_set_up_action()


func _process(_delta: float) -> void:
	if _eyes.current and is_instance_valid(driver):
		var look := driver.get_look_rotation()
		_eyes.rotation = Vector3(look.x, look.y, 0.0)


func _physics_process(delta: float) -> void:
	_recovery_cooldown -= delta
	if _wants_recovery:
		_wants_recovery = false
		_recover()
	_update_driving_alone()
	# No signal tells of a new multiplayer authority.
	if is_instance_valid(driver) and _peer_of(driver) != _driver_peer:
		_follow_driver()
	if _is_viewed and _is_played_here():
		_write_inputs(1.0 if is_reading_input() else 0.0)


func _notification(what: int) -> void:
	if what == NOTIFICATION_DISABLED and _is_viewed:
		_write_inputs(0.0)
	elif what == NOTIFICATION_PARENTED and is_node_ready():
		_move_to_vehicle(get_parent() as NsVehicle)


func _unhandled_input(event: InputEvent) -> void:
	if not is_reading_input():
		return
	if event.is_action_pressed(&"ns_switch_view"):
		inside_view = not inside_view
	elif event.is_action_pressed(&"ns_recover"):
		if _is_server_or_offline():
			_wants_recovery = true
		else:
			_ask_to_recover.rpc_id(MultiplayerPeer.TARGET_PEER_SERVER)


func _get_interaction_option(user: Node, _option: NsInteractionOption) -> bool:
	return user is KCC


## Whether this machine's keyboard and pad work the vehicle now.
func is_reading_input() -> bool:
	if not (_is_viewed and _is_played_here()):
		return false
	if not is_instance_valid(driver):
		return true
	var player := driver as NsPlayer
	return driver.active and driver.input_enabled and (player == null or player.reads_input)


# Gives the action its seat and its exits, and takes over any driver who is seated already.
func _set_up_action() -> void:
	# A duplicate of a running seat has these nodes already.
	for title: String in ["OwnExit", "OtherExit"]:
		var exit := get_node_or_null(title) as Node3D
		if not exit:
			exit = Marker3D.new()
			exit.name = title
			add_child(exit)
		_exits.append(exit)
	_place_exits()
	drive.seat = $Feet
	var is_custom := func(exit: Node3D) -> bool: return exit != null and exit not in _exits
	drive.exits = drive.exits.filter(is_custom) + _exits
	for user in drive.get_users():
		if user is KCC and (user as KCC).get_seat() == drive.seat:
			_on_drive_occupied(user)


# Called when the seat is given another parent. If that is a vehicle, the driver now drives it.
# Otherwise the driver gets out.
func _move_to_vehicle(vehicle: NsVehicle) -> void:
	if vehicle == _vehicle or _exits.is_empty():
		return
	var passenger := driver if is_instance_valid(driver) else null
	_forget_driver()
	_vehicle = vehicle
	_chase.vehicle = vehicle
	if not vehicle:
		process_mode = PROCESS_MODE_DISABLED
		enabled = false
		if passenger:
			drive.release.call_deferred(passenger)
	elif passenger:
		_on_drive_occupied(passenger)
		# The seat is not in the tree yet, so the next tick hands the vehicle over.
		_driver_peer = NsVehicle.CONTROLLER_NONE
	elif vehicle.controller_peer == NsVehicle.CONTROLLER_AUTHORITY:
		vehicle.controller_peer = NsVehicle.CONTROLLER_NONE


func _is_played_here() -> bool:
	return _vehicle.is_controlled_here() and _vehicle.controller_peer != NsVehicle.CONTROLLER_AI


# Copies the keyboard and the pad to the vehicle. A `gain` of 0 releases every control.
func _write_inputs(gain: float) -> void:
	_vehicle.throttle = gain * Input.get_action_strength(&"ns_throttle")
	_vehicle.brake = gain * Input.get_action_strength(&"ns_brake")
	_vehicle.handbrake = gain * Input.get_action_strength(&"ns_handbrake")
	_vehicle.steer = gain * Input.get_axis(&"ns_left", &"ns_right")
	_vehicle.air_yaw = _vehicle.steer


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
	if is_instance_valid(driver) and driver is NsPlayer:
		(driver as NsPlayer).show_message(_NO_ROOM)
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


# Starts or stops driving with nobody in the seat. The engine makes a scene's first camera current
# unless another asks to be. So if one of the seat's cameras is current, the scene has no other.
func _update_driving_alone() -> void:
	var is_uncontrolled := (
		_is_driving_alone or _vehicle.controller_peer == NsVehicle.CONTROLLER_NONE
	)
	var may_drive_alone := drives_alone and not _has_had_driver
	var is_alone := (
		may_drive_alone and _is_own_camera_current() and is_uncontrolled and _is_offline()
	)
	if is_alone != _is_driving_alone:
		_is_driving_alone = is_alone
		_set_viewed(is_alone)
		_vehicle.controller_peer = (
			NsVehicle.CONTROLLER_AUTHORITY if is_alone else NsVehicle.CONTROLLER_NONE
		)


# Switches this machine to the seat's cameras, or back to the camera from before.
func _set_viewed(is_viewed: bool) -> void:
	var was_viewed := _is_viewed
	_is_viewed = is_viewed
	if is_viewed:
		if not _is_own_camera_current():
			_previous_camera = get_viewport().get_camera_3d()
		_activate_camera()
	elif was_viewed:
		if is_instance_valid(_vehicle):
			_write_inputs(0.0)
		_restore_previous_camera()


func _is_own_camera_current() -> bool:
	return _chase.camera.current or _eyes.current


func _restore_previous_camera() -> void:
	if not is_instance_valid(_previous_camera):
		return
	# A seat that has left the tree has lost the view, and the engine has chosen any other camera.
	if not is_instance_valid(_eyes) or not _eyes.is_inside_tree() or _is_own_camera_current():
		_previous_camera.make_current()
	# Outside the tree a camera remembers that it was current, and takes the view when it returns.
	if is_instance_valid(_eyes) and is_instance_valid(_chase):
		_chase.camera.clear_current(false)
		_eyes.clear_current(false)


func _place_chase_camera() -> void:
	if not _chase:
		return
	var fit := _chase.fit_to_vehicle()
	_chase.spring_length = (
		maxf(camera_distance, fit.x) if _is_distance_automatic else camera_distance
	)
	_chase.height = maxf(camera_height, fit.y) if _is_height_automatic else camera_height


func _activate_camera() -> void:
	if inside_view:
		_eyes.make_current()
	else:
		_place_chase_camera()
		_chase.take_over()
	_update_driver_visibility()


func _update_driver_visibility() -> void:
	if is_instance_valid(driver) and driver.visual:
		driver.visual.visible = not (hides_driver or (_is_viewed and inside_view))


func _place_exits() -> void:
	if _exits.is_empty():
		return
	var own_side := exit_distance if position.x > 0.0 else -exit_distance
	var from_vehicle := transform.affine_inverse()
	_exits[0].position = from_vehicle * Vector3(own_side, 0.0, position.z)
	_exits[1].position = from_vehicle * Vector3(-own_side, 0.0, position.z)


# The peer that controls `user`. CONTROLLER_AUTHORITY is resolved here, because on the vehicle it
# would mean the vehicle's own authority, and not the driver's.
func _peer_of(user: KCC) -> int:
	if user.controller_peer == KCC.CONTROLLER_AUTHORITY:
		return user.get_multiplayer_authority()
	return user.controller_peer


# Gives the vehicle and the view to whoever controls the driver now.
func _follow_driver() -> void:
	if not (is_instance_valid(driver) and driver.is_inside_tree() and is_inside_tree()):
		return
	_driver_peer = _peer_of(driver)
	_set_viewed(driver.is_controlled_here() and driver.controller_peer != KCC.CONTROLLER_AI)
	_update_driver_visibility()
	if _is_server_or_offline():
		_vehicle.controller_peer = _driver_peer


func _on_drive_occupied(user: KCC) -> void:
	# A state may be loaded before this node or the driver is ready.
	if _exits.is_empty() or not _vehicle:
		return
	driver = user
	_is_driving_alone = false
	_has_had_driver = true
	_place_exits()
	if not user.is_node_ready():
		await user.ready
	if driver == user and not user.controller_changed.is_connected(_follow_driver):
		user.controller_changed.connect(_follow_driver)
		_follow_driver()


func _on_drive_vacated(_user: KCC) -> void:
	_forget_driver()


# Parks the vehicle and gives the view back. The driver, the seat or the vehicle may be in the
# middle of being freed.
func _forget_driver() -> void:
	if _exits.is_empty():
		return
	if is_instance_valid(driver):
		if driver.controller_changed.is_connected(_follow_driver):
			driver.controller_changed.disconnect(_follow_driver)
		if driver.visual:
			driver.visual.show()
	driver = null
	_set_viewed(false)
	if is_instance_valid(_vehicle) and (not is_inside_tree() or _is_server_or_offline()):
		_vehicle.controller_peer = NsVehicle.CONTROLLER_NONE
