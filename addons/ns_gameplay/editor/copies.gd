@tool
extends RefCounted
## Keeps a duplicated or pasted vehicle or wheel from sharing modules and tyres with the original.


## Call this for a node that is being added to `scene`. Each of its resources that is local to the
## scene, and is also in use outside the node, is replaced with a copy. Any other resource was
## shared on purpose.
static func separate(added: Node, scene: Node) -> void:
	var vehicle := added.get_parent()
	while vehicle and vehicle is not NsVehicle:
		vehicle = vehicle.get_parent()
	# A wheel that is added with its vehicle has been handled along with that vehicle. It may go on
	# sharing a tyre with the vehicle's other wheels.
	if vehicle and not vehicle.is_node_ready():
		return
	var used_elsewhere: Dictionary[Resource, bool] = {}
	for use: ResourceUse in _resource_uses(scene):
		if use.node != added and not added.is_ancestor_of(use.node):
			used_elsewhere[use.resource] = true
	var copies: Dictionary[Resource, Resource] = {}
	for use: ResourceUse in _resource_uses(added):
		if use.resource in used_elsewhere:
			if use.resource not in copies:
				copies[use.resource] = use.resource.duplicate_deep()
			use.node.set(use.property, copies[use.resource])


static func applies_to(node: Node) -> bool:
	return node is NsVehicle or node is NsVehicleSuspension


## Every property in `branch` that holds a resource which is local to the scene.
static func _resource_uses(branch: Node) -> Array[ResourceUse]:
	var uses: Array[ResourceUse] = []
	for node: Node in ([branch] + branch.find_children("*", "", true, false)).filter(applies_to):
		for property: Dictionary in ClassDB.class_get_property_list(node.get_class(), true):
			if property.hint == PROPERTY_HINT_RESOURCE_TYPE:
				var resource: Resource = node.get(property.name)
				if resource and resource.resource_local_to_scene:
					uses.append(ResourceUse.new(node, property.name))
	return uses


## A node's property that holds a resource which is local to the scene.
class ResourceUse:
	var node: Node
	var property: StringName
	var resource: Resource

	func _init(holder: Node, name: StringName) -> void:
		node = holder
		property = name
		resource = holder.get(name)
