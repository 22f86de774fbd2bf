extends "interaction_rig.gd"
## Runs between a client and the server.


func test_the_bar_starts_at_once_and_the_server_times_the_hold():
	await serve()
	var hands := hands_of(1)
	var actors := things()
	var copies := holds(actors, 1.0)
	var uses := records(actors, &"interacted")
	var effects := records(copies, &"performed")
	var endings := records(hands, &"finished")
	await settle()
	hands[1].begin_interact()
	for tick in 59:
		await ticks(1)
		check_near(hands[1].get_progress(), (tick + 1) / 60.0, 1e-4)
	check_eq(uses[0], [], "the server began later")
	hands[1].end_interact()
	await exchange()
	check_eq([counts(uses), counts(endings)], [[1, 0, 0], [1, 1, 0]])
	check_eq(effects, hands.map(func(it): return [[it.get_parent()]]))
	check_near(endings[0][0][0].elapsed, 1.0, 1e-4)
	check(endings[1][0][0].succeeded)
	check_eq(values(hosts(actors), &"count"), [1, 1, 1])


func test_a_client_has_the_new_state_when_its_signals_come():
	await serve(1)
	var hands := hands_of(1)
	var actors := things()
	var seats := actions(actors, "Sit", {keep_slot = true, uses = 1})
	var heard := [[], []]
	for peer in 2:
		var note := func(title): heard[peer].append([title, actors[peer].get_parent().count])
		seats[peer].occupied.connect(func(_user): note.call("occupied"))
		seats[peer].performed.connect(func(_user): note.call("performed"))
		seats[peer].spent.connect(func(): note.call("spent"))
		hands[peer].finished.connect(func(_run): note.call("finished"))
	await settle()
	rig.tap(hands[1])
	await exchange()
	check_eq(heard[0], [["occupied", 0], ["performed", 1], ["spent", 1], ["finished", 1]])
	check_eq(heard[1], heard[0])


func test_an_early_release_taps_and_a_mash_is_counted():
	await serve(1)
	var hands := hands_of(1)
	var actors := things()
	holds(actors, 2.0, {tap_action = "peek"})
	actions(actors, "Pump", {trigger = NsInteractionAction.TRIGGER_MASH, mash_count = 5})
	var uses := record(actors[0].interacted)
	var endings := record(hands[1].finished)
	await settle()
	hands[1].begin_interact()
	await seconds(0.3)
	hands[1].end_interact()
	check(not hands[1].is_busy(), "at once")
	await exchange()
	hands[1].cycle_action(1)
	for press in 5:
		rig.tap(hands[1])
		check_near(hands[1].get_progress(), (press + 1) / 5.0, 1e-5)
		await seconds(0.15)
	await exchange()
	check_eq(uses.map(func(use): return use[1]), [&"peek", &"pump"])
	check_eq(
		reasons(endings),
		[
			NsInteractionRun.REASON_RELEASED,
			NsInteractionRun.REASON_NONE,
			NsInteractionRun.REASON_NONE
		]
	)


func test_cycling_is_instant_and_the_server_mirrors_and_corrects_it():
	await serve()
	var hands := hands_of(1)
	var actors := things()
	actions(actors, "Open")
	var kicks := actions(actors, "Kick")
	await settle()
	hands[1].cycle_action(1)
	check_eq(hands[1].get_option().action_id, &"kick")
	await exchange()
	check_eq(answers(hands, &"get_option_index"), [1, 1, -1])
	kicks[0].require(func(): return false, "Too tired")
	await exchange()
	check_eq(hands[1].get_option().disabled_text, "Too tired", "which only the server knows")
	kicks[0].enabled = false
	await exchange()
	check_eq(rig.ids([hands[0].get_option(), hands[1].get_option()]), ["open", "open"])


func test_of_two_clients_that_take_one_item_on_one_tick_one_gets_it():
	await serve()
	var takers := [hands_of(1)[1], hands_of(2)[2]]
	var actors := things()
	for actor in actors:
		actor.free_when_spent = true
	var items := hosts(actors)
	var uses := record(actors[0].interacted)
	var endings := records(takers, &"finished")
	await settle()
	takers.map(rig.tap)
	await exchange()
	await exchange()
	check_eq([uses.size(), counts(endings)], [1, [1, 1]])
	var winner := int(uses[0][0].name == &"Pawn2")
	check(endings[winner][0][0].succeeded)
	rig.check_refused(endings[1 - winner][0][0], NsInteractionRun.REASON_TARGET_GONE)
	check_eq(endings[1 - winner][0][0].message, "Target gone")
	check_eq(items.map(func(item): return is_instance_valid(item)), [false, false, false])
	check_eq(answers(takers, &"get_focus"), [null, null])


