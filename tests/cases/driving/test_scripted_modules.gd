extends "rig.gd"
## What still holds when a script replaces a module.

const GEARBOX := """extends NsVehicleTransmission
func _step(vehicle, _delta):
	vehicle.gear = 2 if vehicle.speed > 5.0 else 1
	vehicle.clutch = smoothstep(1500.0, 3000.0, vehicle.rpm)
"""
const PEDALS := """extends NsVehicleControls
func _step(vehicle, _delta):
	vehicle.applied_throttle = vehicle.throttle
"""


func test_the_engine_pulls_on_after_a_scripted_change_of_gear():
	add(Level.ground(1000.0))
	var car := vehicle("hatchback")
	car.transmission = script_from(GEARBOX).new()
	car.throttle = 1.0
	await seconds(8.0)
	check(car.gear == 2 and car.speed > 12.0, str(car.speed))


func test_scripted_pedals_do_nothing_while_the_input_is_off():
	add(Level.ground())
	var car := vehicle("hatchback")
	car.controls = script_from(PEDALS).new()
	car.throttle = 1.0
	car.input_enabled = false
	await seconds(1.0)
	check_near(car.speed, 0.0, 0.01)


func test_a_scripted_wheel_animation_reads_the_speed():
	var car := vehicle("hatchback")
	var source := "extends NsVehicleWheelAnimation\nfunc _step(_vehicle, _delta): pass"
	car.wheel_animation = script_from(source).new()
	car.animation_mode = true
	for tick in 60:
		car.position.z -= 0.1
		await ticks(1)
	check_near(car.speed, 6.0, 0.05)
