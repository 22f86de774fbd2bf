extends "rig.gd"


func test_a_load_into_the_running_level_plays_out_the_same():
	var yard := stage()
	await play_to_the_middle(yard)
	check(not yard.get_node("Jumper").is_on_floor() and yard.get_node("Rig/Truck").speed > 0.5)
	var saved := NsWorld.save(yard)
	await ticks(300)
	var expected: Dictionary = yard.poses()

	yard.get_node("Driver").teleport(Vector3(50, 0, 50))
	await ticks(20)
	yard.used.clear()
	check(NsWorld.load(yard, saved))
	check_eq(NsWorld.get_last_report(), PackedStringArray())
	await _check_plays_out(yard, expected)


func test_a_load_into_a_fresh_copy_plays_out_the_same():
	var yard := stage()
	await play_to_the_middle(yard)
	var saved := NsWorld.save(yard)
	await ticks(300)
	var expected: Dictionary = yard.poses()

	for age in [0, 1, 40]:
		var copy := stage()
		await ticks(age)
		check(NsWorld.load(copy, saved))
		check_eq(NsWorld.get_last_report(), PackedStringArray())
		await _check_plays_out(copy, expected)


func test_a_load_between_two_ticks_plays_out_the_same():
	var yard := stage()
	await play_to_the_middle(yard)
	await frames(1)
	var saved := NsWorld.save(yard)
	await ticks(300)
	var expected: Dictionary = yard.poses()
	await frames(1)
	yard.used.clear()
	check(NsWorld.load(yard, saved))
	await _check_plays_out(yard, expected)


func test_a_load_in_another_process_plays_out_the_same():
	var yard := stage()
	await play_to_the_middle(yard)
	var path := scratch_path("other.save")
	check_eq(NsWorld.save_file(yard, path), OK)
	await ticks(300)
	var arguments := ["--headless", "--fixed-fps", "60", "--path"]
	arguments.append(ProjectSettings.globalize_path("res://"))
	arguments += ["--script", "res://cases/saving/other_process.gd", "--", path]
	var output := []
	if check_eq(OS.execute(OS.get_executable_path(), arguments, output, true), 0, str(output)):
		check_poses(yard, FileAccess.open(path, FileAccess.READ).get_var(), 0.001, 0.05)


func test_the_kept_sample_of_version_1_loads():
	var yard := stage()
	check_eq(NsWorld.load_file(yard, "res://cases/saving/samples/checkpoint_1.bin"), OK)
	check_eq(NsWorld.get_last_report(), PackedStringArray())
	await ticks(1)
	check_eq(yard.get_node("Rig/Truck/Seat").driver, yard.get_node("Driver"))
	check(yard.has_node("Dropped") and not yard.has_node("Coin"))
	check(not yard.get_node("Jumper").is_on_floor() and yard.get_node("Rig/Truck").speed > 0.5)
	check_near(yard.get_node("Lift").time, 2.5, 0.05)
	await seconds(2.1)
	check_eq(yard.used, ["safe"])


func test_a_pickup_that_was_taken_since_comes_back_as_the_level_has_it():
	var yard := stage()
	await ticks(10)
	var saved := NsWorld.save(yard)
	for turn in 2:
		yard.get_node("Thief/Hands").interact(yard.get_node("Key/Use"))
		await ticks(2)
		check(not yard.has_node("Key"))
		check(NsWorld.load(yard, saved))
		await ticks(2)
		var key: Node = yard.get_node("Key")
		check_eq([key.item, key.owner, key.is_in_group(&"loot")], ["key", yard, true])
		check_eq(yard.prize, key)
	check_eq(yard.used, ["key", "key"], "its connection comes back too")


func test_a_pickup_comes_back_in_the_frame_in_which_it_was_taken():
	var yard := stage()
	await ticks(10)
	var saved := NsWorld.save(yard)
	yard.get_node("Thief/Hands").interact(yard.get_node("Key/Use"))
	check(NsWorld.load(yard, saved))
	await ticks(2)
	check(yard.get_node("Thief/Hands").interact(yard.get_node("Key/Use")).succeeded)


