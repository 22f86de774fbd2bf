extends "seat_rig.gd"


func _get_in(scene := THIRD_PERSON):
	add(Level.ground(1000))
	car = add(make(CAR))
	pawn = add(make(scene, BEHIND))
	await seconds(0.3)
	pawn.set_look_rotation(Vector2(-0.2, 0))
	await ticks(3)
	await hold(key, KEY_E)
	check(pawn.get_seat(), pawn.interaction.explain(car))


func test_a_car_by_itself_is_driven_at_once():
	add(Level.ground(1000))
	car = add(make(CAR))
	await hold(key, KEY_W, 3.0)
	check(car.speed > 7.0)
	var view := car.to_local(camera_of(car).global_position)
	check(view.z > 4.0 and view.y > 1.5, "the camera is behind and above: %s" % view)


func test_a_car_beside_a_player_is_parked():
	add(Level.ground())
	car = add(make(CAR))
	pawn = add(make(FIRST_PERSON, Vector3(5, 0, 0)))
	await hold(key, KEY_W, 1.0)
	check_near(car.position, Vector3.ZERO, 0.02)
	check_eq(camera_of(car), pawn.camera)


func test_a_player_gets_in_drives_and_gets_out_on_the_keyboard():
	await _get_in(FIRST_PERSON)
	check(car.is_ancestor_of(camera_of(car)))
	check(not pawn.visual.visible)
	await hold(key, KEY_W, 2.0)
	await hold(key, KEY_D, 1.0)
	check(car.position.z < -8.0 and car.rotation.y < -0.3, "ahead, and to the right")
	await hold(key, KEY_E)
	await seconds(4.0)
	check(pawn.is_on_floor() and pawn.visual.visible)
	check_eq(camera_of(car), pawn.camera)
	check_near(car.speed, 0.0, 0.01)


func test_a_pad_drives():
	await _get_in()
	axis(JOY_AXIS_TRIGGER_RIGHT, 1.0)
	axis(JOY_AXIS_LEFT_X, -1.0)
	await seconds(2.0)
	check(car.speed > 3.0 and car.rotation.y > 0.3, "ahead, and to the left")
	axis(JOY_AXIS_TRIGGER_RIGHT, 0.0)
	axis(JOY_AXIS_TRIGGER_LEFT, 1.0)
	await seconds(3.0)
	check(car.speed < -1.0, "reversing")
	axis(JOY_AXIS_TRIGGER_LEFT, 0.0)
	axis(JOY_AXIS_LEFT_X, 0.0)
	await hold(button, JOY_BUTTON_X)
	check_eq(pawn.get_seat(), null)


func test_the_view_switches_to_the_drivers_eyes():
	await _get_in()
	await hold(key, KEY_V)
	check_near(camera_of(car).global_position, car.get_node("DriverSeat").global_position, 0.001)
	await hold(button, JOY_BUTTON_Y)
	check(camera_of(car).global_position.z > 4.0)


func test_the_driver_gets_out_on_the_side_with_room():
	await _get_in()
	add(Level.box(Vector3(1, 4, 10), Vector3(-1.6, 2, 0)))
	await hold(key, KEY_E, 0.5)
	check(pawn.position.x > 1.0)


func test_a_car_on_its_roof_is_recovered():
	await _get_in()
	car.teleport(Transform3D(Basis(Vector3.BACK, PI), Vector3.UP * 1.6))
	await seconds(1.5)
	await hold(key, KEY_R, 3.0)
	check_near(car.global_basis.y, Vector3.UP, 0.02)


func test_the_driver_of_a_freed_car_stands_and_sees():
	await _get_in()
	car.queue_free()
	await seconds(1.0)
	check(pawn.is_on_floor() and pawn.visual.visible)
	check_near(pawn.position.y, 0.0, 0.01)
	check_eq(camera_of(pawn), pawn.camera)


