extends "meter.gd"
## Whether a cost grows with the size of the level, while the work that is asked for stays the same.

const Levels := preload("levels.gd")
const Movers := preload("movers.gd")
const PLAYER := preload("res://addons/ns_gameplay/prefabs/first_person_player.tscn")
const OURS := Movers.Make.OURS
const ROUNDS := 3
## A few movers make a short frame, so many frames are timed.
const TICKS := 1800
## The walkers follow each other round a circle of this radius, in metres.
const ROUTE_RADIUS := 9.0
const FEW := 2
const MANY := 200
## The side of a chunk, in cubes.
const COLUMNS := 25
## Each row has its title, and the number of walkers or nothing.
const ROWS := {
	chunk = ["walking on one body of 625 boxes", FEW],
	server_chunk = ["walking on the same, made on the server", FEW],
	tiles = ["walking on 625 static bodies", FEW],
	town = ["walking in a GridMap of 1,300 cells", FEW],
	terrain = ["walking on 80,000 triangles", FEW],
	crowded_terrain = ["walking on 80,000 triangles", MANY],
	areas = ["walking among 100 areas", FEW],
	gravity = ["walking among 100 gravity areas", FEW],
	providers = ["walking among 100 processor providers", FEW],
	car = ["A car on one body of 625 boxes"],
	assist = ["A player with aim assist on one body of 625 boxes"],
	sight = ["The same, with an actor in focus"],
	usable_chunk = ["The same, with the body itself in focus"],
	actors = ["A player among 500 actors"],
	synced = ["A server and a client with 500 actors that have a synced property"],
	replay = ["A character's rollback among 100 moving bodies"],
}

## The nodes that this script moves or steers in each tick.
var _walkers := []
var _flyers := []


class Lamp:
	extends StaticBody3D
	var is_lit := false


func run(is_wanted: Callable):
	var rows := ROWS.keys().filter(func(row): return is_wanted.call("scaling/" + row))
	if rows.is_empty():
		return
	print("| Work | µs a tick | On ten times the level | Over Godot's | The same at ten times |")
	print("|---|---|---|---|---|")
	for row: String in rows:
		if ROWS[row].size() == 1:
			var usual: float = await call("_" + row, 1)
			var large: float = await call("_" + row, 10)
			print("| %s | %.0f | %.2f | | |" % [ROWS[row][0], usual, large / usual])
		else:
			await _print_race(row)


func _physics_process(delta: float):
	for walker in _walkers:
		var turn_back := (5.0 / ROUTE_RADIUS - Movers.TURN) * delta
		walker.heading = walker.heading.rotated(Vector3.UP, turn_back)
	for index in _flyers.size():
		_flyers[index].position = Vector3(20 + index, 5, sin(Engine.get_physics_frames() * delta))


func _print_race(row: String):
	var usual: Array = await _race(row, 1)
	var large: Array = await _race(row, 10)
	var title := "%d %s" % [ROWS[row][1], ROWS[row][0]]
	var ratios := [large[0] / usual[0], usual[0] / usual[1], large[0] / large[1]]
	print("| %s | %.0f | %.2f | %.2f | %.2f |" % ([title, usual[0]] + ratios))


## The best frames with our walkers and with the engine's, who take turns on one level.
func _race(row: String, multiple: int) -> Array:
	var count: int = ROWS[row][1]
	var world := open([_level(row, multiple)])
	var costs := [INF, INF]
	for turn in ROUNDS:
		for make in [OURS, Movers.Make.ENGINE]:
			var walkers := range(count).map(func(index): return _walker(row, make, index))
			walkers.map(world.add_child)
			if count == FEW and row != "town":
				_walkers = walkers
			costs[make] = minf(costs[make], await frame_time(TICKS if count == FEW else MEASURED))
			_walkers = []
			if walkers.any(func(walker): return walker.position.y < -3.0):
				push_error("%s: a walker has fallen" % row)
			for walker in walkers:
				walker.free()
	world.free()
	return costs


func _level(row: String, multiple: int) -> Node3D:
	match row:
		"chunk":
			return Levels.chunk(COLUMNS, multiple)
		"server_chunk":
			return Levels.chunk_on_server(COLUMNS, multiple)
		"tiles":
			return Levels.tiles(roundi(COLUMNS * sqrt(multiple)))
		"town":
			return Levels.town(roundi(64 * sqrt(multiple)))
		"terrain", "crowded_terrain":
			return Levels.terrain(roundi(200 * sqrt(multiple)))
	return Levels.field(100 * multiple, 6.0, _area.bind(row))


func _area(place: Vector3, row: String) -> Area3D:
	var area := Level.area(Vector3.ONE * 2.0, place + Vector3.UP * 1.1)
	if row == "gravity":
		area.gravity_space_override = Area3D.SPACE_OVERRIDE_REPLACE
	elif row == "providers":
		var provider := KCCProcessorProvider.new()
		provider.processors = [KCCGravityProcessor.new()]
		area.add_child(provider)
	return area


