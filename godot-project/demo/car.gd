extends NsVehicle
## A car that a [KCC] can get into, drive and leave.

var _driver: KCC

@onready var _drive: NsInteractionAction = $Use/Drive
@onready var _camera: Camera3D = $ChaseCamera


func _physics_process(_delta: float) -> void:
	throttle = Input.get_action_strength(&"forward")
	brake = Input.get_action_strength(&"back")
	steer = Input.get_axis(&"left", &"right")
	handbrake = Input.get_action_strength(&"jump")


func _input(event: InputEvent) -> void:
	if _driver and is_controlled_here() and event.is_action_pressed(&"interact"):
		get_viewport().set_input_as_handled()
		_drive.release(_driver)


func _on_drive_occupied(user: KCC) -> void:
	_driver = user
	user.attach_to($Seat)
	controller_peer = user.controller_peer
	_camera.make_current()


func _on_drive_vacated(user: KCC) -> void:
	_driver = null
	controller_peer = CONTROLLER_NONE
	_camera.clear_current()
	if user and user.is_inside_tree() and is_inside_tree():
		user.detach(_free_exit(user))


## The first place beside the car with room to stand, or else the air above it.
func _free_exit(user: KCC) -> Vector3:
	for exit: Node3D in $Exits.get_children():
		if user.can_fit_at(exit.global_position):
			return exit.global_position
	return global_position + Vector3.UP * 2.0
