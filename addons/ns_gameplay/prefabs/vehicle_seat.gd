@icon("../icons/vehicle_seat.svg")
@abstract class_name NsVehicleSeat
extends NsSeat
## What [NsDriverSeat] and [NsPassengerSeat] share: the cameras, and the exits beside the vehicle.
##
## The parent is an [NsVehicle], and the seat is where the occupant's eyes go.
## [codeblock]
## extends NsVehicle
##
## func use_inside_views() -> void:
##     for seat: NsVehicleSeat in find_children("*", "NsVehicleSeat"):
##         seat.inside_view = true
## [/codeblock]

# gdlint: disable=load-constant-name
const _Actions := preload("actions.gd")
const _Cameras := preload("seat_cameras.gd")
const _ChaseCamera := preload("chase_camera.gd")
const _Controls := preload("controls.gd")
const _SceneCheck := preload("../scene_check.gd")
# How far the chase camera turns if no NsPlayer says: in radians for each pixel of the mouse, and
# in radians a second for a stick.
const _MOUSE_SENSITIVITY := 0.0025
const _STICK_SENSITIVITY := 3.0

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
## Looks through the occupant's eyes, not the chase camera. The player can switch.
@export var inside_view := false:
	set(value):
		inside_view = value
		if _is_viewed:
			_set_viewed(true)
## How far from the vehicle's middle the occupant gets out: on this side, or else on the other. If
## neither is safe and free, the nearest place that is will do.
@export_range(0.5, 5.0, 0.1, "suffix:m") var exit_distance := 1.6:
	set(value):
		exit_distance = value
		_place_exits()

# Whether the game has left each of the chase camera's settings alone. If so, the camera may go
# farther than that setting to fit the vehicle.
var _is_distance_automatic := true
var _is_height_automatic := true
# Whether a player at this machine looks through one of the seat's cameras.
var _is_viewed := false
# The occupant, while it is in the seat on this machine. A client gets its own player out before
# the server has freed the seat.
var _rider: KCC
var _cameras: _Cameras
var _controls := _Controls.new()
# The two places to get out: beside the seat's own door, and beside the other one.
var _exits: Array[Node3D] = []

@onready var _vehicle := get_parent() as NsVehicle
@onready var _chase: _ChaseCamera = get_node_or_null("Chase")
@onready var _eyes: Camera3D = get_node_or_null("Eyes")


func _ready() -> void:
	var kind := "NsDriverSeat" if self is NsDriverSeat else "NsPassengerSeat"
	if not (_chase and _eyes and has_node("Feet")):
		var scene := "prefabs/%s.tscn" % kind.trim_prefix("Ns").to_snake_case()
		_SceneCheck.refuse_bare(self, kind, scene)
		enabled = false
		return
	if not _vehicle:
		push_error('%s "%s": its parent must be an NsVehicle.' % [kind, get_path()])
		enabled = false
		process_mode = PROCESS_MODE_DISABLED
		return
	_Actions.add_missing()
	_cameras = _Cameras.new(_chase, _eyes)
	_join_vehicle()
	_add_exits()
	_set_up($Feet, _exits)


func _process(delta: float) -> void:
	if not _is_viewed:
		return
	var is_reading := is_reading_input()
	if is_reading and not _get_player():
		_turn_camera(_controls.get_stick_look(delta) * _STICK_SENSITIVITY)
	_chase.looks_back = is_reading and _controls.is_pressed(&"ns_look_back")
	if is_instance_valid(_rider):
		var look := _rider.get_look_rotation()
		_eyes.rotation = Vector3(look.x, look.y, 0.0)


func _physics_process(_delta: float) -> void:
	var sitter := _get_sitter()
	if sitter and sitter.is_node_ready():
		_set_rider(sitter if sitter.get_seat() == action.seat else null)
	_controls.device = _get_player().device if _get_player() else _Controls.ANY


func _notification(what: int) -> void:
	if what == NOTIFICATION_PARENTED and _is_set_up and get_parent() != _vehicle:
		_move_to_vehicle(get_parent() as NsVehicle)


func _unhandled_input(event: InputEvent) -> void:
	if not (is_reading_input() and _controls.accepts(event)):
		return
	if event.is_action_pressed(&"ns_switch_view"):
		inside_view = not inside_view
	elif not _get_player():
		_turn_camera(_Controls.get_mouse_look(event) * _MOUSE_SENSITIVITY)


