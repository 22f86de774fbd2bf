# meta-name: Driver
# meta-description: Drives, steers and brakes
# meta-default: true
extends NsVehicle


func _physics_process(_delta: float) -> void:
	# Replace the ui_ actions with the game's own.
	throttle = Input.get_action_strength(&"ui_up")
	brake = Input.get_action_strength(&"ui_down")
	steer = Input.get_axis(&"ui_left", &"ui_right")
	handbrake = Input.get_action_strength(&"ui_accept")
