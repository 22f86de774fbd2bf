extends NsTest

const Garage := preload("garage.gd")
const SCENE := "res://addons/ns_gameplay/proving_ground/proving_ground.tscn"


func test_it_measures_a_scripted_car_as_mechanics_predicts():
	var car := Garage.car()
	car.set_script(script_from("extends NsVehicle\nfunc _physics_process(_delta): throttle = 0.0"))
	car.engine.mode = NsVehicleEngine.MODE_ARCADE
	car.engine.engine_braking = 0.0
	car.engine.arcade_acceleration = 5.2
	car.engine.arcade_top_speed = 35.0
	car.controls.throttle_time = 0.0
	car.controls.brake_time = 0.0
	car.aerodynamics.enabled = false
	car.brakes.max_torque = 4.0 * 1248.0 * Garage.RADIUS
	for wheel in Garage.wheels(car):
		wheel.tire.rolling_resistance = 0.0
		wheel.tire.cornering_stiffness = 14.0 if wheel.position.z < 0.0 else 20.0
	var ground = _ground_for(car)
	var results: Dictionary = await ground.finished
	var speed := 100.0 / 3.6
	var understeer := 1.0 / 14.0 - 1.0 / 20.0
	var step_speed := 80.0 / 3.6
	check_near(results.time_to_100_s, speed / 5.0, 0.1)
	check_near(results.top_speed_kmh, 35.0 * 3.6, 1.0)
	check_near(results.braking_distance_m, speed * speed / 8.0, 1.5)
	check_between(results.cornering_g, 0.75, 1.0)
	check_near(results.understeer_deg_per_g, rad_to_deg(understeer), 0.3)
	var gain := step_speed / (2.6 + understeer * step_speed * step_speed / Garage.GRAVITY)
	check_near(results.yaw_gain_per_s, gain, 0.05 * gain)
	var path: String = ground.output_folder.path_join("vehicle.")
	check_near(
		JSON.parse_string(FileAccess.get_file_as_string(path + "json")).rise_time_s,
		results.rise_time_s,
		1e-6
	)
	var picture := Image.new()
	check_eq(picture.load_svg_from_string(FileAccess.get_file_as_string(path + "svg")), OK)
	check_eq([Engine.time_scale, Engine.physics_ticks_per_second], [1.0, 60])


func test_it_finishes_with_a_car_that_cannot_move():
	var car := Garage.car()
	car.engine.enabled = false
	var results: Dictionary = await _ground_for(car).finished
	check_eq(results.keys(), ["top_speed_kmh"])


func test_it_tells_of_a_report_that_it_cannot_write():
	var car := Garage.car()
	car.engine.enabled = false
	var ground := _ground_for(car)
	ground.output_folder += "_blocked"
	DirAccess.make_dir_recursive_absolute(ground.output_folder.path_join("vehicle.svg"))
	expect_error("Cannot write")
	await ground.finished
	check_eq(ground.write_error, ERR_FILE_BAD_PATH)


func test_it_refuses_a_scene_with_no_vehicle():
	expect_error("needs a vehicle_scene with an NsVehicle")
	check_eq(await _ground_for(Node3D.new()).finished, {})


func test_leaving_the_tree_in_a_trial_gives_the_game_its_time_back():
	var car := Garage.car()
	car.engine.enabled = false
	var ground := _ground_for(car)
	await ticks(30)
	check_eq(Engine.time_scale, ground.speed_up)
	remove_child(ground)
	check_eq([Engine.time_scale, Engine.physics_ticks_per_second], [1.0, 60])
	# The engine leaks nested coroutines that are freed as they wait.
	await add(ground).finished
	check_eq(Engine.time_scale, 1.0)


func _ground_for(root: Node) -> NsProvingGround:
	for child in root.get_children():
		child.owner = root
	var ground = load(SCENE).instantiate()
	ground.vehicle_scene = PackedScene.new()
	ground.vehicle_scene.pack(root)
	ground.output_folder = "user://proving_ground_" + backend
	root.free()
	return add(ground)
