## Our nodes and the engine's, each with the least script that drives it in circles.

## A BARE mover has our node's body and script, but nothing finds its way: it costs what the engine
## takes for any mover.
enum Make { OURS, ENGINE, BARE }

const Garage := preload("res://cases/vehicle/garage.gd")
## In radians a second, which at 5 m/s is a circle of 3 m.
const TURN := 5.0 / 3.0
const CRUISE := 8.0


class OurWalker:
	extends KCC
	var heading := Vector3.ZERO

	func _physics_process(delta: float):
		heading = heading.rotated(Vector3.UP, TURN * delta)
		set_input_direction(heading)


class EngineWalker:
	extends CharacterBody3D
	var heading := Vector3.ZERO

	func _physics_process(delta: float):
		heading = heading.rotated(Vector3.UP, TURN * delta)
		velocity = heading * 5.0 + Vector3.UP * (velocity.y - 9.8 * delta)
		move_and_slide()


class BareWalker:
	extends CharacterBody3D
	var heading := Vector3.ZERO

	func _physics_process(delta: float):
		heading = heading.rotated(Vector3.UP, TURN * delta)
		if heading:
			position += heading * 5.0 * delta


class OurCar:
	extends NsVehicle

	func _physics_process(_delta: float):
		throttle = clampf(CRUISE - linear_velocity.length(), 0.0, 0.6)


class EngineCar:
	extends VehicleBody3D

	func _physics_process(_delta: float):
		engine_force = 3000.0 * clampf(CRUISE - linear_velocity.length(), 0.0, 0.6)


class BareCar:
	extends RigidBody3D

	func _physics_process(_delta: float):
		apply_central_force(mass * Vector3.UP.cross(linear_velocity))


static func walker(make: Make, heading: Vector3) -> PhysicsBody3D:
	var body: PhysicsBody3D = [OurWalker, EngineWalker, BareWalker][make].new()
	body.heading = heading
	if make != Make.OURS:
		var collider := CollisionShape3D.new()
		collider.shape = CapsuleShape3D.new()
		collider.shape.radius = 0.35
		collider.shape.height = 1.8
		collider.position.y = 0.9
		body.add_child(collider)
	return body


## Cars pass through each other, so that both kinds drive for the whole run.
static func car(make: Make) -> RigidBody3D:
	var body: RigidBody3D = [_our_car, _engine_car, _bare_car][make].call()
	body.collision_layer = 2
	return body


static func _our_car() -> RigidBody3D:
	var body := Garage.on_wheels(OurCar.new())
	body.steer = 0.7
	return body


static func _engine_car() -> RigidBody3D:
	var body := Garage.on_wheels(EngineCar.new(), [])
	body.mass = 1200.0
	for corner in Garage.CORNERS:
		var wheel := VehicleWheel3D.new()
		wheel.position = corner
		wheel.wheel_radius = Garage.RADIUS
		wheel.suspension_stiffness = 50.0
		wheel.suspension_max_force = 20_000.0
		wheel.use_as_steering = corner.z > 0.0
		wheel.use_as_traction = corner.z < 0.0
		body.add_child(wheel)
		wheel.steering = 0.3 * int(wheel.use_as_steering)
	return body


## It flies in circles, clear of the hills.
static func _bare_car() -> RigidBody3D:
	var body := Garage.on_wheels(BareCar.new(), [])
	body.get_child(0).position.y = 4.0
	body.gravity_scale = 0.0
	body.linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
	body.linear_velocity = Vector3.FORWARD * CRUISE
	return body
