extends "rig.gd"
## Spawned nodes on each peer, when the prediction is right and when it is wrong.


## Returns each peer's thrower. The first client controls it.
func _throwers() -> Array:
	await serve()
	everywhere("Ground", Level.ground)
	var throwers := items_of(everywhere("Player", carrying.bind(1, example.bind("thrower"))))
	await settle()
	return throwers


func _throw(thrower: Node):
	thrower.aim = Vector3.FORWARD
	thrower.throw = true
	await ticks(1)
	thrower.throw = false


func _counts() -> Array:
	return range(roots.size()).map(func(index): return spawned(index).size())


func test_replays_keep_the_same_node_on_the_same_path():
	var throwers := await _throwers()
	network(1).always_replay = true
	var corrections := record(network(1).corrected)
	await _throw(throwers[1])
	var grenade: Node3D = spawned(1)[0]
	for tick in range(1, 31):
		await ticks(1)
		check_near(grenade.position.z, -12.0 * tick / 60.0, 0.001)
	check_eq(spawned(1), [grenade])
	check_eq(corrections, [])


func test_a_throw_from_a_mispredicted_place_moves_the_same_node_smoothly():
	var throwers := await _throwers()
	throwers[0].get_parent().teleport(Vector3.RIGHT)
	await _throw(throwers[1])
	var grenade: Node3D = spawned(1)[0]
	var mesh: Node3D = grenade.get_node("Mesh")
	for tick in range(1, 41):
		var before := mesh.global_position
		await ticks(1)
		check_near(grenade.position.z, -12.0 * tick / 60.0, 0.001)
		check_between(mesh.global_position.x - before.x, -0.001, 0.25)
	check_eq(spawned(1), [grenade])
	check_near(grenade.position.x, 1.0, 0.001)


func test_a_spawn_that_the_server_does_not_make_is_taken_back():
	var throwers := await _throwers()
	throwers[0].cooldown = 5.0
	await _throw(throwers[1])
	check_eq(_counts(), [0, 1, 0])
	await seconds(0.6)
	check_eq(_counts(), [0, 0, 0])


func test_a_spawn_that_the_client_has_not_predicted_arrives():
	var throwers := await _throwers()
	var scene := load("res://addons/ns_gameplay/examples/predicted/grenade.tscn")
	NsPredicted.of(throwers[0]).spawn(scene, Transform3D(Basis(), Vector3(20, 0.1, 0)))
	await seconds(1.0)
	check_eq(_counts(), [1, 1, 1])
	check_agreed(range(3).map(func(index): return spawned(index)[0]), 0.01)
	check(
		spawned(1)[0].visible and spawned(1)[0].fuse < spawned(0)[0].fuse, "its owner predicts it"
	)
	check_eq(spawned(2)[0].fuse, 2.0, "the fuse is private")


func test_another_player_sees_the_flight_from_its_start():
	loss = 0.0
	var throwers := await _throwers()
	await _throw(throwers[1])
	while spawned(2).is_empty() or not spawned(2)[0].visible:
		await ticks(1)
	var grenade: Node3D = spawned(2)[0]
	check(grenade.position.z > -1.2, "it appears within six ticks' flight of the hand")
	for tick in 25:
		var before := grenade.position.z
		await ticks(1)
		check_near((before - grenade.position.z) * 60.0, 12.0, 0.6)


func test_a_late_joiner_gets_it_and_a_player_that_must_not_see_it_does_not():
	var throwers := await _throwers()
	network(0).visibility_filter = func(peer, _node): return peer != id(2)
	await _throw(throwers[1])
	await seconds(0.5)
	spawned(0)[0].fuse = 100.0
	join()
	await settle()
	check_eq(_counts(), [1, 1, 0, 1])
	network(0).visibility_filter = func(peer, _node): return peer != id(3)
	await seconds(1.0)
	check_eq(_counts(), [1, 1, 1, 0])
	spawned(0)[0].queue_free()
	await seconds(1.0)
	check_eq(_counts(), [0, 0, 0, 0])


func test_a_despawn_that_the_server_does_not_make_is_taken_back():
	var throwers := await _throwers()
	await _throw(throwers[1])
	var grenade: Node3D = spawned(1)[0]
	while grenade.visible:
		await ticks(1)
	spawned(0)[0].fuse = 100.0
	await seconds(0.6)
	check(grenade.visible and grenade.can_process() and grenade.fuse > 90.0)
	wires[1].close()
	await seconds(0.6)
	check_eq(spawned(1), [], "it goes with the connection")


func test_a_node_of_the_level_is_despawned_for_late_joiners_too():
	await serve(1)
	var drones := everywhere("Drone", drone)
	await settle()
	NsPredicted.of(drones[0]).despawn()
	await seconds(0.6)
	check_eq(drones.map(func(it): return it.visible), [false, false])
	await seconds(1.0)
	place(join(), "Drone", drone)
	await settle()
	check_eq(roots.map(func(root): return root.has_node("Drone")), [false, false, false])
