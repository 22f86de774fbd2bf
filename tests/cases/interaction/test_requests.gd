extends "rig.gd"
## What the server checks, and a game's own transport between real peers.

const RELAY := """extends Node
var carried := 0
@onready var hands := get_parent()
func _ready():
	hands.send_server_requests = false
	hands.server_request.connect(func(request): carry.rpc_id(1, request))
@rpc("any_peer", "reliable")
func carry(request):
	carried += 1
	hands.execute_on_server(request)
"""


func test_the_server_checks_reach_action_and_part_but_aim_only_if_asked():
	var hands := player()
	var lever := thing(Vector3(2, 1.5, 0))
	var far := thing(Vector3(-9, 1.5, 0))
	await settle()
	check(hands.execute_on_server({actor = lever, action_id = &"use"}).succeeded)
	var refusals := {
		{actor = far}: NsInteractionRun.REASON_OUT_OF_RANGE,
		{actor = far, part = lever.get_host()}: NsInteractionRun.REASON_TARGET_GONE,
		{actor = lever, action_id = "steal"}: NsInteractionRun.REASON_UNAVAILABLE,
		{actor = ^"../../Nothing"}: NsInteractionRun.REASON_TARGET_GONE,
	}
	for request in refusals:
		check_refused(hands.execute_on_server(request), refusals[request], str(request))
	for junk in [{kind = "finish"}, {kind = 3}, {kind = "data"}, {actor = lever, action_id = []}]:
		check(not hands.execute_on_server(junk))
	hands.check_aim = true
	# The lever's nearest corner is 6.3° to the side of its middle, as seen from the camera.
	for case in [[0.0, false], [-65.0, false], [-75.0, true], [-90.0, true]]:
		camera_of(hands).rotation_degrees.y = case[0]
		check_eq(hands.execute_on_server({actor = lever}).succeeded, case[1], str(case))
	hold(lever, 1.0)
	var run := hands.execute_on_server({actor = lever})
	camera_of(hands).rotation.y = 0.0
	await ticks(1)
	check_eq(run.reason, run.REASON_LOOKED_AWAY)


func test_a_client_holds_cycles_and_sits_through_the_games_transport():
	var sides: Array = await _match()
	var server: Dictionary = sides[0]
	var client: Dictionary = sides[1]
	var uses: Array = sides.map(func(side): return record(side.actor.interacted))
	var finished := record(client.hands.finished)
	check(not sides[2].hands.get_focus(), "sensors run only where the pawn is controlled")
	client.hands.cycle_action(1)
	check_eq(client.hands.get_option().action_id, &"sit", "at once")
	await _until(func(): return server.hands.get_option_index() == 1)
	tap(client.hands)
	await _until(func(): return client.seat.get_users().size() == 1)
	client.seat.release(client.hands)
	await _until(func(): return server.seat.get_users().is_empty())
	client.hands.select_action(&"hold")
	client.hands.begin_interact()
	await seconds(0.25)
	check_near(client.hands.get_progress(), 0.5, 1e-5)
	await _until(func(): return uses[0].size() == 2 and finished.size() == 2)
	check_eq(uses[0].map(func(use): return use[1]), [&"sit", &"hold"])
	check_eq([uses[1], uses[2], finished[1][0].succeeded], [[], [], true])


func test_another_peers_request_is_dropped():
	var sides: Array = await _match()
	var uses := record(sides[0].actor.interacted)
	for sender in [2, 1]:
		var relay: Node = sides[sender].hands.get_node("Relay")
		relay.carry.rpc_id(1, {actor = ^"../../Thing/Use", action_id = "sit"})
		var count: int = sides[0].hands.get_node("Relay").carried
		await _until(func(): return sides[0].hands.get_node("Relay").carried > count)
		check_eq(uses.size(), 0 if sender == 2 else 1)


func test_a_remote_hold_ends_when_the_pawn_changes_hands():
	var hands := user()
	hands.controller_peer = 7
	var run := hands.execute_on_server({actor = hold(thing(), 1.0).get_parent()})
	await settle()
	check_eq(run.status, run.STATUS_RUNNING)
	hands.controller_peer = 8
	check_eq(run.status, run.STATUS_CANCELLED)


func test_a_client_decides_only_local_actions():
	var client: Dictionary = (await _match())[1]
	var hands: NsInteractionComponent = client.hands
	expect_error("has no effect on a client", 2)
	check_refused(hands.interact(client.actor, &"sit"), NsInteractionRun.REASON_NOT_ALLOWED)
	check_refused(hands.try_start(&"eat", null, 0.0, [], null), NsInteractionRun.REASON_NOT_ALLOWED)
	var finished := record(hands.finished)
	client.seat.authority = NsInteractionAction.AUTHORITY_LOCAL
	hands.select_action(&"sit")
	tap(hands)
	check_ended(finished, NsInteractionRun.REASON_NONE)


## The same scene on a server and two clients. The first client controls the pawn.
func _match() -> Array:
	var roots: Array = await peers(2)
	var sides := []
	for root in roots:
		var side := {hands = player(Vector3.ZERO, root), actor = thing(AHEAD, SIZE, root)}
		pawn_of(side.hands).set_multiplayer_authority(roots[1].multiplayer.get_unique_id())
		hold(side.actor, 0.5)
		side.seat = action(side.actor, "Sit", {keep_slot = true})
		var relay: Node = script_from(RELAY).new()
		relay.name = "Relay"
		side.hands.add_child(relay)
		sides.append(side)
	await _until(func(): return sides[0].hands.get_focus() != null)
	return sides


func _until(is_met: Callable):
	for attempt in 3000:
		if is_met.call():
			break
		# The link keeps real time, which simulated time would outrun.
		OS.delay_msec(1)
		await ticks(1)
	check(is_met.call(), "it never arrived")