func test_a_freed_truck_comes_back_with_its_driver_and_its_trailer():
	var yard := stage()
	await play_to_the_middle(yard)
	var saved := NsWorld.save(yard)
	await ticks(300)
	var expected: Dictionary = yard.poses()
	for path in ["Rig", "Driver", "Cargo", "Dropped", "Lift", "Safe"]:
		yard.get_node(path).queue_free()
	await ticks(5)
	yard.used.clear()
	check(NsWorld.load(yard, saved))
	check_eq(NsWorld.get_last_report(), PackedStringArray())
	await _check_plays_out(yard, expected)


func test_spawned_scenes_come_back_and_newer_ones_go():
	var yard := stage()
	var crates := range(4).map(func(index): return yard.drop_crate("", Vector3(index, 1, 50)))
	await ticks(60)
	crates.pop_front().free()
	var places := crates.map(func(crate): return crate.position)
	var saved := NsWorld.save(yard)
	crates[1].free()
	yard.drop_crate("", Vector3(9, 1, 50))
	yard.drop_crate("Later", Vector3(12, 1, 50))
	for level in [yard, stage()]:
		check(NsWorld.load(level, saved))
		await ticks(2)
		var found: Array = level.get_children().filter(func(it): return it.position.z > 40.0)
		found.sort_custom(func(a, b): return a.position.x < b.position.x)
		if check_eq(found.size(), 3):
			for index in 3:
				check_near(found[index].position, places[index], 0.005)


func test_a_thrown_grenade_flies_on_after_a_load():
	NsWorld.allow("res://addons/ns_gameplay/examples/predicted/grenade.tscn")
	var yard := stage()
	var thrower: Node = (
		load("res://addons/ns_gameplay/examples/predicted/thrower.tscn").instantiate()
	)
	yard.get_node("Thief").add_child(thrower)
	thrower.set_physics_process(false)
	thrower.aim = Vector3.BACK
	thrower.throw = true
	await ticks(20)
	thrower.throw = false
	await ticks(1)
	var saved := NsWorld.save(yard)
	await ticks(40)
	var expected: Vector3 = yard.get_child(-1).position
	await seconds(3.0)
	check(NsWorld.load(yard, saved))
	check_near(thrower.cooldown, 2.0 / 3.0, 0.03)
	await ticks(40)
	check_near(yard.get_child(-1).position, expected, 0.001)


func test_an_edited_level_loads_what_matches_and_reports_the_rest():
	var yard := stage()
	await play_to_the_middle(yard)
	var saved := NsWorld.save(yard)
	var text := FileAccess.get_file_as_string(YARD.resource_path)
	text = text.replace('name="Jumper"', 'name="Runner"').replace('name="Cargo"', 'name="Load"')
	text = RegEx.create_from_string(' path="(?!res:)').sub(text, ' path="res://cases/saving/', true)
	var path := scratch_path("edited.tscn")
	write_file(path, text.to_utf8_buffer())
	var copy := stage(load(path).instantiate())
	expect_error("is not in the level")
	check(NsWorld.load(copy, saved))
	var report := Array(NsWorld.get_last_report())
	report.sort()
	var expected := [
		'"Cargo" is not in the level',
		'"Jumper" is not in the level',
		'"Load" is not in the checkpoint, and stays as it is',
		'"Runner" is not in the checkpoint, and stays as it is',
	]
	check_eq(report, expected)
	var truck := "Rig/Truck"
	check_near(copy.get_node(truck).position, yard.get_node(truck).position, 0.001)
	check_eq(copy.get_node("Runner").position, Vector3(-30, 0, 30))


func test_a_scene_that_the_game_has_not_allowed_is_not_loaded():
	var yard := stage()
	yard.add_child(load("res://cases/saving/worker.tscn").instantiate())
	var saved := NsWorld.save(yard)
	var copy := stage()
	expect_error("NsWorld.allow()")
	check(NsWorld.load(copy, saved))
	check(not copy.has_node("Worker"))


