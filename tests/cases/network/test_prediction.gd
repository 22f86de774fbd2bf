extends NetworkTest
## The character that a client controls.

const Jetpack := preload("res://examples/kcc/jetpack.gd")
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


func test_running_and_jumping_over_stairs_and_ramps_needs_almost_no_correction():
	await serve()
	everywhere("Ground", Level.ground)
	everywhere("Stairs", Level.stairs.bind(8, 0.18, 0.28, 8.0, Vector3(0, 0, -3)))
	everywhere("Ramp", Level.ramp.bind(deg_to_rad(25), 4.0, 8.0, Vector3(0, 0, 7)))
	var players := [
		everywhere("One", player.bind(1)), everywhere("Two", player.bind(2, Vector3.RIGHT))
	]
	await settle()
	var corrections := [record(hub(1).corrected), record(hub(2).corrected)]
	var jumps: Array = players[0].map(func(kcc): return record(kcc.jumped))
	var landings: Array = players[0].map(func(kcc): return record(kcc.landed))

	players[0][1].set_input_direction(Vector3.FORWARD)
	await ticks(1)
	check(players[0][1].position.z < 0.0, "input acts on its own tick")
	check_eq(players[0][0].position.z, 0.0)

	var random := RandomNumberGenerator.new()
	random.seed = 1
	var highest := 0.0
	for tick in 3600:
		for at in 2:
			var kcc: KCC = players[at][at + 1]
			var goal := Vector3(sin(tick * 0.03) * 3.0, 0, 9.0 * signf(sin(tick * 0.012 + at)))
			kcc.set_input_direction((goal - kcc.position).slide(Vector3.UP).normalized())
			kcc.add_look_rotation(Vector2(random.randfn(0, 0.01), random.randfn(0, 0.03)))
			kcc.set_input(&"sprint", tick % 200 < 80)
			if random.randf() < 0.01:
				kcc.jump()
			highest = maxf(highest, kcc.position.y * int(kcc.is_on_floor()))
		await ticks(1)
	for at in 2:
		players[at][at + 1].set_input_direction(Vector3.ZERO)
	await seconds(2.0)

	check(highest > 1.4, "they climbed")
	for at in 2:
		var large: Array = corrections[at].filter(func(it): return it[0].distance > 0.001)
		print("corrections above 1 mm in 1200 snapshots: ", large.size())
		check(large.size() <= 12, "%d corrections: %s" % [large.size(), large])
		check_agreed(players[at], 0.01, "at rest")
		check_near(
			players[at][2 - at].get_look_rotation(), players[at][0].get_look_rotation(), 0.002
		)
	check(jumps[0].size() > 10)
	for index in [1, 2]:
		check_eq(jumps[index].size(), jumps[0].size(), "jumps on peer %d" % index)
		check_eq(landings[index].size(), landings[0].size(), "landings on peer %d" % index)


func test_a_zone_is_entered_and_left_once_however_often_it_is_replayed():
	await serve()
	hub(0).snapshot_rate = 60.0
	hub(1).always_replay = true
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
	check_eq(hub(1).get_correction_count(), 0)


func test_a_knock_back_is_applied_once_with_one_eased_correction():
	var copies := await _flat()
	var corrections := record(hub(1).corrected)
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
	var report := hub(1).get_last_correction()
	check_eq([report.node, report.field], [copies[1], "position"])
	check_between(hub(0).get_tick() - report.tick, 295, 305)
	check(report.amount > 0.0 and report.distance > 0.8)
	check(longest_step < report.distance / 3.0, "the visual is eased: %s" % longest_step)
	check_near(copies[1].visual.global_position, copies[1].position, 0.001)


func test_a_knock_back_counts_once_while_the_inputs_are_late():
	var copies := await _flat()
	var landings := record(copies[1].landed)
	wires[1].tamper = func(_bytes): return []
	await seconds(0.3)
	copies[0].add_external_velocity(Vector3(0, 6, 0))
	var rise := 0.0
	for tick in 90:
		await ticks(1)
		rise = maxf(rise, copies[0].position.y)
		if tick == 6:
			wires[1].tamper = Callable()
	check_near(rise, 6.0 * 6.0 / (2.0 * GRAVITY), 0.02)
	check_eq(landings.size(), 1)
	check_near(copies[1].position, copies[0].position, 0.001)


