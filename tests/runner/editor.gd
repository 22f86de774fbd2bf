@tool
extends EditorPlugin
## Starts the runner inside the editor, once the project has been imported.


func _ready() -> void:
	await EditorInterface.get_resource_filesystem().sources_changed
	# The editor restores its layout and its open scenes over the next frames.
	for frame in 10:
		await get_tree().process_frame
	add_child(load("res://runner/runner.gd").new())
