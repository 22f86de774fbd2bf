@tool
extends "rig.gd"
## An [NsPredicted] in the inspector.

const SOURCE := """extends Node3D
var velocity := Vector3.ZERO
var thrust := Vector3.ZERO
var target: Node
func _predicted_tick(_delta):
	pass
"""


func _open_drone() -> NsPredicted:
	var script := GDScript.new()
	script.source_code = SOURCE
	script.reload()
	var drone := tree(Node3D.new(), [NsPredicted.new()])
	drone.set_script(script)
	await open_level([drone])
	var predicted: NsPredicted = first("NsPredicted")
	await select(predicted)
	return predicted


## Opens one of the inspector's menus, checks that it offers `expected`, and chooses `entry`.
func _pick(title: String, expected: Array, entry: String):
	var buttons := EditorInterface.get_inspector().find_children("*", "MenuButton", true, false)
	var button: MenuButton = buttons.filter(func(it): return it.text == title)[0]
	button.about_to_popup.emit()
	var menu := button.get_popup()
	check_eq(range(menu.item_count).map(menu.get_item_text), expected)
	menu.index_pressed.emit(expected.find(entry))
	await frames(3)


func test_a_scripts_variable_is_picked_from_a_list_and_undone():
	var predicted := await _open_drone()
	await _pick("Pick Inputs...", ["velocity", "thrust"], "thrust")
	var spatial := ["position", "rotation", "quaternion", "scale", "transform", "visible"]
	await _pick("Pick State...", spatial + ["velocity"], "velocity")
	check_eq(saved().find_child(predicted.name).state_properties, PackedStringArray(["velocity"]))
	check_eq(predicted.input_properties, PackedStringArray(["thrust"]))
	await press(KEY_Z)
	check_eq(predicted.state_properties, PackedStringArray())


func test_a_faulty_entry_is_a_configuration_warning():
	var predicted := await _open_drone()
	await edit(predicted, "state_properties", PackedStringArray(["position:y", "velocity"]))
	await edit(predicted, "input_properties", PackedStringArray(["thrust"]))
	check_eq(warning_of(predicted), "")
	await edit(predicted, "state_properties", PackedStringArray(["velocty", "target"]))
	await edit(predicted, "input_ranges", {"thrust": [0, 1]})
	var text: String = warning_of(predicted)
	for fault in ['"velocty"', "it must hold plain data", "a vector takes its greatest length"]:
		check(fault in text, text)
