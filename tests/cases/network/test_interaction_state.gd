extends "interaction_rig.gd"
## What every peer learns of components and actors, and when.


func test_changes_to_a_component_reach_everyone_and_a_late_joiner():
	await serve()
	var hands := hands_of(1)
	var crates := hosts(things())
	await settle()
	hands[0].tags = ["thief"]
	hands[0].sight_mask = 6
	hands[0].add_ignored_actor(crates[0])
	hands[0].state = hands[0].STATE_SUPPRESSED
	hands[0].controller_peer = id(2)
	hands.append(hands_in(join(), 1))
	await settle()
	crates.append(thing_in(roots[3]).get_parent())
	await settle()
	for peer in 4:
		var copy: NsInteractionComponent = hands[peer]
		check_eq([Array(copy.tags), copy.sight_mask, copy.controller_peer], [["thief"], 6, 3])
		check_eq([copy.state, copy.ignored_actors], [copy.STATE_SUPPRESSED, [crates[peer]]])
	hands[0].remove_ignored_actor(crates[0])
	await exchange()
	check_eq(counts(values(hands, &"ignored_actors")), [0, 0, 0, 0])


func test_changes_to_an_action_reach_everyone():
	await serve()
	var hands := hands_of(1)
	var actors := things()
	var copies := actions(actors, "Pull")
	await settle()
	copies[0].uses = 3
	copies[0].cooldown = 5.0
	hands[0].interact(actors[0])
	await seconds(1.0)
	check_eq(answers(copies, &"get_uses_left"), [2, 2, 2])
	for left in answers(copies, &"get_cooldown_left"):
		check_between(left, 4.0 - 1e-4, 4.0 + 2.0 * delay)
	check_eq(hands[1].get_option().disabled_text, "Not ready")
	copies[0].reset()
	copies[0].enabled = false
	actors[0].enabled = false
	await exchange()
	check_eq(answers(copies, &"get_uses_left"), [3, 3, 3])
	check_eq(answers(copies, &"get_cooldown_left"), [0.0, 0.0, 0.0])
	check(true not in values(copies + actors, &"enabled"))
	var added := actions([actors[0]], "Push")
	added[0].enabled = false
	await exchange()
	added = actions([actors[1]], "Push")
	await ticks(2)
	check(not added[0].enabled, "an action that a client adds late")


func test_a_synced_property_follows_any_script_and_a_load_is_restored():
	await serve(1)
	var actors := things()
	var copies := hosts(actors)
	await settle()
	copies[0].count = 4
	var saved: PackedByteArray = actors[0].save_state()
	await exchange()
	copies[0].count = 5
	await exchange()
	actors[0].load_state(saved)
	await exchange()
	check_eq(copies[1].history, [[4, false], [5, false], [4, true]])


func test_a_late_joiner_sees_what_happened_and_hears_none_of_it():
	await serve(0)
	var levels := [_level(roots[0])]
	var hands: NsInteractionComponent = levels[0].get_node("Pawn0/Interaction")
	await ticks(3)
	for title in ["Door", "Coin", "Gem", "Seat"]:
		check(hands.interact(levels[0].get_node(title)).succeeded, title)
	levels[0].get_node("Gem").queue_free()
	join()
	await settle()
	levels.append(_level(roots[1]))
	var seat: NsInteractionAction = levels[1].get_node("Seat/Use/Sit")
	var replays := records(levels[1].find_children("Use", "", true, false), &"interacted")
	replays.append(record(seat.performed))
	var seatings := record(seat.occupied)
	await settle()
	check_eq(levels[1].get_node("Door").history, [[1, true]])
	check_eq([levels[1].has_node("Coin"), levels[1].has_node("Gem")], [false, false])
	check_eq([seatings, seat.get_users()], [[[levels[1].get_node("Pawn0")]], seatings[0]])
	check_eq(counts(replays).max(), 0)

	levels.map(func(level): level.free())
	levels = roots.map(_level)
	await settle()
	check(levels[1].has_node("Coin"), "a level that is loaded again is whole")


