extends MassTest
## Characters that are put on one spot.


func nearest_pair(crowd: Array) -> float:
	var nearest := INF
	for index in crowd.size():
		for other in index:
			nearest = minf(nearest, crowd[index].position.distance_to(crowd[other].position))
	return nearest


func test_any_number_on_one_spawn_point_part():
	add(Level.ground())
	for count in [2, 4, 9, 40]:
		var crowd := range(count).map(func(_index): return person(Vector3.UP * 0.5))
		await seconds(3.0)
		check_between(nearest_pair(crowd), 2 * RADIUS - 0.01, 1.0, "%d" % count)
		check(crowd.all(func(kcc): return absf(kcc.position.y) < 0.01), "%d" % count)
		for kcc in crowd:
			kcc.free()


func test_they_part_in_a_corner_and_stay_out_of_its_walls():
	add(Level.ground())
	add(Level.box(Vector3(0.1, 4, 40), Vector3(-0.4, 2, 0)))
	add(Level.box(Vector3(40, 4, 0.1), Vector3(0, 2, -0.4)))
	var crowd := []
	for index in 12:
		crowd.append(person())
		await ticks(10 if index < 6 else 0)
	await seconds(4.0)
	check_between(nearest_pair(crowd), 2 * RADIUS - 0.01, 1.0)
	check(crowd.all(func(kcc): return minf(kcc.position.x, kcc.position.z) > -0.01))


func test_a_walker_neither_passes_through_a_bystander_nor_shoves_it():
	add(Level.ground())
	var bystander := person(Vector3(0, 0, -2))
	var kcc := person()
	kcc.set_input_direction(Vector3.FORWARD)
	await seconds(2.0)
	check_near(bystander.position, Vector3(0, 0, -2), 0.001)
	check_near(kcc.position.z, -2 + 2 * RADIUS, 0.01)
