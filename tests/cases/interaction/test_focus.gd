extends "rig.gd"
## Targets, options, the focus and the highlight.


func test_an_option_refuses_a_freed_part():
	var hands := player()
	thing()
	await settle()
	var option: NsInteractionOption = hands.get_option()
	var before := option.part
	var freed := Node3D.new()
	freed.free()
	expect_error("part cannot be a freed node")
	option.set_part(freed)
	check_eq(option.part, before)


func test_targets_drop_strangers_repeats_and_the_users_own():
	var hands := user()
	var own := NsInteractableActor.new()
	pawn_of(hands).add_child(own)
	var lever := thing()
	var freed := Node.new()
	var list := [null, 7, freed, add(Level.ground()), own, lever, lever.get_host(), lever]
	freed.free()
	hands.set_targets(list)
	check_eq(hands.get_targets(), [lever])
	check_eq(hands.get_focus(), lever, "at once")
	check(user(Vector3.RIGHT).interact(own).succeeded, "others can use it")


func test_an_actor_is_entered_with_its_first_target_and_exited_with_its_last():
	var hands := user()
	var lever := thing(Vector3(0, 0, -50))
	var shape := lever.get_host().get_child(0)
	var events := [record(lever.interactor_entered), record(lever.interactor_exited)]
	hands.add_target(shape)
	hands.add_target(lever, &"radar")
	hands.remove_target(lever)
	check_eq(events, [[[pawn_of(hands)]], []], "the other sensor still has it")
	hands.clear_targets(&"radar")
	check_eq(events[1], [[pawn_of(hands)]])
	hands.add_target(lever)
	pawn_of(hands).free()
	check_eq(events.map(func(list): return list.size()), [2, 2], "a user that goes exits")


func test_priority_then_distance_decides_unless_a_script_scores():
	var hands := user()
	var near := thing(Vector3(1, 1.5, 0))
	var far := thing()
	hands.set_targets([far, near])
	check_eq(hands.get_focus(), near)
	var urgent := action(far, "Defuse", {priority = 1})
	await ticks(1)
	check_eq(hands.get_focus(), far)
	urgent.priority = 0
	await ticks(1)
	check_eq(hands.get_focus(), near)
	var source := "extends NsInteractionComponent\nfunc _score_option(option): return %s"
	hands.set_script(script_from(source % "option.distance"))
	await ticks(1)
	check_eq(hands.get_focus(), far)
	expect_error("_score_option() cannot return")
	hands.set_script(script_from(source % "NAN * option.distance"))
	await settle()
	check_eq(hands.get_focus(), near)


func test_a_sway_does_not_shake_the_focus():
	for places in [[Vector3(-1, 1.5, 0), Vector3(1, 1.5, 0)], [Vector3(2.75, 1.5, 0)]]:
		var hands := toucher()
		var levers: Array = places.map(func(place): return thing(place))
		var changes := record(hands.focus_changed)
		for tick in 300:
			pawn_of(hands).position.x = 0.01 if tick % 2 else -0.01
			await ticks(1)
		check_eq(changes.size(), 1)
		check(hands.interact(hands.get_focus()).succeeded, "what is shown can be used")
		for node in levers + [hands]:
			node.get_parent().free()


func test_the_prompt_is_announced_only_when_it_reads_differently():
	var hands := player()
	var lever := thing()
	var changes := [record(hands.option_changed), record(hands.options_changed)]
	for tick in 30:
		lever.get_host().position.z += 0.01
		await ticks(1)
	check_near(hands.get_option().distance, 1.45, 1e-4)
	check_near(hands.get_option().prompt_position, Vector3(0, 1.5, -1.7), 1e-4)
	lever.title = "Lever"
	await settle()
	lever.enabled = false
	await settle()
	var titles: Array = changes[0].map(func(change): return change[0].title if change[0] else "-")
	check_eq(titles, ["", "Lever", "-"])
	check_eq(changes[1].map(func(change): return change[0].size()), [1, 1, 0])


func test_unchanged_targets_are_asked_once_each_refresh_interval():
	var hands := user()
	hands.refresh_interval = 0.5
	var lever := scripted_thing(
		"var asked := 0\nfunc _get_interaction_option(_u, _o):\n\tasked += 1\n\treturn true"
	)
	hands.set_targets([lever])
	await seconds(2.0)
	check_eq(lever.get_host().asked, 1 + 4)
	var uses := record(lever.interacted)
	lever.enabled = false
	tap(hands)
	check_eq([uses, hands.get_option_index()], [[], -1], "a press looks again first")


