extends MassTest
## Rigid bodies and vehicles that run into a character.


func test_a_collision_shares_momentum_by_mass_at_any_speed():
	for rate in [30, 60, 120]:
		await set_tick_rate(rate)
		var trials := []
		for mass in [0.45, 10.0, 80.0, 300.0, 2000.0]:
			for speed in [2.0, 20.0, 70.0]:
				for bounce in [0.0, 0.6]:
					var place := Vector3(0, 20.0 * trials.size(), 0)
					var start := place + Vector3(0, 0.9, 0.7 + speed * 0.21)
					var body := missile(ball(0.3), mass, start, Vector3.FORWARD * speed)
					body.physics_material_override.bounce = bounce
					var kcc := astronaut(place)
					trials.append([kcc, body, speed, bounce, record(kcc.hit_by)])
		await seconds(0.4)
		for trial in trials:
			check_collision(trial[0], trial[1], trial[2], trial[3], trial[4])
		clear()


func check_collision(kcc: KCC, body: RigidBody3D, speed: float, bounce: float, hits: Array):
	var rate := Engine.physics_ticks_per_second
	var label := "%d Hz, %s kg, %s m/s, bounce %s" % [rate, body.mass, speed, bounce]
	var impulse := (1.0 + bounce) * speed / (1.0 / MASS + 1.0 / body.mass)
	check_near(-kcc.velocity.z, impulse / MASS, 0.02 * impulse / MASS + 0.001, label)
	check_near(-body.linear_velocity.z, speed - impulse / body.mass, 0.02 * speed, label)
	var momentum := kcc.velocity * MASS + body.linear_velocity * body.mass
	check_near(momentum, Vector3.FORWARD * speed * body.mass, 0.02 * speed * body.mass + 0.1, label)
	var energy := MASS * kcc.velocity.length_squared()
	energy += body.mass * body.linear_velocity.length_squared()
	check(energy <= body.mass * speed * speed, label)
	if check_eq(hits.size(), 1, label):
		check_eq(hits[0][0], body, label)
		check_near(-hits[0][1].z, impulse, 0.02 * impulse, label)


func test_a_ball_reaches_the_character_and_does_not_shove_it():
	add(Level.ground())
	for speed in [5.0, 17.0, 40.0]:
		var kcc := person()
		var shot := missile(ball(0.11), 0.45, Vector3(0, 1, 4), Vector3.FORWARD * speed)
		var nearest := INF
		for tick in 60:
			await ticks(1)
			nearest = minf(nearest, shot.position.z)
		check_near(kcc.position, Vector3.ZERO, 0.01, "%s m/s" % speed)
		check_near(nearest, RADIUS + 0.11, 0.01, "%s m/s" % speed)
		kcc.free()
		shot.free()


func test_a_flying_character_knocks_a_crate_away():
	var kcc := astronaut()
	var crate := missile(cuboid(Vector3.ONE), 40.0, Vector3(0, 0.9, -2), Vector3.ZERO)
	var hits := record(kcc.hit_by)
	await ticks(2)
	kcc.add_external_velocity(Vector3.FORWARD * 6)
	await seconds(0.6)
	check_near(kcc.velocity, Vector3.FORWARD * 4, 0.1)
	check_near(crate.linear_velocity, Vector3.FORWARD * 4, 0.1)
	check_eq(hits, [])


func test_a_van_throws_a_pedestrian_aside_and_keeps_going():
	add(Level.ground(2000))
	for speed in [6.0, 20.0, 40.0]:
		for offset in [0.0, -0.6, 1.2]:
			var label := "%s m/s, %s m from the middle" % [speed, offset]
			var vehicle: NsVehicle = add(van())
			var empty_road: NsVehicle = add(van(Vector3(100, 0, 0)))
			var kcc := person(Vector3(offset, 0, -5))
			var hits := record(kcc.hit_by)
			await seconds(0.3)
			for each in [vehicle, empty_road]:
				each.teleport(each.global_transform, Vector3.FORWARD * speed)
			var was_inside := false
			for tick in 100:
				await after_moves()
				was_inside = was_inside or is_inside_something(kcc)
			check(not was_inside, label)
			check_between(vehicle.speed / empty_road.speed, 0.85, 1.0, label)
			check(absf(vehicle.to_local(kcc.position).x) > 1.3, label)
			check(kcc.position.y > -0.01, label)
			check(hits.size() >= 1 and hits[0][0] == vehicle, label)
			for node in [vehicle, empty_road, kcc]:
				node.free()


