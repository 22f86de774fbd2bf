extends "rig.gd"
## The runner: free verbs, conditions, limits and endings.


func test_an_instant_verb_completes_inside_the_call():
	var hands := user()
	var finished := record(hands.finished)
	for duration in [0.0, -1.0]:
		var seen := []
		var eat := func(run): seen.append([run.user, run.action_id, run.target, hands.is_busy()])
		var cake := Resource.new()
		check(hands.try_start(&"eat", cake, duration, [], eat).succeeded)
		check_eq(seen, [[pawn_of(hands), &"eat", cake, false]])
	expect_error("cannot return 1")
	var refused := hands.try_start(&"eat", null, 0.0, [func(): return 1], func(): check(false))
	check_refused(refused, NsInteractionRun.REASON_CONDITION, "only true passes")
	check_eq(finished.size(), 3)


func test_each_user_has_one_run_and_a_second_is_refused():
	var hands := user()
	var other := user(Vector3.RIGHT)
	var done := []
	hands.cancel("nothing to cancel")
	hands.try_start(&"search", null, 1.0, [], func(): done.append("search"))
	other.try_start(&"tie", null, 2.0, [], func(): done.append("tie"))
	for duration in [1.0, 0.0]:
		var second := hands.try_start(&"eat", null, duration, [], func(): done.append("eat"))
		check_refused(second, NsInteractionRun.REASON_BUSY)
	await seconds(0.5)
	check_near(Vector2(hands.get_progress(), other.get_progress()), Vector2(0.5, 0.25), 1e-5)
	await seconds(3.0)
	check_eq(done, ["search", "tie"])


func test_a_verb_ends_when_its_target_is_freed():
	var corpse: Node3D = add(Node3D.new())
	corpse.position = AHEAD
	var near := NsInteractionCondition.in_range(2.1)
	var run := user().try_start(&"search", corpse, 1.0, [near], func(): check(false))
	await seconds(0.5)
	corpse.queue_free()
	await seconds(1.0)
	check_eq([run.status, run.reason], [run.STATUS_CANCELLED, run.REASON_TARGET_GONE])


func test_an_effect_may_start_the_next_verb():
	var hands := user()
	hands.try_start(&"cook", null, 0.5, [], func(): hands.try_start(&"eat", null, 1.0, [], null))
	await seconds(1.0)
	check_eq(hands.get_run().action_id, &"eat")
	check_near(hands.get_run().elapsed, 0.5, 1e-5)


func test_waiting_for_a_run_never_hangs():
	var hands := user()
	var lever := thing()
	check((await hands.interact(lever).wait()).succeeded)
	check(not (await hands.interact(lever, &"fly").wait()).succeeded)
	check(not (await hands.interact(null).wait()).succeeded)
	check((await hands.try_start(&"nap", null, 0.5, [], null).wait()).succeeded)
	get_tree().create_timer(0.2).timeout.connect(hands.cancel.bind("Woken"))
	var run: NsInteractionRun = await hands.try_start(&"nap", null, 9.0, [], null).wait()
	check_eq([run.status, run.message], [run.STATUS_CANCELLED, "Woken"])
	pawn_of(hands).queue_free()
	run = await hands.try_start(&"nap", null, 9.0, [], null).wait()
	check_eq(run.reason, run.REASON_INACTIVE)


func test_each_standard_condition_cancels_with_its_text():
	var cases := [
		[NsInteractionCondition.in_range(2.0, "Far"), func(p, _d): p.position.z = 0.3],
		[NsInteractionCondition.alive("Dead"), func(p, _d): p.health = 0],
		[NsInteractionCondition.has_item("key", "No key"), func(p, _d): p.items.clear()],
		[NsInteractionCondition.target_unchanged("Moved"), func(_p, d): d.locked = false],
		[
			NsInteractionCondition.not_interrupted("Ouch"),
			func(p, _d): p.get_node("Interaction").interrupt()
		],
	]
	for case in cases:
		for is_verb in [true, false]:
			var hands := with_pockets(user())
			pawn_of(hands).items = ["key"]
			var door := scripted_thing("var locked := true")
			door.synced_properties = ["locked"]
			hold(door, 1.0, {cancel_on = 0}).conditions = [case[0]]
			var run := (
				hands.try_start(&"pick", door.get_host(), 1.0, [case[0]], func(): check(false))
				if is_verb
				else hands.interact(door)
			)
			await seconds(0.2)
			check_eq(run.status, run.STATUS_RUNNING)
			case[1].call(pawn_of(hands), door.get_host())
			await ticks(1)
			check_eq([run.status, run.message], [run.STATUS_CANCELLED, case[0].failure_text])
			pawn_of(hands).free()
			door.get_host().free()


func test_a_condition_that_fails_on_the_last_tick_prevents_the_effect():
	var is_early := func(run): return run.progress < 0.999
	var run := user().try_start(&"pick", null, 0.5, [is_early], func(): check(false))
	await seconds(1.0)
	check_eq(run.status, run.STATUS_CANCELLED)


