extends "rig.gd"


func test_each_ready_made_scene_opens_and_closes_from_the_prompt():
	add(Level.ground())
	var own := _add_player()
	for sample in [
		["door", Vector3(-0.5, 0, -1.5), "Open", "Close"],
		["drawer", Vector3(0, 0, -1.5), "Open", "Close"],
		["lever", Vector3(0, 1.2, -1.5), "Pull", "Push back"],
		["valve", Vector3(0, 1.2, -1.5), "Open", "Close"],
	]:
		var scene: Node3D = add(prefab(sample[0], sample[1]))
		var mechanism := mechanism_of(scene)
		var arrivals := record(mechanism.arrived)
		var open_travel := mechanism.distance if mechanism.motion else mechanism.angle
		for turn in 2:
			aim(own, mechanism.action.get_parent().global_position)
			await ticks(5)
			check_eq(own.interaction.get_option().prompt_text, sample[2 + turn])
			own.interaction.begin_interact()
			await seconds(2.5)
			own.interaction.end_interact()
			check_eq(absf(mechanism.travel), open_travel * (1 - turn), sample[0])
		check_eq(arrivals.size(), 2, sample[0])
		scene.free()


func test_a_door_swings_away_from_its_user_unless_it_is_locked():
	add(Level.ground())
	var door: Node3D = add(prefab("door"))
	var mechanism := mechanism_of(door)
	var own := _add_player()
	for side in [1, -1]:
		own.teleport(Vector3(0.5, 0, side))
		mechanism.travel = 0.0
		mechanism.locked = true
		await ticks(2)
		check_eq(own.interaction.interact(door).message, "Locked")
		mechanism.locked = false
		check(own.interaction.interact(door).succeeded)
		await seconds(1.0)
		check_near(door.basis.x, Vector3(0, 0, -side), 1e-4)


func test_a_valve_that_is_let_go_falls_back():
	add(Level.ground())
	var own := _add_player()
	var mechanism := mechanism_of(add(prefab("valve", Vector3(0, 1.65, -1))))
	await ticks(5)
	own.interaction.begin_interact()
	await seconds(1.0)
	check_near(mechanism.travel, 3.2 * (1.0 - 0.15 / 2.0), 0.1)
	own.interaction.end_interact()
	await seconds(1.5)
	check_eq(mechanism.travel, 0.0)


func test_a_valve_for_two_turns_only_while_both_hold_it():
	add(Level.ground())
	var crew := [_add_player(Vector3.LEFT / 2), _add_player(Vector3.RIGHT / 2)]
	var valve: Node3D = add(prefab("valve", Vector3(0, 1.65, -1)))
	var mechanism := mechanism_of(valve)
	mechanism.action.max_users = 2
	mechanism.action.min_users = 2
	for index in 2:
		aim(crew[index], valve.position)
		await ticks(5)
		check_eq(
			[mechanism.travel, crew[index].interaction.get_option().prompt_text], [0.0, "Open"]
		)
		crew[index].interaction.begin_interact()
		await seconds(3.0)
	check_eq(mechanism.travel, mechanism.angle)


func test_a_drawer_is_dragged_with_the_mouse_and_takes_its_contents_along():
	add(Level.ground())
	var own := _add_player()
	own.reads_input = true
	var drawer: Node3D = add(prefab("drawer", Vector3(0, 0, -1.5)))
	var ring: RigidBody3D = add(crate(Vector3(0, 0.7, -1.5), 0.1, 0.2))
	var mechanism := mechanism_of(drawer)
	mechanism.control = NsMechanism.CONTROL_DRAG
	mechanism.action.trigger = NsInteractionAction.TRIGGER_MANUAL
	aim(own, mechanism.action.get_parent().global_position)
	await seconds(0.5)
	var look := own.get_look_rotation()
	press(own, &"ns_interact")
	var motion := InputEventMouseMotion.new()
	motion.button_mask = MOUSE_BUTTON_MASK_LEFT
	motion.screen_relative = Vector2(0, 5)
	for tick in 30:
		own._unhandled_input(motion)
		await ticks(1)
	press(own, &"ns_interact", false)
	await seconds(0.5)
	check_near(mechanism.travel, 150 * own.mouse_sensitivity * 0.8, 0.001)
	check_near(ring.position.z, mechanism.travel - 1.5, 0.05)
	check_eq([own.get_look_rotation(), own.interaction.is_busy()], [look, false])


