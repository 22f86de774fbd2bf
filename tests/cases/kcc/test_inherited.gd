extends MassTest
## The members that a KCC inherits from the engine's classes.

const RELEASED_SCENE := "res://cases/kcc/samples/scene_1.tscn"


func test_no_class_shadows_a_member_that_it_inherits():
	for kind in Api.classes():
		var parent := ClassDB.get_parent_class(kind)
		for method in ClassDB.class_get_method_list(kind, true):
			check(not ClassDB.class_has_method(parent, method.name), "%s.%s" % [kind, method.name])
		for each in ClassDB.class_get_signal_list(kind, true):
			check(not ClassDB.class_has_signal(parent, each.name), "%s.%s" % [kind, each.name])
		for constant in ClassDB.class_get_integer_constant_list(kind, true):
			check(not ClassDB.class_has_integer_constant(parent, constant), kind + "." + constant)
		var inherited := property_names(parent, false)
		for property in property_names(kind, true):
			check(property not in inherited, "%s.%s" % [kind, property])


func property_names(kind: StringName, is_own_only: bool) -> Array:
	var rows := ClassDB.class_get_property_list(kind, is_own_only)
	return rows.filter(func(row): return row.type != TYPE_NIL).map(func(row): return row.name)


func test_a_scene_of_the_first_release_keeps_its_values():
	var kcc: KCC = add(load(RELEASED_SCENE).instantiate())
	check_near(kcc.up_direction, Vector3.RIGHT, 1e-6)
	check_near(kcc.floor_max_angle, deg_to_rad(30), 1e-6)
	check_eq([kcc.velocity, kcc.collision_layer, kcc.radius], [Vector3(0, 0, 2), 6, 0.5])
	await ticks(1)
	check_near(kcc.position, Vector3(1, 2, 3), 0.05)
	check_near(kcc.basis.y, Vector3.RIGHT, 1e-6)
	check_near(kcc.velocity.z, 2.0, 0.001)


func test_a_locked_axis_holds_against_input_walls_and_hits():
	add(Level.ground())
	var slanted_wall: Node3D = add(Level.box(Vector3(1, 4, 20), Vector3(6, 2, 0)))
	slanted_wall.rotation.y = 0.6
	add(Level.box(Vector3(1, 0.3, 20), Vector3(2, 0.15, 0)))
	var kcc := person()
	kcc.axis_lock_linear_z = true
	kcc.set_input_direction(Vector3(1, 0, -1))
	missile(ball(0.3), 40.0, Vector3(5, 1, 16), Vector3.FORWARD * 8)
	await watch(3.0, [], func(): check_eq(kcc.position.z, 0.0))
	check_near(kcc.position.x, 6 - (0.5 + RADIUS) / cos(0.6), 0.01)
	var state := PhysicsServer3D.body_get_direct_state(kcc.get_rid())
	check_near(state.transform.origin, kcc.position, 0.001)
	kcc.teleport(Vector3(0, 0, 5))
	await ticks(3)
	check_near(state.transform.origin.z, 5.0, 0.001)


func test_a_character_with_its_height_locked_neither_falls_nor_climbs():
	add(Level.box(Vector3(4, 1, 4), Vector3(0, -0.5, 0)))
	add(Level.box(Vector3(4, 1, 4), Vector3(0, -0.3, -8)))
	var kcc := person()
	kcc.axis_lock_linear_y = true
	kcc.set_input_direction(Vector3.FORWARD)
	await seconds(3.0)
	check_eq(kcc.position.y, 0.0)
	check_between(kcc.position.z, -6.0, -5.6)


func test_settings_that_mean_nothing_for_a_character_are_refused():
	var kcc := person()
	var values := {
		axis_lock_angular_y = true,
		constant_linear_velocity = Vector3.ONE,
		constant_angular_velocity = Vector3.ONE,
		physics_material_override = PhysicsMaterial.new(),
	}
	expect_error("does not work on a KCC", values.size())
	for property in values:
		var default = kcc.get(property)
		kcc.set(property, values[property])
		await ticks(12)
		check_eq(kcc.get(property), default, property)


func test_move_and_collide_moves_the_character_as_far_as_is_free():
	add(Level.box(Vector3(1, 9, 9), Vector3(2.5, 0, 0)))
	var kcc := astronaut()
	await ticks(2)
	check(kcc.move_and_collide(Vector3.RIGHT * 5) != null)
	await ticks(2)
	check_near(kcc.position.x, 2.0 - RADIUS, 0.02)


func test_a_navigation_mesh_is_not_baked_round_a_character():
	person()
	var mesh := NavigationMesh.new()
	mesh.geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
	var geometry := NavigationMeshSourceGeometryData3D.new()
	var level: Node3D = add(Node3D.new())
	get_child(0).reparent(level)
	NavigationServer3D.parse_source_geometry_data(mesh, geometry, level)
	check(not geometry.has_data())
	level.add_child(Level.ground())
	NavigationServer3D.parse_source_geometry_data(mesh, geometry, level)
	check(geometry.has_data())
