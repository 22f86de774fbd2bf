extends "rule.gd"
## Every record of who sits where agrees with the characters' own, on every peer.

## How long the records may differ, in seconds. A client hears of each by itself.
const SERVER_TIME := 0.05
const CLIENT_TIME := 2.0


func check():
	var players: Array = game.of_kind(Thing.Kind.PLAYER)
	for peer in game.towns.size():
		var present := players.filter(func(player): return player.on(peer))
		for vehicle in game.of_kind(Thing.Kind.VEHICLE):
			if vehicle.on(peer):
				_check_vehicle(vehicle, present, peer)
		for player in present:
			_check_player(player, peer)


func _check_vehicle(vehicle: Thing, players: Array, peer: int):
	var seat := vehicle.seat_on(peer)
	var sits_here := func(player):
		var place: Node = player.on(peer).get_seat()
		return place and seat.is_ancestor_of(place)
	var sitters := players.filter(sits_here)
	var driver: KCC = sitters[0].on(peer) if sitters else null
	var controller: int = driver.controller_peer if driver else NsVehicle.CONTROLLER_NONE
	var records := {
		"the number of drivers": sitters.size() <= 1,
		"NsDriverSeat.driver": is_same(seat.driver, driver) or not (driver or seat.driver),
		"the action's users": seat.drive.get_users() == ([driver] if driver else []),
		"the vehicle's controller_peer": vehicle.on(peer).controller_peer == controller,
	}
	if false in records.values():
		var named: Array = ([seat.driver] + seat.drive.get_users()).filter(is_instance_valid)
		_report(records, [vehicle] + (sitters if sitters else named.map(game.thing_of)), peer)


func _check_player(player: Thing, peer: int):
	var pawn: NsPlayer = player.on(peer)
	var place := pawn.get_seat()
	var actions: Array = [NsSeat.of(pawn).action] if place else []
	var records := {
		"the component's seats": pawn.interaction.get_seats() == actions,
		"whether the model is shown": pawn.visual.visible != (NsSeat.of(pawn) is NsVehicleSeat),
	}
	if false in records.values():
		_report(records, [player], peer)


func _report(records: Dictionary, involved: Array, peer: int):
	var wrong := records.keys().filter(func(record): return not records[record])
	var what := "on peer %d, KCC.get_seat() disagrees with %s" % [peer, " and ".join(wrong)]
	fail_after(CLIENT_TIME if peer else SERVER_TIME, "peer %d" % peer, what, involved)
