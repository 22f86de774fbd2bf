@icon("../icons/player.svg")
class_name NsPlayer
extends KCC
## The script of [code]first_person_player.tscn[/code] and [code]third_person_player.tscn[/code].
##
## It walks, looks, uses things and leaves seats, on keyboard, mouse and pad. Online, name the node
## after the id of the peer that plays it, or set [member KCC.controller_peer] on the server.
## A script that extends it must call [code]super()[/code] from the virtual methods that it defines.

# gdlint: disable=load-constant-name
const _Actions := preload("actions.gd")
const _Mannequin := preload("mannequin.gd")
const _SceneCheck := preload("../scene_check.gd")
# The distance from the top of the capsule down to the eyes, in metres.
const _EYE_DEPTH := 0.15
# How quickly the eyes follow a crouch, per second.
const _EYE_FOLLOW_RATE := 15.0
# For how long a press to get up is remembered while the seat's action is not known, in seconds.
const _MAX_GET_UP_WAIT := 1.0

## If false, the player and any vehicle that it drives ignore the keys and the pad. Turn it off
## while a menu is open, for example. Unlike [member KCC.input_enabled], a client can set it.
@export var reads_input := true:
	set(value):
		reads_input = value
		if not value and interaction:
			interaction.end_interact()
## Captures the mouse at the start and on a click, and frees it on [code]ui_cancel[/code].
## A free mouse turns the look only while a button is held.
@export var capture_mouse := true
## How far the look turns for each pixel that the mouse moves.
@export_range(0.01, 2.0, 0.001, "radians_as_degrees") var mouse_sensitivity := 0.0025
## How far the look turns in a second while the right stick is pushed all the way.
@export_range(10.0, 720.0, 1.0, "radians_as_degrees") var stick_sensitivity := 3.0
## If true, pushing the mouse or the stick away looks down.
@export var invert_pitch := false

# For how many more seconds the prompt shows a message, which it does even in a seat.
var _message_left := 0.0
# For how many more seconds a press to get up waits for the seat's action to be known.
var _get_up_wait := 0.0

## The component with which the player uses things.
@onready var interaction: NsInteractionComponent = get_node_or_null("%Interaction")
## The player's camera. It becomes the current one on the machine that plays this character.
@onready var camera: Camera3D = get_node_or_null("%Camera")
@onready var _prompt: Control = get_node_or_null("%Prompt")
@onready var _mannequin: _Mannequin = get_node_or_null("%Mannequin")
# Only the third-person player has a camera arm.
@onready var _arm := camera.get_parent() as SpringArm3D if camera else null


func _enter_tree() -> void:
	_Actions.add_missing()
	# A node that is named after a peer's id is played by that peer.
	if controller_peer == CONTROLLER_AUTHORITY and name.is_valid_int() and name.to_int() > 0:
		controller_peer = name.to_int()


func _ready() -> void:
	if not (interaction and camera and head):
		_SceneCheck.refuse_bare(self, "NsPlayer", "prefabs/first_person_player.tscn")
		return
	interaction.require(func() -> bool: return get_seat() == null, "Get up first")
	interaction.release_refused.connect(_on_release_refused)
	if _arm:
		_arm.add_excluded_object(get_rid())
		# With physics on its own thread, a new shape's size waits in a queue, which any getter empties.
		if _arm.shape:
			PhysicsServer3D.shape_get_type(_arm.shape.get_rid())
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
		var stick := Input.get_vector(
			&"ns_look_left", &"ns_look_right", &"ns_look_up", &"ns_look_down"
		)
		if stick:
			_turn(stick * stick_sensitivity * delta)


func _physics_process(delta: float) -> void:
	if not is_local_player():
		return
	if _get_up_wait > 0.0:
		_get_up_wait = 0.0 if _release_seats() else _get_up_wait - delta
	var stick := Input.get_vector(&"ns_left", &"ns_right", &"ns_forward", &"ns_back")
	var right := head.global_basis.x
	var direction := right * stick.x + right.cross(data.up_direction) * stick.y
	set_input_direction(direction if reads_input else Vector3.ZERO)
	set_input(&"sprint", reads_input and Input.is_action_pressed(&"ns_sprint"))
	set_input(&"crouch", reads_input and Input.is_action_pressed(&"ns_crouch"))


func _unhandled_input(event: InputEvent) -> void:
	if not (reads_input and is_local_player()):
		return
	var motion := event as InputEventMouseMotion
	if motion and (Input.mouse_mode == Input.MOUSE_MODE_CAPTURED or motion.button_mask):
		_turn(motion.screen_relative * mouse_sensitivity)
	elif event.is_action_pressed(&"ns_jump") and not get_seat():
		jump()
	elif event.is_action_pressed(&"ns_interact"):
		_use_or_get_up()
	elif event.is_action_released(&"ns_interact"):
		interaction.end_interact()
	elif event.is_action_pressed(&"ns_next_action"):
		interaction.cycle_action()
	elif capture_mouse and event.is_action_pressed(&"ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif capture_mouse and event is InputEventMouseButton and event.is_pressed():
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


## Whether a person at this machine plays this character.
func is_local_player() -> bool:
	return is_controlled_here() and controller_peer != CONTROLLER_AI


## Shows a short message to this player, in the prompt. The text is translated.
func show_message(text: String) -> void:
	var prompt := _prompt as NsInteractionPrompt
	if prompt:
		prompt.show_message(text)
		_message_left = prompt.message_time


func _use_or_get_up() -> void:
	if _release_seats():
		return
	if get_seat():
		# A client can learn that it is seated a moment before it learns which action the seat is of.
		_get_up_wait = _MAX_GET_UP_WAIT
	else:
		interaction.begin_interact()


# Asks to leave each seat that the player has. Returns whether there was any.
func _release_seats() -> bool:
	var seats := interaction.get_seats()
	for seat in seats:
		seat.release(self)
	return not seats.is_empty()


# Turns the look by a motion on the screen, in radians.
func _turn(on_screen: Vector2) -> void:
	add_look_rotation(Vector2(on_screen.y if invert_pitch else -on_screen.y, -on_screen.x))


func _on_release_refused(_action: NsInteractionAction, message: String) -> void:
	show_message(message)


func _on_controller_changed() -> void:
	var is_local := is_local_player()
	if _mannequin:
		_mannequin.is_shadow_only = is_local and not _arm
	if is_local:
		camera.make_current()
		if capture_mouse and reads_input:
			Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif camera.current:
		camera.clear_current()
