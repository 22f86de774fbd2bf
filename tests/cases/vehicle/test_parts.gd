extends NsTest
## Wheels' visuals, loose wheels, and the parts that follow a vehicle.

const Garage := preload("garage.gd")


func test_a_wheel_places_steers_and_spins_its_visual():
	add(Level.ground())
	var car = Garage.coasting_car()
	var wheels := Garage.wheels(car)
	# Turned round and scaled, as a mesh for both sides would be.
	wheels[1].rotation.y = PI
	for wheel in wheels:
		wheel.add_child(Node3D.new())
		wheel.get_child(0).scale = Vector3.ONE * 2.0
	Garage.launch(add(car), 1.0)
	await ticks(30)
	await frames(1)
	for wheel in wheels:
		var top: Vector3 = wheel.get_child(0).global_basis.y
		check_near(top, Vector3.UP.rotated(Vector3.LEFT, 0.5 / Garage.RADIUS) * 2.0, 0.15)
	car.steer = 1.0
	car.position.y += 5.0
	await seconds(0.5)
	var visual: Node3D = wheels[0].get_child(0)
	check_near(visual.position, Vector3.DOWN * wheels[0].travel, 1e-4)
	check(wheels[0].steer_angle > 0.4)
	check_near(
		visual.basis.x / 2.0, Vector3.RIGHT.rotated(Vector3.DOWN, wheels[0].steer_angle), 1e-3
	)


func test_a_detached_wheel_rolls_away_and_can_be_put_back():
	add(Level.ground())
	var car = add(Garage.test_car())
	var wheel = car.get_wheels()[0]
	var visual := Node3D.new()
	wheel.add_child(visual)
	var signals := [record(car.wheel_detached), record(car.wheel_reattached)]
	Garage.launch(car, 8.0)
	await ticks(5)
	var saved: PackedByteArray = car.save_state()
	wheel.detach_wheel()
	wheel.detach_wheel()
	car.brake = 1.0
	await seconds(2.5)
	check(wheel.detached and not wheel.in_contact)
	check(visual.global_position.distance_to(wheel.global_position) > 3.0)
	check_between(visual.global_position.y, 0.05, 0.5, "it is on the ground")
	wheel.reattach_wheel()
	await seconds(3.0)
	check_near(visual.position, Vector3.ZERO, 0.005)
	check_near(Garage.tilt(car), 0.0, 0.2)
	check_eq(signals, [[[wheel]], [[wheel]]])
	wheel.detach_wheel()
	car.load_state(saved)
	check(not wheel.detached)


func test_wheels_come_and_go_at_run_time():
	add(Level.ground())
	var car = add(Garage.car())
	await seconds(3.0)
	var added := Garage.axles([0.0]).map(
		func(place):
			var wheel := NsVehicleSuspension.new()
			wheel.position = place
			car.add_child(wheel)
			return wheel
	)
	await seconds(1.0)
	check_near(added[0].load, 1200.0 * Garage.GRAVITY / 6.0, 20.0)
	for wheel in car.get_wheels():
		wheel.queue_free()
	await seconds(1.0)
	check_near(car.position.y, 0.3, 0.03, "it lies on its box")


func test_each_interior_kind_shows_its_value():
	add(Level.ground())
	var car = add(Garage.test_car())
	var parts := []
	for kind in 7:
		var part := NsVehicleInterior.new()
		part.kind = kind
		part.full_angle = 1.0
		part.smoothing_time = 0.0
		part.position = Vector3.ONE
		car.add_child(part)
		parts.append(part)
	parts[0].set_script(
		script_from("extends NsVehicleInterior\nfunc _get_drive_value(v): return v.mass")
	)
	parts[0].full_scale = 2400.0
	car.throttle = 0.8
	car.brake = 0.05
	car.handbrake = 0.02
	car.steer = -0.3
	await seconds(2.0)
	await frames(1)
	var expected := [0.5, car.rpm / 6500.0, car.speed / 70.0, -0.3, 0.8, 0.05, 0.02]
	check(car.speed > 3.0)
	for kind in 7:
		check_near(parts[kind].rotation.z, expected[kind], 0.005, str(kind))
		check_near(parts[kind].position, Vector3.ONE, 1e-6)


func test_an_articulated_part_follows_its_input_and_is_saved():
	add(Level.ground())
	var car = add(Garage.car())
	var arm := NsVehicleArticulated.new()
	arm.input_index = 2
	var boom := NsVehicleArticulated.new()
	boom.motion = NsVehicleArticulated.MOTION_SLIDE
	boom.axis = Vector3.AXIS_Z
	boom.position.y = 1.0
	arm.add_child(boom)
	car.add_child(arm)
	car.set_custom_input(2, 1.0)
	car.set_custom_input(0, 0.5)
	await seconds(1.0)
	check_near(arm.rotation.x, 0.5, 1e-4)
	check_near(boom.position, Vector3(0.0, 1.0, 0.25), 1e-4)
	car.set_custom_input(2, 0.0)
	var saved: PackedByteArray = car.save_state()
	car.set_custom_input(2, 1.0)
	await seconds(2.0)
	check_near(arm.travel, 1.0, 1e-6, "it stops at its limit")
	car.load_state(saved)
	check_near(arm.rotation.x, 0.5, 1e-4)


func test_visual_wheels_roll_by_their_radius_and_steer():
	add(Level.ground())
	var car = add(Garage.coasting_car())
	var wheels := [NsVehicleWheel.new(), NsVehicleWheel.new()]
	wheels[0].mesh = SphereMesh.new()
	wheels[1].radius = 2.0
	wheels[1].max_steer_angle = 0.4
	wheels.map(car.add_child)
	Garage.launch(car, 0.5)
	await seconds(1.0)
	check_near(wheels[0].rotation.x, -1.0, 0.03)
	check_near(wheels[1].rotation.x, -0.25, 0.01)
	car.steer = 1.0
	await seconds(0.5)
	check_near(wheels[1].rotation.y, -0.4, 1e-3)


func test_a_static_wheel_rolls_as_far_as_it_is_moved():
	var cart = add(Node3D.new())
	cart.rotation.y = 1.0
	var wheels := [NsVehicleStaticWheel.new(), NsVehicleStaticWheel.new()]
	wheels[0].mesh = SphereMesh.new()
	wheels[1].radius = 2.0
	wheels.map(cart.add_child)
	await frames(2)
	for frame in 10:
		cart.translate_object_local(Vector3(0.1, 0.0, -0.05))
		await frames(1)
	check_near(wheels[0].rotation.x, -1.0, 1e-3)
	check_near(wheels[1].rotation.x, -0.25, 1e-3)
