@tool
extends RefCounted
## What the interaction nodes of a scene will find of each other once it runs.


## The component that a sensor reports to, or null.
static func component_of(sensor: Node) -> NsInteractionComponent:
	var found: NsInteractionComponent = sensor.get(&"component")
	var node := sensor
	while node and not found:
		for candidate: Node in [node] + node.get_children():
			if candidate is NsInteractionComponent and not found:
				found = candidate
		node = node.get_parent()
	return found


## The node along whose -Z a view sensor looks.
static func view_source(sensor: NsInteractionViewSensor) -> Node3D:
	if sensor.view_source:
		return sensor.view_source
	var component := component_of(sensor)
	if component and component.get_parent():
		for camera: Camera3D in component.get_parent().find_children("*", "Camera3D", true, false):
			return camera
	return sensor


static func host_of(actor: NsInteractableActor) -> Node:
	return actor if not _colliders_below(actor, null).is_empty() else actor.get_parent()


## The bodies and areas through which a sensor can find an actor.
static func colliders_of(actor: NsInteractableActor) -> Array[Node]:
	var host := host_of(actor)
	if host is CollisionShape3D or host is CollisionPolygon3D:
		return _colliders_below(host.get_parent(), null).slice(0, 1)
	return _colliders_below(host, host)


## With a `host`, it stops at whatever belongs to an actor further down.
static func _colliders_below(node: Node, host: Node) -> Array[Node]:
	var found: Array[Node] = []
	if node is NsInteractionAreaSensor or (host and node != host and _is_claimed(node)):
		return found
	if node is CollisionObject3D or node is GridMap or (node is CSGShape3D and node.use_collision):
		found.append(node)
	for child: Node in node.get_children():
		found.append_array(_colliders_below(child, host))
	return found


static func _is_claimed(node: Node) -> bool:
	for child: Node in node.get_children():
		if child is NsInteractableActor and host_of(child as NsInteractableActor) == node:
			return true
	return node is NsInteractableActor