func test_a_van_ploughs_through_a_crowd_on_a_pavement():
	add(Level.ground(2000))
	add(Level.box(Vector3(40, 0.15, 100), Vector3(0, 0.075, -58)))
	var vehicle: NsVehicle = add(van())
	var crowd := []
	for row in 4:
		crowd.append(person(Vector3(0, 0, -5 - 0.75 * row)))
	await seconds(0.3)
	vehicle.teleport(vehicle.global_transform, Vector3.FORWARD * 15)
	await seconds(1.5)
	check_between(vehicle.speed, 0.8 * 15 * 2000 / (2000 + 4 * MASS), 15)
	await after_moves()
	check(not crowd.any(is_inside_something))


func test_a_light_crate_that_a_van_pushes_shoves_a_character_along():
	add(Level.ground())
	var runs := []
	for speed in [1.5, 4.0]:
		var lane: Vector3 = Vector3.RIGHT * 10.0 * runs.size()
		var vehicle: NsVehicle = add(van(lane))
		var crate = add(Level.crate(20.0, lane + Vector3(0, 0.5, -3.05)))
		var kcc := person(lane + Vector3(0.1, 0, -4.8))
		runs.append({speed = speed, van = vehicle, crate = crate, kcc = kcc, depth = 0.0})
	await ticks(3)
	for run in runs:
		run.van.teleport(run.van.global_transform, Vector3.FORWARD * run.speed)
	for tick in 120:
		await ticks(1)
		for run in runs:
			run.van.throttle = 0.5 if run.van.speed < run.speed else 0.0
			var axis: Vector3 = run.crate.to_local(run.kcc.position + Vector3.UP * 0.5)
			var distance := (axis.abs() - Vector3.ONE / 2.0).max(Vector3.ZERO).length()
			run.depth = maxf(run.depth, run.kcc.radius - distance)
	for run in runs:
		# The crate moves after the character, so it is always a tick's travel ahead.
		check_between(run.depth, 0.0, run.speed / 60.0 + 0.06, str(run.speed))
		check_near(run.van.speed, run.speed, 0.3, "the character does not stop the van")


func test_a_character_against_a_wall_stops_the_van_that_pins_it():
	add(Level.ground())
	add(Level.box(Vector3(20, 5, 1), Vector3(0, 2.5, -6.5)))
	for speed in [0.5, 2.0, 4.0, 15.0]:
		var label := "%s m/s" % speed
		var vehicle: NsVehicle = add(van(Vector3(0, 0, -2.4)))
		var kcc := person(Vector3(0, 0, -5.6))
		var hits := record(kcc.hit_by)
		var crushes := record(kcc.crushed)
		await seconds(0.3)
		vehicle.teleport(vehicle.global_transform, Vector3.FORWARD * speed)
		var was_inside := false
		var highest := 0.0
		for tick in 150:
			vehicle.throttle = 0.4 if vehicle.speed < speed else 0.0
			await after_moves()
			was_inside = was_inside or is_inside_something(kcc)
			highest = maxf(highest, kcc.position.y)
		check(not was_inside and (highest < 0.05 or speed > 10.0), label)
		check(kcc.position.z > -6 + RADIUS - 0.01 and kcc.position.y > -0.01, label)
		check(not crushes.is_empty(), label)
		if check_eq(hits.size(), int(speed > 1.0), label) and hits:
			check_near(-hits[0][1].z / MASS, speed, 0.1 * speed, label)
		vehicle.free()
		kcc.free()


func test_a_falling_block_does_not_press_a_character_into_the_ground():
	add(Level.ground())
	for mass in [5.0, 500.0]:
		var kcc := person()
		var block_above := rigid(cuboid(Vector3(2, 1, 2)), mass, Vector3(0.1, 6, 0))
		var hits := record(kcc.hit_by)
		var was_inside := false
		for tick in 180:
			await after_moves()
			was_inside = was_inside or is_inside_something(kcc)
		check(not was_inside and kcc.position.y > -0.01, "%s kg" % mass)
		check(hits.size() >= 1 and hits[0][1].y < 0.0, "%s kg" % mass)
		kcc.free()
		block_above.free()