func test_the_list_is_sorted_capped_and_cycled():
	var hands := player()
	hands.max_actions = 3
	var bench := thing()
	for entry in [["Inspect", 0], ["TakeApart", 1], ["Kick", -1], ["Craft", 2]]:
		action(bench, entry[0], {priority = entry[1]})
	var uses := record(bench.interacted)
	await settle()
	check_eq(ids(hands.get_options()), ["craft", "take_apart", "inspect"])
	var changes := record(hands.option_changed)
	hands.cycle_action(1)
	check_eq(changes[0][0].prompt_text, "Take apart")
	await settle()
	tap(hands)
	check_eq(uses, [[pawn_of(hands), &"take_apart"]])
	check(hands.select_action(&"inspect") and not hands.select_action(&"kick"))
	check_eq(hands.get_option().action, bench.get_action(&"inspect"))
	camera_of(hands).rotation.y = PI
	await settle()
	camera_of(hands).rotation.y = 0.0
	await settle()
	check_eq(hands.get_option_index(), 0, "a new focus starts at the top")


func test_a_run_locks_the_selection_and_cancel_on_decides_about_looking_away():
	var hands := player()
	var chest := thing()
	var open := hold(chest, 1.0, {cancel_on = 0})
	action(chest, "Kick")
	var other := thing(Vector3(0, 1.5, 2))
	var finished := record(hands.finished)
	await settle()
	hands.begin_interact()
	hands.cycle_action(1)
	camera_of(hands).rotation.y = PI
	await seconds(0.5)
	check_eq([hands.get_focus(), hands.get_option().action], [chest, open])
	await seconds(0.5)
	check_ended(finished, NsInteractionRun.REASON_NONE)
	check_eq(hands.get_focus(), other)
	finished.clear()
	open.cancel_on = NsInteractionAction.CANCEL_LOOK_AWAY
	camera_of(hands).rotation.y = 0.0
	await settle()
	hands.begin_interact()
	camera_of(hands).rotation.y = PI
	await ticks(1)
	check_ended(finished, NsInteractionRun.REASON_LOOKED_AWAY)


func test_a_script_edits_disables_and_withholds_options():
	var hands := player()
	var safe := scripted_thing(
		"""var mode := "edit"
func _get_interaction_option(_user, option):
	option.action_id = &"crack"
	option.trigger = NsInteractionAction.TRIGGER_HOLD
	option.duration = NAN if mode == "bad" else 0.5
	option.prompt_position = Vector3.UP
	option.enabled = mode != "disable"
	option.disabled_text = "No power"
	return mode != "withhold"
"""
	)
	var uses := record(safe.interacted)
	await settle()
	check_eq(hands.get_option().prompt_position, Vector3.UP)
	check_eq(hands.get_option().part, safe.get_host().get_child(0), "the sensed part stays")
	hands.begin_interact()
	await seconds(0.5)
	check_eq(uses, [[pawn_of(hands), &"crack"]])
	check_refused(hands.interact(safe, &"use"), NsInteractionRun.REASON_UNAVAILABLE)
	safe.get_host().mode = "disable"
	var finished := record(hands.finished)
	tap(hands)
	check_eq(check_ended(finished, NsInteractionRun.REASON_UNAVAILABLE).message, "No power")
	safe.get_host().mode = "withhold"
	await settle()
	check(not hands.get_focus())
	expect_error("duration cannot be NaN")
	safe.get_host().mode = "bad"
	await settle()
	check_eq(hands.get_option().duration, 0.0)


func test_a_script_cannot_lift_a_cooldown():
	var hands := user()
	var bell := thing()
	(
		bell
		. set_script(
			script_from(
				"""extends NsInteractableActor
func _get_interaction_option(_user: Node, option: NsInteractionOption) -> bool:
	option.enabled = true
	option.disabled_text = "Still ringing"
	return true"""
			)
		)
	)
	action(bell, "Ring", {cooldown = 1.0})
	check(hands.interact(bell).succeeded)
	var run := hands.interact(bell)
	check_refused(run, NsInteractionRun.REASON_COOLDOWN)
	check_eq(run.message, "Still ringing")


func test_each_part_offers_its_own_action():
	var hands := player()
	var panel := thing()
	var shapes := [panel.get_host().get_child(0), panel.get_host().get_child(0).duplicate()]
	shapes[1].position.x = 1.0
	panel.get_host().add_child(shapes[1])
	action(panel, "Left", {part = shapes[0]})
	action(panel, "Right", {part = shapes[1]})
	action(panel, "Wipe")
	await settle()
	check_eq(ids(hands.get_options()), ["left", "wipe"])
	pawn_of(hands).position.x = 1.0
	await settle()
	check_eq(ids(hands.get_options()), ["right", "wipe"])
	check_near(hands.get_option().prompt_position, AHEAD + Vector3.RIGHT, 1e-5)
	check_eq(hands.explain(shapes[1], &"left"), '"left" belongs to another part')


