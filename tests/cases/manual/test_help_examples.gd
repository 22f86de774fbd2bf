extends "example.gd"
## The example in each class's editor help. `NS_PAGE` limits the test to the classes with that in
## their names.

## A comment with an example, and then the name of the class that it describes.
const RUST_HELP := r"(?m)((?:^ *///.*\n)+)(?: *#\[.*\n)* *(?:pub struct )?((?:KCC|Ns)\w*)\b[ :;({]"
const SCRIPT_HELP := r"class_name \w+\nextends \w+\n((?:##.*\n)*)"
## An example, between Godot's tags or in a Markdown fence.
const EXAMPLE := r"(?s)(?:\[codeblock\]|```gdscript)\n(.*?)(?:\[/codeblock\]|```)"


func test_each_node_and_scriptable_resource_has_an_example_that_runs():
	time_limit = INF
	var only := OS.get_environment("NS_PAGE")
	var helps := _read_helps()
	for kind in Api.classes() + Api.scripts().map(func(entry): return entry["class"]):
		if only and only not in kind:
			continue
		var examples := find(EXAMPLE, helps.get(str(kind), ""))
		check(examples or not _needs_example(kind), "%s has no example" % kind)
		for example in examples:
			await run_example(kind, example[1])


func _needs_example(kind: String) -> bool:
	if not ClassDB.class_exists(kind) or ClassDB.is_parent_class(kind, "Node"):
		return true
	var is_virtual := func(method): return method.flags & METHOD_FLAG_VIRTUAL
	return ClassDB.class_get_method_list(kind, true).any(is_virtual)


## The help of each class, without its comment signs.
func _read_helps() -> Dictionary:
	var signs := RegEx.create_from_string(r"(?m)^ *(///|##) ?")
	var helps := {}
	for entry in Api.scripts():
		var text := FileAccess.get_file_as_string(entry.path)
		helps[str(entry["class"])] = signs.sub(find(SCRIPT_HELP, text)[0][1], "", true)
	var folders := ["rust/ns-godot/src"]
	while folders:
		var folder: String = folders.pop_back()
		var full_path := ProjectSettings.globalize_path(REPOSITORY).path_join(folder)
		folders.append_array(Array(DirAccess.get_directories_at(full_path)).map(folder.path_join))
		for file in DirAccess.get_files_at(full_path):
			for help in find(RUST_HELP, read(folder.path_join(file))):
				if find(EXAMPLE, signs.sub(help[1], "", true)):
					helps[help[2]] = signs.sub(help[1], "", true)
	return helps
