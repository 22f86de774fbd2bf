@tool
extends "rig.gd"


func test_every_class_has_an_icon_of_its_own():
	var manifest := ConfigFile.new()
	manifest.load("res://addons/ns_gameplay/ns_gameplay.gdextension")
	var paths := {}
	for kind in Api.classes():
		paths[kind] = "res://addons/ns_gameplay/" + manifest.get_value("icons", kind, "")
	for entry in Api.scripts():
		paths[entry["class"]] = entry.icon
	for kind in paths:
		check(paths[kind].ends_with(".svg") and load(paths[kind]) is Texture2D, kind)
		check_eq(paths.values().count(paths[kind]), 1, kind)


func test_the_scene_dock_shows_the_icon():
	await open(KCC.new())
	var icon := dock_item(EditorInterface.get_edited_scene_root()).get_icon(0)
	check_eq(icon.resource_path, "res://addons/ns_gameplay/icons/kcc.svg")


func test_every_class_and_member_has_help():
	for kind in Api.classes() + Api.scripts().map(func(entry): return entry["class"]):
		var lines := (await page_of(kind)).split("\n", false)
		check(lines.size() > 2, kind)
		for index in lines.size():
			var place = "%s, after: %s" % [kind, lines[index - 1].strip_edges()]
			check("There is currently no description" not in lines[index], place)
			for markup in ["`", "[member ", "[method ", "[code]", "[constant ", "[signal "]:
				check(markup not in lines[index], "markup shows in " + place)


func test_a_member_without_help_is_noticed():
	check("There is currently no description" in await page_of("UnderDocumented"))


func page_of(kind: String) -> String:
	# Without a window, the editor leaves the help of scripts unwritten.
	for entry in ProjectSettings.get_global_class_list():
		if entry["class"] == kind:
			EditorInterface.get_script_editor().update_docs_from_script(load(entry.path))
	EditorInterface.get_script_editor().goto_help("class_name:" + kind)
	await frames(2)
	for page in EditorInterface.get_script_editor().find_children("*", "EditorHelp", true, false):
		if page.name == kind:
			var label: RichTextLabel = page.find_children("*", "RichTextLabel", false, false)[0]
			# Another thread lays the page out, and must end before the next page is opened.
			while not label.is_finished():
				await frames(1)
			return label.get_parsed_text()
	return ""
