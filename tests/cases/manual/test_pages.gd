extends "example.gd"
## Every script in the manual. `NS_PAGE` limits the test to the pages with that in their names.

## These pages' scripts are run by `tutorial/test_tutorial.gd` and `editor/test_migrating.gd`.
const TESTED_ELSEWHERE := ["tutorial.md", "migrating.md"]
## This page is no part of the manual. Its script is itself a test.
const FOR_CONTRIBUTORS := "contributing.md"


func test_every_script_runs():
	time_limit = INF
	var only := OS.get_environment("NS_PAGE")
	var folder := ProjectSettings.globalize_path(REPOSITORY).path_join("docs")
	for page in Array(DirAccess.get_files_at(folder)) + ["../README.md"]:
		var is_wanted: bool = page not in TESTED_ELSEWHERE + [FOR_CONTRIBUTORS]
		if page.ends_with(".md") and is_wanted and (not only or only in page):
			for block in find(r"(?s)```gdscript\n(.*?)```", read("docs/" + page)):
				await run_example(page.get_file().get_basename(), block[1])


func test_every_link_leads_to_a_file_and_a_heading():
	var root := ProjectSettings.globalize_path(REPOSITORY)
	var pages := Array(DirAccess.get_files_at(root.path_join("docs"))).map("docs".path_join)
	for page in pages + ["README.md", "CHANGELOG.md"]:
		for link in find(r"\]\((?!http)([^)#]*)#?([^)]*)\)", _prose_of(page)):
			var target: String = page.get_base_dir().path_join(link[1]) if link[1] else page
			var path := root.path_join(target)
			var exists := FileAccess.file_exists(path) or DirAccess.dir_exists_absolute(path)
			check(exists and (not link[2] or link[2] in _anchors_of(target)), page + link[0])


func _prose_of(page: String) -> String:
	return RegEx.create_from_string(r"(?s)```.*?```").sub(read(page), "", true)


func _anchors_of(page: String) -> Array:
	var punctuation := RegEx.create_from_string(r"[^\w\- ]")
	return find(r"(?m)^#+ (.*)", _prose_of(page)).map(
		func(heading): return punctuation.sub(heading[1].to_lower(), "", true).replace(" ", "-")
	)
