extends NsTest
## Accelerating, braking and turning, against what mechanics predicts.

const Garage := preload("garage.gd")


func test_the_tick_rate_changes_neither_the_sprint_nor_the_stop():
	add(Level.ground(1000.0))
	var times := []
	var distances := []
	for rate in [30, 60, 120]:
		await set_tick_rate(rate)
		var car = add(Garage.test_car())
		await seconds(1.0)
		car.throttle = 1.0
		times.append(0.0)
		while car.speed < 100.0 / 3.6:
			await ticks(1)
			times[-1] += 1.0 / rate
		car.throttle = 0.0
		await seconds(1.0)
		Garage.launch(car, 100.0 / 3.6)
		var start: Vector3 = car.position
		car.brake = 1.0
		await seconds(4.0)
		distances.append(start.distance_to(car.position))
		car.free()
	check_between(times.max() / times.min(), 1.0, 1.02)
	check_between(distances.max() / distances.min(), 1.0, 1.02)
	var at_full_grip := pow(100.0 / 3.6, 2.0) / (2.0 * Garage.GRAVITY)
	check_between(distances[1], at_full_grip, 1.1 * at_full_grip)


func test_a_wheel_in_the_air_spins_up_by_its_torque_over_its_inertia():
	var wheel = add(Garage.coasting_car()).get_wheels()[0]
	wheel.wheel_inertia = 1.7
	wheel.drive_torque = 100.0
	await seconds(1.0)
	check_near(wheel.spin, 58.8, 0.02 * 58.8)


func test_a_steered_wheel_rolls_at_its_own_ground_speed():
	add(Level.ground())
	var car = add(Garage.coasting_car())
	Garage.steer_directly(car)
	Garage.launch(car, 3.0)
	car.steer = 1.0
	await seconds(3.0)
	for wheel in car.get_wheels().slice(0, 2):
		var velocity = car.linear_velocity + car.angular_velocity.cross(car.basis * wheel.position)
		check_near(wheel.spin * Garage.RADIUS / velocity.length(), 1.0, 0.02)


func test_the_understeer_gradient_is_that_of_the_bicycle_model():
	add(Level.ground(400.0))
	var samples := []
	for speed in [5.0, 10.0]:
		var car = add(Garage.coasting_car())
		Garage.steer_directly(car)
		for wheel in car.get_wheels():
			wheel.tire.cornering_stiffness = 12.0 if wheel.position.z < 0.0 else 20.0
		Garage.launch(car, speed)
		for tick in 600:
			Garage.hold_circle(car, speed, 50.0)
			await ticks(1)
		samples.append(Vector2(car.acceleration.x / Garage.GRAVITY, car.steer * deg_to_rad(35.0)))
		car.free()
	var change: Vector2 = samples[1] - samples[0]
	check_near(change.y / change.x / (1.0 / 12.0 - 1.0 / 20.0), 1.0, 0.1)


func test_a_motorbike_leans_as_far_as_its_turn_asks():
	add(Level.ground())
	var bike = add(load("res://addons/ns_gameplay/vehicles/motorbike.tscn").instantiate())
	bike.engine.enabled = false
	Garage.launch(bike, 10.0)
	for tick in 1200:
		Garage.hold_circle(bike, 10.0, 30.0)
		await ticks(1)
	check_near(10.0 / -bike.angular_velocity.y, 30.0, 0.5)
	check_near(Garage.tilt(bike), rad_to_deg(atan(100.0 / (Garage.GRAVITY * 30.0))), 3.0)
	check(bike.basis.x.y < 0.0, "it leans into the turn")


