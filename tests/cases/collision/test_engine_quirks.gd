extends MassTest
## Levels in which the engine, or a terrain addon, does something unusual.

const TILE := 16
## Where Terrain3D keeps the shapes that it does not use.
const PARKED := Transform3D(Basis(), Vector3.ONE * 3.4028234e38)


func test_characters_and_wheels_stand_on_a_world_boundary_where_rigid_bodies_do():
	for distance in [0.0, 3.0, -0.5]:
		var shape := WorldBoundaryShape3D.new()
		shape.plane = Plane(Vector3.UP, distance)
		add(Level.body(shape)).scale = Vector3.ONE * 1.5
		var crate: RigidBody3D = add(Level.crate(10, Vector3(10, 6, 0)))
		var kcc := person(Vector3(0, 6, 0))
		var vehicle: NsVehicle = add(van(Vector3(20, 6, 0)))
		await seconds(4.0)
		var level := crate.position.y - 0.5
		check_near(absf(level), 1.5 * absf(distance), 0.03)
		check_near(kcc.position.y, level, 0.03)
		check_near(vehicle.position.y, level, 0.15)
		clear()


func test_a_terrain_that_recycles_its_shapes_is_felt_as_it_is_now():
	var terrain := PhysicsServer3D.body_create()
	PhysicsServer3D.body_set_mode(terrain, PhysicsServer3D.BODY_MODE_STATIC)
	PhysicsServer3D.body_set_space(terrain, get_viewport().find_world_3d().space)
	var shapes := range(3).map(func(_index): return PhysicsServer3D.heightmap_shape_create())
	PhysicsServer3D.body_add_shape(terrain, shapes[0], PARKED, true)
	# These two never get any data.
	PhysicsServer3D.body_add_shape(terrain, shapes[1], PARKED, true)
	PhysicsServer3D.body_add_shape(terrain, shapes[2], Transform3D(), true)
	var kcc := person()
	for trial in 14:
		var place := Vector3(100.0 * trial, 3.0 * sin(trial), 0)
		lay_tile(terrain, shapes[0], place)
		kcc.teleport(place)
		await ticks(1 + trial)
		check(kcc.is_on_floor(), "trial %d" % trial)
		check_near(kcc.position, place, 0.001, "trial %d" % trial)
	for rid in [terrain] + shapes:
		PhysicsServer3D.free_rid(rid)


## Makes the terrain's first shape a level tile whose middle is at `place`.
func lay_tile(terrain: RID, shape: RID, place: Vector3):
	var heights := PackedFloat32Array()
	heights.resize((TILE + 1) * (TILE + 1))
	heights.fill(place.y)
	var data := {width = TILE + 1, depth = TILE + 1, heights = heights}
	data.merge({min_height = place.y, max_height = place.y})
	var pose := Transform3D(Basis(), place.slide(Vector3.UP))
	PhysicsServer3D.body_set_shape_transform(terrain, 0, pose)
	PhysicsServer3D.body_set_shape_disabled(terrain, 0, false)
	PhysicsServer3D.shape_set_data(shape, data)