func test_one_condition_serves_many_runs_and_remembers_on_each():
	var still: NsInteractionCondition = (
		script_from(
			"""extends NsInteractionCondition
func _holds(run: NsInteractionRun) -> bool:
	if not run.has_meta("spot"):
		run.set_meta("spot", run.user.position)
	return run.user.position == run.get_meta("spot")"""
		)
		. new()
	)
	var valve := thing()
	hold(valve, 1.0, {max_users = 2}).conditions = [still]
	var runs := [user().interact(valve), user(Vector3.RIGHT).interact(valve)]
	runs[0].user.position.x = -0.1
	await seconds(1.0)
	check_eq([runs[0].succeeded, runs[1].succeeded], [false, true])


func test_requirements_disable_the_prompt_and_can_be_removed():
	var hands := player()
	var pull := action(thing(), "Pull")
	var never := func(): return false
	for owner_of_rule in [hands, pull]:
		owner_of_rule.require(never, "Hands full")
		await settle()
		check_eq(
			[hands.get_option().enabled, hands.get_option().disabled_text], [false, "Hands full"]
		)
		check_eq(hands.try_start(&"eat", null, 0.0, [], null).succeeded, owner_of_rule == pull)
		owner_of_rule.remove_requirement(never)
		await settle()
		check(hands.get_option().enabled)
	pull.conditions.append(NsInteractionCondition.from_callable(never, "Stuck"))
	check_eq(hands.explain(pull.get_parent()), 'a condition fails: "Stuck"')


func test_each_cause_cancels_only_if_it_is_in_cancel_on():
	var causes := {
		NsInteractionAction.CANCEL_OUT_OF_RANGE: NsInteractionRun.REASON_OUT_OF_RANGE,
		NsInteractionAction.CANCEL_SIGHT_LOST: NsInteractionRun.REASON_BLOCKED,
		NsInteractionAction.CANCEL_TARGET_CHANGED: NsInteractionRun.REASON_TARGET_CHANGED,
		NsInteractionAction.CANCEL_INTERRUPT: NsInteractionRun.REASON_INTERRUPTED,
	}
	for cause in causes:
		for mask in [cause, 31 - cause]:
			var level := add(Node3D.new())
			var hands := user(Vector3.ZERO, level)
			var door := thing(AHEAD, SIZE, level)
			door.synced_properties = ["visible"]
			hold(door, 0.5, {cancel_on = mask})
			var finished := record(hands.finished)
			hands.interact(door)
			match cause:
				NsInteractionAction.CANCEL_OUT_OF_RANGE:
					pawn_of(hands).position.z = 5.0
				NsInteractionAction.CANCEL_SIGHT_LOST:
					level.add_child(Level.box(Vector3(3, 3, 0.1), Vector3(0, 1.5, -1)))
				NsInteractionAction.CANCEL_TARGET_CHANGED:
					door.get_host().hide()
				NsInteractionAction.CANCEL_INTERRUPT:
					hands.interrupt()
			await seconds(0.5)
			check_ended(finished, causes[cause] if mask == cause else NsInteractionRun.REASON_NONE)
			level.free()


func test_a_chest_freed_in_mid_hold_ends_it_once_with_no_tap():
	for way in ["free", "queue_free"]:
		for wait in [0, 5]:
			var hands := player()
			var chest := thing()
			hold(chest, 3.0, {tap_action = "peek"})
			var finished := record(hands.finished)
			await settle()
			hands.begin_interact()
			await seconds(1.0)
			chest.get_host().call(way)
			await ticks(wait)
			hands.end_interact()
			await settle()
			check_eq(
				check_ended(finished, NsInteractionRun.REASON_TARGET_GONE).message, "Target gone"
			)
			pawn_of(hands).free()


func test_a_drawer_works_after_its_battery_is_taken():
	var hands := player()
	var drawer := thing()
	var battery := thing(Vector3(0, 0, 0.3), SIZE / 5, drawer.get_host())
	battery.free_when_spent = true
	var uses := [record(battery.interacted), record(drawer.interacted)]
	await settle()
	for expected in [[1, 0], [1, 1]]:
		tap(hands)
		await settle()
		check_eq(uses.map(func(list): return list.size()), expected)
	check(not is_instance_valid(battery))


func test_a_cooldown_and_uses_limit_an_action():
	var hands := player()
	var well := action(thing(), "Drink", {cooldown = 1.0, uses = 2})
	var order := []
	for title in ["started", "interacted", "performed", "spent", "finished"]:
		well.connect(title, func(..._arguments): order.append(title))
	await settle()
	tap(hands)
	check_eq([hands.get_option().enabled, well.get_uses_left()], [false, 1])
	await ticks(59)
	check_refused(hands.interact(well.get_parent()), NsInteractionRun.REASON_COOLDOWN)
	await ticks(1)
	order.clear()
	tap(hands)
	check_eq(order, ["started", "interacted", "performed", "spent", "finished"])
	check(not hands.get_option())
	check_refused(hands.interact(well.get_parent()), NsInteractionRun.REASON_SPENT)
	well.reset()
	check(hands.interact(well.get_parent()).succeeded)


