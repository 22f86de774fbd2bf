extends NsTest
## Preset files, and the vehicles that the addon ships.

const Garage := preload("garage.gd")
const NAMES := ["hatchback", "sports_car", "drift_car", "off_roader", "truck", "kart", "motorbike"]
const PRESET := "res://addons/ns_gameplay/presets/%s.ron"
const SCENE := "res://addons/ns_gameplay/vehicles/%s.tscn"
## Written by `save_preset()` of version 0.1.0, for its hatchback.
const SAVED_SAMPLE := "res://cases/vehicle/samples/saved_preset_1.ron"

var _file := "user://vehicle_%s_%d.ron" % [backend, OS.get_process_id()]


func _exit_tree():
	DirAccess.remove_absolute(_file)


func test_each_scene_has_the_settings_of_its_preset():
	for vehicle_name in NAMES + ["tank"]:
		var bare = add(NsVehicle.new())
		check_eq(bare.load_preset(PRESET % vehicle_name), OK)
		check_eq(_text_of(bare), _text_of(_shipped(vehicle_name)), vehicle_name)


## Every key is held fully or not at all, and for longer than a careful player would.
func test_each_vehicle_takes_rough_keyboard_driving():
	add(Level.ground(4000.0))
	var vehicles := NAMES.map(_shipped)
	var worst := {}
	for keys in [
		[1, 0, 0, 8.0],
		[1, 0, 1, 2.0],
		[1, 0, -1, 1.0],
		[0, 0, 1, 1.0],
		[1, 0, -1, 0.5],
		[1, 0, 0, 3.0],
		[0, 1, 1, 1.0],
		[0, 0, 0, 1.0]
	]:
		for vehicle in vehicles:
			vehicle.throttle = keys[0]
			vehicle.brake = keys[1]
			vehicle.steer = keys[2]
		for tick in keys[3] * 20.0:
			await ticks(3)
			for vehicle in vehicles:
				var now := Vector3(
					vehicle.speed, rad_to_deg(absf(vehicle.side_slip_angle)), Garage.tilt(vehicle)
				)
				worst[vehicle] = now.max(worst.get(vehicle, now))
	for vehicle in vehicles:
		check(worst[vehicle].x > 12.0, "%s gets going" % vehicle.name)
		check(
			worst[vehicle].y < (50.0 if vehicle.name == "DriftCar" else 20.0),
			"%s never spins" % vehicle.name
		)
		check(
			worst[vehicle].z < (55.0 if vehicle.name == "Motorbike" else 12.0),
			"%s stays up" % vehicle.name
		)
		check_near(vehicle.yaw_rate, 0.0, 0.1, "%s straightens by itself" % vehicle.name)
		vehicle.controller_peer = NsVehicle.CONTROLLER_NONE
	await seconds(12.0)
	for vehicle in vehicles:
		check_near(vehicle.linear_velocity, Vector3.ZERO, 0.01, "%s parks" % vehicle.name)
		check_near(Garage.tilt(vehicle), 0.0, 1.0, vehicle.name)


func test_the_drift_car_holds_a_slide_on_two_keys():
	add(Level.ground(1000.0))
	var car := _shipped("drift_car")
	Garage.launch(car, 14.0)
	car.steer = 1.0
	car.handbrake = 1.0
	await seconds(0.4)
	car.handbrake = 0.0
	car.throttle = 1.0
	await seconds(1.0)
	for second in 6:
		await seconds(1.0)
		check_between(-rad_to_deg(car.side_slip_angle), 12.0, 60.0)
	car.steer = 0.0
	car.throttle = 0.0
	await seconds(2.0)
	check_near(car.side_slip_angle, 0.0, 0.05)


func test_the_keyboard_driver_needs_no_input_map():
	add(Level.ground())
	var car := _shipped("hatchback")
	car.add_child(NsKeyboardDriver.new())
	for is_pressed in [true, false]:
		for key in [KEY_W, KEY_RIGHT]:
			var event := InputEventKey.new()
			event.physical_keycode = key
			event.pressed = is_pressed
			Input.parse_input_event(event)
		await seconds(2.0)
		check_eq([car.throttle, car.steer], [float(is_pressed), float(is_pressed)])
	check(car.speed > 2.0)


func test_loading_replaces_the_modules_and_keeps_the_wheels_in_place():
	var cars := [add(Garage.car()), add(Garage.car())]
	cars[1].engine = cars[0].engine
	cars[1].get_wheels()[0].tire = cars[0].get_wheels()[0].tire
	check_eq(cars[0].load_preset(PRESET % "sports_car"), OK)
	check_eq([cars[0].engine.max_rpm, cars[1].engine.max_rpm], [7800.0, 6500.0])
	check_eq(cars.map(func(car): return car.get_wheels()[0].tire.friction), [1.25, 1.0])
	check_eq(cars[0].get_wheels().map(func(wheel): return wheel.position), Garage.CORNERS)
	check_eq(cars[0].get_wheels().map(func(wheel): return wheel.driven), [false, false, true, true])
	check_near(cars[0].engine.torque_curve.sample(2000.0), 355.0, 0.01)
	_write("\ufeff(\r\n  brakes: (max_torque: 1200),\r\n)")
	check_eq(cars[0].load_preset(_file), OK)
	check_eq(
		[cars[0].brakes.max_torque, cars[0].engine.max_rpm, cars[0].mass], [1200.0, 6500.0, 1400.0]
	)


