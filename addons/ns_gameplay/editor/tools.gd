@tool
extends EditorPlugin
## The addon's editor tools. The extension starts this script, so no plugin has to be enabled.

const Copies := preload("copies.gd")
const Gizmos := preload("gizmos.gd")
const HelpLoading := preload("help_loading.gd")
const Inspector := preload("inspector.gd")
const PropertyPicker := preload("property_picker.gd")
const Templates := preload("templates.gd")
const CharacterWarnings := preload("warnings/character.gd")
const InteractionWarnings := preload("warnings/interaction.gd")
const VehicleWarnings := preload("warnings/vehicle.gd")

const INSTALL_TEMPLATES := "Install NsGameplay Script Templates"
## During an edit, the gizmos and the warnings are updated this often, in seconds.
const REFRESH_INTERVAL := 0.1

var _gizmos := Gizmos.new()
var _inspector := Inspector.new()
var _property_picker := PropertyPicker.new()
var _timer := Timer.new()


func _init() -> void:
	_timer.one_shot = true
	_timer.timeout.connect(_refresh)
	add_child(_timer)


func _enter_tree() -> void:
	add_node_3d_gizmo_plugin(_gizmos)
	add_inspector_plugin(_inspector)
	add_inspector_plugin(_property_picker)
	add_tool_menu_item(INSTALL_TEMPLATES, _install_templates)
	get_undo_redo().history_changed.connect(_on_edited)
	get_undo_redo().version_changed.connect(_on_edited)
	EditorInterface.get_selection().selection_changed.connect(_on_edited)
	get_tree().node_added.connect(_on_node_added)
	HelpLoading.wait.call_deferred()


func _exit_tree() -> void:
	remove_node_3d_gizmo_plugin(_gizmos)
	remove_inspector_plugin(_inspector)
	remove_inspector_plugin(_property_picker)
	remove_tool_menu_item(INSTALL_TEMPLATES)
	get_undo_redo().history_changed.disconnect(_on_edited)
	get_undo_redo().version_changed.disconnect(_on_edited)
	EditorInterface.get_selection().selection_changed.disconnect(_on_edited)
	get_tree().node_added.disconnect(_on_node_added)


## The mistakes in the set-up of [param node]. The library calls this for each of its nodes, and
## adds the result to that node's configuration warnings.
func find_warnings(node: Node) -> PackedStringArray:
	if not node.is_inside_tree():
		return []
	return (
		CharacterWarnings.find(node) + VehicleWarnings.find(node) + InteractionWarnings.find(node)
	)


func _on_edited() -> void:
	if _timer.is_stopped():
		_timer.start(REFRESH_INTERVAL)


func _on_node_added(node: Node) -> void:
	var scene := get_tree().edited_scene_root
	if not scene or not Copies.applies_to(node):
		return
	# A duplicated or pasted node is not ready yet, while its scene is. That rules out a scene that
	# is being opened, and a node that has only been moved.
	var is_new := scene.is_node_ready() and not node.is_node_ready()
	if is_new and scene.is_ancestor_of(node):
		Copies.separate(node, scene)


# A gizmo or a warning depends on other nodes and on resources, so any edit may change any of them.
func _refresh() -> void:
	_inspector.refresh()
	var scene := get_tree().edited_scene_root
	if not scene:
		return
	for node: Node in [scene] + scene.find_children("*"):
		if ClassDB.class_get_api_type(node.get_class()) == ClassDB.API_EXTENSION:
			node.update_configuration_warnings()
			if node is Node3D:
				(node as Node3D).update_gizmos()


func _install_templates() -> void:
	var folder: String = ProjectSettings.get_setting("editor/script/templates_search_path")
	var error := Templates.install(folder)
	if error == OK:
		var text := "The templates are in %s, and the Attach Script dialog offers them." % folder
		EditorInterface.get_editor_toaster().push_toast(text)
	else:
		push_error("Cannot write script templates to %s: %s." % [folder, error_string(error)])
