extends "rig.gd"
## What every class of the system must stand.


func test_null_is_refused_in_words():
	var hands: NsInteractionComponent = player()
	var view: NsInteractionViewSensor = view_of(hands)
	var seat: NsInteractionAction = action(thing(), "Sit")
	var nothing: Node = null
	expect_error("cannot take null", 7)
	hands.add_target(nothing)
	hands.remove_target(nothing)
	hands.add_ignored_actor(nothing)
	hands.remove_ignored_actor(nothing)
	check(not seat.release(nothing))
	check(not NsInteractableActor.load_level(nothing, NsInteractableActor.save_level(nothing)))
	check(not view.is_part_in_view(nothing) and not hands.query_option(nothing))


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
	pull.id = &"shove"
	check(hands.interact(lever, &"shove").succeeded)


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
