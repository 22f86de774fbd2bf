class_name NetworkTest
extends CharacterTest
## The base of multiplayer tests: a server and its clients in one process, on a seeded bad link.
##
## Peers are counted by their place in [member roots]: 0 is the server; client n has the id n + 1.

## The link that new clients get.
var delay := 0.15
var jitter := 0.02
var loss := 0.05

## For each peer: the node that its game goes under, its transport, and a client's bad link.
var roots := []
var wires := []
var links := []


## Starts a server, and connects clients to it.
func serve(client_count := 2):
	_add_peer("Server", MemoryPeer.new(1), null)
	for index in client_count:
		join()
	await ticks(2)


## Connects one more client, and returns its root.
func join() -> Node:
	var wire := MemoryPeer.new(roots.size() + 1, wires[0])
	var link := NsLinkSimulator.new()
	link.peer = wire
	link.seed = roots.size() + int(OS.get_environment("NS_SEED")) * 100
	link.delay = delay
	link.jitter = jitter
	link.loss = loss
	return _add_peer("Client%d" % roots.size(), wire, link)


## Disconnects the client at this place, and frees all that it had.
func leave(index: int):
	wires[index].close()
	var path: NodePath = roots[index].get_path()
	roots[index].free()
	get_tree().set_multiplayer(null, path)
	for list in [roots, wires, links]:
		list[index] = null


## The multiplayer id of the peer at this place.
func id(index: int) -> int:
	return index + 1


func hub(index: int) -> NsNetwork:
	return NsNetwork.of(roots[index])


## Puts what `build` returns under every root with this name, and returns the copies.
func everywhere(title: String, build: Callable) -> Array:
	return roots.map(func(root): return place(root, title, build))


## The same for one root. Nodes that have no name get the same readable one on every peer.
func place(root: Node, title: String, build: Callable) -> Node:
	var node: Node = build.call()
	node.name = title
	root.add_child(node)
	return node


## A character for the peer at `index`, with a gravity of 20, on no layer, and with a visual.
func player(index: int, position := Vector3.ZERO, kcc: KCC = null) -> KCC:
	kcc = kcc if kcc else KCC.new()
	kcc.position = position
	kcc.collision_layer = 0
	kcc.controller_peer = id(index)
	kcc.visual = Node3D.new()
	kcc.add_child(kcc.visual)
	environment(kcc).gravity = GRAVITY
	return kcc


## Waits until every copy has its state, and each client's buffer has found its depth.
func settle():
	await seconds(1.0 + 6.0 * delay)


## Checks that all `copies` are where the first is.
func check_agreed(copies: Array, tolerance: float, message := ""):
	for index in range(1, copies.size()):
		var expected: Vector3 = copies[0].global_position
		check_near(
			copies[index].global_position, expected, tolerance, "%s, peer %d" % [message, index]
		)


func _add_peer(title: String, wire: MemoryPeer, link: NsLinkSimulator) -> Node:
	var root := SubViewport.new()
	root.name = title
	root.own_world_3d = true
	add(root)
	var api := SceneMultiplayer.new()
	get_tree().set_multiplayer(api, root.get_path())
	api.multiplayer_peer = link if link else wire
	test_runner.clean_ups.append(get_tree().set_multiplayer.bind(null, root.get_path()))
	# An API of a branch has no hub until something asks for it.
	NsNetwork.of(root)
	roots.append(root)
	wires.append(wire)
	links.append(link)
	return root
