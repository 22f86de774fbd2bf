extends TrafficTest
## What a client sees of the others, and what that costs.

const TRUCK := preload("res://addons/ns_gameplay/vehicles/truck.tscn")


func _flat() -> Array:
	await serve()
	everywhere("Ground", Level.ground.bind(2000.0))
	return everywhere("Player", player.bind(1))


func test_a_remote_copy_moves_evenly_and_has_what_animation_needs():
	var copies := await _flat()
	for kcc in copies:
		kcc.processors.append(KCCCrouchProcessor.new())
		kcc.facing_mode = KCC.FACING_MOVEMENT
	await settle()
	copies[1].set_input_direction(Vector3.RIGHT)
	copies[1].set_look_rotation(Vector2(0.4, 1.0))
	await seconds(1.0)
	var remote: KCC = copies[2]
	for tick in 600:
		var before := remote.position
		await ticks(1)
		check_near(remote.position - before, Vector3(5.0 / 60.0, 0, 0), 0.1 * 5.0 / 60.0)
	check_near(remote.get_ground_relative_velocity(), Vector3(5, 0, 0), 0.04)
	check(remote.is_on_floor())
	check_eq(remote.data.ground_collider, roots[2].get_node("Ground"))
	check_near(remote.get_look_rotation(), Vector2(0.4, 1.0), 0.002)
	check_near(remote.rotation.y, -PI / 2.0, 0.002)
	copies[1].set_input(&"crouch", true)
	await seconds(0.6)
	check(remote.data.is_crouching)
	check_near(remote.data.height, copies[0].data.height, 0.002)


func test_a_remote_copy_drives_an_animation_tree_and_lands_when_it_is_seen_to():
	var copies := await _flat()
	var remote: KCC = copies[2]
	var machine := AnimationNodeStateMachine.new()
	var tree := AnimationTree.new()
	tree.add_animation_library(&"", AnimationLibrary.new())
	for title in [&"stand", &"fall"]:
		tree.get_animation_library(&"").add_animation(title, Animation.new())
		machine.add_node(title, AnimationNodeAnimation.new())
		machine.get_node(title).animation = title
	for edge in [
		[&"Start", &"stand", ""],
		[&"stand", &"fall", "not is_on_floor()"],
		[&"fall", &"stand", "is_on_floor()"]
	]:
		var transition := AnimationNodeStateMachineTransition.new()
		transition.advance_mode = AnimationNodeStateMachineTransition.ADVANCE_MODE_AUTO
		transition.advance_expression = edge[2]
		machine.add_transition(edge[0], edge[1], transition)
	await settle()
	tree.tree_root = machine
	tree.advance_expression_base_node = ^".."
	remote.add_child(tree)
	var landings := []
	remote.landed.connect(func(speed): landings.append([speed, remote.position.y]))
	var true_landings := record(copies[0].landed)
	copies[1].jump()
	var states := []
	for tick in 90:
		await ticks(1)
		var state: StringName = tree.get("parameters/playback").get_current_node()
		if state != &"Start" and (states.is_empty() or states[-1] != state):
			states.append(state)
	check_eq(states, [&"stand", &"fall", &"stand"])
	check_eq(landings.size(), 1)
	check_near(landings[0][0], true_landings[0][0], 0.04)
	check_near(landings[0][1], 0.0, 0.005)


func test_a_remote_copy_carries_on_briefly_over_a_gap():
	var copies := await _flat()
	await settle()
	copies[1].set_input_direction(Vector3.RIGHT)
	await seconds(1.0)
	network(2).max_extrapolation = 0.5
	var last_heard: float = copies[0].position.x
	links[2].loss = 1.0
	await seconds(2.0)
	check_between(copies[2].position.x - last_heard, 5.0 * (0.5 - 0.15), 5.0 * 0.5)


func test_only_public_variables_reach_the_other_players():
	var copies := await _flat()
	var source := """
func _get_state_defaults(): return {glow = 0, secret = 0}
func _get_public_state_names(): return ["glow"]
"""
	for kcc in copies:
		kcc.processors.append(processor(source))
	await settle()
	for key in [&"glow", &"secret"]:
		copies[0].data.set_state(key, 7, copies[0].processors[-1])
	await settle()
	var read := func(kcc):
		return [&"glow", &"secret"].map(kcc.data.get_state.bind(kcc.processors[-1]))
	check_eq(copies.map(read), [[7, 7], [7, 7], [7, 0]])


func test_a_providers_synced_properties_reach_every_client():
	await serve(1)
	var build := func():
		var area := Level.area(Vector3.ONE)
		var provider := provide(area, [], "var armed := false\nvar own := 0")
		provider.name = "Trap"
		provider.synced_properties = ["armed"]
		return area
	var traps := everywhere("Zone", build).map(func(area): return area.get_node("Trap"))
	await settle()
	traps[0].armed = true
	traps[0].own = 1
	traps.append(place(join(), "Zone", build).get_node("Trap"))
	await settle()
	check_eq(
		traps.map(func(trap): return [trap.armed, trap.own]), [[true, 1], [true, 0], [true, 0]]
	)


