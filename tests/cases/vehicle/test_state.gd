extends NsTest
## Saving, replaying, teleporting, switches and bad input.

const Garage := preload("garage.gd")
const THRUSTER := """extends Node
func _vehicle_step(_delta):
	get_parent().add_force(get_parent().global_basis.x * 900.0, Vector3(0.0, 0.2, 1.0))
"""


func test_thirty_ticks_replay_alone_as_the_engine_ran_them():
	add(Level.ground())
	add(Level.ramp(0.05, 30.0, 60.0, Vector3(0.0, 0.0, -14.0)))
	var car = Garage.car()
	car.center_of_mass_mode = RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM
	car.center_of_mass = Vector3(0.05, -0.1, 0.2)
	car.add_child(script_from(THRUSTER).new())
	add(car).throttle = 1.0
	await seconds(2.0)
	var saved: PackedByteArray = car.save_state()
	var gears := record(car.gear_changed)
	var play := func(tick):
		car.steer = sin(tick / 5.0)
		if tick == 10:
			car.shift_up()
	for tick in 30:
		play.call(tick)
		await ticks(1)
	var end: Transform3D = car.transform
	var readings := [car.gear, car.rpm, gears.size()]
	check(car.load_state(saved))
	check(car.position.distance_to(end.origin) > 4.0, "it is back at the start")
	for tick in 30:
		play.call(tick)
		car.step(1.0 / 60.0)
	check_near(car.position, end.origin, 0.001)
	check_near(car.basis.z, end.basis.z, 0.001)
	check_near(car.rpm, readings[1], 1.0)
	await ticks(1)
	check_eq([car.gear, gears.size()], [readings[0], readings[2]], "a replay emits nothing")


func test_a_state_saved_between_ticks_moves_to_another_vehicle():
	add(Level.ground())
	var cars := [Garage.car(), Garage.car()]
	for car in cars:
		car.collision_layer = 0
		add(car)
	cars[0].throttle = 1.0
	cars[0].steer = 0.3
	cars[0].set_custom_input(5, -0.5)
	await seconds(2.0)
	await frames(1)
	check(cars[1].load_state(cars[0].save_state()))
	await seconds(1.0)
	check_near(cars[1].position, cars[0].position, 0.001)
	check_eq(cars[1].get_custom_input(5), -0.5)


func test_a_teleport_stops_the_vehicle_and_brings_its_trailer():
	add(Level.ground(1000.0))
	var scene = add(load("res://addons/ns_gameplay/vehicles/truck.tscn").instantiate())
	var truck = scene.get_node("Truck")
	truck.throttle = 1.0
	await seconds(4.0)
	truck.throttle = 0.0
	await seconds(1.0)
	var pose := Transform3D(Basis(Vector3.UP, 2.0), Vector3(100.0, 0.0, 50.0))
	truck.teleport(pose)
	await seconds(2.0)
	check_near(truck.position, pose.origin, 0.05)
	check_near(scene.get_node("Trailer").position, pose * Vector3(0.0, 0.0, 7.6), 0.1)
	check_eq(truck.gear, 1)


func test_the_switches_cut_input_engine_and_brakes():
	add(Level.ground(1000.0))
	var car = add(Garage.test_car())
	car.throttle = 1.0
	car.input_enabled = false
	await seconds(1.0)
	check_near(car.speed, 0.0, 0.01)
	car.input_enabled = true
	await seconds(2.0)
	var speed: float = car.speed
	check(speed > 5.0, "the input was kept")
	car.engine_running = false
	car.brakes_enabled = false
	car.brake = 1.0
	await seconds(3.0)
	check_near(car.rpm, 0.0, 1.0)
	check_between(car.speed, speed - 1.0, speed)
	car.external_resistance = 12000.0
	await seconds(2.0)
	check_near(car.speed, 0.0, 0.01)


func test_the_gears_go_from_reverse_to_top_by_hand():
	add(Level.ground())
	var car = add(Garage.car())
	car.transmission.mode = NsVehicleTransmission.MODE_MANUAL
	for press in 9:
		car.shift_up()
	await ticks(1)
	check_eq(car.gear, 6)
	for press in 9:
		car.shift_down()
	car.throttle = 1.0
	await seconds(2.0)
	check(car.gear == -1 and car.speed < -3.0)


func test_air_inputs_and_impulses_move_a_flying_vehicle():
	var car = add(Garage.coasting_car())
	car.gravity_scale = 0.0
	await ticks(2)
	car.add_impulse(Vector3.RIGHT * 2400.0)
	for axis in [
		["air_pitch", Vector3.RIGHT * 4],
		["air_roll", Vector3.FORWARD * 6],
		["air_yaw", Vector3.DOWN * 3]
	]:
		car.set(axis[0], 1.0)
		await ticks(6)
		check_near(car.angular_velocity * car.basis, axis[1] * 0.1, 0.01, axis[0])
		car.set(axis[0], 0.0)
		car.angular_velocity = Vector3.ZERO
	check(car.airborne)
	check_near(car.linear_velocity, Vector3.RIGHT * 2.0, 1e-3)


