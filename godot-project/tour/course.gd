extends "leg.gd"
## The movement course.


func get_steps() -> Array[Callable]:
	return [
		_stands_on_the_plaza,
		_walks_up_the_stairs,
		_crouches_through_the_tunnel,
		_climbs_a_slope_but_not_a_wall,
		_rides_the_lift_and_the_shuttle,
		_is_carried_by_the_conveyor,
		_climbs_the_ladder,
		_wades_through_mud,
		_slides_on_ice,
		_is_thrown_onto_the_tower,
		_swims,
		_wades_out,
		_lands_on_the_planet,
		_walks_under_the_planet_and_falls_home,
	]


func _stands_on_the_plaza() -> bool:
	station = main.playground.get_node("Plaza")
	await wait(0.5)
	return player.is_on_floor() and absf(place.y) < 0.01 and player.camera.current


func _walks_up_the_stairs() -> bool:
	await visit("Stairs")
	var falls: Array[bool] = []
	player.left_ground.connect(falls.append.bind(true), CONNECT_ONE_SHOT)
	return await walk_to(0, -6) and falls.is_empty() and absf(place.y - 1.8) < 0.001


func _crouches_through_the_tunnel() -> bool:
	await walk_to(-5.5, -7.5)
	await until(player.is_on_floor)
	await walk_to(-5.5, -7.5)
	send_key(KEY_C, true)
	var is_through := await walk_to(5, -7.5)
	send_key(KEY_C, false)
	return is_through and place.y < 0.1


func _climbs_a_slope_but_not_a_wall() -> bool:
	await visit("Slopes")
	await walk_to(3.3, 0)
	await walk_to(3.3, -4)
	await tap(KEY_W, 1.5)
	if place.y > 0.5:
		return false
	await walk_to(3.3, -3)
	await walk_to(1.1, -3)
	return await walk_to(1.1, -8.5) and absf(place.y - 2.6) < 0.001


func _rides_the_lift_and_the_shuttle() -> bool:
	await visit("Platforms")
	var lift: Node3D = station.get_node("Lift")
	var shuttle: Node3D = station.get_node("Shuttle")
	await walk_to(-4, -3.2)
	await until(func() -> bool: return lift.position.y > 1.0)
	await until(func() -> bool: return lift.position.y < 0.21)
	await walk_to(-4, -5.5)
	await until(func() -> bool: return place.y > 3.99)
	await walk_to(-4, -8.5)
	await until(func() -> bool: return shuttle.position.x > 0.0)
	await until(func() -> bool: return shuttle.position.x < -0.94)
	await walk_to(-1, -8.5)
	return await until(func() -> bool: return place.x > 3.5) and absf(place.y - 4.0) < 0.01


func _is_carried_by_the_conveyor() -> bool:
	await visit("Platforms")
	await walk_to(5.2, 1)
	await walk_to(5.2, -1.5)
	await wait(0.5)
	return absf(player.velocity.z + 2.0) < 0.01


func _climbs_the_ladder() -> bool:
	await visit("Ladder")
	return await walk_to(0, -5.5) and await until(player.is_on_floor) and place.y > 5.99


func _wades_through_mud() -> bool:
	await visit("Mud")
	var speeds: Array[float] = []
	for z: float in [0.0, -4.0]:
		send_key(KEY_W, true)
		await until(func() -> bool: return place.z < z)
		speeds.append(player.velocity.length())
	send_key(KEY_W, false)
	return absf(speeds[1] / speeds[0] - 0.5) < 0.01


func _slides_on_ice() -> bool:
	await visit("Ice")
	await walk_to(0, -4)
	await wait(1.0)
	return place.z < -7.0 and player.velocity.length() > 1.0


func _is_thrown_onto_the_tower() -> bool:
	await visit("JumpPad")
	await hold(KEY_W, _has_landed_aloft)
	return absf(place.y - 5.0) < 0.01


func _swims() -> bool:
	await visit("Water")
	await walk_to(0, -10)
	await wait(2.0)
	return not player.is_on_floor() and absf(place.y + 1.5) < 0.2


func _wades_out() -> bool:
	return await walk_to(0, 1) and absf(place.y) < 0.01


func _lands_on_the_planet() -> bool:
	await visit("Planet")
	return await hold(KEY_W, _has_landed_aloft) and place.y > 14.0


func _walks_under_the_planet_and_falls_home() -> bool:
	var is_upside_down := func() -> bool: return player.data.up_direction.y < -0.9
	if not await hold(KEY_W, func() -> bool: return is_upside_down.call() and player.is_on_floor()):
		return false
	await hold(KEY_W, func() -> bool: return not player.is_on_floor())
	var is_home := await until(func() -> bool: return place.y < 0.1 and player.is_on_floor())
	return is_home and player.data.up_direction.is_equal_approx(Vector3.UP)


func _has_landed_aloft() -> bool:
	return place.y > 1.0 and player.is_on_floor()
