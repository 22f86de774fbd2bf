extends RefCounted
## Builders of test vehicles. Each returns a node that is not yet in the tree.

const RADIUS := 0.33
const GRAVITY := 9.8
## From the body's origin, which is its centre of mass, down to level ground.
const HEIGHT := 0.6
const CORNERS := [
	Vector3(-0.8, RADIUS - HEIGHT, -1.3),
	Vector3(0.8, RADIUS - HEIGHT, -1.3),
	Vector3(-0.8, RADIUS - HEIGHT, 1.3),
	Vector3(0.8, RADIUS - HEIGHT, 1.3),
]


## Gives `body` a box and default wheels, and stands it on the plane y = 0.
static func on_wheels(body: RigidBody3D, places := CORNERS) -> RigidBody3D:
	body.add_child(Level.collider(Vector3(1.7, 0.6, 4.0)))
	for place in places:
		var wheel := NsVehicleSuspension.new()
		wheel.position = place
		body.add_child(wheel, true)
	body.position.y = HEIGHT
	return body


## 1200 kg on default modules.
static func car(places := CORNERS) -> NsVehicle:
	return on_wheels(NsVehicle.new(), places)


## A car that is left to physics: no idle lock, no sleep, and a brake that only brakes.
static func test_car(places := CORNERS) -> NsVehicle:
	var vehicle := car(places)
	vehicle.can_sleep = false
	vehicle.idle_lock.enabled = false
	vehicle.controls.brake_reverses = false
	return vehicle


## A test car that rolls freely.
static func coasting_car() -> NsVehicle:
	var vehicle := test_car()
	vehicle.engine.enabled = false
	vehicle.aerodynamics.enabled = false
	for wheel in wheels(vehicle):
		wheel.tire.rolling_resistance = 0.0
	return vehicle


## Turns a node about the world's origin.
static func placed(node: Node3D, turn: Basis) -> Node3D:
	node.transform = Transform3D(turn) * node.transform
	return node


static func wheels(body: Node) -> Array:
	return body.get_children().filter(func(child): return child is NsVehicleSuspension)


## Sets a vehicle rolling along its nose.
static func launch(vehicle: NsVehicle, speed: float):
	vehicle.teleport(vehicle.global_transform, -vehicle.global_basis.z * speed)


## The angle between a body's up and the world's, in degrees.
static func tilt(body: Node3D) -> float:
	return rad_to_deg(body.global_basis.y.angle_to(Vector3.UP))


## The places of both wheels of an axle at each of `offsets` along the vehicle.
static func axles(offsets: Array) -> Array:
	var places := []
	for offset in offsets:
		places.append_array([-0.8, 0.8].map(func(x): return Vector3(x, RADIUS - HEIGHT, offset)))
	return places


## Makes the steering act at once and unaided.
static func steer_directly(vehicle: NsVehicle):
	vehicle.steering.response_time = 0.0
	vehicle.steering.return_time = 0.0
	vehicle.steering.counter_steer = 0.0
	vehicle.steering.speed_limit_mode = NsVehicleSteering.SPEED_LIMIT_NONE


## Drives the rear half of the wheels towards `speed`. Call it in every tick.
static func hold_speed(vehicle: NsVehicle, speed: float):
	var rear := vehicle.get_wheels().slice(vehicle.get_wheels().size() >> 1)
	var force := clampf(4.0 * (speed - vehicle.linear_velocity.length()), -3.0, 3.0) * vehicle.mass
	for wheel in rear:
		wheel.drive_torque = force * wheel.wheel_radius / rear.size()


## Steers towards a right-hand circle of `radius`. Call it in every tick.
static func hold_circle(vehicle: NsVehicle, speed: float, radius: float):
	hold_speed(vehicle, speed)
	vehicle.steer += (1.0 / radius + vehicle.angular_velocity.y / speed) / 10.0
