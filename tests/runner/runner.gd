extends Node
## Finds the tests and runs each in a world of its own. `cargo xtask test` starts it, and reads
## the lines that it prints: `rust/xtask/src/test/engine.rs` lists them.

const ErrorLog := preload("error_log.gd")

## How many physics ticks have begun to process nodes.
var tick := 0
## True from the start of a tick until its first `_physics_process`.
var at_tick_start := false
## How many checks the running test has made.
var checks := 0
## The errors that the running test has announced with [method NsTest.expect_error].
var expected_errors := []
## Whether the running test has called [method NsTest.tolerate_errors].
var tolerates_errors := false
## Functions to call, last first, after the running test's world has been freed.
var clean_ups: Array[Callable] = []

var _cases := OS.get_environment("NS_CASES")
var _filter := OS.get_environment("NS_FILTER").replace(".gd", "")
var _log := ErrorLog.new()
var _world: SubViewport
var _has_test_returned := false


func _ready():
	OS.add_logger(_log)
	get_tree().physics_frame.connect(func(): at_tick_start = true)
	await _run_folder(_cases.path_join(OS.get_environment("NS_FOLDER")))
	OS.remove_logger(_log)
	print("[done]")
	get_tree().quit()


func _physics_process(_delta):
	tick += 1
	at_tick_start = false


func _input(event):
	if _world:
		_world.push_input(event)


## Fails the running test.
func fault(text: String):
	print("[fault] ", text.replace("\n", "\\n"))


func _run_folder(folder: String):
	for file in DirAccess.get_files_at(folder):
		if file.begins_with("test_") and file.ends_with(".gd"):
			await _run_file(folder.path_join(file))
	for child in DirAccess.get_directories_at(folder):
		await _run_folder(folder.path_join(child))


func _run_file(path: String):
	var prefix := path.trim_prefix(_cases + "/").get_basename() + "/"
	var is_selected := func(method): return _filter.is_empty() or _filter in prefix + method
	# Reading the names from the text spares a filtered run from compiling every file.
	var source := FileAccess.get_file_as_string(path)
	var declared := RegEx.create_from_string(r"func (test_\w+)").search_all(source)
	var has_match := declared.any(func(found): return is_selected.call(found.strings[1]))
	if not has_match and not is_selected.call(""):
		return
	var script: GDScript = load(path)
	var methods := []
	if script and script.can_instantiate():
		for method in script.get_script_method_list():
			if method.name.begins_with("test_") and method.name not in methods:
				methods.append(method.name)
	if methods.is_empty():
		print("[test] ", prefix.trim_suffix("/"))
		fault("%s does not compile, or has no test_ function" % path)
		print("[end] ", _check_logged_errors(""))
	for method in methods.filter(is_selected):
		print("[test] ", prefix + method)
		await _run_test(script, method)
		print("[end] ", _check_logged_errors(method))


func _run_test(script: GDScript, method: String):
	var orphans := get_orphan_node_ids()
	var tick_rate := Engine.physics_ticks_per_second
	checks = 0

	# Run the test in a new world.
	_world = SubViewport.new()
	_world.own_world_3d = true
	_world.process_mode = PROCESS_MODE_PAUSABLE
	add_child(_world, true)
	await get_tree().physics_frame
	var test = script.new()
	if test is NsTest:
		test.test_runner = self
		_world.add_child(test)
		await _await_return(test, method)
	if checks == 0:
		fault("the test made no check")

	# Free the world, and undo what the test may have changed in the engine.
	await get_tree().process_frame
	_world.free()
	_world = null
	while clean_ups:
		clean_ups.pop_back().call()
	get_tree().paused = false
	Engine.time_scale = 1.0
	Engine.physics_ticks_per_second = tick_rate
	Input.flush_buffered_events()
	for action in InputMap.get_actions():
		Input.action_release(action)
	InputMap.load_from_project_settings()

	# Look for leaked nodes, after queued frees and deferred calls have run.
	await get_tree().physics_frame
	await get_tree().process_frame
	for id in get_orphan_node_ids():
		# The editor keeps nodes of its own outside the tree.
		if id not in orphans and not Engine.is_editor_hint():
			fault("leaked the node %s" % instance_from_id(id))


## Calls the test function, and waits until it returns or its time limit passes.
func _await_return(test: NsTest, method: String):
	_has_test_returned = false
	_call(test, method)
	var elapsed := 0.0
	while not _has_test_returned:
		if elapsed > test.time_limit:
			fault("timed out after %s simulated seconds" % test.time_limit)
			return
		await get_tree().physics_frame
		elapsed += 1.0 / Engine.physics_ticks_per_second


func _call(test: NsTest, method: String):
	await test.call(method)
	_has_test_returned = true


## Compares the logged errors with those that the test expected. Returns how many were logged, so
## that xtask can tell whether Godot's output has an error that never reached the logger.
func _check_logged_errors(test_function: String) -> int:
	var entries := _log.take()
	for entry in entries:
		var matches := expected_errors.filter(func(expected): return expected.text in entry.text)
		var unfulfilled := matches.filter(func(expected): return expected.seen < expected.count)
		if test_function and entry.aborted_function == test_function:
			fault("%s: a script error ended the test: %s" % [entry.place, entry.text])
		elif matches:
			var expectation: Dictionary = unfulfilled[0] if unfulfilled else matches[0]
			expectation.seen += 1
		elif not (tolerates_errors and _is_error_tolerated_in(entry.aborted_function)):
			fault("%s: unexpected error or warning: %s" % [entry.place, entry.text])
	for expected in expected_errors:
		if expected.seen != expected.count:
			fault('{place}: expected "{text}" {count} time(s), got it {seen}'.format(expected))
	expected_errors.clear()
	tolerates_errors = false
	return entries.size()


## `function` is the function that a script error aborted. It is empty for any other error.
func _is_error_tolerated_in(function: String) -> bool:
	return function.is_empty() or function.trim_prefix("_").begins_with("try")
