extends "rig.gd"

## The ticks of the recorded game, and those on which something happens in it.
const LENGTH := 480
const BEGINS := 30
const JUMPS := [100, 200, 400]

## The poses, the truck's readings and the jumper's on each tick of the recorded game.
var _poses := []
var _readings := []
var _path: String


func test_a_playback_has_the_poses_and_the_readings_of_the_game():
	await _record_game(stage())
	var playback := _open(_path)
	check_near(playback.length, (LENGTH - 1) / 60.0, 0.001)
	playback.play()
	await frames(1)
	for tick in LENGTH:
		await frames(1)
		check_near(playback.get_position(), tick / 60.0, 0.001)
		_check_tick(playback, tick)


func test_a_recording_on_a_server_holds_what_is_hidden_from_its_clients():
	await serve(1)
	network(0).relevance_distance = 1.0
	await _record_game(everywhere("Yard", YARD.instantiate)[0])
	var playback := _open(_path)
	for tick in [10, 300, 470]:
		playback.seek(tick / 60.0)
		await ticks(1)
		_check_tick(playback, tick)
	var recorder := NsRecorder.new()
	roots[1].add_child(recorder)
	expect_error("only the server")
	check_eq(recorder.start(), ERR_UNAUTHORIZED)


func test_signals_come_once_in_play_and_not_in_a_seek():
	await _record_game(stage())
	var playback := _open(_path)
	var jumps := record(playback.root.get_node("Jumper").jumped)
	var landings := record(playback.root.get_node("Jumper").landed)
	var cracks := record(playback.root.get_node("Safe/Use/Crack").performed)
	var ends := record(playback.finished)
	for time in [7.9, 0.5, 3.0, 1.0, 0.2]:
		playback.seek(time)
		await ticks(3)
	check_eq([jumps.size(), landings.size(), cracks.size()], [0, 0, 0])
	playback.play()
	await ticks(LENGTH)
	check_eq([jumps.size(), landings.size(), cracks.size(), ends.size()], [3, 3, 1, 1])
	check_eq(playback.root.used, [], "the game's rules do not run again")
	check(not playback.is_playing())


func test_a_seek_shows_its_tick_with_the_nodes_of_that_time():
	await _record_game(stage())
	var playback := _open(_path)
	for tick in [450, 5, 299, 300, 301, 0, 479, 60, 29, 31]:
		playback.seek(tick / 60.0)
		await ticks(2)
		_check_tick(playback, tick)
		var yard := playback.root
		check_eq(yard.has_node("Coin"), tick <= BEGINS, "the coin on tick %d" % tick)
		check_eq(yard.get_node("Rig/Truck/Seat").driver != null, tick >= BEGINS)


func test_any_speed_plays_and_a_pause_holds():
	await _record_game(stage())
	var playback := _open(_path)
	await frames(1)
	for speed in [0.25, 4.0, -2.0, 0.0]:
		playback.seek(3.0)
		playback.speed = speed
		playback.play()
		await frames(41)
		_check_tick(playback, 180 + roundi(40 * speed))
		playback.pause()
		await frames(10)
		_check_tick(playback, 180 + roundi(40 * speed))


func test_a_ghost_drives_the_recorded_way_through_the_live_game():
	var car_scene := load("res://addons/ns_gameplay/vehicles/hatchback.tscn")
	add(Level.ground())
	var car: NsVehicle = add(car_scene.instantiate())
	var recorder: NsRecorder = add(NsRecorder.new())
	recorder.start()
	car.throttle = 1.0
	await ticks(180)
	var end := car.global_position
	var lap := recorder.get_last(10.0)
	recorder.stop()
	car.throttle = 0.0
	car.teleport(Transform3D(Basis.IDENTITY, end / 2.0))
	await ticks(60)
	var parked := car.global_position

	var playback: NsPlayback = add(NsPlayback.new())
	playback.only = add(car_scene.instantiate())
	check_eq(playback.open_bytes(lap), OK)
	playback.play()
	await ticks(200)
	check_near(playback.only.global_position, end, 0.3)
	check_near(car.global_position, parked, 0.01)
	check_eq([NsPlayback.of(playback.only), NsPlayback.of(car)], [playback, null])


func test_the_last_seconds_play_by_themselves():
	var recorder := await _record_game(stage())
	var path := scratch_path("last.replay")
	write_file(path, recorder.get_last(2.0))
	var playback := _open(path)
	check_near(playback.length, 2.0, 0.001)
	await ticks(1)
	_check_tick(playback, LENGTH - 121)


