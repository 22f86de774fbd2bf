extends RefCounted
## The input actions of the ready-made scenes. To rebind one, define it in the project's input map.

const DEAD_ZONE := 0.2
## The keys of each action.
const KEYS: Dictionary[StringName, Array] = {
	&"ns_forward": [KEY_W, KEY_UP],
	&"ns_back": [KEY_S, KEY_DOWN],
	&"ns_left": [KEY_A, KEY_LEFT],
	&"ns_right": [KEY_D, KEY_RIGHT],
	&"ns_jump": [KEY_SPACE],
	&"ns_sprint": [KEY_SHIFT],
	&"ns_crouch": [KEY_C],
	&"ns_interact": [KEY_E],
	&"ns_next_action": [KEY_Q],
	&"ns_throw": [KEY_F],
	&"ns_look_back": [KEY_C],
	&"ns_throttle": [KEY_W, KEY_UP],
	&"ns_brake": [KEY_S, KEY_DOWN],
	&"ns_handbrake": [KEY_SPACE],
	&"ns_switch_view": [KEY_V],
	&"ns_recover": [KEY_R],
}
## The pad button of each action.
const BUTTONS: Dictionary[StringName, JoyButton] = {
	&"ns_jump": JOY_BUTTON_A,
	&"ns_sprint": JOY_BUTTON_LEFT_STICK,
	&"ns_crouch": JOY_BUTTON_B,
	&"ns_interact": JOY_BUTTON_X,
	&"ns_next_action": JOY_BUTTON_RIGHT_SHOULDER,
	&"ns_throw": JOY_BUTTON_LEFT_SHOULDER,
	&"ns_look_back": JOY_BUTTON_RIGHT_STICK,
	&"ns_handbrake": JOY_BUTTON_A,
	&"ns_switch_view": JOY_BUTTON_Y,
	&"ns_recover": JOY_BUTTON_BACK,
}
## The pad axis of each action, and the direction along that axis.
const AXES: Dictionary[StringName, Array] = {
	&"ns_forward": [JOY_AXIS_LEFT_Y, -1.0],
	&"ns_back": [JOY_AXIS_LEFT_Y, 1.0],
	&"ns_left": [JOY_AXIS_LEFT_X, -1.0],
	&"ns_right": [JOY_AXIS_LEFT_X, 1.0],
	&"ns_look_up": [JOY_AXIS_RIGHT_Y, -1.0],
	&"ns_look_down": [JOY_AXIS_RIGHT_Y, 1.0],
	&"ns_look_left": [JOY_AXIS_RIGHT_X, -1.0],
	&"ns_look_right": [JOY_AXIS_RIGHT_X, 1.0],
	&"ns_throttle": [JOY_AXIS_TRIGGER_RIGHT, 1.0],
	&"ns_brake": [JOY_AXIS_TRIGGER_LEFT, 1.0],
}


## Adds each action that the input map does not have. The project's settings are not changed.
static func add_missing() -> void:
	for action: StringName in KEYS.keys() + BUTTONS.keys() + AXES.keys():
		if not InputMap.has_action(action):
			InputMap.add_action(action, DEAD_ZONE)
			for event in _events_of(action):
				# Any device will do.
				event.device = -1
				InputMap.action_add_event(action, event)


static func _events_of(action: StringName) -> Array[InputEvent]:
	var events: Array[InputEvent] = []
	for code: Key in KEYS.get(action, []):
		var key := InputEventKey.new()
		key.physical_keycode = code
		events.append(key)
	if action in BUTTONS:
		var button := InputEventJoypadButton.new()
		button.button_index = BUTTONS[action]
		events.append(button)
	if action in AXES:
		var motion := InputEventJoypadMotion.new()
		motion.axis = AXES[action][0]
		motion.axis_value = AXES[action][1]
		events.append(motion)
	return events
