extends NetworkTest
## The ranges that a processor declares for its named inputs.

const BOOSTER := """extends KCCProcessor
var ranges := {boost = [0.5, 2], gear = [-1, 3], aim = 1.0}
var read := {}
func _get_input_defaults():
	return {boost = 1.0, gear = 0, aim = Vector2.ZERO}
func _get_input_ranges():
	return ranges
func _set_kinematic_speed(_kcc, data):
	for key in _get_input_defaults():
		read[key] = data.get_input(key)
	data.kinematic_speed *= read.boost
"""


func _boosted(index: int) -> KCC:
	var kcc := player(index)
	kcc.processors = kcc.processors + [script_from(BOOSTER).new()]
	return kcc


func _ask_too_much(kcc: KCC):
	kcc.set_input(&"boost", 100.0)
	kcc.set_input(&"gear", -50)
	kcc.set_input(&"aim", Vector2(0, 30))


func test_the_server_enforces_its_own_range_on_a_client_that_has_none():
	await serve(1)
	everywhere("Ground", Level.ground)
	var copies := everywhere("Player", _boosted.bind(1))
	copies[1].processors[-1].ranges = {}
	await settle()
	_ask_too_much(copies[1])
	await settle()
	check_eq(copies[0].processors[-1].read, {boost = 2.0, gear = -1, aim = Vector2(0, 1)})


func test_a_range_that_does_not_fit_is_reported_and_the_others_hold():
	await serve(0)
	var kcc: KCC = place(roots[0], "Player", _boosted.bind(0))
	kcc.processors[-1].ranges = {boost = [2, 3], gear = [-1, 3], aim = [0, 1], bost = [0, 1]}
	expect_error("default must lie within it")
	expect_error("a vector takes its greatest length")
	expect_error("does not declare that input")
	_ask_too_much(kcc)
	await ticks(3)
	check_eq(kcc.processors[-1].read.gear, -1)
