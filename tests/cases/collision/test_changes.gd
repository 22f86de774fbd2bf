extends CharacterTest
## Each change to the physics space is felt in time: on a body that the character touches, and on
## one just out of its reach.
##
## The subject is a 1 m cube at the origin. The character floats beside it, and is asked what it
## would touch in the middle of the cube (`HERE`) and in the middle of one 2 m higher (`ABOVE`).

const HERE := Vector3.ZERO
const ABOVE := Vector3.UP * 2
const KINDS := ["StaticBody3D", "AnimatableBody3D", "RigidBody3D", "CharacterBody3D", "Area3D"]
## A small character's distances from the cube: touching it, and in the cache but beyond any search.
const GAPS := [0.0, 1.5]

var kcc: KCC
var rids := []


func place_character(gap: float):
	kcc = KCC.new()
	kcc.radius = 0.1
	kcc.height = 0.2
	kcc.processors = []
	kcc.collision_mask = 1
	kcc.collision_layer = 4
	kcc.manual_update = true
	add(kcc)
	await ticks(2)
	is_felt(HERE)
	kcc.teleport(Vector3(0.6 + gap, -0.1, 0))
	kcc.manual_update = false
	await ticks(2)


## Whether a move from `center` finds a solid or a trigger there. The character is then put back.
func is_felt(center: Vector3) -> bool:
	var state := kcc.save_state()
	# A little inside the top face, where a mesh is felt too.
	var feet := center + Vector3.UP * 0.45
	kcc.teleport(feet)
	kcc.step(1e-3)
	var felt := not kcc.data.get_hits().is_empty()
	kcc.load_state(state)
	return felt


## Makes a subject with `make`, and checks what is felt `delay` seconds after each of the `changes`,
## or on the next tick. A change is a name, a callable, and whether `HERE` and `ABOVE` are felt.
func check_changes(make: Callable, changes: Array, delay := 0.0):
	for gap in GAPS:
		for change in changes:
			var subject = make.call()
			await place_character(gap)
			check_eq(
				[is_felt(HERE), is_felt(ABOVE)],
				[true, false],
				"%s before %s" % [subject, change[0]]
			)
			for step in change.slice(1):
				await settle()
				step[0].call(subject)
				await seconds(maxf(delay, 1.0 / 60))
				check_eq(
					[is_felt(HERE), is_felt(ABOVE)],
					step.slice(1),
					"%s, %s, gap %s" % [case, change[0], gap]
				)
			_clear()


## Runs before each change.
func settle():
	pass


func _clear():
	for child in get_children():
		child.free()
	for rid in rids:
		PhysicsServer3D.free_rid(rid)
	rids.clear()


func node(kind: String, shape: Shape3D = BoxShape3D.new()) -> CollisionObject3D:
	case = kind
	var body: CollisionObject3D = ClassDB.instantiate(kind)
	body.collision_mask = 0
	body.set("gravity_scale", 0.0)
	body.add_child(Level.collider_of(shape))
	return add(body)


func _cube_faces(height := 0.0) -> PackedVector3Array:
	return Transform3D().translated(Vector3.UP * height) * BoxMesh.new().get_faces()


func test_a_node_is_added_freed_moved_turned_reparented_or_put_on_other_layers():
	var lift := func(body):
		var parent: Node3D = add(Node3D.new())
		parent.position = ABOVE
		body.reparent(parent, false)
	var turn := func(body): body.transform = Transform3D(Basis(Vector3.RIGHT, PI), ABOVE)
	for kind in KINDS:
		await check_changes(
			node.bind(kind),
			[
				["added", [func(_body): node(kind).get_child(0).position = ABOVE, true, true]],
				["freed", [func(body): body.free(), false, false]],
				["queued", [func(body): body.queue_free(), false, false]],
				[
					"moved",
					[func(body): body.position = ABOVE, false, true],
					[func(body): body.position = HERE, true, false]
				],
				["turned", [turn, false, true]],
				["reparented", [lift, false, true]],
				[
					"layer",
					[func(body): body.collision_layer = 2, false, false],
					[func(body): body.collision_layer = 1, true, false]
				],
				[
					"mask",
					[func(_body): kcc.collision_mask = 2, false, false],
					[func(body): body.collision_layer = 2, true, false]
				],
				[
					"out of the space",
					[func(body): body.process_mode = PROCESS_MODE_DISABLED, false, false],
					[func(body): body.process_mode = PROCESS_MODE_INHERIT, true, false]
				],
			]
		)


