extends NsTest
## What a vehicle inherits from RigidBody3D: damping and axis locks.

const Fleet := preload("fleet.gd")
const Garage := preload("garage.gd")
const SPIN := Vector3(0.0, 2.0, 0.0)
const LOCKS := [
	"axis_lock_linear_x",
	"axis_lock_linear_y",
	"axis_lock_linear_z",
	"axis_lock_angular_x",
	"axis_lock_angular_y",
	"axis_lock_angular_z",
]


func test_areas_damp_a_vehicle_as_they_do_a_crate():
	var modes := [
		Area3D.SPACE_OVERRIDE_COMBINE,
		Area3D.SPACE_OVERRIDE_COMBINE_REPLACE,
		Area3D.SPACE_OVERRIDE_REPLACE,
		Area3D.SPACE_OVERRIDE_REPLACE_COMBINE,
	]
	for mode in modes:
		for priority in [0, 2]:
			var level = add(Node3D.new())
			level.add_child(_water(2.0, mode, priority))
			level.add_child(_water(1.0, Area3D.SPACE_OVERRIDE_COMBINE, 1))
			var crate := Level.crate(10.0, Vector3.RIGHT * 10.0)
			var car := Garage.coasting_car()
			level.add_child(crate)
			level.add_child(car)
			await ticks(3)
			for body in [crate, car]:
				body.linear_velocity = Vector3.FORWARD * 10.0
				body.angular_velocity = SPIN
			await seconds(0.5)
			check(-crate.linear_velocity.z < 10.0 * exp(-0.5), "the areas damp")
			check_near(car.linear_velocity, crate.linear_velocity, 0.01)
			check_near(car.angular_velocity, crate.angular_velocity, 0.002)
			level.free()


func test_every_vehicle_and_one_saved_by_the_first_release_sinks_slowly_through_water():
	add(_water(5.0, Area3D.SPACE_OVERRIDE_REPLACE, 0))
	var bodies := [add(load("res://cases/vehicle/samples/car_1.tscn").instantiate())]
	for id in Fleet.ALL:
		var place := Transform3D(Basis(), Vector3.RIGHT * 5.0 * bodies.size())
		bodies.append_array(Fleet.bodies(Fleet.spawn(add(Node3D.new()), id, place)))
	await seconds(1.5)
	for body in bodies:
		check_near(-body.linear_velocity.y, Garage.GRAVITY / 5.0, 0.02, body.name)


func test_outside_areas_only_the_vehicles_own_damping_counts():
	for own in [0.0, 0.5]:
		var car = Garage.coasting_car()
		car.gravity_scale = 0.0
		car.linear_damp = own
		car.angular_damp = own
		add(car)
		await ticks(2)
		car.linear_velocity = Vector3.FORWARD * 10.0
		car.angular_velocity = SPIN
		await seconds(1.0)
		var kept := pow(1.0 - own / 60.0, 60.0)
		check_near(car.linear_velocity, Vector3.FORWARD * 10.0 * kept, 0.001)
		check_near(car.angular_velocity, SPIN * kept, 0.001)
		car.free()


func test_step_repeats_the_engines_run_in_water():
	add(Level.ground())
	add(_water(2.0, Area3D.SPACE_OVERRIDE_COMBINE, 0))
	await _check_replay(add(Garage.test_car()), "water")


func test_step_repeats_the_engines_run_under_each_axis_lock():
	add(Level.ground())
	for locks in LOCKS.map(func(lock): return [lock]) + [LOCKS.slice(3), LOCKS.slice(1)]:
		var car := Garage.test_car()
		car.rotation.y = 0.5
		for lock in locks:
			car.set(lock, true)
		await _check_replay(add(car), str(locks))
		var velocities := [car.linear_velocity, car.angular_velocity]
		for lock in locks:
			var index := LOCKS.find(lock)
			check_near(velocities[int(index >= 3)][index % 3], 0.0, 1e-5, lock)
		car.free()


func _check_replay(car: NsVehicle, what: String):
	car.throttle = 1.0
	car.steer = 0.5
	await seconds(1.0)
	var state := car.save_state()
	await ticks(30)
	var pose := car.global_transform
	car.load_state(state)
	for tick in 30:
		car.step(1.0 / 60.0)
	check_near(car.global_position, pose.origin, 0.001, what)
	check_near(car.global_basis.z, pose.basis.z, 0.001, what)


func _water(damping: float, mode: Area3D.SpaceOverride, priority: int) -> Area3D:
	var area := Level.area(Vector3.ONE * 200.0)
	area.collision_mask = 1 | Fleet.LAYER
	area.priority = priority
	area.linear_damp_space_override = mode
	area.angular_damp_space_override = mode
	area.linear_damp = damping
	area.angular_damp = damping
	return area
