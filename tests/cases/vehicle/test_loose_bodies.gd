extends MassTest
## Litter in the road, and light rigid bodies that carry a vehicle.

const Fleet := preload("fleet.gd")
const Garage := preload("garage.gd")
## The distance between two vehicles' lanes.
const LANE := 20.0


func test_a_box_is_only_a_jolt():
	await _check_litter(cuboid(Vector3.ONE * 0.3), 2.0, 16.0)


func test_a_brick_is_only_a_jolt():
	await _check_litter(cuboid(Vector3(0.22, 0.07, 0.1)), 3.0, 12.0)


func test_a_ball_is_only_a_jolt():
	await _check_litter(ball(0.3), 1.0, 8.0)
	await _check_litter(ball(0.11), 0.45, 12.0)


func test_a_heavy_block_is_kicked_aside_and_not_vaulted():
	await _check_litter(cuboid(Vector3.ONE * 0.3), 50.0, 28.0)


func test_a_slow_wheel_does_not_fire_a_ball_off():
	await _check_litter(ball(0.05), 0.06, 3.0)


func test_wheels_do_not_press_a_plank_into_the_ground():
	const THICKNESS := 0.05
	add(Level.ground())
	var planks := []
	for index in 8:
		var lane := Vector3.RIGHT * LANE * (index - 4)
		var car := Fleet.spawn(add(Node3D.new()), "hatchback", Transform3D(Basis(), lane))
		var place := lane + Vector3(-0.8, THICKNESS / 2.0, -2.2)
		var plank = add(_loose(cuboid(Vector3(2.5, THICKNESS, 0.25)), 8.0, place))
		plank.rotation.y = PI * index / 8.0
		planks.append(plank)
		Garage.launch(car, 4.0)
		car.brake = 1.0
	var lowest := THICKNESS
	for tick in 90:
		await ticks(1)
		for plank in planks:
			lowest = minf(lowest, plank.position.y)
	# The engine lets a resting body sink by up to 0.01 m.
	check_near(lowest, THICKNESS / 2.0, 0.01)


func test_a_loose_ramp_carries_a_car():
	add(Level.ground())
	var wedge := ConvexPolygonShape3D.new()
	var corners := PackedVector3Array()
	for x in [-1.5, 1.5]:
		corners.append_array([Vector3(x, 0, 2), Vector3(x, 0, -2), Vector3(x, 0.5, -2)])
	wedge.points = corners
	var ramp = add(_loose(wedge, 40.0, Vector3(0.0, 0.0, -5.0)))
	var car = add(Garage.coasting_car())
	await ticks(10)
	Garage.launch(car, 5.0)
	var highest := 0.0
	for tick in 90:
		await ticks(1)
		var wheel = car.get_wheels()[0]
		if wheel.get_contact_body() == ramp:
			highest = maxf(highest, wheel.contact_point.y)
	check_near(highest, 0.5, 0.06)
	check_near(ramp.position, Vector3(0.0, 0.0, -5.0), 0.2)


func test_a_car_tips_a_light_seesaw():
	add(Level.ground())
	var seesaw := _loose(cuboid(Vector3(3.0, 0.06, 8.0)), 80.0, Vector3(0.0, 0.4, -7.0))
	seesaw.rotation.x = 0.09
	_hinge(add(seesaw), null, seesaw.position)
	var car = add(Garage.test_car())
	var most_tilt := 0.0
	for tick in 330:
		Garage.hold_speed(car, 3.0)
		await ticks(1)
		most_tilt = maxf(most_tilt, Garage.tilt(car))
	check(car.position.z < -12.0, "the car has crossed")
	check(seesaw.rotation.x < -0.05, "the far end is down")
	check_between(most_tilt, 4.0, 12.0)


func test_a_bridge_of_light_planks_carries_and_feels_a_car():
	const PLANKS := 8
	add(Level.box(Vector3(9.0, 1.0, 20.0), Vector3(0.0, -0.5, 7.0)))
	add(Level.box(Vector3(9.0, 1.0, 40.0), Vector3(0.0, -0.5, -23.0 - PLANKS)))
	var planks := []
	for index in PLANKS:
		var place := Vector3(0.0, -0.05, -3.5 - index)
		var plank = add(_loose(cuboid(Vector3(3.0, 0.1, 0.9)), 20.0, place))
		_hinge(plank, planks[-1] if planks else null, place + Vector3.BACK * 0.5)
		planks.append(plank)
	_hinge(planks[-1], null, planks[-1].position + Vector3.FORWARD * 0.5)
	var car := Fleet.spawn(add(Node3D.new()), "off_roader")
	await seconds(1.0)
	Garage.launch(car, 4.0)
	var middle: RigidBody3D = planks[PLANKS >> 1]
	var unloaded := middle.position.y
	var lowest := unloaded
	var most_tilt := 0.0
	for tick in 300:
		car.throttle = 0.6 if car.speed < 4.0 else 0.0
		await ticks(1)
		lowest = minf(lowest, middle.position.y)
		most_tilt = maxf(most_tilt, Garage.tilt(car))
	check(car.position.z < -4.0 - PLANKS, "the car has crossed")
	check_near(car.position.y, 0.0, 0.1)
	check_between(unloaded - lowest, 0.02, 1.0)
	# The bridge sags by a metre, so its ends slope by atan(4 x 1 / 8), or 27 degrees.
	check_between(most_tilt, 0.0, 27.0)