func test_a_light_door_with_a_motor_does_not_pass_through_a_character():
	add(Level.ground())
	var door := rigid(cuboid(Vector3(2, 2, 0.1)), 1.0, Vector3(1, 1.1, 0))
	var hinge := HingeJoint3D.new()
	hinge.transform = Transform3D(Basis(Vector3.RIGHT, PI / 2), Vector3(0, 1.1, 0))
	hinge.set_flag(HingeJoint3D.FLAG_ENABLE_MOTOR, true)
	hinge.set_param(HingeJoint3D.PARAM_MOTOR_MAX_IMPULSE, 5.0)
	add(hinge).node_a = door.get_path()
	var kcc := person(Vector3(-1.2, 0, 0))
	var was_inside := false
	for tick in 300:
		await after_moves()
		was_inside = was_inside or is_inside_something(kcc, 0.15)
	check(not was_inside)


func test_a_body_that_monitors_its_contacts_still_reports_the_character():
	add(Level.ground())
	var kcc := person()
	var shot := missile(ball(0.1), 0.2, Vector3(0, 1, 5), Vector3.FORWARD * 30)
	shot.physics_material_override.bounce = 0.5
	shot.contact_monitor = true
	shot.max_contacts_reported = 1
	var entries := record(shot.body_entered)
	var exits := record(shot.body_exited)
	await seconds(0.5)
	check_eq(entries, [[kcc]])
	check_eq(exits, [[kcc]])


func test_the_games_own_collision_exceptions_are_left_alone():
	add(Level.ground())
	var kcc := person()
	var crate: RigidBody3D = add(Level.crate(10, Vector3(0, 0.5, -0.9)))
	await ticks(5)
	check_eq(kcc.get_collision_exceptions(), [])
	await frames(1)
	check_eq(kcc.get_collision_exceptions(), [])
	kcc.add_collision_exception_with(crate)
	kcc.set_input_direction(Vector3.FORWARD)
	await seconds(1.0)
	check_eq(kcc.get_collision_exceptions(), [crate])
	check(kcc.position.z < -3.0)
	check_near(crate.position.z, -0.9, 0.01)


func test_a_replay_of_a_hit_has_the_same_bits_and_pushes_nothing():
	add(Level.ground())
	var kcc := person()
	var body := missile(cuboid(Vector3.ONE), 60.0, Vector3(0.3, 1, 2), Vector3.FORWARD * 8)
	body.angular_velocity = Vector3(0, 2, 0)
	var hits := record(kcc.hit_by)
	await ticks(3)
	var before := kcc.save_state()
	await ticks(30)
	var after := kcc.save_state()
	var hit_count := hits.size()
	var state := PhysicsServer3D.body_get_direct_state(body.get_rid())
	var velocity := state.linear_velocity
	kcc.load_state(before)
	for tick in 30:
		kcc.step(1.0 / 60)
	check_eq(kcc.save_state(), after)
	check(hit_count >= 1 and hits.size() == hit_count)
	check_eq(state.linear_velocity, velocity)


func test_a_knock_back_slides_as_far_as_its_deceleration_says():
	var scenario := func():
		var kcc := spawn()
		await ticks(2)
		kcc.add_external_velocity(Vector3.RIGHT * 8)
		await seconds(1.0)
		check_near(kcc.position.x, 8.0 * 8.0 / (2 * 12.0), 0.15, case)
		check_eq(kcc.velocity, Vector3.ZERO, case)
	await in_each_case([floor_block()], scenario)


func test_a_thin_fast_wall_pushes_the_character_ahead_of_it():
	add(Level.ground(2000))
	for rate in [30, 60]:
		await set_tick_rate(rate)
		for kind in [AnimatableBody3D, StaticBody3D, RigidBody3D]:
			# A static body counts as moving only from its second tick of motion in sight.
			for speed in [25.0, 60.0] if kind == StaticBody3D else [25.0, 60.0, 140.0]:
				var kcc := person()
				var wall: PhysicsBody3D = kind.new()
				wall.add_child(Level.collider(Vector3(60, 4, 0.02)))
				wall.position = Vector3(0, 2.05, 13.3)
				if wall is RigidBody3D:
					wall.mass = 1e5
					wall.gravity_scale = 0.0
					wall.linear_velocity = Vector3.FORWARD * speed
				add(wall)
				while wall.position.z > -10.0:
					if not wall is RigidBody3D:
						wall.position.z -= speed / rate
					await ticks(1)
				await after_moves()
				var label := "%d Hz, %s at %s m/s" % [rate, wall.get_class(), speed]
				check(kcc.position.z < wall.position.z - RADIUS + 0.01, label)
				kcc.free()
				wall.free()
				await ticks(0)
