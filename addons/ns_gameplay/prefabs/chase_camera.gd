extends SpringArm3D
## The camera that follows behind a vehicle, even one that drives on walls and ceilings. It moves
## nearer when something is in the way. The player can turn it, and it centres itself again.

## How far the camera looks down, in radians.
const PITCH := -0.22
## The lowest and the highest pitch that the player can turn it to, in radians.
const MIN_PITCH := -1.2
const MAX_PITCH := 0.25
## For how long the camera stays where the player has turned it, in seconds.
const CENTERING_DELAY := 1.5
## How quickly it then goes back, per second.
const CENTERING_RATE := 3.0
## A vehicle that is slower than this leaves the camera where it has been turned, in m/s.
const MIN_CENTERING_SPEED := 1.0
## How quickly the camera swings in behind the vehicle, per second.
const FOLLOW_RATE := 5.0
## The cosine of the steepest ground on which the horizon is kept level.
const MIN_LEVEL_COSINE := 0.9
## The sine of the angle from the vertical within which the nose gives no heading.
const MIN_HEADING_SINE := 0.1
## How far below a ceiling the arm starts, in metres. It is more than the radius of the arm's shape.
const CEILING_GAP := 0.3
## How far behind the tail of a long vehicle the camera stays, in metres.
const TAIL_GAP := 3.5
## The height of a car's roof, in metres. For each metre that a roof is higher, the camera aims two
## metres higher, so that the road shows above the roof.
const CAR_HEIGHT := 1.5

## The vehicle to follow.
var vehicle: NsVehicle:
	set(value):
		vehicle = value
		fit_to_vehicle()
## How far above the vehicle's origin the camera aims, in metres.
var height := 0.0
## If true, the camera is in front of the vehicle, and looks back.
var looks_back := false
## Whether a camera in another viewport shows this one's view.
var is_copied := false

# The vehicle and its trailers, which are never in the way.
var _own_bodies: Array[RID] = []
# The direction in which the camera looks, before its pitch. It lags behind the vehicle's.
var _heading := Quaternion.IDENTITY
# How far above the vehicle's origin the arm can start without being in or above a ceiling.
var _headroom := INF
# The pitch and the yaw by which the player has turned the camera, and the seconds since then.
var _turned := Vector2.ZERO
var _time_since_turn := 0.0

@onready var camera: Camera3D = $Camera


func _ready() -> void:
	# With physics on its own thread, a new shape's size waits in a queue, which any getter empties.
	if shape:
		PhysicsServer3D.shape_get_type(shape.get_rid())


func _process(delta: float) -> void:
	if not (camera.current or is_copied):
		return
	_time_since_turn += delta
	if _time_since_turn > CENTERING_DELAY and absf(vehicle.speed) > MIN_CENTERING_SPEED:
		_turned *= exp(-CENTERING_RATE * delta)
	_follow(1.0 - exp(-FOLLOW_RATE * delta))


func _physics_process(_delta: float) -> void:
	if camera.current or is_copied:
		_measure_headroom()


## Goes straight behind the vehicle.
func go_behind() -> void:
	_turned = Vector2.ZERO
	_follow(1.0)


## Turns the camera round the vehicle by a pitch and a yaw, in radians.
func turn(angles: Vector2) -> void:
	if angles:
		_time_since_turn = 0.0
		_turned.x = clampf(_turned.x + angles.x, MIN_PITCH - PITCH, MAX_PITCH - PITCH)
		_turned.y = wrapf(_turned.y + angles.y, -PI, PI)


## Lets the arm pass through the vehicle and its trailers. Returns the distance, as x, and the
## height, as y, that the camera needs in order to look over them.
func fit_to_vehicle() -> Vector2:
	clear_excluded_objects()
	_own_bodies.clear()
	var tail := 0.0
	var roof := 0.0
	for body in _vehicle_and_trailers():
		add_excluded_object(body.get_rid())
		_own_bodies.append(body.get_rid())
		var bounds := bounds_of(body)
		# A trailer is measured as if it stood straight behind the vehicle.
		var offset := Vector3.ZERO
		if body != vehicle:
			offset = vehicle.to_local(body.global_position)
		tail = maxf(tail, Vector2(offset.x, offset.z).length() + bounds.end.z)
		roof = maxf(roof, offset.y + bounds.end.y)
	return Vector2(tail + TAIL_GAP, 2.0 * roof - CAR_HEIGHT)


## The box round the collision shapes of a body, in its own space.
static func bounds_of(body: RigidBody3D) -> AABB:
	var bounds := AABB()
	for child in body.get_children():
		var collider := child as CollisionShape3D
		if collider and collider.shape and not collider.disabled:
			bounds = bounds.merge(collider.transform * collider.shape.get_debug_mesh().get_aabb())
	return bounds


func _vehicle_and_trailers() -> Array[RigidBody3D]:
	if not is_instance_valid(vehicle):
		return []
	var bodies: Array[RigidBody3D] = [vehicle]
	if not vehicle.is_inside_tree():
		return bodies
	for wheel: NsVehicleSuspension in vehicle.find_children(
		"*", "NsVehicleSuspension", true, false
	):
		var body := wheel.physics_body
		if is_instance_valid(body) and body.is_inside_tree() and body not in bodies:
			bodies.append(body)
	return bodies


# Moves to the vehicle, and turns the fraction `weight` of the way to its heading.
func _follow(weight: float) -> void:
	var pose := vehicle.get_global_transform_interpolated()
	var up := _up_direction()
	var ahead := (-pose.basis.z).slide(up)
	if ahead.length() > MIN_HEADING_SINE:
		var wanted := Basis.looking_at(ahead, up).get_rotation_quaternion()
		_heading = _heading.slerp(wanted, weight).normalized()
	var heading_basis := Basis(_heading)
	var angles := Vector3(PITCH, PI, 0.0)
	if not looks_back:
		angles = Vector3(PITCH + _turned.x, _turned.y, 0.0)
	global_transform = Transform3D(
		heading_basis * Basis.from_euler(angles),
		pose.origin + heading_basis.y * minf(height, _headroom)
	)


func _measure_headroom() -> void:
	var up := Basis(_heading).y
	var origin := vehicle.global_position
	var query := PhysicsRayQueryParameters3D.create(
		origin + up * CEILING_GAP, origin + up * (height + CEILING_GAP), collision_mask
	)
	query.exclude = _own_bodies
	var hit := get_world_3d().direct_space_state.intersect_ray(query)
	_headroom = origin.distance_to(hit.position) - CEILING_GAP if hit else INF


# The camera's up direction: the world's on ground that is nearly level, and otherwise the ground's.
func _up_direction() -> Vector3:
	for wheel in vehicle.get_wheels():
		if wheel.in_contact and wheel.contact_normal.y < MIN_LEVEL_COSINE:
			return wheel.contact_normal.normalized()
	return Vector3.UP
