extends NsTest
## Scripts extend the classes, replace modules and call back into a running step.

const Garage := preload("garage.gd")
const OVERRIDES := """extends %s
var calls := {}
func _ready(): calls.ready = true
func _enter_tree(): calls.enter = true
func _exit_tree(): calls.exit = true
func _process(_delta): calls.process = true
func _physics_process(_delta): calls.physics = true
func _integrate_forces(_state): calls.integrate = true
"""
const BOOSTER := """extends NsVehicleAerodynamics
func _get_state_defaults(): return {fuel = 1.0}
func _step(vehicle, delta):
	if vehicle.get_state("fuel") > delta / 2.0:
		vehicle.set_state("fuel", vehicle.get_state("fuel") - delta)
		vehicle.add_force(-vehicle.global_basis.z * vehicle.mass * 5.0)
"""


func test_scripts_may_override_every_callback():
	add(Level.ground(1000.0))
	var car = Garage.on_wheels(script_from(OVERRIDES % "NsVehicle").new())
	for wheel in Garage.wheels(car):
		wheel.set_script(script_from(OVERRIDES % "NsVehicleSuspension"))
		wheel.add_child(Node3D.new())
	add(car)
	remove_child(car)
	add(car)
	car.throttle = 1.0
	await seconds(2.0)
	check(car.speed > 5.0)
	check_eq(car.calls.size(), 6)
	check_eq(car.get_wheels().size(), 4)
	check_eq(car.get_wheels()[0].calls.size(), 5)
	check(car.get_wheels()[0].get_child(0).basis != Basis(), "the visual turns")


func test_a_scene_loads_on_a_thread():
	add(Level.ground(1000.0))
	var path := "res://addons/ns_gameplay/vehicles/hatchback.tscn"
	# Not `load_threaded_request`, which now and then leaks an object in Godot, on any scene.
	var fresh := ResourceLoader.CACHE_MODE_IGNORE_DEEP
	var thread := Thread.new()
	thread.start(func(): return ResourceLoader.load(path, "", fresh).instantiate())
	var car = add(thread.wait_to_finish())
	car.throttle = 1.0
	await seconds(3.0)
	check_eq(car.engine.max_rpm, 6400.0)
	check(car.speed > 8.0)


func test_handlers_may_call_back_and_free_the_vehicle():
	add(Level.ground(1000.0))
	var car = add(Garage.car())
	var seen := []
	car.gear_changed.connect(
		func(gear):
			seen.append([gear, car.gear])
			car.load_state(car.save_state())
			car.engine.max_rpm = 6000.0
			car.get_wheels()[0].detach_wheel()
	)
	car.wheel_detached.connect(func(wheel): wheel.reattach_wheel())
	car.wheel_reattached.connect(func(_wheel): car.controller_peer = 1)
	car.controller_changed.connect(func(): car.teleport(Transform3D(Basis(), Vector3.UP * 3.0)))
	car.landed.connect(car.queue_free)
	car.throttle = 1.0
	await seconds(6.0)
	check_eq(seen[0], [2, 2])
	check(not is_instance_valid(car))


func test_a_hook_may_add_and_free_wheels_in_mid_step():
	add(Level.ground(1000.0))
	var car = add(Garage.car())
	car.brakes = (
		script_from(
			"""extends NsVehicleBrakes
func _step(vehicle, _delta):
	var old = vehicle.get_wheels()[0]
	var wheel := NsVehicleSuspension.new()
	wheel.position = old.position
	old.free()
	vehicle.add_child(wheel)
	wheel.brake_torque = 10.0
"""
		)
		. new()
	)
	await seconds(1.0)
	check_eq(car.get_wheels().size(), 4)
	check_near(car.position.y, Garage.HEIGHT, 0.02)


func test_a_wheel_that_changes_body_in_mid_step_keeps_its_next_edit():
	add(Level.ground(1000.0))
	var source := """extends NsVehicle
var other: NsVehicle
func _vehicle_step(_delta):
	if other:
		var wheel = get_wheels()[0]
		wheel.reparent(other)
		wheel.position = Vector3(0, -0.1, 0)
		wheel.wheel_radius = 0.5
		other = null
"""
	var giver = add(Garage.on_wheels(script_from(source).new()))
	var taker := Garage.car()
	taker.position.x = 20.0
	add(taker)
	var wheel = giver.get_wheels()[0]
	await ticks(2)
	giver.other = taker
	await seconds(1.0)
	check(wheel.in_contact)
	check_near(wheel.contact_point, taker.position.slide(Vector3.UP), 0.05)


func test_a_module_may_free_its_vehicle_in_mid_step():
	add(Level.ground(1000.0))
	var car = add(Garage.car())
	var source := "extends NsVehicleSteering\nfunc _step(vehicle, _delta): vehicle.free()"
	car.steering = script_from(source).new()
	await ticks(2)
	check(not is_instance_valid(car))