func test_a_saved_preset_keeps_curves_that_were_edited_in_place():
	var car = add(Garage.car())
	var curve := Curve.new()
	car.get_wheels()[2].tire.lateral_curve = curve
	car.steering.speed_limit_curve = curve
	curve.add_point(Vector2(0.0, 1.0))
	curve.add_point(Vector2(1.0, 0.2))
	car.save_preset(_file)
	var copy = add(NsVehicle.new())
	copy.load_preset(_file)
	check_near(copy.get_wheels()[2].tire.lateral_curve.sample(0.3), curve.sample(0.3), 0.005)
	check_near(copy.steering.speed_limit_curve.sample(0.8), curve.sample(0.8), 0.005)
	check_eq(copy.get_wheels()[0].tire.lateral_curve, null)


func test_a_bad_file_is_named_and_leaves_the_vehicle_as_it_was():
	var car = add(Garage.car())
	var before := _text_of(car)
	for row in [
		[
			"(mass: 5,\n engine: (max_rmp: 1))",
			"line 2, column 11, field engine.max_rmp: there is no field max_rmp; the nearest is max_rpm"
		],
		[
			"(mass: 5, wheels: [(suspension: (travel: 0))])",
			"line 1, column 34, field wheels[0].suspension.travel: it cannot be 0.0"
		],
		[" ".repeat(1100000), "the file has 1100000 bytes"],
		["(".repeat(100), "line 1, column 65: brackets nest more than 64 deep"],
	]:
		_write(row[0])
		expect_error('"%s": %s' % [_file, row[1]])
		check_eq(car.load_preset(_file), ERR_PARSE_ERROR)
	expect_error("cannot open the preset")
	expect_error("cannot save the preset")
	check_eq(car.load_preset("res://absent.ron"), ERR_FILE_NOT_FOUND)
	check(car.save_preset("user://absent/folder.ron") != OK)
	check_eq(_text_of(car), before)


func test_a_preset_that_the_first_release_saved_opens():
	var car = add(NsVehicle.new())
	check_eq(car.load_preset(SAVED_SAMPLE), OK)
	check_eq(car.transmission.gear_ratios, PackedFloat32Array([3.5, 2, 1.35, 1, 0.8]))
	check_eq(car.get_wheels().size(), 4)
	check_eq(car.center_of_mass_mode, RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM)


func test_an_automatic_centre_of_mass_survives_a_round_trip():
	var car = add(Garage.car())
	car.center_of_mass_mode = RigidBody3D.CENTER_OF_MASS_MODE_AUTO
	await ticks(2)
	var state := PhysicsServer3D.body_get_direct_state(car.get_rid())
	var centre := state.center_of_mass_local
	check_eq(car.save_preset(_file), OK)
	car.load_preset(PRESET % "truck")
	check_eq(car.load_preset(_file), OK)
	await ticks(2)
	check_eq(car.center_of_mass_mode, RigidBody3D.CENTER_OF_MASS_MODE_AUTO)
	check_near(state.center_of_mass_local, centre, 1e-4)


func test_settings_that_would_not_load_do_not_replace_a_good_file():
	var car = add(Garage.car())
	var good := _text_of(car)
	car.transmission.gear_ratios = [1.0, 2.0]
	expect_error("field transmission.gear_ratios: each gear's ratio must be lower")
	check_eq(car.save_preset(_file), ERR_INVALID_DATA)
	check_eq(FileAccess.get_file_as_string(_file), good)


func test_saving_replaces_the_file_and_never_writes_into_it():
	var car = add(Garage.car())
	var old := _text_of(car)
	var reader := FileAccess.open(_file, FileAccess.READ)
	car.mass = 999.0
	check("999" in _text_of(car))
	check_eq(reader.get_as_text(), old)


func test_the_manuals_examples_load():
	var path := ProjectSettings.globalize_path("res://../docs/presets.md")
	var manual := FileAccess.get_file_as_string(path)
	var nodes := [add(NsVehicle.new()), add(KCC.new())]
	for index in 2:
		_write(manual.get_slice("```ron\n", index + 1).get_slice("```", 0))
		check_eq(nodes[index].load_preset(_file), OK)
	check_eq([nodes[0].get_wheels().size(), nodes[1].processors[0].speed], [4, 6.5])


func test_a_preset_is_a_resource_so_that_exports_hold_it():
	check_eq(load(PRESET % "kart").resource_path, PRESET % "kart")


func test_a_missing_or_broken_file_is_no_resource():
	for row in [
		["(mass: 1400", "line 1"],
		["(character: (radius: -1))", "field character.radius"],
		["", "the file is empty"],
	]:
		_write(row[0])
		_check_is_no_resource(_file, row[1])
	_check_is_no_resource("res://absent.ron", "file not found")
	_write("(processors: [])")
	check(load(_file) != null)


func _check_is_no_resource(path: String, reason: String):
	expect_error(reason)
	expect_error("Failed loading resource")
	expect_error("Error loading resource")
	check_eq(ResourceLoader.load(path), null)


func _shipped(vehicle_name: String) -> NsVehicle:
	var scene = load(SCENE % vehicle_name).instantiate()
	scene.position.x = 200.0 * NAMES.find(vehicle_name)
	add(scene)
	return scene if scene is NsVehicle else scene.get_child(0)


func _text_of(vehicle: NsVehicle) -> String:
	vehicle.save_preset(_file)
	return FileAccess.get_file_as_string(_file)


func _write(text: String):
	FileAccess.open(_file, FileAccess.WRITE).store_string(text)
