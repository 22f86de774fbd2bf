extends "guest.gd"
## Starts a dedicated server from the menu, and plays on it.


func get_steps() -> Array[Callable]:
	return [_starts_a_dedicated_server, _gets_a_player, _is_the_only_player, _walks_up_the_stairs]


func _starts_a_dedicated_server() -> bool:
	await tap(KEY_ESCAPE)
	await click("%Serve")
	return await until(func() -> bool: return main.session.status.begins_with("Joined 127.0.0.1:"))


func _is_the_only_player() -> bool:
	return main.playground.get_node("Players").get_child_count() == 1
