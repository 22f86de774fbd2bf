extends "seat_rig.gd"
## A driver gets out where there is room, a free path and safe ground, or is told why not.


func test_a_barrier_on_the_drivers_side_is_not_crossed():
	var building := BoxMesh.new()
	building.size = Vector3.ONE * 10
	var barriers := {
		fence = Level.box(Vector3(0.1, 4, 30), Vector3(-1.05, 2, 0)),
		low_fence = Level.box(Vector3(0.1, 0.8, 30), Vector3(-1.05, 0.4, 0)),
		mesh = Level.body(building.create_trimesh_shape(), Vector3(-6.05, 4, 0)),
		car = make(CAR, Vector3(-2.1, 0, 0)),
		character = make(FIRST_PERSON, Vector3(-1.6, 0, 0.25)),
	}
	barriers.character.controller_peer = KCC.CONTROLLER_NONE
	for kind in barriers:
		await build_and_board()
		level.add_child(barriers[kind])
		await _get_out()
		check_standing(kind)
		check_near(pawn.position.x, seat.exit_distance, 0.05, kind)


func test_in_a_narrow_garage_the_driver_gets_out_at_the_open_end():
	await build_and_board()
	wall_in().free()
	await _get_out()
	check_standing()
	check(absf(pawn.position.x) < 1.2 and pawn.position.z > 1.85, str(pawn.position))


func test_with_no_room_the_driver_stays_and_is_told():
	await build_and_board()
	var door := wall_in()
	var refusals := record(pawn.interaction.release_refused)
	await _get_out()
	check_driving()
	check_eq(refusals, [[seat.drive, "No room to get out"]])
	var label: Label = pawn.get_node("%Prompt").get_node("%Refusal")
	check(label.is_visible_in_tree() and label.text == "No room to get out")
	check(not pawn.try_detach([]))
	door.free()
	await _get_out()
	check_standing()


func test_in_a_pit_the_driver_climbs_on_to_the_car():
	await build_and_board()
	wall_in(10.0)
	await _get_out()
	check_on_foot()
	check(pawn.is_on_floor())
	check_between(pawn.position.y, 0.9, 1.5)


func test_a_driver_that_must_leave_with_no_room_returns_to_where_it_got_in():
	await build_and_board()
	wall_in()
	seat.queue_free()
	await seconds(0.2)
	check_standing()
	check_near(pawn.position, BEHIND, 0.01)


func test_the_driver_of_a_car_that_is_freed_in_a_garage_stands_in_its_place():
	for way in ["free", "queue_free"]:
		await build_and_board()
		wall_in()
		car.call(way)
		await seconds(0.2)
		check_standing(way)
		check(pawn.position.length() < 1.0, way)


func test_firm_ground_is_preferred_to_a_cliff():
	await build(self, Level.box(Vector3(20, 1, 20), Vector3(9, -0.5, 0)))
	await board()
	await _get_out()
	check_standing()
	check_near(pawn.position.x, seat.exit_distance, 0.05)


func test_on_a_narrow_bridge_the_driver_gets_out_on_the_deck():
	await build(self, Level.box(Vector3(2, 1, 40), Vector3(0, -0.5, 0)))
	await board()
	await _get_out()
	check_standing()


func test_the_driver_stands_on_a_slope_on_either_side():
	for angle in [-0.4, 0.4]:
		var slope := Level.ground()
		await build(self, slope)
		await board()
		slope.transform = slope.transform.rotated(Vector3.BACK, angle)
		car.teleport(Transform3D(slope.basis, Vector3.ZERO))
		await seconds(0.3)
		await _get_out()
		check(pawn.is_on_floor() and pawn.can_fit_at(pawn.position))
		check_near(car.to_local(pawn.position).x, -seat.exit_distance, 0.6, "on its own side")


func test_every_kind_of_vehicle_is_left_however_it_lies():
	var eyes := {
		hatchback = Vector3(-0.35, 1.25, 0.25),
		kart = Vector3(0, 0.86, 0.05),
		motorbike = Vector3(0, 1.47, -0.32),
		truck = Vector3(-0.6, 2.55, -2.6),
	}
	for kind in eyes:
		for turn in [Basis(), ON_ITS_SIDE, ON_ITS_ROOF]:
			await board_vehicle(kind, eyes[kind])
			if turn != Basis():
				car.teleport(Transform3D(turn, Vector3.UP * (eyes[kind].y + 1.0)))
				await seconds(1.5)
			await _get_out()
			check_standing("%s, %s" % [kind, turn.y])


