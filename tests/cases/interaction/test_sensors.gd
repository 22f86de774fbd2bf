extends "rig.gd"
## The view and area sensors, reach and sight.


func test_a_wall_hides_a_crate_in_the_area_until_the_user_steps_round():
	var hands := toucher()
	var crate := thing()
	add(Level.box(Vector3(1.2, 3, 0.05), Vector3(0, 1.5, -1))).name = "Wall"
	await settle()
	check_eq(hands.get_targets(), [crate])
	check(not hands.get_option())
	check_eq(hands.explain(crate), "blocked by Wall")
	check_refused(hands.interact(crate), NsInteractionRun.REASON_BLOCKED)
	check_refused(hands.execute_on_server({actor = crate}), NsInteractionRun.REASON_BLOCKED)
	hands.sight_mask = 2
	check(hands.interact(crate).succeeded, "the wall is on another layer")
	hands.sight_mask = 1
	pawn_of(hands).position = Vector3(1.5, 0, -1.5)
	await settle()
	check_eq(hands.get_focus(), crate)


func test_the_floor_hides_nothing_from_a_component_that_lies_on_it():
	add(Level.ground())
	var hands := user()
	hands.position = Vector3.ZERO
	var crate := thing(Vector3(0, 1, -1))
	await settle()
	check_eq(hands.explain(crate), "")


func test_a_railing_does_not_hide_a_whole_crate():
	var hands := user()
	add(Level.box(Vector3(4, 0.05, 0.05), Vector3(0, 1.5, -1)))
	var crate := thing()
	await settle()
	check_eq(hands.explain(crate), "")


func test_the_area_sensor_feeds_bodies_and_areas_on_its_layers():
	var hands := toucher()
	var zone := add(Level.area(SIZE, Vector3(1, 1.5, 0)))
	var sign_post := NsInteractableActor.new()
	zone.add_child(sign_post)
	var crate := thing()
	thing(Vector3(-1, 1.5, 0)).get_host().collision_layer = 2
	var exits := record(crate.interactor_exited)
	await settle()
	check_eq(hands.get_targets(), [sign_post, crate])
	hands.get_child(0).free()
	await ticks(1)
	check_eq([hands.get_targets(), exits.size()], [[], 1])


func test_an_area_sensor_at_rest_notices_static_bodies_that_come_and_go():
	var hands := toucher()
	await seconds(0.2)
	var crate := thing()
	await settle()
	check_eq(hands.get_targets(), [crate])
	for case in [[Vector3(9, 9, 0), []], [AHEAD, [crate]]]:
		crate.get_parent().position = case[0]
		await settle()
		check_eq(hands.get_targets(), case[1])


func test_the_area_sensor_tells_apart_the_actors_of_one_body():
	for is_below_shape in [true, false]:
		var hands := toucher()
		var panel := StaticBody3D.new()
		var buttons := []
		for x in [-0.5, 0.5, 30.0]:
			var shape := Level.collider(SIZE)
			shape.position = AHEAD + Vector3.RIGHT * x
			panel.add_child(shape)
			buttons.append(NsInteractableActor.new())
			(shape if is_below_shape else panel).add_child(buttons[-1])
			buttons[-1].position = Vector3.ZERO if is_below_shape else shape.position
		add(panel)
		await settle()
		check_eq(hands.get_targets(), buttons.slice(0, 2))
		panel.free()
		pawn_of(hands).free()


func test_the_view_passes_an_unrelated_area_but_not_a_body():
	var hands := player()
	var lever := thing()
	add(Level.area(Vector3(3, 3, 0.2), Vector3(0, 1.5, -1)))
	await settle()
	check_eq(hands.get_focus(), lever)
	hands.sight_mask = 0
	add(Level.box(Vector3(3, 3, 0.2), Vector3(0, 1.5, -1))).collision_layer = 2
	await settle()
	check(not hands.get_focus())
	view_of(hands).collision_mask = 1
	await settle()
	check_eq(hands.get_focus(), lever)
	view_of(hands).trace_distance = 1.7
	await settle()
	check(not hands.get_focus())


func test_a_chase_camera_skips_what_is_behind_the_pawn():
	var hands := player()
	camera_of(hands).position.z = 4.0
	view_of(hands).trace_distance = 2.0
	thing(Vector3(0, 1.5, 1.5))
	for angle in [0.0, 0.5]:
		view_of(hands).assist_angle = angle
		await settle()
		check(not hands.get_focus())
	var ahead := thing()
	await settle()
	check_eq(hands.get_focus(), ahead)


