@tool
extends RefCounted
## Copies the script templates into a project. Godot does not look for them in an addon.

const Files := preload("../files.gd")
const ALL: Array[GDScript] = [
	preload("templates/driver.gd"),
	preload("templates/interactable.gd"),
	preload("templates/player.gd"),
	preload("templates/processor.gd"),
]


## Writes each to `folder`, under the name of its class. A file that is there already is kept.
static func install(folder: String) -> Error:
	for template: GDScript in ALL:
		var base := String(template.get_instance_base_type())
		var path := folder.path_join(base).path_join(template.resource_path.get_file())
		var error := _write_new(
			path, template.source_code.replace("extends " + base, "extends _BASE_")
		)
		if error != OK:
			return error
	# With its placeholder a template is no valid script, so the editor must not import it.
	return _write_new(folder.path_join(".gdignore"), "")


static func _write_new(path: String, text: String) -> Error:
	if FileAccess.file_exists(path):
		return OK
	return Files.write_text(path, text)
