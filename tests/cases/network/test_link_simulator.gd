extends NetworkTest


## Sends a numbered packet from the client on each tick. Returns each arrival: [number, ticks].
func _arrivals(mode: MultiplayerPeer.TransferMode, index := 1) -> Array:
	var arrivals := []
	var start := Engine.get_physics_frames()
	var note := func(_peer, bytes):
		var number: int = bytes.decode_u16(0)
		arrivals.append([number, Engine.get_physics_frames() - start - number])
	roots[0].multiplayer.peer_packet.connect(note)
	for number in 1000:
		roots[index].multiplayer.send_bytes([number % 256, number >> 8], 1, mode)
		await ticks(1)
	await seconds(2.0)
	roots[0].multiplayer.peer_packet.disconnect(note)
	return arrivals


func _is_in_order(arrivals: Array) -> bool:
	return range(1, arrivals.size()).all(func(at): return arrivals[at][0] > arrivals[at - 1][0])


func test_unreliable_packets_are_delayed_shaken_and_lost():
	delay = 0.2
	jitter = 0.05
	loss = 0.2
	await serve(1)
	var arrivals := await _arrivals(MultiplayerPeer.TRANSFER_MODE_UNRELIABLE)
	check_between(arrivals.size(), 760, 840)
	var times := arrivals.map(func(it): return it[1])
	check_near(times.min(), 3, 1)
	check_near(times.max(), 9, 1)
	check(not _is_in_order(arrivals))
	links[1].reordering = false
	check(_is_in_order(await _arrivals(MultiplayerPeer.TRANSFER_MODE_UNRELIABLE)))


func test_reliable_packets_all_arrive_in_order():
	loss = 0.2
	await serve(1)
	var arrivals := await _arrivals(MultiplayerPeer.TRANSFER_MODE_RELIABLE)
	check_eq(arrivals.map(func(it): return it[0]), range(1000))


func test_one_seed_loses_the_same_packets():
	await serve(3)
	await settle()
	var runs := []
	for index in [1, 2, 3]:
		links[index].seed = 5 if index < 3 else 6
		runs.append(await _arrivals(MultiplayerPeer.TRANSFER_MODE_UNRELIABLE, index))
	check_eq(runs[0], runs[1])
	check(runs[0] != runs[2])


func test_it_cannot_wrap_itself():
	var outer := NsLinkSimulator.new()
	var inner := NsLinkSimulator.new()
	outer.peer = inner
	expect_error("cannot be the simulator itself", 2)
	outer.peer = outer
	inner.peer = outer
	check_eq([outer.peer, inner.peer], [inner, null])
