extends SightTest
## What a ready-made player sees within reach can be used, and nothing else, by every route.

## The kinds of host that `_host` builds. Each has its surface about 0.2 m from its origin.
const KINDS := [
	"box", "sphere", "capsule", "cylinder", "hull", "mesh", "pair", "polygon", "csg", "grid", "area"
]

var _level: Node3D
var _pawn: NsPlayer


func test_a_key_in_an_open_drawer_and_a_card_on_a_cabinet_can_be_used():
	for scene in PLAYERS:
		await _start(scene)
		_wall(Vector3(0.6, 0.02, 0.5), Vector3(0, 0.8, -0.9))
		_wall(Vector3(0.6, 0.15, 0.02), Vector3(0, 0.875, -0.65))
		var key := _item(Vector3(0.08, 0.02, 0.04), Vector3(0, 0.82, -0.95))
		await _check_usable(key, key.position, "the key")
		await _start(scene)
		_wall(Vector3(0.5, 1.3, 0.6), Vector3(0, 0.65, -1))
		var card := _item(Vector3(0.15, 0.03, 0.1), Vector3(0, 1.315, -1))
		await _check_usable(card, card.position, "the card")


func test_a_machine_is_used_through_a_doorway_and_a_key_through_bars():
	for scene in PLAYERS:
		await _start(scene)
		_wall(Vector3(2, 3, 0.1), Vector3(-0.7, 1.5, -1))
		_wall(Vector3(2, 3, 0.1), Vector3(1.7, 1.5, -1))
		var machine := _item(Vector3(3, 2, 0.3), Vector3(0, 1, -1.6))
		await _check_usable(machine, Vector3(0.7, 1.5, -1.45), "the machine")
		await _start(scene)
		for index in range(-10, 11):
			_wall(Vector3(0.05, 3, 0.03), Vector3(index * 0.12, 1.5, -1))
		var key := _item(Vector3(0.2, 0.03, 0.03), Vector3(0, 1.2, -1.5))
		await _check_usable(key, key.position + Vector3.RIGHT * 0.09, "the key")


func test_what_is_seen_through_a_keyhole_can_be_used():
	await _start(FIRST_PERSON)
	var eye := _pawn.camera.global_position
	var hole := eye + Vector3(0.3, -0.2, -1)
	for side in [Vector3.LEFT, Vector3.RIGHT, Vector3.UP, Vector3.DOWN]:
		_wall(Vector3(4, 4, 0.005), hole + side * 2.005)
	var machine := _item(Vector3(3, 2, 0.3), Vector3(0, 1, -1.6))
	await _check_usable(machine, hole, "the machine")


func test_a_box_under_a_table_is_used_only_by_a_player_who_crouches_to_see_it():
	await _start(FIRST_PERSON)
	_wall(Vector3(2, 0.04, 1.5), Vector3(0, 0.8, -1.45))
	var box := _item(Vector3.ONE * 0.1, Vector3(0, 0.05, -1.7))
	await _check_refused(box, box.position, NsInteractionRun.REASON_BLOCKED, "standing")
	_pawn.set_input(&"crouch", true)
	await seconds(0.5)
	await _check_usable(box, box.position, "crouching")


func test_a_chase_camera_that_sees_under_a_table_lets_the_hand_reach_there():
	await _start(THIRD_PERSON)
	_wall(Vector3(2, 0.04, 1), Vector3(0, 1.2, -1.1))
	var box := _item(Vector3.ONE * 0.1, Vector3(0, 1.0, -1.2))
	_pawn.set_look_rotation(Vector2(0.2, 0.0))
	await ticks(4)
	check_eq(_pawn.interaction.get_focus(), box.get_node("Use"))


func test_a_player_who_crouches_behind_a_counter_loses_what_is_on_the_other_side():
	await _start(FIRST_PERSON)
	_wall(Vector3(4, 1.25, 0.2), Vector3(0, 0.625, -0.7))
	var bell := _item(Vector3.ONE * 0.1, Vector3(0, 1.0, -1.8))
	_hold_on(bell, 2.0)
	await aim(_pawn, bell.position)
	var finished := record(_pawn.interaction.finished)
	_pawn.interaction.begin_interact()
	await seconds(0.3)
	check(_pawn.interaction.is_busy())
	_pawn.set_input(&"crouch", true)
	await seconds(0.5)
	check_eq(finished.map(func(it): return it[0].reason), [NsInteractionRun.REASON_BLOCKED])


