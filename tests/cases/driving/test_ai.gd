extends "rig.gd"

const CAR := preload("res://addons/ns_gameplay/prefabs/car.tscn")
const PLAYER := preload("res://addons/ns_gameplay/prefabs/third_person_player.tscn")
## The distance from one street to the next, and their width.
const BLOCK := 44.0
const STREET := 14.0
## From the middle of the hatchback to its nose.
const NOSE_LENGTH := 2.0


func test_every_vehicle_crosses_a_town_round_parked_cars():
	await _build_town()
	for model in VEHICLES:
		var parked := []
		for place in [Vector3(0, 0, -14), Vector3(3, 0, -34), Vector3(-3, 0, -66)]:
			parked.append(vehicle("hatchback", place))
		for place in [Vector3(20, 0, -42), Vector3(64, 0, -47), Vector3(62, 0, -90)]:
			parked.append(vehicle("hatchback", place, PI / 2))
		for car in parked:
			car.controller_peer = NsVehicle.CONTROLLER_NONE
		var made := vehicle(model, Vector3(0, 0, 10))
		var goal := Vector3(2 * BLOCK, 0, -2 * BLOCK - 15)
		var hits := record(made.collided)
		var time := await _drive(made, goal, 70.0)
		print("%s: %.0f s, %d collisions" % [model, time, hits.size()])
		check(time < 70.0, "%s is at %.1v" % [model, made.global_position])
		check_eq(hits.map(func(hit): return hit[1]), [], model)
		check_near(made.global_position, goal, 8.0, model)
		(parked + [made]).map(remove)


func test_every_vehicle_frees_itself_from_a_wall():
	add(Level.ground(1000.0))
	for model in VEHICLES:
		for goal in [Vector3(0, 0, -40), Vector3(30, 0, 40)]:
			var wall: Node = add(Level.box(Vector3(12, 3, 1), Vector3(0, 1.5, -5.5)))
			var made := vehicle(model)
			made.throttle = 0.4
			await seconds(4.0)
			var start := made.global_position
			var driver := _driver_of(made)
			driver.drive_to(goal)
			var farthest := 0.0
			for tick in 300:
				await ticks(1)
				farthest = maxf(farthest, made.global_position.distance_to(start))
			check(farthest > 2.0, "%s has moved %.1f m in 5 s" % [model, farthest])
			var time := await _drive(made, goal, 60.0)
			check(time < 60.0, "%s to %s is at %.1v" % [model, goal, made.global_position])
			remove(made)
			wall.free()


func test_it_follows_and_then_rams_a_moving_target():
	add(Level.ground(2000.0))
	var quarry := vehicle("hatchback", Vector3(30, 0, -40))
	var lapper := _driver_of(quarry)
	lapper.path = _oval()
	lapper.max_speed = 12.0
	lapper.driving = true
	var police := vehicle("sports_car", Vector3(-20, 0, 30), PI / 2)
	var driver := _driver_of(police)
	var hits := record(police.collided)
	driver.target_mode = NsVehicleAI.TARGET_FOLLOW
	driver.drive_to(quarry)
	await seconds(30.0)
	check_between(police.position.distance_to(quarry.position), 9.0, 16.0)
	check_eq(hits, [])
	driver.target_mode = NsVehicleAI.TARGET_RAM
	await seconds(20.0)
	check(hits.filter(func(hit): return hit[0] == quarry).size() >= 1)


func test_it_stops_when_its_target_is_freed_and_lets_go_when_it_is_freed_itself():
	add(Level.ground(2000.0))
	var goal: Node3D = add(Node3D.new())
	goal.position.z = -900.0
	var cars := [vehicle("hatchback"), vehicle("hatchback", Vector3.RIGHT * 20)]
	_driver_of(cars[0]).drive_to(goal)
	_driver_of(cars[1]).drive_to(Vector3(20, 0, -900))
	await seconds(5.0)
	goal.free()
	_driver_of(cars[1]).free()
	await seconds(4.0)
	check_near(cars[0].speed, 0.0, 0.01)
	check_eq([_driver_of(cars[0]).target, cars[1].throttle], [null, 0.0])


