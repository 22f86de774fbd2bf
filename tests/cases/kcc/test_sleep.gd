extends CharacterTest
## An edit wakes the characters that use what was edited, and no others.

var characters: Array[KCC] = []


## Stands three characters on floors of their own, and returns the floors.
func fall_asleep() -> Array:
	var floors := []
	for x in [0, 20, 40]:
		floors.append(add(Level.box(Vector3(4, 1, 4), Vector3(x, -0.5, 0))))
		characters.append(spawn(Vector3(x, 0, 0)))
	await seconds(1.0)
	check_eq(await who_wakes(), [])
	return floors


## The indices of the characters that are awake in any of the next few ticks.
func who_wakes() -> Array:
	var awake := {}
	for tick in 6:
		await ticks(1)
		for index in characters.size():
			if not ClassDB.class_call_static("NsTestProbe", "is_asleep", characters[index]):
				awake[index] = true
	return awake.keys()


func test_an_edit_of_a_processor_wakes_only_its_users():
	await fall_asleep()
	var shared := KCCSprintProcessor.new()
	characters[0].processors.append(shared)
	characters[2].processors.append(shared)
	check_eq(await who_wakes(), [0, 2], "added")
	shared.priority += 1.0
	check_eq(await who_wakes(), [0, 2], "edited")
	shared.priority = shared.priority
	check_eq(await who_wakes(), [], "assigned the same value")
	characters[0].processors.erase(shared)
	check_eq(await who_wakes(), [0], "removed")
	shared.priority += 1.0
	check_eq(await who_wakes(), [2], "edited after the removal")
	shared.set_script(script_from("extends KCCSprintProcessor"))
	check_eq(await who_wakes(), [2], "given a script")


func test_an_edit_of_another_entity_wakes_no_character():
	await fall_asleep()
	characters[1].radius = 0.3
	KCCSprintProcessor.new().priority += 1.0
	NsVehicleEngine.new().idle_rpm += 1.0
	check_eq(await who_wakes(), [1])


func test_a_new_provider_wakes_only_the_characters_near_its_body():
	var floors := await fall_asleep()
	var provider := provide(floors[1], [])
	check_eq(await who_wakes(), [1])
	check_eq(characters[1].get_interactions(), [provider])
