@icon("../icons/keyboard_driver.svg")
class_name NsKeyboardDriver
extends Node
## Drives its parent [NsVehicle] from the keyboard, with no input map: WASD or the arrows, Space for
## the handbrake, Q and E for the gears, and R to get back on the wheels.
## [codeblock]
## extends Node3D
##
## const CAR := preload("res://addons/ns_gameplay/vehicles/sports_car.tscn")
##
## func start_test_drive() -> void:
##     var car: NsVehicle = CAR.instantiate()
##     car.add_child(NsKeyboardDriver.new())
##     add_child(car)
## [/codeblock]

@onready var _vehicle := get_parent() as NsVehicle


func _ready() -> void:
	if not _vehicle:
		push_error('NsKeyboardDriver "%s": its parent must be an NsVehicle.' % get_path())
		process_mode = PROCESS_MODE_DISABLED


func _physics_process(_delta: float) -> void:
	_vehicle.throttle = _strength(KEY_W, KEY_UP)
	_vehicle.brake = _strength(KEY_S, KEY_DOWN)
	_vehicle.steer = _strength(KEY_D, KEY_RIGHT) - _strength(KEY_A, KEY_LEFT)
	_vehicle.handbrake = float(Input.is_physical_key_pressed(KEY_SPACE))
	_vehicle.air_yaw = _vehicle.steer


func _unhandled_key_input(event: InputEvent) -> void:
	var key := event as InputEventKey
	if not key or not key.pressed or key.echo or not _vehicle.is_controlled_here():
		return
	match key.physical_keycode:
		KEY_E:
			_vehicle.shift_up()
		KEY_Q:
			_vehicle.shift_down()
		KEY_R:
			# With physics on its own thread, the space can be searched only in a physics tick.
			await get_tree().physics_frame
			if not _is_client():
				_vehicle.try_recover()


func _is_client() -> bool:
	var peer := multiplayer.multiplayer_peer
	if peer == null or peer.get_connection_status() == MultiplayerPeer.CONNECTION_DISCONNECTED:
		return false
	return not multiplayer.is_server()


# 1 while either key is held, and otherwise 0.
func _strength(key: Key, other_key: Key) -> float:
	return float(Input.is_physical_key_pressed(key) or Input.is_physical_key_pressed(other_key))
