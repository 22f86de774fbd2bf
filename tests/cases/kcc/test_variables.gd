extends CharacterTest
## The state and the inputs that processors declare.


func test_state_is_kept_for_each_character_and_processor_and_reset_on_exit():
	var source := """func _get_state_defaults(): return {count = 0}
func _on_stay(_k, data): data.set_state(&"count", data.get_state(&"count") + 1)
"""
	var shared := processor(source)
	var later := processor(source)
	var kcc := spawn()
	kcc.processors.append_array([shared])
	await ticks(3)
	var second := spawn()
	second.add_modifier(shared)
	kcc.add_modifier(later)
	await ticks(2)
	check_eq(
		[
			kcc.data.get_state(&"count", shared),
			kcc.data.get_state(&"count", later),
			second.data.get_state(&"count", shared)
		],
		[5, 2, 2]
	)
	second.remove_modifier(shared)
	await ticks(1)
	second.add_modifier(shared)
	await ticks(1)
	check_eq(second.data.get_state(&"count", shared), 1)


func test_state_and_inputs_must_be_declared_and_keep_their_types():
	var pack := Jetpack.new()
	var kcc := spawn()
	kcc.processors.append_array([pack])
	await ticks(1)
	for text in [
		'"fule" is not declared',
		"cannot hold a value of type String",
		"it must be finite",
		"of type Array",
		"get_state needs a processor",
		"cannot hold a value of type int"
	]:
		expect_error(text)
	kcc.data.get_state(&"fule", pack)
	kcc.data.set_state(&"fuel", "full", pack)
	kcc.data.set_state(&"fuel", NAN, pack)
	kcc.data.set_state(&"fuel", [], pack)
	kcc.data.get_state(&"fuel")
	kcc.set_input(&"thrust", 1)
	check_eq([kcc.data.get_state(&"fuel", pack), kcc.data.get_input(&"thrust")], [1.5, false])


func test_an_input_waits_for_its_processor_and_a_misspelt_one_is_reported():
	var kcc := spawn()
	kcc.set_input(&"thrust", true)
	await ticks(1)
	expect_error('one declares "sprint"')
	kcc.set_input(&"sprnt", true)
	kcc.set_input(&"sprnt", true)
	kcc.add_modifier(Jetpack.new())
	await seconds(0.5)
	check(kcc.position.y > 1.0)
	kcc.input_enabled = false
	check_eq(kcc.data.get_input(&"thrust"), false)
