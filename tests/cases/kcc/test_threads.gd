extends CharacterTest
## Many characters, which the addon steps on several threads.

const MAX_THREADS := "ns_gameplay/simulation/max_threads"
const COUNT := 72
## The characters start in threes, this far apart.
const SPACING := 12.0


## Each three has stairs to meet on. Some also have what a move on another thread cannot handle.
func _build_level(has_crates: bool) -> Node:
	# In a physics space that has been used before, the engine would move a crate a little differently.
	var level := SubViewport.new()
	level.own_world_3d = true
	level.add_child(Level.ground(800.0))
	for group in COUNT / 3:
		var middle := Vector3.RIGHT * SPACING * group
		level.add_child(Level.stairs(3, 0.18, 0.4, 4.0, middle))
		if group % 8 == 1 and has_crates:
			level.add_child(Level.crate(30.0, middle + Vector3(0, 0.5, 3)))
		elif group % 8 == 2:
			var pad := Level.area(Vector3.ONE * 2.0, middle + Vector3(0, 0, 3))
			pad.add_child(KCCProcessorProvider.new())
			pad.get_child(-1).processors = [KCCLaunchProcessor.new()]
			level.add_child(pad)
	return level


func _add_crowd(level: Node) -> Array:
	var crowd := []
	for index in COUNT:
		var kcc := KCC.new()
		var side := Vector3.BACK.rotated(Vector3.UP, TAU * (index % 3) / 3.0)
		kcc.position = Vector3.RIGHT * SPACING * floori(index / 3.0) + side * 5.0
		if index % 24 == 10:
			kcc.processors.append(processor("func _prepare_data(_kcc, _data): pass"))
		level.add_child(kcc)
		crowd.append(kcc)
	return crowd


## Plays one game, and returns all that the characters did. With `is_manual`, the test steps them
## one after the other.
func _play(is_manual: bool, has_crates: bool) -> Array:
	var level: Node = add(_build_level(has_crates))
	var crowd := _add_crowd(level)
	var history := []
	for kcc in crowd:
		kcc.manual_update = is_manual
		kcc.landed.connect(func(speed): history.append([crowd.find(kcc), speed]))
	var random := RandomNumberGenerator.new()
	random.seed = 7
	for tick in 240:
		for index in COUNT:
			var kcc: KCC = crowd[index]
			var middle := Vector3.RIGHT * SPACING * floori(index / 3.0)
			var has_walked_enough := tick > 150 and index % 2 == 0
			kcc.set_input_direction(Vector3.ZERO if has_walked_enough else middle - kcc.position)
			var luck := random.randf()
			if luck < 0.004:
				kcc.jump()
			elif luck < 0.005:
				kcc.add_external_velocity(Vector3(0, 2, 90))
		if is_manual:
			crowd.map(func(kcc): kcc.step(1.0 / 60.0))
		await ticks(1)
		history.append(crowd.map(func(kcc): return [kcc.transform, kcc.velocity]))
	level.free()
	await ticks(1)
	return history


func _first_difference(first: Array, second: Array) -> int:
	for index in mini(first.size(), second.size()):
		if var_to_bytes(first[index]) != var_to_bytes(second[index]):
			return index
	return -1 if first.size() == second.size() else 0


func test_the_bits_are_the_same_with_any_number_of_threads():
	var plays := []
	for count in [1, 2, 8]:
		ProjectSettings.set_setting(MAX_THREADS, count)
		await ticks(1)
		plays.append(await _play(false, true))
		check_eq(_first_difference(plays[-1], plays[0]), -1, "%d threads" % count)
	ProjectSettings.set_setting(MAX_THREADS, 0)


func test_the_bits_are_those_of_characters_that_move_one_after_the_other():
	await ticks(1)
	check_eq(_first_difference(await _play(false, false), await _play(true, false)), -1)


## Characters that walk along Z, each by itself.
func _add_walkers() -> Array:
	add(Level.ground(800.0))
	var walkers := []
	for index in 32:
		walkers.append(add(KCC.new()))
		walkers[-1].position.x = SPACING * index
		walkers[-1].set_input_direction(Vector3.BACK)
	await seconds(1.0)
	return walkers


func test_a_script_holds_up_only_its_own_island():
	var walkers: Array = await _add_walkers()
	var lead_between_ticks: float = walkers[-1].position.z - walkers[0].position.z
	var leads := []
	var note_lead := func(): leads.append(walkers[-1].position.z - walkers[0].position.z)
	var scripted := processor("var call\nfunc _begin_move(_kcc, _data): call.call()")
	scripted.set("call", note_lead)
	walkers[0].processors.append(scripted)
	await seconds(0.5)
	# The last walker has made this tick's move on its thread before the first one's script runs.
	check_near(leads[-1] - lead_between_ticks, 5.0 / 60.0, 1e-4)


func test_a_signal_can_free_or_move_characters_that_have_moved_on_other_threads():
	var walkers: Array = await _add_walkers()
	var meddle := func():
		walkers[1].free()
		walkers[2].position = Vector3(0, 0, -50)
		walkers[3].teleport(Vector3(9, 0, -50))
	walkers[0].jumped.connect(meddle)
	var jumps := record(walkers[31].jumped)
	for index in [0, 1, 2, 3, 31]:
		walkers[index].jump()
	await ticks(2)
	check_eq(jumps.size(), 1)
	check_near(walkers[2].position.z, -50.0, 0.2)
	check_near(walkers[3].position.z, -50.0, 0.2)


func test_a_character_under_another_is_carried_as_when_there_are_few():
	var walkers: Array = await _add_walkers()
	var child := KCC.new()
	child.position.x = -4.0
	walkers[0].add_child(child)
	await seconds(1.0)
	check_near(child.global_position.z, walkers[0].position.z, 1e-3)


func test_a_character_that_another_one_removes_or_teleports_does_not_tell_of_its_landing():
	add(Level.ground(800.0))
	var crowd := range(30).map(func(index): return spawn(Vector3(5 * index, 1, 0)))
	var landings := crowd.map(func(kcc): return record(kcc.landed))
	crowd[0].landed.connect(func(_speed): crowd[1].free())
	crowd[0].landed.connect(func(_speed): crowd[2].teleport(Vector3(0, 50, 9)))
	await ticks(30)
	check_eq(landings.slice(0, 4).map(func(heard): return heard.size()), [1, 0, 0, 1])
