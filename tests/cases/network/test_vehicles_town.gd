extends TrafficTest
## The driver's replays agree with the server over kerbs, in water, under axis locks and at walls.


func test_replays_agree_over_a_kerb_and_through_water():
	await serve_road(1)
	everywhere("Island", Level.box.bind(Vector3(40, 0.14, 3), Vector3(0, 0.07, -25)))
	var water := func():
		var area := Level.area(Vector3(40, 10, 6), Vector3(0, 0, -45))
		area.linear_damp_space_override = Area3D.SPACE_OVERRIDE_REPLACE
		area.linear_damp = 0.8
		return area
	everywhere("Water", water)
	var cars := everywhere("Car", car.bind(1))
	var corrections := await _replay_every_snapshot(cars, 20.0, 3.0)
	check(cars[0].position.z < -55.0, "it is through the water")
	check(cars[0].speed < 13.0, "the water has slowed it")
	check(sizes(corrections).all(func(size): return size < 0.005), str(sizes(corrections)))


func test_replays_agree_under_axis_locks():
	await serve_road(1)
	var cars := everywhere("Car", car.bind(1))
	for vehicle in cars:
		vehicle.axis_lock_linear_x = true
		vehicle.axis_lock_angular_y = true
	await settle()
	cars[1].steer = 0.3
	var corrections := await _replay_every_snapshot(cars, 20.0, 1.5)
	check_eq(corrections, [])
	check_near(cars[1].position.x, 0.0, 1e-4)


func test_no_copy_passes_through_a_thin_wall():
	await serve_road(1)
	everywhere("Wall", Level.box.bind(Vector3(40, 6, 0.05), Vector3(0, 3, -120)))
	var cars := everywhere("Car", car.bind(1))
	var corrections := await _replay_every_snapshot(cars, 100.0, 1.5)
	check_between(cars[0].position.z, -118.1, -116.0)
	check_agreed(cars, 0.05)
	check(sizes(corrections).all(func(size): return size < 0.2), str(sizes(corrections)))


## Launches the car, and returns the corrections from when the driver has heard of that.
func _replay_every_snapshot(cars: Array, speed: float, duration: float) -> Array:
	network(1).always_replay = true
	await settle()
	Garage.launch(cars[0], speed)
	await seconds(0.6)
	var corrections := record(network(1).corrected)
	await seconds(duration)
	return corrections
