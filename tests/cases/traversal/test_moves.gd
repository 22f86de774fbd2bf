extends CharacterTest
## Mantles, ladders, swimming, slides and jumps, at 30, 60 and 120 Hz.

const LADDER := preload("res://addons/ns_gameplay/prefabs/ladder.tscn")
const WATER := preload("res://addons/ns_gameplay/prefabs/water.tscn")


func test_a_jump_at_a_ledge_climbs_on_to_it_at_the_mantles_speed():
	var scenario := func():
		var kcc := await _jump_at_wall()
		var time := [0.0]
		var clock := func():
			if kcc.movement_mode == KCC.MODE_MANTLING:
				time[0] += get_physics_process_delta_time()
				kcc.set_input_direction(Vector3.ZERO)
		await watch(1.5, [kcc], clock)
		# Up by 1.2 m, and across by a radius and three quarters of one, at 3 m/s.
		check_near(time[0], (1.2 + 1.75 * RADIUS) / 3.0, 0.07, case)
		check_near(kcc.position, Vector3(0, 1.2, -1 - 0.75 * RADIUS), 0.01, case)
		check(kcc.is_on_floor(), case)
	await in_each_case([floor_block(), block(Vector3(-3, 0, -5), Vector3(3, 1.2, -1))], scenario)


func test_a_thin_wall_is_vaulted():
	var scenario := func():
		var kcc := await _jump_at_wall()
		await watch(1.5, [kcc])
		check(kcc.position.z < -3.0 and kcc.is_on_floor(), case)
		check_near(kcc.position.y, 0.0, 0.002, case)
	await in_each_case([floor_block(), block(Vector3(-3, 0, -1.2), Vector3(3, 1.2, -1))], scenario)


func test_no_ledge_is_climbed_that_is_too_high_or_has_no_room():
	var scenario := func():
		var kcc := await _jump_at_wall()
		var changes := record(kcc.movement_mode_changed)
		await watch(1.5, [kcc])
		check_eq([changes, kcc.movement_mode], [[], KCC.MODE_WALKING], case)
		check_near(kcc.position, Vector3(0, 0, RADIUS - 1), 0.005, case)
	var ledge := block(Vector3(-3, 0, -5), Vector3(3, 1.2, -1))
	for obstacle in [
		block(Vector3(-3, 2.7, -5), Vector3(3, 3, -1)),
		block(Vector3(-3, 1.2, -5), Vector3(3, 5, -1.3)),
		block(Vector3(-3, 1.2, -5), Vector3(3, 2.6, -1)),
	]:
		await in_each_case([floor_block(), ledge, obstacle], scenario)


func test_a_ledge_that_moves_takes_the_climber_along():
	add(Level.ground())
	var wagon := AnimatableBody3D.new()
	wagon.add_child(Level.collider(Vector3(40, 1.2, 4)))
	wagon.position = Vector3(0, 0.6, -3)
	wagon.sync_to_physics = false
	add(wagon).create_tween().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS).tween_property(
		wagon, "position:x", 12.0, 4.0
	)
	var kcc := await _jump_at_wall()
	kcc.set_input_direction(Vector3.ZERO)
	var start := wagon.to_local(kcc.position)
	await seconds(1.5)
	check_near(wagon.to_local(kcc.position), Vector3(start.x, 0.6, 2 - 0.75 * RADIUS), 0.11)


func test_an_agent_mantles_to_the_end_of_a_link_if_there_is_room():
	add(Level.ground())
	add(Level.box(Vector3(4, 1.3, 4), Vector3(0, 0.65, -3)))
	add(Level.box(Vector3(4, 6, 0.2), Vector3(0, 3, 1)))
	var kcc := spawn()
	await ticks(2)
	check(not kcc.mantle_to(Vector3(0, 0, 2)), "through a wall")
	check(kcc.mantle_to(Vector3(0.5, 1.5, -2)))
	await watch(1.5, [kcc])
	check_near(kcc.position, Vector3(0.5, 1.3, -2), 0.01)