func test_the_hook_runs_once_a_tick_on_the_vehicle_and_on_any_node_under_it():
	var source := """extends %s
var time := 0.0
func _vehicle_step(delta):
	time += delta
	%s.add_force(Vector3.UP * 1200.0 * 4.9)
"""
	var car = add(Garage.on_wheels(script_from(source % ["NsVehicle", "self"]).new()))
	await ticks(2)
	var thruster = script_from(source % ["Node", "get_node('../..')"]).new()
	car.get_child(0).add_child(thruster)
	var fall: float = car.linear_velocity.y
	await ticks(60)
	check_near(thruster.time, 1.0, 1e-4)
	check_near(car.time, 62.0 / 60.0, 1e-4)
	check_near(car.linear_velocity.y, fall, 0.01, "two half weights hold it up")


func test_a_shared_module_keeps_state_for_each_vehicle():
	add(Level.ground(1000.0))
	var booster = script_from(BOOSTER).new()
	var cars := [Garage.coasting_car(), Garage.coasting_car()]
	cars[1].position.x = 10.0
	for car in cars:
		car.aerodynamics = booster
		add(car)
	cars[1].set_state("fuel", 2.0)
	var saved: PackedByteArray = cars[0].save_state()
	await seconds(3.0)
	# The wheels add 4% to the mass.
	check_near(cars[0].speed, 5.0 / 1.04, 0.05)
	check_near(cars[1].speed, 10.0 / 1.04, 0.1)
	cars[0].load_state(saved)
	check_eq(cars[0].get_state("fuel"), 1.0)
	expect_error('"fool" is not declared')
	cars[0].get_state("fool")


func test_every_module_can_be_replaced():
	add(Level.ground(1000.0))
	var car = Garage.car()
	var modules: Array = ClassDB.class_get_property_list("NsVehicle", true).filter(
		func(property): return property.type == TYPE_OBJECT
	)
	check_eq(modules.size(), 13)
	var source := """extends %s
func _get_state_defaults(): return {steps = 0}
func _step(vehicle, _delta):
	vehicle.set_state("steps", vehicle.get_state("steps") + 1)
	vehicle.set_meta("%s", vehicle.get_state("steps"))
"""
	for module in modules:
		var kind: String = car.get(module.name).get_class()
		car.set(module.name, script_from(source % [kind, module.name]).new())
	add(car)
	car.throttle = 1.0
	await ticks(30)
	check_near(car.speed, 0.0, 0.01, "no built-in module drives it")
	car.animation_mode = true
	await ticks(30)
	for module in modules:
		check_eq(car.get_meta(module.name), 60 if module.name == "replication" else 30, module.name)


func test_scripted_modules_make_a_whole_electric_car():
	add(Level.ground(1000.0))
	var car = Garage.coasting_car()
	car.engine = _module("Engine", "v.engine_torque = 100.0 * v.applied_throttle")
	car.engine.inertia = 0.01
	car.engine.idle_rpm = 0.0
	car.controls = _module("Controls", "v.applied_throttle = v.throttle; v.applied_brake = v.brake")
	car.transmission = _module("Transmission", "v.gear = 4; v.clutch = 1.0")
	car.drivetrain = _module("Drivetrain", "for w in v.get_wheels(): w.drive_share = 0.25")
	car.brakes = _module(
		"Brakes", "for w in v.get_wheels(): w.brake_torque = 500 * v.applied_brake"
	)
	car.steering = _module("Steering", "for i in 2: v.get_wheels()[i].steer_angle = v.steer")
	add(car)
	car.throttle = 1.0
	await seconds(4.0)
	var force := 100.0 * 1.1 * 3.9 * 0.88 / Garage.RADIUS
	check_near(car.speed, 4.0 * force / (1200.0 * 1.04), 0.05)
	car.steer = 0.1
	await seconds(1.0)
	check_near(car.yaw_rate, -car.speed * tan(0.1) / 2.6, 0.01)
	car.throttle = 0.0
	car.brake = 1.0
	await seconds(2.0)
	check_near(car.speed, 0.0, 0.01)


func test_the_manuals_motor_drives_and_drains_its_battery():
	add(Level.ground(1000.0))
	var manual := FileAccess.get_file_as_string(
		ProjectSettings.globalize_path("res://../docs/vehicle-modules.md")
	)
	var car = add(Garage.car())
	car.engine = script_from(manual.get_slice("```gdscript\n", 2).get_slice("```", 0)).new()
	car.throttle = 1.0
	await seconds(3.0)
	check(car.speed > 10.0)
	check_near(car.get_state("charge"), 1.0 - 3.0 / 600.0, 0.001)


func test_a_scripted_wheel_animation_turns_the_visuals():
	var car = add(Garage.car())
	var visual := Node3D.new()
	car.get_wheels()[0].add_child(visual)
	car.wheel_animation = _module("WheelAnimation", "v.get_wheels()[0].spin = 1.0")
	car.animation_mode = true
	await seconds(1.0)
	check_near(visual.rotation.x, -1.0, 0.02)


func test_a_step_with_the_wrong_arguments_is_reported_once():
	add(Level.ground(1000.0))
	var car = add(Garage.car())
	car.add_child(script_from("extends Node\nfunc _vehicle_step(): pass").new())
	expect_error("_vehicle_step must take a delta")
	await ticks(5)


func _module(kind: String, line: String) -> Resource:
	return script_from("extends NsVehicle%s\nfunc _step(v, _delta):\n\t%s" % [kind, line]).new()
