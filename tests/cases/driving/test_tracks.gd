extends "rig.gd"


func test_a_tank_turns_on_the_spot_and_then_stands_still():
	add(Level.ground())
	var tank := vehicle("tank")
	await seconds(2.0)
	tank.steer = 1.0
	await seconds(4.0)
	check_near(-tank.yaw_rate, tank.steering.track_turn_rate, 0.25)
	check_near(tank.position, Vector3.ZERO, 0.1)
	check(tank.get_node("Left1").spin > 1.0 and tank.get_node("Right1").spin < -1.0)
	check(tank.get_wheels().all(func(wheel): return wheel.steer_angle == 0.0))
	tank.steer = 0.0
	await seconds(3.0)
	check(tank.sleeping)


func test_a_tank_runs_straight_turns_at_speed_and_reverses_like_a_car():
	add(Level.ground(1000.0))
	var tank := vehicle("tank")
	tank.throttle = 1.0
	await seconds(10.0)
	check(tank.speed > 12.0 and absf(tank.position.x) < 0.05, str(tank.position))
	tank.steer = 1.0
	await seconds(4.0)
	check(
		tank.yaw_rate < -0.25 and tank.basis.y.y > 0.95 and tank.speed > 5.0,
		str([tank.yaw_rate, tank.speed])
	)
	tank.throttle = 0.0
	tank.brake = 1.0
	await seconds(7.0)
	check(tank.speed < -1.0 and tank.yaw_rate > 0.3)


func test_a_tank_climbs_30_degrees_stops_there_and_starts_again():
	add(Level.ground())
	add(Level.ramp(deg_to_rad(30.0), 80.0, 20.0, Vector3(0, 0, -5)))
	var tank := vehicle("tank")
	for lap in 2:
		var start := tank.position.y
		tank.throttle = 1.0
		await seconds(7.0)
		check(tank.position.y > start + 4.0, str(tank.position))
		tank.throttle = 0.0
		tank.handbrake = 1.0
		await seconds(2.0)
		check_near(tank.speed, 0.0, 0.01)
		tank.handbrake = 0.0


func test_a_tank_is_predicted_with_no_correction():
	await serve(1)
	everywhere("Ground", Level.ground.bind(1000.0))
	var tanks := everywhere("Tank", scene_of.bind("tank"))
	tanks[0].controller_peer = id(1)
	await settle()
	measure_corrections(1)
	for tick in 480:
		tanks[1].steer = sin(tick / 40.0)
		tanks[1].throttle = float(tick > 120)
		await ticks(1)
	check(tanks[0].position.length() > 10.0)
	check_always("correction", 0.0)
