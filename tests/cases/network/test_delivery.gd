extends "interaction_rig.gd"
## Reliable messages, on transports that fail to send them.

const SAFE := "extends StaticBody3D\nvar code := ''"


func _safe_in(root: Node) -> NsInteractableActor:
	var actor := rig.thing(Rig.AHEAD, Rig.SIZE, root)
	actor.get_parent().set_script(script_from(SAFE))
	actor.synced_properties = ["code"]
	return actor


func _drop_all(_bytes: PackedByteArray) -> Array:
	return []


func test_what_the_transport_drops_in_either_direction_arrives_later_and_once():
	await serve(1)
	var hands := hands_of(1)
	var actors := things()
	var performances := records(actions(actors, "Press"), &"performed")
	await settle()
	for index in 2:
		wires[index].tamper = _drop_all
		rig.tap(hands[1])
		await seconds(0.8)
		check_eq(counts(performances)[1], index)
		wires[index].tamper = Callable()
		await seconds(3.0)
		check_eq(counts(performances), [index + 1, index + 1])
	check_eq(values(hosts(actors), &"count"), [2, 2])


func test_a_greeting_that_is_dropped_is_answered_again():
	await serve(0)
	wires[0].tamper = _drop_all
	join()
	var actors := things()
	actors[0].enabled = false
	await seconds(1.0)
	wires[0].tamper = Callable()
	await seconds(3.0)
	check(not actors[1].enabled)


func _safes_over_a_websocket() -> Array:
	rig = Rig.new()
	rig.test_runner = test_runner
	add(rig)
	roots = await peers(1, true)
	return hosts(roots.map(_safe_in))


## A socket keeps real time, so this gives it up to two real seconds.
func _wait_until(is_done: Callable):
	for tick in 2000:
		if is_done.call():
			return
		OS.delay_msec(1)
		await ticks(1)


func test_a_websocket_carries_values_that_are_larger_than_its_buffer():
	var safes := await _safes_over_a_websocket()
	safes[0].code = "1234567890".repeat(30_000)
	await _wait_until(func(): return safes[1].code)
	check(safes[1].code == safes[0].code)


func test_a_client_that_falls_too_far_behind_is_disconnected():
	var safes := await _safes_over_a_websocket()
	expect_error("is disconnected, because over 16 MB of messages wait for it")
	safes[0].code = "x".repeat(17_000_000)
	await _wait_until(func(): return roots[0].multiplayer.get_peers().is_empty())
	check_eq(roots[0].multiplayer.get_peers().size(), 0)


func test_a_client_that_takes_nothing_is_disconnected():
	await set_tick_rate(10)
	await serve()
	var actors := things()
	await settle()
	expect_error("peer 2 is disconnected, because it has taken no message for 120 s")
	wires[1].tamper = _drop_all
	actors[0].enabled = false
	await seconds(115.0)
	check_eq(roots[0].multiplayer.get_peers().size(), 2)
	await seconds(10.0)
	check_eq(Array(roots[0].multiplayer.get_peers()), [id(2)])
