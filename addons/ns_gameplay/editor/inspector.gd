@tool
extends EditorInspectorPlugin
## Leaves out of the inspector the settings that a mode ignores. They keep their values.

const Relevance := preload("relevance.gd")

## What was left out of each object that has been shown, by its instance id.
var _hidden: Dictionary[int, PackedStringArray] = {}


func _can_handle(object: Object) -> bool:
	return object.get_class() in Relevance.RULES


func _parse_begin(object: Object) -> void:
	_hidden[object.get_instance_id()] = Relevance.ignored_settings(object)


func _parse_property(
	object: Object,
	_type: Variant.Type,
	name: String,
	_hint: PropertyHint,
	_hint_string: String,
	_usage: int,
	_wide: bool
) -> bool:
	return name in _hidden.get(object.get_instance_id(), [])


## Has the inspector list anew each object whose mode has changed.
func refresh() -> void:
	for id: int in _hidden.keys():
		var object := instance_from_id(id)
		if not object:
			_hidden.erase(id)
		elif Relevance.ignored_settings(object) != _hidden[id]:
			_hidden.erase(id)
			object.notify_property_list_changed()