func test_a_player_who_takes_the_wheel_relieves_it():
	add(Level.ground(1000.0))
	var car: NsVehicle = add(CAR.instantiate())
	var player = PLAYER.instantiate()
	player.position.x = 5.0
	add(player)
	car.controller_peer = NsVehicle.CONTROLLER_AI
	_driver_of(car).drive_to(Vector3(0, 0, -400))
	await seconds(2.0)
	check(car.get_node("DriverSeat").sit(player))
	await ticks(5)
	check_eq([_driver_of(car).driving, car.throttle], [false, 0.0])


func test_a_checkpoint_keeps_its_orders_in_the_running_level_and_in_a_fresh_one():
	var level := _level_with_a_taxi()
	var taxi: NsVehicle = level.get_node("Taxi")
	var idle := NsWorld.save(level)
	taxi.controller_peer = NsVehicle.CONTROLLER_AI
	_driver_of(taxi).target_mode = NsVehicleAI.TARGET_FOLLOW
	_driver_of(taxi).drive_to(level.get_node("Goal"))
	await seconds(2.0)
	var saved := NsWorld.save(level)
	await seconds(5.0)
	var expected := taxi.position
	for is_fresh in [false, true]:
		if is_fresh:
			level.free()
			level = _level_with_a_taxi()
			taxi = level.get_node("Taxi")
		else:
			_driver_of(taxi).drive_to(Vector3.BACK * 50)
			check(taxi.get_node("DriverSeat").sit(level.get_node("Player")))
		await ticks(5)
		check(NsWorld.load(level, saved))
		await seconds(5.0)
		check_near(taxi.position, expected, 0.05, str(is_fresh))
		check_eq(_driver_of(taxi).target_mode, NsVehicleAI.TARGET_FOLLOW)
	check(NsWorld.load(level, idle))
	check_eq([_driver_of(taxi).driving, taxi.controller_peer], [false, NsVehicle.CONTROLLER_NONE])


func test_it_reverses_out_of_a_dead_end():
	add(Level.ground(1000.0))
	for row in [["hatchback", 3.5], ["hatchback", 5.0], ["hatchback", 7.0], ["van", 4.5]]:
		var walls := _add_walls(row[1], 40.0)
		walls.append(add(Level.box(Vector3(10, 3, 1), Vector3(0, 1.5, -20))))
		var car := vehicle(row[0], Vector3(0.2, 0, -12), 0.05)
		var hits := record(car.collided)
		check(await _drive(car, Vector3(0, 0, 50), 45.0) < 45.0, "%s %s" % [row, car.position])
		check(hits.size() <= 1, "%s: %d collisions" % [row, hits.size()])
		remove(car)
		walls.map(func(wall): wall.free())


func test_two_oncoming_cars_pass_each_other_in_a_street():
	add(Level.ground(1000.0))
	for width in [5.5, 6.0, 7.0, 8.0, 14.0]:
		var walls := _add_walls(width, 300.0)
		var cars := [
			vehicle("hatchback", Vector3.BACK * 80), vehicle("hatchback", Vector3.FORWARD * 80, PI)
		]
		var hits := record(cars[0].collided)
		_driver_of(cars[1]).drive_to(Vector3.BACK * 100)
		check(await _drive(cars[0], Vector3.FORWARD * 100, 30.0) < 30.0, str(width))
		check_eq(hits, [], str(width))
		cars.map(remove)
		walls.map(func(wall): wall.free())


func test_it_gives_way_to_a_pedestrian_who_crosses_its_way():
	add(Level.ground(1000.0))
	for step in 8:
		var walker: KCC = add(pedestrian(0, Vector3(6.5 + 0.5 * step, 0, -60)))
		var car := vehicle("hatchback")
		var hits := record(walker.hit_by)
		walker.set_input_direction(Vector3.LEFT * 0.3)
		check(await _drive(car, Vector3(0, 0, -100), 20.0) < 20.0)
		check_eq(hits, [], str(step))
		remove(car)
		walker.free()


