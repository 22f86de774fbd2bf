extends "rig.gd"
## Split screen, the chase camera, and input from scripts.

const SPLIT_SCREEN := preload("res://addons/ns_gameplay/prefabs/split_screen.tscn")


func test_a_script_walks_and_drives_a_player_that_reads_no_input():
	add(Level.ground())
	var own: NsPlayer = add(make(THIRD_PERSON))
	var car: NsVehicle = add(make(CAR, Vector3(-9, 0, 0)))
	key(KEY_D)
	await seconds(0.5)
	own.reads_input = false
	await seconds(0.5)
	check_eq(own.velocity, Vector3.ZERO)
	own.set_input_direction(Vector3.FORWARD)
	await seconds(0.5)
	check_near(own.velocity, Vector3.FORWARD * WALKING_SPEED, 0.01)
	own.reads_input = true
	car.get_node("DriverSeat").sit(own)
	await ticks(5)
	own.reads_input = false
	car.throttle = 1.0
	await seconds(1.0)
	check_eq([car.throttle, car.steer], [1.0, 0.0])
	key(KEY_D, false)


func test_the_stick_looks_as_fast_in_slow_motion():
	var own: NsPlayer = add(make(FIRST_PERSON))
	Engine.time_scale = 0.25
	await frames(2)
	axis(JOY_AXIS_RIGHT_X, 1.0)
	await frames(30)
	axis(JOY_AXIS_RIGHT_X, 0.0)
	Engine.time_scale = 1.0
	check_near(own.get_look_rotation().y, -own.stick_sensitivity / 2.0, 0.06)


func test_in_split_screen_each_device_moves_its_own_player_and_no_empty_car():
	add(Level.ground())
	var car: NsVehicle = add(make(CAR, Vector3(20, 0, 0)))
	var screen: NsSplitScreen = add(SPLIT_SCREEN.instantiate())
	var third: NsPlayer = make(FIRST_PERSON, Vector3(5, 0, 0))
	third.device = 1
	screen.add_player(third)
	var players := get_tree().get_nodes_in_group(NsPlayer.GROUP)
	key(KEY_W)
	axis(JOY_AXIS_LEFT_Y, 1.0)
	await seconds(0.5)
	button(JOY_BUTTON_A)
	await ticks(2)
	check_eq(players.map(func(it): return roundi(it.velocity.z)), [-5, 5, 0])
	check_eq(players.map(func(it): return it.is_on_floor()), [true, false, true])
	check_near(car.speed, 0.0, 0.01)
	button(JOY_BUTTON_A, false)
	axis(JOY_AXIS_LEFT_Y, 0.0)

	var seat: NsDriverSeat = car.get_node("DriverSeat")
	seat.sit(players[1])
	await seconds(0.5)
	check_near(car.speed, 0.0, 0.01, "the keyboard is not the driver's")
	key(KEY_W, false)
	await hold(func(code, is_down): axis(code, float(is_down)), JOY_AXIS_TRIGGER_RIGHT, 2.0)
	check(car.speed > 3.0)
	check_near(
		camera_of(players[1]).global_position, seat.get_node("Chase/Camera").global_position, 0.2
	)
	check_eq(camera_of(players[0]), players[0].camera)
	await hold(button, JOY_BUTTON_X)
	check_eq(camera_of(players[1]), players[1].camera)
	third.queue_free()
	await ticks(3)
	check_eq(screen.get_child_count(), 2)


func test_the_chase_camera_turns_looks_back_centres_itself_and_stays_out_of_walls():
	add(Level.ground(1000.0))
	add(Level.box(Vector3(1, 9, 9), Vector3(-3.5, 4.5, 0)))
	var car: NsVehicle = add(make(CAR))
	for own in [null, make(THIRD_PERSON)]:
		if own:
			car.teleport(Transform3D.IDENTITY)
			car.get_node("DriverSeat").sit(add(own))
		await seconds(0.5)
		var camera := camera_of(car)
		drag_mouse(Vector2(PI / 2 / 0.0025, 0))
		await seconds(3.0)
		check_near((-camera.global_basis.z).slide(Vector3.UP).normalized(), Vector3.RIGHT, 0.01)
		check_between(camera.global_position.x, -3.0, -2.0)
		await hold(key, KEY_W, 3.0)
		check_near(camera.global_rotation.y, 0.0, 0.02)
		key(KEY_C)
		await ticks(3)
		check(camera.global_position.z < car.position.z - 4.0)
		key(KEY_C, false)