func test_a_pickup_goes_on_every_peer_with_as_much_of_its_scene_as_the_server_freed():
	await serve(1)
	var hands := hands_in(roots[0], 0)
	var ways := {
		Queued = func(scene): scene.queue_free(),
		Freed = func(scene): scene.free(),
		Removed = _remove_and_free.bind(0.0),
		FreedLater = _remove_and_free.bind(1.0),
		Emptied = func(scene): scene.get_child(0).free(),
		Moved = func(scene): scene.reparent(hands),
		Level = func(scene): scene.queue_free(),
	}
	var furnish := func(root):
		for way in ways:
			thing_in(place(root, way, Node3D.new)).get_host().collision_layer = 0
		root.get_node("Level").add_child(Level.box(Vector3.ONE, Vector3.DOWN * 9))
	roots.map(furnish)
	await settle()
	for way in ways:
		var scene: Node = roots[0].get_node(str(way))
		check(hands.interact(scene.get_child(0)).succeeded, way)
		await ways[way].call(scene)
	await ticks(2)
	furnish.call(join())
	await settle()
	for root in roots.slice(1):
		check_eq(
			ways.keys().filter(func(way): return root.has_node(str(way))),
			[&"Emptied", &"Moved", &"Level"]
		)
		check_eq(
			["Emptied", "Moved", "Level"].map(
				func(way): return root.get_node(way).get_child_count()
			),
			[0, 1, 2]
		)


func test_a_pickup_that_a_saved_game_removes_is_gone_for_clients():
	await serve(1)
	var played := _level(roots[0])
	await ticks(3)
	played.get_node("Pawn0/Interaction").interact(played.get_node("Coin"))
	var saved := NsInteractableActor.save_level(played)
	played.free()
	await ticks(2)
	for is_loaded_outside_the_tree in [false, true]:
		var loaded := _level(roots[0])
		if is_loaded_outside_the_tree:
			roots[0].remove_child(loaded)
		NsInteractableActor.load_level(loaded, saved)
		if is_loaded_outside_the_tree:
			roots[0].add_child(loaded)
		await ticks(2)
		var copy := _level(roots[1])
		await settle()
		check_eq([copy.has_node("Coin"), copy.has_node("Gem")], [false, true])
		loaded.free()
		copy.free()
		await ticks(2)


func test_a_spawned_pickup_plays_its_effect_everywhere_and_can_be_spawned_again():
	delay = 0.0
	jitter = 0.0
	loss = 0.0
	await serve()
	var takers := [hands_of(0)[0], hands_of(1)[1]]
	var effects := []
	var spawners := everywhere("Spawner", _coin_spawner.bind(effects))
	await settle()
	for taker in takers + takers:
		await frames(1)
		spawners[0].spawn()
		await exchange()
		check_eq(answers(spawners, &"get_child_count"), [1, 1, 1])
		await frames(1)
		rig.tap(taker)
		await exchange()
		check_eq([effects, answers(spawners, &"get_child_count")], [[true, true, true], [0, 0, 0]])
		effects.clear()


func test_a_seat_is_taken_and_left_on_every_peer_and_a_disconnect_frees_it():
	await serve()
	var hands := hands_of(1)
	var other: NsInteractionComponent = hands_of(2)[2]
	var seats := actions(things(), "Sit", {keep_slot = true})
	var leavings := records(seats, &"vacated")
	await settle()
	rig.tap(hands[1])
	await exchange()
	check_eq(answers(seats, &"get_users"), hands.map(func(it): return [it.get_parent()]))
	check_eq(other.get_option().disabled_text, "In use")
	expect_error("release() has no effect on a client")
	check(not seats[2].release(hands[2]), "only the user's own client may ask")
	check(seats[1].release(hands[1]))
	await exchange()
	check_eq(counts(leavings), [1, 1, 1])
	rig.tap(hands[1])
	await exchange()
	check_eq(counts(answers(hands, &"get_seats")), [1, 1, 1])
	wires[1].close()
	await exchange()
	check_eq([counts(leavings), counts(answers(seats, &"get_users"))], [[2, 2, 2], [0, 0, 0]])
	check(other.get_option().enabled)


