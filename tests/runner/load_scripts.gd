extends SceneTree
## Compiles the scripts named on the command line: `cargo xtask lint` fails on whatever this logs.
## With `--typed`, the project must also refuse untyped declarations.

const WARNINGS := "debug/gdscript/warnings/"
const AS_ERROR := 2
const INCLUDE := 1


func _initialize() -> void:
	for argument: String in OS.get_cmdline_user_args():
		if argument == "--typed":
			_check_settings()
		else:
			load(argument)
	quit()


func _check_settings() -> void:
	var rules: Dictionary = ProjectSettings.get_setting(WARNINGS + "directory_rules")
	var level: int = ProjectSettings.get_setting(WARNINGS + "untyped_declaration")
	if level != AS_ERROR or rules.values().count(INCLUDE) != rules.size():
		push_error("project.godot must make untyped declarations errors, in addons too.")
