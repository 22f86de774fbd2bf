extends "seat_rig.gd"
## Every way into or out of a seat leaves the character, the slot and the vehicle in agreement.

const ORDERS := [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]]
## A seat that names no node in its action, and moves the character itself.
const OWN_SEAT := """extends StaticBody3D
func take(user, place): user.attach_to(get_node(place))
func leave(user): if user and user.is_inside_tree(): user.detach(position + Vector3.LEFT * 2)
"""


func test_a_character_that_is_moved_away_gives_up_the_car():
	var ways := {
		teleport = func(): pawn.teleport(FAR_AWAY),
		detach = func(): pawn.detach(FAR_AWAY),
		position = func(): pawn.position = FAR_AWAY,
	}
	for way in ways:
		await build_and_board()
		key(KEY_W)
		await ticks(3)
		var vacated := record(seat.drive.vacated)
		ways[way].call()
		await ticks(1)
		key(KEY_W, false)
		check_on_foot(way)
		check_empty(way)
		await hold(key, KEY_E)
		check_eq(vacated, [[pawn]], way)
		check_near(pawn.position, FAR_AWAY, 0.2, way)


func test_attaching_to_the_seats_node_takes_the_car_from_whoever_has_it():
	await build()
	var other: NsPlayer = make(FIRST_PERSON, FAR_AWAY)
	other.controller_peer = KCC.CONTROLLER_AI
	level.add_child(other)
	other.attach_to(seat.drive.seat)
	check_eq([seat.driver, car.controller_peer], [other, NsVehicle.CONTROLLER_AI])
	pawn.attach_to(seat.drive.seat)
	check_driving()
	await seconds(0.3)
	check(other.get_seat() == null and other.is_on_floor() and other.visual.visible)


func test_a_second_seat_frees_the_first():
	await build_and_board()
	var first := [car, seat]
	car = place(level, "Second", make.bind(CAR, FAR_AWAY))
	seat = car.get_node("DriverSeat")
	pawn.attach_to(seat.drive.seat)
	check_driving()
	check_eq([first[0].controller_peer, first[1].driver], [NsVehicle.CONTROLLER_NONE, null])
	pawn.attach_to(place(level, "Stretcher", Marker3D.new))
	check_empty()
	check_eq(camera_of(pawn), pawn.camera)


func test_the_driver_stands_when_any_part_of_the_seat_goes():
	for path in [".", "DriverSeat", "DriverSeat/Drive", "DriverSeat/Feet"]:
		for way in ["free", "queue_free", "remove"]:
			await build_and_board()
			var node := car.get_node(path)
			var parent := node.get_parent()
			if way == "remove":
				parent.remove_child(node)
			else:
				node.call(way)
			await seconds(0.2)
			check_standing(path + " " + way)
			check_empty(path + " " + way)
			if way == "remove":
				pawn.teleport(FAR_AWAY)
				parent.add_child(node)
				await ticks(2)
				check_on_foot(path + " put back")


func test_a_driver_that_is_removed_comes_back_on_foot():
	for is_moved in [false, true]:
		await build_and_board()
		level.remove_child(pawn)
		await ticks(2)
		check_empty()
		if is_moved:
			pawn.position = FAR_AWAY
		level.add_child(pawn)
		await seconds(0.2)
		check_standing()
		check_empty()
		check_near(pawn.position.x, FAR_AWAY.x if is_moved else -seat.exit_distance, 0.05)


func test_a_change_of_parent_keeps_the_seat():
	await build_and_board()
	var holder := place(level, "Holder", Node3D.new)
	for move in [[pawn, holder], [car, holder], [pawn, car], [car, level], [pawn, level]]:
		move[0].reparent(move[1])
		await ticks(2)
		check_driving(str(move))
	var first := car
	car = place(level, "Second", make.bind(CAR, FAR_AWAY))
	car.get_node("DriverSeat").free()
	seat.reparent(car, false)
	await ticks(2)
	check_driving()
	check_eq(first.controller_peer, NsVehicle.CONTROLLER_NONE)
	await hold(key, KEY_E, 0.2)
	check_standing()


