@tool
extends RefCounted
## Finds mistakes in the set-up of actors, actions and sensors, for their configuration warnings.

const Wiring := preload("../wiring.gd")


## The warnings for [param node]. There are none unless it is one of those nodes.
static func find(node: Node) -> PackedStringArray:
	if node is NsInteractableActor:
		return _check_actor(node as NsInteractableActor)
	if node is NsInteractionAction:
		return _check_action(node as NsInteractionAction)
	if node is NsInteractionViewSensor:
		return _check_mask(node) + _check_trace_distance(node as NsInteractionViewSensor)
	if node is NsInteractionAreaSensor:
		return _check_mask(node)
	return []


static func _check_actor(actor: NsInteractableActor) -> PackedStringArray:
	var found := PackedStringArray()
	var host := Wiring.host_of(actor)
	# An actor that is the root of a scene gets its host only when that scene is instantiated.
	if host != actor and actor == actor.get_tree().edited_scene_root:
		return found
	var colliders := Wiring.colliders_of(actor)
	if colliders.is_empty():
		var advice := "put it under a body or an area."
		found.append("No collider belongs to this actor, so no sensor finds it: " + advice)
	elif _layers_of(colliders) == 0:
		found.append('"%s" is on no collision layer, so no sensor finds it.' % colliders[0].name)
	for property: String in actor.synced_properties:
		if not _has_variable(host, property):
			found.append('The host, "%s", has no "%s" to sync.' % [host.name, property])
	return found


static func _check_action(action: NsInteractionAction) -> PackedStringArray:
	var found := PackedStringArray()
	if action.trigger == NsInteractionAction.TRIGGER_HOLD and action.duration == 0.0:
		found.append("A hold of 0 s is done at once: set its duration.")
	for other: Node in action.get_parent().get_children().slice(0, action.get_index()):
		if other is NsInteractionAction and other.id == action.id:
			found.append(
				'"%s" has the id "%s" too: each action needs its own.' % [other.name, action.id]
			)
	for index: int in action.conditions.size():
		var condition := action.conditions[index]
		if condition and condition.kind == NsInteractionCondition.KIND_SCRIPT:
			if not condition.get_script():
				found.append(
					"Condition %d never holds: choose its kind, or give it a script." % index
				)
	return found


static func _check_trace_distance(sensor: NsInteractionViewSensor) -> PackedStringArray:
	var component := Wiring.component_of(sensor)
	if component and sensor.trace_distance < component.max_distance:
		var text := "The trace ends at %.2f m, short of the component's reach of %.2f m."
		return [text % [sensor.trace_distance, component.max_distance]]
	return []


## Warns if the sensor's mask has no layer in common with any actor of the scene.
static func _check_mask(sensor: Node) -> PackedStringArray:
	var mask: int = sensor.get(&"collision_mask")
	if mask == 0:
		return ["The collision mask has no layer, so the sensor finds nothing."]
	var component := Wiring.component_of(sensor)
	var pawn := component.get_parent() if component else sensor
	var scene := sensor
	while scene.owner:
		scene = scene.owner
	var layers := 0
	for actor: NsInteractableActor in scene.find_children("*", "NsInteractableActor", true, false):
		if not pawn.is_ancestor_of(actor):
			layers |= _layers_of(Wiring.colliders_of(actor))
		if layers & mask != 0:
			return []
	var text := "The sensor's mask (%s) misses every layer that this scene's actors are on (%s)."
	return [text % [_layer_numbers(mask), _layer_numbers(layers)]] if layers != 0 else []


static func _layers_of(colliders: Array[Node]) -> int:
	var layers := 0
	for collider: Node in colliders:
		layers |= collider.get(&"collision_layer")
	return layers


## The numbers of the layers in `mask`, as in "1, 3".
static func _layer_numbers(mask: int) -> String:
	var numbers := PackedStringArray()
	for bit: int in 32:
		if mask & (1 << bit) != 0:
			numbers.append(str(bit + 1))
	return ", ".join(numbers)


# In the editor, a node has only the exported variables of its script, unless that is a tool
# script. So the script itself is asked too.
static func _has_variable(node: Node, variable: String) -> bool:
	var script: Script = node.get_script()
	var has_name := func(property: Dictionary) -> bool: return property.name == variable
	return variable in node or (script != null and script.get_script_property_list().any(has_name))
