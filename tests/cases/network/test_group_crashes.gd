extends GroupTest
## Players' cars that hit each other and crates.

## How long the cars drive before they meet, in seconds.
const RUN_UP := 4.0


## Launches a car so that it reaches `target` after the run-up.
func _aim(vehicle: NsVehicle, target: Vector3, yaw: float, speed: float):
	var basis := Basis(Vector3.UP, yaw)
	var start := target + basis.z * speed * RUN_UP + Vector3.UP * vehicle.position.y
	vehicle.teleport(Transform3D(basis, start), -basis.z * speed)


## The gap between the outlines of two cars, seen from above. It is negative if they overlap.
func _gap(first: NsVehicle, second: NsVehicle) -> float:
	var offset := second.global_position - first.global_position
	var gap := -INF
	for axis in [first.basis.x, first.basis.z, second.basis.x, second.basis.z]:
		var reach := 0.0
		for vehicle in [first, second]:
			reach += absf(axis.dot(vehicle.basis.x)) * 0.85 + absf(axis.dot(vehicle.basis.z)) * 2.0
		gap = maxf(gap, absf(axis.dot(offset)) - reach)
	return gap


## Two cars meet at a random angle, each at 10 to 30 m/s. The second may swerve just before.
func _crash(swerves: bool):
	await serve_road()
	var cars := [everywhere("One", car.bind(1)), everywhere("Two", car.bind(2, Vector3(30, 0, 0)))]
	await settle()
	var speeds := [random.randf_range(10.0, 30.0), random.randf_range(10.0, 30.0)]
	var yaws := [0.0, random.randf_range(0.5, TAU - 0.5)]
	for who in 2:
		_aim(cars[who][0], Vector3(random.randf_range(-0.4, 0.4), 0, 0), yaws[who], speeds[who])
	var hold_speed := func(_time):
		for who in 2:
			var own: NsVehicle = cars[who][who + 1]
			own.throttle = clampf(speeds[who] - own.speed + 0.2, 0.0, 1.0)
	await watch_for(RUN_UP - 1.0, func(): pass, hold_speed)

	var gaps := [INF, INF, INF]
	var watch := func():
		for at in 3:
			gaps[at] = minf(gaps[at], _gap(cars[0][at], cars[1][at]))
	var swerve_time := random.randf_range(0.45, 0.8)
	var swerve := func(time):
		if swerves and time > swerve_time:
			cars[1][2].steer = 1.0
	measure_corrections(1)
	measure_corrections(2)
	await watch_for(2.0, watch, swerve)
	if gaps[0] < 0.05:
		measure("gap on a driver's screen", maxf(gaps[1], gaps[2]))

	for who in 2:
		var own: NsVehicle = cars[who][who + 1]
		own.throttle = 0.0
		own.handbrake = 1.0
		own.brake = 1.0
	while cars.any(func(copies): return copies[0].linear_velocity.length() > 0.05):
		await ticks(1)
	await seconds(1.0)
	await frames(1)
	for copies in cars:
		for at in [1, 2]:
			measure("disagreement at rest", copies[at].position.distance_to(copies[0].position))


func test_both_drivers_see_a_crash_as_it_happens():
	await run_on_each_seed(_crash.bind(false))
	check_always("gap on a driver's screen", 0.1)
	check_nine_in_ten("correction", 0.5)
	check_always("disagreement at rest", 0.05)


func test_a_swerve_before_a_crash_is_corrected_gently():
	await run_on_each_seed(_crash.bind(true))
	check_nine_in_ten("correction", 0.75)
	check_always("disagreement at rest", 0.05)


func _hit_stack():
	await serve_road(1)
	var cars := everywhere("Car", car.bind(1, Vector3(30, 0, 0)))
	var crates := []
	for row in 3:
		for column in 3 - row:
			var position := Vector3(0.85 * (column + row / 2.0 - 1.0), 0.4 + 0.8 * row, 0)
			crates.append(everywhere("Crate%d" % crates.size(), crate.bind(position)))
	await settle()
	var speed := random.randf_range(10.0, 30.0)
	_aim(cars[0], Vector3(random.randf_range(-0.4, 0.4), 0, 0), 0.0, speed)
	cars[1].throttle = 0.3
	await seconds(1.0)
	measure_corrections(1)
	var watch := func():
		for copies in crates:
			# How deep the crate's centre is inside the car's body.
			var inside: Vector3 = (
				Vector3(0.85, 0.3, 2.0) - cars[1].to_local(copies[1].position).abs()
			)
			measure("depth of a crate's centre in the car", inside[inside.min_axis_index()])
	await watch_for(RUN_UP + 1.0, watch)
	check(crates[1][0].position.length() > 3.0)


func test_a_car_scatters_a_stack_of_crates():
	await run_on_each_seed(_hit_stack)
	check_always("correction", 0.3)
	check_always("depth of a crate's centre in the car", 0.0)
