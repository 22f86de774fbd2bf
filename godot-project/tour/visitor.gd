extends "guest.gd"
## Joins a host, who has a player too.


func get_steps() -> Array[Callable]:
	return [_gets_a_player, _sees_the_host]


func _sees_the_host() -> bool:
	var host := main.playground.get_player(1)
	return host and await until(host.is_on_floor) and not host.is_local_player()
