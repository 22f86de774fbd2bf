extends SpringArm3D
## Trails a vehicle, over walls and ceilings too, and comes nearer where something is in the way.

## How far it looks down, in radians.
const PITCH := -0.22
## How quickly it swings in behind, as a rate.
const FOLLOW_RATE := 5.0
## The cosine of the steepest ground on which the horizon is kept level.
const LEVEL_LIMIT := 0.9
## The sine of the angle from the vertical within which the nose gives no heading.
const UPRIGHT_LIMIT := 0.1

var vehicle: NsVehicle
## How far above the vehicle's origin it aims.
var height := 0.0

var _heading := Quaternion.IDENTITY

@onready var camera: Camera3D = $Camera


func _process(delta: float) -> void:
	if camera.current:
		_follow(1.0 - exp(-FOLLOW_RATE * delta))


## Goes straight behind the vehicle, and becomes the current camera.
func take_over() -> void:
	_follow(1.0)
	camera.make_current()


func _follow(weight: float) -> void:
	var pose := vehicle.get_global_transform_interpolated()
	var up := _ground_normal()
	var ahead := (-pose.basis.z).slide(up)
	if ahead.length() > UPRIGHT_LIMIT:
		var wanted := Basis.looking_at(ahead, up).get_rotation_quaternion()
		_heading = _heading.slerp(wanted, weight).normalized()
	var turned := Basis(_heading)
	global_transform = Transform3D(
		turned * Basis(Vector3.RIGHT, PITCH), pose.origin + turned.y * height
	)


func _ground_normal() -> Vector3:
	for wheel in vehicle.get_wheels():
		if wheel.in_contact and wheel.contact_normal.y < LEVEL_LIMIT:
			return wheel.contact_normal.normalized()
	return Vector3.UP
