extends KCC
## A first-person player. The node named "Camera" is its head, so the look turns it.

const MOUSE_SENSITIVITY := 0.0025
const STICK_SENSITIVITY := 3.0
## From the top of the capsule down to the eyes.
const BROW := 0.15

@onready var _interaction: NsInteractionComponent = %Interaction


func _process(delta: float) -> void:
	var stick := Input.get_vector(&"look_left", &"look_right", &"look_up", &"look_down")
	if stick:
		_turn(stick * STICK_SENSITIVITY * delta)
	head.position.y = lerpf(data.height - BROW, head.position.y, exp(-15.0 * delta))


func _physics_process(_delta: float) -> void:
	var stick := Input.get_vector(&"left", &"right", &"forward", &"back")
	set_input_direction(global_basis * Vector3(stick.x, 0, stick.y))
	set_input(&"sprint", Input.is_action_pressed(&"sprint"))
	set_input(&"crouch", Input.is_action_pressed(&"crouch"))
	if Input.is_action_just_pressed(&"jump"):
		jump()


func _unhandled_input(event: InputEvent) -> void:
	var motion := event as InputEventMouseMotion
	if motion and (Input.mouse_mode == Input.MOUSE_MODE_CAPTURED or motion.button_mask):
		_turn(motion.screen_relative * MOUSE_SENSITIVITY)
	elif event.is_action_pressed(&"interact"):
		_interaction.begin_interact()
	elif event.is_action_released(&"interact"):
		_interaction.end_interact()


func _turn(on_screen: Vector2) -> void:
	add_look_rotation(-Vector2(on_screen.y, on_screen.x))
