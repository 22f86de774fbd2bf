extends "rig.gd"
## The example scenes, played as a user would.


func test_the_door_opens_and_closes():
	var hands := player()
	var leaf: Node3D = _example("door").get_node("Leaf")
	await settle()
	check_eq([hands.get_option().title, hands.get_option().prompt_text], ["Door", "Open"])
	tap(hands)
	check_eq(hands.get_option().prompt_text, "Close")
	await seconds(0.5)
	check_near(leaf.rotation.y, PI / 2, 1e-4)
	check(hands.interact(leaf).succeeded)
	await seconds(0.5)
	check_near(leaf.rotation.y, 0.0, 1e-4)


func test_a_loaded_door_skips_its_swing():
	var leaf: Node3D = _example("door").get_node("Leaf")
	leaf.open = true
	var copy: Node3D = _example("door", Vector3(5, 0, 0)).get_node("Leaf")
	check(copy.get_node("Use").load_state(leaf.get_node("Use").save_state()))
	await settle()
	check_near(copy.rotation.y, PI / 2, 1e-4)
	check(leaf.rotation.y < 0.5)


func _example(title: String, position := Vector3(0, 0, -2)) -> Node3D:
	var scene: Node3D = load("res://examples/interaction/%s.tscn" % title).instantiate()
	scene.position = position
	return add(scene)
