extends Node
## Plays the demo with the keyboard and the mouse, and prints how each step went.
##
## With a display, [code]-- --pictures=<folder>[/code] saves a picture after each step.

const Player := preload("res://demo/player.gd")
## No step takes nearly this long, in seconds.
const PATIENCE := 15.0

@onready var _player: Player = $Main/Player
@onready var _car: NsVehicle = $Main/Car
@onready var _door: Node3D = $Main/Level/Door/Leaf
@onready var _interaction: NsInteractionComponent = $Main/Player/Interaction


func _ready() -> void:
	var steps: Array[Callable] = [
		_stands_on_the_ground,
		_walks_up_the_stairs,
		_is_stopped_by_the_door,
		_opens_the_door,
		_walks_to_the_car,
		_gets_in,
		_drives_down_the_ramp,
		_steers_left,
		_brakes,
		_gets_out,
	]
	for step in steps:
		var title := step.get_method().trim_prefix("_").replace("_", " ")
		if not await step.call():
			var places := [title, _player.global_position, _car.global_position]
			print("FAILED %s: the player is at %s, the car at %s" % places)
			get_tree().quit(1)
			return
		print("ok ", title)
		await _take_picture(title)
	get_tree().quit()


func _stands_on_the_ground() -> bool:
	await _wait(0.5)
	return _player.is_on_floor() and absf(_player.global_position.y) < 0.001


func _walks_up_the_stairs() -> bool:
	var falls: Array[bool] = []
	_player.left_ground.connect(falls.append.bind(true), CONNECT_ONE_SHOT)
	var has_arrived := await _hold(KEY_W, func() -> bool: return _player.global_position.z < -3.2)
	return has_arrived and falls.is_empty() and absf(_player.global_position.y - 1.8) < 0.001


func _is_stopped_by_the_door() -> bool:
	await _hold(KEY_W, _player.is_on_wall)
	var is_stopped := _player.data.get_hits().any(
		func(hit: KCCHit) -> bool: return hit.collider == _door
	)
	await _hold(KEY_S, func() -> bool: return _player.global_position.z > -4.8)
	return is_stopped and _prompt() == "Open"


func _opens_the_door() -> bool:
	await _tap(KEY_E)
	return await _until(func() -> bool: return is_equal_approx(_door.rotation.y, PI / 2))


func _walks_to_the_car() -> bool:
	if not await _hold(KEY_W, func() -> bool: return _player.global_position.z < -10.5):
		return false
	await _look_at(_car.global_position + Vector3.UP * 0.8)
	return await _hold(KEY_W, func() -> bool: return _prompt() == "Drive")


func _gets_in() -> bool:
	await _tap(KEY_E)
	return _player.get_seat() != null and _car.is_controlled_here()


func _drives_down_the_ramp() -> bool:
	var is_down := await _hold(KEY_W, func() -> bool: return _car.global_position.z < -45.0)
	var is_aboard := _player.global_position.distance_to(_car.global_position) < 1.5
	return is_down and is_aboard and _car.speed > 10.0 and absf(_car.global_position.y) < 0.2


func _steers_left() -> bool:
	return await _hold(KEY_A, func() -> bool: return _car.global_rotation.y > PI / 4)


func _brakes() -> bool:
	var start := _car.global_position
	var has_stopped := await _hold(KEY_S, func() -> bool: return _car.speed < 0.1)
	return has_stopped and _car.global_position.distance_to(start) < 20.0


func _gets_out() -> bool:
	await _tap(KEY_E)
	await _wait(1.0)
	await _look_at(_car.global_position + Vector3.UP * 0.8)
	var is_looking := (_player.head as Camera3D).current
	return _player.is_on_floor() and is_looking and not _car.is_controlled_here()


func _prompt() -> String:
	var option := _interaction.get_option()
	return option.prompt_text if option else ""


## Holds a key until `is_done` returns true. Returns whether it did in time.
func _hold(key: Key, is_done: Callable) -> bool:
	_send_key(key, true)
	var is_in_time := await _until(is_done)
	_send_key(key, false)
	await _wait(0.2)
	return is_in_time


func _tap(key: Key) -> void:
	_send_key(key, true)
	await _wait(0.1)
	_send_key(key, false)
	await _wait(0.1)


func _send_key(key: Key, is_pressed: bool) -> void:
	var event := InputEventKey.new()
	event.physical_keycode = key
	event.pressed = is_pressed
	Input.parse_input_event(event)


func _look_at(target: Vector3) -> void:
	var wanted := Basis.looking_at(target - _player.head.global_position).get_euler()
	var turn := Vector2(wanted.x, wanted.y) - _player.get_look_rotation()
	var event := InputEventMouseMotion.new()
	event.button_mask = MOUSE_BUTTON_MASK_RIGHT
	event.screen_relative = -Vector2(turn.y, turn.x) / Player.MOUSE_SENSITIVITY
	Input.parse_input_event(event)
	await _wait(0.1)


func _until(is_done: Callable) -> bool:
	for tick in int(PATIENCE * Engine.physics_ticks_per_second):
		await get_tree().physics_frame
		if is_done.call():
			return true
	return false


func _wait(seconds: float) -> void:
	await get_tree().create_timer(seconds, false, true).timeout


func _take_picture(title: String) -> void:
	for argument in OS.get_cmdline_user_args():
		if argument.begins_with("--pictures="):
			await RenderingServer.frame_post_draw
			var path := argument.trim_prefix("--pictures=").path_join(
				title.to_snake_case() + ".png"
			)
			get_viewport().get_texture().get_image().save_png(path)
