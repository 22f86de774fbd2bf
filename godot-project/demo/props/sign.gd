@tool
extends Node3D
## A board on two posts. Its front is +Z.

@export var title := "Title":
	set(value):
		title = value
		_write()
@export_multiline var text := "":
	set(value):
		text = value
		_write()
## The material of the band behind the title.
@export var band: Material:
	set(value):
		band = value
		_write()


func _ready() -> void:
	_write()


func _write() -> void:
	if is_node_ready():
		($Title as Label3D).text = title
		($Text as Label3D).text = text
		($Band as MeshInstance3D).material_override = band