func test_no_kind_of_shape_is_used_through_a_pane_however_it_is_turned():
	for scene in PLAYERS:
		await _start(scene)
		for kind in KINDS:
			var host := _host(kind, Vector3(0, 1.2, -1.5))
			host.rotation = Vector3(0.4, 0.8, 0.2)
			host.scale = Vector3.ONE * 1.5
			await _check_usable(host, host.position, kind)
			# The pane is 4 mm thick, and as near to the host as it can be.
			var pane := _wall(Vector3(9, 9, 0.004), Vector3(0, 0, _front_of(host) + 0.004))
			await _check_refused(host, host.position, NsInteractionRun.REASON_BLOCKED, kind)
			pane.free()
			host.free()


func test_a_chase_camera_does_not_reach_round_a_wall():
	await _start(THIRD_PERSON)
	_wall(Vector3(0.1, 3, 3), Vector3(0.45, 1.5, -1.2))
	var lever := _item(Vector3.ONE * 0.3, Vector3(0.8, 1.75, -1.5))
	await ticks(4)
	check_eq(under_crosshair(_pawn).get("collider"), lever)
	await _check_refused(lever, lever.position, NsInteractionRun.REASON_BLOCKED, "the lever")


func test_a_camera_that_pokes_through_a_wall_sees_from_inside_its_pawn():
	await _start(FIRST_PERSON)
	_wall(Vector3(4, 3, 0.02), Vector3(0, 1.5, -0.4))
	_pawn.camera.position.z = -0.6
	var lever := _item(Vector3.ONE * 0.3, Vector3(0, 1.65, -1.5))
	await _check_refused(lever, lever.position, NsInteractionRun.REASON_BLOCKED, "the lever")


func test_reach_is_to_the_surface_and_not_to_the_box_round_it():
	await _start(FIRST_PERSON)
	var hand := _pawn.interaction.global_position
	var torus := TorusMesh.new()
	torus.inner_radius = 20.0
	torus.outer_radius = 21.0
	var ring := _place(Level.body(torus.create_trimesh_shape(), hand))
	var grid := _place(Level.grid([Vector3i(-9, 1, -9), Vector3i(8, 1, 8)]))
	var ball := _place(Level.body(SphereShape3D.new(), hand + Vector3(4, 0, -4)))
	ball.scale = Vector3.ONE * 6.0
	await ticks(3)
	check_near(
		_pawn.interaction.explain(ring).to_float(), 20.0, 0.03, "it begins with the distance"
	)
	for host in [ring, grid, ball]:
		await _check_refused(
			host, hand + Vector3(4, 0, -4), NsInteractionRun.REASON_OUT_OF_RANGE, ""
		)
	_pawn.teleport(Vector3(0, 0, 18))
	await _check_usable(ring, Vector3(0, hand.y, 20.2), "the ring")
	check_near(_pawn.interaction.get_option().distance, 2.0, 0.03)
	check_near(_pawn.interaction.get_option().prompt_position, Vector3(0, hand.y, 20), 0.2)


func test_the_assist_does_not_take_the_hole_of_a_ring_for_the_ring():
	await _start(FIRST_PERSON)
	var torus := TorusMesh.new()
	torus.inner_radius = 0.8
	torus.outer_radius = 0.9
	var hoop := _place(Level.body(torus.create_trimesh_shape(), Vector3(0, 1.5, -1.5)))
	hoop.rotation.x = PI / 2.0
	await aim(_pawn, hoop.position)
	check(not _pawn.interaction.get_focus())
	await aim(_pawn, hoop.position + Vector3.RIGHT * 0.7)
	check_eq(_pawn.interaction.get_focus(), hoop.get_node("Use"))


func test_the_part_that_is_seen_must_be_the_part_in_reach():
	await _start(FIRST_PERSON)
	_wall(Vector3(6, 3, 0.1), Vector3(0, 1.5, -1))
	var pipe := _item(Vector3(20, 0.2, 0.2), Vector3(0, 1.5, -1.3))
	await aim(_pawn, Vector3(4.5, 1.5, -1.2))
	check_eq(under_crosshair(_pawn).get("collider"), pipe)
	await _check_refused(pipe, Vector3(4.5, 1.5, -1.2), NsInteractionRun.REASON_BLOCKED, "the pipe")


func test_an_actor_with_no_collider_is_seen_at_its_origin():
	await _start(FIRST_PERSON)
	_wall(Vector3(0.5, 1.3, 0.6), Vector3(0, 0.65, -1))
	var note := _place(Node3D.new())
	for case in [[Vector3(0, 1.3, -1), true], [Vector3(0, 1, -1.4), false]]:
		note.position = case[0]
		await ticks(2)
		check_eq(_pawn.interaction.interact(note).succeeded, case[1], str(case))


