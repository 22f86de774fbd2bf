extends "rig.gd"
## What every class of the system must stand.


func test_a_null_or_freed_node_is_gone_and_cannot_be_added():
	var hands: NsInteractionComponent = player()
	var view: NsInteractionViewSensor = view_of(hands)
	var seat: NsInteractionAction = action(thing(), "Sit")
	expect_error("it needs a node", 8)
	for is_null in [true, false]:
		var gone: Node = null if is_null else Node.new()
		if gone:
			gone.free()
		hands.add_target(gone, &"")
		hands.add_ignored_actor(gone)
		check(not NsInteractableActor.load_level(gone, NsInteractableActor.save_level(gone)))
		hands.remove_target(gone, &"")
		hands.remove_ignored_actor(gone)
		check(not seat.release(gone) and not hands.query_option(gone))
		check(not view.is_part_in_view(gone, 0.0) and hands.explain(gone, &""))
		check_refused(hands.interact(gone, &""), NsInteractionRun.REASON_TARGET_GONE)
		var reason := hands.try_start(&"wave", gone, 0.0).reason
		check_eq(reason, 0 if is_null else NsInteractionRun.REASON_TARGET_GONE)


func test_what_is_no_node_is_reported():
	var hands := user()
	expect_error("interact() cannot take Door")
	expect_error("target cannot be 5")
	expect_error("conditions cannot be 5")
	check(not hands.interact("Door").succeeded)
	check(not hands.try_start(&"eat", 5, 0.0).succeeded)
	check(not hands.try_start(&"eat", null, 0.0, 5).succeeded)


func test_a_part_of_another_object_is_reported():
	expect_error("must belong to the action's actor")
	action(thing(), "Pull", {part = thing(EYE).get_host()})
	await settle()


func test_the_target_of_a_refused_run_is_the_host_too():
	var lever := thing(AHEAD * 9)
	var hands := user()
	check_eq(hands.interact(lever).target, lever.get_host())
	check_eq(hands.try_start(&"point", lever, 0.0).target, lever)


func test_a_list_with_a_stranger_in_it_is_refused():
	var hands := user()
	var pull := action(thing(), "Pull", {conditions = [NsInteractionCondition.alive(), null]})
	expect_error("conditions cannot hold 5")
	expect_error("ignored_actors cannot hold 5")
	pull.set("conditions", [5])
	hands.set("ignored_actors", [self, 5])
	check_eq([pull.conditions.size(), hands.ignored_actors.size()], [2, 0])


func test_nodes_outside_the_tree_answer_without_errors():
	var level := Node3D.new()
	var hands := player(Vector3.ZERO, level)
	var lever := thing(AHEAD, SIZE, level)
	var pull := action(lever, "Pull")
	for visit in 2:
		tap(hands)
		hands.cycle_action(1)
		hands.interrupt()
		hands.set_targets([lever])
		check_refused(hands.interact(lever), NsInteractionRun.REASON_INACTIVE)
		check_eq(hands.explain(lever), "the component is not in the tree")
		check(not hands.get_focus() and not hands.query_option(lever) and not pull.release(hands))
		check(not view_of(hands).is_part_in_view(lever))
		check_eq([lever.get_host(), lever.get_action(&"pull")], [lever.get_parent(), pull])
		add(level)
		await settle()
		check(hands.interact(lever).succeeded)
		remove_child(level)
	level.free()


func test_a_copy_has_the_settings_and_none_of_the_state():
	var lever := thing()
	var pull := action(
		lever, "Pull", {uses = 1, conditions = [NsInteractionCondition.in_range(9.0)]}
	)
	user().interact(lever)
	var copy: NsInteractionAction = add(lever.get_host().duplicate()).get_node("Use/Pull")
	check_eq([copy.uses, copy.get_uses_left(), copy.conditions], [1, 1, pull.conditions])
	copy.conditions.clear()
	check_eq([pull.get_uses_left(), pull.conditions.size()], [0, 1])


func test_an_actions_id_follows_its_name_until_it_is_set():
	var hands := user()
	var lever := thing()
	var pull := action(lever, "PullHard")
	check_eq(pull.id, &"pull_hard")
	pull.name = "Push"
	check(hands.interact(lever, &"push").succeeded)
	var copy := pull.duplicate()
	copy.name = "Twist"
	lever.add_child(copy)
	check(hands.interact(lever, &"twist").succeeded, "so does a copy's")
	pull.id = &"shove"
	check(hands.interact(lever, &"shove").succeeded)
	check_eq(_id_of_a_copy(pull), &"shove")


func test_an_actor_in_another_world_is_out_of_reach():
	var elsewhere := SubViewport.new()
	elsewhere.own_world_3d = true
	var lever := thing(AHEAD, SIZE, add(elsewhere))
	check_refused(user().interact(lever), NsInteractionRun.REASON_UNAVAILABLE)


func test_a_flattened_or_mirrored_pawn_does_no_harm():
	var hands := player()
	var lever := thing()
	view_of(hands).assist_angle = 0.1
	view_of(hands).trace_shape = NsInteractionViewSensor.SHAPE_BOX
	for size in [Vector3.ZERO, Vector3(-2, 2, 2)]:
		hands.scale = size
		await settle()
		check(hands.interact(lever).succeeded)
	check_eq(hands.get_focus(), lever)


func _id_of_a_copy(original: Node) -> StringName:
	var copy := original.duplicate()
	var id: StringName = copy.id
	copy.free()
	return id
