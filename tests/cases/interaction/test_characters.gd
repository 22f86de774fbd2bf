extends "rig.gd"
## With a [KCC], whose capsule has no node, and with an [NsVehicle].

const CAR := "res://support/scenes/vehicle_seat.tscn"
const PLAYER := "res://addons/ns_gameplay/examples/interaction/player.tscn"
const RADIUS := 0.35


func test_reach_is_to_a_characters_capsule():
	add(Level.ground())
	var hands := _character()
	var friend := _friend(Vector3(0, 0, -2.7))
	await settle()
	check_eq(hands.explain(friend), "")
	if check_eq(hands.get_focus(), friend):
		check_near(hands.get_option().distance, 2.7 - RADIUS, 1e-3)
		check_near(hands.get_option().prompt_position, Vector3(0, 0.9, -2.7), 0.02)
	var near := [NsInteractionCondition.in_range(2.4)]
	check(hands.try_start(&"wave", friend.get_host(), 0.0, near, null).succeeded)


func test_a_character_is_seen_over_a_counter_and_found_by_the_assist():
	add(Level.ground())
	add(Level.box(Vector3(4, 1, 0.4), Vector3(0, 0.5, -1.2)))
	var hands := _character()
	var friend := _friend(Vector3(0.5, 0, -2))
	view_of(hands).assist_angle = deg_to_rad(8.0)
	await settle()
	check_eq(hands.get_focus(), friend)
	check(view_of(hands).is_part_in_view(friend))


func test_a_character_neither_sees_nor_uses_itself():
	add(Level.ground())
	var hands := _character()
	pawn_of(hands).add_child(NsInteractableActor.new())
	pawn_of(hands).head.position.z = 3.0
	view_of(hands).assist_angle = 0.3
	var lever := thing()
	await settle()
	check_eq(hands.get_targets(), [lever])


func test_a_hold_completes_on_a_fast_car_seated_or_standing():
	add(Level.ground(4000.0))
	for is_seated in [true, false]:
		var car: NsVehicle = add(load(CAR).instantiate())
		car.get_node("Keys").free()
		car.controller_peer = NsVehicle.CONTROLLER_AI
		var roof := Marker3D.new()
		roof.position = Vector3(0, 1.46, 0.65)
		car.add_child(roof)
		var hands := _character(roof.position + Vector3.UP * 0.1)
		if is_seated:
			pawn_of(hands).attach_to(roof)
		pawn_of(hands).set_look_rotation(Vector2(0.0, PI / 2))
		var button := Level.area(Vector3.ONE * 0.15, roof.position + EYE + Vector3.LEFT)
		button.add_child(NsInteractableActor.new())
		hold(button.get_child(1), 1.0)
		car.add_child(button)
		await seconds(1.0)
		car.throttle = 1.0
		await seconds(10.0)
		check(car.linear_velocity.length() > 20.0, str(car.linear_velocity))
		var finished := record(hands.finished)
		hands.begin_interact()
		await seconds(1.1)
		var place := "seated" if is_seated else "standing"
		check_ended(finished, NsInteractionRun.REASON_NONE, place)
		pawn_of(hands).free()
		car.free()


func test_the_example_seat_lets_either_side_or_both_go():
	add(Level.ground())
	for side in ["driver", "car", "level"]:
		for way in ["free", "queue_free", "remove"]:
			var level := add(Node3D.new())
			var nodes := {level = level, car = load(CAR).instantiate()}
			nodes.driver = load(PLAYER).instantiate()
			nodes.driver.position.x = -2.0
			level.add_child(nodes.car)
			level.add_child(nodes.driver)
			await settle()
			check(nodes.driver.get_node("Interaction").interact(nodes.car).succeeded)
			await settle()
			if way == "remove":
				nodes[side].get_parent().remove_child(nodes[side])
			elif way == "free":
				nodes[side].free()
			else:
				nodes[side].queue_free()
			await settle()
			if side == "car":
				check(not nodes.driver.get_seat(), way)
				check_eq(nodes.driver.get_node("Interaction").get_seats(), [], way)
			elif side == "driver":
				check(not nodes.car.is_controlled_here(), way)
			for node in nodes.values():
				if is_instance_valid(node):
					node.free()


func test_the_example_driver_cannot_take_a_second_car():
	add(Level.ground())
	var cars := [-1.2, 1.2].map(func(x): return _placed(load(CAR).instantiate(), Vector3(x, 0, 0)))
	var hands = _placed(load(PLAYER).instantiate(), Vector3(0, 0, 3)).get_node("Interaction")
	await settle()
	check(hands.interact(cars[0]).succeeded)
	await settle()
	check_refused(hands.interact(cars[1]), NsInteractionRun.REASON_CONDITION)


## The component of a character whose camera is its head, under its visual.
func _character(position := Vector3.ZERO) -> NsInteractionComponent:
	var pawn := KCC.new()
	var visual := Node3D.new()
	var camera := Camera3D.new()
	var component := NsInteractionComponent.new()
	camera.position = EYE
	component.position = EYE
	visual.add_child(camera)
	for child in [visual, component, NsInteractionViewSensor.new()]:
		pawn.add_child(child, true)
	pawn.visual = visual
	pawn.head = camera
	_placed(pawn, position)
	return component


func _friend(position: Vector3) -> NsInteractableActor:
	var friend := KCC.new()
	friend.add_child(NsInteractableActor.new())
	return _placed(friend, position).get_child(0)


func _placed(node: Node3D, position: Vector3) -> Node3D:
	node.position = position
	return add(node)
