extends NsTest
## A project may unpack the addon into any folder.


func test_no_scene_or_script_names_the_addons_folder():
	var folders := ["res://addons/ns_gameplay"]
	while folders:
		var folder: String = folders.pop_back()
		for child in DirAccess.get_directories_at(folder):
			folders.append(folder.path_join(child))
		for file in DirAccess.get_files_at(folder):
			if file.get_extension() in ["tscn", "tres", "gd"]:
				var text := FileAccess.get_file_as_string(folder.path_join(file))
				# The examples in the help are a game's code.
				text = RegEx.create_from_string("(?m)^##.*$").sub(text, "", true)
				check("res://addons" not in text, "%s must use a relative path" % file)
