extends RefCounted
## Names the key or pad button of an input action, for the device that the player last used.

## A stick must move this far to count as use of the pad, so that drift does not.
const STICK_THRESHOLD := 0.5
## In the order of [enum JoyButton].
const BUTTONS: Array[String] = [
	"A",
	"B",
	"X",
	"Y",
	"Back",
	"Guide",
	"Start",
	"LS",
	"RS",
	"LB",
	"RB",
	"Up",
	"Down",
	"Left",
	"Right"
]
## In the order of [enum JoyAxis].
const AXES: Array[String] = ["Left stick", "Left stick", "Right stick", "Right stick", "LT", "RT"]
## A pattern of pad names, and what such pads print in place of the names above.
const BRANDS: Dictionary[String, Dictionary] = {
	"(?i)playstation|dualshock|dualsense|ps[345]":
	{
		"A": "Cross",
		"B": "Circle",
		"X": "Square",
		"Y": "Triangle",
		"Back": "Share",
		"Start": "Options",
		"LS": "L3",
		"RS": "R3",
		"LB": "L1",
		"RB": "R1",
		"LT": "L2",
		"RT": "R2",
	},
	"(?i)nintendo|switch|joy-con":
	{
		"A": "B",
		"B": "A",
		"X": "Y",
		"Y": "X",
		"Back": "-",
		"Start": "+",
		"LB": "L",
		"RB": "R",
		"LT": "ZL",
		"RT": "ZR",
	},
}
## The display servers that know the keyboard's layout.
const DESKTOPS: Array[String] = ["Windows", "macOS", "X11", "Wayland"]

var _is_on_pad := false
var _renamed := {}


## Notes which device an event came from. `pad` is the player's, or -1 for any.
func notice(event: InputEvent, pad: int) -> void:
	var motion := event as InputEventJoypadMotion
	if event is InputEventKey or event is InputEventMouseButton:
		_is_on_pad = false
	elif event is InputEventJoypadButton or (motion and absf(motion.axis_value) > STICK_THRESHOLD):
		if pad in [-1, event.device]:
			_is_on_pad = true
			_renamed = names_on(Input.get_joy_name(event.device))


## The binding for the device in use, else any other; empty if the action has none.
func describe(action: StringName, uses_keyboard: bool, pad: int) -> String:
	if not InputMap.has_action(action):
		return ""
	var fallback := ""
	for event in InputMap.action_get_events(action):
		var is_pad := event is InputEventJoypadButton or event is InputEventJoypadMotion
		if is_pad and pad != -1 and event.device not in [-1, pad]:
			continue
		if is_pad == (_is_on_pad or not uses_keyboard):
			return _name_of(event)
		fallback = fallback if fallback else _name_of(event)
	return fallback


## What the pad of this name calls its buttons, where that differs from the usual.
static func names_on(pad_name: String) -> Dictionary:
	for pattern in BRANDS:
		if RegEx.create_from_string(pattern).search(pad_name):
			return BRANDS[pattern]
	return {}


func _name_of(event: InputEvent) -> String:
	var button := event as InputEventJoypadButton
	var motion := event as InputEventJoypadMotion
	var key := event as InputEventKey
	var text := event.as_text()
	if button and button.button_index < BUTTONS.size():
		text = _renamed.get(BUTTONS[button.button_index], BUTTONS[button.button_index])
	elif motion and motion.axis < AXES.size():
		text = _renamed.get(AXES[motion.axis], AXES[motion.axis])
	elif key and key.physical_keycode and not key.keycode:
		var code := key.physical_keycode
		if DisplayServer.get_name() in DESKTOPS:
			code = DisplayServer.keyboard_get_label_from_physical(code)
		text = OS.get_keycode_string(code | key.get_modifiers_mask())
	return tr(text)
