@tool
extends NsTest
## What the tests inside the editor share. They work on scenes that are open in it, as a user does.


## Saves `root` with all below it, frees it, and opens the file. Returns the edited scene's root.
func open(root: Node) -> Node:
	for node in root.find_children("*", "", true, false):
		if not node.owner:
			node.owner = root
	root.name = "Scene"
	var packed := PackedScene.new()
	packed.pack(root)
	root.free()
	var path := new_path()
	ResourceSaver.save(packed, path)
	return await open_file(path)


func new_path() -> String:
	return "res://scene_%d.tscn" % Time.get_ticks_usec()


func open_file(path: String, inherited := false) -> Node:
	EditorInterface.close_scene()
	await frames(2)
	EditorInterface.open_scene_from_path(path, inherited)
	await frames(5)
	return EditorInterface.get_edited_scene_root()


## Opens a level with these nodes in it.
func open_level(nodes: Array) -> Node:
	return await open(tree(Node3D.new(), nodes))


## Saves the edited scene, and returns a new instance from the file alone.
func saved() -> Node:
	var path := EditorInterface.get_edited_scene_root().scene_file_path
	EditorInterface.save_scene_as(path, false)
	var copy: Node = ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE).instantiate()
	test_runner.clean_ups.append(copy.free)
	return copy


func tree(parent: Node, children: Array) -> Node:
	for child in children:
		parent.add_child(child, true)
	return parent


func with(object: Object, values: Dictionary) -> Object:
	for key in values:
		object.set(key, values[key])
	return object


## Sets a property as the inspector does, and waits for the tools to follow.
func edit(object: Object, property: String, value):
	var history := EditorInterface.get_editor_undo_redo()
	history.create_action("Edit")
	history.add_do_property(object, property, value)
	history.add_undo_property(object, property, object.get(property))
	history.commit_action()
	# The scene dock waits half a second before it shows a warning.
	await frames(45)


## Presses a key with Ctrl, or with Command.
func press(keycode: Key):
	var key = with(InputEventKey.new(), {keycode = keycode, pressed = true})
	key.command_or_control_autoremap = true
	get_tree().root.push_input(key)
	await frames(10)


func select(node: Node):
	EditorInterface.get_selection().clear()
	EditorInterface.get_selection().add_node(node)
	EditorInterface.edit_node(node)
	await frames(3)


## Presses Ctrl+D on a node, and returns the copy.
func duplicate_in_dock(node: Node) -> Node:
	await select(node)
	await press(KEY_D)
	return node.get_parent().get_child(node.get_index() + 1)


func part_of_editor(kind: String) -> Node:
	return get_tree().root.find_children("*", kind, true, false)[0]


## The node's line in the scene dock.
func dock_item(node: Node) -> TreeItem:
	var editors := part_of_editor("SceneTreeDock").find_children(
		"*", "SceneTreeEditor", true, false
	)
	var editor = editors.filter(func(it): return it.get_window() == get_tree().root)[0]
	var item: TreeItem = editor.find_children("*", "Tree", false, false)[0].get_root()
	while item and item.get_metadata(0) != node.get_path():
		item = item.get_next_in_tree()
	return item


## What the warning sign beside a node says, or nothing.
func warning_of(node: Node) -> String:
	var item := dock_item(node)
	var sign_icon := EditorInterface.get_editor_theme().get_icon
	for index in item.get_button_count(0):
		for icon in ["NodeWarning", "NodeWarnings2", "NodeWarnings3", "NodeWarnings4Plus"]:
			if item.get_button(0, index) == sign_icon.call(icon, "EditorIcons"):
				var words := item.get_button_tooltip_text(0, index).replace("\n", " ")
				return " ".join(words.split(" ", false))
	return ""


func box(size := Vector3.ONE, position := Vector3.ZERO) -> CollisionShape3D:
	var shape = with(BoxShape3D.new(), {size = size})
	return with(CollisionShape3D.new(), {shape = shape, position = position})


## On a track of 1.6 m, with its centre of mass 0.6 m above the ground.
func car() -> NsVehicle:
	var vehicle = tree(NsVehicle.new(), [box(Vector3(1.7, 0.6, 4.0))])
	for corner in [Vector2(-1, -1), Vector2(1, -1), Vector2(-1, 1), Vector2(1, 1)]:
		var place := Vector3(0.8 * corner.x, -0.27, 1.3 * corner.y)
		vehicle.add_child(with(NsVehicleSuspension.new(), {position = place}), true)
	return vehicle


func player() -> KCC:
	var head = with(Camera3D.new(), {position = Vector3.UP * 1.6})
	var component = with(NsInteractionComponent.new(), {position = Vector3.UP * 1.4})
	return tree(KCC.new(), [head, component, NsInteractionViewSensor.new()])


func lever() -> StaticBody3D:
	var actor := tree(NsInteractableActor.new(), [NsInteractionAction.new()])
	return tree(StaticBody3D.new(), [box(), actor])


func first(kind: String) -> Node:
	var nodes := EditorInterface.get_edited_scene_root().find_children("*", kind)
	# A KCC extends StaticBody3D, and is not what a test means by that.
	return nodes.filter(func(node): return kind == "KCC" or not node is KCC)[0]
