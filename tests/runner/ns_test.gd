class_name NsTest
extends Node
## The base of every engine test. Each `test_` function runs on a fresh instance in a fresh
## world. It starts at the start of a physics tick, before any `_physics_process`.

## The physics backend of this run: "jolt" or "godot".
var backend := OS.get_environment("NS_BACKEND")
## The test fails if it runs for more simulated seconds than this.
var time_limit := 600.0
## The runner, which sets this before the test starts.
var test_runner: Node


## Puts a node into the test's world.
func add(node: Node) -> Node:
	add_child(node, true)
	return node


## Returns at the start of a tick, before any `_physics_process`, once `count` whole ticks have run.
func ticks(count: int):
	var target: int = test_runner.tick + count
	while test_runner.tick < target or not test_runner.at_tick_start:
		await get_tree().physics_frame


## Like [method ticks], for the number of ticks nearest to this much simulated time.
func seconds(duration: float):
	await ticks(0)
	while duration > get_physics_process_delta_time() / 2.0:
		duration -= get_physics_process_delta_time()
		await ticks(1)


## Returns at the start of the `count`th idle frame from now, before any `_process`.
func frames(count: int):
	for frame in count:
		await get_tree().process_frame


## Sets the tick rate for this test. The current frame still runs at the old rate, so `await` this.
func set_tick_rate(hertz: int):
	Engine.physics_ticks_per_second = hertz
	await frames(1)
	await ticks(0)


## Fails the test unless `condition` is true. Like every check, it returns whether it passed, and
## the test goes on either way.
func check(condition, message := "") -> bool:
	return _ns_count_check(true if condition else false, "check failed", message)


## Checks that two values are equal. Their types must match too, except that an int may equal a
## float, and a String a StringName.
func check_eq(actual, expected, message := "") -> bool:
	var actual_type := typeof(actual)
	var expected_type := typeof(expected)
	var comparable: bool = actual_type == expected_type or TYPE_NIL in [actual_type, expected_type]
	for related_types in [[TYPE_INT, TYPE_FLOAT], [TYPE_STRING, TYPE_STRING_NAME]]:
		if actual_type in related_types and expected_type in related_types:
			comparable = true
	if not comparable:
		var details := [type_string(expected_type), expected, type_string(actual_type), actual]
		return _ns_count_check(false, "expected the %s %s, got the %s %s" % details, message)
	return _ns_count_check(actual == expected, "expected %s, got %s" % [expected, actual], message)


## Checks that a number or a vector is within `tolerance` of `expected`. NaN always fails.
func check_near(actual, expected, tolerance: float, message := "") -> bool:
	var difference = actual - expected
	var distance = (
		abs(difference) if difference is float or difference is int else difference.length()
	)
	var text := "expected %s within %s, got %s" % [expected, tolerance, actual]
	return _ns_count_check(distance <= tolerance, text, message)


## Checks that a number is from `low` to `high`, both included.
func check_between(actual: float, low: float, high: float, message := "") -> bool:
	var text := "expected %s to %s, got %s" % [low, high, actual]
	return _ns_count_check(low <= actual and actual <= high, text, message)


## Errors or warnings with this text must be logged `count` times in the whole test.
func expect_error(substring: String, count := 1):
	test_runner.checks += 1
	test_runner.expected_errors.append(
		{text = substring, count = count, seen = 0, place = _ns_call_stack()}
	)


## Lets the test log any errors and warnings. A panic still fails it, and so does a script error in
## a function whose name does not begin with `try`.
func tolerate_errors():
	test_runner.tolerates_errors = true


## Returns an array to which each emission of `source` appends the array of its arguments.
func record(source: Signal) -> Array:
	var emissions := []
	source.connect(func(...arguments): _ns_append(emissions, arguments))
	return emissions


## Compiles a script from its source text.
func script_from(source: String) -> GDScript:
	var script := GDScript.new()
	script.source_code = source
	script.reload()
	return script


## Connects a server and its clients, each with its own world and `multiplayer`.
## Returns their root nodes, the server's first.
func peers(client_count: int, over_websocket := false) -> Array:
	var roots: Array = await preload("peers.gd").connect_all(self, client_count, over_websocket)
	await ticks(0)
	return roots


# The lambda in record() calls this method so that it is bound to the test. Godot then disconnects
# it when the test is freed.
func _ns_append(emissions: Array, arguments: Array):
	emissions.append(arguments)


func _ns_count_check(passed: bool, text: String, message: String) -> bool:
	test_runner.checks += 1
	if not passed:
		test_runner.fault("%s: %s%s" % [_ns_call_stack(), message + ": " if message else "", text])
	return passed


## The file and line of each call on the stack, without those in the runner.
func _ns_call_stack() -> String:
	var stack := get_stack().filter(
		func(frame): return frame.source.get_base_dir() != "res://runner"
	)
	return " from ".join(stack.map(func(frame): return "{source}:{line}".format(frame)))
