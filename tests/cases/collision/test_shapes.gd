extends CharacterTest
## Every kind of shape is felt as it was authored.


## The height at which a character that is dropped at `x`, `z` first touches something.
func landing_height(x := 0.0, z := 0.0) -> float:
	var kcc := spawn(Vector3(x, 6, z))
	kcc.floor_max_angle = deg_to_rad(80)
	await seconds(1.0)
	var height := kcc.position.y if kcc.is_on_floor() else -INF
	kcc.free()
	return height


func with(shape: Shape3D, properties: Dictionary) -> Shape3D:
	for name in properties:
		shape.set(name, properties[name])
	return shape


func tile(height := 0.0) -> PackedVector3Array:
	return [Vector3(-3, height, -3), Vector3(3, height, -3), Vector3(0, height, 3)]


## Shapes whose tops are 1 m above their origins.
func shapes() -> Array:
	var cube := with(BoxShape3D.new(), {size = Vector3.ONE * 2})
	return [
		cube,
		with(SphereShape3D.new(), {radius = 1.0}),
		with(CapsuleShape3D.new(), {radius = 0.5, height = 2.0}),
		with(CylinderShape3D.new(), {radius = 0.5, height = 2.0}),
		with(ConvexPolygonShape3D.new(), {points = tile(1.0) + PackedVector3Array([Vector3.ZERO])}),
		with(ConcavePolygonShape3D.new(), {data = tile(1.0)}),
		with(HeightMapShape3D.new(), {map_data = PackedFloat32Array([1, 1, 1, 1])}),
	]


func test_each_shape_is_stood_on_exactly_at_any_scale():
	for scale in [1.0, 2.5]:
		for shape in shapes():
			var body: Node3D = add(Level.body(shape, Vector3.UP * 0.5))
			body.scale = Vector3.ONE * scale
			check_near(await landing_height(), 0.5 + scale, 0.0002, str(shape))
			body.free()


func test_a_non_uniform_scale_stretches_each_shape():
	for shape in shapes():
		var body: Node3D = Level.body(shape)
		body.scale = Vector3(3, 2, 1.5)
		# Jolt complains of the shapes that it cannot stretch, and the character feels them all.
		Engine.print_error_messages = false
		add(body)
		await ticks(1)
		Engine.print_error_messages = true
		check_near(await landing_height(), 2.0, 0.0002, str(shape))
		body.free()


func test_the_edge_of_a_box_is_sharp():
	add(Level.box(Vector3.ONE * 2))
	check_near(await landing_height(1.21), 1.0 - RADIUS + sqrt(RADIUS ** 2 - 0.21 ** 2), 0.0002)


func test_a_mesh_is_solid_from_behind_only_with_backface_collision():
	var corners := tile()
	corners.reverse()
	var body := add(Level.faces(corners))
	check_eq(await landing_height(), -INF)
	body.get_child(0).shape.backface_collision = true
	check_near(await landing_height(), 0.0, 0.0002)


func test_a_heightmap_has_its_slope_and_its_holes():
	var heights := PackedFloat32Array()
	for at in 64:
		heights.append(NAN if at == 5 * 8 + 5 else (at % 8 - 3.5) * 0.5)
	add(
		Level.body(with(HeightMapShape3D.new(), {map_width = 8, map_depth = 8, map_data = heights}))
	)
	check_near(await landing_height(-2, -2), -1.0 + RADIUS * (sqrt(1.25) - 1), 0.0002)
	check_eq(await landing_height(1.5, 1.5), -INF)


func test_a_separation_ray_is_a_line():
	var body: Node3D = add(Level.body(with(SeparationRayShape3D.new(), {length = 2.0})))
	body.rotation.x = -PI / 2
	check_near(await landing_height(), 2.0, 0.0002)


