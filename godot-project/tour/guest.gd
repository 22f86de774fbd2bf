extends "leg.gd"
## Plays on another process's game, which the command line has joined.


func get_steps() -> Array[Callable]:
	return [
		_gets_a_player,
		_walks_up_the_stairs,
		_feels_the_delay,
		_arrives_facing_a_station,
		_takes_a_coin,
		_opens_the_door,
		_drives_a_car,
		_gets_out,
	]


func _gets_a_player() -> bool:
	return await until(
		func() -> bool: return player and player.is_on_floor() and player.camera.current
	)


func _walks_up_the_stairs() -> bool:
	await visit("Stairs")
	var has_arrived := await walk_to(0, -6)
	await wait(0.5)
	return has_arrived and absf(place.y - 1.8) < 0.01


func _feels_the_delay() -> bool:
	return (
		main.session.delay > 0.0
		and NsNetwork.of(self).get_round_trip() >= main.session.delay - 0.02
	)


func _arrives_facing_a_station() -> bool:
	await visit("Mud")
	await wait(0.5)
	return player.head.global_basis.z.dot(station.global_basis.z) > 0.9


func _takes_a_coin() -> bool:
	await visit("Workshop")
	await walk_to(4, -1.8)
	return await until(
		func() -> bool: return player.call("has_item", "coin") and not station.has_node("Coin1")
	)


func _opens_the_door() -> bool:
	await walk_to(0, -3)
	await approach(Vector3(0, 1.2, -7), "Open")
	await tap(KEY_E)
	await until(func() -> bool: return station.get_node("Door/NsMechanism").call("is_open"))
	await wait(0.5)
	return await walk_to(0.1, -8.5)


func _drives_a_car() -> bool:
	await visit("Garage")
	var car: NsVehicle = station.get_node("Hatchback")
	if not await get_into(car) or not await hold(KEY_W, func() -> bool: return car.speed > 6.0):
		return false
	return await hold(KEY_SPACE, func() -> bool: return car.speed < 0.1)


# The server picks the place, so it shows that the car has moved there too.
func _gets_out() -> bool:
	var car: NsVehicle = station.get_node("Hatchback")
	await tap(KEY_E)
	await until(func() -> bool: return not player.get_seat() and player.is_on_floor())
	var is_beside_car := place.z < -12.0 and place.distance_to(car.position) < 2.5
	# The view comes back with the seat's `vacated`, which is a round trip late if its packet is lost.
	return is_beside_car and await until(func() -> bool: return player.camera.current)
