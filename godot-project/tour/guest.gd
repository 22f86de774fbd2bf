extends "leg.gd"
## Plays on another process's game, which the command line has joined.


func get_steps() -> Array[Callable]:
	return [_gets_a_player, _walks_up_the_stairs, _feels_the_delay]


func _gets_a_player() -> bool:
	return await until(
		func() -> bool: return player and player.is_on_floor() and player.camera.current
	)


func _walks_up_the_stairs() -> bool:
	await visit("Stairs")
	var has_arrived := await walk_to(0, -6)
	await wait(0.5)
	return has_arrived and absf(place.y - 1.8) < 0.01


func _feels_the_delay() -> bool:
	return (
		main.session.delay > 0.0
		and NsNetwork.of(self).get_round_trip() >= main.session.delay - 0.02
	)