func test_the_view_source_is_the_chosen_node_else_the_camera_else_the_sensor():
	var hands := player()
	var levers := [thing(), thing(Vector3(0, 1.5, 2)), thing(Vector3(2, 1.5, 0))]
	var view := view_of(hands)
	view.position = EYE
	view.rotation.y = PI
	var scope: Node3D = add(Node3D.new())
	scope.look_at_from_position(EYE, EYE + Vector3.RIGHT)
	view.view_source = scope
	for step in [[levers[2], scope], [levers[0], camera_of(hands)], [levers[1], view]]:
		await settle()
		check_eq(hands.get_focus(), step[0])
		step[1].free()


func test_a_sensor_finds_its_component_or_says_that_it_cannot():
	var lever := thing()
	var view: NsInteractionViewSensor = add(NsInteractionViewSensor.new())
	view.position = EYE
	expect_error("no NsInteractionComponent was found")
	var hands := user()
	await settle()
	check(not hands.get_focus())
	view.component = hands
	await settle()
	check_eq(hands.get_focus(), lever)


func test_the_view_is_traced_once_each_interval():
	var hands := player()
	view_of(hands).interval = 0.25
	await settle()
	var before: int = NsInteractionComponent.get_statistics().queries
	await seconds(2.0)
	check_eq(NsInteractionComponent.get_statistics().queries - before, 8)


func test_the_cursor_picks_from_a_camera_far_above():
	var hands := user()
	var view := NsInteractionViewSensor.new()
	view.mode = NsInteractionViewSensor.MODE_CURSOR
	hands.add_child(view)
	var camera: Camera3D = add(Camera3D.new())
	camera.look_at_from_position(Vector3(0, 12, 6), Vector3.ZERO)
	for crate in [thing(Vector3(1.5, 1, 1)), thing(Vector3(-1.5, 1, -1))]:
		var motion := InputEventMouseMotion.new()
		motion.position = camera.unproject_position(crate.global_position)
		get_viewport().push_input(motion)
		await settle()
		check_eq(hands.get_focus(), crate)


func test_a_swept_shape_finds_what_the_ray_misses():
	var hands := player()
	var view := view_of(hands)
	view.trace_radius = 0.2
	var coin := thing(AHEAD, Vector3.ONE / 10)
	# The gap between the line and the coin, to the right and upwards, and which shapes bridge it.
	var cases := [[0.18, -0.05, [1, 2]], [0.22, -0.05, []], [0.18, 0.18, [2]]]
	for case in cases:
		coin.get_host().position = AHEAD + Vector3(case[0] + 0.05, case[1] + 0.05, 0)
		for shape in [view.SHAPE_RAY, view.SHAPE_SPHERE, view.SHAPE_BOX]:
			view.trace_shape = shape
			await settle()
			check_eq(hands.get_focus() == coin, shape in case[2], "%s with %d" % [case, shape])


func test_the_assist_takes_the_smallest_angle_and_sticks():
	var hands := _assisted()
	var left := _speck(-4.0)
	var right := _speck(4.0)
	# The view's turn to the right. The stick is 2°, so the other takes over 1° past the middle.
	for case in [[-0.5, left], [0.8, left], [1.2, right], [-0.8, right], [10.5, right]]:
		camera_of(hands).rotation_degrees.y = -case[0]
		await settle()
		check_eq(hands.get_focus(), case[1], "at %s°" % case[0])
	for turn in [11.5, 9.5]:
		camera_of(hands).rotation_degrees.y = -turn
		await settle()
		check(not hands.get_focus(), "at %s°" % turn)


func test_the_assist_passes_over_what_is_hidden_or_offers_nothing():
	var hands := _assisted()
	hands.sight_mask = 0
	_speck(1.0).enabled = false
	var hidden := _speck(-3.0)
	var plain := _speck(4.5)
	var screen := add(Level.box(Vector3(0.05, 0.05, 0.01)))
	for case in [[-0.06, hidden], [0.015, plain], [0.15, plain]]:
		screen.position = hidden.global_position.move_toward(EYE, case[0])
		await settle()
		check_eq(hands.get_focus(), case[1], "a screen %s m in front" % case[0])


