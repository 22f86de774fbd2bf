extends NetworkTest
## What these tests share. A list of copies is in the order of the peers.

const Rig := preload("../interaction/rig.gd")
## A host whose setter notes each value, and whether it was being restored.
const COUNTER := """extends StaticBody3D
var history := []
var count := 0:
	set(value):
		count = value
		history.append([value, $Use.is_restoring()])
"""

## Builds the same things as in the offline tests.
var rig: Rig


func serve(client_count := 2):
	rig = Rig.new()
	rig.test_runner = test_runner
	add(rig)
	await super(client_count)


## A component for the peer at `index`, with an area sensor, under `root`.
func hands_in(root: Node, index: int) -> NsInteractionComponent:
	var component := rig.toucher(Vector3(index - 1.0, 0, 0), root)
	component.get_parent().name = "Pawn%d" % index
	component.get_parent().collision_layer = 0
	component.controller_peer = id(index)
	return component


func hands_of(index: int) -> Array:
	return roots.map(hands_in.bind(index))


## An actor within everyone's reach, whose host has the synced property `count`.
func thing_in(root: Node, position := Rig.AHEAD) -> NsInteractableActor:
	var actor := rig.thing(position, Rig.SIZE, root)
	actor.get_parent().set_script(script_from(COUNTER))
	actor.synced_properties = ["count"]
	actor.interacted.connect(func(_user, _id): actor.get_parent().count += 1)
	return actor


func things(position := Rig.AHEAD) -> Array:
	return roots.map(thing_in.bind(position))


func actions(actors: Array, title: String, settings := {}) -> Array:
	return actors.map(rig.action.bind(title, settings))


func holds(actors: Array, duration: float, settings := {}) -> Array:
	return actors.map(rig.hold.bind(duration, settings))


func records(copies: Array, title: StringName) -> Array:
	return copies.map(func(copy): return record(Signal(copy, title)))


func counts(lists: Array) -> Array:
	return lists.map(func(list): return list.size())


func values(copies: Array, property: StringName) -> Array:
	return copies.map(func(copy): return copy.get(property))


func answers(copies: Array, method: StringName) -> Array:
	return copies.map(func(copy): return copy.call(method))


func hosts(actors: Array) -> Array:
	return answers(actors, &"get_parent")


func reasons(endings: Array) -> Array:
	return endings.map(func(ending): return ending[0].reason)


## Long enough for a request and its answer, with each of them lost once.
func exchange():
	await seconds(0.2 + 4.0 * delay)
