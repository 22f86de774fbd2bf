## The benchmarks' levels. Each is a square of `side` metres round the origin.

const TOWN_CELL := 2.0


static func height_at(x: float, z: float) -> float:
	return 1.2 * sin(x * 0.11) * cos(z * 0.13) + 0.25 * sin(x * 0.41 + z * 0.37)


## Rolling hills, two triangles to the square metre.
static func terrain(side: int) -> StaticBody3D:
	var corners := PackedVector3Array()
	var far := _row(side, 0)
	for z in side:
		var near := _row(side, z + 1)
		for x in side:
			corners.append_array([far[x], far[x + 1], near[x], far[x + 1], near[x + 1], near[x]])
		far = near
	return Level.faces(corners)


## The same hills.
static func heightmap(side: int) -> StaticBody3D:
	var heights := PackedFloat32Array()
	for z in side + 1:
		for point in _row(side, z):
			heights.append(point.y)
	var shape := HeightMapShape3D.new()
	shape.map_width = side + 1
	shape.map_depth = side + 1
	shape.map_data = heights
	return Level.body(shape)


## The hills with a wall round the middle `inside` metres.
static func pen(side: int, inside: float) -> Node3D:
	var level := Node3D.new()
	level.add_child(terrain(side))
	for turn in 4:
		var wall := Level.box(Vector3(inside + 2.0, 12.0, 1.0), Vector3.BACK * (inside + 1.0) / 2.0)
		wall.transform = wall.transform.rotated(Vector3.UP, turn * PI / 2.0)
		level.add_child(wall)
	return level


## Paving at y = 0. Each block of 8 m has a house, and a terrace with stairs on two sides.
static func town(side: int) -> GridMap:
	var map := GridMap.new()
	map.cell_size = Vector3.ONE * TOWN_CELL
	map.mesh_library = MeshLibrary.new()
	var steps := range(4).map(
		func(step): return [Vector3(2, 0.18 * (step + 1), 0.5), Vector3(0, 0, 0.75 - 0.5 * step)]
	)
	var items := [[[Vector3.ONE * 2, Vector3.ZERO]], [[Vector3(2, 0.72, 2), Vector3.ZERO]], steps]
	for item in items.size():
		map.mesh_library.create_item(item)
		map.mesh_library.set_item_shapes(item, _standing_boxes(items[item]))
	var cells := ceili(side / TOWN_CELL / 2.0)
	var about := map.get_orthogonal_index_from_basis(Basis(Vector3.UP, PI))
	for x in range(-cells, cells):
		for z in range(-cells, cells):
			map.set_cell_item(Vector3i(x, -1, z), 0)
			match Vector2i(posmod(x, 4), posmod(z, 4)):
				Vector2i(1, 0):
					map.set_cell_item(Vector3i(x, 0, z), 2, about)
				Vector2i(1, 1):
					map.set_cell_item(Vector3i(x, 0, z), 1)
				Vector2i(1, 2):
					map.set_cell_item(Vector3i(x, 0, z), 2)
				Vector2i(3, 1):
					map.set_cell_item(Vector3i(x, 0, z), 0)
	return map


## One static body of cubes, as in a voxel game, with its top at y = 0. Each cube has a node and a
## shape of its own. The top layer is added last.
static func chunk(columns: int, layers: int, cube_size := 1.0) -> StaticBody3D:
	var body := StaticBody3D.new()
	for center in _cube_centers(columns, layers):
		var cube := Level.collider(Vector3.ONE * cube_size)
		cube.position = center * cube_size
		body.add_child(cube)
	return body


## The same, but the cubes have no nodes, and are added through the physics server.
static func chunk_on_server(columns: int, layers: int) -> StaticBody3D:
	var body := StaticBody3D.new()
	var cube := BoxShape3D.new()
	body.set_meta("cube", cube)
	for center in _cube_centers(columns, layers):
		PhysicsServer3D.body_add_shape(body.get_rid(), cube.get_rid(), Transform3D(Basis(), center))
	return body


## One layer of those cubes, each a static body of its own.
static func tiles(columns: int) -> Node3D:
	var level := Node3D.new()
	for center in _cube_centers(columns, 1):
		level.add_child(Level.box(Vector3.ONE, center))
	return level


## Level ground with `count` things on it, `spacing` apart. `make` is given the place of each.
static func field(count: int, spacing: float, make: Callable) -> Node3D:
	var level := Node3D.new()
	var columns := ceili(sqrt(count))
	level.add_child(Level.ground(columns * spacing + 40.0))
	for center in _cube_centers(columns, 1).slice(0, count):
		var thing: Node = make.call(center.slide(Vector3.UP) * spacing)
		thing.name = "Thing%d" % level.get_child_count()
		level.add_child(thing)
	return level


static func _cube_centers(columns: int, layers: int) -> PackedVector3Array:
	var centers := PackedVector3Array()
	var first := Vector3(1 - columns, 1 - 2 * layers, 1 - columns) / 2.0
	for y in layers:
		for z in columns:
			for x in columns:
				centers.append(first + Vector3(x, y, z))
	return centers


static func _row(side: int, index: int) -> PackedVector3Array:
	var row := PackedVector3Array()
	var z := index - side / 2.0
	for column in side + 1:
		var x := column - side / 2.0
		row.append(Vector3(x, height_at(x, z), z))
	return row


static func _standing_boxes(boxes: Array) -> Array:
	var shapes := []
	for box in boxes:
		var shape := BoxShape3D.new()
		shape.size = box[0]
		var lift: float = (box[0].y - TOWN_CELL) / 2.0
		shapes.append_array([shape, Transform3D(Basis(), box[1] + Vector3.UP * lift)])
	return shapes
