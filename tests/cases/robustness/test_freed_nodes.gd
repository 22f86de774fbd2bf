extends NsTest
## Properties that hold nodes, given a node that has been freed.

## With these types GDScript passes a bare pointer to a setter that declares the node's class.
const TYPED_CALLER := """
func call_setter(owner: {owner}):
	var node: {node} = {node}.new()
	node.free()
	owner.{setter}(node)

func assign(owner: {owner}):
	var node: {node} = {node}.new()
	node.free()
	owner.{property} = node
"""


func test_each_setter_refuses_a_freed_node_and_keeps_its_value():
	var tried := 0
	for kind in Api.classes().filter(ClassDB.can_instantiate):
		for row in ClassDB.class_get_property_list(kind, true):
			var setter := ClassDB.class_get_property_setter(kind, row.name)
			if row.type == TYPE_OBJECT and setter and _is_node(row.class_name):
				_try_setter(kind, row.name, setter, row.class_name)
				tried += 1
	check(tried >= 10, "only %d setters were found" % tried)


func test_no_method_declares_a_node_that_could_dangle():
	for kind in Api.classes():
		for method in ClassDB.class_get_method_list(kind, true):
			var takes_node = method.args.any(func(it): return _is_node(it.class_name))
			# A virtual method is called by the addon, and its namesake is for overriding only.
			var is_virtual = method.name.begins_with("_")
			check(is_virtual or not takes_node, "%s.%s takes a node" % [kind, method.name])


func test_a_freed_node_in_a_list_becomes_null():
	var nodes := [Node3D.new()]
	nodes[0].free()
	var action := NsInteractionAction.new()
	var component := NsInteractionComponent.new()
	action.set_exits(nodes)
	component.set_ignored_actors(nodes)
	check_eq([action.exits[0], component.ignored_actors[0]], [null, null])
	action.free()
	component.free()


func _try_setter(kind: String, property: String, setter: String, node_class: String):
	if not ClassDB.can_instantiate(node_class):
		node_class = ClassDB.get_inheriters_from_class(node_class)[0]
	var names := {owner = kind, node = node_class, setter = setter, property = property}
	var caller = script_from(TYPED_CALLER.format(names)).new()
	var object = ClassDB.instantiate(kind)
	var kept = ClassDB.instantiate(node_class)
	object.set(property, kept)
	expect_error("%s cannot be a freed node" % property, 2)
	caller.call_setter(object)
	caller.assign(object)
	check_eq(object.get(property), kept, "%s.%s" % [kind, property])
	object.set(property, null)
	check_eq(object.get(property), null, "%s.%s" % [kind, property])
	kept.free()
	if object is Node:
		object.free()


func _is_node(kind: String) -> bool:
	return kind == "Object" or ClassDB.class_exists(kind) and ClassDB.is_parent_class(kind, "Node")
