class_name Level
## Builders of test geometry. Each returns a node that is not yet in the tree, whose first child
## is its [CollisionShape3D].


static func body(shape: Shape3D, position := Vector3.ZERO) -> StaticBody3D:
	var node := StaticBody3D.new()
	node.position = position
	node.add_child(collider_of(shape))
	return node


## A box with its centre at `position`.
static func box(size: Vector3, position := Vector3.ZERO) -> StaticBody3D:
	return body(_box_shape(size), position)


## A square slab, 1 m thick, with its top at y = 0.
static func ground(size := 200.0) -> StaticBody3D:
	return box(Vector3(size, 1.0, size), Vector3(0.0, -0.5, 0.0))


## A box-shaped area with its centre at `position`.
static func area(size: Vector3, position := Vector3.ZERO) -> Area3D:
	var node := Area3D.new()
	node.position = position
	node.add_child(collider(size))
	return node


## A mesh with three points for each triangle. A triangle is solid on the side from which its
## points run clockwise.
static func faces(triangles: PackedVector3Array) -> StaticBody3D:
	var shape := ConcavePolygonShape3D.new()
	shape.set_faces(triangles)
	return body(shape)


## A slab that rises towards -Z at `angle` radians. `length` is measured along the slope, and
## `foot_position` is the middle of its surface's lower edge.
static func ramp(
	angle: float, length: float, width: float, foot_position := Vector3.ZERO
) -> StaticBody3D:
	var tilt := Basis(Vector3.RIGHT, angle)
	var centre := foot_position + tilt * Vector3(0.0, -0.5, -length / 2.0)
	var node := box(Vector3(width, 1.0, length), centre)
	node.basis = tilt
	return node


## Solid steps that rise towards -Z. `foot_position` is the middle of the first riser's lower edge.
static func stairs(
	count: int, rise: float, tread: float, width: float, foot_position := Vector3.ZERO
) -> StaticBody3D:
	var node := StaticBody3D.new()
	node.position = foot_position
	for index in count:
		var height := rise * (index + 1)
		var step := collider(Vector3(width, height, tread))
		step.position = Vector3(0.0, height / 2.0, -tread * (index + 0.5))
		node.add_child(step)
	return node


## A collider of any shape, for a body of any kind.
static func collider_of(shape: Shape3D) -> CollisionShape3D:
	var node := CollisionShape3D.new()
	node.shape = shape
	return node


## A cube of 1 m with a friction of 0.5.
static func crate(mass: float, position: Vector3) -> RigidBody3D:
	var node := RigidBody3D.new()
	node.mass = mass
	node.position = position
	node.physics_material_override = PhysicsMaterial.new()
	node.physics_material_override.friction = 0.5
	node.add_child(collider(Vector3.ONE))
	return node


## A box-shaped collider, for a body of any kind.
static func collider(size: Vector3) -> CollisionShape3D:
	return collider_of(_box_shape(size))


## A grid of 1 m cells, with a cube (item 0) in each of `cells`.
static func grid(cells: Array) -> GridMap:
	var map := GridMap.new()
	map.cell_size = Vector3.ONE
	map.mesh_library = MeshLibrary.new()
	map.mesh_library.create_item(0)
	map.mesh_library.set_item_shapes(0, [BoxShape3D.new(), Transform3D()])
	for cell in cells:
		map.set_cell_item(cell, 0)
	return map


static func _box_shape(size: Vector3) -> BoxShape3D:
	var shape := BoxShape3D.new()
	shape.size = size
	return shape
