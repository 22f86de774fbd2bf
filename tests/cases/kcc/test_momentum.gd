extends CharacterTest
## Written velocities, forces, and the velocity that moving bodies hand on.


## A kinematic body of `boxes`, each a size and a centre, that moves at `velocity`.
func vehicle(velocity: Vector3, boxes: Array) -> AnimatableBody3D:
	var body := AnimatableBody3D.new()
	body.sync_to_physics = false
	for box in boxes:
		body.add_child(Level.collider(box[0]))
		body.get_child(-1).position = box[1]
	add(body)
	get_tree().physics_frame.connect(func(): advance(body, velocity))
	return body


func advance(body: Node3D, velocity: Vector3):
	body.position += velocity * get_physics_process_delta_time()


func deck() -> Array:
	return [Vector3(40, 1, 40), Vector3.DOWN / 2]


func test_a_written_velocity_replaces_both_parts():
	add(Level.ramp(deg_to_rad(30), 40, 9, Vector3(0, 0, 0)))
	var kcc := walker(Vector3(0, 0.7, -1), 5.0, Vector3.FORWARD)
	await seconds(0.5)
	kcc.velocity.y = 6.0
	await ticks(1)
	check_near(kcc.velocity, Vector3(0, 6, -5 * cos(deg_to_rad(30))), 0.001)
	kcc.set_input_direction(Vector3.ZERO)
	kcc.position = Vector3(50, 0, 0)
	kcc.velocity = Vector3.ZERO
	await seconds(1.0)
	check_near(kcc.position.slide(Vector3.UP), Vector3(50, 0, 0), 0.001)


func test_a_lasting_force_drives_a_standing_character_alike_at_any_tick_rate():
	var scenario := func():
		var kcc := spawn()
		await watch(1.5, [kcc], kcc.add_external_force.bind(Vector3.RIGHT * 1600))
		check_near(kcc.velocity.x, 1600 / kcc.mass * environment(kcc).stop_time, 0.01, case)
	await in_each_case([floor_block()], scenario)


func test_root_motion_that_bobs_keeps_the_ground():
	add(Level.ramp(deg_to_rad(20), 40, 9))
	var kcc := spawn(Vector3(0, 7.4, -20))
	await seconds(0.5)
	var left := record(kcc.left_ground)
	for tick in 60:
		kcc.add_external_delta(Vector3(0, 0.002 * sin(tick), 0.03))
		await ticks(1)
	check(left.is_empty())
	check_near(kcc.position.z, -18.2, 0.01)


func test_a_jump_against_the_front_wall_of_a_train_keeps_its_speed():
	var train := vehicle(Vector3.RIGHT * 20, [deck(), [Vector3(1, 9, 9), Vector3.RIGHT * 2.5]])
	var kcc := walker(Vector3.ZERO, 5.0, Vector3.RIGHT)
	await seconds(0.6)
	kcc.jump()
	var offsets := []
	await watch(1.0, [], func(): offsets.append(kcc.data.target_position.x - train.position.x))
	check_near(offsets.min(), offsets.max(), 0.01)
	check(kcc.is_on_floor())


func test_a_jump_against_a_lifts_ceiling_falls_as_in_a_room():
	var landings := []
	for speed in [0, 8, -8]:
		var lift := vehicle(Vector3.UP * speed, [deck(), [Vector3(9, 1, 9), Vector3.UP * 2.8]])
		var kcc := spawn()
		lift.collision_layer = 1 << landings.size()
		kcc.collision_mask = lift.collision_layer
		await seconds(0.5)
		landings.append(record(kcc.landed))
		kcc.jump()
		await seconds(1.0)
	for landing in landings:
		check_near(landing[0][0], sqrt(2 * GRAVITY * 0.5), GRAVITY / 60 + 0.001, str(landings))


func test_a_platform_that_jumps_or_runs_on_without_its_rider_gives_it_no_speed():
	var platform := vehicle(Vector3.RIGHT * 0.5, [deck()])
	var kcc := spawn()
	await ticks(5)
	var state := kcc.save_state()
	for interruption in ["load", "pause", "reset"]:
		kcc.process_mode = (
			PROCESS_MODE_DISABLED if interruption == "pause" else PROCESS_MODE_INHERIT
		)
		await seconds(2.0)
		kcc.process_mode = PROCESS_MODE_INHERIT
		if interruption == "load":
			kcc.load_state(state)
		elif interruption == "reset":
			platform.position.x -= 2.0
		kcc.jump()
		for tick in 2:
			await ticks(1)
			check_near(kcc.velocity.x, 0.5, 0.01, interruption)
		await seconds(1.0)


func test_a_child_of_a_ship_climbs_its_stairs():
	var ship := vehicle(Vector3.RIGHT * 6, [deck(), [Vector3(4, 1.8, 9), Vector3(0, 0.9, -8.3)]])
	for step in 10:
		ship.add_child(Level.collider(Vector3(4, 0.36 * (step + 1), 0.28)))
		ship.get_child(-1).position.z = -1.14 - 0.28 * step
	var kcc := spawn()
	kcc.reparent(ship)
	await ticks(3)
	var start := kcc.position
	var left := record(kcc.left_ground)
	kcc.set_input_direction(Vector3.FORWARD)
	await seconds(1.3)
	check(left.is_empty())
	check_near(Vector2(kcc.position.x, kcc.position.y), Vector2(start.x, 1.8), 0.001)
	check_near(kcc.velocity, Vector3(6, 0, -5), 0.01)


func test_a_shifted_world_takes_the_character_along():
	var world: Node3D = add(Node3D.new())
	world.add_child(Level.ground())
	var kcc := spawn()
	kcc.reparent(world)
	await ticks(3)
	world.position = Vector3(500, 30, 0)
	await ticks(3)
	check(kcc.is_on_floor())
	check_near(kcc.position, Vector3.ZERO, 0.01)


func test_a_replay_sees_a_seat_and_a_planet_where_they_were():
	var mover := vehicle(Vector3.RIGHT * 3, [])
	var gravity := KCCGravityProcessor.new()
	gravity.mode = KCCGravityProcessor.MODE_POINT
	var seated := spawn()
	seated.attach_to(mover)
	var falling := spawn(Vector3.UP * 20)
	falling.add_modifier(provide(mover, [gravity]))
	await ticks(2)
	var first := [seated.save_state(), falling.save_state()]
	await ticks(1)
	var second := [seated.save_state(), falling.save_state()]
	await ticks(20)
	for at in 2:
		var kcc: KCC = [seated, falling][at]
		kcc.load_state(first[at])
		kcc.step(1.0 / 60)
		check_eq(kcc.save_state(), second[at])
