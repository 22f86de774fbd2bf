extends "../traversal/rig.gd"
## The ready-made mechanisms, the van, and things to carry.

const PREFAB := "res://addons/ns_gameplay/prefabs/%s.tscn"
## The middle of the van's load bed, in its own space.
const BED := Vector3(0, 0.85, 1.5)


func prefab(title: String, position := Vector3.ZERO) -> Node3D:
	var scene: Node3D = load(PREFAB % title).instantiate()
	scene.position = position
	return scene


## A cube of 0.4 m that can be picked up.
func bag(position := Vector3(0, 0.2, -1), mass := 10.0) -> RigidBody3D:
	var body := RigidBody3D.new()
	body.mass = mass
	body.position = position
	body.add_child(Level.collider(Vector3.ONE * 0.4), true)
	body.add_child(NsCarryable.new(), true)
	return body


func mechanism_of(scene: Node) -> NsMechanism:
	return scene.find_children("*", "NsMechanism")[0]


## Turns a player's camera to a point.
func aim(kcc: KCC, point: Vector3):
	var offset := point - kcc.head.global_position
	var level := offset.slide(Vector3.UP)
	kcc.set_look_rotation(Vector2(atan2(offset.y, level.length()), atan2(-level.x, -level.z)))


## Sends a key straight to one player, since all peers of a test share the keyboard.
func press(kcc: NsPlayer, action: StringName, is_pressed := true):
	var event := InputEventAction.new()
	event.action = action
	event.pressed = is_pressed
	var reads_input := kcc.reads_input
	kcc.reads_input = true
	kcc._unhandled_input(event)
	kcc.reads_input = reads_input


## Uses a thing on the player's own machine, wherever the player looks.
func use(kcc: NsPlayer, thing: Node):
	var sensor := kcc.get_node_or_null("ViewSensor")
	if sensor:
		sensor.free()
	kcc.interaction.set_targets([thing])
	await ticks(2)
	kcc.interaction.begin_interact()
	kcc.interaction.end_interact()
