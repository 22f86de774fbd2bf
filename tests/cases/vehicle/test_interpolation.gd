extends TrafficTest
## With the engine's physics interpolation, and two drawn frames to a tick.


func _interpolate():
	await set_tick_rate(30)
	get_tree().physics_interpolation = true
	test_runner.clean_ups.append(get_tree().set_physics_interpolation_enabled.bind(false))


## Where each of `nodes` is drawn, in each of `count` frames.
func _film(nodes: Array, count: int) -> Array:
	var paths := nodes.map(func(_node): return [])
	var camera: Node = add(
		script_from("extends Node\nsignal drawn\nfunc _process(_d): drawn.emit()").new()
	)
	camera.process_priority = 2_000_000
	for frame in count + 4:
		await camera.drawn
		for at in nodes.size():
			paths[at].append(_drawn(nodes[at]))
	camera.queue_free()
	# The engine follows a node only from the first time that it is asked.
	return paths.map(func(path): return path.slice(4))


## A node that is not interpolated itself is drawn in its parent's drawn space.
func _drawn(node: Node3D) -> Transform3D:
	if node.is_physics_interpolated():
		return node.get_global_transform_interpolated()
	return _drawn(node.get_parent()) * node.transform


func _steps(path: Array) -> Array:
	return range(1, path.size()).map(
		func(at): return path[at].origin.distance_to(path[at - 1].origin)
	)


func test_a_wheel_is_drawn_on_its_car_and_turns_evenly():
	await _interpolate()
	add(Level.ground(1000.0))
	var vehicle: NsVehicle = add(car(0))
	Garage.launch(vehicle, 10.0)
	await seconds(0.5)
	var paths := await _film([vehicle, vehicle.get_wheels()[0].get_child(0)], 20)
	for at in range(1, 20):
		check_near(_steps(paths[0])[at - 1], vehicle.speed / 60.0, 0.01)
		check_near(paths[0][at].inverse() * paths[1][at].origin, Garage.CORNERS[0], 0.01)
		var turn: float = paths[1][at].basis.y.angle_to(paths[1][at - 1].basis.y)
		check_near(turn, vehicle.speed / Garage.RADIUS / 60.0, 0.03)


func test_a_lost_wheel_is_drawn_at_rest_while_its_car_drives_off():
	await _interpolate()
	add(Level.ground(1000.0))
	var vehicle: NsVehicle = add(car(0))
	var wheel := vehicle.get_wheels()[0]
	wheel.detach_wheel()
	await seconds(0.2)
	vehicle.teleport(vehicle.transform.translated(Vector3(9, 0.2, 0)), Vector3.FORWARD * 20.0)
	await seconds(0.1)
	var paths := await _film([wheel.get_child(0)], 12)
	check(vehicle.speed > 10.0)
	check(_steps(paths[0]).max() < 0.01, str(_steps(paths[0])))


func test_a_trailers_wheels_are_drawn_on_the_trailer():
	await _interpolate()
	add(Level.ground(1000.0))
	var scene: Node = add(preload("res://addons/ns_gameplay/vehicles/truck.tscn").instantiate())
	var truck: NsVehicle = scene.get_node("Truck")
	Garage.launch(truck, 10.0)
	truck.steer = 1.0
	await seconds(0.5)
	var paths := await _film([scene.get_node("Trailer"), truck.get_node("TrailerLeft")], 20)
	for at in 20:
		check_near(paths[0][at].inverse() * paths[1][at].origin, Vector3(-1, 0.5, 0.4), 0.002)


func test_a_teleport_is_not_drawn_as_a_streak():
	await _interpolate()
	add(Level.ground(1000.0))
	var vehicle: NsVehicle = add(car(0))
	var jump := func():
		await ticks(5)
		vehicle.teleport(vehicle.transform.translated(Vector3(100, 0, 0)))
	jump.call()
	for pose in (await _film([vehicle], 16))[0]:
		check_near(absf(pose.origin.x - 50.0), 50.0, 0.01)
	check_near(vehicle.position.x, 100.0, 0.01)


func test_every_peer_draws_a_car_evenly_through_a_correction():
	await _interpolate()
	await serve_road()
	var cars := everywhere("Car", car.bind(1))
	await settle()
	Garage.launch(cars[0], 20.0)
	await seconds(1.5)
	cars[0].position.x += 0.3
	var paths := await _film(cars.slice(1), 60)
	check(network(1).get_last_correction().distance > 0.2)
	for path in paths:
		for step in _steps(path):
			check_near(step, cars[0].speed / 60.0, 0.1 * cars[0].speed / 60.0)
