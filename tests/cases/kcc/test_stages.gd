extends CharacterTest

var kcc: KCC
var calls := []


## A processor that notes each of `hooks` in `calls`, and then runs `action` if there is one.
func noter(label: String, hooks: Array, priority := 0.0, action := Callable()) -> KCCProcessor:
	var source := "var calls\nvar action: Callable\n"
	for hook in hooks:
		source += (
			"func _%s(_kcc, _data):\n\tcalls.append('%s %s')\n\tif action: action.call()\n"
			% [hook, label, hook]
		)
	var made := processor(source, priority)
	made.calls = calls
	made.action = action
	return made


func equip(processors: Array):
	add(Level.ground())
	kcc = spawn()
	kcc.processors.append_array(processors)


func test_a_move_runs_its_stages_and_callbacks_in_order():
	var order := [
		"on_enter",
		"begin_move",
		"set_gravity",
		"set_dynamic_velocity",
		"set_kinematic_direction",
		"set_kinematic_tangent",
		"set_kinematic_speed",
		"set_kinematic_velocity",
		"prepare_data",
		"after_move_step",
		"end_move",
		"on_stay",
		"on_interpolate",
		"on_exit",
	]
	equip([noter("a", order)])
	await ticks(1)
	kcc.processors.pop_back()
	await ticks(2)
	check_eq(calls, order.map(func(hook): return "a " + hook))


func test_a_fast_move_has_several_move_steps():
	equip([noter("a", ["after_move_step"])])
	kcc.add_external_delta(Vector3.FORWARD * 2.0)
	await ticks(1)
	check_eq(calls.size(), ceili(2.0 / RADIUS))


func test_higher_priorities_run_first_and_a_script_can_work_its_own_out():
	var climber := processor(
		"""var calls
var rank := -5.0
func _get_priority(_kcc): return rank
func _x(_k, _d): calls.append('c x')
"""
	)
	climber.calls = calls
	equip([climber, noter("a", ["x"], 1.0), noter("b", ["x"], 2.0), noter("d", ["x"], 1.0)])
	kcc.execute_stage(&"x")
	climber.rank = 5.0
	kcc.execute_stage(&"x")
	check_eq(calls, ["b x", "a x", "d x", "c x", "c x", "b x", "a x", "d x"])
	var priorities := [
		environment(kcc).priority,
		KCCProcessor.new().priority,
		KCCSprintProcessor.new().priority,
		KCCCrouchProcessor.new().priority
	]
	check_eq(priorities, [1000.0, 0.0, -100.0, -100.0])


func test_mud_halves_the_speed_and_suppresses_sprint():
	equip([])
	zone(Vector3(9, 2, 10), Vector3(0, 1, -15), [Mud.new()])
	kcc.set_input(&"sprint", true)
	kcc.set_input_direction(Vector3.FORWARD)
	await seconds(1.0)
	check_near(level_speed(kcc), 8.0, 0.001)
	await seconds(1.5)
	check_near(level_speed(kcc), 2.5, 0.001)
	var turns := kcc.get_stage_trace().filter(func(it): return it.stage == &"set_kinematic_speed")
	var expected := [
		[kcc.get_processor(Mud), 1, false], [kcc.get_processor(KCCSprintProcessor), 1, true]
	]
	check_eq(turns.map(func(it): return [it.processor, it.depth, it.suppressed]), expected)
	await seconds(4.0)
	check_near(level_speed(kcc), 8.0, 0.001)


func test_suppression_picks_by_instance_script_class_and_group_for_one_stage():
	var victim := noter("victim", ["x", "y"])
	victim.groups = ["buffs"]
	var picks := []
	equip(
		[noter("first", ["x"], 9.0, func(): picks.pop_back().call()), victim, noter("other", ["x"])]
	)
	for pick in [
		kcc.suppress_processor.bind(victim),
		kcc.suppress_processors.bind(victim.get_script()),
		kcc.suppress_processors.bind(&"buffs")
	]:
		picks.append(pick)
		calls.clear()
		kcc.execute_stage(&"x")
		kcc.execute_stage(&"y")
		check_eq(calls, ["first x", "other x", "victim y"])
	for type in [KCCProcessor, "KCCProcessor", null]:
		picks.append(kcc.suppress_processors.bind(type))
		calls.clear()
		kcc.execute_stage(&"x")
		check_eq(calls, ["first x"])


func test_a_processor_in_a_zone_runs_a_nested_stage_that_suppresses_only_within_itself():
	var outer := noter("outer", ["set_kinematic_speed"], 2.0, func(): kcc.execute_stage(&"inner"))
	var strict := noter("strict", ["inner"], 1.0, func(): kcc.suppress_processors())
	equip([strict, noter("last", ["inner", "set_kinematic_speed"])])
	zone(Vector3.ONE, Vector3.ZERO, [outer])
	await ticks(1)
	check_eq(calls, ["outer set_kinematic_speed", "strict inner", "last set_kinematic_speed"])


