extends NsTest
## What the interaction tests share. A player stands at the origin with its component and camera
## at `EYE`, looking along -Z.

const EYE := Vector3(0, 1.5, 0)
## A box of the usual size here has its near face 1.75 m from the component.
const AHEAD := Vector3(0, 1.5, -2)
const SIZE := Vector3.ONE / 2
const POCKETS := """extends CharacterBody3D
var items := []
var health := 1
func is_alive(): return health > 0
func has_item(item): return item in items
func add_item(item):
	if items.size() == 2: return false
	items.append(item)
	return true
"""


## A component with no sensor, under a capsule body.
func user(position := Vector3.ZERO, parent: Node = self) -> NsInteractionComponent:
	var pawn := CharacterBody3D.new()
	pawn.name = "Pawn"
	pawn.position = position
	var collider := Level.collider_of(CapsuleShape3D.new())
	collider.shape.radius = 0.3
	collider.position.y = 1.0
	pawn.add_child(collider)
	var component := NsInteractionComponent.new()
	component.name = "Interaction"
	component.position = EYE
	pawn.add_child(component)
	parent.add_child(pawn, true)
	return component


## A component with a camera and a view sensor beside it.
func player(position := Vector3.ZERO, parent: Node = self) -> NsInteractionComponent:
	var component := user(position, parent)
	var camera := Camera3D.new()
	camera.position = EYE
	component.get_parent().add_child(camera, true)
	component.get_parent().add_child(NsInteractionViewSensor.new(), true)
	return component


## A component with an area sensor of 10 m radius below it.
func toucher(position := Vector3.ZERO, parent: Node = self) -> NsInteractionComponent:
	var component := user(position, parent)
	var sensor := NsInteractionAreaSensor.new()
	var collider := Level.collider_of(SphereShape3D.new())
	collider.shape.radius = 10.0
	sensor.add_child(collider)
	component.add_child(sensor, true)
	return component


## Gives the component's pawn health, and room for two items.
func with_pockets(component: NsInteractionComponent) -> NsInteractionComponent:
	pawn_of(component).set_script(script_from(POCKETS))
	return component


func pawn_of(component: NsInteractionComponent) -> Node3D:
	return component.get_parent()


func camera_of(component: NsInteractionComponent) -> Camera3D:
	return pawn_of(component).get_node("Camera3D")


func view_of(component: NsInteractionComponent) -> NsInteractionViewSensor:
	return pawn_of(component).get_node("NsInteractionViewSensor")


## An actor named "Use" under a static box.
func thing(position := AHEAD, size := SIZE, parent: Node = self) -> NsInteractableActor:
	var body := Level.box(size, position)
	body.name = "Thing"
	var actor := NsInteractableActor.new()
	actor.name = "Use"
	body.add_child(actor)
	parent.add_child(body, true)
	return actor


## The same, with this script on the box.
func scripted_thing(source: String, position := AHEAD) -> NsInteractableActor:
	var actor := thing(position)
	actor.get_parent().set_script(script_from("extends StaticBody3D\n" + source))
	return actor


func action(actor: Node, title: String, settings := {}) -> NsInteractionAction:
	var node := NsInteractionAction.new()
	node.name = title
	for key in settings:
		check(key in node, "an action has the setting %s" % key)
		node.set(key, settings[key])
	actor.add_child(node)
	return node


func hold(actor: Node, duration: float, settings := {}) -> NsInteractionAction:
	var timing := {trigger = NsInteractionAction.TRIGGER_HOLD, duration = duration}
	return action(actor, "Hold", timing.merged(settings))


## A mesh under the actor's host.
func mesh_of(actor: NsInteractableActor) -> MeshInstance3D:
	var mesh := MeshInstance3D.new()
	mesh.mesh = BoxMesh.new()
	actor.get_host().add_child(mesh)
	return mesh


func tap(component: NsInteractionComponent):
	component.begin_interact()
	component.end_interact()


## Lets the physics server and the sensors catch up with the scene.
func settle():
	await ticks(3)


func ids(options: Array) -> Array:
	return options.map(func(option): return String(option.action_id))


## Checks that a recorded `finished` came once, for this reason. Returns its run.
func check_ended(finished: Array, reason: int, message := "") -> NsInteractionRun:
	if not check_eq(finished.size(), 1, "endings " + message):
		return null
	var run: NsInteractionRun = finished[0][0]
	check_eq(run.reason, reason, message)
	check_eq(run.succeeded, reason == NsInteractionRun.REASON_NONE, message)
	return run


func check_refused(run: NsInteractionRun, reason: int, message := ""):
	check_eq(run.status, NsInteractionRun.STATUS_REFUSED, message)
	check_eq(run.reason, reason, message)
