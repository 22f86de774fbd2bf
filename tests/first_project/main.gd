extends Node3D
## A new user's first scene: holds the forward key, and opens the door that stops the player.


func _ready() -> void:
	Input.action_press("ui_up")
	await get_tree().create_timer(1.0).timeout
	_require($Player.is_on_wall() and $Player.position.z > -2.0, "the door stops the player")
	Input.action_press("ui_accept")
	await get_tree().create_timer(3.0).timeout
	_require($Frame/Door.open and $Player.position.z < -5.0, "the player goes through the door")
	_require(is_equal_approx($Player.data.kinematic_speed, 2.5), "the mud slows the player")
	_require($Car.speed > 5.0 and $Car.position.z < -10.0, "the car drives")
	get_tree().quit()


func _require(holds: bool, claim: String) -> void:
	if not holds:
		push_error("It is not so that %s." % claim)
