@tool
extends EditorInspectorPlugin
## Adds a button to each list of an [NsPredicted], which picks one of its parent's properties.

const INPUT_TYPES: PackedInt32Array = [
	TYPE_BOOL, TYPE_INT, TYPE_FLOAT, TYPE_VECTOR2, TYPE_VECTOR3, TYPE_QUATERNION, TYPE_STRING
]
## The text of each list's button.
const BUTTONS: Dictionary[String, String] = {
	"state_properties": "Pick a State Property...",
	"public_properties": "Pick a Public Property...",
	"input_properties": "Pick an Input Property...",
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
	if name in BUTTONS:
		var button := Button.new()
		button.text = BUTTONS[name]
		button.disabled = (object as Node).get_parent() == null
		button.pressed.connect(_pick.bind(object, name))
		add_property_editor(name, button, true)
	return false


func _pick(predicted: NsPredicted, list: String) -> void:
	var types := INPUT_TYPES if list == "input_properties" else PackedInt32Array()
	var add := _add_entry.bind(predicted, list)
	EditorInterface.popup_property_selector(predicted.get_parent(), add, types)


# The path is empty if the dialog was cancelled.
func _add_entry(path: NodePath, predicted: NsPredicted, list: String) -> void:
	var entry := String(path).trim_prefix(":")
	var entries: PackedStringArray = predicted.get(list)
	if entry.is_empty() or entry in entries:
		return
	var history := EditorInterface.get_editor_undo_redo()
	history.create_action("Add %s to %s" % [entry, list])
	history.add_do_property(predicted, list, entries + PackedStringArray([entry]))
	history.add_undo_property(predicted, list, entries)
	history.commit_action()
