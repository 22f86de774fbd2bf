# meta-name: Player
# meta-description: Walks, jumps and looks round with the mouse
# meta-default: true
extends KCC

## How far the look turns for each pixel that the mouse moves, in radians.
## To look up and down too, set the character's head to a camera.
@export var mouse_sensitivity := 0.003


func _physics_process(_delta: float) -> void:
	# Replace the ui_ actions with the game's own.
	var stick := Input.get_vector(&"ui_left", &"ui_right", &"ui_up", &"ui_down")
	set_input_direction(global_basis * Vector3(stick.x, 0.0, stick.y))
	if Input.is_action_just_pressed(&"ui_accept"):
		jump()


func _unhandled_input(event: InputEvent) -> void:
	if not is_controlled_here():
		return
	if event is InputEventMouseButton:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event.is_action_pressed(&"ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		var turn := -(event as InputEventMouseMotion).screen_relative * mouse_sensitivity
		add_look_rotation(Vector2(turn.y, turn.x))
