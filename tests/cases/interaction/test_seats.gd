extends "rig.gd"
## Slots: seats, exclusive actors and co-op.


func test_a_seat_keeps_its_slot_until_released():
	var driver := player()
	var other := user(Vector3.RIGHT)
	var car := thing()
	var seat := action(car, "Drive", {keep_slot = true})
	var occupied := record(seat.occupied)
	var vacated := record(seat.vacated)
	await settle()
	tap(driver)
	check_eq(occupied, [[pawn_of(driver)]])
	check(not driver.is_busy() and not driver.get_option())
	pawn_of(driver).position.z = 100.0
	await settle()
	check_eq([seat.get_users(), driver.get_seats()], [[pawn_of(driver)], [seat]])
	check_refused(other.interact(car), NsInteractionRun.REASON_IN_USE)
	check_eq(other.query_option(car).disabled_text, "In use")
	check(not seat.release(pawn_of(other)))
	check(seat.release(pawn_of(driver)))
	check_eq(vacated, [[pawn_of(driver)]])
	check(other.interact(car).succeeded)
	check(seat.release(other), "a component will do")


func test_a_seat_survives_its_user_changing_parent():
	var driver := player()
	var car := thing()
	var seat := action(car, "Drive", {keep_slot = true})
	seat.occupied.connect(func(pawn): pawn.reparent(car.get_host()))
	var finished := record(driver.finished)
	await settle()
	tap(driver)
	await settle()
	check_ended(finished, NsInteractionRun.REASON_NONE)
	check_eq(seat.get_users(), [pawn_of(driver)])


func test_a_seat_is_freed_when_either_side_goes():
	for side in ["user", "seat"]:
		for way in ["free", "queue_free", "remove"]:
			var driver := user()
			var seat := action(thing(), "Drive", {keep_slot = true})
			var vacated := record(seat.vacated)
			var nodes := [pawn_of(driver), seat.get_parent().get_host()]
			check(driver.interact(seat.get_parent()).succeeded)
			var leaver: Node = nodes[0 if side == "user" else 1]
			if way == "remove":
				remove_child(leaver)
			else:
				leaver.call(way)
			await settle()
			check_eq(vacated.size(), 1, side + " " + way)
			if is_instance_valid(seat):
				check_eq(seat.get_users(), [])
			for node in nodes:
				if is_instance_valid(node):
					node.free()


func test_each_user_of_a_bench_sits_down_alone():
	var bench := thing()
	var seat := hold(bench, 1.0, {keep_slot = true, max_users = 2})
	var uses := record(seat.interacted)
	var users := [user(), user(Vector3.RIGHT), user(Vector3.LEFT)]
	users[0].interact(bench)
	await seconds(0.5)
	users[1].interact(bench)
	check_refused(users[2].interact(bench), NsInteractionRun.REASON_IN_USE)
	await seconds(0.5)
	check_eq(uses.size(), 1)
	await seconds(0.5)
	check_eq(uses.size(), 2)


func test_an_exclusive_actor_serves_one_user():
	var bench := thing()
	hold(bench, 1.0)
	action(bench, "Repair")
	var second := user(Vector3.RIGHT)
	user().interact(bench, &"hold")
	check(second.interact(bench, &"repair").succeeded)
	bench.exclusive = true
	check_refused(second.interact(bench, &"repair"), NsInteractionRun.REASON_IN_USE)


func test_helpers_speed_up_one_bar_that_keeps_its_progress():
	var body := thing()
	var revive := hold(body, 4.0, {max_users = 2, helper_speed = 0.5})
	var uses := record(revive.interacted)
	var first := user()
	var second := user(Vector3.RIGHT)
	first.interact(body)
	await seconds(1.0)
	check_near(first.get_progress(), 0.25, 1e-5)
	var run := second.interact(body)
	await seconds(1.0)
	check_near(first.get_progress(), 0.25 + 1.5 / 4.0, 1e-5)
	check_eq(second.get_progress(), first.get_progress())
	first.cancel()
	await seconds(1.0)
	check_near(second.get_progress(), 0.25 + 2.5 / 4.0, 1e-5)
	await seconds(0.5)
	check(run.succeeded)
	check_eq(uses, [[pawn_of(second)]])


func test_a_lever_for_two_tells_one_alone_why_it_waits():
	for duration in [1.0, 0.0]:
		var lever := thing()
		var uses := record(hold(lever, duration, {min_users = 2}).interacted)
		var first := user()
		var second := user(Vector3.RIGHT)
		check_eq(first.explain(lever), "1 of the 2 users that it needs")
		var run := first.interact(lever)
		await seconds(2.0)
		check_eq([run.status, run.progress], [NsInteractionRun.STATUS_RUNNING, 0.0])
		check_eq([run.reason, run.message], [run.REASON_TOO_FEW_USERS, "Needs more help"])
		var helping := second.interact(lever)
		await seconds(duration / 2.0 + 0.02)
		check(run.succeeded and helping.succeeded)
		check_eq(uses, [[pawn_of(first)]], "one effect for both")
		for node in [lever, first, second]:
			node.get_parent().free()


func test_progress_is_kept_for_as_long_as_set():
	var valve := thing()
	var turn := hold(valve, 2.0, {keep_progress = 1.0})
	var hands := user()
	hands.interact(valve)
	await seconds(1.0)
	hands.cancel()
	await seconds(0.9)
	check_near(hands.interact(valve).progress, 0.5, 1e-5)
	hands.cancel()
	await seconds(1.0)
	check_eq(turn.get_progress(), 0.0)
	turn.keep_progress = 0.0
	hands.interact(valve)
	await seconds(1.0)
	hands.cancel()
	check_eq(hands.interact(valve).progress, 0.0)
