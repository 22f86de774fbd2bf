extends TrafficTest
## The methods other than prediction, and a vehicle that the server animates.


func _cars(method: int, snap_interval := 0.0) -> Array:
	await serve_road()
	var cars := everywhere("Car", car.bind(1))
	for vehicle in cars:
		vehicle.replication.method = method
		vehicle.replication.snap_interval = snap_interval
	await settle()
	return cars


## Knocks a client's copy aside just after a snap, and returns how long it stays there.
func _time_astray(cars: Array) -> float:
	var time := 0.0
	for attempt in 2:
		cars[2].position.x += 1.0
		time = 0.0
		while time < 3.0 and cars[2].position.x > 0.5:
			await ticks(1)
			time += DELTA
	return time


func test_the_full_method_with_snaps_leaves_a_live_body():
	var cars := await _cars(NsVehicleReplication.METHOD_FULL, 0.5)
	check(not cars[2].freeze)
	check_near(await _time_astray(cars), 0.5, 0.05)
	var ratios := []
	await slalom(cars[1], 20.0, 4.0)
	await slalom(cars[1], 20.0, 4.0, pace(cars[2], ratios))
	print("full with snaps: steps from %s to %s" % [ratios.min(), ratios.max()])
	check(ratios.min() > 0.0 and ratios.max() < 2.0)
	await stop(cars[1])
	check_agreed(cars, 0.005)


func test_data_only_with_snaps_does_not_drift():
	var cars := await _cars(NsVehicleReplication.METHOD_DATA_ONLY, 1.0)
	check_near(await _time_astray(cars), 1.0, 0.05)
	await slalom(cars[1], 20.0, 10.0)
	await stop(cars[1])
	check_agreed(cars, 0.01)


func test_with_no_method_nothing_is_sent_and_each_copy_is_its_own():
	var cars := await _cars(NsVehicleReplication.METHOD_NONE)
	var before: int = wires[2].received
	await seconds(2.0)
	var at_rest: int = wires[2].received - before
	cars[1].throttle = 1.0
	Garage.launch(cars[0], -20.0)
	await seconds(2.0)
	check_near(wires[2].received - before - at_rest, at_rest, 0.1 * at_rest)
	check(cars[0].speed < -5.0 and cars[0].throttle == 0.0)
	check(cars[1].speed > 3.0)
	check_near(cars[2].speed, 0.0, 0.01)


func test_all_follow_a_vehicle_that_the_server_animates():
	var cars := await _cars(NsVehicleReplication.METHOD_PREDICTED)
	cars[0].animation_mode = true
	for tick in 120:
		cars[0].position.z -= 10.0 * DELTA
		await ticks(1)
	for vehicle in cars:
		check(vehicle.freeze)
		check_near(vehicle.get_wheels()[0].spin, 10.0 / Garage.RADIUS, 0.5)
	cars[0].animation_mode = false
	await stop(cars[1])
	check(not cars[1].freeze and not cars[1].animation_mode)
	check_agreed(cars, 0.005)