func test_a_modifier_from_the_server_costs_one_correction():
	var copies := await _flat()
	copies[1].set_input_direction(Vector3.RIGHT)
	await seconds(1.0)
	var corrections := record(hub(1).corrected)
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
	check_eq(hub(1).get_correction_count(), 0)
	copies[0].data.set_state(&"fuel", 1.0, packs[0])
	await seconds(0.3)
	check_eq(fuel.call(1), 1.0)
	check_eq(hub(1).get_last_correction().field, "fuel")
	check_near(hub(1).get_last_correction().amount, 0.5, 0.001)


func test_every_kind_of_named_input_reaches_the_server():
	var given := {a = true, b = 7, c = 0.25, d = Vector2(1, -2), e = Vector3(3, 4, 5), f = "go"}
	await serve(1)
	var copies := everywhere("Player", player.bind(1))
	for kcc in copies:
		(
			kcc
			. processors
			. append(
				processor(
					"""
var read := {}
func _get_input_defaults():
	return {a = false, b = 0, c = 0.0, d = Vector2(), e = Vector3(), f = "", g = Quaternion()}
func _on_stay(_kcc, data):
	for key in _get_input_defaults(): read[key] = data.get_input(key)
"""
				)
			)
		)
	await settle()
	for key in given:
		copies[1].set_input(key, given[key])
	copies[1].set_input(&"g", Quaternion(Vector3.UP, 1.0))
	await seconds(0.5)
	var read: Dictionary = copies[0].processors[-1].read
	check_eq(read, copies[1].processors[-1].read)
	for key in given:
		check_eq(read[key], given[key])
	check_near(read.g.angle_to(Quaternion(Vector3.UP, 1.0)), 0.0, 0.003)


func test_a_teleport_turns_the_players_look_and_is_announced_once():
	var copies := await _flat()
	var teleports: Array = copies.map(func(kcc): return record(kcc.teleported))
	copies[1].set_look_rotation(Vector2(0.3, 2.0))
	await seconds(0.5)
	check_near(copies[0].get_look_rotation(), Vector2(0.3, 2.0), 0.001)
	copies[0].teleport(Vector3(3, 0, 0), Vector3.LEFT)
	for tick in 60:
		await ticks(1)
		for kcc in copies:
			check(absf(absf(kcc.visual.global_position.x - 1.5) - 1.5) < 0.01, "never in between")
	check_agreed(copies, 0.01)
	for index in 3:
		check_eq(teleports[index].size(), 1)
		check_near(copies[index].get_look_rotation().y, PI / 2.0, 0.002)
	copies[1].rotate_y(0.5)
	await seconds(0.6)
	check_near(copies[2].rotation.y, PI / 2.0 + 0.5, 0.002, "turning the node is input")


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
	check_eq(hub(1).get_correction_count(), 0)


func test_the_server_hands_a_character_to_another_player():
	var copies := await _flat()
	var changes: Array = copies.map(func(kcc): return record(kcc.controller_changed))
	copies[1].set_input_direction(Vector3.RIGHT)
	await seconds(1.0)
	copies[0].controller_peer = id(2)
	var longest_step := 0.0
	for tick in 90:
		var before := copies.map(func(kcc): return kcc.visual.global_position)
		copies[2].set_input_direction(Vector3.BACK)
		await ticks(1)
		for index in 3:
			var step: float = before[index].distance_to(copies[index].visual.global_position)
			longest_step = maxf(longest_step, step)
	check(longest_step < 0.25, "no jump: %s" % longest_step)
	check_eq(changes.map(func(it): return it.size()), [1, 1, 1])
	check_eq(copies.map(func(kcc): return kcc.is_controlled_here()), [false, false, true])
	check_near(copies[1].velocity, Vector3(0, 0, 5), 0.05)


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
