extends "rig.gd"


func _stand(scene: PackedScene) -> NsPlayer:
	add(Level.ground())
	var pawn: NsPlayer = add(make(scene))
	await seconds(0.2)
	return pawn


func _plays_on_the_keyboard(scene: PackedScene):
	check(not InputMap.has_action(&"ns_forward"), "the project has no input map")
	var pawn := await _stand(scene)
	check_eq(camera_of(pawn), pawn.camera)
	await hold(key, KEY_W, 0.5)
	check(pawn.position.z < -2.0)
	drag_mouse(Vector2(PI / 2 / pawn.mouse_sensitivity, 0))
	key(KEY_W)
	await seconds(0.5)
	check_near(pawn.velocity, Vector3.RIGHT * WALKING_SPEED, 0.01, "after a turn to the right")
	await hold(key, KEY_SHIFT, 0.5)
	check(pawn.velocity.length() > WALKING_SPEED * 1.2, "sprinting")
	key(KEY_W, false)
	await hold(key, KEY_SPACE, 0.3)
	check_near(pawn.position.y, 1.0, 0.05, "at the top of a jump")
	await seconds(0.5)
	key(KEY_C)
	await seconds(0.5)
	check(pawn.head.position.y < 1.3, "crouching")
	key(KEY_C, false)


func _plays_on_a_pad(scene: PackedScene):
	var pawn := await _stand(scene)
	axis(JOY_AXIS_LEFT_X, -0.6)
	await seconds(0.5)
	check_near(pawn.velocity, Vector3.LEFT * WALKING_SPEED / 2, 0.01, "half way past the dead zone")
	axis(JOY_AXIS_LEFT_X, 0.0)
	axis(JOY_AXIS_RIGHT_X, 1.0)
	await seconds(0.5)
	axis(JOY_AXIS_RIGHT_X, 0.0)
	check_near(pawn.get_look_rotation().y, -pawn.stick_sensitivity / 2, 0.06)
	await hold(button, JOY_BUTTON_A)
	check(not pawn.is_on_floor())


func _uses_what_is_ahead(scene: PackedScene):
	var lever := add(Level.box(Vector3(0.5, 2, 0.5), Vector3(0, 1, -1.5)))
	lever.add_child(NsInteractableActor.new())
	var uses := record(lever.get_child(1).interacted)
	var pawn := await _stand(scene)
	await hold(key, KEY_E)
	await hold(key, KEY_W, 0.5)
	await hold(button, JOY_BUTTON_X)
	check_eq(uses, [[pawn, &"use"], [pawn, &"use"]], "from a step away, and touching it")


func test_the_first_person_player_plays_on_the_keyboard():
	await _plays_on_the_keyboard(FIRST_PERSON)


func test_the_third_person_player_plays_on_the_keyboard():
	await _plays_on_the_keyboard(THIRD_PERSON)


func test_the_first_person_player_plays_on_a_pad():
	await _plays_on_a_pad(FIRST_PERSON)


func test_the_third_person_player_plays_on_a_pad():
	await _plays_on_a_pad(THIRD_PERSON)


func test_the_first_person_player_uses_what_is_ahead():
	await _uses_what_is_ahead(FIRST_PERSON)


func test_the_third_person_player_uses_what_is_ahead():
	await _uses_what_is_ahead(THIRD_PERSON)


func test_the_third_person_body_faces_its_walk_and_the_camera_does_not():
	var pawn := await _stand(THIRD_PERSON)
	await hold(key, KEY_D, 0.5)
	check_near(-pawn.global_basis.z, Vector3.RIGHT, 0.01)
	check_near(-pawn.camera.global_basis.z, Vector3.FORWARD, 0.01)


func test_the_third_person_camera_stays_in_front_of_a_wall():
	add(Level.box(Vector3(10, 10, 1), Vector3(0, 0, 2.5)))
	var pawn := await _stand(THIRD_PERSON)
	check_between(pawn.camera.global_position.z, 1.5, 2.0)


func test_an_action_in_the_input_map_replaces_the_stock_keys():
	var event := InputEventKey.new()
	event.physical_keycode = KEY_I
	InputMap.add_action(&"ns_forward")
	InputMap.action_add_event(&"ns_forward", event)
	var pawn := await _stand(FIRST_PERSON)
	await hold(key, KEY_W, 0.5)
	check_near(pawn.position.z, 0.0, 0.001)
	await hold(key, KEY_I, 0.5)
	check(pawn.position.z < -2.0)


func test_a_player_that_reads_no_input_stops():
	var pawn := await _stand(FIRST_PERSON)
	key(KEY_W)
	await seconds(0.3)
	pawn.reads_input = false
	await hold(key, KEY_SPACE, 0.3)
	key(KEY_W, false)
	check_near(pawn.velocity, Vector3.ZERO, 0.001)


func test_each_client_plays_and_looks_out_of_the_player_with_its_id():
	await serve()
	everywhere("Ground", Level.ground)
	var one := everywhere(str(id(1)), make.bind(FIRST_PERSON))
	var two := everywhere(str(id(2)), make.bind(THIRD_PERSON, Vector3(3, 0, 0)))
	await settle()
	check_eq(camera_of(one[1]), one[1].camera)
	check_eq(camera_of(two[2]), two[2].camera)
	check(one[1].get_node("%Mannequin").is_shadow_only)
	check(not one[2].get_node("%Mannequin").is_shadow_only)
	two[2].reads_input = false
	await hold(key, KEY_W, 1.0)
	await settle()
	check_near(one[0].position.z, -WALKING_SPEED, 0.3)
	check_near(two[0].position, Vector3(3, 0, 0), 0.01)
	check_agreed(one, 0.01)
	check_eq(network(1).get_correction_count(), 0, str(network(1).get_last_correction()))
