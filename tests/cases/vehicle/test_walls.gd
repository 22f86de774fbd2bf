extends NsTest
## Hitting a wall, and backing away from it.

const Fleet := preload("fleet.gd")
const Garage := preload("garage.gd")


func test_no_vehicle_passes_through_a_thin_wall_or_gains_energy_from_it():
	for rate in [30, 60, 120]:
		set_tick_rate(rate)
		for speed in [40.0, 100.0]:
			for phase in [0.1, 0.6]:
				await _check_crash(speed, 10.0 + phase * speed / rate, phase > 0.5)


func test_no_vehicle_passes_through_a_thin_rigid_body():
	for distance in [10.2, 11.0]:
		var level = add(Node3D.new())
		level.add_child(Level.ground())
		var pairs := []
		for id in Fleet.ALL:
			var place := Vector3.RIGHT * 20.0 * (pairs.size() - 4)
			var plate := RigidBody3D.new()
			plate.add_child(Level.collider(Vector3(8.0, 8.0, 0.05)))
			plate.mass = 5000.0
			plate.lock_rotation = true
			plate.collision_mask |= Fleet.LAYER
			plate.position = place + Vector3(0.0, 4.0, -distance)
			level.add_child(plate)
			pairs.append([Fleet.spawn(level, id, Transform3D(Basis(), place)), plate])
			Garage.launch(pairs[-1][0], 100.0)
		await seconds(0.25)
		for pair in pairs:
			check(pair[0].global_position.z > pair[1].position.z, pair[0].get_meta("id"))
			check(pair[1].linear_velocity.z < -1.0, "the plate takes its share")
		level.free()


func test_a_crash_of_two_fast_vehicles_keeps_their_momentum():
	add(Level.ground(1000.0))
	var pairs := []
	for other_speed in [0.0, 100.0]:
		for distance in [10.0, 10.8, 11.6, 12.4]:
			var place := Vector3.RIGHT * 30.0 * pairs.size()
			var facing := Transform3D(Basis(Vector3.UP, PI), place + Vector3.FORWARD * distance)
			var kart := Fleet.spawn(add(Node3D.new()), "kart", Transform3D(Basis(), place))
			var other := Fleet.spawn(add(Node3D.new()), "kart", facing)
			for vehicle in [kart, other]:
				vehicle.collision_mask |= Fleet.LAYER
				vehicle.aerodynamics.enabled = false
			Garage.launch(kart, 100.0)
			Garage.launch(other, other_speed)
			pairs.append([kart, other, (other_speed - 100.0) / 2.0])
	await seconds(0.2)
	for pair in pairs:
		check(pair[0].position.z > pair[1].position.z, "neither has passed through the other")
		check_near(pair[0].linear_velocity.z, pair[2], 5.0)
		check_near(pair[1].linear_velocity.z, pair[2], 5.0)


func test_a_glancing_blow_keeps_the_speed_along_the_wall():
	add(Level.ground(1000.0))
	add(Level.box(Vector3(0.1, 6.0, 900.0), Vector3(3.0, 3.0, 0.0)))
	var car = Garage.coasting_car()
	car.rotation.y = deg_to_rad(-5.0)
	Garage.launch(add(car), 100.0)
	await seconds(0.6)
	check(car.position.x < 3.0)
	# Friction of 1 takes as much speed as the wall takes across it: 100 m/s x sin 5 degrees.
	check_between(-car.linear_velocity.z, 85.0, 100.0)


func test_reverse_pulls_away_from_a_wall_as_it_does_in_the_open():
	add(Level.ground())
	add(Level.box(Vector3(10.0, 4.0, 4.0), Vector3(0.0, 2.0, -7.0)))
	var in_the_open := Transform3D(Basis(), Vector3.RIGHT * 30.0)
	var at_wall := Fleet.ALL.map(func(id): return Fleet.spawn(add(Node3D.new()), id))
	var free := Fleet.ALL.map(func(id): return Fleet.spawn(add(Node3D.new()), id, in_the_open))
	for vehicle in at_wall:
		vehicle.throttle = 1.0
	await seconds(3.0)
	var starts := {}
	for vehicle in at_wall + free:
		starts[vehicle] = vehicle.global_position.z
		vehicle.throttle = 0.0
		vehicle.brake = 1.0
	await seconds(1.5)
	for index in at_wall.size():
		var backed := func(vehicle): return vehicle.global_position.z - starts[vehicle]
		var expected: float = backed.call(free[index])
		check(expected > 1.0)
		check_near(backed.call(at_wall[index]), expected, 0.15 * expected, Fleet.ALL[index])


func _check_crash(speed: float, distance: float, is_mesh: bool):
	var level = add(Node3D.new())
	level.add_child(Level.ground())
	var wall := Level.box(Vector3(190.0, 12.0, 0.05), Vector3(0.0, 6.0, -distance))
	level.add_child(Fleet.as_mesh(wall) if is_mesh else wall)
	var vehicles := []
	for id in Fleet.ALL:
		var place := Vector3.RIGHT * 20.0 * (vehicles.size() - 4)
		vehicles.append(Fleet.spawn(level, id, Transform3D(Basis(), place)))
		Garage.launch(vehicles[-1], speed)
	await seconds(0.5)
	for vehicle in vehicles:
		var what := "%s at %d m/s" % [vehicle.get_meta("id"), speed]
		check_between(vehicle.global_position.z, -distance, 7.0 - distance, what)
		var before := speed * speed / (2.0 * Garage.GRAVITY)
		check_between(Fleet.energy_height(vehicle), 0.0, 0.1 * before, what)
	level.free()
