extends "rig.gd"
## Games copy, move, pool and free nodes while they are in use.


func test_a_copy_of_a_highlighted_object_has_its_own_overlay():
	var hands := player()
	var crate := thing()
	var mesh := mesh_of(crate)
	mesh.name = "Mesh"
	var dirt := StandardMaterial3D.new()
	mesh.material_overlay = dirt
	crate.highlight_material = StandardMaterial3D.new()
	await settle()
	check_eq([hands.get_focus(), mesh.material_overlay], [crate, crate.highlight_material])
	for node in crate.get_host().get_children():
		node.owner = crate.get_host()
	var packed := PackedScene.new()
	packed.pack(crate.get_host())
	for copy in [crate.get_host().duplicate(), packed.instantiate()]:
		copy.position.x = 5.0
		check_eq(add(copy).get_node("Mesh").material_overlay, dirt)
	crate.get_host().reparent(add(Node3D.new()))
	check_eq(mesh.material_overlay, crate.highlight_material, "the original keeps it")


func test_a_copy_refers_to_its_own_parts_and_master():
	var hands := player()
	var off_hand := NsInteractionComponent.new()
	off_hand.name = "OffHand"
	off_hand.master = hands
	off_hand.ignored_actors = [camera_of(hands)]
	pawn_of(hands).add_child(off_hand)
	view_of(hands).view_source = camera_of(hands)
	view_of(hands).component = hands
	var pawn := add(pawn_of(hands).duplicate())
	check_eq(pawn.get_node("OffHand").master, pawn.get_node("Interaction"))
	check_eq(pawn.get_node("OffHand").ignored_actors, [pawn.get_node("Camera3D")])
	check_eq(pawn.get_node("NsInteractionViewSensor").view_source, pawn.get_node("Camera3D"))
	check_eq(pawn.get_node("NsInteractionViewSensor").component, pawn.get_node("Interaction"))
	var lever := thing()
	lever.get_host().get_child(0).name = "Handle"
	action(lever, "Pull").part = lever.get_host().get_child(0)
	var copy := add(lever.get_host().duplicate())
	check_eq(copy.get_node("Use/Pull").part, copy.get_child(0))


func test_a_pickup_that_its_handler_frees_stays_gone_in_a_saved_level():
	var levels := [add(Node3D.new()), add(Node3D.new())]
	var coins := levels.map(func(level): return thing(AHEAD, SIZE, level))
	coins[0].interacted.connect(func(_user, _id): coins[0].get_host().queue_free())
	check(user().interact(coins[0]).succeeded)
	await settle()
	NsInteractableActor.load_level(levels[1], NsInteractableActor.save_level(levels[0]))
	await settle()
	check_eq(levels[1].get_child_count(), 0)


func test_a_synced_property_cannot_hide_objects_in_a_container():
	var chest := scripted_thing("var loot := [{item = Resource.new()}]\nvar ring := []")
	chest.synced_properties = ["loot", "ring"]
	chest.get_host().ring.append(chest.get_host().ring)
	expect_error("it must hold plain data", 2)
	chest.load_state(chest.save_state())
	check(chest.get_host().loot[0].item is Resource)
	chest.get_host().ring.clear()


func test_a_typed_container_is_saved_and_loaded():
	var chest := scripted_thing(
		"var loot: Array[String] = ['a']\nvar n: Dictionary[int, Color] = {1: Color.RED}"
	)
	chest.synced_properties = ["loot", "n"]
	var saved := chest.save_state()
	chest.get_host().loot.clear()
	chest.get_host().n.clear()
	chest.load_state(saved)
	check_eq([chest.get_host().loot, chest.get_host().n.size()], [["a"], 1])


func test_a_pickup_carried_by_its_user_can_be_dropped_and_taken_again():
	var hands := player()
	var crate := thing()
	var host: Node3D = crate.get_host()
	crate.interacted.connect(
		func(who, _id): host.reparent(who if host.get_parent() == self else self)
	)
	for parent in [pawn_of(hands), self, pawn_of(hands)]:
		await settle()
		if host.get_parent() == self:
			tap(hands)
		else:
			check(hands.interact(crate).succeeded)
		check_eq(host.get_parent(), parent)


