extends RefCounted
## The shipped vehicles and a hand-built one, for tests that try many at once.

const Garage := preload("garage.gd")

const ALL := [
	"hatchback", "sports_car", "drift_car", "off_roader", "truck", "motorbike", "hand_built", "kart"
]
## The vehicles are on this layer and do not look on it, so they can share one piece of road.
const LAYER := 2


## Adds the vehicle `id` under `parent`, standing on the plane y = 0 of `pose`.
static func spawn(parent: Node, id: String, pose := Transform3D()) -> NsVehicle:
	var scene: Node3D
	if id == "hand_built":
		scene = Garage.car()
	else:
		scene = load("res://addons/ns_gameplay/vehicles/%s.tscn" % id).instantiate()
	scene.transform = pose * scene.transform
	var vehicle: NsVehicle = scene if scene is NsVehicle else scene.get_node("Truck")
	vehicle.set_meta("id", id)
	for body in bodies(vehicle):
		body.collision_layer = LAYER
	parent.add_child(scene, true)
	return vehicle


## The vehicle, and its trailer if it has one.
static func bodies(vehicle: NsVehicle) -> Array:
	if vehicle.get_meta("id") == "truck":
		return [vehicle, vehicle.get_node("../Trailer")]
	return [vehicle]


static func remove(vehicle: NsVehicle):
	(vehicle.get_parent() if vehicle.get_meta("id") == "truck" else vehicle).free()


## The kinetic and potential energy of the vehicle, its wheels and its trailer, over their weight:
## the height in metres to which it would lift them.
static func energy_height(vehicle: NsVehicle) -> float:
	var energy := 0.0
	var weight := 0.0
	for body in bodies(vehicle):
		var state := PhysicsServer3D.body_get_direct_state(body.get_rid())
		var turning: Vector3 = body.angular_velocity
		energy += body.mass * body.linear_velocity.length_squared() / 2.0
		energy += turning.dot(state.inverse_inertia_tensor.inverse() * turning) / 2.0
		energy += body.mass * Garage.GRAVITY * (body.global_position + state.center_of_mass).y
		weight += body.mass * Garage.GRAVITY
	var wheels := vehicle.get_wheels()
	for wheel in wheels:
		energy += (
			0.04 * vehicle.mass / wheels.size() * pow(wheel.spin * wheel.wheel_radius, 2.0) / 2.0
		)
	return energy / weight


## `box`, a body from [method Level.box], as a triangle mesh of the same form.
static func as_mesh(box: StaticBody3D) -> StaticBody3D:
	var mesh := BoxMesh.new()
	mesh.size = box.get_child(0).shape.size
	var body := Level.faces(mesh.get_faces())
	body.transform = box.transform
	box.free()
	return body
