@icon("../icons/player.svg")
class_name NsPlayer
extends KCC
## The script of [code]first_person_player.tscn[/code] and [code]third_person_player.tscn[/code].
##
## It walks, looks, uses and carries things, and leaves seats, on keyboard, mouse and pad. Online,
## name the node after the id of the peer that plays it, or set [member KCC.controller_peer] on the
## server. A script that extends it must call [code]super()[/code] from the virtual methods that it
## defines.
## [codeblock]
## extends Node3D
##
## func walk_in_cutscene(player: NsPlayer, duration: float) -> void:
##     player.reads_input = false
##     player.set_input_direction(Vector3.FORWARD)
##     await get_tree().create_timer(duration).timeout
##     player.reads_input = true
## [/codeblock]

## The player has turned the look with the mouse or a stick. [param angles] are the pitch and the
## yaw, in radians.
signal look_turned(angles: Vector2)
## [member reads_input] has been turned off.
signal input_stopped

## For [member device]: the keyboard, the mouse and every pad.
const DEVICE_ANY := _Controls.ANY
## For [member device]: the keyboard and the mouse only.
const DEVICE_KEYBOARD := _Controls.KEYBOARD
## The group that every player is in.
const GROUP := &"ns_players"

# gdlint: disable=load-constant-name
const _Actions := preload("actions.gd")
const _Controls := preload("controls.gd")
const _Mannequin := preload("mannequin.gd")
const _SceneCheck := preload("../scene_check.gd")
# The distance from the top of the capsule down to the eyes, in metres.
const _EYE_DEPTH := 0.15
# How quickly the eyes follow a crouch, per second.
const _EYE_FOLLOW_RATE := 15.0
# For how long a press to get up is remembered while the seat's action is not known, in seconds.
const _MAX_GET_UP_WAIT := 1.0
# How far a hand drags a mechanism for each radian that the look would have turned, in metres.
const _DRAG_DISTANCE := 0.8
# A player can change to a seat that is this far away, in metres.
const _SEAT_CHANGE_REACH := 20.0

## The device that this player reads. For split screen, give each player a different one.
@export_enum("Any:-1", "Keyboard and Mouse:-2", "Pad 0:0", "Pad 1:1", "Pad 2:2", "Pad 3:3")
var device: int = DEVICE_ANY:
	set(value):
		device = value
		_controls.device = value
		_give_device_to_prompt()
## If false, the player and any vehicle that it drives ignore the keys and the pad, and a script may
## give the input. Turn it off for a menu or a cutscene. Unlike [member KCC.input_enabled], a client
## can set it.
@export var reads_input := true:
	set(value):
		var has_stopped := reads_input and not value
		reads_input = value
		if has_stopped and interaction:
			_release_controls()
## Captures the mouse at the start and on a click, and frees it on [code]ui_cancel[/code].
## A free mouse turns the look only while a button is held.
@export var capture_mouse := true
## How far the look turns for each pixel that the mouse moves.
@export_range(0.01, 2.0, 0.001, "radians_as_degrees") var mouse_sensitivity := 0.0025
## How far the look turns in a second while the right stick is pushed all the way.
@export_range(10.0, 720.0, 1.0, "radians_as_degrees") var stick_sensitivity := 3.0
## If true, pushing the mouse or the stick away looks down.
@export var invert_pitch := false

var _controls := _Controls.new()
# For how many more seconds the prompt shows a message, which it does even in a seat.
var _message_left := 0.0
# For how many more seconds a press to get up waits for the seat's action to be known.
var _get_up_wait := 0.0
# How far the hand has dragged a mechanism since the last tick, in world space.
var _drag := Vector3.ZERO
var _wants_next_seat := false

## The component with which the player uses things.
@onready var interaction: NsInteractionComponent = get_node_or_null("%Interaction")
## The node with which the player carries things, or null if it has been deleted.
@onready var carrier := NsCarrier.of(self)
## The player's camera. It becomes the current one on the machine that plays this character.
@onready var camera: Camera3D = get_node_or_null("%Camera")
@onready var _prompt: Control = get_node_or_null("%Prompt")
@onready var _mannequin: _Mannequin = get_node_or_null("%Mannequin")
# Only the third-person player has a camera arm.
@onready var _arm := camera.get_parent() as SpringArm3D if camera else null