func test_the_rest_of_an_actor_hides_the_part_that_an_action_names():
	await _start(FIRST_PERSON)
	var machine := _item(Vector3(1, 2, 0.5), Vector3(0, 1, -1))
	var switch := Level.area(Vector3.ONE * 0.1)
	machine.add_child(switch)
	var flip := NsInteractionAction.new()
	flip.part = switch
	machine.get_node("Use").add_child(flip)
	# On the front, set into the front, and on the back.
	for case in [[0.3, true], [0.19, true], [-0.31, false]]:
		switch.position.z = case[0]
		await ticks(2)
		check_eq(_pawn.interaction.interact(machine).succeeded, case[1], str(case))


func test_a_hold_goes_on_while_any_shape_of_its_actor_is_in_reach():
	await _start(FIRST_PERSON)
	var bench := _item(Vector3(4, 2, 0.3), Vector3(0, 1, -1.5))
	var wing := Level.collider(Vector3(4, 2, 0.3))
	wing.position.x = 4.0
	bench.add_child(wing)
	_hold_on(bench, 1.3)
	await ticks(3)
	var finished := record(_pawn.interaction.finished)
	_pawn.interaction.begin_interact()
	_pawn.set_input_direction(Vector3.RIGHT * 0.9)
	await seconds(1.4)
	check(_pawn.position.x > 4.5, "the first shape is out of reach")
	check_eq(finished.map(func(it): return it[0].succeeded), [true])


func test_the_car_is_offered_from_every_side_but_not_through_a_garage_door():
	for scene in PLAYERS:
		await _start(scene)
		var car: NsVehicle = CAR.instantiate()
		car.position.z = -20.0
		_level.add_child(car)
		for step in 8:
			var side := Vector3.BACK.rotated(Vector3.UP, step * TAU / 8.0) * Vector3(2, 0, 3.5)
			_pawn.teleport(car.position + side)
			await aim(_pawn, car.position + Vector3.UP * 0.7)
			check_eq(_pawn.interaction.get_focus(), car.get_node("DriverSeat"), str(side))
		_pawn.teleport(car.position + Vector3(0, 0, 3))
		_wall(Vector3(6, 3, 0.05), car.position + Vector3(0, 1.5, 2.3))
		await _check_refused(car, car.position + Vector3.UP, NsInteractionRun.REASON_BLOCKED, "")


## The engine's rays are the judge: a hit under the crosshair, or none from the eyes to anywhere.
func test_in_random_clutter_the_rules_agree_with_the_engines_rays():
	var random := RandomNumberGenerator.new()
	random.seed = 1 + int(OS.get_environment("NS_SEED"))
	var between := func(low: Vector3, high: Vector3) -> Vector3:
		return low + (high - low) * Vector3(random.randf(), random.randf(), random.randf())
	var counts := {seen = 0, hidden = 0}
	for trial in 6 * KINDS.size():
		await _start(FIRST_PERSON)
		var kind: String = KINDS[trial % KINDS.size()]
		var host := _host(kind, between.call(Vector3(-1, 0.5, -1.9), Vector3(1, 2, -1.5)))
		host.rotation = between.call(Vector3.ZERO, Vector3.ONE * TAU)
		for index in 3:
			var size: Vector3 = between.call(Vector3(0.1, 0.1, 0.01), Vector3(0.8, 0.8, 0.1))
			var offset: Vector3 = between.call(-Vector3.ONE * 0.2, Vector3.ONE * 0.2)
			var wall := _wall(size, _pawn.camera.global_position.lerp(host.position, 0.6) + offset)
			wall.rotation = between.call(-Vector3.ONE * 0.4, Vector3.ONE * 0.4)
		await ticks(2)
		var seen := _points_seen(host, 0.015)
		if seen.is_empty() and _pawn.interaction.explain(host) == "":
			check(_points_seen(host, 0.002), "a sliver of it can be seen, in trial %d" % trial)
			continue
		var message := "trial %d, %s" % [trial, kind]
		if seen.is_empty():
			counts.hidden += 1
			await _check_refused(host, host.position, NsInteractionRun.REASON_BLOCKED, message)
		else:
			counts.seen += 1
			await _check_usable(host, seen[floori(seen.size() / 2.0)], message)
	check(counts.seen >= 10 and counts.hidden >= 10, str(counts))


func _start(scene: PackedScene):
	if _level:
		_level.free()
	_level = add(Node3D.new())
	_level.add_child(Level.ground())
	_pawn = puppet(scene)
	_level.add_child(_pawn)
	await ticks(3)


func _wall(size: Vector3, position: Vector3) -> StaticBody3D:
	var wall := Level.box(size, position)
	_level.add_child(wall)
	return wall


func _item(size: Vector3, position: Vector3) -> Node3D:
	return _place(Level.box(size, position))


