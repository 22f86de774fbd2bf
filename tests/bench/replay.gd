extends "meter.gd"
## What a rollback of the predicted group costs a client.

const CAR := preload("res://addons/ns_gameplay/vehicles/hatchback.tscn")
const CAR_COUNT := 8
const CRATE_COUNT := 16
const REPLAYED_TICKS := 10
## With this round trip, in seconds, a rollback replays that many ticks.
const ROUND_TRIP := 4.0 / 60.0


func run(is_wanted: Callable):
	if not is_wanted.call("replay"):
		return
	print("| Replaying 10 ticks of 8 cars and 16 crates | Median, ms | Nine in ten, ms |")
	print("|---|---|---|")
	await _measure("Each car shoves two crates along")


func _measure(title: String):
	var wire := MemoryPeer.new(1)
	var link := NsLinkSimulator.new()
	link.peer = MemoryPeer.new(2, wire)
	link.delay = ROUND_TRIP
	var worlds := [wire, link].map(_open_game)
	var network := NsNetwork.of(worlds[1])
	await wait(2 * WARM_UP)

	var times := []
	for tick in 4 * MEASURED:
		for index in CAR_COUNT:
			var car: NsVehicle = worlds[1 if index == 0 else 0].get_node("Car%d" % index)
			car.throttle = clampf(2.0 - car.speed, 0.0, 1.0)
		await wait(1)
		var is_whole := network.get_predicted_group().size() == CAR_COUNT + CRATE_COUNT
		var time := network.get_last_replay_time() * 1000.0
		if is_whole and network.get_last_replay_ticks() == REPLAYED_TICKS and tick > WARM_UP:
			if times.is_empty() or times[-1] != time:
				times.append(time)
	if times.size() < 20:
		var found := [network.get_predicted_group().size(), network.get_last_replay_ticks()]
		push_error("the client replays %d things for %d ticks" % found)
	else:
		times.sort()
		print("| %s | %.2f | %.2f |" % [title, times[times.size() / 2], times[times.size() * 0.9]])
	worlds.reverse()
	worlds.map(close_peer)


## The cars stand side by side, so near that each draws the next into the group.
func _open_game(peer: MultiplayerPeer) -> Node:
	var world := open_peer(peer, [Level.ground(400.0)])
	for index in CAR_COUNT:
		var car: NsVehicle = CAR.instantiate()
		car.name = "Car%d" % index
		car.controller_peer = 2 if index == 0 else 1
		car.position += _lane(index)
		world.add_child(car)
	for index in CRATE_COUNT:
		var ahead := Vector3(0.55 if index % 2 else -0.55, 0.5, -3.0)
		var crate := Level.crate(20.0, _lane(index / 2) + ahead)
		crate.name = "Crate%d" % index
		crate.add_child(NsNetworkBody.new())
		world.add_child(crate)
	return world


func _lane(index: int) -> Vector3:
	return Vector3(4.0 * index, 0, 0)
