extends NsTest
## Runs one script from the manual or the editor's help, as a reader who had copied it would.
##
## 1. The script is put where its base class belongs: on a node in a level, or in a resource of a
##    character or a vehicle.
## 2. Each node that it names with `$`, each exported node and each input action is made for it.
## 3. It runs for half a second. Then each of its own functions is called, with made-up arguments.
##
## Any error or warning fails the test. A page or a class can add nodes, arguments and checks in a
## script of the folder `stages`, which `stage.gd` describes.

const Stage := preload("stage.gd")
const REPOSITORY := "res://.."


## `title` names the page or the class, and its script in `stages`.
func run_example(title: String, source: String):
	var first_line := source.get_slice("\n", 0)
	if not check(find(r"(?m)^(?:class_name \w+ )?extends \w+", source), title + ": " + first_line):
		return
	# Two scripts cannot have the same class name.
	var script := script_from(RegEx.create_from_string(r"class_name \w+\s").sub(source, ""))
	if not check(script.can_instantiate(), "%s: %s" % [title, source]):
		return
	var own_stage := "res://cases/manual/stages/%s.gd" % title.to_snake_case().replace("-", "_")
	var stage: Stage = load(own_stage).new() if ResourceLoader.exists(own_stage) else Stage.new()
	stage.test = self
	stage.source = source
	add(stage)
	for action in find(r"(?:action\w*|get_axis|get_vector)\((.*?)\)", source):
		for quoted in find(r'"(\w+)"', action[1]):
			if not InputMap.has_action(quoted[1]):
				InputMap.add_action(quoted[1])
				test_runner.clean_ups.append(InputMap.erase_action.bind(quoted[1]))

	var subject := stage.place(script)
	await seconds(0.5)
	for method in script.get_script_method_list():
		if is_instance_valid(subject) and stage.is_called_by_test(subject, method.name):
			var call := Callable(subject, method.name).bindv(method.args.map(stage.argument_for))
			# A function may wait for something that never happens here.
			call.call_deferred()
			await seconds(stage.seconds_after_call)
	await stage.check_result(subject)
	stage.free()
	await ticks(1)


func read(path: String) -> String:
	return FileAccess.get_file_as_string(ProjectSettings.globalize_path(REPOSITORY).path_join(path))


## The groups of each match of a regular expression.
func find(pattern: String, text: String) -> Array:
	return RegEx.create_from_string(pattern).search_all(text).map(func(found): return found.strings)
