extends "rig.gd"
## Presses, holds, taps, mashes and automatic actions.


func test_a_press_uses_what_is_looked_at():
	var hands := player()
	var lever := thing()
	var uses := record(lever.interacted)
	var keys := [record(hands.pressed), record(hands.released)]
	var states := record(hands.state_changed)
	await settle()
	check_eq(hands.get_focus(), lever)
	check_eq(hands.get_option().prompt_text, "Use")
	hands.begin_interact()
	check_eq(uses, [[pawn_of(hands), &"use"]])
	check_eq(keys, [[[]], []])
	hands.end_interact()
	check_eq(keys, [[[]], [[]]])
	check_eq(states, [], "an instant run is never active")


func test_a_press_at_nothing_makes_no_run():
	var hands := player()
	var finished := record(hands.finished)
	var pressed := record(hands.pressed)
	await settle()
	tap(hands)
	check_eq([finished.size(), pressed.size()], [0, 1])


func test_a_hold_takes_its_duration_at_any_tick_rate():
	var hands := player()
	var uses := record(hold(thing(), 1.0).interacted)
	for rate in [30, 60, 120]:
		await set_tick_rate(rate)
		await settle()
		uses.clear()
		hands.begin_interact()
		await ticks(rate / 2)
		check_near(hands.get_progress(), 0.5, 1e-5)
		check_eq(hands.state, NsInteractionComponent.STATE_ACTIVE)
		await ticks(rate / 2 - 1)
		check_eq(uses.size(), 0)
		await ticks(1)
		check_eq(uses.size(), 1)
		check_eq([hands.is_busy(), hands.get_progress()], [false, 0.0])
		await seconds(1.5)
		hands.end_interact()
		check_eq(uses.size(), 1, "a key that stays down starts nothing more")


func test_an_early_release_cancels_and_runs_the_tap():
	var hands := player()
	var chest := thing()
	var force := hold(chest, 1.0, {tap_action = "peek", uses = 1})
	var uses := record(chest.interacted)
	var finished := record(force.finished)
	await settle()
	check_eq(hands.get_option().tap_action_id, &"peek")
	hands.begin_interact()
	await seconds(0.5)
	hands.end_interact()
	check_ended(finished, NsInteractionRun.REASON_RELEASED)
	check_eq(uses, [[pawn_of(hands), &"peek"]])
	check_eq(force.get_uses_left(), 1)


func test_a_tap_that_is_an_action_keeps_its_own_rules():
	var hands := player()
	var chest := thing()
	hold(chest, 1.0, {tap_action = "knock"})
	var knocks := record(action(chest, "Knock", {cooldown = 5.0}).interacted)
	await settle()
	check_eq(ids(hands.get_options()), ["hold"], "it is shown with the hold")
	tap(hands)
	tap(hands)
	check_eq(knocks.size(), 1)


func test_a_release_in_the_last_tenth_of_a_second_completes():
	var hands := player()
	var chest := thing()
	hold(chest, 1.0, {tap_action = "peek"})
	var uses := record(chest.interacted)
	await settle()
	for case in [[53, &"peek"], [55, &"hold"]]:
		uses.clear()
		hands.begin_interact()
		await ticks(case[0])
		hands.end_interact()
		await ticks(10)
		check_eq(uses, [[pawn_of(hands), case[1]]])


func test_only_a_release_runs_the_tap():
	var hands := player()
	var chest := thing()
	hold(chest, 1.0, {tap_action = "peek"})
	var uses := record(chest.interacted)
	await settle()
	hands.begin_interact()
	hands.cancel()
	hands.end_interact()
	check_eq(uses, [])


func test_a_press_with_a_duration_runs_on_by_itself():
	var hands := player()
	var uses := record(action(thing(), "Search", {duration = 0.5}).interacted)
	await settle()
	tap(hands)
	await ticks(29)
	tap(hands)
	check_eq(uses.size(), 0)
	await seconds(2.0)
	check_eq(uses.size(), 1, "the second press was not queued")