func test_a_ladder_is_climbed_from_the_bottom_held_and_left_at_the_top():
	var scenario := func():
		_add_ladder()
		var kcc := walker(Vector3(0, 0, -0.6), 5.0, Vector3.FORWARD)
		await seconds(0.2)
		var start := kcc.position.y
		await watch(1.0, [kcc])
		kcc.set_input_direction(Vector3.ZERO)
		await seconds(1.0)
		check_near(kcc.position.y - start, 2.5, 0.01, case)
		check_eq(kcc.movement_mode, KCC.MODE_CLIMBING, case)
		kcc.set_input_direction(Vector3.FORWARD)
		await watch(1.5, [kcc])
		check(kcc.is_on_floor() and kcc.position.z < -2.0, case)
		check_near(kcc.position.y, 4.0, 0.002, case)
	await in_each_case(_tower(), scenario)


func test_a_ladder_is_entered_from_the_top_and_left_at_the_bottom():
	var scenario := func():
		_add_ladder()
		var kcc := walker(Vector3(0, 4, -3), 8.0, Vector3.BACK)
		var fastest := [0.0]
		await watch(3.0, [kcc], func(): fastest[0] = maxf(fastest[0], -kcc.velocity.y))
		check_near(fastest[0], 2.5, 0.1, case)
		check(kcc.is_on_floor() and kcc.position.z > 1.0 and kcc.position.y < 0.01, case)
	await in_each_case(_tower(), scenario)


func test_a_ladder_is_entered_from_the_side_and_from_a_jump_and_left_by_one():
	var scenario := func():
		_add_ladder()
		var stepper := walker(Vector3(-2, 2, -0.6), 3.0, Vector3.RIGHT)
		var jumper := walker(Vector3(0, 0, 1), 5.0, Vector3.FORWARD)
		await ticks(1)
		jumper.jump()
		var stop_on_ladder := func():
			for kcc in [stepper, jumper]:
				if kcc.movement_mode == KCC.MODE_CLIMBING:
					kcc.set_input_direction(Vector3.ZERO)
		await watch(1.5, [stepper, jumper], stop_on_ladder)
		check_between(stepper.position.y, 1.7, 2.0, case)
		check_between(jumper.position.y, 0.7, 1.2, case)
		jumper.jump()
		await seconds(1.0)
		check(jumper.is_on_floor() and jumper.position.z > 0.5, case)
	await in_each_case(_tower() + [block(Vector3(-3, 0, -1), Vector3(-0.6, 2, 0))], scenario)


func test_a_ladder_is_climbed_on_a_wagon_that_moves_and_turns():
	var wagon := AnimatableBody3D.new()
	wagon.sync_to_physics = false
	for part in [[Vector3(6, 1, 12), Vector3(0, -0.5, 0)], [Vector3(4, 4, 4), Vector3(0, 2, -3)]]:
		wagon.add_child(Level.collider(part[0]))
		wagon.get_child(-1).position = part[1]
	_add_ladder().reparent(add(wagon))
	var kcc := spawn(Vector3(0, 0, -0.5))
	await ticks(3)
	var highest := 0.0
	for tick in 200:
		wagon.transform = wagon.transform.translated_local(Vector3.LEFT * minf(tick, 30) / 180.0)
		wagon.rotate_y(0.004)
		var is_on_top := kcc.is_on_floor() and kcc.position.y > 3.9
		kcc.set_input_direction(-wagon.basis.z * float(tick > 30 and not is_on_top))
		await ticks(1)
		highest = maxf(highest, kcc.position.y)
	check_near(wagon.to_local(kcc.position), Vector3(0, 4, -1.35), 0.15)
	check_between(highest, 4.0, 4.05)