func test_a_node_is_turned_on_the_spot_or_scaled():
	var beam := func(kind):
		var body := node(kind)
		body.get_child(0).shape.size = Vector3(1, 1, 5)
		return body
	for kind in KINDS:
		await check_changes(
			beam.bind(kind), [["turned", [func(body): body.rotation.x = PI / 2, true, true]]]
		)
		# The engine resets the scale of a body that it moves.
		if kind != "RigidBody3D":
			await check_changes(
				node.bind(kind),
				[["scaled", [func(body): body.scale = Vector3.ONE * 5, true, true]]]
			)


func test_a_body_that_was_never_near_arrives():
	for kind in KINDS:
		var body := node(kind)
		body.position = Vector3.RIGHT * 50
		await place_character(0.0)
		body.position = HERE
		await ticks(1)
		check(is_felt(HERE), kind)
		_clear()


func test_a_character_is_teleported_to_where_a_far_body_has_just_left():
	for kind in ["StaticBody3D", "RigidBody3D", "Area3D", "CharacterBody3D", "with a script"]:
		var has_script: bool = kind == "with a script"
		var body := node("StaticBody3D" if has_script else kind)
		if has_script:
			body.set_script(script_from("extends StaticBody3D\nfunc _notification(_what): pass"))
		var arriver: KCC = KCC.new()
		arriver.processors = []
		arriver.position.x = 150.0
		add(arriver)
		await ticks(3)
		body.position.x = -80.0
		var spot := Vector3(0, -0.4, 0.3)
		arriver.teleport(spot)
		await ticks(1)
		check_eq(arriver.data.get_hits().size(), 0, kind)
		check_near(arriver.position, spot, 1e-4, kind)
		_clear()


func _server_object(kind: String, mode: int) -> RID:
	case = "%s %d" % [kind, mode]
	var shape := PhysicsServer3D.box_shape_create()
	PhysicsServer3D.shape_set_data(shape, Vector3.ONE * 0.5)
	var rid: RID = PhysicsServer3D.call(kind + "_create")
	if kind == "body":
		PhysicsServer3D.body_set_mode(rid, mode)
		PhysicsServer3D.body_set_collision_mask(rid, 0)
		PhysicsServer3D.body_set_param(rid, PhysicsServer3D.BODY_PARAM_GRAVITY_SCALE, 0.0)
	PhysicsServer3D.call(kind + "_add_shape", rid, shape)
	PhysicsServer3D.call(kind + "_set_space", rid, get_viewport().find_world_3d().space)
	rids = [rid] + rids + [shape]
	return rid


func test_a_body_or_an_area_with_no_node_changes():
	var modes := [
		PhysicsServer3D.BODY_MODE_STATIC,
		PhysicsServer3D.BODY_MODE_KINEMATIC,
		PhysicsServer3D.BODY_MODE_RIGID
	]
	for subject in modes.map(func(mode): return ["body", mode]) + [["area", 0]]:
		var kind: String = subject[0]
		var place := func(rid, pose):
			if kind == "area":
				PhysicsServer3D.area_set_transform(rid, pose)
			else:
				PhysicsServer3D.body_set_state(rid, PhysicsServer3D.BODY_STATE_TRANSFORM, pose)
		var free := func(rid):
			rids.erase(rid)
			PhysicsServer3D.free_rid(rid)
		var changes := [
			[
				"added",
				[
					func(_rid):
						place.call(_server_object.callv(subject), Transform3D(Basis(), ABOVE)),
					true,
					true
				]
			],
			["freed", [free, false, false]],
			["moved", [place.bind(Transform3D(Basis(Vector3.UP, 0.3), ABOVE)), false, true]],
			[
				"layer",
				[
					func(rid): PhysicsServer3D.call(kind + "_set_collision_layer", rid, 2),
					false,
					false
				]
			],
			[
				"no space",
				[func(rid): PhysicsServer3D.call(kind + "_set_space", rid, RID()), false, false]
			],
			[
				"shape moved",
				[
					func(rid):
						PhysicsServer3D.call(
							kind + "_set_shape_transform", rid, 0, Transform3D(Basis(), ABOVE)
						),
					false,
					true
				]
			],
		]
		if subject[1] != PhysicsServer3D.BODY_MODE_RIGID:
			changes.append(
				["scaled", [place.bind(Transform3D().scaled(Vector3.ONE * 5)), true, true]]
			)
		await check_changes(_server_object.bindv(subject), changes)


