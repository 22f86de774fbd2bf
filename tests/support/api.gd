@tool
class_name Api
## Lists the addon's public classes and their settings.

## The classes that are registered with the engine, but hidden from scripts and from the editor.
const INTERNAL := [
	"NsEditorPlugin",
	"NsFiles",
	"NsPresetLoader",
	"NsStepper",
	"NsTestPanic",
	"NsTestProbe",
	"NsTransport"
]


## The names of the extension's public classes, sorted.
static func classes() -> Array:
	var names := Array(ClassDB.get_class_list()).filter(
		func(kind): return ClassDB.class_get_api_type(kind) == ClassDB.API_EXTENSION
	)
	names.sort()
	return names.filter(func(kind): return kind not in INTERNAL)


## The addon's scripts that have a class name, as `ProjectSettings` lists them.
static func scripts() -> Array:
	var found := Array(ProjectSettings.get_global_class_list()).filter(
		func(entry): return entry.path.begins_with("res://addons/ns_gameplay/")
	)
	found.sort_custom(func(a, b): return String(a["class"]) < String(b["class"]))
	return found


## The property list of a class's own properties that the inspector shows.
static func settings(kind: String) -> Array:
	return ClassDB.class_get_property_list(kind, true).filter(
		func(row): return row.usage & PROPERTY_USAGE_EDITOR
	)


## The extension's classes that inherit `base` and can be instantiated, and so can be saved.
static func savable(base: String) -> Array:
	return classes().filter(
		func(kind): return ClassDB.can_instantiate(kind) and ClassDB.is_parent_class(kind, base)
	)