func _enter_tree() -> void:
	_Actions.add_missing()
	add_to_group(GROUP)
	# A node that is named after a peer's id is played by that peer.
	if controller_peer == CONTROLLER_AUTHORITY and name.is_valid_int() and name.to_int() > 0:
		controller_peer = name.to_int()


func _ready() -> void:
	if not (interaction and camera and head):
		_SceneCheck.refuse_bare(self, "NsPlayer", "prefabs/first_person_player.tscn")
		return
	interaction.require(_can_use_things, "Get up first")
	interaction.release_refused.connect(_on_release_refused)
	if _arm:
		_arm.add_excluded_object(get_rid())
		# With physics on its own thread, a new shape's size waits in a queue, which any getter empties.
		if _arm.shape:
			PhysicsServer3D.shape_get_type(_arm.shape.get_rid())
	if _arm and carrier:
		carrier.picked_up.connect(_on_picked_up)
		carrier.dropped.connect(_on_let_go)
		carrier.thrown.connect(_on_let_go)
	if device != DEVICE_ANY:
		_give_device_to_prompt()
	get_window().window_input.connect(_on_window_input)
	controller_changed.connect(_on_controller_changed)
	_on_controller_changed()


func _process(delta: float) -> void:
	head.position.y = lerpf(
		data.height - _EYE_DEPTH, head.position.y, exp(-_EYE_FOLLOW_RATE * delta)
	)
	if _prompt:
		_prompt.set_thread_safe(&"visible", get_seat() == null or _message_left > 0.0)
	_message_left -= delta
	if reads_input and is_local_player():
		_turn(_controls.get_stick_look(delta) * stick_sensitivity)


func _physics_process(delta: float) -> void:
	if _wants_next_seat:
		_wants_next_seat = false
		_take_next_seat()
	if not is_local_player():
		return
	if _get_up_wait > 0.0:
		_get_up_wait = 0.0 if _release_seats() else _get_up_wait - delta
	if not reads_input:
		return
	var stick := _controls.get_vector(&"ns_left", &"ns_right", &"ns_forward", &"ns_back")
	var right := head.global_basis.x
	set_input_direction(right * stick.x + right.cross(data.up_direction) * stick.y)
	set_input(&"sprint", _controls.is_pressed(&"ns_sprint"))
	set_input(&"crouch", _controls.is_pressed(&"ns_crouch"))
	set_input(&"jump_held", _controls.is_pressed(&"ns_jump"))
	if _drag and _is_dragging():
		interaction.send_data(_drag)
	_drag = Vector3.ZERO


func _unhandled_input(event: InputEvent) -> void:
	if not _comes_from_window(event):
		_handle(event)


## Whether a person at this machine plays this character.
func is_local_player() -> bool:
	return is_controlled_here() and controller_peer != CONTROLLER_AI


## Shows a short message to this player, in the prompt. The text is translated.
func show_message(text: String) -> void:
	var prompt := _prompt as NsInteractionPrompt
	if prompt:
		prompt.show_message(text)
		_message_left = prompt.message_time


## Moves to the next free [NsSeat] that has the same parent as the player's own, and whose
## conditions hold. Online, call it on the server or on the player's client.
func change_seat() -> void:
	var peer := multiplayer.multiplayer_peer
	var is_online := peer and peer.get_connection_status() == MultiplayerPeer.CONNECTION_CONNECTED
	if is_online and not multiplayer.is_server():
		_ask_to_change_seat.rpc_id(MultiplayerPeer.TARGET_PEER_SERVER)
	else:
		_wants_next_seat = true


@rpc("any_peer", "reliable")
func _ask_to_change_seat() -> void:
	var peer := controller_peer if controller_peer else get_multiplayer_authority()
	if multiplayer.is_server() and multiplayer.get_remote_sender_id() == peer and input_enabled:
		_wants_next_seat = true


# Inside a vehicle, every seat counts as within reach and sight.
func _take_next_seat() -> void:
	var own := NsSeat.of(self)
	if not own:
		return
	var sight_mask := interaction.sight_mask
	var reach := interaction.max_distance
	interaction.sight_mask = 0
	interaction.max_distance = _SEAT_CHANGE_REACH
	for seat in own.get_other_seats():
		if not seat.occupant and interaction.interact(seat).succeeded:
			break
	interaction.sight_mask = sight_mask
	interaction.max_distance = reach


# In split screen, the events of a captured mouse go only to the viewport in the middle of the
# window. So they are taken from the window.
func _comes_from_window(event: InputEvent) -> bool:
	var is_captured := Input.mouse_mode == Input.MOUSE_MODE_CAPTURED
	return device == DEVICE_KEYBOARD and is_captured and event is InputEventMouse