func test_a_node_is_moved_on_the_server_alone():
	var move := func(body):
		PhysicsServer3D.body_set_state(
			body.get_rid(), PhysicsServer3D.BODY_STATE_TRANSFORM, Transform3D(Basis(), ABOVE)
		)
	await check_changes(node.bind("StaticBody3D"), [["moved", [move, false, true]]])


func test_an_exception_is_set_on_either_side():
	for kind in KINDS.slice(0, 4):
		await check_changes(
			node.bind(kind),
			[
				[
					"ours",
					[func(body): kcc.add_collision_exception_with(body), false, false],
					[func(body): kcc.remove_collision_exception_with(body), true, false]
				],
				[
					"theirs",
					[func(body): body.add_collision_exception_with(kcc), false, false],
					[func(body): body.remove_collision_exception_with(kcc), true, false]
				],
			]
		)


func test_an_exception_with_a_freed_body_logs_nothing():
	var wall := node("StaticBody3D")
	var gone := [node("RigidBody3D"), node("RigidBody3D")]
	wall.add_collision_exception_with(gone[0])
	gone[0].free()
	await place_character(0.0)
	kcc.add_collision_exception_with(gone[1])
	await ticks(1)
	gone[1].free()
	await seconds(1.0)
	check(is_felt(HERE))


func test_a_collision_shape_changes():
	var another := func(body):
		body.add_child(Level.collider(Vector3.ONE))
		body.get_child(1).position = ABOVE
	var ball := SphereShape3D.new()
	ball.radius = 2.5
	for kind in KINDS:
		await check_changes(
			node.bind(kind),
			[
				[
					"disabled",
					[func(body): body.get_child(0).disabled = true, false, false],
					[func(body): body.get_child(0).disabled = false, true, false]
				],
				[
					"added and removed",
					[another, true, true],
					[func(body): body.get_child(0).free(), false, true]
				],
				["moved", [func(body): body.get_child(0).position = ABOVE, false, true]],
				[
					"swapped",
					[func(body): body.get_child(0).shape = ball, true, true],
					[func(body): body.get_child(0).shape = null, false, false]
				],
				[
					"resized",
					[func(body): body.get_child(0).shape.size = Vector3(1, 5, 1), true, true],
					[func(body): body.get_child(0).shape.size = Vector3.ONE * 0.1, false, false]
				],
			]
		)


func test_a_mesh_a_heightmap_or_a_polygon_is_edited():
	var mesh := func(): return add(Level.faces(_cube_faces()))
	await check_changes(
		mesh,
		[
			[
				"set_faces",
				[
					func(body): body.get_child(0).shape.set_faces(_cube_faces(2.0).slice(24, 30)),
					false,
					true
				]
			]
		]
	)
	var map := func():
		var shape := HeightMapShape3D.new()
		shape.map_data = [0.5, 0.5, 0.5, 0.5]
		return node("StaticBody3D", shape)
	await check_changes(
		map,
		[
			[
				"heights",
				[func(body): body.get_child(0).shape.map_data = [2.5, 2.5, 2.5, 2.5], false, true]
			]
		]
	)
	var square := PackedVector2Array(
		[Vector2(-0.5, -0.5), Vector2(-0.5, 0.5), Vector2(0.5, 0.5), Vector2(0.5, -0.5)]
	)
	var prism := func():
		var body := StaticBody3D.new()
		body.add_child(CollisionPolygon3D.new())
		body.get_child(0).polygon = square
		return add(body)
	await check_changes(
		prism,
		[
			[
				"points",
				[
					func(body): body.get_child(0).polygon = Transform2D(0, Vector2(0, 2)) * square,
					false,
					true
				]
			],
			[
				"disabled",
				[func(body): body.get_child(0).disabled = true, false, false],
				[func(body): body.get_child(0).disabled = false, true, false]
			],
		]
	)


