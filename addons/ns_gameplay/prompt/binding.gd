extends RefCounted
## Names the key or pad button of an input action, for the device that the player last used.

## A stick must move this far to count as use of the pad, so that drift does not.
const STICK_THRESHOLD := 0.5
## The usual names of a pad's buttons, in the order of [enum JoyButton].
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
## The usual names of a pad's axes, in the order of [enum JoyAxis].
const AXES: Array[String] = ["Left stick", "Left stick", "Right stick", "Right stick", "LT", "RT"]
## Each key is a regular expression that matches the names of one brand's pads. Its value maps the
## usual names of the buttons to those that are printed on such a pad.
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

# Whether the player's last input came from a pad.
var _is_on_pad := false
# The entry of BRANDS for that pad.
var _brand_names := {}


## Notes which device an event came from. `pad` is the number of the player's pad, or -1 for any.
func notice(event: InputEvent, pad: int) -> void:
	var motion := event as InputEventJoypadMotion
	if event is InputEventKey or event is InputEventMouseButton:
		_is_on_pad = false
	elif event is InputEventJoypadButton or (motion and absf(motion.axis_value) > STICK_THRESHOLD):
		if pad in [-1, event.device]:
			_is_on_pad = true
			_brand_names = names_on(Input.get_joy_name(event.device))


## The name of the action's binding on the device in use, or else on any other device. It is empty
## if the action has no binding.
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
		if fallback.is_empty():
			fallback = _name_of(event)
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
		text = _brand_names.get(BUTTONS[button.button_index], BUTTONS[button.button_index])
	elif motion and motion.axis < AXES.size():
		text = _brand_names.get(AXES[motion.axis], AXES[motion.axis])
	elif key and key.physical_keycode and not key.keycode:
		var code := key.physical_keycode
		if DisplayServer.get_name() in DESKTOPS:
			code = DisplayServer.keyboard_get_label_from_physical(code)
		text = OS.get_keycode_string(code | key.get_modifiers_mask())
	return tr(text)
