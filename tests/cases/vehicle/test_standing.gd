extends NsTest
## At rest: on slopes, on springs, and on ground that moves.

const Garage := preload("garage.gd")
const SLOPE := deg_to_rad(20.0)


func test_a_braked_car_holds_on_a_slope_facing_up_and_across():
	var cars := _on_a_slope(1.0)
	await seconds(4.0)
	var settled := cars.map(func(car): return car.transform)
	await seconds(60.0)
	for index in 2:
		check_near(cars[index].position, settled[index].origin, 0.002)
		check_near(cars[index].basis.z, settled[index].basis.z, deg_to_rad(0.05))


func test_a_braked_car_slides_down_a_slippery_slope_as_a_block_would():
	var cars := _on_a_slope(0.2)
	await seconds(1.0)
	var before := cars.map(func(car): return car.linear_velocity.length())
	await seconds(2.0)
	var expected := Garage.GRAVITY * (sin(SLOPE) - 0.2 * cos(SLOPE))
	for index in 2:
		var acceleration = (cars[index].linear_velocity.length() - before[index]) / 2.0
		check_near(acceleration, expected, 0.05 * expected)
		check_near(cars[index].get_wheels()[0].surface_friction, 0.2, 1e-6)


func test_a_sleeping_car_feels_a_change_of_its_gravity_or_constant_force():
	add(Level.ground())
	var changes := {gravity_scale = -1.0, constant_force = Vector3.UP * 30000}
	for property in changes:
		var car: NsVehicle = add(
			load("res://addons/ns_gameplay/vehicles/hatchback.tscn").instantiate()
		)
		await seconds(3.0)
		check(car.sleeping, property)
		var height := car.position.y
		car.set(property, changes[property])
		await seconds(1.0)
		check(car.position.y > height + 1.0, property)
		car.free()


func test_any_number_of_wheels_comes_to_rest_where_they_were_placed():
	add(Level.ground())
	var three := Garage.axles([1.0]) + [Vector3(0.0, Garage.RADIUS - Garage.HEIGHT, -1.6)]
	var layouts := [[-1.0, 1.6], [-1.6, 0.6, 1.5], [-1.8, -0.9, 0.7, 1.6]].map(Garage.axles)
	var cars := []
	for places in layouts + [three]:
		for frequency in [1.5, 3.0]:
			var car = Garage.test_car(places)
			car.position += Vector3(4.0 * cars.size(), 0.5, 0.0)
			for wheel in Garage.wheels(car):
				wheel.frequency = frequency
			cars.append(add(car))
	await seconds(3.0)
	for car in cars:
		check_near(car.linear_velocity, Vector3.ZERO, 0.001)
		for wheel in car.get_wheels():
			check_near(wheel.compression, 0.0, 0.001)


func test_the_bump_stops_catch_a_long_drop_without_a_bounce():
	add(Level.ground())
	var car = Garage.test_car()
	car.position.y += 3.0
	add(car)
	var lowest := INF
	var rebound := 0.0
	for tick in 180:
		await ticks(1)
		lowest = minf(lowest, car.position.y)
		rebound = maxf(rebound, car.linear_velocity.y)
	check_between(Garage.HEIGHT - lowest, 0.0, car.get_wheels()[0].travel + 0.005)
	check_between(rebound, 0.0, 0.3 * sqrt(2.0 * Garage.GRAVITY * 3.0))


func test_a_braked_car_rides_a_deck_that_gathers_speed():
	await _check_carried(
		func(time): return Transform3D(Basis(), Vector3.FORWARD * _eased(time, 3.0))
	)


func test_a_braked_car_rides_a_turntable():
	await _check_carried(func(time): return Transform3D(Basis(Vector3.UP, 0.3 * _eased(time, 1.0))))


func test_a_braked_car_rides_a_lift():
	await _check_carried(func(time): return Transform3D(Basis(), Vector3.UP * time))


func test_a_rigid_body_under_the_wheels_feels_them():
	var ice = add(Level.ground())
	var raft := RigidBody3D.new()
	raft.add_child(Level.collider(Vector3(6.0, 1.0, 40.0)))
	raft.mass = 3600.0
	raft.linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
	raft.position.y = 0.5
	ice.physics_material_override = PhysicsMaterial.new()
	ice.physics_material_override.friction = 0.0
	add(raft)
	var car = Garage.test_car()
	car.position.y += 1.0
	add(car)
	await seconds(1.0)
	car.throttle = 0.5
	await seconds(2.0)
	check(car.speed > 3.0)
	check_near(raft.linear_velocity.z, -car.linear_velocity.z / 3.0, 0.05)
	check_eq(car.get_wheels()[0].get_contact_body(), raft)


func _on_a_slope(friction: float) -> Array:
	var tilt := Basis(Vector3.RIGHT, SLOPE)
	var ground = Garage.placed(Level.ground(), tilt)
	ground.physics_material_override = PhysicsMaterial.new()
	ground.physics_material_override.friction = friction
	add(ground)
	var cars := [Garage.test_car(), Garage.test_car()]
	cars[1].position.x = 10.0
	cars[1].rotation.y = PI / 2.0
	for car in cars:
		car.brake = 1.0
		car.brakes.abs_enabled = false
		for wheel in Garage.wheels(car):
			wheel.tire.sliding_grip = 1.0
		add(Garage.placed(car, tilt))
	return cars


func _check_carried(pose_at: Callable):
	var deck := AnimatableBody3D.new()
	var collider := Level.collider(Vector3(30.0, 1.0, 30.0))
	collider.position.y = -0.5
	deck.add_child(collider)
	add(deck)
	var car = Garage.test_car()
	car.position.x = 5.0
	car.brake = 1.0
	add(car)
	await seconds(1.0)
	var spots: Array = car.get_wheels().map(func(wheel): return wheel.contact_point)
	var drift := 0.0
	for tick in 480:
		var pose := deck.global_transform
		deck.global_transform = pose_at.call(tick / 60.0)
		await ticks(1)
		for index in 4:
			drift = maxf(
				drift, car.get_wheels()[index].contact_point.distance_to(pose * spots[index])
			)
	check(deck.global_transform != Transform3D())
	check_between(drift, 0.0, 0.01)
	check_near(car.speed, 0.0, 0.03)


## How far something has gone that gains speed at 1 unit/s² up to `top`.
func _eased(time: float, top: float) -> float:
	return time * time / 2.0 if time < top else top * (time - top / 2.0)


func test_a_blow_wakes_a_parked_car_and_slides_it():
	add(Level.ground())
	var car = add(Garage.car())
	await seconds(3.0)
	check(car.sleeping)
	car.apply_central_impulse(Vector3.RIGHT * car.mass * 3.0)
	await seconds(2.0)
	# From 3 m/s it slides to a stop on tyres that grip with 0.85 to 1 g.
	check_between(car.position.x, 0.4, 0.6)
