@tool
extends RefCounted
## Works out, in the editor, how a scene's interaction nodes will find each other when it runs.
## The gizmos and the warnings use this. It follows the same rules as the library.


## The component that a sensor reports to, or null. Unless the sensor names one, it is the nearest
## up the tree: an ancestor, or the child of one.
static func component_of(sensor: Node) -> NsInteractionComponent:
	var chosen: NsInteractionComponent = sensor.get(&"component")
	if chosen:
		return chosen
	var node := sensor
	while node:
		for candidate: Node in [node] + node.get_children():
			if candidate is NsInteractionComponent:
				return candidate
		node = node.get_parent()
	return null


## The node along whose -Z a view sensor looks.
static func view_source(sensor: NsInteractionViewSensor) -> Node3D:
	if sensor.view_source:
		return sensor.view_source
	var component := component_of(sensor)
	if component and component.get_parent():
		var cameras := component.get_parent().find_children("*", "Camera3D", true, false)
		if not cameras.is_empty():
			return cameras[0]
	return sensor


## The node that an actor makes usable: the actor itself if it has colliders below it, and
## otherwise its parent.
static func host_of(actor: NsInteractableActor) -> Node:
	return actor if not _colliders_below(actor, null).is_empty() else actor.get_parent()


## The bodies and areas through which a sensor can find an actor.
static func colliders_of(actor: NsInteractableActor) -> Array[Node]:
	var host := host_of(actor)
	if host is CollisionShape3D or host is CollisionPolygon3D:
		return _colliders_below(host.get_parent(), null).slice(0, 1)
	return _colliders_below(host, host)


## The bodies and areas from `node` down. If `host` is given, this leaves out each branch that
## belongs to another actor.
static func _colliders_below(node: Node, host: Node) -> Array[Node]:
	var found: Array[Node] = []
	if node is NsInteractionAreaSensor or (host and node != host and _belongs_to_an_actor(node)):
		return found
	if node is CollisionObject3D or node is GridMap or (node is CSGShape3D and node.use_collision):
		found.append(node)
	for child: Node in node.get_children():
		found.append_array(_colliders_below(child, host))
	return found


## Whether `node` is an actor, or the host of one.
static func _belongs_to_an_actor(node: Node) -> bool:
	for child: Node in node.get_children():
		if child is NsInteractableActor and host_of(child as NsInteractableActor) == node:
			return true
	return node is NsInteractableActor