func test_one_of_two_cars_at_a_crossroads_gives_way():
	add(Level.ground(1000.0))
	for lead in [-8.0, -4.0, -2.0, 0.0, 2.0, 4.0, 8.0]:
		var from := Vector3(80 + lead, 0, 0)
		var cars := [vehicle("hatchback", Vector3.BACK * 80), vehicle("hatchback", from, PI / 2)]
		var hits := record(cars[0].collided)
		_driver_of(cars[1]).drive_to(Vector3.LEFT * 80)
		check(await _drive(cars[0], Vector3.FORWARD * 80, 22.0) < 22.0)
		check(cars[1].position.x < -20.0)
		check_eq(hits, [], str(lead))
		cars.map(remove)


func test_it_stops_at_its_target_on_ice():
	add(paved(Level.ground(1000.0), "ice"))
	var car := vehicle("hatchback")
	check(await _drive(car, Vector3(0, 0, -100), 50.0) < 50.0)
	check_between(car.position.z, -100.0, -94.0)


func test_it_stops_at_its_arrival_distance_and_at_its_following_distance():
	add(Level.ground(1000.0))
	var goal := Vector3(0, 0, -80)
	for distance in [10.0, 30.0]:
		var cars := [vehicle("hatchback"), vehicle("hatchback", Vector3.RIGHT * 20)]
		_driver_of(cars[0]).arrival_distance = distance
		_driver_of(cars[0]).drive_to(goal)
		_driver_of(cars[1]).target_mode = NsVehicleAI.TARGET_FOLLOW
		_driver_of(cars[1]).following_distance = distance
		_driver_of(cars[1]).drive_to(goal + Vector3.RIGHT * 20)
		await seconds(20.0)
		var gaps := cars.map(func(car): return car.position.z - NOSE_LENGTH - goal.z)
		check_between(gaps[0], 0.0, distance)
		check(gaps[0] > distance / 2.0 - 3.0, str(gaps))
		check_near(gaps[1], distance, 3.0)
		cars.map(remove)


func test_on_a_path_it_avoids_a_parked_car_unless_it_is_told_not_to():
	add(Level.ground(1000.0))
	var path: Path3D = add(Path3D.new())
	path.curve = Curve3D.new()
	path.curve.add_point(Vector3.ZERO)
	path.curve.add_point(Vector3(0, 0, -150))
	for avoids in [true, false]:
		var parked := vehicle("hatchback", Vector3(0, 0, -40))
		var car := vehicle("hatchback")
		var hits := record(car.collided)
		var driver := _driver_of(car)
		driver.avoids_obstacles = avoids
		driver.path = path
		driver.driving = true
		await seconds(10.0)
		check_eq(hits.is_empty(), avoids)
		check(car.position.z < parked.position.z or not avoids, "it has passed")
		[parked, car].map(remove)


func test_it_waits_for_a_pedestrian_in_a_lane_that_is_too_narrow_to_pass():
	add(Level.ground())
	_add_walls(3.4, 160.0)
	var walker: KCC = add(pedestrian(0, Vector3(0, 0, -30)))
	var car := vehicle("hatchback")
	var hits := record(walker.hit_by)
	check_eq(await _drive(car, Vector3(0, 0, -60), 15.0), INF)
	var place := car.position
	await seconds(3.0)
	check_near(car.position, place, 0.01, "it stands still")
	check_eq(hits, [])
	walker.free()
	check(await _drive(car, Vector3(0, 0, -60), 15.0) < 15.0)


func test_it_drives_up_a_hill_reaches_a_point_beside_it_and_gets_off_its_roof():
	add(Level.ground(1000.0))
	add(Level.ramp(0.25, 40.0, 200.0, Vector3(0, 0, -20)))
	var car := vehicle("hatchback")
	car.teleport(Transform3D(Basis(Vector3.BACK, PI), Vector3.UP * 1.6))
	check(await _drive(car, Vector3(0, 7.6, -50), 20.0) < 20.0, str(car.position))
	car.teleport(Transform3D(Basis.IDENTITY, Vector3(0, 0, 50)))
	_driver_of(car).arrival_distance = 0.5
	check(await _drive(car, Vector3(4.5, 0, 51), 25.0) < 25.0, str(car.position))
	expect_error("the destination cannot be")
	_driver_of(car).drive_to("home")


