extends NetworkTest
## Joining, leaving, and finding the same node on each peer.

const WALKER := """
extends KCC
func _physics_process(_delta):
	set_input_direction(Vector3.RIGHT if position.x < 3.0 else Vector3.ZERO)
"""


func _level() -> Node3D:
	var level := Node3D.new()
	place(level, "Ground", Level.ground)
	place(level, "Host", player.bind(0))
	return level


## Gives each root a spawner, and returns what the server's spawns for each peer, on every peer.
func _spawn_players(all_roots: Array) -> Array:
	var script := script_from(WALKER)
	for root in all_roots:
		place(root, "Ground", Level.ground)
		var spawner := MultiplayerSpawner.new()
		spawner.spawn_path = ^".."
		spawner.spawn_function = func(peer):
			var kcc := player(0, Vector3.ZERO, script.new())
			kcc.name = str(peer)
			kcc.controller_peer = peer
			return kcc
		place(root, "Spawner", func(): return spawner)
	var ids := all_roots.map(func(root): return root.multiplayer.get_unique_id())
	for peer in ids:
		all_roots[0].get_node("Spawner").spawn(peer)
	return ids


func _check_spawned(all_roots: Array, ids: Array):
	for peer in ids:
		var copies := all_roots.map(func(root): return root.get_node(str(peer)))
		check_between(copies[0].position.x, 3.0, 4.0)
		check_agreed(copies, 0.01, "player %d" % peer)


## Passes simulated time slowly enough for a real socket to keep up.
func _real_seconds(duration: float):
	for tick in roundi(duration * 60):
		OS.delay_msec(1)
		await ticks(1)


func test_a_spawner_and_one_script_serve_the_host_and_its_clients():
	await serve()
	var ids := _spawn_players(roots)
	await seconds(4.0)
	_check_spawned(roots, ids)


func test_the_same_works_over_enet():
	var all_roots := await peers(2)
	var ids := _spawn_players(all_roots)
	await _real_seconds(4.0)
	_check_spawned(all_roots, ids)


func test_the_same_works_over_websocket():
	var all_roots := await peers(2, true)
	var ids := _spawn_players(all_roots)
	await _real_seconds(4.0)
	_check_spawned(all_roots, ids)
	all_roots[1].multiplayer.multiplayer_peer.close()
	await _real_seconds(0.5)
	all_roots[0].multiplayer.multiplayer_peer.close()
	await _real_seconds(0.5)


func test_the_multiplayer_authority_is_the_default_controller():
	await serve()
	everywhere("Ground", Level.ground)
	var copies := everywhere("Player", script_from(WALKER).new)
	for kcc in copies:
		kcc.set_multiplayer_authority(id(2))
	await seconds(4.0)
	check(copies[0].position.x > 3.0)
	check_agreed(copies, 0.01)
	check_eq(copies.map(func(kcc): return kcc.is_controlled_here()), [false, false, true])


func test_a_client_that_loads_the_level_late_sees_where_things_are():
	await serve(0)
	var level := place(roots[0], "Level", _level)
	level.get_node("Host").teleport(Vector3(7, 0, 1))
	level.get_node("Host").jump()
	await seconds(2.0)
	join()
	await seconds(1.0)
	var copy: KCC = place(roots[1], "Level", _level).get_node("Host")
	var signals := [record(copy.teleported), record(copy.jumped), record(copy.landed)]
	await settle()
	check_near(copy.position, Vector3(7, 0, 1), 0.005)
	check_eq(signals, [[], [], []], "nothing is announced again")


func test_a_client_that_loads_the_level_first_is_bound_when_the_server_has_it():
	await serve(1)
	var copy: KCC = place(roots[1], "Level", _level).get_node("Host")
	await settle()
	place(roots[0], "Level", _level).get_node("Host").position.x = 4.0
	await settle()
	check_near(copy.position.x, 4.0, 0.005)


func test_changing_the_level_starts_afresh():
	await serve(1)
	var levels := everywhere("Level", _level)
	levels[0].get_node("Host").position.x = 4.0
	await settle()
	for index in 2:
		levels[index].free()
		levels[index] = place(roots[index], "Level", _level)
		await seconds(0.4)
	levels[0].get_node("Host").position.z = -2.0
	await settle()
	check_near(levels[1].get_node("Host").position, Vector3(0, 0, -2), 0.005)


func test_a_reparented_node_keeps_its_identity():
	await serve(1)
	var levels := everywhere("Level", _level)
	var copies := levels.map(func(level): return level.get_node("Host"))
	await settle()
	copies[0].reparent(roots[0])
	await ticks(2)
	copies.append(place(join(), "Level", _level).get_node("Host"))
	copies.append(place(join(), "Host", player.bind(0)))
	copies[0].position.x = 4.0
	await settle()
	check_agreed(copies, 0.005)


func test_a_node_that_only_a_client_has_runs_there():
	await serve(1)
	place(roots[1], "Ground", Level.ground)
	var kcc := place(roots[1], "Puppet", player.bind(1, Vector3.UP))
	await settle()
	check(kcc.is_on_floor())


func test_a_client_can_connect_again():
	await serve(1)
	everywhere("Ground", Level.ground)
	var copies := everywhere("Player", player.bind(1))
	await settle()
	copies[1].set_input_direction(Vector3.RIGHT)
	await seconds(0.5)
	links[1].close()
	await seconds(0.5)
	check_near(copies[0].velocity, Vector3.ZERO, 0.001, "its inputs are neutral")
	links[1].peer = MemoryPeer.new(9, wires[0])
	roots[1].multiplayer.multiplayer_peer = null
	roots[1].multiplayer.multiplayer_peer = links[1]
	copies[0].controller_peer = 9
	await settle()
	check_agreed(copies, 0.001)
	check(copies[1].is_controlled_here())


