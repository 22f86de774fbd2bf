extends MassTest
## The scene is prepared before a mover's step, so that the step's searches only read it.


func unprepared_searches() -> int:
	return ClassDB.class_call_static("NsTestProbe", "count_unprepared_searches")


func test_a_walk_over_stairs_and_a_drive_search_only_within_their_reach():
	add(Level.ground())
	add(Level.stairs(5, 0.2, 0.3, 4.0, Vector3(0, 0, -2)))
	var kcc := person(Vector3.ZERO)
	var vehicle: NsVehicle = add(van(Vector3(20, 0, 0)))
	await seconds(1.0)
	var before := unprepared_searches()
	kcc.set_input_direction(Vector3.FORWARD)
	vehicle.teleport(vehicle.global_transform, Vector3.FORWARD * 4.0)
	var highest := 0.0
	for tick in 120:
		await ticks(1)
		highest = maxf(highest, kcc.position.y)
	check_near(highest, 1.0, 0.02)
	check(kcc.position.z < -5.0 and vehicle.position.z < -1.0)
	check_eq(unprepared_searches(), before)


func test_a_search_beyond_the_reach_still_finds_a_body_that_is_new():
	add(Level.ground())
	add(Level.box(Vector3(4, 4, 1), Vector3(0, 2, -10.5)))
	var kcc := person(Vector3.ZERO)
	await seconds(0.5)
	var before := unprepared_searches()
	kcc.add_external_velocity(Vector3.FORWARD * 900.0)
	await ticks(1)
	check_near(kcc.position.z, -10.0 + kcc.radius, 0.01)
	check(unprepared_searches() > before)
