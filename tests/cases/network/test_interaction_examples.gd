extends "interaction_rig.gd"
## The example scenes, played by clients with their own view sensors.


func test_the_showroom_is_played_online_and_a_late_joiner_finds_it_as_it_is():
	await serve()
	var rooms := roots.map(_showroom)
	var visitors := _copies(rooms, "Player1")
	var hands: NsInteractionComponent = visitors[1].get_node("Interaction")
	await settle()
	check_eq(_copies(rooms, "Player1/Camera").map(func(it): return it.current)[1], true)

	await _face(visitors, Vector3(-3, 0, 1), Vector3(-3, 0.4, -1))
	check_eq(hands.get_option().disabled_text, "Needs a lockpick")
	await _face(visitors, Vector3(-1.6, 0, 1), Vector3(-1.6, 0.05, 0))
	rig.tap(hands)
	await exchange()
	check_eq(visitors[0].items, ["plank", "lockpick"])

	await _face(visitors, Vector3(-3, 0, 1), Vector3(-3, 0.4, -1))
	check(
		hands.get_option().enabled, "the server knows of the lockpick, though the client does not"
	)
	rig.tap(hands)
	[2, 1, 3].map(hands.send_data)
	await exchange()

	await _face(visitors, Vector3(0, 0, 1), Vector3(0, 0.5, -1))
	hands.begin_interact()
	await seconds(1.5)
	await exchange()
	check_eq(rig.ids(hands.get_options()), ["craft", "repair", "inspect"])
	hands.select_action(&"inspect")
	rig.tap(hands)
	check_eq(values(_copies(rooms, "Workbench/Note"), &"text"), ["", "Wear: 1", ""])

	await _face(visitors, Vector3(2.6, 0, 1), Vector3(2.6, 0.3, -1))
	hands.begin_interact()
	await seconds(4.0)
	await exchange()

	rooms.append(_showroom(join()))
	await settle()
	for room in rooms:
		var seen := [room.get_node("Friend").is_down, room.get_node("Workbench").wear]
		check_eq(seen + [room.has_node("Pickup")], [false, 1, false], str(room.get_path()))
		check_near(room.get_node("Chest/Lid").rotation.x, -1.2, 1e-4)
		check_near(room.get_node("Door/Leaf").rotation.y, PI / 2, 1e-4, "the NPC opened it")


func test_a_client_that_presses_as_it_runs_into_reach_is_not_refused():
	await serve()
	var rooms := roots.map(_showroom)
	var visitors := _copies(rooms, "Player1")
	var hands: NsInteractionComponent = visitors[1].get_node("Interaction")
	var endings := record(hands.finished)
	_copies(rooms, "Npc").map(func(npc): npc.free())
	await settle()
	await _face(visitors, Vector3(-6, 0, 3), Vector3(-6, 1.6, -3))
	visitors[1].set_input_direction(Vector3.FORWARD)
	await hands.focus_changed
	rig.tap(hands)
	visitors[1].set_input_direction(Vector3.ZERO)
	await exchange()
	check_eq(reasons(endings), [NsInteractionRun.REASON_NONE])
	check_eq(values(_copies(rooms, "Door/Leaf"), &"open"), [true, true, true])


## The showroom with a player for each of the first two clients, who are steered by the test.
func _showroom(root: Node) -> Node:
	var room: Node = load("res://examples/interaction/showroom.tscn").instantiate()
	room.get_node("Player").free()
	for index in [1, 2]:
		var visitor: KCC = place(room, "Player%d" % index, _player_scene().instantiate)
		visitor.controller_peer = id(index)
		visitor.position = Vector3(2.0 * index, 0, 4)
		visitor.ready.connect(visitor.set_physics_process.bind(false))
	root.add_child(room)
	return room


func _player_scene() -> PackedScene:
	return load("res://examples/interaction/player.tscn")


func _copies(rooms: Array, path: String) -> Array:
	return rooms.map(func(room): return room.get_node(path))


## The server puts a player at `position`, and its client looks at `target`.
func _face(copies: Array, position: Vector3, target: Vector3):
	copies[0].teleport(position)
	await exchange()
	var line := target - position - Vector3(0, 1.6, 0)
	var look := Vector2(asin(line.normalized().y), atan2(-line.x, -line.z))
	copies[copies[0].controller_peer - 1].set_look_rotation(look)
	await exchange()
