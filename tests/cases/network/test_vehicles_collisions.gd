extends TrafficTest
## The signal `collided` comes once on each peer, when that peer shows the contact.

## The length of a test car.
const LENGTH := 4.0


func test_a_wall_is_reported_by_the_server_the_driver_and_a_bystander():
	await serve_road()
	var walls := everywhere("Wall", Level.box.bind(Vector3(40, 4, 2), Vector3(0, 2, -31)))
	var cars := everywhere("Car", car.bind(1))
	var hits := cars.map(_hits_of)
	network(1).always_replay = true
	await settle()
	Garage.launch(cars[0], 20.0)
	await seconds(3.0)
	for peer in 3:
		if _check_hit_once(hits[peer], walls[peer], peer):
			var hit: Dictionary = hits[peer][0]
			check_near(hit.position.z, LENGTH / 2.0 - 30.0, 0.35, "peer %d shows it" % peer)
			check_near(hit.point.z, -30.0, 0.35, "peer %d" % peer)
			check_near(hit.impulse, hits[0][0].impulse, 0.1 * hit.impulse.length())
	check(hits[1][0].frame < hits[0][0].frame, "the driver does not wait for the server")
	check_eq(hits[2][0].impulse, hits[0][0].impulse)


func test_a_crash_of_two_players_is_reported_for_both_cars_on_every_peer():
	await serve_road(3)
	var ahead := everywhere("Ahead", car.bind(1))
	var behind := everywhere("Behind", car.bind(2, Vector3.BACK * 34.0))
	var hits_ahead := ahead.map(_hits_of)
	var hits_behind := behind.map(_hits_of)
	await settle()
	Garage.launch(ahead[0], 10.0)
	Garage.launch(behind[0], 25.0)
	await seconds(3.5)
	for peer in 4:
		for case in [[hits_ahead[peer], behind[peer]], [hits_behind[peer], ahead[peer]]]:
			if _check_hit_once(case[0], case[1], peer):
				check_near(case[0][0].distance, LENGTH, 0.5, "peer %d shows the cars touch" % peer)
	for driver in [1, 2]:
		check(hits_ahead[driver][0].frame < hits_ahead[3][0].frame, "it is predicted")
		check(hits_behind[driver][0].frame < hits_behind[3][0].frame, "it is predicted")


func test_a_car_on_its_way_into_or_out_of_the_predicted_group_reports_a_wall_when_it_is_shown():
	await serve_road(1)
	everywhere("Own", car.bind(1, Vector3.RIGHT * 3.0))
	var walls := everywhere("Wall", Level.box.bind(Vector3(2, 4, 2), Vector3(0, 2, -99)))
	var cars := everywhere("Passing", car.bind(0))
	var hits := _hits_of(cars[1])
	await settle()
	var member_count := 0
	for wall_z in [32.0, 24.0, 16.0, -20.0, -30.0]:
		for wall in walls:
			wall.position.z = wall_z - 1.0
		var start := Vector3(0, Garage.HEIGHT, 50)
		cars[0].teleport(Transform3D(Basis(), start), Vector3.FORWARD * 25.0)
		hits.clear()
		while hits.is_empty():
			await ticks(1)
		member_count += int(cars[1] in network(1).get_predicted_group())
		await seconds(0.8)
		if _check_hit_once(hits, walls[1], 1):
			check_near(hits[0].position.z, wall_z + LENGTH / 2.0, 0.4, "the wall at %d" % wall_z)
	check(member_count >= 2, "the car is predicted at %d of its crashes" % member_count)


func test_a_collision_that_the_driver_has_not_predicted_comes_from_the_server():
	await serve_road(1)
	var cars := everywhere("Car", car.bind(1))
	var hits := cars.map(_hits_of)
	var wall := place(roots[0], "Wall", Level.box.bind(Vector3(40, 4, 2), Vector3(0, 2, -21)))
	await settle()
	Garage.launch(cars[0], 15.0)
	await seconds(2.5)
	if _check_hit_once(hits[0], wall, 0) and _check_hit_once(hits[1], null, 1):
		check_eq(hits[1][0].impulse, hits[0][0].impulse)


func test_a_client_is_not_told_the_name_of_a_hidden_body_or_of_what_was_before_its_time():
	await serve_road()
	var cars := everywhere("Car", car.bind(0))
	var build_crate := func():
		var crate := Level.crate(100.0, Vector3(0, 0.5, -6))
		crate.add_child(NsNetworkBody.new(), true)
		return crate
	var crates := everywhere("Crate", build_crate)
	var hits := cars.map(_hits_of)
	network(0).visibility_filter = func(peer, node): return peer != id(2) or node != crates[0]
	await settle()
	Garage.launch(cars[0], 8.0)
	while hits[0].is_empty():
		await ticks(1)
	var late_hits := _hits_of(place(join(), "Car", car.bind(0)))
	await seconds(1.5)
	_check_hit_once(hits[1], crates[1], 1)
	_check_hit_once(hits[2], null, 2)
	check_eq(late_hits, [])


## A list that gets each collision of `vehicle`, with what its peer shows at that moment.
func _hits_of(vehicle: NsVehicle) -> Array:
	var hits := []
	vehicle.collided.connect(
		func(body, point, impulse):
			var hit := {body = body, point = point, impulse = impulse}
			hit.frame = Engine.get_physics_frames()
			hit.position = vehicle.global_position
			hit.distance = hit.position.distance_to(body.global_position) if body else INF
			hits.append(hit)
	)
	return hits


func _check_hit_once(hits: Array, body: Node, peer: int) -> bool:
	return check_eq(hits.map(func(hit): return hit.body), [body], "peer %d" % peer)
