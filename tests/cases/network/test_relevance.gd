extends "interaction_rig.gd"
## What the server keeps from a client, and how that client catches up. Client 1 is the watcher.

const FAR := Vector3(0, 0, 200)
const SECRET := "open sesame"
const SAFE := "extends StaticBody3D\nvar code := ''"
const TRAP := "extends KCCProcessorProvider\nvar code := ''"

## All that the server has sent since [method _listen].
var _sent := PackedByteArray()


func _listen():
	wires[0].tamper = func(bytes):
		_sent.append_array(bytes)
		return [bytes]


func _has_sent(text: String) -> bool:
	return _sent.hex_encode().contains(text.to_utf8_buffer().hex_encode())


func _safe_in(root: Node, position: Vector3) -> NsInteractableActor:
	var actor := rig.thing(position, Rig.SIZE, root)
	actor.get_parent().set_script(script_from(SAFE))
	actor.synced_properties = ["code"]
	return actor


func _safes(position: Vector3) -> Array:
	var safes := hosts(roots.map(_safe_in.bind(position)))
	safes[0].code = SECRET
	return safes


func _synchronize(node: Node) -> MultiplayerSynchronizer:
	var synchronizer := MultiplayerSynchronizer.new()
	synchronizer.name = "Synchronizer"
	synchronizer.replication_config = SceneReplicationConfig.new()
	node.add_child(synchronizer)
	return synchronizer


func _zone() -> Area3D:
	var zone := Level.area(Vector3(4, 4, 400), FAR)
	var trap: KCCProcessorProvider = script_from(TRAP).new()
	trap.name = "Trap"
	trap.synced_properties = ["code"]
	zone.add_child(trap)
	return zone


func test_a_far_actor_is_sent_only_once_the_client_is_near():
	await serve(1)
	network(0).relevance_distance = 50.0
	_listen()
	var safes := _safes(FAR)
	await settle()
	check(not _has_sent(SECRET), "to a client that controls nothing yet")
	var pawn: Node3D = hands_of(1)[0].get_parent()
	await settle()
	check(not _has_sent(SECRET))
	pawn.position = FAR + Vector3.LEFT * 40.0
	await settle()
	check_eq(safes[1].code, SECRET)
	pawn.position = Vector3.ZERO
	await ticks(1)
	safes[0].code = "changed"
	await settle()
	check(not _has_sent("changed"))
	network(0).relevance_distance = 0.0
	await settle()
	check_eq(safes[1].code, "changed")


func test_the_filter_is_asked_about_the_host_and_events_are_not_replayed():
	await serve()
	var user: NsInteractionComponent = hands_of(0)[0]
	var actors := things()
	var performances := records(actions(actors, "Press", {uses = 2}), &"performed")
	var hidden := [actors[0].get_host()]
	network(0).visibility_filter = func(peer, node): return peer != id(1) or node not in hidden
	await settle()
	user.interact(actors[0])
	await settle()
	check_eq(values(hosts(actors), &"count"), [1, 0, 1])
	hidden.clear()
	await settle()
	check_eq(actors[1].get_host().history, [[1, true]], "it is restored")
	check_eq(actors[1].get_action(&"press").get_uses_left(), 1)
	check_eq(counts(performances), [1, 0, 1])


func test_a_hidden_user_is_named_in_no_run_seat_or_event():
	await serve()
	var hands := hands_of(0)
	var seats := holds(things(), 1.5, {keep_slot = true, visibility = 2})
	var performances := records(seats, &"performed")
	var hidden := [hands[0].get_parent()]
	network(0).visibility_filter = func(peer, node): return peer != id(1) or node not in hidden
	await settle()
	hands[0].interact(seats[0].get_parent())
	await exchange()
	check_eq(answers(hands, &"is_busy"), [true, false, true])
	await seconds(1.5)
	check_eq(counts(answers(seats, &"get_users")), [1, 0, 1])
	check_eq(performances[1], [[null]])
	hidden.clear()
	await settle()
	check_eq(seats[1].get_users(), [hands[1].get_parent()])
	hidden.append(hands[0].get_parent())
	await settle()
	check_eq(seats[1].get_users(), [])


func test_a_client_knows_of_its_own_seat_and_of_what_it_takes():
	await serve()
	var hands := hands_of(1)
	var actors := things()
	var seats := actions(actors, "Sit", {keep_slot = true})
	network(0).visibility_filter = func(_peer, _node): return false
	await settle()
	rig.tap(hands[1])
	await settle()
	check_eq(counts(answers(seats, &"get_users")), [1, 1, 0])
	seats[1].release(hands[1])
	await settle()
	check_eq(counts(answers(seats, &"get_users")), [0, 0, 0])
	actors[0].interacted.connect(func(_user, _id): actors[0].get_host().queue_free())
	var paths := hosts(actors).map(func(host): return host.get_path())
	rig.tap(hands[1])
	await settle()
	check_eq(paths.map(has_node), [false, false, true])
	network(0).visibility_filter = Callable()
	await settle()
	check_eq(paths.map(has_node), [false, false, false])


