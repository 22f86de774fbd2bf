extends CharacterTest
## The character as a node: inherited members, facing, seats, switches and the tree.


func test_the_inherited_readings_are_true():
	var ground := add(Level.ground())
	var wall := add(Level.box(Vector3(20, 9, 1), Vector3(0, 0, -1.5)))
	var area := add(Level.area(Vector3.ONE * 20))
	add(Level.box(Vector3(20, 1, 20), Vector3(0, 2.5, 0)))
	var kcc := walker(Vector3.ZERO, 5.0, heading(30))
	await ticks(1)
	check(kcc.is_on_floor_only() and not kcc.is_on_wall())
	await seconds(0.5)
	check_eq(
		[kcc.is_on_floor(), kcc.is_on_floor_only(), kcc.is_on_wall(), kcc.is_on_wall_only()],
		[true, false, true, false]
	)
	check_eq(
		[kcc.get_floor_normal(), kcc.get_wall_normal(), kcc.data.gravity],
		[Vector3.UP, Vector3.BACK, Vector3.DOWN * GRAVITY]
	)
	for velocity in [
		kcc.velocity,
		kcc.get_real_velocity(),
		kcc.get_position_delta() * 60,
		kcc.get_last_motion() * 60
	]:
		check_near(velocity, Vector3.RIGHT * 2.5, 0.001)
	check_near(kcc.data.desired_position - kcc.data.base_position, heading(30) * 5 / 60, 0.001)
	var hits := {}
	for hit in kcc.data.get_hits():
		hits[hit.kind] = hit.collider
	check(hits == {KCCHit.KIND_GROUND: ground, KCCHit.KIND_WALL: wall, KCCHit.KIND_TRIGGER: area})
	kcc.set_input_direction(Vector3.BACK)
	kcc.jump()
	await ticks(3)
	check(kcc.is_on_ceiling() and kcc.is_on_ceiling_only())


func test_the_methods_of_move_and_slide_point_elsewhere_and_its_settings_are_hidden():
	var kcc := spawn()
	expect_error("does not work on a KCC", 5)
	for repeat in 2:
		kcc.move_and_slide()
		kcc.apply_floor_snap()
		kcc.get_slide_collision_count()
		kcc.get_slide_collision(0)
		kcc.get_last_slide_collision()
	var shown := (
		kcc
		. get_property_list()
		. filter(func(it): return it.usage & PROPERTY_USAGE_EDITOR)
		. map(func(it): return it.name)
	)
	check(
		(
			"floor_max_angle" in shown
			and not "floor_snap_length" in shown
			and not "safe_margin" in shown
		)
	)


func test_floor_max_angle_and_up_direction_are_honoured():
	add(Level.ramp(deg_to_rad(55), 40, 9, Vector3(0, -5, 3.5)))
	var kcc := spawn(Vector3.UP)
	kcc.floor_max_angle = deg_to_rad(60)
	await seconds(1.0)
	check(kcc.is_on_floor())
	add(Level.box(Vector3(1, 40, 40), Vector3(3.5, 0, 0)))
	kcc.up_direction = Vector3.LEFT
	await seconds(1.0)
	check(kcc.is_on_floor())
	check_near(kcc.position.x, 3.0, 0.001)
	check_near(kcc.basis.y, Vector3.LEFT, 0.001)


func test_zero_gravity_in_the_environment_takes_the_worlds():
	var kcc: KCC = add(KCC.new())
	await seconds(1.0)
	check_near(kcc.velocity.y, -9.8, 0.001)


func test_writing_the_velocity_throws_and_writing_the_position_teleports():
	add(Level.ground())
	var kcc := walker(Vector3.ZERO, 5.0, Vector3.FORWARD)
	var teleports := record(kcc.teleported)
	await ticks(2)
	kcc.velocity.y = 8.0
	await ticks(1)
	check_near(kcc.velocity, Vector3(0, 8, -5), 0.001)
	kcc.position = Vector3(20, 5, 0)
	await ticks(1)
	check_near(kcc.data.base_position, Vector3(20, 5, 0), 0.0)
	check(teleports.size() == 1 and kcc.data.has_teleported and kcc.velocity.y > 7.0)


func test_a_teleport_can_turn_the_character_and_keep_its_velocity():
	var kcc := spawn()
	await seconds(0.5)
	kcc.teleport(Vector3.ONE, Vector3.RIGHT, true)
	check_eq(kcc.global_position, Vector3.ONE)
	check_near(-kcc.basis.z, Vector3.RIGHT, 1e-6)
	check_near(kcc.velocity.y, -10.0, 0.001)
	kcc.teleport(Vector3.ZERO)
	check_eq(kcc.velocity, Vector3.ZERO)
	check_near(kcc.data.look_direction, Vector3.RIGHT, 1e-6)