func test_what_is_out_of_sight_is_hidden_and_not_sent():
	var copies := await _flat()
	everywhere("Watcher", player.bind(2))
	network(0).relevance_distance = 20.0
	var changes := record(network(2).relevance_changed)
	await settle()
	copies[0].teleport(Vector3(50, 0, 0))
	await settle()
	check(not copies[2].visible and copies[1].visible)
	check_near(copies[2].position, Vector3.ZERO, 0.01, "it is not told where")
	copies[0].teleport(Vector3(10, 0, 0))
	await settle()
	check(copies[2].visible)
	check_agreed(copies, 0.01)
	network(0).visibility_filter = func(peer, node): return peer != id(2) or node != copies[0]
	await settle()
	check_eq(changes, [[copies[2], false], [copies[2], true], [copies[2], false]])


func _shoot_a_crossing_player(has_visual: bool):
	await serve()
	everywhere("Ground", Level.ground)
	everywhere("Wall", Level.box.bind(Vector3(2, 4, 1), Vector3(20, 2, 5)))
	var copies := everywhere("Player", player.bind(1, Vector3(-20, 0, 0)))
	for kcc in copies:
		kcc.collision_layer = 1
		environment(kcc).speed = 8.0
		kcc.visual = kcc.visual if has_visual else null
	await settle()
	copies[1].set_input_direction(Vector3.RIGHT)
	await seconds(1.0)
	var worst := 0.0
	for shot in 12:
		var drawn: Node3D = copies[2].visual if has_visual else copies[2]
		var aim := drawn.global_position + Vector3.UP * 0.9
		var view_tick := network(2).get_view_tick()
		await seconds(0.1)
		var ray := PhysicsRayQueryParameters3D.create(
			aim + Vector3.BACK * 10, aim + Vector3.FORWARD
		)
		check(
			roots[0].find_world_3d().direct_space_state.intersect_ray(ray).is_empty(), "it has gone"
		)
		var hit := network(0).intersect_ray_at(view_tick, ray)
		if check_eq(hit.get("collider"), copies[0]):
			# The normal leans by as much as the ray is off the capsule's axis.
			worst = maxf(worst, absf(hit.normal.x) * RADIUS)
			check_near(hit.position, aim + Vector3.BACK * RADIUS, 0.01)
	print("a rewound ray is off by at most %.4f m" % worst)
	check(worst < 0.05)
	var blocked := PhysicsRayQueryParameters3D.create(Vector3(20, 1, 10), Vector3(20, 1, -1))
	check_eq(network(0).intersect_ray_at(0.0, blocked).collider, roots[0].get_node("Wall"))


func test_a_rewound_ray_hits_a_visual_where_it_was_drawn():
	await _shoot_a_crossing_player(true)


func test_a_rewound_ray_hits_a_plain_character_where_it_was_drawn():
	await _shoot_a_crossing_player(false)


func test_the_figures_and_the_monitors_tell_of_the_link():
	await _flat()
	await seconds(4.0)
	check_near(network(1).get_round_trip(), delay, 0.03)
	check_near(network(0).get_round_trip(id(1)), delay, 0.03)
	check_near(Performance.get_custom_monitor("NsNetwork/Round trip (ms)"), delay * 1000.0, 30.0)
	var before: int = wires[1].received
	await seconds(1.0)
	check_between(
		network(1).get_received_bytes_per_second() / (wires[1].received - before), 0.6, 1.0
	)
	check(network(1).get_sent_bytes_per_second() > 0.0)


func test_the_delays_are_as_they_are_set():
	jitter = 0.0
	loss = 0.0
	await _flat()
	await seconds(2.0)
	var lead := network(1).get_tick() - network(0).get_tick()
	var lag := network(0).get_tick() - network(2).get_view_tick()
	network(0).input_delay += 0.2
	network(2).interpolation_delay += 0.2
	join()
	await seconds(8.0)
	check_eq(network(3).get_tick() - network(0).get_tick(), lead + 12)
	check_near(network(0).get_tick() - network(2).get_view_tick(), lag + 12.0, 0.5)


func test_idle_things_cost_next_to_nothing():
	await serve(1)
	everywhere("Ground", Level.ground)
	for index in 50:
		everywhere("Idle%d" % index, player.bind(0, Vector3(index, 0, 0)))
	await seconds(3.0)
	var before: int = wires[1].received
	await seconds(2.0)
	check_between((wires[1].received - before) / 2.0, 1.0, 400.0, "bytes a second")


func test_the_snapshot_budget_limits_what_a_client_gets():
	await serve(1)
	everywhere("Ground", Level.ground)
	var crowd := []
	for index in 20:
		crowd.append(everywhere("P%d" % index, player.bind(0, Vector3(index, 0, 0))))
	var rates := []
	for budget in [0.0, 0.8]:
		network(0).snapshot_budget = budget
		for tick in 180:
			for at in crowd.size():
				crowd[at][0].set_input_direction(
					Vector3.FORWARD.rotated(Vector3.UP, tick * 0.05 + at)
				)
			await ticks(1)
		rates.append(network(0).get_sent_bytes_per_second())
	check(rates[0] > 1600.0, str(rates))
	check_near(rates[1], 800.0, 80.0)
	for copies in crowd:
		copies[0].set_input_direction(Vector3.ZERO)
	await seconds(4.0)
	for copies in crowd:
		check_agreed(copies, 0.005)