func test_an_actor_with_colliders_below_it_is_its_own_host():
	var hands := player()
	var wall := add(Level.box(Vector3(4, 4, 0.2), Vector3(0, 1.5, -2)))
	var button := NsInteractableActor.new()
	wall.add_child(button)
	button.add_child(Level.area(Vector3.ONE * 0.2, Vector3(0, 0, 0.1)))
	await settle()
	check_eq([hands.get_focus(), button.get_host()], [button, button])
	pawn_of(hands).position.x = 0.5
	await settle()
	check(not hands.get_focus(), "the wall is not the button")


func test_tags_and_the_ignore_list_hide_actions():
	var hands := player()
	var door := thing()
	var behind := thing(AHEAD + Vector3(0, 0, -0.6))
	action(door, "Open", {required_tags = ["staff"], excluded_tags = ["ghost"]})
	var changes := record(hands.config_changed)
	for case in [[[], false], [["staff"], true], [["staff", "ghost"], false], [["staff"], true]]:
		hands.tags = case[0]
		await settle()
		check_eq(hands.get_focus() == door, case[1], str(case[0]))
	hands.add_ignored_actor(door)
	await settle()
	check_eq(hands.get_focus(), behind)
	check_refused(hands.interact(door), NsInteractionRun.REASON_UNAVAILABLE)
	hands.remove_ignored_actor(door)
	await settle()
	check_eq([hands.get_focus(), changes.size()], [door, 6])
	hands.ignored_actors = [door.get_host()]
	door.get_host().free()
	await settle()
	check_eq(hands.get_focus(), behind, "a freed entry does no harm")
	hands.add_ignored_actor(behind)
	hands.remove_ignored_actor(behind)


func test_backing_out_of_reach_takes_prompt_and_highlight_once():
	var hands := player()
	var switch := thing()
	var mesh := mesh_of(switch)
	var own := StandardMaterial3D.new()
	mesh.material_overlay = own
	switch.highlight_material = StandardMaterial3D.new()
	var nested := mesh_of(thing(Vector3.UP * 2, SIZE, switch.get_host()))
	await settle()
	check_eq(mesh.material_overlay, switch.highlight_material)
	check(not nested.material_overlay, "another actor's mesh")
	var events := [record(hands.option_changed), record(switch.unfocused)]
	for tick in 120:
		pawn_of(hands).position.z += 0.01
		await ticks(1)
	check_eq(events.map(func(list): return list.size()), [1, 1])
	check(not hands.get_option())
	check_eq(mesh.material_overlay, own)


func test_a_highlight_is_for_local_players_and_goes_with_its_actor():
	var hands := player()
	hands.controller_peer = NsInteractionComponent.CONTROLLER_AI
	var switch := thing()
	var mesh := mesh_of(switch)
	switch.highlight_material = StandardMaterial3D.new()
	await settle()
	check(hands.get_focus() and not mesh.material_overlay)
	hands.controller_peer = NsInteractionComponent.CONTROLLER_AUTHORITY
	await settle()
	check(mesh.material_overlay)
	switch.free()
	check(not mesh.material_overlay)


func test_idle_actors_add_no_work_to_a_frame():
	var hands := player()
	view_of(hands).assist_angle = 0.1
	add(Level.box(Vector3(4, 4, 0.2), Vector3(0, 1.5, -3)))
	thing(AHEAD + Vector3.RIGHT * 0.3)
	var alone: Array = await _work_of_a_second()
	var idle := []
	for index in 5000:
		var place := Vector3(20 + index % 70, 0, floorf(index / 70.0))
		idle.append(thing(place, SIZE, _add_unnamed(Node3D.new())))
	var used := action(idle[0], "Ring", {cooldown = 0.5})
	var ringer := user(Vector3(19, 0, 0))
	check(ringer.interact(idle[0]).succeeded)
	pawn_of(ringer).free()
	await seconds(0.5)
	check_eq(used.get_cooldown_left(), 0.0)
	check(alone.min() > 0, "the counters count")
	check_eq(await _work_of_a_second(), alone)
	var is_called := func(node): return node.is_processing() or node.is_physics_processing()
	check_eq(idle.filter(is_called).size(), 0)


func _add_unnamed(node: Node) -> Node:
	add_child(node)
	return node


func _work_of_a_second() -> Array:
	await settle()
	var before := NsInteractionComponent.get_statistics()
	await seconds(1.0)
	var after := NsInteractionComponent.get_statistics()
	return after.keys().map(func(key): return after[key] - before[key])
