extends "rig.gd"
## Scripts that extend the classes, call back into them and free them.

const OVERRIDES := """extends %s
var calls := {}
func _enter_tree(): calls.enter = true
func _ready(): calls.ready = true
func _process(_delta): calls.process = true
func _physics_process(_delta): calls.physics = true
func _exit_tree(): calls.exit = true
func _notification(_what): pass
"""
const SIGNALS := {
	hands =
	[
		"focus_changed",
		"options_changed",
		"option_changed",
		"state_changed",
		"pressed",
		"released",
		"started",
		"finished"
	],
	actor = ["interacted", "interactor_entered", "interactor_exited", "focused", "unfocused"],
	action = ["interacted", "performed", "occupied", "vacated", "spent", "started", "finished"],
}


func test_every_class_works_with_its_callbacks_overridden():
	var pawn := Node3D.new()
	var body := Level.box(SIZE, Vector3(0, 0, -2))
	var nodes := {}
	for kind in ["Component", "ViewSensor", "AreaSensor", "Action"]:
		nodes[kind] = script_from(OVERRIDES % ("NsInteraction" + kind)).new()
	nodes.Actor = script_from(OVERRIDES % "NsInteractableActor").new()
	var zone := Level.area(Vector3.ONE * 8)
	zone.get_child(0).reparent(nodes.AreaSensor, false)
	zone.free()
	for kind in ["ViewSensor", "AreaSensor", "Component"]:
		pawn.add_child(nodes[kind])
	nodes.Action.name = "Open"
	nodes.Action.duration = 0.5
	nodes.Action.cooldown = 0.5
	nodes.Actor.add_child(nodes.Action)
	body.add_child(nodes.Actor)
	add(pawn)
	add(body)
	var behind := thing(Vector3(0, 0, 3.5))
	var uses := record(nodes.Actor.interacted)
	var exits := record(nodes.Actor.interactor_exited)
	await settle()
	check(behind in nodes.Component.get_targets(), "the area sensor works")
	nodes.AreaSensor.monitoring = false
	for attempt in 2:
		tap(nodes.Component)
		await seconds(1.1)
	check_eq(uses.size(), 2)
	remove_child(pawn)
	remove_child(body)
	check_eq(exits.size(), 1)
	for node in nodes.values():
		check_eq(node.calls.size(), 5)
	pawn.free()
	body.free()


func test_a_scene_loaded_on_a_thread_works():
	var level := Node3D.new()
	player(Vector3.ZERO, level).max_distance = 3.0
	var turn := hold(thing(Vector3(0, 1.5, -3), SIZE, level), 0.5)
	turn.conditions = [NsInteractionCondition.in_range(3.0)]
	level.get_node("Pawn").add_child(NsInteractionAreaSensor.new(), true)
	for node in level.find_children("*", "", true, false):
		node.owner = level
	var scene := PackedScene.new()
	scene.pack(level)
	level.free()
	var path := "user://interaction_%d.tscn" % OS.get_process_id()
	ResourceSaver.save(scene, path)
	# The engine's `load_threaded_request` now and then leaks an object of its own.
	var thread := Thread.new()
	thread.start(func(): return load(path).instantiate())
	level = add(thread.wait_to_finish())
	DirAccess.remove_absolute(path)
	var uses := record(level.get_node("Thing/Use").interacted)
	check_eq(level.get_node("Thing/Use/Hold").conditions[0].distance, 3.0)
	await settle()
	level.get_node("Pawn/Interaction").begin_interact()
	await seconds(0.5)
	check_eq(uses.size(), 1)


func test_a_handler_may_cancel_restart_remove_or_free_in_every_signal():
	var deeds := ["cancel", "restart", "press", "sleep", "reparent"]
	deeds += ["remove_user", "remove_host", "queue_user", "queue_host", "free_other"]
	for emitter in SIGNALS:
		for signal_name in SIGNALS[emitter]:
			for deed in deeds:
				await _play(emitter, signal_name, deed)


func test_a_handler_that_restarts_for_ever_is_cut_off():
	var hands := user()
	var lever := thing()
	lever.interacted.connect(func(_user, _id): hands.interact(lever))
	expect_error("without end")
	check(hands.interact(lever).succeeded)
	check(not hands.is_busy())


func test_a_hook_that_asks_for_itself_is_cut_off():
	var hands := user()
	var lever := scripted_thing(
		"""func _get_interaction_option(user, _option):
	return user.get_node("Interaction").query_option(self) != null"""
	)
	expect_error("without end")
	check_refused(hands.interact(lever), NsInteractionRun.REASON_UNAVAILABLE)


func test_a_condition_whose_script_errs_refuses_the_run():
	var hands := user()
	var lever := thing()
	var broken := script_from(
		"extends NsInteractionCondition\nfunc _holds(run): return run.user.no_such_method()"
	)
	action(lever, "Pull").conditions = [broken.new()]
	var finished := record(hands.finished)
	expect_error("no_such_method")
	expect_error("_holds() cannot return")
	check_refused(hands.interact(lever, &"pull"), NsInteractionRun.REASON_CONDITION)
	check_eq(finished.size(), 1)