func test_a_plank_on_a_ferry_moves_with_the_ferry():
	var ferry = add(_floating(Vector3(10.0, 1.0, 10.0), 50000.0))
	var plank = add(_loose(cuboid(Vector3(3.0, 0.04, 0.6)), 10.0, Vector3(0.0, 0.02, -1.3)))
	var car = add(Garage.test_car())
	await _check_carried(car, ferry)
	check_eq(car.get_wheels()[0].get_contact_body(), plank)


func test_a_light_deck_that_a_script_moves_carries_a_car():
	var deck = add(_floating(Vector3(10.0, 1.0, 10.0), 1.0))
	deck.custom_integrator = true
	await _check_carried(add(Garage.test_car()), deck)


## Brings `deck` up to 5 m/s under the braked `car`, which must keep its place on it.
func _check_carried(car: NsVehicle, deck: RigidBody3D):
	car.brake = 1.0
	for tick in 180:
		deck.linear_velocity = Vector3.RIGHT * clampf((tick - 30) / 24.0, 0.0, 5.0)
		await ticks(1)
	check_near(car.linear_velocity, Vector3.RIGHT * 5.0, 0.1)
	check_near(car.position.x, deck.position.x, 0.2)


## Lets every vehicle coast at a loose `shape` that lies in the way of its first wheel.
func _check_litter(shape: Shape3D, mass: float, speed: float):
	var level = add(Node3D.new())
	level.add_child(Level.ground(400.0))
	var height: float = shape.radius if shape is SphereShape3D else shape.size.y / 2.0
	var runs := []
	for id in Fleet.ALL:
		var lane := Vector3.RIGHT * LANE * (runs.size() - 4)
		var vehicle := Fleet.spawn(level, id, Transform3D(Basis(), lane))
		var wheel: Vector3 = vehicle.get_wheels()[0].global_position
		var litter := _loose(shape, mass, Vector3(wheel.x + 0.02, height, wheel.z - 2.0))
		litter.collision_mask |= Fleet.LAYER
		level.add_child(litter)
		runs.append({vehicle = vehicle, litter = litter, start = vehicle.global_position.y})
	await ticks(5)
	for run in runs:
		run.vehicle.gear = 0
		Garage.launch(run.vehicle, speed)
	await ticks(1)
	for run in runs:
		run.energy = Fleet.energy_height(run.vehicle)
		run.merge({gain = 0.0, rise = 0.0, tilt = 0.0, fastest = 0.0, lowest = height})
	for tick in 90:
		await ticks(1)
		for run in runs:
			run.gain = maxf(run.gain, Fleet.energy_height(run.vehicle) - run.energy)
			run.rise = maxf(run.rise, run.vehicle.global_position.y - run.start)
			run.tilt = maxf(run.tilt, Garage.tilt(run.vehicle))
			run.fastest = maxf(run.fastest, run.litter.linear_velocity.length())
			run.lowest = minf(run.lowest, run.litter.position.y)
	for run in runs:
		var id: String = run.vehicle.get_meta("id")
		check_between(run.gain, 0.0, 0.01, id)
		check_between(run.rise, 0.0, 0.25, id)
		check_between(run.tilt, 0.0, 12.0, id)
		# Even a perfectly elastic blow gives only twice the vehicle's speed.
		check_between(run.fastest, 0.0, 2.0 * speed, id)
		check_between(run.lowest, 0.0, height, id)
	level.free()


## Unlike [method MassTest.rigid], this has the default damping, and is not in the tree yet.
func _loose(shape: Shape3D, mass: float, position: Vector3) -> RigidBody3D:
	var body := RigidBody3D.new()
	body.add_child(Level.collider_of(shape))
	body.mass = mass
	body.position = position
	return body


## A box that can only slide sideways, with its top at y = 0.
func _floating(size: Vector3, mass: float) -> RigidBody3D:
	var body := _loose(cuboid(size), mass, Vector3.DOWN * size.y / 2.0)
	body.axis_lock_linear_y = true
	body.lock_rotation = true
	return body


## Joins `body` to `other`, or to the world, so that it turns about X at `place`.
func _hinge(body: RigidBody3D, other: RigidBody3D, place: Vector3):
	var joint := HingeJoint3D.new()
	joint.transform = Transform3D(Basis(Vector3.UP, PI / 2.0), place)
	joint.node_a = body.get_path()
	if other:
		joint.node_b = other.get_path()
	add(joint)
