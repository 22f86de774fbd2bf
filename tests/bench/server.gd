extends "meter.gd"
## What a server with many players and bodies costs, and what it sends.

const CrowdPeer := preload("crowd_peer.gd")
## The side of the square that each player or body has to itself at the start, in metres.
const SPACING := 6.0
## Each body is kicked this often, in ticks, so that none comes to rest.
const KICK_PERIOD := 90
const SHORT_BUDGET := 32.0

var _random := RandomNumberGenerator.new()
var _crowd: CrowdPeer
var _bodies := []


func run(is_wanted: Callable):
	if not is_wanted.call("server"):
		return
	print("| Server | Tick, ms | Down, kB/s a client | Up, kB/s a client |\n|---|---|---|---|")
	var few: Vector3 = await _measure(13, 50, 0.0)
	_print_row("13 players and 50 bodies", few)
	var many: Vector3 = await _measure(128, 500, 0.0)
	_print_row("128 players and 500 bodies, no budget", many)
	_print_row("Times as much", many / few)
	_print_row(
		"The same with a budget of %d kB/s" % SHORT_BUDGET, await _measure(128, 500, SHORT_BUDGET)
	)


func _print_row(title: String, figures: Vector3):
	print("| %s | %.2f | %.1f | %.1f |" % [title, figures.x, figures.y, figures.z])


func _physics_process(_delta: float):
	if _bodies.is_empty():
		return
	_crowd.send_inputs()
	for index in range(Engine.get_physics_frames() % KICK_PERIOD, _bodies.size(), KICK_PERIOD):
		var kick := Vector3(_random.randfn(0, 2), 4, _random.randfn(0, 2))
		_bodies[index].linear_velocity = kick
		_bodies[index].angular_velocity = Vector3.UP.cross(kick)


## Returns the figures of one row.
func _measure(player_count: int, body_count: int, budget: float) -> Vector3:
	_random.seed = 1
	_crowd = CrowdPeer.new(player_count)
	var wire := MemoryPeer.new(CrowdPeer.REAL_CLIENT, _crowd)
	wire.tamper = _crowd.repeat.bind(wire)
	var link := NsLinkSimulator.new()
	link.peer = wire
	link.delay = CrowdPeer.ROUND_TRIP / 60.0
	var server := _open_peer(_crowd, player_count, body_count)
	var client := _open_peer(link, player_count, body_count)
	NsNetwork.of(server).snapshot_budget = budget
	await wait(WARM_UP)

	# 1. The real client walks as the others do, and what it sends is counted.
	_crowd.plan_inputs(4 * (WARM_UP + MEASURED))
	_bodies = server.find_children("Body*", "", false, false)
	var own: KCC = client.get_node("Player0")
	for tick in WARM_UP + MEASURED:
		if tick == WARM_UP:
			wire.sent = 0
		own.add_look_rotation(Vector2(0, 0.04 * cos(tick * 0.02) + 0.01))
		own.set_input_direction(-own.global_basis.z)
		await wait(1)
	var up := wire.sent * 60.0 / MEASURED

	# 2. The server is timed alone.
	_crowd.replace_real_client()
	close_peer(client)
	_crowd.snapshot_bytes = 0
	var start := Engine.get_physics_frames()
	var tick_time: float = await frame_time()
	var down := _crowd.snapshot_bytes * 60.0 / (Engine.get_physics_frames() - start) / player_count
	var last: KCC = server.get_node("Player%d" % (player_count - 1))
	if last.velocity.length() < 1.0 or NsNetwork.of(server).get_refusal_count() > 0:
		push_error("the server does not take the stand-ins' inputs")

	_bodies = []
	wire.tamper = Callable()
	close_peer(server)
	return Vector3(tick_time, down, up) / 1000.0


func _open_peer(peer: MultiplayerPeer, player_count: int, body_count: int) -> Node:
	var world := open_peer(peer, [Level.ground(400.0)])
	for index in player_count:
		var player := KCC.new()
		player.name = "Player%d" % index
		player.controller_peer = CrowdPeer.REAL_CLIENT + index
		player.position = _place(index, player_count, player_count + body_count)
		world.add_child(player)
	for index in body_count:
		var body := Level.crate(
			10.0, _place(index, body_count, player_count + body_count) + Vector3.ONE
		)
		body.name = "Body%d" % index
		body.add_child(NsNetworkBody.new())
		world.add_child(body)
	return world


## Spreads `count` things over a square that has room for `total`.
func _place(index: int, count: int, total: int) -> Vector3:
	var columns := ceili(sqrt(count))
	var cell := Vector3(index % columns, 0, floorf(index / float(columns))) / columns
	return (cell - Vector3(0.5, 0, 0.5)) * sqrt(total) * SPACING
