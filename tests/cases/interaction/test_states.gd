extends "rig.gd"
## The five states, the master, the controller and the project's defaults.

const CONFIG_SETTING := "ns_gameplay/interaction/config"


func test_each_state_allows_what_it_says():
	var hands := player()
	var lever := thing()
	var uses := record(lever.interacted)
	var changes := record(hands.state_changed)
	# Whether it senses, focuses and takes input, and runs what code starts.
	var allowed := {
		NsInteractionComponent.STATE_ASLEEP: [false, false, true],
		NsInteractionComponent.STATE_SUPPRESSED: [true, false, false],
		NsInteractionComponent.STATE_DISABLED: [false, false, false],
		NsInteractionComponent.STATE_SCANNING: [true, true, true],
	}
	await settle()
	for state in allowed:
		hands.state = state
		var queries: int = NsInteractionComponent.get_statistics().queries
		await settle()
		check_eq(NsInteractionComponent.get_statistics().queries > queries, allowed[state][0])
		uses.clear()
		tap(hands)
		check_eq(uses.size() == 1, allowed[state][1])
		var found := [hands.get_targets().size() == 1, hands.get_focus() == lever]
		check_eq(found + [hands.interact(lever).succeeded], allowed[state])
	check_eq(changes.map(func(change): return change[0]), allowed.keys())


func test_a_run_makes_it_active_and_sleep_cancels_a_players_run():
	var hands := player()
	hold(thing(), 1.0)
	var changes := record(hands.state_changed)
	var finished := record(hands.finished)
	await settle()
	hands.begin_interact()
	hands.state = hands.STATE_ASLEEP
	check_ended(finished, NsInteractionRun.REASON_INACTIVE)
	check_eq(changes, [[hands.STATE_ACTIVE], [hands.STATE_ASLEEP]])


func test_a_busy_master_suppresses_the_component():
	var hands := player()
	var lever := thing()
	hands.master = user(Vector3.RIGHT)
	await settle()
	hands.master.try_start(&"reload", null, 0.5, [], null)
	await ticks(1)
	check_eq(hands.state, hands.STATE_SUPPRESSED)
	check(not hands.get_focus())
	check_refused(hands.interact(lever), NsInteractionRun.REASON_INACTIVE)
	await seconds(0.6)
	check_eq(hands.get_focus(), lever)
	hands.master.try_start(&"reload", null, 0.5, [], null)
	hands.master.free()
	check_eq(hands.state, hands.STATE_SCANNING)


func test_the_component_follows_its_pawns_controller():
	var hands := player()
	pawn_of(hands).set_script(script_from("extends CharacterBody3D\nvar controller_peer := 0"))
	hold(thing(), 1.0)
	var changes := record(hands.controller_changed)
	await settle()
	hands.begin_interact()
	pawn_of(hands).controller_peer = NsInteractionComponent.CONTROLLER_NONE
	await settle()
	hands.begin_interact()
	check(not (hands.is_controlled_here() or hands.is_busy() or hands.get_focus()))
	hands.controller_peer = 1
	check_eq([hands.is_controlled_here(), changes.size()], [true, 2])


func test_the_projects_config_fills_in_what_is_left_at_its_default():
	var config := NsInteractionConfig.new()
	config.max_distance = 4.0
	config.tags = ["staff"]
	config.default_state = NsInteractionComponent.STATE_ASLEEP
	var path := "user://interaction_config_%d.tres" % OS.get_process_id()
	ResourceSaver.save(config, path)
	ProjectSettings.set_setting(CONFIG_SETTING, path)
	var all := [0, 1, 2].map(func(_index): return NsInteractionComponent.new())
	all[1].max_distance = 1.0
	all[2].use_project_config = false
	all.map(add)
	check_eq(all.map(func(hands): return hands.max_distance), [4.0, 1.0, 2.5])
	check_eq([all[1].tags[0], all[1].state], ["staff", NsInteractionComponent.STATE_ASLEEP])
	DirAccess.remove_absolute(path)
	ProjectSettings.set_setting(CONFIG_SETTING, "res://nowhere.tres")
	expect_error("must be an NsInteractionConfig")
	user()
	ProjectSettings.set_setting(CONFIG_SETTING, null)


func test_visibility_limits_what_others_may_learn():
	var hands := user()
	var pick := hold(thing(), 1.0)
	var expected := [
		{busy = false}, {busy = true}, {busy = true, action_id = &"hold", progress = 0.0}
	]
	for visibility in [pick.VISIBILITY_OWNER, pick.VISIBILITY_BUSY_FLAG, pick.VISIBILITY_EVERYONE]:
		pick.visibility = visibility
		hands.interact(pick.get_parent())
		check_eq(hands.get_public_state(), expected[visibility])
		hands.cancel()
	var run := hands.try_start(&"eat", null, 1.0, [], null)
	check_eq(hands.get_public_state(), {busy = false})
	run.visibility = pick.VISIBILITY_BUSY_FLAG
	check_eq(hands.get_public_state(), {busy = true})
