extends MassTest
## The gravity of an [Area3D], which acts on a character as on a rigid body.


func gravity_area(mode: int, strength: float, direction := Vector3.DOWN) -> Area3D:
	var area: Area3D = add(Level.area(Vector3.ONE * 400))
	area.gravity_space_override = mode
	area.gravity = strength
	area.gravity_direction = direction
	return area


## Checks that a character gains the velocity that a rigid body does, in the areas that are there.
func check_falls_like_a_body(label: String):
	var kcc := person(Vector3(0, 30, 0))
	var body := rigid(ball(0.1), 1.0, Vector3(0, 30.9, 0))
	body.add_collision_exception_with(kcc)
	await ticks(4)
	var before := [kcc.data.dynamic_velocity, body.linear_velocity]
	await seconds(0.5)
	var expected: Vector3 = body.linear_velocity - before[1]
	check_near(kcc.data.dynamic_velocity - before[0], expected, 0.03 * expected.length(), label)
	kcc.free()
	body.free()


func test_areas_combine_by_mode_and_priority_as_for_a_rigid_body():
	var high := gravity_area(Area3D.SPACE_OVERRIDE_DISABLED, 3.0, Vector3.RIGHT)
	var low := gravity_area(Area3D.SPACE_OVERRIDE_DISABLED, 1.6, Vector3(0, 1, 1))
	high.priority = 2
	for high_mode in 5:
		for low_mode in 5:
			high.gravity_space_override = high_mode
			low.gravity_space_override = low_mode
			await check_falls_like_a_body("modes %d and %d" % [high_mode, low_mode])


func test_point_gravity_pulls_as_on_a_rigid_body():
	var area := gravity_area(Area3D.SPACE_OVERRIDE_COMBINE, 12.0)
	area.position = Vector3(20, 10, 0)
	area.gravity_point = true
	area.gravity_point_center = Vector3(0, 0, 15)
	for mode in [Area3D.SPACE_OVERRIDE_COMBINE, Area3D.SPACE_OVERRIDE_REPLACE]:
		for unit_distance in [0.0, 20.0]:
			area.gravity_space_override = mode
			area.gravity_point_unit_distance = unit_distance
			await check_falls_like_a_body("mode %d, unit distance %s" % [mode, unit_distance])


func test_the_areas_mask_decides_and_not_its_layer():
	var area := gravity_area(Area3D.SPACE_OVERRIDE_REPLACE, 1.6)
	for filter in [[0, 1], [4, 1], [1, 2]]:
		area.collision_layer = filter[0]
		area.collision_mask = filter[1]
		await check_falls_like_a_body("layer %d, mask %d" % filter)


func test_a_new_area_lifts_a_resting_character_until_it_is_freed():
	add(Level.ground())
	var kcc := person()
	await seconds(0.5)
	var area := gravity_area(Area3D.SPACE_OVERRIDE_REPLACE, 2.0, Vector3.UP)
	area.collision_layer = 0
	await seconds(1.0)
	check_near(kcc.position.y, 1.0, 0.05)
	check_eq(kcc.up_direction, Vector3.UP)
	area.free()
	await seconds(1.5)
	check(kcc.is_on_floor())


func test_a_character_walks_round_a_planet_and_stands_up_again_away_from_it():
	add(Level.body(ball(8.0)))
	var area := gravity_area(Area3D.SPACE_OVERRIDE_REPLACE, 9.8)
	area.gravity_point = true
	area.gravity_point_center = Vector3.ZERO
	var kcc := person(Vector3(0, -12, 1))
	await seconds(1.5)
	var left_ground := record(kcc.left_ground)
	var start := kcc.position
	for tick in roundi(PI * 8 / 5 * 60):
		kcc.set_input_direction(-kcc.basis.z)
		await ticks(1)
	check_eq(left_ground, [])
	check_near(kcc.position, -start, 1.5)
	check_near(kcc.up_direction, kcc.position.normalized(), 0.02)
	kcc.teleport(Vector3(500, 0, 0))
	await ticks(2)
	check_eq(kcc.up_direction, Vector3.UP)


func test_a_gravity_processor_or_the_setting_turns_area_gravity_off():
	gravity_area(Area3D.SPACE_OVERRIDE_REPLACE, 1.6)
	var with_processor := person()
	with_processor.add_modifier(KCCGravityProcessor.new())
	var with_setting := person(Vector3(5, 0, 0))
	environment(with_setting).use_area_gravity = false
	await ticks(2)
	check_near(with_processor.data.gravity, Vector3.DOWN * WORLD_GRAVITY, 0.001)
	check_near(with_setting.data.gravity, Vector3.DOWN * WORLD_GRAVITY, 0.001)