func test_a_hold_as_toggle_needs_no_key_down():
	var hands := player()
	hands.hold_as_toggle = true
	var chest := thing()
	hold(chest, 1.0, {tap_action = "peek"})
	var uses := record(chest.interacted)
	await settle()
	tap(hands)
	await seconds(1.0)
	tap(hands)
	await seconds(0.5)
	tap(hands)
	await seconds(1.0)
	check_eq(uses.map(func(use): return use[1]), [&"hold", &"peek"])


func test_a_mash_counts_presses():
	var hands := player()
	var settings := {trigger = NsInteractionAction.TRIGGER_MASH, mash_count = 5, mash_gap = 0.5}
	var finished := record(action(thing(), "Pry", settings).finished)
	await settle()
	for press in 4:
		tap(hands)
		check_near(hands.get_progress(), (press + 1) / 5.0, 1e-6)
		await seconds(0.5)
	tap(hands)
	check_ended(finished, NsInteractionRun.REASON_NONE)
	finished.clear()
	tap(hands)
	await ticks(31)
	check_ended(finished, NsInteractionRun.REASON_TOO_SLOW)


func test_a_mash_as_hold_takes_five_presses_a_second():
	var hands := player()
	hands.mash_as_hold = true
	var pry := action(thing(), "Pry", {trigger = NsInteractionAction.TRIGGER_MASH, mash_count = 10})
	var finished := record(pry.finished)
	await settle()
	check_eq(hands.get_option().trigger, NsInteractionAction.TRIGGER_HOLD, "the prompt says so")
	hands.begin_interact()
	await seconds(1.0)
	check_near(hands.get_progress(), 0.5, 1e-5)
	hands.end_interact()
	check_ended(finished, NsInteractionRun.REASON_RELEASED)
	finished.clear()
	pry.duration = 0.5
	hands.begin_interact()
	await seconds(0.5)
	check_ended(finished, NsInteractionRun.REASON_NONE)


func test_an_automatic_action_runs_once_a_visit_and_shows_no_prompt():
	var hands := toucher()
	var uses := record(
		action(thing(), "Ring", {trigger = NsInteractionAction.TRIGGER_AUTO}).interacted
	)
	var lever := thing(AHEAD + Vector3.RIGHT)
	await seconds(1.0)
	check_eq([uses.size(), hands.get_focus()], [1, lever])
	pawn_of(hands).position.z = 3.0
	await settle()
	pawn_of(hands).position.z = 0.0
	await settle()
	check_eq(uses.size(), 2)


func test_an_automatic_action_repeats_after_its_cooldown():
	toucher()
	var settings := {trigger = NsInteractionAction.TRIGGER_AUTO, cooldown = 1.0}
	var uses := record(action(thing(), "Heal", settings).interacted)
	await seconds(3.5)
	check_eq(uses.size(), 4)


func test_a_pause_ends_a_hold_and_stops_cooldowns():
	var hands := player()
	var chest := thing()
	hold(chest, 1.0, {tap_action = "peek"})
	var bell := action(thing(AHEAD + Vector3.RIGHT), "Ring", {cooldown = 2.0})
	var uses := record(chest.interacted)
	await settle()
	hands.interact(bell.get_parent())
	var finished := record(hands.finished)
	hands.begin_interact()
	await seconds(0.5)
	get_tree().paused = true
	await seconds(3.0)
	hands.end_interact()
	get_tree().paused = false
	check_near(bell.get_cooldown_left(), 1.5, 1e-4)
	await seconds(2.0)
	hands.end_interact()
	check_ended(finished, NsInteractionRun.REASON_RELEASED)
	check_eq(uses, [])


func test_the_press_that_wakes_a_component_starts_nothing():
	var hands := player()
	var uses := record(thing().interacted)
	await settle()
	for state in [NsInteractionComponent.STATE_ASLEEP, NsInteractionComponent.STATE_SUPPRESSED]:
		hands.state = state
		await settle()
		hands.state = NsInteractionComponent.STATE_SCANNING
		hands.begin_interact()
		await frames(1)
		check(hands.get_focus(), "it is awake")
		hands.begin_interact()
		await seconds(0.5)
		hands.end_interact()
	get_tree().paused = true
	await settle()
	get_tree().paused = false
	tap(hands)
	check_eq(uses, [])
	await ticks(1)
	tap(hands)
	check_eq(uses.size(), 1)