func test_in_a_pile_the_one_under_the_crosshair_wins():
	var hands := _assisted()
	var pile := []
	for index in 100:
		var offset := Vector3(index % 10 - 4.5, floorf(index / 10.0) - 4.5, 0) * 0.12
		pile.append(thing(AHEAD + offset, Vector3.ONE * 0.08))
	for index in [99, 98, 0, 55, 47]:
		camera_of(hands).look_at(pile[index].global_position)
		await settle()
		check_eq(hands.get_focus(), pile[index])
	for index in [99, 0]:
		camera_of(hands).look_at(AHEAD + (pile[index].global_position - AHEAD) * 1.15)
		await settle()
		check_eq(hands.get_focus(), pile[index], "the assist sees all hundred")


func test_a_part_is_in_view_within_assist_stick_and_extra_angle():
	var hands := _assisted()
	var view := view_of(hands)
	var near := _speck(6.5)
	var far := _speck(-9.0)
	await settle()
	check(view.is_part_in_view(near.get_host().get_child(0)))
	check(not view.is_part_in_view(far, deg_to_rad(1.5)))
	check(view.is_part_in_view(far, deg_to_rad(2.5)))
	add(Level.box(Vector3(3, 3, 0.1), Vector3(0, 1.5, -1)))
	await settle()
	check(not view.is_part_in_view(near))
	expect_error("extra_angle cannot be NaN")
	check(not view.is_part_in_view(near, NAN))


func test_reach_is_to_the_nearest_point_of_every_kind_of_collider():
	var hands := player()
	var cube := BoxMesh.new()
	var shapes := [BoxShape3D.new(), SphereShape3D.new(), CapsuleShape3D.new()]
	shapes += [CylinderShape3D.new(), cube.create_convex_shape(), cube.create_trimesh_shape()]
	var hosts: Array = shapes.map(func(shape): return Level.body(shape))
	var polygon := CollisionPolygon3D.new()
	polygon.polygon = [Vector2(-1, -1), Vector2(1, -1), Vector2(0, 1)]
	hosts += [StaticBody3D.new(), CSGBox3D.new(), _one_cell_grid()]
	hosts[-3].add_child(polygon)
	hosts[-2].use_collision = true
	for host in hosts:
		host.position = AHEAD
		host.add_child(NsInteractableActor.new())
		add(host)
		await settle()
		if check(hands.get_option(), str(hosts.find(host))):
			check_near(hands.get_option().distance, 1.5, 1e-3)
		host.free()


func test_holds_complete_on_a_moving_body_and_on_a_huge_one():
	var hands := player()
	var ship := thing(Vector3(0, 1.5, -22), Vector3(6, 6, 40))
	var finished := record(hands.finished)
	hold(ship, 1.0)
	await settle()
	hands.begin_interact()
	await seconds(1.0)
	check_ended(finished, NsInteractionRun.REASON_NONE)
	ship.get_host().free()
	finished.clear()

	var truck := RigidBody3D.new()
	truck.gravity_scale = 0.0
	truck.linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
	truck.linear_velocity = Vector3(10, 0, 0)
	truck.position = AHEAD
	truck.add_child(Level.collider(Vector3.ONE))
	truck.add_child(NsInteractableActor.new())
	hold(truck.get_child(1), 1.0)
	add(truck)
	pawn_of(hands).reparent(truck)
	await settle()
	hands.begin_interact()
	await seconds(1.0)
	check_ended(finished, NsInteractionRun.REASON_NONE)
	check(truck.position.x > 10.0)


func _assisted() -> NsInteractionComponent:
	var hands := player()
	view_of(hands).assist_angle = deg_to_rad(5.0)
	view_of(hands).assist_stick = deg_to_rad(2.0)
	return hands


## A 4 mm cube, 2 m away and this many degrees to the right.
func _speck(degrees: float) -> NsInteractableActor:
	var offset := Vector3.FORWARD.rotated(Vector3.DOWN, deg_to_rad(degrees)) * 2.0
	return thing(EYE + offset, Vector3.ONE * 0.004)


func _one_cell_grid() -> GridMap:
	var grid := GridMap.new()
	grid.mesh_library = MeshLibrary.new()
	grid.mesh_library.create_item(0)
	grid.mesh_library.set_item_mesh(0, BoxMesh.new())
	grid.mesh_library.set_item_shapes(0, [BoxShape3D.new(), Transform3D.IDENTITY])
	grid.cell_size = Vector3.ONE
	for axis in "xyz":
		grid.set("cell_center_" + axis, false)
	grid.set_cell_item(Vector3i.ZERO, 0)
	return grid
