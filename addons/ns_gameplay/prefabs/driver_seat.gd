@icon("../icons/driver_seat.svg")
class_name NsDriverSeat
extends NsInteractableActor
## The script of [code]driver_seat.tscn[/code], which makes its parent [NsVehicle] drivable.
##
## Put the scene where the driver's eyes go. The vehicle stays parked until a [KCC] uses it, and
## then takes that player's keyboard or pad. An [NsPlayer] gets out by itself; for any other
## character, call [method NsInteractionAction.release] on [member drive].

# gdlint: disable=load-constant-name
const _Actions := preload("actions.gd")
const _ChaseCamera := preload("chase_camera.gd")
const _SceneCheck := preload("../scene_check.gd")
# A vehicle that is faster than this cannot be put back on its wheels, in m/s.
const _RECOVERY_SPEED := 3.0
# The least time between two recoveries, in seconds.
const _RECOVERY_PERIOD := 1.5
# A recovered vehicle, or a driver with no room beside it, is put this much higher, in metres.
const _LIFT := Vector3.UP
# The driver gets out this far above the vehicle's origin, to clear uneven ground.
const _EXIT_CLEARANCE := Vector3.UP * 0.2

## How far behind the vehicle the chase camera is.
@export_range(1.0, 30.0, 0.1, "suffix:m") var camera_distance := 6.0:
	set(value):
		camera_distance = value
		_place_chase_camera()
## How far above the vehicle's origin the chase camera aims.
@export_range(0.0, 10.0, 0.1, "suffix:m") var camera_height := 1.5:
	set(value):
		camera_height = value
		_place_chase_camera()
## Looks through the driver's eyes, not the chase camera. The player can switch.
@export var inside_view := false:
	set(value):
		inside_view = value
		if _is_viewed:
			_show_view()
## How far from the vehicle's middle the driver gets out: on this side, or else on the other.
@export_range(0.5, 5.0, 0.1, "suffix:m") var exit_distance := 1.6
## Hides the driver's [member KCC.visual] while seated. The inside view always does.
@export var hides_driver := true
## Offline, in a scene with no other camera, the vehicle is driven with nobody in it.
@export var drives_alone := true

## Who sits here, or null.
var driver: KCC

var _is_viewed := false
var _is_alone := false
var _camera_before: Camera3D
var _recovery_wait := 0.0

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
	_chase.add_excluded_object(_vehicle.get_rid())
	_place_chase_camera()


func _process(_delta: float) -> void:
	if _eyes.current and is_instance_valid(driver):
		var look := driver.get_look_rotation()
		_eyes.rotation = Vector3(look.x, look.y, 0.0)


func _physics_process(delta: float) -> void:
	_recovery_wait -= delta
	_check_alone()
	if _is_viewed:
		var gain := float(is_reading_input())
		_vehicle.throttle = gain * Input.get_action_strength(&"ns_throttle")
		_vehicle.brake = gain * Input.get_action_strength(&"ns_brake")
		_vehicle.handbrake = gain * Input.get_action_strength(&"ns_handbrake")
		_vehicle.steer = gain * Input.get_axis(&"ns_left", &"ns_right")
		_vehicle.air_yaw = _vehicle.steer


func _unhandled_input(event: InputEvent) -> void:
	if not is_reading_input():
		return
	if event.is_action_pressed(&"ns_switch_view"):
		inside_view = not inside_view
	elif event.is_action_pressed(&"ns_recover"):
		if _decides():
			_recover()
		else:
			_ask_to_recover.rpc_id(MultiplayerPeer.TARGET_PEER_SERVER)


func _get_interaction_option(user: Node, _option: NsInteractionOption) -> bool:
	return user is KCC


## Whether this machine's keyboard and pad work the vehicle now.
func is_reading_input() -> bool:
	var player := driver as NsPlayer if is_instance_valid(driver) else null
	return _is_viewed and (player == null or player.reads_input)


@rpc("any_peer", "reliable")
func _ask_to_recover() -> void:
	if _vehicle and _decides() and multiplayer.get_remote_sender_id() == _vehicle.controller_peer:
		_recover()


func _recover() -> void:
	if _recovery_wait <= 0.0 and _vehicle.linear_velocity.length() < _RECOVERY_SPEED:
		_recovery_wait = _RECOVERY_PERIOD
		var heading := Basis(Vector3.UP, _vehicle.global_rotation.y)
		_vehicle.teleport(Transform3D(heading, _vehicle.global_position + _LIFT))


func _is_offline() -> bool:
	var peer := multiplayer.multiplayer_peer
	if peer == null or peer is OfflineMultiplayerPeer:
		return true
	return peer.get_connection_status() == MultiplayerPeer.CONNECTION_DISCONNECTED


func _decides() -> bool:
	return _is_offline() or multiplayer.is_server()


# The engine makes the first camera of a scene current, unless another asks to be.
func _check_alone() -> void:
	var has_view := _chase.camera.current or _eyes.current
	var is_free := _is_alone or _vehicle.controller_peer == NsVehicle.CONTROLLER_NONE
	var is_alone := drives_alone and has_view and is_free and not driver and _is_offline()
	if is_alone != _is_alone:
		_is_alone = is_alone
		_set_viewed(is_alone)
		_vehicle.controller_peer = (
			NsVehicle.CONTROLLER_AUTHORITY if is_alone else NsVehicle.CONTROLLER_NONE
		)


func _set_viewed(is_viewed: bool) -> void:
	if is_viewed == _is_viewed:
		return
	_is_viewed = is_viewed
	if is_viewed:
		_camera_before = get_viewport().get_camera_3d()
		_show_view()
	elif (_chase.camera.current or _eyes.current) and is_instance_valid(_camera_before):
		_camera_before.make_current()


func _place_chase_camera() -> void:
	if _chase:
		_chase.spring_length = camera_distance
		_chase.height = camera_height


func _show_view() -> void:
	if inside_view:
		_eyes.make_current()
	else:
		_chase.take_over()
	_show_driver()


func _show_driver() -> void:
	if is_instance_valid(driver) and driver.visual:
		driver.visual.visible = not (hides_driver or _is_viewed and inside_view)


# The first place beside the vehicle with room to stand, or else the air above it.
func _free_exit(user: KCC) -> Vector3:
	var side := exit_distance if position.x > 0.0 else -exit_distance
	for x: float in [side, -side]:
		var exit := _vehicle.to_global(Vector3(x, 0.0, position.z)) + _EXIT_CLEARANCE
		if user.can_fit_at(exit):
			return exit
	return _vehicle.global_position + Vector3.UP * position.y + _LIFT


# CONTROLLER_AUTHORITY would mean the vehicle's own authority, and not the driver's.
func _peer_of(user: KCC) -> int:
	if user.controller_peer == KCC.CONTROLLER_AUTHORITY:
		return user.get_multiplayer_authority()
	return user.controller_peer


func _on_drive_occupied(user: KCC) -> void:
	driver = user
	_is_alone = false
	_show_driver()
	if _decides():
		user.attach_to($Feet)
		_vehicle.controller_peer = _peer_of(user)
	_set_viewed(user.is_controlled_here() and user.controller_peer != KCC.CONTROLLER_AI)


# Either of the two may be on its way out of the game.
func _on_drive_vacated(user: KCC) -> void:
	driver = null
	_set_viewed(false)
	if not is_inside_tree() or _decides():
		_vehicle.controller_peer = NsVehicle.CONTROLLER_NONE
	if user and user.visual:
		user.visual.show()
	if user and user.is_inside_tree() and user.get_seat():
		user.detach(_free_exit(user) if is_inside_tree() else user.global_position + _LIFT)
