extends NsVehicle
## A crane, whose custom inputs move three NsVehicleArticulated parts and work the magnet.

## The first three are the parts' `input_index`.
enum CustomInput { TURN, LIFT, EXTEND, MAGNET }

## The pull on a load for each metre that it is from the magnet, in m/s², and its damping as a rate.
const STIFFNESS := 60.0
const DAMPING := 10.0
## The share of its spin that a load keeps in each tick.
const SPIN_KEPT := 0.9

var _is_magnet_on := false

@onready var _seat: NsDriverSeat = $DriverSeat
@onready var _hook: Node3D = %Hook
@onready var _field: Area3D = %Field
@onready var _glow: Node3D = %Glow


func _physics_process(_delta: float) -> void:
	# The magnet is switched off when its operator leaves.
	_is_magnet_on = _is_magnet_on and _seat.driver != null
	var gain := float(_seat.is_reading_input())
	set_custom_input(CustomInput.TURN, gain * Input.get_axis(&"crane_right", &"crane_left"))
	set_custom_input(CustomInput.LIFT, gain * Input.get_axis(&"crane_down", &"crane_up"))
	set_custom_input(CustomInput.EXTEND, gain * Input.get_axis(&"crane_out", &"crane_in"))
	set_custom_input(CustomInput.MAGNET, float(_is_magnet_on))
	_hook.global_basis = Basis.IDENTITY
	_glow.visible = get_custom_input(CustomInput.MAGNET) > 0.5
	if _glow.visible and multiplayer.is_server():
		_pull()


func _unhandled_input(event: InputEvent) -> void:
	if _seat.is_reading_input() and event.is_action_pressed(&"crane_magnet"):
		_is_magnet_on = not _is_magnet_on


func _pull() -> void:
	for body in _field.get_overlapping_bodies():
		var cargo := body as RigidBody3D
		if cargo and cargo is not NsVehicle:
			var gap := _field.global_position - cargo.global_position
			var pull := gap * STIFFNESS - cargo.linear_velocity * DAMPING - cargo.get_gravity()
			cargo.apply_central_force(pull * cargo.mass)
			cargo.angular_velocity *= SPIN_KEPT
			return