func test_a_disabled_seat_keeps_its_driver_and_lets_it_out():
	for change in [["enabled", false], ["process_mode", PROCESS_MODE_DISABLED]]:
		await build_and_board()
		seat.set(change[0], change[1])
		await ticks(2)
		check_driving(change[0])
		await hold(key, KEY_E, 0.2)
		check_standing(change[0])
		check_empty(change[0])


func test_a_driver_that_is_switched_off_rides_along_and_does_not_drive():
	for property in ["active", "input_enabled"]:
		await build_and_board()
		pawn.set(property, false)
		car.teleport(Transform3D(Basis(), FAR_AWAY))
		await hold(key, KEY_W, 0.5)
		check_near(car.position, FAR_AWAY, 0.05, property)
		check_near(pawn.position, seat.drive.seat.global_position, 0.01, property)
		pawn.set(property, true)
		check_driving(property)


func test_the_car_and_the_view_follow_the_drivers_controller():
	await build_and_board()
	key(KEY_W)
	await ticks(2)
	pawn.controller_peer = KCC.CONTROLLER_AI
	await ticks(2)
	check_eq([car.controller_peer, car.throttle], [NsVehicle.CONTROLLER_AI, 0.0])
	key(KEY_W, false)
	pawn.controller_peer = 1
	check_driving()
	await hold(key, KEY_E, 0.2)
	check_on_foot()


func test_a_checkpoint_loads_in_any_order_into_the_running_level_or_a_fresh_one():
	await build()
	var standing := _save()
	await board()
	car.teleport(Transform3D(Basis(), FAR_AWAY))
	await ticks(2)
	var seated := _save()
	for order in ORDERS:
		_load(standing, order)
		await ticks(2)
		check_standing(str(order))
		check_empty(str(order))
		check_near(pawn.position, BEHIND, 0.01)
		for is_fresh in [false, true]:
			if is_fresh:
				await build()
			_load(seated, order)
			check_driving(str(order))
			await ticks(2)
			check_near(pawn.position, FAR_AWAY, 1.0)
	await hold(key, KEY_E, 0.2)
	check_standing()


func test_the_characters_state_alone_says_who_sits():
	await build_and_board()
	var seated := _save()
	await build()
	_load(seated, [0, 1])
	await ticks(2)
	check_empty()
	_load(seated, [2])
	check_driving()
	car.free()
	_load(seated, [2])
	await seconds(0.2)
	check_standing("with no car to sit in")


func test_a_checkpoint_loads_before_the_level_is_ready():
	await build_and_board()
	var state := pawn.save_state()
	level.free()
	level = Node3D.new()
	level.name = "Level"
	var loader := place(level, "Loader", Node.new)
	loader.ready.connect(func(): check(pawn.load_state(state)))
	car = place(level, "Car", make.bind(CAR))
	seat = car.get_node("DriverSeat")
	pawn = place(level, "Player", make.bind(FIRST_PERSON))
	add(level)
	await ticks(2)
	check_driving()


func test_a_checkpoint_of_the_first_release_loads_seated():
	var viewport := SubViewport.new()
	viewport.own_world_3d = true
	await build(add(viewport))
	var sample: Dictionary = preload("seated_0_1_0.json").data
	_load([sample.level, sample.car, sample.player].map(Marshalls.base64_to_raw), [0, 1, 2])
	await ticks(2)
	check_driving()
	check_near(pawn.position, Vector3(10, 0, 0), 1.0)


