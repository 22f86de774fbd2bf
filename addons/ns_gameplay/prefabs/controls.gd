extends RefCounted
## Reads the input map's actions for one player's device.
##
## [Input] merges all devices. So for one device, each event that an action is bound to is looked
## up by itself.

## For [member device]: the keyboard, the mouse and every pad.
const ANY := -1
## For [member device]: the keyboard and the mouse.
const KEYBOARD := -2

## [constant ANY], [constant KEYBOARD], or the number of a pad.
var device := ANY

# The time of the last call of get_stick_look(), in microseconds.
var _last_look_time := 0


## Whether an event comes from this device.
func accepts(event: InputEvent) -> bool:
	if device == ANY:
		return true
	var is_from_pad := event is InputEventJoypadButton or event is InputEventJoypadMotion
	return event.device == device if is_from_pad else device == KEYBOARD


## How far an action is pressed, from 0 to 1.
func get_strength(action: StringName) -> float:
	if device == ANY:
		return Input.get_action_strength(action)
	var dead_zone := InputMap.action_get_deadzone(action)
	return maxf(inverse_lerp(dead_zone, 1.0, _get_raw_strength(action)), 0.0)


func is_pressed(action: StringName) -> bool:
	return get_strength(action) > 0.0


## Four actions as a stick, with a round dead zone, as in [method Input.get_vector].
func get_vector(left: StringName, right: StringName, up: StringName, down: StringName) -> Vector2:
	if device == ANY:
		return Input.get_vector(left, right, up, down)
	var stick := Vector2(
		_get_raw_strength(right) - _get_raw_strength(left),
		_get_raw_strength(down) - _get_raw_strength(up)
	)
	var length := inverse_lerp(InputMap.action_get_deadzone(left), 1.0, stick.length())
	return stick.normalized() * clampf(length, 0.0, 1.0)


## The look stick's position times the real length of this frame. Call it once in each frame.
func get_stick_look(delta: float) -> Vector2:
	var now := Time.get_ticks_usec()
	var by_the_clock := minf((now - _last_look_time) / 1e6, 0.1)
	_last_look_time = now
	var real_delta := delta / Engine.time_scale if Engine.time_scale > 0.0 else by_the_clock
	var stick := get_vector(&"ns_look_left", &"ns_look_right", &"ns_look_up", &"ns_look_down")
	return stick * real_delta


## The pixels by which an event turns the look. A free mouse does so only while a button is held.
static func get_mouse_look(event: InputEvent) -> Vector2:
	var motion := event as InputEventMouseMotion
	if motion and (Input.mouse_mode == Input.MOUSE_MODE_CAPTURED or motion.button_mask):
		return motion.screen_relative
	return Vector2.ZERO


func _get_raw_strength(action: StringName) -> float:
	var strength := 0.0
	for event in InputMap.action_get_events(action):
		var own := float(_is_held(event)) if device == KEYBOARD else _get_pad_strength(event)
		strength = maxf(strength, own)
	return strength


func _is_held(event: InputEvent) -> bool:
	if event is InputEventMouseButton:
		return Input.is_mouse_button_pressed((event as InputEventMouseButton).button_index)
	var key := event as InputEventKey
	if key and key.physical_keycode != KEY_NONE:
		return Input.is_physical_key_pressed(key.physical_keycode)
	return key != null and Input.is_key_pressed(key.keycode)


func _get_pad_strength(event: InputEvent) -> float:
	var motion := event as InputEventJoypadMotion
	if motion:
		return Input.get_joy_axis(device, motion.axis) * signf(motion.axis_value)
	var button := event as InputEventJoypadButton
	return float(button != null and Input.is_joy_button_pressed(device, button.button_index))
