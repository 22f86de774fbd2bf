extends Node3D
## The level. Its MultiplayerSpawner copies the server's players to each client.

const Player := preload("player.gd")
const PLAYER := preload("player.tscn")
## Players arrive in a row of this many places, a metre apart.
const ARRIVAL_PLACES := 5


func add_player(id: int) -> void:
	var player: Player = PLAYER.instantiate()
	player.name = str(id)
	player.position = ($Plaza/Arrival as Node3D).global_position
	player.position.x += $Players.get_child_count() % ARRIVAL_PLACES
	$Players.add_child(player)


func get_player(id: int) -> Player:
	return $Players.get_node_or_null(str(id))


## The names of the places that a player can travel to.
func get_stations() -> PackedStringArray:
	var names: PackedStringArray = []
	for child in get_children():
		if child.is_in_group(&"stations"):
			names.append(child.name)
	return names
