extends GroupTest
## What a client shows when it cannot predict all that is near: the group is full, the snapshots
## leave a body out, or a body rides on one that stays in the past.


## Returns a function to call in each frame. It measures the greatest speed at which one of `nodes`
## is drawn.
func _top_speed_meter(nodes: Array, measured: String) -> Callable:
	var places := nodes.map(func(node): return node.global_position)
	return func():
		for index in nodes.size():
			measure(measured, nodes[index].global_position.distance_to(places[index]) / DELTA)
			places[index] = nodes[index].global_position


## A car at 12 m/s drives into a wall of more crates than its client may predict.
func _ram_pile():
	await serve_road(1)
	network(1).max_predicted_bodies = 12
	var cars := everywhere("Car", hatchback.bind(1, Vector3(0, 0, 36)))
	var crates := []
	for index in 24:
		var cell := Vector3(index % 4 - 1.5, index / 4 % 2 + 0.5, -(index / 8))
		var position := cell * Vector3(0.85, 0.8, 0.85)
		crates.append(everywhere("Crate%d" % index, crate.bind(position)))
	await settle()
	Garage.launch(cars[0], 12.0)
	cars[1].throttle = 0.3
	await seconds(1.5)
	measure_corrections(1)
	var shown := crates.map(func(copies): return copies[1])
	var watch := func():
		measure("speed at which the car backs", cars[1].linear_velocity.z)
		for body: RigidBody3D in shown:
			measure("speed of a crate", body.linear_velocity.length())
	await watch_for(4.0, watch)
	check(cars[0].position.z < -3.0, "the car drives through the pile")


func test_a_pile_that_overfills_the_group_neither_explodes_nor_stops_the_car():
	await run_on_each_seed(_ram_pile)
	# A crate that bounces off a much heavier car has at most twice that car's speed.
	check_always("speed of a crate", 2.0 * 14.0)
	check_always("speed at which the car backs", 0.0)
	check_always("correction", 0.3)


## A lift with a crate on it goes up and down by 4 m, beside the player.
func _ride_lift():
	await serve_road(1)
	var build_lift := func():
		var body := AnimatableBody3D.new()
		body.position = Vector3(2, 0.1, 0)
		body.add_child(Level.collider(Vector3(3, 0.2, 3)))
		body.add_child(NsNetworkBody.new(), true)
		return body
	var lifts := everywhere("Lift", build_lift)
	var crates := everywhere("Crate", crate.bind(Vector3(1.2, 0.6, 0)))
	everywhere("Player", pedestrian.bind(1))
	await settle()
	var move := func(time): lifts[0].position.y = 2.1 - 2.0 * cos(time * TAU / 6.0)
	await watch_for(6.0, func(): pass, move)
	var watch := func():
		var height: float = crates[1].position.y - lifts[1].position.y
		measure("gap between the crate and the lift", absf(height - 0.5))
	await watch_for(12.0, watch, move)


func test_a_crate_is_drawn_on_its_lift_as_that_turns_round():
	await run_on_each_seed(_ride_lift)
	check_always("gap between the crate and the lift", 0.1)


## The game is paused for 3 s while a crate slides past the player at 4 m/s.
func _pause():
	await serve_road(1)
	var build := func():
		var body := crate(Vector3(1.5, 1, 8))
		body.gravity_scale = 0.0
		body.linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
		body.process_mode = Node.PROCESS_MODE_INHERIT
		return body
	var crates := everywhere("Crate", build)
	everywhere("Player", pedestrian.bind(1))
	await settle()
	crates[0].linear_velocity = Vector3.FORWARD * 4.0
	await seconds(1.8)
	check(crates[1] in network(1).get_predicted_group())
	for root in roots:
		root.process_mode = Node.PROCESS_MODE_PAUSABLE
	get_tree().paused = true
	await seconds(3.0)
	get_tree().paused = false
	var watch := func():
		measure("distance from the server's", crates[1].position.distance_to(crates[0].position))
	await watch_for(2.0, watch)


func test_a_pause_does_not_count_as_time_that_a_member_has_travelled():
	await run_on_each_seed(_pause)
	# It is at most as far off as a body in the past, which is half a second's way.
	check_always("distance from the server's", 2.0)


## A car passes a bystander at 20 m/s, and hits a parked one as it leaves that client's group.
func _watch_crash():
	await serve_road(2)
	var cars := everywhere("Car", hatchback.bind(2, Vector3(4, 0, 70)))
	var place_of_parked := Vector3(4, 0, -random.randf_range(20.0, 30.0))
	var parked := everywhere("Parked", hatchback.bind(0, place_of_parked))
	parked[0].controller_peer = NsVehicle.CONTROLLER_NONE
	everywhere("Player", pedestrian.bind(1))
	await settle()
	Garage.launch(cars[0], 20.0)
	cars[2].throttle = 0.5
	await seconds(2.0)
	var meter := _top_speed_meter([parked[1]], "speed of the parked car")
	var last_z := [cars[1].position.z]
	var watch := func():
		meter.call()
		measure("step back", cars[1].position.z - last_z[0])
		last_z[0] = cars[1].position.z
	await watch_for(4.0, watch)
	check(parked[0].position.z < place_of_parked.z - 3.0, "the cars crash")


func test_a_bystander_sees_a_crash_that_comes_as_the_car_leaves_the_group():
	await run_on_each_seed(_watch_crash)
	check_always("step back", 0.0)
	check_always("speed of the parked car", 30.0)


## More crates swing to and fro beside the player than the client's budget has room for.
func _wait_for_budget():
	await serve_road(1)
	network(0).snapshot_budget = 1.0
	var build := func(position):
		var body := crate(position, 0.4)
		body.gravity_scale = 0.0
		body.linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
		return body
	var crates := range(30).map(
		func(index):
			return everywhere("Crate%d" % index, build.bind(Vector3(1, 1 + index * 0.5, 0)))
	)
	everywhere("Player", pedestrian.bind(1))
	await settle()
	var swing := func(time):
		for copies in crates:
			copies[0].linear_velocity = Vector3.FORWARD * 2.0 * cos(time * TAU / 4.0)
	await watch_for(4.0, func(): pass, swing)
	var watch := func():
		for copies in crates:
			measure("distance from the middle", absf(copies[1].position.z))
	await watch_for(8.0, watch, swing)


func test_a_body_that_waits_for_the_budget_is_not_predicted_far_off_its_path():
	await run_on_each_seed(_wait_for_budget)
	# A crate swings by 1.3 m. A state of 0.25 s ago is carried on for 0.55 s in all, at 2 m/s.
	check_always("distance from the middle", 1.3 + 1.1)
