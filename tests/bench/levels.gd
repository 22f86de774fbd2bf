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
