extends Node3D
## A bike that floats over the ground on a spring. I and K drive it, and J and L steer it.

const RADIUS := 0.5
const SPRING_LENGTH := 1.4
const GRAVITY := 9.8

# The inputs, each from -1 to 1.
var throttle := 0.0
var steering := 0.0
# The state, with the position and the rotation.
var velocity := Vector3.ZERO

@onready var _predicted: NsPredicted = $NsPredicted


func _physics_process(_delta: float) -> void:
	throttle = _axis(KEY_K, KEY_I)
	steering = _axis(KEY_L, KEY_J)


func _predicted_tick(delta: float) -> void:
	rotation.y = wrapf(rotation.y + steering * 1.8 * delta, -PI, PI)
	rotation.z = lerpf(rotation.z, steering * 0.4, 5.0 * delta)
	var forward := Vector3.FORWARD.rotated(Vector3.UP, rotation.y)
	var sideways := velocity.slide(forward).slide(Vector3.UP)
	var acceleration := forward * throttle * 14.0 - velocity * 0.6 - sideways * 3.0
	acceleration.y += _lift() - GRAVITY
	velocity += acceleration * delta
	_move(velocity * delta)


# The upward acceleration of the damped spring that reaches down to the ground.
func _lift() -> float:
	var tip := global_position + Vector3.DOWN * SPRING_LENGTH
	var ground := _predicted.intersect_ray(global_position, tip)
	if not ground:
		return 0.0
	var fraction: float = ground.fraction
	return maxf((1.0 - fraction) * 40.0 - velocity.y * 5.0, 0.0)


# Moves until something is in the way, and loses the part of the velocity that leads into that.
func _move(motion: Vector3) -> void:
	var hit := _predicted.cast_sphere(global_position, global_position + motion, RADIUS)
	if hit:
		var normal: Vector3 = hit.normal
		var fraction: float = hit.fraction
		motion = motion * fraction + motion.slide(normal) * (1.0 - fraction) + normal * 0.001
		velocity = velocity.slide(normal)
	global_position += motion


func _axis(negative: Key, positive: Key) -> float:
	var pressed := Input.is_physical_key_pressed
	return float(pressed.call(positive)) - float(pressed.call(negative))
