class_name NetworkTest
extends CharacterTest
## The base of multiplayer tests: a server and its clients in one process, on a seeded bad link.
##
## A peer's index is its position in [member roots]. The server has the index 0, and each peer's
## multiplayer id is its index plus one.

## The delay, jitter and loss of the link that new clients get.
var delay := 0.15
var jitter := 0.02
var loss := 0.05
## Chooses what the links of new clients lose.
var link_seed := int(OS.get_environment("NS_SEED"))

## For each peer, the node that its game goes under.
var roots := []
## For each peer, its [MemoryPeer].
var wires := []
## For each client, the [NsLinkSimulator] round its [MemoryPeer]. The server's entry is null.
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
	link.seed = roots.size() + link_seed * 100
	link.delay = delay
	link.jitter = jitter
	link.loss = loss
	return _add_peer("Client%d" % roots.size(), wire, link)


## Disconnects the client at `index`, and frees its nodes.
func leave(index: int):
	wires[index].close()
	var path: NodePath = roots[index].get_path()
	roots[index].free()
	get_tree().set_multiplayer(null, path)
	for list in [roots, wires, links]:
		list[index] = null


## Ends the game, and frees every peer's nodes.
func end_game():
	for index in range(roots.size() - 1, -1, -1):
		if roots[index]:
			leave(index)
	for list in [roots, wires, links]:
		list.clear()


## The multiplayer id of the peer at `index`.
func id(index: int) -> int:
	return index + 1


## The [NsNetwork] of the peer at `index`.
func network(index: int) -> NsNetwork:
	return NsNetwork.of(roots[index])


## Puts what `build` returns under every root with this name, and returns the copies.
func everywhere(node_name: String, build: Callable) -> Array:
	return roots.map(func(root): return place(root, node_name, build))


## Puts what `build` returns under one root with this name, and returns it.
func place(root: Node, node_name: String, build: Callable) -> Node:
	var node: Node = build.call()
	node.name = node_name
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


## Waits until every copy has the server's state, and each client's input buffer has a steady size.
func settle():
	await seconds(1.0 + 6.0 * delay)


## Checks that all `copies` are where the first is.
func check_agreed(copies: Array, tolerance: float, message := ""):
	for index in range(1, copies.size()):
		var expected: Vector3 = copies[0].global_position
		check_near(
			copies[index].global_position, expected, tolerance, "%s, peer %d" % [message, index]
		)


func _add_peer(node_name: String, wire: MemoryPeer, link: NsLinkSimulator) -> Node:
	var root := SubViewport.new()
	root.name = node_name
	root.own_world_3d = true
	add(root)
	var api := SceneMultiplayer.new()
	get_tree().set_multiplayer(api, root.get_path())
	api.multiplayer_peer = link if link else wire
	test_runner.clean_ups.append(get_tree().set_multiplayer.bind(null, root.get_path()))
	# The multiplayer API of a branch has no NsNetwork until something asks for it.
	NsNetwork.of(root)
	roots.append(root)
	wires.append(wire)
	links.append(link)
	return root
