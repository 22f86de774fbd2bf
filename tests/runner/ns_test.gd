class_name NsTest
extends Node
## The base of every engine test. Each `test_` function runs on a fresh instance in a fresh
## world, and starts where [method ticks] returns.

## The physics backend of this run: "jolt" or "godot".
var backend := OS.get_environment("NS_BACKEND")
## The test fails if it runs for more simulated seconds than this.
var time_limit := 600.0
## Set by the runner.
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


## Sets the tick rate for this test. The current frame ends at the old one: `await` to skip it.
func set_tick_rate(hertz: int):
	Engine.physics_ticks_per_second = hertz
	await frames(1)
	await ticks(0)


func check(condition, message := "") -> bool:
	return _ns_judge(true if condition else false, "check failed", message)


func check_eq(actual, expected, message := "") -> bool:
	var types := [typeof(actual), typeof(expected)]
	var comparable: bool = types[0] == types[1] or TYPE_NIL in types
	for kin in [[TYPE_INT, TYPE_FLOAT], [TYPE_STRING, TYPE_STRING_NAME]]:
		comparable = comparable or (types[0] in kin and types[1] in kin)
	if not comparable:
		var got := [type_string(types[1]), expected, type_string(types[0]), actual]
		return _ns_judge(false, "expected the %s %s, got the %s %s" % got, message)
	return _ns_judge(actual == expected, "expected %s, got %s" % [expected, actual], message)


## For numbers and vectors. NaN is near nothing.
func check_near(actual, expected, tolerance: float, message := "") -> bool:
	var difference = actual - expected
	var distance = (
		abs(difference) if difference is float or difference is int else difference.length()
	)
	var text := "expected %s within %s, got %s" % [expected, tolerance, actual]
	return _ns_judge(distance <= tolerance, text, message)


## Both ends are allowed.
func check_between(actual: float, low: float, high: float, message := "") -> bool:
	var text := "expected %s to %s, got %s" % [low, high, actual]
	return _ns_judge(low <= actual and actual <= high, text, message)


## Errors or warnings with this text must be logged `count` times in the whole test.
func expect_error(substring: String, count := 1):
	test_runner.checks += 1
	test_runner.expected_errors.append(
		{text = substring, count = count, seen = 0, place = _ns_place()}
	)


## Lets the test log any errors and warnings, but for panics and for script errors outside the
## functions whose names begin with `try`.
func tolerate_errors():
	test_runner.tolerates_errors = true


## Returns a list that gains an array of arguments at each emission.
func record(source: Signal) -> Array:
	var emissions := []
	source.connect(func(...arguments): _ns_append(emissions, arguments))
	return emissions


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


# A lambda that calls a method is disconnected when the test is freed.
func _ns_append(emissions: Array, arguments: Array):
	emissions.append(arguments)


func _ns_judge(passed: bool, text: String, message: String) -> bool:
	test_runner.checks += 1
	if not passed:
		test_runner.fault("%s: %s%s" % [_ns_place(), message + ": " if message else "", text])
	return passed


func _ns_place() -> String:
	var stack := get_stack().filter(
		func(frame): return frame.source.get_base_dir() != "res://runner"
	)
	return " from ".join(stack.map(func(frame): return "{source}:{line}".format(frame)))
