extends RefCounted
## Follows docs/tutorial.md as a reader would: adds the nodes of its tables, with its scripts.

const PREFABS := "res://addons/ns_gameplay/prefabs/"

var text := FileAccess.get_file_as_string(
	ProjectSettings.globalize_path("res://").path_join("../docs/tutorial.md")
)


## The scene as it stands after so many tables.
func build(table_count: int) -> Node3D:
	var level := Node3D.new()
	for table in tables().slice(0, table_count):
		for row in _find(r"(?m)^\| `(.+?)` \| (?:`(.+?)` )?\|(.*)\|$", table):
			var node := _add(level, row[1], row[2])
			for setting in _find(r"`(\w+) = (.+?)`", row[3]):
				if setting[1] not in node:
					push_error("%s has no property %s" % [row[1], setting[1]])
				node.set(setting[1], _value(node, setting[1], setting[2]))
	return level


func tables() -> Array:
	return _find(r"\| Node \| Type \| Set \|\n(?:\|.*\n)+", text).map(func(found): return found[0])


func _add(level: Node, path: String, type: String) -> Node:
	if path == ".":
		return level
	var is_scene := type.ends_with(".tscn")
	var node: Node = load(PREFABS + type).instantiate() if is_scene else ClassDB.instantiate(type)
	node.name = path.get_file()
	level.get_node("./" + path.get_base_dir()).add_child(node)
	return node


func _value(node: Node, property: String, written: String):
	if written.ends_with(".gd"):
		return _script(written)
	if written.ends_with(".gd]"):
		return [_script(written.substr(1, written.length() - 2)).new()]
	for info in node.get_property_list():
		if info.name == property and info.hint == PROPERTY_HINT_ENUM:
			var names := Array(info.hint_string.split(",")).map(
				func(it): return it.get_slice(":", 0)
			)
			return names.find(written)
	return str_to_var("Vector3" + written if written.begins_with("(") else written)


func _script(file: String) -> GDScript:
	var script := GDScript.new()
	script.source_code = _find(r"(?s)`%s`:\s+```gdscript\n(.*?)```" % file, text)[0][1]
	script.reload()
	return script


func _find(pattern: String, subject: String) -> Array:
	return RegEx.create_from_string(pattern).search_all(subject).map(func(it): return it.strings)
