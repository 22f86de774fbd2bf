extends NsTest
## Copies of a running vehicle, all that a saved state brings back, and faults of set-up.

const Garage := preload("garage.gd")


func test_a_copy_of_a_moving_vehicle_keeps_its_parts_as_they_were_built():
	add(Level.ground())
	var car = Garage.car()
	var built := Transform3D(Basis(Vector3.BACK, PI / 2.0), Vector3(0.1, 0.0, 0.0))
	var parts := [Node3D.new(), NsVehicleInterior.new(), NsVehicleArticulated.new()]
	parts[1].kind = NsVehicleInterior.KIND_STEERING_WHEEL
	parts[2].motion = NsVehicleArticulated.MOTION_SLIDE
	for part in parts:
		part.transform = built
		(Garage.wheels(car)[0] if part == parts[0] else car).add_child(part, true)
	add(car).throttle = 1.0
	car.steer = 1.0
	car.set_custom_input(0, 1.0)
	await seconds(2.0)
	var copy = car.duplicate()
	copy.transform = Transform3D(Basis(), Vector3(50.0, Garage.HEIGHT, 0.0))
	copy.linear_velocity = Vector3.ZERO
	copy.angular_velocity = Vector3.ZERO
	add(copy)
	await seconds(1.0)
	for part in parts:
		var copied: Node3D = copy.get_node(car.get_path_to(part))
		check(not part.transform.is_equal_approx(built), "the original has moved")
		check_near(copied.position, built.origin, 1e-3, part.name)
		check_near(copied.basis.x, built.basis.x, 1e-3, part.name)


func test_a_loose_wheel_is_restored_where_it_had_rolled_to():
	add(Level.ground())
	var car = add(Garage.test_car())
	var visual := Node3D.new()
	car.get_wheels()[0].add_child(visual)
	Garage.launch(car, 8.0)
	await ticks(5)
	car.get_wheels()[0].detach_wheel()
	car.brake = 1.0
	await seconds(2.0)
	var saved: PackedByteArray = car.save_state()
	await ticks(10)
	var place := visual.global_position
	check(place.distance_to(car.get_wheels()[0].global_position) > 3.0)
	car.get_wheels()[0].reattach_wheel()
	await seconds(1.0)
	car.load_state(saved)
	await ticks(10)
	check_near(visual.global_position, place, 0.2, "a tick's travel, at most")


func test_a_restored_ai_drives_on_as_the_saved_one_did():
	add(Level.ground(400.0))
	var path = add(Path3D.new())
	path.curve = Curve3D.new()
	for point in 65:
		var angle := TAU * point / 64.0
		path.curve.add_point(Vector3(30.5 - 30.0 * cos(angle), 0.0, -30.0 * sin(angle)))
	var cars := [Garage.car(), Garage.car()]
	for car in cars:
		var ai := NsVehicleAI.new()
		ai.path = path if car == cars[0] else null
		ai.driving = car == cars[0]
		car.add_child(ai, true)
		add(car).collision_layer = 0
	await seconds(3.0)
	var second = cars[1].get_node("NsVehicleAI")
	second.path = path
	second.driving = true
	check(cars[1].load_state(cars[0].save_state()))
	check(second.progress > 10.0)
	await seconds(1.0)
	check_near(cars[1].position, cars[0].position, 0.001)


func test_a_state_from_an_older_script_keeps_the_newer_ones_variables():
	var cars := []
	for defaults in ["{fuel = 1.0, old = 1, paint = 2}", '{fuel = 1.0, new = 7, paint = "red"}']:
		var car = Garage.car()
		car.set_script(
			script_from("extends NsVehicle\nfunc _get_state_defaults(): return " + defaults)
		)
		cars.append(add(car))
	cars[0].set_state("fuel", 0.25)
	check(cars[1].load_state(cars[0].save_state()))
	check_eq(["fuel", "new", "paint"].map(cars[1].get_state), [0.25, 7, "red"])


func test_each_fault_of_set_up_is_reported_once():
	for part in [NsVehicleInterior.new(), NsVehicleArticulated.new(), NsVehicleAI.new()]:
		add(part)
	expect_error("this part follows nothing", 3)
	add(Garage.car([]))
	expect_error("this vehicle has no wheels")
	add(Garage.car()).custom_integrator = true
	expect_error("custom_integrator is on")
	add(Garage.car()).transmission.gear_ratios = []
	expect_error("the transmission has no gear_ratios")
	var ai := NsVehicleAI.new()
	ai.driving = true
	add(Garage.car()).add_child(ai)
	expect_error("has no path to follow")
	await ticks(5)
