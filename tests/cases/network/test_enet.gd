extends NetworkTest
## ENet drops unreliable packets by itself. It keeps real time, so these tests pace their ticks.

const Peers := preload("../../runner/peers.gd")
const UdpRelay := preload("../../support/udp_relay.gd")
const OPEN_THROTTLE := 32.0

var _server := ENetMultiplayerPeer.new()
var _client := ENetMultiplayerPeer.new()
var _relay: UdpRelay


## Lets ticks pass, each in at least 10 ms of real time. `each` is called before every one.
func _pace(count: int, each := Callable()):
	for tick in count:
		if each:
			each.call()
		if _relay:
			_relay.poll()
		OS.delay_msec(10)
		await ticks(1)


func _add_side(title: String, peer: MultiplayerPeer, is_simulated: bool):
	var link := NsLinkSimulator.new()
	link.delay = 0.0
	link.jitter = 0.0
	link.loss = 0.0
	link.peer = peer if is_simulated else null
	roots.append(Peers._add_root(self, title, link if is_simulated else peer))
	NsNetwork.of(roots[-1])


## Starts a server, and only then connects a client through the relay. Returns its character.
func _connect(is_simulated: bool, max_channels := 0, out_bandwidth := 0) -> Array:
	_server.set_bind_ip(Peers.ADDRESS)
	_server.create_server(0, 4, max_channels)
	_add_side("Server", _server, is_simulated)
	await ticks(5)
	_relay = UdpRelay.new(_server.host.get_local_port())
	_client.set_bind_ip(Peers.ADDRESS)
	_client.create_client(Peers.ADDRESS, _relay.get_port(), 0, 0, out_bandwidth, Peers.free_port())
	_add_side("Client", _client, is_simulated)
	everywhere("Ground", Level.ground)
	var copies := everywhere("Player", player.bind(_client.get_unique_id() - 1))
	while roots.any(func(root): return root.multiplayer.get_peers().is_empty()):
		await _pace(1)
	await _pace(20)
	return copies


func _ends() -> Array:
	return [_client.get_peer(1), _server.get_peer(_client.get_unique_id())]


func _throttles() -> Array:
	return _ends().map(func(end): return end.get_statistic(ENetPacketPeer.PEER_PACKET_THROTTLE))


## ENet measures the round trip with reliable packets, such as a game's own RPCs.
func _chat():
	roots[0].multiplayer.send_bytes([1], 0)
	roots[1].multiplayer.send_bytes([1], 1)


func _check_throttle_when_the_round_trip_rises(is_simulated: bool):
	await _connect(is_simulated)
	await _pace(20, _chat)
	_relay.delay = 60
	var lowest := [OPEN_THROTTLE]
	var watch := func():
		_chat()
		lowest[0] = minf(lowest[0], _throttles().min())
	await _pace(60, watch)
	check_eq(lowest[0], OPEN_THROTTLE)


func test_nothing_is_dropped_when_the_round_trip_rises():
	await _check_throttle_when_the_round_trip_rises(false)


func test_nothing_is_dropped_under_a_link_simulator():
	await _check_throttle_when_the_round_trip_rises(true)


func test_every_jump_reaches_a_server_that_has_max_channels():
	# The throttle opens again after a second or two, unless the client has a limit of its own.
	var copies := await _connect(false, 2, 100_000)
	for tick in 400:
		if _throttles()[0] < OPEN_THROTTLE:
			break
		await _pace(1)
	check(_throttles()[0] < OPEN_THROTTLE, "the engine shuts the throttle")
	var jumps := record(copies[0].jumped)
	environment(copies[0]).gravity = 60.0
	environment(copies[1]).gravity = 60.0
	for jump in 3:
		copies[1].jump()
		await _pace(40)
	check_eq(jumps.size(), 3)
