extends "stage.gd"
## A stage with a server and a client. Each has its own world, its own multiplayer API and its own
## copy of the example. The test calls the functions of the server's copy.

const CLIENT_ID := 2

var server: SubViewport
var client: SubViewport
## The client's copy of the example.
var client_copy: Object

var _root_in_use: Node


func place(script: GDScript) -> Object:
	server = _add_root("Server")
	client = _add_root("Client")
	connect_peers()
	var copies := []
	for root in [server, client]:
		_root_in_use = root
		_node_count = 0
		copies.append(super(script))
	client_copy = copies[1]
	return copies[0]


func parent_for(_node: Node) -> Node:
	return _root_in_use


## Connects the two peers in memory, with no socket.
func connect_peers():
	var wire := MemoryPeer.new(1)
	server.multiplayer.multiplayer_peer = wire
	client.multiplayer.multiplayer_peer = MemoryPeer.new(CLIENT_ID, wire)


## Adds a character to both peers, and returns the server's copy and the client's.
func add_characters(title: String, place_at: Vector3, controller: int) -> Array[KCC]:
	var copies: Array[KCC] = []
	for root in [server, client]:
		var character := KCC.new()
		character.name = title
		character.position = place_at
		character.controller_peer = controller
		root.add_child(character)
		copies.append(character)
	return copies


## Checks what the example has done, while the peers still exist. It may wait.
func check_online(_subject: Object):
	pass


func check_result(subject: Object):
	await check_online(subject)
	# The next example's stage has the same path, so it must not find these APIs.
	for root in [client, server]:
		var path: NodePath = root.get_path()
		var peer: MultiplayerPeer = root.multiplayer.multiplayer_peer
		root.free()
		if peer:
			peer.close()
		get_tree().set_multiplayer(null, path)


func _add_root(title: String) -> SubViewport:
	var root := SubViewport.new()
	root.name = title
	root.own_world_3d = true
	add_child(root)
	get_tree().set_multiplayer(SceneMultiplayer.new(), root.get_path())
	NsNetwork.of(root)
	root.add_child(Level.ground(1000.0))
	return root
