extends "interaction_rig.gd"
## Runs between a client and the server. The rules are tested without Godot, in `ns-world`.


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


func test_a_longer_reach_and_sight_through_walls_count_for_nothing():
	await serve(1)
	var hands := hands_of(1)
	var actors := things(Vector3(0, 1.5, -6))
	var endings := record(hands[1].finished)
	await settle()
	hands[1].max_distance = 50.0
	hands[1].sight_mask = 0
	rig.tap(hands[1])
	await seconds(1.5)
	for actor in actors:
		actor.get_parent().position = Rig.AHEAD
	everywhere("Wall", Level.box.bind(Vector3(9, 9, 0.1), Vector3(0, 0, -1)))
	await ticks(3)
	rig.tap(hands[1])
	await seconds(1.5)
	check_eq(
		reasons(endings), [NsInteractionRun.REASON_OUT_OF_RANGE, NsInteractionRun.REASON_BLOCKED]
	)
	check_eq(actors[0].get_parent().count, 0)
