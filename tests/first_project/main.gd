extends Node3D


func _ready() -> void:
	var extension := "res://addons/ns_gameplay/ns_gameplay.gdextension"
	get_tree().quit(0 if GDExtensionManager.is_extension_loaded(extension) else 1)