func test_a_processor_can_teleport_in_the_middle_of_a_move():
	var portal := processor(
		"""func _after_move_step(kcc, data):
	if data.target_position.z < -1: kcc.teleport(Vector3(9, 0, 0))
"""
	)
	add(Level.ground())
	var kcc := walker(Vector3.ZERO, 300.0, Vector3.FORWARD)
	kcc.processors.append(portal)
	var events := [record(kcc.teleported), record(kcc.left_ground)]
	await ticks(1)
	check_eq([kcc.position, events], [Vector3(9, 0, 0), [[[]], []]])


func test_the_pushes_follow_their_laws():
	var kcc := spawn()
	kcc.mass = 50.0
	kcc.add_external_velocity(Vector3.RIGHT)
	kcc.add_external_impulse(Vector3.RIGHT * 100)
	kcc.add_external_acceleration(Vector3.RIGHT * 240)
	kcc.add_external_force(Vector3.RIGHT * 24000)
	kcc.add_external_delta(Vector3.BACK)
	await ticks(2)
	check_near(kcc.velocity.slide(Vector3.UP), Vector3.RIGHT * (1 + 2 + 4 + 8), 0.001)
	check_near(kcc.position.z, 1.0, 0.001)


func test_a_short_direction_scales_the_speed_and_a_velocity_is_met_up_to_it():
	add(Level.ground())
	var all := [spawn(), spawn(), spawn(), spawn()]
	all[0].set_input_direction(Vector3.RIGHT * 0.4)
	all[1].set_input_direction(Vector3(3, 3, 0))
	all[2].set_input_velocity(Vector3.RIGHT * 3)
	all[3].set_input_velocity(Vector3.RIGHT * 30)
	await seconds(0.5)
	for at in 4:
		check_near(all[at].velocity, Vector3.RIGHT * [2, 5, 3, 5][at], 0.001)


func test_a_navigation_agent_leads_the_character_round_a_corner():
	add(Level.ground())
	var region := NavigationRegion3D.new()
	region.navigation_mesh = NavigationMesh.new()
	var corners := [[-1, 1], [1, 1], [1, -4], [-1, -6], [8, -4], [8, -6]]
	region.navigation_mesh.vertices = PackedVector3Array(
		corners.map(func(it): return Vector3(it[0], 0, it[1]))
	)
	region.navigation_mesh.add_polygon([0, 3, 2, 1])
	region.navigation_mesh.add_polygon([2, 3, 5, 4])
	add(region)
	add(Level.box(Vector3(9, 4, 9), Vector3(6, 2, 1)))
	var kcc := spawn()
	var agent := NavigationAgent3D.new()
	agent.avoidance_enabled = true
	agent.path_desired_distance = 0.3
	agent.target_desired_distance = 0.3
	agent.velocity_computed.connect(kcc.set_input_velocity)
	kcc.add_child(agent)
	# The map is built on a thread, in real time.
	while (
		NavigationServer3D.map_get_iteration_id(agent.get_navigation_map()) == 0
		or (
			(
				NavigationServer3D
				. map_get_closest_point(agent.get_navigation_map(), Vector3(7, 0, -5))
				. x
			)
			< 6
		)
	):
		OS.delay_msec(2)
		await ticks(1)
	agent.target_position = Vector3(7, 0, -5)
	await watch(
		5.0,
		[kcc],
		func(): agent.velocity = (agent.get_next_path_position() - kcc.position).normalized() * 3
	)
	check_near(kcc.position, agent.target_position, 0.5)


func test_each_facing_mode_turns_the_body_its_way():
	add(Level.ground())
	var all := [spawn(), spawn(), spawn()]
	for mode in [KCC.FACING_LOOK, KCC.FACING_MOVEMENT, KCC.FACING_MANUAL]:
		all[mode].facing_mode = mode
		all[mode].turn_speed = 1.0
		all[mode].set_look_rotation(Vector2(0, 0.25))
		all[mode].set_input_direction(Vector3.RIGHT)
	check_near(all[0].rotation.y, 0.25, 1e-5, "the look shows at once")
	await seconds(1.0)
	for mode in 3:
		check_near(all[mode].rotation.y, [0.25, -1.0, 0.0][mode], 1e-4)
		all[mode].rotation.y = 2.0
		all[mode].set_input_direction(Vector3.ZERO)
	await ticks(1)
	for mode in 3:
		check_near(all[mode].rotation.y, 2.0, 1e-4)
		check_near(all[mode].get_look_rotation().y, [2.0, 0.25, 0.25][mode], 1e-4)


