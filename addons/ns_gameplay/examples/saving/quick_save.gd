extends Node
## F5 saves the whole level, and F9 loads it.

const PATH := "user://quick.save"

@export var level: Node
## The scenes that the game's scripts spawn, which a load may have to spawn again.
@export var spawned_scenes: Array[PackedScene] = []


func _ready() -> void:
	for scene in spawned_scenes:
		NsWorld.allow(scene.resource_path)


func _unhandled_key_input(event: InputEvent) -> void:
	var key := event as InputEventKey
	# Online, only the server saves and loads. Its load reaches every client.
	if not key or not key.pressed or key.echo or not multiplayer.is_server():
		return
	if key.physical_keycode == KEY_F5:
		NsWorld.save_file(level, PATH)
	elif key.physical_keycode == KEY_F9 and FileAccess.file_exists(PATH):
		NsWorld.load_file(level, PATH)
