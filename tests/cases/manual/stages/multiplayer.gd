extends "../enet_stage.gd"


func make_node(title: String) -> Node:
	return Node3D.new() if title == "Players" else super(title)


func check_online(host: Object):
	host.port = 0  # The system chooses a free one.
	host.host()
	client_copy.port = server.multiplayer.multiplayer_peer.host.get_local_port()
	client_copy.join(Peers.ADDRESS)
	var guest_name := str(client.multiplayer.get_unique_id())
	if not test.check(await wait_until(func(): return client_copy.players.get_child_count() == 2)):
		return
	var guest: KCC = client_copy.players.get_node(guest_name)
	var on_server: KCC = host.players.get_node(guest_name)
	test.check(await wait_until(guest.is_controlled_here))
	var has_jumped := func():
		guest.jump()
		return on_server.position.y > 0.3
	test.check(await wait_until(has_jumped), "the guest's input reaches the server")
	client.multiplayer.multiplayer_peer.close()
	test.check(await wait_until(func(): return host.players.get_child_count() == 1))