func test_a_bad_checkpoint_is_refused_with_its_reason_and_changes_nothing():
	var yard := stage()
	await play_to_the_middle(yard)
	var saved := NsWorld.save(yard)
	await ticks(60)
	var before := NsWorld.save(yard)
	var oversized := saved.duplicate()
	oversized.resize(32_000_001)
	for bad in [
		[saved.slice(0, 100), "cut off"],
		[var_to_bytes_with_objects(RefCounted.new()), "not a checkpoint"],
		[yard.get_node("Jumper").save_state(), "not a checkpoint"],
		[oversized, "too large"],
	]:
		check(not NsWorld.load(yard, bad[0]))
		check(bad[1] in NsWorld.get_last_report()[0], NsWorld.get_last_report()[0])

	var random := RandomNumberGenerator.new()
	random.seed = 1
	for turn in 100:
		var damaged := saved.duplicate()
		damaged[random.randi() % saved.size()] ^= random.randi_range(1, 255)
		check(not NsWorld.load(yard, damaged))
		check(not NsWorld.load(yard, saved.slice(0, random.randi() % saved.size())))
	expect_error("cannot load", 204)
	check_eq(NsWorld.save(yard), before)


func test_a_failed_save_leaves_the_old_file():
	var yard := stage()
	var path := scratch_path("kept.save")
	check_eq(NsWorld.save_file(yard, path), OK)
	var before := FileAccess.get_file_as_bytes(path)
	yard.get_node("Jumper").add_modifier(processor(""))
	expect_error('"Jumper"')
	check(NsWorld.save_file(yard, path) != OK)
	check_eq(FileAccess.get_file_as_bytes(path), before)
	expect_error("cannot load")
	check_eq(NsWorld.load_file(yard, "user://no_such.save"), ERR_FILE_NOT_FOUND)


func test_a_load_in_a_pause_shows_at_once_and_holds():
	var yard := stage()
	await play_to_the_middle(yard)
	var saved := NsWorld.save(yard)
	var at_save: Dictionary = yard.poses()
	await ticks(300)
	var expected: Dictionary = yard.poses()
	get_tree().paused = true
	await frames(2)
	yard.used.clear()
	check(NsWorld.load(yard, saved))
	await frames(10)
	check_poses(yard, at_save, 0.001, 0.05, "in the pause")
	get_tree().paused = false
	await _check_plays_out(yard, expected)


func _check_plays_out(yard: Yard, expected: Dictionary):
	await ticks(115)
	check_eq(yard.used, [], "half of the hold is left")
	await ticks(10)
	check_eq(yard.used, ["safe"])
	await ticks(175)
	check_poses(yard, expected, 0.001, 0.05)
	check_eq(yard.get_node("Rig/Truck/Seat").driver, yard.get_node("Driver"))
	check(yard.has_node("Key") and not yard.has_node("Coin"))


func test_a_level_that_is_leaving_the_tree_is_not_saved_over_the_old_file():
	var yard := stage()
	var path := scratch_path("exit.save")
	NsWorld.save_file(yard, path)
	var before := FileAccess.get_file_as_bytes(path)
	expect_error("leaving the tree")
	yard.tree_exiting.connect(func(): check(NsWorld.save_file(yard, path) != OK))
	yard.queue_free()
	await ticks(2)
	check_eq(FileAccess.get_file_as_bytes(path), before)


func test_a_node_gets_the_parent_that_it_had():
	var yard := stage()
	await ticks(5)
	var lying := NsWorld.save(yard)
	yard.get_node("Key").reparent(yard.get_node("Thief"))
	var held := NsWorld.save(yard)
	check(NsWorld.load(yard, lying))
	check(yard.has_node("Key") and not yard.has_node("Thief/Key"))
	var copy := stage()
	check(NsWorld.load(copy, held))
	check(copy.has_node("Thief/Key") and not copy.has_node("Key"))
