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
	for slot: Array in _slots(scene):
		if slot[0] != added and not added.is_ancestor_of(slot[0]):
			taken[slot[2]] = true
	var copies: Dictionary[Resource, Resource] = {}
	for slot: Array in _slots(added):
		var resource: Resource = slot[2]
		if resource in taken:
			if resource not in copies:
				copies[resource] = resource.duplicate_deep()
			slot[0].set(slot[1], copies[resource])


static func applies_to(node: Node) -> bool:
	return node is NsVehicle or node is NsVehicleSuspension


## Each is a node of the branch, the name of its property, and the local resource in that.
static func _slots(branch: Node) -> Array[Array]:
	var slots: Array[Array] = []
	for node: Node in ([branch] + branch.find_children("*", "", true, false)).filter(applies_to):
		for property: Dictionary in ClassDB.class_get_property_list(node.get_class(), true):
			if property.hint == PROPERTY_HINT_RESOURCE_TYPE:
				var resource: Resource = node.get(property.name)
				if resource and resource.resource_local_to_scene:
					slots.append([node, property.name, resource])
	return slots
