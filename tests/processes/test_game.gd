extends "peer.gd"
## A listen server and three clients, each a process of its own, in real time on a bad link.

const PLAYERS := ["First", "Second"]

var _village: Node3D


func test_server():
	listen()
	_load_level()
	while clients.size() < 3:
		await ticks(1)
	for part in PLAYERS:
		_node(part).controller_peer = clients[part]
		_node(part + "/Interaction").controller_peer = clients[part]
	await seconds(2.0)
	await _both_run_and_jump_for_a_minute()
	await _a_frozen_client_catches_up()
	await _a_late_client_sees_what_the_host_has_done()
	await _the_players_take_turns_at_the_wheel()
	multiplayer.multiplayer_peer.close()


func test_first_client():
	_load_level()
	await play("First")
	var before: Vector3 = _node("First").position
	await seconds(0.5)
	_node("First").controller_peer = KCC.CONTROLLER_AUTHORITY
	_node("First").set_input_direction(Vector3.LEFT)
	await seconds(1.0)
	check(_node("First").position.x < before.x - 3.0, "it carries on when the server has quit")


func test_second_client():
	_load_level()
	await play("Second")


func test_late_client():
	await play("Late")


func _both_run_and_jump_for_a_minute():
	for part in PLAYERS:
		start_on(part, "_run_about", [part])
	for part in PLAYERS:
		await answered
	await seconds(2.0)
	await _check_agreed(PLAYERS, 0.01)


func _a_frozen_client_catches_up():
	var path := {}
	var note := func(): path[NsNetwork.of(self).get_tick() - 1] = _node("First").position
	get_tree().physics_frame.connect(note)
	var predicted: Array = await on("First", "_freeze")
	await until(func(): return predicted[0] in path, "the predicted tick comes")
	get_tree().physics_frame.disconnect(note)
	check_near(path.get(predicted[0], Vector3.INF), predicted[1], 0.1, "a second after waking")


func _a_late_client_sees_what_the_host_has_done():
	var host: Village.Player = _node("Host")
	for target in ["Door", "Coin", "Van"]:
		host.teleport(_node(target).position.slide(Vector3.UP) + Vector3(-1.8, 0, 0.5))
		await seconds(0.3)
		host.use()
	await seconds(0.3)
	_node("Van/RearLeft").detach_wheel()
	check_eq(host.items.size(), 1)
	await on("Late", "_arrive_late")


func _the_players_take_turns_at_the_wheel():
	var car: NsVehicle = _node("Car")
	for part in PLAYERS:
		var start := car.position
		await on(part, "_get_in", [part, car.to_global(Vector3(-1.8, 0, 0))])
		check_eq(car.controller_peer, clients[part])
		await on(part, "_drive")
		check(car.position.distance_to(start) > 5.0, part + " has driven")
		await _check_agreed(["Car"], 0.02)
		if part == "First":
			await on(part, "_get_out", [part])
			await until(
				func(): return car.controller_peer == NsVehicle.CONTROLLER_NONE, "it is parked"
			)
	multiplayer.multiplayer_peer.disconnect_peer(clients.Second)
	await until(func(): return _node("Car/Use/Drive").get_users().is_empty(), "the seat is free")
	check_eq(car.controller_peer, NsVehicle.CONTROLLER_NONE)


func _check_agreed(titles: Array, tolerance: float):
	for part in PLAYERS:
		for title in titles:
			var there: Vector3 = await on(part, "_position_of", [title])
			check_near(there, _position_of(title), tolerance, "%s on %s" % [title, part])


func _load_level():
	_village = Village.level()
	for title in ["Host"] + PLAYERS:
		Village.put(_village, title, Village.player(), Vector3.ZERO)
	Village.put(_village, "Door", Village.DOOR.instantiate(), Vector3(-20, 0, 0))
	Village.put(_village, "Coin", Village.PICKUP.instantiate(), Vector3(-20, 0.3, 10))
	Village.put(_village, "Van", Village.car(), Vector3(-20, 0.7, 20))
	Village.put(_village, "Car", Village.car(), Vector3(20, 0.7, 10))
	add(_village)


func _node(path: String) -> Node:
	return _village.get_node_or_null(path)


func _position_of(title: String) -> Vector3:
	return _node(title).global_position


func _run_about(part: String):
	var kcc: Village.Player = _node(part)
	var corrections := record(NsNetwork.of(self).corrected)
	await ticks(1)
	kcc.set_input_direction(Vector3.FORWARD)
	await ticks(1)
	check(kcc.position.z < 0.0, "input acts on its own tick")
	var highest := 0.0
	for tick in 3600:
		kcc.head_for(Vector3(sin(tick * 0.03) * 3.0, 0, 9.0 * signf(sin(tick * 0.012))))
		if tick % 131 == part.length():
			kcc.jump()
		highest = maxf(highest, kcc.position.y * int(kcc.is_on_floor()))
		await ticks(1)
	kcc.set_input_direction(Vector3.ZERO)
	check(highest > 1.4, "it climbed")
	var large := corrections.filter(func(it): return it[0].distance > 0.001)
	print("corrections above 1 mm in 1200 snapshots: ", large.size())
	check(large.size() <= 12, str(large))


## Returns a tick, and where the character is predicted to be at its end.
func _freeze() -> Array:
	_node("First").set_input_direction(Vector3.RIGHT)
	await seconds(1.0)
	OS.delay_msec(2000)
	await frames(2)
	await seconds(1.0)
	_node("First").set_input_direction(Vector3.ZERO)
	return [NsNetwork.of(self).get_tick() - 1, _node("First").position]


func _arrive_late():
	_load_level()
	var replayed := [record(_node("Door/Leaf/Use").interacted), record(_node("Van/Use").interacted)]
	await until(func(): return _node("Door/Leaf").open, "the door is open")
	await until(func(): return _node("Coin") == null, "the coin is gone")
	await until(func(): return _node("Host").get_seat() == _node("Van/Seat"), "the host sits")
	await until(func(): return _node("Van/RearLeft").detached, "the wheel is off")
	check_eq(replayed, [[], []])


func _get_in(part: String, door: Vector3):
	var kcc: Village.Player = _node(part)
	for tick in 1200:
		kcc.head_for(door)
		if (door - kcc.position).slide(Vector3.UP).length() < 0.2:
			break
		await ticks(1)
	kcc.set_input_direction(Vector3.ZERO)
	await seconds(0.5)
	kcc.use()
	await until(_node("Car").is_controlled_here, "it has the wheel")


func _drive():
	var car: NsVehicle = _node("Car")
	car.throttle = 1.0
	await seconds(2.5)
	car.throttle = 0.0
	car.handbrake = 1.0
	await until(func(): return car.linear_velocity.length() < 0.01, "it stops")
	await seconds(1.5)


func _get_out(part: String):
	_node(part).get_out()
	await until(func(): return _node(part).get_seat() == null, "it is out")
