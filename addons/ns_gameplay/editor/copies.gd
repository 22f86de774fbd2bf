@tool
extends RefCounted
## Keeps a duplicated or pasted vehicle or wheel from sharing modules and tyres with the original.


## Gives a node that is being added to `scene` a copy of each resource that is local to the scene
## and in use outside the node. Any other resource was shared on purpose.
static func separate(added: Node, scene: Node) -> void:
	var above := added.get_parent()
	while above and above is not NsVehicle:
		above = above.get_parent()
	# A wheel that arrives with its vehicle has been seen to, and may share with its fellows.
	if above and not above.is_node_ready():
		return
	var taken: Dictionary[Resource, bool] = {}
	for slot: Slot in _slots(scene):
		if slot.node != added and not added.is_ancestor_of(slot.node):
			taken[slot.resource] = true
	var copies: Dictionary[Resource, Resource] = {}
	for slot: Slot in _slots(added):
		if slot.resource in taken:
			if slot.resource not in copies:
				copies[slot.resource] = slot.resource.duplicate_deep()
			slot.node.set(slot.property, copies[slot.resource])


static func applies_to(node: Node) -> bool:
	return node is NsVehicle or node is NsVehicleSuspension


static func _slots(branch: Node) -> Array[Slot]:
	var slots: Array[Slot] = []
	for node: Node in ([branch] + branch.find_children("*", "", true, false)).filter(applies_to):
		for property: Dictionary in ClassDB.class_get_property_list(node.get_class(), true):
			if property.hint == PROPERTY_HINT_RESOURCE_TYPE:
				var resource: Resource = node.get(property.name)
				if resource and resource.resource_local_to_scene:
					slots.append(Slot.new(node, property.name))
	return slots


## A node's property that holds a resource which is local to the scene.
class Slot:
	var node: Node
	var property: StringName
	var resource: Resource

	func _init(holder: Node, name: StringName) -> void:
		node = holder
		property = name
		resource = holder.get(name)