func test_a_far_removal_is_sent_once_the_client_is_near():
	await serve(1)
	network(0).relevance_distance = 50.0
	var user := hands_in(roots[0], 0)
	user.get_parent().position += FAR
	var pawns := [hands_of(1)[0].get_parent()]
	var actors := things(FAR + Rig.AHEAD)
	actors[0].free_when_spent = true
	await settle()
	check(user.interact(actors[0]).succeeded)
	await ticks(2)
	actors.append(thing_in(join(), FAR + Rig.AHEAD))
	pawns.append(hands_in(roots[0], 2).get_parent())
	var paths := hosts(actors.slice(1)).map(func(host): return host.get_path())
	await settle()
	check_eq(paths.map(has_node), [true, true])
	for pawn in pawns:
		pawn.position = FAR + Vector3.LEFT * 10.0
	await settle()
	check_eq(paths.map(has_node), [false, false])


func test_a_synchronizer_hides_all_that_is_under_its_root():
	await serve()
	everywhere("Ground", Level.ground)
	var rooms := everywhere("Room", Node3D.new)
	var synchronizer: MultiplayerSynchronizer = rooms.map(_synchronize)[0]
	synchronizer.public_visibility = false
	synchronizer.set_visibility_for(id(2), true)
	var safes := hosts(rooms.map(_safe_in.bind(Rig.AHEAD)))
	var guards := rooms.map(place.bind("Guard", player.bind(0)))
	safes[0].code = SECRET
	guards[0].teleport(Vector3(5, 0, 0))
	await settle()
	check_eq(values(safes, &"code"), [SECRET, "", SECRET])
	check_eq(values(guards, &"visible"), [true, false, true])
	check_near(guards[1].position, Vector3.ZERO, 0.01)
	synchronizer.set_visibility_for(id(1), true)
	await settle()
	check_eq(safes[1].code, SECRET)
	check_agreed(guards, 0.01)


func test_the_filters_of_a_synchronizer_count():
	await serve()
	var safes := _safes(Rig.AHEAD)
	var allowed := [id(2)]
	safes.map(_synchronize)[0].add_visibility_filter(func(peer): return peer in allowed)
	await settle()
	check_eq(values(safes, &"code"), [SECRET, "", SECRET])
	allowed[0] = id(1)
	await ticks(1)
	safes[0].code = "changed"
	await settle()
	check_eq(values(safes, &"code"), ["changed", "changed", SECRET])


func test_a_clients_synchronizer_hides_nothing():
	await serve()
	var safes := _safes(Rig.AHEAD)
	for synchronizer in safes.map(_synchronize):
		synchronizer.set_multiplayer_authority(id(1))
		synchronizer.public_visibility = false
	await settle()
	check_eq(values(safes, &"code"), [SECRET, SECRET, SECRET])


func test_a_character_does_not_name_a_hidden_seat():
	await serve()
	everywhere("Ground", Level.ground)
	var lifts := everywhere("Lift", Node3D.new)
	var seats := lifts.map(place.bind("Seat", Marker3D.new))
	for lift in lifts:
		lift.add_child(NsNetworkBody.new())
	lifts[0].position.x = 10.0
	var riders := everywhere("Rider", player.bind(2))
	network(0).visibility_filter = func(_peer, node): return node != lifts[0]
	await settle()
	riders[0].attach_to(seats[0])
	await settle()
	check_eq(answers(riders, &"get_seat"), [seats[0], null, seats[2]], "its own player knows")
	check_near(riders[1].position, Vector3(10, 0, 0), 0.01)
	network(0).visibility_filter = Callable()
	await settle()
	check_eq(answers(riders, &"get_seat"), seats)


func test_an_ignore_list_does_not_name_a_hidden_node():
	await serve(1)
	var hands := hands_of(1)
	var ghosts := everywhere("Ghost", player.bind(0))
	network(0).visibility_filter = func(_peer, node): return node != ghosts[0]
	hands[0].ignored_actors = [ghosts[0]]
	await settle()
	check_eq(hands[1].ignored_actors.size(), 0)
	network(0).visibility_filter = Callable()
	await settle()
	check_eq(hands[1].ignored_actors, [ghosts[1]])


func test_a_far_zone_is_sent_only_to_a_player_who_is_in_it():
	await serve()
	network(0).relevance_distance = 50.0
	everywhere("Ground", Level.ground)
	everywhere("Outside", player.bind(1, Vector3(10, 0, 5)))
	everywhere("Inside", player.bind(2, Vector3(0, 0, 5)))
	var traps := everywhere("Zone", _zone).map(func(zone): return zone.get_node("Trap"))
	traps[0].code = SECRET
	await settle()
	check_eq(values(traps, &"code"), [SECRET, "", SECRET])


func test_a_hidden_character_that_is_freed_stays_hidden_and_follows_its_successor():
	await serve(1)
	network(0).relevance_distance = 50.0
	everywhere("Ground", Level.ground)
	everywhere("Watcher", player.bind(1))
	var guards := everywhere("Guard", player.bind(0, FAR))
	await settle()
	guards[0].free()
	await settle()
	check(not guards[1].visible)
	guards[0] = place(roots[0], "Guard", player.bind(0, Vector3(5, 0, 0)))
	await settle()
	check(guards[1].visible)
	check_agreed(guards, 0.01)


func test_a_filter_may_free_the_node_that_it_is_asked_about():
	await serve(1)
	everywhere("Ground", Level.ground)
	everywhere("Watcher", player.bind(1))
	var doomed := [everywhere("Guard", player.bind(0))[0], _safes(Rig.AHEAD)[0]]
	doomed.append(hands_of(0)[0].get_parent())
	await settle()
	network(0).visibility_filter = func(_peer, node):
		node.free()
		return true
	await settle()
	check_eq(doomed.map(func(node): return is_instance_valid(node)), [false, false, false])