func test_a_seat_that_a_game_scripts_itself_follows_teleports_and_loads():
	await build()
	var actions := _add_own_seats()
	check(pawn.interaction.interact(actions[1].get_parent(), &"right").succeeded)
	var seated := pawn.save_state()
	pawn.teleport(FAR_AWAY)
	check_eq([pawn.position, actions[1].get_users()], [FAR_AWAY, []])

	await build()
	var standing := pawn.save_state()
	actions = _add_own_seats()
	pawn.load_state(seated)
	check_eq([pawn.get_seat().name, pawn.interaction.get_seats()], [&"Right", [actions[1]]])
	pawn.load_state(standing)
	check_near(pawn.position, BEHIND, 0.01)
	check_on_foot()
	pawn.load_state(seated)
	await hold(key, KEY_E, 0.2)
	check_standing()


func test_a_load_does_not_make_a_driver_of_a_character_that_rides_elsewhere():
	await build()
	var actions := _add_own_seats()
	pawn.attach_to(place(level.get_node("Bench"), "Roof", Marker3D.new))
	pawn.load_state(pawn.save_state())
	check_eq(pawn.get_seat().name, &"Roof")
	check_eq(actions.map(func(action): return action.get_users()), [[], []])


func test_every_peer_follows_a_teleport_a_load_and_a_new_controller():
	var copies := await board_online()
	var cars: Array = copies[0]
	var drivers: Array = copies[1]
	var seated: PackedByteArray = drivers[0].save_state()
	drivers[0].teleport(FAR_AWAY)
	await settle()
	_check_peers(cars, drivers, NsVehicle.CONTROLLER_NONE)
	check_eq(camera_of(cars[1]), drivers[1].camera)

	drivers[0].load_state(seated)
	var late := join()
	place(late, "Ground", Level.ground)
	cars.append(place(late, "Car", make.bind(CAR)))
	drivers.append(place(late, str(id(1)), make.bind(THIRD_PERSON)))
	await settle()
	_check_peers(cars, drivers, id(1))
	drivers[0].controller_peer = id(2)
	await settle()
	_check_peers(cars, drivers, id(2))

	wires[2].close()
	await settle()
	_check_peers(cars, drivers, NsVehicle.CONTROLLER_NONE)
	for driver in drivers:
		check_near(driver.position.y, 0.0, 0.01)


## `peer` drives, or nobody sits.
func _check_peers(cars: Array, drivers: Array, peer: int):
	var is_seated := peer != NsVehicle.CONTROLLER_NONE
	for index in cars.size():
		var copy: NsDriverSeat = cars[index].get_node("DriverSeat")
		var driver: KCC = drivers[index]
		var message := "peer %d, driven by %d" % [index, peer]
		check_eq(cars[index].controller_peer, peer, message)
		check_eq(copy.driver, driver if is_seated else null, message)
		check_eq(
			[driver.get_seat() != null, not driver.visual.visible], [is_seated, is_seated], message
		)
		check_eq(copy.is_reading_input(), id(index) == peer, message)
		check(id(index) != peer or copy.is_ancestor_of(camera_of(copy)), message)


## A bench beside the player, with an action for each of its two places.
func _add_own_seats() -> Array:
	var bench := Level.box(Vector3(1, 0.4, 0.4), BEHIND + Vector3(0, 0.2, 1.5))
	bench.set_script(script_from(OWN_SEAT))
	var actor := place(bench, "Use", NsInteractableActor.new)
	for side in ["Left", "Right"]:
		place(bench, side, Marker3D.new)
		var action := place(actor, side, NsInteractionAction.new)
		action.keep_slot = true
		action.occupied.connect(bench.take.bind(side))
		action.vacated.connect(bench.leave)
	place(level, "Bench", func(): return bench)
	return actor.get_children()


func _save() -> Array:
	return [NsInteractableActor.save_level(level), car.save_state(), pawn.save_state()]


## Loads the states with these numbers: 0 is the level's, 1 the car's and 2 the player's.
func _load(states: Array, order: Array):
	for index in order:
		if index == 0:
			check(NsInteractableActor.load_level(level, states[0]))
		else:
			check((car if index == 1 else pawn).load_state(states[index]))
