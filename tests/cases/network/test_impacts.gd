extends NetworkTest
## Characters that meet rigid bodies and vehicles online.

const CAR := preload("res://addons/ns_gameplay/vehicles/hatchback.tscn")


func pedestrian(index: int, position: Vector3) -> KCC:
	var kcc := player(index, position)
	kcc.collision_layer = 1
	return kcc


func test_a_driver_runs_a_player_over_and_every_peer_hears_of_it_once():
	await serve(2)
	everywhere("Ground", Level.ground.bind(2000))
	var build_car := func():
		var car: NsVehicle = CAR.instantiate()
		car.controller_peer = id(1)
		return car
	var cars := everywhere("Car", build_car)
	var victims := everywhere("Victim", pedestrian.bind(2, Vector3(0.3, 0, -30)))
	var hits := victims.map(func(victim): return record(victim.hit_by))
	await settle()
	cars[1].throttle = 1.0
	var worst_loss := 0.0
	var best_speed := 1.0
	while cars[1].position.z > -50.0:
		await ticks(1)
		best_speed = maxf(best_speed, cars[1].speed)
		if best_speed > 5.0:
			worst_loss = maxf(worst_loss, 1.0 - cars[1].speed / best_speed)
	check_between(worst_loss, 0.0, 0.15, "the driver's own car")
	await seconds(3.0)
	for index in 3:
		if check_eq(hits[index].size(), 1, "peer %d" % index):
			check_eq(hits[index][0][0], cars[index], "peer %d" % index)
			# The victim's own machine predicts the hit, from where it has the car.
			var tolerance: float = 0.01 * hits[0][0][1].length() if index == 2 else 0.0
			check_near(hits[index][0][1], hits[0][0][1], tolerance, "peer %d" % index)
	check(victims[0].position.distance_to(Vector3(0.3, 0, -30)) > 3.0)
	check_agreed(victims, 0.01)


func test_the_copy_of_a_ball_does_not_shove_a_predicted_character():
	await serve(1)
	everywhere("Ground", Level.ground)
	var build_ball := func():
		var ball := RigidBody3D.new()
		ball.mass = 0.45
		ball.gravity_scale = 0.0
		ball.position = Vector3(0, 1, 6)
		ball.add_child(Level.collider_of(SphereShape3D.new()))
		ball.add_child(NsNetworkBody.new(), true)
		return ball
	var balls := everywhere("Ball", build_ball)
	var copies := everywhere("Player", pedestrian.bind(1, Vector3.ZERO))
	await settle()
	balls[0].linear_velocity = Vector3.FORWARD * 20
	var farthest := 0.0
	for tick in 90:
		await ticks(1)
		farthest = maxf(farthest, copies[1].position.length())
	check_near(farthest, 0.0, 0.01)


func test_area_gravity_is_predicted():
	loss = 0.0
	await serve(1)
	everywhere("Ground", Level.ground)
	var build_area := func():
		var area := Level.area(Vector3(10, 20, 6), Vector3(0, 0, -8))
		area.gravity_space_override = Area3D.SPACE_OVERRIDE_REPLACE
		area.gravity = 3.0
		area.gravity_direction = Vector3.UP
		return area
	everywhere("Updraught", build_area)
	var copies := everywhere("Player", pedestrian.bind(1, Vector3.ZERO))
	await settle()
	var corrections: int = network(1).get_correction_count()
	copies[1].set_input_direction(Vector3.FORWARD)
	var highest := 0.0
	for tick in 240:
		await ticks(1)
		highest = maxf(highest, copies[1].position.y)
	check(highest > 2.0)
	check_eq(network(1).get_correction_count(), corrections)
