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


## Writes each template to `folder`, in a subfolder that is named after the class it extends.
## A file that is there already is kept.
static func install(folder: String) -> Error:
	for template: GDScript in ALL:
		var base := String(template.get_instance_base_type())
		var path := folder.path_join(base).path_join(template.resource_path.get_file())
		var text := template.source_code.replace("extends " + base, "extends _BASE_")
		var error := _write_if_missing(path, text)
		if error != OK:
			return error
	# With the _BASE_ placeholder a template is not a valid script, so the editor must skip them.
	return _write_if_missing(folder.path_join(".gdignore"), "")


static func _write_if_missing(path: String, text: String) -> Error:
	if FileAccess.file_exists(path):
		return OK
	return Files.write_text(path, text)