func test_the_car_of_a_freed_driver_is_free_for_the_next():
	await _get_in()
	pawn.queue_free()
	await ticks(5)
	pawn = add(make(THIRD_PERSON, BEHIND))
	await seconds(0.3)
	check_eq(car.controller_peer, NsVehicle.CONTROLLER_NONE)
	await hold(key, KEY_E)
	check(pawn.get_seat())


func test_a_seat_needs_a_vehicle():
	expect_error("its parent must be an NsVehicle")
	add(SEAT.instantiate())
	await ticks(2)


func test_the_chase_camera_follows_its_settings_while_driving():
	await _get_in()
	seat = car.get_node("DriverSeat")
	seat.camera_distance = 12.0
	seat.camera_height = 3.0
	await ticks(3)
	var aim := car.global_position + Vector3.UP * 3.0
	check_near(camera_of(car).global_position.distance_to(aim), 12.0, 0.05)


func test_the_default_chase_camera_sees_the_road_over_a_truck_and_its_trailer():
	var scene = load("res://addons/ns_gameplay/vehicles/truck.tscn").instantiate()
	var truck: NsVehicle = scene.get_node("Truck")
	seat = SEAT.instantiate()
	truck.add_child(seat)
	scene.position.x = 30.0
	add(scene)
	var driver := KCC.new()
	driver.position.x = 26.0
	add(driver)
	await ticks(2)
	driver.attach_to(seat.drive.seat)
	await ticks(5)
	var camera := camera_of(truck)
	var road := truck.to_global(Vector3(0.0, 0.1, -18.0))
	var sight := PhysicsRayQueryParameters3D.create(camera.global_position, road)
	check(truck.get_world_3d().direct_space_state.intersect_ray(sight).is_empty())
	var tail: Vector3 = scene.get_node("Trailer/TailLightLeft").global_position
	check(camera.global_position.z > tail.z + 2.0, "it is behind the trailer")


func test_a_client_gets_in_drives_and_gets_out():
	var copies := await board_online()
	var cars: Array = copies[0]
	var drivers: Array = copies[1]
	check_eq(cars.map(func(it): return it.controller_peer), [id(1), id(1), id(1)])
	check(cars[1].is_ancestor_of(camera_of(cars[1])))
	await hold(key, KEY_W, 2.0)
	await hold(key, KEY_E)
	await seconds(4.0)
	check(cars[0].position.z < -5.0)
	check_agreed(cars, 0.02)
	check_agreed(drivers, 0.01)
	check(drivers.all(func(it): return it.visual.visible and not it.get_seat()))
	check_eq(camera_of(cars[1]), drivers[1].camera)


func test_a_client_drives_whose_player_is_its_own_by_multiplayer_authority():
	var build := func():
		var own := make(THIRD_PERSON, BEHIND)
		own.set_multiplayer_authority(id(1))
		return own
	var cars: Array = (await board_online("Player", build))[0]
	check_eq(cars.map(func(copy): return copy.is_controlled_here()), [false, true, false])


func test_a_client_asks_the_server_to_recover_its_car():
	var cars: Array = (await board_online())[0]
	cars[0].teleport(Transform3D(Basis(Vector3.BACK, PI), Vector3.UP * 1.6))
	await seconds(2.0)
	await hold(key, KEY_R, 4.0)
	for copy in cars:
		check_near(copy.global_basis.y, Vector3.UP, 0.02)


func test_a_late_joiner_finds_the_driver_seated():
	await board_online()
	var root := join()
	place(root, "Ground", Level.ground)
	var late_car := place(root, "Car", make.bind(CAR))
	var driver := place(root, str(id(1)), make.bind(THIRD_PERSON))
	await settle()
	check_eq(late_car.get_node("DriverSeat").driver, driver)
	check(driver.get_seat() and not driver.visual.visible)


func test_a_driver_who_disconnects_leaves_the_car_parked():
	var cars: Array = (await board_online())[0]
	wires[1].close()
	await settle()
	check_eq(cars[0].controller_peer, NsVehicle.CONTROLLER_NONE)
	check_eq(cars[2].controller_peer, NsVehicle.CONTROLLER_NONE)
	check_eq(cars[2].get_node("DriverSeat").driver, null)
