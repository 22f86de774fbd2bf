extends KCC
## A first-person player with pockets. The keys are on the screen.

const LOOK_SPEED := 0.003

var items: Array[String] = ["plank"]

@onready var _interaction: NsInteractionComponent = $Interaction


func _ready() -> void:
	_interaction.require(func() -> bool: return get_seat() == null, "Get out first")
	($Camera as Camera3D).current = is_controlled_here()
	($Keys as Label).visible = is_controlled_here()
	# A game would have this action in its project settings.
	if not InputMap.has_action(&"interact"):
		var key := InputEventKey.new()
		key.physical_keycode = KEY_F
		InputMap.add_action(&"interact")
		InputMap.action_add_event(&"interact", key)


func _physics_process(_delta: float) -> void:
	var keys := Vector3(_axis(KEY_A, KEY_D), 0.0, _axis(KEY_W, KEY_S))
	set_input_direction(global_basis * keys.limit_length())


func _unhandled_input(event: InputEvent) -> void:
	if not is_controlled_here():
		return
	if event.is_action_pressed(&"interact"):
		_interaction.begin_interact()
	elif event.is_action_released(&"interact"):
		_interaction.end_interact()
	elif event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		var motion := (event as InputEventMouseMotion).screen_relative
		add_look_rotation(-Vector2(motion.y, motion.x) * LOOK_SPEED)
	elif event is InputEventMouseButton:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event is InputEventKey and event.is_pressed() and not event.is_echo():
		_on_key((event as InputEventKey).physical_keycode)


func is_alive() -> bool:
	return true


func has_item(item: String) -> bool:
	return item in items


func add_item(item: String) -> bool:
	items.append(item)
	return true


func _on_key(key: Key) -> void:
	match key:
		KEY_TAB:
			_interaction.cycle_action(1)
		KEY_1, KEY_2, KEY_3:
			_interaction.send_data(key - KEY_0)
		KEY_X:
			for seat in _interaction.get_seats():
				seat.release(self)
		KEY_ESCAPE:
			Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


func _axis(negative: Key, positive: Key) -> float:
	return (
		float(Input.is_physical_key_pressed(positive))
		- float(Input.is_physical_key_pressed(negative))
	)