func test_a_script_that_gives_no_clear_answer_is_reported_once():
	var hands := user()
	var owner_node := Node.new()
	var faults := {
		"cannot return 1": func(): return 1,
		"must take the run or nothing": func(_run, _more): return true,
		"its object is gone": owner_node.is_inside_tree,
	}
	var levers := []
	for fault in faults:
		expect_error(fault)
		levers.append(thing())
		action(levers[-1], "Pull").require(faults[fault])
	owner_node.free()
	expect_error("_execute_interaction() cannot return")
	levers.append(scripted_thing("func _execute_interaction(_user, _option): pass"))
	expect_error("_get_interaction_option() cannot return")
	levers.append(scripted_thing("func _get_interaction_option(_user, _option): pass"))
	for lever in levers + levers:
		check(not hands.interact(lever).succeeded)


func test_a_verb_succeeds_only_if_its_effect_could_be_called():
	var hands := user()
	var healed := []
	var heal := func(amount := 25): healed.append(amount)
	check(hands.try_start(&"heal", null, 0.0, [], heal).succeeded)
	check(hands.try_start(&"heal", null, 0.0, [], heal.bind(50)).succeeded)
	check_eq(healed, [25, 50])
	expect_error("on_complete")
	var run := hands.try_start(&"heal", null, 0.0, [], func(_run, _more): pass)
	check_eq(run.status, run.STATUS_FAILED)


func test_a_condition_may_free_the_target_or_the_user():
	for victim in 2:
		var hands := user()
		var lever := thing()
		var nodes := [lever.get_host(), pawn_of(hands)]
		var uses := record(lever.interacted)
		var strike := func(run):
			if run.elapsed > 0.1:
				nodes[victim].free()
			return true
		hold(lever, 1.0).require(strike)
		var run := hands.interact(lever)
		var finished := record(run.finished)
		await seconds(1.5)
		check_eq([run.status, finished.size(), uses], [run.STATUS_CANCELLED, 1, []])
		nodes[1 - victim].free()


## Plays a whole visit, from focus to leaving the seat, while one handler interferes once.
func _play(emitter: String, signal_name: String, deed: String):
	var case := "%s in %s.%s" % [deed, emitter, signal_name]
	var hands := user()
	var actor := thing()
	var seat := hold(actor, 0.15, {keep_slot = true, uses = 1})
	var nodes := {hands = hands, actor = actor, action = seat, pawn = pawn_of(hands)}
	nodes.host = actor.get_host()
	var uses := record(actor.interacted)
	var finished := record(hands.finished)
	var endings := []
	hands.started.connect(func(run): endings.append(record(run.finished)))
	var calls := []
	var handler := func(..._arguments):
		calls.append(deed)
		_interfere(deed, nodes, emitter == "hands")
	nodes[emitter].connect(signal_name, handler, CONNECT_ONE_SHOT)
	hands.set_targets([actor])
	for step in ["begin_interact", "end_interact", "clear_targets"]:
		if is_instance_valid(hands):
			hands.call(step)
		await ticks(10 if step == "begin_interact" else 0)
	if is_instance_valid(seat) and is_instance_valid(hands):
		seat.release(hands)
	await ticks(10)
	check_eq(calls.size(), 1, case)
	check(uses.size() <= 1, case)
	for ending in endings:
		check_eq(ending.size(), 1, case)
	for run in finished:
		check_eq(finished.count(run), 1, case)
	if is_instance_valid(hands):
		check(not hands.is_busy(), case)
		check(endings.all(func(ending): return ending[0] in finished), case)
	for node in [nodes.pawn, nodes.host]:
		if is_instance_valid(node):
			node.free()


func _interfere(deed: String, nodes: Dictionary, is_from_user: bool):
	match deed:
		"cancel":
			nodes.hands.cancel()
		"restart":
			nodes.hands.cancel()
			nodes.hands.interact(nodes.actor)
		"press":
			tap(nodes.hands)
		"sleep":
			nodes.hands.state = NsInteractionComponent.STATE_ASLEEP
		"reparent":
			nodes.pawn.reparent(nodes.host)
		"remove_user":
			remove_child(nodes.pawn)
		"remove_host":
			remove_child(nodes.host)
		"queue_user":
			nodes.pawn.queue_free()
		"queue_host":
			nodes.host.queue_free()
		# The engine itself forbids freeing the object whose signal is being emitted.
		"free_other":
			(nodes.host if is_from_user else nodes.pawn).free()


func test_what_a_condition_leaves_on_a_prompts_run_is_not_on_the_next():
	var hands := player()
	var marks := []
	var marking := func(run):
		marks.append(run.has_meta(&"seen"))
		run.set_meta(&"seen", true)
		return true
	thing()
	hands.require(marking)
	await settle()
	check(marks.size() > 1 and true not in marks, str(marks))
	hands.remove_requirement(marking)
	var kept := {}
	hands.require(func(run): return kept.get_or_add(run, 0) == 0)
	await ticks(3)
	check(kept.size() >= 3)
