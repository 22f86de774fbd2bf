extends NetworkTest
## Bodies that only the server moves, and the characters on them.


func _platform(kind := AnimatableBody3D, timing := NsNetworkBody.TIMING_INTERPOLATE) -> Node3D:
	var body: Node3D = kind.new()
	body.position.y = -0.5
	body.add_child(Level.collider(Vector3(8, 1, 8)))
	body.add_child(NsNetworkBody.new())
	body.get_child(1).timing = timing
	return body


func _crate() -> RigidBody3D:
	var crate := Level.crate(10.0, Vector3(2, 0.5, 0))
	crate.add_child(NsNetworkBody.new())
	return crate


## Moves the server's platform by `path`. Returns each peer's greatest error in each rider's offset.
func _ride(platforms: Array, riders: Array, path: Callable, duration: float) -> Array:
	var offset := func(index, copies): return platforms[index].to_local(copies[index].position)
	var starts := riders.map(func(copies): return offset.call(0, copies))
	var errors := [0.0, 0.0, 0.0]
	for tick in roundi(duration * 60):
		platforms[0].transform = path.call(tick / 60.0)
		await frames(1)
		for index in 3:
			for at in riders.size():
				var error: float = offset.call(index, riders[at]).distance_to(starts[at])
				errors[index] = maxf(errors[index], error)
		await ticks(0)
	return errors


func _roundabout(time: float) -> Transform3D:
	return Transform3D(Basis(Vector3.UP, time), Vector3(4.0 * sin(time), sin(time) - 0.5, 0))


func test_riders_keep_their_places_on_a_platform_that_turns_and_rises():
	await serve()
	var platforms := everywhere("Platform", _platform)
	var riders := [
		everywhere("One", player.bind(1, Vector3(2, 0, 1))), everywhere("Two", player.bind(2))
	]
	await settle()
	var errors := await _ride(platforms, riders, _roundabout, 8.0)
	for index in 3:
		check(errors[index] < 0.01, "peer %d is off by %s" % [index, errors[index]])
	check(platforms[1].position.length() > 0.6)
	check(network(1).get_correction_count() <= 2, str(network(1).get_last_correction()))


func test_an_extrapolated_platform_is_where_the_players_input_will_meet_it():
	await serve(1)
	var late := everywhere("Late", _platform)
	var early := everywhere("Early", _platform.bind(StaticBody3D, NsNetworkBody.TIMING_EXTRAPOLATE))
	await settle()
	var start := network(0).get_tick()
	for tick in 120:
		late[0].position.x = 4.0 * tick / 60.0
		early[0].position.x = 4.0 * tick / 60.0
		await ticks(1)
	var last_tick := network(1).get_tick() - 1 - start
	check_near(early[1].position.x, 4.0 * last_tick / 60.0, 0.01)
	check(late[1].position.x < late[0].position.x - 0.5)


func test_a_pushed_crate_ends_in_one_place_for_all():
	await serve()
	everywhere("Ground", Level.ground)
	var crates := everywhere("Crate", _crate)
	var copies := everywhere("Player", player.bind(1))
	for kcc in copies:
		kcc.processors.append(KCCPushProcessor.new())
	await settle()
	copies[1].set_input_direction(Vector3.RIGHT * 0.5)
	await seconds(3.0)
	copies[1].set_input_direction(Vector3.ZERO)
	await seconds(3.0)
	check(crates[0].position.x > 3.0)
	check_agreed(crates, 0.002, "the crate")
	check_agreed(copies, 0.01, "the player")
	check(crates[2].freeze and not crates[0].freeze)
	wires[0].close()
	await seconds(0.5)
	check(not crates[2].freeze, "it is thawed when the server has gone")


func test_a_seated_player_sits_in_the_seat_on_every_peer():
	await serve()
	var platforms := everywhere("Platform", _platform)
	var seats := platforms.map(func(platform): return place(platform, "Seat", Marker3D.new))
	var copies := everywhere("Player", player.bind(1))
	await settle()
	copies[0].attach_to(seats[0])
	await seconds(0.6)
	var corrections := record(network(1).corrected)
	var errors := await _ride(platforms, [copies], _roundabout, 4.0)
	for index in 3:
		check_eq(copies[index].get_seat(), seats[index])
		check(errors[index] < 0.001, "peer %d is off by %s" % [index, errors[index]])
	check_eq(corrections, [])
	copies[0].detach(platforms[0].position + Vector3.UP)
	await seconds(3.0)
	check_eq(copies.map(func(kcc): return kcc.get_seat()), [null, null, null])
	check_agreed(copies, 0.01)


func test_a_body_with_no_spatial_parent_says_so():
	expect_error("must be a Node3D")
	add(NsNetworkBody.new())