func test_helpers_on_two_clients_share_a_bar():
	await serve()
	var helpers := [hands_of(1)[1], hands_of(2)[2]]
	var settings := {max_users = 2, visibility = NsInteractionAction.VISIBILITY_EVERYONE}
	var copies := holds(things(), 6.0, settings)
	var endings := records(helpers, &"finished")
	await settle()
	answers(helpers, &"begin_interact")
	await seconds(1.5)
	check_eq(counts(answers(copies, &"get_users")), [2, 2, 2])
	for progress in answers(helpers, &"get_progress") + answers(copies, &"get_progress"):
		# A third of the bar in a second, and each peer is within two round trips of the press.
		check_near(progress, 0.5, 2.0 * delay / 3.0)
	await seconds(1.5)
	await exchange()
	check_eq(endings.map(reasons), [[NsInteractionRun.REASON_NONE], [NsInteractionRun.REASON_NONE]])


func test_a_verb_from_the_server_shows_on_its_client():
	await serve(1)
	var hands := hands_of(1)
	var targets := hosts(things())
	var endings := record(hands[1].finished)
	await settle()
	hands[0].try_start(&"bandage", targets[0], 2.0)
	await seconds(1.0)
	var run: NsInteractionRun = hands[1].get_run()
	check_eq(
		[run.action_id, run.target, hands[1].state], [&"bandage", targets[1], hands[1].STATE_ACTIVE]
	)
	check_between(run.progress, 0.5 - delay, 0.5)
	hands[0].cancel("Ouch")
	await exchange()
	check_eq([endings, run.message], [[[run]], "Ouch"])


func test_an_automatic_action_starts_from_a_clients_sensor():
	await serve(1)
	hands_of(1)
	var actors := things()
	actions(actors, "Collect", {trigger = NsInteractionAction.TRIGGER_AUTO})
	await settle()
	await exchange()
	check_eq(values(hosts(actors), &"count"), [1, 1])


func test_a_local_action_of_the_host_or_a_client_stays_on_its_screen():
	await serve()
	var readers := [hands_of(0)[0], hands_of(1)[1]]
	var actors := roots.map(func(root): return rig.thing(Rig.AHEAD, Rig.SIZE, root))
	var signs := actions(
		actors, "Read", {authority = NsInteractionAction.AUTHORITY_LOCAL, uses = 1}
	)
	for actor in actors:
		actor.free_when_spent = true
	var effects := records(signs, &"performed")
	await settle()
	for reader in readers:
		rig.tap(reader)
		await exchange()
	check_eq(counts(effects), [1, 1, 0])
	check_eq(signs[2].get_uses_left(), 1)


func test_a_run_ends_when_its_pawn_changes_hands_or_the_server_quits():
	await serve()
	var hands := hands_of(1)
	holds(things(), 10.0)
	var endings := records(hands, &"finished")
	var changes := records(hands, &"controller_changed")
	await settle()
	hands[1].begin_interact()
	await exchange()
	hands[0].controller_peer = id(2)
	await exchange()
	check_eq([values(hands, &"controller_peer"), counts(changes)], [[3, 3, 3], [1, 1, 1]])
	check_eq(
		endings.map(reasons),
		[[NsInteractionRun.REASON_NOT_ALLOWED], [NsInteractionRun.REASON_NOT_ALLOWED], []]
	)
	hands[2].begin_interact()
	await exchange()
	check_eq(answers(hands, &"is_busy"), [true, false, true])
	wires[0].close()
	await exchange()
	check_eq(reasons(endings[2]), [NsInteractionRun.REASON_NO_ANSWER])
	check_eq(answers(hands, &"is_busy"), [false, false, false])


func test_a_run_ends_when_its_pawn_leaves_the_clients_tree_but_not_its_parent():
	await serve(1)
	var hands := hands_of(1)
	things()
	var endings := record(hands[1].finished)
	await settle()
	var pawn: Node = hands[1].get_parent()
	rig.tap(hands[1])
	pawn.reparent(place(roots[1], "Lift", Node3D.new))
	await exchange()
	rig.tap(hands[1])
	pawn.get_parent().remove_child(pawn)
	await ticks(2)
	check_eq(reasons(endings), [NsInteractionRun.REASON_NONE, NsInteractionRun.REASON_INACTIVE])
	pawn.free()


func test_an_actor_that_the_server_lacks_is_warned_of():
	await serve(1)
	var hands := hands_of(1)
	thing_in(roots[1])
	var endings := record(hands[1].finished)
	await settle()
	expect_error("the server has no actor at this path")
	for press in 2:
		rig.tap(hands[1])
		await exchange()
	check_eq(
		reasons(endings), [NsInteractionRun.REASON_TARGET_GONE, NsInteractionRun.REASON_TARGET_GONE]
	)