func test_the_driver_of_a_moving_car_keeps_its_speed_and_is_not_put_ahead_of_it():
	await build_and_board()
	for x in [-1.3, 1.2]:
		wall(Vector3(x, 0, -100), Vector3(x + 0.1, 2, 10))
	wall(Vector3(-2, 2, -100), Vector3(2, 2.1, 10))
	car.teleport(Transform3D(), Vector3.FORWARD * 15)
	await ticks(2)
	seat.drive.release(pawn)
	check(car.to_local(pawn.position).z > 1.85, "behind the car")
	check_near(pawn.data.dynamic_velocity, car.linear_velocity, 0.01)


func test_a_teleport_of_the_car_does_not_throw_the_driver_that_gets_out():
	await build_and_board()
	car.teleport(Transform3D(Basis(), FAR_AWAY))
	await ticks(1)
	seat.drive.release(pawn)
	await seconds(0.2)
	check_near(pawn.position, FAR_AWAY + Vector3(-seat.exit_distance, 0, seat.position.z), 0.05)


func test_a_seat_is_left_between_two_ticks():
	for way in ["release", "free"]:
		await build_and_board()
		wall(Vector3(-1.1, 0, -9), Vector3(-1, 3, 9))
		await frames(1)
		if way == "release":
			check(seat.drive.release(pawn))
		else:
			seat.free()
		await seconds(0.2)
		check_standing(way)
		check_between(pawn.position.x, -0.65, 2.0, way)


func test_a_duplicate_of_a_car_has_exits_of_its_own():
	await build()
	car = car.duplicate()
	car.position.x = 6.0
	level.add_child(car)
	seat = car.get_node("DriverSeat")
	pawn.attach_to(seat.drive.seat)
	await _get_out()
	check_near(pawn.position.x, 6.0 - seat.exit_distance, 0.05)


func test_a_seat_on_a_boat_is_left_for_the_deck_and_not_for_the_quay():
	await build()
	var boat := Level.crate(1000.0, FAR_AWAY + Vector3.UP * 0.5)
	boat.get_child(0).shape.size = Vector3(4, 1, 8)
	level.add_child(boat)
	var helm := place(boat, "Helm", Marker3D.new)
	helm.position.y = 0.2
	pawn.attach_to(helm)
	await ticks(2)
	check(pawn.try_detach([]))
	check_near(pawn.position, FAR_AWAY + Vector3.UP, 0.03)


func test_a_games_own_seat_gets_the_same_rule():
	await build()
	var chair := wall(Vector3(9.6, 0, -0.4), Vector3(10.4, 0.5, 0.4))
	var feet := place(chair, "Feet", Marker3D.new)
	var exit := place(chair, "Exit", Marker3D.new)
	feet.position.y = -0.6
	exit.position = Vector3(0, -0.25, -1.2)
	pawn.attach_to(feet)
	check(pawn.try_detach([exit]))
	check_near(pawn.position, exit.global_position, 0.01)

	wall(Vector3(0, 0, -0.6), Vector3(20, 3, -0.5))
	pawn.attach_to(feet)
	check(pawn.try_detach([exit]))
	await ticks(2)
	check_standing()
	check(pawn.position.z > -0.5)
	expect_error("an exit cannot be")
	check(not pawn.try_detach([Vector3.ZERO]))


func test_a_client_is_told_that_there_is_no_room():
	var copies := await board_online()
	var cars: Array = copies[0]
	var drivers: Array = copies[1]
	level = place(roots[0], "Garage", Node3D.new)
	wall_in()
	wall(Vector3(-2, 1.3, -3), Vector3(2, 1.4, 3))
	var exits := drivers.map(func(it): return record(it.interaction.release_refused))
	var recoveries := cars.map(func(it): return record(it.get_node("DriverSeat").recovery_refused))
	await hold(key, KEY_E)
	await settle()
	await hold(key, KEY_R)
	await settle()
	check_eq(exits.map(func(it): return it.size()), [1, 1, 0])
	check_eq(recoveries.map(func(it): return it.size()), [1, 1, 0])
	check(drivers.all(func(it): return it.get_seat() != null))

	for request in 20:
		cars[1].get_node("DriverSeat").drive.release(drivers[1])
	await settle()
	check_between(exits[0].size(), 2, 3, "a burst of requests is not searched for one by one")


func _get_out():
	await hold(key, KEY_E, 0.2)
