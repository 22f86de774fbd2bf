extends AnimatableBody3D
## A platform that goes to and fro, or turns. The server moves it; its NsNetworkBody does the rest.

## From where it is placed to its other stop.
@export var travel := Vector3.ZERO
## The time there and back, with a rest at each stop.
@export_range(1.0, 60.0, 0.1, "suffix:s") var period := 8.0
@export_range(-360.0, 360.0, 1.0, "radians_as_degrees") var turn_speed := 0.0

var _time := 0.0

@onready var _start := transform


func _physics_process(delta: float) -> void:
	if multiplayer.is_server():
		_time += delta
		var share := smoothstep(0.15, 0.85, pingpong(2.0 * _time / period, 1.0))
		transform = _start.rotated_local(Vector3.UP, turn_speed * _time).translated(travel * share)