func test_a_watcher_is_sent_no_more_of_a_run_than_its_visibility_allows():
	await serve()
	var hands := hands_of(1)
	var locks := actions(things(), "Pick", {trigger = NsInteractionAction.TRIGGER_MANUAL})
	locks[0].data_received.connect(func(run, pin): run.progress = pin / 8.0)
	await settle()
	var mail := _mail_to(2)
	var public_states := [
		{busy = false}, {busy = true}, {busy = true, action_id = &"pick", progress = 0.25}
	]
	for visibility in 3:
		locks[0].visibility = visibility
		mail.clear()
		rig.tap(hands[1])
		for pin in [1, 2]:
			hands[1].send_data(pin)
			await exchange()
		check_eq(hands[1].get_progress(), 0.25)
		check_eq(hands[2].get_public_state(), public_states[visibility])
		check_eq(
			locks[2].get_users().size(), int(visibility == NsInteractionAction.VISIBILITY_EVERYONE)
		)
		hands[0].get_run().fail("The pick slipped")
		await exchange()
		check_eq(hands[2].get_public_state(), {busy = false})
		# Nothing; the start and the end; or those and a pin, if the first came with the start.
		check_between(mail.size(), [0, 2, 3][visibility], [0, 2, 4][visibility])
		var bytes := "".join(mail.map(func(packet): return packet.hex_encode()))
		check_eq("pick".to_utf8_buffer().hex_encode() in bytes, visibility == 2)
		check("slipped".to_utf8_buffer().hex_encode() not in bytes)


func test_idle_actors_send_nothing_and_take_turns_at_a_fixed_cost():
	await serve(1)
	await settle()
	var plain := 1000
	for root in roots:
		for index in plain:
			var actor := NsInteractableActor.new()
			place(root, "Plain%d" % index, Node3D.new).add_child(actor, true)
	await settle()
	var mail := _mail_to(1)
	check_eq(await _visits(60), 0)
	var script := script_from(COUNTER)
	var last := []
	for root in roots:
		for index in 320:
			var host := place(root, "Synced%d" % index, script.new)
			var actor := NsInteractableActor.new()
			actor.name = "Use"
			actor.synced_properties = ["count"]
			host.add_child(actor)
		last.append(root.get_node("Synced319"))
	await settle()
	mail.clear()
	check_eq([await _visits(60), mail.size()], [60 * 16, 0])
	last[0].count = 1
	await ticks(320 / 16)
	check_eq(mail.size(), 1, "within one round")
	last[0].count = 2
	last[0].get_node("Use").queue_sync()
	await ticks(1)
	check_eq(mail.size(), 2, "at once")
	await exchange()
	check_eq(last[1].count, 2)


func _level(root: Node) -> Node:
	var level := place(root, "Level", Node3D.new)
	for title in ["Door", "Coin", "Gem", "Seat"]:
		thing_in(level).get_parent().name = title
	level.get_node("Coin/Use").free_when_spent = true
	rig.action(level.get_node("Seat/Use"), "Sit", {keep_slot = true})
	hands_in(level, 0).sight_mask = 0
	return level


## `effects` notes whether each coin was still in the tree for its `performed`.
func _coin_spawner(effects: Array) -> MultiplayerSpawner:
	var spawner := MultiplayerSpawner.new()
	spawner.spawn_path = ^"."
	spawner.spawn_function = func(_data):
		var actor := rig.thing()
		var coin := actor.get_parent()
		rig.remove_child(coin)
		coin.request_ready()
		actor.free_when_spent = true
		var take := rig.action(actor, "Take", {uses = 1})
		take.performed.connect(func(_user): effects.append(coin.is_inside_tree()))
		return coin
	return spawner


## A list that gains each reliable packet which the server sends to the peer at `index`.
func _mail_to(index: int) -> Array:
	var packets := []
	var wire: MemoryPeer = wires[0]
	wire.tamper = func(bytes):
		var is_reliable: bool = wires[0]._mode == MultiplayerPeer.TRANSFER_MODE_RELIABLE
		if is_reliable and wires[0]._target == id(index):
			packets.append(bytes)
		return [bytes]
	return packets


func _visits(count: int) -> int:
	var before: int = NsInteractionComponent.get_statistics().actor_visits
	await ticks(count)
	return NsInteractionComponent.get_statistics().actor_visits - before


func _remove_and_free(node: Node, wait: float):
	node.get_parent().remove_child(node)
	await seconds(wait)
	node.queue_free()
