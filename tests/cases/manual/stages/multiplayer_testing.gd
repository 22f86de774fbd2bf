extends "../enet_stage.gd"


func check_online(_subject: Object):
	var peer := ENetMultiplayerPeer.new()
	peer.set_bind_ip(Peers.ADDRESS)
	peer.create_server(0)
	server.multiplayer.multiplayer_peer = peer
	add_characters("Guard", Vector3.ZERO, KCC.CONTROLLER_AI)
	client_copy.port = peer.host.get_local_port()
	client_copy.join(Peers.ADDRESS)
	test.check(await wait_until(func(): return NsNetwork.of(client).get_round_trip() > 0.1))