## `NS_RUNS` gives the number of minutes.
func test_eight_cars_lap_a_walled_track_together():
	time_limit = INF
	add(Level.ground(1000.0))
	var path := _oval()
	var length := path.curve.get_baked_length()
	for index in 120:
		var pose := path.curve.sample_baked_with_rotation(length * index / 120.0)
		for side in [-1, 1]:
			var wall := Level.box(Vector3(0.5, 2, 5.5))
			wall.transform = pose.translated_local(Vector3.RIGHT * 6.5 * side)
			add(wall)
	var cars := []
	for index in 8:
		var model: String = ["hatchback", "sports_car", "drift_car", "off_roader"][index % 4]
		var pose := path.curve.sample_baked_with_rotation(index * 7.0 + 5.0)
		pose = pose.translated_local(Vector3.RIGHT * (index % 2 * 4 - 2))
		cars.append(vehicle(model, pose.origin, pose.basis.get_euler().y))
		var driver := _driver_of(cars[-1])
		driver.path = path
		driver.max_speed = 30.0 - 2.0 * index
		driver.driving = true
	var hits := cars.map(func(car): return record(car.collided))
	var minutes := maxi(int(OS.get_environment("NS_RUNS")), 1)
	var slowest := INF
	for period in minutes * 6:
		var distances := cars.map(func(_car): return 0.0)
		for second in 10:
			await seconds(1.0)
			for index in 8:
				distances[index] += cars[index].speed
		slowest = minf(slowest, distances.min())
	print("least distance in 10 s: %.0f m; collisions: %s" % [slowest, hits.map(len)])
	check(slowest > 40.0)


func _driver_of(made: NsVehicle) -> NsVehicleAI:
	if not made.has_node("NsVehicleAI"):
		made.add_child(NsVehicleAI.new(), true)
	return made.get_node("NsVehicleAI")


func _level_with_a_taxi() -> Node3D:
	var level := Node3D.new()
	var parts := {
		Ground = Level.ground(1000.0),
		Goal = Marker3D.new(),
		Taxi = CAR.instantiate(),
		Player = PLAYER.instantiate(),
	}
	for title in parts:
		parts[title].name = title
		level.add_child(parts[title])
	parts.Goal.position = Vector3(60, 0, -200)
	parts.Player.position.x = -20.0
	_driver_of(parts.Taxi)
	return add(level)


## A street along the z axis.
func _add_walls(width: float, length: float) -> Array:
	var wall_at := func(side):
		return Level.box(Vector3(1, 3, length), Vector3(side * (width + 1) / 2, 1.5, 0))
	return [-1, 1].map(wall_at).map(add)


## Returns the seconds until the vehicle has arrived, or INF if that is more than `limit`.
func _drive(made: NsVehicle, goal: Vector3, limit: float) -> float:
	time_limit = INF
	var arrivals := record(_driver_of(made).arrived)
	_driver_of(made).drive_to(goal)
	for tick in roundi(limit * 60.0):
		await ticks(1)
		if arrivals:
			return tick / 60.0
	return INF


## Nine blocks of houses, with a navigation mesh that has default settings. A street runs along
## each multiple of BLOCK.
func _build_town():
	var region: NavigationRegion3D = add(NavigationRegion3D.new())
	region.add_child(Level.box(Vector3(160, 1, 160), Vector3(BLOCK, -0.5, -BLOCK)))
	for x in range(-1, 3):
		for z in range(-1, 3):
			var size := Vector3(BLOCK - STREET, 8, BLOCK - STREET)
			region.add_child(Level.box(size, Vector3((x + 0.5) * BLOCK, 0, -(z + 0.5) * BLOCK)))
	region.navigation_mesh = NavigationMesh.new()
	region.navigation_mesh.geometry_parsed_geometry_type = (
		NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
	)
	region.bake_navigation_mesh(false)
	var map := region.get_navigation_map()
	while (
		NavigationServer3D.map_get_iteration_id(map) == 0
		or not NavigationServer3D.map_get_closest_point_owner(map, Vector3.ZERO)
	):
		OS.delay_msec(1)
		await ticks(1)


func _oval() -> Path3D:
	var path := Path3D.new()
	path.curve = Curve3D.new()
	for index in 97:
		var angle := TAU * index / 96.0
		path.curve.add_point(
			Vector3(100.0 * cos(angle), 0, -55.0 * sin(angle) + 10.0 * sin(3.0 * angle))
		)
	return add(path)
