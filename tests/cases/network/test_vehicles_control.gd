extends TrafficTest
## Who drives, what a late joiner sees, and what a client cannot do.


func test_a_parked_car_stays_put_as_a_player_takes_it_and_leaves_it():
	await serve_road()
	everywhere("Ramp", Level.ramp.bind(0.2, 40.0, 10.0, Vector3(0, 0, 10)))
	var on_ramp := func():
		var vehicle := Garage.placed(car(1, Vector3(0, 0, -10)), Basis(Vector3.RIGHT, 0.2))
		vehicle.position.z += 10.0
		vehicle.controller_peer = NsVehicle.CONTROLLER_NONE
		return vehicle
	var cars := everywhere("Car", on_ramp)
	await seconds(4.0)
	var start: Vector3 = cars[0].position
	for peer in [id(1), NsVehicle.CONTROLLER_NONE]:
		cars[0].controller_peer = peer
		var farthest := 0.0
		for tick in 120:
			await frames(1)
			for vehicle in cars:
				farthest = maxf(farthest, vehicle.position.distance_to(start))
		check(farthest < 0.005, str(farthest))
		check_eq(cars.map(func(it): return it.controller_peer), [peer, peer, peer])


func _crane(index: int) -> NsVehicle:
	var vehicle := car(index)
	place(vehicle, "Arm", NsVehicleArticulated.new).input_index = 2
	return vehicle


func test_a_late_joiner_sees_the_lost_wheel_the_arm_and_the_driver():
	await serve_road(1)
	var cars := everywhere("Car", _crane.bind(1))
	await settle()
	var losses := cars.map(func(it): return record(it.wheel_detached))
	cars[1].set_custom_input(2, 1.0)
	await seconds(1.0)
	cars[1].set_custom_input(2, 0.0)
	cars[1].steer = 1.0
	cars[0].get_wheels()[3].detach_wheel()
	await seconds(8.0)
	var root := join()
	await seconds(1.0)
	place(root, "Ground", Level.ground)
	cars.append(place(root, "Car", _crane.bind(0)))
	losses.append(record(cars[2].wheel_detached))
	await settle()
	check_eq(losses.map(func(it): return it.size()), [1, 1, 0])
	check_agreed(cars, 0.01)
	check_agreed(cars.map(func(it): return it.get_wheels()[3].get_child(0)), 0.1, "the wheel")
	for vehicle in cars:
		check_eq(vehicle.controller_peer, id(1))
		check_eq(
			vehicle.get_wheels().map(func(it): return it.detached), [false, false, false, true]
		)
		check_near(vehicle.get_node("Arm").rotation.x, 0.5, 0.01)
		check_near(vehicle.get_wheels()[0].steer_angle, cars[0].get_wheels()[0].steer_angle, 0.002)
	var returns := cars.map(func(it): return record(it.wheel_reattached))
	cars[0].get_wheels()[3].reattach_wheel()
	await seconds(3.0)
	check_eq(returns.map(func(it): return it.size()), [1, 1, 1])
	for vehicle in cars:
		check(vehicle.get_wheels()[3].get_child(0).position.length() < 0.05)


func test_a_client_cannot_do_what_is_the_servers():
	await serve_road()
	var cars := everywhere("Car", car.bind(1))
	await settle()
	var saved: PackedByteArray = cars[0].save_state()
	var start: Vector3 = cars[0].position
	cars[2].throttle = 1.0
	cars[0].throttle = 1.0
	expect_error("has no effect on a client", 2 * 6)
	for vehicle in cars.slice(1):
		vehicle.controller_peer = id(2)
		vehicle.teleport(Transform3D(Basis(), Vector3(50, 5, 0)))
		vehicle.get_wheels()[0].detach_wheel()
		vehicle.animation_mode = true
		vehicle.engine_running = false
		check(not vehicle.load_state(saved))
	cars[1].position.x = 20.0
	await seconds(2.0)
	for vehicle in cars:
		check_near(vehicle.position, start, 0.005)
		check(vehicle.engine_running and not vehicle.get_wheels()[0].detached)
		check_eq([vehicle.controller_peer, vehicle.throttle], [id(1), 0.0])