## Whether this machine's keyboard and pad work the seat now.
func is_reading_input() -> bool:
	if not (_is_viewed and is_instance_valid(_rider)):
		return _is_viewed
	var player := _get_player()
	return _rider.active and _rider.input_enabled and (player == null or player.reads_input)


# Whether the occupant's visual is hidden in every view.
@abstract func _hides_rider() -> bool


# Called when the seat is ready under a vehicle, and when it has been moved to another one.
func _join_vehicle() -> void:
	_chase.vehicle = _vehicle
	_place_chase_camera()


# Called when the seat has a new rider, and when that has another controller.
func _follow_rider() -> void:
	if is_instance_valid(_rider) and _rider.is_inside_tree() and is_inside_tree():
		_set_viewed(_rider.is_controlled_here() and _rider.controller_peer != KCC.CONTROLLER_AI)


# The rider, if it is a ready-made player.
func _get_player() -> NsPlayer:
	return _rider as NsPlayer if is_instance_valid(_rider) else null


func _add_exits() -> void:
	for exit_name: String in ["OwnExit", "OtherExit"]:
		# A duplicate of a running seat has these nodes already.
		var exit := get_node_or_null(exit_name) as Node3D
		if not exit:
			exit = Marker3D.new()
			exit.name = exit_name
			add_child(exit)
		_exits.append(exit)
	_place_exits()


func _place_exits() -> void:
	if _exits.is_empty():
		return
	var own_side := exit_distance if position.x > 0.0 else -exit_distance
	var from_vehicle := transform.affine_inverse()
	_exits[0].position = from_vehicle * Vector3(own_side, 0.0, position.z)
	_exits[1].position = from_vehicle * Vector3(-own_side, 0.0, position.z)


# Called when the seat is given another parent. If that is no vehicle, the occupant gets out.
func _move_to_vehicle(vehicle: NsVehicle) -> void:
	var sitter := _get_sitter()
	_on_vacated(sitter)
	_vehicle = vehicle
	if not vehicle:
		process_mode = PROCESS_MODE_DISABLED
		enabled = false
		if sitter:
			action.release.call_deferred(sitter)
		return
	_join_vehicle()
	if sitter:
		_on_occupied(sitter)


# The old rider, the seat or the vehicle may be in the middle of being freed.
func _set_rider(rider: KCC) -> void:
	var before := _rider if is_instance_valid(_rider) else null
	if rider and rider == before:
		return
	if before:
		before.controller_changed.disconnect(_follow_rider)
		if before is NsPlayer:
			(before as NsPlayer).look_turned.disconnect(_on_look_turned)
		if before.visual:
			before.visual.show()
	_rider = rider
	_set_viewed(false)
	if rider:
		rider.controller_changed.connect(_follow_rider)
		if rider is NsPlayer:
			(rider as NsPlayer).look_turned.connect(_on_look_turned)
		_follow_rider()


# Switches the rider's viewport to the seat's cameras, or back to the camera from before.
func _set_viewed(is_viewed: bool) -> void:
	var was_viewed := _is_viewed
	_is_viewed = is_viewed
	if is_viewed:
		_place_chase_camera()
		var viewer: Node = _rider if is_instance_valid(_rider) else self
		_cameras.show_in(viewer.get_viewport(), inside_view)
	elif was_viewed:
		_cameras.give_view_back()
	_update_rider_visibility()


func _update_rider_visibility() -> void:
	if is_instance_valid(_rider) and _rider.visual:
		_rider.visual.visible = not (_hides_rider() or (_is_viewed and inside_view))


func _place_chase_camera() -> void:
	if not _chase:
		return
	var fit := _chase.fit_to_vehicle()
	_chase.spring_length = (
		maxf(camera_distance, fit.x) if _is_distance_automatic else camera_distance
	)
	_chase.height = maxf(camera_height, fit.y) if _is_height_automatic else camera_height


func _turn_camera(on_screen: Vector2) -> void:
	_on_look_turned(-Vector2(on_screen.y, on_screen.x))


func _on_look_turned(angles: Vector2) -> void:
	if not inside_view:
		_chase.turn(angles)


func _on_occupied(user: Node) -> void:
	if not _vehicle:
		return
	_place_exits()
	occupant = user as KCC
	# A state may be loaded before the occupant is ready.
	if occupant.is_node_ready():
		_set_rider(occupant)
	else:
		occupant.ready.connect(_on_occupant_ready, CONNECT_ONE_SHOT)
	super(user)


func _on_occupant_ready() -> void:
	_set_rider(_get_sitter())


func _on_vacated(user: Node) -> void:
	_set_rider(null)
	super(user)