## A deck whose top is 2 m above the ground at `x`, and whose origin is 150 m away from that.
func _ship(x: float) -> Node3D:
	var ship := AnimatableBody3D.new()
	ship.position = Vector3(x, 1.5, 150)
	ship.add_child(Level.collider(Vector3(8, 1, 20)))
	ship.get_child(0).position.z = -150
	ship.add_child(NsNetworkBody.new())
	return ship


## Seats a new character of the first client on a body, of which these are the copies.
func _add_passenger(bodies: Array):
	var seats := bodies.map(func(body): return place(body, "TestSeat", Node3D.new))
	everywhere("Passenger", player.bind(1, Vector3(0, 0, 30)))[0].attach_to(seats[0])


## For six seconds, a crowd competes for a budget with no room. Calls `step` in each tick.
func _run_with_no_room(step: Callable):
	var crowd := []
	for index in 20:
		crowd.append(everywhere("P%d" % index, player.bind(0, Vector3(-6, 0, index)))[0])
	await settle()
	network(0).snapshot_budget = 0.01
	for tick in 360:
		for kcc in crowd:
			kcc.add_look_rotation(Vector2(0, 0.02))
		step.call()
		await ticks(1)


func test_what_carries_a_clients_own_nodes_never_waits():
	await serve_road(1)
	network(1).max_predicted_bodies = 0
	var ships := []
	for index in 4:
		ships.append(everywhere("Ship%d" % index, _ship.bind(10.0 * index)))
	everywhere("Walker", player.bind(1, Vector3(0, 2, 0)))
	everywhere("OwnCar", car.bind(1, Vector3(10, 2, 0)))
	_add_passenger(everywhere("OtherCar", car.bind(0, Vector3(20, 2, 0))))
	var sail_at_one_metre_a_second := func():
		for copies in ships:
			copies[0].position.x += DELTA
	await _run_with_no_room(sail_at_one_metre_a_second)
	var lags := ships.map(func(copies): return copies[0].position.x - copies[1].position.x)
	check_between(lags[0], 0.0, 0.25, "under its character")
	check_between(lags[1], 0.0, 0.25, "under its car")
	check_between(lags[2], 0.0, 0.25, "under the car that its character sits in")
	check(lags[3] > 1.0, "the empty ship waits")


func test_the_truck_that_tows_a_clients_seat_never_waits():
	await serve_road(1)
	var rigs := everywhere("Rig", TRUCK.instantiate)
	var trucks := rigs.map(func(rig): return rig.get_node("Truck"))
	_add_passenger(rigs.map(func(rig): return rig.get_node("Trailer")))
	await _run_with_no_room(func(): trucks[0].throttle = 0.5)
	check(trucks[0].speed > 1.0)
	check_agreed(trucks, 0.25 * trucks[0].speed)


## Two clients are real, and the server drives the other thirty as players would.
func _measure_traffic(round_trip: float):
	delay = round_trip
	jitter = minf(jitter, round_trip / 2.0)
	await serve()
	everywhere("Ground", Level.ground)
	everywhere("Stairs", Level.stairs.bind(8, 0.18, 0.28, 8.0, Vector3(0, 0, -3)))
	var drivers := []
	for index in 32:
		var driver := index + 1 if index < 2 else 0
		drivers.append(everywhere("P%d" % index, player.bind(driver, Vector3(index, 0, 0)))[driver])
	await settle()
	var random := RandomNumberGenerator.new()
	random.seed = 1
	var turns := drivers.map(func(_kcc): return Vector2())
	var before := [wires[1].received, wires[1].sent]
	for tick in 360:
		for at in 32:
			var kcc: KCC = drivers[at]
			turns[at] = turns[at] * 0.95 + Vector2(random.randfn(0, 0.002), random.randfn(0, 0.01))
			kcc.add_look_rotation(turns[at])
			kcc.set_input_direction(-kcc.global_basis.z)
			kcc.set_input(&"sprint", (tick + at * 20) % 240 < 80)
			if random.randf() < 0.004:
				kcc.jump()
		await ticks(1)
	var down: float = (wires[1].received - before[0]) / 6.0
	# The simulator drops its share before the transport is handed it.
	var up: float = (wires[1].sent - before[1]) / 6.0 / (1.0 - loss)
	print("32 players at %d ms: %d B/s down, %d B/s up" % [round_trip * 1000, down, up])
	check_between(down, 1.0, 6_000.0)
	check_between(up, 1.0, 1_500.0)


func test_thirty_two_players_fit_the_budget_on_a_short_link():
	await _measure_traffic(0.02)


func test_thirty_two_players_fit_the_budget_on_a_long_link():
	await _measure_traffic(0.2)