## A few walkers share the wide circle. Many, and those in the town, each have a small one.
func _walker(row: String, make: Movers.Make, index: int) -> Node3D:
	var outward := Vector3.RIGHT.rotated(Vector3.UP, TAU * index / FEW)
	var walker := Movers.walker(make, Vector3.UP.cross(outward))
	walker.position = outward * ROUTE_RADIUS
	if row == "town":
		walker.position = Vector3(5 - 8 * index, 0, -1)
	elif row == "crowded_terrain":
		walker.position = Vector3(index % 15 - 7, 0, floorf(index / 15.0) - 7) * 12.0
	if row.ends_with("terrain"):
		walker.position.y = Levels.height_at(walker.position.x, walker.position.z) + 0.1
	return walker


func _car(multiple: int) -> float:
	var car := Movers.car(OURS)
	car.position.y = 1.0
	var world := open([Levels.chunk(COLUMNS, multiple, 3.0), car])
	var cost: float = await _best_frame()
	if car.position.y < -1.0 or car.linear_velocity.length() < 4.0:
		push_error("the car is not driving on the chunk")
	world.free()
	return cost


func _assist(multiple: int) -> float:
	return await _player_cost([Levels.chunk(COLUMNS, multiple)], false)


func _sight(multiple: int) -> float:
	return await _player_cost([Levels.chunk(COLUMNS, multiple), _lamp(Vector3.FORWARD * 2)], true)


## The player stands before a wall that is part of the chunk.
func _usable_chunk(multiple: int) -> float:
	var chunk := Levels.chunk(COLUMNS, multiple)
	chunk.add_child(Level.collider(Vector3(1, 4, 1)))
	chunk.get_child(-1).position = Vector3(0, 2, -2)
	chunk.add_child(NsInteractableActor.new())
	return await _player_cost([chunk], true)


func _actors(multiple: int) -> float:
	var off_the_player := func(place): return _lamp(place + Vector3.RIGHT)
	return await _player_cost([Levels.field(484 * multiple, 4.0, off_the_player)], false)


func _player_cost(level: Array, has_focus: bool) -> float:
	var player: KCC = PLAYER.instantiate()
	var world := open(level + [player])
	var cost: float = await _best_frame()
	var component: Node = player.find_children("*", "NsInteractionComponent")[0]
	if has_focus != (component.get_focus() != null):
		push_error("the player's focus is %s" % component.get_focus())
	world.free()
	return cost


func _lamp(place: Vector3) -> Lamp:
	var lamp := Lamp.new()
	lamp.position = place + Vector3.UP * 1.6
	lamp.add_child(Level.collider(Vector3.ONE * 0.4))
	lamp.add_child(NsInteractableActor.new())
	lamp.get_child(1).name = "Actor"
	lamp.get_child(1).synced_properties = ["is_lit"]
	return lamp


func _synced(multiple: int) -> float:
	var make_level := func():
		var level := Levels.field(500 * multiple, 4.0, _lamp)
		level.name = "Level"
		return [level]
	var worlds := _open_game(make_level, 0.0)
	await wait(4 * WARM_UP)
	var cost: float = await _best_frame()
	worlds[0].get_node("Level/Thing1").is_lit = true
	await wait(4 * WARM_UP)
	if not worlds[1].get_node("Level/Thing1").is_lit:
		push_error("the client does not follow the server")
	_close_game(worlds)
	return cost


## The server pushes the client's character in each tick, so each snapshot starts a rollback.
func _replay(multiple: int) -> float:
	var make_level := func():
		var kcc := KCC.new()
		kcc.name = "Player"
		kcc.controller_peer = 2
		return [Level.ground(), kcc]
	var worlds := _open_game(make_level, 4.0 / 60.0)
	await wait(2 * WARM_UP)
	# The bodies start over the character's head, so that the client's collision scene holds them.
	var bodies := range(100 * multiple).map(func(_index): return AnimatableBody3D.new())
	for body in bodies:
		body.add_child(Level.collider(Vector3.ONE * 0.1))
		body.position.y = 3.0
		worlds[1].add_child(body)
	await wait(2)
	_flyers = bodies
	await wait(WARM_UP + MEASURED)
	# Reading each moving body once is no part of the replay, so that is done as the server sends.
	worlds[0].multiplayer.multiplayer_peer.tamper = func(packet):
		NsCollision.refresh()
		return [packet]
	var times := []
	for tick in 2 * MEASURED:
		worlds[0].get_node("Player").add_external_velocity(Vector3.RIGHT * sin(tick))
		await wait(1)
		times.append(NsNetwork.of(worlds[1]).get_last_replay_time() * 1e6)
	if NsCollision.get_body_count() < bodies.size():
		push_error("the client has forgotten the bodies")
	_flyers = []
	_close_game(worlds)
	times.sort()
	return times[MEASURED]


## The worlds of a server and of a client, each with the nodes that `make_level` returns.
func _open_game(make_level: Callable, delay: float) -> Array:
	var wire := MemoryPeer.new(1)
	var link := NsLinkSimulator.new()
	link.peer = MemoryPeer.new(2, wire)
	link.delay = delay
	var worlds := [open_peer(wire, []), open_peer(link, [])]
	for world in worlds:
		make_level.call().map(world.add_child)
	return worlds


func _close_game(worlds: Array):
	close_peer(worlds[1])
	close_peer(worlds[0])


func _best_frame() -> float:
	var best := INF
	for turn in ROUNDS:
		best = minf(best, await frame_time(TICKS))
	return best
