extends CharacterTest


func ledge(height: float) -> Dictionary:
	return block(Vector3(-20, 0, -1), Vector3(20, height, -40))


func wall(side: float, turn := 0.0) -> Dictionary:
	return block(
		Vector3(0, 0, 100), Vector3(side, 4, -100), Transform3D().rotated(Vector3.UP, turn)
	)


func ramp(degrees: float, length: float) -> Dictionary:
	var tilt := Transform3D().rotated(Vector3.RIGHT, deg_to_rad(degrees))
	return block(Vector3(-20, -1, 0), Vector3(20, 0, -length), tilt)


func test_a_bare_character_walks_up_stairs():
	add(Level.ground())
	add(Level.stairs(10, 0.18, 0.28, 4.0, Vector3(0, 0, -1)))
	add(Level.box(Vector3(4, 1.8, 20), Vector3(0, 0.9, -13.8)))
	var kcc: KCC = add(KCC.new())
	kcc.set_input_direction(Vector3.FORWARD)
	await seconds(1.5)
	check_near(kcc.global_position.y, 1.8, 0.001)
	check(kcc.is_on_floor())


func test_stairs_are_walked_both_ways_grounded_and_at_full_speed():
	var level := [floor_block(), block(Vector3(-100, 0, -2.8), Vector3(100, 1.8, -20))]
	for step in 10:
		level.append(
			block(
				Vector3(-100, 0, -0.28 * step),
				Vector3(100, 0.18, -0.28) + Vector3(0, 0.18, -0.28) * step
			)
		)
	await in_each_case(level, walk_the_stairs)


func walk_the_stairs():
	var walks := []
	for way in [[Vector3(0, 0, 0.5), 1, 1.8], [Vector3(0, 1.8, -2.8), -1, 0.0]]:
		for speed in [0.5, 5.0, 10.0]:
			for angle in [0.0, 45.0, 75.0]:
				var kcc := walker(way[0], speed, heading(angle) * way[1])
				var ticks_left := roundi(
					3.7 / (speed * -heading(angle).z) * Engine.physics_ticks_per_second
				)
				walks.append(
					{kcc = kcc, speed = speed, top = way[2], count = ticks_left, speeds = []}
				)
	while walks:
		await ticks(1)
		for walk in walks.duplicate():
			var kcc: KCC = walk.kcc
			walk.speeds.append(level_speed(kcc) / walk.speed)
			if not kcc.is_on_floor() or not kcc.can_fit_at(kcc.position):
				check(false, "%s: off the ground or in it at %s" % [case, kcc.position])
				return
			if walk.speeds.size() == walk.count:
				check_near(kcc.position.y, walk.top, 0.01, case)
				check_between(
					walk.speeds.reduce(func(a, b): return a + b) / walk.count, 0.9, 1.01, case
				)
				walks.erase(walk)
				kcc.free()


func test_a_ledge_is_climbed_only_up_to_the_step_height():
	var low_room := block(Vector3(-20, 2, 5), Vector3(20, 3, -40))
	for level in [[ledge(0.39)], [ledge(0.42)], [ledge(0.15), low_room]]:
		var height: float = level[0].size.y
		var scenario := func():
			var kcc := walker(Vector3.ZERO, 5.0, Vector3.FORWARD)
			var heights := []
			await watch(0.6, [kcc], func(): heights.append(kcc.position.y))
			check_near(heights.max(), height if height < 0.4 else 0.0, 0.001, case)
			check_eq(kcc.position.z < -2.5, height < 0.4, case)
		await in_each_case(level + [floor_block()], scenario)