func _place(host: Node3D) -> Node3D:
	_level.add_child(usable(host))
	return host


func _hold_on(host: Node3D, duration: float):
	var hold := NsInteractionAction.new()
	hold.trigger = NsInteractionAction.TRIGGER_HOLD
	hold.duration = duration
	host.get_node("Use").add_child(hold)


func _host(kind: String, position: Vector3) -> Node3D:
	var cube := BoxMesh.new()
	cube.size = Vector3.ONE * 0.3
	var host: Node3D
	match kind:
		"box", "pair":
			host = Level.box(cube.size)
			if kind == "pair":
				host.add_child(Level.collider(Vector3(0.1, 0.45, 0.1)))
		"sphere", "capsule", "cylinder":
			var shape: Shape3D = ClassDB.instantiate(kind.capitalize() + "Shape3D")
			shape.radius = 0.15
			shape.set("height", 0.4)
			host = Level.body(shape)
		"hull":
			host = Level.body(cube.create_convex_shape())
		"mesh":
			host = Level.body(cube.create_trimesh_shape())
		"polygon":
			var polygon := CollisionPolygon3D.new()
			polygon.polygon = [Vector2(-0.2, -0.1), Vector2(0.2, -0.1), Vector2(0, 0.2)]
			polygon.depth = 0.2
			host = StaticBody3D.new()
			host.add_child(polygon)
		"csg":
			host = CSGBox3D.new()
			host.size = cube.size
			host.use_collision = true
		"grid":
			host = Level.grid([Vector3i.ZERO])
			host.cell_scale = 0.3
			for axis in "xyz":
				host.set("cell_center_" + axis, false)
		"area":
			host = Level.area(cube.size)
	host.position = position
	return _place(host)


## The z of the host's nearest point to the player, by sliding a plate towards it in the engine.
func _front_of(host: Node3D) -> float:
	var query := PhysicsShapeQueryParameters3D.new()
	query.shape = BoxShape3D.new()
	query.shape.size = Vector3(1.5, 1.5, 0.1)
	query.collide_with_areas = true
	var space := host.get_world_3d().direct_space_state
	var front := host.position.z + 0.6
	while front > host.position.z:
		query.transform.origin = Vector3(host.position.x, host.position.y, front + 0.05)
		if space.intersect_shape(query, 1):
			break
		front -= 0.002
	# Jolt rounds corners, so the real one may stand out a little more.
	return front + (0.025 if backend == "jolt" else 0.002)


## Where a grid of rays from the eyes hits the host. `spacing` is in metres, at the host.
func _points_seen(host: Node3D, spacing: float) -> Array:
	var eyes := Transform3D(Basis.IDENTITY, _pawn.camera.global_position).looking_at(host.position)
	var depth := eyes.origin.distance_to(host.position)
	var ray := PhysicsRayQueryParameters3D.create(eyes.origin, eyes.origin, 1, [_pawn.get_rid()])
	ray.collide_with_areas = true
	var space := host.get_world_3d().direct_space_state
	var points := []
	var half := ceili(0.3 / spacing)
	for row in range(-half, half + 1):
		for column in range(-half, half + 1):
			ray.to = eyes * (Vector3(column * spacing, row * spacing, -depth) * 1.3)
			var hit := space.intersect_ray(ray)
			if hit.get("collider") == host:
				points.append(hit.position)
	return points


## The prompt, a script and the server must all agree to it, with the crosshair on `point`.
func _check_usable(host: Node3D, point: Vector3, message: String):
	var hands := _pawn.interaction
	message = "%s, %s" % [_pawn.scene_file_path.get_file(), message]
	await aim(_pawn, point)
	if _pawn.scene_file_path == FIRST_PERSON.resource_path:
		check_eq(under_crosshair(_pawn).get("collider"), host, message)
	check_eq(hands.get_focus(), host.get_node("Use"), "%s: %s" % [message, hands.explain(host)])
	check(hands.interact(host).succeeded, message)
	check(hands.execute_on_server({actor = host}).succeeded, message)


## Neither the view, an area sensor, a script nor the server may agree to it.
func _check_refused(host: Node3D, point: Vector3, reason: int, message: String):
	var hands := _pawn.interaction
	message = "%s, %s" % [_pawn.scene_file_path.get_file(), message]
	var sensor := NsInteractionAreaSensor.new()
	sensor.add_child(Level.collider(Vector3.ONE * 8.0))
	hands.add_child(sensor)
	await aim(_pawn, point)
	check_eq(hands.get_focus(), null, message)
	check_eq(hands.interact(host).reason, reason, message)
	check_eq(hands.execute_on_server({actor = host}).reason, reason, message)
	sensor.free()
