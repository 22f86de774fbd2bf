## Connects a server and its clients in one process, over ENet or WebSocket, for [method
## NsTest.peers].

const ADDRESS := "127.0.0.1"
const CONNECT_LIMIT_MSEC := 10_000


## Returns the root node of each peer, the server's first, once all of them have connected.
static func connect_all(test: Node, client_count: int, over_websocket: bool) -> Array:
	var all := _websocket_peers(client_count) if over_websocket else _enet_peers(client_count)
	var roots := []
	for index in all.size():
		roots.append(_add_root(test, "Client%d" % index if index else "Server", all[index]))
	var deadline := Time.get_ticks_msec() + CONNECT_LIMIT_MSEC
	while roots.any(func(root): return root.multiplayer.get_peers().size() < client_count):
		if Time.get_ticks_msec() > deadline:
			test.test_runner.fault("the peers did not connect")
			break
		# ENet runs in real time, while the test's frames run as fast as they can.
		OS.delay_msec(1)
		await test.get_tree().process_frame
	return roots


static func _enet_peers(client_count: int) -> Array:
	var all := [_new_peer()]
	all[0].create_server(0, maxi(client_count, 1))
	for index in client_count:
		all.append(_new_peer())
		all[-1].create_client(ADDRESS, all[0].host.get_local_port(), 0, 0, 0, free_port())
	return all


static func _websocket_peers(client_count: int) -> Array:
	var probe := TCPServer.new()
	probe.listen(0, ADDRESS)
	var port := probe.get_local_port()
	probe.stop()
	var all := [WebSocketMultiplayerPeer.new()]
	all[0].create_server(port, ADDRESS)
	for index in client_count:
		all.append(WebSocketMultiplayerPeer.new())
		all[-1].create_client("ws://%s:%d" % [ADDRESS, port])
	return all


static func _new_peer() -> ENetMultiplayerPeer:
	var peer := ENetMultiplayerPeer.new()
	peer.set_bind_ip(ADDRESS)
	return peer


## Returns a UDP port that is not in use. An ENet client needs one, because it uses its bind address
## only when it is also given a port.
static func free_port() -> int:
	var probe := PacketPeerUDP.new()
	probe.bind(0, ADDRESS)
	var port := probe.get_local_port()
	probe.close()
	return port


static func _add_root(test: Node, root_name: String, peer: MultiplayerPeer) -> SubViewport:
	var root := SubViewport.new()
	root.name = root_name
	root.own_world_3d = true
	test.add(root)
	var api := SceneMultiplayer.new()
	var tree := test.get_tree()
	tree.set_multiplayer(api, root.get_path())
	api.multiplayer_peer = peer
	test.test_runner.clean_ups.append(tree.set_multiplayer.bind(null, root.get_path()))
	return root
