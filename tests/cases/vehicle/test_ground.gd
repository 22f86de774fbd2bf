extends NsTest
## Rolling over gaps, kerbs, seams and loops.

const Garage := preload("garage.gd")


func test_a_wheel_bridges_a_slot():
	add(Level.box(Vector3(9.0, 1.0, 10.0), Vector3(0.0, -0.5, 2.0)))
	add(Level.box(Vector3(9.0, 1.0, 10.0), Vector3(0.0, -0.5, -8.2)))
	var car = add(Garage.coasting_car())
	Garage.launch(car, 1.0)
	var wheel = car.get_wheels()[0]
	var lowest := INF
	for tick in 360:
		var pose: Transform3D = wheel.global_transform
		await ticks(1)
		lowest = minf(lowest, (pose * (Vector3.UP * wheel.compression)).y)
	check_near(Garage.RADIUS - lowest, 0.016, 0.005)
	check(car.position.z < -5.0, "the car goes on")


func test_mounting_a_kerb_neither_rolls_the_car_nor_gives_it_energy():
	add(Level.ground())
	add(Level.box(Vector3(30.0, 0.24, 200.0), Vector3(18.0, 0.0, 0.0)))
	var car = Garage.coasting_car()
	car.inertia = Vector3(1600.0, 1900.0, 400.0)
	car.rotation.y = deg_to_rad(-20.0)
	Garage.launch(add(car), 50.0 / 3.6)
	await ticks(2)
	var before := _energy(car)
	var most := 0.0
	var tilt := 0.0
	for tick in 180:
		await ticks(1)
		most = maxf(most, _energy(car))
		tilt = maxf(tilt, Garage.tilt(car))
	check_near(car.position.y, Garage.HEIGHT + 0.12, 0.005)
	check_between(tilt, 1.0, 15.0)
	check_between(most / before, 0.99, 1.01)


func test_the_load_is_steady_at_speed_over_a_long_box_and_a_flat_mesh():
	add(Level.box(Vector3(10.0, 1.0, 1000.0), Vector3(0.0, -0.5, 0.0)))
	var faces := PackedVector3Array()
	for x in range(16, 24, 2):
		for z in range(-500, 500, 2):
			for corner in [[0, 0], [2, 0], [2, 2], [0, 0], [2, 2], [0, 2]]:
				faces.append(Vector3(x + corner[0], 0.0, z + corner[1]))
	add(Level.faces(faces))
	var wheels := []
	for x in [0.0, 20.0]:
		var car = Garage.coasting_car()
		car.position += Vector3(x, 0.0, 495.0)
		Garage.launch(add(car), 30.0)
		wheels.append_array(car.get_wheels())
	await seconds(2.0)
	var worst := 0.0
	for tick in 1800:
		await ticks(1)
		for wheel in wheels:
			worst = maxf(worst, absf(wheel.load / (300.0 * Garage.GRAVITY) - 1.0))
	check_between(worst, 0.0, 0.01)


func test_anti_gravity_carries_a_car_round_a_loop_and_along_a_ceiling():
	var ring := range(97).map(
		func(index): return Vector2(0.0, 10.0) + Vector2(0.0, -10.0).rotated(-TAU * index / 96.0)
	)
	var profiles := [ring, [Vector2(9.0, 0.0)] + ring.slice(0, 49) + [Vector2(200.0, 20.0)]]
	var cars := []
	for profile in profiles:
		var x := 20.0 * cars.size()
		var faces := PackedVector3Array()
		for index in profile.size() - 1:
			for corner in [[0, -5], [1, -5], [1, 5], [0, -5], [1, 5], [0, 5]]:
				var point: Vector2 = profile[index + corner[0]]
				faces.append(Vector3(x + corner[1], point.y, point.x))
		add(Level.faces(faces))
		var car = Garage.coasting_car()
		car.anti_gravity.enabled = true
		car.position += Vector3(x, 0.08, 0.0)
		Garage.launch(add(car), 8.0)
		cars.append(car)
	var highest := 0.0
	var lost_contacts := 0
	for tick in 480:
		await ticks(1)
		highest = maxf(highest, cars[0].position.y)
		for car in cars:
			Garage.hold_speed(car, 8.0)
			lost_contacts += (
				car.get_wheels().filter(func(wheel): return not wheel.in_contact).size()
			)
	check_eq(lost_contacts, 0)
	check_near(highest, 20.0 - Garage.HEIGHT, 0.2)
	check(cars[0].position.y < 3.0, "it is round")
	check_near(Garage.tilt(cars[1]), 180.0, 1.0)
	check(cars[1].position.z > 20.0, "it is along the ceiling")


func _energy(car: NsVehicle) -> float:
	var turning: Vector3 = car.angular_velocity * car.basis
	var energy := (
		car.mass * car.linear_velocity.length_squared() + turning.dot(turning * car.inertia)
	)
	for wheel in car.get_wheels():
		energy += 0.04 * 300.0 * pow(wheel.spin * Garage.RADIUS, 2.0)
	return energy / 2.0 + car.mass * Garage.GRAVITY * (car.position.y - Garage.HEIGHT)
