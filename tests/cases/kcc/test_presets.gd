extends CharacterTest
## A character's preset files.

const SAMPLE := "res://cases/kcc/samples/preset_1.ron"
## Written by `save_preset()` of version 0.1.0, for a radius of 0.4 m and a speed of 7 m/s.
const SAVED_SAMPLE := "res://cases/kcc/samples/saved_preset_1.ron"

var _file := "user://character_%s_%d.ron" % [backend, OS.get_process_id()]


func _exit_tree():
	DirAccess.remove_absolute(_file)


func test_a_preset_carries_the_settings_and_leaves_scripts_alone():
	var kcc := spawn()
	kcc.radius = 0.5
	kcc.floor_max_angle = 1.0
	environment(kcc).speed = 7.0
	check_eq(kcc.save_preset(_file), OK)
	var other := spawn()
	other.processors = [Mud.new(), KCCCrouchProcessor.new()]
	check_eq(other.load_preset(_file), OK)
	check_eq([other.radius, environment(other).speed, other.processors.size()], [0.5, 7.0, 7])
	check_eq(other.floor_max_angle, 1.0)
	check(other.get_processor(Mud) and not other.get_processor(KCCCrouchProcessor))


func test_presets_of_the_first_format_open():
	var kcc := spawn()
	check_eq(kcc.load_preset(SAMPLE), OK)
	check_eq([kcc.height, kcc.facing_mode, kcc.processors.size()], [1.5, KCC.FACING_MOVEMENT, 10])
	check_eq(kcc.get_processor(KCCLaunchProcessor).velocity, Vector3(0, 12, -3))
	check_eq(kcc.load_preset(SAVED_SAMPLE), OK)
	check_near(kcc.radius, 0.4, 1e-6)
	check_eq([environment(kcc).speed, kcc.processors.size()], [7.0, 6])


func test_a_bad_preset_changes_nothing():
	var kcc := spawn()
	for row in [
		["\nprocessors: [Sprint((speed_multiplier: -1))]", "line 2"],
		["processors: [%s]" % "Push(()),".repeat(65), "it has 65 items, and may have 64"],
		["processors: [%s]" % "Push(()),".repeat(5000), "it has more than 4096 items"],
		["processors: [Push((groups: [%s]))]" % '"a",'.repeat(257), "may have 256"],
		["processors: [Environment((speed: 6,5))]", "decimal comma"],
	]:
		_write("(character: (radius: 1.0), %s)" % row[0])
		expect_error(row[1])
		check_eq(kcc.load_preset(_file), ERR_PARSE_ERROR)
	check_near(kcc.radius, RADIUS, 1e-6)


func test_a_preset_with_no_processors_leaves_a_scripted_environment_in_charge():
	add(Level.ground())
	var scripted := _scripted_environment(9.0)
	var kcc := spawn()
	kcc.processors = [scripted, KCCStepUpProcessor.new()]
	_write("(character: (radius: 0.3))")
	check_eq(kcc.load_preset(_file), OK)
	check_eq(kcc.get_processors(KCCEnvironmentProcessor), [scripted])
	check_near(await _walking_speed(kcc), 9.0, 0.01)


func test_a_scripted_environment_is_saved_as_its_settings():
	add(Level.ground())
	var kcc := KCC.new()
	kcc.processors = [_scripted_environment(9.0)]
	check_eq(kcc.save_preset(_file), OK)
	kcc.free()
	var other := spawn()
	check_eq(other.load_preset(_file), OK)
	check_near(await _walking_speed(other), 9.0, 0.01)


func test_a_round_trip_restores_scripted_processors_in_their_order():
	var scripted := _scripted_environment(9.0)
	var boost = script_from("extends KCCSpeedProcessor").new()
	var mud := Mud.new()
	var kcc := spawn()
	kcc.processors = [mud, scripted, boost, KCCSpeedProcessor.new()]
	check_eq(kcc.save_preset(_file), OK)
	scripted.speed = 2.0
	check_eq(kcc.load_preset(_file), OK)
	check_eq(kcc.processors.slice(0, 3), [mud, scripted, boost])
	check_eq([kcc.processors.size(), scripted.speed], [4, 9.0])


## Version 0.1.0 left processors with scripts out of the file.
func test_a_listed_processor_replaces_a_plain_one_before_it_updates_a_scripted_one():
	var scripted := _scripted_environment(9.0)
	var kcc := spawn()
	kcc.processors = [scripted, KCCEnvironmentProcessor.new()]
	_write("(processors: [Environment((speed: 3))])")
	check_eq(kcc.load_preset(_file), OK)
	check_eq(kcc.processors.map(func(it): return it.speed), [9.0, 3.0])


func test_a_shared_scripted_processor_keeps_its_settings_for_the_others():
	var scripted := _scripted_environment(9.0)
	scripted.laps = 3
	var characters := [spawn(), spawn(Vector3.RIGHT * 5)]
	for kcc in characters:
		kcc.processors = [scripted]
	_write("(processors: [Environment((speed: 3))])")
	check_eq(characters[0].load_preset(_file), OK)
	check_eq(characters.map(func(kcc): return environment(kcc).speed), [3.0, 9.0])
	check_eq(environment(characters[0]).laps, 3)


func _scripted_environment(speed: float) -> KCCEnvironmentProcessor:
	var scripted = script_from("extends KCCEnvironmentProcessor\nvar laps := 0").new()
	scripted.speed = speed
	return scripted


func _walking_speed(kcc: KCC) -> float:
	for tick in 60:
		kcc.set_input_direction(Vector3.FORWARD)
		await ticks(1)
	return kcc.velocity.length()


func _write(text: String):
	FileAccess.open(_file, FileAccess.WRITE).store_string(text)
