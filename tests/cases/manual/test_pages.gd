extends "example.gd"
## Every script in the manual. `NS_PAGE` limits the test to the pages with that in their names.

## These pages' scripts are run by `tutorial/test_tutorial.gd` and `editor/test_migrating.gd`.
const TESTED_ELSEWHERE := ["tutorial.md", "migrating.md"]


func test_every_script_runs():
	time_limit = INF
	var only := OS.get_environment("NS_PAGE")
	var folder := ProjectSettings.globalize_path(REPOSITORY).path_join("docs")
	for page in Array(DirAccess.get_files_at(folder)) + ["../README.md"]:
		if page.ends_with(".md") and page not in TESTED_ELSEWHERE and (not only or only in page):
			for block in find(r"(?s)```gdscript\n(.*?)```", read("docs/" + page)):
				await run_example(page.get_file().get_basename(), block[1])