func _on_window_input(event: InputEvent) -> void:
	if is_inside_tree() and can_process() and _comes_from_window(event):
		_handle(event)


func _handle(event: InputEvent) -> void:
	if not (reads_input and is_local_player() and _controls.accepts(event)):
		return
	if event is InputEventMouseMotion:
		_turn(_Controls.get_mouse_look(event) * mouse_sensitivity)
	elif event.is_action_pressed(&"ns_jump") and not get_seat():
		jump()
	elif event.is_action_pressed(&"ns_interact"):
		_use_or_get_up()
	elif event.is_action_released(&"ns_interact"):
		_stop_using()
	elif event.is_action_pressed(&"ns_throw") and _is_carrying():
		carrier.throw()
	elif event.is_action_pressed(&"ns_next_action") and get_seat():
		change_seat()
	elif event.is_action_pressed(&"ns_next_action"):
		interaction.cycle_action()
	elif capture_mouse and event.is_action_pressed(&"ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif capture_mouse and event is InputEventMouseButton and event.is_pressed():
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _stop_using() -> void:
	if _is_dragging():
		interaction.send_data(Vector3.ZERO)
	interaction.end_interact()


func _release_controls() -> void:
	_stop_using()
	if is_inside_tree() and is_local_player():
		set_input_direction(Vector3.ZERO)
		set_input(&"sprint", false)
		set_input(&"crouch", false)
		set_input(&"jump_held", true)
	input_stopped.emit()


# A seated player can use only the other seats of its vehicle.
func _can_use_things(run: NsInteractionRun) -> bool:
	if not get_seat():
		return movement_mode != MODE_KNOCKED_DOWN
	var own := NsSeat.of(self)
	var seat := run.option.actor as NsSeat if run.option else null
	return own != null and seat != null and seat in own.get_other_seats()


func _is_carrying() -> bool:
	return is_instance_valid(carrier) and carrier.carried != null


func _is_dragging() -> bool:
	var run := interaction.get_run()
	var mechanism := NsMechanism.of(run.option.action) if run and run.option else null
	return mechanism != null and mechanism.control == NsMechanism.CONTROL_DRAG


func _use_or_get_up() -> void:
	if _release_seats():
		return
	var option := interaction.get_option()
	if get_seat():
		# A client can learn that it is seated a moment before it learns which action the seat is of.
		_get_up_wait = _MAX_GET_UP_WAIT
	elif _is_carrying() and not (option and option.enabled) and not interaction.is_busy():
		carrier.drop()
	else:
		interaction.begin_interact()


# Asks to leave each seat that the player has. Returns whether there was any.
func _release_seats() -> bool:
	var seats := interaction.get_seats()
	for seat in seats:
		seat.release(self)
	return not seats.is_empty()


# Turns the look by a motion on the screen, in radians. A hand that drags something takes that
# motion instead: up the screen is both up and away.
func _turn(on_screen: Vector2) -> void:
	if not on_screen:
		return
	if _is_dragging():
		var right := head.global_basis.x
		var up_and_away := data.up_direction + data.up_direction.cross(right)
		_drag += (right * on_screen.x - up_and_away * on_screen.y) * _DRAG_DISTANCE
		return
	var angles := Vector2(on_screen.y if invert_pitch else -on_screen.y, -on_screen.x)
	add_look_rotation(angles)
	look_turned.emit(angles)


func _give_device_to_prompt() -> void:
	var prompt := _prompt as NsInteractionPrompt
	if prompt:
		prompt.uses_keyboard = device < 0
		prompt.pad = device if device != DEVICE_KEYBOARD else NsInteractionPrompt.NO_PAD


func _on_picked_up(body: RigidBody3D) -> void:
	_arm.add_excluded_object(body.get_rid())


func _on_let_go(body: RigidBody3D) -> void:
	if body:
		_arm.remove_excluded_object(body.get_rid())


func _on_release_refused(_action: NsInteractionAction, message: String) -> void:
	show_message(message)


func _on_controller_changed() -> void:
	var is_local := is_local_player()
	if _mannequin:
		_mannequin.is_shadow_only = is_local and not _arm
	if is_local:
		camera.make_current()
		if capture_mouse and reads_input and device < 0:
			Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif camera.current:
		camera.clear_current()