func test_seams_in_floor_and_wall_are_not_felt():
	var level := []
	for number in 40:
		level.append(block(Vector3(-1, -1, -number), Vector3(0, 0, -number - 1)))
		level.append(block(Vector3(0, 0, -number), Vector3(1, 1, -number - 1)))
	var scenario := func():
		var kcc := spawn(Vector3(-RADIUS, 0, -0.5))
		kcc.set_input_direction(heading(30))
		await seconds(0.6)
		var errors := []
		var note := func():
			errors.append(
				maxf(absf(level_speed(kcc) / 4.33 - 1) / 0.01, absf(kcc.position.y) / 0.001)
			)
		await watch(8.0, [kcc], note)
		check(errors.max() <= 1.0, case)
	await in_each_case(level, scenario)


func test_the_speed_along_a_wall_is_the_cosine_of_the_angle():
	var scenario := func():
		var kcc := spawn(Vector3(-RADIUS, 0, 0))
		kcc.set_input_direction(heading(45))
		await seconds(1.0)
		var count := 10 * Engine.physics_ticks_per_second
		var worst := 0.0
		var fastest := 0.0
		for tick in count + 1:
			var angle := 45.0 * (1.0 - float(tick) / count)
			kcc.set_input_direction(heading(angle))
			await ticks(1)
			worst = maxf(worst, absf(level_speed(kcc) / (5.0 * cos(deg_to_rad(angle))) - 1.0))
			fastest = maxf(fastest, level_speed(kcc))
		check(worst <= 0.02 and fastest <= 5.01, "%s: %f, %f" % [case, worst, fastest])
	await in_each_case([floor_block(), wall(1)], scenario)


func test_a_corner_holds_still_and_lets_go_at_once():
	var slant := Transform3D().rotated(Vector3.RIGHT, deg_to_rad(-15))
	var levels := [[block(Vector3(-9, 0, 20), Vector3(9, 1, -9), slant)]]
	for degrees in [20, 60, 90]:
		levels.append([wall(1, deg_to_rad(degrees) / 2), wall(-1, -deg_to_rad(degrees) / 2)])
	var scenario := func():
		var kcc := spawn(Vector3(0, 0, 8))
		kcc.set_input_direction(Vector3.FORWARD)
		var left := record(kcc.left_ground)
		await watch(2.0, [kcc])
		var moves := []
		await watch(0.5, [kcc], func(): moves.append(kcc.get_position_delta().length()))
		check(moves.max() < 0.0001 and left.is_empty() and kcc.is_on_floor(), case)
		var rest := kcc.position
		kcc.set_input_direction(Vector3.BACK)
		await ticks(2)
		check(kcc.position.z > rest.z + 0.001, case)
	for level in levels:
		await in_each_case(level + [floor_block()], scenario)


func test_a_ramp_between_two_flats_is_never_left():
	var top := Vector3(0, 2, -2 * sqrt(3))
	var scenario := func():
		var all := []
		var falls := []
		for speed in [1.0, 5.0, 12.0]:
			all += [
				walker(Vector3.BACK, speed, Vector3.FORWARD),
				walker(top + Vector3.FORWARD, speed, Vector3.BACK)
			]
		for kcc in all:
			falls.append(record(kcc.left_ground))
		await watch(6.0, all)
		for at in all.size():
			check(falls[at].is_empty(), case)
			check_near(all[at].position.y, 0.0 if at % 2 else 2.0, 0.001, case)
	await in_each_case(
		[floor_block(), ramp(30, 4), block(top + Vector3.LEFT * 9, Vector3(9, 0, -90))], scenario
	)


func test_standing_on_a_walkable_slope_does_not_drift():
	var scenario := func():
		var kcc := spawn(Vector3(0, 5.2, -5))
		await seconds(1.0)
		var rest := kcc.position
		await seconds(60.0)
		check_near(kcc.position, rest, 0.001, case)
		check_near(kcc.get_floor_angle(), deg_to_rad(44), 0.001, case)
	await in_each_case([ramp(44, 30)], scenario)


