extends NetworkTest
## The character that a client controls.

const WATCHER := """
var seen := []
var enters := 0
var exits := 0
func _on_enter(kcc, _data): enters += int(not kcc.is_resimulating())
func _on_exit(kcc, _data): exits += int(not kcc.is_resimulating())
func _set_kinematic_speed(kcc, data):
	data.kinematic_speed *= 0.5
	seen.append([kcc.is_resimulating(), NsNetwork.of(kcc).get_tick()])
"""


func _flat(index := 1) -> Array:
	await serve()
	everywhere("Ground", Level.ground)
	var copies := everywhere("Player", player.bind(index))
	await settle()
	return copies


func test_a_zone_is_entered_and_left_once_however_often_it_is_replayed():
	await serve()
	network(0).snapshot_rate = 60.0
	network(1).always_replay = true
	everywhere("Ground", Level.ground)
	var muds := []
	for area in everywhere("Mud", Level.area.bind(Vector3(4, 2, 2), Vector3(0, 1, -4))):
		muds.append(processor(WATCHER))
		provide(area, [muds[-1]])
	var copies := everywhere("Player", player.bind(1))
	await settle()
	var started: Array = copies.map(func(kcc): return record(kcc.interaction_started))
	var stopped: Array = copies.map(func(kcc): return record(kcc.interaction_stopped))
	copies[1].set_input_direction(Vector3.FORWARD)
	await seconds(4.0)

	for index in 3:
		check_eq([started[index].size(), stopped[index].size()], [1, 1], "peer %d" % index)
		check_eq(started[index][0][0].get_parent().get_parent(), roots[index])
	var slowed := muds.map(func(mud): return mud.seen.filter(func(it): return not it[0]))
	check(slowed[0].size() > 50)
	check_eq(slowed[1], slowed[0], "the same ticks on both sides")
	check(muds[1].seen.size() > 8 * slowed[1].size(), "each was replayed about ten times")
	check_eq([muds[1].enters, muds[1].exits], [1, 1])
	check_eq(network(1).get_correction_count(), 0)


func test_a_knock_back_is_applied_once_with_one_eased_correction():
	var copies := await _flat()
	var corrections := record(network(1).corrected)
	# The same script runs on every peer.
	expect_error("add_external_velocity() has no effect on a client", 2)
	for kcc in copies:
		kcc.add_external_velocity(Vector3(4, 5, 0))
	var longest_step := 0.0
	for tick in 150:
		var before: Vector3 = copies[1].visual.global_position
		await ticks(1)
		longest_step = maxf(longest_step, before.distance_to(copies[1].visual.global_position))
	var alone := spawn()
	add(Level.ground())
	await ticks(2)
	alone.add_external_velocity(Vector3(4, 5, 0))
	await seconds(2.5)
	check_near(copies[0].position, alone.position, 0.001, "as far as offline")
	check_near(copies[1].position, copies[0].position, 0.001)
	check_eq(corrections.size(), 1, str(corrections))
	var report := network(1).get_last_correction()
	check_eq([report.node, report.field], [copies[1], "position"])
	check_between(network(0).get_tick() - report.tick, 295, 305)
	check(report.amount > 0.0 and report.distance > 0.8)
	check(longest_step < report.distance / 3.0, "the visual is eased: %s" % longest_step)
	check_near(copies[1].visual.global_position, copies[1].position, 0.001)


func test_a_modifier_from_the_server_costs_one_correction():
	var copies := await _flat()
	copies[1].set_input_direction(Vector3.RIGHT)
	await seconds(1.0)
	var corrections := record(network(1).corrected)
	var started: Array = copies.map(func(kcc): return record(kcc.interaction_started))
	var boost := KCCSpeedProcessor.new()
	boost.speed_multiplier = 2.0
	copies[0].add_modifier(boost)
	await seconds(2.0)
	check_eq(corrections.map(func(it): return it[0].field), ["modifiers"])
	for index in 3:
		check_eq(started[index].size(), 1, "peer %d" % index)
		check_near(copies[index].velocity.x, 10.0, 0.05)
	copies[0].remove_modifier(boost)
	copies[1].set_input_direction(Vector3.ZERO)
	await seconds(2.0)
	check_near(copies[1].position, copies[0].position, 0.001)
	check_eq(copies[1].get_interactions(), [])


func test_a_scripted_jetpack_burns_the_same_fuel_with_no_correction():
	await serve()
	everywhere("Ground", Level.ground)
	var copies := everywhere("Player", player.bind(1))
	var packs := copies.map(func(_kcc): return Jetpack.new())
	for index in 3:
		copies[index].processors.append(packs[index])
	await settle()
	var fuel := func(index): return copies[index].data.get_state(&"fuel", packs[index])
	copies[1].set_input(&"thrust", true)
	await seconds(1.0)
	copies[1].set_input(&"thrust", false)
	await seconds(0.4)
	check(copies[0].position.y > 4.0)
	check_near(fuel.call(0), 0.5, 0.001)
	check_eq(fuel.call(1), fuel.call(0))
	check_eq(fuel.call(2), 1.5, "it is not public")
	check_eq(network(1).get_correction_count(), 0)
	copies[0].data.set_state(&"fuel", 1.0, packs[0])
	await seconds(0.3)
	check_eq(fuel.call(1), 1.0)
	check_eq(network(1).get_last_correction().field, "fuel")
	check_near(network(1).get_last_correction().amount, 0.5, 0.001)


func test_what_a_client_does_to_a_copy_is_dropped():
	var copies := await _flat()
	expect_error("has no effect on a client", 2 * 6)
	for kcc in copies.slice(1):
		kcc.position = Vector3(9, 9, 9)
		kcc.teleport(Vector3(5, 0, 0))
		kcc.velocity = Vector3.ONE
		kcc.active = false
		kcc.controller_peer = id(2)
		check(not kcc.add_modifier(KCCSpeedProcessor.new()))
	copies[0].set_input_direction(Vector3.RIGHT)
	copies[2].set_input_direction(Vector3.RIGHT)
	for tick in 30:
		await ticks(1)
		for kcc in copies:
			check_near(kcc.position, Vector3.ZERO, 0.005)
	check_eq(copies.map(func(kcc): return kcc.is_controlled_here()), [false, true, false])
	check_eq(network(1).get_correction_count(), 0)


func test_a_modifier_with_no_identity_is_reported_and_the_rest_goes_on():
	var copies := await _flat()
	expect_error("has no identity")
	copies[0].add_modifier(processor(""))
	copies[1].set_input_direction(Vector3.RIGHT)
	await seconds(1.0)
	copies[1].set_input_direction(Vector3.ZERO)
	await seconds(1.0)
	check(copies[0].position.x > 4.0)
	check_agreed(copies, 0.01)