func grid() -> GridMap:
	case = "GridMap"
	var map := Level.grid([Vector3i.ZERO, Vector3i(0, 0, 3)])
	map.position = -Vector3.ONE / 2
	return add(map)


func test_a_grid_gains_loses_or_moves_cells():
	await check_changes(
		grid,
		[
			["added", [func(map): map.set_cell_item(Vector3i(ABOVE), 0), true, true]],
			[
				"cleared",
				[func(map): map.set_cell_item(Vector3i.ZERO, -1), false, false],
				[func(map): map.set_cell_item(Vector3i.ZERO, 0), true, false]
			],
			["emptied", [func(map): map.clear(), false, false]],
			["moved", [func(map): map.position += ABOVE, false, true]],
			[
				"rebuilt",
				[func(map): map.cell_octant_size = 4, true, false],
				[func(map): map.free(), false, false]
			],
		]
	)


func test_csg_is_rebuilt_moved_or_loses_its_collision():
	var cube := func():
		var csg := CSGBox3D.new()
		csg.use_collision = true
		return add(csg)
	await check_changes(
		cube,
		[
			["resized", [func(csg): csg.size.y = 5.0, false, true]],
			["moved", [func(csg): csg.position = ABOVE, false, true]],
			[
				"off",
				[func(csg): csg.use_collision = false, false, false],
				[func(csg): csg.use_collision = true, true, false]
			],
		]
	)


func test_an_unannounced_change_is_felt_in_half_a_second_or_after_a_refresh():
	for delay in [0.5, 0.0]:
		var then_refresh := func(change: Callable):
			return func(subject):
				change.call(subject)
				if not delay:
					NsCollision.refresh.call_deferred()
		var swap := func(map):
			map.set_cell_item(Vector3i.ZERO, -1)
			map.set_cell_item(Vector3i(ABOVE), 0)
		await check_changes(grid, [["swapped", [then_refresh.call(swap), false, true]]], delay)
		for kind in KINDS:
			var method := (
				"area_set_shape_disabled" if kind == "Area3D" else "body_set_shape_disabled"
			)
			var switch := func(body, is_off):
				PhysicsServer3D.call(method, body.get_rid(), 0, is_off)
			var resize := func(body):
				PhysicsServer3D.shape_set_data(
					body.get_child(0).shape.get_rid(), Vector3(0.5, 2.5, 0.5)
				)
			await check_changes(
				node.bind(kind),
				[
					[
						"disabled",
						[then_refresh.call(switch.bind(true)), false, false],
						[then_refresh.call(switch.bind(false)), true, false]
					],
					["resized", [then_refresh.call(resize), true, true]],
				],
				delay
			)
		var off := func(rid): PhysicsServer3D.body_set_shape_disabled(rid, 0, true)
		await check_changes(
			_server_object.bind("body", 0),
			[["disabled", [then_refresh.call(off), false, false]]],
			delay
		)
		var data := {faces = _cube_faces(2.0).slice(24, 30), backface_collision = false}
		var remesh := func(body):
			PhysicsServer3D.shape_set_data(body.get_child(0).shape.get_rid(), data)
		var hide := func(body): off.call(body.get_rid())
		await check_changes(
			func(): return add(Level.faces(_cube_faces())),
			[
				["remeshed", [then_refresh.call(remesh), false, true]],
				["mesh disabled", [then_refresh.call(hide), false, false]]
			],
			delay
		)
