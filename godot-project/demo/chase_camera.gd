extends Camera3D
## Trails its parent as if on a rope, and comes nearer where a wall is in the way.

@export var distance := 6.0
@export var height := 2.4

var _behind := Vector3.BACK

@onready var _target: PhysicsBody3D = get_parent()


func _physics_process(delta: float) -> void:
	var focus := _target.global_position + Vector3.UP * 1.2
	var tail := _target.global_basis.z.slide(Vector3.UP)
	_behind = _behind.lerp(tail, 1.0 - exp(-4.0 * delta)).normalized()
	var place := _target.global_position + _behind * distance + Vector3.UP * height
	var ray := PhysicsRayQueryParameters3D.create(focus, place, 1, [_target.get_rid()])
	var wall := get_world_3d().direct_space_state.intersect_ray(ray)
	if wall:
		place = focus.lerp(wall.position as Vector3, 0.9)
	if not place.is_equal_approx(focus):
		look_at_from_position(place, focus)
