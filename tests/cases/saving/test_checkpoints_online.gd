extends "rig.gd"


func test_a_load_on_the_server_reaches_every_client_and_a_late_joiner():
	await serve(2)
	var yards := everywhere("Yard", YARD.instantiate)
	var yard: Yard = yards[0]
	await settle()
	yard.get_node("Thief/Hands").interact(yard.get_node("Coin/Use"))
	yard.get_node("Driver").attach_to(yard.get_node("Rig/Truck/Seat").drive.seat)
	var crates := yards.map(func(copy): return copy.drop_crate("Dropped", Vector3(-20, 1, 0)))
	await seconds(2.0)
	var saved := NsWorld.save(yard)

	yard.get_node("Thief/Hands").interact(yard.get_node("Key/Use"))
	yard.get_node("Driver").teleport(Vector3(50, 0, 50))
	yard.get_node("Rig/Truck").teleport(Transform3D(Basis.IDENTITY, Vector3(-50, 0, 0)))
	for index in yards.size():
		crates[index].queue_free()
		yards[index].drop_crate("Later", Vector3(-25, 1, 0))
	await seconds(2.0)
	check(not yards[1].has_node("Key"))

	check(NsWorld.load(yard, saved))
	await seconds(2.0)
	yards.append(place(join(), "Yard", YARD.instantiate))
	await seconds(3.0)
	for copy in yards:
		var expected := {"Key": true, "Coin": false, "Dropped": true, "Later": false}
		for path in expected:
			check_eq(copy.has_node(path), expected[path], "%s on %s" % [path, copy.get_path()])
		check_eq(copy.get_node("Rig/Truck/Seat").driver, copy.get_node("Driver"))
	for path in Yard.BODIES + ["Key", "Driver"]:
		check_agreed(yards.map(func(copy): return copy.get_node(path)), 0.05, path)
	check_near(yard.get_node("Rig/Truck").position.x, 0.0, 0.05)


func test_a_pickup_that_comes_back_can_be_taken_by_a_client():
	await serve(1)
	var yards := everywhere("Yard", YARD.instantiate)
	yards[0].get_node("Thief").controller_peer = id(1)
	await settle()
	var saved := NsWorld.save(yards[0])
	var hands: NsInteractionComponent = yards[1].get_node("Thief/Hands")
	for turn in 2:
		hands.set_targets([yards[1].get_node("Key/Use")])
		await ticks(2)
		hands.begin_interact()
		hands.end_interact()
		await seconds(1.5)
		check(not yards[0].has_node("Key") and not yards[1].has_node("Key"))
		check(NsWorld.load(yards[0], saved))
		await seconds(2.0)
	check_eq(yards[0].used, ["key", "key"])


func test_a_client_keeps_playing_its_character_after_a_load():
	await serve(1)
	var yards := everywhere("Yard", YARD.instantiate)
	var copies := yards.map(func(yard): return yard.get_node("Jumper"))
	copies[0].controller_peer = id(1)
	await settle()
	var saved := NsWorld.save(yards[0])
	copies[1].set_input_direction(Vector3.LEFT)
	await seconds(2.0)
	copies[1].set_input_direction(Vector3.ZERO)
	await seconds(1.0)
	check(NsWorld.load(yards[0], saved))
	await seconds(1.0)
	check_near(copies[1].position, Vector3(-30, 0, 30), 0.02)
	copies[1].set_input_direction(Vector3.BACK)
	await seconds(1.0)
	check(copies[0].position.z > 32.0)


func test_a_client_can_neither_save_nor_load():
	await serve(1)
	var yards := everywhere("Yard", YARD.instantiate)
	await settle()
	expect_error("call this on the server", 2)
	check(NsWorld.save(yards[1]).is_empty())
	check(not NsWorld.load(yards[1], NsWorld.save(yards[0])))


func test_a_spawner_s_node_comes_back_once_even_in_the_frame_in_which_it_was_freed():
	await serve(1)
	var yards := everywhere("Yard", _yard_with_spawner)
	await settle()
	var crate: Node = yards[0].drop_crate("Dropped", Vector3(-20, 1, 0))
	await seconds(1.0)
	var saved := NsWorld.save(yards[0])
	crate.queue_free()
	check(NsWorld.load(yards[0], saved))
	await seconds(2.0)
	check(yards[1].has_node("Dropped"))
	yards[0].get_node("Dropped").queue_free()
	await seconds(2.0)
	check(not yards[1].has_node("Dropped"))


func test_a_playback_on_the_server_sends_its_clients_nothing():
	await serve(1)
	var yards := everywhere("Yard", _yard_with_spawner)
	var recorder := NsRecorder.new()
	yards[0].add_child(recorder)
	recorder.start()
	yards[0].drop_crate("Dropped", Vector3(-20, 1, 0))
	await settle()
	var view := place(roots[0], "View", SubViewport.new)
	view.own_world_3d = true
	var playback: NsPlayback = place(view, "Playback", NsPlayback.new)
	playback.root = place(view, "Copy", _yard_with_spawner)
	check_eq(playback.open_bytes(recorder.get_last(1.0)), OK)
	await seconds(1.0)
	check(playback.root.has_node("Dropped"))


func _yard_with_spawner() -> Node:
	var yard := YARD.instantiate()
	var spawner := MultiplayerSpawner.new()
	spawner.spawn_path = ^".."
	spawner.add_spawnable_scene(CRATE_FILE)
	yard.add_child(spawner, true)
	return yard