func test_a_client_that_freezes_is_back_in_step_a_second_after_waking():
	await serve()
	everywhere("Ground", Level.ground)
	var copies := everywhere("Player", player.bind(1))
	await settle()
	copies[1].set_input_direction(Vector3.RIGHT)
	await seconds(1.0)
	links[1].loss = 1.0
	copies[1].process_mode = PROCESS_MODE_DISABLED
	await seconds(0.5 + delay / 2.0)
	check_eq(copies[0].data.input_direction, Vector3.ZERO, "neutral within half a second")
	await seconds(1.5)
	links[1].loss = loss
	copies[1].process_mode = PROCESS_MODE_INHERIT
	await seconds(1.0)
	var predicted := [network(1).get_tick(), copies[1].position]
	await ticks(predicted[0] - network(0).get_tick())
	check_near(copies[0].position, predicted[1], 0.1)
	check_near(copies[0].velocity.x, 5.0, 0.01)


func test_a_client_carries_on_when_the_server_quits():
	await serve(1)
	var levels := everywhere("Level", _level)
	await settle()
	wires[0].close()
	levels[0].free()
	await seconds(0.5)
	var kcc: KCC = levels[1].get_node("Host")
	kcc.set_input_direction(Vector3.RIGHT)
	await seconds(1.0)
	check(kcc.position.x > 4.0, "it is its own server now")
	check_eq(network(1).get_round_trip(), 0.0)


func test_peers_with_different_tick_rates_say_so():
	delay = 1.0
	loss = 0.0
	await serve(1)
	expect_error("runs 60 physics ticks a second, and this peer 30")
	expect_error("runs 30 physics ticks a second, and this peer 60")
	var found := [record(network(0).mismatch_found), record(network(1).mismatch_found)]
	# All peers share one rate here, so it is changed while each greeting is on its way.
	await seconds(0.2)
	await set_tick_rate(30)
	await seconds(0.6)
	await set_tick_rate(60)
	await seconds(3.0)
	check_eq([found[0].size(), found[1].size()], [1, 1])
	check_eq([found[0][0][0], found[1][0][0]], [id(1), id(0)])


func test_the_network_node_is_one_for_each_api_and_hidden():
	await serve(1)
	var first := network(0)
	check(network(0) == first)
	check(network(0) != network(1) and network(0) != NsNetwork.of(self))
	check_eq(roots[0].get_child_count(), 0)
	check_eq(roots[0].get_node("NsNetwork").get_multiplayer_authority(), 1)
	expect_error("needs a node in the tree")
	check_eq(NsNetwork.of(null), null)
	expect_error("get one from NsNetwork.of")
	check_eq(NsNetwork.new().get_correction_count(), 0)


func test_a_players_own_character_stops_when_the_server_quits():
	await serve(1)
	everywhere("Ground", Level.ground)
	var kcc: KCC = everywhere("Player", player.bind(1))[1]
	await settle()
	kcc.set_input_direction(Vector3.RIGHT)
	await seconds(0.5)
	wires[0].close()
	await seconds(0.5)
	check_eq(kcc.velocity, Vector3.ZERO)
	kcc.controller_peer = 1
	kcc.set_input_direction(Vector3.LEFT)
	await seconds(0.5)
	check_near(kcc.velocity, Vector3.LEFT * 5.0, 0.01)


func test_a_character_whose_signals_are_blocked_can_be_freed():
	await serve(1)
	var levels := everywhere("Level", _level)
	place(roots[0], "Other", player.bind(0))
	await settle()
	levels[0].get_node("Host").set_block_signals(true)
	levels[0].get_node("Host").free()
	await seconds(0.5)
	check(roots[0].get_node("Other").is_on_floor())


func test_using_driving_and_loading_late_work_over_websocket():
	var all_roots := await peers(2, true)
	var load_level := func(root: Node):
		var village := Village.level()
		Village.put(village, "Player", Village.player(), Vector3(18.2, 0, 0))
		Village.put(village, "Car", Village.car(), Vector3(20, 0.7, 0))
		root.add_child(village)
		return village
	var villages := all_roots.slice(0, 2).map(load_level)
	for path in ["Player", "Player/Interaction"]:
		villages[0].get_node(path).controller_peer = all_roots[1].multiplayer.get_unique_id()
	await _real_seconds(1.5)
	villages[1].get_node("Player").use()
	await _real_seconds(1.0)
	villages[1].get_node("Car").throttle = 1.0
	await _real_seconds(2.0)
	villages[1].get_node("Player").get_out()
	await _real_seconds(5.0)
	villages.append(load_level.call(all_roots[2]))
	await _real_seconds(1.5)
	check(villages[0].get_node("Car").position.z < -3.0, "it was driven")
	for path in ["Player", "Car"]:
		check_agreed(villages.map(func(village): return village.get_node(path)), 0.01, path)


func test_a_player_who_is_slow_to_hear_of_being_kicked_causes_no_error():
	var all_roots := await peers(1)
	var ids := _spawn_players(all_roots)
	await _real_seconds(0.5)
	var client: MultiplayerPeer = all_roots[1].multiplayer.multiplayer_peer
	all_roots[1].multiplayer.multiplayer_peer = OfflineMultiplayerPeer.new()
	all_roots[0].multiplayer.multiplayer_peer.disconnect_peer(ids[1])
	await _real_seconds(0.5)
	check(ids[1] in all_roots[0].multiplayer.get_peers(), "it has not answered")
	client.close()
