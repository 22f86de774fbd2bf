extends NetworkTest
## The ready-made scenes, and a keyboard and a pad to play them with.

const FIRST_PERSON := preload("res://addons/ns_gameplay/prefabs/first_person_player.tscn")
const THIRD_PERSON := preload("res://addons/ns_gameplay/prefabs/third_person_player.tscn")
const CAR := preload("res://addons/ns_gameplay/prefabs/car.tscn")
## The environment processor's default, in m/s.
const WALKING_SPEED := 5.0


# The runner's input stops at the test's own viewport.
func _input(event):
	for root in roots:
		root.push_input(event)


func make(scene: PackedScene, position := Vector3.ZERO) -> Node3D:
	var node: Node3D = scene.instantiate()
	node.position = position
	return node


func key(code: Key, is_pressed := true):
	var event := InputEventKey.new()
	event.physical_keycode = code
	event.pressed = is_pressed
	_send(event)


func button(index: JoyButton, is_pressed := true):
	var event := InputEventJoypadButton.new()
	event.button_index = index
	event.pressed = is_pressed
	_send(event)


func axis(index: JoyAxis, value: float):
	var event := InputEventJoypadMotion.new()
	event.axis = index
	event.axis_value = value
	_send(event)


func drag_mouse(pixels: Vector2):
	var event := InputEventMouseMotion.new()
	event.button_mask = MOUSE_BUTTON_MASK_RIGHT
	event.screen_relative = pixels
	_send(event)


## `control` is [method key] or [method button].
func hold(control: Callable, code: int, duration := 0.1):
	control.call(code, true)
	await seconds(duration)
	control.call(code, false)
	await ticks(2)


func camera_of(node: Node) -> Camera3D:
	return node.get_viewport().get_camera_3d()


func _send(event: InputEvent):
	Input.parse_input_event(event)
	Input.flush_buffered_events()
