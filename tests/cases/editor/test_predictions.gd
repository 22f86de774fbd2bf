extends NsTest
## What the editor works out from a scene, held against what then happens in a game.

const Chassis := preload("res://addons/ns_gameplay/editor/chassis.gd")
const Warnings := preload("res://addons/ns_gameplay/editor/warnings/vehicle.gd")
const Garage := preload("../vehicle/garage.gd")


func test_the_car_that_is_warned_of_tips_and_the_other_slides():
	add(Level.ground(2000.0))
	# With half a track of 0.8 m on tyres of 1 g, the limit is a height of 0.8 m.
	for height in [0.6, 1.0]:
		var car := Garage.car()
		car.center_of_mass_mode = RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM
		car.center_of_mass = Vector3.UP * (height - Garage.HEIGHT)
		car.body_dynamics.rollover_protection = false
		car.steering.speed_limit_mode = NsVehicleSteering.SPEED_LIMIT_NONE
		add(car)
		check_eq("tip the vehicle" in "".join(Warnings.find(car)), height > 0.8)
		await ticks(2)
		car.teleport(car.global_transform, Vector3.FORWARD * 25.0)
		car.steer = 0.4
		var upright := 1.0
		for tick in 180:
			await ticks(1)
			upright = minf(upright, car.global_basis.y.y)
		check_eq(upright < 0.5, height > 0.8, "at a height of %s" % height)
		car.free()


func test_the_centre_of_mass_is_drawn_where_the_engine_puts_it():
	var car := Garage.car()
	var cabin := Level.collider(Vector3(1.5, 0.5, 2.0))
	cabin.position = Vector3(0.0, 0.55, 0.6)
	car.add_child(cabin)
	add(car)
	await ticks(2)
	var state := PhysicsServer3D.body_get_direct_state(car.get_rid())
	check_near(Chassis.center_of_mass(car), state.center_of_mass_local, 0.005)