func test_in_animation_mode_the_game_moves_the_body_and_the_wheels_follow():
	add(Level.ground())
	var car = add(Garage.car())
	car.animation_mode = true
	for tick in 90:
		car.translate_object_local(Vector3.FORWARD * 0.1)
		car.rotate_y(-0.005)
		await ticks(1)
	check_near(car.position.y, Garage.HEIGHT, 1e-5)
	check_near(car.speed, 6.0, 0.05)
	check_near(car.get_wheels()[3].spin * Garage.RADIUS, 6.0 - 0.3 * 0.8, 0.05)
	check_near(car.get_wheels()[1].steer_angle, atan(2.6 / 19.2), 0.005)
	car.animation_mode = false
	await seconds(0.3)
	check(not car.freeze)
	check_near(car.speed, 6.0, 0.5, "it rolls on")


func test_bad_input_is_refused_once_and_changes_nothing():
	add(Level.ground())
	var car = add(Garage.car())
	var wheel = car.get_wheels()[0]
	await seconds(0.5)
	car.throttle = 0.25
	var before: PackedByteArray = car.save_state()
	for text in [
		"throttle cannot be NaN",
		"drive_torque cannot be inf",
		"gear cannot be 7: it must be from -1 to 6",
		"index cannot be 6: it must be from 0 to 5",
		"force cannot be (inf",
	]:
		expect_error(text)
	for repeat in 3:
		car.throttle = NAN
		wheel.drive_torque = INF
		car.gear = 7
		car.set_custom_input(6, 1.0)
		car.add_force(Vector3.INF)
	expect_error("wheel_radius cannot be -1")
	wheel.wheel_radius = -1.0
	expect_error("controller_peer cannot be -9")
	car.controller_peer = -9
	expect_error("cannot teleport", 2)
	car.teleport(Transform3D(Basis(), Vector3(NAN, 0.0, 0.0)))
	car.teleport(Transform3D(Basis.from_scale(Vector3.ZERO), Vector3.ZERO))
	expect_error("the state is damaged")
	check(not car.load_state(before.slice(0, 40)))
	expect_error("delta cannot be 0")
	car.step(0.0)
	check_eq(car.save_state(), before)
	check_near(wheel.wheel_radius, Garage.RADIUS, 1e-6)
	car.steer = 7.0
	check_eq(car.steer, 1.0)


func test_a_paused_vehicle_waits_and_slow_motion_changes_no_result():
	add(Level.ground(1000.0))
	var speeds := []
	for time_scale in [1.0, 0.5]:
		Engine.time_scale = time_scale
		await frames(1)
		var car = add(Garage.car())
		car.throttle = 1.0
		await seconds(1.0)
		car.process_mode = Node.PROCESS_MODE_DISABLED
		await ticks(20)
		car.process_mode = Node.PROCESS_MODE_INHERIT
		await seconds(1.0)
		speeds.append(car.speed)
		car.free()
	Engine.time_scale = 1.0
	check(speeds[0] > 5.0)
	check_near(speeds[1], speeds[0], 0.1)


func test_forces_on_a_frozen_vehicle_are_not_kept_for_later():
	var car = add(Garage.coasting_car())
	car.freeze = true
	car.add_impulse(Vector3.RIGHT * 1e4)
	await ticks(2)
	car.freeze = false
	await ticks(2)
	check_eq(car.linear_velocity.x, 0.0)


func test_input_counts_only_on_the_machine_in_control():
	add(Level.ground())
	var car = add(Garage.car())
	car.controller_peer = 42
	car.add_child(
		script_from("extends Node\nfunc _vehicle_step(_d): get_parent().throttle = 1").new()
	)
	await seconds(1.0)
	check_near(car.speed, 0.0, 0.01)
	car.controller_peer = NsVehicle.CONTROLLER_AI
	await seconds(1.0)
	check(car.speed > 2.0)


func test_a_torque_curve_that_was_left_within_0_to_1_is_reported_once():
	var curve := Curve.new()
	curve.add_point(Vector2(0.0, 200.0))
	curve.add_point(Vector2(6000.0, 250.0))
	add(Garage.car()).engine.torque_curve = curve
	expect_error("torque_curve ends at 1 rpm or less")
	await ticks(3)


func test_a_wheel_with_no_body_is_reported_once():
	add(NsVehicleSuspension.new())
	expect_error("this wheel carries nothing")
	await ticks(3)


func test_new_vehicles_share_nothing_and_survive_packing():
	var car := Garage.car()
	car.engine.max_rpm = 5000.0
	Garage.wheels(car)[0].tire.friction = 0.5
	for child in car.get_children():
		child.owner = car
	var scene := PackedScene.new()
	scene.pack(add(car))
	var copies := [add(scene.instantiate()), add(scene.instantiate()), add(Garage.car())]
	copies[1].engine.max_rpm = 4000.0
	copies[1].get_wheels()[0].tire.friction = 0.4
	check_eq(copies.map(func(copy): return copy.engine.max_rpm), [5000.0, 4000.0, 6500.0])
	check_eq(copies[0].get_wheels()[0].tire.friction, 0.5)
	check_eq(add(car.duplicate()).engine.max_rpm, 5000.0)
	car.engine = null
	check_eq(car.engine.max_rpm, 6500.0)
