extends NsTest
## Real cars, set up from their published parameters alone. `published.rs` in the vehicle crate
## names the sources, explains the conversion and works the same figures out at three tick rates.

const Garage := preload("garage.gd")
const GRAVITY := 9.81
const MASS := 1093.2952
const UNSPRUNG := 63.7922
const RADIUS := 0.344
const HEIGHT := 0.574869
## Place along the car, track, wheel rate, damping and roll stiffness.
const AXLES := [
	[-1.1561957, 1.38684, 21181.0, 1786.2441, 25361.0],
	[1.4227171, 1.36398, 17469.0, 1649.0833, 18309.0],
]


func test_the_bmw_answers_a_step_of_steering_as_its_multibody_model_does():
	add(Level.ground(1000.0))
	# Speed; yaw gain; rise time; side slip; roll in degrees for each g.
	for row in [
		[40.0, 4.286, 0.132, 0.33, 8.87],
		[80.0, 8.3811, 0.242, -0.347, 8.91],
		[120.0, 11.1869, 0.27, -1.507, 9.03],
	]:
		var car := _bmw()
		var rates := await _steer(car, row[0] / 3.6, 5.0, func(time): return minf(time / 0.1, 1.0))
		var steady: float = rates[-1]
		var after := rates.find_custom(func(rate): return rate >= 0.9 * steady)
		var rise := (after + inverse_lerp(rates[after - 1], rates[after], 0.9 * steady)) / 60.0
		var cornering := steady * car.linear_velocity.length() / GRAVITY
		check_near(steady / deg_to_rad(1.0), row[1], 0.01 * row[1], "yaw gain")
		check_near(rise - 0.05, row[2], 0.04, "rise time")
		check_near(rad_to_deg(car.side_slip_angle), row[3], maxf(0.15, 0.15 * absf(row[3])), "slip")
		check_near(rad_to_deg(asin(car.basis.x.y)) / cornering, row[4], 0.15 * row[4], "roll")
		car.free()


func test_the_bmw_corners_as_hard_as_its_models_do():
	add(Level.ground(1000.0))
	var car := _bmw()
	await _steer(car, 80.0 / 3.6, 15.0, func(time): return 0.5 * time)
	check_between(car.get_meta("limit") / GRAVITY, 0.903 - 0.05, 0.993 + 0.05)


func test_the_bmw_stops_where_its_multibody_model_does():
	add(Level.ground(1000.0))
	for row in [[4.0, 101.61, 0.02], [7.0, 58.12, 0.02], [40.0, 46.6, 0.05]]:
		var car := _bmw()
		car.brakes.max_torque = MASS * RADIUS * row[0]
		Garage.launch(car, 100.0 / 3.6)
		await seconds(0.5)
		var start := car.position
		car.brake = 1.0
		await seconds(8.0)
		check_near(start.distance_to(car.position), row[1], row[1] * row[2])
		car.free()


func test_the_jaguar_is_as_quick_and_as_fast_as_its_maker_says():
	add(Level.box(Vector3(200.0, 1.0, 20000.0), Vector3(0.0, -0.5, 0.0)))
	var places := Garage.axles([-1.31, 1.31]).map(func(it): return Vector3(it.x, 0.336 - 0.5, it.z))
	var car := Garage.test_car(places)
	car.mass = 1741.0
	car.position.y = 0.5
	for wheel in Garage.wheels(car):
		wheel.wheel_radius = 0.336
		wheel.driven = wheel.position.z > 0.0
		wheel.tire.friction = 1.1
	var curve := Curve.new()
	car.engine.torque_curve = curve
	curve.max_domain = 6500.0
	curve.max_value = 450.0
	for point in [[1000, 306], [2020, 385], [2990, 439], [3500, 450], [5000, 450], [6500, 367]]:
		curve.add_point(Vector2(point[0], point[1]))
	car.transmission.gear_ratios = [4.71, 3.14, 2.11, 1.67, 1.29, 1.0, 0.84, 0.67]
	car.transmission.shift_time = 0.1
	car.drivetrain.differential_ratio = 3.31
	car.aerodynamics.drag_coefficient = 0.36
	car.aerodynamics.frontal_area = 2.42
	add(car).throttle = 1.0
	var time := 0.0
	while car.speed < 100.0 / 3.6:
		await ticks(1)
		time += 1.0 / 60.0
	check_near(time, 5.3, 0.18 * 5.3)
	await seconds(100.0)
	check_near(car.speed * 3.6, 260.0, 0.06 * 260.0)


func _bmw() -> NsVehicle:
	var places := []
	for axle in AXLES:
		for side in [-0.5, 0.5]:
			places.append(Vector3(side * axle[1], RADIUS - HEIGHT, axle[0]))
	var car := Garage.test_car(places)
	car.mass = MASS
	car.inertia = Vector3(1565.8179, 1791.5995, 207.26524 + 30.67328 + 29.670408)
	car.gravity_scale = GRAVITY / Garage.GRAVITY
	car.position.y = HEIGHT
	var lock_slip := 22.303 / (1.6411 * 1.1739)
	for index in 4:
		var wheel = Garage.wheels(car)[index]
		var axle: Array = AXLES[index >> 1]
		var mass: float = MASS / 2.0 * (1.0 - absf(axle[0]) / (AXLES[1][0] - AXLES[0][0]))
		var load_ratio := 1.0 - 2.0 * UNSPRUNG / MASS + UNSPRUNG / 2.0 / mass
		wheel.wheel_radius = RADIUS
		wheel.wheel_inertia = 1.7
		wheel.frequency = sqrt(axle[2] / mass) / TAU
		wheel.damping_ratio = axle[3] / (2.0 * sqrt(axle[2] * mass))
		wheel.tire.friction = 1.0489 * load_ratio
		wheel.tire.longitudinal_grip = 1.1739 / 1.0489
		wheel.tire.cornering_stiffness = 21.92 * load_ratio
		wheel.tire.longitudinal_stiffness = 22.303 * load_ratio
		wheel.tire.sliding_grip = sin(1.6411 * atan(lerpf(lock_slip, atan(lock_slip), 0.46403)))
		wheel.tire.rolling_resistance = 0.0
	var bars := AXLES.map(func(axle): return axle[4] / (axle[2] * axle[1] * axle[1] / 2.0) - 1.0)
	car.body_dynamics.front_anti_roll = bars[0]
	car.body_dynamics.rear_anti_roll = bars[1]
	car.body_dynamics.rollover_protection = false
	car.brakes.front_bias = 0.66
	car.brakes.abs_enabled = false
	car.steering.ackermann = 0.0
	Garage.steer_directly(car)
	for module in [car.controls, car.engine, car.aerodynamics]:
		module.enabled = false
	return add(car)


## Holds `speed` as the reference does, while the wheels follow `degrees`. Returns the yaw rates.
func _steer(car: NsVehicle, speed: float, duration: float, degrees: Callable) -> Array:
	Garage.launch(car, speed)
	await seconds(2.0)
	var rates := []
	var integral := 0.0
	while rates.size() < duration * 60.0 and absf(car.side_slip_angle) < deg_to_rad(10.0):
		car.steer = degrees.call((rates.size() + 0.5) / 60.0) / 35.0
		var error := speed - car.linear_velocity.length()
		integral += error / 60.0
		for wheel in car.get_wheels().slice(2):
			wheel.drive_torque = MASS * RADIUS * (2.0 * error + integral) / 2.0
		await ticks(1)
		rates.append(-car.angular_velocity.y)
		car.set_meta("limit", maxf(car.get_meta("limit", 0.0), car.acceleration.x))
	return rates