func test_callbacks_cannot_be_suppressed():
	equip(
		[
			noter("a", ["end_move"], 1.0, func(): kcc.suppress_processors()),
			noter("b", ["end_move", "on_stay", "on_interpolate"])
		]
	)
	await ticks(1)
	check_eq(calls, ["a end_move", "b on_stay", "b on_interpolate"])


func test_the_executed_and_pending_lists_surround_the_running_processor():
	var lists := []
	var note := func():
		lists.append_array([kcc.get_executed_processors(), kcc.get_pending_processors()])
	var all := [
		noter("a", ["x"], 4), noter("b", ["x"], 3, note), noter("c", ["x"], 2), noter("d", ["x"], 1)
	]
	equip(all)
	kcc.execute_stage(&"x")
	check_eq(lists, [[all[0]], [all[2], all[3]]])


func test_a_stage_object_and_the_post_processes_take_their_turns():
	var object: RefCounted = (
		script_from(
			"""var calls
func _before_stage(_k, _d): calls.append("before")
func _x(_k, _d, own): calls.append("object" if own == self else "")
func _after_stage(_k, _d): calls.append("after")
"""
		)
		. new()
	)
	object.calls = calls
	var post := func(given, data): calls.append("post" if given == kcc and data == kcc.data else "")
	var taker := processor("func _x(_k, _d, object): object.calls.append('taker')")
	equip([noter("a", ["x"], 1.0, func(): kcc.enqueue_post_process(post)), taker])
	kcc.execute_stage(&"x", object)
	check_eq(calls, ["before", "a x", "taker", "object", "post", "after"])


func test_a_post_process_has_the_last_word_on_the_speed():
	var cap := """func _set_kinematic_speed(kcc, _d):
	kcc.enqueue_post_process(func(_k, data): data.kinematic_speed = minf(data.kinematic_speed, 6))
"""
	equip([processor(cap, 50.0)])
	kcc.set_input(&"sprint", true)
	kcc.set_input_direction(Vector3.FORWARD)
	await seconds(0.5)
	check_near(level_speed(kcc), 6.0, 0.001)


func test_a_script_can_replace_the_environment():
	var source := """func _prepare_data(kcc, data):
	kcc.suppress_processors(KCCEnvironmentProcessor)
	data.kinematic_speed = 2.0
	kcc.execute_stage(&"set_kinematic_speed")
	data.kinematic_velocity = Vector3.UP * data.kinematic_speed
"""
	equip([processor(source, 2000.0), KCCSpeedProcessor.new()])
	await seconds(1.0)
	check_near(kcc.position, Vector3.UP, 0.001)


func test_a_script_can_extend_a_stock_processor():
	var boost: KCCSpeedProcessor = (
		script_from(
			"""extends KCCSpeedProcessor
func _set_kinematic_speed(_k, data): data.kinematic_speed += 1
"""
		)
		. new()
	)
	equip([boost])
	await ticks(1)
	check_eq(kcc.data.kinematic_speed, 3.5)


func test_a_stage_call_outside_a_stage_is_an_error():
	var misplaced := noter("a", ["on_stay"], 0.0, func(): kcc.get_pending_processors())
	equip([misplaced])
	expect_error("works only inside a stage", 4)
	await ticks(3)
	kcc.suppress_processors()
	kcc.enqueue_post_process(func(): calls.append("post"))
	check_eq(kcc.get_executed_processors(), [])
	await ticks(1)
	check(not "post" in calls)


func test_endless_nesting_is_stopped_with_one_error():
	var twice := func():
		kcc.execute_stage(&"x")
		kcc.execute_stage(&"x")
	equip([noter("a", ["x"], 0.0, twice)])
	expect_error("is endless")
	kcc.execute_stage(&"x")
	check_eq(calls.size(), 16)
	kcc.execute_stage(&"x")
	check_eq(calls.size(), 32)


func test_an_endless_chain_of_post_processes_is_stopped_with_one_error():
	equip([processor("func _x(kcc, _d): kcc.enqueue_post_process(_x)")])
	expect_error("chain is endless")
	kcc.execute_stage(&"x")


func test_a_name_that_is_no_stage_is_refused():
	equip([noter("a", ["on_enter", "begin_move"])])
	await ticks(1)
	expect_error("cannot be executed as a stage", 5)
	for name in ["", "two words", "on_enter", "begin_move", "init"]:
		kcc.execute_stage(name)
	check_eq(calls.size(), 2)