func test_a_client_that_claims_anothers_car_does_not_drive_it():
	await serve_road()
	var cars := everywhere("Car", car.bind(1))
	for vehicle in cars:
		vehicle.controller_peer = NsVehicle.CONTROLLER_AUTHORITY
		vehicle.set_multiplayer_authority(id(1))
	await settle()
	# Authority is not replicated, so this copy believes it, and sends its input.
	cars[2].set_multiplayer_authority(id(2))
	await ticks(1)
	cars[2].throttle = 1.0
	await seconds(2.0)
	check_eq(cars[2].throttle, 1.0)
	check_near(cars[0].speed, 0.0, 0.01)
	cars[1].throttle = 1.0
	await seconds(2.0)
	check(cars[0].speed > 3.0)


func test_nan_and_garbled_input_leave_the_server_sound():
	await serve_road()
	var cars := everywhere("Car", car.bind(1))
	var others := everywhere("Other", car.bind(2, Vector3(500, 0, 0)))
	await settle()
	expect_error("steer cannot be NaN")
	cars[1].steer = NAN
	cars[1].throttle = 1.0
	others[2].throttle = 1.0
	var random := RandomNumberGenerator.new()
	random.seed = 1
	# The first bytes are the engine's own envelope.
	wires[1].tamper = func(bytes: PackedByteArray):
		for at in range(10, bytes.size()):
			bytes[at] = random.randi() & 255 if random.randf() < 0.3 else bytes[at]
		return [bytes]
	var is_in_range := true
	for tick in 300:
		await ticks(1)
		is_in_range = is_in_range and absf(cars[0].steer) <= 1.0
		is_in_range = is_in_range and cars[0].throttle >= 0.0 and cars[0].throttle <= 1.0
	check(is_in_range and cars[0].transform.is_finite())
	check(cars[0].position.length() <= others[0].position.distance_to(Vector3(500, 0, 0)) + 2.0)
	check(others[0].speed > 10.0)


func test_copies_roll_on_when_the_server_has_gone():
	await serve_road()
	var cars := everywhere("Car", car.bind(1))
	await settle()
	Garage.launch(cars[0], 20.0)
	await seconds(1.0)
	check(cars[2].freeze)
	wires[0].close()
	await seconds(1.0)
	for vehicle in cars:
		check(not vehicle.freeze)
		check_near(vehicle.speed, cars[0].speed, 1.0)


func test_a_car_out_of_sight_is_hidden_and_not_in_the_way():
	await serve_road()
	network(0).relevance_distance = 50.0
	var cars := everywhere("Car", car.bind(1))
	var others := everywhere("Other", car.bind(2, Vector3(0, 0, -20)))
	await settle()
	others[0].teleport(others[0].transform.translated(Vector3(200, 0, 0)))
	await seconds(1.0)
	check(not others[1].visible)
	Garage.launch(cars[0], 20.0)
	await seconds(0.5)
	var corrections := record(network(1).corrected)
	await seconds(1.5)
	check(cars[1].position.z < -30.0)
	check(sizes(corrections).all(func(size): return size < 0.05), str(corrections))
	others[0].teleport(cars[0].transform.translated(Vector3(10, 0, -20)))
	await seconds(1.0)
	check(others[1].visible)
	check_agreed(others, 0.01)
	check_eq(PhysicsServer3D.body_get_collision_layer(others[1].get_rid()), 1)


func test_the_manuals_script_drives_unchanged():
	var script := script_from(
		"""extends NsVehicle

func _physics_process(_delta: float) -> void:
	throttle = Input.get_action_strength("forward")
	brake = Input.get_action_strength("back")
	steer = Input.get_axis("left", "right")
	handbrake = Input.get_action_strength("jump")
"""
	)
	for action in ["forward", "back", "left", "right", "jump"]:
		if not InputMap.has_action(action):
			InputMap.add_action(action)
			test_runner.clean_ups.append(InputMap.erase_action.bind(action))
	await serve_road()
	var cars := everywhere("Car", func(): return car(1, Vector3.ZERO, script.new()))
	await settle()
	Input.action_press("forward")
	await ticks(3)
	check(cars[1].applied_throttle > 0.0)
	check_eq([cars[0].throttle, cars[2].throttle], [0.0, 0.0])
	await seconds(2.0)
	Input.action_release("forward")
	check(cars.all(func(it): return it.speed > 3.0))
