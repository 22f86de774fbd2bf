extends NsTest
## Kerbs, sleepers and higher edges, for every vehicle.

const Fleet := preload("fleet.gd")
const Garage := preload("garage.gd")
## The distance between the places at which the vehicles meet their obstacles.
const SPACING := 300.0


func test_a_kerb_is_only_a_jolt_at_30_hz():
	set_tick_rate(30)
	await _check_jolts(200.0, 90.0, 20.0, false)
	await _check_jolts(0.3, 45.0, 14.0, true)
	await _check_jolts(2.0, 90.0, -4.0, true)


func test_a_kerb_is_only_a_jolt_at_60_hz():
	await _check_jolts(200.0, 90.0, 15.0, true)
	await _check_jolts(200.0, 15.0, 17.0, false)


func test_a_kerb_is_only_a_jolt_at_120_hz():
	set_tick_rate(120)
	await _check_jolts(2.0, 30.0, 20.0, false)


func test_a_higher_edge_launches_no_vehicle():
	for share in [0.8, 1.3]:
		for result in await _cross(share, 200.0, 90.0, 20.0, false):
			check_between(result.rise, 0.0, 0.4, result.id)
			check_between(result.gain, 0.0, 0.01, result.id)


func test_every_vehicle_drives_up_a_kerb_from_rest():
	const HEIGHT := 0.15
	add(Level.ground())
	add(Level.box(Vector3(50.0, HEIGHT, 80.0), Vector3(0.0, HEIGHT / 2.0, -40.0)))
	var vehicles := Fleet.ALL.map(func(id): return Fleet.spawn(add(Node3D.new()), id))
	for vehicle in vehicles:
		var wheel = vehicle.get_wheels()[0]
		var touching := sqrt(2.0 * wheel.wheel_radius * HEIGHT - HEIGHT * HEIGHT)
		var back: Vector3 = Vector3.BACK * (touching - wheel.global_position.z)
		vehicle.teleport(vehicle.global_transform.translated(back))
	await seconds(0.3)
	for vehicle in vehicles:
		vehicle.throttle = 1.0
	await seconds(2.5)
	for vehicle in vehicles:
		check(vehicle.get_wheels()[-1].global_position.z < 0.0, vehicle.get_meta("id"))


func test_a_wheel_does_not_ride_up_on_a_character():
	add(Level.ground())
	var car = add(Garage.car())
	# Only the wheels can meet the character.
	car.get_child(0).shape.size = Vector3(0.2, 0.6, 1.0)
	car.inertia = Vector3(1600.0, 1900.0, 400.0)
	var character := KCC.new()
	character.position = Vector3(0.8, 0.0, -4.0)
	add(character)
	await ticks(2)
	# Its head is now as high as a kerb.
	character.process_mode = Node.PROCESS_MODE_DISABLED
	character.disable_mode = CollisionObject3D.DISABLE_MODE_KEEP_ACTIVE
	character.teleport(Vector3(0.8, 0.14 - character.height, -4.0))
	Garage.launch(car, 5.0)
	var most_tilt := 0.0
	for tick in 90:
		await ticks(1)
		most_tilt = maxf(most_tilt, Garage.tilt(car))
	check(car.position.z < -6.0, "the car has passed")
	check_between(most_tilt, 0.0, 0.2)


func _check_jolts(length: float, degrees: float, speed: float, is_mesh: bool):
	for result in await _cross(0.45, length, degrees, speed, is_mesh):
		var what := "%s at %d degrees and %d m/s" % [result.id, degrees, speed]
		check(result.has_mounted, what)
		check_between(result.rise, 0.0, 0.25, what)
		check_between(result.tilt, 0.0, 20.0, what)
		check_between(result.gain, 0.0, 0.01, what)


## Lets each vehicle coast at a block that is `share` of its wheels' radius high and `length` long.
## At 90 `degrees` it comes head on, and with a negative `speed` backwards.
func _cross(share: float, length: float, degrees: float, speed: float, is_mesh: bool) -> Array:
	var level = add(Node3D.new())
	level.add_child(Level.ground(SPACING * 10.0))
	var heading := Vector3.RIGHT.rotated(Vector3.UP, deg_to_rad(degrees))
	var results := []
	for id in Fleet.ALL:
		var edge := Vector3(SPACING * (results.size() - 4), 0.0, 0.0)
		var clearance := 9.0 if id == "truck" and speed < 0.0 else 3.0
		var start := edge + Vector3.BACK * (1.2 - clearance * heading.z)
		var vehicle := Fleet.spawn(level, id, Transform3D(Basis.looking_at(heading * speed), start))
		var height: float = share * vehicle.get_wheels()[0].wheel_radius
		var middle := edge + Vector3(0.0, height, -length) / 2.0
		var block := Level.box(Vector3(SPACING / 2.0, height, length), middle)
		level.add_child(Fleet.as_mesh(block) if is_mesh else block)
		vehicle.gear = 0
		Garage.launch(vehicle, speed)
		var on_top := vehicle.global_position.y + height
		results.append(
			{id = id, vehicle = vehicle, on_top = on_top, rise = 0.0, tilt = 0.0, gain = 0.0}
		)
	await ticks(1)
	var energies := results.map(func(result): return Fleet.energy_height(result.vehicle))
	for tick in Engine.physics_ticks_per_second * (3.5 if speed < 0.0 else 1.5):
		await ticks(1)
		for index in results.size():
			var result: Dictionary = results[index]
			result.gain = maxf(result.gain, Fleet.energy_height(result.vehicle) - energies[index])
			for body in Fleet.bodies(result.vehicle):
				result.rise = maxf(result.rise, body.global_position.y - result.on_top)
				result.tilt = maxf(result.tilt, Garage.tilt(body))
	for result in results:
		result.has_mounted = result.vehicle.global_position.z < 0.0
	level.free()
	return results
