extends NetworkTest
## Sixteen clients of a dedicated server walk, drive and use things, while others take their places.

const Meter := preload("../bench/meter.gd")
const CLIENTS := 16
## These never leave, so that what a client hoards is not freed before it shows.
const STAYING := 8
const CARS := 4
const DOORS := 4
const MINUTES := 30
## Seventeen worlds share one thread.
const TICK_RATE := 30
## A client leaves and a new one joins this often, in seconds.
const TURNOVER := 20
## Memory is compared with what it was after this many minutes, when every buffer has its size.
const WARM_UP := 10

var _random := RandomNumberGenerator.new()
## For each client that is playing, by its place in `roots`: the name of what it is heading for.
var _goals := {}
var _counts := {joins = 0, doors = 0, rides = 0}


func test_memory_stays_flat_and_all_peers_agree():
	time_limit = INF
	_random.seed = 1
	await set_tick_rate(TICK_RATE)
	await serve(0)
	_load_level(roots[0])
	for index in DOORS:
		_on(0, "Door%d/Leaf/Use" % index).interacted.connect(_count.bind("doors").unbind(2))
	for index in CARS:
		_on(0, "Car%d/Use/Drive" % index).occupied.connect(_count.bind("rides").unbind(1))
	for client in CLIENTS:
		await _join()
	var memory := []
	for minute in MINUTES:
		for second in 60:
			await _play_a_second()
			if second % TURNOVER == 0:
				_leave(_goals.keys()[_random.randi_range(STAYING, CLIENTS - 1)])
				await _join()
		memory.append(snappedf(Meter.resident_bytes() / 1e6, 0.1))
		print("minute %d: %.1f MB, %s" % [minute + 1, memory[-1], _counts])
	check_near(memory[-1], memory[WARM_UP], 0.02 * memory[WARM_UP], "memory")
	check(_counts.doors > 100 and _counts.rides > 100, "they played")
	await _check_all_agree()


func _count(what: String):
	_counts[what] += 1


func _on(peer: int, path: String) -> Node:
	return roots[peer].get_node("Village/" + path)


func _load_level(root: Node):
	var village := Village.level()
	for index in DOORS:
		Village.put(
			village, "Door%d" % index, Village.DOOR.instantiate(), Vector3(-12, 0, 5 * index)
		)
	for index in CARS:
		Village.put(village, "Car%d" % index, Village.car(), Vector3(20 + 14 * index, 0.7, 0))
	var spawner := MultiplayerSpawner.new()
	spawner.name = "Spawner"
	spawner.spawn_path = ^".."
	spawner.spawn_function = _make_player
	village.add_child(spawner)
	root.add_child(village)


func _make_player(peer: int) -> Node:
	var kcc := Village.player()
	kcc.name = "Player%d" % peer
	kcc.set_multiplayer_authority(id(peer))
	return kcc


func _join():
	var peer := roots.size()
	_load_level(join())
	await ticks(2)
	_on(0, "Spawner").spawn(peer)
	_goals[peer] = _pick_goal()
	_count("joins")


func _leave(peer: int):
	_goals.erase(peer)
	_on(0, "Player%d" % peer).queue_free()
	leave(peer)


func _pick_goal() -> String:
	return ("Car%d" if _random.randf() < 0.4 else "Door%d") % (_random.randi() % 4)


func _play_a_second():
	for decision in 10:
		for peer in _goals:
			var kcc = roots[peer].get_node_or_null("Village/Player%d" % peer)
			if kcc and kcc.get_seat():
				_drive(kcc, kcc.get_seat().get_parent())
			elif kcc:
				_walk(kcc, peer)
		await seconds(0.1)


func _walk(kcc: Village.Player, peer: int):
	var goal: Vector3 = _on(peer, _goals[peer]).to_global(Vector3(-1.8, 0, 0.5))
	kcc.head_for(goal)
	if _random.randf() < 0.02:
		kcc.jump()
	if (goal - kcc.position).slide(Vector3.UP).length() < 0.5 or _random.randf() < 0.005:
		kcc.use()
		_goals[peer] = _pick_goal()


func _drive(kcc: Village.Player, car: NsVehicle):
	car.throttle = 0.5 if car.linear_velocity.length() < 6.0 else 0.0
	car.steer = 0.8
	if _random.randf() < 0.01:
		kcc.get_out()


func _check_all_agree():
	for peer in _goals:
		_on(peer, "Player%d" % peer).set_input_direction(Vector3.ZERO)
		_on(peer, "Player%d" % peer).get_out()
	await seconds(15.0)
	var peers := [0] + _goals.keys()
	var copies_of := func(path): return peers.map(_on.bind(path))
	for peer in _goals:
		check_agreed(copies_of.call("Player%d" % peer), 0.01, "player %d" % peer)
	for index in CARS:
		check_agreed(copies_of.call("Car%d" % index), 0.01, "car %d" % index)
	for index in DOORS:
		var doors: Array = copies_of.call("Door%d/Leaf" % index)
		check(doors.all(func(door): return door.open == doors[0].open), "door %d" % index)
