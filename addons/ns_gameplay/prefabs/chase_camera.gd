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
## How far below a ceiling the arm starts, in metres. It is more than the radius of the arm's shape.
const CEILING_GAP := 0.3

var vehicle: NsVehicle:
	set(value):
		vehicle = value
		clear_excluded_objects()
		if value:
			add_excluded_object(value.get_rid())
## How far above the vehicle's origin it aims.
var height := 0.0

var _heading := Quaternion.IDENTITY
# How far above the vehicle's origin the arm can start without being in or above a ceiling.
var _headroom := INF

@onready var camera: Camera3D = $Camera


func _ready() -> void:
	# With physics on its own thread, a new shape's size waits in a queue, which any getter empties.
	if shape:
		PhysicsServer3D.shape_get_type(shape.get_rid())


func _process(delta: float) -> void:
	if camera.current:
		_follow(1.0 - exp(-FOLLOW_RATE * delta))


func _physics_process(_delta: float) -> void:
	if camera.current:
		_measure_headroom()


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
		turned * Basis(Vector3.RIGHT, PITCH), pose.origin + turned.y * minf(height, _headroom)
	)


func _measure_headroom() -> void:
	var up := Basis(_heading).y
	var origin := vehicle.global_position
	var query := PhysicsRayQueryParameters3D.create(
		origin + up * CEILING_GAP, origin + up * (height + CEILING_GAP), collision_mask
	)
	query.exclude = [vehicle.get_rid()]
	var hit := get_world_3d().direct_space_state.intersect_ray(query)
	_headroom = origin.distance_to(hit.position) - CEILING_GAP if hit else INF


func _ground_normal() -> Vector3:
	for wheel in vehicle.get_wheels():
		if wheel.in_contact and wheel.contact_normal.y < LEVEL_LIMIT:
			return wheel.contact_normal.normalized()
	return Vector3.UP
