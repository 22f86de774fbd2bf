extends "interaction_rig.gd"
## The example scenes, played by clients with their own view sensors.


func test_the_showroom_is_played_online_and_a_late_joiner_finds_it_as_it_is():
	await serve()
	var rooms := roots.map(_showroom)
	var visitors := _copies(rooms, "Player1")
	var hands: NsInteractionComponent = visitors[1].get_node("Interaction")
	await settle()
	check_eq(_copies(rooms, "Player1/Camera").map(func(it): return it.current)[1], true)

	await _face(visitors, Vector3(-3, 0, 1), Vector3(-3, 0.4, -1))
	check_eq(hands.get_option().disabled_text, "Needs a lockpick")
	await _face(visitors, Vector3(-1.6, 0, 1), Vector3(-1.6, 0.05, 0))
	rig.tap(hands)
	await exchange()
	check_eq(visitors[0].items, ["plank", "lockpick"])

	await _face(visitors, Vector3(-3, 0, 1), Vector3(-3, 0.4, -1))
	check(
		hands.get_option().enabled, "the server knows of the lockpick, though the client does not"
	)
	rig.tap(hands)
	[2, 1, 3].map(hands.send_data)
	await exchange()

	await _face(visitors, Vector3(0, 0, 1), Vector3(0, 0.5, -1))
	hands.begin_interact()
	await seconds(1.5)
	await exchange()
	check_eq(rig.ids(hands.get_options()), ["craft", "repair", "inspect"])
	hands.select_action(&"inspect")
	rig.tap(hands)
	check_eq(values(_copies(rooms, "Workbench/Note"), &"text"), ["", "Wear: 1", ""])

	await _face(visitors, Vector3(2.6, 0, 1), Vector3(2.6, 0.3, -1))
	hands.begin_interact()
	await seconds(4.0)
	await exchange()

	rooms.append(_showroom(join()))
	await settle()
	for room in rooms:
		var seen := [room.get_node("Friend").is_down, room.get_node("Workbench").wear]
		check_eq(seen + [room.has_node("Pickup")], [false, 1, false], str(room.get_path()))
		check_near(room.get_node("Chest/Lid").rotation.x, -1.2, 1e-4)
		check_near(absf(room.get_node("Door").rotation.y), PI / 2, 1e-4, "the NPC opened it")


func test_a_press_counts_as_a_client_runs_into_reach_but_not_with_its_back_turned():
	await serve()
	var rooms := roots.map(_showroom)
	var visitors := _copies(rooms, "Player1")
	var hands: NsInteractionComponent = visitors[1].get_node("Interaction")
	var endings := record(hands.finished)
	_copies(rooms, "Npc").map(func(npc): npc.free())
	await settle()
	visitors[0].get_node("Interaction").check_aim = true
	await _face(visitors, Vector3(-6, 0, 3), Vector3(-6, 1.6, -3))
	visitors[1].set_input_direction(Vector3.FORWARD)
	await hands.focus_changed
	rig.tap(hands)
	visitors[1].set_input_direction(Vector3.ZERO)
	await exchange()
	check_eq(reasons(endings), [NsInteractionRun.REASON_NONE])
	check_eq(answers(_copies(rooms, "Door/NsMechanism"), &"is_open"), [true, true, true])

	await _face(visitors, Vector3(-6, 0, -1.5), Vector3(-6, 1.6, 9))
	hands.set_targets([rooms[1].get_node("Door")])
	rig.tap(hands)
	await seconds(1.5)
	check_eq(reasons(endings)[1], NsInteractionRun.REASON_LOOKED_AWAY)


func test_one_player_drives_the_car_and_another_takes_over_and_disconnects():
	await serve()
	var rooms := roots.map(_showroom)
	var cars := _copies(rooms, "Car")
	var seats := _copies(rooms, "Car/DriverSeat/Drive")
	await settle()
	var jumps := [0.0, 0.0, 0.0]
	var places := values(cars, &"global_position")
	get_tree().process_frame.connect(_note_jumps.bind(cars, places, jumps))
	for index in [1, 2]:
		var drivers := _copies(rooms, "Player%d" % index)
		await _get_in(drivers, cars)
		check_eq(answers(cars, &"is_controlled_here"), [false, index == 1, index == 2])
		check_eq(answers(drivers, &"get_seat"), _copies(rooms, "Car/DriverSeat/Feet"))
		var start: Vector3 = cars[0].position
		cars[index].throttle = 0.5
		await seconds(2.5)
		check(cars[0].position.distance_to(start) > 3.0)
		for peer in 3:
			var seat: Vector3 = cars[peer].get_node("DriverSeat/Feet").global_position
			check_near(drivers[peer].global_position, seat, 0.01 + cars[0].speed / 60.0)
		if index == 1:
			check(seats[1].release(drivers[1]))
			await exchange()
			check_eq(answers(drivers, &"get_seat"), [null, null, null])
			await seconds(12.0)
			check_agreed(drivers, 0.01)
	# It changed hands at over 4 m/s, where a switch of time without easing would jump by a metre.
	check(jumps.max() < 0.05, str(jumps))
	wires[2].close()
	await exchange()
	for peer in 2:
		check_eq(seats[peer].get_users(), [])
		check_eq(cars[peer].controller_peer, NsVehicle.CONTROLLER_NONE)
		check(not rooms[peer].get_node("Player2").get_seat())
	check_eq(cars[0].throttle, 0.0)