func test_a_hold_survives_its_target_changing_parent():
	var hands := player()
	var lever := thing()
	hold(lever, 0.5)
	var finished := record(hands.finished)
	await settle()
	hands.begin_interact()
	await ticks(5)
	lever.get_host().reparent(add(Node3D.new()))
	await seconds(0.5)
	check_ended(finished, NsInteractionRun.REASON_NONE)


func test_a_hold_ends_when_its_action_moves_or_is_freed():
	var hands := player()
	var lever := thing()
	var other := thing(Vector3(4, 0, 0))
	for deed in [func(node): node.reparent(other), func(node): node.free()]:
		var pull := hold(lever, 0.5)
		var finished := record(hands.finished)
		await settle()
		hands.begin_interact()
		await ticks(5)
		deed.call(pull)
		await ticks(1)
		check_ended(finished, NsInteractionRun.REASON_TARGET_GONE)
	check_eq(other.get_action(&"hold").get_users(), [])


func test_a_pooled_object_is_offered_only_while_it_is_switched_on():
	var hands := player()
	var coin := thing()
	await settle()
	for mode in [PROCESS_MODE_DISABLED, PROCESS_MODE_INHERIT]:
		coin.get_host().process_mode = mode
		await settle()
		check_eq(hands.get_focus() == coin, mode == PROCESS_MODE_INHERIT)


func test_a_replaced_camera_is_the_view():
	var hands := player()
	var lever := thing(Vector3(2, 1.5, 0))
	add(Camera3D.new()).make_current()
	await settle()
	camera_of(hands).free()
	var camera := Camera3D.new()
	camera.position = EYE
	camera.rotation.y = -PI / 2
	pawn_of(hands).add_child(camera)
	await settle()
	check_eq(hands.get_focus(), lever)


func test_a_waiting_script_wakes_when_the_level_goes():
	var level: Node3D = add(Node3D.new())
	var hands := user(Vector3.ZERO, level)
	var lever := thing(AHEAD, SIZE, level)
	hold(lever, 5.0)
	get_tree().create_timer(0.1).timeout.connect(level.queue_free)
	var run: NsInteractionRun = await hands.interact(lever).wait()
	check_eq(run.status, run.STATUS_CANCELLED)


func test_lists_that_scripts_append_to_work():
	var hands := user()
	var lever := thing()
	var pull := action(lever, "Pull")
	pull.conditions.append(NsInteractionCondition.in_range(0.1))
	check_refused(hands.interact(lever, &"pull"), NsInteractionRun.REASON_OUT_OF_RANGE)
	var gone := add(Node3D.new())
	hands.ignored_actors.append(gone)
	gone.free()
	hands.add_ignored_actor(lever)
	check_refused(hands.interact(lever), NsInteractionRun.REASON_UNAVAILABLE)
	hands.remove_ignored_actor(lever)
	pull.conditions.append(null)
	pull.conditions.pop_front()
	check(hands.interact(lever).succeeded)


func test_a_condition_may_edit_the_list_that_it_is_in():
	var hands := user()
	var lever := thing()
	var pull := action(lever, "Pull")
	var clear := func():
		pull.conditions = []
		pull.reset()
		hands.tags = ["x"]
		return true
	pull.conditions = [NsInteractionCondition.from_callable(clear)]
	check(hands.interact(lever).succeeded)


func test_a_cooldown_runs_out_after_a_time_in_a_pool():
	var hands := user()
	var lever := thing()
	var pull := action(lever, "Pull", {cooldown = 0.5})
	hands.interact(lever)
	var host := lever.get_host()
	remove_child(host)
	await ticks(2)
	add(host)
	await seconds(0.6)
	check_eq(pull.get_cooldown_left(), 0.0)


func test_a_user_freed_as_it_sits_down_leaves_the_seat_empty():
	var hands := user()
	var chair := thing()
	var sit := action(chair, "Sit", {keep_slot = true})
	sit.occupied.connect(func(who): who.free())
	var vacated := record(sit.vacated)
	check(hands.interact(chair).succeeded)
	await settle()
	check_eq([vacated.size(), sit.get_users()], [1, []])
