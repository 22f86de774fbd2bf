extends TrafficTest
## The predicted method: the driver's copy, and what the others see.


func test_a_slalom_at_speed_is_predicted_and_others_see_it_smoothly():
	await serve_road()
	var cars := everywhere("Car", car.bind(1))
	await settle()
	Garage.launch(cars[0], 30.0)
	await slalom(cars[1], 30.0, 2.0)
	var corrections := record(network(1).corrected)
	var ratios := []
	var received: Array = wires.map(func(wire): return wire.received)
	await slalom(cars[1], 30.0, 20.0, pace(cars[2], ratios))
	var distances := sizes(corrections)
	var rates := [0, 1, 2].map(func(at): return (wires[at].received - received[at]) / 20)
	print("slalom: corrections of %s m" % [distances])
	print("steps from %s to %s; bytes a second %s" % [ratios.min(), ratios.max(), rates])
	check_near(cars[0].speed, 30.0, 1.0)
	check_eq(corrections, [])
	check_between(ratios.min(), 0.9, 1.1)
	check_between(ratios.max(), 0.9, 1.1)
	check(rates[1] < 12_000 and rates[2] < 3000, str(rates))
	await stop(cars[1])
	check_agreed(cars, 0.005)


func test_a_replay_after_every_snapshot_keeps_to_the_engines_path():
	await serve_road(1)
	var cars := everywhere("Car", car.bind(1))
	network(1).always_replay = true
	await settle()
	var gears := [record(cars[0].gear_changed), record(cars[1].gear_changed)]
	var corrections := record(network(1).corrected)
	await slalom(cars[1], 30.0, 10.0)
	await stop(cars[1])
	check_eq(corrections, [])
	check(gears[0].size() > 2)
	check_eq(gears[1], gears[0], "each signal comes once")


## Drives into whatever stands 45 m ahead, and brakes once the server has had the crash.
func _crash(cars: Array):
	await settle()
	Garage.launch(cars[0], 30.0)
	while cars[0].speed == 0.0 or cars[0].speed > 25.0:
		await ticks(1)
	cars[1].brake = 1.0
	cars[1].handbrake = 1.0


func test_a_crash_into_a_wall_has_settled_a_second_later():
	await serve_road()
	everywhere("Wall", Level.box.bind(Vector3(40, 4, 2), Vector3(0, 2, -45)))
	var cars := everywhere("Car", car.bind(1))
	for vehicle in cars:
		vehicle.rotation.y = 0.1
	var corrections := record(network(1).corrected)
	await _crash(cars)
	await seconds(1.0)
	corrections.clear()
	await frames(1)
	print("wall: %.4f m apart" % cars[1].position.distance_to(cars[0].position))
	check_agreed(cars, 0.05)
	await seconds(2.0)
	check(sizes(corrections).all(func(size): return size < 0.01), str(corrections))
	check(cars[1].position.z > -42.2)
	check_agreed(cars, 0.005)


func test_a_crash_into_another_players_car_has_settled_a_second_later():
	await serve_road()
	var cars := everywhere("Car", car.bind(1))
	var others := everywhere("Other", car.bind(2, Vector3(0.3, 0, -45)))
	others[2].handbrake = 1.0
	others[2].brake = 1.0
	var corrections := [record(network(1).corrected), record(network(2).corrected)]
	await _crash(cars)
	await seconds(1.0)
	for list in corrections:
		print("cars: the largest corrections are ", sizes(list).slice(-3))
		list.clear()
	await seconds(4.0)
	for list in corrections:
		print("cars: the largest from a second later is ", sizes(list).slice(-1))
		check(sizes(list).all(func(size): return size < 0.05), str(sizes(list)))
	check(others[0].position.z < -50.0, "it was shoved")
	check_agreed(cars, 0.005)
	check_agreed(others, 0.005)
	check_eq(cars[1].get_collision_exceptions(), [])


func test_a_correction_is_eased_and_a_teleport_is_not():
	await serve_road(1)
	var cars := everywhere("Car", car.bind(1))
	await settle()
	cars[0].position.x += 1.0
	var steps := []
	for tick in 90:
		var before: Vector3 = cars[1].global_position
		await ticks(1)
		steps.append(cars[1].global_position.distance_to(before))
	check_between(steps.max(), 0.1, 1.0 - exp(-DELTA / network(1).correction_time) + 0.01)
	check_agreed(cars, 0.005)
	cars[0].teleport(cars[0].transform.translated(Vector3.RIGHT))
	for tick in 60:
		await ticks(1)
		check_near(absf(cars[1].position.x - 1.5), 0.5, 0.005)
	check_agreed(cars, 0.005)


func test_a_light_crate_does_not_stop_the_driver():
	await serve_road(1)
	var cars := everywhere("Car", car.bind(1))
	var crate := func():
		var body := RigidBody3D.new()
		body.position = Vector3(0, 0.5, -30)
		body.add_child(Level.collider(Vector3.ONE))
		body.add_child(NsNetworkBody.new())
		return body
	var crates := everywhere("Crate", crate)
	await settle()
	Garage.launch(cars[0], 20.0)
	await seconds(0.5)
	for tick in 90:
		await ticks(1)
		check(cars[1].speed > 17.0, str(cars[1].speed))
	check(crates[1].position.z < -31.0)


func test_a_scripts_forces_and_variables_are_predicted():
	var booster := script_from(
		"""extends NsVehicle
var replayed := 0
func _get_state_defaults(): return {fuel = 1.0}
func _vehicle_step(delta):
	replayed += int(is_resimulating())
	if get_custom_input(0) > 0.5 and get_state("fuel") > 0.0:
		set_state("fuel", get_state("fuel") - delta)
		add_force(-global_basis.z * mass * 10.0)
"""
	)
	await serve_road()
	var cars := everywhere("Car", func(): return car(1, Vector3.ZERO, booster.new()))
	network(1).always_replay = true
	await settle()
	var corrections := record(network(1).corrected)
	cars[1].set_custom_input(0, 1.0)
	await seconds(2.0)
	check(cars[0].speed > 7.0)
	check(sizes(corrections).all(func(size): return size < 0.01), str(corrections))
	for vehicle in cars:
		check_near(vehicle.get_state("fuel"), 0.0, DELTA)
	check_eq(cars.map(func(it): return it.replayed > 0), [false, true, false])


func test_a_rewound_ray_hits_a_car_where_the_player_saw_it():
	await serve_road()
	var cars := everywhere("Car", car.bind(1))
	await settle()
	Garage.launch(cars[0], 30.0)
	await seconds(1.5)
	var seen: Vector3 = cars[2].global_position
	var tick := network(2).get_view_tick()
	await seconds(0.1)
	var query := PhysicsRayQueryParameters3D.create(seen + Vector3.BACK * 9, seen + Vector3.FORWARD)
	var hit := network(0).intersect_ray_at(tick, query)
	check_eq(hit.get("collider"), cars[0])
	check_near(hit.get("position", Vector3.INF), seen + Vector3.BACK * 2.0, 0.05)


func test_a_parked_car_costs_next_to_nothing():
	await serve_road()
	await settle()
	var costs := []
	for round in 2:
		var before: int = wires[1].received + wires[2].received
		await seconds(2.0)
		costs.append((wires[1].received + wires[2].received - before) / 2.0)
		everywhere("Car%d" % round, car.bind(1, Vector3(5 * round, 0, 0)))
		await seconds(5.0)
	check(costs[1] - costs[0] < 400.0, str(costs))
