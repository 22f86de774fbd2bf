extends GroupTest
## Characters that push crates, follow each other, and walk on platforms.


func _pusher(position: Vector3) -> KCC:
	var kcc := pedestrian(1, position)
	kcc.processors.append(KCCPushProcessor.new())
	return kcc


func _push_crate():
	await serve_road(1)
	var crates := everywhere("Crate", crate.bind(Vector3(0, 0.4, -3)))
	var copies := everywhere("Player", _pusher.bind(Vector3(random.randf_range(-0.2, 0.2), 0, 0)))
	await settle()
	measure_corrections(1)
	copies[1].set_input_direction(Vector3.FORWARD)
	var start: Vector3 = crates[1].position
	var has_touched := [false]
	var watch := func():
		var local: Vector3 = crates[1].to_local(copies[1].visual.global_position)
		var outside := (Vector2(local.x, local.z).abs() - Vector2.ONE * 0.4).maxf(0.0)
		var gap: float = outside.length() - copies[1].radius
		measure("overlap with the crate", -gap)
		if gap < 0.005 and not has_touched[0]:
			has_touched[0] = true
			var velocity: Vector3 = PhysicsServer3D.body_get_state(
				crates[1].get_rid(), PhysicsServer3D.BODY_STATE_LINEAR_VELOCITY
			)
			check(velocity.z < -0.01, "the crate moves in the tick of the touch")
	await watch_for(4.0, watch)
	check(has_touched[0] and crates[0].position.distance_to(start) > 1.0)


func test_a_pushed_crate_reacts_at_once_and_stays_ahead():
	await run_on_each_seed(_push_crate)
	check_always("correction", 0.1)
	check_always("overlap with the crate", 0.1)


## Three players walk the same way. Each starts at one of `places`, and holds one of `paces`.
func _walk_together(places: Array, paces: Array):
	await serve_road(3)
	var walkers := []
	for who in 3:
		var position: Vector3 = places[who] + Vector3.RIGHT * random.randf_range(-0.005, 0.005)
		walkers.append(everywhere("Walker%d" % who, pedestrian.bind(who + 1, position)))
	await settle()
	for who in 3:
		walkers[who][who + 1].set_input_direction(Vector3.FORWARD * paces[who])
	await seconds(1.0)
	for index in [1, 2, 3]:
		measure_corrections(index)
	var watch := func():
		for at in [1, 2, 3]:
			for pair in [[0, 1], [1, 2], [0, 2]]:
				var drawn: Array = pair.map(
					func(who): return walkers[who][at].visual.global_position
				)
				var reach: float = 2.0 * walkers[0][0].radius
				measure("overlap", reach - drawn[0].distance_to(drawn[1]))
	await watch_for(5.0, watch)
	check(walkers[2][0].position.z < -10.0)


func test_players_who_follow_each_other_stay_in_line():
	var places := [Vector3.ZERO, Vector3(0, 0, 1), Vector3(0, 0, 2)]
	await run_on_each_seed(_walk_together.bind(places, [1.0, 1.0, 1.0]))
	check_always("correction", 0.1)
	check_always("overlap", 0.1)


func test_players_who_jostle_do_not_pass_through_each_other():
	var places := [Vector3.ZERO, Vector3(0.3, 0, 3), Vector3(-0.2, 0, 6)]
	await run_on_each_seed(_walk_together.bind(places, [0.6, 0.8, 1.0]))
	check_always("correction", 0.1)
	check_always("overlap", 0.1)


func _platform() -> AnimatableBody3D:
	var body := AnimatableBody3D.new()
	body.position.y = -0.45
	body.add_child(Level.collider(Vector3(8, 1, 8)))
	body.add_child(NsNetworkBody.new(), true)
	return body


func _cross_platform():
	await serve_road(1)
	var platforms := everywhere("Platform", _platform)
	var copies := everywhere("Player", pedestrian.bind(1, Vector3(0, 0, 8)))
	var start: int = test_runner.tick
	var move := func(_time):
		var time: float = (test_runner.tick - start) * DELTA
		var position := Vector3(3.0 * sin(time), -0.45, 0)
		platforms[0].transform = Transform3D(Basis(Vector3.UP, 0.5 * time), position)
	await watch_for(4.0 + random.randf(), func(): pass, move)

	measure_corrections(1)
	var grounds := []
	var walk_and_jump := func(time):
		move.call(time)
		# The player crosses the platform, and comes back.
		var target := Vector3(0, 0, -7 if time < 5.0 else 7)
		copies[1].set_input_direction((target - copies[1].position).limit_length(1.0) * 0.7)
		if roundi(time / DELTA) % 100 == 60:
			copies[1].jump()
	var watch := func():
		if copies[1].data.is_grounded:
			var is_on_platform: bool = copies[1].position.y > 0.04
			if grounds.is_empty() or grounds[-1] != is_on_platform:
				grounds.append(is_on_platform)
	await watch_for(10.0, watch, walk_and_jump)
	check(grounds.size() >= 4, "the player has stepped on and off: %s" % [grounds])


func test_a_player_walks_and_jumps_over_a_platform_that_slides_and_turns():
	await run_on_each_seed(_cross_platform)
	check_nine_in_ten("correction", 0.025)
	# At the platform's edge, an error of millimetres can cost or save one tick of walking.
	check_always("correction", 0.1)
