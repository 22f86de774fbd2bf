extends Node3D
## The level in which one example runs. A script in `stages` extends this, for one page or class.

const ADDON := "res://addons/ns_gameplay/%s.tscn"
## The scene for each node that an example may name with `$`. A class's name stands for itself.
const SCENES := {
	Player = "prefabs/third_person_player",
	Car = "prefabs/car",
	PoliceCar = "vehicles/sports_car",
	Van = "prefabs/van",
	Door = "prefabs/door",
	Gate = "prefabs/door",
	Lever = "prefabs/lever",
	Lift = "prefabs/lift",
	Prompt = "prompt/prompt",
}

var test: NsTest
## The text of the example.
var source: String
## For how long the level runs after each call of one of the example's functions.
var seconds_after_call := 0.3

var _node_count := 0


func _init():
	add_child(Level.ground(1000.0))


## Makes the example's object, puts it to work, and returns it.
func place(script: GDScript) -> Object:
	var base := script.get_instance_base_type()
	if ClassDB.is_parent_class(base, "Resource"):
		var resource: Resource = script.new()
		_fill_exports(resource)
		use_resource(resource)
		return resource
	var node := make_base(test.find(r"extends (\w+)", source)[0][1])
	node.set_script(script)
	for named in test.find(r"\$([\w/]+)", source):
		_add_path(node, named[1])
	_fill_exports(node)
	parent_for(node).add_child(node, true)
	return node


## The node that an example which extends this class is attached to.
func make_base(kind: String) -> Node:
	return make_node({NsVehicle = "PoliceCar", NsPlayer = "Player"}.get(kind, kind))


func parent_for(node: Node) -> Node:
	if node.get_class().begins_with("NsVehicle") and node is not NsVehicle:
		return add_node("PoliceCar")
	var needs_body := node is NsInteractableActor or node is NsSurfaceProvider
	return add_node("Crate") if needs_body or node is KCCProcessorProvider else self


## Gives a processor to a walking character, or a module to a car that drives.
func use_resource(resource: Resource):
	if resource is KCCProcessor:
		var character: KCC = add_node("KCC")
		character.processors.append(resource)
		character.set_input_direction(Vector3.FORWARD)
	elif resource is NsInteractionCondition:
		var component := NsInteractionComponent.new()
		add_node("KCC").add_child(component)
		component.try_start(&"work", null, 0.2, [resource])
	else:
		var car: NsVehicle = add_node("PoliceCar")
		car.set(resource.get_class().trim_prefix("NsVehicle").to_snake_case(), resource)
		car.throttle = 1.0


## The node that an example means by this name. It is not yet in the tree.
func make_node(title: String) -> Node:
	var node: Node
	if title in SCENES:
		node = load(ADDON % SCENES[title]).instantiate()
	elif title == "Crate":
		node = Level.crate(20.0, Vector3.UP / 2.0)
	elif ClassDB.class_exists(title):
		node = ClassDB.instantiate(title)
	else:
		var scripts := Api.scripts().filter(func(entry): return entry["class"] == title)
		test.check(scripts, "no stage makes the node " + title)
		node = load(scripts[0].path).new() if scripts else Node3D.new()
	return node


## Makes a node, and adds it to the level.
func add_node(title: String) -> Node:
	var node := _spaced(make_node(title))
	add_child(node, true)
	return node


## Whether the test calls this function of the example, because nothing else does.
func is_called_by_test(subject: Object, method: String) -> bool:
	var is_virtual := func(known): return known.name == method
	var known_methods := ClassDB.class_get_method_list(subject.get_class())
	var is_callback := method.begins_with("_on_") or not method.begins_with("_")
	return is_callback and not method.begins_with("@") and not known_methods.any(is_virtual)


## A value for one of a function's arguments, or for an exported variable.
func argument_for(argument: Dictionary) -> Variant:
	match argument.type:
		TYPE_OBJECT:
			var titles := {KCC = "Player", NsPlayer = "Player", NsVehicle = "Car", Node = "Player"}
			var kind: String = argument.class_name
			if ClassDB.class_exists(kind) and not ClassDB.is_parent_class(kind, "Node"):
				return ClassDB.instantiate(kind)
			return add_node(titles.get(kind, kind))
		TYPE_VECTOR3:
			return Vector3(2, 0, -20)
		TYPE_INT, TYPE_FLOAT:
			return type_convert(1, argument.type)
	return type_convert(null, argument.type)


## Checks what the example has done. It may wait.
func check_result(_subject: Object):
	pass


func _add_path(from: Node, path: String):
	for title in path.split("/", false):
		if not from.has_node(title):
			var child := make_node(title)
			child.name = title
			from.add_child(_spaced(child) if from.get_class() in ["Node", "Node3D"] else child)
		from = from.get_node(title)


func _fill_exports(subject: Object):
	for property in subject.get_script().get_script_property_list():
		var is_exported: bool = property.usage & PROPERTY_USAGE_EDITOR
		if is_exported and property.type == TYPE_OBJECT and subject.get(property.name) == null:
			subject.set(property.name, argument_for(property))


func _spaced(node: Node) -> Node:
	if node is Node3D:
		_node_count += 1
		node.position.x += 4.0 * _node_count
	return node