func test_a_trailer_follows_at_the_angle_of_its_geometry():
	add(Level.ground())
	var car = add(Garage.coasting_car())
	var trailer = Garage.on_wheels(RigidBody3D.new(), [])
	trailer.mass = 1000.0
	trailer.position.z = 1.3 + 3.7
	add(trailer)
	for place in Garage.axles([1.3 + 4.0]):
		var wheel := NsVehicleSuspension.new()
		wheel.position = place
		car.add_child(wheel)
		wheel.set_physics_body(trailer)
	var hitch := PinJoint3D.new()
	hitch.position = Vector3(0.0, Garage.HEIGHT, 1.3)
	add(hitch)
	hitch.node_a = car.get_path()
	hitch.node_b = trailer.get_path()
	Garage.launch(car, 2.0)
	for tick in 1500:
		Garage.hold_circle(car, 2.0, 15.0)
		await ticks(1)
	check_eq(car.get_wheels().size(), 4)
	check_near(car.speed / -car.angular_velocity.y, 15.0, 0.5)
	check_near(rad_to_deg(car.basis.z.angle_to(trailer.basis.z)), 15.5, 1.5)
	var wheel = Garage.wheels(car)[4]
	check_near(trailer.to_local(wheel.global_position), Vector3(-0.8, -0.27, 0.3), 0.1)
	car.brake = 1.0
	await seconds(0.15)
	check(wheel.tire_force.x < -1000.0, "the trailer brakes with the car")


func test_wheels_carry_drive_steer_and_brake_a_plain_rigid_body():
	add(Level.ground())
	var cart = Garage.on_wheels(RigidBody3D.new())
	cart.mass = 100.0
	cart.linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
	var wheels := Garage.wheels(add(cart))
	await seconds(2.0)
	check_near(cart.position.y, Garage.HEIGHT, 0.002)
	for wheel in wheels:
		wheel.drive_torque = 20.0
	await seconds(2.0)
	var force := 80.0 / Garage.RADIUS - 0.012 * 100.0 * Garage.GRAVITY
	check_near(-cart.linear_velocity.z, 2.0 * force / 104.0, 0.05)
	for wheel in wheels:
		wheel.drive_torque = 0.0
		wheel.steer_angle = 0.2 if wheel.position.z < 0.0 else 0.0
	await seconds(1.0)
	check_near(-cart.angular_velocity.y, cart.linear_velocity.length() * tan(0.2) / 2.6, 0.02)
	for wheel in wheels:
		wheel.brake_torque = 100.0
	await seconds(3.0)
	check_near(cart.linear_velocity, Vector3.ZERO, 0.01)


func test_the_ai_laps_a_track_with_a_hairpin_ten_times_on_the_line():
	add(Level.ground(600.0))
	var path := Path3D.new()
	path.curve = Curve3D.new()
	# A hairpin of 10 m radius and a bend of 30 m, joined by two straights.
	for end in [
		[Vector3(0, 0, -60), 10.0, range(20, 161, 5)], [Vector3.ZERO, 30.0, range(160, 381, 5)]
	]:
		for degrees in end[2]:
			path.curve.add_point(
				end[0] + Vector3.LEFT.rotated(Vector3.DOWN, deg_to_rad(degrees)) * end[1]
			)
	path.curve.closed = true
	path.curve.bake_interval = 0.5
	path.position = Vector3(40.0, 0.0, 7.0)
	add(path)
	var car = add(Garage.car())
	var start := path.transform * path.curve.sample_baked_with_rotation(0.0)
	car.teleport(start.translated(Vector3.UP * Garage.HEIGHT))
	var ai := NsVehicleAI.new()
	ai.path = path
	car.add_child(ai)
	await seconds(1.0)
	check(ai.throttle > 0.5 and car.throttle == 0.0, "it drives only when asked")
	ai.driving = true
	var distance := 0.0
	var worst := 0.0
	while distance < 10.0 * path.curve.get_baked_length():
		await ticks(6)
		distance += car.speed / 10.0
		var place := path.to_local(car.position * Vector3(1.0, 0.0, 1.0))
		worst = maxf(worst, place.distance_to(path.curve.get_closest_point(place)))
	check_between(worst, 0.0, 1.5)
	path.free()
	await ticks(2)
	check_eq([car.throttle, car.steer], [0.0, 0.0])
