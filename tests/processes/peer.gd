extends NsTest
## One process of a game over ENet. The server runs the script of the game, and has the clients
## call their own methods with [method on].

signal answered(value)

const ADDRESS := "127.0.0.1"

## On the server: each client's id, by its part in the game.
var clients := {}

var _port := int(OS.get_cmdline_user_args()[0])


func _init():
	name = "Game"


func listen():
	var peer := ENetMultiplayerPeer.new()
	peer.set_bind_ip(ADDRESS)
	check_eq(peer.create_server(_port), OK)
	multiplayer.multiplayer_peer = peer


## Connects over a bad link, and returns once the server has gone.
func play(part: String):
	var peer := ENetMultiplayerPeer.new()
	peer.set_bind_ip(ADDRESS)
	peer.create_client(ADDRESS, _port, 0, 0, 0, preload("../runner/peers.gd").free_port())
	var link := NsLinkSimulator.new()
	link.peer = peer
	link.delay = 0.15
	link.jitter = 0.02
	link.loss = 0.05
	link.seed = part.hash()
	multiplayer.multiplayer_peer = link
	await multiplayer.connected_to_server
	_introduce.rpc_id(1, part)
	await multiplayer.server_disconnected


## Calls a method on a client, and returns its result.
func on(part: String, method: String, arguments := []):
	start_on(part, method, arguments)
	return await answered


## The same, for a caller that will await [signal answered] itself.
func start_on(part: String, method: String, arguments := []):
	_perform.rpc_id(clients[part], method, arguments)


## Waits for a condition, for ten seconds at most.
func until(condition: Callable, what: String):
	for tick in 600:
		if condition.call():
			break
		await ticks(1)
	check(condition.call(), what)


@rpc("any_peer", "reliable")
func _introduce(part: String):
	clients[part] = multiplayer.get_remote_sender_id()
	# ENet drops unreliable packets by itself when a busy machine makes the round trip vary.
	multiplayer.multiplayer_peer.get_peer(clients[part]).throttle_configure(5000, 32, 0)


@rpc("authority", "reliable")
func _perform(method: String, arguments: Array):
	_answer.rpc_id(1, await callv(method, arguments))


@rpc("any_peer", "reliable")
func _answer(value):
	answered.emit(value)