func test_a_client_that_loads_the_level_late_sees_all_that_the_host_did():
	await serve(0)
	var rooms := [_showroom(roots[0], [0])]
	var host: KCC = rooms[0].get_node("Player0")
	var hands: NsInteractionComponent = host.get_node("Interaction")
	rooms[0].get_node("Npc").free()
	for title in ["Door", "Pickup", "Car"]:
		var target: Node3D = rooms[0].get_node(title)
		host.teleport(Vector3(target.global_position.x - 1.5, 0, target.global_position.z + 1.0))
		await ticks(3)
		check(hands.interact(target).succeeded, title)
	rooms[0].get_node("Car").get_wheels()[0].detach_wheel()
	join()
	await settle()
	rooms.append(_showroom(roots[1], [0]))
	var actors: Array = rooms[1].find_children("Use", "", true, false)
	var replays := records(actors, &"interacted")
	var leaf: Node3D = rooms[1].get_node("Door")
	while not leaf.get_node("NsMechanism").is_open():
		await ticks(1)
	await ticks(3)
	check_near(absf(leaf.rotation.y), PI / 2, 1e-4, "with no swing")
	await settle()
	var car: NsVehicle = rooms[1].get_node("Car")
	check(not rooms[1].has_node("Pickup"))
	check_eq(rooms[1].get_node("Player0").get_seat(), car.get_node("DriverSeat/Feet"))
	check_eq(car.get_node("DriverSeat/Drive").get_users(), [rooms[1].get_node("Player0")])
	check_eq(values(car.get_wheels(), &"detached"), [true, false, false, false])
	check_eq([actors.size(), counts(replays).max()], [5, 0])


## The showroom with a player for each of these peers. The test steers them, and the car.
func _showroom(root: Node, players := [1, 2]) -> Node:
	var room: Node = (
		load("res://addons/ns_gameplay/examples/interaction/showroom.tscn").instantiate()
	)
	room.get_node("Player").free()
	var seat: Node = room.get_node("Car/DriverSeat")
	seat.ready.connect(seat.set_physics_process.bind(false))
	for index in players:
		var visitor: KCC = place(room, "Player%d" % index, _player_scene().instantiate)
		visitor.controller_peer = id(index)
		visitor.position = Vector3(2.0 * index, 0, 4)
		visitor.ready.connect(visitor.set_physics_process.bind(false))
	root.add_child(room)
	return room


func _player_scene() -> PackedScene:
	return load("res://addons/ns_gameplay/examples/interaction/player.tscn")


func _copies(rooms: Array, path: String) -> Array:
	return rooms.map(func(room): return room.get_node(path))


## The server puts a player at `position`, and its client looks at `target`.
func _face(copies: Array, position: Vector3, target: Vector3):
	copies[0].teleport(position)
	await exchange()
	var line := target - position - Vector3(0, 1.6, 0)
	var look := Vector2(asin(line.normalized().y), atan2(-line.x, -line.z))
	copies[copies[0].controller_peer - 1].set_look_rotation(look)
	await exchange()


## A client walks up to the car from its left, and presses when the prompt shows.
func _get_in(drivers: Array, cars: Array):
	var place_of_car: Vector3 = cars[0].position * Vector3(1, 0, 1)
	await _face(drivers, place_of_car + Vector3.LEFT * 6.0, place_of_car + Vector3.DOWN)
	var driver: KCC = drivers[drivers[0].controller_peer - 1]
	driver.set_input_direction(Vector3.RIGHT)
	await driver.get_node("Interaction").focus_changed
	rig.tap(driver.get_node("Interaction"))
	driver.set_input_direction(Vector3.ZERO)
	await settle()


## Keeps the largest difference between a frame's step and what the car's velocity accounts for.
func _note_jumps(cars: Array, places: Array, jumps: Array):
	for peer in cars.size():
		var step: float = cars[peer].global_position.distance_to(places[peer])
		jumps[peer] = maxf(jumps[peer], absf(step - cars[peer].local_velocity.length() / 60.0))
		places[peer] = cars[peer].global_position