func test_a_recording_that_was_cut_off_plays_up_to_its_last_second():
	var yard := stage()
	var recorder := NsRecorder.new()
	yard.add_child(recorder)
	_path = scratch_path("running.replay")
	recorder.start(_path)
	await ticks(200)
	# The recorder is still running, so the file is as a crash would leave it.
	check_between(_open(_path).length, 200 / 60.0 - 1.02, 200 / 60.0)


func test_a_cut_or_corrupt_recording_is_refused_or_plays_what_is_whole():
	await _record_game(stage())
	var whole := FileAccess.get_file_as_bytes(_path)
	var playback := _open(_path)
	var random := RandomNumberGenerator.new()
	random.seed = 1
	tolerate_errors()
	var played := 0
	for turn in 60:
		var bytes := whole.duplicate()
		if turn % 2 == 0:
			bytes.resize(random.randi() % whole.size())
		else:
			bytes[random.randi() % whole.size()] ^= random.randi_range(1, 255)
		if playback.open_bytes(bytes) == OK:
			played += 1
			playback.seek(random.randf() * 8.0)
			playback.seek(floorf(playback.get_position()))
			await ticks(1)
			_check_tick(playback, roundi(playback.get_position() * 60.0))
	check_between(played, 30, 59)


func test_a_pause_of_the_game_is_left_out():
	var yard := stage()
	var recorder := NsRecorder.new()
	yard.add_child(recorder)
	recorder.start()
	await ticks(30)
	get_tree().paused = true
	await frames(100)
	get_tree().paused = false
	await ticks(30)
	check_near(recorder.get_length(), 1.0, 0.05)


func test_the_kept_sample_of_version_1_plays():
	var playback := _open("res://cases/saving/samples/recording_1.bin")
	var jumps := record(playback.root.get_node("Jumper").jumped)
	playback.play()
	await playback.finished
	var yard := playback.root
	check_near(playback.length, 2.5, 0.02)
	check_eq(jumps.size(), 1)
	check_eq(yard.get_node("Rig/Truck/Seat").driver, yard.get_node("Driver"))
	check(yard.has_node("Dropped") and not yard.has_node("Coin"))
	check(yard.get_node("Rig/Truck").speed > 0.5)
	check_near(yard.get_node("Lift").position.y, 1.0 - cos(2.5), 0.02)


func test_a_checkpoint_loads_in_the_frame_in_which_a_playback_is_closed():
	var yard := stage()
	var recorder := await _record_game(yard)
	var saved := NsWorld.save(yard)
	var expected: Dictionary = yard.poses()
	var playback := NsPlayback.new()
	yard.add_child(playback)
	playback.open_bytes(recorder.get_last(2.0))
	await ticks(10)
	playback.close()
	check(NsWorld.load(yard, saved))
	check_poses(yard, expected, 0.001, 0.05)


func _record_game(yard: Yard) -> NsRecorder:
	var recorder := NsRecorder.new()
	yard.add_child(recorder)
	_path = scratch_path("game.replay")
	check_eq(recorder.start(_path), OK)
	for tick in LENGTH:
		if tick == BEGINS:
			yard.begin()
		if tick in JUMPS:
			yard.get_node("Jumper").jump()
		await frames(1)
		_poses.append(yard.poses())
		_readings.append(_readings_of(yard))
		await ticks(0)
	check_eq(recorder.stop(), OK)
	return recorder


func _open(path: String) -> NsPlayback:
	var playback: NsPlayback = add(NsPlayback.new())
	playback.root = stage()
	check_eq(playback.open(path), OK)
	return playback


func _readings_of(yard: Yard) -> Dictionary:
	var truck: NsVehicle = yard.get_node("Rig/Truck")
	var jumper: KCC = yard.get_node("Jumper")
	return {
		speed = truck.speed,
		revs = truck.rpm / 100.0,
		steering = truck.get_wheels()[0].steer_angle * 10.0,
		walk = jumper.get_ground_relative_velocity().length(),
		is_on_floor = float(jumper.is_on_floor()),
	}


func _check_tick(playback: NsPlayback, tick: int):
	check_poses(playback.root, _poses[tick], 0.01, 0.01, "on tick %d" % tick)
	var readings := _readings_of(playback.root)
	for title in readings:
		check_near(readings[title], _readings[tick][title], 0.2, "%s on tick %d" % [title, tick])
