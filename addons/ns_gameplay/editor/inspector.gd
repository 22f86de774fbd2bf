@tool
extends EditorInspectorPlugin
## Hides from the inspector the settings that an object's present mode ignores. A hidden setting
## keeps its value.

const Relevance := preload("relevance.gd")

## The hidden settings of each object that the inspector has shown, by the object's instance id.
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


## Makes the inspector list the properties again, for each object whose mode has changed.
func refresh() -> void:
	for id: int in _hidden.keys():
		var object := instance_from_id(id)
		if not object:
			_hidden.erase(id)
		elif Relevance.ignored_settings(object) != _hidden[id]:
			_hidden.erase(id)
			object.notify_property_list_changed()
