extends "interaction_rig.gd"
## What the server does with a client that has changed its own game, or writes its own requests.

## The numbers of requests on the wire.
enum { START, RELEASE, MASH, CANCEL, SELECT, DATA }

## A client numbers its nodes as they come: the first pawn's component, then the actor.
const COMPONENT := 1
const ACTOR := 2


func test_a_longer_reach_and_sight_through_walls_count_for_nothing():
	await serve(1)
	var hands := hands_of(1)
	var actors := things(Vector3(0, 1.5, -6))
	var endings := record(hands[1].finished)
	await settle()
	hands[1].max_distance = 50.0
	hands[1].sight_mask = 0
	rig.tap(hands[1])
	await seconds(1.5)
	for actor in actors:
		actor.get_parent().position = Rig.AHEAD
	everywhere("Wall", Level.box.bind(Vector3(9, 9, 0.1), Vector3(0, 0, -1)))
	await ticks(3)
	rig.tap(hands[1])
	await seconds(1.5)
	check_eq(
		reasons(endings), [NsInteractionRun.REASON_OUT_OF_RANGE, NsInteractionRun.REASON_BLOCKED]
	)
	check_eq(actors[0].get_parent().count, 0)


func test_nothing_that_a_client_does_finishes_a_hold_early():
	await serve(1)
	var hands := hands_of(1)
	var actors := things()
	var copies := holds(actors, 3.0)
	await settle()
	copies[1].duration = 0.05
	hands[1].begin_interact()
	await seconds(0.1)
	hands[1].end_interact()
	await exchange()
	for request in [[MASH], [MASH], [DATA, 0, 1], _start("hold")]:
		_send(1, COMPONENT, request)
	await seconds(2.0)
	check_eq([actors[0].get_parent().count, hands[0].is_busy()], [0, true])
	_send(1, COMPONENT, [RELEASE])
	_send(1, COMPONENT, [CANCEL])
	await seconds(2.0)
	check_eq(values(hosts(actors), &"count"), [0, 0])


func test_a_request_for_anothers_pawn_or_to_an_actor_is_refused():
	await serve()
	var hands := hands_of(1)
	var actors := things()
	await settle()
	_send(2, COMPONENT, _start("use"))
	_send(1, ACTOR, [1, 0, 0, 0])
	hands[2].controller_peer = id(2)
	await ticks(3)
	rig.tap(hands[2])
	await exchange()
	check_eq([actors[0].get_parent().count, actors[0].enabled], [0, true])
	check(hub(0).get_refusal_count() >= 3)
	_send(1, COMPONENT, _start("use"))
	await exchange()
	check_eq(actors[0].get_parent().count, 1, "the same bytes from the right peer")


func test_large_endless_and_random_requests_do_no_harm():
	await serve()
	var hands := hands_of(1)
	var actors := things()
	var honest: NsInteractionComponent = hands_of(2)[2]
	var locks := actions(
		actors, "Pick", {trigger = NsInteractionAction.TRIGGER_MANUAL, max_users = 2}
	)
	var moves := record(locks[0].data_received)
	await settle()
	rig.tap(hands[1])
	var not_a_number := [DATA, 2] + Array(PackedFloat64Array([NAN]).to_byte_array())
	for request in [not_a_number, _start("x".repeat(300)), _start("x".repeat(9000)), [99], []]:
		_send(1, COMPONENT, request)
	var whole := _start("pick")
	for length in whole.size():
		_send(1, COMPONENT, whole.slice(0, length))
	await exchange()
	check_eq([hub(0).get_refusal_count(), moves], [5 + whole.size(), []])

	var complaints := record(hub(0).packet_refused)
	for tick in 300:
		for index in 10:
			_send(1, COMPONENT, [DATA, 0, 1])
		await ticks(1)
	await exchange()
	# Of 3,000 moves in 5 s: a burst of 600, and 120 a second.
	check_between(moves.size(), 600, 600 + 120 * 5.5)
	check_between(complaints.size(), 1, 6)

	var random := RandomNumberGenerator.new()
	random.seed = 1
	rig.tap(honest)
	for tick in 300:
		var request: Array = [_start("pick"), _selection("pick"), [DATA, 0, 1]][tick % 3]
		for change in 2:
			request[random.randi() % request.size()] = random.randi() % [8, 256][change]
		_send(1, COMPONENT, request)
		await ticks(1)
	moves.clear()
	honest.send_data("honest")
	await exchange()
	check_eq(moves.filter(func(move): return is_same(move[1], "honest")).size(), 1)
	check_eq(actors[0].get_parent().count, 0)


func test_selecting_a_far_actor_does_not_enter_it():
	await serve(1)
	hands_of(1)
	var actors := things(Vector3(0, 1.5, -60))
	var entries := record(actors[0].interactor_entered)
	await settle()
	_send(1, COMPONENT, _selection("use"))
	await exchange()
	check_eq(entries, [])
	actors[0].get_parent().position = Rig.AHEAD
	await ticks(3)
	check_eq(entries.size(), 1)


func _start(action_id: String) -> Array:
	return [START] + _text("@/Thing/Use") + [0] + _text(action_id) + [0, 0, 0]


func _selection(action_id: String) -> Array:
	return [SELECT, 1] + _text("@/Thing/Use") + [0] + _text(action_id)


func _text(text: String) -> Array:
	return _sized(Array(text.to_utf8_buffer()))


func _sized(bytes: Array) -> Array:
	var size := bytes.size()
	return ([size] if size < 128 else [size & 127 | 128, size >> 7]) + bytes


## Mails `request` from the client at `index` to the server's copy of one of its nodes.
func _send(index: int, slot: int, request: Array):
	const MAIL := 7
	var message := PackedByteArray([MAIL, slot] + _sized(request))
	roots[index].get_node("NsNetwork").rpc_id(1, &"_messages", message)