func test_a_lift_carries_a_rider_and_waits_above_a_player():
	add(Level.ground())
	var lift: Node3D = add(prefab("lift"))
	var mechanism := mechanism_of(lift)
	var own := _add_player(Vector3(0, 0.05, 0))
	await ticks(10)
	check(own.interaction.interact(lift.get_node("Car/Button")).succeeded)
	await watch(3.0, [own])
	check_near(own.position.y, 4.02, 0.005)
	own.teleport(Vector3(0.8, 0, 0.8))
	await ticks(2)
	var blocks := record(mechanism.blocked)
	check(own.interaction.interact(lift.get_node("Landings/Ground")).succeeded)
	await watch(3.0, [own])
	check_between(mechanism.travel, 1.88, 1.93)
	check_near(own.position, Vector3(0.8, 0, 0.8), 0.002)
	own.set_input_direction(Vector3.BACK)
	await watch(2.5, [own])
	check_eq([mechanism.travel, blocks.is_empty()], [0.0, false])


func test_a_door_stops_goes_back_or_pushes_and_never_crushes():
	add(Level.ground())
	var mechanism := mechanism_of(add(prefab("door")))
	var start := Vector3(0.5, 0, -0.7)
	var own := _add_player(start)
	for mode in [NsMechanism.BLOCKED_STOP, NsMechanism.BLOCKED_REVERSE, NsMechanism.BLOCKED_PUSH]:
		mechanism.travel = 0.0
		mechanism.when_blocked = mode
		await ticks(2)
		mechanism.open()
		await watch(1.5, [own])
		check_near(mechanism.travel, [0.45, 0.0, PI / 2][mode], 0.08, "mode %d" % mode)
		check_eq(own.position.distance_to(start) > 0.01, mode == NsMechanism.BLOCKED_PUSH)
	mechanism.travel = 0.0
	own.teleport(start)
	add(Level.box(Vector3(0.2, 3, 4), Vector3(0, 1.5, -2.2)))
	add(Level.box(Vector3(4, 3, 0.2), Vector3(0, 1.5, -1.2)))
	await ticks(2)
	mechanism.open()
	await watch(1.5, [own])
	check(mechanism.travel < 1.0)


func test_a_player_who_opens_a_door_and_runs_through_is_hardly_corrected():
	await run_on_each_seed(_run_through_a_door)
	check_always("correction", 0.05)


func test_a_late_joiner_sees_a_door_in_mid_swing():
	await serve(0)
	var door := mechanism_of(place(roots[0], "Door", prefab.bind("door")))
	door.speed = 0.2
	door.open()
	await seconds(1.0)
	var copy := mechanism_of(place(join(), "Door", prefab.bind("door")))
	copy.speed = 0.2
	await settle()
	check(copy.is_moving() and copy.is_open())
	check_near(copy.travel, door.travel, 0.2 * 0.3)
	expect_error("do it on the server")
	check(not copy.close())
	await seconds(6.0)
	check_eq(copy.travel, door.angle)


func test_a_client_rides_a_lift_with_no_correction():
	await serve(1)
	everywhere("Ground", Level.ground)
	var lifts := everywhere("Lift", prefab.bind("lift"))
	var copies := everywhere("Player", scripted_player.bind(1, Vector3(0, 0.05, 0)))
	await settle()
	var corrections := record(network(1).corrected)
	for height in [4.02, 0.02]:
		use(copies[1], lifts[1].get_node("Car/Button"))
		await seconds(4.0)
		check_near(copies[1].position.y, height, 0.005)
	check_eq(corrections.filter(func(report): return report.distance > 0.0), [])


func _run_through_a_door():
	await serve(1)
	everywhere("Ground", Level.ground)
	for side in [-1, 1]:
		everywhere(
			"Wall%d" % side, Level.box.bind(Vector3(4, 3, 0.2), Vector3(2.55 * side, 1.5, -6))
		)
	var doors := everywhere("Door", prefab.bind("door", Vector3(-0.5, 0, -6)))
	var copies := everywhere("Player", scripted_player.bind(1))
	await settle()
	measure_corrections(1)
	copies[1].set_input_direction(Vector3.FORWARD)
	copies[1].set_input(&"sprint", true)
	var press_at := random.randf_range(-5.5, -3.8)
	while copies[1].position.z > press_at:
		await ticks(1)
	use(copies[1], doors[1])
	await seconds(2.0)
	check(copies[0].position.z < -9.0, str(copies[0].position))


func _add_player(position := Vector3.ZERO) -> NsPlayer:
	var kcc: NsPlayer = prefab("first_person_player", position)
	kcc.reads_input = false
	return add(kcc)
