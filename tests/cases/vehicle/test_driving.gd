extends NsTest

const Fleet := preload("fleet.gd")
const Garage := preload("garage.gd")
const EXAMPLE := """extends NsVehicle

func _physics_process(_delta: float) -> void:
	throttle = Input.get_action_strength("forward")
	brake = Input.get_action_strength("back")
	steer = Input.get_axis("left", "right")
	handbrake = Input.get_action_strength("jump")
"""


func test_a_short_script_drives_steers_brakes_and_reverses():
	var actions := ["forward", "back", "left", "right", "jump"]
	var added := actions.filter(func(action): return not InputMap.has_action(action))
	added.map(InputMap.add_action)
	add(Level.ground(1000.0))
	var car = add(Garage.on_wheels(script_from(EXAMPLE).new()))
	await _hold(["forward"], 4.0)
	check_between(car.speed, 15.0, 4.0 * Garage.GRAVITY)
	check_near(car.position.x, 0.0, 0.05)
	await _hold(["forward", "right"], 1.0)
	check(car.position.x > 1.0 and car.yaw_rate < -0.2, "it turns right")
	await _hold(["back", "jump"], 4.0)
	check_near(car.speed, 0.0, 0.01)
	await _hold(["back"], 2.0)
	check(car.gear == -1 and car.speed < -3.0, "the brake reverses at a stop")
	car.free()
	added.map(InputMap.erase_action)


func test_a_box_on_default_wheels_drives_turns_and_parks_at_any_mass():
	add(Level.ground(2000.0))
	for mass in [200.0, 20000.0]:
		# As tall as it is likely to be built: left alone, it would tip before it slides.
		var car = Garage.car(Garage.CORNERS.map(func(place): return place + Vector3.DOWN * 0.3))
		car.get_child(0).shape.size.y = 1.0
		car.position.y += 0.3
		car.mass = mass
		add(car)
		car.throttle = 1.0
		await seconds(10.0)
		check(car.speed > 100.0 / 3.6, "%s kg reaches 100 km/h" % mass)
		car.throttle = 0.0
		Garage.launch(car, 100.0 / 3.6)
		var most_tilt := 0.0
		for side in [1.0, -1.0]:
			car.steer = side
			for tick in 180:
				await ticks(1)
				most_tilt = maxf(most_tilt, Garage.tilt(car))
			check(car.yaw_rate * -side > 0.25, "it turns")
		check_between(most_tilt, 1.0, 15.0)
		car.controller_peer = NsVehicle.CONTROLLER_NONE
		await seconds(10.0)
		check(car.sleeping, "%s kg parks" % mass)
		car.free()


func test_a_car_that_nobody_controls_ignores_input_and_holds_on_a_slope():
	var slope := Basis(Vector3.RIGHT, deg_to_rad(15.0))
	add(Garage.placed(Level.ground(), slope))
	var car = Garage.placed(Garage.car(), slope)
	var changes := record(car.controller_changed)
	car.controller_peer = NsVehicle.CONTROLLER_NONE
	add(car)
	await seconds(1.0)
	var start: Vector3 = car.position
	for tick in 120:
		car.throttle = 1.0
		await ticks(1)
	check(not car.is_controlled_here())
	check_near(car.position, start, 0.005)
	car.controller_peer = 1
	car.throttle = 1.0
	await seconds(2.0)
	check(car.is_controlled_here() and car.speed > 2.0)
	check_eq(changes.size(), 2)


func test_throttle_wakes_a_sleeping_car():
	add(Level.ground())
	var car = add(Garage.car())
	await seconds(4.0)
	check(car.sleeping)
	check_near(car.position.y, Garage.HEIGHT, 0.001)
	var start: Vector3 = car.position
	car.throttle = 1.0
	await seconds(0.2)
	check(not car.sleeping and start.z - car.position.z > 0.005, "it moves within 0.2 s")


func test_a_sleeping_car_falls_when_its_ground_goes():
	var ground = add(Level.ground())
	var car = add(Garage.car())
	await seconds(4.0)
	check(car.sleeping)
	ground.free()
	await seconds(0.5)
	check_near(car.linear_velocity.y, -0.5 * Garage.GRAVITY, 0.4)


func test_areas_and_masked_out_bodies_do_not_touch_the_wheels():
	add(Level.ground())
	var ends := []
	for has_obstacles in [false, true]:
		if has_obstacles:
			add(Level.area(Vector3(6.0, 0.3, 2.0), Vector3(0.0, 0.0, -6.0)))
			var box = add(Level.box(Vector3(6.0, 0.3, 2.0), Vector3(0.0, 0.0, -12.0)))
			box.collision_layer = 2
			box.collision_mask = 2
		var car = add(Garage.car())
		car.throttle = 1.0
		await seconds(4.0)
		ends.append(car.position)
		car.free()
	check(ends[0].z < -20.0)
	check_near(ends[1], ends[0], 0.001)


func test_signals_tell_of_gears_and_jumps():
	add(Level.ground(1000.0))
	add(Level.ramp(0.2, 8.0, 6.0, Vector3(0.0, 0.0, -60.0)))
	var car = add(Garage.car())
	var gears := record(car.gear_changed)
	var take_offs := record(car.took_off)
	var landings := record(car.landed)
	car.throttle = 1.0
	await seconds(9.0)
	check_eq(gears.slice(0, 2), [[2], [3]])
	check(take_offs.size() >= 1)
	check_eq(landings.size(), take_offs.size())


func _hold(actions: Array, duration: float):
	actions.map(Input.action_press)
	await seconds(duration)
	actions.map(Input.action_release)


func test_the_truck_settles_in_a_gear_on_any_hill():
	set_tick_rate(30)
	var changes := []
	for degrees in [4.0, 10.0, 12.0, 16.0]:
		var place := Vector3.RIGHT * 20.0 * changes.size()
		var hill = add(Level.ramp(deg_to_rad(degrees), 500.0, 10.0, place))
		var start := Transform3D(hill.basis, place).translated_local(Vector3.FORWARD * 20.0)
		var truck := Fleet.spawn(add(Node3D.new()), "truck", start)
		truck.throttle = 1.0
		changes.append(record(truck.gear_changed))
	await seconds(20.0)
	for gears in changes:
		check_eq(gears, range(2, gears.size() + 2).map(func(gear): return [gear]))
	check(changes[0].size() >= 3, "it changes up where it can")


func test_an_arcade_engine_pulls_no_harder_than_the_ground_grips():
	for force_point in [
		NsVehicleDrivetrain.FORCE_POINT_TIRES, NsVehicleDrivetrain.FORCE_POINT_CENTER_OF_MASS
	]:
		for friction in [0.0, 0.1]:
			var level = add(Level.ground())
			level.physics_material_override = PhysicsMaterial.new()
			level.physics_material_override.friction = friction
			var kart := Fleet.spawn(add(Node3D.new()), "kart")
			kart.drivetrain.force_point = force_point
			kart.throttle = 1.0
			await seconds(2.0)
			var most: float = kart.get_wheels()[-1].tire.friction * friction * Garage.GRAVITY * 2.0
			check_between(kart.speed, 0.3 * most - 0.01, most + 0.01)
			kart.free()
			level.free()
