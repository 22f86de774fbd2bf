extends NsTest


func test_surfaces_lie_where_the_builders_say():
	add(Level.ground())
	add(Level.ramp(deg_to_rad(30.0), 4.0, 2.0, Vector3(10, 0, -1)))
	add(Level.stairs(4, 0.2, 0.3, 2.0, Vector3(20, 0, -1)))
	add(Level.faces([Vector3(29, 2, -1), Vector3(31, 2, -1), Vector3(30, 2, 1)]))
	await ticks(1)
	check_near(_height_at(0.0, 0.0), 0.0, 1e-3, "ground")
	check_near(_height_at(10.0, -3.0), 2.0 * tan(deg_to_rad(30.0)), 1e-3, "ramp")
	check_near(_height_at(20.0, -1.15), 0.2, 1e-3, "first step")
	check_near(_height_at(20.0, -2.05), 0.8, 1e-3, "last step")
	check_near(_height_at(30.0, 0.0), 2.0, 1e-3, "mesh")


func _height_at(x, z):
	var ray := PhysicsRayQueryParameters3D.create(Vector3(x, 9, z), Vector3(x, -9, z))
	return get_viewport().find_world_3d().direct_space_state.intersect_ray(ray).position.y
