@tool
extends EditorInspectorPlugin
## Adds a menu to each list of an [NsPredicted], in which its parent's properties are ticked.
##
## The editor's own dialog would offer only those of a script's variables that are exported.

## An untyped variable has the type [constant TYPE_NIL], and may hold any of the others.
const INPUT_TYPES: PackedInt32Array = [
	TYPE_NIL,
	TYPE_BOOL,
	TYPE_INT,
	TYPE_FLOAT,
	TYPE_VECTOR2,
	TYPE_VECTOR3,
	TYPE_QUATERNION,
	TYPE_STRING,
]
## The engine's properties that are offered as state. Any other can be typed into the list.
const SPATIAL_PROPERTIES: PackedStringArray = [
	"position", "rotation", "quaternion", "scale", "transform", "visible"
]
## The text of each list's menu.
const MENUS: Dictionary[String, String] = {
	"state_properties": "Pick State...",
	"public_properties": "Pick Public Variables...",
	"input_properties": "Pick Inputs...",
}


func _can_handle(object: Object) -> bool:
	return object is NsPredicted


func _parse_property(
	object: Object,
	_type: Variant.Type,
	name: String,
	_hint: PropertyHint,
	_hint_string: String,
	_usage: int,
	_wide: bool
) -> bool:
	if name in MENUS:
		var button := MenuButton.new()
		var menu := button.get_popup()
		button.text = MENUS[name]
		button.flat = false
		button.about_to_popup.connect(_fill.bind(menu, object, name))
		menu.index_pressed.connect(_toggle.bind(menu, object, name))
		add_property_editor(name, button, true)
	return false


func _fill(menu: PopupMenu, predicted: NsPredicted, list: String) -> void:
	var entries: PackedStringArray = predicted.get(list)
	menu.clear()
	for entry in _candidates(predicted, list):
		menu.add_check_item(entry)
		menu.set_item_auto_translate_mode(-1, Node.AUTO_TRANSLATE_MODE_DISABLED)
		menu.set_item_checked(-1, entry in entries)
	if menu.item_count == 0:
		menu.add_item("The parent's script has no variable that fits")
		menu.set_item_disabled(0, true)


# The parent's properties that make sense in this list.
func _candidates(predicted: NsPredicted, list: String) -> PackedStringArray:
	var names := PackedStringArray()
	var parent := predicted.get_parent()
	if list == "state_properties" and parent is Node3D:
		names += SPATIAL_PROPERTIES
	var script: Script = parent.get_script() if parent else null
	if not script:
		return names
	for variable in script.get_script_property_list():
		var name: String = variable.name
		var type: int = variable.type
		var usage: int = variable.usage
		var fits := type != TYPE_OBJECT and name not in predicted.input_properties
		if list == "public_properties":
			fits = name in predicted.state_properties
		elif list == "input_properties":
			fits = type in INPUT_TYPES and name not in predicted.state_properties
		if fits and usage & PROPERTY_USAGE_SCRIPT_VARIABLE:
			names.append(name)
	return names


func _toggle(index: int, menu: PopupMenu, predicted: NsPredicted, list: String) -> void:
	var entry := menu.get_item_text(index)
	var before: PackedStringArray = predicted.get(list)
	var after := before.duplicate()
	if not after.erase(entry):
		after.append(entry)
	var history := EditorInterface.get_editor_undo_redo()
	history.create_action("Set %s" % list)
	history.add_do_property(predicted, list, after)
	history.add_undo_property(predicted, list, before)
	history.commit_action()
