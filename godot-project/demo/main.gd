extends Node3D
## Captures the mouse, and shows the keys and the car's speed.

@onready var _player: KCC = $Player
@onready var _car: NsVehicle = $Car
@onready var _keys: Label = %Keys


func _ready() -> void:
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _process(_delta: float) -> void:
	if _player.get_seat():
		var keys := "%d km/h     W S  drive, brake     A D  steer     Space  handbrake     E  get out"
		_keys.text = keys % absf(_car.speed * 3.6)
	else:
		_keys.text = "W A S D  walk     Shift  sprint     Space  jump     C  crouch     E  use"


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif event is InputEventMouseButton and event.is_pressed():
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