func test_a_polygon_a_grid_and_csg_are_felt():
	var body := StaticBody3D.new()
	var polygon := CollisionPolygon3D.new()
	polygon.polygon = [
		Vector2(-2, 0), Vector2(-2, 3), Vector2(-1, 1), Vector2(1, 1), Vector2(2, 3), Vector2(2, 0)
	]
	body.add_child(polygon)
	add(body)
	check_near(await landing_height(), 1.0, 0.0002)
	add(Level.grid([Vector3i(10, 1, 0)]))
	check_near(await landing_height(10.5, 0.5), 2.0, 0.0002)
	var csg := CSGBox3D.new()
	csg.size = Vector3.ONE * 4
	csg.position.x = 20.0
	csg.use_collision = true
	var pit := CSGBox3D.new()
	pit.operation = CSGShape3D.OPERATION_SUBTRACTION
	pit.position.y = 1.8
	csg.add_child(pit)
	add(csg)
	check_near(await landing_height(20), 1.3, 0.0002)


func test_a_shape_that_cannot_be_read_is_felt_through_the_engines_queries():
	for body in [Level.ground(), Level.box(Vector3(1, 9, 9), Vector3.RIGHT * 3.5)]:
		body.get_child(0).shape.set_meta(&"_unreadable", true)
		add(body)
	var kcc := walker(Vector3.UP, 5.0, Vector3.RIGHT)
	await seconds(2.0)
	check_near(kcc.position, Vector3(3 - RADIUS, 0, 0), 0.01)
	check(kcc.is_on_floor() and kcc.is_on_wall())


func test_a_dense_floor_hides_no_other_body():
	var plane := PlaneMesh.new()
	plane.size = Vector2(8, 8)
	plane.subdivide_width = 99
	plane.subdivide_depth = 99
	add(Level.faces(plane.get_faces()))
	for number in 40:
		add(Level.box(Vector3(0.01, 3, 0.01), Vector3(0.9, 1.5, (number - 20) * 0.02)))
	var kcc := walker(Vector3.ZERO, 5.0, Vector3.RIGHT)
	await seconds(0.5)
	check_near(kcc.position, Vector3(0.895 - RADIUS, 0, 0), 0.001)


func test_a_mesh_too_large_to_audit_is_felt_at_once_and_after_an_edit():
	var plane := PlaneMesh.new()
	plane.size = Vector2(200, 200)
	plane.subdivide_width = 229
	plane.subdivide_depth = 229
	var corners := plane.get_faces()
	var shape: ConcavePolygonShape3D = add(Level.faces(corners)).get_child(0).shape
	var kcc := walker(Vector3.ZERO, 5.0, Vector3.RIGHT)
	var left := record(kcc.left_ground)
	await seconds(1.0)
	check(left.is_empty() and kcc.is_on_floor())
	shape.set_faces(Transform3D().translated(Vector3.UP * 0.1) * corners)
	await ticks(1)
	check_near(kcc.position.y, 0.1, 0.0002)


func test_a_soft_body_is_passed_through():
	var soft := SoftBody3D.new()
	soft.mesh = BoxMesh.new()
	add(soft)
	var kcc := spawn()
	await ticks(3)
	check(kcc.can_fit_at(Vector3.DOWN))


func test_bodies_and_shapes_leave_the_cache_when_freed_or_left_behind():
	add(Level.ground())
	var boxes := range(5).map(
		func(at): return add(Level.box(Vector3.ONE * 0.1, Vector3(0.5, 0.1 * at, 0)))
	)
	var kcc := spawn()
	await ticks(1)
	check_eq([NsCollision.get_body_count(), NsCollision.get_shape_count()], [7, 7])
	boxes[0].free()
	await seconds(1.0)
	check_eq([NsCollision.get_body_count(), NsCollision.get_shape_count()], [6, 6])
	kcc.teleport(Vector3.RIGHT * 50)
	await seconds(35.0)
	check_eq([NsCollision.get_body_count(), NsCollision.get_shape_count()], [2, 2])
	kcc.free()
	check_eq(NsCollision.get_body_count(), 0)
