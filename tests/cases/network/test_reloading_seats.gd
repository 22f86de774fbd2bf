extends "interaction_rig.gd"
## A client's player sits in a car while the server and the client reload their levels.

const Fleet := preload("../vehicle/fleet.gd")
const Garage := preload("../vehicle/garage.gd")
const PLAYER := preload("res://addons/ns_gameplay/prefabs/third_person_player.tscn")
const SEAT := preload("res://addons/ns_gameplay/prefabs/driver_seat.tscn")


func _driver() -> NsPlayer:
	var driver: NsPlayer = PLAYER.instantiate()
	driver.controller_peer = id(1)
	driver.capture_mouse = false
	driver.position.x = -5.0
	return driver


func _car() -> NsVehicle:
	var car: NsVehicle = Garage.car()
	place(car, "Seat", SEAT.instantiate).position.y = 0.5
	return car


func _level() -> Node3D:
	var level := Node3D.new()
	level.add_child(Fleet.as_mesh(Level.ground()))
	place(level, "Car", _car)
	place(level, "Driver", _driver)
	return level


func _node(index: int, path: String) -> Node:
	return roots[index].get_node("Level/" + path)


func _start():
	await serve(1)
	everywhere("Level", _level)
	await exchange()
	_node(0, "Driver").attach_to(_node(0, "Car/Seat/Feet"))
	await exchange()


func _check_driving(message: String):
	for index in 2:
		var driver: NsPlayer = _node(index, "Driver")
		check_eq(driver.get_seat(), _node(index, "Car/Seat/Feet"), message)
		check_eq(driver.interaction.get_seats().size(), 1, message)
		check_eq(_node(index, "Car").controller_peer, id(1), message)
	var camera := _node(1, "Car").get_viewport().get_camera_3d()
	check(camera and _node(1, "Car/Seat").is_ancestor_of(camera), "the camera, " + message)


func _check_on_foot():
	check_eq(_node(0, "Driver").get_seat(), null)
	check_eq(_node(0, "Driver").interaction.get_seats(), [])


func test_a_driver_keeps_its_seat_whatever_its_client_reloads():
	await _start()
	var parts := {"Level": _level, "Level/Driver": _driver, "Level/Car": _car}
	for path in parts:
		for gap in [0, 30]:
			var old: Node = roots[1].get_node(path)
			var parent := old.get_parent()
			old.free()
			await ticks(gap)
			place(parent, path.get_file(), parts[path])
			await settle()
			_check_driving("%s, after %d ticks" % [path, gap])
	var driver: NsPlayer = _node(1, "Driver")
	check(driver.interaction.get_seats()[0].release(driver))
	await exchange()
	_check_on_foot()


func test_a_driver_whose_car_is_freed_is_never_in_the_ground_on_its_client():
	await _start()
	for index in 2:
		_node(index, "Car/Seat").position.y = 0.0
	await exchange()
	var driver: NsPlayer = _node(1, "Driver")
	check(driver.global_position.y < -1.0, "most of the capsule is below the road")
	# The client loses the car while states that name the seat are still on their way.
	_node(0, "Car").free()
	_node(1, "Car").free()
	var lowest := 0.0
	for tick in 30:
		await ticks(1)
		lowest = minf(lowest, driver.global_position.y)
	check_near(lowest, 0.0, 0.01)
	check_agreed([_node(0, "Driver"), driver], 0.01)
	_check_on_foot()


func test_a_checkpoint_keeps_its_driver_whoever_reloads_first():
	await _start()
	var saved: PackedByteArray = _node(0, "Driver").save_state()
	for order in [[0, 1], [1, 0]]:
		for gap in [0, 30]:
			for index in order:
				roots[index].get_node("Level").free()
				place(roots[index], "Level", _level)
				if index == 0:
					check(_node(0, "Driver").load_state(saved))
				await ticks(gap)
			await settle()
			_check_driving("%s, %d ticks apart" % [order, gap])


func test_a_client_that_disconnects_while_it_reloads_frees_its_seat():
	await _start()
	roots[1].get_node("Level").free()
	await exchange()
	check(_node(0, "Driver").get_seat() != null)
	wires[1].close()
	await exchange()
	_check_on_foot()