func test_a_cooldown_runs_on_under_another_actor():
	var ring := action(thing(), "Ring", {cooldown = 1.0})
	var other := thing(AHEAD + Vector3.RIGHT)
	user().interact(ring.get_parent())
	await settle()
	ring.reparent(other)
	await seconds(1.0)
	check_eq(ring.get_cooldown_left(), 0.0)


func test_an_effect_that_fails_spends_nothing():
	var lever := scripted_thing("func _execute_interaction(_user, _option): return false")
	var pull := action(lever, "Pull", {uses = 1, cooldown = 1.0, keep_slot = true})
	var uses := record(lever.interacted)
	check_eq(user().interact(lever).status, NsInteractionRun.STATUS_FAILED)
	check_eq(
		[uses, pull.get_uses_left(), pull.get_cooldown_left(), pull.get_users()], [[], 1, 0.0, []]
	)


func test_disabling_an_action_or_actor_cancels_its_run():
	var hands := user()
	var valve := thing()
	for node in [hold(valve, 1.0), valve]:
		var run := hands.interact(valve)
		node.enabled = false
		await ticks(1)
		check_eq([run.status, run.reason], [run.STATUS_CANCELLED, run.REASON_UNAVAILABLE])
		node.enabled = true


func test_a_manual_run_lasts_until_a_script_or_its_time_limit_ends_it():
	var hands := player()
	var pick := action(thing(), "Pick", {trigger = NsInteractionAction.TRIGGER_MANUAL})
	var moves := record(pick.data_received)
	var uses := record(pick.interacted)
	await settle()
	hands.send_data(1)
	tap(hands)
	var run := hands.get_run()
	await seconds(3.0)
	expect_error("data", 3)
	for data in [NAN, "x".repeat(257), [1], Vector2.ONE]:
		hands.send_data(data)
	check_eq(moves, [[run, Vector2.ONE]])
	run.complete()
	run.complete()
	run.fail()
	check_eq([uses.size(), run.succeeded], [1, true])
	pick.duration = 1.0
	run = hands.interact(pick.get_parent())
	await seconds(1.1)
	check_eq(run.reason, run.REASON_TOO_SLOW)


func test_explain_names_the_first_reason_with_numbers():
	var hands := user()
	var door := thing(Vector3(0, 1.5, -2.95))
	var open := action(door, "Open", {cooldown = 2.0, required_tags = ["staff"]})
	check_eq(hands.explain(door), 'the user lacks the tag "staff"')
	hands.tags = ["staff"]
	check_eq(hands.explain(door), "2.7 m away, reach is 2.5 m")
	door.max_distance = 3.0
	check_eq(hands.explain(door), "")
	check_eq(hands.explain(door, &"kick"), 'there is no action "kick"')
	hands.interact(door)
	await seconds(0.5)
	check_eq(hands.explain(door), "cooling down for another 1.5 s")
	open.enabled = false
	check_eq(hands.explain(door), '"open" is disabled')
	hands.try_start(&"eat", null, 1.0, [], null)
	check_eq(hands.explain(door), 'the component is busy with "eat"')
	hands.state = NsInteractionComponent.STATE_ASLEEP
	check_eq(hands.explain(door), "the component is asleep")
	check_eq(hands.explain(self), "it belongs to no NsInteractableActor in the tree")


func test_bad_input_gets_one_error_and_changes_nothing():
	var hands := user()
	var lever := thing()
	var pull := hold(lever, 1.0)
	for text in [
		"max_distance cannot be NaN",
		"cancel_on cannot be 32",
		"state cannot be 4",
		"controller_peer cannot be -9",
		"duration cannot be inf",
		"a condition cannot be 5",
		"on_complete cannot be 5",
		"it belongs to no actor",
		"it needs a method is_alive()",
		"complete() is only for",
		"progress can only be set",
		"its parent must be an NsInteractableActor",
		'two actions have the id "hold"',
	]:
		expect_error(text)
	hands.max_distance = NAN
	pull.cancel_on = 32
	hands.state = NsInteractionComponent.STATE_ACTIVE
	hands.controller_peer = -9
	check_eq([hands.max_distance, pull.cancel_on, hands.state], [2.5, 23, hands.STATE_SCANNING])
	var alive := NsInteractionCondition.alive()
	for bad in [[INF, [], null], [1.0, [5], null], [1.0, [], 5], [1.0, [alive], null]]:
		check_eq(
			hands.try_start(&"eat", null, bad[0], bad[1], bad[2]).status,
			NsInteractionRun.STATUS_REFUSED
		)
	hands.interact(self)
	var run := hands.interact(lever)
	run.complete()
	run.progress = 1.0
	check_eq([run.status, run.progress], [run.STATUS_RUNNING, 0.0])
	action(self, "Stray")
	action(lever, "Twin", {id = &"hold"})
	await settle()
