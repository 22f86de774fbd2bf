extends "rig.gd"
## The example scenes, and a door and a seat that are written in GDScript, played as a user would.


func test_the_door_opens_and_closes():
	var hands := player()
	var leaf: Node3D = _example("door").get_node("Leaf")
	await settle()
	check_eq([hands.get_option().title, hands.get_option().prompt_text], ["Door", "Open"])
	tap(hands)
	check_eq(hands.get_option().prompt_text, "Close")
	await seconds(0.5)
	check_near(leaf.rotation.y, PI / 2, 1e-4)
	check(hands.interact(leaf).succeeded)
	await seconds(0.5)
	check_near(leaf.rotation.y, 0.0, 1e-4)


func test_a_loaded_door_skips_its_swing():
	var leaf: Node3D = _example("door").get_node("Leaf")
	leaf.open = true
	var copy: Node3D = _example("door", Vector3(5, 0, 0)).get_node("Leaf")
	check(copy.get_node("Use").load_state(leaf.get_node("Use").save_state()))
	await settle()
	check_near(copy.rotation.y, PI / 2, 1e-4)
	check(leaf.rotation.y < 0.5)


func test_the_pickup_goes_into_a_pocket_that_has_room():
	add(Level.ground())
	var hands := with_pockets(player())
	var pickup := _example("pickup", Vector3(0, 0.05, -1.5))
	camera_of(hands).look_at(pickup.position)
	pawn_of(hands).items = ["rope", "plank"]
	await settle()
	tap(hands)
	await settle()
	check_eq(hands.get_option().prompt_text, "Take", "the pockets were full")
	pawn_of(hands).items = []
	tap(hands)
	tap(hands)
	await settle()
	check_eq([pawn_of(hands).items, is_instance_valid(pickup)], [["lockpick"], false])


func test_the_workbench_crafts_wears_and_is_repaired():
	var hands := with_pockets(player())
	var bench := _example("workbench", Vector3(0, 1, -2))
	await settle()
	check_eq(ids(hands.get_options()), ["craft", "inspect"])
	check_eq(hands.get_option().disabled_text, "Needs a plank")
	pawn_of(hands).items = ["plank"]
	hands.begin_interact()
	await seconds(1.5)
	check_eq(pawn_of(hands).items, ["plank", "lockpick"])
	check_eq(ids(hands.get_options()), ["craft", "repair", "inspect"])
	hands.cycle_action(-1)
	tap(hands)
	check_eq(bench.get_node("Note").text, "Wear: 1")
	hands.cycle_action(-1)
	for press in 5:
		tap(hands)
	check_eq(bench.wear, 0)


func test_the_lock_opens_to_the_right_pins():
	var hands := with_pockets(player())
	var chest := _example("lockpick", Vector3(0, 1.2, -2))
	var finished := record(hands.finished)
	await settle()
	tap(hands)
	pawn_of(hands).items = ["lockpick"]
	for pins in [[2, 3], ["2"], [2, 1, 3]]:
		tap(hands)
		pins.map(hands.send_data)
	var messages := finished.map(func(ending): return ending[0].message)
	check_eq(messages, ["Needs a lockpick", "The pick slipped", "The pick slipped", ""])
	await seconds(0.5)
	check_near(chest.get_node("Lid").rotation.x, -1.2, 1e-4)
	check(not hands.get_focus())


func test_two_helpers_revive_the_friend_in_half_the_time():
	var friend := _example("revive", Vector3(0, 0.3, -1.5))
	for place in [Vector3.ZERO, Vector3.LEFT]:
		with_pockets(user(place)).interact(friend)
	await ticks(119)
	check(friend.is_down)
	await ticks(1)
	check_eq([friend.is_down, friend.get_node("Use").enabled], [false, false])


func test_the_npc_opens_the_door_and_walks_through():
	add(Level.ground())
	var leaf: Node3D = add(load("res://addons/ns_gameplay/prefabs/door.tscn").instantiate())
	leaf.position = Vector3(-0.5, 0, -4)
	var uses := record(leaf.get_node("Use").interacted)
	var npc := _example("npc", Vector3.ZERO)
	await seconds(8.0)
	check_eq([uses, leaf.get_node("NsMechanism").is_open()], [[[npc, &"work"]], true])
	check(npc.position.z < -6.0, str(npc.position))
	check(not npc.get_node("Interaction").is_local_player())


func test_the_player_gets_into_the_car_drives_and_gets_out():
	add(Level.ground())
	var car := _example("vehicle_seat", Vector3(0, 0, -4))
	var driver := _example("player", Vector3.ZERO)
	driver.set_look_rotation(Vector2(-0.3, 0.0))
	await seconds(1.0)
	await _press(KEY_F, 0.1)
	check_near(driver.global_position, car.get_node("Seat").global_position, 0.01)
	check(car.is_controlled_here())
	await _press(KEY_W, 2.0)
	check(car.position.z < -7.0, str(car.position))
	check_near(driver.global_position, car.get_node("Seat").global_position, 0.3)
	await _press(KEY_SPACE, 4.0)
	await _press(KEY_X, 0.05)
	check_near(driver.global_position, car.get_node("Exit").global_position, 0.5)
	check_eq([car.is_controlled_here(), car.get_node("Use/Drive").get_users()], [false, []])


func test_in_the_showroom_the_keys_craft_a_pick_and_open_the_chest():
	var room := _example("showroom", Vector3.ZERO)
	var visitor: KCC = room.get_node("Player")
	visitor.teleport(Vector3(0, 0, 1))
	visitor.set_look_rotation(Vector2(-0.5, 0.0))
	await settle()
	await _press(KEY_F, 1.6)
	await _press(KEY_TAB, 0.1)
	check_eq(visitor.get_node("Interaction").get_option().action_id, &"repair")
	visitor.teleport(Vector3(-3, 0, 1))
	await settle()
	for key in [KEY_F, KEY_2, KEY_1, KEY_3]:
		await _press(key, 0.1)
	check_eq(room.get_node("Chest/Use/Pick").get_uses_left(), 0)


func _press(key: Key, duration: float):
	for is_down in [true, false]:
		var event := InputEventKey.new()
		event.physical_keycode = key
		event.pressed = is_down
		Input.parse_input_event(event)
		await seconds(duration if is_down else 0.05)


func _example(title: String, position := Vector3(0, 0, -2)) -> Node3D:
	var folder := "res://addons/ns_gameplay/examples/interaction"
	if title in ["door", "vehicle_seat"]:
		folder = "res://support/scenes"
	var scene: Node3D = load("%s/%s.tscn" % [folder, title]).instantiate()
	scene.position = position
	return add(scene)
