extends NetworkTest
## What the tests of predicted scripts share.

const DRONE := """
var velocity := Vector3.ZERO
var fuel := 10.0
var thrust := Vector3.ZERO
func _predicted_tick(delta):
	velocity += thrust * 20.0 * delta
	position += velocity * delta
	fuel -= thrust.length() * delta
"""


## A node with a script and an [NsPredicted] child. `source` lacks the `extends` line.
func scripted(source: String, state := [], inputs := [], base := "Node3D") -> Node:
	var host: Node = script_from("extends %s\n%s" % [base, source]).new()
	var predicted := NsPredicted.new()
	predicted.name = "NsPredicted"
	predicted.state_properties = state
	predicted.input_properties = inputs
	host.add_child(predicted)
	return host


## A drone that the peer with this id controls, with a mesh.
func drone(controller := NsPredicted.CONTROLLER_AUTHORITY) -> Node3D:
	var host := scripted(DRONE, ["position", "velocity", "fuel"], ["thrust"])
	NsPredicted.of(host).controller_peer = controller
	var mesh := MeshInstance3D.new()
	mesh.name = "Mesh"
	host.add_child(mesh)
	return host


## An instance of an example. The test gives its input, in place of the keys.
func example(scene_name: String) -> Node3D:
	var instance: Node3D = (
		load("res://addons/ns_gameplay/examples/predicted/%s.tscn" % scene_name).instantiate()
	)
	instance.ready.connect(instance.set_physics_process.bind(false))
	return instance


## A player for the peer at `index`, which carries what `build` returns as its child "Item".
func carrying(index: int, build: Callable, position := Vector3.ZERO) -> KCC:
	var kcc := player(index, position)
	place(kcc, "Item", build)
	return kcc


func items_of(players: Array) -> Array:
	return players.map(func(kcc): return kcc.get_node("Item"))


## Records the signal `event` of each of `hosts`.
func record_events(hosts: Array) -> Array:
	return hosts.map(func(host): return record(NsPredicted.of(host).event))


## The nodes that scripts have spawned from the scene whose root has this name, on one peer.
func spawned(index: int, root_name := "Grenade") -> Array:
	return roots[index].find_children(root_name + "_*", "", false, false)