func test_a_steep_slope_is_not_climbed_by_walking_or_jumping():
	for degrees in [46, 70, 60]:
		var scenario := func():
			var kcc := walker(Vector3.BACK, 5.0, Vector3.FORWARD)
			var heights := []
			var each := func():
				heights.append(kcc.position.y)
				if degrees == 60:
					kcc.jump()
			await watch(3.0, [kcc], each)
			if degrees == 60:
				check_between(heights.max(), 0.98, 1.001, case)
			else:
				check(heights.max() < 0.02 and kcc.is_on_wall(), case)
		await in_each_case([floor_block(), ramp(degrees, 30)], scenario)


func test_a_crouch_lasts_until_there_is_room_to_stand():
	var scenario := func():
		var kcc := spawn()
		kcc.processors.append(KCCCrouchProcessor.new())
		kcc.set_input(&"crouch", true)
		kcc.set_input_direction(Vector3.FORWARD)
		await watch(0.8, [kcc])
		check_near(level_speed(kcc), 2.5, 0.001, case)
		kcc.set_input(&"crouch", false)
		var states := []
		await watch(1.5, [kcc], func(): states.append([kcc.position, kcc.data.is_crouching]))
		check(
			states.all(func(it): return absf(it[0].y) < 0.001 and (it[1] or it[0].z < -4.34)), case
		)
		check(states.filter(func(it): return it[1] and it[0].z < -4.35).size() <= 2, case)
		check_near(kcc.data.height, 1.8, 1e-6, case)
	await in_each_case([floor_block(), block(Vector3(-5, 1.2, -1), Vector3(5, 3, -4))], scenario)


func test_no_speed_crosses_a_thin_wall_or_skips_a_trigger():
	var scenario := func():
		var gate := zone(Vector3(9, 4, 0.1), Vector3(0, 2, -20), [])
		for speed in [50.0, 200.0, 1000.0]:
			var kcc := walker(Vector3.ZERO, speed, Vector3.FORWARD)
			var events := [record(kcc.interaction_started), record(kcc.interaction_stopped)]
			await watch(1.0, [kcc])
			check_near(kcc.position.z, RADIUS - 40.0, 0.002, case)
			check_eq(events, [[[gate]], [[gate]]], case)
	await in_each_case([floor_block(), block(Vector3(-9, 0, -40), Vector3(9, 4, -40.01))], scenario)


func test_jump_height_and_stopping_distance_are_those_of_the_settings():
	var scenario := func():
		var jumper := spawn()
		environment(jumper).jump_height = 1.3
		jumper.jump()
		var runner := walker(Vector3.ZERO, 5.0, Vector3.FORWARD)
		environment(runner).stop_time = 0.25
		var heights := []
		await watch(1.0, [jumper], func(): heights.append(jumper.position.y))
		check_near(heights.max(), 1.3, 1.3 * 0.02, case)
		var start := runner.position.z
		runner.set_input_direction(Vector3.ZERO)
		await seconds(0.5)
		check_near(start - runner.position.z, 0.625, 0.625 * 0.02, case)
	await in_each_case([floor_block()], scenario)


func test_a_walk_round_a_planet_comes_back():
	var scenario := func():
		var ball := SphereShape3D.new()
		ball.radius = 10.0
		add(Level.body(ball))
		var gravity := KCCGravityProcessor.new()
		gravity.mode = KCCGravityProcessor.MODE_POINT
		zone(Vector3.ONE * 40, Vector3.ZERO, [gravity])
		var kcc := walker(Vector3.UP * 10, TAU * 10 / 12, Vector3.FORWARD)
		var left := record(kcc.left_ground)
		await watch(6.0, [kcc], func(): kcc.set_input_direction(-kcc.global_basis.z))
		check_near(kcc.up_direction, Vector3.DOWN, 0.03, case)
		await watch(6.0, [kcc], func(): kcc.set_input_direction(-kcc.global_basis.z))
		check_near(kcc.position, Vector3.UP * 10, 0.1, case)
		check(left.is_empty(), case)
	await in_each_case([], scenario)