func test_a_swimmer_floats_swims_dives_and_climbs_out():
	var scenario := func():
		var water: Node3D = WATER.instantiate()
		water.size = Vector3(60, 10, 60)
		add(water)
		var kcc := spawn(Vector3.UP)
		await seconds(6.0)
		check_near(kcc.position.y, -1.3, 0.01, case)
		check_eq(kcc.movement_mode, KCC.MODE_SWIMMING, case)
		kcc.set_input_direction(Vector3.FORWARD)
		await seconds(1.0)
		# The speed approaches 3 m/s at the rate of 4 a second.
		check_near(-kcc.position.z, 3.0 - 0.75 * (1.0 - exp(-4.0)), 0.01, case)
		kcc.set_input(&"crouch", true)
		await watch(1.0, [kcc])
		check(kcc.position.y < -2.5, case)
		kcc.set_input(&"crouch", false)
		await watch(5.0, [kcc])
		check(kcc.is_on_floor(), case)
		check_near(kcc.position.y, 0.4, 0.002, case)
	await in_each_case([block(Vector3(-9, -10, -90), Vector3(9, 0.4, -8))], scenario)


func test_a_slide_goes_as_far_as_its_deceleration_says():
	var scenario := func():
		var kcc := await _begin_slide(Vector3.ZERO, Vector3.FORWARD)
		var start := kcc.position
		await seconds(1.0)
		check_eq([kcc.movement_mode, kcc.data.is_crouching], [KCC.MODE_SLIDING, true], case)
		check_near(start.z - kcc.position.z, 8.0 - 5.0 / 2.0, 0.02, case)
		await seconds(0.3)
		check_eq(kcc.movement_mode, KCC.MODE_WALKING, case)
	await in_each_case([floor_block()], scenario)


func test_a_slide_gets_faster_downhill():
	var angle := deg_to_rad(25.0)
	add(Level.ramp(angle, 60.0, 9.0))
	var kcc := await _begin_slide(Vector3(0, 50 * tan(angle) + 0.05, -50), Vector3.BACK)
	var before := kcc.velocity.length()
	await seconds(1.0)
	check_near(kcc.velocity.length() - before, GRAVITY * sin(angle) - 5.0, 0.07)


func test_a_jump_is_lower_if_it_is_let_go_and_can_be_repeated_in_the_air():
	var scenario := func():
		var jumpers := [spawn(), spawn(), spawn()]
		for kcc in jumpers:
			environment(kcc).short_jump_height = 0.4
		environment(jumpers[2]).air_jumps = 1
		jumpers[1].set_input(&"jump_held", false)
		await ticks(2)
		var tops := [0.0, 0.0, 0.0]
		var measure := func():
			for index in 3:
				tops[index] = maxf(tops[index], jumpers[index].position.y)
		for press in 3:
			for kcc in jumpers if press == 0 else [jumpers[0], jumpers[2]]:
				kcc.jump()
			await watch(0.3 if press == 0 else 0.1, jumpers, measure)
		await watch(1.0, jumpers, measure)
		var second_start := sqrt(2.0 * GRAVITY) * 0.3 - GRAVITY * 0.3 * 0.3 / 2.0
		check_near(
			Vector3(tops[0], tops[1], tops[2]), Vector3(1, 0.4, second_start + 1), 0.008, case
		)
	await in_each_case([floor_block()], scenario)


func _jump_at_wall() -> KCC:
	var kcc := walker(Vector3(0, 0, RADIUS - 1), 5.0, Vector3.FORWARD)
	kcc.processors.append(KCCMantleProcessor.new())
	await ticks(3)
	kcc.jump()
	await ticks(1)
	return kcc


func _begin_slide(position: Vector3, direction: Vector3) -> KCC:
	var kcc := walker(position, 8.0, direction)
	kcc.processors.append_array([KCCSlideProcessor.new(), KCCCrouchProcessor.new()])
	await seconds(0.5)
	kcc.set_input(&"crouch", true)
	return kcc


func _tower() -> Array:
	return [floor_block(), block(Vector3(-3, 0, -21), Vector3(3, 4, -1))]


func _add_ladder() -> Node3D:
	var ladder: Node3D = LADDER.instantiate()
	ladder.height = 4.0
	ladder.position.z = -1.0
	return add(ladder)