func test_the_pitch_keeps_to_its_limits_and_a_spawned_rotation_is_the_first_look():
	var kcc := KCC.new()
	kcc.rotation.y = 1.0
	kcc.facing_mode = KCC.FACING_MOVEMENT
	kcc.min_pitch = -0.5
	kcc.max_pitch = 0.25
	add(kcc)
	kcc.add_look_rotation(Vector2(2, 0))
	check_near(kcc.get_look_rotation(), Vector2(0.25, 1), 1e-5)
	kcc.add_look_rotation(Vector2(-2, TAU))
	check_near(kcc.get_look_rotation(), Vector2(-0.5, 1), 1e-5)


func test_a_seated_character_follows_looks_round_and_leaves_with_the_seats_velocity():
	var seat: Node3D = add(Node3D.new())
	seat.rotation = Vector3(0.3, PI / 2, 0)
	var kcc := walker(Vector3.ONE, 5.0, Vector3.FORWARD)
	kcc.collision_layer = 1
	var witness := spawn(Vector3.RIGHT * 50)
	kcc.attach_to(seat)
	kcc.add_look_rotation(Vector2(0, 0.5))
	await watch(0.5, [], func(): seat.position.x += 0.1)
	await ticks(1)
	check(kcc.get_seat() == seat and kcc.global_transform.is_equal_approx(seat.global_transform))
	check_near(kcc.data.look_direction, seat.basis * Vector3.FORWARD.rotated(Vector3.UP, 0.5), 1e-5)
	check(witness.can_fit_at(seat.position))
	seat.position.x += 0.1
	await ticks(1)
	kcc.set_input_direction(Vector3.ZERO)
	kcc.detach(Vector3.BACK * 9)
	await ticks(1)
	check(kcc.get_seat() == null and not witness.can_fit_at(kcc.position))
	check_near(kcc.basis.y, Vector3.UP, 1e-5)
	check_near(kcc.velocity.x, 6.0, 0.001)
	check_near(kcc.get_look_rotation().y, PI / 2 + 0.5, 0.03)


func test_a_character_can_be_seated_from_an_areas_signal_and_outlives_its_seat():
	add(Level.ground())
	var area: Area3D = add(Level.area(Vector3.ONE, Vector3(0, 1, -2)))
	var kcc := walker(Vector3.ZERO, 5.0, Vector3.FORWARD)
	kcc.collision_layer = 2
	area.collision_mask = 2
	area.body_entered.connect(func(_body): kcc.attach_to(area))
	await seconds(1.0)
	check_eq(kcc.position, area.position)
	area.free()
	kcc.set_input_direction(Vector3.ZERO)
	await seconds(1.0)
	check_near(kcc.position, Vector3(0, 0, -2), 0.001)


func test_an_inactive_character_neither_moves_nor_collides():
	var kcc := spawn()
	kcc.collision_layer = 1
	kcc.active = false
	var witness := spawn(Vector3.RIGHT * 50)
	await ticks(5)
	check(kcc.position == Vector3.ZERO and witness.can_fit_at(Vector3.ZERO))
	kcc.active = true
	await ticks(2)
	check(kcc.position.y < 0.0 and not witness.can_fit_at(Vector3.ZERO))


func test_input_counts_only_while_it_is_enabled_and_controlled_here():
	add(Level.ground())
	var all := [spawn(), spawn(), spawn(), spawn()]
	var changes := record(all[1].controller_changed)
	all[0].input_enabled = false
	all[1].controller_peer = KCC.CONTROLLER_NONE
	all[2].controller_peer = 7
	all[3].controller_peer = KCC.CONTROLLER_AI
	for kcc in all:
		kcc.set_input_direction(Vector3.RIGHT)
		kcc.add_look_rotation(Vector2.ONE)
		kcc.jump()
	await ticks(5)
	check_eq(all.map(func(kcc): return kcc.transform != Transform3D()), [false, false, false, true])
	check_eq(all.map(func(kcc): return kcc.is_controlled_here()), [true, false, false, true])
	check_eq(changes.size(), 1)
	all[0].input_enabled = true
	await ticks(5)
	check(all[0].position.x > 0.0 and all[0].is_on_floor())


func test_a_pause_a_stopped_clock_and_a_change_of_parent_leave_it_where_it_is():
	var kcc := spawn()
	var teleports := record(kcc.teleported)
	await ticks(5)
	var place := kcc.global_position
	kcc.process_mode = Node.PROCESS_MODE_DISABLED
	await ticks(5)
	kcc.process_mode = Node.PROCESS_MODE_INHERIT
	var parent: Node3D = add(Node3D.new())
	parent.transform = Transform3D(Basis(Vector3.UP, 1.0), Vector3.ONE * 7)
	kcc.reparent(parent)
	Engine.time_scale = 0.0
	await frames(1)
	place = kcc.global_position
	await frames(5)
	Engine.time_scale = 1.0
	check_near(kcc.global_position, place, 1e-5)
	check(teleports.is_empty() and place.y > -0.15)
