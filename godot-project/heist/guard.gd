extends KCC
## Walks his round, and looks where he is going. A thrown vase knocks him out for a while.

## How far he sees, in metres, and how far to each side, in radians.
const SIGHT_RANGE := 10.0
const SIGHT_ANGLE := 0.6
const EYE_HEIGHT := 1.6

@export var patrol: Path3D


func _physics_process(_delta: float) -> void:
	($Visual/Torch as Node3D).visible = movement_mode != MODE_KNOCKED_DOWN
	if is_controlled_here():
		var curve := patrol.curve
		var walked := curve.get_closest_offset(patrol.to_local(global_position))
		var ahead := curve.sample_baked(fmod(walked + 1.0, curve.get_baked_length()))
		set_input_direction(global_position.direction_to(patrol.to_global(ahead)))


## A burglar who crouches behind a counter is out of sight.
func can_see(burglar: KCC) -> bool:
	var eye := global_position + Vector3.UP * EYE_HEIGHT
	var chest := burglar.global_position + Vector3.UP * burglar.data.height * 0.8
	var is_ahead := (chest - eye).slide(Vector3.UP).angle_to(-global_basis.z) < SIGHT_ANGLE
	if movement_mode == MODE_KNOCKED_DOWN or not is_ahead or eye.distance_to(chest) > SIGHT_RANGE:
		return false
	var ray := PhysicsRayQueryParameters3D.create(eye, chest, 1, [get_rid(), burglar.get_rid()])
	return get_world_3d().direct_space_state.intersect_ray(ray).is_empty()
