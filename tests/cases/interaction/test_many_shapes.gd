extends "rig.gd"
## Aim, reach and sight among a body's many shapes: the work does not grow, and changes are seen.

const Levels := preload("res://bench/levels.gd")
const COLUMNS := 16
## 4° beside the line of view, where only the assist finds something.
const BESIDE := AHEAD + Vector3.RIGHT * 0.15
const SPECK := Vector3.ONE * 0.02


func test_a_tick_makes_the_same_queries_and_visits_on_a_larger_body():
	for case in ["scenery", "in focus", "usable", "usable, by area"]:
		var works := []
		for layers in [5, 9]:
			var hands := toucher() if case == "usable, by area" else _assisted()
			var chunk := Levels.chunk(COLUMNS, layers)
			var actor: NsInteractableActor = thing() if case == "in focus" else null
			if case.begins_with("usable"):
				_add_speck(chunk, BESIDE)
				actor = NsInteractableActor.new()
				chunk.add_child(actor)
			add(chunk)
			await ticks(10)
			var before := _work()
			await ticks(30)
			works.append(_work() - before)
			check_eq(hands.get_focus(), actor, case)
			for child in get_children():
				child.free()
		check_eq(works[1], works[0], case)


func test_the_assist_finds_scenery_that_has_become_usable():
	for way in ["gets an actor", "its shape gets an actor", "moves under a host"]:
		var hands := _assisted()
		var body: Node3D = add(Level.box(SPECK, BESIDE))
		var actor := NsInteractableActor.new()
		var host: Node3D = add(Node3D.new())
		if way == "moves under a host":
			host.add_child(actor)
		await settle()
		check(not hands.get_focus(), way)
		match way:
			"gets an actor":
				body.add_child(actor)
			"its shape gets an actor":
				body.get_child(0).add_child(actor)
			"moves under a host":
				body.reparent(host)
		await settle()
		check_eq(hands.get_focus(), actor, way)
		for child in get_children():
			child.free()


func test_the_assist_follows_a_shape_of_a_large_body_that_moves_or_is_disabled():
	var hands := _assisted()
	var chunk: Node3D = add(Levels.chunk(COLUMNS, 1))
	var speck := _add_speck(chunk, Vector3(100, 0, 0))
	var actor := NsInteractableActor.new()
	chunk.add_child(actor)
	for step in [["position", BESIDE, actor], ["disabled", true, null], ["disabled", false, actor]]:
		await ticks(10)
		speck.set(step[0], step[1])
		await ticks(2)
		check_eq(hands.get_focus(), step[2], str(step))


func test_each_shape_of_a_large_body_can_have_its_own_actor():
	var hands := player()
	var chunk := Levels.chunk(COLUMNS, 1)
	for cube in chunk.get_children():
		cube.add_child(NsInteractableActor.new())
	add(chunk)
	view_of(hands).assist_angle = deg_to_rad(5.0)
	# Freeing a shape gives every later one another index.
	for index in [COLUMNS * 6 + 7, COLUMNS * 6 + 8, COLUMNS * 7 + 6]:
		var cube: Node3D = chunk.get_child(index)
		camera_of(hands).look_at(cube.position + Vector3.UP * 0.5)
		chunk.get_child(0).free()
		await settle()
		check_eq(hands.get_focus(), cube.get_child(0))


func test_reach_is_measured_to_the_nearest_shape_of_a_large_body_and_of_bodies_below_it():
	var hands := user(Vector3(0.5, 0, 0.5))
	var chunk: Node3D = add(Levels.chunk(COLUMNS, 1))
	var actor := NsInteractableActor.new()
	chunk.add_child(actor)
	await settle()
	check_near(hands.query_option(actor).distance, EYE.y, 1e-4)
	pawn_of(hands).position.y = 5.0
	await settle()
	check("6.5 m away" in hands.explain(actor), hands.explain(actor))
	chunk.add_child(Level.box(Vector3.ONE, hands.global_position + Vector3.RIGHT * 1.5))
	await settle()
	check_near(hands.query_option(actor).distance, 1.0, 1e-4)


func test_a_target_in_view_is_asked_for_its_options_once_a_tick():
	var source := "var count := 0\nfunc _get_interaction_option(_user, _option):\n"
	source += "\tcount += 1\n\treturn true"
	var host := scripted_thing(source).get_parent()
	player()
	await settle()
	host.count = 0
	await ticks(10)
	check_eq(host.count, 10)


func _assisted() -> NsInteractionComponent:
	var hands := player()
	view_of(hands).assist_angle = deg_to_rad(5.0)
	return hands


func _add_speck(body: Node, position: Vector3) -> CollisionShape3D:
	var speck := Level.collider(SPECK)
	speck.position = position
	body.add_child(speck)
	return speck


## The totals of queries, of visits to actors and of shapes that the mirror has compared.
func _work() -> Vector3i:
	var counts: Array = NsInteractionComponent.get_statistics().values()
	var compared = ClassDB.class_call_static("NsTestProbe", "count_compared_shapes")
	return Vector3i(counts[0], counts[1], compared)
