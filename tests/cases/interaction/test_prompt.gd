extends "rig.gd"
## The prompt scene.

const PROMPT := preload("res://addons/ns_gameplay/prompt/prompt.tscn")
const Binding := preload("res://addons/ns_gameplay/prompt/binding.gd")


func test_the_prompt_shows_title_actions_progress_and_refusal():
	var hands := player()
	var prompt := _prompt(hands)
	var chest := thing()
	chest.title = "Chest"
	hold(chest, 1.0, {prompt_text = "Force", tap_action = "peek", cooldown = 1.0})
	action(chest, "Kick", {trigger = NsInteractionAction.TRIGGER_MASH})
	await settle()
	check_eq(_texts(prompt), ["Chest", "Hold E", "Force", "E", "Peek", "Kick"])
	var marker: Control = prompt.get_node("%Marker")
	check_near(marker.get_rect().get_center(), get_viewport().size / 2.0, 0.5)
	hands.begin_interact()
	await seconds(0.5)
	check(prompt.get_node("%Progress").is_visible_in_tree())
	check_near(prompt.get_node("%Progress").value, 0.5, 1e-4)
	await seconds(0.6)
	check_eq(_texts(prompt), ["Chest", "Hold E", "Force", "Kick", "Not ready"])
	hands.cycle_action(1)
	await settle()
	check_eq(_texts(prompt), ["Chest", "Force", "Mash E", "Kick"])
	camera_of(hands).rotation.y = PI
	await settle()
	check_eq([_texts(prompt), marker.visible], [[], false])


func test_the_prompt_shows_a_free_verb_and_for_a_while_why_it_ended():
	var hands := player()
	var prompt := _prompt(hands)
	hands.try_start(&"bandage", null, 2.0, [], null)
	await settle()
	check_eq(_texts(prompt), ["Bandage"])
	hands.cancel("Too dizzy")
	await seconds(1.4)
	check_eq(_texts(prompt), ["Too dizzy"])
	await seconds(0.2)
	check_eq(_texts(prompt), [])


func test_the_prompt_follows_a_rebind_a_pad_and_the_language():
	var prompt := _prompt(player())
	var door := thing()
	door.title = "Door"
	hold(door, 1.0)
	await settle()
	InputMap.action_erase_events(&"interact")
	InputMap.action_add_event(&"interact", _key(KEY_F))
	InputMap.action_add_event(&"interact", _button(JOY_BUTTON_X))
	await settle()
	check_eq(_texts(prompt), ["Door", "Hold F", "Use"])
	get_viewport().push_input(_button(JOY_BUTTON_A))
	await settle()
	check_eq(_texts(prompt), ["Door", "Hold X", "Use"])
	var german := Translation.new()
	german.locale = "de"
	for pair in [["Door", "Tür"], ["Use", "Benutzen"], ["Hold %s", "%s halten"]]:
		german.add_message(pair[0], pair[1])
	var locale := TranslationServer.get_locale()
	TranslationServer.add_translation(german)
	TranslationServer.set_locale("de")
	get_viewport().push_input(_key(KEY_W))
	await settle()
	check_eq(_texts(prompt), ["Tür", "F halten", "Benutzen"])
	TranslationServer.set_locale(locale)
	TranslationServer.remove_translation(german)


func test_the_prompt_words_a_toggled_hold_and_reports_an_unknown_input_action():
	var hands := player()
	var prompt := _prompt(hands)
	hands.hold_as_toggle = true
	hold(thing(), 1.0, {tap_action = "look_inside"})
	await settle()
	check_eq(_texts(prompt), ["E", "Use", "E twice", "Look inside"])
	expect_error('no action "intreact"')
	prompt.input_action = &"intreact"
	await settle()
	check_eq(_texts(prompt), ["Use", "Look inside"])


func test_a_prompt_without_its_scene_or_a_component_says_so_once():
	expect_error("the script alone does nothing")
	expect_error("no NsInteractionComponent was found")
	add(NsInteractionPrompt.new())
	add(PROMPT.instantiate())
	await seconds(6.0)


func test_pad_buttons_have_their_makers_names():
	check_eq(Binding.names_on("PS5 Controller").X, "Square")
	check_eq(Binding.names_on("Nintendo Switch Pro Controller").X, "Y")
	check_eq(Binding.names_on("Xbox Series Controller"), {})


func test_split_screen_has_a_prompt_each_and_one_highlight():
	var chest := thing()
	var mesh := mesh_of(chest)
	chest.highlight_material = StandardMaterial3D.new()
	var players := [-0.2, 0.2].map(func(x): return player(Vector3(x, 0, 0), add(SubViewport.new())))
	var prompts := players.map(_prompt)
	prompts[1].uses_keyboard = false
	prompts[1].pad = 1
	for device in 2:
		var button := _button(JOY_BUTTON_A + device)
		button.device = device
		InputMap.action_add_event(&"interact", button)
	await settle()
	check_eq(prompts.map(_texts), [["E", "Use"], ["B", "Use"]])
	camera_of(players[0]).rotation.y = PI
	await settle()
	check_eq(prompts.map(_texts), [[], ["B", "Use"]])
	check_eq(mesh.material_overlay, chest.highlight_material)
	camera_of(players[1]).rotation.y = PI
	await settle()
	check(not mesh.material_overlay)


func test_the_prompt_stays_on_screen_takes_a_theme_and_hides_from_an_ai():
	var hands := toucher()
	var prompt := _prompt(hands)
	add(Camera3D.new()).position = EYE
	var crate := thing(Vector3(2, 1.5, -0.2))
	prompt.theme = prompt.theme.duplicate()
	prompt.theme.set_color(&"font_color", &"NsPromptTitle", Color.RED)
	for depth in [-0.2, 1.0]:
		crate.get_host().position.z = depth
		await settle()
		check_eq(_texts(prompt), ["E", "Use"])
		check(get_viewport().get_visible_rect().encloses(prompt.get_node("%Panel").get_rect()))
	check_eq(prompt.get_node("%Title").get_theme_color(&"font_color"), Color.RED)
	hands.controller_peer = NsInteractionComponent.CONTROLLER_AI
	await settle()
	check_eq(_texts(prompt), [])
	hands.free()
	await settle()


func _prompt(hands: NsInteractionComponent) -> NsInteractionPrompt:
	if not InputMap.has_action(&"interact"):
		InputMap.add_action(&"interact")
		InputMap.action_add_event(&"interact", _key(KEY_E))
	var prompt := PROMPT.instantiate()
	pawn_of(hands).add_child(prompt)
	return prompt


## What the player reads, in order.
func _texts(prompt: Control) -> Array:
	var labels := prompt.find_children("*", "Label", true, false)
	labels = labels.filter(func(label): return label.is_visible_in_tree())
	return labels.map(func(label): return label.atr(label.text))


func _key(code: Key) -> InputEventKey:
	var event := InputEventKey.new()
	event.physical_keycode = code
	return event


func _button(index: int) -> InputEventJoypadButton:
	var event := InputEventJoypadButton.new()
	event.button_index = index as JoyButton
	return event
