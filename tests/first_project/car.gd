extends NsVehicle


func _physics_process(_delta: float) -> void:
	throttle = Input.get_action_strength("ui_up")
	brake = Input.get_action_strength("ui_down")
	steer = Input.get_axis("ui_left", "ui_right")
	handbrake = Input.get_action_strength("ui_select")
